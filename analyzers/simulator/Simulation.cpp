#include "analyzers/simulator/Simulation.h"

#include "analyzers/Occupancy.h"
#include "analyzers/Operations.h"
#include "analyzers/Statistics.h"
#include "analyzers/simulator/Machine.h"

#include <algorithm>
#include <cmath>

namespace gpuopt::sim {
namespace {

/// Steps are a warp's instructions. The CPU runs a few million a second.
constexpr double MostStepsInABlock = 5e6, StepsForSamples = 2e5;
constexpr uint64_t MostSamples = 24, LeastSamples = 2;

/// The bytes that the whole launch touches, each once.
struct Footprint {
  double Read = 0, Fetched = 0, Sectors = 0, Written = 0;

  void add(const Ledger &Book, double Blocks) {
    Read += Blocks * Book[Ledger::NewSectorsRead] * SectorBytes;
    Fetched += Blocks * Book[Ledger::NewFetches] * DramFetchBytes;
    Sectors += Blocks * Book[Ledger::NewSectorsWritten] * SectorBytes;
    Written += Blocks * Book[Ledger::NewBytesWritten];
  }
};

double bytesIn(const std::map<Word, Extent> &Buffers) {
  double Bytes = 0;
  for (const auto &[Index, Reach] : Buffers)
    Bytes += static_cast<double>(Reach.bytes() + SectorBytes - 1);
  return Bytes;
}

class Simulator {
public:
  Simulator(const Program &Kernel, const Launch &Input, const Assembled &Code, const Card &Gpu,
            unsigned Resident)
      : Kernel(Kernel), Input(Input), Code(Code), Blocks(volume(Input.Shape.Grid)),
        L1Bytes(std::max(Gpu.CacheKiB * 1024.0 -
                             1.0 * Resident *
                                 (Code.Uses.StaticSharedBytes + Input.Shape.DynamicSharedBytes),
                         16384.0)),
        Prices(Kernel, L1Bytes / LineBytes / Resident /
                           std::ceil(1.0 * volume(Input.Shape.Block) / WarpSize)),
        Mean(Kernel), Queued(Blocks > uint64_t{Resident} * Gpu.Multiprocessors) {}

  Simulation run() {
    const Footprint Touched = surveyReuse();
    surveyEnds();
    sample();
    countInstructions();
    countAccesses();
    settle(Touched);
    addSpills();
    for (auto &[Id, Counts] : Sites) {
      Counts.Id = Id;
      Result.Counted.Sites.push_back(Counts);
    }
    return Result;
  }

private:
  BlockRecord runAt(const Dim3 &Index) {
    Memory Global(Kernel.Variables, Input.Holds);
    BlockRecord Record = runBlock(Kernel, Input, Index, Global, &Prices, MostStepsInABlock);
    if (!Record.Finished)
      throw Error("one block runs more than 5 million instructions, in loops whose length the "
                  "model cannot tell");
    Result.Strayed |= Record.Strayed;
    return Record;
  }

  /// Runs the corners of a cube of neighbouring blocks. What each adds to those before it is what
  /// a block adds on the grid's edge, on its face, or inside it.
  Footprint surveyReuse() {
    const Dim3 &Grid = Input.Shape.Grid;
    Footprint Touched;
    for (unsigned Corner = 0; Corner < 8; ++Corner) {
      Dim3 Index;
      double Alike = 1;
      for (unsigned Axis = 0; Axis < 3; ++Axis) {
        const unsigned Moved = Corner >> Axis & 1;
        Index[Axis] = (std::max(Grid[Axis], 2U) - 2) / 2 + Moved;
        Alike *= Moved != 0 ? Grid[Axis] - 1 : 1;
      }
      if (Alike > 0)
        Touched.add(runAt(Index).Book, Alike);
    }
    return Touched;
  }

  /// The ends of the grid reach the ends of the buffers. What the first block shares with distant
  /// ones, such as a table, is in L1 when they start.
  void surveyEnds() {
    const Dim3 &Grid = Input.Shape.Grid;
    if (Blocks <= LeastSamples)
      return;
    runAt({Grid[0] - 1, Grid[1] - 1, Grid[2] - 1});
    if (runAt({0, 0, 0}).Book[Ledger::MissedSectors] * SectorBytes < L1Bytes / 2 && Queued)
      Prices.Cache.keepLastBlock();
  }

