// Costs by line and pictures of warps. The evidence was recorded on an NVIDIA H200.
#include "analyzers/LineCosts.h"
#include "analyzers/Stalls.h"
#include "engine/Sources.h"
#include "engine/WarpPictures.h"
#include "rules/Rules.h"
#include "support/Json.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {

Dossier recorded(const std::string &Pair) {
  return readJson<Dossier>(GPUOPT_SOURCE_DIR "/test/data/evidence/" + Pair + ".json");
}

TEST(LineCosts, AddUpToTheHardwaresSectors) {
  const auto [Known, Measured] = recorded("matrix-product");
  const std::vector<SourceCost> Lines = costsByLine(Known, Measured.Counted.value());
  ASSERT_EQ(Lines.size(), 2U);
  EXPECT_EQ(Lines[0].Line, 9U);
  EXPECT_EQ(Lines[0].GlobalSectors, Measured.Hardware.value().LoadSectors);
  EXPECT_EQ(Lines[1].GlobalSectors, Measured.Hardware.value().StoreSectors);
  EXPECT_FALSE(Lines[0].SharedWavefronts);
}

TEST(LineCosts, AreQuotedWithTheirStallsAndTheLinesBetween) {
  const auto [Known, Measured] = recorded("matrix-product");
  const std::string File = GPUOPT_SOURCE_DIR "/bench/pairs/matrix-product.cu";
  Analysis Results{.Kernels = {{.File = File, .Line = 4}}};
  KernelReport &Kernel = Results.Kernels[0];
  costOfLine(Kernel.Source, File, 9).GlobalSectors = 1;
  addStalls({{File, 9, "wait", 1}, {File, 9, "lg_throttle", 2}, {File, 25, "drain", 1}}, Kernel);
  quoteSources(Results);
  std::vector<unsigned> Numbers;
  for (const SourceCost &Line : Kernel.Source)
    Numbers.push_back(Line.Line);
  ASSERT_THAT(Numbers, testing::ElementsAre(4, 5, 6, 7, 8, 9, 25));
  EXPECT_THAT(Kernel.Source[0].Text, testing::HasSubstr("__global__ void before"));
  EXPECT_EQ(Kernel.Source[5].GlobalSectors, 1);
  EXPECT_EQ(Kernel.Source[5].StallShare, 0.75);
  EXPECT_EQ(Kernel.Source[5].StallReason, "lg_throttle");

  Kernel.Source[0].Text = "as it was measured";
  quoteSources(Results);
  EXPECT_EQ(Kernel.Source[0].Text, "as it was measured");
}

TEST(WarpPictures, ShowTheWarpThatWasCounted) {
  const auto [Known, Measured] = recorded("matrix-product");
  const KernelView Kernel(Known, Measured);
  const Diagnosis Found = judge(Known, Measured).at(0);
  const WarpPicture Warp = pictureOf(Kernel, Found).value();
  EXPECT_EQ(Warp.Space, "global");
  EXPECT_EQ(Warp.Before.Cost, 32U);
  EXPECT_EQ(Warp.Before.Offsets.at(31) - Warp.Before.Offsets.at(30), 2048 * 4);
  EXPECT_LT(Warp.Before.Offsets.at(0), 128);

  EXPECT_FALSE(pictureAfter(Kernel, Found, Known, {.Launch = Measured.Input.Launch}))
      << "nothing was mended";
  // In a block that is one thread wide, a warp lies along y, and all its lanes read one element.
  EXPECT_EQ(
      pictureAfter(Kernel, Found, Known, {.Launch = {{2048, 8, 1}, {1, 256, 1}}}).value().Cost, 1U);

  Facts Widened = Known;
  for (Access &At : Widened.Accesses)
    At.Bytes = 16;
  const LaneMap Wide =
      pictureAfter(Kernel, Found, Widened, {.Launch = Measured.Input.Launch}).value();
  EXPECT_EQ(Wide.Bytes, 16U);
  EXPECT_EQ(Wide.Cost, 32U);
}

TEST(WarpPictures, AreOnlyForSectorsAndBanks) {
  const auto [Known, Measured] = recorded("global-histogram");
  EXPECT_FALSE(pictureOf(KernelView(Known, Measured), judge(Known, Measured).at(0)));
}

} // namespace
} // namespace gpuopt
