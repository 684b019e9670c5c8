#include "engine/tune/Winner.h"

#include "analyzers/Statistics.h"
#include "engine/search/Prospects.h"

#include <cmath>

namespace gpuopt {
namespace {

/// For all the checks of one candidate.
constexpr Seconds CheckTime{5};
/// No further finalist is checked when the search has ended so long ago.
constexpr Seconds Overtime{5};

class Judge {
public:
  Judge(Search &Tried, const TunableKernel &Kernel, const StudyContext &Shared)
      : Tried(Tried), Kernel(Kernel), Shared(Shared) {}

  /// The best that is still in the running, timed afresh.
  const Candidate *finalist() {
    for (const Candidate *Last = nullptr;;) {
      std::vector<const Candidate *> Ranking = Tried.ranking();
      std::erase_if(Ranking, [&](const Candidate *Each) {
        return Passed.contains(Each) || std::ranges::any_of(Each->steps(), [&](auto *Step) {
                 return Suspects.contains(Step->Step.Transform);
               });
      });
      if (Ranking.empty() || Ranking[0] == Last)
        return Ranking.empty() ? nullptr : Last;
      Shared.Worker.keepLoaded(Kernel.Kept->Load);
      Tried.confirm(*(Last = Ranking[0]));
    }
  }

  const Checked &check(const Candidate &Subject) {
    const auto [Entry, IsNew] = Results.try_emplace(&Subject);
    Checked &Found = Entry->second;
    if (!IsNew)
      return Found;
    Shared.Status.step("checking the best candidate");
    const EditedImage Edit = editedImageOf(Subject.Image, Subject.LaunchChanges, Subject.Class);
    Found = checkWinner(Shared, *Kernel.Kept, Edit, CheckTime);
    if (Found.failure() && Found.failure()->Difference && Tried.relax(Subject)) {
      Results.erase(Entry);
      return check(Subject);
    }
    return Found;
  }

  /// Finds the step that went wrong. Its transform is not trusted with this kernel again.
  void reject(const Candidate &Failed) {
    for (const Candidate *Step : Failed.steps())
      if (const CheckResult *Failure = check(*Step).failure()) {
        Suspects.insert(Step->Step.Transform);
        for (const Candidate &Each : Tried.candidates())
          if (Each.Step.Transform == Step->Step.Transform &&
              Each.Step.Parameters == Step->Step.Parameters)
            Tried.reject(Each, "it failed a check: " + Failure->Message);
        return;
      }
  }

