#include "engine/search/Prospects.h"

#include <algorithm>
#include <cmath>

namespace gpuopt {
namespace {

/// After a gain of this much, something else limits the kernel, and old results say little.
constexpr double NewBottleneck = 1.25;
/// How far a step may do better than it was expected to.
constexpr double Surprise = 1.25;
/// What a further step typically adds.
constexpr double TypicalStep = 1.15;
/// A door is a first step that gains little by itself, but may pay once another follows, such as a
/// new launch. It must have promised this much.
constexpr double DoorPromise = 1.5;
/// A door must reach this share of the best gain so far, or else gain DoorPromise.
constexpr double DoorFloor = 0.5;

double stepGainOf(const Candidate &Timed) { return Timed.gain() / Timed.Parent->gain(); }

bool isSibling(const Candidate &One, const Candidate &Other) {
  return &One != &Other && One.Step.Transform == Other.Step.Transform && !Other.Twin;
}

} // namespace

double meritOf(const Candidate &Timed) {
  // A maintainer gives up exact results only for a clear gain.
  constexpr std::array PriceOfClass{1.0, 1.01, 1.03};
  // Each 25 lines or so that must be reviewed have to gain this much.
  constexpr double PricePerKilobyte = 0.015;
  // The next input is likely to have another size, and to lose such a gain.
  constexpr double PriceOfOneSize = 1.1;
  const std::vector<const Candidate *> Steps = Timed.steps();
  const bool IsForOneSize =
      std::ranges::any_of(Steps, [](auto *Each) { return Each->Step.ForOneSize; });
  return Timed.gain() / std::pow(LeastStepGain, Steps.size()) /
         (IsForOneSize ? PriceOfOneSize : 1) / PriceOfClass.at(static_cast<size_t>(Timed.Class)) /
         (1 + PricePerKilobyte * static_cast<double>(Timed.EditedBytes) / 1000);
}

Prospects::Prospects(const std::deque<Candidate> &All, const SearchPlan &Plan)
    : Plan(Plan), Children(All.size()) {
  for (const Candidate &Each : All)
    if (Each.Parent)
      Children[Each.Parent->Id].push_back(&Each);
  for (const Candidate &Each : All)
    if (Each.Parent && !Each.Twin && Each.isTimed()) {
      Best = std::max(Best, Each.gain());
      if (stepGainOf(Each) >= LeastStepGain && leadsItsSiblings(Each))
        Leaders.push_back(&Each);
    }
  std::ranges::stable_sort(Leaders, std::greater{}, [](auto *Each) { return meritOf(*Each); });
  Leaders.resize(std::min<size_t>(Leaders.size(), Plan.Lines));
}

/// Of one transform's offers for one parent, only the best is taken further.
bool Prospects::leadsItsSiblings(const Candidate &Timed) const {
  return std::ranges::none_of(childrenOf(*Timed.Parent), [&](const Candidate *Other) {
    return isSibling(Timed, *Other) && Other->isTimed() && meritOf(*Other) > meritOf(Timed);
  });
}

/// The same step, as it was tried on the nearest ancestor.
const Candidate *Prospects::precedentFor(const Candidate &Untried) const {
  for (const Candidate *Above = Untried.Parent->Parent; Above; Above = Above->Parent)
    for (const Candidate *Each : childrenOf(*Above))
      if (Each->Step.Transform == Untried.Step.Transform &&
          Each->Step.Parameters == Untried.Step.Parameters &&
          Each->Result.State > Evaluation::Refused)
        return Each;
  return nullptr;
}

std::optional<double> Prospects::ofBuilding(const Candidate &Untried) const {
  const Candidate &Parent = *Untried.Parent;
  // Promises are guesses, so large ones are believed only in part.
  double Expected = std::pow(std::max(Untried.Step.Promise, 1.0), 0.7);
  double BestSibling = 0;
  unsigned TriedSiblings = 0;
  for (const Candidate *Other : childrenOf(Parent))
    if (isSibling(Untried, *Other) && Other->Result.State > Evaluation::Refused) {
      BestSibling = std::max(BestSibling, Other->gain() / Parent.gain());
      ++TriedSiblings;
    }
  if (TriedSiblings >= 2)
    Expected = std::sqrt(Expected * std::max(BestSibling, DoorFloor));
  // All of the original's children are tried, those that answer a finding first.
  if (!Parent.Parent)
    return Expected * (Untried.Step.Leads.empty() ? 1 : TypicalStep);
  if (!Parent.isTimed())
    return std::nullopt;

  if (const Candidate *Before = precedentFor(Untried)) {
    const bool Outdated =
        Parent.gain() > NewBottleneck * Before->Parent->gain() ||
        (Untried.Step.Relaunch && Parent.LaunchChanges != Before->Parent->LaunchChanges &&
         !Parent.Step.OnlyLaunch);
    if (Before->isTimed() && stepGainOf(*Before) >= LeastStepGain)
      Expected = std::pow(stepGainOf(*Before), 0.7);
    else if (!Outdated || Before->Result.State == Evaluation::Wrong ||
             !(Plan.OpensDoors || Untried.Step.OnlyLaunch))
      return std::nullopt;
    else
      Expected = std::min(Expected, TypicalStep);
  }
  // The parent's own transform has had its chance with other parameters.
  if (Untried.Step.Transform == Parent.Step.Transform && Untried.Step.OnlyLaunch)
    return std::nullopt;
  const bool MayWin =
      Parent.gain() * std::max(Expected, Untried.Step.Promise) * Surprise >= Best * LeastStepGain;
  return MayWin ? std::optional(Parent.gain() * Expected) : std::nullopt;
}

std::optional<double> Prospects::ofExpanding(const Candidate &Timed) const {
  if (Timed.Twin || Timed.steps().size() >= Plan.MostSteps ||
      (Plan.EnoughGain && Timed.gain() >= *Plan.EnoughGain))
    return std::nullopt;
  const bool AwaitsSiblings =
      std::ranges::any_of(childrenOf(*Timed.Parent), [&](const Candidate *Other) {
        return (Plan.Lines == 1 || isSibling(Timed, *Other)) &&
               Other->Result.State == Evaluation::Waiting && ofBuilding(*Other);
      });
  if (AwaitsSiblings)
    return std::nullopt;
  if (std::ranges::count(Leaders, &Timed) > 0 && Timed.gain() * NewBottleneck * Surprise >= Best)
    return Timed.gain() * TypicalStep * (&Timed == Leaders.front() ? Surprise : 1);
  const bool IsDoor = Plan.OpensDoors && !Timed.Parent->Parent && !Timed.Step.OnlyLaunch &&
                      Timed.Step.Promise >= DoorPromise &&
                      (Timed.gain() >= DoorFloor * Best || Timed.gain() >= DoorPromise) &&
                      leadsItsSiblings(Timed);
  return IsDoor ? std::optional(Timed.gain()) : std::nullopt;
}

} // namespace gpuopt
