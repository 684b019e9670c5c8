#include "clang_plugin/transforms/reductions/Trees.h"

#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/reductions/Liveness.h"

#include <numeric>

namespace gpuopt::transform {
namespace {

using Statements = llvm::ArrayRef<Stmt *>;

const VarDecl *arrayNamedBy(const KernelCode &Kernel, const Expr &Value) {
  const VarDecl *Variable = variableOf(Value);
  return Variable ? sharedArrayOf(Kernel, *Variable) : nullptr;
}

bool mentionsArray(const KernelCode &Kernel, const Stmt &Code) {
  return llvm::any_of(allIn<DeclRefExpr>(Code),
                      [&](const DeclRefExpr *Each) { return arrayNamedBy(Kernel, *Each); });
}

bool holds(llvm::ArrayRef<const Stmt *> Code, const Stmt &Part) {
  return llvm::any_of(Code, [&](const Stmt *Each) { return contains(*Each, Part); });
}

QualType elementTypeOf(const VarDecl &Array) {
  return QualType(Array.getType()->getPointeeOrArrayElementType(), 0);
}

class TreeFinder {
public:
  TreeFinder(const KernelCode &Kernel, const Dim3 &Block)
      : Kernel(Kernel), Indices(Kernel, Block), Found{.Block = Block} {
    for (const Stmt *Each : Kernel.all<Stmt>())
      Order.try_emplace(Each, Order.size());
  }

  SharedTrees find() && {
    for (const CompoundStmt *Block : Kernel.all<CompoundStmt>()) {
      const Statements All(Block->body_begin(), Block->body_end());
      for (size_t First = 0; First < All.size(); ++First)
        if (!isInTree(*All[First]) && mayStart(All.drop_front(First)))
          if (std::optional<SharedTree> Tree = treeAt(All, First))
            Found.All.push_back(std::move(*Tree));
    }
    std::ranges::sort(Found.All, {}, [&](auto &Tree) { return Order.lookup(Tree.Code.front()); });
    if (!Found.All.empty()) {
      readElements();
      checkOtherAccesses();
      checkReturns();
    }
    return std::move(Found);
  }

private:
  bool isInTree(const Stmt &Part) const {
    return llvm::any_of(Found.All, [&](const SharedTree &Tree) { return holds(Tree.Code, Part); });
  }

  /// A tree starts by using an array, or by setting the counter of the loop that follows.
  bool mayStart(Statements Rest) const {
    if (!isa<DeclStmt>(Rest[0]) && mentionsArray(Kernel, *Rest[0]))
      return true;
    std::vector<const VarDecl *> Set = declaredIn(*Rest[0]);
    if (const auto *Setting = dyn_cast<BinaryOperator>(Rest[0]))
      Set.push_back(variableOf(*Setting->getLHS()));
    return Rest.size() > 1 && isLoop(*Rest[1]) && Set.size() == 1 &&
           effectsOf(Kernel, *Rest[1]).Written.contains(Set[0]);
  }

  bool isOwnElement(const ArraySubscriptExpr &Element) const {
    Lockstep::Numbers Own(volume(Found.Block));
    std::iota(Own.begin(), Own.end(), 0);
    return Indices.numbersOf(*Element.getIdx()) == Own;
  }

  /// Tells Machine of each `array[thread] = variable` right before the tree.
  void noteMirrors(Statements Before, Lockstep &Machine) const {
    for (const Stmt *Each : llvm::reverse(Before)) {
      if (isBarrier(*Each))
        continue;
      const auto *Setting = dyn_cast<BinaryOperator>(Each);
      const auto *Element = Setting && Setting->getOpcode() == BO_Assign
                                ? dyn_cast<ArraySubscriptExpr>(Setting->getLHS())
                                : nullptr;
      const VarDecl *Array = Element ? arrayNamedBy(Kernel, *Element->getBase()) : nullptr;
      const VarDecl *Variable = Array ? variableOf(*Setting->getRHS()) : nullptr;
      if (!Variable || !isOwnElement(*Element) ||
          !Kernel.context().hasSameUnqualifiedType(Variable->getType(), Element->getType()))
        return;
      Machine.mirror(*Variable, *Array);
    }
  }

