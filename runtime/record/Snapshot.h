/// Stores the memory that a launch can reach from its arguments and its module's variables.
#pragma once

#include "runtime/record/ModuleTable.h"
#include "runtime/record/Reach.h"
#include "runtime/record/TextureSnapshot.h"

namespace gpuopt::record {

/// What the program holds at the moment of a capture.
struct Holdings {
  std::vector<Allocation> Allocations; ///< In the order of their addresses.
  std::vector<LiveTexture> Textures;
  /// What a graph has just freed. It is stored as zeros, since reading it could fault.
  std::span<const Allocation> Freed;
  uint64_t PoolBytes = 0; ///< As for Reach.
};

class Snapshot {
public:
  Snapshot(const Holdings &Held, DeviceReader &Reader, CapsuleStore &Store, Capsule &Into);

  /// Gives the capsule all that its arguments and the module's variables lead to.
  void take(CUmodule Module, const CubinSymbols &Symbols);

  /// How a replay of what was taken will differ from the program.
  std::vector<Note> caveats() const;

private:
  enum class Source : uint8_t { Device, Host, Zeros };

  void followRoot(uint64_t Word);
  void addAllocation(Allocation Memory);
  void store(Region Memory, Source From);

  Reach Pointers;
  TextureSnapshot Textures;
  std::span<const Allocation> Freed;
  DeviceReader &Reader;
  CapsuleStore &Store;
  Capsule &Into;
  bool HasHostMemory = false;
  bool HasManagedMemory = false;
  bool HasFreedMemory = false;
  bool HasPeerMemory = false;
};

} // namespace gpuopt::record
