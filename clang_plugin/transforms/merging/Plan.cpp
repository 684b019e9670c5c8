#include "clang_plugin/transforms/merging/Plan.h"

#include "clang_plugin/transforms/kit/Loops.h"

namespace gpuopt::transform::merging {
namespace {

/// What an item may do to skip the rest of a block of statements.
enum class Exit : uint8_t { None, Return, Continue };

struct Place {
  /// The innermost statement round it in which some items may sit out, and come back after it.
  const Stmt *Masked = nullptr;
  bool MayHaveReturned = false;
};

/// A statement that cannot be done for one item after the other where it stands.
struct Obstacle {
  std::string Reason;
  const Stmt *Around = nullptr; ///< The opened statement round it, if that need not be opened.
};

bool intersects(const Variables &Few, const Variables &Many) {
  return llvm::any_of(Few, [&](const VarDecl *Each) { return Many.contains(Each); });
}

class Planner {
public:
  Planner(const KernelCode &Kernel, Builtin Index)
      : Kernel(Kernel), Index(Index), Shadowed(shadowedVariables(Kernel)) {}

  Plan plan() {
    std::vector<Step> Steps = stepsOf(Kernel, Kernel.body());
    if (!Steps.empty() && isa<ReturnStmt>(Steps.back().Code))
      Steps.pop_back();
    while (true) {
      Varying.clear();
      for (size_t Known = ~size_t{0}; Known != Varying.size();) {
        Known = Varying.size();
        classify(Steps, {});
      }
      const std::optional<Obstacle> Found = settle(Steps, Exit::Return, nullptr);
      if (!Found)
        return {std::move(Steps), std::move(Varying)};
      if (!Found->Around)
        throw Refusal(Found->Reason);
      Closed.insert(Found->Around);
    }
  }

private:
  bool mergesBlocks() const { return Index.Kind == Builtin::BlockIdx; }

  /// True if no value that Code gives Variable is seen outside Scope.
  bool isConfined(const VarDecl &Variable, const Stmt &Code, const Stmt &Scope) const {
    const DeclStmt *Declared = Kernel.declarationOf(Variable);
    if (Declared && contains(Scope, *Declared))
      return Variable.hasLocalStorage();
    return isOnlyCounter(Kernel, Variable) &&
           llvm::all_of(Kernel.mentionsOf(Variable), [&](const DeclRefExpr *Mention) {
             return !contains(Code, *Mention) ||
                    contains(Scope, *loopThatSets(Kernel, *Mention, Variable));
           });
  }

  /// A read of one address is the same for all items, since none of them may change what another
  /// reads without a barrier or an atomic between them.
  bool varies(const Step &Each, const Place &At) const {
    const Effects &Does = Each.Does;
    if (Does.Builtins.contains(Index) || intersects(Each.Uses, Varying) ||
        !Does.WarpOperations.empty() || (At.Masked && Each.exits()))
      return true;
    const bool SharesTiles = mergesBlocks() && !At.Masked && !At.MayHaveReturned;
    const auto IsOwn = [&](const MemoryAccess &Access) {
      return Access.Kind == MemoryAccess::Atomic || Access.isVolatile() ||
             (Access.writes() && Access.At.In != MemorySpace::Local &&
              !(Access.At.In == MemorySpace::Shared && SharesTiles));
    };
    return llvm::any_of(Does.Accesses, IsOwn) ||
           (At.Masked && llvm::any_of(Each.Sets, [&](const VarDecl *Variable) {
              return Variable->hasLocalStorage() && !isConfined(*Variable, *Each.Code, *At.Masked);
            }));
  }

  bool headVaries(const Step &Loop, const Place &At) const {
    const std::vector<const Stmt *> Parts = partsOf(withoutPragma(*Loop.Code));
    return llvm::any_of(llvm::drop_end(Parts), [&](const Stmt *Part) {
      const Step Head = footprintOf(Kernel, *Part);
      return varies(Head, At) || !Head.Does.Barriers.empty();
    });
  }

  /// True if only its start depends on the item, and grows with it, as in a grid-stride loop.
  bool isStaggered(const Step &Loop, const Place &At) const {
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop.Code);
    if (!Counted || !Counted->Step || Counted->CountsDown ||
        (Counted->Test != BO_LT && Counted->Test != BO_LE) ||
        !(Counted->DeclaresCounter || isOnlyCounter(Kernel, *Counted->Counter)) ||
        !isPure(Kernel, *Counted->Start) || varies(footprintOf(Kernel, *Counted->Bound), At) ||
        varies(footprintOf(Kernel, *Counted->Step), At) || !Shadowed.empty())
      return false;
    const Polynomial Start = polynomialOf(Kernel, *Counted->Start);
    for (const auto &[Factors, Coefficient] : Start.terms())
      for (const Symbol &Factor : Factors)
        if (!Factor.Register && (!Factor.Node || varies(footprintOf(Kernel, *Factor.Node), {})))
          return false;
    const std::optional<Polynomial> Stride = Start.strideOf(Symbol::of(Index));
    return Stride && !Stride->terms().empty() && llvm::all_of(Stride->terms(), [](auto &Term) {
             return Term.second > 0 && llvm::all_of(Term.first, [](const Symbol &Factor) {
                      return Factor.Register.has_value();
                    });
           });
  }

