#include "cli/repair/Choice.h"

#include "analyzers/Statistics.h"
#include "toolchain/Patch.h"

#include <algorithm>

namespace gpuopt {
namespace {

constexpr const char *ByHand = "it has to be made by hand";

Location placeOf(const KernelReport &Kernel) { return {Kernel.File, Kernel.Line.value_or(1)}; }

Offer offerOf(const Location &Where, const Alternative &Fix) {
  return {Where, {Fix.Advice}, Fix.Gain, Fix.Edit, Fix.Transform, Fix.Edit ? "" : ByHand};
}

/// The advised fix, and then the others.
std::vector<Offer> offersOf(const Finding &Found) {
  std::vector<Offer> All{{Found.Where, {Found.Advice}, Found.Gain, Found.Edit, Found.Transform}};
  if (!Found.Edit)
    All[0].Refusal = Found.NoEdit.empty() ? ByHand : "no edit: " + Found.NoEdit;
  for (const Alternative &Other : Found.Alternatives)
    All.push_back(offerOf(Found.Where, Other));
  return All;
}

/// The same for each finding, and for the best launch.
std::vector<std::vector<Offer>> offersOf(const KernelReport &Kernel) {
  std::vector<std::vector<Offer>> All;
  for (const Finding &Found : Kernel.Findings)
    All.push_back(offersOf(Found));
  if (Kernel.BestLaunch)
    All.push_back({offerOf(placeOf(Kernel), *Kernel.BestLaunch)});
  return All;
}

/// An older report stores no edit for a combination, and refers to its parts by their advice.
std::optional<SourceEdit> joinedParts(const KernelReport &Kernel) {
  std::multimap<std::vector<std::string>, SourceEdit> Parts;
  for (const std::vector<Offer> &Fixes : offersOf(Kernel))
    for (const Offer &Fix : Fixes)
      if (Fix.Edit)
        Parts.emplace(Fix.Advice, *Fix.Edit);
  SourceEdit Whole;
  const std::vector<std::string> &Keys = Kernel.Combined.value().Advice;
  for (const std::string &Key : Keys) {
    const auto [First, End] = Parts.equal_range({Key});
    if (std::distance(First, End) != std::ranges::count(Keys, Key))
      return std::nullopt;
    for (auto Part = First; Part != End; ++Part) {
      if (!merge(Whole, Part->second))
        return std::nullopt;
      Whole.Diff += Part->second.Diff;
      Whole.Source = Part->second.Source;
      Whole.Launch = Whole.Launch ? Whole.Launch : Part->second.Launch;
    }
  }
  return Whole;
}

/// The fixes that were timed as one, if there are such.
std::optional<Offer> combinedOffer(const KernelReport &Kernel) {
  if (!Kernel.Combined)
    return std::nullopt;
  const CombinedFix &Whole = *Kernel.Combined;
  Offer Made{placeOf(Kernel), Whole.Advice, Whole.Gain,
             Whole.Edit ? Whole.Edit : joinedParts(Kernel)};
  if (!Made.Edit)
    Made.Refusal = ByHand;
  return Made;
}

std::string refusalOfTimed(const Offer &Fix, bool Unsafe) {
  if (!Fix.Edit)
    return Fix.Refusal;
  if (Fix.Gain->From != Basis::Timed)
    return "its gain is modelled, not timed";
  if (Fix.Gain->Agreement == Outputs::NotComparable)
    return "its outputs could not be compared";
  if (Fix.Edit->Partial && !Unsafe)
    return "it needs --unsafe, since it leaves work to do by hand: " + Fix.Edit->Risk;
  return "";
}

/// One offer for each finding that is worth fixing, best first.
std::vector<Offer> singleOffers(const KernelReport &Kernel, bool Unsafe) {
  std::vector<Offer> Chosen;
  for (std::vector<Offer> &Fixes : offersOf(Kernel)) {
    std::erase_if(Fixes, [](const Offer &Fix) { return !Fix.Gain || !isWorthwhile(*Fix.Gain); });
    for (Offer &Fix : Fixes)
      Fix.Refusal = refusalOfTimed(Fix, Unsafe);
    if (!Fixes.empty())
      Chosen.push_back(*std::ranges::min_element(
          Fixes, {}, [](const Offer &Fix) { return std::pair(!Fix.Refusal.empty(), !Fix.Edit); }));
  }
  std::ranges::stable_sort(Chosen, std::greater{}, [](auto &Fix) { return Fix.Gain->Value; });
  return Chosen;
}

/// Those that are not refused all have one edit.
std::vector<Offer> choiceFor(const KernelReport &Kernel, bool Unsafe,
                             const std::function<bool(const Offer &)> &IsWanted) {
  std::vector<Offer> All = singleOffers(Kernel, Unsafe);
  std::erase_if(All, std::not_fn(IsWanted));
  if (std::optional<Offer> Together = combinedOffer(Kernel);
      Together && IsWanted(*Together) && refusalOfTimed(*Together, Unsafe).empty()) {
    std::erase_if(All, [](const Offer &Fix) { return Fix.Refusal.empty(); });
    All.insert(All.begin(), std::move(*Together));
  }
  const auto Made = std::ranges::find(All, "", &Offer::Refusal);
  for (Offer &Fix : All)
    if (Fix.Refusal.empty() && Fix.Edit->Replacements != Made->Edit->Replacements)
      Fix.Refusal = "it was not timed as a gain on top of the kernel's other edit";
  return All;
}

std::vector<Offer> winnerOf(const KernelReport &Kernel) {
  const std::optional<Tuned> &Won = Kernel.Tuning;
  if (!Won || !Won->Edit)
    return {};
  Offer Made{.Where = placeOf(Kernel), .Gain = Won->Gain, .Edit = Won->Edit};
  for (const TuneStep &Step : Won->Steps)
    Made.Advice.push_back(Step.Advice);
  if (!Won->Withdrawn.empty())
    Made.Refusal = "tune took it back: " + Won->Withdrawn;
  return {Made};
}

/// A kernel, and the edit that it was timed with.
struct TimedText {
  const KernelReport *Kernel;
  SourceEdit Edit;

