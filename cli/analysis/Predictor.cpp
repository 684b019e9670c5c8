#include "cli/analysis/Predictor.h"

#include "analyzers/LineCosts.h"
#include "analyzers/Roofline.h"
#include "cli/analysis/Advice.h"
#include "cli/analysis/WarpPictures.h"
#include "rules/LaunchShapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuopt {
namespace {

constexpr unsigned MostRounds = 4;

/// The advised attempt that gains most, if any gains 5% more than Floor.
template <class Attempt> Attempt *bestOf(std::vector<std::vector<Attempt>> &All, double Floor) {
  Attempt *Best = nullptr;
  for (std::vector<Attempt> &Attempts : All)
    if (!Attempts.empty() && Attempts[0].Gain && isWorthwhile(*Attempts[0].Gain) &&
        Attempts[0].Gain->Value > (Best ? Best->Gain->Value : 1.05 * Floor))
      Best = Attempts.data();
  return Best;
}

/// For what only illustrates a prediction, and must never cost it.
void illustrate(const std::function<void()> &Step) {
  try {
    Step();
  } catch (const std::exception &) { // The report does without.
  }
}

} // namespace

Predictor::Attempt Predictor::start(const TwinRecipe &Base, const Fix &Change) const {
  Attempt Try{.Tried = &Change, .Recipe = Base};
  Try.Recipe.Rounds.push_back(Change.Rewrites);
  Try.Building = Lab.kit().Tools.twin(Try.Recipe);
  return Try;
}

void Predictor::finish(Attempt &Try, const Diagnosis &For) {
  Lab.kit().Status.step(
      fmt::format("timing a fix for {} on line {}", For.Found.Rule, For.Found.Where.Line));
  try {
    const BuiltTwin Twin = Try.Building.get();
    if (Twin.CodeHash == Baseline.Twin.CodeHash && Twin.Image.Launch == Baseline.Twin.Image.Launch)
      throw Error(SameCode);
    const Trial Result = Lab.race(Twin, &Baseline.Twin);
    if (Result.Verdict == Outputs::Different)
      throw Error("it changes the kernel's output");
    // A wrong guess at an argument's meaning would be timed as less work.
    if (Result.Verdict == Outputs::NotComparable && !Twin.Image.Changed.empty())
      throw Error("it passes other arguments, and the kernel's output cannot be checked");
    Speedup Gain = widened(speedupFromPairs(Result.AgainstUs, Result.TwinUs),
                           std::hypot(Try.Tried->Latitude, Baseline.Mismatch));
    Gain.From = Baseline.Mismatch > MostMismatch ? Basis::Modelled : Basis::Timed;
    Gain.Agreement = Result.Verdict;
    Gain.MaxError = Result.Verdict == Outputs::Close ? Result.MaxError : std::nullopt;
    Gain.Assumes = Try.Tried->Assumes;
    if (Result.Verdict == Outputs::NotComparable)
      Gain.Assumes += (Gain.Assumes.empty() ? "" : "; ") +
                      std::string("it keeps the results, which could not be checked");
    Try.Gain = Gain;
    Try.Launch = Twin.Image.Launch;
    Try.Changed = Twin.Image.Changed;
    Try.Uses = Result.Uses;
    save(Twin, For.Found.Rule);
  } catch (const std::exception &Cause) {
    Try.Failure = Cause.what();
  }
}

void Predictor::save(const BuiltTwin &Twin, const std::string &Rule) {
  if (!TwinFolder)
    return;
  makeFolders(*TwinFolder);
  for (const char *Extension : {".ptx", ".txt"})
    if (const Path File = Path(Twin.Image.File).replace_extension(Extension); exists(File))
      writeFile(*TwinFolder / fmt::format("{}-{}{}", Saved, Rule, Extension), readFile(File));
  ++Saved;
}

std::vector<std::vector<Predictor::Attempt>>
Predictor::tryAll(const TwinRecipe &Base, const std::vector<Diagnosis> &Diagnoses) {
  // All the twins are built side by side, while the GPU times them one by one.
  std::vector<std::vector<Attempt>> All;
  for (const Diagnosis &Each : Diagnoses) {
    std::vector<Attempt> &Attempts = All.emplace_back();
    for (const Fix &Change : Each.Fixes)
      if (!Change.Rewrites.empty())
        Attempts.push_back(start(Base, Change));
  }
  for (size_t Index = 0; Index < All.size(); ++Index) {
    bool Timed = false;
    for (Attempt &Try : All[Index]) {
      if (!Timed || !Try.Tried->Fallback)
        finish(Try, Diagnoses[Index]);
      Timed |= Try.Gain.has_value();
    }
    std::erase_if(All[Index], [](const Attempt &Try) { return !Try.Gain && Try.Failure.empty(); });
    putAdvisedFirst(All[Index]);
  }
  return All;
}

