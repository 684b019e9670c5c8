#include "cli/repair/Choice.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {
using testing::ElementsAre;

/// Puts Text at the start of a line of ten bytes.
SourceEdit editOn(unsigned Line, std::string Text) {
  return {.Replacements = {{.Start = {"/project/a.cu", Line, 1},
                            .EndLine = Line,
                            .EndColumn = 2,
                            .Offset = uint64_t{10} * Line,
                            .Length = 1,
                            .Text = std::move(Text)}}};
}

Speedup gain(double Value) { return {Value, Value * 0.98, Value * 1.02}; }

Finding timed(const std::string &Advice, double Gain, std::optional<SourceEdit> Edit) {
  return {.Advice = Advice, .Gain = gain(Gain), .Edit = std::move(Edit)};
}

/// The text of each edit that is made.
std::vector<std::string> madeOf(const Analysis &Report, bool Unsafe = false) {
  std::vector<std::string> Texts;
  for (const Offer &Fix : timedChoice(Report, Unsafe, [](const Offer &) { return true; }))
    if (Fix.Refusal.empty()) {
      Texts.emplace_back();
      for (const Replacement &Each : Fix.Edit->Replacements)
        Texts.back() += Each.Text;
    }
  return Texts;
}

Analysis threeFindings() {
  return {
      .Kernels = {{.Findings = {timed("best", 3, editOn(1, "a")), timed("next", 2, editOn(2, "b")),
                                timed("useless", 1.01, editOn(3, "c"))}}}};
}

TEST(Choice, TakesOnlyWhatWasTimedAsAGain) {
  Analysis Report = threeFindings();
  std::vector<Finding> &Findings = Report.Kernels[0].Findings;
  EXPECT_THAT(madeOf(Report), ElementsAre("a"));
  Findings[0].Gain->From = Basis::Modelled;
  EXPECT_THAT(madeOf(Report, true), ElementsAre("b"));
  Findings[1].Edit->Partial = true;
  EXPECT_THAT(madeOf(Report), testing::IsEmpty());
  EXPECT_THAT(madeOf(Report, true), ElementsAre("b"));
}

TEST(Choice, TakesTheTextOfACombination) {
  Analysis Report = threeFindings();
  Report.Kernels[0].Combined = {{"best", "next"}, gain(4), editOn(1, "both")};
  EXPECT_THAT(madeOf(Report), ElementsAre("both"));
}

TEST(Choice, JoinsAllPartsOfAnOlderCombinationOrNone) {
  Analysis Report = threeFindings();
  Report.Kernels[0].Combined = {{"best", "next"}, gain(4)};
  EXPECT_THAT(madeOf(Report), ElementsAre("ab"));
  Report.Kernels[0].Combined->Advice.emplace_back("one without an edit");
  EXPECT_THAT(madeOf(Report), ElementsAre("a"));
}

TEST(Choice, FallsBackOnAnAlternativeThatHasAnEdit) {
  Analysis Report{.Kernels = {{.Findings = {timed("by hand", 3, std::nullopt)}}}};
  Report.Kernels[0].Findings[0].Alternatives = {
      {.Advice = "slower", .Gain = gain(0.9), .Edit = editOn(1, "a")},
      {.Advice = "local", .Gain = gain(2), .Edit = editOn(1, "b")}};
  EXPECT_THAT(madeOf(Report), ElementsAre("b"));
}

TEST(Choice, GivesSharedCodeOnlyTheEditOfTheHotterKernel) {
  Analysis Report{
      .Kernels = {{.File = "a.cu", .Line = 5, .Findings = {timed("hot", 2, editOn(6, "a"))}},
                  {.File = "a.cu", .Line = 9, .Findings = {timed("cool", 3, editOn(2, "b"))}}}};
  EXPECT_THAT(madeOf(Report), ElementsAre("a", "b"));
  Report.Kernels[0].Source = {{.File = "a.cu", .Line = 2, .InstructionShare = 0.5}};
  EXPECT_THAT(madeOf(Report), ElementsAre("a"));
  // Two instances of a template.
  Report.Kernels[0].Source.clear();
  Report.Kernels[1].Line = 5;
  EXPECT_THAT(madeOf(Report), ElementsAre("a"));
}

TEST(Choice, TakesOnlyTheWinnersOfTune) {
  Analysis Report = threeFindings();
  Report.Program.emplace().Tuning.emplace();
  EXPECT_THAT(madeOf(Report), testing::IsEmpty());
  Report.Kernels[0].Tuning = {.Gain = gain(5), .Edit = editOn(1, "tuned")};
  EXPECT_THAT(madeOf(Report), ElementsAre("tuned"));
  Report.Kernels[0].Tuning->Withdrawn = "the test failed";
  EXPECT_THAT(madeOf(Report), testing::IsEmpty());
}

} // namespace
} // namespace gpuopt
