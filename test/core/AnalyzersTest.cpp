#include "analyzers/Census.h"
#include "analyzers/Occupancy.h"
#include "analyzers/Operations.h"
#include "analyzers/Ptx.h"
#include "analyzers/RemovedCost.h"
#include "analyzers/Roofline.h"
#include "analyzers/Stalls.h"
#include "analyzers/Statistics.h"
#include "analyzers/WarpModel.h"
#include "analyzers/simulator/Cards.h"
#include "support/Files.h"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <sstream>

namespace gpuopt {
namespace {

const Device Hopper{.Multiprocessors = 132,
                    .ThreadsPerMultiprocessor = 2048,
                    .BlocksPerMultiprocessor = 32,
                    .RegistersPerMultiprocessor = 65536,
                    .SharedBytesPerMultiprocessor = 233472,
                    .ReservedSharedBytesPerBlock = 1024,
                    .L2Bytes = 50 << 20,
                    .ClockMHz = 2000};

TEST(WarpModel, GivesEveryCostThatHardwareCountersMeasured) {
  std::string Table = readFile(GPUOPT_SOURCE_DIR "/test/data/warp-patterns.csv");
  std::ranges::replace(Table, ',', ' ');
  std::istringstream Rows(Table.substr(Table.find('\n')));
  unsigned Count = 0;
  for (std::string Where, Operation; Rows >> Where >> Operation; ++Count) {
    WarpAccess Access{.Kind = Operation == "load" ? AccessKind::Load : AccessKind::Store};
    double Measured = 0;
    Rows >> Access.Bytes >> Measured;
    for (std::optional<uint64_t> &Address : Access.Addresses)
      if (int64_t Offset = 0; Rows >> Offset && Offset >= 0)
        Address = Offset;
    const AccessCost Cost = costOf(Access, Where == "shared" ? Space::Shared : Space::Global);
    EXPECT_EQ(Cost.Actual, Measured) << "row " << Count + 2;
    EXPECT_LE(Cost.Ideal, Cost.Actual) << "row " << Count + 2;
  }
  EXPECT_EQ(Count, 960U);
}

TEST(WarpModel, AnAtomicAsksForASectorOnceForEachLaneOnOneAddress) {
  WarpAccess Access{.Kind = AccessKind::Atomic};
  Access.Addresses.fill(64);
  EXPECT_EQ(atomicSectorsOf(Access), 32);
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Access.Addresses[Lane] = Lane % 16 * 4;
  EXPECT_EQ(atomicSectorsOf(Access), 4);
}

TEST(Statistics, ASampledTotalIsInsideItsIntervalNineteenTimesInTwenty) {
  std::mt19937 Random(1);
  std::vector<double> Blocks(20000);
  double Total = 0;
  for (double &Each : Blocks)
    Total += Each = Random() % 100;
  unsigned Inside = 0;
  for (unsigned Trial = 0; Trial < 200; ++Trial) {
    std::vector<double> Sample(300);
    for (double &Each : Sample)
      Each = Blocks[Random() % Blocks.size()];
    const Estimate Guess = totalFromSample(Sample, Blocks.size());
    Inside += std::abs(Guess.Value - Total) <= Guess.RelativeError * Guess.Value;
  }
  EXPECT_GE(Inside, 180U);
  EXPECT_LT(Inside, 200U);
}

TEST(Statistics, OneDisturbedTimingDoesNotMoveASpeedup) {
  const Speedup Gain =
      speedupFromPairs(std::vector{200.0, 201.0, 900.0, 199.0, 200.0}, std::vector(5, 100.0));
  EXPECT_NEAR(Gain.Value, 2, 0.001);
  EXPECT_LT(Gain.High / Gain.Low, 1.03);
  EXPECT_TRUE(isWorthwhile(Gain));
  EXPECT_FALSE(isWorthwhile(widened({1.06, 1.06, 1.06}, 0.1)));
  EXPECT_DOUBLE_EQ(overallSpeedup(0.5, 2), 4.0 / 3);
}

TEST(Occupancy, NamesTheResourceThatRunsOut) {
  const auto Of = [](unsigned Threads, unsigned Registers, unsigned Shared) {
    const Occupancy Found = occupancyOf(Hopper, {Registers, Shared}, {.Block = {Threads, 1, 1}});
    return std::pair(Found.Blocks, Found.Cause);
  };
  EXPECT_EQ(Of(256, 32, 0), std::pair(8U, Occupancy::Limit::Warps));
  EXPECT_EQ(Of(32, 32, 0), std::pair(32U, Occupancy::Limit::Blocks));
  EXPECT_EQ(Of(256, 90, 0), std::pair(2U, Occupancy::Limit::Registers));
  EXPECT_EQ(Of(64, 17, 40000), std::pair(5U, Occupancy::Limit::SharedMemory));
  EXPECT_EQ(registerLimit(Hopper, 256, 8), 32U);
}

int blocksByNvidia(const Device &Gpu, unsigned Threads, unsigned Registers, unsigned SharedBytes) {
  cudaOccDeviceProp Card;
  Card.computeMajor = static_cast<int>(Gpu.Capability / 10);
  Card.computeMinor = static_cast<int>(Gpu.Capability % 10);
  Card.maxThreadsPerBlock = 1024;
  Card.maxThreadsPerMultiprocessor = static_cast<int>(Gpu.ThreadsPerMultiprocessor);
  Card.regsPerBlock = Card.regsPerMultiprocessor = static_cast<int>(Gpu.RegistersPerMultiprocessor);
  Card.warpSize = WarpSize;
  Card.numSms = 1;
  Card.sharedMemPerBlock = 48 << 10;
  Card.sharedMemPerMultiprocessor = Gpu.SharedBytesPerMultiprocessor;
  Card.reservedSharedMemPerBlock = Gpu.ReservedSharedBytesPerBlock;
  Card.sharedMemPerBlockOptin = Card.sharedMemPerMultiprocessor - Card.reservedSharedMemPerBlock;
  cudaOccFuncAttributes Kernel;
  Kernel.maxThreadsPerBlock = 1024;
  Kernel.numRegs = static_cast<int>(Registers);
  Kernel.sharedSizeBytes = SharedBytes;
  Kernel.numBlockBarriers = 1;
  const cudaOccDeviceState State;
  cudaOccResult Result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&Result, &Card, &Kernel, &State,
                                                    static_cast<int>(Threads), 0),
            CUDA_OCC_SUCCESS);
  return Result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, IsThatOfNvidiasCalculator) {
  for (const sim::Card &Card : sim::allCards()) {
    if (Card.Capability / 10 > __CUDA_OCC_MAJOR__)
      continue;
    for (const unsigned Threads : {1, 32, 96, 200, 256, 704, 1024})
      for (const unsigned Registers : {16, 33, 64, 81, 168, 255})
        for (unsigned Shared = 0; Shared <= 48 << 10; Shared += 1 + Shared / 9)
          ASSERT_EQ(
              occupancyOf(Card.device(), {Registers, Shared}, {.Block = {Threads, 1, 1}}).Blocks,
              blocksByNvidia(Card.device(), Threads, Registers, Shared))
              << Card.Key << ' ' << Threads << ' ' << Registers << ' ' << Shared;
  }
}

