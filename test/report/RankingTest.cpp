// Which fixes are listed, what they add up to, and each kernel's verdict.
#include "report/DistinctNames.h"
#include "report/Verdicts.h"
#include "report/Views.h"
#include "test/report/Samples.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Finding fixAt(unsigned Line, const std::string &Advice, double Gain) {
  const Replacement Change{.Start = {"/project/a.cu", Line},
                           .Offset = 10 * uint64_t{Line},
                           .Length = 10,
                           .Text = Advice};
  return {.Rule = "rule",
          .Where = {"a.cu", Line, 1},
          .Advice = Advice,
          .Gain = Speedup{Gain, Gain, Gain},
          .Worthwhile = true,
          .Edit = SourceEdit{.Replacements = {Change}, .Diff = "+++ b/a.cu\n+" + Advice}};
}

Analysis runOf(const std::vector<std::vector<Finding>> &Findings) {
  Analysis Results{.Program = ProgramReport{}};
  for (const std::vector<Finding> &Own : Findings)
    Results.Kernels.push_back({.Name = "k" + std::to_string(Results.Kernels.size()),
                               .File = "a.cu",
                               .Share = 1.0 / static_cast<double>(Findings.size()),
                               .Findings = Own});
  return Results;
}

TEST(Ranking, CountsOneFixForEachKernelAndNoneThatClash) {
  Analysis Results =
      runOf({{fixAt(1, "a", 4), fixAt(2, "b", 2)}, {fixAt(1, "c", 3), fixAt(3, "d", 2)}});
  addVerdicts(Results);
  const Ranking Findings(Results);
  ASSERT_EQ(Findings.Worthwhile.size(), 2U);
  EXPECT_EQ(Findings.Worthwhile[1].Found->Advice, "d");
  EXPECT_EQ(Findings.Overlapping.size(), 2U);
  EXPECT_DOUBLE_EQ(Results.Program->Speedup.value(), 1 / (0.5 / 4 + 0.5 / 2));
}

TEST(Ranking, GivesTheInstancesOfATemplateOneEntry) {
  const Finding Untimed{.Rule = "rule", .Where = {"a.cu", 1, 1}, .Advice = "mend it"};
  const Analysis Results = runOf({{fixAt(1, "a", 4)}, {fixAt(1, "a", 2)}, {Untimed}, {}});
  const Ranking Findings(Results);
  ASSERT_EQ(Findings.Worthwhile.size(), 1U);
  EXPECT_EQ(Findings.Worthwhile[0].Others.size(), 2U);
  EXPECT_TRUE(Findings.WithoutFigure.empty());
  EXPECT_DOUBLE_EQ(Findings.Worthwhile[0].ProgramSpeedup.value(), 4 / (0.25 + 0.5 + 2));
}

TEST(Ranking, GivesNoFigureForSharesThatExceedTheWhole) {
  Analysis Results = runOf({{fixAt(1, "a", 4)}, {fixAt(1, "a", 4)}});
  Results.Kernels[0].Share = Results.Kernels[1].Share = 0.9;
  EXPECT_FALSE(Ranking(Results).ProgramSpeedup);
}

TEST(Ranking, AdvisesNothingOfAnEditThatWasTakenBack) {
  Analysis Results = runOf({{fixAt(1, "a", 4)}});
  Results.Kernels[0].Tuning = {.Steps = {{.Advice = "a"}}, .Withdrawn = "the test failed"};
  addVerdicts(Results);
  EXPECT_NE(Results.Kernels[0].Verdict, KernelVerdict::Fixable);
  EXPECT_THAT(textReport(Results, Colour::Off),
              AllOf(HasSubstr("FAILED"), HasSubstr("the test failed"), Not(HasSubstr("4.00x"))));
}

TEST(Ranking, CallsNoFixWorthMakingThatTheProgramWouldNotNotice) {
  Analysis Results = runOf({{}, {fixAt(1, "a", 4)}});
  Results.Kernels[1].Line = 1;
  Results.Kernels[1].Share = 0.001;
  addVerdicts(Results);
  EXPECT_TRUE(Ranking(Results).Worthwhile.empty());
  EXPECT_EQ(Ranking(Results).NotWorthFixing.size(), 1U);
}

