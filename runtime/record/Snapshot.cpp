#include "runtime/record/Snapshot.h"

#include "runtime/cuda/DeviceInfo.h"
#include "runtime/record/Skipped.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace gpuopt::record {

/// Each is a file, and a mapping in the replay.
static constexpr size_t MostRegions = 20000;
/// A larger buffer is no table of handles, and is sure to hold small numbers.
static constexpr uint64_t MostHandleTableBytes = 64 << 10;

namespace {

/// All zero for an address that the driver does not know.
struct PointerFacts {
  unsigned MemoryType = 0;
  unsigned Managed = 0;
  unsigned Mapped = 0;
  CUdeviceptr Start = 0;
  size_t Bytes = 0;
  void *OnHost = nullptr;
  int Device = 0;
};

} // namespace

static PointerFacts askDriver(uint64_t Pointer) {
  PointerFacts Facts;
  std::array Questions{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                       CU_POINTER_ATTRIBUTE_MAPPED,        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                       CU_POINTER_ATTRIBUTE_RANGE_SIZE,    CU_POINTER_ATTRIBUTE_HOST_POINTER,
                       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void *, Questions.size()> Answers{&Facts.MemoryType, &Facts.Managed, &Facts.Mapped,
                                               &Facts.Start,      &Facts.Bytes,   &Facts.OnHost,
                                               &Facts.Device};
  const CUresult Result = GPUOPT_CU_UNCHECKED(cuPointerGetAttributes)(
      Questions.size(), Questions.data(), Answers.data(), Pointer);
  return Result == CUDA_SUCCESS ? Facts : PointerFacts{};
}

/// The table lacks a graph's own allocations, or has them if they came from a stream capture.
static std::vector<Allocation> withFreed(const Holdings &Held) {
  std::vector<Allocation> All = Held.Allocations;
  for (const Allocation &Memory : Held.Freed) {
    const auto Overlaps = [&](const Allocation &Other) {
      return Other.Address < Memory.end() && Memory.Address < Other.end();
    };
    if (Memory.Bytes != 0 && std::ranges::none_of(All, Overlaps))
      All.insert(std::ranges::upper_bound(All, Memory.Address, {}, &Allocation::Address), Memory);
  }
  return All;
}

Snapshot::Snapshot(const Holdings &Held, DeviceReader &Reader, CapsuleStore &Store, Capsule &Into)
    : Pointers(withFreed(Held), Held.PoolBytes), Textures(Held.Textures, Reader, Store),
      Freed(Held.Freed), Reader(Reader), Store(Store), Into(Into) {}

void Snapshot::take(CUmodule Module, const CubinSymbols &Symbols) {
  for (const std::string &Name : Symbols.Variables)
    if (std::optional<Region> Variable = findVariable(Module, Name))
      store(std::move(*Variable), Source::Device);
  for (const std::string &Name : Symbols.VirtualTables)
    if (std::optional<Region> Table = findVariable(Module, Name))
      Into.VirtualTables.push_back(std::move(*Table));
  uint64_t Word = 0;
  for (size_t At = 0; At + sizeof Word <= Into.Arguments.size(); At += sizeof Word) {
    std::memcpy(&Word, &Into.Arguments[At], sizeof Word);
    followRoot(Word);
  }
  Textures.scan({reinterpret_cast<const char *>(Into.Arguments.data()), Into.Arguments.size()});
  std::vector<uint64_t> Sizes;
  for (const Allocation &Memory : Pointers.reached())
    Sizes.push_back(Memory.Bytes);
  Store.expect(Sizes);
  for (size_t Done = 0;; ++Done) {
    for (const uint64_t Pointer : Textures.take(Into))
      followRoot(Pointer);
    if (Done == Pointers.reached().size())
      break;
    if (Pointers.reached().size() > MostRegions)
      throw Skipped(TooManyBuffersCode,
                    fmt::format("its pointers lead to more than {} allocations", MostRegions));
    addAllocation(Pointers.reached()[Done]);
  }
  std::ranges::stable_sort(Into.Regions, {}, &Region::Address);
}

void Snapshot::followRoot(uint64_t Word) {
  if (Pointers.follow(Word) || std::ranges::any_of(Into.Regions, [&](const Region &Variable) {
        return Variable.contains(Word);
      }))
    return;
  // It may be another module's variable, imported memory, or older than the recorder.
  const PointerFacts Facts = askDriver(Word);
  if (Facts.Mapped && Word - Facts.Start < Facts.Bytes)
    Pointers.add({Facts.Start, Facts.Bytes});
}

void Snapshot::addAllocation(Allocation Memory) {
  if (std::ranges::any_of(Freed, [&](const Allocation &Gone) {
        return Gone.Address - Memory.Address < Memory.Bytes;
      })) {
    HasFreedMemory = true;
    return store({Memory.Address, Memory.Bytes}, Source::Zeros);
  }
  const PointerFacts Facts = askDriver(Memory.Address);
  // A graph's allocation has addresses but no memory until the graph runs. Reading it would fault.
  if (!Facts.Mapped)
    return;
  const bool OnHost = !Facts.Managed && Facts.MemoryType == CU_MEMORYTYPE_HOST;
  HasHostMemory |= OnHost;
  HasManagedMemory |= Facts.Managed != 0;
  CUdevice Own = 0;
  GPUOPT_CU(cuCtxGetDevice)(&Own);
  HasPeerMemory |= !OnHost && !Facts.Managed && Facts.Device != Own;
  store({Memory.Address, Memory.Bytes},
        OnHost && reinterpret_cast<uint64_t>(Facts.OnHost) == Memory.Address ? Source::Host
                                                                             : Source::Device);
}

void Snapshot::store(Region Memory, Source From) {
  const auto Read = [&](const ChunkSink &Sink) {
    if (From == Source::Device)
      Reader.read(Memory.Address, Memory.Bytes, Sink);
    else if (From == Source::Host)
      readHostMemory(Memory.Address, Memory.Bytes, Sink);
    else
      readZeros(Memory.Bytes, Sink);
  };
  Memory.File = Store.put(Memory.Bytes, Read, [&](std::string_view Chunk) {
    Pointers.scan(Chunk);
    if (Memory.Bytes <= MostHandleTableBytes)
      Textures.scan(Chunk);
  });
  Into.Regions.push_back(std::move(Memory));
}

std::vector<Note> Snapshot::caveats() const {
  std::vector<Note> Notes;
  if (HasHostMemory)
    Notes.push_back({"host-memory", "it can reach pinned host memory. A replay holds that in "
                                    "device memory, and so may be faster than the program"});
  if (HasManagedMemory)
    Notes.push_back({"managed-memory",
                     "it can reach managed memory. A replay holds that in device "
                     "memory, and so leaves out the time that pages take to move"});
  if (HasPeerMemory)
    Notes.push_back({"peer-memory", "it can reach another GPU's memory. A replay holds that in its "
                                    "own, and so may be faster than the program"});
  if (Pointers.hasCutPool())
    Notes.push_back({"pool-memory", "its pointers lead into a large pool, of which only the parts "
                                    "after them were captured. If a replay faults, raise "
                                    "GPUOPT_POOL_MB"});
  if (HasFreedMemory)
    Notes.push_back({"graph-memory",
                     "it can reach memory that its graph allocates and frees. A replay has "
                     "zeros there, and so may take another time than the program"});
  if (Textures.hasLeftOneOut())
    Notes.push_back({"texture-object",
                     "it may use a texture or surface whose array is compressed, sparse, or "
                     "shared with a graphics library. A replay lacks that one"});
  return Notes;
}

} // namespace gpuopt::record