std::vector<Predictor::Sitting> Predictor::startPictures(const KernelView &Kernel,
                                                         const std::vector<Diagnosis> &Diagnoses,
                                                         std::vector<std::vector<Attempt>> &All,
                                                         std::vector<Finding> &Findings) const {
  std::vector<Sitting> Sittings;
  for (Finding &Found : Findings)
    illustrate([&] {
      pictureWarp(Kernel, Found);
      Attempt *Advised = advisedFor(Found, Diagnoses, All);
      if (!Found.Warp || !Advised)
        return;
      Advised->Known = Lab.kit().Tools.facts(Advised->Recipe);
      Sittings.push_back({&Found, Advised->Tried, Advised->Known, Advised->Launch});
    });
  return Sittings;
}

/// Gains do not multiply, and one fix often uncovers the next. So the best fix is kept, the
/// kernel is counted and judged again with it, and so on while a further fix pays.
void Predictor::combine(Attempt Best, const Evidence &Measured, KernelReport &Report) {
  CombinedFix Together{{Best.Tried->Advice}, *Best.Gain};
  Compiler &Tools = Lab.kit().Tools;
  try {
    while (true) {
      Lab.kit().Status.step("looking for what the fix uncovers");
      if (!Best.Known.valid())
        Best.Known = Tools.facts(Best.Recipe);
      Evidence Now{.Gpu = Measured.Gpu,
                   .Peaks = Measured.Peaks,
                   .Input = Measured.Input,
                   .Uses = Best.Uses,
                   .TimeUs = Measured.TimeUs / Best.Gain->Value};
      Now.Input.Launch = Best.Launch;
      changeArguments(Now.Input.Arguments, Best.Changed);
      std::vector<Note> AlreadySaid;
      Now.Counted = Lab.count(Tools.countedTwin(Best.Recipe).get(), AlreadySaid);
      Report.FixedRoof = rooflineOf(Now);
      if (Together.Advice.size() == MostRounds)
        break;
      const std::vector<Diagnosis> Diagnoses = judge(Best.Known.get(), Now);
      std::vector<std::vector<Attempt>> All = tryAll(Best.Recipe, Diagnoses);
      Attempt *Next = bestOf(All, Best.Gain->Value);
      if (!Next)
        break;
      Together.Advice.push_back(Next->Tried->Advice);
      std::string Assumes = Together.Gain.Assumes;
      if (const std::string &More = Next->Gain->Assumes; Assumes.find(More) == std::string::npos)
        Assumes += (Assumes.empty() ? "" : "; ") + More;
      Together.Gain = *Next->Gain;
      Together.Gain.Assumes = Assumes;
      Best = std::move(*Next);
      Report.FixedRoof.reset();
    }
  } catch (const std::exception &) { // The rounds so far were timed, and stand.
  }
  if (Together.Advice.size() > 1)
    Report.Combined = Together;
}

std::optional<Alternative> Predictor::searchLaunches(const Facts &Known, const Evidence &Measured,
                                                     const std::vector<Diagnosis> &Diagnoses) {
  std::vector<Diagnosis> Search{{{.Rule = "the launch", .Where = Known.Source.Where},
                                 launchesToSearch(KernelView(Known, Measured))}};
  for (const Diagnosis &Each : Diagnoses)
    for (const Fix &Tried : Each.Fixes)
      std::erase_if(Search[0].Fixes,
                    [&](const Fix &Change) { return Change.Advice == Tried.Advice; });
  std::vector<std::vector<Attempt>> All = tryAll(Baseline.Recipe, Search);
  const Attempt *Best = bestOf(All, 0);
  return Best ? std::optional(Alternative{Best->Tried->Advice, Best->Gain}) : std::nullopt;
}

void Predictor::predict(const Facts &Known, const Evidence &Measured,
                        const std::vector<Diagnosis> &Diagnoses, bool SearchLaunches,
                        KernelReport &Report) {
  save(Baseline.Twin, "control");
  std::vector<std::vector<Attempt>> All = tryAll(Baseline.Recipe, Diagnoses);
  Report.Findings = findingsOf(Diagnoses, All, Measured);
  const KernelView Kernel(Known, Measured);
  // Their facts are made while the GPU times the twins below.
  const std::vector<Sitting> Sittings = startPictures(Kernel, Diagnoses, All, Report.Findings);
  const auto MendsLaunch = [](const Finding &Found) {
    return Found.Worthwhile == true && isAboutLaunch(Found);
  };
  if (SearchLaunches && std::ranges::none_of(Report.Findings, MendsLaunch))
    Report.BestLaunch = searchLaunches(Known, Measured, Diagnoses);
  double CodeGain = 0;
  if (Attempt *Best = bestOf(All, 0)) {
    CodeGain = Best->Gain->Value;
    combine(std::move(*Best), Measured, Report);
  }
  // Another launch does the same work in less time.
  if (Report.BestLaunch &&
      Report.BestLaunch->Gain->Value > (Report.Combined ? Report.Combined->Gain.Value : CodeGain)) {
    Evidence Relaunched = Measured;
    Relaunched.TimeUs /= Report.BestLaunch->Gain->Value;
    Report.FixedRoof = rooflineOf(Relaunched);
  }
  for (const Sitting &Each : Sittings)
    illustrate([&] {
      pictureFixedWarp(Kernel, *Each.Change, Each.Known.get(), Each.Launch, *Each.Found);
    });
  if (Measured.Counted)
    Report.Source = costsByLine(Known, *Measured.Counted);
}

} // namespace gpuopt
