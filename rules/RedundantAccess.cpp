#include "rules/LikelyCost.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

static RemovedCost removedBy(const KernelView &Kernel,
                             const std::vector<const Access *> &Repeated) {
  RemovedCost Removed;
  for (const Access *At : Repeated) {
    const RemovedCost Traffic = trafficOf(Kernel, *At);
    Removed.Instructions += Kernel.timesAt(*At);
    Removed.L1Wavefronts += Traffic.L1Wavefronts;
    Removed.L2Bytes += Traffic.L2Bytes;
  }
  return Removed;
}

/// Reports loads and stores that are repeated only because two pointers may alias.
std::vector<Diagnosis> findRedundantAccesses(const KernelView &Kernel) {
  std::vector<const Access *> Repeated;
  bool MayOverlap = false;
  for (const Access *At : Kernel.accesses(Space::Global)) {
    const Access *Other = At->RepeatedFor ? Kernel.accessAt(*At->RepeatedFor) : nullptr;
    if (!Other || (Kernel.pointerOf(*At) && Kernel.pointerOf(*At) == Kernel.pointerOf(*Other)))
      continue;
    Repeated.push_back(At);
    // Parts of one allocation may or may not overlap. The twin's output tells.
    MayOverlap |= Kernel.evidence() && Kernel.regionOf(*At) == Kernel.regionOf(*Other);
  }
  if (Repeated.empty())
    return {};
  std::ranges::stable_sort(Repeated, std::greater{}, [&](const Access *At) {
    return Kernel.weightOf(*At) * (At->Kind == AccessKind::Store ? 2 : 1);
  });

  const Access &Worst = *Repeated.front();
  const std::string Name = Kernel.nameOf(Worst);
  Finding Found = findingAt(Repeated);
  Found.Message = fmt::format(
      "the same element of {} is {} {}, because the compiler must assume that {} may overlap it",
      Name, Worst.Kind == AccessKind::Store ? "stored" : "loaded",
      Worst.Loop ? "in every turn of the loop" : "again",
      Kernel.nameOf(*Kernel.accessAt(*Worst.RepeatedFor)));

  Found.Doubt = doubtOnTurns(Kernel, Worst);

  std::vector<const Access *> All;
  for (const Access &At : Kernel.facts().Accesses)
    if (At.In == Space::Global && At.Target)
      All.push_back(&At);
  const std::string Assumes = listedNames(Kernel, All) + " never overlap";
  std::vector<Fix> Fixes{
      {.Advice = fmt::format(
           "keep the repeated elements of {} in local variables{}", listedNames(Kernel, Repeated),
           Worst.Kind == AccessKind::Store ? ", and store them once at the end" : ""),
       .Rewrites = {AssumeDisjoint{idsOf(Repeated)}},
       .Assumes = Assumes}};
  // Clang heeds __restrict__ on parameters only, not on members or local variables.
  if (std::ranges::all_of(
          All, [&](auto *At) { return Kernel.facts().Buffers[*At->Target].IsParameter; }))
    Fixes.insert(Worst.Kind == AccessKind::Store ? Fixes.end() : Fixes.begin(),
                 {.Advice = fmt::format("declare {} __restrict__", listedNames(Kernel, All)),
                  .Rewrites = {AssumeDisjoint{idsOf(All), true}},
                  .Assumes = Assumes});
  Diagnosis Result{std::move(Found), std::move(Fixes), MayOverlap};
  if (!Kernel.census())
    Result.Removes = removedBy(Kernel, Repeated);
  return {std::move(Result)};
}

} // namespace gpuopt