  /// False if later code needs a variable that the tree sets, other than a copy of its result.
  bool readCopies(const Lockstep &Machine, SharedTree &Tree) const {
    const Stmt &Last = *Tree.Code.back();
    for (const Stmt *Part : Tree.Code) {
      for (const VarDecl *Each : declaredIn(*Part))
        if (llvm::any_of(Kernel.mentionsOf(*Each),
                         [&](const Stmt *Mention) { return !holds(Tree.Code, *Mention); }))
          return false;
      for (const VarDecl *Each : outerVariablesChangedBy(Kernel, *Part)) {
        if (!isLiveAfter(Kernel, Last, *Each))
          continue;
        const auto IsHarmless = [&](const DeclRefExpr *Mention) {
          return Order.lookup(Mention) < Order.lookup(&Last) || holds(Tree.Code, *Mention) ||
                 Indices.isForFirstThread(*Mention);
        };
        const std::pair Copy(Each, Machine.resultIn(*Each));
        if (!Copy.second || !Kernel.loopsAround(Last).empty() ||
            !llvm::all_of(Kernel.mentionsOf(*Each), IsHarmless))
          return false;
        if (!llvm::is_contained(Tree.Copies, Copy))
          Tree.Copies.push_back(Copy);
      }
    }
    return true;
  }

  std::optional<SharedTree> treeAt(Statements All, size_t First) const {
    Lockstep Machine(Kernel, Found.Block);
    noteMirrors(All.take_front(First), Machine);
    size_t End = First;
    for (; Machine.reducedArrays().empty(); ++End)
      if (End == All.size() || !Machine.run(*All[End]))
        return std::nullopt;
    while (First > 0 && isBarrier(*All[First - 1]) && !isInTree(*All[First - 1]))
      --First;
    while (End < All.size() && isBarrier(*All[End]))
      ++End;
    SharedTree Tree{{All.begin() + First, All.begin() + End}, Machine.reducedArrays()};
    // Only a barrier shows that all threads of the block come here.
    const bool HasBarrier = llvm::any_of(
        Tree.Code, [&](const Stmt *Each) { return !effectsOf(Kernel, *Each).Barriers.empty(); });
    return HasBarrier && readCopies(Machine, Tree) ? std::optional(Tree) : std::nullopt;
  }

  [[noreturn]] void refuse(const VarDecl &Array, const Stmt &Place) const {
    throw Refusal(
        fmt::format("line {} needs more of {} than the thread's own element or the result",
                    Kernel.lineOf(Place), Array.getNameAsString()));
  }

  /// True if all threads that reach Next have stored to their own element, in Element or beside it.
  bool refills(const ArraySubscriptExpr &Element, const Stmt &Next) const {
    const auto Stores = [&](const Stmt *Side) {
      return Side && llvm::any_of(statementsOf(*Side), [&](const Stmt *Each) {
               const auto *Setting = dyn_cast<BinaryOperator>(Each);
               return Setting && Setting->getOpcode() == BO_Assign &&
                      isSameValue(Kernel, *Setting->getLHS(), Element) &&
                      !mentionsArray(Kernel, *Setting->getRHS());
             });
    };
    for (const Stmt *Outer = &Kernel.statementOf(Element); Kernel.parentOf(*Outer);
         Outer = Kernel.parentOf(*Outer)) {
      const auto *If = dyn_cast<IfStmt>(Outer);
      if (isa<CompoundStmt>(Kernel.parentOf(*Outer)) && contains(*Kernel.parentOf(*Outer), Next))
        return Kernel.useOf(Element) == Use::Write &&
               (If ? Stores(If->getThen()) && Stores(If->getElse()) : Stores(Outer));
    }
    return false;
  }

  /// The last tree of Array before Place, and the first one after it.
  std::pair<const SharedTree *, const SharedTree *> treesRound(const VarDecl &Array,
                                                               const Stmt &Place) const {
    std::pair<const SharedTree *, const SharedTree *> Round;
    for (const SharedTree &Tree : Found.All)
      if (llvm::is_contained(llvm::make_first_range(Tree.Arrays), &Array) && !Round.second)
        (Order.lookup(Tree.Code.front()) < Order.lookup(&Place) ? Round.first : Round.second) =
            &Tree;
    return Round;
  }

