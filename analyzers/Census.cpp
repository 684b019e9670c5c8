#include "analyzers/Census.h"

#include "analyzers/Operations.h"
#include "analyzers/Statistics.h"
#include "analyzers/WarpModel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

namespace gpuopt {
namespace {

constexpr uint64_t MostSlots = 2048;
constexpr uint64_t PartBudgetBytes = 8 << 20;
constexpr uint64_t RecordBytes = WarpSize * sizeof(uint64_t);

template <class T> T readAt(std::string_view Buffer, uint64_t Offset, uint64_t Index) {
  T Value;
  std::memcpy(&Value, Buffer.data() + Offset + Index * sizeof Value, sizeof Value);
  return Value;
}

template <class T> std::string bytesOf(const T &Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof Value};
}

/// The least shift that brings Count down to Limit.
unsigned shiftFor(uint64_t Count, uint64_t Limit) {
  return std::bit_width((std::max<uint64_t>(Count, 1) - 1) / Limit);
}

void expectSize(std::string_view Buffer, const ProbePlan &Plan) {
  if (Buffer.size() != Plan.Bytes)
    throw Error("the counted twin's buffer has the wrong size");
}

/// Linear counting: how many distinct items leave this share of a hashed map marked.
double distinctIn(std::string_view Map) {
  const double Clear = std::max<double>(std::ranges::count(Map, '\0'), 1);
  return probe::MapBytes * std::log(probe::MapBytes / Clear);
}

/// Sums over the executions of a site's accesses, each traced one standing for several.
struct AccessSums {
  AccessCounts Sum{.Collisions = 0, .Lowest = UINT64_MAX};
  std::set<uint64_t> Distinct;
  double Traced = 0;

  void add(const WarpAccess &Access, Space In, double Weight) {
    const AccessCost Cost = costOf(Access, In);
    Sum.In = In;
    Sum.Warps += Weight;
    Sum.Bytes += Weight * Access.Bytes;
    Sum.Lanes += Weight * Access.activeLanes();
    Sum.Cost.Actual += Weight * Cost.Actual;
    Sum.Cost.Ideal += Weight * Cost.Ideal;
    Sum.Wavefronts += Weight * (In == Space::Shared ? Cost.Actual : cacheWavefrontsOf(Access));
    for (const std::optional<uint64_t> &Address : Access.Addresses) {
      Sum.Lowest = std::min(Sum.Lowest, Address.value_or(UINT64_MAX));
      Sum.Highest = std::max(Sum.Highest, Address ? *Address + Access.Bytes : 0);
    }
    if (Access.Kind != AccessKind::Atomic)
      return;
    Sum.Collisions += Weight * collisionsOf(Access);
    Traced += Access.activeLanes();
    for (const std::optional<uint64_t> &Address : Access.Addresses)
      if (Address)
        Distinct.insert(*Address);
  }

  AccessCounts means() const {
    AccessCounts Mean = Sum;
    for (double *Field : {&Mean.Bytes, &Mean.Lanes, &Mean.Cost.Actual, &Mean.Cost.Ideal,
                          &Mean.Wavefronts, &Mean.Collisions})
      *Field /= Sum.Warps;
    Mean.Variety = Traced > 0 ? static_cast<double>(Distinct.size()) / Traced : 0;
    return Mean;
  }
};

/// The traced executions of one access, each with the space that it went to.
std::vector<std::pair<WarpAccess, Space>> recordsOf(std::string_view Buffer,
                                                    const probe::Header &Layout, size_t Index,
                                                    const HookedAccess &Hook) {
  std::vector<std::pair<WarpAccess, Space>> Records;
  for (unsigned Record = 0; Record < Layout.TraceRecords; ++Record) {
    const auto Words = readAt<std::array<uint64_t, WarpSize>>(Buffer, Layout.TraceOffset,
                                                              Index * Layout.TraceRecords + Record);
    WarpAccess Access{.Kind = Hook.Kind, .Bytes = Hook.Bytes};
    Space In = Space::Global;
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
      if ((Words[Lane] & probe::TracedLane) != 0)
        Access.Addresses[Lane] = Words[Lane] & ~(probe::TracedLane | probe::TracedShared);
      if ((Words[Lane] & probe::TracedShared) != 0)
        In = Space::Shared;
    }
    if (Access.activeLanes() > 0)
      Records.emplace_back(Access, In);
  }
  return Records;
}

