#include "cli/lint/Baseline.h"
#include "cli/lint/Budgets.h"
#include "cli/lint/Config.h"
#include "support/Paths.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {
using testing::HasSubstr;

template <class Action> std::string errorOf(Action Act) {
  try {
    Act();
  } catch (const Error &Cause) {
    return Cause.what();
  }
  return "no error";
}

std::string configError(const std::string &Text) {
  return errorOf([&] { return Config(Text, "gpuopt.toml"); });
}

TEST(Patterns, StayWithinOneNameUnlessDoubled) {
  EXPECT_TRUE(matchesPattern("src/*.cu", "src/a.cu"));
  EXPECT_FALSE(matchesPattern("src/*.cu", "src/deep/a.cu"));
  EXPECT_TRUE(matchesPattern("src/**/*.cu", "src/a.cu"));
  EXPECT_TRUE(matchesPattern("src/**/*.cu", "src/very/deep/a.cu"));
  EXPECT_TRUE(matchesPattern("./src/", "src/deep/a.cu"));
  EXPECT_FALSE(matchesPattern("src", "src2/a.cu"));
  EXPECT_TRUE(matchesPattern("/home/[old]/a.cu", "/home/[old]/a.cu"));
}

TEST(Config, LaterSectionsWin) {
  const Config Read(R"(
    exclude = ["vendor", "/generated"]
    rules = { all = "warning", bank-conflict = "off" }
    budgets.registers = 64
    [[override]]
    paths = ["hot/*.cu"]
    rules.all = "default"
    budgets.registers = 32
  )",
                    "");
  const Finding Conflict{.Rule = "bank-conflict", .Certain = true};
  const Finding Promotion{.Rule = "double-promotion", .Certain = true};
  EXPECT_EQ(Read.policyFor("a.cu").severityOf(Conflict), Severity::Off);
  EXPECT_EQ(Read.policyFor("a.cu").severityOf(Promotion), Severity::Warning);
  EXPECT_EQ(Read.policyFor("a.cu").Budgets.at("registers"), 64U);
  EXPECT_EQ(Read.policyFor("hot/a.cu").severityOf(Conflict), Severity::Error);
  EXPECT_EQ(Read.policyFor("hot/a.cu").severityOf({.Rule = "bank-conflict"}), Severity::Warning);
  EXPECT_EQ(Read.policyFor("hot/a.cu").Budgets.at("registers"), 32U);
  EXPECT_TRUE(Read.policyFor("lib/vendor/a.cu").Excluded);
  EXPECT_TRUE(Read.policyFor("generated/a.cu").Excluded);
  EXPECT_FALSE(Read.policyFor("lib/generated/a.cu").Excluded);
}

TEST(Config, NamesTheLineAndTheNearestSpelling) {
  EXPECT_EQ(configError("\nexclued = []"),
            "gpuopt.toml:2: unknown key 'exclued'. Did you mean 'exclude'?");
  EXPECT_THAT(configError("rules.uncoalesced = 'off'"), HasSubstr("mean 'uncoalesced-access'"));
  EXPECT_THAT(configError("rules.all = 'warn'"), HasSubstr("mean 'warning'"));
  EXPECT_THAT(configError("budgets.spill_bytes = 0"), HasSubstr("mean 'spill-bytes'"));
  EXPECT_THAT(configError("budgets.registers = -1"), HasSubstr("a whole number"));
  EXPECT_THAT(configError("exclude = 'vendor'"), HasSubstr("a list of patterns"));
  EXPECT_THAT(configError("[[override]]\nrules.all = 'off'"), HasSubstr("expected paths"));
  EXPECT_THAT(configError("version = 2\nnovel = 1"), HasSubstr("a later gpuopt"));
  EXPECT_THAT(configError("a = " + std::string(100'000, '[')), HasSubstr("nested"));
}

TEST(Config, ReadsTheSameFromWindows) {
  const TemporaryFolder Folder;
  const Path Root = realPath(Folder.path());
  writeFile(Root / "gpuopt.toml", "\xEF\xBB\xBF# ours\r\nexclude = [\"déjà vu\"]\r\n");
  Configs Settings(std::nullopt);
  EXPECT_TRUE(Settings.policyFor(Root / "déjà vu/a.cu").Excluded);
  EXPECT_FALSE(Settings.policyFor(Root / "a.cu").Excluded);
}

TEST(Baseline, TellsEqualLinesApartByTheirKernel) {
  const TemporaryFolder Folder;
  const Path Root = realPath(Folder.path());
  const auto At = [&](unsigned Line, size_t Kernel, const char *Code) {
    return GradedFinding{{"bank-conflict", {Root / "a.cu", Line}, Code}, Kernel};
  };
  GateResult Gate{.Checked = {.Kernels = {{"old"}, {"copy"}}}, .Findings = {At(5, 0, "t[x] = 1;")}};
  writeBaseline(Root / "b.json", Gate);
  Gate.Findings = {At(2, 1, "t[x] = 1;"), At(9, 0, "\tt[x]=1; // moved")};
  AcceptedFindings(Root / "b.json").removeFrom(Gate);
  ASSERT_EQ(Gate.Findings.size(), 1U);
  EXPECT_EQ(Gate.Findings[0].Found.Where.Line, 2U);
}

TEST(Baseline, RefusesWhatItCannotRead) {
  const TemporaryFolder Folder;
  const auto ErrorFor = [&](const std::string &Text) {
    writeFile(Folder.path() / "b.json", Text);
    return errorOf([&] { return AcceptedFindings(Folder.path() / "b.json"); });
  };
  EXPECT_EQ(ErrorFor("\xEF\xBB\xBF{\"version\": 1,\r\n\"findings\": []}"), "no error");
  EXPECT_THAT(ErrorFor(""), HasSubstr("cannot be used"));
  EXPECT_THAT(ErrorFor(R"({"version": 2})"), HasSubstr("its version is 2"));
  EXPECT_THAT(ErrorFor(R"({"version": 1, "finding": []})"), HasSubstr("mean 'findings'"));
  EXPECT_THAT(ErrorFor(std::string(100'000, '[')), HasSubstr("nested more than 16"));
}

TEST(Usage, IsNotConfusedByACalledFunction) {
  const UsageTable Table = parseUsage(R"(ptxas info    : Compiling entry function 'k' for 'sm_90'
ptxas info    : Function properties for k
    48 bytes stack frame, 44 bytes spill stores, 60 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 48 bytes cumulative stack size, 4096 bytes smem
ptxas info    : Function properties for helper
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
)");
  ASSERT_EQ(Table.size(), 1U);
  EXPECT_THAT(Table.at("k"), testing::FieldsAre(32, 4096, 48, 44, 60));
}

} // namespace
} // namespace gpuopt
