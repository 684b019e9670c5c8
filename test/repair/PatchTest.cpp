#include "toolchain/Patch.h"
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

} // namespace
} // namespace gpuopt
