#include "cli/CommandLine.h"

#include "cli/estimate/Estimate.h"

namespace gpuopt {

void addEstimate(CLI::App &App, int &Status) {
  auto [Command, Arguments] = subcommand(
      App, "estimate", "Model a file's kernels and their fixes, without a GPU", Status, estimate);
  Command.add_option("FILE", Arguments.File, "A CUDA source file")->required()->type_name("");
  Command.add_option("FLAGS", Arguments.Flags, "After --, the compiler's options")->type_name("");
  Command.add_option("--gpu", Arguments.Gpu, "t4, v100, a100, l40s, rtx4090, h100, h200 or b200")
      ->required()
      ->type_name("CARD");
  Command
      .add_option("-p,--build", Arguments.Build,
                  "Take FILE's flags from this folder's compile_commands.json")
      ->type_name("BUILD");
  Command.add_option("--from", Arguments.Run, "Take launches and arguments from this recorded run")
      ->type_name("DIR");
  Command.add_option("-k,--kernel", Arguments.Kernel, "Only this kernel, or regex:PATTERN")
      ->type_name("NAME");
  Command.add_option("--grid", Arguments.Grid, "As 256x1024 [from the source]")->type_name("SHAPE");
  Command.add_option("--block", Arguments.Block, "As 32x8 [from the source]")->type_name("SHAPE");
  Command.add_option("--shared", Arguments.SharedBytes, "Dynamic shared memory [from the source]")
      ->type_name("BYTES");
  Command.add_option("--arg", Arguments.Values, "As n=8192 or box.width=0.5 [from the source]")
      ->type_name("NAME=NUMBER")
      ->allow_extra_args(false);
  Command
      .add_option("--compiler", Arguments.Compiler,
                  "Whose FLAGS and floating-point rules [clang, unless FLAGS are nvcc's]")
      ->check(CLI::IsMember({"clang", "nvcc"}))
      ->excludes("--build");
  Command
      .add_option("--format", Arguments.Format, "What to print [text, or by the extension of -o]")
      ->check(CLI::IsMember({"text", "json", "html", "pdf", "svg", "csv", "markdown"}));
  Command.add_option("-o,--output", Arguments.Output, "Write it to this file")
      ->check(notASource())
      ->type_name("PATH");
}

} // namespace gpuopt
