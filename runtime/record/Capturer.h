/// Makes a capsule of a launch, when that cannot disturb the program.
#pragma once

#include "runtime/record/CapsuleStore.h"
#include "runtime/record/KernelTable.h"
#include "runtime/record/MemoryTable.h"
#include "runtime/record/TextureTable.h"

#include <atomic>

namespace gpuopt::record {

/// While it lives, this thread's driver calls do not end the stream captures of other threads.
class RelaxedCaptureMode {
public:
  RelaxedCaptureMode() { GPUOPT_CU(cuThreadExchangeStreamCaptureMode)(&Mode); }
  RelaxedCaptureMode(const RelaxedCaptureMode &) = delete;
  RelaxedCaptureMode &operator=(const RelaxedCaptureMode &) = delete;
  ~RelaxedCaptureMode() { GPUOPT_CU_UNCHECKED(cuThreadExchangeStreamCaptureMode)(&Mode); }

private:
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// What other threads must not do while memory is being read: free it, or begin a stream capture.
struct CaptureGate {
  std::mutex Lock;
  std::atomic<int> StreamCaptures = 0;
};

bool isBeingCaptured(CUstream Stream);

/// The driver call during which a capsule is made.
struct Occasion {
  const CUpti_CallbackData &Site;
  CUstream Stream = nullptr;
  unsigned Node = 0; ///< From 1, for the kernels of a graph.
  std::span<const Allocation> Freed;
};

class Capturer {
public:
  Capturer(const Settings &Asked, ProcessFolder &Folder, MemoryTable &Memory,
           TextureTable &Textures, CaptureGate &Gate);

  /// Adds the memory to Contents, and stores it. Returns the capsule's caveats. Throws Skipped, or
  /// another Error if the driver refuses.
  std::vector<Note> capture(Capsule Contents, const Target &Launched, const Turn &Counted,
                            const Occasion &When);

  /// Deletes the capsule of a launch that the driver refused.
  void discard(uint32_t Correlation);

  /// As CapsuleStore's.
  std::vector<uint32_t> makeRoom(uint64_t Bytes, std::span<const uint32_t> Kernels);

  /// Throws Skipped if no launch of this kernel can be captured.
  void refuseIfUnfit(const Target &Launched) const;

  /// Whether CUPTI's stream number is that of the capturer's own copies.
  bool ownsStream(uint32_t ContextId, uint32_t StreamId);

private:
  std::unique_lock<std::mutex> enterGate(CUstream Stream);
  void awaitEarlierWork(CUstream Stream);
  DeviceReader &readerFor(const CUpti_CallbackData &Site);

  const Settings &Asked;
  ProcessFolder &Folder;
  MemoryTable &Memory;
  TextureTable &Textures;
  CaptureGate &Gate;
  std::atomic<unsigned> Timeouts = 0;
  // The gate's lock guards these two.
  CapsuleStore Store;
  std::map<uint32_t, DeviceReader> ReaderByContext;

  std::mutex StreamsLock;
  std::set<std::pair<uint32_t, uint32_t>> OwnStreams;
};

} // namespace gpuopt::record
