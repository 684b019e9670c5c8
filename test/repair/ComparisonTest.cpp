#include "cli/repair/Comparison.h"

#include "analyzers/Statistics.h"

#include <gmock/gmock.h>

#include <random>

namespace gpuopt {
namespace {

KernelReport replayed(double Us, double ProgramUs = 0) {
  return {.Name = "k",
          .File = "a.cu",
          .Launches = ProgramUs > 0 ? 1000 : 1,
          .TimeUs = ProgramUs > 0 ? ProgramUs : Us,
          .TimeNoise = 0.002,
          .Replay = ReplayCheck{.OriginalUs = Us, .Noise = 0.002}};
}

KernelChange gate(const KernelReport &Old, const KernelReport &New) {
  return compare({.Kernels = {Old}}, {.Kernels = {New}}, 0.05).Kernels.at(0);
}

TEST(Comparison, TellsTenPercentFromDrift) {
  std::mt19937 Random(3);
  std::uniform_real_distribution Replay(0.985, 1.015);
  std::uniform_real_distribution Program(0.97, 1.03);
  for (int Round = 0; Round < 1000; ++Round) {
    const auto Run = [&](double Us) {
      return replayed(Us * Replay(Random), Round % 2 * Us * Program(Random));
    };
    ASSERT_FALSE(gate(Run(200), Run(200)).Fails);
    ASSERT_TRUE(gate(Run(200), Run(220)).Fails);
  }
}

TEST(Comparison, TotalsAllLaunchesAndTheKernelsThatCameOrWent) {
  KernelReport Once = replayed(100), Often = replayed(10, 10), Fused = replayed(4, 4);
  Once.TotalUs = 900; // Its only launch was cold.
  Often.TotalUs = 10'000;
  Fused.TotalUs = 4000;
  Often.Name = "often";
  Fused.Name = "fused";
  const TimeChange Total =
      compare({.Kernels = {Often, Once}}, {.Kernels = {Fused, Once}}, {}).Total.value();
  EXPECT_EQ(Total.OldUs, 10'100);
  EXPECT_EQ(Total.NewUs, 4100);
  EXPECT_TRUE(Total.isClear());
  EXPECT_FALSE(compare({.Kernels = {{.Name = "k"}}}, {.Kernels = {Once}}, {}).Total);
}

TEST(Comparison, DistrustsAFirstLaunch) {
  const Comparison Result =
      compare({.Kernels = {{.Name = "k", .Launches = 1, .TimeUs = 128}}},
              {.Kernels = {{.Name = "k", .Launches = 1, .TimeUs = 166}}}, 0.05);
  EXPECT_FALSE(Result.Kernels.at(0).Fails);
  EXPECT_EQ(Result.Notes.at(0).Code, "too-noisy");
}

TEST(Comparison, TakesTheProgramsTimesWhereReplaysAreNotAlike) {
  EXPECT_FALSE(gate(replayed(100, 120), replayed(140, 121)).Fails);
  KernelReport Cold = replayed(108, 110);
  Cold.Replay->Cold = true;
  EXPECT_EQ(gate(replayed(100, 110), Cold).Time->From, TimeChange::Measure::Median);
}

TEST(Comparison, ReadsReportsWithoutNoise) {
  KernelReport Old = replayed(100);
  KernelReport New = replayed(110);
  Old.TimeNoise = New.TimeNoise = Old.Replay->Noise = New.Replay->Noise = std::nullopt;
  EXPECT_TRUE(gate(Old, New).Fails);
  EXPECT_FALSE(gate(New, Old).Fails);
}

TEST(Comparison, KeepsAFindingWhoseLineMoved) {
  KernelReport Old = replayed(100);
  KernelReport New = Old;
  Old.Findings = {{"slow-math", {"a.cu", 3}, "a / b", {}, "one"},
                  {"slow-math", {"a.cu", 5}, "c / d", {}, "two"}};
  New.Findings = {{"slow-math", {"a.cu", 5}, "  a / b", {}, "three"},
                  {"bank-conflict", {"a.cu", 9}}};
  const KernelChange Change = gate(Old, New);
  EXPECT_THAT(Change.Went, testing::ElementsAre(testing::Field(&FindingChange::Message, "two")));
  EXPECT_THAT(Change.Came,
              testing::ElementsAre(testing::Field(&FindingChange::Rule, "bank-conflict")));
}

TEST(Comparison, LeavesOutCountsWithinTheirSamplingError) {
  KernelReport Old = replayed(100);
  KernelReport New = Old;
  Old.Operations = {.Fp32 = 1000, .Fp64 = 500, .SamplingError = 0.01};
  New.Operations = {.Fp32 = 1010, .Fp64 = 0, .SamplingError = 0.01};
  EXPECT_THAT(gate(Old, New).Counts,
              testing::ElementsAre(testing::Field(&CountChange::Name, "fp64")));
}

TEST(Statistics, TheMediansIntervalHoldsItsShare) {
  std::mt19937 Random(5);
  std::normal_distribution Time(100.0, 4.0);
  int Inside = 0;
  for (int Round = 0; Round < 1000; ++Round) {
    std::vector<double> Samples(25);
    std::ranges::generate(Samples, [&] { return Time(Random); });
    Inside += std::abs(100 / medianOf(Samples) - 1) <= noiseOfMedian(Samples).value();
  }
  EXPECT_NEAR(Inside, 940, 40);
  EXPECT_FALSE(noiseOfMedian({1, 2}));
}

} // namespace
} // namespace gpuopt
