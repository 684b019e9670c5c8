#include "runtime/record/Settings.h"

#include "model/Basics.h"
#include "support/Installation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <sstream>

namespace gpuopt::record {

static constexpr uint64_t DefaultPoolMB = 256;
static constexpr uint64_t DefaultWaitMs = 3000;

static std::optional<uint64_t> numberSetting(const char *Name, uint64_t Most = UINT64_MAX) {
  const std::optional<std::string> Text = environmentVariable(Name);
  const std::optional<uint64_t> Value = wholeNumber(Text);
  if (Text && !Value)
    throw Error(fmt::format("{} is '{}'. Set it to a whole number", Name, *Text));
  return Value ? std::optional(std::min(*Value, Most)) : std::nullopt;
}

static std::optional<uint64_t> bytesSetting(const char *Name) {
  const std::optional<uint64_t> Megabytes = numberSetting(Name, UINT32_MAX);
  return Megabytes ? std::optional(*Megabytes << 20) : std::nullopt;
}

static std::vector<std::string> linesOf(const char *Name) {
  std::istringstream Text(environmentVariable(Name).value_or(""));
  std::vector<std::string> Lines;
  for (std::string Line; std::getline(Text, Line);)
    Lines.push_back(Line);
  return Lines;
}

static Path absolutePath(const Path &Given) {
  std::error_code Failed;
  const Path Whole = std::filesystem::absolute(Given, Failed);
  if (Failed)
    throw Error(fmt::format("the current folder cannot be found: {}. Set GPUOPT_DIR to an "
                            "absolute path",
                            Failed.message()));
  return Whole;
}

static unsigned captureRank() {
  if (environmentVariable("GPUOPT_CAPTURE_RANK") != "all")
    return numberSetting("GPUOPT_CAPTURE_RANK", UINT32_MAX).value_or(0);
  const auto Task = clusterTask();
  return Task ? Task->Rank : 0;
}

Settings readSettings() {
  const std::optional<std::string> Mode = environmentVariable("GPUOPT");
  if (Mode && Mode != "record")
    throw Error(fmt::format("GPUOPT is '{}'. Set it to 'record' or 'off', or unset it", *Mode));
  const std::optional<std::string> Scratch = environmentVariable("GPUOPT_SCRATCH");
  return {.RecordOnly = Mode.has_value(),
          .RunFolder = absolutePath(environmentVariable("GPUOPT_DIR").value_or("gpuopt-out")),
          .Scratch = Scratch ? std::optional(absolutePath(*Scratch)) : std::nullopt,
          .GivenSession = environmentVariable("GPUOPT_SESSION"),
          .Task = clusterTask(),
          .CaptureRank = captureRank(),
          .CaptureBytes = bytesSetting("GPUOPT_CAPTURE_MB"),
          .PoolBytes = bytesSetting("GPUOPT_POOL_MB").value_or(DefaultPoolMB << 20),
          .Patience = std::chrono::milliseconds(
              numberSetting("GPUOPT_WAIT_MS", UINT32_MAX).value_or(DefaultWaitMs)),
          .Kernel = environmentVariable("GPUOPT_KERNEL"),
          .Skip = numberSetting("GPUOPT_SKIP").value_or(0),
          .Count = numberSetting("GPUOPT_COUNT"),
          .InRanges = linesOf("GPUOPT_NVTX_INCLUDE"),
          .OutsideRanges = linesOf("GPUOPT_NVTX_EXCLUDE"),
          .TimesSerially = environmentVariable("GPUOPT_TIMING") == "serial",
          .GpuLock = environmentVariable("GPUOPT_GPU_LOCK"),
          .MeasuresInPlace = numberSetting("GPUOPT_IN_PLACE") != 0 &&
                             environmentVariable("GPUOPT_COUNTERS") != "off"};
}

std::string nameProcess() {
  const std::time_t Now = std::time(nullptr);
  std::tm Utc{};
  gmtime_r(&Now, &Utc);
  return fmt::format("{}-{}{:02}{:02}-{:02}{:02}{:02}-{}", hostName(), Utc.tm_year + 1900,
                     Utc.tm_mon + 1, Utc.tm_mday, Utc.tm_hour, Utc.tm_min, Utc.tm_sec, getpid());
}

} // namespace gpuopt::record
