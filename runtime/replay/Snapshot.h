/// The bytes of one region at one moment, kept wherever there is room.
#pragma once

#include "runtime/replay/Tools.h"

namespace gpuopt::replay {

/// Null unless room remains for the twins' code and local memory, and for CUPTI's buffers.
std::unique_ptr<DeviceMemory> spareMemory(uint64_t Bytes);

class Snapshot {
public:
  static Snapshot ofPoison(Tools &Shared, uint64_t Bytes);
  static Snapshot ofFile(Tools &Shared, const Path &File, uint64_t Bytes);
  static Snapshot ofDevice(Tools &Shared, CUdeviceptr From, uint64_t Bytes);

  /// Makes later uses quick, if the device has room.
  void keepOnDevice();

  void writeTo(CUdeviceptr To) const { write(To, 0, Bytes); }

  /// Shows the content piece by piece in device memory. Work that Visit queues sees its piece.
  void forEachPiece(
      const std::function<void(CUdeviceptr Piece, uint64_t Offset, uint64_t Bytes)> &Visit) const;

private:
  Snapshot(Tools &Shared, uint64_t Bytes) : Shared(&Shared), Bytes(Bytes) {}
  void write(CUdeviceptr To, uint64_t Offset, uint64_t Count) const;

  Tools *Shared;
  uint64_t Bytes;
  // The first of these that is set holds the content. With none, it is poison.
  std::unique_ptr<DeviceMemory> OnDevice;
  std::string OnHost;
  Path OnDisk;
};

} // namespace gpuopt::replay
