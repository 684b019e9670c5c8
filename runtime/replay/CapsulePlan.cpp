#include "runtime/replay/CapsulePlan.h"

#include "model/CapsuleData.h"
#include "runtime/replay/Failure.h"
#include "support/Cubin.h"
#include "support/Json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace gpuopt::replay {

static void checkRegions(const std::vector<Region> &Regions) {
  constexpr uint64_t AddressLimit = uint64_t{1} << 57; // That of five-level page tables.
  uint64_t End = 1;
  for (const Region &Memory : Regions) {
    std::error_code Problem;
    const uint64_t Bytes = std::filesystem::file_size(Memory.File, Problem);
    if (Problem)
      throw Error(fmt::format("cannot read {}: {}", Memory.File, Problem.message()));
    if (Bytes != Memory.Bytes)
      throw Error(fmt::format("{} has {} bytes, not {}", Memory.File, Bytes, Memory.Bytes));
    if (!Memory.isAllocation())
      continue;
    if (Memory.Address < End || Memory.Address > AddressLimit)
      throw Error(fmt::format("{} cannot have been at {:#x}", Memory.File, Memory.Address));
    End = Memory.Address + Memory.Bytes;
  }
}

static void checkArrays(const Capsule &Saved) {
  for (const Region &Memory : Saved.Regions)
    if (Memory.Elements && Memory.Elements->Array >= Saved.Arrays.size())
      throw Error(Memory.File + " belongs to no array");
  for (const TextureObject &Texture : Saved.Textures)
    if (Texture.Array >= Saved.Arrays.size())
      throw Error(fmt::format("the texture {} has no array", Texture.Handle));
}

Capsule openCapsule(const Path &Folder) {
  try {
    auto Saved = readJson<Capsule>(Folder / "capsule.json");
    if (Saved.Symbol.empty() || Saved.Module.empty())
      throw Error(fmt::format("the capsule in {} names no kernel", Folder.string()));
    Saved.Module = Folder / Saved.Module;
    if (std::error_code Ignored; !std::filesystem::is_regular_file(Saved.Module, Ignored))
      throw Error(Saved.Module + " is missing");
    std::erase_if(Saved.Regions, [](const Region &Memory) { return Memory.Bytes == 0; });
    for (Region &Memory : Saved.Regions)
      Memory.File = Folder / Memory.File;
    std::ranges::sort(Saved.Regions, {}, &Region::Address);
    checkRegions(Saved.Regions);
    checkArrays(Saved);
    checkData(Saved, {});
    return Saved;
  } catch (const Error &Cause) {
    throw Failure("damaged-capsule", fmt::format("{}. Record the program again", Cause.what()));
  }
}

std::vector<Region> placesOf(const Capsule &Saved) {
  std::vector<Region> Places = Saved.Regions;
  for (const Region &Table : Saved.VirtualTables)
    Places.push_back({Table.Address, Table.Bytes});
  std::ranges::sort(Places, {}, &Region::Address);
  return Places;
}

std::string likelyCauseOfFault(const Capsule &Saved) {
  const std::string Image = readFile(Saved.Module);
  const CubinSymbols Symbols =
      Image.starts_with("\177ELF") ? readCubinSymbols(Image) : CubinSymbols{};
  if (Symbols.UsesHeap)
    return "its file calls malloc or new on the device, and what earlier kernels left on that heap "
           "cannot be captured. Allocate it with cudaMalloc to have this kernel replayed";
  if (Symbols.VirtualTables.size() > Saved.VirtualTables.size())
    return "its file has virtual functions, whose tables were not captured";
  if (Symbols.LaunchesKernels)
    return "its file launches kernels from the device, which may use memory that was not captured";
  return "";
}

std::vector<AddressRange> coveringRanges(const std::vector<Region> &Regions,
                                         uint64_t GranuleBytes) {
  std::vector<AddressRange> Ranges;
  for (const Region &Memory : Regions) {
    if (!Memory.isAllocation())
      continue;
    const uint64_t From = Memory.Address / GranuleBytes * GranuleBytes;
    const uint64_t Last = (Memory.Address + Memory.Bytes - 1) / GranuleBytes * GranuleBytes;
    if (Ranges.empty() || Ranges.back().Address + Ranges.back().Bytes < From)
      Ranges.push_back({.Address = From});
    Ranges.back().Bytes = Last + GranuleBytes - Ranges.back().Address;
  }
  return Ranges;
}

