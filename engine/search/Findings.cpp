#include "engine/search/Findings.h"

#include "analyzers/Statistics.h"
#include "engine/search/Prospects.h"
#include "toolchain/Patch.h"

#include <fmt/core.h>

#include <cmath>

namespace gpuopt {
namespace {

using Candidates = std::vector<const Candidate *>;

/// The simplest fix that saves this share of the time that the best one saves is advised.
constexpr double GoodEnough = 0.9;
/// A second fix must add this much to be worth naming.
constexpr double LeastFurtherGain = 1.05;

double timeSavedBy(const std::optional<Speedup> &Gain) {
  return Gain ? 1 - 1 / Gain->Value : -INFINITY;
}

bool isFarSmaller(const Candidate &One, const Candidate &Other) {
  constexpr size_t ALine = 80;
  return 3 * One.EditedBytes < 2 * Other.EditedBytes && One.EditedBytes + ALine < Other.EditedBytes;
}

bool pays(const Candidate &Each) { return Each.isTimed() && isWorthwhile(*Each.Result.Gain); }

/// An edit that is only modelled, and as slower, is left out of its finding: a better one may gain.
bool isModelledLoss(const Candidate &Each) {
  return Each.isTimed() && Each.Result.Gain->From == Basis::Modelled && Each.Result.Gain->High < 1;
}

class View {
public:
  View(Search &Tried, const std::string &Source, KernelReport &Report)
      : Tried(Tried), Source(Source), Report(Report) {}

  Candidates answersTo(unsigned Lead) const {
    Candidates All = Tried.childrenOf(Tried.original());
    std::erase_if(All, [&](const Candidate *Each) {
      return std::ranges::count(Each->Step.Leads, Lead) == 0;
    });
    return All;
  }

  /// Each transform's best offer, any far smaller one that pays, and each twin. The one to advise
  /// comes first, if any was timed.
  Candidates choicesFor(unsigned Lead) {
    for (const Candidate *Last = nullptr;;) {
      Candidates Choices = bestOfEachKind(answersTo(Lead));
      putAdvisedFirst(Choices);
      if (Choices.empty() || !pays(*Choices[0]) || Choices[0] == Last)
        return Choices;
      Tried.confirm(*(Last = Choices[0]));
    }
  }

  Alternative alternativeOf(const Candidate &Each) const {
    return {.Advice = Each.Step.Advice,
            .Gain = Each.Result.Gain,
            .Failure = Each.Result.Failure,
            .Edit = pays(Each) ? editOf(Each) : std::nullopt,
            .Transform = Each.Step.Transform};
  }

  std::optional<SourceEdit> editOf(const Candidate &Each) const {
    return Each.Twin ? std::nullopt : std::optional(Each.edit(Source));
  }

  const Candidate *describe(const Diagnosis &Diagnosed, const Candidates &Choices,
                            const Evidence &Measured, Finding &Found) {
    const Candidate *Advised =
        !Choices.empty() && Choices[0]->isTimed() && !isModelledLoss(*Choices[0]) ? Choices[0]
                                                                                  : nullptr;
    for (const Candidate *Each : Choices)
      if (Each != Advised && Each->Result.State > Evaluation::Refused && !isModelledLoss(*Each))
        Found.Alternatives.push_back(alternativeOf(*Each));
    if (Advised) {
      Found.Advice = Advised->Step.Advice;
      Found.Gain = Advised->Result.Gain;
      Found.Transform = Advised->Step.Transform;
      Found.Edit = pays(*Advised) ? editOf(*Advised) : std::nullopt;
    }
    const auto First = [&](Evaluation::Status State) -> const Candidate * {
      const auto Match =
          std::ranges::find(Choices, State, [](auto *Each) { return Each->Result.State; });
      return Match == Choices.end() ? nullptr : *Match;
    };
    const Candidate *Failed =
        First(Evaluation::Wrong) ? First(Evaluation::Wrong) : First(Evaluation::Unjudged);
    if (!Advised && Failed) {
      Found.Advice = Failed->Step.Advice;
      Found.Failure = Failed->Result.Failure;
    } else if (!Advised && Diagnosed.Removes && !First(Evaluation::SameCode) &&
               !First(Evaluation::Rejected)) {
      Found.Gain = modelledGain(Measured, *Diagnosed.Removes);
    }
    if (Found.Gain)
      Found.Worthwhile = isWorthwhile(*Found.Gain);
    if (!Found.Edit && (Advised ? pays(*Advised) : !Failed))
      Found.NoEdit = whyNoEdit(Diagnosed, Advised, Choices);
    return Advised;
  }

  void addLaunchSearch(unsigned Lead, const Candidates &Advised) {
    const Candidates Choices = choicesFor(Lead);
    for (const Candidate *Each : answersTo(Lead))
      if (Each->Result.State > Evaluation::Refused) {
        Report.LaunchesTried.push_back(alternativeOf(*Each));
        Report.LaunchesTried.back().Edit.reset();
      }
    const auto Mends = [&](const Candidate *Each) {
      return Each && pays(*Each) && std::ranges::count(Each->Step.Leads, Lead) > 0;
    };
    if (!Choices.empty() && pays(*Choices[0]) && std::ranges::none_of(Advised, Mends))
      Report.BestLaunch = alternativeOf(*Choices[0]);
  }

