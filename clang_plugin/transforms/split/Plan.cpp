#include "clang_plugin/transforms/split/Plan.h"

#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/reductions/Liveness.h"
#include "clang_plugin/transforms/split/Staging.h"

namespace gpuopt::transform {
namespace {

/// True if a thread that leaves Statement ends without doing anything more.
bool endsKernel(const KernelCode &Kernel, const Stmt &Statement) {
  const Stmt *Outer = Kernel.parentOf(Statement);
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Outer);
  if (Block && !std::all_of(llvm::find(Block->body(), &Statement) + 1, Block->body_end(),
                            llvm::IsaPred<ReturnStmt, NullStmt>))
    return false;
  return !Outer || (isa<CompoundStmt, IfStmt, AttributedStmt>(Outer) && endsKernel(Kernel, *Outer));
}

class Planner {
public:
  Planner(const KernelCode &Kernel, const std::vector<const ParallelLoop *> &Loops)
      : Kernel(Kernel), Loops(Loops) {}

  SplitPlan plan() && {
    walk(Kernel.body());
    for (const ParallelLoop *Each : Loops)
      Plan.Assumptions.insert(Each->Assumptions.begin(), Each->Assumptions.end());
    for (auto Later = Plan.Steps.begin(); Later != Plan.Steps.end(); ++Later)
      for (auto Earlier = Plan.Steps.begin(); Earlier <= Later; ++Earlier)
        order(*Earlier, *Later);
    for (size_t Next = 1; Next < Plan.Steps.size(); ++Next)
      if (Plan.Steps[Next].WaitsBefore &&
          followsDirectly(Kernel, Plan.Steps[Next], Plan.Steps[Next - 1]))
        Plan.Steps[Next - 1].WaitsAfter = false;
    return std::move(Plan);
  }

private:
  bool holdsLoop(const Stmt &Code) const {
    return llvm::any_of(Loops,
                        [&](const ParallelLoop *Each) { return contains(Code, *Each->Head.Loop); });
  }

  bool writesMemory(const Stmt &Code) const {
    return llvm::any_of(visibleAccessesOf(Kernel, Code), std::mem_fn(&MemoryAccess::writes));
  }

  /// True if the other members miss nothing when they skip it.
  bool canRunAlone(const Stmt &Statement) const {
    const Effects Done = effectsOf(Kernel, Statement);
    return !isa<DeclStmt>(Statement) && Done.Returns.empty() && Done.Jumps.empty() &&
           llvm::none_of(outerVariablesChangedBy(Kernel, Statement), [&](const VarDecl *Each) {
             return isLiveAfter(Kernel, Statement, *Each);
           });
  }

  void add(TeamStep::Form Kind, const Stmt &Code) {
    const TeamStep *Last = Plan.Steps.empty() ? nullptr : &Plan.Steps.back();
    const Stmt *Block = Kernel.parentOf(Code);
    if (!Last || Last->Kind != Kind || Kind == TeamStep::Everyone || !isa<CompoundStmt>(Block) ||
        Kernel.parentOf(*Last->Code.back()) != Block)
      Plan.Steps.push_back({Kind});
    Plan.Steps.back().Code.push_back(&Code);
    llvm::append_range(Plan.Steps.back().Accesses, visibleAccessesOf(Kernel, Code));
  }

  void walkBlock(const CompoundStmt &Block) {
    const llvm::ArrayRef<const Stmt *> All =
        &Block == &Kernel.body() ? workOf(Kernel)
                                 : llvm::ArrayRef(Block.body_begin(), Block.body_end());
    size_t Shared = All.size();
    while (Shared > 0 && !holdsLoop(*All[Shared - 1]))
      --Shared;
    const llvm::ArrayRef<const Stmt *> Rest = All.drop_front(Shared);
    const bool HasTail =
        endsKernel(Kernel, Block) &&
        llvm::any_of(Rest, [&](const Stmt *Each) { return writesMemory(*Each); }) &&
        (Rest.size() > 1 || !canRunAlone(*Rest.front()));
    for (const auto &[Index, Each] : llvm::enumerate(All))
      if (HasTail && Index >= Shared)
        add(TeamStep::Tail, *Each);
      else
        walk(*Each);
  }

  void walk(const Stmt &Code) {
    const auto Split = llvm::find_if(
        Loops, [&](const ParallelLoop *Each) { return Each->Head.Loop == &withoutPragma(Code); });
    if (Split != Loops.end()) {
      Plan.Steps.push_back({TeamStep::Turns, {&Code}, *Split, (*Split)->Accesses});
      TeamStep &Totals = Plan.Steps.emplace_back(TeamStep{TeamStep::Totals, {&Code}, *Split});
      for (const StoredAccumulator &Each : (*Split)->Stored)
        Totals.Accesses.push_back(Each.Access);
    } else if (!holdsLoop(Code) && !writesMemory(Code)) {
      add(TeamStep::Everyone, Code);
    } else if (!holdsLoop(Code) && &Kernel.statementOf(Code) == &Code && canRunAlone(Code)) {
      add(TeamStep::Leader, Code);
    } else if (const auto *Block = dyn_cast<CompoundStmt>(&Code)) {
      walkBlock(*Block);
    } else if (isa<IfStmt, ForStmt, WhileStmt, DoStmt, AttributedStmt>(Code)) {
      for (const Stmt *Part : partsOf(Code))
        walk(*Part);
    } else {
      throw Refusal(fmt::format("line {} writes memory, and gives a value that the loops need",
                                Kernel.lineOf(Code)));
    }
  }

