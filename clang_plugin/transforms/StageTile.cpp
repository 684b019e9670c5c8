/// stage-tile: where a kernel reads along one axis and writes along the other, its results pass
/// through a shared tile, so that both are coalesced.
#include "clang_plugin/transforms/tiling/Coordinates.h"
#include "clang_plugin/transforms/tiling/Phase.h"

namespace gpuopt::transform {
namespace {
using namespace tiling;
/// A shorter run of floats does not fill a sector.
constexpr int64_t ShortestRun = 8;
constexpr int64_t MostTileBytes = 36 << 10;

using Stores = std::vector<const BinaryOperator *>;
/// True if an access moves on by one element along the tile's columns (0) or rows (1).
using Walks = std::function<bool(const MemoryAccess &, unsigned Axis)>;

/// The assignments to global memory that end the kernel's work. It must have no other.
Stores lastStoresOf(const KernelCode &Kernel, const Effects &Done) {
  Stores All;
  for (const MemoryAccess &Each : Done.Accesses) {
    if (!Each.writes() || Each.At.In == MemorySpace::Local)
      continue;
    const auto *Setting = dyn_cast<BinaryOperator>(&Kernel.statementOf(*Each.Node));
    if (Each.Via || !Setting || Setting->getOpcode() != BO_Assign ||
        &bare(*Setting->getLHS()) != Each.Node || !isa<ArraySubscriptExpr>(Each.Node) ||
        Each.isVolatile() || !Each.Type.isTrivialType(Kernel.context()))
      throw Refusal(fmt::format("line {} is no plain store of an element",
                                Kernel.lineOf(Each.Via ? *Each.Via : *Each.Node)));
    All.push_back(Setting);
  }
  return All;
}

/// Which stores go through a tile, and in which direction.
class Staging {
public:
  /// Throws Refusal. Stages nothing if no load lies across a store.
  Staging(const KernelCode &Kernel, const Effects &Done, const Stores &Last, const Outline &Flat,
          const Values &Known, const Walks &Along)
      : Kernel(Kernel), Done(Done), Last(Last), Flat(Flat), Known(Known) {
    for (unsigned Axis = 0; Axis < 2 && Staged.empty(); ++Axis) {
      ReadAxis = Axis;
      const auto IsOnlyAlong = [&](const MemoryAccess &Each, unsigned Own) {
        return Each.At.In == MemorySpace::Global && Along(Each, Own) && !Along(Each, 1 - Own);
      };
      // A load that does not move with both axes is shared by many threads, and costs little.
      if (llvm::any_of(Done.Accesses, [&](const MemoryAccess &Each) {
            return !Each.writes() && IsOnlyAlong(Each, Axis) &&
                   Known.variationOf(*Each.Node, 1).value_or(WithColumn | WithRow) ==
                       (WithColumn | WithRow);
          }))
        llvm::copy_if(Done.Accesses, std::back_inserter(Staged), [&](const MemoryAccess &Each) {
          return Each.writes() && IsOnlyAlong(Each, 1 - Axis);
        });
    }
    if (!Staged.empty())
      check();
  }

  bool empty() const { return Staged.empty(); }
  /// Of all tiles. Each instance of a template must come to the same, so its types must not matter.
  int64_t elementBytes() const {
    int64_t Bytes = 0;
    for (const MemoryAccess &Each : Staged)
      Bytes += std::max<int64_t>(Kernel.context().getTypeSizeInChars(Each.Type).getQuantity(),
                                 Kernel.function().isTemplateInstantiation() ? sizeof(double) : 1);
    return Bytes;
  }

  /// The new names, by column and row.
  struct Names {
    std::array<std::string, 2> Size, Place;
    std::string Threads;
  };

  Names names(Draft &Edit) const {
    return {{name(Edit, "tile columns"), name(Edit, "tile rows")},
            {name(Edit, "local column"), name(Edit, "local row")},
            name(Edit, "block threads")};
  }

