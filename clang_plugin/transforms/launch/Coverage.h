/// Cuts the threads of a grid into other blocks, so that the same work is done.
#pragma once

#include "clang_plugin/transforms/kit/Launches.h"
#include "clang_plugin/transforms/kit/launch/HostCode.h"
#include "clang_plugin/transforms/launch/ThreadUse.h"

namespace gpuopt::transform {

/// The launches in the kernel's own file, of each instance of its template.
struct OwnLaunches {
  explicit OwnLaunches(const KernelCode &Kernel);

  std::vector<LaunchingFunction> Functions;
  bool AreAll = false; ///< No other file has any.
};

/// The integer argument that Factor is, if the kernel never changes it.
const KernelArgument *argumentFor(const KernelCode &Kernel, const Symbol &Factor);
/// Absent unless Value is made of the launch's sizes and such arguments.
std::optional<LaunchTerm> termOf(const KernelCode &Kernel, const Polynomial &Value);
/// In the replayed launch.
std::optional<int64_t> observedValueOf(const KernelCode &Kernel, const LaunchTerm &Term);

/// A number such that threads do nothing unless their index in the grid along Axis is below it.
std::optional<Polynomial> guardAlong(const ThreadUse &Threads, unsigned Axis);

/// Whether every launch has at least Bound threads along Axis.
struct Covering {
  bool IsProved = false;
  bool WasSeen = false;
  /// What each launch sizes its grid for, if that is known. It is not below Bound.
  std::optional<LaunchTerm> Extent;
};
Covering coveringOf(const KernelCode &Kernel, const Polynomial &Bound, unsigned Axis);
/// For Draft::assume, where a covering was only seen.
std::string coveringAssumed(unsigned Axis);

/// How many blocks of Size threads do what all threads along Axis did, for a kernel that only
/// numbers the grid. Absent if the last block would need a test that the kernel does not have.
std::optional<LaunchTerm> blocksToCover(const ThreadUse &Threads, unsigned Axis, unsigned Size,
                                        Draft &Edit);
/// True if Size divides the number of threads along Axis, in every launch.
bool alwaysDivides(const KernelCode &Kernel, unsigned Axis, unsigned Size);
/// The old grid's threads along Axis.
LaunchTerm threadsAlong(unsigned Axis);

} // namespace gpuopt::transform
