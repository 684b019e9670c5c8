#include "rules/KernelView.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace gpuopt {

/// Enough for a tree reduction's strides to reach a warp's width.
constexpr unsigned SampledTurns = 6;
/// For a loop whose bound is not known. Such loops run over a few neighbours or over a whole row,
/// so this only says that a loop outweighs the code around it.
constexpr unsigned UsualTurns = 16;
/// The compiler unrolls a loop of a constant length up to about this by itself.
constexpr unsigned LongestUnrolled = 64;
/// Keeps the offsets of a halo, which may be negative, in order.
constexpr uint64_t BufferStart = uint64_t{1} << 40;

KernelView::KernelView(const Facts &Known, const Dim3 &Block)
    : Known(Known), In{.Launch = {.Grid = {64, 64, 64}, .Block = Block}} {}

KernelView::KernelView(const Facts &Known, const Evidence &Measured)
    : Known(Known), Measured(&Measured),
      In{.Launch = Measured.Input.Launch, .Arguments = Measured.Input.Arguments} {}

const Census *KernelView::census() const {
  return Measured && Measured->Counted ? &*Measured->Counted : nullptr;
}

KernelView KernelView::withOtherGuess() const {
  KernelView Other = *this;
  Other.In.Guess = 3001; // A prime, so it shares no factor with the usual guess.
  return Other;
}

Evaluator KernelView::evaluator(unsigned Warp) const {
  Dim3 Block;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Block[Axis] = In.Launch.Grid[Axis] > 2 ? 1 : 0;
  return {Known, In, Warp, Block};
}

std::vector<const Access *> KernelView::accesses(Space Where) const {
  std::vector<const Access *> Found;
  for (const Access &At : Known.Accesses) {
    const SiteCounts *Counts = countsAt(At.Id);
    if (census() ? Counts && Counts->Memory && Counts->Memory->In == Where
                 : At.In == Where && !At.Merged)
      Found.push_back(&At);
  }
  return Found;
}

const Access *KernelView::accessAt(SiteId Id) const {
  const auto Found = std::ranges::find(Known.Accesses, Id, &Access::Id);
  return Found == Known.Accesses.end() ? nullptr : &*Found;
}

const SiteCounts *KernelView::countsAt(SiteId Id) const {
  if (!census())
    return nullptr;
  const auto Found = std::ranges::lower_bound(census()->Sites, Id, {}, &SiteCounts::Id);
  return Found != census()->Sites.end() && Found->Id == Id ? &*Found : nullptr;
}

double KernelView::instructionsAt(const Site &At) const {
  const SiteCounts *Counts = countsAt(At.Id);
  return Counts ? Counts->Instructions : 0;
}

double KernelView::weightOf(const Access &At) const {
  if (census()) {
    const SiteCounts *Counts = countsAt(At.Id);
    return Counts && Counts->Memory ? Counts->Memory->Warps : 0;
  }
  return timesAt(At);
}

double KernelView::likelyTurnsOf(unsigned Loop) const {
  if (const std::optional<unsigned> Turns = Known.Loops[Loop].Turns)
    return *Turns;
  const auto [Entry, IsNew] = LikelyTurns.try_emplace(Loop, UsualTurns);
  if (!IsNew)
    return Entry->second;
  // A bound that follows from the block's shape is known, as in the loop that fills a tile.
  const auto Inside = std::ranges::find(Known.Accesses, std::optional(Loop), &Access::Loop);
  if (Inside != Known.Accesses.end())
    if (const std::optional<unsigned> Turns = turnsOf(*Inside, Loop, UsualTurns);
        Turns > 0U && std::ranges::none_of(Inside->Guards, [&](ExprId Guard) {
          return dependsOn(Known, Guard, Op::Recurrence, Loop) &&
                 (dependsOn(Known, Guard, Op::Argument) || dependsOn(Known, Guard, Op::Opaque));
        }))
      Entry->second = *Turns;
  return Entry->second;
}

double KernelView::timesAt(const Site &At) const {
  double Times = 1;
  for (const unsigned Loop : loopsAround(At))
    Times *= likelyTurnsOf(Loop);
  return Times;
}

