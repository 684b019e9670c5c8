#include "runtime/replay/Fence.h"

#include <cstring>

namespace gpuopt::replay {

/// Unmapped on each side of a buffer. Being a row or a plane out stays within it.
constexpr uint64_t MarginBytes = uint64_t{64} << 20;

/// What the widest loads and the tensor cores need.
constexpr uint64_t AlignmentBytes = 32;

static uint64_t roundUp(uint64_t Bytes, uint64_t Unit) { return (Bytes + Unit - 1) / Unit * Unit; }

/// The arguments that point into Memory.
static std::vector<ArgumentValue> pointersInto(const Region &Memory,
                                               const std::vector<uint8_t> &Packed) {
  std::vector<ArgumentValue> Found;
  uint64_t Pointer = 0;
  for (unsigned At = 0; At + sizeof Pointer <= Packed.size(); At += sizeof Pointer) {
    std::memcpy(&Pointer, &Packed[At], sizeof Pointer);
    if (Memory.contains(Pointer))
      Found.push_back({At, sizeof Pointer, Pointer});
  }
  return Found;
}

Fence::Plot::Plot(const Gpu &Card, const Region &Memory, uint64_t Bytes, uint64_t PageBytes)
    : Memory(Memory), Bytes(Bytes), MappedBytes(roundUp(Bytes, PageBytes)),
      Space(MappedBytes + (2 * MarginBytes)),
      Pages(Card, {Space.address() + MarginBytes, MappedBytes}) {}

Fence::Fence(const Gpu &Card, const Capsule &Saved, const std::vector<uint64_t> &Ends)
    : Saved(Saved) {
  for (const Region &Memory : Saved.Regions)
    if (Memory.isAllocation() && !pointersInto(Memory, Saved.Arguments).empty())
      Plots.emplace_back(Card, Memory, bytesBefore(Ends, Memory), pageBytesOf(Card));
}

TwinImage Fence::enclose(TwinImage Twin, Side Edge) const {
  std::vector<uint8_t> Packed = Saved.Arguments;
  changeArguments(Packed, Twin.Changed);
  for (const Plot &Each : Plots) {
    const uint64_t Slack = Each.MappedBytes - roundUp(Each.Bytes, AlignmentBytes);
    const uint64_t Copy = Each.Space.address() + MarginBytes + (Edge == Side::End ? Slack : 0);
    finish([&] { GPUOPT_CU(cuMemcpyDtoDAsync)(Copy, Each.Memory.Address, Each.Bytes, nullptr); });
    for (ArgumentValue Pointer : pointersInto(Each.Memory, Packed)) {
      Pointer.Bits += Copy - Each.Memory.Address;
      Twin.Changed.push_back(Pointer);
    }
  }
  return Twin;
}

} // namespace gpuopt::replay