  /// A barrier must be shared. A loop is worth sharing if the items' loads can overlap in it.
  bool opens(const Step &Each, const Place &At) const {
    if (Each.Kind == Step::Simple || Closed.contains(Each.Code))
      return false;
    const bool MustOpen = !Each.Does.Barriers.empty();
    if (Each.Kind == Step::Loop) {
      const bool Loads = llvm::any_of(Each.Does.Accesses, [](const MemoryAccess &Access) {
        return Access.Kind != MemoryAccess::Store && Access.Kind != MemoryAccess::Atomic &&
               (Access.At.In == MemorySpace::Global || Access.At.In == MemorySpace::Shared);
      });
      return (MustOpen || Loads) && (!headVaries(Each, At) || isStaggered(Each, At));
    }
    Place Inside = At;
    if (Each.Kind == Step::Branch) {
      const Step Condition = footprintOf(Kernel, *Each.branch().getCond());
      if (varies(Condition, At))
        Inside.Masked = Each.Code;
      if (Inside.Masked == Each.Code &&
          (!Each.Else.empty() || !Condition.Does.Barriers.empty() || !Condition.Sets.empty()))
        return false;
    }
    const auto Opens = [&](const Step &Part) { return opens(Part, Inside); };
    return MustOpen || llvm::any_of(Each.Body, Opens) || llvm::any_of(Each.Else, Opens);
  }

  void open(Step &Each, Place At) {
    Each.How = Step::Opened;
    Each.IsMasked =
        Each.Kind == Step::Branch && varies(footprintOf(Kernel, *Each.branch().getCond()), At);
    Each.IsStaggered = Each.Kind == Step::Loop && headVaries(Each, At);
    if (Each.IsStaggered)
      Varying.insert(countedLoopOf(Kernel, *Each.Code)->Counter);
    if (Each.IsMasked || Each.IsStaggered)
      At.Masked = Each.Code;
    classify(Each.Body, At,
             Each.Kind == Step::Loop ? partsOf(withoutPragma(*Each.Code)).back() : nullptr);
    classify(Each.Else, At);
  }

  void classify(std::vector<Step> &Steps, Place At, const Stmt *LoopBody = nullptr) {
    for (Step &Each : Steps) {
      if (Each.How == Step::Hoisted)
        continue;
      Each.IsMasked = Each.IsStaggered = false;
      if (!varies(Each, At)) {
        Each.How = Step::Once;
        continue;
      }
      if (opens(Each, At)) {
        open(Each, At);
        continue;
      }
      Each.How = Step::PerItem;
      for (const VarDecl *Variable : Each.Sets)
        if (Variable->hasLocalStorage()
                ? Variable == Each.Declared || !isConfined(*Variable, *Each.Code, *Each.Code)
                : mergesBlocks())
          Varying.insert(Variable);
      At.MayHaveReturned |= !Each.Does.Returns.empty();
      if (!Each.Does.Jumps.empty() && LoopBody)
        At.Masked = LoopBody;
    }
  }

  /// True if each way out of it can become a `continue` of the loop over the items.
  bool exitsFit(const Step &Each, Exit Allowed) const {
    const auto IsOutsideLoops = [&](const ReturnStmt *Return) {
      const std::vector<const Stmt *> Loops = Kernel.loopsAround(*Return);
      return Loops.empty() || !contains(*Each.Code, *Loops.front());
    };
    return (Each.Does.Returns.empty() ||
            (Allowed == Exit::Return && llvm::all_of(Each.Does.Returns, IsOutsideLoops))) &&
           (Each.Does.Jumps.empty() ||
            (Allowed == Exit::Continue &&
             llvm::all_of(Each.Does.Jumps, llvm::IsaPred<ContinueStmt>)));
  }

  /// True if it has the same value wherever it is in scope.
  bool isSteady(const VarDecl &Variable) const {
    return Variable.hasLocalStorage() && !Shadowed.contains(&Variable) &&
           (Kernel.soleValueOf(Variable) ||
            llvm::all_of(Kernel.mentionsOf(Variable), [&](const DeclRefExpr *Mention) {
              return Kernel.useOf(*Mention) == Use::Read ||
                     isa<ForStmt>(Kernel.statementOf(*Mention));
            }));
  }

