#include "rules/Headroom.h"
#include "rules/LikelyCost.h"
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

/// True if a loop loads one operand for each row of the block and another for each column. A tile
/// in registers then saves loads whatever the caches do.
static bool isSharedBothWays(const KernelView &Kernel, const std::vector<const Access *> &Loads) {
  const auto IsSharedAlong = [&](unsigned Axis) {
    return std::ranges::any_of(Loads, [&](const Access *At) {
      return At->Loop == Loads.front()->Loop && Kernel.strideAlong(At->Address, Axis) == 0 &&
             Kernel.strideAlong(At->Address, 1 - Axis).value_or(0) != 0;
    });
  };
  return IsSharedAlong(0) && IsSharedAlong(1);
}

/// Reports loops in which many threads of a block each load the same data for themselves.
std::vector<Diagnosis> findUnsharedReuse(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  if (Kernel.evidence() && (!Room || (Room->IsAtARoof && !Room->IsAtCacheRoof)))
    return {};
  std::vector<const Access *> Repeated = streamedLoadsOf(Kernel);
  std::erase_if(Repeated, [&](auto *At) { return readersOf(Kernel, *At) < LeastReaders; });
  double Requests = 0;
  for (const Access *At : Repeated)
    Requests += Kernel.weightOf(*At);
  if (Repeated.empty() || (Room ? Requests < LeastShare * Kernel.census()->Instructions
                                : !isSharedBothWays(Kernel, Repeated)))
    return {};
  Diagnosis Result{.Found = findingAt(Repeated), .NeedsTrial = Room.has_value()};
  Result.Found.Message =
      fmt::format("{} threads of a block each load the same element of {} in every turn",
                  readersOf(Kernel, *Repeated.front()), Kernel.nameOf(*Repeated.front()));
  Result.Found.Advice = "give each thread several outputs, and share the inputs through a tile";
  if (Room) {
    Result.Found.Message += fmt::format(": such loads are {:.0f}% of the kernel's instructions",
                                        100 * Requests / Kernel.census()->Instructions);
  } else {
    // The smallest tile halves the loads.
    for (RemovedCost &Removed = Result.Removes.emplace(); const Access *At : Repeated) {
      Removed.Instructions += InstructionsOfAccess * Kernel.timesAt(*At) / 2;
      Removed.L1Wavefronts += trafficOf(Kernel, *At).L1Wavefronts / 2;
      Removed.L2Bytes += trafficOf(Kernel, *At).L2Bytes / 2;
    }
  }
  return {std::move(Result)};
}

} // namespace gpuopt
