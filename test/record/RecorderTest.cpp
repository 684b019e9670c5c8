/// Drives the real library through the stand-in driver.
#include "runtime/cuda/Driver.h"
#include "test/record/Harness.h"

using namespace gpuopt;
using namespace testing;
namespace fs = std::filesystem;

namespace {

void expectNoReport(const Ended &Result, const std::string &Cause) {
  EXPECT_EQ(Result.Status, 3);
  EXPECT_EQ(Result.Out, "done\n");
  EXPECT_THAT(Result.Err, AllOf(StartsWith("gpuopt: no report: "), HasSubstr(Cause)));
  EXPECT_EQ(std::ranges::count(Result.Err, '\n'), 1);
}

void expectOnlyTimed(const KernelRecord &Kernel, const std::string &Code) {
  EXPECT_THAT(Kernel.Shapes, Not(IsEmpty()));
  EXPECT_THAT(Kernel.Capsules, IsEmpty());
  EXPECT_THAT(codesOf(Kernel.Notes), ElementsAre(Code));
}

TEST_F(Recording, TimesEveryLaunchByShape) {
  const ProcessRecord Process = record("plain");
  const KernelRecord &Scale = kernelOf(Process, "scale");
  EXPECT_EQ(Scale.Launches, 4U);
  EXPECT_EQ(Scale.Gpu.Name, "Stand-in GPU");
  EXPECT_EQ(Scale.Uses.value().Registers, 24U);
  ASSERT_EQ(Scale.Shapes.size(), 2U);
  EXPECT_EQ(Scale.Shapes[0].Launch.Grid[0], 16U);
  EXPECT_EQ(Scale.Shapes[1].Launches, 3U);
  EXPECT_EQ(Scale.Shapes[1].TotalUs, 12);
  EXPECT_EQ(Scale.Shapes[1].MedianUs, 3);
  EXPECT_THAT(capturedOrdinals(Scale), ElementsAre(1, 2, 4));
  EXPECT_EQ(Scale.Capsules.at(2).ProgramUs, 20);
  EXPECT_EQ(Process.Command.back(), "plain");
  EXPECT_TRUE(Process.Notes.empty() && Scale.Notes.empty());
}

TEST_F(Recording, LeavesItsOwnCopiesOutOfTheTotals) {
  const ProcessRecord Process = record("plain");
  EXPECT_EQ(Process.CopyUs, 2);
  EXPECT_EQ(Process.SpanUs, 2 + 3 + 1 + 8 + 5 + 20);
}

TEST_F(Recording, FollowsPointersThroughBuffersAndVariables) {
  const ProcessRecord Process = record("pointers");
  const StoredCapsule &Stored = kernelOf(Process, "scale").Capsules.at(0);
  EXPECT_THAT(buffersOf(Stored), ElementsAre(Pair(32, StartsWith("oooo")), Key(40),
                                             Pair(48, std::string(48, 'i')), Key(56)));
  EXPECT_THAT(variablesOf(Stored), ElementsAre(Key("table"), Key("weights")));
  EXPECT_THAT(codesOf(Process.Kernels[0].Notes), ElementsAre("host-memory"));
  EXPECT_EQ(fs::status(Stored.Folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(Process.CapsuleRoot.value()).permissions(), fs::perms::owner_all);
}

TEST_F(Recording, StoresEqualContentOnceAndChangedContentAgain) {
  const ProcessRecord Process = record("large");
  std::string Expected = std::string(9 << 20, 'x').replace(4 << 20, 4 << 20, 4 << 20, '\0');
  const std::vector<StoredCapsule> &Scale = kernelOf(Process, "scale").Capsules;
  EXPECT_TRUE(buffersOf(Scale.at(0)).begin()->second == Expected);
  EXPECT_TRUE(buffersOf(kernelOf(Process, "shift").Capsules.at(0)).begin()->second == Expected);
  Expected.replace(Expected.size() - 8, 8, std::string("\1\0\0\0\0\0\0\0", 8));
  EXPECT_TRUE(buffersOf(Scale.at(1)).begin()->second == Expected);
  EXPECT_EQ(std::ranges::count_if(fs::directory_iterator(Process.CapsuleRoot.value() / "data"),
                                  [](const auto &File) { return File.file_size() == 9 << 20; }),
            2);
}

TEST_F(Recording, KeepsKernelsOfOneNameApart) {
  const ProcessRecord Process = record("namesakes");
  ASSERT_EQ(Process.Kernels.size(), 2U);
  for (const KernelRecord &Kernel : Process.Kernels) {
    const bool IsFirst = Kernel.Launches == 2;
    const std::string Cubin = readFile(builtFile(IsFirst ? "first.cubin" : "second.cubin"));
    const StoredCapsule &Stored = Kernel.Capsules.at(0);
    EXPECT_EQ(Kernel.Shapes.at(0).MedianUs, IsFirst ? 1 : 7);
    EXPECT_TRUE(readFile(Kernel.Module.value()) == Cubin);
    EXPECT_TRUE(readFile(Stored.Folder / Stored.Contents.Module) == Cubin);
  }
}

TEST_F(Recording, ReadsPackedArgumentsAndLaunchAttributes) {
  const StoredCapsule Stored = record("extended").Kernels.at(0).Capsules.at(0);
  EXPECT_TRUE(Stored.Contents.Cooperative);
  EXPECT_EQ(Stored.Contents.Cluster, (Dim3{2, 1, 1}));
  EXPECT_EQ(Stored.Contents.Arguments.size(), 16U);
  EXPECT_THAT(buffersOf(Stored), ElementsAre(Pair(64, std::string(64, 'a'))));
}

TEST_F(Recording, CapturesGraphNodesAndWaitsForStreamCaptureToEnd) {
  const ProcessRecord Process = record("graph");
  const KernelRecord &Shift = kernelOf(Process, "shift");
  EXPECT_EQ(Shift.Launches, 4U);
  EXPECT_THAT(codesOf(Shift.Notes), ElementsAre("graph-input"));
  ASSERT_THAT(capturedOrdinals(Shift), ElementsAre(1, 2));
  EXPECT_THAT(buffersOf(Shift.Capsules[0]), ElementsAre(Pair(24, std::string(24, 'g'))));
  EXPECT_THAT(buffersOf(Shift.Capsules[1]), ElementsAre(Pair(32, std::string(32, 'h'))));
  EXPECT_EQ(Shift.Capsules[0].ProgramUs, 4);
  EXPECT_EQ(Shift.Capsules[1].ProgramUs, 9);
  EXPECT_THAT(capturedOrdinals(kernelOf(Process, "scale")), ElementsAre(2));
  EXPECT_THAT(kernelOf(Process, "scale").Notes, IsEmpty());
}

TEST_F(Recording, SkipsIntoALaterLaunchOfAGraph) {
  const ProcessRecord Process = record("graph", {"GPUOPT_KERNEL=shift", "GPUOPT_SKIP=3"});
  EXPECT_THAT(capturedOrdinals(kernelOf(Process, "shift")), ElementsAre(4));
}

TEST_F(Recording, FollowsAChangedNodeAndReadsNothingThatItsGraphFreed) {
  const ProcessRecord Process = record("changed-graph");
  ASSERT_THAT(Process.Kernels, SizeIs(1));
  const KernelRecord &Scale = kernelOf(Process, "scale");
  EXPECT_EQ(Scale.Capsules.at(0).Contents.Launch.Grid[0], 5U);
  EXPECT_THAT(buffersOf(Scale.Capsules[0]), ElementsAre(Pair(40, std::string(40, 0))));
  EXPECT_THAT(codesOf(Scale.Notes), Contains("graph-memory"));
}

TEST_F(Recording, ChoosesLaunchesByNvtxRange) {
  const auto FirstIn = [&](std::vector<std::string> Filter) {
    fs::remove_all(runFolder());
    const KernelRecord Kernel = record("ranges", std::move(Filter)).Kernels.at(0);
    EXPECT_EQ(Kernel.Launches, 5U);
    return Kernel.Selected ? Kernel.Capsules.at(0).Contents.Launch.Grid[0] : 0;
  };
  const std::string In = "GPUOPT_NVTX_INCLUDE=";
  EXPECT_EQ(FirstIn({In + "main/"}), 1U);
  EXPECT_EQ(FirstIn({In + "main/\u00e9tape"}), 2U);
  EXPECT_EQ(FirstIn({In + "\u00e9tape/main"}), 0U);
  EXPECT_EQ(FirstIn({In + "physics@in\\/out"}), 3U);
  EXPECT_EQ(FirstIn({In + "in\\/out"}), 0U);
  EXPECT_EQ(FirstIn({In + "elsewhere\nlate"}), 4U);
  EXPECT_EQ(FirstIn({In + "main", "GPUOPT_SKIP=2"}), 3U);
  EXPECT_EQ(FirstIn({"GPUOPT_NVTX_EXCLUDE=main\nlate"}), 5U);
}

TEST_F(Recording, CapturesAgainOnlyWhenTheTimeHasChanged) {
  EXPECT_THAT(capturedOrdinals(record("slowing-down").Kernels.at(0)), ElementsAre(1, 16));
}

TEST_F(Recording, CapturesALongRunOnceMoreWhenItIsUnderWay) {
  EXPECT_THAT(capturedOrdinals(record("chatty").Kernels.at(0)), ElementsAre(1, 256));
}

TEST_F(Recording, TheTypicalLaunchIsWhereTheTimeGoes) {
  const ShapeTimes Shape = record("converging").Kernels.at(0).Shapes.at(0);
  EXPECT_EQ(Shape.MedianUs, 2);
  EXPECT_EQ(Shape.TypicalUs, 90);
}

TEST_F(Recording, DoesNotCountALaunchThatTheDriverRefused) {
  const KernelRecord Kernel = record("refused").Kernels.at(0);
  EXPECT_THAT(capturedOrdinals(Kernel), ElementsAre(1));
  EXPECT_EQ(Kernel.Capsules.at(0).Contents.Launch.Block[0], 32U);
}

TEST_F(Recording, NotesMissingTimesAndDroppedRecords) {
  const ProcessRecord Process = record("untimed", {"STANDIN_DROPPED=17"});
  const KernelRecord &Kernel = Process.Kernels.at(0);
  EXPECT_EQ(Kernel.Launches, 2U);
  EXPECT_EQ(Kernel.Shapes.at(0).MedianUs, 6);
  EXPECT_THAT(codesOf(Kernel.Notes), ElementsAre("untimed-launches"));
  EXPECT_THAT(Process.Notes.at(0).Message, HasSubstr("dropped 17 "));
}

TEST_F(Recording, AKokkosLabelChoosesItsKernel) {
  const ProcessRecord Process = record("labelled", {"GPUOPT_KERNEL=row sums"});
  EXPECT_TRUE(kernelOf(Process, "shift").Selected);
  EXPECT_FALSE(kernelOf(Process, "scale").Selected);
}

TEST_F(Recording, FiltersChooseCapsulesButAllLaunchesAreTimed) {
  const ProcessRecord Process =
      record("plain", {"GPUOPT_KERNEL=scale", "GPUOPT_SKIP=1", "GPUOPT_COUNT=2"});
  EXPECT_THAT(capturedOrdinals(kernelOf(Process, "scale")), ElementsAre(2));
  EXPECT_EQ(kernelOf(Process, "scale").Launches, 4U);
  const KernelRecord &Shift = kernelOf(Process, "shift");
  EXPECT_FALSE(Shift.Selected || Shift.Module);
  EXPECT_EQ(Shift.Shapes.at(0).TotalUs, 5);
}

TEST_F(Recording, CapturesTheTexturesThatALaunchCanReach) {
  const ProcessRecord Process = record("textures");
  const StoredCapsule &Stored = kernelOf(Process, "scale").Capsules.at(0);
  EXPECT_THAT(Stored.Contents.Textures,
              ElementsAre(FieldsAre(2, false, _, _, IsEmpty(), 0), FieldsAre(3, false, _, _, _, 0),
                          FieldsAre(4, false, _, _, _, std::nullopt)));
  EXPECT_THAT(Stored.Contents.Arrays,
              ElementsAre(FieldsAre(1 << 18, 5, 2, CU_AD_FORMAT_HALF, 2, 0, 0)));
  std::string Elements;
  for (const char Value : {0, 1, 2, 3, 4, 10, 11, 12, 13, 14})
    Elements.append(1 << 20, Value);
  EXPECT_TRUE(Value(buffersOf(Stored), ElementsAre(Key(32), Pair(48, std::string(48, 'l')),
                                                   Pair(10 << 20, Elements))));
  // Its argument is the handle of a texture whose array has been freed.
  EXPECT_THAT(kernelOf(Process, "shift").Capsules.at(0).Contents.Textures, IsEmpty());
  EXPECT_THAT(codesOf(kernelOf(Process, "shift").Notes), ElementsAre("texture-object"));
}

TEST_F(Recording, KeepsAVeryLongNameWhole) {
  EXPECT_EQ(record("long-name").Kernels.at(0).Symbol.size(), 500'009U);
}

TEST_F(Recording, WritesTheSameWhereTheLocaleHasDecimalCommas) {
  const Path Localedef = "/usr/bin/localedef";
  if (!fs::exists(Localedef) || !fs::exists("/usr/share/i18n/locales/de_DE"))
    GTEST_SKIP() << "needs the sources of the C library's locales";
  ASSERT_EQ(
      execute({Localedef, "-i", "de_DE", "-f", "ISO-8859-1", "./commas"}, {"PATH=/usr/bin:/bin"})
          .Status,
      0);
  const ProcessRecord Process =
      record("decimal-commas", {"LOCPATH=" + home().string(), "LC_ALL=commas"});
  EXPECT_EQ(Process.Kernels.at(0).Gpu.ClockMHz, 0.001);
  EXPECT_THAT(Process.Kernels.at(0).Capsules, SizeIs(3));
}

TEST_F(Recording, GivesUpOnAStreamThatNeverDrains) {
  const std::string State = "STANDIN_EVENT_STATE=" + std::to_string(CUDA_ERROR_NOT_READY);
  expectOnlyTimed(record("plain", {State, "GPUOPT_WAIT_MS=5"}).Kernels.at(0), "stream-busy");
}

TEST_F(Recording, GivesUpAfterAFaultOnTheGpu) {
  const std::string State = "STANDIN_EVENT_STATE=" + std::to_string(CUDA_ERROR_ILLEGAL_ADDRESS);
  expectOnlyTimed(record("plain", {State}).Kernels.at(0), "capture-failed");
}

TEST_F(Recording, KeepsToItsBudget) {
  const ProcessRecord Process = record("large", {"GPUOPT_CAPTURE_MB=8"});
  expectOnlyTimed(Process.Kernels.at(0), "over-budget");
  EXPECT_TRUE(fs::is_empty(Process.CapsuleRoot.value() / "data"));
}

TEST_F(Recording, SurvivesAWriteThatFails) {
  const ProcessRecord Process = record("small-files");
  expectOnlyTimed(Process.Kernels.at(0), "write-failed");
  EXPECT_TRUE(fs::is_empty(Process.CapsuleRoot.value() / "data"));
}

TEST_F(Recording, PutsCapsulesOnScratch) {
  const ProcessRecord Process = record("plain", {"GPUOPT_SCRATCH=fast"});
  EXPECT_TRUE(fs::equivalent(Process.CapsuleRoot.value().parent_path(), home() / "fast"));
  EXPECT_THAT(Process.Kernels.at(0).Capsules, SizeIs(3));
  fs::remove_all(home() / "fast");
  expectOnlyTimed(onlyProcess().Kernels.at(0), "capsule-deleted");
}

TEST_F(Recording, WritesRegisteredUnitsUnderTheStartingFolder) {
  std::vector<std::string> Units;
  for (const Path &File : record("units").Units)
    Units.push_back(readFile(File));
  EXPECT_THAT(Units, UnorderedElementsAre("first unit", "later unit"));
}

TEST_F(Recording, StartsAtOnceIfCudaIsRunning) {
  EXPECT_THAT(record("late").Kernels.at(0).Capsules, Not(IsEmpty()));
}

TEST_F(Recording, LeavesErrnoAlone) { EXPECT_THAT(record("errno").Kernels, SizeIs(1)); }

TEST_F(Recording, WorksByInjectionAlone) {
  const Ended Result = play(
      "plain",
      {"CUDA_INJECTION64_PATH=" + recorder().string(), "GPUOPT=record", "GPUOPT_SESSION=s"}, false);
  EXPECT_EQ(Result.Err, "");
  EXPECT_EQ(onlyProcess().Session, "s");
  EXPECT_THAT(onlyProcess().Units, IsEmpty());
}

TEST_F(Recording, HandsUnitsToAnotherInstallationThatIsInjected) {
  const Path Other = Path(GPUOPT_BINARY_DIR) / "lib/gpuopt/libgpuopt-record.so";
  EXPECT_THAT(record("plain", {"CUDA_INJECTION64_PATH=" + Other.string()}).Units, SizeIs(1));
}

TEST_F(Recording, IgnoresAProgramThatOnlyInheritedTheInjection) {
  EXPECT_EQ(
      play("plain", {"CUDA_INJECTION64_PATH=" + recorder().string(), "GPUOPT_INJECTED=1"}, false)
          .Err,
      "");
  EXPECT_FALSE(fs::exists(runFolder()));
}

TEST_F(Recording, StartsTheReportAtExit) {
  const Ended Result = play("plain");
  EXPECT_EQ(Result.Status, 3);
  EXPECT_EQ(Result.Out, "done\n");
  EXPECT_EQ(Result.Err, "started: report " + fs::canonical(runFolder()).string() + " --session " +
                            onlyProcess().Session + " --summary uninjected\n");
}

TEST_F(Recording, GivesTheCommandIfTheReportCannotStart) {
  fs::remove(home() / "bin/gpuopt");
  EXPECT_THAT(play("plain", {"GPUOPT_DIR=my run"}).Err,
              MatchesRegex("gpuopt: recorded, [^\n]*gpuopt report '[^']*/my run' --session .*\n"));
}

TEST_F(Recording, GivesTheCommandInExclusiveMode) {
  EXPECT_THAT(play("plain", {"STANDIN_MODE=3"}).Err,
              MatchesRegex("gpuopt: recorded, [^\n]*exclusive mode[^\n]* report [^\n]*\n"));
}

TEST_F(Recording, NotesThatMpsSharesTheGpu) {
  EXPECT_THAT(codesOf(record("plain", {"STANDIN_MPS=1"}).Notes), ElementsAre("mps"));
}

TEST_F(Recording, OnlyTheFirstRankCapturesAndSpeaks) {
  EXPECT_EQ(play("plain", {"SLURM_JOB_ID=12", "SLURM_STEP_ID=3", "SLURM_PROCID=1"}).Err, "");
  expectOnlyTimed(onlyProcess().Kernels.at(0), "other-rank");
  EXPECT_EQ(onlyProcess().Session, "slurm-12.3");
  EXPECT_EQ(onlyProcess().Rank, 1U);
  fs::remove_all(runFolder());
  EXPECT_THAT(play("plain", {"OMPI_COMM_WORLD_RANK=0", "PMIX_NAMESPACE=77"}).Err,
              MatchesRegex("gpuopt: recorded, [^\n]* --session mpi-77\n"));
  EXPECT_THAT(onlyProcess().Kernels.at(0).Capsules, Not(IsEmpty()));
}

TEST_F(Recording, ABatchScriptIsNoStep) {
  EXPECT_THAT(play("plain", {"SLURM_JOB_ID=12", "SLURM_PROCID=0"}).Err, StartsWith("started: "));
}

TEST_F(Recording, EachProcessThatLaunchesIsAnalysedOnce) {
  EXPECT_THAT(play("forking").Err, MatchesRegex("(started: [^\n]*\n){2}"));
  const std::vector<Path> Folders = processFolders(runFolder());
  ASSERT_EQ(Folders.size(), 2U);
  EXPECT_NE(readProcess(Folders[0]).Session, readProcess(Folders[1]).Session);
}

TEST_F(Recording, AProgramThatEndsAbruptlyLeavesAReadableRun) {
  for (const int Signal : {SIGKILL, SIGTERM, SIGSEGV, 0}) {
    fs::remove_all(runFolder());
    EXPECT_EQ(play("killed", {"STANDIN_SIGNAL=" + std::to_string(Signal)}).Status,
              Signal == 0 ? 5 : 128 + Signal);
    const ProcessRecord Process = onlyProcess();
    EXPECT_THAT(codesOf(Process.Notes), ElementsAre("unfinished-recording"));
    EXPECT_EQ(kernelOf(Process, "scale").Capsules.at(0).ProgramUs, 3);
  }
}

TEST_F(Recording, OffDoesNothing) {
  EXPECT_EQ(play("plain", {"GPUOPT=off", "CUDA_INJECTION64_PATH=" + recorder().string()}).Err, "");
  EXPECT_FALSE(fs::exists(runFolder()));
}

TEST_F(Recording, OneLineSaysWhyThereIsNoReport) {
  expectNoReport(play("idle"), "launched no kernel");
  expectNoReport(play("plain", {"STANDIN_NO_GPU=1"}), "finds no GPU");
  expectNoReport(play("plain", {"STANDIN_NO_GPU=1", "CUDA_VISIBLE_DEVICES=9"}),
                 "CUDA_VISIBLE_DEVICES is '9'");
  expectNoReport(play("plain", {"STANDIN_DRIVER=12040"}), "CUDA 12.4, but CUPTI is from 13.0");
  expectNoReport(play("plain", {"STANDIN_HOLDER=Other Profiler"}), "Other Profiler holds CUPTI");
  expectNoReport(play("plain", {"CUDA_INJECTION64_PATH=/none/tool.so"}), "/none/tool.so");
  expectNoReport(play("plain", {"GPUOPT=yes"}), "GPUOPT is 'yes'");
  expectNoReport(play("plain", {"GPUOPT_SKIP=-1"}), "GPUOPT_SKIP is '-1'");
  expectNoReport(play("plain", {"GPUOPT_KERNEL=regex:("}), "malformed");
  expectNoReport(play("plain", {"GPUOPT_NVTX_INCLUDE=physics@"}), "names no range");
  expectNoReport(play("plain", {"GPUOPT_DIR=stdout/run"}), "Set GPUOPT_DIR");
  EXPECT_FALSE(fs::exists(runFolder()));
}

TEST_F(Recording, OneLineSaysThatThereIsNoDriver) {
  if (hasDriver())
    GTEST_SKIP() << "this machine has an NVIDIA driver";
  expectNoReport(execute({builtFile("standin-program"), recorder(), "plain"}, {}), "libcuda.so.1");
}

TEST_F(Recording, LeavesToGpuoptRunWhatThatSays) {
  EXPECT_EQ(play("idle", {"GPUOPT_SESSION=s"}).Err, "");
  EXPECT_EQ(play("plain", {"GPUOPT_SESSION=s", "STANDIN_NO_GPU=1"}).Err, "");
  expectNoReport(play("plain", {"GPUOPT_SESSION=s", "GPUOPT_DIR=stdout/run"}), "Set GPUOPT_DIR");
}

TEST_F(Recording, AClosedPipeDoesNotChangeTheExitStatus) {
  EXPECT_EQ(play("closed-pipe").Status, 3);
}

} // namespace
