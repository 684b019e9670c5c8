#include "cli/CommandLine.h"
#include "cli/repair/Repair.h"

namespace gpuopt {

static void addBuild(CLI::App &Command, std::optional<Path> &Build) {
  Command.add_option("-p,--build", Build, "The folder with compile_commands.json [the run's]")
      ->type_name("BUILD");
}

static void addFormat(CLI::App &Command, std::string &Format) {
  Command.add_option("--format", Format, "What to print")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
}

static void addFix(CLI::App &App, int &Status) {
  auto [Command, Arguments] =
      subcommandWithFlags(App, "fix", "Make the fixes in the source, or print them", Status, fix);
  Command.add_option("files", Arguments.Files,
                     "Files, folders or patterns [all of the run, or of the database]");
  Command.add_option("--from", Arguments.Run, "Make the edits that this run timed as gains")
      ->type_name("DIR");
  Command.add_flag("--unsafe", Arguments.Unsafe,
                   "Also make edits that may change the results, or leave work to do by hand");
  Command.add_flag("--diff", Arguments.OnlyPrint,
                   "Change nothing, and print a patch for git apply");
  addBuild(Command, Arguments.Build);
  Command.footer("Compiler flags, nvcc's or Clang's, follow --.");
}

static void addVerify(CLI::App &App, int &Status) {
  auto [Command, Arguments] = subcommandWithFlags(
      App, "verify", "Check and time an edited file's kernels on a run's kept input", Status,
      verify);
  Command.add_option("DIR", Arguments.Run, "The run folder")->required()->type_name("");
  Command.add_option("FILE", Arguments.Files, "The edited source or header, or several versions")
      ->required()
      ->type_name("");
  Command.add_flag("--thorough", Arguments.Thorough,
                   "Also try other data, sizes and scalars, and look for races and stray accesses");
  Command
      .add_option("--allow", Arguments.Allow,
                  "How far the results may change [rounding, or what gpuopt's own edit needs]")
      ->check(CLI::IsMember({"exact", "rounding", "approximate"}))
      ->type_name("CLASS");
  Command.add_flag("--no-timing", Arguments.Untimed, "Only check, as on a card that others use");
  Command.add_option("-k,--kernel", Arguments.Kernel, "Only this kernel of the run")
      ->type_name("NAME");
  Command.add_option("--as", Arguments.NewName, "What the kernel is called now")->type_name("NAME");
  Command.add_option("--grid", Arguments.Grid, "As 256x1024 [from the source, or as recorded]")
      ->type_name("SHAPE");
  Command.add_option("--block", Arguments.Block, "As 32x8 [the same]")->type_name("SHAPE");
  Command.add_option("--shared", Arguments.SharedBytes, "Dynamic shared memory [the same]")
      ->type_name("BYTES");
  Command.add_option("--arg", Arguments.Values, "As threads=64 [as recorded]")
      ->type_name("NAME=NUMBER")
      ->allow_extra_args(false);
  Command
      .add_option("--ignore", Arguments.Ignored,
                  "Do not compare this parameter's buffer, or this variable")
      ->type_name("NAME")
      ->allow_extra_args(false);
  Command.add_option("--rtol", Arguments.Rtol, "The relative error that is close [the run's]")
      ->check(notNegative());
  Command.add_option("--atol", Arguments.Atol, "The absolute error that is close [the run's]")
      ->check(notNegative());
  addBuild(Command, Arguments.Build);
  addFormat(Command, Arguments.Format);
  Command.footer(
      "More options for the compiler follow --.\n"
      "Exit status: 0 if it passes, 1 if a check fails, 2 if a kernel could not be run.");
}

static void addDiff(CLI::App &App, int &Status) {
  auto [Command, Arguments] =
      subcommand(App, "diff", "Compare two runs: times, counts and findings", Status, diff);
  Command.add_option("OLD", Arguments.Old, "A run folder, or its report.json")
      ->required()
      ->type_name("");
  Command.add_option("NEW", Arguments.New, "Another")->required()->type_name("");
  Command
      .add_option("--fail-slower", Arguments.FailPercent,
                  "Exit with 1 if a kernel is slower by more than this, and than its noise")
      ->check(notNegative())
      ->type_name("PERCENT");
  addFormat(Command, Arguments.Format);
}

void addRepairCommands(CLI::App &App, int &Status) {
  addFix(App, Status);
  addVerify(App, Status);
  addDiff(App, Status);
}

} // namespace gpuopt
