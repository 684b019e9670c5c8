/// Reads recordings that have been moved, cut short or damaged.
#include "model/RunLayout.h"
#include "support/Json.h"
#include "test/record/Harness.h"

#include <random>

using namespace gpuopt;
using namespace testing;
namespace fs = std::filesystem;

namespace {

std::vector<double> figuresOf(const ProcessRecord &Process) {
  std::vector<double> Figures{Process.SpanUs.value_or(-1), Process.CopyUs};
  for (const KernelRecord &Kernel : Process.Kernels) {
    Figures.push_back(Kernel.Launches);
    for (const ShapeTimes &Shape : Kernel.Shapes)
      Figures.insert(Figures.end(), {1.0 * volume(Shape.Launch.Grid), Shape.TotalUs});
    for (const StoredCapsule &Stored : Kernel.Capsules)
      Figures.insert(Figures.end(), {1.0 * Stored.Contents.Ordinal, Stored.ProgramUs.value_or(-1)});
  }
  return Figures;
}

std::vector<Path> checkedFiles(const ProcessRecord &Process) {
  return {Process.Folder / layout::JournalFile, Process.Folder / layout::TimelineFile,
          Process.Kernels.at(0).Capsules.at(0).Folder / layout::CapsuleFile};
}

void editHeader(const Path &Folder, const std::function<void(layout::Header &)> &Edit) {
  layout::Header Head = layout::readHeader(Folder);
  Edit(Head);
  writeJson(Folder / layout::HeaderFile, Head);
}

auto throwsSaying(const std::string &Words) { return ThrowsMessage<Error>(HasSubstr(Words)); }

using Reader = Recording;

TEST_F(Reader, FindsNothingWhereNothingWasRecorded) {
  EXPECT_THAT(processFolders(home() / "absent"), IsEmpty());
  makeFolders(runFolder() / "processes/being-made");
  EXPECT_THAT(processFolders(runFolder()), IsEmpty());
}

TEST_F(Reader, ReadsAMovedRun) {
  const std::vector<double> Figures = figuresOf(record("plain"));
  fs::rename(runFolder(), home() / "moved");
  const ProcessRecord Moved = readProcess(processFolders(home() / "moved").at(0));
  EXPECT_EQ(figuresOf(Moved), Figures);
  EXPECT_TRUE(fs::exists(Moved.Kernels.at(0).Module.value()));
}

TEST_F(Reader, RefusesEveryFlippedBitAndEveryCut) {
  const ProcessRecord Process = record("plain");
  std::mt19937 Random(1);
  for (const Path &File : checkedFiles(Process)) {
    const std::string Whole = readFile(File);
    for (unsigned Round = 0; Round < 100; ++Round) {
      std::string Damaged = Whole;
      const size_t At = Random() % Whole.size();
      if (Round % 2)
        Damaged.resize(At);
      else
        Damaged[At] ^= 1 << Random() % 8;
      writeFile(File, Damaged);
      EXPECT_THAT([&] { readProcess(Process.Folder); }, throwsSaying(File.string() + " is damaged"))
          << "at byte " << At;
    }
    writeFile(File, Whole);
  }
}

TEST_F(Reader, ADamagedHeaderNeverChangesAFigure) {
  const ProcessRecord Process = record("plain");
  const Path File = Process.Folder / layout::HeaderFile;
  const std::string Whole = readFile(File);
  for (size_t At = 0; At < Whole.size(); ++At) {
    std::string Damaged = Whole;
    Damaged[At] ^= 1 << At % 8;
    writeFile(File, Damaged);
    try {
      EXPECT_EQ(figuresOf(readProcess(Process.Folder)), figuresOf(Process));
    } catch (const Error &Refusal) {
      EXPECT_THAT(Refusal.what(), HasSubstr(Process.Folder.string()));
    }
  }
}

TEST_F(Reader, IgnoresWhatAKillHasTorn) {
  const ProcessRecord Process = record("plain");
  editHeader(Process.Folder,
             [](layout::Header &Head) { Head.JournalBytes = Head.TimelineBytes = {}; });
  for (const char *Log : {layout::JournalFile, layout::TimelineFile})
    writeFile(Process.Folder / Log, readFile(Process.Folder / Log) + "half of a record");
  EXPECT_EQ(figuresOf(readProcess(Process.Folder)), figuresOf(Process));

  writeFile(Process.Folder / layout::TimelineFile, "");
  const KernelRecord Scale = kernelOf(readProcess(Process.Folder), "scale");
  EXPECT_EQ(Scale.Launches, 4U);
  EXPECT_THAT(Scale.Shapes, IsEmpty());
  EXPECT_THAT(codesOf(Scale.Notes), ElementsAre("untimed-launches"));
}

TEST_F(Reader, RefusesANewerFormat) {
  const Path Folder = record("plain").Folder;
  writeFile(Folder / layout::HeaderFile, R"({"format": 99, "session": ["of another type"]})");
  EXPECT_THAT([&] { readProcess(Folder); }, throwsSaying("Update gpuopt"));
}

TEST_F(Reader, RefusesAScratchFolderThatIsNotItsOwn) {
  const Path Folder = record("plain").Folder;
  editHeader(Folder, [&](layout::Header &Head) { Head.Scratch = home(); });
  EXPECT_THAT([&] { readProcess(Folder); }, throwsSaying("scratch folder"));
}

TEST_F(Reader, LeavesOutADeletedCapsuleAndRefusesAShortenedOne) {
  const ProcessRecord Process = record("plain");
  const std::vector<StoredCapsule> &Capsules = kernelOf(Process, "scale").Capsules;
  fs::remove_all(Capsules.at(0).Folder);
  EXPECT_THAT(capturedOrdinals(kernelOf(onlyProcess(), "scale")), ElementsAre(2, 4));
  fs::resize_file(Capsules.at(1).Folder / Capsules[1].Contents.Regions.at(0).File, 1);
  EXPECT_THAT([&] { onlyProcess(); }, throwsSaying("is damaged"));
}

} // namespace
