#include "clang_plugin/transforms/reductions/Atomics.h"

#include <llvm/ADT/StringSwitch.h>

namespace gpuopt::transform {
namespace {

std::optional<AtomicUpdate> updateOf(const KernelCode &Kernel, const CallExpr &Call) {
  const std::optional<FoldKind> Kind = llvm::StringSwitch<std::optional<FoldKind>>(calleeName(Call))
                                           .Cases({"atomicAdd", "atomicSub"}, FoldKind::Sum)
                                           .Case("atomicMax", FoldKind::Max)
                                           .Case("atomicMin", FoldKind::Min)
                                           .Case("atomicOr", FoldKind::Or)
                                           .Case("atomicAnd", FoldKind::And)
                                           .Case("atomicXor", FoldKind::Xor)
                                           .Default(std::nullopt);
  if (!Kind || Call.getNumArgs() != 2 || !canShuffle(Call.getType()) ||
      llvm::is_contained(Kernel.functions(), Call.getDirectCallee()->getDefinition()) ||
      !isWholeStatement(Kernel, Call))
    return std::nullopt;
  return AtomicUpdate{&Call, *Kind, targetOf(Kernel, *Call.getArg(0))};
}

/// True if Condition, or with Negated its opposite, holds for one value of a thread's index.
bool picksOneThread(const KernelCode &Kernel, const Expr &Condition, bool Negated) {
  const auto *Test = dyn_cast<BinaryOperator>(&bare(Condition));
  const auto *Not = dyn_cast<UnaryOperator>(&bare(Condition));
  Polynomial Index;
  if (Test && Test->getOpcode() == (Negated ? BO_NE : BO_EQ))
    Index = polynomialOf(Kernel, *Test->getLHS()) - polynomialOf(Kernel, *Test->getRHS());
  else if (Not && Not->getOpcode() == UO_LNot && !Negated)
    Index = polynomialOf(Kernel, bare(*Not->getSubExpr()));
  return Index.uses(Symbol::of({Builtin::ThreadIdx, 0})) &&
         !Index.uses(Symbol::of({Builtin::BlockIdx, 0})) &&
         llvm::none_of(Index.terms(), [](const auto &Term) {
           return llvm::any_of(Term.first, std::mem_fn(&Symbol::IsLoaded));
         });
}

} // namespace

std::vector<AtomicUpdate> atomicUpdatesOf(const KernelCode &Kernel) {
  std::vector<AtomicUpdate> All;
  for (const CallExpr *Call : Kernel.all<CallExpr>())
    if (std::optional<AtomicUpdate> Update = updateOf(Kernel, *Call))
      if (const FunctionDecl *Owner = Kernel.functionOf(*Call);
          Owner == &Kernel.function() ||
          effectsOf(Kernel, *Owner->getBody()).WarpOperations.empty())
        All.push_back(std::move(*Update));
  if (llvm::none_of(All, [&](const AtomicUpdate &Each) { return Kernel.concerns(*Each.Call); }))
    return {};
  if (const Effects Done = effectsOf(Kernel, Kernel.body()); !Done.Opaque.empty())
    throw Refusal(fmt::format("line {} may depend on when its atomic operations happen",
                              Kernel.lineOf(*Done.Opaque.front())));
  return All;
}

bool letsOneThreadIn(const KernelCode &Kernel, const Expr &Condition) {
  return llvm::any_of(conjunctsOf(Condition),
                      [&](const Expr *Each) { return picksOneThread(Kernel, *Each, false); });
}

bool isForOneThread(const KernelCode &Kernel, const AtomicUpdate &Update) {
  const Stmt *Inner = Update.Call;
  for (const Stmt *Outer = nullptr; (Outer = Kernel.parentOf(*Inner)); Inner = Outer) {
    if (const auto *If = dyn_cast<IfStmt>(Outer);
        If && If->getThen() == Inner && letsOneThreadIn(Kernel, *If->getCond()))
      return true;
    for (const Stmt *Earlier : statementsOf(*Outer)) {
      if (Earlier == Inner || Earlier == Outer)
        break;
      const auto *Guard = dyn_cast<IfStmt>(Earlier);
      if (Guard && isa<ReturnStmt>(Guard->getThen()) &&
          picksOneThread(Kernel, *Guard->getCond(), true))
        return true;
    }
  }
  return false;
}

bool isOnlyUpdatedIn(const KernelCode &Kernel, const Stmt &Scope, const AtomicUpdate &Update) {
  return Update.At.Root &&
         llvm::all_of(effectsOf(Kernel, Scope).Accesses, [&](const MemoryAccess &Each) {
           if (Each.At.Root && Each.At.Name != Update.At.Name)
             return !Each.isVolatile() || Each.At.In == MemorySpace::Shared;
           const auto *Call = dyn_cast<CallExpr>(Each.Node);
           const std::optional<AtomicUpdate> Other =
               Call && Kernel.functionOf(*Call) ? updateOf(Kernel, *Call) : std::nullopt;
           return Other && Other->Kind == Update.Kind;
         });
}

void noteDeferral(const KernelCode &Kernel, const Stmt &Scope, const AtomicUpdate &Update,
                  Draft &Edit) {
  if (llvm::any_of(effectsOf(Kernel, Scope).Accesses, [&](const MemoryAccess &Each) {
        return Each.At.Name != Update.At.Name && mayAlias(Each.At, Update.At);
      }))
    Edit.assume(Update.At.Name + " overlaps no other buffer");
  if (!Update.type()->isIntegerType())
    Edit.loosen(FixClass::Rounding);
}

} // namespace gpuopt::transform
