/// What the environment asks of the recorder.
#pragma once

#include "model/Cluster.h"
#include "support/Files.h"

#include <chrono>
#include <optional>
#include <vector>

namespace gpuopt::record {

struct Settings {
  bool RecordOnly = false;
  Path RunFolder;
  std::optional<Path> Scratch;
  std::optional<std::string> GivenSession; ///< Set by `gpuopt run`.
  std::optional<ClusterTask> Task;
  unsigned CaptureRank = 0;
  std::optional<uint64_t> CaptureBytes; ///< Empty to size the budget to the disk.
  uint64_t PoolBytes = 0;               ///< How much of a pool a pointer into it is taken to reach.
  std::chrono::milliseconds Patience{}; ///< How long a capture waits for the GPU.
  std::optional<std::string> Kernel;
  uint64_t Skip = 0;
  std::optional<uint64_t> Count;
  std::vector<std::string> InRanges, OutsideRanges; ///< Of NVTX.
  bool TimesSerially = false;
  std::optional<Path> GpuLock;
  bool MeasuresInPlace = true;

  bool isFirstRank() const { return !Task || Task->Rank == 0; }
  bool onlyTimes() const { return CaptureBytes == 0; }
  bool captures() const { return !Task || Task->Rank == CaptureRank; }
};

/// Resolves paths against the current folder. Throws Error for a value that makes no sense.
Settings readSettings();

/// Tells this process from every other, as "node7-20260102-153000-4711". Call it once.
std::string nameProcess();

} // namespace gpuopt::record