std::optional<AccessCost> KernelView::costOf(const Access &At) const {
  if (census()) {
    const SiteCounts *Counts = countsAt(At.Id);
    return Counts && Counts->Memory ? std::optional(Counts->Memory->Cost) : std::nullopt;
  }
  const std::vector<WarpAccess> Samples = samplesOf(At);
  if (Samples.empty())
    return std::nullopt;
  AccessCost Mean;
  for (const WarpAccess &Sample : Samples) {
    const AccessCost Cost = gpuopt::costOf(Sample, At.In);
    Mean.Actual += Cost.Actual;
    Mean.Ideal += Cost.Ideal;
  }
  const auto Count = static_cast<double>(Samples.size());
  return AccessCost{.Actual = Mean.Actual / Count, .Ideal = Mean.Ideal / Count};
}

std::vector<WarpAccess> KernelView::samplesOf(const Access &At) const {
  const unsigned LastWarp = (volume(In.Launch.Block) - 1) / WarpSize;
  const std::vector<unsigned> Loops = loopsAround(At);
  std::vector<WarpAccess> Samples;
  for (const unsigned Warp : std::set{0U, LastWarp / 2}) {
    Evaluator Lanes = evaluator(Warp);
    for (unsigned Turn = 0; Turn < (Loops.empty() ? 1 : SampledTurns); ++Turn) {
      for (const unsigned Loop : Loops)
        Lanes.setTurn(Loop, Turn % std::max(Known.Loops[Loop].Turns.value_or(SampledTurns), 1U));
      const std::optional<LaneValues> Offsets = Lanes.valueOf(At.Address);
      if (!Offsets)
        return {};
      const uint32_t Active = Lanes.lanesAt(At);
      WarpAccess Sample{.Kind = At.Kind, .Bytes = At.Bytes};
      for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
        if ((Active >> Lane & 1) != 0)
          Sample.Addresses[Lane] = BufferStart + (*Offsets)[Lane];
      if (Active != 0)
        Samples.push_back(Sample);
    }
  }
  return Samples;
}

bool KernelView::knowsLanesAt(const Site &At) const {
  Evaluator Lanes = evaluator();
  return std::ranges::all_of(At.Guards, [&](ExprId Guard) { return !!Lanes.valueOf(Guard); });
}

KernelView::Index KernelView::indexOf(const Access &At) const {
  for (const Op Kind : {Op::Opaque, Op::Varying, Op::ThreadIdx, Op::BlockIdx})
    if (dependsOn(Known, At.Address, Kind))
      return Index::OfData;
  const bool Rolled = anyNode(Known, At.Address, [&](ExprId Id) {
    if (Known.Exprs[Id].Kind != Op::Recurrence)
      return false;
    const LoopSite &Loop = Known.Loops[Known.Exprs[Id].Value];
    // An inner loop that an unrolled outer one bounds is constant too.
    const bool ByArgument = std::ranges::any_of(At.Guards, [&](ExprId Guard) {
      return dependsOn(Known, Guard, Op::Recurrence, Known.Exprs[Id].Value) &&
             (dependsOn(Known, Guard, Op::Argument) || dependsOn(Known, Guard, Op::Opaque));
    });
    return Loop.KeptRolled || (Loop.Turns ? *Loop.Turns > LongestUnrolled : ByArgument);
  });
  if (Rolled)
    return Index::OfRolledLoop;
  return dependsOn(Known, At.Address, Op::Argument) ? Index::OfData : Index::Constant;
}

std::optional<int64_t> KernelView::strideAlong(ExprId Value, unsigned Axis) const {
  Evaluator Lanes = evaluator();
  Lanes.lineUp(Axis);
  const std::optional<LaneValues> Values = Lanes.valueOf(Value);
  if (!Values)
    return std::nullopt;
  // The commonest difference, so that a clamped edge or the end of a row does not hide it.
  std::map<int64_t, unsigned> Votes;
  for (unsigned Lane = 1; Lane < WarpSize; ++Lane)
    ++Votes[static_cast<int64_t>(static_cast<uint64_t>((*Values)[Lane]) - (*Values)[Lane - 1])];
  const auto Winner = std::ranges::max_element(Votes, {}, [](auto &Vote) { return Vote.second; });
  return Winner->second >= WarpSize * 3 / 4 ? std::optional(Winner->first) : std::nullopt;
}

