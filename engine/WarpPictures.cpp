#include "engine/WarpPictures.h"

#include <algorithm>
#include <cmath>

namespace gpuopt {
namespace {

struct WorstAccess {
  const Access *At;
  WarpAccess Warp;
  AccessCost Cost;

  double waste() const { return Cost.Actual / Cost.Ideal; }
};

Space spaceOf(const Finding &Found) {
  return Found.Rule == "bank-conflict" ? Space::Shared : Space::Global;
}

/// Of the accesses that match, the most wasteful one, in the warp that is nearest its mean cost.
std::optional<WorstAccess> worstAccessIn(const KernelView &Kernel, Space In,
                                         const std::function<bool(const Access &)> &Matches) {
  std::optional<WorstAccess> Worst;
  for (const Access *At : Kernel.accesses(In)) {
    const std::vector<WarpAccess> Samples =
        Matches(*At) ? Kernel.samplesOf(*At) : std::vector<WarpAccess>{};
    if (Samples.empty())
      continue;
    const double Mean = Kernel.costOf(*At).value().Actual;
    const WarpAccess &Typical = *std::ranges::min_element(Samples, {}, [&](const WarpAccess &Each) {
      return std::abs(costOf(Each, In).Actual - Mean);
    });
    if (const WorstAccess Next{At, Typical, costOf(Typical, In)};
        !Worst || Next.waste() > Worst->waste())
      Worst = Next;
  }
  return Worst;
}

std::optional<WorstAccess> faultOf(const KernelView &Kernel, const Finding &Found) {
  return worstAccessIn(Kernel, spaceOf(Found),
                       [&](const Access &At) { return At.Where == Found.Where; });
}

/// Only the back end merges a twin's accesses, so its facts still show the narrow ones.
std::optional<WorstAccess> widened(WorstAccess Narrow, const Fix &Change) {
  for (const Rewrite &Step : Change.Rewrites) {
    const auto *Widen = std::get_if<WidenAccesses>(&Step);
    if (!Widen || std::ranges::count(Widen->Accesses, Narrow.At->Id) == 0)
      continue;
    Narrow.Warp.Bytes *= Widen->Elements;
    for (std::optional<uint64_t> &Address : Narrow.Warp.Addresses)
      if (Address)
        *Address -= *Address % Narrow.Warp.Bytes;
    return WorstAccess{Narrow.At, Narrow.Warp, sectorsOf(Narrow.Warp)};
  }
  return std::nullopt;
}

/// Offsets count from the cache line of the lowest address, which keeps sectors and banks.
LaneMap laneMapOf(const WorstAccess &One) {
  uint64_t Lowest = UINT64_MAX;
  for (const std::optional<uint64_t> &Address : One.Warp.Addresses)
    Lowest = std::min(Lowest, Address.value_or(Lowest));
  LaneMap Map{.Bytes = One.Warp.Bytes, .Cost = static_cast<unsigned>(One.Cost.Actual)};
  for (const std::optional<uint64_t> &Address : One.Warp.Addresses)
    Map.Offsets.push_back(Address ? static_cast<int64_t>(*Address - Lowest / LineBytes * LineBytes)
                                  : -1);
  return Map;
}

} // namespace

void pictureWarp(const KernelView &Kernel, Finding &Found) {
  if (Found.Rule != "uncoalesced-access" && Found.Rule != "bank-conflict")
    return;
  if (const std::optional<WorstAccess> Fault = faultOf(Kernel, Found); Fault && Fault->waste() > 1)
    Found.Warp = {std::string(nameOf(spaceOf(Found))), laneMapOf(*Fault)};
}

void pictureFixedWarp(const KernelView &Kernel, const Fix &Change, const Facts &Fixed,
                      const LaunchShape &Launch, Finding &Found) {
  const WorstAccess Fault = faultOf(Kernel, Found).value();
  Evidence Uncounted{.Input = Kernel.evidence() ? Kernel.evidence()->Input : Capsule{}};
  Uncounted.Input.Launch = Launch;
  const KernelView Mended(Fixed, Uncounted);
  std::optional<WorstAccess> After = widened(Fault, Change);
  if (!After)
    After = worstAccessIn(Mended, spaceOf(Found), [&](const Access &At) {
      return At.Where == Found.Where && At.Kind == Fault.At->Kind;
    });
  if (After && After->waste() < Fault.waste())
    Found.Warp.value().After = laneMapOf(*After);
}

} // namespace gpuopt
