#include "analyzers/simulator/Memory.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace gpuopt::sim {
namespace {

/// An integer in memory may be an index or a count, so it is kept small.
constexpr Word SmallIntegers = 4096;

Word scrambled(Word Value) {
  Value = (Value ^ Value >> 31) * 0x9e3779b97f4a7c15;
  Value = (Value ^ Value >> 29) * 0xbf58476d1ce4e5b9;
  return Value ^ Value >> 32;
}

/// From 0.5 to 1.5, where division, roots and logarithms all take their usual paths.
double nearOne(Word Random) { return 0.5 + static_cast<double>(Random & 0xffffff) / (1 << 24); }

unsigned sectorsIn(const LinePart &Part) {
  unsigned Mask = 0;
  for (unsigned Sector = 0; Sector < Part.Bytes.size(); ++Sector)
    Mask |= Part.Bytes[Sector] != 0 ? 1U << Sector : 0;
  return Mask;
}

unsigned fetchesIn(unsigned Sectors) { return ((Sectors & 3) != 0) + ((Sectors & 12) != 0); }

} // namespace

Memory::Memory(const std::vector<Variable> &Variables, const Contents &Holds) : Holds(Holds) {
  for (const Variable &Each : Variables)
    for (size_t At = 0; At < Each.Initial.size(); ++At)
      store(Each.Address + At, 1, Each.Initial[At]);
}

Word Memory::madeUp(Word Cell) const {
  const Word Random = scrambled(Cell);
  const auto Known = Holds.find(bufferAt(Cell * 8));
  const auto [Kind, Bytes] = Known == Holds.end() ? std::pair{ValueType::Float, 4U} : Known->second;
  switch (Kind) {
  case ValueType::Double:
    return std::bit_cast<Word>(nearOne(Random));
  case ValueType::Float:
    return std::bit_cast<Word>(
        std::array{static_cast<float>(nearOne(Random)), static_cast<float>(nearOne(Random >> 32))});
  case ValueType::Half:
    return (Random & 0x07ff07ff07ff07ff) | 0x3800380038003800;
  case ValueType::BFloat:
    return (Random & 0x00ff00ff00ff00ff) | 0x3f003f003f003f00;
  case ValueType::Integer:
    break;
  }
  return Bytes < 4 ? Random : Random & (SmallIntegers - 1) * (Bytes == 8 ? 1 : 0x100000001);
}

uint8_t *Memory::placedAt(Word Address, unsigned Bytes) const {
  if (const auto Found = Placed.lower_bound(Address);
      Found != Placed.end() && Address - Found->first + Bytes <= Found->second.size())
    return &Found->second[Address - Found->first];
  Stray = Stray.value_or(Address);
  return nullptr;
}

void Memory::noteAtomic(Word Address) {
  const auto Found = Placed.lower_bound(Address);
  Updated.insert(Found == Placed.end() ? bufferAt(Address) : Found->first);
}

Word Memory::load(Word Address, unsigned Bytes) const {
  if (!Placed.empty()) {
    Word Value = 0;
    if (const uint8_t *From = placedAt(Address, Bytes))
      std::memcpy(&Value, From, Bytes);
    return Value;
  }
  const auto Found =
      WrittenBuffers.contains(bufferAt(Address)) ? Cells.find(Address / 8) : Cells.end();
  const Word Cell = Found == Cells.end() ? madeUp(Address / 8) : Found->second;
  return Type{'b', 8 * Bytes}.cut(Cell >> (Address % 8 * 8));
}

void Memory::store(Word Address, unsigned Bytes, Word Value) {
  if (!Placed.empty()) {
    if (uint8_t *To = placedAt(Address, Bytes))
      std::memcpy(To, &Value, Bytes);
    return;
  }
  const auto [Place, IsNew] = Cells.try_emplace(Address / 8);
  if (IsNew) {
    WrittenBuffers.insert(bufferAt(Address));
    Place->second = madeUp(Address / 8);
  }
  const Word Mask = Type{'b', 8 * Bytes}.cut(~Word{0}) << (Address % 8 * 8);
  Place->second = (Place->second & ~Mask) | (Value << (Address % 8 * 8) & Mask);
}

std::vector<LinePart> linesOf(const WarpAccess &Access) {
  std::vector<LinePart> Parts;
  for (const std::optional<Word> &Address : Access.Addresses) {
    if (!Address)
      continue;
    const auto Found = std::ranges::find(Parts, *Address / LineBytes, &LinePart::Line);
    LinePart &Part = Found == Parts.end() ? Parts.emplace_back(*Address / LineBytes) : *Found;
    Part.Bytes[*Address % LineBytes / SectorBytes] |=
        ((Word{1} << std::min(Access.Bytes, SectorBytes)) - 1) << (*Address % SectorBytes);
  }
  return Parts;
}

Caches::Line &Caches::touch(Word Address, unsigned Warp, double Missed) {
  Line &Held = Lines[Address];
  if (Held.Block == Kept)
    Held.Kept = Held.InL1 & Held.EverRead;
  if (Held.Block != Block || (Held.LastWarp == Warp && Missed - Held.MissedThen > LinesForAWarp)) {
    Held.InL1 = 0;
    Held.Warps = 0;
  }
  Held.Block = Block;
  Held.LastWarp = Warp;
  Held.MissedThen = Missed;
  return Held;
}

ReadTraffic Caches::read(const std::vector<LinePart> &Parts, unsigned Warp, double Missed) {
  ReadTraffic Traffic;
  for (const LinePart &Part : Parts) {
    Line &Held = touch(Part.Line, Warp, Missed);
    const unsigned Wanted = sectorsIn(Part) & ~unsigned{Held.Kept};
    const unsigned Absent = Wanted & ~unsigned{Held.InL1};
    Traffic.MissedSectors += std::popcount(Absent);
    Traffic.MissedLines += Wanted != 0 && Held.InL1 == 0;
    Traffic.Waits |= Absent != 0 || (Wanted != 0 && (Held.Warps >> Warp & 1) == 0);
    Traffic.NewSectors += std::popcount(Wanted & ~unsigned{Held.EverRead});
    Traffic.NewFetches += fetchesIn(Wanted | Held.EverRead) - fetchesIn(Held.EverRead);
    Held.InL1 |= Wanted;
    Held.EverRead |= Wanted;
    Held.Warps |= 1U << Warp;
  }
  return Traffic;
}

WriteTraffic Caches::write(const std::vector<LinePart> &Parts, unsigned Warp, double Missed) {
  WriteTraffic Traffic;
  for (const LinePart &Part : Parts) {
    Line &Held = touch(Part.Line, Warp, Missed);
    for (unsigned Sector = 0; Sector < Part.Bytes.size(); ++Sector) {
      Traffic.NewSectors += Part.Bytes[Sector] != 0 && Held.Written[Sector] == 0;
      Traffic.NewBytes += std::popcount(Part.Bytes[Sector] & ~Held.Written[Sector]);
      Held.Written[Sector] |= Part.Bytes[Sector];
    }
  }
  return Traffic;
}

} // namespace gpuopt::sim
