/// Declares `run`, `tune` and `report`, which share the options of the analysis.
#include "cli/CommandLine.h"
#include "cli/Commands.h"
#include "cli/Terminal.h"
#include "cli/tune/Tune.h"

namespace gpuopt {
namespace {

void addAnalysisOptions(CLI::App &Command, AnalysisOptions &Options) {
  Command
      .add_option("-p,--build", Options.Build,
                  "The folder with compile_commands.json, for a program built without the plugin")
      ->type_name("BUILD");
  Command
      .add_option("--rtol", Options.Rtol, "The relative error up to which a fix's output is close")
      ->check(notNegative())
      ->each([&Options](const std::string &) { Options.RtolGiven = true; })
      ->capture_default_str();
  Command.add_option("--atol", Options.Atol, "The absolute error up to which it is close")
      ->check(notNegative())
      ->capture_default_str();
  Command
      .add_option("--budget", Options.BudgetSeconds,
                  "End the search for fixes after so many seconds")
      ->check(notNegative())
      ->capture_default_str();
  Command
      .add_option("--search", Options.SearchedKernels,
                  "Search block shapes and launch bounds for so many of the hottest kernels")
      ->capture_default_str();
  Command
      .add_option("--min-share", Options.MinSharePercent,
                  "Other kernels with less of the time get no counters or combined fixes")
      ->check(notNegative())
      ->type_name("PERCENT")
      ->capture_default_str();
  Command
      .add_option("--counters", Options.Counters,
                  "Read hardware counters and sample stalls: on or off [on]")
      ->envname("GPUOPT_COUNTERS")
      ->type_name("SWITCH");
  Command.add_flag("--keep", Options.Keep,
                   "Keep all captured input, and the evidence that the rules judged");
  Command
      .add_option("--keep-mb", Options.KeepMegabytes,
                  "How much input to keep for kernels with a worthwhile fix")
      ->capture_default_str();
  Command.add_flag("--emit-twins", Options.EmitTwins, "Save each timed candidate's edit and code");
}

/// Takes what follows `run ... --` off the command line. CLI11 would split a word such as "[1,2]".
std::vector<std::string> takeProgram(int &Count, char **Words) {
  char **End = Words + Count;
  char **Mark = std::find(Words, End, std::string_view("--"));
  if (Mark == End || (Words[1] != std::string_view("run") && Words[1] != std::string_view("tune")))
    return {};
  Count = static_cast<int>(Mark - Words);
  return {Mark + 1, End};
}

void addRecordingOptions(CLI::App &Command, RunArguments &Arguments) {
  Command
      .add_option("-o,--output", Arguments.Output,
                  "The run folder; may hold %h, %p and %q{VAR} [gpuopt-out]")
      ->type_name("DIR");
  Command
      .add_option("-k,--kernel-name", Arguments.Kernel,
                  "Only kernels of this name, or regex:PATTERN, or mangled:TEXT")
      ->type_name("NAME");
  Command.add_option("-s,--launch-skip", Arguments.Skip, "Skip so many matching launches");
  Command.add_option("-c,--launch-count", Arguments.Count,
                     "Consider only so many matching launches");
  Command
      .add_option("--nvtx-include", Arguments.InRanges,
                  "Only launches inside this NVTX range: [DOMAIN@]NAME[/INNER]")
      ->allow_extra_args(false)
      ->type_name("RANGE");
  Command.add_option("--nvtx-exclude", Arguments.OutsideRanges, "No launch inside this NVTX range")
      ->allow_extra_args(false)
      ->type_name("RANGE");
  Command.add_flag("--nvtx")->description("Does nothing; ncu needs it for the two options above");
  Command
      .add_option("--capture-mb", Arguments.CaptureMegabytes,
                  "The most input that a process may capture [4096]")
      ->type_name("MB");
  Command
      .add_option("--scratch", Arguments.Scratch,
                  "Keep captured input in this folder, such as the node's own disk")
      ->type_name("DIR");
  addAnalysisOptions(Command, Arguments.Options);
  Command.positionals_at_end();
}

void addRun(CLI::App &App, int &Status, const std::vector<std::string> &Program) {
  auto [Command, Arguments] =
      subcommand(App, "run", "Run a program, and analyse its kernels", Status, run);
  addRecordingOptions(Command, Arguments);
  Arguments.Program = Program;
  if (Program.empty())
    Command.add_option("program", Arguments.Program, "The program and its arguments, after --")
        ->required();
}

void addTune(CLI::App &App, int &Status, const std::vector<std::string> &Program) {
  constexpr double BudgetSeconds = 60;
  auto [Command, Arguments] =
      subcommand(App, "tune", "Search for faster kernels, and write them as a patch", Status, tune);
  Command.add_option("--from", Arguments.From, "Start from this recorded run")->type_name("DIR");
  Command
      .add_option("--allow", Arguments.Allow,
                  "How far results may change: not at all, by rounding, or by cheaper functions")
      ->check(CLI::IsMember({"exact", "rounding", "approximate"}))
      ->capture_default_str();
  Command
      .add_option("--param", Arguments.Parameters,
                  "Also try these values of a macro or constant, as TILE=16,32,64")
      ->type_name("NAME=VALUES")
      ->allow_extra_args(false);
  Command
      .add_option("--candidate", Arguments.OwnEdits, "Also try this edited copy of a kernel's file")
      ->type_name("FILE")
      ->allow_extra_args(false);
  Command.add_flag("--apply", Arguments.Apply, "Make the edits in the sources");
  Command
      .add_option("--rebuild", Arguments.Rebuild,
                  "After --apply, build with this command, and time the program again")
      ->type_name("CMD");
  Command
      .add_option("--test", Arguments.Test,
                  "Run this after the build, and take back the edits that make it fail")
      ->type_name("CMD");
  Arguments.Recording.Options.BudgetSeconds = BudgetSeconds;
  addRecordingOptions(Command, Arguments.Recording);
  Arguments.Recording.Program = Program;
  if (Program.empty())
    Command.add_option("program", Arguments.Recording.Program,
                       "The program and its arguments, after --");
}

void addReport(CLI::App &App, int &Status) {
  auto [Command, Arguments] = subcommand(
      App, "report", "Finish the analysis of a recorded run, or show it", Status, report);
  Arguments.Folders = {defaultRunFolder()};
  Command.add_option("folders", Arguments.Folders, "Run folders; several are merged [gpuopt-out]");
  Command
      .add_option("--format", Arguments.Format, "What to print [text, or by the extension of -o]")
      ->check(CLI::IsMember(reportFormats()));
  Command.add_option("-o,--output", Arguments.Output, "Write it to this file")
      ->check(notASource())
      ->type_name("PATH");
  Command
      .add_option("-k,--kernel-name", Arguments.Kernel,
                  "Show only this kernel, or regex:PATTERN, in brief")
      ->type_name("NAME");
  Command.add_option("--session", Arguments.Session, "Which of the folder's runs [the newest]");
  Command.add_flag("--summary", Arguments.Summary,
                   "Analyse, and print only a summary on standard error");
  Command.add_flag("--again", Arguments.Again,
                   "Analyse the kept input again, though there is a report");
  addAnalysisOptions(Command, Arguments.Options);
}

} // namespace

void addRunCommands(CLI::App &App, int &Status, int &Count, char **Words) {
  const std::vector<std::string> Program = takeProgram(Count, Words);
  addTune(App, Status, Program);
  addRun(App, Status, Program);
  addReport(App, Status);
}

} // namespace gpuopt
