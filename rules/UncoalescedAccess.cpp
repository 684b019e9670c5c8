#include "rules/LaunchShapes.h"
#include "rules/LikelyCost.h"
#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuopt {
namespace {

using Accesses = std::vector<const Access *>;

/// Why an access is uncoalesced. Accesses with the same cause are mended together.
struct Cause {
  enum Pattern : uint8_t {
    WrongAxis,   ///< Another axis, Which, walks along memory.
    WrongLevel,  ///< Blocks do, along axis Which, and their threads are rows apart.
    ThinBlock,   ///< x does, but the block is so narrow that a warp spans many rows.
    WrongDigit,  ///< A flat index is split by division number Which, the wrong way round.
    OwnChunk,    ///< Each thread walks along memory in loop Which.
    Interleaved, ///< A short, constant stride, as in an array of structs.
    Strided,     ///< Any other steady stride.
    Gather,      ///< Into buffer Which.
  };
  Pattern Kind;
  unsigned Which = 0;

  auto operator<=>(const Cause &) const = default;
};

/// A larger stride is more likely a row of a matrix than a struct.
constexpr int64_t LargestStructBytes = 256;
/// The share of the sectors that may be left after a swap of axes. A swap that leaves more has made
/// another access as bad as the one that it mends.
constexpr double LeftByGoodSwap = 0.6;

/// A misaligned row takes 5 sectors for 4, and a broadcast from two rows 2 for 1. Neither is a
/// fault, and the least that is, a stride of two elements, takes twice the sectors.
bool wastesSectors(const AccessCost &Cost) {
  return Cost.Actual >= 1.5 * Cost.Ideal && Cost.Actual - Cost.Ideal >= 2.5;
}

bool isUnitStride(std::optional<int64_t> Stride, const Access &At) {
  return Stride && *Stride != 0 && std::abs(*Stride) <= std::max(At.Bytes, WidestBytes);
}

/// The sectors of all the kernel's accesses if a warp's lanes lay along Axis.
double sectorsAlong(const KernelView &Kernel, unsigned Axis) {
  double Total = 0;
  for (const Access *At : Kernel.accesses(Space::Global))
    if (const std::optional<int64_t> Stride = Kernel.strideAlong(At->Address, Axis))
      Total += Kernel.weightOf(*At) * std::clamp<double>(std::abs(*Stride), 1, WarpSize);
  return Total;
}

bool swapMendsKernel(const KernelView &Kernel, unsigned Axis) {
  return sectorsAlong(Kernel, Axis) <= LeftByGoodSwap * sectorsAlong(Kernel, 0);
}

/// False if the distance between lanes follows an argument or a table of pointers.
bool hasConstantStride(const KernelView &Kernel, const Access &At) {
  const KernelView Unmeasured(Kernel.facts(), Kernel.launch().Block);
  return Unmeasured.strideAlong(At.Address, 0) ==
         Unmeasured.withOtherGuess().strideAlong(At.Address, 0);
}

/// As in a[x][y], where each lane follows a pointer of its own.
bool followsOwnPointer(const Facts &Known, const Access &At) {
  return anyNode(Known, At.Address, [&](ExprId Id) {
    return Known.Exprs[Id].Kind == Op::Start && dependsOn(Known, Id, Op::ThreadIdx, 0);
  });
}

Cause causeOf(const KernelView &Kernel, const Access &At) {
  const Facts &Known = Kernel.facts();
  const std::optional<int64_t> Stride = Kernel.strideAlong(At.Address, 0);
  if (Stride && std::abs(*Stride) <= At.Bytes && Kernel.launch().Block[0] < WarpSize)
    return {Cause::ThinBlock};
  const Dim3 &Block = Kernel.launch().Block;
  if (!Stride || std::abs(*Stride) <= At.Bytes || Block[0] == 1)
    return {Cause::Gather, At.Target.value_or(0)};
  for (const unsigned Axis : {1, 2})
    if (Block[Axis] > 1 && isUnitStride(Kernel.strideAlong(At.Address, Axis), At) &&
        std::abs(*Stride) > WidestBytes)
      return {Cause::WrongAxis, Axis};
  // A swap that mends the kernel as a whole makes a broadcast of this one.
  const auto WalksAlongY = [&](const Access *Other) {
    return isUnitStride(Kernel.strideAlong(Other->Address, 1), *Other);
  };
  if (Block[1] > 1 && Kernel.strideAlong(At.Address, 1) == 0 &&
      std::ranges::any_of(Kernel.accesses(Space::Global), WalksAlongY) &&
      swapMendsKernel(Kernel, 1))
    return {Cause::WrongAxis, 1};
  for (unsigned Index = 0; Index < Known.Divisions.size(); ++Index) {
    const IntegerDivision &Split = Known.Divisions[Index];
    const auto IsQuotient = [&](ExprId Id) {
      const Expr &Node = Known.Exprs[Id];
      return (Node.Kind == Op::SDiv || Node.Kind == Op::UDiv) &&
             Node.Operands == std::vector{Split.Dividend, Split.Divisor};
    };
    if (Kernel.strideAlong(Split.Dividend, 0) == 1 && anyNode(Known, At.Address, IsQuotient))
      return {Cause::WrongDigit, Index};
  }
  for (const unsigned Loop : Kernel.loopsAround(At))
    if (isUnitStride(Kernel.stepIn(At.Address, Loop), At))
      return {Cause::OwnChunk, Loop};
  if (followsOwnPointer(Known, At))
    return {Cause::Gather, At.Target.value_or(0)};
  for (const unsigned Axis : {0, 1, 2})
    if (isUnitStride(Kernel.blockStrideAlong(At.Address, Axis), At))
      return {Cause::WrongLevel, Axis};
  return {std::abs(*Stride) <= LargestStructBytes ? Cause::Interleaved : Cause::Strided};
}

/// "n floats" where the stride is an unknown argument, else "8192 floats".
std::string describeDistance(const KernelView &Kernel, const Access &At, int64_t Stride) {
  const bool IsFloat = At.Type == ValueType::Float && At.Bytes == 4;
  const bool IsDouble = At.Type == ValueType::Double && At.Bytes == 8;
  const std::string_view Noun = IsFloat ? "floats" : IsDouble ? "doubles" : "elements";
  if (Stride == Kernel.withOtherGuess().strideAlong(At.Address, 0))
    return Stride % At.Bytes == 0 ? fmt::format("{} {}", std::abs(Stride) / At.Bytes, Noun)
                                  : fmt::format("{} bytes", std::abs(Stride));
  for (const IntegerArgument &Size : Kernel.facts().Integers)
    if (Kernel.scenario().argument(Size.Offset, Size.Bits) * At.Bytes == std::abs(Stride))
      return fmt::format("{} {}", Size.Name, Noun);
  return "a whole row";
}

std::string describe(const KernelView &Kernel, const Access &At, Cause Why) {
  const AccessCost Cost = *Kernel.costOf(At);
  const std::string Waste =
      fmt::format("each warp {} {} of {} where {} would do", verbFor(At.Kind),
                  counted(Cost.Actual, "sector"), Kernel.nameOf(At), amount(Cost.Ideal));
  if (Why.Kind == Cause::ThinBlock)
    return fmt::format("{}: the block is only {} wide", Waste,
                       counted(Kernel.launch().Block[0], "thread"));
  if (Why.Kind == Cause::Gather)
    return Waste + ": its lanes' addresses are scattered";
  return fmt::format("{}: neighbouring lanes are {} apart", Waste,
                     describeDistance(Kernel, At, *Kernel.strideAlong(At.Address, 0)));
}

/// The tile for a store whose lanes are far apart, when threadIdx.y walks along memory.
std::optional<StageTile> tileFor(const KernelView &Kernel, const Access &Store, bool Swapped) {
  const Dim3 &Block = Kernel.launch().Block;
  const std::optional<int64_t> Across = Kernel.strideAlong(Store.Address, Swapped ? 1 : 0);
  const std::vector<unsigned> Loops = Kernel.loopsAround(Store);
  if (Store.Kind != AccessKind::Store || Block[2] != 1 || Loops.size() > 1 || !Across ||
      Kernel.strideAlong(Store.Address, Swapped ? 0 : 1) != Store.Bytes)
    return std::nullopt;
  StageTile Tile{
      .Store = Store.Id, .LaneStrideBytes = *Across, .Guarded = Store.Guards.size() > Loops.size()};
  if (!Loops.empty()) {
    const std::optional<unsigned> Turns = Kernel.turnsOf(Store, Loops[0], WarpSize);
    if (!Turns || Kernel.stepIn(Store.Address, Loops[0]) != Block[1] * Store.Bytes)
      return std::nullopt;
    Tile.StoresPerThread = *Turns;
  }
  const unsigned Merge = WarpSize / std::max(Block[1] * Tile.StoresPerThread, 1U);
  if (Merge > 1 && Block[0] >= WarpSize && (Tile.Guarded || Kernel.launch().Grid[1] % Merge == 0))
    Tile.MergedBlocks = Merge;
  return Tile;
}

/// For a kernel that reads along one axis and writes along the other, no swap mends both.
std::vector<Fix> transposeFixes(const KernelView &Kernel, const Access &Worst) {
  const bool Swapped = Worst.Kind == AccessKind::Load;
  for (const Access *Store : Kernel.accesses(Space::Global)) {
    std::optional<StageTile> Tile = tileFor(Kernel, *Store, Swapped);
    if (!Tile)
      continue;
    const Dim3 &Block = Kernel.launch().Block;
    const unsigned Columns = Block[1] * Tile->StoresPerThread * Tile->MergedBlocks;
    std::vector<Fix> Fixes;
    for (const bool Padded : {true, false}) {
      Tile->Padded = Padded;
      Fixes.push_back({.Advice = fmt::format(
                           "{}collect each block's results in a __shared__ [{}][{}{}] tile, "
                           "and after __syncthreads() write it to {} row by row",
                           Swapped ? "let threadIdx.x walk along the rows that are read, " : "",
                           Columns, Block[0], Padded ? " + 1" : "", Kernel.nameOf(*Store)),
                       .Rewrites = Swapped ? std::vector<Rewrite>{SwapAxes{}, *Tile}
                                           : std::vector<Rewrite>{*Tile},
                       .Latitude = WideLatitude});
    }
    return Fixes;
  }
  return {};
}

std::vector<Fix> axisFixes(const KernelView &Kernel, const Access &Worst, unsigned Axis) {
  const char Name = "xyz"[Axis];
  std::vector<Fix> Fixes;
  if (Axis == 1 && !swapMendsKernel(Kernel, Axis))
    Fixes = transposeFixes(Kernel, Worst);
  Fixes.push_back({.Advice = fmt::format("let threadIdx.x choose the column: swap x and {} in the "
                                         "thread and block indices, and size the grid to match",
                                         Name),
                   .Rewrites = {SwapAxes{.Axis = Axis, .Of = SwapAxes::Scope::Indices}}});
  Fixes.push_back({.Advice = fmt::format("let threadIdx.x choose the column: swap x and {} in "
                                         "threadIdx, blockDim and the block's shape",
                                         Name),
                   .Rewrites = {SwapAxes{.Axis = Axis, .Of = SwapAxes::Scope::Threads}},
                   .Fallback = true});
  return Fixes;
}

std::vector<Fix> widerBlock(const KernelView &Kernel) {
  Dim3 Block = Kernel.launch().Block;
  const unsigned Factor = WarpSize / Block[0];
  const unsigned Axis = Block[1] % Factor == 0 ? 1 : 2;
  Block[0] *= Factor;
  Block[Axis] = std::max(Block[Axis] / Factor, 1U);
  const std::optional<Fix> Wider = withBlock(Kernel, Block);
  return Wider ? std::vector{*Wider} : std::vector<Fix>{};
}

std::vector<Fix> digitFixes(const KernelView &Kernel, const IntegerDivision &Split) {
  Evaluator Lanes = Kernel.evaluator();
  const int64_t Divisor = Lanes.uniformValueOf(Split.Divisor).value_or(0);
  if (Divisor <= 0)
    return {};
  const LaunchShape &Launch = Kernel.launch();
  // The index runs to the end of the launch, unless a bounds check stops it elsewhere.
  int64_t End = int64_t{Launch.Block[0]} *
                (dependsOn(Kernel.facts(), Split.Dividend, Op::BlockIdx) ? Launch.Grid[0] : 1);
  for (const ExprId Guard : Split.Guards) {
    const Expr &Test = Kernel.facts().Exprs[Guard];
    if ((Test.Kind == Op::SLess || Test.Kind == Op::ULess) && Test.Operands[0] == Split.Dividend)
      End = Lanes.uniformValueOf(Test.Operands[1]).value_or(End);
  }
  SwapQuotient Swap{.Quotients = static_cast<uint64_t>(std::max<int64_t>(End / Divisor, 1))};
  for (const IntegerDivision &Other : Kernel.facts().Divisions)
    if (Other.Dividend == Split.Dividend && Other.Divisor == Split.Divisor)
      Swap.Divisions.push_back(Other.Id);
  return {{.Advice = fmt::format("on line {}, take the column from the remainder and the row from "
                                 "the quotient",
                                 Split.Where.Line),
           .Rewrites = {Swap}}};
}

std::optional<Fix> wideAccesses(const KernelView &Kernel, const Accesses &Group) {
  const Access &Worst = *Group.front();
  const int64_t Stride = *Kernel.strideAlong(Worst.Address, 0);
  const unsigned Bytes = Stride % 16 == 0 ? 16 : 8;
  if (Stride % Bytes != 0 || Worst.Bytes >= Bytes ||
      Kernel.pointerOf(Worst).value_or(0) % Bytes != 0)
    return std::nullopt;
  return Fix{.Advice = fmt::format("access {} {} bytes at a time, as with float{}",
                                   listedNames(Kernel, Group), Bytes, Bytes / 4),
             .Rewrites = {WidenAccesses{idsOf(Group), Bytes / Worst.Bytes}},
             .Assumes = fmt::format("each thread's data is aligned to {} bytes", Bytes)};
}

/// Stores each buffer of the group transposed. The twin runs on a rearranged copy of the input.
Fix transposedLayout(const KernelView &Kernel, const Accesses &Group, std::string_view Layout) {
  Fix Change{.Advice = fmt::format("store {} {}", listedNames(Kernel, Group), Layout),
             .Assumes = "the rest of the program can use the new layout at no cost",
             .Latitude = WideLatitude};
  std::vector<uint64_t> Done;
  for (const Access *At : Group) {
    const Region *Memory = Kernel.regionOf(*At);
    if (!Memory || std::ranges::count(Done, *Kernel.pointerOf(*At)) > 0)
      continue;
    const uint64_t Start = Done.emplace_back(*Kernel.pointerOf(*At));
    const uint64_t RowBytes = std::abs(*Kernel.strideAlong(At->Address, 0));
    Change.Rewrites.emplace_back(
        Relayout{.Access = At->Id,
                 .How = Relayout::Change::Transpose,
                 .RowBytes = RowBytes,
                 .UnitBytes = At->Bytes,
                 .Rows = (Memory->Address + Memory->Bytes - Start) / RowBytes,
                 .Address = Start});
  }
  return Change;
}

std::vector<Fix> chunkFixes(const KernelView &Kernel, const Accesses &Group, unsigned Loop) {
  const Access &Worst = *Group.front();
  const SiteId Header = Kernel.facts().Loops[Loop].Id;
  const int64_t Chunk = *Kernel.strideAlong(Worst.Address, 0) / *Kernel.stepIn(Worst.Address, Loop);
  const Fix Deal{.Advice = "let the block's threads take the elements in turn: start at "
                           "threadIdx.x, and step by blockDim.x",
                 .Rewrites = {DealChunks{Header, Chunk}},
                 .Assumes = "it does not matter which thread handles an element",
                 .Latitude = WideLatitude};
  const Fix ByWarp{.Advice = "give each row to a warp: its lanes take the elements in turn, and "
                             "combine their results with __shfl_xor_sync",
                   .Rewrites = {WarpPerThread{Header}},
                   .Latitude = WideLatitude};
  const bool Stores =
      std::ranges::any_of(Group, [](auto *At) { return At->Kind != AccessKind::Load; });
  std::vector<Fix> Fixes;
  if (Chunk >= WarpSize && !Stores)
    Fixes.push_back(ByWarp);
  Fixes.push_back(Deal);
  if (Chunk >= WarpSize && Stores)
    Fixes.push_back(ByWarp);
  if (const std::optional<Fix> Wide = wideAccesses(Kernel, Group))
    Fixes.push_back(*Wide);
  Fixes.push_back(transposedLayout(Kernel, Group, "transposed, so that lanes read neighbours"));
  return Fixes;
}

/// What would go if each access touched only the sectors that its bytes need.
std::optional<RemovedCost> removedBy(const KernelView &Kernel, const Accesses &Group) {
  if (!Kernel.census())
    return excessOf(Kernel, Group);
  RemovedCost Removed{
      .Assumes = "the data can be ordered so that neighbouring lanes use neighbouring elements"};
  double Sectors = 0;
  for (const Access *At : Group) {
    const AccessCounts &Counts = *Kernel.countsAt(At->Id)->Memory;
    Removed.L1Wavefronts +=
        Counts.Warps * std::max(Counts.Wavefronts - std::ceil(Counts.Cost.Ideal / 4), 0.0);
    Sectors += Counts.Warps * (Counts.Cost.Actual - Counts.Cost.Ideal);
  }
  Removed.L2Bytes = Kernel.census()->L2Bytes * Sectors / Kernel.census()->Operations.GlobalSectors;
  return Removed;
}

std::vector<Fix> fixesFor(const KernelView &Kernel, const Accesses &Group, Cause Why) {
  switch (Why.Kind) {
  case Cause::WrongAxis:
    return axisFixes(Kernel, *Group.front(), Why.Which);
  case Cause::ThinBlock:
    return widerBlock(Kernel);
  case Cause::WrongDigit:
    return digitFixes(Kernel, Kernel.facts().Divisions[Why.Which]);
  case Cause::OwnChunk:
    return chunkFixes(Kernel, Group, Why.Which);
  case Cause::Interleaved: {
    std::vector Fixes{transposedLayout(Kernel, Group, "as one array for each member")};
    const auto IsLikeWorst = [&](const Access *At) {
      return At->Target == Group.front()->Target && At->Kind == Group.front()->Kind;
    };
    if (const std::optional<Fix> Wide = wideAccesses(Kernel, Group);
        Wide && std::ranges::count_if(Group, IsLikeWorst) > 1)
      Fixes.insert(Fixes.begin(), *Wide);
    return Fixes;
  }
  case Cause::Strided:
    return {transposedLayout(Kernel, Group, "transposed, so that lanes use neighbours")};
  case Cause::WrongLevel:
    return {{.Advice = fmt::format("let the lanes run along the row: take the column from "
                                   "threadIdx.x, and the row from blockIdx.{}",
                                   "xyz"[Why.Which])}};
  case Cause::Gather:
    break;
  }
  return {};
}

std::optional<Fault> faultOf(Cause Why) {
  // In the order of Cause::Pattern.
  constexpr std::array Faults{Fault::WrongAxis,  Fault::WrongAxis, Fault::ThinBlock,
                              Fault::WrongDigit, Fault::OwnChunk,  Fault::Interleaved,
                              Fault::Interleaved};
  return Why.Kind == Cause::Gather ? std::nullopt : std::optional(Faults.at(Why.Kind));
}

/// True if the lanes are a small struct or a sector of a loop apart, and the group uses most of
/// what lies between them. The cache then serves the later accesses from the sectors that the first
/// one fetched.
bool usesWholeSectors(const KernelView &Kernel, const Accesses &Group, Cause Why) {
  const Access &Worst = *Group.front();
  const int64_t Stride = std::abs(Kernel.strideAlong(Worst.Address, 0).value_or(0));
  std::map<ExprId, unsigned> Parts;
  for (const Access *At : Group)
    if (At->Target == Worst.Target)
      Parts[At->Address] = At->Bytes;
  int64_t Used = 0;
  for (const auto &[Address, Bytes] : Parts)
    Used += Bytes;
  return Why.Kind == Cause::OwnChunk ? Stride <= SectorBytes
                                     : Stride <= 2 * SectorBytes && 2 * Used > Stride;
}

std::string doubtOn(const KernelView &Kernel, const Accesses &Group, Cause Why) {
  if (Why.Kind == Cause::Strided && !hasConstantStride(Kernel, *Group.front()))
    return "the stride may be 1";
  const bool IsInSteps = Why.Kind == Cause::Interleaved || Why.Kind == Cause::OwnChunk;
  if (IsInSteps && Group.front()->OfLibrary)
    return "a library chooses this layout";
  if (IsInSteps && usesWholeSectors(Kernel, Group, Why))
    return "the kernel uses the rest of each sector too, which the cache then holds";
  return doubtOnTurns(Kernel, *Group.front());
}

/// Where another index walks along memory, the lanes are at least that index's range apart.
bool holdsForEveryInput(const KernelView &Kernel, const Access &At, Cause Why) {
  const AccessCost Cost = *Kernel.costOf(At);
  return (Why.Kind == Cause::WrongAxis ||
          (Why.Kind == Cause::WrongLevel && hasConstantStride(Kernel, At))) &&
         Kernel.knowsLanesAt(At) && Cost.Actual >= 2 * Cost.Ideal &&
         !followsOwnPointer(Kernel.facts(), At);
}

} // namespace

