#include "runtime/replay/AddressSpace.h"

#include "runtime/replay/Failure.h"

#include <fmt/core.h>

namespace gpuopt::replay {

/// The driver takes addresses from the system in aligned spans of this size.
constexpr uint64_t SpanBytes = uint64_t{32} << 20;

Reservation::Reservation(AddressRange Wanted) : Range(Wanted) {
  CUdeviceptr Got = 0;
  GPUOPT_CU(cuMemAddressReserve)(&Got, Range.Bytes, 0, Range.Address, 0);
  if (Got != Range.Address)
    throw Failure("address-taken",
                  fmt::format("the program's memory was at {:#x}, which the replay worker uses for "
                              "something else. Try again",
                              Range.Address),
                  Then::Exit);
}

Reservation::Reservation(uint64_t Bytes) : Range{.Bytes = Bytes} {
  CUdeviceptr Got = 0;
  GPUOPT_CU(cuMemAddressReserve)(&Got, Bytes, 0, 0, 0);
  Range.Address = Got;
}

Reservation::~Reservation() { GPUOPT_CU_UNCHECKED(cuMemAddressFree)(Range.Address, Range.Bytes); }

std::list<Reservation> reserveAddresses(const std::vector<Region> &Regions) {
  std::list<Reservation> Held;
  for (const AddressRange &Span : coveringRanges(Regions, SpanBytes))
    Held.emplace_back(Span);
  return Held;
}

static CUmemAllocationProp memoryOf(const Gpu &Card) {
  CUmemAllocationProp Kind{};
  Kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  Kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  Kind.location.id = Card.Handle;
  return Kind;
}

uint64_t pageBytesOf(const Gpu &Card) {
  const CUmemAllocationProp Kind = memoryOf(Card);
  size_t Bytes = 0;
  GPUOPT_CU(cuMemGetAllocationGranularity)(&Bytes, &Kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  return Bytes;
}

Mapping::Mapping(const Gpu &Card, AddressRange Pages) : Range(Pages) {
  const CUmemAllocationProp Kind = memoryOf(Card);
  CUmemGenericAllocationHandle Memory = 0;
  GPUOPT_CU(cuMemCreate)(&Memory, Range.Bytes, &Kind, 0);
  const CUresult Result = GPUOPT_CU_UNCHECKED(cuMemMap)(Range.Address, Range.Bytes, 0, Memory, 0);
  GPUOPT_CU_UNCHECKED(cuMemRelease)(Memory); // The mapping keeps it alive.
  if (Result != CUDA_SUCCESS)
    throw DriverError(Result, "cuMemMap");
  const CUmemAccessDesc Access{Kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (const CUresult Denied =
          GPUOPT_CU_UNCHECKED(cuMemSetAccess)(Range.Address, Range.Bytes, &Access, 1);
      Denied != CUDA_SUCCESS) {
    GPUOPT_CU_UNCHECKED(cuMemUnmap)(Range.Address, Range.Bytes);
    throw DriverError(Denied, "cuMemSetAccess");
  }
}

Mapping::~Mapping() { GPUOPT_CU_UNCHECKED(cuMemUnmap)(Range.Address, Range.Bytes); }

AddressSpace::AddressSpace(const Gpu &Card, const std::vector<Region> &Regions,
                           std::list<Reservation> Held)
    : Reservations(std::move(Held)) {
  for (const AddressRange &Pages : coveringRanges(Regions, pageBytesOf(Card)))
    Mappings.emplace_back(Card, Pages);
}

} // namespace gpuopt::replay
