/// Puts device memory at the addresses that the recorded program had, so that its pointers hold.
#pragma once

#include "runtime/replay/CapsulePlan.h"
#include "runtime/replay/Gpu.h"

#include <list>

namespace gpuopt::replay {

class Reservation {
public:
  /// Throws an "address-taken" Failure if something in this process is in the way.
  explicit Reservation(AddressRange Wanted);
  /// So many bytes, anywhere.
  explicit Reservation(uint64_t Bytes);
  Reservation(const Reservation &) = delete;
  Reservation &operator=(const Reservation &) = delete;
  ~Reservation();

  uint64_t address() const { return Range.Address; }

private:
  AddressRange Range;
};

/// Needs no context. Holding the addresses with mmap until then does not work: the driver never
/// gives out a range that was in use when it started.
std::list<Reservation> reserveAddresses(const std::vector<Region> &Regions);

uint64_t pageBytesOf(const Gpu &Card);

/// Device memory behind whole pages that have been reserved.
class Mapping {
public:
  Mapping(const Gpu &Card, AddressRange Pages);
  Mapping(const Mapping &) = delete;
  Mapping &operator=(const Mapping &) = delete;
  ~Mapping();

private:
  AddressRange Range;
};

class AddressSpace {
public:
  AddressSpace(const Gpu &Card, const std::vector<Region> &Regions, std::list<Reservation> Held);

private:
  std::list<Reservation> Reservations;
  std::list<Mapping> Mappings;
};

} // namespace gpuopt::replay
