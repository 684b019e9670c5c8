/// Renumbers a block's threads, so that those which take the same side of a branch on a remainder
/// are neighbours.
#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/kit/Effects.h"

namespace gpuopt::transform {
namespace {

constexpr int64_t LongestPeriod = 16;
/// Below this many nodes, the sides of a branch cost less than the scattered accesses would.
constexpr size_t LeastWork = 150;
constexpr Builtin Column{Builtin::ThreadIdx, 0}, Row{Builtin::ThreadIdx, 1};

/// Threads agree where `x + RowShift * y` has the same remainder.
struct Pattern {
  int64_t Period = 0;
  int64_t RowShift = 0;
  unsigned Line = 0;
};

std::optional<Pattern> patternIn(const KernelCode &Kernel, const Expr &Condition,
                                 const CallFrame *Frame) {
  for (const Expr *Part : allIn<Expr>(Condition)) {
    const VarDecl *Variable = isa<DeclRefExpr>(Part) ? variableOf(*Part) : nullptr;
    const Expr *Sole = Variable ? Kernel.soleValueOf(*Variable) : nullptr;
    if (Sole && !mentions(*Sole, *Variable) && Variable->getType()->isIntegerType() &&
        allIn<ArraySubscriptExpr>(*Sole).empty())
      if (const std::optional<Pattern> Found = patternIn(Kernel, *Sole, Frame))
        return Found;
    const auto *Rest = dyn_cast<BinaryOperator>(Part);
    if (!Rest || (Rest->getOpcode() != BO_Rem && Rest->getOpcode() != BO_And))
      continue;
    const bool IsMask = Rest->getOpcode() == BO_And;
    const int64_t Period =
        polynomialOf(Kernel, *Rest->getRHS(), Frame).observedValue(Kernel).value_or(-1) + IsMask;
    Polynomial Index = polynomialOf(Kernel, *Rest->getLHS(), Frame);
    // The parity of x ^ y is that of x + y.
    if (const auto *Mixed = dyn_cast<BinaryOperator>(&bare(*Rest->getLHS()));
        Mixed && Mixed->getOpcode() == BO_Xor && Period == 2)
      Index = polynomialOf(Kernel, *Mixed->getLHS(), Frame) +
              polynomialOf(Kernel, *Mixed->getRHS(), Frame);
    const int64_t Step = Index.strideOf(Symbol::of(Column)).value_or(0).constant().value_or(0);
    if (Period < 2 || Period > LongestPeriod || (IsMask && !llvm::isPowerOf2_64(Period)) ||
        std::abs(Step) != 1)
      continue;
    const int64_t Shift =
        Index.strideOf(Symbol::of(Row)).value_or(0).observedValue(Kernel).value_or(0) * Step;
    return Pattern{Period, (Shift % Period + Period) % Period};
  }
  return std::nullopt;
}

bool isHeavy(const KernelCode &Kernel, const Stmt &Code, unsigned Depth = 0) {
  const std::vector<const Stmt *> Nodes = allIn<Stmt>(Code);
  return Nodes.size() >= LeastWork || llvm::any_of(Nodes, [&](const Stmt *Node) {
           return isLoop(*Node) || llvm::any_of(calledBy(*Node), [&](const FunctionDecl *Callee) {
                    return Depth < 4 && llvm::is_contained(Kernel.functions(), Callee) &&
                           isHeavy(Kernel, *Callee->getBody(), Depth + 1);
                  });
         });
}

/// Of the first branch in Code, or in the helpers that it calls, that is worth it.
std::optional<Pattern> firstPatternIn(const KernelCode &Kernel, const Stmt &Code,
                                      const CallFrame *Frame, unsigned Depth = 0) {
  for (const Stmt *Node : allIn<Stmt>(Code)) {
    const auto *If = dyn_cast<IfStmt>(Node);
    const auto *Switch = dyn_cast<SwitchStmt>(Node);
    const auto *Choice = dyn_cast<ConditionalOperator>(Node);
    const Expr *Condition = If       ? If->getCond()
                            : Switch ? Switch->getCond()
                            : Choice ? Choice->getCond()
                                     : nullptr;
    const bool IsSingledOut = Kernel.lead() && !Kernel.lead()->Places.empty();
    if (Condition && (IsSingledOut ? Kernel.concerns(*Node) : isHeavy(Kernel, *Node)))
      if (std::optional<Pattern> Found = patternIn(Kernel, *Condition, Frame)) {
        Found->Line = Kernel.lineOf(*Node);
        return Found;
      }
    const auto *Call = dyn_cast<CallExpr>(Node);
    if (const CallFrame Inner = Call ? frameOf(*Call, Frame) : CallFrame{};
        Depth < 4 && llvm::is_contained(Kernel.functions(), Inner.Callee))
      if (const auto Found = firstPatternIn(Kernel, *Inner.Callee->getBody(), &Inner, Depth + 1))
        return Found;
  }
  return std::nullopt;
}

/// Any block is permuted. The columns that fill no whole period keep their threads together.
std::string needRegrouping(const KernelCode &Kernel, Draft &Edit, bool HasRows) {
  if (!HasRows)
    return Edit.needHelper(Kernel, "regroupedIndex",
                           R"(// A new threadIdx.x, in which neighbouring lanes are Period apart.
template <unsigned Period> __device__ unsigned @() {
  const unsigned perGroup = blockDim.x / Period;
  if (threadIdx.x >= perGroup * Period)
    return threadIdx.x;
  return threadIdx.x % perGroup * Period + threadIdx.x / perGroup;
})");
  return Edit.needHelper(
      Kernel, "regroupedPlace",
      R"(// A new threadIdx, in which neighbouring lanes agree on (x + RowShift * y) % Period.
template <unsigned Period, unsigned RowShift> __device__ uint2 @() {
  if (blockDim.x % Period != 0)
    return make_uint2(threadIdx.x, threadIdx.y);
  const unsigned perRow = blockDim.x / Period, perGroup = perRow * blockDim.y;
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  const unsigned group = thread / perGroup, y = thread % perGroup / perRow;
  return make_uint2(thread % perRow * Period + (group + (Period - RowShift) * y) % Period, y);
})");
}

} // namespace

void regroupThreads(const KernelCode &Kernel, Offers &Out) {
  const std::optional<Pattern> Found = firstPatternIn(Kernel, Kernel.body(), nullptr);
  if (!Found)
    return;
  const Effects Done = effectsOf(Kernel, Kernel.body());
  if (!Done.WarpOperations.empty() || !Done.Opaque.empty() ||
      llvm::any_of(Done.Accesses, std::mem_fn(&MemoryAccess::isVolatile)))
    throw Refusal("it may rely on which threads share a warp");
  if (Done.HiddenBuiltins.contains(Column) || Done.HiddenBuiltins.contains(Row))
    throw Refusal("a helper reads threadIdx");
  Out.add(fmt::format("period={}", Found->Period), [&](Draft &Edit) {
    const bool HasRows = Done.Builtins.contains(Row);
    const std::string Name = Edit.freshName(Kernel.function(), "regrouped");
    Edit.addBefore(
        Kernel, *Kernel.body().body_front(),
        fmt::format("// Threads that take the same side of the branch below share a warp.\n"
                    "const {} {} = {}<{}{}>();",
                    HasRows ? "uint2" : "unsigned", Name, needRegrouping(Kernel, Edit, HasRows),
                    Found->Period, HasRows ? fmt::format(", {}", Found->RowShift) : ""));
    for (const PseudoObjectExpr *Each : allIn<PseudoObjectExpr>(Kernel.body()))
      if (const std::optional<Builtin> Register = builtinOf(*Each);
          Register == Column || Register == Row)
        Edit.replace(*Each, Register == Row ? Name + ".y" : HasRows ? Name + ".x" : Name);
    Edit.advise(fmt::format("renumber the block's threads, so that each warp takes one side of "
                            "the branch at line {}",
                            Found->Line));
    Edit.promise(Found->Period == 2 ? 1.7 : 2);
  });
}

} // namespace gpuopt::transform
