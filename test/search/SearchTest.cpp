// The search, on a made-up kernel whose steps gain what a table says.
#include "engine/search/Search.h"
#include "engine/search/Prospects.h"
#include "model/Assumptions.h"
#include "support/Stop.h"
#include "support/Subprocess.h"

#include <gmock/gmock.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>

namespace gpuopt {
namespace {

/// A candidate's text is the sorted letters of its steps.
struct FakeKernel : CandidateSource, CandidateEvaluator {
  std::map<char, double> Promises;
  std::map<std::string, double> Gains; ///< By text. Any other takes twice as long as the original.
  std::set<std::string> Wrong, Broken, Endless;
  std::map<std::string, double> FinalGains;
  std::map<std::string, std::string> Awaits; ///< A text's compile ends after the other's began.
  std::map<std::string, std::chrono::microseconds> CompileTimes;
  std::vector<std::string> Timed;
  std::set<std::string> Begun;
  std::mutex BegunLock;
  std::condition_variable OneBegan;
  std::atomic<unsigned> Building = 0, MostBuilding = 0;

  static std::string textOf(const Candidate &Each) {
    return Each.Texts.empty() ? "" : Each.Texts.begin()->second;
  }

  std::vector<Candidate> childrenOf(const Candidate &Parent) override {
    std::vector<Candidate> All;
    for (const auto &[Step, Promise] : Promises) {
      std::string Text = textOf(Parent) + Step;
      std::ranges::sort(Text);
      if (std::ranges::count(Text, Step) == 1)
        All.push_back({.Step = {.Transform = {Step}, .Promise = Promise},
                       .Texts = {{"kernel.cu", Text}},
                       .EditedBytes = Text.size()});
    }
    return All;
  }

  void compile(const std::string &Text) {
    {
      std::unique_lock Held(BegunLock);
      Begun.insert(Text);
      OneBegan.notify_all();
      if (Awaits.contains(Text))
        EXPECT_TRUE(OneBegan.wait_for(Held, std::chrono::minutes(1),
                                      [&] { return Begun.contains(Awaits.at(Text)); }));
    }
    std::this_thread::sleep_for(CompileTimes.contains(Text) ? CompileTimes.at(Text)
                                                            : std::chrono::milliseconds(2));
  }

  BuiltTwin build(const Candidate &Wanted, const BuiltTwin & /*Parents*/) override {
    MostBuilding = std::max<unsigned>(MostBuilding, ++Building);
    compile(textOf(Wanted));
    --Building;
    if (Endless.contains(textOf(Wanted)))
      Subprocess({"sleep", "600"}).finish(Seconds(600));
    if (Broken.contains(textOf(Wanted)))
      throw Error("kernel.cu(3): error");
    std::string Code = textOf(Wanted);
    std::erase(Code, 'n');
    return {.CodeHash = Code};
  }

  Evaluation evaluate(const Candidate &Built, Precision How) override {
    const std::string Text = textOf(Built);
    Timed.push_back(Text);
    if (Wrong.contains(Text))
      return {Evaluation::Wrong, "it differs"};
    const auto &Table = How == Precision::Final && FinalGains.contains(Text) ? FinalGains : Gains;
    return {.State = Evaluation::Timed,
            .Gain = Speedup{.Value = Table.contains(Text) ? Table.at(Text) : 0.5}};
  }
};

struct Searching : testing::Test {
  FakeKernel Kernel;
  SearchPlan Plan{.Jobs = 2, .MostSteps = 4, .Lines = 3, .OpensDoors = true};
  std::optional<Search> Tried;

