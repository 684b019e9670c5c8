// The rules and the roofline, on the facts and evidence of pairs that ran on an NVIDIA H200.
// `gpuopt run --keep` writes such files.
#include "analyzers/Roofline.h"
#include "rules/Rules.h"
#include "support/Json.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace gpuopt {
namespace {

Dossier recorded(const std::string &Pair) {
  return readJson<Dossier>(GPUOPT_SOURCE_DIR "/test/data/evidence/" + Pair + ".json");
}

/// "RULE:LINE" for each finding that stands without a twin.
std::vector<std::string> findingsOf(const std::string &Pair) {
  const Dossier Kernel = recorded(Pair);
  std::vector<std::string> Found;
  for (const Diagnosis &Each : judge(Kernel.Known, Kernel.Measured))
    if (!Each.NeedsTrial)
      Found.push_back(Each.Found.Rule + ":" + std::to_string(Each.Found.Where.Line));
  return Found;
}

TEST(RecordedEvidence, EachPairGetsItsOwnRuleAndNoOther) {
  using List = std::vector<std::string>;
  EXPECT_EQ(findingsOf("matrix-product"), List{"uncoalesced-access:9"});
  EXPECT_EQ(findingsOf("odd-even"), List{"branch-divergence:7"});
  EXPECT_EQ(findingsOf("global-histogram"), List{"atomic-contention:11"});
  EXPECT_EQ(findingsOf("spilled-moments"), List{"local-memory:7"});
  EXPECT_EQ(findingsOf("tiny-blocks"), List{"low-occupancy:4"});
  EXPECT_EQ(findingsOf("potential"), List{});
}

TEST(RecordedEvidence, AProductOfTwoMatricesIsCountedExactlyAndBoundByL1) {
  const Evidence Measured = recorded("matrix-product").Measured;
  EXPECT_EQ(Measured.Counted.value().Operations.Fp32, uint64_t{2} * 2048 * 2048 * 2048);
  EXPECT_EQ(rooflineOf(Measured).value().Bound, "l1");
}

TEST(RecordedEvidence, RemovingWorkIsNeverModelledAsALoss) {
  Evidence Measured = recorded("matrix-product").Measured;
  const RemovedCost Little{.L2Bytes = 1};
  Measured.Counted.value().FootprintBytes = 1000 * Measured.Counted.value().L2Bytes;
  EXPECT_GE(modelledGain(Measured, Little).value().Low, 1);
  Measured.TimeUs /= 10;
  EXPECT_GE(modelledGain(Measured, Little).value().Low, 1);
}

TEST(RecordedEvidence, PointersThatAreEqualAreNotCalledDisjoint) {
  Dossier Kernel = recorded("global-accumulator");
  EXPECT_EQ(findRedundantAccesses(KernelView(Kernel.Known, Kernel.Measured)).size(), 1U);
  std::vector<uint8_t> &Arguments = Kernel.Measured.Input.Arguments;
  std::copy_n(&Arguments[16], 8, Arguments.begin());
  std::copy_n(&Arguments[16], 8, &Arguments[8]);
  EXPECT_TRUE(findRedundantAccesses(KernelView(Kernel.Known, Kernel.Measured)).empty());
}

} // namespace
} // namespace gpuopt
