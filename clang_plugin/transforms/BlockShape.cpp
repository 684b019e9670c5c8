/// Launches a kernel with blocks of another size or shape, in a grid that does the same work.
#include "clang_plugin/transforms/launch/BlockLimits.h"
#include "clang_plugin/transforms/launch/BoundsText.h"
#include "clang_plugin/transforms/launch/Residency.h"

namespace gpuopt::transform {
namespace {

constexpr size_t MostOffers = 5;
/// A shape that is likely to keep less than this share of the old speed is not tried.
constexpr double LeastGain = 0.7;
constexpr unsigned MostThreadsAlongZ = 64;
/// A warp that reads along one row, where it spanned several, tends to gain about this much.
constexpr double WiderRowGain = 1.1;
/// And this much if fewer threads share each of many items, so that each has more turns.
constexpr double FewerSharersGain = 1.3;

/// True if the kernel only tests whether threadIdx.x is zero, so that the other threads of a row
/// repeat some of the first one's work and add nothing.
bool hasIdleColumns(const ThreadUse &Threads) {
  const KernelCode &Kernel = Threads.Kernel;
  constexpr Builtin Column{Builtin::ThreadIdx, 0};
  std::vector<const Stmt *> ForFirst;
  for (const IndexUse &Each : Threads.Uses) {
    if (!Each.Value.uses(Symbol::of(Column)))
      continue;
    const auto *Test = dyn_cast<BinaryOperator>(Kernel.parentOf(*Each.Node));
    const auto *If = Test ? dyn_cast<IfStmt>(Kernel.parentOf(*Test)) : nullptr;
    if (!If || If->getElse() || Test->getOpcode() != BO_EQ ||
        Each.Value != Polynomial(Symbol::of(Column)) ||
        constantOf(*Test->getRHS(), Kernel.context()) != 0)
      return false;
    ForFirst.push_back(If->getThen());
  }
  const auto IsForFirst = [&](const Stmt &Part) {
    return llvm::any_of(ForFirst, [&](const Stmt *Then) { return contains(*Then, Part); });
  };
  // What the others store must not depend on what the first has computed, or on who came first.
  const auto AddsNothing = [&](const MemoryAccess &Each) {
    const Stmt &Written = Each.Via ? *Each.Via : *Each.Node;
    if (!Each.writes() || Each.At.In == MemorySpace::Local || IsForFirst(Written))
      return true;
    Sources From = Threads.Flow.of(Kernel.statementOf(Written));
    From.add(Threads.Flow.controlOf(Written));
    return Each.Kind == MemoryAccess::Store && From.isUniformAlong(0);
  };
  return !ForFirst.empty() && !Threads.Axes[0].ReadsBlockDim && !Threads.Done.cooperates() &&
         !Threads.HasHiddenReads && llvm::all_of(Threads.Done.Accesses, AddsNothing);
}

class Reshaper {
public:
  Reshaper(const KernelCode &Kernel, const Dim3 &Old)
      : Kernel(Kernel), Threads(Kernel), Old(Old), IsRowIdle(hasIdleColumns(Threads)) {
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      Tied[Axis] = argumentsTiedTo(Threads, Axis);
  }

  /// The most promising first.
  std::vector<Dim3> candidates() const {
    std::vector<Dim3> All;
    for (const Dim3 &Each : shapes())
      if (Each != Old && volume(Each) <= MostThreadsInBlock && !llvm::is_contained(All, Each) &&
          (IsRowIdle || gainOf(Each) > LeastGain))
        All.push_back(Each);
    std::ranges::stable_sort(All, std::greater(),
                             [&](const Dim3 &Each) { return promiseOf(Each); });
    return All;
  }

