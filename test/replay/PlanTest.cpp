#include "runtime/replay/CapsulePlan.h"
#include "runtime/replay/CounterAccess.h"
#include "runtime/replay/TimingPlan.h"
#include "runtime/replay/kernels/Elements.h"

#include <gtest/gtest.h>

#include <bit>
#include <cfloat>

namespace gpuopt::replay {
namespace {

TEST(ReplayRanges, JoinNeighboursAndLeaveOutVariables) {
  const std::vector<Region> Regions{
      {1010, 20}, {1040, 60}, {1100, 1}, {1350, 8, "", "variable"}, {1599, 2}};
  EXPECT_EQ(coveringRanges(Regions, 100), (std::vector<AddressRange>{{1000, 200}, {1500, 200}}));
}

TEST(ReplayUses, TakeTheStricterReadingOfASharedRegion) {
  const LoadRequest Request{.Buffers = {{100, ValueType::Float, true},
                                        {200, ValueType::Float, true},
                                        {250, ValueType::Double, false}},
                            .OtherBuffers = ValueType::Half};
  EXPECT_TRUE(useOf({100, 100}, Request).WriteOnly);
  EXPECT_EQ(useOf({100, 100}, Request).Type, ValueType::Float);
  EXPECT_FALSE(useOf({200, 100}, Request).WriteOnly);
  EXPECT_EQ(useOf({200, 100}, Request).Type, ValueType::Integer);
  EXPECT_FALSE(useOf({300, 100}, Request).WriteOnly);
  EXPECT_EQ(useOf({300, 100}, Request).Type, ValueType::Half);
}

TEST(ReplayArguments, FollowAVariableOnce) {
  const Capsule Saved{.Arguments = {12, 0, 0, 0, 0, 0, 0, 0, 14, 0, 0, 0, 0, 0, 0, 0, 11},
                      .Regions = {{10, 4, "", "a"}, {20, 4, "", "b"}}};
  std::vector<uint8_t> Expected = Saved.Arguments;
  Expected[0] = 22;
  EXPECT_EQ(relocatedArguments(Saved, {20, 90}), Expected);
}

TEST(ReplayMatrices, MustLieApartInOneRegion) {
  const std::vector<Region> Regions{{100, 48}, {148, 96}};
  EXPECT_EQ(regionsOf({{196, 3, 4, 4}, {100, 3, 4, 4}}, Regions), (std::vector<size_t>{1, 0}));
  EXPECT_THROW(regionsOf({{104, 3, 4, 4}}, Regions), Failure);
  EXPECT_THROW(regionsOf({{100, 3, 0, 4}}, Regions), Failure);
  EXPECT_THROW(regionsOf({{100, 1ULL << 32, 1ULL << 32, 4}}, Regions), Failure);
  EXPECT_THROW(regionsOf({{152, 3, 4, 4}, {148, 3, 4, 4}}, Regions), Failure);
}

TEST(ReplayGaps, AreWhatTheRegionsLeaveOfTheirPages) {
  const std::vector<Region> Regions{{1010, 20}, {1030, 70}, {1350, 8, "", "variable"}, {1500, 2}};
  EXPECT_EQ(gapsBetween(Regions, 100), (std::vector<Gap>{{{1000, 10}, 0}, {{1502, 98}, 3}}));
  EXPECT_EQ(bytesBefore({1020, 1030}, Regions[0]), 10U);
  EXPECT_EQ(bytesBefore({1020, 1030}, Regions[1]), 70U);
}

TEST(ReplayStopRule, ScreensInFewLaunches) {
  EXPECT_TRUE(enoughRoughPairs({2000}, {3000}, Seconds(0)));
  EXPECT_FALSE(enoughRoughPairs({20}, {30}, Seconds(9)));
  EXPECT_TRUE(enoughRoughPairs({20, 20.1}, {30, 30}, Seconds(0)));
  EXPECT_FALSE(enoughRoughPairs({20, 23}, {30, 30}, Seconds(0)));
  EXPECT_TRUE(oneLaunchTells(400, 200));
  EXPECT_TRUE(oneLaunchTells(2e4, 3e4));
  EXPECT_FALSE(oneLaunchTells(30, 10));
  EXPECT_FALSE(oneLaunchTells(900, 3e4));
}

TEST(ReplayStopRule, NeedsFivePairsOrThreeOfLongKernels) {
  const auto Enough = [](size_t Pairs, double Us) {
    return enoughPairs(std::vector(Pairs, Us), std::vector(Pairs, 10.0), Seconds(9));
  };
  EXPECT_FALSE(Enough(0, 20));
  EXPECT_FALSE(Enough(4, 20));
  EXPECT_TRUE(Enough(5, 20));
  EXPECT_FALSE(Enough(2, 2e5));
  EXPECT_TRUE(Enough(3, 2e5));
  EXPECT_FALSE(Enough(1, 1e6));
  EXPECT_TRUE(Enough(2, 1e6));
}

TEST(ReplayStopRule, LooksAtTheRatioUntilTimeRunsOut) {
  const std::vector<double> Drifting{10, 11, 12, 13, 14};
  EXPECT_TRUE(enoughPairs({9000, 9001, 9000}, {8000, 8000, 8001}, Seconds(0)));
  EXPECT_FALSE(enoughPairs({9000, 9100, 9000}, {8000, 8000, 8001}, Seconds(9)));
  EXPECT_TRUE(enoughPairs(Drifting, {20, 22, 24, 26, 28}, Seconds(0)));
  EXPECT_FALSE(enoughPairs(Drifting, {20, 20, 20, 20, 20}, Seconds(0.1)));
  EXPECT_TRUE(enoughPairs(Drifting, {20, 20, 20, 20, 20}, Seconds(0.3)));
}

TEST(ReplayMethod, BatchesOnlyShortKernels) {
  EXPECT_EQ(steadyMethod(0).Batch, 100U);
  EXPECT_EQ(steadyMethod(25).Batch, 20U);
  EXPECT_EQ(steadyMethod(60).Batch, 1U);
  EXPECT_EQ(restoredMethod(3).Batch, 1U);
}

TEST(ReplayMethod, GoesColdOnlyIfThatExplainsTheProgramsTime) {
  EXPECT_TRUE(ranCold(19, 10, 20));
  EXPECT_FALSE(ranCold(13, 10, 20));
  EXPECT_FALSE(ranCold(105, 100, 106));
  EXPECT_FALSE(ranCold(300, 100, 101));
}

TEST(ReplayMethod, ChoosesTheCacheOfAShortKernelWhateverTheNoise) {
  const double WarmUs = withoutLaunchGap(7.6, steadyMethod(7.6));
  for (const double Noise : {-0.7, 0.0, 0.7}) {
    EXPECT_TRUE(ranCold(9.2 + Noise, WarmUs, 9.5 - Noise));
    EXPECT_FALSE(ranCold(6.6 + Noise, WarmUs, 9.5 - Noise));
  }
}

TEST(ReplayCounterAccess, NamesTheRemedyForTheSystem) {
  const TemporaryFolder Root;
  const auto Remedy = [&] {
    return std::string(counterFailure(true, "", systemKindAt(Root.path())).what());
  };
  EXPECT_NE(Remedy().find("modprobe.d"), std::string::npos);
  writeFile(Root.path() / ".dockerenv", "");
  EXPECT_NE(Remedy().find("--cap-add"), std::string::npos);
  makeFolders(Root.path() / "proc/sys/kernel");
  writeFile(Root.path() / "proc/sys/kernel/osrelease", "5.15.1-microsoft-standard-WSL2\n");
  EXPECT_NE(Remedy().find("Control Panel"), std::string::npos);
  EXPECT_EQ(counterFailure(true, "", SystemKind::Wsl).Code, "no-counter-permission");
  EXPECT_EQ(counterFailure(false, "", SystemKind::Wsl).Code, "no-counters");
}

TEST(OtherData, ReplacesNaNsButNotMarkers) {
  using namespace kernels;
  const auto Replaced = [](float Old) {
    const Word Bits = changed(std::bit_cast<uint32_t>(Old), {Element::Float}, Change::Signed, 2, 0);
    return std::bit_cast<float>(static_cast<uint32_t>(Bits));
  };
  EXPECT_EQ(Replaced(NAN), -2);
  EXPECT_EQ(Replaced(FLT_MAX), FLT_MAX);
  EXPECT_EQ(Replaced(-INFINITY), -INFINITY);
}

} // namespace
} // namespace gpuopt::replay
