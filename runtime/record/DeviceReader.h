/// Reads device memory through two pinned buffers: one fills while the other is being used.
#pragma once

#include "model/CapsuleData.h"
#include "runtime/cuda/Driver.h"

#include <chrono>
#include <functional>

namespace gpuopt::record {

/// Takes the next piece of some content, and says whether it wants more.
using ChunkSink = std::function<bool(std::string_view)>;

/// Waits for all that a launch on Stream would wait for.
class StreamMark {
public:
  explicit StreamMark(CUstream Stream);
  /// Waits for all of the context's streams.
  explicit StreamMark(CUcontext Context);
  StreamMark(const StreamMark &) = delete;
  StreamMark &operator=(const StreamMark &) = delete;
  ~StreamMark();

  /// Throws Skipped after Patience.
  void await(std::chrono::milliseconds Patience) const;

private:
  CUevent Event = nullptr;
};

/// Belongs to the context that is current when it is made. It frees nothing, since freeing pinned
/// memory waits for the whole GPU: the context's end does that.
class DeviceReader {
public:
  explicit DeviceReader(std::chrono::milliseconds Patience);

  CUstream stream() const { return Stream; }

  /// Throws Skipped if a copy takes longer than Patience.
  void read(uint64_t Address, uint64_t Bytes, const ChunkSink &Sink);
  void read(CUarray Array, const ChunkSink &Sink);

private:
  void drain() const;

  std::chrono::milliseconds Patience;
  CUstream Stream = nullptr;
  char *Buffers = nullptr;
};

void readHostMemory(uint64_t Address, uint64_t Bytes, const ChunkSink &Sink);
void readZeros(uint64_t Bytes, const ChunkSink &Sink);

} // namespace gpuopt::record
