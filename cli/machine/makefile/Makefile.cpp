#include "cli/Terminal.h"
#include "cli/machine/Commands.h"
#include "cli/machine/makefile/LineInfo.h"
#include "report/Quantities.h"
#include "support/Subprocess.h"
#include "toolchain/Words.h"

#include <fmt/core.h>

namespace gpuopt {
namespace fs = std::filesystem;

constexpr size_t MaxMebibytes = 64;

static std::string summaryOf(const make::Rewritten &Done) {
  if (Done.Changed + Done.LeftAlone == 0)
    return "no nvcc or Clang command was found, so it is a plain copy";
  std::string Text =
      "line info is on in " + formatCount(Done.Changed, "more command", "more commands");
  if (Done.LeftAlone > 0)
    Text += fmt::format(", and {} had line info or debug info already", Done.LeftAlone);
  return Text;
}

int makefile(const Path &File) {
  const std::string Original = readTextFile(File, MaxMebibytes);
  if (Original.find('\0') != std::string::npos)
    throw Error(File.string() + " is not a text file. Name the Makefile that builds the program");
  const make::Rewritten Done = make::withLineInfo(Original);
  const Path Output = File.parent_path() / "Makefile_modded";
  if (std::error_code Missing; !fs::equivalent(File, Output, Missing)) {
    // Writing through a link would change some other file.
    if (fs::is_symlink(Output, Missing))
      fs::remove(Output);
    writeFile(Output, Done.Text);
  } else if (Done.Changed > 0) {
    throw Error(fmt::format("{} is the very file that was given, and that is never changed. Give "
                            "it another name, or remove the link",
                            Output.string()));
  }
  print(stdout, fmt::format("{}: {}\n", Output.string(), summaryOf(Done)));
  if (Done.Changed > 0)
    print(stderr,
          fmt::format("gpuopt: to build with it, run: make -B -C {} -f Makefile_modded\n",
                      shellWord(File.has_parent_path() ? File.parent_path().string() : ".")));
  return 0;
}

} // namespace gpuopt
