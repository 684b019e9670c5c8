#include "clang_plugin/transforms/merging/Items.h"

#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/kit/Launches.h"
#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/merging/Surplus.h"

namespace gpuopt::transform::merging {
namespace {

/// Words for names: "block" along x, and "block y" along y.
std::string wordsOf(Builtin Index, const std::string &Noun) {
  return Index.Axis == 0 ? Noun : Noun + " " + "xyz"[Index.Axis];
}

bool isBlock(Builtin Index) { return Index.Kind == Builtin::BlockIdx; }

/// True if Loop may spin until another block or thread has done something. One that only retries
/// its own compare-and-swap does not.
bool mayWait(const KernelCode &Kernel, const Stmt &Loop) {
  if (countedLoopOf(Kernel, Loop))
    return false;
  return llvm::any_of(effectsOf(Kernel, Loop).Accesses, [&](const MemoryAccess &Each) {
    if (Each.Kind != MemoryAccess::Atomic)
      return Each.isVolatile() && Each.At.In == MemorySpace::Global;
    const auto *Call = dyn_cast<CallExpr>(Each.Node);
    const bool Retries = Call && calleeName(*Call) == "atomicCAS" && variableOf(*Call->getArg(1)) &&
                         Kernel.isChanged(*variableOf(*Call->getArg(1)));
    return !Retries && &Kernel.statementOf(*Each.Node) != Each.Node;
  });
}

/// True for a test such as `threadIdx.x < 32` or `threadIdx.x / 32 == 0`.
bool picksWholeWarps(const KernelCode &Kernel, const Expr &Condition) {
  const auto *Test = dyn_cast<BinaryOperator>(&bare(Condition));
  if (!Test || !Test->isComparisonOp())
    return false;
  const Polynomial Lane(Symbol::of({Builtin::ThreadIdx, 0}));
  const Polynomial Left = polynomialOf(Kernel, *Test->getLHS());
  const std::optional<int64_t> Limit = polynomialOf(Kernel, *Test->getRHS()).constant();
  if (!Limit || Left.terms().size() != 1 || Left.terms().begin()->first.size() != 1)
    return false;
  if (Left == Lane)
    return *Limit % 32 == 0 && (Test->getOpcode() == BO_LT || Test->getOpcode() == BO_GE);
  const auto *Warp = dyn_cast_or_null<BinaryOperator>(Left.terms().begin()->first[0].Node);
  return Warp && (Warp->getOpcode() == BO_Div || Warp->getOpcode() == BO_Shr) &&
         polynomialOf(Kernel, *Warp->getLHS()) == Lane &&
         polynomialOf(Kernel, *Warp->getRHS()) == (Warp->getOpcode() == BO_Div ? 32 : 5);
}

/// A lane that skipped a shuffle and ended would now go on to the next item's, and meet the lanes
/// that are still at this one.
void requireLanesInStep(const KernelCode &Kernel, const Effects &Whole, Builtin Index) {
  if (Whole.WarpOperations.empty())
    return;
  const Dependence Flow(Kernel);
  const auto Splits = [&](const Stmt &Part, bool IsReturn) {
    for (const Stmt *Outer = Kernel.parentOf(Part); Outer; Outer = Kernel.parentOf(*Outer)) {
      const auto *If = dyn_cast<IfStmt>(Outer);
      const auto *For = dyn_cast<ForStmt>(Outer);
      const auto *While = dyn_cast<WhileStmt>(Outer);
      const Expr *Test = If      ? If->getCond()
                         : For   ? For->getCond()
                         : While ? While->getCond()
                                 : nullptr;
      if (Test && !contains(*Test, Part) && !picksWholeWarps(Kernel, *Test))
        if (const Sources From = Flow.of(*Test);
            !From.isUniformAlong(0) && (IsReturn || From.has(Index) || From.IsUnsteady))
          return true;
    }
    return false;
  };
  if (llvm::any_of(Whole.WarpOperations, [&](const Stmt *Each) { return Splits(*Each, false); }) ||
      llvm::any_of(Whole.Returns, [&](const Stmt *Each) { return Splits(*Each, true); }))
    throw Refusal(fmt::format("only some lanes of a warp may reach its operation at line {}",
                              Kernel.lineOf(*Whole.WarpOperations.front())));
}

} // namespace

void requireMergeable(const KernelCode &Kernel, const Effects &Whole, Builtin Index) {
  for (const Builtin Register : {Index, sizeOf(Index)})
    if (Whole.HiddenBuiltins.contains(Register))
      throw Refusal("a function that it calls reads " + Register.spelling() + " for itself");
  if (!Whole.Opaque.empty())
    throw Refusal(
        fmt::format("line {} has a fence, output, a jump or a call that cannot be followed",
                    Kernel.lineOf(*Whole.Opaque.front())));
  for (const Stmt *Each : Kernel.all<Stmt>())
    if (isLoop(*Each) && mayWait(Kernel, *Each))
      throw Refusal(
          fmt::format("the loop at line {} may wait for other threads", Kernel.lineOf(*Each)));
  for (const ReturnStmt *Each : Whole.Returns)
    if (Each->getRetValue())
      throw Refusal(fmt::format("line {} returns the result of a call", Kernel.lineOf(*Each)));
  requireLanesInStep(Kernel, Whole, Index);
  const std::string Hidden =
      conditionalTextOf(Kernel.survey(), insideOf(Kernel.survey(), Kernel.body()));
  for (const std::string &Word : {Index.spelling(), sizeOf(Index).spelling(), std::string("return"),
                                  std::string("__shared__"), std::string("__syncthreads")})
    if (hasIdentifier(Hidden, Word))
      throw Refusal("it has " + Word + " under an #if");
}

bool isMerged(const KernelCode &Kernel, Builtin Index) {
  std::vector<Symbol> Counters;
  for (const ForStmt *Each : allIn<ForStmt>(Kernel.body()))
    if (const std::optional<CountedLoop> Loop = countedLoopOf(Kernel, *Each);
        Loop && Loop->constantTurns(Kernel))
      Counters.push_back(Symbol::of(*Loop->Counter));
  const std::vector<const Expr *> Reads = readsOf(Kernel, Index);
  return llvm::any_of(Reads, [&](const Expr *Read) {
    const auto *Declaration = dyn_cast<DeclStmt>(&Kernel.statementOf(*Read));
    const auto *Variable = Declaration && Declaration->isSingleDecl()
                               ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                               : nullptr;
    if (!Variable || !Variable->hasInit() || !Variable->getType()->isUnsignedIntegerType())
      return false;
    const Expr *Sum = &bare(*Variable->getInit());
    if (const auto *Clamp = dyn_cast<CallExpr>(Sum); Clamp && calleeName(*Clamp) == "min")
      Sum = Clamp->getArg(0);
    const Polynomial Value = polynomialOf(Kernel, *Sum);
    return Value.terms().size() == 2 &&
           llvm::any_of(Counters, [&](const Symbol &Counter) { return Value.uses(Counter); });
  });
}

void spellOldSize(const KernelCode &Kernel, Copy &Text, Builtin Size,
                  const std::string &Parameter) {
  for (const Expr *Read : readsOf(Kernel, Size)) {
    const auto *Both = dyn_cast_or_null<BinaryOperator>(userOf(Kernel, *Read));
    const Expr *Other = !Both                            ? nullptr
                        : &bare(*Both->getLHS()) == Read ? Both->getRHS()
                                                         : Both->getLHS();
    // The register is unsigned, and so must the arithmetic on it stay.
    const bool IsConverted =
        Other && !Both->isShiftOp() && builtinOf(*Other) && builtinOf(*Other) != Size;
    Text.replace(*Read, IsConverted ? Parameter : "unsigned(" + Parameter + ")");
  }
}

Items::Items(const KernelCode &Kernel, Draft &Edit, Builtin Index, unsigned Factor)
    : Index(Index), Factor(Factor),
      Count(Edit.freshName(Kernel.function(), wordsOf(Index, "items per thread"))),
      Item(Edit.freshName(Kernel.function(), wordsOf(Index, "item"))), Kernel(Kernel),
      OldIndex(Edit.freshName(Kernel.function(),
                              wordsOf(Index, isBlock(Index) ? "block id" : "thread id"))) {
  LaunchChange Change;
  LaunchTerm &Size = (isBlock(Index) ? Change.Grid : Change.Block)[Index.Axis];
  const std::optional<Dim3> Fixed = isBlock(Index) ? std::nullopt : Kernel.fixedBlock();
  if (isBlock(Index) ? !guardStopsSurplus(Kernel, Index.Axis)
                     : !Fixed || (*Fixed)[Index.Axis] % Factor != 0)
    OldSize = newParameter(Kernel, Edit, Change,
                           wordsOf(Index, isBlock(Index) ? "num blocks" : "num threads"), Size);
  Size = term::divideUp(Size, term::number(Factor));
  Edit.relaunch(std::move(Change));
}

std::string Items::declaration(const std::string &Reason) const {
  return fmt::format(
      "// Each {} does the work of several along {}, {}.\n{}constexpr int {} = {};\n",
      isBlock(Index) ? "block" : "thread", "xyz"[Index.Axis], Reason,
      hasSurplus() || isBlock(Index) ? ""
                                     : "// The launch divides its block size by this, evenly.\n",
      Count, Factor);
}

Copy Items::spellingOfSize() const {
  Copy Text(Kernel);
  if (hasSurplus())
    spellOldSize(Kernel, Text, sizeOf(Index), OldSize);
  else
    for (const Expr *Read : readsOf(Kernel, sizeOf(Index)))
      Text.replace(*Read, productAt(Kernel, *Read, sizeOf(Index).spelling() + " * " + Count));
  return Text;
}

Copy Items::spelling() const { return spellingOfSize().replace(Index, OldIndex); }

Copy Items::spellingOfFirst() const {
  Copy Text = spellingOfSize();
  if (!isStrided())
    for (const Expr *Read : readsOf(Kernel, Index))
      Text.replace(*Read, productAt(Kernel, *Read, Index.spelling() + " * " + Count));
  return Text;
}

std::string Items::loop(const std::string &Body, const Turnout &Taking, bool Unrolls) const {
  const bool Guards = hasSurplus() && Taking.SkipsSurplus;
  // Lanes along x must stay neighbours, so that their accesses coalesce.
  std::string Old =
      isStrided() ? fmt::format("{} + {} * {}", Index.spelling(), Item, sizeOf(Index).spelling())
                  : fmt::format("{} * {} + {}", Index.spelling(), Count, Item);
  if (hasSurplus() && !Guards)
    Old = fmt::format("min({}, {} - 1u)", Old, OldSize);
  std::string Head;
  if (!Taking.Mask.empty())
    Head += fmt::format("if (!{}[{}]) continue;\n", Taking.Mask, Item);
  if (Guards || hasIdentifier(Body, OldIndex))
    Head += fmt::format("const unsigned {} = {};\n", OldIndex, Old);
  if (Guards)
    Head += fmt::format("if ({} >= unsigned({})) break;\n", OldIndex, OldSize);
  return fmt::format("#pragma unroll{0}\nfor (int {1} = 0; {1} < {2}; ++{1}) {{\n{3}{4}\n}}\n",
                     Unrolls ? "" : " 1", Item, Count, Head, StringRef(Body).trim().str());
}

} // namespace gpuopt::transform::merging