  /// True if each element is used by the same member in both loops.
  bool staysWithMember(const ParallelLoop &First, const MemoryAccess &InFirst,
                       const ParallelLoop &Second, const MemoryAccess &InSecond) const {
    if (!InFirst.At.OffsetBytes || !InSecond.At.OffsetBytes)
      return false;
    const Symbol Turn{.Name = "turn"};
    const auto PathOf = [&](const ParallelLoop &Loop, const MemoryAccess &Access) {
      return Access.At.OffsetBytes->with(Symbol::of(*Loop.Head.Counter),
                                         polynomialOf(Kernel, *Loop.Head.Start) +
                                             Loop.Head.stride(Kernel) * Polynomial(Turn));
    };
    const Polynomial Path = PathOf(First, InFirst);
    const auto Moves = [&](const Symbol &Each) {
      return Each.IsLoaded ||
             llvm::any_of(declaredIn(Kernel.body()),
                          [&](const VarDecl *Variable) {
                            return Polynomial(Each).uses(Symbol::of(*Variable));
                          }) ||
             (Each.Variable && Kernel.isChanged(*Each.Variable));
    };
    return Path == PathOf(Second, InSecond) && llvm::none_of(Path.terms(), [&](const auto &Term) {
             return llvm::any_of(Term.first, Moves);
           });
  }

  /// Has the team wait between the two, if one member may use what another writes.
  void order(TeamStep &Earlier, TeamStep &Later) {
    const auto IsLeaders = [](const TeamStep &Step) {
      return Step.Kind != TeamStep::Everyone && Step.Kind != TeamStep::Turns;
    };
    const auto OutermostLoop = [&](const TeamStep &Step) {
      const std::vector<const Stmt *> Around = Kernel.loopsAround(*Step.Code.front());
      return Around.empty() ? nullptr : Around.back();
    };
    const bool Repeats = OutermostLoop(Earlier) && OutermostLoop(Earlier) == OutermostLoop(Later);
    if ((IsLeaders(Earlier) && IsLeaders(Later)) || (&Earlier == &Later && !Repeats))
      return;
    for (const MemoryAccess &First : Earlier.Accesses)
      for (const MemoryAccess &Second : Later.Accesses) {
        if (!meetInBuffer(Kernel, First, Second, Plan.Assumptions) ||
            (Earlier.Kind == TeamStep::Turns && Later.Kind == TeamStep::Turns &&
             staysWithMember(*Earlier.Loop, First, *Later.Loop, Second)))
          continue;
        if (&Earlier != &Later)
          (Second.writes() ? Later.WaitsBefore : Earlier.WaitsAfter) = true;
        if (Repeats)
          (First.writes() ? Earlier.WaitsBefore : Later.WaitsAfter) = true;
      }
  }

  const KernelCode &Kernel;
  const std::vector<const ParallelLoop *> &Loops;
  SplitPlan Plan;
};

} // namespace

std::vector<const ParallelLoop *> SplitPlan::loops() const {
  std::vector<const ParallelLoop *> All;
  for (const TeamStep &Each : Steps)
    if (Each.Kind == TeamStep::Turns)
      All.push_back(Each.Loop);
  return All;
}

bool followsDirectly(const KernelCode &Kernel, const TeamStep &Step, const TeamStep &Earlier) {
  const auto *Block = dyn_cast<CompoundStmt>(Kernel.parentOf(*Step.Code.front()));
  const auto Place = Block ? llvm::find(Block->body(), Step.Code.front()) : nullptr;
  return Block && Place != Block->body_begin() && *(Place - 1) == Earlier.Code.back();
}

SplitPlan planOf(const KernelCode &Kernel, const std::vector<const ParallelLoop *> &Loops) {
  return Planner(Kernel, Loops).plan();
}

bool teamsMeetTogether(const KernelCode &Kernel, const SplitPlan &Plan) {
  const Dependence Flow(Kernel);
  for (const TeamStep &Step : Plan.Steps) {
    if (!Step.WaitsBefore && !Step.WaitsAfter && !(Step.Loop && Step.Loop->combines()))
      continue;
    const Stmt *Inner = Step.Code.front();
    for (const Stmt *Outer = nullptr; (Outer = Kernel.parentOf(*Inner)); Inner = Outer) {
      if (Flow.controlOf(*Inner, Outer).isUniformInBlock())
        continue;
      const auto *If = dyn_cast<IfStmt>(Outer);
      const bool Skips = isLoop(*Outer) &&
                         llvm::any_of(effectsOf(Kernel, *Inner).Jumps, llvm::IsaPred<ContinueStmt>);
      if (!endsKernel(Kernel, *Outer) || (If && If->getElse()) || Skips)
        return false;
    }
  }
  return true;
}

} // namespace gpuopt::transform