  void readElements() {
    std::set<std::pair<const SharedTree *, const VarDecl *>> Filled;
    for (const DeclRefExpr *Mention : Kernel.all<DeclRefExpr>()) {
      const VarDecl *Array = arrayNamedBy(Kernel, *Mention);
      const auto [Last, Next] = Array ? treesRound(*Array, *Mention) : std::pair(nullptr, nullptr);
      const Stmt *User = Kernel.parentOf(*Mention); // A constructor's initialiser has no parent.
      while (isa_and_nonnull<ImplicitCastExpr, ParenExpr>(User))
        User = Kernel.parentOf(*User);
      if ((!Last && !Next) || isInTree(*Mention) ||
          (isa_and_nonnull<DeclStmt>(User) &&
           llvm::all_of(declaredIn(*User), [&](const VarDecl *Each) {
             return sharedArrayOf(Kernel, *Each) == Array;
           })))
        continue;
      const auto *Element = dyn_cast_or_null<ArraySubscriptExpr>(User);
      if (!Element || Kernel.useOf(*Element) == Use::Escape || !Array->isLocalVarDecl())
        refuse(*Array, *Mention);
      const bool IsFilled = Filled.contains({Next, Array});
      if (Last && !IsFilled && Kernel.useOf(*Element) == Use::Read && readsFirst(*Element) &&
          contains(*Kernel.parentOf(*Last->Code.front()), *Element) &&
          !(Next && sharesLoopWithout(*Element, *Next, *Last))) {
        Found.Elements.push_back({Element, Array, Last - Found.All.data()});
        continue;
      }
      // What an earlier tree left in the other elements is not kept.
      const bool MayBeStale = Last || (Next && !Kernel.loopsAround(*Next->Code.front()).empty());
      if (!Next || !isOwnElement(*Element) ||
          (!IsFilled && MayBeStale &&
           (!refills(*Element, *Next->Code.front()) ||
            Kernel.loopsAround(*Element) != Kernel.loopsAround(*Next->Code.front()))))
        refuse(*Array, *Mention);
      Filled.insert({Next, Array});
      Found.Elements.push_back({Element, Array});
    }
    for (const SharedTree &Tree : Found.All)
      for (const VarDecl *Array : llvm::make_first_range(Tree.Arrays))
        if (!Filled.contains({&Tree, Array}))
          refuse(*Array, *Tree.Code.front());
  }

  bool readsFirst(const ArraySubscriptExpr &Element) const {
    const std::optional<Lockstep::Numbers> Places = Indices.numbersOf(*Element.getIdx());
    return Places && llvm::all_of(llvm::zip(*Places, Indices.threadsAt(Element)), [](auto Each) {
             return std::get<0>(Each) == 0 || !std::get<1>(Each);
           });
  }

  /// True if a loop brings Place round again after Next, but not after Last.
  bool sharesLoopWithout(const Stmt &Place, const SharedTree &Next, const SharedTree &Last) const {
    return llvm::any_of(Kernel.loopsAround(Place), [&](const Stmt *Loop) {
      return contains(*Loop, *Next.Code.front()) && !contains(*Loop, *Last.Code.front());
    });
  }

  /// Dynamic shared memory may be reached under other names.
  void checkOtherAccesses() const {
    const auto Dynamic = llvm::find_if(Found.Elements, [](const TreeElement &Each) {
      return !Each.Array->getType()->isConstantArrayType();
    });
    if (Dynamic == Found.Elements.end())
      return;
    for (const MemoryAccess &Each : effectsOf(Kernel, Kernel.body()).Accesses) {
      const bool MayOverlap =
          Each.At.Root ? Each.At.In == MemorySpace::Shared && Each.At.Root->hasExternalStorage()
                       : Each.At.In != MemorySpace::Local;
      if (MayOverlap && !isInTree(*Each.Node) && !(Each.Via && isInTree(*Each.Via)) &&
          std::ranges::count(Found.Elements, Each.Node, &TreeElement::Node) == 0)
        refuse(*Dynamic->Array, Each.Via ? *Each.Via : *Each.Node);
    }
  }

