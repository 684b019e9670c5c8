#include "engine/Predictor.h"

#include "analyzers/LineCosts.h"
#include "analyzers/Roofline.h"
#include "engine/Advice.h"
#include "engine/WarpPictures.h"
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

/// Set if the fix changes the launch and not the code.
const Relaunch *onlyRelaunch(const Fix &Change) {
  return Change.Rewrites.size() == 1 ? std::get_if<Relaunch>(Change.Rewrites.data()) : nullptr;
}

/// For what only illustrates a prediction, and must never cost it.
void illustrate(const std::function<void()> &Step) {
  try {
    Step();
  } catch (const std::exception &) { // The report does without.
  }
}

} // namespace

Predictor::Attempt Predictor::start(const TwinRecipe &Base, const BuiltTwin &Built,
                                    const Fix &Change) const {
  Attempt Try{.Tried = &Change, .Recipe = Base};
  Try.Recipe.Rounds.push_back(Change.Rewrites);
  if (const Relaunch *Anew = onlyRelaunch(Change)) {
    Try.Twin = Built;
    Try.Twin.Image.Launch = Anew->Launch;
    std::ranges::copy(Anew->Arguments, std::back_inserter(Try.Twin.Image.Changed));
  } else {
    Try.Building = Replayed.shared().Tools.twin(Try.Recipe);
  }
  return Try;
}

/// All the twins are built side by side, while the GPU times them one by one.
Predictor::Attempts Predictor::startAll(const TwinRecipe &Base, const BuiltTwin &Built,
                                        const std::vector<Diagnosis> &Diagnoses) const {
  Attempts All;
  for (const Diagnosis &Each : Diagnoses) {
    std::vector<Attempt> &Own = All.emplace_back();
    for (const Fix &Change : Each.Fixes)
      if (!Change.Rewrites.empty())
        Own.push_back(start(Base, Built, Change));
  }
  return All;
}

