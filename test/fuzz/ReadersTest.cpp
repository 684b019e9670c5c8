/// What damage may do to each stored format: a clear error or the right figures, and nothing else.
#include "cli/lint/Baseline.h"
#include "model/Recording.h"
#include "model/Unit.h"
#include "test/fuzz/ScratchRun.h"
#include "toolchain/CompileCommands.h"

#include <gmock/gmock.h>

#include <random>

namespace gpuopt::fuzz {
namespace {
using testing::HasSubstr;

/// Each is of another length, and lacks more than white space.
std::vector<std::string> cutsOf(const std::string &Whole) {
  std::vector<std::string> Cuts;
  for (size_t Length = 0; Length <= Whole.find_last_not_of('\n'); ++Length)
    Cuts.push_back(Whole.substr(0, Length));
  return Cuts;
}

/// One for each byte.
std::vector<std::string> flipsOf(const std::string &Whole) {
  std::mt19937 Random(1);
  std::vector<std::string> Flips(Whole.size(), Whole);
  for (size_t At = 0; At < Whole.size(); ++At)
    Flips[At][At] ^= 1 + Random() % 255;
  return Flips;
}

auto refusalNaming(const std::string &File) {
  return testing::ThrowsMessage<Error>(HasSubstr(File));
}

std::string seed(const char *Name) {
  return readFile(Path(GPUOPT_SOURCE_DIR "/test/fuzz/seeds") / Name);
}

class DamagedRun : public testing::Test, protected ScratchRun {
protected:
  std::string whole(const char *File) const { return readFile(folder() / File); }

  ProcessRecord readWith(const char *File, const std::string &Content) const {
    writeFile(folder() / File, Content);
    return readProcess(folder());
  }