  /// Gains do not multiply, so only what was timed as one text is given as one.
  void addCombination() {
    double BestAlone = Report.BestLaunch ? Report.BestLaunch->Gain->Value : 1;
    for (const Finding &Found : Report.Findings)
      if (Found.Edit)
        BestAlone = std::max(BestAlone, Found.Gain->Value);
    const Candidates Ranking = Tried.ranking();
    if (Ranking.empty() || Ranking[0]->steps().size() < 2)
      return;
    const Candidate &Best = *Ranking[0];
    Tried.confirm(Best);
    if (Best.gain() < LeastFurtherGain * BestAlone)
      return;
    Report.Combined = {.Gain = *Best.Result.Gain, .Edit = editOf(Best)};
    for (const Candidate *Each : Best.steps())
      Report.Combined->Advice.push_back(Each->Step.Advice);
  }

private:
  static Candidates bestOfEachKind(const Candidates &All) {
    const auto Rank = [](const Candidate *Each) {
      return std::pair(Each->isTimed() ? meritOf(*Each) : 0, Each->Result.State);
    };
    Candidates Ranked = All;
    std::ranges::stable_sort(Ranked, std::greater{}, Rank);
    Candidates Best;
    for (const Candidate *Each : Ranked)
      if (std::ranges::none_of(Best, [&](const Candidate *Other) {
            return !Each->Twin && !Other->Twin && Other->Step.Transform == Each->Step.Transform &&
                   !(pays(*Each) && isFarSmaller(*Each, *Other));
          }))
        Best.push_back(Each);
    return Best;
  }

  /// An edit comes before a twin, a stricter class before a looser one, and a far smaller edit
  /// before the fastest.
  static void putAdvisedFirst(Candidates &Choices) {
    if (Choices.empty())
      return;
    const Candidate *Fastest = std::ranges::max(Choices, {}, &Candidate::gain);
    std::ranges::stable_sort(Choices, {}, [&](const Candidate *Each) {
      return std::tuple(Each->Twin.has_value(), Each->Class, !isFarSmaller(*Each, *Fastest),
                        -Each->gain());
    });
    double Most = 0;
    for (const Candidate *Each : Choices)
      if (pays(*Each))
        Most = std::max(Most, timeSavedBy(Each->Result.Gain));
    const auto Advised =
        Most == 0 ? std::ranges::max_element(Choices, {}, &Candidate::gain)
                  : std::ranges::find_if(Choices, [&](const Candidate *Each) {
                      return pays(*Each) && timeSavedBy(Each->Result.Gain) >= GoodEnough * Most;
                    });
    if (Advised != Choices.end())
      std::rotate(Choices.begin(), Advised, Advised + 1);
  }

  std::string whyNoEdit(const Diagnosis &Diagnosed, const Candidate *Advised,
                        const Candidates &Choices) const {
    if (Source.empty())
      return "the sources that the program was built from are not at hand";
    if (Advised)
      return "it changes the layout of a global buffer, which the host and other kernels share";
    if (!Tried.obstacle().empty())
      return Tried.obstacle();
    for (const Candidate *Each : Choices)
      if (Each->Result.State == Evaluation::Refused || Each->Result.State == Evaluation::SameCode)
        return Each->Result.Failure;
    if (Choices.empty())
      return Diagnosed.Cause ? "no transform fits this code" : "it is a matter of the data's order";
    if (isModelledLoss(*Choices[0]))
      return "the edits that fit it would make the kernel slower";
    return Choices[0]->Result.State == Evaluation::Waiting
               ? "the time ran out before it was tried"
               : "its edit cannot be compiled or launched";
  }

  Search &Tried;
  const std::string &Source;
  KernelReport &Report;
};

} // namespace

std::vector<const Candidate *> addFindings(const std::vector<Diagnosis> &Diagnoses, Search &Tried,
                                           const Evidence &Measured, const std::string &Source,
                                           KernelReport &Report) {
  View Results(Tried, Source, Report);
  std::vector<std::pair<Finding, const Candidate *>> All;
  for (unsigned Index = 0; Index < Diagnoses.size(); ++Index) {
    Finding Found = Diagnoses[Index].Found;
    const Candidate *Advised =
        Results.describe(Diagnoses[Index], Results.choicesFor(Index), Measured, Found);
    const auto Same = std::ranges::find_if(All, [&](const auto &Other) {
      return Advised && Other.second == Advised && Diagnoses[Index].Found.Rule == Other.first.Rule;
    });
    if (Same != All.end()) {
      Same->first.Related.push_back(Found.Where);
      std::ranges::copy(Found.Related, std::back_inserter(Same->first.Related));
    } else if (!Diagnoses[Index].NeedsTrial || (Advised && pays(*Advised))) {
      All.emplace_back(std::move(Found), Advised);
    }
  }
  std::ranges::stable_sort(All, std::greater{},
                           [](const auto &Each) { return timeSavedBy(Each.first.Gain); });
  Candidates Advised;
  for (auto &[Found, Own] : All) {
    if (Found.Worthwhile == true && !Found.Edit)
      Report.Notes.push_back(
          {NoEditCode, fmt::format("the fix for line {} has to be made by hand: {}",
                                   Found.Where.Line, Found.NoEdit)});
    Report.Findings.push_back(std::move(Found));
    Advised.push_back(Own);
  }
  Results.addLaunchSearch(Diagnoses.size(), Advised);
  Results.addCombination();
  return Advised;
}

} // namespace gpuopt
