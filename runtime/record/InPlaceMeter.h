/// Measures a kernel inside the program, if a capsule may not be enough to replay it. Ahead of the
/// program's own launch it is run a few times more, and all memory is put back after each.
#pragma once

#include "model/InPlace.h"
#include "runtime/record/KernelTable.h"
#include "runtime/record/MemoryTable.h"

#include <atomic>
#include <thread>

namespace gpuopt::record {

class InPlaceMeter {
public:
  InPlaceMeter(const Settings &Asked, MemoryTable &Memory) : Asked(Asked), Memory(Memory) {}

  /// Call it for every driver call of the program.
  void noteCaller(CUcontext Context);
  /// Call it for every launch, after `measure`. Code is null for a graph.
  void noteLaunch(CUstream Stream, const ModuleCode *Code);

  /// For a launch that was chosen for capture. Does nothing for a kernel that has been measured, or
  /// whose capsule holds all that it uses.
  void measure(const Launch &Call, const Target &Launched, bool WasCaptured, CUcontext Context,
               ProcessFolder &Folder);

private:
  /// Throws Error if putting memory back, or running the kernel again, could change the program.
  void requireHarmless(const Launch &Call, const Target &Launched);
  void fill(InPlaceMeasurement &Into, const Launch &Call, CUfunction Function, CUcontext Context);

  const Settings &Asked;
  MemoryTable &Memory;
  std::atomic<std::thread::id> Caller;
  std::atomic<CUcontext> OnlyContext = nullptr;
  std::atomic<CUstream> OnlyStream = nullptr;
  std::atomic<bool> HasThreads = false, HasContexts = false, HasStreams = false;
  std::atomic<bool> HasHeap = false; ///< A kernel may have left objects on the device heap.

  std::mutex Lock; ///< Guards the members below.
  std::set<const Kernel *> Done;
  std::chrono::duration<double> Spent{0};
};

} // namespace gpuopt::record
