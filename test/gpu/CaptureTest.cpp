// Runs ways.cu under the real command, on a real GPU.
#include "test/gpu/Harness.h"

namespace gpuopt {
namespace {

constexpr std::string_view Ways = "ways";

struct Capture : OnGpu<Ways> {

  static void expectMatchingControl(const char *Kernel) {
    EXPECT_EQ(kernel(Kernel).Replay.value_or(ReplayCheck{}).ControlOutputs, Outputs::Identical)
        << describe(Kernel);
  }
};

TEST_F(Capture, TheProgramsOutputIsItsOwn) { expectOwnOutput(); }

TEST_F(Capture, TexturesAndSurfacesReplay) {
  for (const char *Kernel : {"fromArray", "fromLinear", "fromStoredHandle", "toSurface"})
    expectMatchingControl(Kernel);
}

TEST_F(Capture, WhatATwinWritesToASurfaceIsCompared) {
  const std::vector<Finding> &Findings = kernel("toSurface").Findings;
  const auto Found = std::ranges::find(Findings, "double-promotion", &Finding::Rule);
  ASSERT_TRUE(Found != Findings.end() && Found->Gain) << describe("toSurface");
  EXPECT_EQ(Found->Gain->Agreement, Outputs::Close);
}

TEST_F(Capture, TheKernelsOfAGraphReplay) {
  for (const char *Kernel : {"firstNode", "secondNode", "inGraphMemory"}) {
    expectMatchingControl(Kernel);
    EXPECT_EQ(kernel(Kernel).Launches, 5U);
  }
  EXPECT_EQ(std::ranges::count(kernel("inGraphMemory").Notes, "graph-memory", &Note::Code), 1);
}

TEST_F(Capture, ACooperativeLaunchThatFillsTheCardIsCounted) {
  expectMatchingControl("fillsTheCard");
  EXPECT_NEAR(kernel("fillsTheCard").Operations.value_or(Counts{}).Fp32, 512 * 512,
              0.05 * 512 * 512)
      << describe("fillsTheCard");
}

TEST_F(Capture, AnNvtxRangeChoosesTheKernels) {
  const TemporaryFolder Scratch;
  const std::string Prefix = environmentVariable("GPUOPT_PREFIX").value_or(GPUOPT_BINARY_DIR);
  Subprocess({Prefix + "/bin/gpuopt", "run", "-o", Scratch.path(), "--counters", "off",
              "--nvtx-include", "together", "--", program()})
      .finish(Limit);
  const auto Chosen = readJson<Analysis>(Scratch.path() / "report.json");
  ASSERT_EQ(Chosen.Kernels.size(), 1U);
  EXPECT_EQ(Chosen.Kernels[0].Name, "fillsTheCard");
}

} // namespace
} // namespace gpuopt
