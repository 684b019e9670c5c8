#include "analyzers/Occupancy.h"
#include "rules/LikelyCost.h"
#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gpuopt {
namespace {

using Accesses = std::vector<const Access *>;

/// Beyond this many elements, a chain of comparisons costs more than the memory access.
constexpr uint64_t LongestChain = 32;
/// ptxas gives out registers in steps of eight.
constexpr unsigned RegisterStep = 8;

/// A full H100 holds 270,000 threads, so with more than this each, their arrays outgrow its 50 MB
/// of L2.
constexpr uint64_t MostCachedBytes = 192;

using Index = KernelView::Index;

Diagnosis arrays(const KernelView &Kernel, Accesses Group) {
  const Facts &Known = Kernel.facts();
  std::ranges::stable_sort(Group, std::greater{}, [&](const Access *At) {
    return std::pair(Kernel.indexOf(*At), Kernel.weightOf(*At));
  });
  uint64_t Bytes = 0;
  uint64_t Elements = 0;
  std::set<unsigned> Seen;
  for (const Access *At : Group)
    if (Seen.insert(*At->Target).second) {
      Bytes += Known.Buffers[*At->Target].Bytes.value_or(0);
      Elements = std::max(Elements, Known.Buffers[*At->Target].Bytes.value_or(0) / At->Bytes);
    }
  const std::string Names = listedNames(Kernel, Group);
  Finding Found = findingAt(Group);
  Found.Message =
      fmt::format("{} {} indexed at run time, so {} {} bytes leave the registers for local memory",
                  Names, Seen.size() > 1 ? "are" : "is", Seen.size() > 1 ? "their" : "its", Bytes);

  using Way = RehomeArrays::Way;
  std::vector<Fix> Fixes;
  if (Kernel.indexOf(*Group.front()) != Index::OfData)
    Fixes.push_back(
        {.Advice = fmt::format("give the loops over {} constant bounds, and #pragma unroll", Names),
         .Rewrites = {RehomeArrays{idsOf(Group), Way::Unroll}},
         .Assumes = "the bounds are always those of this launch"});
  if (Elements <= LongestChain)
    Fixes.push_back(
        {.Advice = fmt::format(
             "visit every element of {} in an unrolled loop, and choose by comparing the index",
             Names),
         .Rewrites = {RehomeArrays{idsOf(Group), Way::Select}},
         .Latitude = WideLatitude});
  if (Bytes * volume(Kernel.launch().Block) <= MostSharedBytes)
    Fixes.push_back(
        {.Advice = fmt::format("move {} to a __shared__ array, indexed [element][thread]", Names),
         .Rewrites = {RehomeArrays{idsOf(Group), Way::Share}},
         .Latitude = WideLatitude});
  if (Fixes.empty())
    Found.Advice = "make the array smaller, or work on it in parts that fit the registers";
  if (Bytes <= SectorBytes &&
      std::ranges::none_of(Group, [](auto *At) { return At->Loop.has_value(); }))
    Found.Doubt = "the array is small, and no loop uses it";
  Diagnosis Result{std::move(Found), std::move(Fixes)};
  if (!Kernel.census()) {
    RemovedCost &Removed = Result.Removes.emplace();
    for (const Access *At : Group) {
      const RemovedCost Traffic = trafficOf(Kernel, *At);
      // The access, and the arithmetic for its address.
      Removed.Instructions += 2 * Kernel.timesAt(*At);
      Removed.L1Wavefronts += Traffic.L1Wavefronts;
      Removed.L2Bytes += Traffic.L2Bytes * (Bytes > MostCachedBytes ? PriceOfDram : 1);
    }
  }
  return Result;
}

/// Launch bounds that leave a kernel fewer registers than it needs.
std::optional<Diagnosis> spills(const KernelView &Kernel) {
  const Facts &Known = Kernel.facts();
  const Evidence *Measured = Kernel.evidence();
  if (!Measured || !Known.MaxThreads ||
      Measured->Uses.Registers + RegisterStep <=
          registerLimit(Measured->Gpu, *Known.MaxThreads, Known.MinBlocks.value_or(1)))
    return std::nullopt;
  const auto Threads = static_cast<unsigned>(volume(Kernel.launch().Block));
  return Diagnosis{{.Where = Known.Source.Bounds.value_or(Known.Source.Where),
                    .Message = fmt::format(
                        "its launch bounds hold the kernel to {} registers, and each thread keeps "
                        "{} bytes in local memory",
                        Measured->Uses.Registers, Measured->Uses.LocalBytes)},
                   {{.Advice = fmt::format("loosen them to __launch_bounds__({})", Threads),
                     .Rewrites = {BoundLaunch{Threads, 0}}}},
                   // The frame may be that of a library's slow path.
                   /*NeedsTrial=*/!Known.Maths.empty(),
                   std::nullopt,
                   Fault::Spill};
}

} // namespace

/// Reports arrays and spills that leave the registers.
std::vector<Diagnosis> findLocalMemory(const KernelView &Kernel) {
  // ptxas has the last word: it keeps some small arrays in registers that the PTX has in memory.
  if (Kernel.evidence() && Kernel.evidence()->Uses.LocalBytes == 0)
    return {};
  Accesses Indexed;
  for (const Access *At : Kernel.accesses(Space::Local)) {
    const Index Kind = Kernel.indexOf(*At);
    if (At->Target && !At->OfLibrary &&
        (Kind != Index::Constant ||
         (Kernel.census() && dependsOn(Kernel.facts(), At->Address, Op::Recurrence))))
      Indexed.push_back(At);
  }
  if (!Indexed.empty())
    return {arrays(Kernel, std::move(Indexed))};
  if (std::optional<Diagnosis> Spilled = spills(Kernel))
    return {std::move(*Spilled)};
  return {};
}

} // namespace gpuopt
