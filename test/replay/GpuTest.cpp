// Drives the worker on a real GPU, with capsules made up around the kernels of Subjects.cu.
#include "runtime/cuda/DeviceInfo.h"
#include "test/replay/Client.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <iostream>

namespace gpuopt {
namespace embedded {
extern const std::string_view Subjects;
} // namespace embedded

namespace {

template <class T> std::string bytesOf(const std::vector<T> &Values) {
  return {reinterpret_cast<const char *>(Values.data()), Values.size() * sizeof(T)};
}

/// Starting a worker takes longer than most tests do, so they share one until it exits.
std::unique_ptr<Client> Replayer;

class ReplayOnGpu : public testing::Test {
protected:
  static constexpr uint64_t In = 0x7000'0000'0200;
  static constexpr uint64_t Out = 0x7000'8000'0000;

  void SetUp() override {
    if (const std::optional<Note> Reason = whyNoGpu())
      GTEST_SKIP() << Reason->Message;
    Card = describeDevice(0);
    writeFile(file("module.ptx"), embedded::Subjects);
    setCount(1 << 18);
  }

  std::string file(const std::string &Name) const { return Folder.path() / Name; }

  void addRegion(uint64_t Address, const std::string &Content, const std::string &Symbol = "") {
    const std::string Name = std::to_string(Address);
    writeFile(file(Name), Content);
    std::erase_if(Saved.Regions, [&](const Region &Old) { return Old.Address == Address; });
    Saved.Regions.push_back({Address, Content.size(), Name, Symbol});
  }

  std::vector<float> input(float Factor = 1) const {
    std::vector<float> Values(Count);
    for (uint32_t I = 0; I < Count; ++I)
      Values[I] = Factor * static_cast<float>(1 + (I % 1009));
    return Values;
  }

  void setCount(uint32_t Elements) {
    Count = Elements;
    addRegion(In, bytesOf(input()));
    addRegion(Out, std::string(Count * sizeof(float), '\0'));
    const std::string Arguments = bytesOf<uint64_t>({In, Out}) + bytesOf<uint32_t>({Count});
    Saved.Arguments.assign(Arguments.begin(), Arguments.end());
  }

  static ReplayAnswer ask(const ReplayRequest &Question) {
    if (!Replayer)
      Replayer = std::make_unique<Client>();
    const ReplayAnswer Answer = Replayer->ask(Question);
    if (Answer.Exiting)
      Replayer.reset();
    return Answer;
  }

  static ReplayAnswer succeed(const ReplayAnswer &Answer) {
    if (Answer.Failure)
      throw Error(Answer.Failure->Code + ": " + Answer.Failure->Message);
    return Answer;
  }

  ReplayAnswer tryLoad(const std::string &Symbol) {
    Saved.Symbol = Symbol;
    writeJson(file("capsule.json"), Saved);
    Request.Folder = Folder.path();
    return ask(Request);
  }
  Baseline load(const std::string &Symbol) { return succeed(tryLoad(Symbol)).Loaded.value(); }

  TwinImage twin(const std::string &Symbol) const {
    return {.File = file("module.ptx"), .Symbol = Symbol, .Launch = Saved.Launch};
  }
  static Trial trial(const TwinImage &Twin, const TwinImage &Against = {}) {
    return succeed(ask(TrialRequest{Twin, Against, {}, FixClass::Approximate})).Tried.value();
  }
  Outputs verdict(const std::string &Symbol) const { return trial(twin(Symbol)).Verdict; }

  static bool lacksCounters(const ReplayAnswer &Answer) {
    return codeOf(Answer) == "no-counters" || codeOf(Answer) == "no-counter-permission";
  }

