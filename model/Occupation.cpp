#include "model/Occupation.h"

#include <algorithm>
#include <set>

namespace gpuopt {

/// A launch takes the host 3 to 10 us, and about 20 from Python. A wait for the GPU adds 10.
static constexpr uint64_t LongestShortGapNs = 50'000;
/// A gap counts as recurring up to the length that this many gaps reach. The rest is start-up.
static constexpr size_t Recurrences = 5;

static void addSteadyGaps(std::vector<uint64_t> GapsNs, Occupation &Parts) {
  if (GapsNs.size() < Recurrences)
    return;
  std::ranges::nth_element(GapsNs, GapsNs.end() - Recurrences);
  const uint64_t LongestNs = GapsNs[GapsNs.size() - Recurrences];
  for (const uint64_t Ns : GapsNs)
    Parts.SteadyGapUs += std::min(Ns, LongestNs) / 1e3;
  Parts.SteadyGaps = GapsNs.size();
}

Occupation &Occupation::operator+=(const Occupation &Other) {
  KernelUs += Other.KernelUs;
  PageableCopyUs += Other.PageableCopyUs;
  OtherCopyUs += Other.OtherCopyUs;
  ShortGapUs += Other.ShortGapUs;
  LongGapUs += Other.LongGapUs;
  ShortGaps += Other.ShortGaps;
  SteadyGapUs += Other.SteadyGapUs;
  SteadyGaps += Other.SteadyGaps;
  return *this;
}

void OccupationMeter::add(const layout::Event &Work) {
  const Kind Copy = Work.Kernel == layout::PageableCopy ? Kind::PageableCopy : Kind::OtherCopy;
  Busy.push_back({Work.StartNs, Work.EndNs, Work.isKernel() ? Kind::Kernel : Copy, Work.Kernel});
}

template <class Visitor> double OccupationMeter::coveredUs(Kind Last, Visitor Visit) const {
  uint64_t CoveredNs = 0;
  uint64_t ReachedNs = 0;
  for (const Interval &Each : Busy) {
    if (Each.Of > Last || Each.EndNs <= ReachedNs)
      continue;
    if (ReachedNs != 0 && Each.StartNs > ReachedNs)
      Visit(ReachedNs, Each.StartNs);
    CoveredNs += Each.EndNs - std::max(ReachedNs, Each.StartNs);
    ReachedNs = Each.EndNs;
  }
  return CoveredNs / 1e3;
}

Occupation OccupationMeter::finish() {
  std::ranges::sort(Busy, {}, &Interval::StartNs);
  std::ranges::sort(Pauses, {}, &layout::PauseEntry::StartNs);
  Occupation Parts;
  std::set<uint32_t> Launched;
  auto Coming = Busy.begin();
  const auto NextKernelHasRun = [&](uint64_t AtNs) {
    for (; Coming != Busy.end() && (Coming->StartNs < AtNs || Coming->Of != Kind::Kernel); ++Coming)
      if (Coming->Of == Kind::Kernel)
        Launched.insert(Coming->Kernel);
    return Coming != Busy.end() && Launched.contains(Coming->Kernel);
  };
  std::vector<uint64_t> LaterGapsNs;
  auto Next = Pauses.begin();
  const auto AddGap = [&](uint64_t FromNs, uint64_t ToNs) {
    while (Next != Pauses.end() && Next->EndNs <= FromNs)
      ++Next;
    uint64_t IdleNs = 0;
    for (auto Pause = Next; Pause != Pauses.end() && Pause->StartNs < ToNs; ++Pause) {
      IdleNs += std::max(Pause->StartNs, FromNs) - FromNs;
      FromNs = std::clamp(Pause->EndNs, FromNs, ToNs);
    }
    IdleNs += ToNs - FromNs;
    (IdleNs <= LongestShortGapNs ? Parts.ShortGapUs : Parts.LongGapUs) += IdleNs / 1e3;
    Parts.ShortGaps += IdleNs > 0 && IdleNs <= LongestShortGapNs;
    if (IdleNs > LongestShortGapNs && NextKernelHasRun(ToNs))
      LaterGapsNs.push_back(IdleNs);
  };
  const auto Ignore = [](uint64_t, uint64_t) {};
  Parts.KernelUs = coveredUs(Kind::Kernel, Ignore);
  const double WithPageableUs = coveredUs(Kind::PageableCopy, Ignore);
  Parts.PageableCopyUs = WithPageableUs - Parts.KernelUs;
  Parts.OtherCopyUs = coveredUs(Kind::OtherCopy, AddGap) - WithPageableUs;
  addSteadyGaps(std::move(LaterGapsNs), Parts);
  return Parts;
}

} // namespace gpuopt