/// Local memory is interleaved by lane, so at best it is coalesced. Its addresses are not traced.
WarpAccess localAccess(const HookedAccess &Hook, double Lanes) {
  WarpAccess Access{.Kind = Hook.Kind, .Bytes = Hook.Bytes};
  for (unsigned Lane = 0; Lane < std::min<double>(std::round(Lanes), WarpSize); ++Lane)
    Access.Addresses[Lane] = uint64_t{Lane} * Hook.Bytes;
  return Access;
}

} // namespace

CensusTaker::CensusTaker(ProbeLegend TheLegend, const LaunchShape &Launch, uint64_t ReachableBytes)
    : Legend(std::move(TheLegend)), Blocks(volume(Launch.Grid)), ReachableBytes(ReachableBytes) {
  const uint64_t SlotBytes = std::max<size_t>(Legend.Stretches.size(), 1) * sizeof(probe::Tally);
  probe::Header &Layout = Counting.Layout;
  Layout.SampleShift =
      shiftFor(Blocks, std::clamp<uint64_t>(PartBudgetBytes / SlotBytes, 64, MostSlots));
  Slots = ((Blocks - 1) >> Layout.SampleShift) + 1;
  Layout.Stretches = Legend.Stretches.size();
  Layout.SectorShift = shiftFor(ReachableBytes / SectorBytes, probe::MapBytes / 2);
  Layout.MapShift = shiftFor(Slots, probe::BlockMaps);
  Layout.TalliesOffset = sizeof Layout;
  Layout.MapsOffset = Layout.TalliesOffset + Slots * SlotBytes;
  Counting.Bytes = Layout.MapsOffset + uint64_t{2 + probe::BlockMaps} * probe::MapBytes;
  Counting.Start = bytesOf(Layout);
}

void CensusTaker::readCounts(std::string_view Buffer) {
  expectSize(Buffer, Counting);
  readTallies(Buffer);
  readMaps(Buffer);
  planTrace();
}

void CensusTaker::readTallies(std::string_view Buffer) {
  const auto &Kinds = OperationKinds;
  std::array<std::vector<double>, OperationKinds.size()> ByBlock;
  const size_t Stretches = Legend.Stretches.size();
  Totals.assign(Stretches, {});
  for (uint64_t Slot = 0; Slot < Slots && Stretches > 0; ++Slot) {
    auto TallyOf = [&](size_t Index) {
      return readAt<probe::Tally>(Buffer, Counting.Layout.TalliesOffset, Slot * Stretches + Index);
    };
    // The first stretch is the kernel's entry. The last slot's block may lie beyond the grid.
    if (TallyOf(0).Warps == 0)
      continue;
    for (std::vector<double> &Sums : ByBlock)
      Sums.push_back(0);
    for (size_t Index = 0; Index < Stretches; ++Index) {
      const probe::Tally Tally = TallyOf(Index);
      Totals[Index].Warps += Tally.Warps;
      Totals[Index].Lanes += Tally.Lanes;
      for (size_t Kind = 0; Kind < Kinds.size(); ++Kind)
        ByBlock[Kind].back() +=
            Tally.Lanes * (Legend.Stretches[Index].Operations.*Kinds[Kind].first);
    }
  }
  if (ByBlock[0].empty())
    throw Error("the counted twin counted nothing");
  Scale = static_cast<double>(Blocks) / static_cast<double>(ByBlock[0].size());
  for (size_t Kind = 0; Kind < Kinds.size(); ++Kind) {
    const Estimate Total = totalFromSample(ByBlock[Kind], Blocks);
    Counted.Operations.*Kinds[Kind].second = std::llround(Total.Value);
    Counted.Operations.SamplingError =
        std::max(Counted.Operations.SamplingError, Total.RelativeError);
  }
}

void CensusTaker::readMaps(std::string_view Buffer) {
  const probe::Header &Layout = Counting.Layout;
  auto SectorsIn = [&](uint64_t Map) {
    return distinctIn(Buffer.substr(Layout.MapsOffset + Map * probe::MapBytes, probe::MapBytes));
  };
  const double Read = std::ldexp(SectorsIn(0), Layout.SectorShift);
  Counted.FootprintBytes = (Read + std::ldexp(SectorsIn(1), Layout.SectorShift)) * SectorBytes;
  double ByBlocks = 0;
  double Mapped = 0;
  for (uint64_t Slot = 0; Slot < Slots; Slot += uint64_t{1} << Layout.MapShift) {
    if (readAt<probe::Tally>(Buffer, Layout.TalliesOffset, Slot * Layout.Stretches).Warps == 0)
      continue;
    ByBlocks += SectorsIn(2 + (Slot >> Layout.MapShift));
    ++Mapped;
  }
  Counted.L2Bytes = std::max(Read, ByBlocks / std::max(Mapped, 1.0) * Blocks) * SectorBytes;
}

