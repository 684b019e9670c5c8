#include "report/Quantities.h"
#include "report/UserText.h"

#include <gtest/gtest.h>

namespace gpuopt {
namespace {

TEST(UserText, KeepsGoodTextAndNamesTheRest) {
  EXPECT_EQ(printable("größe 行列"), "größe 行列");
  EXPECT_EQ(printable("a\nb\x7f"), "a<U+000A>b<U+007F>");
  EXPECT_EQ(printable("\xc2\x9b"), "<U+009B>") << "the one-character form of ESC [";
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "<U+202E>") << "right-to-left override";
  EXPECT_EQ(printable("\xc0\x9b"), "<C0><9B>") << "overlong";
  EXPECT_EQ(printable("\xed\xa0\x80"), "<ED><A0><80>") << "surrogate";
  EXPECT_EQ(printable("\xe8\xa1"), "<E8><A1>") << "truncated";
}

TEST(UserText, CountsColumnsInAnyLocale) {
  EXPECT_EQ(displayWidth("e\u0301"), 1U);
  EXPECT_EQ(displayWidth("\u2705\U0001F600"), 4U);
  EXPECT_EQ(characterCount("行\xff"), 2U);
}

TEST(UserText, AbbreviatesBetweenCharacters) {
  const std::string Name = "行列行列行列行列行列";
  EXPECT_EQ(abbreviate(Name, Name.size()), Name);
  for (size_t Limit = 3; Limit < Name.size(); ++Limit) {
    const std::string Short = abbreviate(Name, Limit);
    EXPECT_LE(Short.size(), Limit);
    EXPECT_EQ(printable(Short), Short);
  }
}

TEST(UserText, FindsTheTokenAtAByteColumn) {
  const Excerpt Line = excerptOf("/*é行*/ x = 0.5f;\r\n", 15);
  EXPECT_EQ(Line.Token, "0.5f");
  EXPECT_EQ(Line.After, ";");
  EXPECT_EQ(displayWidth(Line.Before), 12U);
  EXPECT_EQ(excerptOf("short", 99).Before, "short");
  EXPECT_EQ(excerptOf("short", 99).Token, "");
}

TEST(UserText, ShowsOnlyTheSurroundingsInALongLine) {
  const Excerpt Line = excerptOf(std::string(9000, '(') + "here" + std::string(9000, ')'), 9001);
  EXPECT_EQ(Line.Token, "here");
  EXPECT_LT(Line.Before.size() + Line.After.size(), 200U);
}

TEST(Quantities, RoundIntoTheNextUnit) {
  EXPECT_EQ(formatTime(999.4), "999 us");
  EXPECT_EQ(formatTime(999.6), "1 ms");
  EXPECT_EQ(formatTime(3.6e9), "3600 s");
  EXPECT_EQ(formatScaled(999.7e6, "B"), "1 GB");
  EXPECT_EQ(formatRatio(9.996), "10.0x");
  EXPECT_EQ(formatRate(4280, "B"), "4.28 TB/s");
  EXPECT_EQ(formatCapacity(4224), "4224 B");
}

TEST(Quantities, NeverShowASmallShareAsZero) {
  EXPECT_EQ(formatPercent(0.00002), "<0.1%");
  EXPECT_EQ(formatOverall(1.0018), "1.002x");
  EXPECT_EQ(formatPercent(0.004), "0.4%");
  EXPECT_EQ(formatPercent(0.996), "99.6%");
}

} // namespace
} // namespace gpuopt