  std::string best() {
    if (!Tried)
      Tried.emplace(Candidate{}, Kernel, Kernel, Plan).finish();
    return Tried->ranking().empty() ? "" : FakeKernel::textOf(*Tried->ranking()[0]);
  }
  const Candidate &find(const std::string &Text) const {
    return *std::ranges::find(Tried->candidates(), Text, FakeKernel::textOf);
  }
};

TEST_F(Searching, CombinesStepsThatGainAndTimesEachTextOnce) {
  Kernel.Promises = {{'a', 2}, {'b', 1.5}, {'c', 1.1}};
  Kernel.Gains = {{"a", 2}, {"b", 1.5}, {"ab", 2.8}};
  EXPECT_EQ(best(), "ab");
  EXPECT_EQ(std::ranges::count(Kernel.Timed, "ab"), 1);
  EXPECT_EQ(Tried->ranking()[0]->steps().size(), 2U);
}

TEST_F(Searching, EndsWhenNothingGains) {
  Kernel.Promises = {{'a', 1.1}, {'b', 1.1}, {'c', 1.1}};
  Kernel.Gains = {{"a", 1}, {"b", 1.01}, {"c", 0.9}};
  EXPECT_EQ(best(), "");
  EXPECT_THAT(Kernel.Timed, testing::UnorderedElementsAre("a", "b", "c"));
}

TEST_F(Searching, TakesMoreCandidatesFurtherIfTimeIsLeft) {
  Kernel.Promises = {{'a', 1.1}, {'b', 1.1}, {'c', 1.1}};
  Kernel.Gains = {{"a", 1.4}, {"b", 1.3}, {"c", 1.2}, {"bc", 1.9}};
  Plan = {.MostSteps = 4, .Lines = 1};
  EXPECT_EQ(best(), "a");
  Tried.reset();
  Plan.HasTimeToSpare = [] { return true; };
  EXPECT_EQ(best(), "bc");
}

TEST(Merit, AFastPathForOneSizeMustGainClearlyMore) {
  const Candidate Original;
  const auto Merit = [&](double Gain, bool ForOneSize) {
    Candidate Edit{.Step = {.ForOneSize = ForOneSize}};
    Edit.Parent = &Original;
    Edit.Result = {.State = Evaluation::Timed, .Gain = Speedup{.Value = Gain}};
    return meritOf(Edit);
  };
  EXPECT_GT(Merit(2.08, false), Merit(2.13, true));
  EXPECT_LT(Merit(2.08, false), Merit(2.5, true));
}

TEST_F(Searching, TakesNoFurtherWhatGainsEnough) {
  Kernel.Promises = {{'a', 2}, {'b', 1.5}};
  Kernel.Gains = {{"a", 2}, {"b", 1.5}, {"ab", 2.1}};
  Plan = {.MostSteps = 4, .EnoughGain = 1.9};
  EXPECT_EQ(best(), "a");
  EXPECT_THAT(Kernel.Timed, testing::UnorderedElementsAre("a", "b"));
}

TEST_F(Searching, AStepThatGainsNothingMayOpenTheNext) {
  Kernel.Promises = {{'a', 3}, {'b', 1.1}};
  Kernel.Gains = {{"a", 0.95}, {"b", 1.05}, {"ab", 4}};
  EXPECT_EQ(best(), "ab");
}

TEST_F(Searching, ATextThatIsNotWorthBuildingInOneOrderIsBuiltInTheOther) {
  Kernel.Promises = {{'a', 3}, {'b', 4}};
  Kernel.Gains = {{"a", 0.95}, {"b", 1.05}, {"ab", 4}};
  Plan.Jobs = 1;
  EXPECT_EQ(best(), "ab");
}

TEST_F(Searching, ATextThatWasBuiltAndGivenUpInOneOrderIsTimedInTheOther) {
  Kernel.Promises = {{'a', 3}, {'b', 1.1}};
  Kernel.Gains = {{"a", 0.95}, {"b", 1.05}, {"ab", 4}};
  // So 'a' is built on top of 'b', and is then seen to gain nothing by itself.
  Kernel.Awaits = {{"a", "ab"}};
  Kernel.CompileTimes = {{"ab", std::chrono::milliseconds(50)}};
  EXPECT_EQ(best(), "ab");
  EXPECT_EQ(std::ranges::count(Kernel.Timed, "ab"), 1);
}

TEST_F(Searching, TheWinnerDoesNotDependOnWhichCompileEndsFirst) {
  Kernel.Promises = {{'a', 3}, {'b', 1.1}, {'c', 1.5}};
  Kernel.Gains = {{"a", 0.95}, {"b", 1.05}, {"c", 1.1}, {"ab", 4}, {"bc", 1.15}, {"abc", 5}};
  for (unsigned Seed = 0; Seed < 40; ++Seed) {
    std::mt19937 Random(Seed);
    for (const char *Text : {"a", "b", "c", "ab", "ac", "bc", "abc"})
      Kernel.CompileTimes[Text] = std::chrono::microseconds(Random() % 15'000);
    Plan.Jobs = 1 + Seed % 4;
    Tried.reset();
    Kernel.Timed.clear();
    EXPECT_EQ(best(), "abc") << "seed " << Seed;
    EXPECT_EQ(std::set(Kernel.Timed.begin(), Kernel.Timed.end()).size(), Kernel.Timed.size());
  }
}

TEST_F(Searching, OfTwoThatAreLevelTheSmallerEditWins) {
  Kernel.Promises = {{'a', 2}, {'b', 2}};
  Kernel.Gains = {{"a", 2}, {"b", 1.2}, {"ab", 2.01}};
  EXPECT_EQ(best(), "a");
}

TEST_F(Searching, WhatIsWrongOrDoesNotCompileIsAResultAndHasNoChildren) {
  Kernel.Promises = {{'a', 2}, {'b', 2}, {'c', 2}, {'n', 2}};
  Kernel.Gains = {{"a", 9}, {"b", 9}, {"c", 1.5}, {"n", 9}};
  Kernel.Wrong = {"a"};
  Kernel.Broken = {"b"};
  EXPECT_EQ(best(), "c");
  EXPECT_EQ(find("a").Result.State, Evaluation::Wrong);
  EXPECT_EQ(find("b").Result.Failure, "kernel.cu(3): error");
  EXPECT_EQ(find("n").Result.State, Evaluation::SameCode);
  EXPECT_THAT(Tried->childrenOf(find("a")), testing::IsEmpty());
}

TEST_F(Searching, AWinnerThatNoisePickedFallsBackWhenTimedAfresh) {
  Kernel.Promises = {{'a', 2}, {'b', 2}};
  Kernel.Gains = {{"a", 1.5}, {"b", 1.3}};
  Kernel.FinalGains = {{"a", 1.1}};
  EXPECT_EQ(best(), "a");
  Tried->confirm(find("a"));
  EXPECT_EQ(best(), "b");
}

TEST_F(Searching, ARejectedStepTakesWhatWasMadeOfItAlong) {
  Kernel.Promises = {{'a', 3}, {'b', 1.1}};
  Kernel.Gains = {{"a", 3}, {"b", 1.1}, {"ab", 4}};
  Plan.Lines = 1;
  EXPECT_EQ(best(), "ab");
  Tried->reject(find("a"), "it fails on other data");
  EXPECT_EQ(best(), "b");
}

TEST_F(Searching, KeepsToItsJobsAndTriesTheMostPromisingFirst) {
  Kernel.Promises = {{'a', 1.1}, {'b', 1.2}, {'c', 8}, {'d', 1.3}};
  Plan.Jobs = 1;
  best();
  EXPECT_EQ(Kernel.MostBuilding, 1U);
  EXPECT_EQ(Kernel.Timed.at(0), "c");
}

TEST_F(Searching, OutOfTimeItStopsItsCompilersAndKeepsTheBestSoFar) {
  Kernel.Promises = {{'a', 2}, {'b', 2}};
  Kernel.Gains = {{"a", 2}, {"b", 3}};
  Kernel.Endless = {"b"};
  Plan.IsOutOfTime = [&] { return !Kernel.Timed.empty(); };
  EXPECT_EQ(best(), "a");
  EXPECT_EQ(find("b").Result.State, Evaluation::Waiting);
}

TEST(Assumptions, AreJoinedOnceEachThoughOneIsPartOfAnother) {
  std::string All = "data and b do not overlap";
  addAssumptions(All, "a and b do not overlap; data and b do not overlap");
  EXPECT_EQ(All, "data and b do not overlap; a and b do not overlap");
}

} // namespace
} // namespace gpuopt
