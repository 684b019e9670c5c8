#include "runtime/record/DeviceReader.h"

#include "runtime/cuda/Arrays.h"
#include "runtime/record/Guest.h"
#include "runtime/record/Skipped.h"

#include <fmt/core.h>

#include <thread>

namespace gpuopt::record {
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A blocking call could wait for ever: the work may itself be waiting for this thread.
static void pollUntilDone(const std::function<CUresult()> &Query,
                          std::chrono::milliseconds Patience) {
  const Clock::time_point Start = Clock::now();
  CUresult State = CUDA_SUCCESS;
  while ((State = Query()) == CUDA_ERROR_NOT_READY) {
    const Clock::duration Waited = Clock::now() - Start;
    if (Waited > Patience)
      throw Skipped("stream-busy",
                    fmt::format("earlier work on the GPU had not ended after {} ms, and may wait "
                                "for the host or another kernel. If it is only slow, raise "
                                "GPUOPT_WAIT_MS",
                                Patience.count()));
    if (Waited > 1ms)
      std::this_thread::sleep_for(100us);
  }
  if (State != CUDA_SUCCESS)
    throw DriverError(State, "earlier work on the GPU");
}

StreamMark::StreamMark(CUstream Stream) {
  GPUOPT_CU(cuEventCreate)(&Event, CU_EVENT_DISABLE_TIMING);
  if (const CUresult Result = GPUOPT_CU_UNCHECKED(cuEventRecord)(Event, Stream)) {
    GPUOPT_CU_UNCHECKED(cuEventDestroy)(Event);
    throw DriverError(Result, "cuEventRecord");
  }
}

StreamMark::StreamMark(CUcontext Context) {
  const auto Record = GPUOPT_CU_UNCHECKED(cuCtxRecordEvent);
  GPUOPT_CU(cuEventCreate)(&Event, CU_EVENT_DISABLE_TIMING);
  if (const CUresult Result = Record(Context, Event)) {
    GPUOPT_CU_UNCHECKED(cuEventDestroy)(Event);
    throw DriverError(Result, "cuCtxRecordEvent");
  }
}

StreamMark::~StreamMark() { GPUOPT_CU_UNCHECKED(cuEventDestroy)(Event); }

void StreamMark::await(std::chrono::milliseconds Patience) const {
  pollUntilDone([&] { return GPUOPT_CU_UNCHECKED(cuEventQuery)(Event); }, Patience);
}

DeviceReader::DeviceReader(std::chrono::milliseconds Patience) : Patience(Patience) {
  GPUOPT_CU(cuMemHostAlloc)(reinterpret_cast<void **>(&Buffers), 2 * ChunkBytes, 0);
  GPUOPT_CU(cuStreamCreate)(&Stream, CU_STREAM_NON_BLOCKING);
}

void DeviceReader::drain() const {
  pollUntilDone([&] { return GPUOPT_CU_UNCHECKED(cuStreamQuery)(Stream); }, Patience);
}

void DeviceReader::read(uint64_t Address, uint64_t Bytes, const ChunkSink &Sink) {
  auto ChunkAt = [&](uint64_t Offset) {
    return std::string_view(Buffers + Offset % (2 * ChunkBytes),
                            std::min(ChunkBytes, Bytes - Offset));
  };
  auto Fetch = [&](uint64_t Offset) {
    if (Offset < Bytes)
      GPUOPT_CU(cuMemcpyAsync)(reinterpret_cast<CUdeviceptr>(ChunkAt(Offset).data()),
                               Address + Offset, ChunkAt(Offset).size(), Stream);
  };

  Fetch(0);
  drain();
  for (uint64_t Offset = 0; Offset < Bytes; Offset += ChunkBytes) {
    Fetch(Offset + ChunkBytes);
    bool WantsMore = false;
    try {
      WantsMore = Sink(ChunkAt(Offset));
    } catch (...) {
      // The program may free the memory as soon as the capture is over.
      contained([&] { drain(); });
      throw;
    }
    drain();
    if (!WantsMore)
      return;
  }
}

void DeviceReader::read(CUarray Array, const ChunkSink &Sink) {
  const ArrayExtent All = extentOf(Array);
  // The longest row that CUDA allows takes 2 MB.
  if (All.RowBytes > ChunkBytes)
    throw Error("a row of one of its arrays is too long");
  const uint64_t RowsAtOnce = ChunkBytes / All.RowBytes;
  for (uint64_t Slice = 0; Slice < All.Slices; ++Slice) {
    for (uint64_t Row = 0; Row < All.Rows; Row += RowsAtOnce) {
      const ArrayExtent Part{All.RowBytes, std::min(RowsAtOnce, All.Rows - Row), 1};
      CUDA_MEMCPY3D Copy = copyFromArray(Array, Part);
      Copy.srcY = Row;
      Copy.srcZ = Slice;
      Copy.dstMemoryType = CU_MEMORYTYPE_HOST;
      Copy.dstHost = Buffers;
      GPUOPT_CU(cuMemcpy3DAsync)(&Copy, Stream);
      drain();
      if (!Sink({Buffers, Part.bytes()}))
        return;
    }
  }
}

void readZeros(uint64_t Bytes, const ChunkSink &Sink) {
  const std::string Zeros(std::min(Bytes, ChunkBytes), 0);
  for (uint64_t Left = Bytes; Left > 0 && Sink(std::string_view(Zeros).substr(0, Left));)
    Left -= std::min(Left, ChunkBytes);
}

void readHostMemory(uint64_t Address, uint64_t Bytes, const ChunkSink &Sink) {
  const std::string_view All(reinterpret_cast<const char *>(Address), Bytes);
  for (uint64_t Offset = 0; Offset < Bytes && Sink(All.substr(Offset, ChunkBytes));)
    Offset += ChunkBytes;
}

} // namespace gpuopt::record
