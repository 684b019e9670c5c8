/// What the recorder keeps so that a replay is true to the program, and what it keeps first.
#include "model/InPlace.h"
#include "runtime/cuda/Driver.h"
#include "runtime/replay/CapsulePlan.h"
#include "support/Json.h"
#include "test/record/Harness.h"

using namespace gpuopt;
using namespace testing;
namespace fs = std::filesystem;

namespace {

TEST_F(Recording, LearnsWhichArgumentBytesNeverChange) {
  const KernelRecord Kernel = record("moving-pointer").Kernels.at(0);
  std::vector<bool> Expected(16, true);
  Expected[1] = false;
  EXPECT_EQ(Kernel.SteadyArgumentBytes, Expected);
  // Another address alone is no other input.
  EXPECT_THAT(capturedOrdinals(Kernel), ElementsAre(1));
}

TEST_F(Recording, DoesNotKnowTheArgumentsOfGraphs) {
  const ProcessRecord Process = record("graph");
  EXPECT_THAT(kernelOf(Process, "shift").SteadyArgumentBytes, IsEmpty());
  EXPECT_THAT(kernelOf(Process, "scale").SteadyArgumentBytes, AllOf(SizeIs(16), Each(true)));
}

TEST_F(Recording, OnlyTimesWithoutABudget) {
  const ProcessRecord Process = record("plain", {"GPUOPT_CAPTURE_MB=0"});
  const KernelRecord &Scale = kernelOf(Process, "scale");
  EXPECT_EQ(Scale.Launches, 4U);
  EXPECT_EQ(Scale.Shapes.at(1).MedianUs, 3);
  EXPECT_FALSE(Process.CapsuleRoot);
  EXPECT_THAT(Scale.SteadyArgumentBytes, IsEmpty());
}

TEST_F(Recording, KeepsLimitsCacheSettingsAndVirtualTables) {
  const Capsule Saved = record("configured").Kernels.at(0).Capsules.at(0).Contents;
  EXPECT_EQ(Saved.Settings.HeapBytes, 256U << 20);
  EXPECT_EQ(Saved.Settings.StackBytes, 12U << 10);
  EXPECT_EQ(Saved.Settings.PersistingL2Bytes, std::nullopt);
  EXPECT_EQ(Saved.Settings.CarveoutPercent, 25U);
  EXPECT_EQ(Saved.Settings.CachePreference, CU_FUNC_CACHE_PREFER_L1);
  EXPECT_THAT(Saved.Settings.Window.value(),
              FieldsAre(_, 32, 0.5, CU_ACCESS_PROPERTY_PERSISTING, CU_ACCESS_PROPERTY_STREAMING));
  ASSERT_THAT(Saved.VirtualTables, ElementsAre(Field(&Region::Symbol, "_ZTV4Line")));
  EXPECT_THAT(replay::placesOf(Saved),
              Contains(AllOf(Field(&Region::Address, Saved.VirtualTables[0].Address),
                             Property(&Region::isAllocation, true))));
}

TEST_F(Recording, NotesAnotherGpusMemory) {
  EXPECT_THAT(codesOf(record("plain", {"STANDIN_OWNER=1"}).Kernels.at(0).Notes),
              ElementsAre("peer-memory"));
}

TEST_F(Recording, AHotKernelTakesTheRoomOfAColdOne) {
  const ProcessRecord Process = record("cold-then-hot", {"GPUOPT_CAPTURE_MB=8", "HOT_NS=90000"});
  const KernelRecord &Hot = kernelOf(Process, "scale");
  EXPECT_THAT(capturedOrdinals(Hot), ElementsAre(2));
  EXPECT_THAT(Hot.Notes, IsEmpty());
  EXPECT_NO_THROW(replay::openCapsule(Hot.Capsules.at(0).Folder));
  EXPECT_THAT(codesOf(kernelOf(Process, "shift").Notes), ElementsAre("displaced"));
}

TEST_F(Recording, AKernelThatIsNoHotterLeavesItAlone) {
  const ProcessRecord Process = record("cold-then-hot", {"GPUOPT_CAPTURE_MB=8", "HOT_NS=9000"});
  EXPECT_THAT(kernelOf(Process, "shift").Capsules, SizeIs(1));
  EXPECT_THAT(codesOf(kernelOf(Process, "scale").Notes), ElementsAre("over-budget"));
}

TEST_F(Recording, RunsNoKernelAgainWhereThatCouldChangeTheProgram) {
  for (const auto &[Scene, Cause] : {std::pair{"large-and-pinned", "pinned memory"},
                                     std::pair{"large-and-threaded", "several threads"}}) {
    fs::remove_all(runFolder());
    const ProcessRecord Process = record(Scene, {"GPUOPT_CAPTURE_MB=1"});
    const KernelRecord &Scale = kernelOf(Process, "scale");
    const auto Taken = readJson<InPlaceMeasurement>(
        Process.Folder / InPlaceFolder / inPlaceFileName(Scale.Module->stem(), Scale.Symbol));
    EXPECT_THAT(Taken.Obstacle, HasSubstr(Cause));
    EXPECT_EQ(Scale.Launches, 1U);
  }
}

TEST_F(Recording, MeasuresInPlaceOnlyWhatItCannotCapture) {
  for (const std::vector<std::string> &Settings :
       {std::vector<std::string>{}, {"GPUOPT_CAPTURE_MB=1", "GPUOPT_IN_PLACE=0"}}) {
    fs::remove_all(runFolder());
    EXPECT_FALSE(fs::exists(record("large-and-pinned", Settings).Folder / InPlaceFolder));
  }
}

TEST_F(Recording, KeepsTheLaunchesThatAProgramWaitedForBeforeASuddenEnd) {
  EXPECT_EQ(play("ends-at-once").Status, 5);
  const KernelRecord Scale = kernelOf(onlyProcess(), "scale");
  EXPECT_EQ(Scale.Shapes.at(0).Launches + Scale.Shapes.at(1).Launches, 4U);
}

TEST_F(Recording, OneChangedByteOfACapsuleIsAnError) {
  for (const char *Scene : {"large", "textures"}) {
    fs::remove_all(runFolder());
    const StoredCapsule Stored = kernelOf(record(Scene), "scale").Capsules.at(0);
    EXPECT_NO_THROW(replay::openCapsule(Stored.Folder));
    const Path File =
        Stored.Folder / std::ranges::max(Stored.Contents.Regions, {}, &Region::Bytes).File;
    std::string Content = readFile(File);
    Content[Content.size() - 100] ^= 1;
    writeFile(File, Content);
    EXPECT_THAT([&] { replay::openCapsule(Stored.Folder); },
                ThrowsMessage<Error>(HasSubstr("fails its checksum")));
  }
}

TEST(CapsuleOfFormat1, PassesItsChecksums) {
  const Path Run = Path(GPUOPT_SOURCE_DIR) / "test/data/run-format-1";
  EXPECT_NO_THROW(replay::openCapsule(Run / "processes/node-example/capsules/2"));
}

} // namespace
