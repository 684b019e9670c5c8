#include "runtime/replay/Snapshot.h"

#include <algorithm>

namespace gpuopt::replay {

std::unique_ptr<DeviceMemory> spareMemory(uint64_t Bytes) {
  constexpr uint64_t HeadroomBytes = uint64_t{1} << 30;
  return freeDeviceBytes() >= Bytes + HeadroomBytes ? std::make_unique<DeviceMemory>(Bytes)
                                                    : nullptr;
}

Snapshot Snapshot::ofPoison(Tools &Shared, uint64_t Bytes) { return {Shared, Bytes}; }

Snapshot Snapshot::ofFile(Tools &Shared, const Path &File, uint64_t Bytes) {
  Snapshot Result(Shared, Bytes);
  Result.OnDisk = File;
  return Result;
}

Snapshot Snapshot::ofDevice(Tools &Shared, CUdeviceptr From, uint64_t Bytes) {
  Snapshot Result(Shared, Bytes);
  Result.OnDevice = spareMemory(Bytes);
  if (Result.OnDevice)
    GPUOPT_CU(cuMemcpyDtoDAsync)(Result.OnDevice->address(), From, Bytes, nullptr);
  else
    Result.OnHost = download(From, Bytes);
  return Result;
}

void Snapshot::keepOnDevice() {
  if (OnDisk.empty())
    return;
  std::unique_ptr<DeviceMemory> Copy = spareMemory(Bytes);
  if (Copy)
    writeTo(Copy->address());
  OnDevice = std::move(Copy);
}

void Snapshot::write(CUdeviceptr To, uint64_t Offset, uint64_t Count) const {
  if (OnDevice)
    GPUOPT_CU(cuMemcpyDtoDAsync)(To, OnDevice->address() + Offset, Count, nullptr);
  else if (!OnHost.empty())
    finish([&] { GPUOPT_CU(cuMemcpyHtoD)(To, OnHost.data() + Offset, Count); });
  else if (!OnDisk.empty())
    Shared->upload(To, OnDisk, Offset, Count);
  else
    GPUOPT_CU(cuMemsetD8Async)(To, kernels::PoisonByte, Count, nullptr);
}

void Snapshot::forEachPiece(
    const std::function<void(CUdeviceptr, uint64_t, uint64_t)> &Visit) const {
  if (OnDevice) {
    Visit(OnDevice->address(), 0, Bytes);
    return;
  }
  const DeviceMemory &Scratch = Shared->scratch();
  const uint64_t PieceBytes = Scratch.bytes() / sizeof(double) * sizeof(double);
  for (uint64_t Offset = 0; Offset < Bytes; Offset += PieceBytes) {
    const uint64_t Count = std::min(PieceBytes, Bytes - Offset);
    write(Scratch.address(), Offset, Count);
    Visit(Scratch.address(), Offset, Count);
  }
}

} // namespace gpuopt::replay
