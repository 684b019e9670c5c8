// Runs twins.cu under the real command, on a real GPU.
#include "test/gpu/Harness.h"

namespace gpuopt {
namespace {

constexpr std::string_view Twins = "twins";

struct EndToEnd : OnGpu<Twins> {

  /// The gain of the fix whose advice holds Words, whether it was advised or only tried.
  static std::optional<Speedup> gainOf(const std::string &Kernel, const std::string &Words) {
    for (const Finding &Found : kernel(Kernel).Findings) {
      std::vector<Alternative> All{{Found.Advice, Found.Gain}};
      All.insert(All.end(), Found.Alternatives.begin(), Found.Alternatives.end());
      for (const Alternative &Each : All)
        if (Each.Gain && Each.Advice.find(Words) != std::string::npos)
          return Each.Gain;
    }
    return std::nullopt;
  }
};

TEST_F(EndToEnd, TheProgramsOutputIsItsOwn) { expectOwnOutput(); }

TEST_F(EndToEnd, EveryRewriteKeepsTheOutput) {
  struct Case {
    const char *Kernel;
    const char *Advice;
    Outputs Expected;
  };
  for (const Case &Each : std::initializer_list<Case>{
           {"swapAxes", "thread and block indices", Outputs::Identical},
           {"swapQuotient", "from the remainder", Outputs::Identical},
           {"dealChunks", "in turn: start at", Outputs::Identical},
           {"warpPerRow", "16 bytes at a time", Outputs::Identical},
           {"warpPerRow", "to a warp", Outputs::Close},
           {"warpPerRow", "transposed", Outputs::Identical},
           {"splitMembers", "one array for each member", Outputs::Identical},
           {"stageTile", "+ 1] tile", Outputs::Identical},
           {"stageTileOfLoads", "+ 1] tile", Outputs::Identical},
           {"padDynamic<float>", "from 32 to 33", Outputs::Identical},
           {"computeInFloat", "float", Outputs::Close},
           {"keepInRegister", "local variables", Outputs::Identical},
           {"reduceAtomics", "the warp's values", Outputs::Close},
           {"reduceAtomics", "the block's values", Outputs::Close},
           {"privatiseAtomics", "__shared__ copy", Outputs::Identical},
           {"regroupThreads", "renumber", Outputs::Identical},
           {"compactLanes", "first threads", Outputs::Identical},
           {"indexedArray", "comparing the index", Outputs::Identical},
           {"indexedArray", "[element][thread]", Outputs::Identical},
           {"rolledArray", "#pragma unroll", Outputs::Identical},
           {"fewBlocks", "grid-stride", Outputs::Identical},
           {"shrinkShared", "that is used", Outputs::Identical},
           {"fastMath", "__expf", Outputs::Close},
           {"coarsenThreads", "16 neighbouring", Outputs::Identical},
           {"specialiseDivisor", "constant", Outputs::Identical},
           {"idleLoop", "break out", Outputs::Identical},
           {"toldItsItems", "with Items = 50", Outputs::Identical},
       }) {
    const std::optional<Speedup> Gain = gainOf(Each.Kernel, Each.Advice);
    EXPECT_TRUE(Gain && Gain->Agreement == Each.Expected)
        << Each.Kernel << ", " << Each.Advice << ": " << describe(Each.Kernel);
  }
}

TEST_F(EndToEnd, ATwinThatFaultsOrHangsCostsOnlyItsOwnPrediction) {
  for (const char *Name : {"fragile<true>", "fragile<false>"}) {
    const std::vector<Finding> &Findings = kernel(Name).Findings;
    const auto Lost = std::ranges::find(Findings, "small-grid", &Finding::Rule);
    ASSERT_NE(Lost, Findings.end()) << Name;
    EXPECT_FALSE(Lost->Gain) << Name;
    EXPECT_NE(Lost->Alternatives.at(0).Failure, "") << Name;

    // Its rule comes later, so this was timed by the worker that took over.
    EXPECT_TRUE(gainOf(Name, "__expf")) << describe(Name);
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
  EXPECT_GE(Results.Peaks.value().Dram, 0.95 * Results.Peaks.value().Copy.value());
  EXPECT_LE(Results.Peaks.value().Dram, Results.Gpu.value().TheoreticalDramGBs);
}

} // namespace
} // namespace gpuopt
