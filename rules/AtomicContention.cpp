#include "analyzers/Ranges.h"
#include "analyzers/simulator/Machine.h"
#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuopt {
namespace {

using Accesses = std::vector<const Access *>;

/// Combining a warp's values takes five shuffles, which fewer turns at one address do not repay.
constexpr double ManyLanes = 8;
/// A histogram's sampled updates fall on few addresses. A scatter's are nearly all different.
constexpr double FewAddresses = 0.5;
/// Assumed without a run, as on an H100. They all queue at an address that every block updates.
constexpr double Multiprocessors = 132;

/// True if a test that the facts cannot evaluate asks for one value of something that differs
/// between lanes. That is how a leader is chosen, as by its rank in a group.
bool isLeadersOwn(const KernelView &Kernel, const Access &At) {
  const Facts &Known = Kernel.facts();
  Evaluator Lanes = Kernel.evaluator();
  return std::ranges::any_of(At.Guards, [&](ExprId Guard) {
    const Expr &Test = Known.Exprs[Guard];
    return !Lanes.valueOf(Guard) && dependsOn(Known, Guard, Op::Varying) &&
           (Test.Kind == Op::Equal || Test.Kind == Op::Varying);
  });
}

/// The most lanes of a warp that update one address. Absent if the addresses depend on data.
std::optional<double> collisionsAt(const KernelView &Kernel, const Access &At) {
  if (const SiteCounts *Counts = Kernel.countsAt(At.Id))
    return Counts->Memory->Collisions;
  if (isLeadersOwn(Kernel, At))
    return 1;
  if (!Kernel.evaluator().valueOf(At.Address))
    return std::nullopt;
  const std::vector<WarpAccess> Samples = Kernel.samplesOf(At);
  return Samples.empty() ? 0 : collisionsOf(Samples.front());
}

/// The time that one warp's updates are likely to queue, as the traffic that would take as long.
std::optional<RemovedCost> queueOf(const KernelView &Kernel, const Accesses &Group) {
  if (Kernel.census())
    return std::nullopt;
  double Turns = 0;
  for (const Access *At : Group) {
    const std::optional<double> Collisions = collisionsAt(Kernel, *At);
    const bool AllBlocks = Collisions && At->In == Space::Global &&
                           !dependsOn(Kernel.facts(), At->Address, Op::BlockIdx);
    Turns +=
        Kernel.timesAt(*At) * Collisions.value_or(WarpSize) * (AllBlocks ? Multiprocessors : 1);
  }
  return RemovedCost{.L2Bytes = Turns * sim::FloatAtomicCycles / sim::L2ReadCycles * SectorBytes};
}

/// A test on data may leave few lanes to do the update.
std::string doubtOnLanes(const KernelView &Kernel, const Accesses &Group) {
  const auto AllArrive = [&](const Access *At) {
    Evaluator Lanes = Kernel.evaluator();
    return std::ranges::all_of(At->Guards, [&](ExprId Guard) {
      // What bounds a loop or an index leaves most lanes in, even if it was read from memory.
      return Lanes.valueOf(Guard) || Kernel.facts().Exprs[Guard].Kind == Op::SLess ||
             Kernel.facts().Exprs[Guard].Kind == Op::ULess;
    });
  };
  return std::ranges::any_of(Group, AllArrive) ? "" : "few lanes may get there";
}

bool isUniform(const KernelView &Kernel, const Access &At) {
  return Kernel.evaluator().uniformValueOf(At.Address).has_value();
}

Diagnosis oneAddress(const KernelView &Kernel, const Accesses &Group) {
  Finding Found = findingAt(Group);
  Found.Message =
      fmt::format("{} of each warp update one address of {}, one after another",
                  counted(collisionsAt(Kernel, *Group.front()).value_or(WarpSize), "lane"),
                  Kernel.nameOf(*Group.front()));
  using Over = ReduceAtomics::Group;
  const bool InLoop = Group.front()->Loop.has_value();
  const auto Combining = [&](Over Scope, std::string_view How) {
    return Fix{.Advice =
                   fmt::format("{}{}", InLoop ? "keep a running value in each thread, " : "", How),
               .Rewrites = {ReduceAtomics{idsOf(Group), Scope}},
               .Latitude = WideLatitude};
  };
  std::vector Fixes{
      Combining(Over::Warp,
                "combine the warp's values with __shfl_xor_sync, and let one lane do the atomic"),
      Combining(Over::Block,
                "combine the block's values in shared memory, and let one thread do the atomic")};
  if (InLoop) {
    Fixes.push_back(Combining(Over::Thread, "and do the atomic once after the loop"));
    Fixes.back().Fallback = true;
  }
  Found.Doubt = doubtOnLanes(Kernel, Group);
  return {.Found = std::move(Found), .Fixes = std::move(Fixes), .Removes = queueOf(Kernel, Group)};
}

Finding describeFewAddresses(const KernelView &Kernel, const Accesses &Group) {
  const Access &First = *Group.front();
  const std::string Name = Kernel.nameOf(First);
  Finding Found = findingAt(Group);
  Found.Doubt = doubtOnLanes(Kernel, Group);
  const std::optional<double> Span = spanOf(Kernel.facts(), First.Address);
  if (Kernel.census()) {
    Found.Message = "all blocks update the same few addresses of " + Name;
  } else if (const std::optional<double> Collisions = collisionsAt(Kernel, First)) {
    Found.Message = fmt::format("{} of each warp update one address of {}, one after another",
                                counted(*Collisions, "lane"), Name);
  } else if (Span && *Span < MostSharedBytes) {
    Found.Message = fmt::format("all blocks update the same {} of {}",
                                counted(std::floor(*Span / First.Bytes) + 1, "element"), Name);
  } else {
    Found.Message = fmt::format("if {} is small, all blocks contend for its addresses", Name);
    Found.Doubt = "the updates may be spread over many addresses";
  }
  return Found;
}

Diagnosis fewAddresses(const KernelView &Kernel, const Accesses &Group) {
  const Access &First = *Group.front();
  Fix Privatise{.Advice = fmt::format("let each block count into a __shared__ copy of {0}, in "
                                      "integers if it only counts, and add that to {0} at the end",
                                      Kernel.nameOf(First)),
                .Latitude = WideLatitude};
  const Region *Memory = Kernel.regionOf(First);
  if (Memory) {
    const uint64_t Start = *Kernel.pointerOf(First);
    uint64_t End = Kernel.census() ? Start : Memory->Address + Memory->Bytes;
    for (const Access *At : Group)
      if (const SiteCounts *Counts = Kernel.countsAt(At->Id))
        End = std::max(End, Counts->Memory->Highest);
    // The sample may have missed the last bins.
    const uint64_t Bytes =
        std::min(std::bit_ceil(std::min<uint64_t>(End - Start, 2 * MostSharedBytes)),
                 Memory->Address + Memory->Bytes - Start);
    if (Bytes <= MostSharedBytes)
      Privatise.Rewrites = {PrivatiseAtomics{First.Id, Bytes}};
  }
  const bool Fits = !Privatise.Rewrites.empty();
  return {describeFewAddresses(Kernel, Group),
          {std::move(Privatise)},
          Kernel.evidence() && !Fits,
          queueOf(Kernel, Group)};
}

} // namespace