  /// Both passes over the tile. Bounds is a further condition for each point.
  std::string write(Draft &Edit, PhaseContext &Shared, const Names &New,
                    const std::string &Bounds) const {
    const std::string Thread = name(Edit, "thread"), Part = name(Edit, "part");
    std::string Text;
    std::vector<std::string> Reads, Writes;
    std::set<std::string> Buffers;
    Variables ForReads, ForWrites;
    for (const BinaryOperator *Each : Last) {
      const auto Own = std::ranges::find(Staged, &bare(*Each->getLHS()), &MemoryAccess::Node);
      Known.addNeeds(*(Own == Staged.end() ? Each : Each->getRHS()), ForReads);
      if (Own == Staged.end()) {
        Reads.push_back(Shared.Text.statement(*Each));
        continue;
      }
      Known.addNeeds(*Each->getLHS(), ForWrites);
      const std::string Tile = name(Edit, wordsOf(Own->At) + " tile");
      const std::string Element = fmt::format("{}[{}][{}]", Tile, New.Place[1], New.Place[0]);
      Text += fmt::format("__shared__ {} {}[{}][{} + 1];\n", elementTypeOf(Kernel, *Own), Tile,
                          New.Size[1], New.Size[0]);
      Reads.push_back(Copy(Shared.Text).replace(*Each->getLHS(), Element).statement(*Each));
      Writes.push_back(fmt::format("{} = {};", Shared.Text.text(*Each->getLHS()), Element));
      Buffers.insert(Own->At.Name);
    }
    const auto Pass = [&](unsigned Fast, const std::string &Body) {
      return fmt::format("#pragma unroll\nfor (int {0} = 0; {0} < {1} * {2}; {0} += {3}) {{\n"
                         "const unsigned {5} = ({0} + {4}) % {1};\n"
                         "const unsigned {6} = ({0} + {4}) / {1};\n{7}}}\n",
                         Part, New.Size[Fast], New.Size[1 - Fast], New.Threads, Thread,
                         New.Place[Fast], New.Place[1 - Fast], Body);
    };
    Reads.front().insert(0, Flat.TargetComment);
    Text += fmt::format("const unsigned {} = threadIdx.y * blockDim.x + threadIdx.x;\n", Thread);
    Text += Pass(ReadAxis, phase(Shared, ForReads, Reads, Bounds, true));
    Text += "__syncthreads();\n";
    Text += Pass(1 - ReadAxis, phase(Shared, ForWrites, Writes, Bounds, false));
    Edit.advise(
        fmt::format("collect each block's results in a padded shared tile, and write them to {} "
                    "row by row",
                    llvm::join(Buffers, " and ")));
    for (const MemoryAccess &Store : Done.Accesses)
      if (Store.writes() && llvm::any_of(Done.Accesses, [&](const MemoryAccess &Other) {
            return Other.At.Name != Store.At.Name && mayAlias(Store.At, Other.At);
          }))
        Edit.assume(Store.At.Name + " overlaps no other buffer");
    return Text;
  }

private:
  std::string name(Draft &Edit, std::string_view Words) const {
    return Edit.freshName(Kernel.function(), Words);
  }

  void check() const {
    if (std::ranges::count(Flat.Before, Step::Move, &Step::Kind) > 0)
      throw Refusal("it moves one of its pointers");
    if (!std::ranges::equal(llvm::drop_begin(Last), Flat.After, {}, {}, &Step::Code))
      throw Refusal("it has more to do after its first store");
    for (const MemoryAccess &Each : Done.Accesses) {
      const auto IsElsewhere = [&](const MemoryAccess &Other) {
        return Other.At.Name == Each.At.Name && &Other != &Each;
      };
      if (Each.At.In == MemorySpace::Global && Known.isWritten(Each.At) &&
          (!Each.At.Root || llvm::any_of(Done.Accesses, IsElsewhere)))
        throw Refusal(fmt::format("line {} may use a buffer that another access writes",
                                  Kernel.lineOf(Each.Via ? *Each.Via : *Each.Node)));
    }
    const auto RequireKnown = [&](const Stmt &Code) {
      if (!Known.variationOf(Code))
        throw Refusal(fmt::format("another thread could not tell whether or where line {} stores",
                                  Kernel.lineOf(*Last.front())));
    };
    for (const Step &Each : Flat.Before)
      if (Each.Kind == Step::Guard)
        RequireKnown(*Each.Code);
    for (const MemoryAccess &Each : Staged)
      for (const Stmt *Part : partsOf(*Each.Node))
        RequireKnown(*Part);
  }

  /// The guards, the declarations that are Needed, and the Statements. If it Computes, also all
  /// that cannot be repeated.
  std::string phase(PhaseContext &Shared, Variables Needed,
                    const std::vector<std::string> &Statements, const std::string &Bounds,
                    bool Computes) const {
    const auto Applies = [&](const Step &Each) {
      if (Each.Kind == Step::Guard || (Each.Kind == Step::Declare && !Each.Variable))
        return true;
      return Computes && (Each.Kind == Step::Run || (Each.Kind == Step::Declare && Each.Value &&
                                                     !Known.variationOf(*Each.Variable)));
    };
    for (const Step &Each : Flat.Before)
      if (Applies(Each))
        Known.addNeeds(Each, Needed);
    Phase Out(Shared);
    for (const Step &Each : Flat.Before)
      Applies(Each) ? Out.add(Each) : Out.addIfNeeded(Each, Needed);
    for (const std::string &Each : Statements)
      Out.add(Each);
    Out.addFirstGuard(Bounds);
    return Out.text();
  }