TEST(TensorTypes, HaveTheirOwnCountsAndRoofs) {
  const auto PeakOf = [](std::string_view Instruction) {
    const OperationMix Mix = PtxInstruction(Instruction).operations().value();
    Counts Total;
    for (const auto &[From, To] : OperationKinds)
      Total.*To = static_cast<uint64_t>(Mix.*From);
    return tensorPeakFor(Total, {.Fp64 = 32, .Tensor = 1024}, 90);
  };
  EXPECT_EQ(PeakOf("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 a;"), 1024);
  EXPECT_EQ(PeakOf("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 a;"), 64);
  EXPECT_EQ(PeakOf("wmma.mma.sync.aligned.row.col.m16n16k8.f32.tf32.tf32.f32 a;"), 512);
  EXPECT_EQ(PeakOf("wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 a;"), 2048);
  EXPECT_EQ(PeakOf("mma.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32 a;"), 4096);
}

Evidence streaming() {
  return {.Gpu = Hopper,
          .Peaks = {.Dram = 1000, .L2 = 4000, .L1 = 32000, .Fp32 = 60000},
          .TimeUs = 1250,
          .Counted = Census{.Operations = {.Fp32 = 250'000'000, .GlobalSectors = 31'250'000},
                            .L1Wavefronts = 1e8,
                            .L2Bytes = 1e9,
                            .FootprintBytes = 1e9}};
}

