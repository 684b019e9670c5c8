#include "runtime/record/Activity.h"

#include "runtime/cuda/Cupti.h"
#include "runtime/record/Guest.h"

#include <cupti_activity.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace gpuopt::record {
using layout::EventKind;

/// CUPTI keeps a buffer until all its records are complete, so a small one loses less to a kill.
static constexpr size_t BufferBytes = 128 << 10;
static constexpr int MostBuffers = 512;
static constexpr std::chrono::milliseconds FlushPeriod(200);

namespace {

struct ActivityState {
  ActivitySink Sink;
  std::function<void()> Tick;
  std::atomic<int> Buffers = 0;
  std::timed_mutex FlushLock;
  bool Finished = false;
  std::array<CUpti_ActivityKind, 3> Kinds{};
};

// Never destroyed: CUPTI's threads outlive static destructors.
ActivityState *State = nullptr;

} // namespace

// The later versions of each record only add fields at the end, so these fit CUPTI 12 and 13.
using KernelActivity = CUpti_ActivityKernel9;
using CopyActivity = CUpti_ActivityMemcpy5;
using PeerCopyActivity = CUpti_ActivityMemcpyPtoP4;

template <class Record> static Activity timingOf(const Record &From, EventKind Kind) {
  return {{.StartNs = From.start,
           .EndNs = From.end,
           .Correlation = From.correlationId,
           .Stream = From.streamId,
           .Kind = Kind,
           .DeviceId = static_cast<uint8_t>(From.deviceId)},
          From.contextId};
}

static Activity fromKernel(const KernelActivity &From) {
  Activity Launch = timingOf(From, From.graphId ? EventKind::GraphKernel : EventKind::Kernel);
  Launch.Symbol = From.name ? From.name : "(unnamed)";
  layout::Event &Record = Launch.Record;
  Record.Bytes = From.dynamicSharedMemory;
  Record.GridX = From.gridX;
  Record.GridY = From.gridY;
  Record.GridZ = From.gridZ;
  Record.BlockX = From.blockX;
  Record.BlockY = From.blockY;
  Record.BlockZ = From.blockZ;
  return Launch;
}

static EventKind kindOfCopy(uint8_t CopyKind) {
  switch (CopyKind) {
  case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
  case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
    return EventKind::CopyToDevice;
  case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
  case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
    return EventKind::CopyToHost;
  case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
  case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
  case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
  case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    return EventKind::CopyOnDevice;
  case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
    return EventKind::CopyToPeer;
  default:
    return EventKind::OtherCopy;
  }
}

template <class Record> static Activity fromCopy(const Record &From) {
  Activity Copy = timingOf(From, kindOfCopy(From.copyKind));
  Copy.Record.Bytes = From.bytes;
  if (From.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
      From.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
    Copy.Record.Kernel = layout::PageableCopy;
  return Copy;
}

static std::vector<Activity> decode(uint8_t *Buffer, size_t ValidBytes) {
  std::vector<Activity> Batch;
  CUpti_Activity *Record = nullptr;
  while (ValidBytes != 0 && GPUOPT_CUPTI_UNCHECKED(cuptiActivityGetNextRecord)(
                                Buffer, ValidBytes, &Record) == CUPTI_SUCCESS) {
    if (Record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
        Record->kind == CUPTI_ACTIVITY_KIND_KERNEL)
      Batch.push_back(fromKernel(*reinterpret_cast<const KernelActivity *>(Record)));
    else if (Record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
      Batch.push_back(fromCopy(*reinterpret_cast<const CopyActivity *>(Record)));
    else if (Record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
      Batch.push_back(fromCopy(*reinterpret_cast<const PeerCopyActivity *>(Record)));
  }
  return Batch;
}

static void deliver(std::vector<Activity> Batch) {
  size_t Dropped = 0;
  GPUOPT_CUPTI_UNCHECKED(cuptiActivityGetNumDroppedRecords)(nullptr, 0, &Dropped);
  State->Sink(Batch, Dropped);
}

/// Given no buffer, CUPTI drops records and counts them.
static void CUPTIAPI lendBuffer(uint8_t **Buffer, size_t *Bytes, size_t *MostRecords) {
  *Buffer =
      State->Buffers < MostBuffers ? static_cast<uint8_t *>(std::malloc(BufferBytes)) : nullptr;
  *Bytes = *Buffer ? BufferBytes : 0;
  *MostRecords = 0;
  State->Buffers += *Buffer != nullptr;
}

static void CUPTIAPI takeBuffer(CUcontext, uint32_t, uint8_t *Buffer, size_t, size_t ValidBytes) {
  contained([&] { deliver(decode(Buffer, ValidBytes)); });
  State->Buffers -= Buffer != nullptr;
  std::free(Buffer);
}

/// CUPTI's own periodic flush returns only the buffers that are full.
static void flushPeriodically() {
  for (;;) {
    std::this_thread::sleep_for(FlushPeriod);
    const std::scoped_lock Held(State->FlushLock);
    if (State->Finished)
      return;
    contained([] { GPUOPT_CUPTI(cuptiActivityFlushAll)(0); });
    contained(State->Tick);
  }
}

void startActivity(bool Serially, ActivitySink Sink, std::function<void()> Tick) {
  State = new ActivityState{std::move(Sink), std::move(Tick)};
  GPUOPT_CUPTI(cuptiActivityRegisterCallbacks)(lendBuffer, takeBuffer);
  State->Kinds = {Serially ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                  CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2};
  for (const CUpti_ActivityKind Kind : State->Kinds)
    GPUOPT_CUPTI(cuptiActivityEnable)(Kind);
  contained([] { startThread(flushPeriodically).detach(); });
}

void flushActivity() {
  // The other thread may be waiting for a lock of the driver's that this one holds.
  const std::unique_lock Held(State->FlushLock, std::chrono::milliseconds(20));
  if (Held && !State->Finished)
    GPUOPT_CUPTI_UNCHECKED(cuptiActivityFlushAll)(0);
}

ActivityPause::ActivityPause() {
  const auto Disable = GPUOPT_CUPTI_UNCHECKED(cuptiActivityDisable);
  // The other thread must not read CUPTI's buffers while the GPU's memory is being put back.
  if (!State->FlushLock.try_lock_for(std::chrono::seconds(1)))
    throw Error("CUPTI was busy");
  GPUOPT_CUPTI_UNCHECKED(cuptiActivityFlushAll)(0);
  std::ranges::for_each(State->Kinds, Disable);
}

ActivityPause::~ActivityPause() {
  std::ranges::for_each(State->Kinds, GPUOPT_CUPTI_UNCHECKED(cuptiActivityEnable));
  State->FlushLock.unlock();
}

void finishActivity() {
  const std::scoped_lock Held(State->FlushLock);
  State->Finished = true;
  GPUOPT_CUPTI_UNCHECKED(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  deliver({});
}

} // namespace gpuopt::record