  void write(const Dim3 &New, Draft &Edit) const {
    LaunchChange Change;
    std::vector<unsigned> Unguarded;
    bool IsProved = true;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      if (New[Axis] == Old[Axis])
        continue;
      const bool IsFree = takesAnySize(Axis, New);
      if (!IsFree && !Kernel.seen())
        throw Refusal("its threads use their place in the block, so only a run can check another");
      if (!IsFree)
        requireAnySize(Threads, Axis, Tied[Axis]);
      IsProved &= IsFree;
      Change.Block[Axis] = Tied[Axis].empty() ? term::number(New[Axis])
                                              : scaled(term::block(Axis), Old[Axis], New[Axis]);
      scaleArguments(Axis, New, Change);
      if (!setGrid(Axis, New[Axis], IsFree, Change, Edit))
        Unguarded.push_back(Axis);
    }
    if (!IsProved) {
      requireRoomInShared(Threads, Old, New);
      scaleSharedBytes(New, Change);
      Edit.assume("the kernel is written for any size of block");
      Edit.loosen(Threads.mayReorderSums() ? FixClass::Rounding : FixClass::Exact);
    }
    addGuard(Unguarded, Change, Edit);
    if (const std::optional<DeclaredBounds> Bounds = boundsOf(Kernel);
        Bounds && volume(New) > Bounds->MostThreads) {
      if (!IsProved || Bounds->LeastBlocks > 0)
        throw Refusal(fmt::format("its launch bounds allow {} threads", Bounds->MostThreads));
      writeBounds(Kernel, Edit, std::to_string(volume(New)), 0);
    }
    Edit.advise(fmt::format("launch blocks of {} threads instead of {}{}", toString(New),
                            toString(Old),
                            Change.Grid == LaunchChange().Grid ? "" : ", in a grid to match"));
    Edit.promise(promiseOf(New));
    Edit.relaunch(std::move(Change));
  }

private:
  bool gridFollows(unsigned Axis) const {
    return Threads.Axes[Axis].TilesByBlock ||
           llvm::any_of(Tied[Axis], std::mem_fn(&TiedArgument::ScalesBlockIndex));
  }

  /// True if the grid stays, and its loop gives the threads more or fewer turns.
  bool keepsGrid(unsigned Axis, unsigned Size) const {
    const AxisUse &Along = Threads.Axes[Axis];
    const bool Strides = llvm::any_of(Along.Loops, std::mem_fn(&StridedLoop::OverBlocks));
    return !gridFollows(Axis) ||
           (Strides && (Along.UsesBlockAlone || (Size > Old[Axis] && hasFewThreads())));
  }

  bool hasFewThreads() const {
    const Observed *Seen = Kernel.seen();
    return hasFewBlocks() ||
           (Seen && 2 * volume(Seen->Launch.Grid) * volume(Old) <=
                        uint64_t{Seen->Gpu.Multiprocessors} * Seen->Gpu.ThreadsPerMultiprocessor);
  }

  bool hasFewBlocks() const {
    return Kernel.seen() &&
           volume(Kernel.seen()->Launch.Grid) < 2 * Kernel.seen()->Gpu.Multiprocessors;
  }

  std::vector<Dim3> shapes() const {
    std::vector<unsigned> Used;
    // A library numbers the threads along all axes, also in a kernel that has only one.
    llvm::copy_if(llvm::seq(3U), std::back_inserter(Used), [&](unsigned Axis) {
      const AxisUse &Along = Threads.Axes[Axis];
      return Along.ReadsThread &&
             (Axis == 0 || Old[Axis] > 1 || Along.TilesByBlock || !Along.Loops.empty());
    });
    const auto With = [&](std::initializer_list<unsigned> Sizes) {
      Dim3 Shape = Old;
      for (const auto &[Axis, Size] : llvm::zip(Used, Sizes))
        Shape[Axis] = Size;
      return Shape;
    };
    if (Used.empty())
      return {};
    std::vector<Dim3> All;
    if (IsRowIdle && Old[0] > 1 && Used.size() > 1)
      return Used.size() == 2 ? std::vector{With({1, 128}), With({1, 64}), With({1, 32})}
                              : std::vector{With({1, 32, 8}), With({1, 128, 1}), With({1, 32, 2})};
    const unsigned Last = Used.back();
    const unsigned Others = volume(Old) / Old[Last];
    if (Used.size() > 1 && Used[0] == 0) {
      All = Used.size() == 2 ? std::vector{With({32, 8}), With({64, 4}), With({32, 4}),
                                           With({128, 2}), With({16, 16})}
                             : std::vector{With({32, 4, 2}), With({32, 8, 1}), With({64, 4, 1}),
                                           With({128, 1, 1})};
      if (Kernel.lead() && Kernel.lead()->Kind == Fault::ThinBlock)
        return {All[0], All[1]};
    }
    // Whole items must stay together, so their block is only multiplied or divided.
    for (const unsigned Total : {256, 128, 512, 64, 1024, 32}) {
      Dim3 &Shape = All.emplace_back(Old);
      const unsigned Size = std::max(Total / Others, 1U);
      Shape[Last] = Tied[Last].empty()      ? Size
                    : Size > Old[Last]      ? Size / Old[Last] * Old[Last]
                    : Old[Last] % Size == 0 ? Size
                                            : Old[Last];
      if (Shape[2] > MostThreadsAlongZ || (Total == 32 && gridFollows(Last) && !hasFewBlocks()))
        All.pop_back();
    }
    return All;
  }

