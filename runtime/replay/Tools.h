/// Moves and inspects device memory, with the kernels of kernels/Tools.cu.
#pragma once

#include "runtime/replay/Gpu.h"
#include "runtime/replay/Handles.h"
#include "runtime/replay/kernels/Layout.h"
#include "support/Files.h"

namespace gpuopt::replay {

/// The results of a series of inspections, which stay on the device until all are read at once.
class Tallies {
public:
  explicit Tallies(size_t Count);

  CUdeviceptr at(size_t Index) const { return Memory.address() + (Index * sizeof(kernels::Tally)); }

  /// Waits for the inspections, and starts again from zeros.
  std::vector<kernels::Tally> collect();

private:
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
  void sumSquares(CUdeviceptr After, CUdeviceptr Before, uint64_t Bytes, ValueType Type,
                  CUdeviceptr Result) const;
  void compare(CUdeviceptr Actual, CUdeviceptr Expected, uint64_t Bytes, ValueType Type, double Rms,
               double Atol, CUdeviceptr Result) const;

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
  Module Code;
  CUfunction Digest, SumSquares, Compare, Transpose, Gate, Nothing;
  DeviceMemory Scratch;
  Tallies Discarded{1};
  PinnedMemory Staging;
  PinnedMemory Opened;
  uint64_t Ticket = 0;
};

/// Waits for the copy.
std::string download(CUdeviceptr From, uint64_t Bytes);

} // namespace gpuopt::replay