void Predictor::time(Attempt &Try, const Diagnosis &For) {
  Replayed.shared().Status.step(
      fmt::format("timing a fix for {} on line {}", For.Found.Rule, For.Found.Where.Line));
  try {
    if (Try.Building.valid())
      Try.Twin = Try.Building.get();
    const BuiltTwin &Twin = Try.Twin;
    if (Twin.CodeHash == Baseline.Twin.CodeHash && Twin.Image.Launch == Baseline.Twin.Image.Launch)
      throw Error(SameCode);
    const Trial Result = Replayed.race(Twin, &Baseline.Twin);
    if (Result.Verdict == Outputs::Different)
      throw Error("it changes the kernel's output");
    // A wrong guess at an argument's meaning would be timed as less work.
    if (Result.Verdict == Outputs::NotComparable && !Twin.Image.Changed.empty())
      throw Error("it passes other arguments, and the kernel's output cannot be checked");
    Speedup Gain = gainIn(Result, std::hypot(Try.Tried->Latitude, Baseline.Mismatch));
    Gain.From = Baseline.Mismatch > MostMismatch ? Basis::Modelled : Basis::Timed;
    Gain.Assumes = Try.Tried->Assumes;
    if (Result.Verdict == Outputs::NotComparable)
      Gain.Assumes += (Gain.Assumes.empty() ? "" : "; ") +
                      std::string("it keeps the results, which could not be checked");
    Try.Gain = Gain;
    Try.Uses = Result.Uses;
    save(Twin, For.Found.Rule);
  } catch (const ReplayFailure &Cause) {
    Try.Failure = Cause.what();
    Try.Crashed = Cause.isTheTwinsFault();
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

/// A kernel that larger blocks have brought down would cost another worker with larger ones still.
bool Predictor::outgrowsACrash(const Attempt &Try, const std::vector<Attempt> &Others) const {
  const auto Threads = [](const BuiltTwin &Twin) { return volume(Twin.Image.Launch.Block); };
  return onlyRelaunch(*Try.Tried) && std::ranges::any_of(Others, [&](const Attempt &Other) {
           return Other.Crashed && onlyRelaunch(*Other.Tried) &&
                  Threads(Baseline.Twin) < Threads(Other.Twin) &&
                  Threads(Other.Twin) < Threads(Try.Twin);
         });
}

void Predictor::timeAll(Attempts &All, const std::vector<Diagnosis> &Diagnoses) {
  for (size_t Index = 0; Index < All.size(); ++Index) {
    bool Timed = false;
    for (Attempt &Try : All[Index]) {
      if ((!Timed || !Try.Tried->Fallback) && !outgrowsACrash(Try, All[Index]))
        time(Try, Diagnoses[Index]);
      Timed |= Try.Gain.has_value();
    }
    std::erase_if(All[Index], [](const Attempt &Try) { return !Try.Gain && Try.Failure.empty(); });
    putAdvisedFirst(All[Index]);
  }
}

std::vector<Predictor::Sitting> Predictor::startPictures(const KernelView &Kernel,
                                                         const std::vector<Diagnosis> &Diagnoses,
                                                         Attempts &All,
                                                         std::vector<Finding> &Findings) const {
  std::vector<Sitting> Sittings;
  for (Finding &Found : Findings)
    illustrate([&] {
      pictureWarp(Kernel, Found);
      Attempt *Advised = advisedFor(Found, Diagnoses, All);
      if (!Found.Warp || !Advised)
        return;
      Advised->Known = Replayed.shared().Tools.facts(Advised->Recipe);
      Sittings.push_back({&Found, Advised->Tried, Advised->Known, Advised->Twin.Image.Launch});
    });
  return Sittings;
}

/// Gains do not multiply, and one fix often uncovers the next. So the best fix is kept, the
/// kernel is counted and judged again with it, and so on while a further fix pays.
void Predictor::combine(Attempt Best, const Evidence &Measured, KernelReport &Report) {
  CombinedFix Together{{Best.Tried->Advice}, *Best.Gain};
  Compiler &Tools = Replayed.shared().Tools;
  try {
    while (true) {
      Replayed.shared().Status.step("looking for what the fix uncovers");
      if (!Best.Known.valid())
        Best.Known = Tools.facts(Best.Recipe);
      if (!Best.Counting.valid())
        Best.Counting = Tools.countedTwin(Best.Recipe);
      Evidence Now{.Gpu = Measured.Gpu,
                   .Peaks = Measured.Peaks,
                   .Input = Measured.Input,
                   .Uses = Best.Uses,
                   .TimeUs = Measured.TimeUs / Best.Gain->Value};
      Now.Input.Launch = Best.Twin.Image.Launch;
      changeArguments(Now.Input.Arguments, Best.Twin.Image.Changed);
      std::vector<Note> AlreadySaid;
      Now.Counted = Replayed.count(Best.Counting.get(), AlreadySaid);
      Report.FixedRoof = rooflineOf(Now);
      if (Together.Advice.size() == MostRounds)
        break;
      const std::vector<Diagnosis> Diagnoses = judge(Best.Known.get(), Now);
      Attempts All = startAll(Best.Recipe, Best.Twin, Diagnoses);
      timeAll(All, Diagnoses);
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

void Predictor::searchLaunches(KernelReport &Report) {
  timeAll(OfSearch, Search);
  for (const Attempt &Try : OfSearch.at(0))
    Report.LaunchesTried.push_back({Try.Tried->Advice, Try.Gain, Try.Failure});
  if (const Attempt *Best = bestOf(OfSearch, 0))
    Report.BestLaunch = {Best->Tried->Advice, Best->Gain};
}

void Predictor::begin(const KernelView &Kernel, const std::vector<Diagnosis> &Diagnoses,
                      Effort Wanted) {
  OfFindings = startAll(Baseline.Recipe, Baseline.Twin, Diagnoses);
  if (!Wanted.SearchLaunches)
    return;
  Search = {
      {{.Rule = "the launch", .Where = Kernel.facts().Source.Where}, launchesToSearch(Kernel)}};
  for (const Diagnosis &Each : Diagnoses)
    for (const Fix &Tried : Each.Fixes)
      std::erase_if(Search[0].Fixes,
                    [&](const Fix &Change) { return Change.Advice == Tried.Advice; });
  OfSearch = startAll(Baseline.Recipe, Baseline.Twin, Search);
}

void Predictor::finish(const KernelView &Kernel, const std::vector<Diagnosis> &Diagnoses,
                       Effort Wanted, KernelReport &Report) {
  const Evidence &Measured = *Kernel.evidence();
  save(Baseline.Twin, "control");
  timeAll(OfFindings, Diagnoses);
  Report.Findings = findingsOf(Diagnoses, OfFindings, Measured);
  // These are compiled while the GPU times the twins below.
  const std::vector<Sitting> Sittings =
      startPictures(Kernel, Diagnoses, OfFindings, Report.Findings);
  Attempt *Best = bestOf(OfFindings, 0);
  const double CodeGain = Best ? Best->Gain->Value : 0;
  const bool Combines =
      Best && Wanted.Thorough && Kernel.facts().Lines.back().First <= Wanted.MostSitesToCombine;
  if (Best && Wanted.Thorough && !Combines)
    Report.Notes.push_back({"not-combined",
                            "it is large for its share of the time, so its fixes were not timed "
                            "together. Choose it with -k, or give --min-share 0."});
  if (Combines)
    Best->Counting = Replayed.shared().Tools.countedTwin(Best->Recipe);
  const auto MendsLaunch = [](const Finding &Found) {
    return Found.Worthwhile == true && isAboutLaunch(Found);
  };
  if (Wanted.SearchLaunches && std::ranges::none_of(Report.Findings, MendsLaunch))
    searchLaunches(Report);
  if (Combines)
    combine(std::move(*Best), Measured, Report);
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
    Report.Source = costsByLine(Kernel.facts(), *Measured.Counted);
}

} // namespace gpuopt