void CensusTaker::planTrace() {
  const uint64_t Accesses = std::max<size_t>(Legend.Accesses.size(), 1);
  probe::Header &Layout = Tracing.Layout;
  Layout.SampleShift = Counting.Layout.SampleShift;
  Layout.TraceRecords = std::clamp<uint64_t>(PartBudgetBytes / 4 / RecordBytes / Accesses, 8, 512);
  Layout.PacesOffset = sizeof Layout;
  Layout.TraceOffset = Layout.PacesOffset + Accesses * sizeof(probe::Pace);
  Tracing.Bytes = Layout.TraceOffset + Accesses * Layout.TraceRecords * RecordBytes;
  Tracing.Start = bytesOf(Layout);
  for (const HookedAccess &Hook : Legend.Accesses) {
    const uint64_t Warps = std::max<uint64_t>(Totals.at(Hook.StretchIndex).Warps, 1);
    Tracing.Start +=
        bytesOf(probe::Pace{.Every = (Warps - 1) / Layout.TraceRecords + 1, .Seen = 0});
  }
}

Census CensusTaker::readTrace(std::string_view Buffer) const {
  expectSize(Buffer, Tracing);
  Census Result = Counted;
  std::map<SiteId, SiteCounts> Sites;
  for (size_t Index = 0; Index < Totals.size(); ++Index) {
    const double Warps = Scale * Totals[Index].Warps;
    const double Lanes = Scale * Totals[Index].Lanes;
    if (Warps == 0)
      continue;
    Result.Instructions += Warps * Legend.Stretches[Index].Instructions;
    Result.LaneInstructions += Lanes * Legend.Stretches[Index].Instructions;
    for (const SiteShare &Share : Legend.Stretches[Index].Sites) {
      Sites[Share.Id].Instructions += Warps * Share.Instructions;
      Sites[Share.Id].LaneInstructions += Lanes * Share.Instructions;
    }
  }

  std::map<SiteId, AccessSums> BySite;
  for (size_t Index = 0; Index < Legend.Accesses.size(); ++Index) {
    const HookedAccess &Hook = Legend.Accesses[Index];
    const probe::Tally &Total = Totals[Hook.StretchIndex];
    if (Hook.Bytes > WidestLaneBytes) {
      const double Bytes = Scale * Total.Lanes * Hook.Bytes;
      Result.L2Bytes += Bytes;
      // Tiles may be read many times, but there is no more to read than the capsule has.
      Result.FootprintBytes = std::max(
          Result.FootprintBytes, std::min<double>(Result.FootprintBytes + Bytes, ReachableBytes));
      continue;
    }
    auto Records = recordsOf(Buffer, Tracing.Layout, Index, Hook);
    if (Hook.In == Space::Local && Total.Warps > 0)
      Records = {{localAccess(Hook, static_cast<double>(Total.Lanes) / Total.Warps), Space::Local}};
    // Warps are too many if they diverged more when they were counted than when they were traced.
    // Lanes are too many if a predicate keeps some of them from the access.
    double TracedLanes = 0;
    for (const auto &[Access, In] : Records)
      TracedLanes += Access.activeLanes();
    const double Weight = Scale * std::min(Total.Lanes / std::max(TracedLanes, 1.0),
                                           Total.Warps / std::max<double>(Records.size(), 1));
    for (const auto &[Access, In] : Records) {
      AccessSums One;
      One.add(Access, In, Weight);
      Result.L1Wavefronts += One.Sum.Wavefronts;
      if (In == Space::Shared)
        Result.Operations.SharedWavefronts += One.Sum.Cost.Actual;
      else if (In == Space::Local)
        Result.LocalBytes += One.Sum.Cost.Actual * SectorBytes;
      else
        Result.Operations.GlobalSectors += Hook.Kind == AccessKind::Atomic
                                               ? Weight * atomicSectorsOf(Access)
                                               : One.Sum.Cost.Actual;
      // L1 writes through, so every sector stored reaches L2.
      if (In != Space::Shared && Hook.Kind != AccessKind::Load)
        Result.L2Bytes += One.Sum.Cost.Actual * SectorBytes;
      if (Hook.Id && Weight > 0)
        BySite[*Hook.Id].add(Access, In, Weight);
    }
  }
  for (const auto &[Id, Sums] : BySite)
    Sites[Id].Memory = Sums.means();
  for (auto &[Id, Counts] : Sites) {
    Counts.Id = Id;
    Result.Sites.push_back(Counts);
  }
  return Result;
}

} // namespace gpuopt