  void passOver(const Candidate &Finalist) { Passed.insert(&Finalist); }

private:
  Search &Tried;
  const TunableKernel &Kernel;
  const StudyContext &Shared;
  std::map<const Candidate *, Checked> Results;
  std::set<std::string> Suspects;
  std::set<const Candidate *> Passed;
};

Winner winnerOf(const Candidate &Best, const Speedup &Gain, const Search &Tried,
                const std::string &Source) {
  Winner Made{{.Gain = Gain, .Class = Best.Class, .Edit = Best.edit(Source)},
              Best.Texts,
              Best.LaunchChanges,
              Best.Image.CodeHash};
  for (const Candidate *Each : Best.steps())
    Made.Result.Steps.push_back(
        {.Transform = Each->Step.Transform,
         .Advice = Each->Step.Advice,
         .Class = Each->Class > Each->Parent->Class ? Each->Class : Each->Step.Class,
         .Gain = Each->Result.Gain.value_or(Speedup{}),
         .Diff = diffBetween(Each->Parent->Texts, Each->Texts)});
  for (const Candidate *Each : Best.steps())
    Made.Route.emplace_back(Each->Step, Each->Asked);
  Made.Result.Candidates = std::ranges::count_if(Tried.candidates(), &Candidate::isTimed) - 1;
  return Made;
}

} // namespace

const CheckResult *Checked::failure() const {
  const auto Failed = std::ranges::find_if(Checks, hasFailed);
  return Failed == Checks.end() ? nullptr : &*Failed;
}

Checked checkWinner(const StudyContext &Shared, const KeptLaunch &Kept, const EditedImage &Edit,
                    Seconds Most) {
  const GpuTurn Turn;
  const auto Start = std::chrono::steady_clock::now();
  const Seconds Length = std::min(Most, CheckTime);
  Checked Found{checkThoroughly(Shared.Worker, Kept, Edit, checkDeadlineIn(Length))};
  if (!Found.failure())
    Found.Shapes =
        tryOtherShapes(Shared.Worker, Kept, Edit, Timing::Rough, checkDeadlineIn(Length / 2));
  for (const ShapeTrial &Each : Found.Shapes)
    Found.Checks.push_back(Each.Check);
  Found.Took = std::chrono::steady_clock::now() - Start;
  return Found;
}

EditedImage editedImageOf(const BuiltTwin &Code, std::vector<LaunchChange> Changes,
                          FixClass Class) {
  return {.File = Code.Image.File,
          .Symbol = Code.Image.Symbol,
          .Variables = Code.Variables,
          .Changes = std::move(Changes),
          .Class = Class,
          .MustLaunch = true};
}

CheckDeadline checkDeadlineIn(Seconds Length) {
  return std::chrono::steady_clock::now() +
         std::chrono::duration_cast<std::chrono::steady_clock::duration>(Length);
}

Speedup gainOfAllLaunches(Speedup Main, const LaunchShape &MainShape, double MainUs,
                          const std::vector<ShapeTrial> &Others, const KernelRecord &Record) {
  struct Sample {
    LaunchShape Shape;
    double BeforeUs, Gain;
  };
  std::vector<Sample> Samples{{MainShape, MainUs, Main.Value}};
  for (const ShapeTrial &Each : Others)
    if (Each.Tried && !Each.Tried->TwinUs.empty())
      Samples.emplace_back(Each.Original, std::ranges::min(Each.Tried->AgainstUs),
                           speedupFromPairs(Each.Tried->AgainstUs, Each.Tried->TwinUs).Value);
  const auto GainOf = [&](const ShapeTimes &Shape) {
    double BeforeUs = 0;
    double AfterUs = 0;
    for (const Sample &Each : Samples)
      if (Each.Shape == Shape.Launch) {
        BeforeUs += Each.BeforeUs;
        AfterUs += Each.BeforeUs / Each.Gain;
      }
    const auto Distance = [&](const Sample &Each) {
      return std::abs(std::log(Each.BeforeUs / Shape.TypicalUs));
    };
    return AfterUs > 0 ? BeforeUs / AfterUs : std::ranges::min(Samples, {}, Distance).Gain;
  };
  double BeforeUs = 0;
  double AfterUs = 0;
  for (const ShapeTimes &Shape : Record.Shapes) {
    BeforeUs += Shape.TotalUs;
    AfterUs += Shape.TotalUs / GainOf(Shape);
  }
  const double Factor = AfterUs > 0 ? BeforeUs / AfterUs / Main.Value : 1;
  Main.Value *= Factor;
  Main.Low *= Factor;
  Main.High *= Factor;
  return Main;
}

std::optional<Winner> chooseWinner(Search &Tried, const TunableKernel &Kernel,
                                   const StudyContext &Shared, double TextShare,
                                   const Deadline &SearchEnd) {
  const auto GainsEnough = [&](const Speedup &Gain) {
    return Gain.From == Basis::Timed && Gain.Low > 1 && Gain.Value >= LeastStepGain &&
           overallSpeedup(TextShare, Gain.Value) >= LeastProgramGain;
  };
  const Deadline Last = Deadline::in(std::max(SearchEnd.left(), Seconds(0)) + Overtime);
  Judge Checker(Tried, Kernel, Shared);
  for (const Candidate *Best = Checker.finalist(); Best && GainsEnough(*Best->Result.Gain);
       Best = Checker.finalist()) {
    const Checked &Found = Checker.check(*Best);
    const Speedup Gain =
        gainOfAllLaunches(*Best->Result.Gain, Kernel.About.Recipe.Launch,
                          Kernel.Report->Replay.value().OriginalUs, Found.Shapes, *Kernel.Record);
    if (!Found.failure() && GainsEnough(Gain)) {
      Winner Made = winnerOf(*Best, Gain, Tried, Kernel.About.Source.Build.Source);
      Made.Result.Checks = Found.Checks;
      Made.CheckTime = Found.Took;
      return Made;
    }
    if (Found.failure())
      Checker.reject(*Best);
    Checker.passOver(*Best);
    if (Last.left() < Seconds(0))
      break;
  }
  return std::nullopt;
}

} // namespace gpuopt