  /// Spreads any number of samples evenly over the grid, with a step that fits no period of it.
  Dim3 sampleAt(uint64_t Number) const {
    const Dim3 &Grid = Input.Shape.Grid;
    if (Blocks <= LeastSamples)
      return {std::min<uint32_t>(Number, Grid[0] - 1), std::min<uint32_t>(Number, Grid[1] - 1),
              std::min<uint32_t>(Number, Grid[2] - 1)};
    // The fractions of the golden ratio and of the roots of 2 and 3.
    constexpr std::array Steps{0.6180339887, 0.4142135624, 0.7320508076};
    Dim3 Index;
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      Index[Axis] = static_cast<uint32_t>(
          std::fmod(0.3 + Steps[Axis] * static_cast<double>(Number), 1) * Grid[Axis]);
    return Index;
  }

  void sample() {
    Prices.Units.clear();
    std::vector<double> Lanes;
    while (Lanes.size() < std::min(Blocks, MostSamples) &&
           (Lanes.size() < LeastSamples || Mean[Ledger::Steps] < StepsForSamples)) {
      const BlockRecord Record = runAt(sampleAt(Lanes.size()));
      Mean.Row += Record.Book.Row;
      Result.Work.Alone = Result.Work.Alone + Record.Takes;
      Lanes.push_back(0);
      for (size_t Index = 0; Index < Kernel.Runs.size(); ++Index)
        Lanes.back() += Record.Book.run(Index)[Ledger::Lanes] *
                        (Kernel.Runs[Index].End - Kernel.Runs[Index].First);
    }
    const auto Samples = static_cast<double>(Lanes.size());
    Result.Counted.Operations.SamplingError = totalFromSample(Lanes, Blocks).RelativeError;
    findHottestUnit(Samples);
    Mean.Row /= Samples;
    Result.Work.Alone = {Result.Work.Alone.Cycles / Samples, Result.Work.Alone.Trips / Samples};
  }

  /// A unit that most samples use is used by most blocks.
  void findHottestUnit(double Samples) {
    double Run = 0;
    double Most = 0;
    for (const auto &[Place, Unit] : Prices.Units) {
      Run += Unit.Cycles;
      Most = std::max(Most, Unit.Blocks > Samples / 2
                                ? Unit.Cycles * static_cast<double>(Blocks) / Samples
                                : Unit.Cycles / Unit.Blocks);
    }
    if (Run > 0)
      Result.Work.HottestAtomicCycles = Most * Mean[Ledger::AtomicCycles] / Run;
  }

  void countInstructions() {
    Census &Counted = Result.Counted;
    for (size_t Index = 0; Index < Kernel.Runs.size(); ++Index) {
      const double Warps = Mean.run(Index)[Ledger::Warps] * static_cast<double>(Blocks);
      const double Lanes = Mean.run(Index)[Ledger::Lanes] * static_cast<double>(Blocks);
      for (unsigned At = Kernel.Runs[Index].First; At < Kernel.Runs[Index].End && Warps > 0; ++At) {
        const Step &Each = Kernel.Steps[At];
        if (Each.Unknown)
          Result.Unknown.emplace(Each.Text.name());
        for (unsigned On = 0; On < Pipes; ++On)
          Result.Work.Instructions[On] += Mean.run(Index)[Ledger::Warps] * Each.Takes.Uses[On];
        const OperationMix Mix = Each.Text.operations().value_or(OperationMix{});
        for (const auto &[From, To] : OperationKinds)
          Counted.Operations.*To += std::llround(Lanes * Mix.*From);
        const unsigned Weight = Each.Text.weight();
        Counted.Instructions += Warps * Weight;
        Counted.LaneInstructions += Lanes * Weight;
        if (Each.Site && Weight > 0) {
          Sites[*Each.Site].Instructions += Warps * Weight;
          Sites[*Each.Site].LaneInstructions += Lanes * Weight;
        }
      }
    }
    Result.Work.Operations = Counted.Operations;
    Result.Work.TensorOperations =
        static_cast<double>(Counted.Operations.Tensor) / static_cast<double>(Blocks);
  }

  void countAccess(const Step &Each) {
    const auto Sum = [&](Ledger::Field Which) {
      return Mean.access(Each.Target)[Which] * static_cast<double>(Blocks);
    };
    const Meter::Trace &Seen = Prices.Traces[Each.Target];
    Census &Counted = Result.Counted;
    Counted.L1Wavefronts += Sum(Ledger::Wavefronts);
    if (Seen.In == Space::Local)
      Counted.LocalBytes += Sum(Ledger::Actual) * SectorBytes;
    else
      (Seen.In == Space::Shared ? Counted.Operations.SharedWavefronts
                                : Counted.Operations.GlobalSectors) += Sum(Ledger::Actual);
    if (Seen.In != Space::Shared && Each.Kind != Step::Load)
      Counted.L2Bytes += Sum(Ledger::Actual) * SectorBytes;
    if (!Each.Site || Sum(Ledger::Warps) == 0)
      return;
    std::optional<AccessCounts> &Into = Sites[*Each.Site].Memory;
    if (!Into)
      Into = {.In = Seen.In, .Collisions = 0, .Lowest = UINT64_MAX};
    Into->Warps += Sum(Ledger::Warps);
    Into->Bytes += Sum(Ledger::Warps) * Each.Bytes;
    Into->Lanes += Sum(Ledger::Lanes);
    Into->Cost.Actual += Sum(Ledger::Actual);
    Into->Cost.Ideal += Sum(Ledger::Ideal);
    Into->Wavefronts += Sum(Ledger::Wavefronts);
    Into->Collisions += Sum(Ledger::Collisions);
    Into->Variety +=
        Sum(Ledger::Warps) * static_cast<double>(Seen.Distinct.size()) / std::max(Seen.Lanes, 1.0);
    Into->Lowest = std::min(Into->Lowest, Seen.Reach.Lowest);
    Into->Highest = std::max(Into->Highest, Seen.Reach.Highest);
  }