std::vector<Gap> gapsBetween(const std::vector<Region> &Regions, uint64_t PageBytes) {
  std::vector<Gap> Gaps;
  for (const AddressRange &Pages : coveringRanges(Regions, PageBytes)) {
    uint64_t From = Pages.Address;
    std::optional<size_t> Last;
    for (size_t I = 0; I < Regions.size(); ++I) {
      const Region &Memory = Regions[I];
      if (!Memory.isAllocation() || Memory.Address - Pages.Address >= Pages.Bytes)
        continue;
      Gaps.push_back({{From, Memory.Address - From}, Last.value_or(I)});
      From = Memory.Address + Memory.Bytes;
      Last = I;
    }
    Gaps.push_back({{From, Pages.Address + Pages.Bytes - From}, Last.value()});
  }
  std::erase_if(Gaps, [](const Gap &Each) { return Each.Range.Bytes == 0; });
  return Gaps;
}

uint64_t bytesBefore(const std::vector<uint64_t> &Ends, const Region &Memory) {
  for (const uint64_t End : Ends)
    if (Memory.isAllocation() && Memory.contains(End) && End != Memory.Address)
      return End - Memory.Address;
  return Memory.Bytes;
}

BufferUse useOf(const Region &Memory, const LoadRequest &Request) {
  std::optional<BufferUse> Joined;
  for (const BufferUse &Use : Request.Buffers) {
    if (!Memory.contains(Use.Address))
      continue;
    if (!Joined)
      Joined = Use;
    if (Joined->Type != Use.Type)
      Joined->Type = ValueType::Integer;
    Joined->WriteOnly = Joined->WriteOnly && Use.WriteOnly;
    Joined->ReadOnly = Joined->ReadOnly && Use.ReadOnly;
    Joined->MaySteer = Joined->MaySteer || Use.MaySteer;
    Joined->FloatsSteer = Joined->FloatsSteer || Use.FloatsSteer;
  }
  return Joined.value_or(BufferUse{.Address = Memory.Address,
                                   .Type = Request.OtherBuffers.value_or(ValueType::Float),
                                   .Mixed = !Request.OtherBuffers});
}

std::vector<uint8_t> relocatedArguments(const Capsule &Saved,
                                        const std::vector<uint64_t> &Addresses) {
  std::vector<uint8_t> Arguments = Saved.Arguments;
  uint64_t Pointer = 0;
  for (size_t At = 0; At + sizeof Pointer <= Arguments.size(); At += sizeof Pointer) {
    std::memcpy(&Pointer, &Arguments[At], sizeof Pointer);
    const auto Target = std::ranges::find_if(
        Saved.Regions, [&](const Region &Memory) { return Memory.contains(Pointer); });
    if (Pointer == 0 || Target == Saved.Regions.end())
      continue;
    Pointer += Addresses[Target - Saved.Regions.begin()] - Target->Address;
    std::memcpy(&Arguments[At], &Pointer, sizeof Pointer);
  }
  return Arguments;
}

static bool holds(const Region &Memory, const Rearrangement &Matrix) {
  if (!Memory.contains(Matrix.Address) || Matrix.Rows == 0 || Matrix.Columns == 0 ||
      Matrix.ElementBytes == 0)
    return false;
  const uint64_t RoomBytes = Memory.Address + Memory.Bytes - Matrix.Address;
  return Matrix.Rows <= RoomBytes / Matrix.ElementBytes / Matrix.Columns;
}

std::vector<size_t> regionsOf(const std::vector<Rearrangement> &Matrices,
                              const std::vector<Region> &Regions) {
  std::vector<size_t> Indices;
  for (const Rearrangement &Matrix : Matrices) {
    const auto Holder =
        std::ranges::find_if(Regions, [&](const Region &Memory) { return holds(Memory, Matrix); });
    const auto Overlaps = [&](const Rearrangement &Other) {
      return &Other != &Matrix && Other.Address - Matrix.Address < bytesOf(Matrix);
    };
    if (Holder == Regions.end() || std::ranges::any_of(Matrices, Overlaps))
      throw Failure("bad-request",
                    fmt::format("the {}x{} matrix at {:#x} is not inside one captured buffer, or "
                                "overlaps another matrix",
                                Matrix.Rows, Matrix.Columns, Matrix.Address));
    Indices.push_back(Holder - Regions.begin());
  }
  return Indices;
}

} // namespace gpuopt::replay