  Device Card;
  TemporaryFolder Folder;
  uint32_t Count = 0;
  Capsule Saved{.Module = "module.ptx", .Launch = {.Grid = {64, 1, 1}, .Block = {256, 1, 1}}};
  LoadRequest Request{.OtherBuffers = ValueType::Float};
};

TEST_F(ReplayOnGpu, TellsIdenticalFromCloseFromDifferent) {
  const Baseline Original = load("twice");
  EXPECT_EQ(Original.Repeats, Outputs::Identical);
  EXPECT_NE(Original.Uses.Registers, 0U);

  const Trial Same = trial(twin("sum"));
  EXPECT_EQ(Same.Verdict, Outputs::Identical);
  EXPECT_GE(Same.TwinUs.size(), 5U);
  EXPECT_EQ(Same.TwinUs.size(), Same.AgainstUs.size());

  const Trial Near = trial(twin("nearlyTwice"));
  EXPECT_EQ(Near.Verdict, Outputs::Close);
  EXPECT_NEAR(Near.MaxError.value(), 1e-4, 1e-6);

  const Trial Wrong = trial(twin("thrice"));
  EXPECT_EQ(Wrong.Verdict, Outputs::Different);
  EXPECT_TRUE(Wrong.TwinUs.empty());
  ASSERT_EQ(Wrong.Differing.size(), 1U);
  EXPECT_EQ(Wrong.Differing[0].Address, Out);
  EXPECT_EQ(succeed(ask(TrialRequest{twin("thrice"), {}, {Out + 4}})).Tried.value().Verdict,
            Outputs::Identical);
}

TEST_F(ReplayOnGpu, ScreensInFewerLaunchesThanItTimes) {
  load("twice");
  const auto Pairs = [&](Timing Timed) {
    return succeed(ask(TrialRequest{.Twin = twin("sum"), .Timed = Timed})).Tried->TwinUs.size();
  };
  EXPECT_EQ(Pairs(Timing::None), 0U);
  EXPECT_GE(Pairs(Timing::Rough), 1U);
  EXPECT_GE(Pairs(Timing::Steady), 5U);
}

TEST_F(ReplayOnGpu, TakesATwinsOutputAsTheStandard) {
  Request.Standard = twin("thrice");
  load("twice");
  EXPECT_EQ(verdict("thrice"), Outputs::Identical);
  EXPECT_EQ(verdict("twice"), Outputs::Different);
}

TEST_F(ReplayOnGpu, PassesATwinOtherArguments) {
  load("twice");
  TwinImage Shorter = twin("twice");
  Shorter.Changed = {{.Offset = 16, .Bytes = 4, .Bits = Count - 1}};
  EXPECT_EQ(trial(Shorter).Verdict, Outputs::Different);
  Shorter.Changed.push_back({.Offset = 16, .Bytes = 4, .Bits = Count});
  EXPECT_EQ(trial(Shorter).Verdict, Outputs::Identical);
}

TEST_F(ReplayOnGpu, FollowsTheTypeAndTheTolerances) {
  Request.Rtol = 1e-5;
  load("twice");
  EXPECT_EQ(verdict("nearlyTwice"), Outputs::Different);
  Request.Atol = 0.25;
  load("twice");
  EXPECT_EQ(verdict("nearlyTwice"), Outputs::Close);
  load("invalid");
  EXPECT_EQ(verdict("otherInvalid"), Outputs::Close);
  EXPECT_EQ(verdict("twice"), Outputs::Different);

  Request = {.OtherBuffers = ValueType::Half, .Rtol = 0.01};
  load("ones");
  EXPECT_EQ(trial(twin("nextAfterOnes")).MaxError, 1.0 / 1024);
  Request.OtherBuffers = ValueType::BFloat;
  load("ones");
  EXPECT_EQ(trial(twin("nextAfterOnes")).MaxError, 1.0 / 128);
  Request.OtherBuffers = ValueType::Integer;
  load("ones");
  EXPECT_EQ(verdict("nextAfterOnes"), Outputs::Different);
}

TEST_F(ReplayOnGpu, CatchesSkippedWorkByPoison) {
  setCount(1001);
  addRegion(Out, bytesOf(input(2)));
  EXPECT_EQ(load("twice").Repeats, Outputs::NotComparable);
  // The captured input shows nothing, so other floats decide.
  Request.OtherBuffers = ValueType::Float;
  load("twice");
  EXPECT_EQ(verdict("allButLast"), Outputs::Different);
  EXPECT_EQ(verdict("sum"), Outputs::Identical);
  Request.Buffers = {{Out, ValueType::Float, true}};
  EXPECT_EQ(load("twice").Repeats, Outputs::Identical);
  EXPECT_EQ(verdict("allButLast"), Outputs::Different);
  EXPECT_EQ(verdict("sum"), Outputs::Identical);
}

TEST_F(ReplayOnGpu, RepairsAnInputThatATwinOverwrote) {
  load("twice");
  EXPECT_EQ(verdict("scribble"), Outputs::Different);
  EXPECT_EQ(verdict("sum"), Outputs::Identical);
}

TEST_F(ReplayOnGpu, AllowsForTheOrderOfAtomicsButNotForChance) {
  load("total");
  TwinImage Reshaped = twin("total");
  Reshaped.Launch.Grid[0] = 7;
  EXPECT_EQ(trial(Reshaped).Verdict, Outputs::Close);
  Request.OtherBuffers = ValueType::Integer;
  EXPECT_EQ(load("clock").Repeats, Outputs::NotComparable);
}

TEST_F(ReplayOnGpu, SetsAndComparesEachModulesVariables) {
  addRegion(0x1000, bytesOf<float>({2}), "Factor");
  addRegion(0x2000, bytesOf<uint32_t>({41}), "Launches");
  Request.Buffers = {{0x2000, ValueType::Integer}};
  EXPECT_EQ(load("scaleAndCount").Repeats, Outputs::Identical);
  EXPECT_EQ(verdict("scaleAndCount"), Outputs::Identical);
  EXPECT_EQ(verdict("twice"), Outputs::Different);
  TwinImage Renamed = twin("scaleByOtherAndCount");
  EXPECT_EQ(trial(Renamed).Verdict, Outputs::Different);
  Renamed.Variables = {{"OtherFactor", "Factor"}};
  EXPECT_EQ(trial(Renamed).Verdict, Outputs::Identical);
}

TEST_F(ReplayOnGpu, RearrangesInputsAndOutputs) {
  load("twice");
  TwinImage Reader = twin("twiceFromTransposed");
  EXPECT_EQ(trial(Reader).Verdict, Outputs::Different);
  Reader.Rearranged = {{In, Count / 256, 256, sizeof(float)}};
  EXPECT_EQ(trial(Reader).Verdict, Outputs::Identical);
  EXPECT_EQ(trial(twin("sum"), Reader).Verdict, Outputs::Identical);

  addRegion(Out, bytesOf(input(5)));
  load("accumulate");
  TwinImage Writer = twin("accumulateTransposed");
  Writer.Rearranged = {{Out, Count / 256, 256, sizeof(float)}};
  EXPECT_EQ(trial(Writer).Verdict, Outputs::Identical);
  EXPECT_EQ(verdict("accumulate"), Outputs::Identical);
}

TEST_F(ReplayOnGpu, ProbesTheRestoredInput) {
  load("twice");
  writeFile(file("seed"), bytesOf<uint64_t>({100}));
  for (int Round = 0; Round < 2; ++Round) {
    succeed(ask(ProbeRequest{twin("probed"), 32, file("seed"), file("result")}));
    EXPECT_EQ(readFile(file("result")), bytesOf<uint64_t>({100, 64, 106, 0}));
  }
}

TEST_F(ReplayOnGpu, HonoursTheKindOfLaunch) {
  load("twice");
  EXPECT_EQ(verdict("twiceIfCooperative"), Outputs::Different);
  TwinImage Large = twin("throughShared");
  Large.Launch.DynamicSharedBytes = 62 << 10;
  EXPECT_EQ(trial(Large).Verdict, Outputs::Identical);
  Saved.Cooperative = true;
  Saved.Launch.Grid[0] = 2;
  load("twice");
  EXPECT_EQ(verdict("twiceIfCooperative"), Outputs::Identical);
}

TEST_F(ReplayOnGpu, LaunchesInClusters) {
  if (Card.Capability < 90)
    GTEST_SKIP() << "clusters need sm_90";
  Saved.Cluster = {2, 1, 1};
  load("twice");
  TwinImage Odd = twin("sum");
  Odd.Launch.Grid[0] = 63;
  EXPECT_EQ(codeOf(ask(TrialRequest{Odd})), "launch-failed");
  EXPECT_EQ(verdict("sum"), Outputs::Identical);
}

TEST_F(ReplayOnGpu, GoesOnAfterATwinThatCannotRun) {
  load("twice");
  TwinImage Huge = twin("sum");
  Huge.Launch.Block[0] = 4096;
  EXPECT_EQ(codeOf(ask(TrialRequest{Huge})), "launch-failed");
  EXPECT_EQ(codeOf(ask(TrialRequest{twin("absent")})), "bad-module");
  EXPECT_EQ(verdict("talk"), Outputs::Identical);
}

TEST_F(ReplayOnGpu, RestoresOnlyAKernelThatNeedsIt) {
  EXPECT_TRUE(load("slowOnce").Restored);
  Request.Buffers = {{Out, ValueType::Float, true}};
  EXPECT_FALSE(load("twice").Restored);

  Request.Buffers = {};
  EXPECT_EQ(codeOf(tryLoad("faultsSecondTime")), "needs-restore");
  Request.AlwaysRestore = true;
  EXPECT_TRUE(load("faultsSecondTime").Restored);
  EXPECT_EQ(verdict("faultsSecondTime"), Outputs::Identical);
}

TEST_F(ReplayOnGpu, ExitsAfterAFaultOrAHang) {
  for (const auto &[Symbol, Code] : {std::pair{"fault", "twin-faulted"}, {"hang", "twin-hung"}}) {
    load("twice");
    const ReplayAnswer Answer = ask(TrialRequest{twin(Symbol)});
    EXPECT_EQ(codeOf(Answer), Code);
    EXPECT_TRUE(Answer.Exiting);
  }
}

TEST_F(ReplayOnGpu, WorksWithNoRoomForCopies) {
  setCount(48 << 20);
  succeed(ask(CeilingsRequest{})); // The worker has its context before the memory goes.
  CUcontext Context = nullptr;
  GPUOPT_CU(cuDevicePrimaryCtxRetain)(&Context, 0);
  const std::shared_ptr<void> Release(nullptr,
                                      [](void *) { GPUOPT_CU(cuDevicePrimaryCtxRelease)(0); });
  GPUOPT_CU(cuCtxSetCurrent)(Context);
  size_t Free = 0;
  size_t Total = 0;
  GPUOPT_CU(cuMemGetInfo)(&Free, &Total);
  CUdeviceptr Hoard = 0;
  GPUOPT_CU(cuMemAlloc)(&Hoard, Free - (size_t{520} << 20));
  EXPECT_EQ(load("accumulate").Repeats, Outputs::Identical);
  EXPECT_EQ(verdict("accumulate"), Outputs::Identical);
  load("twice");
  EXPECT_EQ(verdict("allButLast"), Outputs::Different);
}

TEST_F(ReplayOnGpu, MeasuresEveryCeiling) {
  const Ceilings Peaks = succeed(ask(CeilingsRequest{})).Peaks.value();
  for (const auto &Peak :
       {Peaks.Dram, Peaks.Copy, Peaks.L2, Peaks.L1, Peaks.Fp16, Peaks.Fp32, Peaks.Fp64, Peaks.Int})
    EXPECT_GT(Peak.value_or(0), 0);
  EXPECT_EQ(Peaks.Tensor.has_value(), Card.Capability <= 90 || Card.Capability / 10 == 12);
  std::cout << Card.Name << ": " << toJson(ReplayAnswer{.Peaks = Peaks}) << "\n";
}

TEST_F(ReplayOnGpu, CountsSectorsAndOperations) {
  load("accumulate");
  const ReplayAnswer Answer = ask(CountersRequest{.Operations = true});
  EXPECT_EQ(verdict("accumulate"), Outputs::Identical);
  if (lacksCounters(Answer))
    GTEST_SKIP() << Answer.Failure->Message;
  const HardwareCounters Counted = succeed(Answer).Counters.value();
  EXPECT_EQ(Counted.LoadRequests, 2 * Count / 32);
  EXPECT_EQ(Counted.LoadSectors, 2 * Count / 8);
  EXPECT_EQ(Counted.StoreSectors, Count / 8);
  EXPECT_EQ(Counted.Fadd, Count);
  EXPECT_EQ(Counted.Dfma, 0);
  EXPECT_EQ(succeed(ask(CountersRequest{})).Counters->Fadd, std::nullopt);
}

TEST_F(ReplayOnGpu, FindsTheLineThatWaitsForMemory) {
  const std::optional<Path> Assembler = findInToolkit("bin/ptxas");
  if (!Assembler)
    GTEST_SKIP() << "there is no ptxas";
  TwinImage Twin = twin("twice");
  Twin.File = file("module.cubin");
  Subprocess({*Assembler, "-lineinfo", fmt::format("-arch=sm_{}", Card.Capability),
              file("module.ptx"), "-o", Twin.File})
      .finish(Seconds(60));
  Replayer.reset();
  load("twice");
  const ReplayAnswer Answer = ask(StallsRequest{Twin});
  EXPECT_EQ(verdict("sum"), Outputs::Identical);
  if (lacksCounters(Answer))
    GTEST_SKIP() << Answer.Failure->Message;
  const StallSamples Top = succeed(Answer).Stalls.value().at(0);
  EXPECT_EQ(Path(Top.File).filename(), "Subjects.cu");
  EXPECT_NE(Top.Line, 0U);
  EXPECT_EQ(Top.Reason, "long_scoreboard");
}

} // namespace
} // namespace gpuopt