  void countAccesses() {
    for (const Step &Each : Kernel.Steps)
      if (Each.Kind == Step::Load || Each.Kind == Step::Store || Each.Kind == Step::Atomic)
        countAccess(Each);
    for (auto &[Id, Counts] : Sites)
      if (std::optional<AccessCounts> &Sums = Counts.Memory)
        for (double *Field : {&Sums->Bytes, &Sums->Lanes, &Sums->Cost.Actual, &Sums->Cost.Ideal,
                              &Sums->Wavefronts, &Sums->Collisions, &Sums->Variety})
          *Field /= Sums->Warps;
  }

  void settle(Footprint Touched) {
    // Neighbours do not show that distant blocks use the same data, but the buffers' ends do.
    const auto Bound = [](double &Bytes, double Reached) {
      Bytes = Bytes > 1.5 * Reached ? Reached : Bytes;
    };
    Bound(Touched.Read, bytesIn(Prices.Read) + bytesIn(Prices.Written));
    Bound(Touched.Fetched, bytesIn(Prices.Read));
    Bound(Touched.Sectors, bytesIn(Prices.Written));
    Bound(Touched.Written, bytesIn(Prices.Written));
    Workload &Work = Result.Work;
    Work.L1Cycles = Mean[Ledger::L1Cycles];
    Work.L2Cycles = Mean[Ledger::L2Cycles];
    Work.L2ReadBytes = Mean[Ledger::MissedSectors] * SectorBytes;
    Work.DramReadBytes = Touched.Fetched;
    // A sector that is written in part has to be read as well.
    Work.DramWriteBytes =
        Touched.Sectors + std::clamp(2 * (Touched.Sectors - Touched.Written), 0.0, Touched.Sectors);
    Result.WrittenBytes = Touched.Written;
    Result.Counted.FootprintBytes = Touched.Read + Touched.Sectors;
    Result.Counted.L2Bytes +=
        std::max(Touched.Read, Work.L2ReadBytes * static_cast<double>(Blocks));
    Result.Reached = Prices.Read;
    for (const auto &[Index, Reach] : Prices.Written)
      Result.Reached[Index].add(Reach);
  }

  /// ptxas does not say where it spills, so spills are taken to lie evenly among the instructions.
  void addSpills() {
    double Static = 1;
    for (const Step &Each : Kernel.Steps)
      Static += Each.Takes.Uses[Issue];
    Workload &Work = Result.Work;
    const double Passes = Work.Instructions[Issue] / Static;
    const double Stores = Passes * Code.SpillStoreBytes / 4;
    const double Loads = Passes * Code.SpillLoadBytes / 4;
    Work.Instructions[Issue] += Stores + Loads;
    Work.L1Cycles += Stores + Loads;
    Work.L2Cycles += Stores * L2WriteCycles * LineBytes / SectorBytes;
  }

  const Program &Kernel;
  const Launch &Input;
  const Assembled &Code;
  uint64_t Blocks;
  double L1Bytes;
  Meter Prices;
  Ledger Mean;
  bool Queued; ///< Some blocks start only when others have ended.
  std::map<SiteId, SiteCounts> Sites;
  Simulation Result;
};

} // namespace

Simulation simulate(const Program &Kernel, const Launch &Input, const Assembled &Code,
                    const Card &Gpu) {
  const uint64_t Fit = occupancyOf(Gpu.device(), Code.Uses, Input.Shape).Blocks;
  if (Fit == 0)
    throw Error("a block of " + toString(Input.Shape.Block) +
                " needs more registers or shared memory than the card has");
  const uint64_t Dealt = (volume(Input.Shape.Grid) - 1) / Gpu.Multiprocessors + 1;
  Simulation Result = Simulator(Kernel, Input, Code, Gpu, std::min(Fit, Dealt)).run();
  Result.Counted.Operations.From = Basis::Modelled;
  return Result;
}

} // namespace gpuopt::sim
