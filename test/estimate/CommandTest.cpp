#include "model/Analysis.h"
#include "support/Json.h"
#include "support/Subprocess.h"

#include <gmock/gmock.h>

using namespace gpuopt;
using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

namespace {

using Words = std::vector<std::string>;
constexpr const char *Gpuopt = GPUOPT_BINARY_DIR "/bin/gpuopt";
constexpr const char *Kernels = GPUOPT_SOURCE_DIR "/test/estimate/kernels.cu";

Analysis estimated(const Words &Options, const std::string &File = Kernels) {
  Words Command{Gpuopt, "estimate", File, "--format", "json"};
  Command.insert(Command.end(), Options.begin(), Options.end());
  return fromJson<Analysis>(Subprocess(Command).finish(Seconds{300}), "the estimate");
}

std::string refusal(const Words &Options, const std::string &File = Kernels) {
  try {
    estimated(Options, File);
  } catch (const Error &Cause) {
    return Cause.what();
  }
  return "it was not refused";
}

TEST(Estimate, FollowsTheSourceAndMarksEveryFigureModelled) {
  const Analysis Results = estimated({"--gpu", "H200"});
  ASSERT_EQ(Results.Kernels.size(), 2U);
  const KernelReport &Kernel = Results.Kernels[0];
  EXPECT_EQ(Kernel.Launch, (LaunchShape{{64, 512, 1}, {32, 8, 1}}));
  EXPECT_THAT(Kernel.Notes,
              Contains(Field(&Note::Message, HasSubstr("scale=0.5, size.height=2048"))));
  EXPECT_EQ(Kernel.TimeFrom, Basis::Modelled);
  EXPECT_EQ(Kernel.Operations.value().From, Basis::Modelled);
  EXPECT_EQ(Kernel.Operations.value().Fp32, 4096U * 2048);
  EXPECT_THAT(Kernel.Roof.value().Levels,
              testing::Each(Field(&RooflineLevel::From, Basis::Modelled)));
  const Finding &Best = Kernel.Findings.at(0);
  EXPECT_EQ(Best.Rule, "uncoalesced-access");
  EXPECT_EQ(Best.Worthwhile, true);
  EXPECT_EQ(Best.Gain.value().From, Basis::Modelled);
  EXPECT_FALSE(Best.Gain.value().Agreement);
  EXPECT_FALSE(Results.Kernels[1].TimeUs);
  EXPECT_THAT(Results.Kernels[1].Notes, Contains(Field(&Note::Code, "not-estimated")));
}

TEST(Estimate, NamesOnlyTheMissingPartsThatMatter) {
  EXPECT_THAT(refusal({"--gpu", "h200", "-k", "fill"}),
              AllOf(HasSubstr("--grid SHAPE --arg n=NUMBER"), Not(HasSubstr("--block")),
                    Not(HasSubstr("value="))));
}

TEST(Estimate, TakesTheLaunchFromOptionsForACardThatPtxasHasDropped) {
  const Analysis Results = estimated(
      {"--gpu", "v100", "-k", "fill", "--grid", "4", "--arg", "n=1e7", "--", "--use_fast_math"});
  EXPECT_EQ(Results.Kernels.at(0).Findings.at(0).Rule, "small-grid");
  EXPECT_THAT(Results.Notes, AllOf(Contains(Field(&Note::Code, "other-architecture")),
                                   Contains(Field(&Note::Code, "card-not-checked")),
                                   Contains(Field(&Note::Message, HasSubstr("nvcc's")))));
}

TEST(Estimate, RefusesBadOptionsWithTheCause) {
  EXPECT_THAT(refusal({"--gpu", "h900"}), HasSubstr("t4, v100, a100"));
  for (const char *Shape : {"0", "32x", "1x1x1x1", "-4", "32,8", "99999999999"})
    EXPECT_THAT(refusal({"--gpu", "t4", std::string("--block=") + Shape}),
                HasSubstr("takes a shape"));
  for (const char *Value : {"n", "n=", "=1", "n=1k", "n=nan"})
    EXPECT_THAT(refusal({"--gpu", "t4", "--arg", Value}), HasSubstr("a name and a number"));
  EXPECT_THAT(refusal({"--gpu", "t4"}, "absent.cu"), HasSubstr("there is no file absent.cu"));
}

TEST(Estimate, RefusesWhatDoesNotFitTheSource) {
  EXPECT_THAT(refusal({"--gpu", "t4", "-k", "rows"}), HasSubstr("columns and fill"));
  EXPECT_THAT(refusal({"--gpu", "t4", "--arg", "width=1"}), HasSubstr("size.width"));
  EXPECT_THAT(refusal({"--gpu", "t4", "-k", "fill", "--arg", "n=0.5"}), HasSubstr("is an integer"));
  EXPECT_THAT(refusal({"--gpu", "t4", "--block", "64x64"}), HasSubstr("no GPU launches"));
  EXPECT_THAT(refusal({"--gpu", "t4", "--", "-Dsize=+"}), HasSubstr("error:"));
}

} // namespace
