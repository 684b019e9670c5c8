#include "analyzers/Occupancy.h"
#include "analyzers/Roofline.h"
#include "rules/LaunchShapes.h"
#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {
namespace {

/// Of the warps that a multiprocessor can hold. Above it, no fix could even double them.
constexpr double LowFraction = 0.5;

/// Cuts each shared array down to the part that the traced accesses used.
std::optional<Fix> onlyWhatIsUsed(const KernelView &Kernel) {
  std::map<unsigned, std::tuple<const Access *, uint64_t, uint64_t>> Spans;
  for (const Access *At : Kernel.accesses(Space::Shared))
    if (const SiteCounts *Counts = Kernel.countsAt(At->Id); Counts && At->Target) {
      auto &[First, Lowest, Highest] =
          Spans.try_emplace(*At->Target, At, UINT64_MAX, 0).first->second;
      Lowest = std::min(Lowest, Counts->Memory->Lowest);
      Highest = std::max(Highest, Counts->Memory->Highest);
    }
  Fix Shrink{.Assumes = "no other input needs more"};
  std::vector<std::string> Sizes;
  for (const auto &[Target, Span] : Spans) {
    const auto &[First, Lowest, Highest] = Span;
    // The trace is a sample, so it may have missed both ends.
    const uint64_t Used = ((Highest - Lowest) * 33 / 32 + LineBytes) / LineBytes * LineBytes;
    // Cutting less than a quarter is not worth an edit.
    if (Used * 4 >
        Kernel.facts().Buffers[Target].Bytes.value_or(Kernel.launch().DynamicSharedBytes) * 3)
      continue;
    Shrink.Rewrites.emplace_back(ShrinkShared{First->Id, Used});
    Sizes.push_back(fmt::format("{} bytes for {}", Used, Kernel.nameOf(*First)));
  }
  Shrink.Advice = "ask only for the shared memory that is used: about " + listed(Sizes);
  return Sizes.empty() ? std::nullopt : std::optional(Shrink);
}

} // namespace

/// Reports kernels of which too few warps are resident, and which resource is the cause.
std::vector<Diagnosis> findLowOccupancy(const KernelView &Kernel) {
  const Evidence *Measured = Kernel.evidence();
  if (!Measured || Measured->Input.Cooperative)
    return {};
  const LaunchShape &Launch = Kernel.launch();
  const Occupancy Resident = occupancyOf(Measured->Gpu, Measured->Uses, Launch);
  const std::optional<Roofline> Roof = rooflineOf(*Measured);
  const auto Threads = static_cast<unsigned>(volume(Launch.Block));
  if (Resident.Fraction > LowFraction || Resident.Blocks == 0 ||
      (Roof && Roof->Utilisation >= AtARoof) ||
      volume(Launch.Grid) <= uint64_t{Resident.Blocks} * Measured->Gpu.Multiprocessors)
    return {};

  std::string Cause;
  std::vector<std::optional<Fix>> Fixes;
  switch (Resident.Cause) {
  case Occupancy::Limit::Registers:
    Cause = fmt::format("each thread takes {} registers", Measured->Uses.Registers);
    Fixes = {withBounds(Kernel, Resident.Blocks + (Resident.Blocks + 1) / 2),
             withThreads(Kernel, 128)};
    if (Resident.Blocks > 1)
      Fixes.emplace_back(withBounds(Kernel, 2 * Resident.Blocks));
    break;
  case Occupancy::Limit::SharedMemory:
    Cause = fmt::format("each block takes {} bytes of shared memory",
                        Measured->Uses.StaticSharedBytes + Launch.DynamicSharedBytes);
    Fixes = {onlyWhatIsUsed(Kernel)};
    for (unsigned Larger = std::max(2 * Threads, 256U); Larger <= 1024; Larger *= 2)
      Fixes.push_back(withThreads(Kernel, Larger));
    break;
  default:
    Cause = fmt::format("a block has only {}", counted(Threads, "thread"));
    Fixes = {withThreads(Kernel, 256)};
  }

  Diagnosis Result{{.Where = Kernel.facts().Source.Where,
                    .Message = fmt::format(
                        "a multiprocessor holds {} of its {} warps, because {}", Resident.Warps,
                        Measured->Gpu.ThreadsPerMultiprocessor / WarpSize, Cause)}};
  for (const std::optional<Fix> &Change : Fixes)
    if (Change)
      Result.Fixes.push_back(*Change);
  if (Result.Fixes.empty())
    Result.Found.Advice = Resident.Cause == Occupancy::Limit::SharedMemory
                              ? "use smaller tiles, or let more threads share them"
                              : "let the kernel work with blocks of 128 threads or more";
  return {std::move(Result)};
}

} // namespace gpuopt
