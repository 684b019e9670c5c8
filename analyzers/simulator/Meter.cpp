#include "analyzers/simulator/Meter.h"

#include "analyzers/simulator/Machine.h"

#include <algorithm>

namespace gpuopt::sim {
namespace {

constexpr unsigned TracedInABlock = 64;

/// L1 writes through.
double writeCycles(const std::vector<LinePart> &Parts) {
  double Cycles = 0;
  for (const LinePart &Part : Parts)
    Cycles += L2WriteCycles * static_cast<double>(4 - std::ranges::count(Part.Bytes, 0U)) +
              (std::ranges::count(Part.Bytes, UINT32_MAX) == 4 ? 0 : PartialLineCycles);
  return Cycles;
}

/// Atomics on one word do not share a wavefront, as loads do.
double sharedAtomicCycles(const Step &At, const WarpAccess &Access, unsigned Collisions) {
  std::array<unsigned, WarpSize> Banks{};
  for (const std::optional<Word> &Address : Access.Addresses)
    if (Address)
      ++Banks[*Address / 4 % Banks.size()];
  const double Wavefronts = std::ranges::max(Banks);
  if (At.As.isFloat() || At.As.Bits == 64)
    return std::max(SharedFloatAtomicCycles * Wavefronts, SharedRetryCycles * (Collisions - 1));
  return At.SameAddress ? 1 : Wavefronts;
}

} // namespace

void Meter::startBlock() {
  ++Block;
  Cache.startBlock();
  for (Trace &Each : Traces)
    Each.InThisBlock = 0;
}

void Meter::trace(Trace &Into, Space In, const WarpAccess &Access) {
  Extent Reach;
  for (const std::optional<Word> &Address : Access.Addresses)
    if (Address)
      Reach.add({*Address, *Address + Access.Bytes});
  Into.Reach.add(Reach);
  if (In == Space::Global && bufferAt(Reach.Lowest) == bufferAt(Reach.Highest))
    (Access.Kind == AccessKind::Load ? Read : Written)[bufferAt(Reach.Lowest)].add(Reach);
  if (Access.Kind == AccessKind::Atomic && Into.InThisBlock++ < TracedInABlock) {
    Into.Lanes += Access.activeLanes();
    for (const std::optional<Word> &Address : Access.Addresses)
      if (Address)
        Into.Distinct.insert(*Address);
  }

  WarpAccess Pattern = Access;
  for (std::optional<Word> &Address : Pattern.Addresses)
    if (Address)
      *Address -= Reach.Lowest / LineBytes * LineBytes;
  if (In == Into.In && Pattern.Addresses == Into.Pattern.Addresses)
    return;
  Into.In = In;
  Into.Pattern = Pattern;
  Into.Cost = costOf(Pattern, In);
  Into.Wavefronts = In == Space::Shared ? Into.Cost.Actual : cacheWavefrontsOf(Pattern);
  Into.Collisions = Access.Kind == AccessKind::Atomic ? collisionsOf(Pattern) : 0;
}

void Meter::chargeAtomic(const Step &At, const WarpAccess &Access, Ledger &Book) {
  // ptxas lets one lane act for the warp, where it can tell that integers go to one address.
  const bool Merged = At.SameAddress && !At.As.isFloat();
  std::map<Word, unsigned> OnAddress;
  for (const std::optional<Word> &Address : Access.Addresses)
    if (Address)
      OnAddress[*Address] = Merged ? 1 : OnAddress[*Address] + 1;
  std::map<Word, unsigned> OnSector;
  for (const auto &[Address, Count] : OnAddress)
    OnSector[Address / SectorBytes] = std::max(OnSector[Address / SectorBytes], Count);
  std::map<Word, std::pair<unsigned, unsigned>> OnUnit;
  for (const auto &[Sector, Turns] : OnSector) {
    auto &[Most, All] = OnUnit[Sector * SectorBytes / AtomicUnitBytes];
    Most = std::max(Most, Turns);
    All += Turns;
    Book[Ledger::L2Cycles] += Turns * SpreadAtomicCycles;
  }
  for (const auto &[Place, Turns] : OnUnit) {
    const double Cycles =
        std::max(Turns.first * (At.As.isFloat() ? FloatAtomicCycles : IntegerAtomicCycles),
                 Turns.second * AtomicSectorCycles);
    AtomicUnit &Unit = Units[Place];
    Unit.Cycles += Cycles;
    Unit.Blocks += Unit.LastBlock != Block;
    Unit.LastBlock = Block;
    Book[Ledger::AtomicCycles] += Cycles;
  }
}

Moment Meter::chargeGlobal(const Step &At, const WarpAccess &Access, unsigned Warp, Ledger &Book) {
  const std::vector<LinePart> Parts = linesOf(Access);
  if (Access.Kind != AccessKind::Load) {
    const WriteTraffic Traffic = Cache.write(Parts, Warp, Book[Ledger::MissedLines]);
    Book[Ledger::NewSectorsWritten] += Traffic.NewSectors;
    Book[Ledger::NewBytesWritten] += Traffic.NewBytes;
    if (Access.Kind == AccessKind::Store) {
      Book[Ledger::L2Cycles] += writeCycles(Parts);
      return {};
    }
    Book[Ledger::NewSectorsRead] += Traffic.NewSectors;
    chargeAtomic(At, Access, Book);
    return {L2Latency};
  }
  const ReadTraffic Traffic = Cache.read(Parts, Warp, Book[Ledger::MissedLines]);
  Book[Ledger::MissedSectors] += Traffic.MissedSectors;
  Book[Ledger::MissedLines] += Traffic.MissedLines;
  Book[Ledger::L2Cycles] += Traffic.MissedSectors * L2ReadCycles;
  Book[Ledger::NewSectorsRead] += Traffic.NewSectors;
  Book[Ledger::NewFetches] += Traffic.NewFetches;
  return Traffic.Waits ? Moment{DramLatency, 1} : Moment{L1Latency};
}

Moment Meter::charge(const Step &At, Space In, const WarpAccess &Access, unsigned Warp,
                     Ledger &Book) {
  if (In == Space::Constant) {
    // Its cache serves one address at a time.
    const std::set Distinct(Access.Addresses.begin(), Access.Addresses.end());
    const auto Others = static_cast<double>(Distinct.size() - Distinct.count(std::nullopt) - 1);
    Book[Ledger::L1Cycles] += Others * WarpSize / ConstantLanes;
    return {At.Takes.Uses[Constant] > 0 ? L1Latency + Others * WarpSize / ConstantLanes : 0};
  }
  Trace &Seen = Traces[At.Target];
  trace(Seen, In, Access);
  double *Sums = Book.access(At.Target);
  Sums[Ledger::Warps] += 1;
  Sums[Ledger::Lanes] += Access.activeLanes();
  Sums[Ledger::Actual] += Seen.Cost.Actual;
  Sums[Ledger::Ideal] += Seen.Cost.Ideal;
  Sums[Ledger::Wavefronts] += Seen.Wavefronts;
  Sums[Ledger::Collisions] += Seen.Collisions;

  const double Cycles = In == Space::Shared && Access.Kind == AccessKind::Atomic
                            ? sharedAtomicCycles(At, Access, Seen.Collisions)
                            : Seen.Wavefronts;
  Book[Ledger::L1Cycles] += Cycles;
  if (In == Space::Global)
    return chargeGlobal(At, Access, Warp, Book) + Moment{Cycles};
  if (In == Space::Local && Access.Kind == AccessKind::Store)
    Book[Ledger::L2Cycles] += writeCycles(linesOf(Access));
  return {(In == Space::Shared ? SharedLatency : L1Latency) + Cycles};
}

} // namespace gpuopt::sim
