#include "toolchain/OtherUsers.h"

#include "support/Paths.h"
#include "toolchain/SourceIndex.h"

#include <utility>

namespace gpuopt {

std::vector<ScanRequest> otherUsersOf(const KernelSource &Kernel, const Path &Source,
                                      const Compilations &Builds) {
  std::vector<ScanRequest> Users;
  bool MetOwn = false;
  for (const size_t Index :
       SourceIndex(Builds.commands()).usersOf(Kernel.Symbol, Kernel.Where.File)) {
    const ScanCommand &Command = Builds.commands()[Index];
    // A second command for the same file may define other macros.
    if (realPath(Command.File) != realPath(Source) || std::exchange(MetOwn, true))
      Users.push_back(Builds.requestOf(Command));
  }
  return Users;
}

} // namespace gpuopt