  static std::vector<double> timesOf(const ProcessRecord &Process) {
    std::vector<double> Times{Process.CopyUs, Process.SpanUs.value_or(-1)};
    for (const KernelRecord &Kernel : Process.Kernels)
      for (const ShapeTimes &Shape : Kernel.Shapes)
        Times.insert(Times.end(), {1.0 * Shape.Launches, Shape.TotalUs, Shape.MedianUs});
    return Times;
  }
};

TEST_F(DamagedRun, IsRefusedForEveryCutAndEveryChangedByte) {
  for (const char *File : {layout::JournalFile, layout::TimelineFile, CapsuleFile}) {
    const std::string Whole = whole(File);
    for (const auto Damage : {cutsOf, flipsOf})
      for (const std::string &Content : Damage(Whole))
        EXPECT_THAT([&] { readWith(File, Content); }, refusalNaming(File));
    EXPECT_NO_THROW(readWith(File, Whole));
  }
}

TEST_F(DamagedRun, KeepsItsTimesOrIsRefusedWhateverHappensToItsHeader) {
  const std::string Whole = whole(layout::HeaderFile);
  const std::vector<double> Times = timesOf(readProcess(folder()));
  for (const std::string &Content : cutsOf(Whole))
    EXPECT_THAT([&] { readWith(layout::HeaderFile, Content); }, refusalNaming(layout::HeaderFile));
  for (const std::string &Content : flipsOf(Whole)) {
    try {
      EXPECT_EQ(timesOf(readWith(layout::HeaderFile, Content)), Times) << Content;
    } catch (const Error &Refusal) {
      EXPECT_THAT(Refusal.what(), HasSubstr(folder().string()));
    }
  }
}

TEST_F(DamagedRun, CountsExactlyTheWholeEventsAfterAKill) {
  forgetSizes();
  for (const std::string &Content : cutsOf(whole(layout::TimelineFile))) {
    double KernelUs = 0;
    for (size_t At = 0; At + sizeof(layout::Event) <= Content.size(); At += sizeof(layout::Event)) {
      layout::Event Work;
      Content.copy(reinterpret_cast<char *>(&Work), sizeof Work, At);
      KernelUs += Work.isKernel() ? (Work.EndNs - Work.StartNs) / 1e3 : 0;
    }
    const ProcessRecord Process = readWith(layout::TimelineFile, Content);
    const std::vector<ShapeTimes> &Shapes = Process.Kernels.at(0).Shapes;
    EXPECT_NEAR(Shapes.empty() ? 0 : Shapes[0].TotalUs, KernelUs, 1e-9);
    EXPECT_THAT(Process.Notes,
                testing::Contains(testing::Field(&Note::Code, "unfinished-recording")));
  }
}

TEST_F(DamagedRun, ReadsAJournalThatAKillHasCutAnywhere) {
  forgetSizes();
  writeFile(folder() / layout::TimelineFile, "");
  for (const std::string &Content : cutsOf(whole(layout::JournalFile))) {
    EXPECT_NO_THROW(readWith(layout::JournalFile, Content));
    EXPECT_EQ(std::ssize(layout::readJournal(folder(), {})), std::ranges::count(Content, '\n'));
  }
}

TEST(DamagedUnit, IsRefusedForEveryCutAndEveryChangeToItsSizes) {
  const std::string Whole = seed("unit/recorded");
  for (const std::string &Content : cutsOf(Whole))
    EXPECT_THAT([&] { unpackUnit(Content, "a.unit"); }, refusalNaming("a.unit"));
  constexpr size_t PrefixBytes = 32;
  for (const std::string &Prefix : flipsOf(Whole.substr(0, PrefixBytes)))
    EXPECT_THAT([&] { unpackUnit(Prefix + Whole.substr(PrefixBytes), "a.unit"); },
                refusalNaming("a.unit"));
}

TEST(DamagedReport, IsRefusedForEveryCut) {
  Analysis Recorded = fromJson<Analysis>(seed("report/recorded"), "report.json");
  Recorded.Kernels.resize(1);
  for (const std::string &Content : cutsOf(toJson(Recorded)))
    EXPECT_THAT([&] { fromJson<Analysis>(Content, "report.json"); }, refusalNaming("report.json"));
}

TEST(DamagedReport, IsRefusedIfItsNestingWouldExhaustTheStack) {
  const std::string Deep = std::string(500'000, '[') + std::string(500'000, ']');
  EXPECT_THAT([&] { fromJson<Analysis>("{\"a\":" + Deep + ",\"b\":1,\"c\":2}", "report.json"); },
              refusalNaming("nested"));
  EXPECT_EQ(fromJson<Analysis>("{\"session\":\"\\\"" + Deep + "\"}", "r").Session, '"' + Deep);
}

TEST(DamagedBaseline, IsRefusedOrAcceptsNoOtherFinding) {
  const TemporaryFolder Project;
  const Path File = Project.path() / "baseline.json";
  const auto LinesLeft = [&](const std::string &Content) {
    writeFile(File, Content);
    GateResult Gate{.Checked = {.Kernels = {{.Name = "k"}}}};
    for (const char *Code : {"a[i * n] = 0;", "b[j] = a[j * m];"})
      Gate.Findings.push_back({.Found = {.Rule = "uncoalesced-access",
                                         .Where = {.File = Project.path() / "a.cu"},
                                         .SourceLine = Code}});
    AcceptedFindings(File).removeFrom(Gate);
    std::vector<std::string> Lines;
    for (const GradedFinding &Each : Gate.Findings)
      Lines.push_back(Each.Found.SourceLine);
    return Lines;
  };
  const std::string Whole = seed("baseline/one");
  ASSERT_THAT(LinesLeft(Whole), testing::ElementsAre("b[j] = a[j * m];"));
  for (const std::string &Content : cutsOf(Whole))
    EXPECT_THAT([&] { LinesLeft(Content); }, refusalNaming(File));
  for (const std::string &Content : flipsOf(Whole)) {
    try {
      EXPECT_THAT(LinesLeft(Content), testing::Contains("b[j] = a[j * m];"));
    } catch (const Error &Refusal) {
      EXPECT_THAT(Refusal.what(), HasSubstr(File));
    }
  }
}

TEST(DamagedDatabase, IsRefusedOrKeepsAllItsEntries) {
  const TemporaryFolder Build;
  const Path File = Build.path() / "compile_commands.json";
  const auto Entries = [&](const std::string &Content) {
    writeFile(File, Content);
    return readCompileCommands(File).size();
  };
  const std::string Whole = seed("database/two");
  for (const std::string &Content : cutsOf(Whole))
    EXPECT_THAT([&] { Entries(Content); }, refusalNaming(File));
  for (const std::string &Content : flipsOf(Whole)) {
    try {
      EXPECT_EQ(Entries(Content), 2U) << Content;
    } catch (const Error &Refusal) {
      EXPECT_THAT(Refusal.what(), HasSubstr(File));
    }
  }
}

} // namespace
} // namespace gpuopt::fuzz
