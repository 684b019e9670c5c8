#include "toolchain/Patch.h"
#include "cli/repair/Choice.h"
#include "support/Subprocess.h"

#include <gmock/gmock.h>

#include <random>

namespace gpuopt {
namespace {

SourceEdit editAt(uint64_t Offset, uint64_t Length, std::string Text) {
  return {.Replacements = {
              {.Start = {"f"}, .Offset = Offset, .Length = Length, .Text = std::move(Text)}}};
}

TEST(Patch, MergesRepeatsAndRefusesClashes) {
  SourceEdit Whole = editAt(4, 3, "x");
  EXPECT_TRUE(merge(Whole, editAt(4, 3, "x")));
  EXPECT_TRUE(merge(Whole, editAt(4, 0, "(")));
  EXPECT_TRUE(merge(Whole, editAt(7, 0, ")")));
  EXPECT_FALSE(merge(Whole, editAt(4, 3, "y")));
  EXPECT_FALSE(merge(Whole, editAt(5, 0, "y")));
  EXPECT_FALSE(merge(Whole, editAt(7, 0, "]")));
  EXPECT_THAT(Whole.Replacements, testing::SizeIs(3));
}

TEST(Patch, RefusesAnEditThatDoesNotFitItsFile) {
  const TemporaryFolder Scratch;
  const std::string File = Scratch.path() / "f";
  writeFile(File, "abc");
  SourceEdit Edit{{{.Start = {File}, .Offset = 2, .Length = UINT64_MAX}}, {{File, hashOf("abc")}}};
  EXPECT_THROW(changesOf(Edit), Error);
  Edit.Replacements[0].Length = 1;
  EXPECT_EQ(changesOf(Edit).at(0).After, "ab");
  writeFile(File, "abd");
  EXPECT_THROW(changesOf(Edit), Error);
}

TEST(Patch, GitMakesTheSameFilesOfTheDiff) {
  std::mt19937 Random(7);
  const auto TextOf = [&](size_t Pieces) {
    constexpr std::array Choices{"a", "bc", " ", "\n", "\n", "\r\n", "\xE9", "--- "};
    std::string Text;
    while (Pieces-- > 0)
      Text += Choices.at(Random() % Choices.size());
    return Text;
  };
  const TemporaryFolder Scratch;
  SourceEdit Edit;
  for (int Number = 0; Number < 300; ++Number) {
    const std::string File =
        Scratch.path() /
        (std::to_string(Number) + std::array{".cu", " b.cu", "\"\t.cu"}.at(Number % 3));
    const std::string Text = TextOf(20 + Random() % 150);
    writeFile(File, Text);
    Edit.FileHashes[File] = hashOf(Text);
    for (uint64_t At = Random() % 10; At + 3 <= Text.size(); At += 4 + Random() % 60)
      Edit.Replacements.push_back({.Start = {File},
                                   .Offset = At,
                                   .Length = Random() % 4,
                                   .Text = "X" + TextOf(Random() % 3)});
  }
  const std::vector<ChangedFile> Changes = changesOf(Edit);
  writeFile(Scratch.path() / "patch", unifiedDiff(Changes, folderFor(Changes), 3));
  Subprocess({"git", "-C", Scratch.path(), "apply", "--whitespace=nowarn", "patch"})
      .finish(Seconds(60));
  for (const ChangedFile &Each : Changes)
    ASSERT_EQ(readFile(Each.File), Each.After) << Each.File;
}

Finding timed(const std::string &Advice, double Gain, std::optional<SourceEdit> Edit) {
  return {
      .Advice = Advice, .Gain = Speedup{Gain, Gain * 0.98, Gain * 1.02}, .Edit = std::move(Edit)};
}

std::vector<std::string> madeOf(const KernelReport &Kernel, bool Unsafe = false) {
  std::vector<std::string> Advice;
  for (const Offer &Fix : timedChoice(Kernel, Unsafe))
    if (Fix.Refusal.empty())
      Advice.push_back(Fix.Advice);
  return Advice;
}

TEST(Choice, TakesOnlyWhatWasTimedAsAGain) {
  KernelReport Kernel{.Findings = {timed("best", 3, editAt(0, 1, "a")),
                                   timed("next", 2, editAt(2, 1, "b")),
                                   timed("useless", 1.01, editAt(4, 1, "c"))}};
  EXPECT_THAT(madeOf(Kernel), testing::ElementsAre("best"));
  Kernel.Combined = {{"best", "next"}};
  EXPECT_THAT(madeOf(Kernel), testing::ElementsAre("best", "next"));
  Kernel.Findings[0].Gain->From = Basis::Modelled;
  EXPECT_THAT(madeOf(Kernel, true), testing::ElementsAre("next"));
  Kernel.Findings[1].Edit->Partial = true;
  EXPECT_THAT(madeOf(Kernel), testing::IsEmpty());
  EXPECT_THAT(madeOf(Kernel, true), testing::ElementsAre("next"));
}

TEST(Choice, FallsBackOnAnAlternativeThatHasAnEdit) {
  KernelReport Kernel{.Findings = {timed("by hand", 3, std::nullopt)}};
  Kernel.Findings[0].Alternatives = {
      {.Advice = "slower", .Gain = Speedup{0.9}, .Edit = editAt(0, 1, "a")},
      {.Advice = "local", .Gain = Speedup{2, 2, 2}, .Edit = editAt(0, 1, "b")}};
  EXPECT_THAT(madeOf(Kernel), testing::ElementsAre("local"));
}

} // namespace
} // namespace gpuopt
