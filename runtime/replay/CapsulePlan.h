/// What can be worked out from a capsule without a GPU.
#pragma once

#include "model/Replay.h"
#include "support/Files.h"

namespace gpuopt::replay {

/// Reads and checks a capsule. Its paths come back joined to Folder, and its regions in the order
/// of their addresses. Throws a "damaged-capsule" Failure.
Capsule openCapsule(const Path &Folder);

/// All that must lie at its recorded address, in the order of the addresses.
std::vector<Region> placesOf(const Capsule &Saved);

/// What the capsule's module uses that a replay cannot have, as a sentence. Empty if nothing.
std::string likelyCauseOfFault(const Capsule &Saved);

struct AddressRange {
  uint64_t Address = 0;
  uint64_t Bytes = 0;

  bool operator==(const AddressRange &) const = default;
};

/// The fewest ranges of whole, aligned granules that hold the allocations among the sorted Regions.
std::vector<AddressRange> coveringRanges(const std::vector<Region> &Regions, uint64_t GranuleBytes);

/// Mapped memory that belongs to no buffer.
struct Gap {
  AddressRange Range;
  size_t Neighbour = 0; ///< The region that ends where it starts, or else starts where it ends.

  bool operator==(const Gap &) const = default;
};

/// What is left of the pages that hold the sorted Regions.
std::vector<Gap> gapsBetween(const std::vector<Region> &Regions, uint64_t PageBytes);

/// How much of a region is left, if one of Ends lies in it.
uint64_t bytesBefore(const std::vector<uint64_t> &Ends, const Region &Memory);

/// Joins all that Request says of one region. Where it disagrees, takes the stricter reading.
BufferUse useOf(const Region &Memory, const LoadRequest &Request);

/// The capsule's arguments, with each pointer into a region moved to where Addresses has it.
std::vector<uint8_t> relocatedArguments(const Capsule &Saved,
                                        const std::vector<uint64_t> &Addresses);

/// The index of the region that holds each matrix. Throws a "bad-request" Failure if one is empty,
/// is not inside one region, or overlaps another.
std::vector<size_t> regionsOf(const std::vector<Rearrangement> &Matrices,
                              const std::vector<Region> &Regions);

inline uint64_t bytesOf(const Rearrangement &Matrix) {
  return Matrix.Rows * Matrix.Columns * Matrix.ElementBytes;
}

} // namespace gpuopt::replay
