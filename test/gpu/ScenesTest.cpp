// Plays scenes.cu under the real command, on a real GPU.
#include "test/gpu/Project.h"

namespace gpuopt {
namespace {
using namespace testing;

class Scenes : public Test {
protected:
  void SetUp() override {
    if (const std::optional<std::string> Reason = Project::obstacle())
      GTEST_SKIP() << *Reason;
  }

  static const Project &project() {
    static const Project Built({"scenes.cu", "namesake.cu"});
    return Built;
  }

  static KernelReport play(const std::string &Scene, const std::string &Kernel) {
    return kernelIn(project().run({Scene}), Kernel);
  }

  static bool hasNote(const KernelReport &Kernel, const std::string &Code) {
    return std::ranges::count(Kernel.Notes, Code, &Note::Code) > 0;
  }

  /// Writes an edited copy of the source, and returns its name.
  static std::string edited(const std::string &Old, const std::string &New) {
    std::string Text = readFile(project().file("scenes.cu"));
    Text.replace(Text.find(Old), Old.size(), New);
    const std::string Name = hashOf(Text) + ".cu";
    writeFile(project().file(Name), Text);
    return Name;
  }

  static std::string verify(const std::string &Kernel, const Project::Words &More) {
    if (!exists(project().file("sizes"))) {
      project().run({"sizes"});
      rename(project().file("out"), project().file("sizes"));
    }
    return project().gpuopt({"verify", "sizes", "-k", Kernel}, More);
  }
};

TEST_F(Scenes, HugeResultsHideNoError) {
  const KernelReport Kernel = play("marks", "marked");
  const std::vector<Alternative> Fixes = fixesOf(Kernel);
  EXPECT_THAT(Fixes, Contains(Field(&Alternative::Failure, HasSubstr("changes the kernel's"))))
      << summaryOf(Kernel);
  EXPECT_THAT(Fixes, Each(Field(&Alternative::Edit, IsFalse()))) << summaryOf(Kernel);
}

TEST_F(Scenes, VerifyChecksEachCapturedShape) {
  EXPECT_THAT(verify("rowSums", {edited("Column < Size;", "Column < Size / 64 * 64;")}),
              AllOf(ContainsRegex("FAILED +captured-shape: launch 1, of 100 blocks.*Out: "),
                    EndsWith("status 1\n")));
}

TEST_F(Scenes, VerifySeesAWritePastTheEnd) {
  EXPECT_THAT(verify("twice", {edited("if (I < Size)", "")}),
              AllOf(HasSubstr("out of bounds"), EndsWith("status 1\n")));
}

TEST_F(Scenes, VerifyFindsARaceThatDoesNotShow) {
  if (!findInToolkit("bin/compute-sanitizer"))
    GTEST_SKIP() << "there is no compute-sanitizer";
  EXPECT_THAT(verify("rowSums", {"scenes.cu", "--thorough"}),
              AllOf(ContainsRegex("passed +races"), EndsWith("status 0\n")));
  EXPECT_THAT(verify("rowSums", {edited("__syncwarp();", ""), "--thorough"}),
              AllOf(ContainsRegex("FAILED +races"), EndsWith("status 1\n")));
}

TEST_F(Scenes, AnEditThatFaultsOrHangsCostsOnlyItsOwnCheck) {
  EXPECT_THAT(
      verify("twice", {edited("if (I < Size)", "__trap();"),
                       edited("if (I < Size)", "while (I == 0 && clock64() > 0) {}"), "scenes.cu"}),
      ContainsRegex("faulted.*did not end.*scenes.cu: twice.*outputs +identical"));
}

TEST_F(Scenes, NamesakesGetTheirOwnSources) {
  std::map<uint32_t, std::string> FileByBlocks;
  for (const KernelReport &Kernel : project().run({"namesakes"}).Kernels) {
    FileByBlocks[Kernel.Launch.value().Grid[0]] = Path(Kernel.File).filename();
    EXPECT_EQ(Kernel.Replay.value().ControlOutputs, Outputs::Identical) << summaryOf(Kernel);
  }
  EXPECT_THAT(FileByBlocks, ElementsAre(Pair(32, "namesake.cu"), Pair(64, "scenes.cu")));
}

TEST_F(Scenes, AKernelThatRanColdIsReplayedCold) {
  for (int Run = 0; Run < 3; ++Run)
    EXPECT_TRUE(play("cold", "damp").Replay.value().Cold);
}

TEST_F(Scenes, AReplayHasTheProgramsHeap) {
  const KernelReport Kernel = play("heap", "onTheHeap");
  EXPECT_FALSE(hasNote(Kernel, "replay-time-differs")) << summaryOf(Kernel);
  EXPECT_EQ(Kernel.Replay.value().ControlOutputs, Outputs::Identical) << summaryOf(Kernel);
}

TEST_F(Scenes, MeasuringInPlacePutsManagedMemoryBack) {
  const std::string Said = project().gpuopt(
      {"run", "-o", "managed", "-p", ".", "--capture-mb", "1", "--", "./app", "managed"});
  EXPECT_THAT(Said, EndsWith("status 0\n"));
  const Analysis Results = readJson<Analysis>(project().file("managed/report.json"));
  const KernelReport &Kernel = kernelIn(Results, "countOnce");
  // The card may give no counters.
  EXPECT_THAT(summaryOf(Kernel), Not(HasSubstr("managed memory and several threads")));
  EXPECT_FALSE(Kernel.Replay);
}

TEST_F(Scenes, AKernelThatWaitsForTheHostKeepsTheProgramsTime) {
  const KernelReport Kernel = play("waits", "waiter");
  EXPECT_TRUE(hasNote(Kernel, "replay-time-differs")) << summaryOf(Kernel);
  EXPECT_EQ(Kernel.TimeUs, Kernel.TotalUs);
}

TEST_F(Scenes, ASuddenEndLosesNoFinishedLaunch) {
  for (const char *Scene : {"signal", "exit"}) {
    const KernelReport Kernel = play(Scene, "twice");
    EXPECT_EQ(Kernel.Launches, 5U) << Scene;
    EXPECT_GT(Kernel.TotalUs.value(), 3 * Kernel.TimeUs.value()) << Scene;
  }
}

} // namespace
} // namespace gpuopt