  void checkReturns() const {
    const Dependence Flow(Kernel);
    for (const ReturnStmt *Each : Kernel.all<ReturnStmt>())
      for (const SharedTree &Tree : Found.All) {
        const Stmt &Start = *Tree.Code.front();
        const FunctionDecl *Owner = Kernel.functionOf(*Each);
        const bool MayPrecede =
            Owner == Kernel.functionOf(Start)
                ? Order.lookup(Each) < Order.lookup(&Start) || !Kernel.loopsAround(Start).empty()
                : Owner == &Kernel.function();
        if (MayPrecede && llvm::any_of(Flow.controlOf(*Each).Builtins, [](Builtin Register) {
              return Register.Kind == Builtin::ThreadIdx;
            }))
          throw Refusal(fmt::format("some threads may return at line {}, before the reduction",
                                    Kernel.lineOf(*Each)));
      }
  }

  const KernelCode &Kernel;
  const Lockstep Indices;
  SharedTrees Found;
  llvm::DenseMap<const Stmt *, unsigned> Order;
};

} // namespace

std::vector<const DeclStmt *>
SharedTrees::unusedDeclarations(const KernelCode &Kernel, std::vector<const Stmt *> Gone) const {
  for (const SharedTree &Tree : All)
    llvm::append_range(Gone, Tree.Code);
  for (const TreeElement &Each : Elements)
    Gone.push_back(Each.Node);
  const auto IsGone = [&](const Stmt *Part) { return holds(Gone, *Part); };
  const auto IsUnused = [&](const Decl *Declared) {
    const auto *Variable = dyn_cast<VarDecl>(Declared);
    return Variable && !Kernel.mentionsOf(*Variable).empty() &&
           llvm::all_of(Kernel.mentionsOf(*Variable), IsGone);
  };
  std::vector<const DeclStmt *> Unused;
  const std::vector<const DeclStmt *> Groups = Kernel.all<DeclStmt>();
  for (const DeclStmt *Group : llvm::reverse(Groups))
    if (!IsGone(Group) && isa<CompoundStmt>(Kernel.parentOf(*Group)) &&
        llvm::all_of(Group->decls(), IsUnused) && outerVariablesChangedBy(Kernel, *Group).empty() &&
        llvm::none_of(effectsOf(Kernel, *Group).Accesses, [](const MemoryAccess &Each) {
          return Each.writes() && Each.At.In != MemorySpace::Local;
        })) {
      Unused.push_back(Group);
      Gone.push_back(Group);
    }
  return Unused;
}

void SharedTrees::noteReplacement(Draft &Edit) const {
  if (!IsOnlyBlock)
    Edit.assume("in every launch, the reduction takes in each thread of the block once");
  if (llvm::any_of(Elements, [](const TreeElement &Each) {
        return !elementTypeOf(*Each.Array)->isIntegerType();
      }))
    Edit.loosen(FixClass::Rounding);
}

SharedTrees sharedTreesOf(const KernelCode &Kernel) {
  if (llvm::none_of(Kernel.functions(), [&](const FunctionDecl *Each) {
        return mentionsArray(Kernel, *Each->getBody());
      }))
    return {};
  const std::optional<Dim3> Fixed = Kernel.fixedBlock();
  std::vector<Dim3> Blocks;
  if (Fixed || Kernel.seen())
    Blocks.push_back(Fixed ? *Fixed : Kernel.seen()->Launch.Block);
  // Another instance of a template may be written for another size than the one that ran.
  if (!Fixed && (!Kernel.seen() || Kernel.function().isTemplateInstantiation()))
    for (const unsigned Threads : {256, 128, 512, 1024, 64, 32})
      Blocks.push_back({Threads, 1, 1});
  for (const Dim3 &Block : Blocks) {
    if (volume(Block) > 1024)
      continue;
    SharedTrees Found = TreeFinder(Kernel, Block).find();
    Found.IsOnlyBlock = Fixed && llvm::none_of(Found.All, [&](const SharedTree &Tree) {
                          return Kernel.isShared(*Kernel.functionOf(*Tree.Code.front()));
                        });
    if (!Found.All.empty())
      return Found;
  }
  return {};
}

} // namespace gpuopt::transform