  double gainOf(const Dim3 &New) const {
    if (!Kernel.seen())
      return 1;
    LaunchShape Shape = Kernel.seen()->Launch;
    double Working = 1;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      const uint64_t Extent = uint64_t{Shape.Grid[Axis]} * Old[Axis];
      if (!keepsGrid(Axis, New[Axis])) {
        Shape.Grid[Axis] = llvm::divideCeil(Extent, New[Axis]);
        Working *= static_cast<double>(Extent) / Shape.Grid[Axis] / New[Axis];
      }
    }
    Shape.Block = New;
    if (sharedBytesFollow(Threads, Old, New))
      Shape.DynamicSharedBytes = Shape.DynamicSharedBytes * volume(New) / volume(Old);
    const double Gain = Working * gainFromResidency(*Kernel.seen(), Shape);
    // Threads that share one item may be more than it has work for, and all wait at each barrier.
    if (gridFollows(0) || volume(New) >= volume(Old) || hasFewBlocks())
      return Gain;
    return std::max(Gain, volume(New) > WarpSize ? FewerSharersGain : 1.0);
  }

  double promiseOf(const Dim3 &New) const {
    const bool Widens = Old[0] < WarpSize && New[0] >= WarpSize && Old[1] * Old[2] > 1;
    if (IsRowIdle)
      return gainOf(New) * std::sqrt(static_cast<double>(Old[0]) / New[0]);
    return std::max(gainOf(New), SlightGain) * (Widens ? WiderRowGain : 1);
  }

  /// True if it is proved that the size along Axis makes no difference.
  bool takesAnySize(unsigned Axis, const Dim3 &New) const {
    const AxisUse &Along = Threads.Axes[Axis];
    if (Axis == 0 && IsRowIdle)
      return true;
    if (Threads.blocksCooperate() || Threads.HasHiddenReads || !Tied[Axis].empty())
      return false;
    const bool UsesWarps = !Threads.Done.WarpOperations.empty() || Threads.Axes[0].ReadsLane;
    const std::optional<Dim3> Fixed = Kernel.fixedBlock();
    if (UsesWarps && !(Fixed && (*Fixed)[0] % WarpSize == 0 && New[0] % WarpSize == 0))
      return false;
    if (!Along.Loops.empty())
      return Along.SharesOutThreads && !UsesWarps && Threads.turnsAreIndependent(Axis) &&
             (Along.SharesOutBlocks || !Along.TilesByBlock);
    return Along.OnlyNumbersGrid && Along.TilesByBlock;
  }

  static LaunchTerm scaled(const LaunchTerm &Value, unsigned From, unsigned To) {
    if (std::max(From, To) % std::min(From, To) != 0)
      throw Refusal("an argument follows the block's size, and would not be a whole number");
    return To > From ? term::times(Value, term::number(To / From))
                     : term::binary(LaunchTerm::Divide, Value, term::number(From / To));
  }

  void scaleArguments(unsigned Axis, const Dim3 &New, LaunchChange &Change) const {
    for (const TiedArgument &Each : Tied[Axis]) {
      const LaunchTerm Given = term::argument(Each.Which->Offset, Each.Which->Bytes);
      const bool IsInverse = Each.Counts == TiedArgument::Turns;
      const unsigned From = IsInverse ? New[Axis] : Old[Axis];
      const unsigned To = IsInverse ? Old[Axis] : New[Axis];
      // One argument may stand for the side of a square block.
      const bool IsForAll = llvm::all_of(llvm::seq(3U), [&](unsigned Other) {
        return New[Other] == New[Axis] ||
               std::ranges::count(Tied[Other], Each.Which, &TiedArgument::Which) == 0;
      });
      if (!IsForAll || (IsInverse && To < From) ||
          observedValueOf(Kernel, Given).value_or(1) * To % From != 0)
        throw Refusal(Each.Which->Name + " follows the block's size, and cannot follow this one");
      if (std::ranges::count(Change.Arguments, Each.Which->Offset, &ArgumentChange::Offset) == 0)
        Change.Arguments.push_back(
            {Each.Which->Name, Each.Which->Offset, Each.Which->Bytes, scaled(Given, From, To)});
    }
  }

