/// Moves the work of every m-th thread to the block's first threads, so that whole warps rest.
#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/reductions/Liveness.h"
#include "clang_plugin/transforms/reductions/Lockstep.h"

namespace gpuopt::transform {
namespace {

constexpr Builtin ThreadIndex{Builtin::ThreadIdx, 0};
/// Times the 1024 threads of a block, this still fits in 32 bits.
constexpr int64_t LongestPeriod = 1 << 21;

/// A test that holds for the first, or the last, of each Period threads.
struct SparseTest {
  const Expr *Whole = nullptr;
  const Expr *Period = nullptr;
  bool TakesLast = false;
};

std::optional<SparseTest> sparseTestOf(const KernelCode &Kernel, const Expr &Condition) {
  const auto *Test = dyn_cast<BinaryOperator>(&bare(Condition));
  const auto *Not = dyn_cast<UnaryOperator>(&bare(Condition));
  const bool Compares = Test && Test->getOpcode() == BO_EQ;
  if (!Compares && !(Not && Not->getOpcode() == UO_LNot))
    return std::nullopt;
  const auto *Rest =
      dyn_cast<BinaryOperator>(&bare(Compares ? *Test->getLHS() : *Not->getSubExpr()));
  if (!Rest || Rest->getOpcode() != BO_Rem)
    return std::nullopt;
  const Polynomial Wanted = Compares ? polynomialOf(Kernel, *Test->getRHS()) : 0;
  const Polynomial Shift =
      polynomialOf(Kernel, *Rest->getLHS()) - Polynomial(Symbol::of(ThreadIndex));
  if (Shift == 0 && Wanted == 0)
    return SparseTest{&Condition, Rest->getRHS(), false};
  if ((Shift == 1 && Wanted == 0) ||
      (Shift == 0 && Wanted == polynomialOf(Kernel, *Rest->getRHS()) - 1))
    return SparseTest{&Condition, Rest->getRHS(), true};
  return std::nullopt;
}

/// The statements that a thread may run on one side of a branch, with no barrier between.
class Unfenced {
public:
  Unfenced(const KernelCode &Kernel, const Stmt &Branch, bool Before)
      : Kernel(Kernel), Before(Before) {
    const Stmt *Inner = &Branch;
    for (const Stmt *Outer = nullptr; (Outer = Kernel.parentOf(*Inner)); Inner = Outer) {
      if (isa<CompoundStmt>(Outer) && !passes(*Outer, Inner))
        return;
      if (isLoop(*Outer))
        passes(*Inner);
    }
  }

  std::vector<const Stmt *> All;

private:
  /// Adds Block's statements beyond From. Returns false if a barrier ends them.
  bool passes(const Stmt &Block, const Stmt *From = nullptr) {
    std::vector<const Stmt *> Own = statementsOf(Block);
    if (Before)
      std::ranges::reverse(Own);
    for (auto Next = From ? llvm::find(Own, From) + 1 : Own.begin(); Next != Own.end(); ++Next) {
      if (isBarrier(**Next) && !effectsOf(Kernel, **Next).Barriers.empty())
        return false;
      const auto *Loop = dyn_cast<ForStmt>(*Next);
      if (!Loop || !effectsOf(Kernel, *Loop->getBody()).Jumps.empty()) {
        All.push_back(*Next);
        continue;
      }
      llvm::append_range(All, llvm::drop_end(partsOf(*Loop)));
      passes(*Loop->getBody());
    }
    return true;
  }

