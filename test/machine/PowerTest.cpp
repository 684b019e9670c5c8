#include "engine/CardWatch.h"
#include "runtime/record/PowerLog.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

using namespace gpuopt;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

namespace {

constexpr const char *First = "GPU-00000000-0000-0000-0000-000000000000";
constexpr const char *Second = "GPU-01010101-0101-0101-0101-010101010101";
constexpr const char *Instance = "GPU-02020202-0202-0202-0202-020202020202";

auto isNote(const char *Code, const char *Part) {
  return AllOf(Field(&Note::Code, Code), Field(&Note::Message, HasSubstr(Part)));
}

class Power : public testing::Test {
protected:
  void SetUp() override {
    // A later dlopen by name finds the library that is already loaded.
    ASSERT_TRUE(dlopen(GPUOPT_BINARY_DIR "/test/machine/standin/libnvidia-ml.so.1", RTLD_NOW));
    for (const char *Name : {"STANDIN_REASONS", "STANDIN_CLOCK", "STANDIN_PROCESSES"})
      unsetenv(Name);
  }

  RunPower logged(const char *Uuid, unsigned Samples) const {
    record::PowerLog Log(Folder.path());
    Log.watch(Uuid);
    for (unsigned I = 0; I < Samples; ++I)
      Log.sample();
    return readPower({Folder.path()});
  }

  TemporaryFolder Folder;
};

TEST_F(Power, IsSampledAndSummed) {
  const RunPower Read = logged(First, 3);
  const PowerReport Report = Read.Report.value();
  EXPECT_EQ(Report.Samples, 3U);
  EXPECT_EQ(Report.MeanWatts, 350);
  EXPECT_EQ(Report.LimitWatts, 400);
  EXPECT_EQ(Report.Joules, 140);
  EXPECT_EQ(Report.MeanClockMHz, 2000);
  EXPECT_EQ(Report.MemoryClockMHz, 3200);
  EXPECT_EQ(Report.PeakCelsius, 70);
  EXPECT_THAT(Read.Notes, IsEmpty());
}

TEST_F(Power, OneSampleGivesNoEnergyAndAnOlderCardItsAverage) {
  const PowerReport Report = logged(Second, 1).Report.value();
  EXPECT_EQ(Report.MeanWatts, 50.25);
  EXPECT_FALSE(Report.Joules);
}

TEST_F(Power, AnUnknownCardOrAFolderThatIsGoneCostsNothing) {
  EXPECT_FALSE(logged("GPU-unknown", 2).Report);
  EXPECT_TRUE(std::filesystem::is_empty(Folder.path()));
  record::PowerLog Log(Folder.path() / "gone");
  Log.watch(First);
  errno = EDOM;
  Log.sample();
  EXPECT_EQ(errno, EDOM);
}

TEST_F(Power, OtherProcessesAreCountedOnTheCardOrItsMigInstance) {
  setenv("STANDIN_PROCESSES", "3", 1);
  EXPECT_THAT(logged(First, 1).Notes, ElementsAre(isNote("shared-gpu", "2 other processes")));
  const RunPower Part = logged(Instance, 1);
  EXPECT_EQ(Part.Report.value().PeakWatts, 350);
  EXPECT_THAT(Part.Notes, IsEmpty());
}

TEST_F(Power, ATornLineIsIgnoredAndADamagedOneNoted) {
  logged(First, 2);
  const Path File = Folder.path() / PowerFile;
  const std::string Whole = readFile(File);
  writeFile(File, Whole.substr(0, Whole.size() - 20));
  EXPECT_EQ(readPower({Folder.path()}).Report.value().Samples, 1U);
  writeFile(File, "?" + Whole);
  EXPECT_THAT(readPower({Folder.path()}).Notes, ElementsAre(isNote("no-power", "damaged")));
}

TEST(PowerSummary, CountsEachCardsEnergyOnceAndLeavesIdleClocksOut) {
  const std::vector<PowerSample> Samples{
      {.Gpu = "a", .Watts = 100, .Joules = 1000, .ClockMHz = 300, .ClockReasons = 1},
      {.Gpu = "a", .Watts = 300, .Joules = 1050, .ClockMHz = 1800},
      {.Gpu = "b", .Watts = 200, .Joules = 7, .ClockMHz = 1600},
      {.Gpu = "b", .Joules = 27},
      {.Gpu = "a", .Joules = 1040}};
  const PowerReport Report = summarisePower(Samples).value();
  EXPECT_EQ(Report.Joules, 70);
  EXPECT_EQ(Report.MeanWatts, 200);
  EXPECT_EQ(Report.PeakWatts, 300);
  EXPECT_EQ(Report.MeanClockMHz, 1700);
  EXPECT_EQ(Report.LowestClockMHz, 1600);
  EXPECT_FALSE(Report.PeakCelsius);
}

TEST(PowerSummary, ThrottlingMustCostSpeedForATenthOfTheTime) {
  const auto Notes = [](uint64_t Reasons, double ClockMHz, unsigned Of) {
    std::vector<PowerSample> Samples(Of, {.ClockMHz = 2000, .TopClockMHz = 2000});
    Samples[0] = {.ClockMHz = ClockMHz, .TopClockMHz = 2000, .ClockReasons = Reasons};
    return disturbancesIn(Samples, "then");
  };
  EXPECT_THAT(Notes(0x4, 1400, 5),
              ElementsAre(isNote("throttled",
                                 "its power limit in 1 of 5 samples, down to 1400 MHz from 2000")));
  EXPECT_THAT(Notes(0x48, 700, 5), ElementsAre(isNote("throttled", "by heat")));
  EXPECT_THAT(Notes(0x4, 1985, 5), IsEmpty());
  EXPECT_THAT(Notes(0x4, 1400, 20), IsEmpty());
  EXPECT_THAT(Notes(0x2, 1400, 5), IsEmpty()); // The user's own clock setting.
  EXPECT_THAT(Notes(0x5, 300, 5), IsEmpty());  // Idle.
}

TEST_F(Power, AReplayIsWatchedOnlyWhileItIsTimed) {
  setenv("STANDIN_REASONS", "0x20", 1);
  setenv("STANDIN_CLOCK", "900", 1);
  setenv("STANDIN_PROCESSES", "2", 1);
  CardWatch Watch(First);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  std::vector<Note> Notes = Watch.takeDisturbances();
  EXPECT_THAT(Notes, IsEmpty());
  Watch.setTiming(true);
  for (int Try = 0; Try < 3000 && Notes.empty(); ++Try) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    Notes = Watch.takeDisturbances();
  }
  EXPECT_THAT(Notes,
              ElementsAre(isNote("throttled", "heat"), isNote("shared-gpu", "another process")));
}

} // namespace
