/// A load may pass all that other items do, since those were other threads with no order among
/// them. It must not pass a store of its own item that could reach the same bytes.
#include "clang_plugin/transforms/merging/Preloads.h"

namespace gpuopt::transform::merging {
namespace {

/// An index, what it points to, and what that points to.
constexpr int MostPhases = 3;
/// Later than any phase: the phase of what cannot be computed ahead.
constexpr int Never = 1000;
/// Each item holds a loaded struct in registers until it is used.
constexpr int64_t MostStructBytes = 32;

bool namesItemsOwn(const Step &Part, const std::vector<Step> &Run, const RunFacts &Facts) {
  return Part.Does.Builtins.contains(Facts.Index) ||
         llvm::any_of(Part.Uses, [&](const VarDecl *Used) {
           return Facts.Varying.contains(Used) ||
                  (Used->hasLocalStorage() &&
                   llvm::any_of(Run, [&](const Step &Each) { return Each.Sets.contains(Used); }));
         });
}

class Finder {
public:
  Finder(const KernelCode &Kernel, Draft &Edit, const std::vector<Step> &Run, const RunFacts &Facts)
      : Kernel(Kernel), Edit(Edit), Run(Run), Facts(Facts) {}

  std::vector<Preload> Found;

  /// What lies on the way to a step.
  struct Path {
    std::vector<const MemoryAccess *> Stores;
    std::vector<size_t> Loaded; ///< Indices in Found.
    int Control = 0;            ///< The first phase that can tell whether it is reached.
    bool IsConditional = false;
  };

  void walk(const std::vector<Step> &Steps, Path &Way) {
    for (const Step &Each : Steps) {
      if (Each.Kind == Step::Branch || Each.Kind == Step::Block) {
        nested(Each, Way);
        continue;
      }
      const Stmt *Code = Each.Declared && Each.Code ? Each.Declared->getInit() : Each.Code;
      if (isa_and_nonnull<Expr>(Code) &&
          !(Each.Declared && Each.Declared->getType()->isReferenceType()))
        examine(Each, *cast<Expr>(Code), Way);
      finish(Each, Code, readyFor(Each, Code, Way), Way);
    }
  }

private:
  void nested(const Step &Each, Path &Way) {
    Path Inside = Way;
    if (Each.Kind == Step::Branch) {
      const Expr &Test = *Each.branch().getCond();
      examine(Each, Test, Way);
      const Step Condition = footprintOf(Kernel, Test);
      const int Phase = readyFor(Condition, &Test, Way);
      for (const VarDecl *Set : Condition.Sets)
        Ready[Set] = Never;
      for (const MemoryAccess &Access : Each.Does.Accesses)
        if (Access.writes() && contains(Test, Access.Via ? *Access.Via : *Access.Node))
          Way.Stores.push_back(&Access);
      Inside = Way;
      Inside.Control = Condition.Sets.empty() ? Phase : Never;
      Inside.IsConditional = true;
    }
    for (const std::vector<Step> *Parts : {&Each.Body, &Each.Else}) {
      Path Own = Inside;
      walk(*Parts, Own);
      llvm::append_range(Way.Stores, llvm::drop_begin(Own.Stores, Inside.Stores.size()));
    }
    forget(Each, Way);
  }

  void finish(const Step &Each, const Stmt *Code, int Phase, Path &Way) {
    const bool IsJump = isa_and_nonnull<ReturnStmt, ContinueStmt>(Code) || Each.Leaves;
    // Only what computes a value, and may do so twice, can be repeated in a phase of loads.
    const bool CanRepeat =
        Each.How == Step::Hoisted ||
        ((!Code || IsJump || isa<Expr>(Code)) &&
         (Each.definition(Kernel).first ||
          llvm::none_of(Each.Sets, [&](const VarDecl *Set) { return Facts.Kept.contains(Set); })));
    for (const VarDecl *Set : Each.Sets)
      if (Set->hasLocalStorage())
        Ready[Set] = std::max(Ready[Set], CanRepeat ? Phase : Never);
    if (Each.exits()) {
      AfterExits = std::max(AfterExits, IsJump ? Phase : Never);
      HasExited = true;
    }
    for (const MemoryAccess &Access : Each.Does.Accesses) {
      if (Access.writes() && Access.At.In != MemorySpace::Local)
        Way.Stores.push_back(&Access);
      // Lanes may be passing values to each other.
      if (Access.isVolatile())
        AfterExits = Never;
    }
    if (!Each.Does.WarpOperations.empty())
      AfterExits = Never;
    forget(Each, Way);
  }