/// Reports atomics for which many lanes, or many blocks, wait on the same addresses.
std::vector<Diagnosis> findAtomicContention(const KernelView &Kernel) {
  Accesses Uniform;
  std::map<std::optional<unsigned>, Accesses> Histograms;
  for (const Space In : {Space::Global, Space::Shared}) {
    for (const Access *At : Kernel.accesses(In)) {
      if (!At->Reducible || At->OfLibrary)
        continue;
      const std::optional<double> Collisions = collisionsAt(Kernel, *At);
      const SiteCounts *Counts = Kernel.countsAt(At->Id);
      if (isUniform(Kernel, *At)) {
        // ptxas combines a warp's 32-bit integers by itself when it sees one address.
        const bool Aggregated = At->Type == ValueType::Integer && At->Bytes == 4 &&
                                !dependsOn(Kernel.facts(), At->Address, Op::ThreadIdx);
        if (Collisions.value_or(WarpSize) >= ManyLanes && !Aggregated)
          Uniform.push_back(At);
      } else if (In == Space::Global &&
                 (Counts ? Counts->Memory->Variety < FewAddresses && Counts->Memory->Lanes >= 2
                         : !Collisions || *Collisions >= ManyLanes)) {
        Histograms[At->Target].push_back(At);
      }
    }
  }
  std::vector<Diagnosis> Diagnoses;
  if (!Uniform.empty())
    Diagnoses.push_back(oneAddress(Kernel, Uniform));
  for (const auto &[Target, Group] : Histograms)
    Diagnoses.push_back(fewAddresses(Kernel, Group));
  return Diagnoses;
}

} // namespace gpuopt