  const KernelCode &Kernel;
  bool Before;
};

/// Another thread now does the work, so it must not rely on the order of the old thread's accesses.
void requireFenced(const KernelCode &Kernel, const IfStmt &Branch, const Expr &Period,
                   Draft &Edit) {
  std::vector<const Stmt *> Near = Unfenced(Kernel, Branch, true).All;
  llvm::append_range(Near, Unfenced(Kernel, Branch, false).All);
  // With one period, the same thread takes the work in every turn of a loop.
  if (constantOf(Period, Kernel.context()))
    std::erase(Near, &Branch);
  const std::vector<MemoryAccess> Moved = effectsOf(Kernel, Branch).Accesses;
  for (const Stmt *Statement : Near)
    for (const MemoryAccess &Other : effectsOf(Kernel, *Statement).Accesses)
      for (const MemoryAccess &Own : Moved) {
        if ((!Own.writes() && !Other.writes()) || !mayAlias(Own.At, Other.At))
          continue;
        if (!Own.At.Root || !Other.At.Root || Own.At.Name == Other.At.Name ||
            Own.At.In == MemorySpace::Shared)
          throw Refusal(fmt::format("no barrier parts the branch from line {}, which uses the "
                                    "same memory",
                                    Kernel.lineOf(*Other.Node)));
        Edit.assume((Own.writes() ? Own : Other).At.Name + " overlaps no other buffer");
      }
}

void requireMovable(const KernelCode &Kernel, const Dependence &Flow, const IfStmt &Branch) {
  const Effects Done = effectsOf(Kernel, Branch);
  const auto IsLive = [&](const VarDecl *Each) { return isLiveAfter(Kernel, Branch, *Each); };
  if (!Done.Barriers.empty() || !Done.WarpOperations.empty() || !Done.Opaque.empty() ||
      !Done.Returns.empty() || !Done.Jumps.empty() || Done.HiddenBuiltins.contains(ThreadIndex) ||
      llvm::any_of(outerVariablesChangedBy(Kernel, Branch), IsLive))
    throw Refusal(fmt::format("the branch at line {} must be run by the thread that takes it",
                              Kernel.lineOf(Branch)));
  const auto Varies = [&](const Stmt *Place) { return !Flow.controlOf(*Place).isUniformAlong(0); };
  if (Varies(&Branch) || llvm::any_of(effectsOf(Kernel, Kernel.body()).Returns, Varies))
    throw Refusal(fmt::format("not all threads may reach line {}", Kernel.lineOf(Branch)));
}

void compact(const KernelCode &Kernel, const Dependence &Flow, const IfStmt &Branch,
             const SparseTest &Test, Draft &Edit) {
  const Survey &Code = Kernel.survey();
  requireMovable(Kernel, Flow, Branch);
  requireFenced(Kernel, Branch, *Test.Period, Edit);
  const std::string Name = Edit.freshName(Kernel.function(), "worker");
  const std::string Period = operandTextOf(Code, *Test.Period);
  Edit.addBefore(
      Kernel, Branch,
      fmt::format("// The first threads do the work of each {0}-th, so that whole warps rest.\n"
                  "const unsigned {1} = {2};",
                  Period, Name,
                  Test.TakesLast ? Period + " * (threadIdx.x + 1) - 1"
                                 : Period + " * threadIdx.x"));
  Edit.replace(*Test.Whole, Name + " < blockDim.x");
  if (const std::optional<int64_t> Fixed = constantOf(*Test.Period, Kernel.context());
      !Fixed || *Fixed < 1 || *Fixed > LongestPeriod)
    Edit.assume(textOf(Code, bare(*Test.Period)) + " is positive and at most 2 million");
  const std::vector<const VarDecl *> Inner = declaredIn(Branch);
  const std::vector<const VarDecl *> Scratch = outerVariablesChangedBy(Kernel, Branch);
  forEachIn(Branch, [&](const Stmt &Node) {
    const auto *Value = dyn_cast<Expr>(&Node);
    if (!isa<PseudoObjectExpr, DeclRefExpr>(Node) || contains(*Test.Whole, Node))
      return;
    const VarDecl *Variable = variableOf(*Value);
    if (builtinOf(*Value) == ThreadIndex)
      Edit.replace(Node, Name);
    if (!Variable || !Variable->hasLocalStorage() || llvm::is_contained(Inner, Variable) ||
        Flow.of(*Variable).isUniformAlong(0) ||
        (llvm::is_contained(Scratch, Variable) && !readsBeforeSetting(Kernel, Branch, *Variable)))
      return;
    const Polynomial Place =
        Variable->getType()->isIntegerType() ? polynomialOf(Kernel, *Value) : 0;
    if (Place.strideOf(Symbol::of(ThreadIndex)) != Polynomial(1))
      throw Refusal(fmt::format("the branch needs {}, which only its old thread has",
                                Variable->getNameAsString()));
    const std::string Moved =
        Place == Polynomial(Symbol::of(ThreadIndex))
            ? Name
            : fmt::format("{} + ({} - threadIdx.x)", textOf(Code, Node), Name);
    const bool KeepsType = Kernel.context().hasSameUnqualifiedType(Variable->getType(),
                                                                   Kernel.context().UnsignedIntTy);
    Edit.replace(Node, !KeepsType
                           ? fmt::format("static_cast<{}>({})", typeTextOf(Code, *Variable), Moved)
                       : Moved == Name ? Name
                                       : "(" + Moved + ")");
  });
}

} // namespace

void compactLanes(const KernelCode &Kernel, Offers &Out) {
  std::vector<std::pair<const IfStmt *, SparseTest>> Branches;
  for (const IfStmt *Branch : Kernel.all<IfStmt>())
    if (!Branch->getElse() && !Branch->getInit() &&
        Kernel.functionOf(*Branch) == &Kernel.function())
      if (const std::optional<SparseTest> Test =
              sparseTestOf(Kernel, *conjunctsOf(*Branch->getCond()).front()))
        Branches.emplace_back(Branch, *Test);
  if (llvm::none_of(Branches, [&](const auto &Each) { return Kernel.concerns(*Each.first); }))
    return;
  const Dependence Flow(Kernel);
  // One lane of each warp is chosen so on purpose.
  std::erase_if(Branches, [&](const auto &Each) {
    return !Flow.of(*Each.second.Period).isUniformInBlock() ||
           constantOf(*Each.second.Period, Kernel.context()) >= 32;
  });
  if (Branches.empty())
    return;
  Out.add("", [&](Draft &Edit) {
    std::vector<std::string> Lines;
    for (const auto &[Branch, Test] : Branches) {
      compact(Kernel, Flow, *Branch, Test, Edit);
      Lines.push_back(std::to_string(Kernel.lineOf(*Branch)));
    }
    Edit.advise(fmt::format("let the block's first threads do the work of the branch at line{} {}",
                            Lines.size() > 1 ? "s" : "", llvm::join(Lines, ", ")));
    Edit.promise(1.3);
  });
}

} // namespace gpuopt::transform
