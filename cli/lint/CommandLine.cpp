#include "cli/CommandLine.h"
#include "cli/lint/Lint.h"

namespace gpuopt {

void addLint(CLI::App &App, int &Status) {
  auto [Command, Arguments] = subcommandWithFlags(
      App, "lint", "Find slow kernel code in source files, without a GPU", Status, lint);
  Command.add_option("files", Arguments.Files,
                     "Files, folders or patterns [all the CUDA files of the database]");
  Command.add_option("-p,--build", Arguments.Build, "The folder with compile_commands.json")
      ->type_name("BUILD");
  Command.add_option("--format", Arguments.Format, "What to print")
      ->check(CLI::IsMember({"text", "json", "sarif"}))
      ->capture_default_str();
  Command.add_option("-o,--output", Arguments.Output, "Write it to this file")
      ->check(notASource())
      ->type_name("PATH");
  Command.add_option("--sarif", Arguments.Sarif, "Also write SARIF to this file")
      ->check(notASource())
      ->type_name("PATH");
  Command.add_option("--config", Arguments.Config, "Use this file, not the nearest gpuopt.toml")
      ->type_name("FILE");
  Command.add_option("--baseline", Arguments.Baseline, "Leave out the findings in this file")
      ->type_name("FILE");
  CLI::Option *Writes =
      Command.add_option("--write-baseline", Arguments.NewBaseline, "Accept the present findings")
          ->check(notASource())
          ->type_name("FILE");
  Command
      .add_option("--changed-since", Arguments.ChangedSince,
                  "Only files that have changed since this Git commit, or whose headers have")
      ->type_name("REF")
      ->excludes(Writes);
  Command.add_flag("--all", Arguments.ShowDoubtful, "Also show the findings that may cost nothing");
  Command.add_flag("--skip-unlisted", Arguments.SkipUnlisted,
                   "Pass over a file that the database neither compiles nor includes");
  Command.add_flag("--resources", Arguments.ShowResources,
                   "Compile each file, and show registers, spills and shared memory");
  Command.add_option("-j,--jobs", Arguments.Jobs, "Files to check at a time [one for each core]")
      ->check(CLI::Range(1, 1024));
  Command.add_option("--timeout", Arguments.TimeoutSeconds, "Seconds that one file may take")
      ->check(notNegative().description(""))
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  Command.footer("Compiler flags, nvcc's or Clang's, follow --.\n"
                 "Exit status: 0 for no error, 1 for errors, 2 if something could not be checked.");
}

} // namespace gpuopt