  /// The same text no longer means the same place once one of its variables has changed.
  void forget(const Step &Each, Path &Way) const {
    std::erase_if(Way.Loaded, [&](size_t At) {
      return llvm::any_of(variablesIn(*Found[At].Access->Node),
                          [&](const VarDecl *Used) { return Each.Sets.contains(Used); });
    });
  }

  /// The first phase in which Part can be computed, apart from its access Own.
  int readyFor(const Step &Part, const Stmt *Code, const Path &Way, const Expr *Own = nullptr) {
    int Phase = std::max(Way.Control, AfterExits);
    if (!Part.Does.WarpOperations.empty())
      return Never;
    for (const MemoryAccess &Access : Part.Does.Accesses) {
      if (Access.Node == Own || Access.At.In == MemorySpace::Local ||
          Access.At.In == MemorySpace::Constant)
        continue;
      const auto Issued = Phases.find(Access.Node);
      if (Issued == Phases.end() || Access.writes())
        return Never;
      Phase = std::max(Phase, Issued->second + 1);
    }
    for (const VarDecl *Used : Part.Uses)
      Phase = std::max(Phase, Ready[Used]);
    return Code && isa<Expr>(Code) && !allIn<LambdaExpr>(*Code).empty() ? Never : Phase;
  }

  bool canHold(const MemoryAccess &Access) const {
    const auto *Call = dyn_cast<CallExpr>(Access.Node);
    const CXXRecordDecl *Record = Access.Type->getAsCXXRecordDecl();
    if (Access.Via || Access.isVolatile() || (Call && calleeName(*Call) != "__ldg") ||
        Access.Node->refersToBitField() ||
        !findSpan(Kernel.survey(), Access.Node->getSourceRange()))
      return false;
    if (Access.Kind == MemoryAccess::Update) {
      const auto *Update = dyn_cast<CompoundAssignOperator>(Kernel.parentOf(*Access.Node));
      return Update && Update->getOperatorLoc().isFileID();
    }
    // A member function may hand out the address of its object.
    return Access.Kind == MemoryAccess::Load && !isa<MemberExpr>(userOf(Kernel, *Access.Node)) &&
           (Record ? Record->isTrivial() && Record->hasSimpleCopyAssignment() &&
                         Kernel.context().getTypeSizeInChars(Access.Type).getQuantity() <=
                             MostStructBytes
                   : Access.Type->isScalarType());
  }

  /// Adds to Assumed what a run showed and the source does not prove.
  bool passes(const MemoryAccess &Load, const MemoryAccess &Store,
              std::vector<std::string> &Assumed) const {
    if (!mayAlias(Load.At, Store.At))
      return true;
    if (!wereDisjoint(Kernel, Load.At, Store.At))
      return false;
    const auto [First, Second] = std::minmax(Load.At.Name, Store.At.Name);
    Assumed.push_back(First + " and " + Second + " never overlap");
    return true;
  }

  void examine(const Step &Each, const Expr &Whole, Path &Way) {
    const Step Footprint = footprintOf(Kernel, Whole);
    std::vector<const MemoryAccess *> Own;
    for (const MemoryAccess &Access : Each.Does.Accesses)
      if (contains(Whole, Access.Via ? *Access.Via : *Access.Node))
        Own.push_back(&Access);
    // An index is loaded before the element that it leads to.
    std::ranges::stable_sort(Own, {}, [All = Own](const MemoryAccess *Access) {
      return llvm::count_if(All,
                            [&](auto *Inner) { return contains(*Access->Node, *Inner->Node); });
    });
    for (const MemoryAccess *Access : Own) {
      if (Access->At.In == MemorySpace::Local || Access->At.In == MemorySpace::Constant ||
          !canHold(*Access) || Phases.contains(Access->Node))
        continue;
      std::vector<const MemoryAccess *> Stores = Way.Stores;
      for (const MemoryAccess *Other : Own)
        if (const Stmt *Writer = Other->Via                   ? Other->Via
                                 : isa<CallExpr>(Other->Node) ? Other->Node
                                                              : Kernel.parentOf(*Other->Node);
            Other->writes() && !contains(*Writer, *Access->Node))
          Stores.push_back(Other);
      std::vector<std::string> Assumed;
      const bool IndexChanges = llvm::any_of(variablesIn(*Access->Node), [&](const VarDecl *Used) {
        return Used->hasLocalStorage() && Footprint.Sets.contains(Used);
      });
      if (!IndexChanges &&
          llvm::all_of(Stores, [&](auto *Store) { return passes(*Access, *Store, Assumed); }) &&
          (repeat(*Access, Way) || add(Each, *Access, Whole, Way)))
        for (const std::string &What : Assumed)
          Edit.assume(What);
    }
  }

