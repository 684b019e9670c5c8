#include "cli/Foreground.h"
#include "cli/OutputName.h"
#include "cli/Terminal.h"
#include "model/Twin.h"
#include "support/Json.h"
#include "support/Subprocess.h"
#include "support/Symbols.h"

#include <gtest/gtest.h>

#include <csignal>
#include <random>

namespace gpuopt {
namespace {

TEST(Unit, SurvivesPackingAndRejectsEveryTruncation) {
  const std::string Bytes =
      packUnit({{.Source = "é.cu", .Kernels = {{.Symbol = "k"}}}, std::string("B\0C", 3)});
  EXPECT_EQ(unpackUnit(Bytes, "u").Header.Source, "é.cu");
  EXPECT_EQ(unpackUnit(Bytes, "u").Bitcode.size(), 3U);
  for (size_t Length = 0; Length < Bytes.size(); ++Length)
    EXPECT_THROW(unpackUnit(Bytes.substr(0, Length), "u"), Error);
  std::string Newer = Bytes;
  ++Newer[8];
  EXPECT_THROW(unpackUnit(Newer, "u"), Error);
}

TEST(Unit, ReadsAnOlderHeaderThatListsFixIts) {
  const auto Header = fromJson<UnitHeader>(
      R"({"source":"a.cu","fix_its":[{"kind":"pad","subject":"t"}],"file_hashes":{"a.cu":"1"}})",
      "u");
  EXPECT_EQ(Header.FileHashes.at("a.cu"), "1");
}

TEST(Json, DamageIsAnErrorOrAnotherValueAndNeverACrash) {
  const std::string Text =
      toJson(TwinRecipe{.Arguments = {1, 255}, .Rounds = {{SwapAxes{}, StageTile{.Store = 9}}}});
  EXPECT_EQ(toJson(fromJson<TwinRecipe>(Text, "r")), Text);
  EXPECT_THROW(fromJson<TwinRecipe>(R"({"arguments": [256]})", "r"), Error);
  std::mt19937 Random(1);
  unsigned Rejected = 0;
  for (unsigned Trial = 0; Trial < 500; ++Trial) {
    std::string Damaged = Text;
    Damaged[Random() % Text.size()] = static_cast<char>(Random());
    try {
      fromJson<TwinRecipe>(Damaged, "r");
    } catch (const Error &) {
      ++Rejected;
    }
  }
  EXPECT_GT(Rejected, 250U);
}

TEST(Symbols, AreTheSameFromBothCompilers) {
  EXPECT_EQ(portableName("_ZL4fillPf"), portableName("_Z4fillPf"));
  EXPECT_EQ(portableName("_ZL4fillPf__intern__5f3a"),
            portableName("__nv_static_23__18f9b00d_4_r_cu__Z1fPf__Z4fillPf"));
  EXPECT_EQ(portableName("_ZN12_GLOBAL__N_11kEv"), portableName("_ZN20_GLOBAL__N__1a2_a_cu1kEv"));
  EXPECT_EQ(displayName("_Z5scaleIfEvPT_PFvvE"), "scale<float>");
  EXPECT_EQ(displayName("f"), "f");
}

TEST(Subprocess, SaysHowAChildEnded) {
  const auto FailureOf = [](const std::vector<std::string> &Command, double Limit) -> std::string {
    try {
      return Subprocess(Command).finish(Seconds(Limit));
    } catch (const Error &Cause) {
      return Cause.what();
    }
  };
  EXPECT_EQ(FailureOf({"sleep", "60"}, 0.05), "sleep did not finish in time");
  EXPECT_EQ(FailureOf({"sh", "-c", "kill -KILL $$"}, 60), "sh crashed (Killed)");
  EXPECT_EQ(FailureOf({"sh", "-c", "echo why >&2; exit 3"}, 60), "why");
  EXPECT_EQ(Subprocess({"cat"}).ask("one line", Seconds(60)), "one line");
}

TEST(Subprocess, ALongQuestionNeitherOutlastsItsLimitNorBlocksTheAnswer) {
  const std::string Long(8 << 20, 'x');
  EXPECT_THROW(Subprocess({"sleep", "600"}).ask(Long, Seconds(0.05)), Error);
  EXPECT_TRUE(Subprocess({"cat"}).ask(Long, Seconds(60)) == Long);
}

TEST(Foreground, LeavesSigpipeFatalForTheNextCommand) {
  std::signal(SIGPIPE, SIG_DFL);
  EXPECT_EQ(runInForeground({"true"}, {}), 0);
  EXPECT_EQ(runInForeground({"sh", "-c", "kill -PIPE $$"}, {}), 128 + SIGPIPE);
}

TEST(ShellWord, IsReadBackByAShell) {
  const std::string Text = "a b'c\"$(d)`e`\\\n*";
  EXPECT_EQ(Subprocess({"sh", "-c", "printf %s " + shellWord(Text)}).finish(Seconds(60)), Text);
}

TEST(OutputName, ExpandsAsNcuDoes) {
  setenv("GPUOPT_TEST_RANK", "3", 1);
  EXPECT_EQ(expandOutputName("out-%q{GPUOPT_TEST_RANK}-%%-%p"),
            "out-3-%-" + std::to_string(getpid()));
  EXPECT_THROW(expandOutputName("%x"), Error);
  EXPECT_THROW(expandOutputName("%q{OPEN"), Error);
}

} // namespace
} // namespace gpuopt