  const KernelCode &Kernel;
  const Effects &Done;
  const Stores &Last;
  const Outline &Flat;
  const Values &Known;
  std::vector<MemoryAccess> Staged;
  unsigned ReadAxis = 0;
};

constexpr const char *Why = "// Results pass through a shared tile, so that lanes both read and "
                            "write neighbours.\n// Its extra column avoids bank conflicts.\n";

/// For a kernel that numbers a plane. It gets a new launch, with a block for each square tile.
void offerForPlane(const KernelCode &Kernel, const Effects &Done, const Stores &Last, Offers &Out) {
  constexpr std::array<unsigned, 2> Threads{32, 8};
  Outline Flat(Kernel, Last.front());
  const Coordinates Points(Kernel, Flat, Last.front());
  if (Points.Axes.size() != 2)
    return;
  const Staging Plan(
      Kernel, Done, Last, Flat, Points.Known,
      [&](const MemoryAccess &Each, unsigned Axis) { return Points.walks(Each, Axis); });
  for (const unsigned Size : {32, 64}) {
    if (Plan.empty() || Plan.elementBytes() * Size * (Size + 1) > MostTileBytes)
      continue;
    Out.add(fmt::format("tile={0}x{0}", Size), [&](Draft &Edit) {
      const Limits Below = Points.relaunch(Edit, Threads, {Size, Size});
      const Staging::Names New = Plan.names(Edit);
      PhaseContext Shared{Kernel, Points.Known};
      std::array<std::string, 2> Texts;
      for (const auto &[Axis, Each] : llvm::enumerate(Points.Axes)) {
        Texts[Axis] =
            fmt::format("{} * {} + {}", Builtin{Builtin::BlockIdx, Each.GridAxis}.spelling(),
                        New.Size[Axis], New.Place[Axis]);
        if (Each.Counter)
          Shared.Given[Each.Counter] = Texts[Axis];
      }
      Points.substitute(Shared.Text, Texts);
      Edit.replace(insideOf(Kernel.survey(), Kernel.body()),
                   fmt::format("\n{}constexpr int {} = {}, {} = {}, {} = {};\n{}{}", Why,
                               New.Size[1], Size, New.Size[0], Size, New.Threads,
                               Threads[0] * Threads[1], Points.assertions(),
                               Plan.write(Edit, Shared, New,
                                          llvm::join(Points.testsOf(Below, Texts), " && "))));
      Edit.promise(Size == 32 ? 3 : 2.5);
    });
  }
}

/// The loop in which a block of so many Rows walks down a taller tile, if the stores are in one.
std::optional<CountedLoop> rowLoopOf(const KernelCode &Kernel, const Outline &Flat,
                                     const Values &Known, int64_t Rows) {
  std::optional<CountedLoop> Found;
  bool DoesWork = false;
  for (const Step &Each : Flat.Before) {
    if (Each.Kind != Step::Loop) {
      DoesWork |= Each.Kind == Step::Run || (Each.Kind == Step::Declare && Each.Variable &&
                                             !Known.variationOf(*Each.Variable));
      continue;
    }
    const CountedLoop Loop = countedLoopOf(Kernel, *Each.Code).value();
    const int64_t Height = constantOf(*Loop.Bound, Kernel.context()).value_or(0);
    if (Found || DoesWork || Loop.Test != BO_LT || constantOf(*Loop.Start, Kernel.context()) != 0 ||
        Height <= 0 || Height % Rows != 0 ||
        Loop.stride(Kernel).with(Symbol::of({Builtin::BlockDim, 1}), Rows) != Rows)
      throw Refusal(fmt::format("the loop on line {} does not just step through a tile's rows",
                                Kernel.lineOf(*Each.Code)));
    Found = Loop;
  }
  return Found;
}

/// For any other kernel. Each block keeps its elements, and blocks of the usual shape take a new
/// path.
void offerForBlock(const KernelCode &Kernel, const Effects &Done, const Stores &Last, Offers &Out) {
  const std::optional<Dim3> Block =
      Kernel.seen() ? Kernel.seen()->Launch.Block : Kernel.fixedBlock();
  if (!Block || (*Block)[2] != 1 || (*Block)[0] < ShortestRun)
    return;
  Outline Flat(Kernel, Last.front());
  Values Known(Kernel);
  for (const PseudoObjectExpr *Mention : allIn<PseudoObjectExpr>(Kernel.body()))
    if (const std::optional<Builtin> Read = builtinOf(*Mention);
        Read && Read->Kind == Builtin::ThreadIdx && Read->Axis < 2)
      Known.give(*Mention, variationAlong(Read->Axis));
  for (const Step &Each : Flat.Before)
    Each.Kind == Step::Loop ? Known.give(*Each.Variable, WithRow) : Known.learn(Each);
  const Staging Plan(Kernel, Done, Last, Flat, Known, [&](const MemoryAccess &Each, unsigned Axis) {
    return isContiguous(Kernel, Each, Symbol::of({Builtin::ThreadIdx, Axis}));
  });
  if (Plan.empty())
    return;
  if (llvm::any_of(Done.HiddenBuiltins,
                   [](Builtin Each) { return Each.Kind == Builtin::ThreadIdx; }))
    throw Refusal("a helper reads the thread's place");
  const std::optional<CountedLoop> Loop = rowLoopOf(Kernel, Flat, Known, (*Block)[1]);
  const int64_t Height = Loop ? constantOf(*Loop->Bound, Kernel.context()).value() : (*Block)[1];
  if (Height < ShortestRun || Plan.elementBytes() * Height * ((*Block)[0] + 1) > MostTileBytes)
    throw Refusal("a block's elements are too few for a tile, or too many");
  for (const MemoryAccess &Each : Done.Accesses)
    if (Loop && Each.writes() && Each.At.In == MemorySpace::Global &&
        Each.At.OffsetBytes.value_or(0).strideOf(Symbol::of(*Loop->Counter)).value_or(0) == 0)
      throw Refusal("several turns of its loop may write one element of " + Each.At.Name);

  Out.add(fmt::format("tile={}x{} in-place", (*Block)[0], Height), [&](Draft &Edit) {
    const Survey &Code = Kernel.survey();
    const Staging::Names New = Plan.names(Edit);
    const std::string Rows = Loop ? Edit.freshName(Kernel.function(), "block rows") : New.Size[1];
    PhaseContext Shared{Kernel, Known};
    Shared.Text.replace(Builtin{Builtin::ThreadIdx, 0}, New.Place[0]);
    Shared.Text.replace(Builtin{Builtin::ThreadIdx, 1},
                        Loop ? fmt::format("({} % {})", New.Place[1], Rows) : New.Place[1]);
    // The loop's own constants are named, so that the path stays right if they change.
    const bool NamesStep = Loop && Loop->Step && constantOf(*Loop->Step, Kernel.context());
    std::string Sizes =
        fmt::format("{} = {}, {} = {}", New.Size[0], (*Block)[0], Rows,
                    NamesStep ? textOf(Code, *Loop->Step) : std::to_string((*Block)[1]));
    std::string Test =
        fmt::format("blockDim.x == {} && blockDim.y == {} && blockDim.z == 1", New.Size[0], Rows);
    if (Loop) {
      Shared.Given[Loop->Counter] = fmt::format("{0} / {1} * {1}", New.Place[1], Rows);
      Sizes += fmt::format(", {} = {}", New.Size[1], textOf(Code, *Loop->Bound));
      Test += fmt::format(" && {} % {} == 0", New.Size[1], Rows);
      std::erase_if(Flat.Before,
                    [&](const Step &Each) { return Each.Code == Loop->Loop->getCond(); });
    }
    Edit.addBefore(
        Kernel, *Kernel.body().body_front(),
        fmt::format(
            "constexpr int {};\nif ({}) {{\n{}constexpr int {} = {} * {};\n{}return;\n}}\n\n",
            Sizes, Test, Why, New.Threads, New.Size[0], Rows, Plan.write(Edit, Shared, New, "")));
    Edit.promise(Height >= 32 ? 2.8 : 1.8);
  });
}

} // namespace

void stageTile(const KernelCode &Kernel, Offers &Out) {
  const Effects Done = effectsOf(Kernel, Kernel.body());
  if (Done.cooperates() || !allIn<LambdaExpr>(Kernel.body()).empty())
    return;
  std::optional<std::string> Reason;
  for (const auto Offer : {offerForPlane, offerForBlock}) {
    try {
      if (const Stores Last = lastStoresOf(Kernel, Done); !Last.empty())
        Offer(Kernel, Done, Last, Out);
    } catch (const Refusal &Cause) {
      Reason = Cause.what();
    }
  }
  if (Out.All.empty() && Reason && Kernel.lead())
    throw Refusal(*Reason);
}

} // namespace gpuopt::transform
