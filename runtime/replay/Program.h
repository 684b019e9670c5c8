/// A kernel that is ready to be launched on a capsule's arguments and memory.
#pragma once

#include "model/Replay.h"
#include "runtime/replay/Gpu.h"
#include "runtime/replay/Handles.h"

namespace gpuopt::replay {

/// Where a variable of a module is. Empty if the module has none of that name.
std::optional<Region> findVariable(const Module &Code, const std::string &Name);

class Program {
public:
  /// A variable that Code lacks is taken from Original, the capsule's own module.
  Program(const Capsule &Saved, const Module &Original, const Module &Code, const TwinImage &Twin,
          Suspect Who);

  /// Queues one launch. Throws a "launch-failed" Failure if the driver refuses it.
  void launch() const;

  Resources resources() const;
  const LaunchShape &shape() const { return Shape; }

  /// Where this kernel finds each of the capsule's regions.
  std::vector<uint64_t> Addresses;
  /// The matrices that it wants transposed, at its own addresses.
  std::vector<Rearrangement> Layout;
  Suspect Who;

private:
  struct TableCopy {
    uint64_t To = 0, From = 0, Bytes = 0;
  };

  void bindMemory(const Module &Original, const Module &Code, const TwinImage &Twin);
  void bindVirtualTables(const Module &Code);
  void installVirtualTables() const;
  void bindParameters();
  void allowShape() const;
  void require(CUresult Result) const;

  const Capsule *Saved;
  CUfunction Function;
  LaunchShape Shape;
  std::vector<uint8_t> Arguments;
  std::vector<size_t> ParameterOffsets;
  std::shared_ptr<const std::vector<TableCopy>> VirtualTables; ///< Null if it has none.
};

} // namespace gpuopt::replay