TEST(Roofline, SaysWhichLevelsAreModelled) {
  Evidence Measured = streaming();
  const Roofline Roof = rooflineOf(Measured).value();
  EXPECT_EQ(Roof.Bound, "dram");
  EXPECT_DOUBLE_EQ(Roof.Utilisation.value(), 0.8);
  EXPECT_DOUBLE_EQ(Roof.Levels.at(2).Intensity.value(), 0.25);
  EXPECT_EQ(Roof.Levels[0].From, Basis::Counted);
  EXPECT_EQ(Roof.Levels[2].From, Basis::Modelled);
  Measured.Hardware = {.DramBytes = 1.1e9};
  EXPECT_EQ(rooflineOf(Measured)->Levels[2].From, Basis::Hardware);
  EXPECT_DOUBLE_EQ(rooflineOf(Measured)->Utilisation.value(), 0.88);
}

TEST(Roofline, ACountOfInstructionsThatIsTooHighStopsAtTheRoof) {
  Evidence Measured = streaming();
  Measured.Gpu.ClockMHz = 1000;
  Measured.Counted.value().Instructions = 1e12;
  const InstructionRate Rate = rooflineOf(Measured).value().Instructions.value();
  EXPECT_DOUBLE_EQ(Rate.GigaPerSecond, 4.0 * Hopper.Multiprocessors);
}

TEST(RemovedCost, AModelledGainStopsAtTheNextRoof) {
  Evidence Measured = streaming();
  EXPECT_EQ(modelledGain(Measured, {.L1Wavefronts = 9e7})->Value, 1);
  Measured.Counted->L1Wavefronts = 1e9;
  Measured.TimeUs = 4100;
  const Speedup Gain = modelledGain(Measured, {.L1Wavefronts = 9.7e8}).value();
  EXPECT_EQ(Gain.From, Basis::Modelled);
  EXPECT_GT(Gain.Value, 3);
  EXPECT_LT(Gain.Low, Gain.Value);
  EXPECT_LE(Gain.High, 4.1);
}

TEST(Stalls, AreJoinedToAFindingsLines) {
  KernelReport Report{.Findings = {{.Where = {"/a.cu", 3, 1}, .Related = {{"/a.cu", 4, 1}}}}};
  addStalls(
      {{"/./a.cu", 3, "wait", 10}, {"/a.cu", 4, "long_scoreboard", 60}, {"/b.cu", 3, "wait", 30}},
      Report);
  EXPECT_EQ(Report.Stalls.at(0).Line, 4U);
  EXPECT_DOUBLE_EQ(Report.Findings[0].Stalled.value().Share, 0.7);
  EXPECT_EQ(Report.Findings[0].Stalled->Reason, "long_scoreboard");
}

TEST(Census, ScalesTheSampledBlocksToTheWholeLaunch) {
  CensusTaker Taker(
      {.Stretches = {{.Operations = {.Fp32 = 2}, .Instructions = 5, .Sites = {{7, 1}}}},
       .Accesses = {{7, 0, AccessKind::Load, Space::Global, 4}}},
      {.Grid = {8192, 1, 1}, .Block = {32, 1, 1}}, 1 << 20);
  EXPECT_THROW(Taker.readCounts("short"), Error);
  std::string Counts(Taker.countingPlan().Bytes, '\0');
  const probe::Tally OneWarp{1, 32};
  for (unsigned Slot = 0; Slot < 8192U >> Taker.countingPlan().Layout.SampleShift; ++Slot)
    std::memcpy(&Counts[Taker.countingPlan().Layout.TalliesOffset + Slot * sizeof OneWarp],
                &OneWarp, sizeof OneWarp);
  Taker.readCounts(Counts);
  std::string Trace(Taker.tracingPlan().Bytes, '\0');
  for (uint64_t Lane = 0; Lane < WarpSize; ++Lane) {
    const uint64_t Word = probe::TracedLane | Lane * 8;
    std::memcpy(&Trace[Taker.tracingPlan().Layout.TraceOffset + Lane * 8], &Word, 8);
  }
  const Census Counted = Taker.readTrace(Trace);
  EXPECT_EQ(Counted.Operations.Fp32, 8192U * 32 * 2);
  EXPECT_EQ(Counted.Operations.SamplingError, 0);
  EXPECT_EQ(Counted.Operations.GlobalSectors, 8192 * 8);
  EXPECT_EQ(Counted.Sites.at(0).Memory.value().Cost.Ideal, 4);
}

} // namespace
} // namespace gpuopt
