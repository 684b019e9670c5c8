#include "analyzers/Roofline.h"
#include "rules/LikelyCost.h"
#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// The share of the instructions that must be accesses. With over 50 instructions to an access, the
/// warps of a multiprocessor have enough to do while they wait.
constexpr double LeastShare = 0.02;
/// A plain copy of words reaches 92% of the bandwidth, by bench/microbench/h200.txt.
constexpr double FullMemory = 0.88;
/// Arithmetic that takes half of the time would limit the gain to 2x at the very best.
constexpr double BusyArithmetic = 0.5;

/// Wider accesses add nothing to a kernel that is busy with arithmetic or has filled DRAM.
static bool hasRoomToGain(const Evidence &Measured, double Requests) {
  if (!Measured.Counted)
    return true;
  if (Requests < LeastShare * Measured.Counted->Instructions)
    return false;
  return std::ranges::none_of(demandsOf(Measured, *Measured.Counted), [&](const Demand &Each) {
    const bool IsMemory = Each.Resource == "dram" || Each.Resource == "l2" || Each.Resource == "l1";
    return Each.Resource != "issue" && Each.Resource != "int" &&
           Each.Us > (IsMemory ? FullMemory : BusyArithmetic) * Measured.TimeUs;
  });
}

/// Reports accesses that are coalesced, but too narrow to fill the memory system.
std::vector<Diagnosis> findNarrowAccesses(const KernelView &Kernel) {
  std::vector<const Access *> Streams;
  unsigned Widest = 0;
  double Requests = 0;
  for (const Access *At : Kernel.accesses(Space::Global)) {
    const std::optional<int64_t> Stride = Kernel.strideAlong(At->Address, 0);
    if (Stride == 0)
      continue;
    const std::vector<WarpAccess> Samples = Kernel.samplesOf(*At);
    // A scattered or strided access is another rule's matter, and would only grow worse.
    if (Stride != At->Bytes || At->Kind == AccessKind::Atomic || Samples.empty())
      return {};
    Widest = std::max(Widest, At->Bytes);
    Requests += Kernel.weightOf(*At);
    const std::optional<uint64_t> First = Samples.front().Addresses.front();
    if (!At->Volatile && First &&
        (*First + Kernel.pointerOf(*At).value_or(0)) % (4 * At->Bytes) == 0)
      Streams.push_back(At);
  }
  if (Streams.empty() || Widest > 4 ||
      (Kernel.evidence() && !hasRoomToGain(*Kernel.evidence(), Requests)))
    return {};
  std::ranges::stable_sort(
      Streams, {}, [&](const Access *At) { return std::pair(At->Bytes, -Kernel.weightOf(*At)); });
  const Access &Narrowest = *Streams.front();
  std::erase_if(Streams, [&](const Access *At) { return At->Bytes > Narrowest.Bytes; });

  Diagnosis Result{findingAt(Streams)};
  Result.Found.Message = fmt::format(
      "each lane {} only {} of {}, so a warp has {} bytes in flight where it could have {}",
      verbFor(Narrowest.Kind), counted(Narrowest.Bytes, "byte"), Kernel.nameOf(Narrowest),
      WarpSize * Narrowest.Bytes, WarpSize * WidestBytes);
  for (const unsigned Factor : {WidestBytes / Widest, 4U})
    if (Result.Fixes.empty() || Factor * Widest != WidestBytes)
      Result.Fixes.push_back(
          {.Advice = fmt::format("give each thread {} neighbouring elements, and move them in one "
                                 "access of {} bytes",
                                 Factor, Factor * Narrowest.Bytes),
           .Rewrites = {CoarsenThreads{Factor}},
           .Assumes = fmt::format("the data is aligned to {} bytes", Factor * Widest),
           .Latitude = WideLatitude});
  if (!Kernel.census()) {
    RemovedCost &Removed = Result.Removes.emplace();
    for (const Access *At : Streams) {
      const double Saved = 1 - At->Bytes / 4.0; // By a word for each lane.
      Removed.Instructions += Saved * InstructionsOfAccess * Kernel.timesAt(*At);
      Removed.L2Bytes += Saved * trafficOf(Kernel, *At).L2Bytes;
    }
  }
  // One word a lane is how most kernels are written, and is a fault only where more would pay.
  Result.NeedsTrial = Narrowest.Bytes == 4;
  if (Result.NeedsTrial && (Kernel.facts().UsesBarrier || Kernel.facts().UsesWarpPrimitives))
    return {};
  return {std::move(Result)};
}

} // namespace gpuopt
