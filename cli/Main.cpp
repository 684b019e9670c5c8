/// Reads the command line, and hands over to a subcommand.
#include "cli/CommandLine.h"
#include "cli/Commands.h"
#include "cli/Launcher.h"
#include "cli/Terminal.h"
#include "support/Installation.h"
#include "support/Interrupt.h"

namespace gpuopt {
namespace {

/// Takes the compiler's command off `cc [-p DIR] [--] ...`: none of its words is for CLI11.
std::vector<std::string> takeCompiler(int &Count, char **Words) {
  if (Count < 2 || Words[1] != std::string_view("cc"))
    return {};
  int Own = 2;
  for (; Own < Count && Words[Own][0] == '-' && Words[Own] != std::string_view("--"); ++Own)
    Own += Words[Own] == std::string_view("-p") || Words[Own] == std::string_view("--build");
  if (Own >= Count)
    return {};
  char **End = Words + std::exchange(Count, Own);
  return {Words + Own + (Words[Own] == std::string_view("--")), End};
}

void addLauncher(CLI::App &App, int &Status, std::vector<std::string> Compiler) {
  auto [Command, Arguments] = subcommand(
      App, "cc", "Run a compiler, and record its command in compile_commands.json", Status, launch);
  Command
      .add_option("-p,--build", Arguments.Build,
                  "The folder for compile_commands.json [$GPUOPT_DATABASE, or where make started]")
      ->type_name("DIR");
  Arguments.Command = std::move(Compiler);
  if (Arguments.Command.empty())
    Command.add_option("compiler", Arguments.Command, "The compiler and its arguments")->required();
}

void addSmallCommands(CLI::App &App, int &Status) {
  auto [Clean, Folder] = subcommand(
      App, "clean", "Delete a run's captured input, and keep its reports", Status, clean);
  Folder = defaultRunFolder();
  Clean.add_option("folder", Folder, "The run folder [gpuopt-out]");
  auto [Explain, Rule] = subcommand(
      App, "explain", "Show the page of a rule or a transform, or list the rules", Status, explain);
  Explain.add_option("rule", Rule, "The rule to show [list them all]");

  auto [Access, Warp] =
      subcommand(App, "access", "Print what one warp-wide memory access costs", Status, access);
  Access.add_option("--space", Warp.Space, "The memory that is accessed")
      ->required()
      ->check(CLI::IsMember({"shared", "global"}));
  Access.add_option("--op", Warp.Operation, "What the warp does")
      ->required()
      ->check(CLI::IsMember({"load", "store"}));
  Access.add_option("--bytes", Warp.Bytes, "What each lane moves")
      ->required()
      ->check(CLI::IsMember({1, 2, 4, 8, 16}));
  Access.add_option("--offsets", Warp.Offsets, "32 byte offsets; -1 is an idle lane")
      ->required()
      ->allow_extra_args(false);

  App.add_subcommand("env", "Print the shell commands that make -fplugin=gpuopt work")
      ->callback([&] { Status = env(); });
}

} // namespace
} // namespace gpuopt

int main(int Count, char **Words) {
  using namespace gpuopt;
  if (Count > 0 && Path(Words[0]).filename() == "gpuopt-nvcc")
    return launchNvcc({Words + 1, Words + Count});
  cleanUpOnSignals();
  // `gpuopt help tune` means `gpuopt tune --help`.
  std::string Help = "--help";
  if (Count > 1 && Words[1] == std::string_view("help")) {
    Count = std::min(Count, 3);
    Words[1] = Words[Count - 1];
    Words[Count - 1] = Help.data();
  }
  CLI::App App("Makes CUDA kernels faster: says which lines waste time, and writes the patch.",
               "gpuopt");
  App.set_version_flag("--version", "gpuopt " + std::string(version()));
  App.require_subcommand(1);
  int Status = 0;
  addRunCommands(App, Status, Count, Words);
  addLint(App, Status);
  addEstimate(App, Status);
  addRepairCommands(App, Status);
  addMachineCommands(App, Status);
  addLauncher(App, Status, takeCompiler(Count, Words));
  addSmallCommands(App, Status);
  addManualCommands(App);
  try {
    if (Count > 1 && Words[1][0] != '-' &&
        App.get_subcommands([&](const CLI::App *Command) { return Command->check_name(Words[1]); })
            .empty())
      throw Error("there is no command '" + std::string(Words[1]) + "'. gpuopt --help lists them.");
    App.parse(Count, Words);
    return Status;
  } catch (const CLI::ParseError &Problem) {
    return App.exit(Problem) == 0 ? 0 : CouldNotRun;
  } catch (const std::exception &Cause) {
    print(stderr, "gpuopt: " + std::string(Cause.what()) + "\n");
    return CouldNotRun;
  }
}
