#include "runtime/record/InPlaceMeter.h"

#include "runtime/cuda/Counters.h"
#include "runtime/cuda/PcSampler.h"
#include "runtime/record/Activity.h"
#include "runtime/record/Capturer.h"
#include "runtime/record/Checkpoint.h"
#include "runtime/record/Guest.h"
#include "runtime/record/Pause.h"
#include "support/Json.h"
#include "support/Undo.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt::record {
namespace {

using Clock = std::chrono::steady_clock;

/// The program is held up for about so long at most, for all its kernels.
constexpr std::chrono::seconds Allowance{10};
/// About what counters cost, in launches. The pass that counts operations is slow.
constexpr unsigned LaunchesForCounters = 10;
/// The kernel's time is not known yet. At one sample in 2^14 cycles, 20 us give some hundreds.
constexpr uint32_t FirstSamplingPeriod = 14;

/// Keeps the first value that it is given, and returns whether this is another.
template <class T> bool isSecond(std::atomic<T> &First, T Value) {
  T Seen = First.load(std::memory_order_relaxed);
  return Seen != Value && (Seen != T{} || !First.compare_exchange_strong(Seen, Value));
}

bool isDefaultStream(CUstream Stream) { return !Stream || Stream == CU_STREAM_LEGACY; }

unsigned attributeOf(const Allocation &Memory, CUpointer_attribute Question) {
  unsigned Answer = 0;
  void *Place = &Answer;
  GPUOPT_CU(cuPointerGetAttributes)(1, &Question, &Place, Memory.Address);
  return Answer;
}

bool isManaged(const Allocation &Memory) {
  return attributeOf(Memory, CU_POINTER_ATTRIBUTE_IS_MANAGED) != 0;
}

bool isPinned(const Allocation &Memory) {
  return attributeOf(Memory, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) == CU_MEMORYTYPE_HOST &&
         !isManaged(Memory);
}

void launchAgain(const Launch &Call, CUfunction Function) {
  std::vector<CUlaunchAttribute> Attributes;
  if (Call.Cooperative) {
    Attributes.emplace_back().id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    Attributes.back().value.cooperative = 1;
  }
  if (volume(Call.Cluster) != 0) {
    Attributes.emplace_back().id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    Attributes.back().value.clusterDim = {Call.Cluster[0], Call.Cluster[1], Call.Cluster[2]};
  }
  const auto &[Grid, Block, SharedBytes] = Call.Shape;
  const CUlaunchConfig Config{.gridDimX = Grid[0],
                              .gridDimY = Grid[1],
                              .gridDimZ = Grid[2],
                              .blockDimX = Block[0],
                              .blockDimY = Block[1],
                              .blockDimZ = Block[2],
                              .sharedMemBytes = SharedBytes,
                              .hStream = Call.Stream,
                              .attrs = Attributes.data(),
                              .numAttrs = static_cast<unsigned>(Attributes.size())};
  GPUOPT_CU(cuLaunchKernelEx)(&Config, Function, Call.Parameters, Call.Extra);
}

double timeUs(const Launch &Call, CUfunction Function) {
  std::array<CUevent, 2> Marks{};
  const Undo Destroying([&] {
    for (CUevent Each : Marks)
      GPUOPT_CU_UNCHECKED(cuEventDestroy)(Each);
  });
  for (CUevent &Each : Marks)
    GPUOPT_CU(cuEventCreate)(&Each, CU_EVENT_DEFAULT);
  GPUOPT_CU(cuEventRecord)(Marks[0], Call.Stream);
  launchAgain(Call, Function);
  GPUOPT_CU(cuEventRecord)(Marks[1], Call.Stream);
  GPUOPT_CU(cuCtxSynchronize)();
  float Ms = 0;
  GPUOPT_CU(cuEventElapsedTime)(&Ms, Marks[0], Marks[1]);
  return 1000.0 * Ms;
}

} // namespace

void InPlaceMeter::noteCaller(CUcontext Context) {
  if (isSecond(Caller, std::this_thread::get_id()))
    HasThreads = true;
  if (Context && isSecond(OnlyContext, Context))
    HasContexts = true;
}

void InPlaceMeter::noteLaunch(CUstream Stream, const ModuleCode *Code) {
  if (Code && Code->Symbols.UsesHeap)
    HasHeap = true;
  if (!isDefaultStream(Stream) && isSecond(OnlyStream, Stream))
    HasStreams = true;
}