/// Reports global accesses for which a warp touches more sectors than its bytes need.
std::vector<Diagnosis> findUncoalescedAccesses(const KernelView &Kernel) {
  std::map<Cause, Accesses> Groups;
  for (const Access *At : Kernel.accesses(Space::Global))
    if (const std::optional<AccessCost> Cost = Kernel.costOf(*At); Cost && wastesSectors(*Cost))
      Groups[causeOf(Kernel, *At)].push_back(At);

  std::vector<Diagnosis> Diagnoses;
  for (auto &[Why, Group] : Groups) {
    // A scattered atomic is a histogram, whose cost is another rule's matter.
    if (Why.Kind == Cause::Gather &&
        (!Kernel.census() || Group.front()->Kind == AccessKind::Atomic))
      continue;
    Finding Found = findingAtWorst(Kernel, Group);
    const Access &Worst = *Group.front();
    Found.Message = describe(Kernel, Worst, Why);
    Found.Certain = holdsForEveryInput(Kernel, Worst, Why);
    Found.Doubt = doubtOn(Kernel, Group, Why);
    std::vector<Fix> Fixes = fixesFor(Kernel, Group, Why);
    if (Fixes.empty())
      Found.Advice = "order the data or the indices so that a warp's lanes use neighbours";
    Diagnoses.push_back({.Found = std::move(Found),
                         .Fixes = std::move(Fixes),
                         .Removes = removedBy(Kernel, Group),
                         .Cause = faultOf(Why),
                         .Pictured = Space::Global});
  }
  return Diagnoses;
}

} // namespace gpuopt