  /// Returns false if threads past the old grid's end would do work.
  bool setGrid(unsigned Axis, unsigned Size, bool IsFree, LaunchChange &Change, Draft &Edit) const {
    const AxisUse &Along = Threads.Axes[Axis];
    if (keepsGrid(Axis, Size))
      return true;
    const bool IsTied = !Tied[Axis].empty();
    if (Along.UsesBlockAlone && !IsTied)
      throw Refusal("it keeps a result for each block, so their number has to stay");
    Change.Grid[Axis] = term::divideUp(threadsAlong(Axis), Change.Block[Axis]);
    if (llvm::any_of(Along.Loops, std::mem_fn(&StridedLoop::OverBlocks))) {
      // The loop shares out all items, whatever the grid. Only the tidier text is wanted here.
      const StridedLoop &Loop = Along.Loops.front();
      if (const auto Extent = IsFree ? coveringOf(Kernel, Loop.Bound, Axis).Extent : std::nullopt)
        Change.Grid[Axis] = term::divideUp(*Extent, term::number(Size));
      return true;
    }
    if (const auto Blocks = IsTied ? std::nullopt : blocksToCover(Threads, Axis, Size, Edit)) {
      Change.Grid[Axis] = *Blocks;
      return true;
    }
    if (IsTied && Size < Old[Axis])
      return true;
    if (Along.ReadsGridDim)
      throw Refusal("it reads the grid's size, which other blocks could not keep for every input");
    return !IsFree && testsItsPlace(Threads, Axis);
  }

  void scaleSharedBytes(const Dim3 &New, LaunchChange &Change) const {
    if (!sharedBytesFollow(Threads, Old, New))
      return;
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      if (New[Axis] != Old[Axis])
        Change.SharedBytes =
            term::divideUp(term::times(Change.SharedBytes, Change.Block[Axis]), term::block(Axis));
    if (observedValueOf(Kernel, Change.SharedBytes).value_or(0) +
            Kernel.seen()->Uses.StaticSharedBytes >
        MostSharedBytes)
      throw Refusal("a block would need more than 48 KiB of shared memory");
  }

  void addGuard(const std::vector<unsigned> &Axes, LaunchChange &Change, Draft &Edit) const {
    if (Axes.empty())
      return;
    if (!Threads.Done.Barriers.empty() || Kernel.body().body_empty())
      throw Refusal("it has no bounds check for the last block, and its barriers rule one out");
    std::vector<std::string> Tests;
    for (const unsigned Axis : Axes) {
      const char Name = "xyz"[Axis];
      const std::string Limit = newParameter(
          Kernel, Edit, Change,
          Axis == 0 && Axes.size() == 1 ? "thread count" : fmt::format("thread count {}", Name),
          threadsAlong(Axis));
      Tests.push_back(
          fmt::format("blockIdx.{0} * blockDim.{0} + threadIdx.{0} >= unsigned({1})", Name, Limit));
    }
    if (llvm::any_of(Kernel.all<BinaryOperator>(), [&](const BinaryOperator *Each) {
          return Each->getOpcode() == BO_Mul &&
                 Kernel.context().getTypeSize(Each->getType()) > 32 &&
                 builtinOf(*Each->getRHS()->IgnoreParenCasts());
        }))
      Edit.assume("a launch has fewer than 2^32 threads");
    const Stmt &First = *Kernel.body().body_front();
    Edit.addBefore(
        Kernel, First,
        (Kernel.lineOf(First) == Kernel.lineOf(Kernel.body()) ? "\n" : "") +
            fmt::format("// The last block may reach past the end of the work.\nif ({})\nreturn;\n",
                        llvm::join(Tests, " || ")));
  }

  const KernelCode &Kernel;
  ThreadUse Threads;
  Dim3 Old;
  bool IsRowIdle;
  std::array<std::vector<TiedArgument>, 3> Tied;
};

} // namespace

void blockShape(const KernelCode &Kernel, Offers &Out) {
  const std::optional<Dim3> Old = Kernel.seen() ? Kernel.seen()->Launch.Block : Kernel.fixedBlock();
  if (!Old)
    throw Refusal("the source does not fix its block, and no launch of it was seen");
  if (isAtTheRoof(Kernel))
    return;
  const Reshaper Shapes(Kernel, *Old);
  size_t Made = 0;
  for (const Dim3 &New : Shapes.candidates()) {
    Out.add("block=" + toString(New), [&](Draft &Edit) { Shapes.write(New, Edit); });
    Made += Out.All.back().Made.Refusal.empty();
    if (Made == MostOffers)
      break;
  }
}

} // namespace gpuopt::transform
