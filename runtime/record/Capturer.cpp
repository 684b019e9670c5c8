#include "runtime/record/Capturer.h"

#include "runtime/cuda/Cupti.h"
#include "runtime/record/Pause.h"
#include "runtime/record/Skipped.h"
#include "runtime/record/Snapshot.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

namespace gpuopt::record {

bool isBeingCaptured(CUstream Stream) {
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  return GPUOPT_CU_UNCHECKED(cuStreamIsCapturing)(Stream, &Status) ==
             CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         Status != CU_STREAM_CAPTURE_STATUS_NONE;
}

Capturer::Capturer(const Settings &Asked, ProcessFolder &Folder, MemoryTable &Memory,
                   TextureTable &Textures, CaptureGate &Gate)
    : Asked(Asked), Folder(Folder), Memory(Memory), Textures(Textures), Gate(Gate),
      Store(Folder.capsuleRoot(), Asked.CaptureBytes) {}

void Capturer::refuseIfUnfit(const Target &Launched) const {
  if (!Asked.captures())
    throw Skipped("other-rank", fmt::format("only rank {} captures. Set GPUOPT_CAPTURE_RANK to "
                                            "choose another",
                                            Asked.CaptureRank));
  if (Asked.onlyTimes())
    throw Skipped(OverBudgetCode, "GPUOPT_CAPTURE_MB is 0, so nothing is captured");
  if (!Launched.Code)
    throw Skipped("unknown-module",
                  "its machine code was loaded before the recorder, or cannot be told from that of "
                  "a kernel with the same name. Use `gpuopt run`, with CUDA_MODULE_LOADING=LAZY");
  if (Launched.Code->Image.empty())
    throw Skipped("module-not-kept", "the program had loaded too much machine code to keep this "
                                     "kernel's as well. Set CUDA_MODULE_LOADING=LAZY");
}

std::unique_lock<std::mutex> Capturer::enterGate(CUstream Stream) {
  std::unique_lock Held(Gate.Lock);
  if (Gate.StreamCaptures > 0 || isBeingCaptured(Stream))
    throw Skipped(StreamCaptureCode, "it ran only while a CUDA graph was being captured, which "
                                     "reading its memory could have broken");
  return Held;
}

void Capturer::awaitEarlierWork(CUstream Stream) {
  std::unique_lock Held = enterGate(Stream);
  const StreamMark Mark(Stream);
  Held.unlock(); // The earlier work may be waiting for another thread.
  try {
    // Each wait in vain halves the next, so that a program full of them is not held up for long.
    Mark.await(Asked.Patience / (1 << std::min(Timeouts.load(), 6U)));
  } catch (const Skipped &) {
    ++Timeouts;
    throw;
  }
}

DeviceReader &Capturer::readerFor(const CUpti_CallbackData &Site) {
  const auto [Reader, IsNew] = ReaderByContext.try_emplace(Site.contextUid, Asked.Patience);
  if (IsNew) {
    uint32_t ContextId = 0;
    uint32_t StreamId = 0;
    GPUOPT_CUPTI(cuptiGetContextId)(Site.context, &ContextId);
    GPUOPT_CUPTI(cuptiGetStreamIdEx)(Site.context, Reader->second.stream(), 0, &StreamId);
    const std::scoped_lock Held(StreamsLock);
    OwnStreams.emplace(ContextId, StreamId);
  }
  return Reader->second;
}

bool Capturer::ownsStream(uint32_t ContextId, uint32_t StreamId) {
  const std::scoped_lock Held(StreamsLock);
  return OwnStreams.contains({ContextId, StreamId});
}

void Capturer::discard(uint32_t Correlation) {
  const std::scoped_lock Held(Gate.Lock);
  Store.remove(layout::capsuleName(Correlation, 0));
}

std::vector<uint32_t> Capturer::makeRoom(uint64_t Bytes, std::span<const uint32_t> Kernels) {
  const std::scoped_lock Held(Gate.Lock);
  return Store.makeRoom(Bytes, Kernels);
}

/// Where an array in a pool ends is not known. A large launch is likely to have a large one.
static uint64_t poolBytesFor(const LaunchShape &Shape, const Settings &Asked) {
  constexpr uint64_t BytesPerThread = 32;
  return std::max(Asked.PoolBytes, BytesPerThread * volume(Shape.Grid) * volume(Shape.Block));
}

/// The GPU libraries of Python all have one, and so has PyTorch's C++ library.
static bool hasCachingAllocator() {
  return dlsym(RTLD_DEFAULT, "Py_IsInitialized") ||
         dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
}

std::vector<Note> Capturer::capture(Capsule Contents, const Target &Launched, const Turn &Counted,
                                    const Occasion &When) {
  const RelaxedCaptureMode Relaxed;
  Contents.Ordinal = Counted.Ordinal;
  const bool MayHavePools = hasCachingAllocator();
  awaitEarlierWork(When.Stream);

  const std::unique_lock Held = enterGate(When.Stream);
  const Pause Paused(Folder);
  Store.begin(Counted.Capture.value());
  try {
    const std::string &Image = Launched.Code->Image;
    Contents.Module = Store.put(Image.size(), [&](const ChunkSink &Sink) {
      readHostMemory(reinterpret_cast<uint64_t>(Image.data()), Image.size(), Sink);
    });
    const uint64_t PoolBytes = poolBytesFor(Contents.Launch, Asked);
    std::vector<Allocation> Known = Memory.allocations();
    if (MayHavePools)
      Known = withPoolsSplit(Known, Contents.Arguments, PoolBytes);
    Snapshot Taken(
        {std::move(Known), Textures.texturesOf(When.Site.context), When.Freed, PoolBytes},
        readerFor(When.Site), Store, Contents);
    Taken.take(Launched.Module, Launched.Code->Symbols);
    const uint32_t Correlation = When.Site.correlationId;
    Folder.log(layout::CapsuleEntry{
        Launched.Entry->Id, Correlation,
        Store.commit(layout::capsuleName(Correlation, When.Node), Launched.Entry->Id, Contents),
        When.Node});
    return Taken.caveats();
  } catch (...) {
    Store.abandon();
    throw;
  }
}

} // namespace gpuopt::record