std::optional<int64_t> KernelView::blockStrideAlong(ExprId Value, unsigned Axis) const {
  Dim3 Next{1, 1, 1};
  ++Next[Axis];
  const std::optional<LaneValues> Here = Evaluator(Known, In, 0, {1, 1, 1}).valueOf(Value);
  const std::optional<LaneValues> There = Evaluator(Known, In, 0, Next).valueOf(Value);
  if (!Here || !There)
    return std::nullopt;
  return static_cast<int64_t>(static_cast<uint64_t>(There->front()) - Here->front());
}

std::optional<int64_t> KernelView::stepIn(ExprId Value, unsigned Loop) const {
  Evaluator Lanes = evaluator();
  std::array<uint64_t, 3> Values{};
  for (unsigned Turn = 0; Turn < Values.size(); ++Turn) {
    Lanes.setTurn(Loop, Turn);
    const std::optional<LaneValues> InTurn = Lanes.valueOf(Value);
    if (!InTurn)
      return std::nullopt;
    Values[Turn] = (*InTurn)[WarpSize / 4];
  }
  return Values[1] - Values[0] == Values[2] - Values[1]
             ? std::optional(static_cast<int64_t>(Values[1] - Values[0]))
             : std::nullopt;
}

std::optional<unsigned> KernelView::turnsOf(const Site &At, unsigned Loop, unsigned Limit) const {
  Evaluator Lanes = evaluator();
  for (unsigned Turn = 0; Turn <= Limit; ++Turn) {
    Lanes.setTurn(Loop, Turn);
    if (Lanes.lanesAt(At) == 0)
      return Turn;
  }
  return std::nullopt;
}

std::vector<unsigned> KernelView::loopsAround(const Site &At) const {
  std::vector<unsigned> Loops;
  for (std::optional<unsigned> Loop = At.Loop; Loop; Loop = Known.Loops.at(*Loop).Loop)
    Loops.push_back(*Loop);
  return Loops;
}

bool KernelView::usesAxis(unsigned Axis) const {
  return std::ranges::any_of(Known.Exprs, [&](const Expr &Node) {
    return Node.Kind == Op::ThreadIdx && Node.Value == Axis;
  });
}

std::optional<uint64_t> KernelView::pointerOf(const Access &At) const {
  if (!Measured || !At.Target)
    return std::nullopt;
  const Buffer &Target = Known.Buffers.at(*At.Target);
  if (Target.ArgumentOffset)
    return In.argument(*Target.ArgumentOffset, 64);
  for (const Region &Memory : Measured->Input.Regions)
    if (!Target.Symbol.empty() && Memory.Symbol == Target.Symbol)
      return Memory.Address;
  return std::nullopt;
}

const Region *KernelView::regionOf(const Access &At) const {
  if (const std::optional<uint64_t> Pointer = pointerOf(At))
    for (const Region &Memory : Measured->Input.Regions)
      if (Memory.contains(*Pointer))
        return &Memory;
  return nullptr;
}

std::optional<std::string> KernelView::nameOf(ExprId Value) const {
  const Expr *Node = &bare(Known, Value);
  if (Node->Kind == Op::BlockDim || Node->Kind == Op::GridDim)
    return std::string(Node->Kind == Op::BlockDim ? "blockDim." : "gridDim.") +
           "xyz"[Node->Value % 3];
  for (const IntegerArgument &Input : Known.Integers)
    if (Node->Kind == Op::Argument && Node->Value == Input.Offset)
      return Input.Name;
  return std::nullopt;
}

std::string KernelView::nameOf(const Access &At) const {
  return At.Target && !Known.Buffers.at(*At.Target).Name.empty() ? Known.Buffers[*At.Target].Name
                                                                 : "the array";
}

} // namespace gpuopt
