#include "support/LineDiff.h"
#include "toolchain/Patch.h"

#include <gtest/gtest.h>

#include <random>

namespace gpuopt {
namespace {

TEST(LineDiff, ItsReplacementsTurnAnyTextIntoAnyOther) {
  std::mt19937 Random(11);
  const auto Text = [&] {
    std::string Made(Random() % 24, ' ');
    for (char &Letter : Made)
      Letter = "ab\n\n\xe9"[Random() % 5];
    return Made;
  };
  for (int Turn = 0; Turn < 2000; ++Turn) {
    const std::string Before = Text();
    const std::string After = Text();
    ASSERT_EQ(withReplacements(Before, replacementsBetween("f", Before, After)), After) << Before;
  }
}

TEST(LineDiff, ChangesNoLineThatCanStay) {
  EXPECT_EQ(changesBetween(splitLines("a\nb\nc\nd\n"), splitLines("a\nx\ny\nc\n")),
            (std::vector<LineChange>{{1, 2, 1, 3}, {3, 4, 4, 4}}));
}

TEST(Merging, TwoEditsThatAddOneHelperAddItOnce) {
  const auto Adding = [](const std::string &Text) {
    return SourceEdit{{replacementIn("f", "kernels\n", 0, 0, Text)}};
  };
  SourceEdit Whole = Adding("sum\n\n");
  ASSERT_TRUE(merge(Whole, Adding("max\n\nsum\n\n")));
  EXPECT_EQ(withReplacements("kernels\n", Whole.Replacements), "sum\n\nmax\n\nkernels\n");
  EXPECT_FALSE(merge(Whole, Adding("int x;\n")));
}

} // namespace
} // namespace gpuopt