  /// The head of a loop beside it could change a counter between two runs.
  bool staysInItsLoop(const VarDecl &Variable, const Step &User) const {
    return Kernel.soleValueOf(Variable) || !Kernel.isChanged(Variable) ||
           isOnlyCounter(Kernel, Variable) ||
           llvm::any_of(Kernel.loopsAround(*User.Code), [&](const Stmt *Loop) {
             const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop);
             return Counted && Counted->Counter == &Variable;
           });
  }

  bool canRecompute(const Step &Each) const {
    const auto [Variable, Value] = Each.definition(Kernel);
    return Variable &&
           (Variable->getType()->isIntegerType() || Variable->getType()->isPointerType()) &&
           isPure(Kernel, *Value) && !isCostly(Kernel, *Value) &&
           llvm::all_of(Each.Uses, [&](const VarDecl *Used) {
             return isSteady(*Used) && staysInItsLoop(*Used, Each);
           });
  }

  /// Sharing a statement in the midst of the last run would only cut that run in two.
  void joinLastRun(std::vector<Step> &Steps, Exit Allowed) const {
    auto First = Steps.end();
    for (auto Each = Steps.end(); Each != Steps.begin();) {
      --Each;
      if (Each->How == Step::Opened || !Each->Does.Barriers.empty())
        break;
      if (Each->How == Step::PerItem)
        First = Each;
    }
    Variables Own;
    for (const Step &Each : llvm::make_range(First, Steps.end())) {
      if (Each.Declared && Each.How == Step::Once)
        Own.insert(Each.Declared);
      const auto IsOwn = [&](const VarDecl *Variable) {
        return Own.contains(Variable) || isConfined(*Variable, *Each.Code, *Each.Code);
      };
      if (Each.How == Step::Once && !(exitsFit(Each, Allowed) && llvm::all_of(Each.Sets, IsOwn)))
        return;
    }
    for (Step &Each : llvm::make_range(First, Steps.end()))
      if (Each.How == Step::Once)
        Each.How = Step::PerItem;
  }

  std::optional<Obstacle> settle(std::vector<Step> &Steps, Exit Allowed, const Stmt *Optional) {
    for (Step &Each : Steps) {
      if (Each.How == Step::PerItem && !Each.Does.Barriers.empty())
        return Obstacle{fmt::format("the merged {} could not share the barrier at line {}",
                                    mergesBlocks() ? "blocks" : "threads",
                                    Kernel.lineOf(*Each.Does.Barriers.front()))};
      if (Each.How == Step::PerItem && !exitsFit(Each, Allowed))
        return Obstacle{fmt::format("the statement at line {} leaves a loop or a branch early",
                                    Kernel.lineOf(*Each.Code)),
                        Optional};
      if (Each.How == Step::PerItem && canRecompute(Each))
        Each.How = Step::Recomputed;
      if (Each.How != Step::Opened)
        continue;
      const Exit Inside = Each.Kind == Step::Loop  ? Exit::Continue
                          : &Each == &Steps.back() ? Allowed
                                                   : Exit::None;
      for (std::vector<Step> *Parts : {&Each.Body, &Each.Else})
        if (std::optional<Obstacle> Found =
                settle(*Parts, Inside, Each.Does.Barriers.empty() ? Each.Code : nullptr))
          return Found;
    }
    joinLastRun(Steps, Allowed);
    return std::nullopt;
  }

  const KernelCode &Kernel;
  const Builtin Index;
  const Variables Shadowed;
  std::set<const Stmt *> Closed;
  Variables Varying;
};

/// The plan follows variables by name, and the text is written anew.
void requireFollowable(const KernelCode &Kernel) {
  if (!conditionalTextOf(Kernel.survey(), insideOf(Kernel.survey(), Kernel.body())).empty())
    throw Refusal("it has code under an #if, or defines a macro");
  const bool LosesPointer = llvm::any_of(effectsOf(Kernel, Kernel.body()).Accesses,
                                         [](const MemoryAccess &Each) { return !Each.At.Root; });
  for (const VarDecl *Each : declaredIn(Kernel.body())) {
    if (Each->getType().isDestructedType() || isa<DecompositionDecl>(Each))
      throw Refusal(fmt::format("the variable at line {} cannot be copied for each item",
                                Kernel.lineOf(*Kernel.declarationOf(*Each))));
    if (LosesPointer && llvm::any_of(Kernel.mentionsOf(*Each), [&](const DeclRefExpr *Mention) {
          return Kernel.useOf(*Mention) == Use::Escape;
        }))
      throw Refusal("a pointer to " + Each->getNameAsString() + " cannot be followed");
  }
}

} // namespace

Plan planInterleaving(const KernelCode &Kernel, Builtin Index) {
  requireFollowable(Kernel);
  return Planner(Kernel, Index).plan();
}

} // namespace gpuopt::transform::merging
