#include "clang_plugin/transforms/split/Gain.h"

#include "clang_plugin/transforms/reductions/Collectives.h"

#include <cmath>

namespace gpuopt::transform {
namespace {

constexpr double UnknownTurns = 64;
/// With half of its threads resident, a multiprocessor hides most latency.
constexpr double BusyThreadsPerMultiprocessor = 1024;
constexpr unsigned UsualMultiprocessors = 128;
constexpr double UnknownLoad = 1.0 / 16;
constexpr double ElementsInSector = 8;
/// In units of one arithmetic instruction.
constexpr double AccessCost = 2, SectorCost = 1.5, CallCost = 8, ShuffleCost = 3, BarrierCost = 15;

/// How many sectors Count elements lie in.
double sectorsOf(double Count, double Stride) {
  return std::clamp(std::ceil(Count * Stride / ElementsInSector), 1.0, Count);
}

} // namespace

std::optional<int64_t> likelyTurnsOf(const KernelCode &Kernel, const CountedLoop &Head) {
  if (const std::optional<int64_t> Fixed = Head.constantTurns(Kernel))
    return Fixed;
  // In a triangular loop the first thread may have next to no turns, so one in the middle counts
  // too.
  Polynomial Distance = polynomialOf(Kernel, *Head.Bound) - polynomialOf(Kernel, *Head.Start);
  const Observed *Seen = Kernel.seen();
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    for (const Builtin::Form Kind : {Builtin::ThreadIdx, Builtin::BlockIdx}) {
      const Symbol Index = Symbol::of({Kind, Axis});
      if (!Seen && Distance.uses(Index))
        return std::nullopt;
      if (Seen)
        Distance = Distance.with(
            Index, (Kind == Builtin::BlockIdx ? Seen->Launch.Grid : Seen->Launch.Block)[Axis] / 2);
    }
  const std::optional<int64_t> Length = Distance.observedValue(Kernel);
  const int64_t Stride = Head.stride(Kernel).observedValue(Kernel).value_or(0);
  return std::max(Head.observedTurns(Kernel),
                  Length && Stride != 0 ? std::optional(*Length / Stride) : std::nullopt);
}

GainModel::GainModel(const KernelCode &Kernel, const SplitPlan &Plan)
    : Kernel(Kernel), Loops(Plan.loops()), Load(UnknownLoad) {
  const Observed *Seen = Kernel.seen();
  const LaunchSite *Site = Kernel.launches().empty() ? nullptr : &Kernel.launches().front();
  if (Seen || (Site && Site->Grid && Site->Block)) {
    const LaunchShape Launch = Seen ? Seen->Launch : LaunchShape{*Site->Grid, *Site->Block};
    const unsigned Multiprocessors =
        Seen && Seen->Gpu.Multiprocessors > 0 ? Seen->Gpu.Multiprocessors : UsualMultiprocessors;
    const double InBlock = usesRows(Kernel) ? volume(Launch.Block) : Launch.Block[0];
    Load = volume(Launch.Grid) * InBlock / (Multiprocessors * BusyThreadsPerMultiprocessor);
  }
  forEachIn(Kernel.body(), [&](const Stmt &Node) {
    if (isa<BinaryOperator, CallExpr>(Node)) {
      All.push_back(workAt(Node));
      All.back().Times *= isa<CallExpr>(Node) ? CallCost : 1;
    }
  });
  for (const TeamStep &Step : Plan.Steps)
    if (Step.Kind != TeamStep::Totals)
      for (const MemoryAccess &Each : Step.Accesses)
        All.push_back(workOf(Each));
  for (const ParallelLoop *Loop : Loops) {
    double Values = Loop->Stored.size();
    for (const Accumulator &Each : Loop->Accumulators) {
      const ConstantArrayType *Array = Kernel.context().getAsConstantArrayType(Each.Type);
      Values += Array ? Kernel.context().getConstantArrayElementCount(Array) : 1;
    }
    Combined += Values * workAt(*Loop->Head.Loop).Times;
  }
}

GainModel::Work GainModel::workAt(const Stmt &Place) const {
  Work Found;
  for (const Stmt *Loop : Kernel.loopsAround(Place)) {
    const std::optional<CountedLoop> Head = countedLoopOf(Kernel, *Loop);
    const std::optional<int64_t> Known = Head ? likelyTurnsOf(Kernel, *Head) : std::nullopt;
    const double Turns = Known ? std::max<double>(*Known, 1) : UnknownTurns;
    if (llvm::any_of(Loops, [&](const ParallelLoop *Each) { return Each->Head.Loop == Loop; }))
      Found.SplitTurns = Turns;
    else
      Found.Times *= Turns;
  }
  return Found;
}

GainModel::Work GainModel::workOf(const MemoryAccess &Access) const {
  const Stmt &Place = Access.Via ? *Access.Via : *Access.Node;
  Work Found = workAt(Place);
  Found.IsAccess = true;
  std::optional<Polynomial> Offset = Access.At.OffsetBytes;
  const auto ElementsOf = [&](const Symbol &Index, const Polynomial &Step) {
    const std::optional<Polynomial> Stride = Offset ? Offset->strideOf(Index) : std::nullopt;
    const std::optional<int64_t> Bytes =
        Stride ? (*Stride * Step).observedValue(Kernel) : std::nullopt;
    const double Element = Access.Type->isIncompleteType()
                               ? 1
                               : Kernel.context().getTypeSizeInChars(Access.Type).getQuantity();
    return Bytes ? std::abs(*Bytes) / Element : ElementsInSector;
  };
  for (const Stmt *Loop : Kernel.loopsAround(Place)) {
    const std::optional<CountedLoop> Head = countedLoopOf(Kernel, *Loop);
    if (!Head)
      continue;
    const Symbol Counter = Symbol::of(*Head->Counter);
    if (llvm::any_of(Loops, [&](const ParallelLoop *Each) { return Each->Head.Loop == Loop; }))
      Found.TurnStride = ElementsOf(Counter, Head->stride(Kernel));
    if (Offset)
      Offset = Offset->with(Counter, Polynomial(Counter) + polynomialOf(Kernel, *Head->Start));
  }
  Found.ThreadStride = ElementsOf(Symbol::of({Builtin::ThreadIdx, 0}), 1);
  return Found;
}

double GainModel::timeOf(const TeamShape &Shape) const {
  const double Members = Shape.Members;
  const double TeamsInWarp = Shape.Kind == TeamShape::Column ? std::min(Shape.Columns, WarpLanes)
                                                             : std::max(WarpLanes / Members, 1.0);
  const double MembersInWarp = WarpLanes / TeamsInWarp;
  double Time = Combined * (Shape.Kind == TeamShape::Lanes ? ShuffleCost * std::log2(Members)
                            : Shape.Kind == TeamShape::Column
                                ? 2 * BarrierCost + Members
                                : 2 * BarrierCost + 5 * ShuffleCost + Members / WarpLanes);
  for (const Work &Each : All) {
    const double Sectors =
        sectorsOf(TeamsInWarp, Each.ThreadStride) * sectorsOf(MembersInWarp, Each.TurnStride);
    Time += Each.Times * std::max(std::ceil(Each.SplitTurns / Members), 1.0) *
            (Each.IsAccess ? AccessCost + SectorCost * Sectors : 1);
  }
  return Time * std::max(Load * Members, 1.0);
}

} // namespace gpuopt::transform