  /// True if More changes code that the kernel runs, in a way that its own edit does not.
  bool isChangedBy(const SourceEdit &More) const {
    return std::ranges::any_of(More.Replacements, [&](const Replacement &Change) {
      const unsigned Last = Change.EndLine - (Change.EndColumn == 1);
      return std::ranges::count(Edit.Replacements, Change) == 0 &&
             std::ranges::any_of(Kernel->Source, [&](const SourceCost &Line) {
               return Line.InstructionShare && Change.Start.File.ends_with(Line.File) &&
                      Change.Start.Line <= Line.Line && Line.Line <= Last;
             });
    });
  }

  bool conflictsWith(const TimedText &Other) const {
    const bool AreInstances = Kernel->Line && placeOf(*Kernel) == placeOf(*Other.Kernel);
    return Edit.Replacements != Other.Edit.Replacements &&
           (AreInstances || isChangedBy(Other.Edit) || Other.isChangedBy(Edit));
  }
};

} // namespace

std::vector<Offer> timedChoice(const Analysis &Report, bool Unsafe,
                               const std::function<bool(const Offer &)> &IsWanted) {
  std::vector<Offer> All;
  // tune has checked its winners together, and has reasons for leaving the other edits out.
  if (Report.Program && Report.Program->Tuning) {
    for (const KernelReport &Kernel : Report.Kernels)
      std::ranges::copy_if(winnerOf(Kernel), std::back_inserter(All), IsWanted);
    return All;
  }
  std::vector<TimedText> Taken;
  for (const KernelReport &Kernel : Report.Kernels)
    for (Offer &Fix : choiceFor(Kernel, Unsafe, IsWanted)) {
      if (Fix.Refusal.empty()) {
        const TimedText Own{&Kernel, *Fix.Edit};
        const auto Rival = std::ranges::find_if(
            Taken, [&](const TimedText &Other) { return Own.conflictsWith(Other); });
        if (Rival == Taken.end())
          Taken.push_back(Own);
        else
          Fix.Refusal = "it shares code with " + Rival->Kernel->Name.substr(0, 100) +
                        ", and was not timed together with that kernel's edit";
      }
      All.push_back(std::move(Fix));
    }
  return All;
}

Offer untimedChoice(const Finding &Found, bool Unsafe) {
  std::vector<Offer> All = offersOf(Found);
  for (Offer &Fix : All)
    if (Fix.Edit && !Fix.Edit->Risk.empty() && !Unsafe)
      Fix.Refusal = "it needs --unsafe, or a run that has timed it: " + Fix.Edit->Risk;
  const auto Made = std::ranges::find(All, "", &Offer::Refusal);
  return Made == All.end() ? All[0] : *Made;
}

} // namespace gpuopt
