#include "clang_plugin/transforms/split/Team.h"

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/Launches.h"
#include "clang_plugin/transforms/reductions/Collectives.h"
#include "clang_plugin/transforms/split/Staging.h"

namespace gpuopt::transform {
namespace {

constexpr unsigned UsualThreads = 256;

Polynomial alongX(Builtin::Form Kind) { return Polynomial(Symbol::of({Kind, 0})); }

} // namespace

unsigned mostThreadsOf(const KernelCode &Kernel) {
  constexpr unsigned RegistersInBlock = 65536;
  unsigned Most = 1024;
  if (const auto *Bounds = Kernel.function().getAttr<CUDALaunchBoundsAttr>())
    Most = constantOf(*Bounds->getMaxThreads(), Kernel.context()).value_or(WarpLanes);
  constexpr unsigned RegistersForEdit = 16; // That a thread may take beyond the original's.
  if (const Observed *Seen = Kernel.seen())
    Most = std::min(Most, RegistersInBlock / (Seen->Uses.Registers + RegistersForEdit));
  return Most;
}

bool usesRows(const KernelCode &Kernel) {
  return llvm::any_of(effectsOf(Kernel, Kernel.body()).Builtins, [](Builtin Each) {
    return Each.Axis > 0 && (Each.Kind == Builtin::ThreadIdx || Each.Kind == Builtin::BlockDim);
  });
}

Team::Team(const KernelCode &Kernel, Draft &Edit, TeamShape Shape)
    : Shape(Shape),
      Size(Edit.freshName(Kernel.function(), Shape.Kind == TeamShape::Lanes ? "lanes" : "parts")),
      Member(Edit.freshName(Kernel.function(), Shape.Kind == TeamShape::Lanes ? "lane" : "part")),
      Kernel(Kernel), Edit(Edit) {
  const std::string Place = Shape.Kind == TeamShape::Lanes   ? "threadIdx.x % " + Size
                            : Shape.Kind == TeamShape::Block ? "threadIdx.x"
                                                             : "threadIdx.y";
  Declarations = fmt::format("constexpr int {} = {};\nconst int {} = {};\n", Size, Shape.Members,
                             Member, Place);
  chooseLaunch();
  if (!IsExact)
    Declarations += fmt::format("if ({} >= {})\nreturn;\n", item(), oldThreads());
  for (const Stmt *Each : workOf(Kernel))
    rewriteIndices(*Each);
  Edit.relaunch(Change);
}

void Team::chooseLaunch() {
  const std::optional<Dim3> Old = Kernel.fixedBlock();
  const bool KeepsRows = usesRows(Kernel);
  const Dim3 Likely = Old ? *Old : Kernel.seen() ? Kernel.seen()->Launch.Block : Dim3{1, 8, 1};
  const unsigned Rows = KeepsRows ? Likely[1] * Likely[2] : 1;
  const unsigned Most = mostThreadsOf(Kernel);
  if (Shape.Kind == TeamShape::Lanes) {
    const bool KeepsBlock = Old && (*Old)[0] % WarpLanes == 0 &&
                            (*Old)[0] * Rows >= 2 * WarpLanes && (*Old)[0] * Rows <= UsualThreads;
    const unsigned Warps = std::max(std::min(UsualThreads, Most) / Rows / WarpLanes, 1U);
    TeamsInBlock = (KeepsBlock ? (*Old)[0] : llvm::bit_floor(Warps) * WarpLanes) / Shape.Members;
  } else if (Shape.Kind == TeamShape::Column) {
    TeamsInBlock = Shape.Columns;
  }
  if (TeamsInBlock * Shape.Members * Rows > Most)
    throw Refusal("its blocks would have more threads than it can be launched with");
  if (KeepsRows && !Old)
    Edit.assume(fmt::format("a block has at most {} threads along y and z",
                            Most / (TeamsInBlock * Shape.Members)));

  const bool IsColumn = Shape.Kind == TeamShape::Column;
  const unsigned Width = IsColumn ? TeamsInBlock : TeamsInBlock * Shape.Members;
  IsExact = TeamsInBlock == 1 || (Old && (*Old)[0] % TeamsInBlock == 0);
  if (Old && (*Old)[0] == Width) {
    Change.Grid[0] = term::times(term::grid(0), term::number(Width / TeamsInBlock));
  } else {
    Change.Block[0] = term::number(Width);
    Change.Grid[0] =
        term::binary(IsExact ? LaunchTerm::Divide : LaunchTerm::DivideUp,
                     term::times(term::grid(0), term::block(0)), term::number(TeamsInBlock));
  }
  // Threads that the kernel cannot tell apart repeat each other's work, so one of them is enough.
  const bool MayRepeat = !KeepsRows && (!Old || (*Old)[1] * (*Old)[2] > 1);
  if (MayRepeat && llvm::any_of(effectsOf(Kernel, Kernel.body()).Accesses,
                                [](auto &Each) { return Each.Kind == MemoryAccess::Atomic; })) {
    if (Old || Likely[1] * Likely[2] > 1)
      throw Refusal("each row of its blocks may repeat the same atomic operations");
    Edit.assume("its blocks have one row");
  }
  if (MayRepeat || IsColumn) {
    Change.Block[1] = term::number(IsColumn ? Shape.Members : 1);
    Change.Block[2] = term::number(1);
  }
}

/// The old thread's number along x, in the whole grid.
std::string Team::item(const std::string &BlockIndex) const {
  if (Shape.Kind == TeamShape::Block)
    return BlockIndex;
  if (Shape.Kind == TeamShape::Column)
    return BlockIndex + " * blockDim.x + threadIdx.x";
  return fmt::format("{0} * (blockDim.x / {1}) + threadIdx.x / {1}", BlockIndex, Size);
}

std::string Team::oldThreads() {
  if (IsExact)
    return Shape.Kind == TeamShape::Block    ? "gridDim.x"
           : Shape.Kind == TeamShape::Column ? "gridDim.x * blockDim.x"
                                             : fmt::format("gridDim.x * (blockDim.x / {})", Size);
  if (ThreadsName.empty())
    ThreadsName = newParameter(Kernel, Edit, Change, "item count",
                               term::times(term::grid(0), term::block(0)));
  return "unsigned(" + ThreadsName + ")";
}

std::string Team::oldBlockSize() {
  if (BlockSizeName.empty()) {
    const std::optional<Dim3> Old = Kernel.fixedBlock();
    const std::string Value =
        Old ? std::to_string((*Old)[0])
            : newParameter(Kernel, Edit, Change, "items in group", term::block(0));
    BlockSizeName = Edit.freshName(Kernel.function(), "group size");
    Declarations += fmt::format("const unsigned {} = {};\n", BlockSizeName, Value);
  }
  return BlockSizeName;
}

std::string Team::oldBuiltin(Builtin Register) {
  std::string Group = oldBlockSize();
  if (Register.Kind == Builtin::BlockDim)
    return Group;
  std::string &Name = OldBuiltins[Register];
  if (Name.empty()) {
    const bool IsThread = Register.Kind == Builtin::ThreadIdx;
    const bool IsCount = Register.Kind == Builtin::GridDim;
    Name = Edit.freshName(Kernel.function(), IsThread  ? "index in group"
                                             : IsCount ? "group count"
                                                       : "group index");
    const std::string Whole = IsCount ? oldThreads() : item();
    Declarations += fmt::format("const unsigned {} = {} {} {};\n", Name,
                                StringRef(Whole).contains(' ') ? "(" + Whole + ")" : Whole,
                                IsThread ? "%" : "/", Group);
  }
  return Name;
}

/// Set if Value is the thread's number in the grid, or the number of threads.
std::optional<std::string> Team::wholeIndexText(const Expr &Value) {
  const Polynomial Computed = polynomialOf(Kernel, Value);
  std::vector<Polynomial> Widths{alongX(Builtin::BlockDim)};
  if (const std::optional<Dim3> Old = Kernel.fixedBlock())
    Widths.emplace_back((*Old)[0]);
  const QualType Type = Value.getType().getUnqualifiedType();
  const bool IsWide = Kernel.context().getTypeSize(Type) > 32;
  const auto Converted = [&](const std::string &Text) {
    return fmt::format("static_cast<{}>({})",
                       Type.getAsString(Kernel.context().getPrintingPolicy()), Text);
  };
  for (const Polynomial &Width : Widths) {
    const bool IsIndex = Computed == alongX(Builtin::BlockIdx) * Width + alongX(Builtin::ThreadIdx);
    if (!IsIndex && Computed != alongX(Builtin::GridDim) * Width)
      continue;
    if (IsIndex && IsWide)
      return item(Converted("blockIdx.x"));
    const std::string Text = IsIndex ? item() : oldThreads();
    return IsWide || Type->isSignedIntegerType() ? Converted(Text) : Text;
  }
  return std::nullopt;
}

void Team::rewriteIndices(const Stmt &Code) {
  const auto IsAlongX = [](Builtin Each) { return Each.Axis == 0; };
  const Effects Done = effectsOf(Kernel, Code);
  if (llvm::none_of(Done.Builtins, IsAlongX))
    return;
  const Survey &Source = Kernel.survey();
  const auto *Value = dyn_cast<Expr>(&Code);
  if (Value && Value->getType()->isIntegerType() && !isa<ImplicitCastExpr>(Value) &&
      (!isa<ParenExpr>(Value) || Value->getBeginLoc().isMacroID()) &&
      findSpan(Source, Value->getSourceRange())) {
    if (const std::optional<std::string> Text = wholeIndexText(*Value)) {
      const Stmt *User = Kernel.parentOf(Code);
      while (isa<ImplicitCastExpr>(User))
        User = Kernel.parentOf(*User);
      const bool Binds = isa<BinaryOperator>(Value) || !isa<Expr>(User) || isa<ParenExpr>(User);
      const auto Packed = [](std::string Words) {
        std::erase_if(Words, llvm::isSpace);
        return Words;
      };
      if (Packed(*Text) != Packed(textOf(Source, Code)))
        Indices[spanOf(Source, Code.getSourceRange())] = Binds ? *Text : "(" + *Text + ")";
      return;
    }
    if (const std::optional<Builtin> Register = builtinOf(*Value)) {
      Indices[spanOf(Source, Code.getSourceRange())] = oldBuiltin(*Register);
      return;
    }
  }
  // What is left is read in a macro's definition or in a helper, if none of its parts reads it.
  std::set<Builtin> Unexplained = Done.HiddenBuiltins;
  for (const Stmt *Part : partsOf(Code))
    for (const Builtin Each : effectsOf(Kernel, *Part).HiddenBuiltins)
      Unexplained.erase(Each);
  if (llvm::any_of(Unexplained, IsAlongX) || (Value && isa<PseudoObjectExpr>(Value)))
    throw Refusal(fmt::format("line {} reads the thread's place in a helper or a macro",
                              Kernel.lineOf(Code)));
  for (const Stmt *Part : partsOf(Code))
    rewriteIndices(*Part);
}

} // namespace gpuopt::transform