TEST(Ranking, PointsAtTheLaunchThatAFixChanges) {
  Finding Found = fixAt(40, "k<<<1, 64>>>();", 2);
  Found.Where = {"a.cu", 4};
  Found.Edit->Launch = LaunchShape{};
  Analysis Results = runOf({{Found}});
  Results.Kernels[0].Line = 4;
  EXPECT_EQ(Ranking(Results).Worthwhile.at(0).Found->Where, (Location{"a.cu", 40}));
}

TEST(Verdicts, NameTheRoomTheRoofOrTheCause) {
  Analysis Results = runOf({{}, {}, {}, {}});
  Results.Kernels[0].Roof = {.Bound = "dram", .Utilisation = 0.88};
  Results.Kernels[1].Roof = {.Bound = "latency", .Utilisation = 0.25};
  Results.Kernels[1].Replay = {.ControlUs = 1};
  Results.Kernels[1].Stalls = {{"a.cu", 9, 0.68, "barrier"}};
  Results.Kernels[2].Notes = {{"scan-failed", "Clang cannot read a.cu: error\nmore"}};
  addVerdicts(Results);
  EXPECT_THAT(Results.Kernels[0].VerdictText, HasSubstr("at its roof, with 88% of the DRAM roof"));
  EXPECT_THAT(
      Results.Kernels[1].VerdictText,
      AllOf(HasSubstr("up to 4.00x"), HasSubstr("a.cu:9 has 68%"), HasSubstr("other warps")));
  EXPECT_THAT(Results.Kernels[2].VerdictText, HasSubstr("cannot read a.cu: error. Its note"));
  EXPECT_EQ(headline(Results, Ranking(Results)),
            "No fix is worth making: 1 kernel is at its roof, 1 kernel has room left, 2 were not "
            "analysed. 50% of the time in kernels was analysed");
}

TEST(Verdicts, PromiseNoHundredfoldGainToAKernelOfAMicrosecond) {
  Analysis Results = runOf({{}});
  Results.Kernels[0].TimeUs = 1.3;
  Results.Kernels[0].Roof = {.Bound = "latency", .Utilisation = 0.001};
  Results.Kernels[0].Replay = {.ControlUs = 1.3};
  addVerdicts(Results);
  EXPECT_THAT(Results.Kernels[0].VerdictText,
              AllOf(HasSubstr("cost of any launch"), Not(HasSubstr("to gain"))));
}

TEST(DistinctNames, KeepWhatDiffers) {
  const auto NamesOf = [](const std::vector<std::string> &Whole, size_t MaxBytes) {
    Analysis Results;
    for (const std::string &Name : Whole)
      Results.Kernels.push_back({.Name = Name});
    return distinctNames(Results, MaxBytes);
  };
  const auto Instance = [](const std::string &Size, const std::string &Type) {
    return "app::fold<app::Long<int, int>, app::Tile<" + Size + ", 4, app::Rows>, char, " + Type +
           ">";
  };
  const std::vector Whole{Instance("16", "float"), Instance("32", "float"),
                          Instance("32", "double")};
  EXPECT_THAT(NamesOf(Whole, 50), ElementsAre("fold<..., Tile<16, ...>, ..., float>",
                                              "fold<..., Tile<32, ...>, ..., float>",
                                              "fold<..., Tile<32, ...>, ..., double>"));
  EXPECT_EQ(NamesOf(Whole, 24).at(2), "fold<...32, double>");
  const std::string Launcher =
      "library::launch_from_local_memory<library::For<main::{lambda(int, int)#";
  EXPECT_EQ(NamesOf({Launcher + "1}> >", Launcher + "2}> >"}, 30).at(1),
            "launch...ry<...main::lambda#2>");
  EXPECT_THAT(NamesOf({"f<int>", "f<int>", "operator<"}, 50),
              ElementsAre("f<int>", "f<int> #2", "operator<"));
}

} // namespace
} // namespace gpuopt