  bool repeat(const MemoryAccess &Access, const Path &Way) {
    const auto Spelling = [&](const Expr &Place) {
      std::string Text = textOf(Kernel.survey(), Place);
      std::erase_if(Text, llvm::isSpace);
      return std::pair(Text, variablesIn(Place));
    };
    for (const size_t At : Way.Loaded)
      if (Spelling(*Found[At].Access->Node) == Spelling(*Access.Node) &&
          readyFor(footprintOf(Kernel, *Access.Node), Access.Node, {}, Access.Node) < Never) {
        Found[At].Places.push_back(Access.Node);
        Phases[Access.Node] = Found[At].Phase;
        return true;
      }
    return false;
  }

  bool add(const Step &Each, const MemoryAccess &Access, const Expr &Whole, Path &Way) {
    const std::optional<std::vector<Clause>> Conditions =
        conditionsWithin(Kernel, *Access.Node, Whole);
    if (!Conditions)
      return false;
    const Step Place = footprintOf(Kernel, *Access.Node);
    const std::optional<std::string> Type = typeNameOf(Kernel, Access.Type);
    int Phase = readyFor(Place, Access.Node, Way, Access.Node);
    for (const Clause &Part : *Conditions) {
      const Step Test = footprintOf(Kernel, *Part.Test);
      const bool IsSteady = findSpan(Kernel.survey(), Part.Test->getSourceRange()) &&
                            llvm::none_of(Test.Uses, [&](const VarDecl *Used) {
                              return Used->hasLocalStorage() && Each.Sets.contains(Used);
                            });
      Phase = std::max(Phase, IsSteady ? readyFor(Test, Part.Test, Way) : Never);
    }
    if (!Type || Phase >= MostPhases)
      return false;
    const bool Stores = llvm::any_of(Run, [](const Step &Other) {
      return Other.exits() || llvm::any_of(Other.Does.Accesses, [](const MemoryAccess &One) {
               return One.writes() && One.At.In != MemorySpace::Local;
             });
    });
    // The compiler reorders a run by itself if that has no stores and no branches.
    if (!Stores && !Facts.IsGuarded && !Way.IsConditional && Conditions->empty())
      return false;
    if (Phase == 0 && !Way.IsConditional && Conditions->empty() && !HasExited &&
        !namesItemsOwn(Place, Run, Facts))
      Phase = Preload::ForAllItems;
    else if (Access.At.In != MemorySpace::Global || Held == Facts.MostLoads)
      return false;
    else
      ++Held;
    if (Conditions->empty())
      Way.Loaded.push_back(Found.size());
    Found.push_back({&Access, &Each, {Access.Node}, Phase, *Type, *Conditions});
    Phases[Access.Node] = Phase;
    return true;
  }

  const KernelCode &Kernel;
  Draft &Edit;
  const std::vector<Step> &Run;
  const RunFacts &Facts;
  std::map<const VarDecl *, int> Ready; ///< The first phase that can compute its value so far.
  std::map<const Expr *, int> Phases;   ///< Of each place in Found.
  int AfterExits = 0;                   ///< The first phase that can tell whether an item has left.
  bool HasExited = false;
  unsigned Held = 0;
};

} // namespace

std::vector<Preload> findPreloads(const KernelCode &Kernel, Draft &Edit,
                                  const std::vector<Step> &Run, const RunFacts &Facts) {
  Finder Search(Kernel, Edit, Run, Facts);
  Finder::Path Way;
  Search.walk(Run, Way);
  return std::move(Search.Found);
}

bool isKnownAhead(const KernelCode &Kernel, const Expr &Value, const std::vector<Step> &Run,
                  const RunFacts &Facts) {
  const Step Part = footprintOf(Kernel, Value);
  return Part.Does.Accesses.empty() && !namesItemsOwn(Part, Run, Facts) &&
         llvm::none_of(Part.Sets, std::mem_fn(&VarDecl::hasLocalStorage));
}

} // namespace gpuopt::transform::merging
