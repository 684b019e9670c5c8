#include "rules/Headroom.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// L1 serves one request a cycle, while four instructions are issued. At this share of them, the
/// repeated loads alone take a fifth of the time that issuing does.
constexpr double LeastShare = 0.05;
/// Tiles of 2 by 2 outputs, the smallest that are tried, use each value twice on either axis.
constexpr unsigned LeastReaders = 4;

/// The threads that are neighbours along one axis and read the same address.
static uint64_t readersOf(const KernelView &Kernel, const Access &At) {
  uint64_t Readers = 1;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    if (Kernel.launch().Block[Axis] > 1 && Kernel.strideAlong(At.Address, Axis) == 0)
      Readers *= Kernel.launch().Block[Axis];
  return Readers;
}

/// Reports loops in which many threads of a block each load the same data for themselves.
std::vector<Diagnosis> findUnsharedReuse(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  if (!Room || (Room->IsAtARoof && !Room->IsAtCacheRoof))
    return {};
  std::vector<const Access *> Repeated = streamedLoadsOf(Kernel);
  std::erase_if(Repeated, [&](auto *At) { return readersOf(Kernel, *At) < LeastReaders; });
  double Requests = 0;
  for (const Access *At : Repeated)
    Requests += Kernel.weightOf(*At);
  if (Repeated.empty() || Requests < LeastShare * Kernel.census()->Instructions)
    return {};
  Diagnosis Result{.Found = findingAt(Repeated), .NeedsTrial = true};
  Result.Found.Message = fmt::format(
      "{} threads of a block each load the same element of {} in every turn: such loads "
      "are {:.0f}% of the kernel's instructions",
      readersOf(Kernel, *Repeated.front()), Kernel.nameOf(*Repeated.front()),
      100 * Requests / Kernel.census()->Instructions);
  Result.Found.Advice = "give each thread several outputs, and share the inputs through a tile";
  return {std::move(Result)};
}

} // namespace gpuopt
