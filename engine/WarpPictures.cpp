#include "engine/WarpPictures.h"

#include "support/Stop.h"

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

std::optional<WorstAccess> faultOf(const KernelView &Kernel, const Diagnosis &Diagnosed) {
  if (!Diagnosed.Pictured)
    return std::nullopt;
  return worstAccessIn(Kernel, *Diagnosed.Pictured,
                       [&](const Access &At) { return At.Where == Diagnosed.Found.Where; });
}

} // namespace

std::optional<WarpPicture> pictureOf(const KernelView &Kernel, const Diagnosis &Diagnosed) {
  const std::optional<WorstAccess> Fault = faultOf(Kernel, Diagnosed);
  if (!Fault || Fault->waste() <= 1)
    return std::nullopt;
  return WarpPicture{std::string(nameOf(*Diagnosed.Pictured)), laneMapOf(*Fault)};
}

/// An edit moves lines, so the mended access is known by its buffer and its kind.
std::optional<LaneMap> pictureAfter(const KernelView &Kernel, const Diagnosis &Diagnosed,
                                    const Facts &Fixed, const TwinImage &Image) {
  const WorstAccess Fault = faultOf(Kernel, Diagnosed).value();
  const Space In = *Diagnosed.Pictured;
  Evidence Uncounted{.Input = Kernel.evidence()->Input};
  Uncounted.Input.Launch = Image.Launch;
  changeArguments(Uncounted.Input.Arguments, Image.Changed);
  const KernelView Mended(Fixed, Uncounted);
  const auto IsAlike = [&](const Access &At) {
    return At.Kind == Fault.At->Kind && Mended.nameOf(At) == Kernel.nameOf(*Fault.At);
  };
  // An edit for wide accesses keeps the narrow ones for its tail.
  unsigned Widest = 0;
  for (const Access *At : Mended.accesses(In))
    Widest = std::max(Widest, IsAlike(*At) ? At->Bytes : 0);
  const std::optional<WorstAccess> After = worstAccessIn(
      Mended, In, [&](const Access &At) { return IsAlike(At) && At.Bytes == Widest; });
  return After && After->waste() < Fault.waste() ? std::optional(laneMapOf(*After)) : std::nullopt;
}

void pictureWarps(const KernelView &Kernel, const std::vector<Diagnosis> &Diagnoses,
                  const std::vector<const Candidate *> &Advised, KernelVersions &Versions,
                  std::vector<Finding> &Findings) {
  std::vector<std::future<void>> Jobs;
  for (size_t Index = 0; Index < Findings.size(); ++Index) {
    Finding &Found = Findings[Index];
    const auto Own = std::ranges::find_if(Diagnoses, [&](const Diagnosis &Each) {
      return Each.Pictured && Each.Found.Where == Found.Where && Each.Found.Rule == Found.Rule;
    });
    if (Own != Diagnoses.end())
      Found.Warp = pictureOf(Kernel, *Own);
    if (const Candidate *Fixed = Advised[Index]; Found.Warp && Fixed && Found.Worthwhile == true)
      Jobs.push_back(inBackground([&, Fixed, Own] {
        Found.Warp->After =
            pictureAfter(Kernel, *Own, Versions.factsOf(*Fixed), Fixed->Image.Image);
      }));
  }
  // A picture only illustrates a gain, so one that fails is left out.
  for (const std::future<void> &Job : Jobs)
    Job.wait();
}

} // namespace gpuopt
