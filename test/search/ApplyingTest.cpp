// `tune --apply`, with a made-up program that judges the edited text.
#include "engine/tune/Applying.h"
#include "engine/tune/Joining.h"
#include "toolchain/Drafts.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {

constexpr const char *Original = "first\n\n\n\nsecond\n";

struct Applying : testing::Test, UserProgram {
  TemporaryFolder Folder;
  Path File = Folder.path() / "app.cu";
  Analysis Results{.Program = ProgramReport{.KernelUs = 200}};
  std::string BreaksTest;
  bool RestoresSource = false;
  KernelTimes Edited{{"first", 50}, {"second", 80}};
  std::string Built = Original;

  void SetUp() override {
    writeFile(File, Original);
    for (const auto &[Name, Text] :
         {std::pair("first", "FIRST\n\n\n\nsecond\n"), {"second", "first\n\n\n\nSECOND\n"}}) {
      KernelReport &Kernel = Results.Kernels.emplace_back(std::string("label of ") + Name);
      Kernel.Symbol = Name;
      Kernel.TotalUs = 100;
      Kernel.Tuning = {.Gain = {2, 2, 2}, .Edit = editTo({{File, Text}}), .Candidates = 1};
    }
  }

  bool has(const std::string &Word) const { return Built.find(Word) != std::string::npos; }
  bool canRebuild() const override { return true; }
  std::string rebuildAndTest() override {
    Built = readFile(File);
    if (RestoresSource)
      writeFile(File, Original);
    return !BreaksTest.empty() && has(BreaksTest) ? "the test failed" : "";
  }
  KernelTimes time() override {
    return {{"first", has("FIRST") ? Edited["first"] : 100},
            {"second", has("SECOND") ? Edited["second"] : 100}};
  }
};

TEST_F(Applying, GivesPredictedBesideAchieved) {
  applyTuning(Results, *this);
  EXPECT_EQ(readFile(File), "FIRST\n\n\n\nSECOND\n");
  EXPECT_DOUBLE_EQ(*Results.Kernels[1].Tuning->Achieved, 1.25);
  EXPECT_DOUBLE_EQ(Results.Program->Tuning->Gain.Value, 2);
  EXPECT_DOUBLE_EQ(*Results.Program->Tuning->Achieved, 200.0 / 130);
}

TEST_F(Applying, TakesBackOnlyTheEditThatFailsTheTest) {
  BreaksTest = "FIRST";
  const std::vector<ChangedFile> Changes = applyTuning(Results, *this);
  EXPECT_EQ(readFile(File), "first\n\n\n\nSECOND\n");
  EXPECT_EQ(Built, readFile(File));
  EXPECT_EQ(Changes.at(0).After, Built);
  EXPECT_EQ(Results.Kernels[0].Tuning->Withdrawn, "with it, the test failed");
  EXPECT_DOUBLE_EQ(Results.Program->Tuning->Gain.Value, 200.0 / 150);
}

TEST_F(Applying, TakesBackAnEditThatIsSlowerInTheProgram) {
  Edited["second"] = 120;
  applyTuning(Results, *this);
  EXPECT_EQ(Built, "FIRST\n\n\n\nsecond\n");
  EXPECT_THAT(Results.Kernels[1].Tuning->Withdrawn, testing::HasSubstr("1.20 times as long"));
}

TEST_F(Applying, LeavesTheSourcesWhenTheTestFailsAnyway) {
  BreaksTest = "\n";
  EXPECT_THAT([&] { applyTuning(Results, *this); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("even without the edits")));
  EXPECT_EQ(readFile(File), Original);
}

TEST_F(Applying, DoesNotEditAgainASourceThatTheBuildHasRestored) {
  BreaksTest = "FIRST";
  RestoresSource = true;
  EXPECT_THROW(applyTuning(Results, *this), Error);
  EXPECT_EQ(readFile(File), Original);
}

TEST(AllLaunches, WeighLongLaunchesOfOneShapeByTheirTime) {
  const LaunchShape Usual{{320, 1, 1}, {512, 1, 1}};
  const LaunchShape Untried{{2, 1, 1}, {512, 1, 1}};
  const KernelRecord Record{.Shapes = {{.Launch = Usual, .TotalUs = 100, .TypicalUs = 10},
                                       {.Launch = Untried, .TotalUs = 100, .TypicalUs = 80}}};
  const ShapeTrial Long{.Original = Usual, .Tried = Trial{}};
  ShapeTrial Slower = Long;
  Slower.Tried->AgainstUs = {90, 90, 90};
  Slower.Tried->TwinUs = {195, 195, 195};
  // 10 us become 5, and 90 become 195. The untried shape is taken to go as the long launch does.
  EXPECT_NEAR(gainOfAllLaunches({2, 2, 2}, Usual, 10, {Long, Slower}, Record).Value,
              200 / (200 + 100 * 195 / 90.0), 1e-6);
  EXPECT_DOUBLE_EQ(gainOfAllLaunches({2, 2, 2}, Usual, 10, {}, Record).Value, 2);
}

TEST(AnotherInstance, GetsItsLaunchFromItsOwnArguments) {
  const KernelSource Float{
      .Symbol = "_Z1kIfEvT_i",
      .Arguments = {{"scale", KernelArgument::Real, 0, 4}, {"n", KernelArgument::Integer, 4, 4}}};
  const KernelSource Double{
      .Symbol = "_Z1kIdEvT_i",
      .Arguments = {{"scale", KernelArgument::Real, 0, 8}, {"n", KernelArgument::Integer, 8, 4}}};
  LaunchChange Change{.Arguments = {{"blocks", 8, 4, term::grid(0)}}};
  Change.Grid[0] = term::divideUp(term::argument(4, 4), term::number(256));
  const LaunchChange Moved = forInstance({Change}, Float, Double).at(0);
  EXPECT_EQ(Moved.Grid[0].Operands.at(0), term::argument(8, 4));
  EXPECT_EQ(Moved.Arguments.at(0).Offset, 12U);
}

} // namespace
} // namespace gpuopt
