#include "cli/lint/Changes.h"

#include "model/Basics.h"
#include "support/Paths.h"
#include "support/Subprocess.h"
#include "toolchain/Words.h"

#include <sstream>

namespace gpuopt {

static std::string git(const Path &Folder, Words Arguments) {
  Arguments.insert(Arguments.begin(), {"git", "-C", Folder});
  std::string Output = Subprocess(Arguments).finish(Seconds(120));
  if (Output.ends_with('\n'))
    Output.pop_back();
  return Output;
}

static std::string commonCommit(const std::string &Ref, const Path &Top) {
  try {
    return git(Top, {"merge-base", "--end-of-options", Ref, "HEAD"});
  } catch (const Error &Cause) {
    throw Error("Git finds no commit that '" + Ref + "' and HEAD share (" + Cause.what() +
                "). In a shallow clone, run `git fetch --unshallow` first");
  }
}

std::set<Path> changedSince(const std::string &Ref, const Path &Folder) {
  try {
    const Path Top = git(Folder, {"rev-parse", "--show-toplevel"});
    std::istringstream Names(
        git(Top, {"diff", "--name-only", "--no-renames", "-z", commonCommit(Ref, Top), "--"}) +
        git(Top, {"ls-files", "--others", "--exclude-standard", "-z"}));
    std::set<Path> Files;
    for (std::string Name; std::getline(Names, Name, '\0');)
      Files.insert(realPath(Top / Name));
    return Files;
  } catch (const Error &Cause) {
    throw Error(std::string("--changed-since: ") + Cause.what());
  }
}

} // namespace gpuopt
