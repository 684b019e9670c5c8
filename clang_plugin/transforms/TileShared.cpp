/// tile-shared: a block stages what its threads read in a loop in shared memory, and each thread
/// computes several outputs from it.
#include "clang_plugin/transforms/launch/Coverage.h"
#include "clang_plugin/transforms/tiling/TileWriter.h"

namespace gpuopt::transform {
namespace {
using namespace tiling;

constexpr int64_t FewestTurns = 16;
/// This leaves room for the kernel's other shared variables.
constexpr uint64_t MostTileBytes = MostSharedBytes - (4 << 10);
/// How many values a thread's outputs may keep in registers together.
constexpr uint64_t MostKeptValues = 64;
/// How many values of the next tiles a thread may hold.
constexpr uint64_t MostPrefetchedValues = 32;
/// A thread's steps of one tile, times its outputs, that last as long as a load from memory.
constexpr unsigned WorkInTile = 512;
constexpr size_t MostOffers = 4;

struct Choice {
  TileShape Shape;
  double Gain = 0;
};

/// Each instance of a template must come to the same text, so its own types must not matter.
uint64_t plannedBytesOf(const KernelCode &Kernel, QualType Type) {
  const uint64_t Bytes = Kernel.context().getTypeSizeInChars(Type).getQuantity();
  return Kernel.function().isTemplateInstantiation() && Type->isScalarType()
             ? std::max<uint64_t>(Bytes, sizeof(double))
             : Bytes;
}

uint64_t sharedBytesOf(const TilePlan &Plan, const TileShape &Shape) {
  uint64_t Bytes = 0;
  for (const Tile &Each : Plan.Tiles)
    Bytes += plannedBytesOf(Plan.Kernel, Each.First.Type) * Shape.Turns *
             (Each.Axis ? Shape.covered(*Each.Axis) + Shape.paddingOf(Each) : 1);
  return Bytes;
}

uint64_t prefetchedValuesOf(const TilePlan &Plan, const TileShape &Shape) {
  uint64_t Values = 0;
  for (const Tile &Each : Plan.Tiles)
    Values += Each.Axis && Shape.Prefetches ? Shape.Turns * Shape.covered(*Each.Axis) : 0;
  return Values / Shape.Threads[0] / Shape.Threads[1];
}

/// Halves the tiles' depth until they fit. Every thread must still have an element to load.
bool fit(const TilePlan &Plan, TileShape &Shape) {
  const unsigned Threads = Shape.Threads[0] * Shape.Threads[1];
  while ((sharedBytesOf(Plan, Shape) > MostTileBytes ||
          prefetchedValuesOf(Plan, Shape) > MostPrefetchedValues) &&
         Shape.Turns > 4)
    Shape.Turns /= 2;
  return sharedBytesOf(Plan, Shape) <= MostTileBytes &&
         llvm::all_of(Plan.Tiles, [&](const Tile &Each) {
           return !Each.Axis || Shape.Turns * Shape.covered(*Each.Axis) % Threads == 0;
         });
}

uint64_t keptValuesOf(const TilePlan &Plan) {
  uint64_t Count = Plan.Sums.size();
  for (const VarDecl *Each : Plan.State) {
    const ConstantArrayType *Array = Plan.Kernel.context().getAsConstantArrayType(Each->getType());
    Count += Array ? Plan.Kernel.context().getConstantArrayElementCount(Array) : 1;
  }
  return std::max<uint64_t>(Count, 1);
}

/// How much of the card the new grid keeps busy. Without a run, large tiles are doubted a little.
double busyShareOf(const TilePlan &Plan, const TileShape &Shape) {
  double Blocks = 1;
  for (const auto &[Axis, Each] : llvm::enumerate(Plan.Points.Axes)) {
    if (!Each.ObservedExtent)
      return Shape.Outputs[0] * Shape.Outputs[1] > 16 ? 0.7 : 1;
    Blocks *= static_cast<double>(*Each.ObservedExtent) / Shape.covered(Axis);
  }
  const Observed *Seen = Plan.Kernel.seen();
  if (Seen)
    Blocks *= Plan.Points.Layer
                  ? observedValueOf(Plan.Kernel, Plan.Points.Layer->Extent).value_or(1)
                  : Seen->Launch.Grid[2];
  const double Places = Seen && Seen->Gpu.Multiprocessors > 0 ? Seen->Gpu.Multiprocessors : 100;
  return Blocks / (std::ceil(Blocks / Places) * Places);
}

/// By how much the old launch had too few threads to hide the wait for memory.
double shortageOf(const TilePlan &Plan) {
  constexpr double EnoughPerMultiprocessor = 512, MostShortage = 100, LikelyWithALoop = 20;
  const Observed *Seen = Plan.Kernel.seen();
  if (!Seen)
    return Plan.Points.LiftedCounter ? LikelyWithALoop : 1;
  const double Threads = volume(Seen->Launch.Grid) * volume(Seen->Launch.Block);
  return std::clamp(EnoughPerMultiprocessor * Seen->Gpu.Multiprocessors / Threads, 1.0,
                    MostShortage);
}

/// By counting the instructions of a turn, where a load from global memory weighs four.
double gainOfPlane(const TilePlan &Plan, const TileShape &Shape) {
  constexpr double LoadWeight = 4, StridedLoadWeight = 32, LoopWeight = 2;
  const double Outputs = Shape.Outputs[0] * Shape.Outputs[1];
  const double Work = std::max<double>(Plan.Tiles.size() / 2.0, 1) + LoadWeight * Plan.UntiledLoads;
  double Before = Work + LoadWeight * Plan.Sums.size();
  double After = Work + LoopWeight / Outputs;
  for (const Tile &Each : Plan.Tiles) {
    const bool WasStrided =
        Each.Axis && Each.IsContiguousInTurns &&
        (Plan.Points.Number ? Each.Axis == 0U : Plan.Points.Axes[*Each.Axis].GridAxis == 0);
    Before += WasStrided ? StridedLoadWeight : LoadWeight;
    After += (Each.Axis ? Shape.Outputs[*Each.Axis] : 1) / Outputs;
  }
  return Before / After * busyShareOf(Plan, Shape) * shortageOf(Plan);
}

std::vector<Choice> choicesFor(const TilePlan &Plan) {
  const bool HasAxis = llvm::any_of(Plan.Tiles, [](auto &Each) { return Each.Axis.has_value(); });
  const uint64_t Turns = Plan.Loop.observedTurns(Plan.Kernel).value_or(1024);
  std::vector<Choice> All;
  if (Plan.Points.Axes.size() == 2 && HasAxis) {
    for (const auto &[Columns, Rows] :
         {std::pair(8U, 8U), {4U, 8U}, {4U, 4U}, {2U, 4U}, {2U, 2U}, {1U, 1U}}) {
      const unsigned Depth = std::clamp<uint64_t>(
          std::min<uint64_t>(WorkInTile / (Columns * Rows), std::bit_ceil(Turns)), 16, 128);
      const TileShape Shape{{16, 16}, {Columns, Rows}, Depth, Turns > Depth};
      All.push_back({Shape, gainOfPlane(Plan, Shape)});
    }
  } else if (HasAxis) {
    All = {{{{32, 1}, {1, 1}, 64}, 2.2}, {{{128, 1}, {1, 1}, 32}, 2}};
  } else if (Plan.UntiledLoads == 0) {
    // The cache already broadcasts these loads. What can be gained is in sharing them out.
    for (const unsigned Outputs : {1, 2, 4}) {
      const TileShape Shape = Plan.Points.Axes.size() == 2 ? TileShape{{32, 4}, {1, Outputs}, 128}
                                                           : TileShape{{128, 1}, {Outputs, 1}, 128};
      if (Outputs == 1 || busyShareOf(Plan, Shape) > 0.7)
        All.push_back({Shape, Outputs == 2 ? 1.2 : 1.15});
    }
  }
  std::erase_if(All, [&](Choice &Each) {
    const unsigned Outputs = Each.Shape.Outputs[0] * Each.Shape.Outputs[1];
    return !fit(Plan, Each.Shape) || (Outputs > 1 && Outputs * keptValuesOf(Plan) > MostKeptValues);
  });
  std::ranges::stable_sort(All, std::greater(), &Choice::Gain);
  All.resize(std::min(All.size(), MostOffers));
  // Where several blocks share a multiprocessor they hide each other's loads, and the edit is
  // smaller.
  if (!All.empty() && All[0].Shape.Prefetches) {
    All.push_back({All[0].Shape, 0.8 * All[0].Gain});
    All.back().Shape.Prefetches = false;
  }
  return All;
}

std::string adviceFor(const TilePlan &Plan, const TileShape &Shape) {
  std::set<std::string> Names;
  for (const Tile &Each : Plan.Tiles)
    Names.insert(Each.First.At.Name);
  std::string Advice =
      fmt::format("stage {} in shared memory, {} turns of the loop over {} at a time",
                  llvm::join(Names, " and "), Shape.Turns, Plan.Loop.Counter->getNameAsString());
  if (Shape.Outputs[0] * Shape.Outputs[1] > 1)
    Advice += fmt::format(", and let each thread compute {} outputs",
                          Shape.Outputs[0] * Shape.Outputs[1]);
  if (Shape.Prefetches)
    Advice += "; load the next tiles while these are used";
  if (const VarDecl *Lifted = Plan.Points.LiftedCounter)
    Advice += fmt::format("; spread the loop over {} across the grid", Lifted->getNameAsString());
  return Advice;
}

/// Throws Refusal.
void offerFor(const KernelCode &Kernel, const CountedLoop &Loop, const ForStmt &Nest, Offers &Out) {
  const TilePlan Plan(Kernel, Loop, Nest);
  if (Loop.observedTurns(Kernel).value_or(FewestTurns) < FewestTurns)
    throw Refusal("the loop has too few turns to fill a tile");
  const std::vector<Choice> All = Plan.Tiles.empty() ? std::vector<Choice>{} : choicesFor(Plan);
  if (All.empty())
    throw Refusal("the loop reads nothing that a tile could share between outputs");
  for (const auto &[Shape, Gain] : All)
    Out.add(fmt::format("outputs={}x{} threads={}x{} depth={}{}", Shape.Outputs[0],
                        Shape.Outputs[1], Shape.Threads[0], Shape.Threads[1], Shape.Turns,
                        Shape.Prefetches ? " prefetch" : ""),
            [&](Draft &Edit) {
              writeTiled(Plan, Shape, Edit);
              Edit.advise(adviceFor(Plan, Shape));
              // Where few outputs share a tile, only a run can tell whether it pays.
              const bool IsGuess = !Kernel.seen() && Shape.Threads[1] < 16;
              Edit.promise(IsGuess ? 1.05 : std::max(Gain, 1.05));
            });
}

} // namespace

void tileShared(const KernelCode &Kernel, Offers &Out) {
  std::vector<const ForStmt *> Loops = allIn<ForStmt>(Kernel.body());
  std::ranges::stable_sort(Loops, std::greater(),
                           [&](const Stmt *Each) { return Kernel.loopsAround(*Each).size(); });
  std::optional<std::string> Reason;
  for (const ForStmt *Each : Loops) {
    const std::optional<CountedLoop> Loop = countedLoopOf(Kernel, *Each);
    std::vector<const Stmt *> Nests{Each};
    llvm::append_range(Nests, Kernel.loopsAround(*Each));
    for (const Stmt *Nest : Nests) {
      try {
        if (Loop && isa<ForStmt>(Nest))
          return offerFor(Kernel, *Loop, *cast<ForStmt>(Nest), Out);
      } catch (const Refusal &Cause) {
        Reason = Reason.value_or(Cause.what());
      }
    }
  }
  if (Kernel.lead() && Kernel.lead()->Kind == Fault::UnsharedReuse)
    throw Refusal(Reason.value_or("it has no counted loop"));
}

} // namespace gpuopt::transform
