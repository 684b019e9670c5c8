/// Has the whole block make a sum that its first thread made alone, while the others waited.
#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/merging/Text.h"
#include "clang_plugin/transforms/reductions/Collectives.h"
#include "clang_plugin/transforms/reductions/Liveness.h"
#include "clang_plugin/transforms/reductions/Lockstep.h"

namespace gpuopt::transform {
namespace {

using namespace merging;

/// A block's sum takes about as long as so many turns of one thread.
constexpr int64_t FewestTurns = 32;

struct LoneLoop {
  const IfStmt *Branch = nullptr;
  CountedLoop Head;
  std::vector<std::pair<const VarDecl *, FoldKind>> Accumulators;
};

bool storesToMemory(const Effects &Done) {
  return llvm::any_of(Done.Accesses, [](const MemoryAccess &Each) {
    return Each.writes() && Each.At.In != MemorySpace::Local;
  });
}

/// Absent unless Loop does nothing else with Variable than to fold values into it.
std::optional<FoldKind> foldOf(const KernelCode &Kernel, const Stmt &Loop,
                               const VarDecl &Variable) {
  std::set<FoldKind> Kinds;
  std::set<const Expr *> Own;
  for (const DeclRefExpr *Mention : Kernel.mentionsOf(Variable))
    if (const std::optional<Fold> Step =
            contains(Loop, *Mention) && Kernel.useOf(*Mention) != Use::Read
                ? foldInto(Kernel, *Mention)
                : std::nullopt) {
      Kinds.insert(Step->Kind);
      Own.insert(Step->Own.begin(), Step->Own.end());
    }
  const bool IsOnlyFolded = llvm::all_of(Kernel.mentionsOf(Variable), [&](const Expr *Mention) {
    return !contains(Loop, *Mention) || Own.contains(Mention);
  });
  return IsOnlyFolded && Kinds.size() == 1 && canShuffle(Variable.getType()) &&
                 !hasAlias(Kernel, Variable)
             ? std::optional(*Kinds.begin())
             : std::nullopt;
}

/// Absent unless any thread could take any of its turns, ahead of Branch.
std::optional<LoneLoop> loneLoopOf(const KernelCode &Kernel, const Dependence &Flow,
                                   const IfStmt &Branch, const Stmt &Loop) {
  const std::optional<CountedLoop> Head = countedLoopOf(Kernel, Loop);
  const Effects Done = effectsOf(Kernel, Loop);
  if (!Head || Head->stride(Kernel) != 1 || (Head->Test != BO_LT && Head->Test != BO_LE) ||
      Kernel.context().getTypeSize(Head->Counter->getType()) < 32 ||
      !(Head->DeclaresCounter || isOnlyCounter(Kernel, *Head->Counter)) ||
      Head->observedTurns(Kernel).value_or(0) < FewestTurns || storesToMemory(Done) ||
      !Done.Barriers.empty() || !Done.WarpOperations.empty() || !Done.Opaque.empty() ||
      !Done.Returns.empty() || Done.Builtins.contains({Builtin::ThreadIdx, 0}) ||
      llvm::any_of(effectsOf(Kernel, *Head->Loop->getBody()).Jumps, llvm::IsaPred<BreakStmt>))
    return std::nullopt;
  LoneLoop Found{&Branch, *Head};
  const std::vector<const VarDecl *> Changed = outerVariablesChangedBy(Kernel, Loop);
  for (const VarDecl *Each : Changed) {
    const std::optional<FoldKind> Kind = foldOf(Kernel, Loop, *Each);
    if (!Kind && Each != Head->Counter)
      return std::nullopt;
    if (Each != Head->Counter)
      Found.Accumulators.emplace_back(Each, *Kind);
  }
  const auto IsCommon = [&](const VarDecl *Each) {
    const DeclStmt *Declared = Kernel.declarationOf(*Each);
    if (llvm::is_contained(Changed, Each) || (Declared && contains(Loop, *Declared)))
      return true;
    return !(Declared && contains(Branch, *Declared)) &&
           (!Each->hasLocalStorage() || Flow.of(*Each).isUniformInBlock());
  };
  return !Found.Accumulators.empty() && llvm::all_of(variablesIn(Loop), IsCommon)
             ? std::optional(Found)
             : std::nullopt;
}

/// In the branches for the first thread that follow a barrier, and so are met by all threads.
std::vector<LoneLoop> loneLoopsOf(const KernelCode &Kernel, const Dim3 &Block) {
  const Lockstep Threads(Kernel, Block);
  const Dependence Flow(Kernel);
  std::vector<LoneLoop> All;
  if (!llvm::all_of(effectsOf(Kernel, Kernel.body()).Returns, [&](const ReturnStmt *Each) {
        return Flow.controlOf(*Each).isUniformInBlock();
      }))
    return All;
  for (const CompoundStmt *Each : allIn<CompoundStmt>(Kernel.body()))
    for (const auto &[Above, Next] :
         llvm::zip(Each->body(), llvm::drop_begin(Each->body(), !Each->body_empty()))) {
      const auto *Branch = dyn_cast<IfStmt>(Next);
      if (!Branch || !isBarrier(*Above) || effectsOf(Kernel, *Above).Barriers.empty() ||
          !Threads.numbersOf(*Branch->getCond()) || !Threads.isForFirstThread(*Branch->getThen()))
        continue;
      for (const Stmt *Part : statementsOf(*Branch->getThen())) {
        if (storesToMemory(effectsOf(Kernel, *Part)))
          break;
        if (std::optional<LoneLoop> Loop = loneLoopOf(Kernel, Flow, *Branch, withoutPragma(*Part)))
          All.push_back(std::move(*Loop));
      }
    }
  return All;
}

void spread(const KernelCode &Kernel, const LoneLoop &Lone, Draft &Edit) {
  const Survey &Code = Kernel.survey();
  const CountedLoop &Head = Lone.Head;
  Copy Text(Kernel);
  std::string Declarations, Totals, Uses;
  for (const auto &[Variable, Kind] : Lone.Accumulators) {
    const std::string Name = Variable->getNameAsString();
    const std::string Part = Edit.freshName(Kernel.function(), wordsFor("share of", Name));
    Text.rename(*Variable, Part);
    Declarations += fmt::format("{} {} = {};\n", typeTextOf(Code, *Variable), Part,
                                identityText(Kernel, Edit, Kind, Variable->getType()));
    Totals += fmt::format("{0} = {1}({0});\n", Part, needBlockFold(Kernel, Edit, Kind));
    Uses += foldText(Kind, Name, Part) + "\n";
    Edit.loosen(Variable->getType()->isIntegerType() ? FixClass::Exact : FixClass::Rounding);
  }
  const std::string Counter = Head.Counter->getNameAsString();
  const std::string Start = operandTextOf(Code, *Head.Start);
  Edit.addBefore(Kernel, *Lone.Branch,
                 fmt::format("// All threads take a part, so that they do not wait for one.\n"
                             "{0}for ({1} {2} = {3}threadIdx.x; {4}; {2} += blockDim.x) {5}\n{6}",
                             Declarations, typeTextOf(Code, *Head.Counter), Counter,
                             Start == "0" ? "" : Start + " + ", textOf(Code, *Head.Loop->getCond()),
                             Text.statement(*Head.Loop->getBody()), Totals));
  Edit.replaceStatement(Kernel, *Head.Loop, Uses);
}

} // namespace

void spreadSum(const KernelCode &Kernel, Offers &Out) {
  const Observed *Seen = Kernel.seen();
  if (!Seen || volume(Seen->Launch.Block) != Seen->Launch.Block[0] ||
      Seen->Launch.Block[0] < WarpLanes || effectsOf(Kernel, Kernel.body()).Barriers.empty())
    return;
  const std::vector<LoneLoop> All = loneLoopsOf(Kernel, Seen->Launch.Block);
  if (All.empty())
    return;
  Out.add("", [&](Draft &Edit) {
    for (const LoneLoop &Each : All)
      spread(Kernel, Each, Edit);
    if (!Kernel.fixedBlock())
      Edit.assume("every launch has blocks of one row");
    Edit.advise(fmt::format("have the whole block compute {}, in place of its first thread alone",
                            All[0].Accumulators[0].first->getNameAsString()));
    Edit.promise(1.8);
  });
}

} // namespace gpuopt::transform
