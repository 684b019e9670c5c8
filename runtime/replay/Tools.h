/// Moves and inspects device memory, with the kernels of kernels/Tools.cu.
#pragma once

#include "runtime/replay/Gpu.h"
#include "runtime/replay/Handles.h"
#include "runtime/replay/kernels/Layout.h"
#include "support/Files.h"

namespace gpuopt::replay {

/// The results of a series of inspections, which stay on the device until all are read at once.
template <class Result> class Tallies {
public:
  /// The driver cannot allocate nothing, so there is one to spare.
  explicit Tallies(size_t Count) : Count(Count), Memory((Count + 1) * sizeof(Result)) { clear(); }

  CUdeviceptr at(size_t Index) const { return Memory.address() + (Index * sizeof(Result)); }

  /// Waits for the inspections, and starts again from zeros.
  std::vector<Result> collect() {
    std::vector<Result> Results(Count + 1);
    finish([&] {
      GPUOPT_CU(cuMemcpyDtoH)(Results.data(), Memory.address(), Memory.bytes());
      clear();
    });
    Results.pop_back();
    return Results;
  }

private:
  void clear() { GPUOPT_CU(cuMemsetD8Async)(Memory.address(), 0, Memory.bytes(), nullptr); }

  size_t Count;
  DeviceMemory Memory;
};

/// Unless it says otherwise, a function only queues its work.
class Tools {
public:
  explicit Tools(const Gpu &Card);

  /// Waits for the copy.
  void upload(CUdeviceptr To, const Path &File, uint64_t Offset, uint64_t Bytes);

  void digest(CUdeviceptr Data, uint64_t Bytes, CUdeviceptr Result) const;
  void digestUnordered(CUdeviceptr Data, uint64_t Bytes, CUdeviceptr Result) const;
  void survey(CUdeviceptr After, CUdeviceptr Before, uint64_t Bytes, kernels::Format Holds,
              CUdeviceptr Result) const;
  void compare(CUdeviceptr Actual, CUdeviceptr Expected, uint64_t Bytes, uint64_t Offset,
               CUdeviceptr Moves, const kernels::Yardstick &Allowed, CUdeviceptr Result) const;
  void noteMoves(CUdeviceptr Actual, CUdeviceptr Expected, uint64_t Bytes, uint64_t Offset,
                 CUdeviceptr Moves, kernels::Format Holds) const;
  void change(CUdeviceptr Data, uint64_t Bytes, kernels::Format Holds, kernels::Change How,
              double Amount, uint64_t Seed) const;
  void fillGuard(CUdeviceptr Data, uint64_t Bytes, uint32_t Pattern) const;
  void inspectGuard(CUdeviceptr Data, uint64_t Bytes, uint32_t Pattern, CUdeviceptr Result) const;
  /// Fills the shared memory of every multiprocessor.
  void soilShared(uint32_t Pattern) const;

  /// Works in place, and waits for the end.
  void transpose(CUdeviceptr Data, uint64_t Rows, uint64_t Columns, unsigned ElementBytes) const;

  /// Leaves L2 full of clean lines that no replayed kernel wants.
  void flushCache() const;

  /// Holds back what is queued next, until `openGate` or the end of Limit.
  void shutGate(Seconds Limit);
  void openGate();

  void launchNothing() const;

  /// Its content does not outlast the next use.
  const DeviceMemory &scratch() const { return Scratch; }

private:
  unsigned blocksFor(uint64_t Items) const;

  unsigned ResidentBlocks;
  unsigned OptInSharedBytes;
  Module Code;
  CUfunction Digest, DigestUnordered, Survey, Compare, NoteMoves, Change, FillGuard, InspectGuard;
  CUfunction SoilShared, Transpose, Gate, Nothing;
  DeviceMemory Scratch;
  Tallies<uint64_t> Discarded{1};
  PinnedMemory Staging;
  PinnedMemory Opened;
  uint64_t Ticket = 0;
};

/// Waits for the copy.
std::string download(CUdeviceptr From, uint64_t Bytes);

} // namespace gpuopt::replay
