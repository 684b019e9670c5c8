// Runs wasteful.cu under the real command, on a real GPU.
#include "test/gpu/Harness.h"

namespace gpuopt {
namespace {

bool wasTimed(const Alternative &Fix) { return Fix.Gain && Fix.Gain->From == Basis::Timed; }

/// Built by nvcc, so that each fix is a transform's edit.
class EndToEnd : public testing::Test {
protected:
  void SetUp() override {
    if (const std::optional<std::string> Reason = Project::obstacle())
      GTEST_SKIP() << *Reason;
  }

  static const Analysis &results() {
    static const Analysis Results = Project({"wasteful.cu"}).run({});
    return Results;
  }
  static const KernelReport &kernel(const std::string &Name) { return kernelIn(results(), Name); }
};

TEST_F(EndToEnd, EachFaultGetsItsTransformTimed) {
  for (const auto &[Kernel, Transform] : {std::pair{"swapAxes", "swap-axes"},
                                          {"swapQuotient", "swap-quotient"},
                                          {"dealChunks", "deal-chunks"},
                                          {"warpPerRow", "split-loops"},
                                          {"stageTile", "stage-tile"},
                                          {"computeInFloat", "compute-in-float"},
                                          {"keepInRegister", "keep-in-registers"},
                                          {"reduceAtomics", "reduce-atomics"},
                                          {"privatiseAtomics", "privatise-atomics"},
                                          {"regroupThreads", "regroup-threads"},
                                          {"compactLanes", "shuffle-tree"},
                                          {"indexedArray", "rehome-arrays"},
                                          {"fewBlocks", "grid-size"},
                                          {"shrinkShared", "shrink-shared"},
                                          {"fastMath", "fast-math"},
                                          {"coarsenThreads", "vector-access"},
                                          {"specialiseDivisor", "specialise-arguments"},
                                          {"idleLoop", "leave-idle-loop"}})
    EXPECT_TRUE(std::ranges::any_of(
        fixesOf(kernel(Kernel)),
        [&](const Alternative &Fix) { return Fix.Transform == Transform && wasTimed(Fix); }))
        << Transform << " in " << summaryOf(kernel(Kernel));
}

TEST_F(EndToEnd, NoEditFailsAndEachKeepsToItsClass) {
  for (const KernelReport &Kernel : results().Kernels)
    for (const Alternative &Fix : fixesOf(Kernel)) {
      // It reverses each block, so only the trial shows that another size of block is wrong.
      if (Kernel.Name != "shrinkShared" || Fix.Transform == "shrink-shared") {
        EXPECT_THAT(Fix.Failure, Not(testing::HasSubstr("changes the kernel's output")))
            << Fix.Transform << " in " << Kernel.Name;
      }
      if (Fix.Edit && Fix.Edit->Class == FixClass::Exact && Kernel.Name != "reduceAtomics") {
        EXPECT_EQ(Fix.Gain.value().Agreement, Outputs::Identical) << summaryOf(Kernel);
      }
    }
}

TEST_F(EndToEnd, BuffersThatOverlapGetNoFinding) {
  EXPECT_TRUE(kernel("overlapping").Replay.value().ControlUs);
  EXPECT_EQ(std::ranges::count(kernel("overlapping").Findings, "redundant-access", &Finding::Rule),
            0);
}

TEST_F(EndToEnd, CountsEqualTheArithmeticAnswer) {
  EXPECT_EQ(kernel("countTensor").Operations.value().Tensor, 1000U * 8192);
  EXPECT_EQ(kernel("countHalf2").Operations.value().Fp16, 1000U * 256 * 4);
  EXPECT_EQ(kernel("warpPerRow").Operations.value().Fp32, 2048U * (2 * 2048 + 1));
}

TEST_F(EndToEnd, ASampledCountIsWithinItsStatedError) {
  const Counts Counted = kernel("countUneven").Operations.value();
  const double Exact = 100000 * 32 * 49.5 * 2;
  EXPECT_GT(Counted.SamplingError, 0);
  EXPECT_LT(Counted.SamplingError, 0.05);
  EXPECT_NEAR(Counted.Fp32, Exact, Exact * Counted.SamplingError);
}

TEST_F(EndToEnd, TheDramCeilingLiesBetweenACopyAndTheDataSheet) {
  EXPECT_GE(results().Peaks.value().Dram, 0.95 * results().Peaks.value().Copy.value());
  EXPECT_LE(results().Peaks.value().Dram, results().Gpu.value().TheoreticalDramGBs);
}

/// Built with the plugin from a copy that is gone, so that each fix is a twin.
constexpr std::string_view Wasteful = "wasteful";
using WithoutSources = OnGpu<Wasteful>;

TEST_F(WithoutSources, TheProgramsOutputIsItsOwn) { expectOwnOutput(); }

TEST_F(WithoutSources, FixesAreTimedAndHaveNoEdit) {
  for (const char *Name :
       {"swapAxes",       "swapQuotient",   "dealChunks",       "warpPerRow",
        "splitMembers",   "stageTile",      "stageTileOfLoads", "padDynamic<float>",
        "computeInFloat", "keepInRegister", "reduceAtomics",    "privatiseAtomics",
        "regroupThreads", "indexedArray",   "rolledArray",      "fewBlocks",
        "shrinkShared",   "fastMath",       "coarsenThreads",   "specialiseDivisor",
        "idleLoop",       "toldItsItems"}) {
    const std::vector<Alternative> Fixes = fixesOf(kernel(Name));
    // Gains count as modelled where Clang's copy is slower than the program's own.
    const bool IsUnlike =
        std::ranges::count(kernel(Name).Notes, "control-time-differs", &Note::Code) > 0;
    EXPECT_TRUE(std::ranges::any_of(Fixes, [&](const Alternative &Fix) {
      return IsUnlike ? Fix.Gain && Fix.Gain->Agreement : wasTimed(Fix);
    })) << summaryOf(kernel(Name));
    EXPECT_THAT(Fixes, Each(testing::Field(&Alternative::Edit, testing::IsFalse()))) << Name;
  }
}

} // namespace
} // namespace gpuopt