void InPlaceMeter::requireHarmless(const Launch &Call, const Target &Launched) {
  if (Spent > Allowance)
    throw Error("earlier kernels had used up the time for that. Choose this one with -k");
  if (HasThreads || HasContexts || (Asked.Task && Asked.Task->Ranks.value_or(1) > 1))
    throw Error("the program uses CUDA from several threads, contexts or ranks, whose writes could "
                "be undone when memory is put back");
  if (!isDefaultStream(Call.Stream) && (HasStreams || isSecond(OnlyStream, Call.Stream)))
    throw Error("the program has several streams, so the kernel may wait for a later one");
  // Another process or a device may write to pinned memory.
  if (std::ranges::any_of(Memory.allocations(), isPinned))
    throw Error("the program has pinned memory, where the host's writes could be undone when "
                "memory is put back");
  if (std::ranges::any_of(Memory.allocations(), isManaged) && programHasOtherThreads())
    throw Error("the program has managed memory and several threads, whose writes could be undone "
                "when memory is put back");
  if (Launched.Code->Symbols.Prints)
    throw Error("its file calls printf on the device, whose output would be repeated");
}

void InPlaceMeter::fill(InPlaceMeasurement &Into, const Launch &Call, CUfunction Function,
                        CUcontext Context) {
  Clock::duration Took{};
  const auto Run = [&] {
    const Clock::time_point Start = Clock::now();
    launchAgain(Call, Function);
    GPUOPT_CU(cuCtxSynchronize)();
    Took = Clock::now() - Start;
  };
  const ActivityPause Untimed;
  Checkpoint Saved(Context);
  try {
    Into.Samples = samplePcs(Context, FirstSamplingPeriod, [&] { Saved.prepareLaunch(); }, Run);
  } catch (const CuptiError &) {
    if (Took == Clock::duration{} || 2 * Took > Allowance - Spent)
      throw;
    // The samples of a very long kernel have overflowed CUPTI's buffer.
    Saved.prepareLaunch();
    const std::chrono::duration<double, std::micro> Length = Took;
    Into.Samples = samplePcs(Context, samplingPeriodFor(Length.count()), [] {}, Run);
  }
  if (LaunchesForCounters * Took > Allowance - Spent)
    throw Error("counters take some ten launches, which would hold the program up for too long");
  Saved.prepareLaunch();
  Into.TimeUs = timeUs(Call, Function);
  CUdevice Card = 0;
  GPUOPT_CU(cuCtxGetDevice)(&Card);
  Into.Counters = readCounters({.Card = Card,
                                .Context = Context,
                                .Operations = true,
                                .Restore = [&] { Saved.prepareLaunch(); },
                                .Run = Run});
}

void InPlaceMeter::measure(const Launch &Call, const Target &Launched, bool WasCaptured,
                           CUcontext Context, ProcessFolder &Folder) {
  if (!Asked.MeasuresInPlace || Asked.onlyTimes() || !Asked.captures() || !Launched.Code)
    return;
  // Objects may lie on the heap, or point at code that a replay has elsewhere. A single thread,
  // which is how they are built, is not worth the time.
  const bool MayNeedMore = (HasHeap || !Launched.Code->Symbols.VirtualTables.empty()) &&
                           volume(Call.Shape.Grid) * volume(Call.Shape.Block) > 1;
  const std::scoped_lock Held(Lock);
  if ((WasCaptured && !MayNeedMore) || !Done.insert(Launched.Entry).second)
    return;
  const Clock::time_point Start = Clock::now();
  InPlaceMeasurement Result{Call.Shape};
  try {
    const RelaxedCaptureMode Relaxed;
    requireHarmless(Call, Launched);
    StreamMark(Context).await(Asked.Patience);
    const Pause Paused(Folder);
    const Undo Named = nameAsGuest();
    fill(Result, Call, Launched.Function, Context);
  } catch (const CuptiError &Cause) {
    Result.Obstacle =
        fmt::format("{}. `gpuopt doctor` says whether hardware counters can be read", Cause.what());
  } catch (const Error &Cause) {
    Result.Obstacle = Cause.what();
  }
  Spent += Clock::now() - Start;
  Folder.addFile(InPlaceFolder, inPlaceFileName(Launched.Code->Hash, Launched.Entry->Symbol),
                 toJson(Result));
}

} // namespace gpuopt::record
