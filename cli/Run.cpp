#include "cli/Commands.h"
#include "cli/Foreground.h"
#include "cli/OutputName.h"
#include "cli/ProgramBuilds.h"
#include "cli/Ranks.h"
#include "cli/RunFolder.h"
#include "cli/Terminal.h"
#include "runtime/cuda/DeviceInfo.h"
#include "support/Installation.h"
#include "support/Subprocess.h"
#include "toolchain/UnitFinder.h"

#include <fmt/core.h>

#include <regex>

namespace gpuopt {
namespace {

/// Ranks end within moments of each other, since MPI_Finalize waits for all.
constexpr std::chrono::seconds RankPatience(60);

/// A mistake in the options should not cost a whole run of the program.
void checkKernelFilter(const RunArguments &Arguments) {
  try {
    if (Arguments.Kernel.starts_with("regex:")) [[maybe_unused]]
      const std::regex Pattern(Arguments.Kernel.substr(6));
  } catch (const std::regex_error &Cause) {
    throw Error("-k " + Arguments.Kernel + " is not a regular expression: " + Cause.what());
  }
}

/// Why this run cannot be recorded, if that is known beforehand.
std::optional<std::string> prepare(const Path &Folder, const RunArguments &Arguments) {
  if (const std::optional<std::string> Other = environmentVariable("CUDA_INJECTION64_PATH"))
    return "another profiler is attached (CUDA_INJECTION64_PATH is " + *Other + ")";
  if (!std::filesystem::exists(recorderPath()))
    return recorderPath().string() + " is missing. Install gpuopt again.";
  try {
    makeFolders(Folder / "processes");
    if (Arguments.Options.Build)
      RunFolder(Folder).storeBuild(*Arguments.Options.Build);
    else
      std::filesystem::remove(Folder / "build-path");
  } catch (const std::exception &Cause) {
    return std::string(Cause.what()) + ". Choose another folder with -o.";
  }
  return std::nullopt;
}

/// Null if even that fails, which the analysis will meet again and report.
HeadStart *headStartOn(const std::vector<ScanCommand> &Commands, std::optional<HeadStart> &Holder) {
  try {
    return &Holder.emplace(Commands);
  } catch (const std::exception &) {
    return nullptr;
  }
}

/// Whether the pattern of -o gives ranks different folders. A job's number does not.
bool differsByProcess(const std::string &Output) {
  return std::regex_search(
      Output, std::regex(R"((^|[^%])(%%)*%([ph]|q\{\w*(RANK|PROCID|LOCALID|NODEID)))"));
}

/// This process's place among the ranks, if they all record into one folder.
std::optional<ClusterTask> taskSharing(const RunArguments &Arguments) {
  std::optional<ClusterTask> Task = clusterTask();
  if (!Task || Task->Ranks.value_or(1) == 1 || differsByProcess(Arguments.Output))
    return std::nullopt;
  return Task;
}

std::string lines(const std::vector<std::string> &Values) {
  std::string Text;
  for (const std::string &Value : Values)
    Text += Value + '\n';
  return Text;
}

Variables recorderVariables(const RunArguments &Arguments, const Path &Folder,
                            const std::string &Session, bool IsShared) {
  Variables Extra{{"GPUOPT", "record"},
                  {"GPUOPT_DIR", Folder},
                  {"GPUOPT_SESSION", Session},
                  {"GPUOPT_RUNTIME", recorderPath()},
                  {"CUDA_INJECTION64_PATH", recorderPath()}};
  // A rank with a folder of its own is meant to be analysed. Of ranks that share one, or that the
  // program starts, the first captures.
  if (!environmentVariable("GPUOPT_CAPTURE_RANK") &&
      clusterTask().value_or(ClusterTask{}).Rank != 0 && !IsShared)
    Extra["GPUOPT_CAPTURE_RANK"] = "all";
  if (!Arguments.Kernel.empty())
    Extra["GPUOPT_KERNEL"] = Arguments.Kernel;
  if (!Arguments.Kernel.empty() && !environmentVariable("KOKKOS_TOOLS_LIBS") &&
      !environmentVariable("KOKKOS_PROFILE_LIBRARY"))
    Extra["KOKKOS_TOOLS_LIBS"] = recorderPath();
  if (!Arguments.Options.Counters)
    Extra["GPUOPT_IN_PLACE"] = "0";
  if (Arguments.Skip)
    Extra["GPUOPT_SKIP"] = std::to_string(*Arguments.Skip);
  if (Arguments.Count)
    Extra["GPUOPT_COUNT"] = std::to_string(*Arguments.Count);
  if (Arguments.CaptureMegabytes)
    Extra["GPUOPT_CAPTURE_MB"] = std::to_string(*Arguments.CaptureMegabytes);
  if (Arguments.Scratch)
    Extra["GPUOPT_SCRATCH"] = std::filesystem::absolute(*Arguments.Scratch);
  if (!Arguments.InRanges.empty())
    Extra["GPUOPT_NVTX_INCLUDE"] = lines(Arguments.InRanges);
  if (!Arguments.OutsideRanges.empty())
    Extra["GPUOPT_NVTX_EXCLUDE"] = lines(Arguments.OutsideRanges);
  if (!Arguments.InRanges.empty() || !Arguments.OutsideRanges.empty() ||
      environmentVariable("GPUOPT_NVTX_INCLUDE") || environmentVariable("GPUOPT_NVTX_EXCLUDE"))
    Extra["NVTX_INJECTION64_PATH"] = recorderPath();
  return Extra;
}

/// The rank that captures reports for all, since it can reach its own scratch disk and GPU.
bool reportsForAll(const ClusterTask &Task) {
  return Task.Rank == wholeNumber(environmentVariable("GPUOPT_CAPTURE_RANK")).value_or(0);
}

void requireOtherRanksEnded(const Path &Folder, const ClusterTask &Task) {
  if (!awaitOtherRanks(Folder, Task, RankPatience))
    throw Error("other ranks are still running, or cannot reach this folder. When they have "
                "ended, run: gpuopt report " +
                shellWord(Folder.string()));
}

} // namespace

Path defaultRunFolder() { return environmentVariable("GPUOPT_DIR").value_or("gpuopt-out"); }

std::vector<ProcessRecord> timeKernels(const std::vector<std::string> &Program, bool Serially) {
  const TemporaryFolder Folder;
  const std::string Session = "timing";
  Variables Extra = recorderVariables({.CaptureMegabytes = 0}, Folder.path(), Session, false);
  if (Serially)
    Extra["GPUOPT_TIMING"] = "serial";
  if (const int Status = runInForeground(Program, Extra, OutputTo::StandardError))
    throw Error(fmt::format("the program failed with status {}", Status));
  return RunFolder(Folder.path()).processes(Session);
}

bool anotherRankReports(const RunArguments &Arguments) {
  const std::optional<ClusterTask> Task = taskSharing(Arguments);
  return Task && !reportsForAll(*Task);
}

int run(const RunArguments &Arguments) {
  // A bad database is reported before the program runs, too.
  const std::vector<ScanCommand> Commands = Arguments.Options.Build
                                                ? cudaCommandsIn(*Arguments.Options.Build)
                                                : std::vector<ScanCommand>{};
  checkKernelFilter(Arguments);
  const Path Folder = std::filesystem::absolute(
      Arguments.Output.empty() ? defaultRunFolder() : Path(expandOutputName(Arguments.Output)));
  const std::optional<ClusterTask> Task = taskSharing(Arguments);
  const std::string Session =
      Task ? Task->Session : fmt::format("{}-{}", expandOutputName("%h-%p"), std::time(nullptr));
  const std::optional<std::string> Obstacle = prepare(Folder, Arguments);
  AnalysisOptions Options = Arguments.Options;
  std::optional<HeadStart> Early;
  // The cores that a rank sees may be its neighbours' too.
  if (Options.Build && !Obstacle && clusterTask().value_or(ClusterTask{}).Ranks.value_or(1) == 1)
    Options.Early = headStartOn(Commands, Early);
  Variables Extra = recorderVariables(Arguments, Folder, Session, Task.has_value());
  addBuildLogging(Extra, Arguments.Program.at(0), sourcesFolder(Folder, Session));
  const int Status =
      runInForeground(Arguments.Program, Obstacle ? Variables{{"GPUOPT", "off"}} : Extra);
  int Reported = CouldNotRun;
  try {
    if (Obstacle)
      throw Error(*Obstacle);
    if (Task) {
      announceEnd(Folder, *Task);
      if (!reportsForAll(*Task))
        return Status;
      requireOtherRanksEnded(Folder, *Task);
    }
    if (RunFolder(Folder).processes(Session).empty())
      throw Error(whyNoGpu().value_or(Note{"", "no kernel was recorded"}).Message);
    if (!Options.Build) {
      Options.Build = collectBuilds(sourcesFolder(Folder, Session));
      if (Options.Build)
        RunFolder(Folder).storeBuild(*Options.Build);
    }
    Reported =
        report({.Folders = {Folder}, .Session = Session, .Summary = true, .Options = Options});
  } catch (const std::exception &Cause) {
    print(stderr, fmt::format("gpuopt: no report: {}\n", Cause.what()));
  }
  return Status != 0 ? Status : Reported;
}

} // namespace gpuopt
