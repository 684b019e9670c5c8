/// Gives the work of a block that ends in reductions to one warp, whose lanes take the old threads
/// in turn. So each lane folds several elements, and no barrier is left.
#include "clang_plugin/transforms/kit/Launches.h"
#include "clang_plugin/transforms/reductions/Collectives.h"
#include "clang_plugin/transforms/reductions/Liveness.h"
#include "clang_plugin/transforms/reductions/Trees.h"
#include "clang_plugin/transforms/split/Team.h"
#include "clang_plugin/transforms/split/Turns.h"

namespace gpuopt::transform {
namespace {

/// With fewer blocks than this, one warp for each leaves much of the card idle.
constexpr uint64_t FewestBlocks = 1024;
constexpr Builtin ThreadIndex{Builtin::ThreadIdx, 0};

class WarpWriter {
public:
  WarpWriter(const KernelCode &Kernel, const SharedTrees &Trees, Draft &Edit)
      : Kernel(Kernel), Code(Kernel.survey()), Trees(Trees), Edit(Edit), Text(Kernel),
        Indices(Kernel, Trees.Block), Lane(fresh("lane")), Thread(fresh("thread")),
        Threads(fresh("thread count")) {}

  void write(unsigned Warps) {
    Result = relaunch(Warps);
    nameElements();
    findOwnStatements();
    for (const Stmt *Each : Statements) {
      const auto Tree =
          llvm::find_if(Trees.All, [&](const SharedTree &One) { return One.Code.front() == Each; });
      if (Tree != Trees.All.end())
        finishRun(Tree - Trees.All.begin());
      else
        take(*Each);
    }
    finishRun();
    Edit.replace(insideOf(Code, Kernel.body()), "\n" + Result);
  }

private:
  std::string fresh(const std::string &Words) { return Edit.freshName(Kernel.function(), Words); }

  std::string copyOf(const Stmt &Statement) const {
    return Text.text(withComments(Code, statementSpanOf(Code, Statement))) + "\n";
  }

  /// Returns the declarations that give the old indices back.
  std::string relaunch(unsigned Warps) {
    LaunchChange Change;
    Change.Grid[0] = term::divideUp(term::grid(0), term::number(Warps));
    Change.Block[0] = term::number(Warps * WarpLanes);
    if (llvm::any_of(Trees.Elements,
                     [](auto &Each) { return !Each.Array->getType()->isConstantArrayType(); }))
      Change.SharedBytes = term::number(0);
    const std::string Count = newParameter(Kernel, Edit, Change, "block count", term::grid(0));
    const std::string Size = Trees.IsOnlyBlock
                                 ? std::to_string(Trees.Block[0])
                                 : newParameter(Kernel, Edit, Change, "block size", term::block(0));
    Edit.relaunch(Change);
    const std::string Block = fresh("block");
    Text.replace(ThreadIndex, Thread).replace({Builtin::BlockDim, 0}, Threads);
    Text.replace({Builtin::BlockIdx, 0}, Block);
    Text.replace({Builtin::GridDim, 0}, "unsigned(" + Count + ")");
    return fmt::format("// One warp does the work of a block of threads, and so needs no barrier.\n"
                       "const unsigned {0} = {1};\nconst unsigned {2} = threadIdx.x % 32;\n"
                       "const unsigned {3} = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;\n"
                       "if ({3} >= unsigned({4}))\nreturn;\n\n",
                       Threads, Size, Lane, Block, Count);
  }

  void nameElements() {
    for (const auto &[Index, Tree] : llvm::enumerate(Trees.All)) {
      if (Kernel.parentOf(*Tree.Code.front()) != &Kernel.body())
        throw Refusal("its reduction lies in a loop, a branch or a helper");
      for (const auto &[Array, Kind] : Tree.Arrays)
        Totals[{Index, Array}] = fresh(Kind == FoldKind::Sum ? "total" : "overall");
      const unsigned End = statementSpanOf(Code, *Tree.Code.back()).End;
      for (const auto &[Variable, Array] : Tree.Copies)
        for (const DeclRefExpr *Mention : Kernel.mentionsOf(*Variable))
          if (spanOf(Code, Mention->getSourceRange()).Begin >= End) {
            Text.replace(*Mention, Totals[{Index, Array}]);
            Results.push_back(Mention);
          }
    }
    for (const TreeElement &Each : Trees.Elements) {
      if (Each.ResultOf)
        Results.push_back(Each.Node);
      else if (!Leaves.contains(Each.Array))
        Leaves[Each.Array] = fresh("partial");
      Text.replace(*Each.Node,
                   Each.ResultOf ? Totals[{*Each.ResultOf, Each.Array}] : Leaves[Each.Array]);
    }
  }

  /// The mentions of variables and indices that the copy of Part will still have.
  void forEachKept(const Stmt &Part, llvm::function_ref<void(const Stmt &)> Visit) const {
    if (llvm::is_contained(Results, &Part))
      return;
    Visit(Part);
    if (!isElement(&Part))
      for (const Stmt *Inner : partsOf(Part))
        forEachKept(*Inner, Visit);
  }

  bool differsByThread(const Stmt &Part) const {
    bool Differs = false;
    forEachKept(Part, [&](const Stmt &Node) {
      const auto *Value = dyn_cast<Expr>(&Node);
      Differs |= Value && (builtinOf(*Value) == ThreadIndex || Own.contains(variableOf(*Value)) ||
                           isElement(Value));
    });
    return Differs;
  }

  bool isElement(const Stmt *Node) const {
    return std::ranges::count(Trees.Elements, Node, &TreeElement::Node) > 0;
  }

  std::vector<MemoryAccess> globalAccessesOf(const Stmt &Part) const {
    std::vector<MemoryAccess> All = visibleAccessesOf(Kernel, Part);
    std::erase_if(All, [&](const MemoryAccess &Each) { return isElement(Each.Node); });
    return All;
  }

  bool writesMemory(const Stmt &Part) const {
    return llvm::any_of(globalAccessesOf(Part), std::mem_fn(&MemoryAccess::writes));
  }

  bool isOwn(const Stmt &Statement) const {
    const auto IsOwnVariable = [&](const VarDecl *Each) { return Own.contains(Each); };
    return differsByThread(Statement) || writesMemory(Statement) ||
           llvm::any_of(declaredIn(Statement), IsOwnVariable);
  }

  /// Lists the statements that stay, and the variables that each old thread has for itself.
  void findOwnStatements() {
    const std::vector<const DeclStmt *> Unused = Trees.unusedDeclarations(Kernel);
    std::vector<const Stmt *> Plain;
    for (const Stmt *Each : Kernel.body().body()) {
      const auto Tree = llvm::find_if(
          Trees.All, [&](const SharedTree &One) { return llvm::is_contained(One.Code, Each); });
      if (Tree == Trees.All.end() ? !llvm::is_contained(Unused, Each) : Tree->Code.front() == Each)
        Statements.push_back(Each);
      if (Tree == Trees.All.end() && !llvm::is_contained(Unused, Each) && !isBarrier(*Each))
        Plain.push_back(Each);
    }
    for (size_t Known = SIZE_MAX; std::exchange(Known, Own.size()) != Own.size();)
      for (const Stmt *Each : Plain)
        if (isOwn(*Each))
          for (const auto &Set : {declaredIn(*Each), outerVariablesChangedBy(Kernel, *Each)})
            Own.insert(Set.begin(), Set.end());
    std::vector<MemoryAccess> Accesses;
    for (const Stmt *Each : Plain) {
      const Effects Done = effectsOf(Kernel, *Each);
      if (!Done.Barriers.empty() || !Done.WarpOperations.empty() || !Done.Opaque.empty() ||
          !Done.HiddenBuiltins.empty() || (!Done.Returns.empty() && isOwn(*Each)) ||
          llvm::any_of(Done.Accesses, [&](const MemoryAccess &One) {
            return One.At.In == MemorySpace::Shared && !isElement(One.Node);
          }))
        throw Refusal(fmt::format("line {} needs the block's own threads", Kernel.lineOf(*Each)));
      llvm::append_range(Accesses, globalAccessesOf(*Each));
    }
    std::set<std::string> Assumptions;
    for (const MemoryAccess &First : Accesses)
      for (const MemoryAccess &Second : Accesses)
        SharesMemory |= &First != &Second && meetInBuffer(Kernel, First, Second, Assumptions);
    for (const std::string &Each : Assumptions)
      Edit.assume(Each);
  }

  /// True if it declares constants of the thread, which each later loop can compute again.
  bool isRepeatable(const Stmt &Statement) const {
    bool Repeats = isa<DeclStmt>(Statement) && !writesMemory(Statement) &&
                   (!SharesMemory || globalAccessesOf(Statement).empty());
    forEachKept(Statement, [&](const Stmt &Node) {
      const auto *Value = dyn_cast<Expr>(&Node);
      const VarDecl *Variable = Value ? variableOf(*Value) : nullptr;
      const DeclStmt *Declared = Variable ? Kernel.declarationOf(*Variable) : nullptr;
      Repeats &= !isElement(Value) && !(Variable && Kernel.isChanged(*Variable)) &&
                 !(Own.contains(Variable) && Declared != &Statement &&
                   !llvm::is_contained(Repeatable, Declared));
    });
    return Repeats && llvm::none_of(declaredIn(Statement),
                                    [&](const VarDecl *Each) { return Kernel.isChanged(*Each); });
  }

  void take(const Stmt &Statement) {
    if (isBarrier(Statement)) {
      if (SharesMemory &&
          llvm::any_of(Run, [&](const Stmt *Each) { return !globalAccessesOf(*Each).empty(); }))
        finishRun();
    } else if (isOwn(Statement)) {
      (isRepeatable(Statement) ? Repeatable : Run).push_back(&Statement);
    } else {
      // Only a declaration that depends on no order may move ahead of the loop.
      if (!isa<DeclStmt>(Statement) || !outerVariablesChangedBy(Kernel, Statement).empty() ||
          (SharesMemory && !globalAccessesOf(Statement).empty()))
        finishRun();
      Result += copyOf(Statement);
    }
  }

  /// The run's statements, after the declarations that they need.
  std::string bodyOfRun() const {
    std::vector<const Stmt *> Needed = Run;
    for (size_t Next = 0; Next < Needed.size(); ++Next)
      forEachKept(*Needed[Next], [&](const Stmt &Node) {
        const auto *Mention = dyn_cast<DeclRefExpr>(&Node);
        const VarDecl *Variable = Mention ? variableOf(*Mention) : nullptr;
        const DeclStmt *Declared = Variable ? Kernel.declarationOf(*Variable) : nullptr;
        if (!Own.contains(Variable) || (Declared && llvm::any_of(Needed, [&](const Stmt *Each) {
                                          return contains(*Each, *Declared);
                                        })))
          return;
        if (!llvm::is_contained(Repeatable, Declared))
          throw Refusal("each thread keeps " + Variable->getNameAsString() + " across a barrier");
        Needed.push_back(Declared);
      });
    std::string Body;
    for (const Stmt *Each : Statements)
      if (llvm::is_contained(Needed, Each))
        Body += copyOf(*Each);
    return Body;
  }

  /// Writes the statements that each old thread ran since the last barrier, and the tree that ends
  /// them.
  void finishRun(std::optional<size_t> Tree = {}) {
    const auto *If = Run.size() == 1 && !Tree ? dyn_cast<IfStmt>(Run[0]) : nullptr;
    if (If && !If->getElse() && Indices.numbersOf(*If->getCond()) &&
        Indices.isForFirstThread(*If->getThen()) && !differsByThread(*If->getThen())) {
      Text.replace(*If->getCond(), Lane + " == 0");
      Result += copyOf(*If);
    } else if (!Run.empty() || Tree) {
      writeLoop(Tree);
    }
    if (SharesMemory && !Run.empty() && Run.back() != Statements.back())
      Result += "__syncwarp();\n";
    Run.clear();
  }

  void writeLoop(std::optional<size_t> Tree) {
    std::string Declarations, Folds, Combinations;
    std::set<const VarDecl *> Done;
    for (const TreeElement &Each : Trees.Elements) {
      const auto Holds = [&](const Stmt *Part) { return contains(*Part, *Each.Node); };
      if (Each.ResultOf || llvm::none_of(Run, Holds) || !Done.insert(Each.Array).second)
        continue;
      if (!Tree || !Totals.contains({*Tree, Each.Array}))
        throw Refusal("each thread keeps its element of " + Each.Array->getNameAsString() +
                      " across a barrier");
      const FoldKind Kind = llvm::find_if(Trees.All[*Tree].Arrays, [&](const auto &One) {
                              return One.first == Each.Array;
                            })->second;
      const std::string &Total = Totals[{*Tree, Each.Array}];
      const std::string Type = valueTypeText(Kernel, *Each.Node);
      Result += fmt::format("{} {} = {};\n", Type, Total,
                            identityText(Kernel, Edit, Kind, Each.Node->getType()));
      Declarations += fmt::format("{} {};\n", Type, Leaves[Each.Array]);
      Folds += foldText(Kind, Total, Leaves[Each.Array]) + "\n";
      Combinations += fmt::format("{0} = {1}<32>({0});\n", Total, needLaneFold(Kernel, Edit, Kind));
    }
    const bool HasLoops = llvm::any_of(Run, [](const Stmt *Each) {
      return llvm::any_of(allIn<Stmt>(*Each), [](auto *Part) { return isLoop(*Part); });
    });
    Result +=
        fmt::format("{0}for (unsigned {1} = {2}; {1} < {3}; {1} += 32) {{\n{4}{5}{6}}}\n{7}\n",
                    HasLoops ? "" : "#pragma unroll 8\n", Thread, Lane, Threads, Declarations,
                    bodyOfRun(), Folds, Combinations);
  }

  const KernelCode &Kernel;
  const Survey &Code;
  const SharedTrees &Trees;
  Draft &Edit;
  Copy Text;
  const Lockstep Indices;
  const std::string Lane, Thread, Threads;
  std::map<const VarDecl *, std::string> Leaves;
  std::map<std::pair<size_t, const VarDecl *>, std::string> Totals; ///< By tree and array.
  std::vector<const Stmt *> Results;                                ///< What reads one of those.
  std::set<const VarDecl *> Own;
  std::vector<const Stmt *> Statements, Repeatable, Run;
  bool SharesMemory = false; ///< Threads may pass data through a global buffer.
  std::string Result;
};

} // namespace

void blockToWarp(const KernelCode &Kernel, Offers &Out) {
  if (Kernel.seen() && volume(Kernel.seen()->Launch.Grid) < FewestBlocks)
    return;
  const SharedTrees Trees = sharedTreesOf(Kernel);
  if (Trees.All.empty() || volume(Trees.Block) <= WarpLanes)
    return;
  if (usesRows(Kernel) || Trees.Block[0] != volume(Trees.Block))
    throw Refusal("its blocks have more than one row");
  for (const unsigned Warps : {8, 2})
    if (Warps * WarpLanes <= mostThreadsOf(Kernel))
      Out.add(fmt::format("warps={}", Warps), [&](Draft &Edit) {
        WarpWriter(Kernel, Trees, Edit).write(Warps);
        Trees.noteReplacement(Edit);
        Edit.advise(
            fmt::format("give each block's work to one warp, with {} warps in a block", Warps));
        Edit.promise(Warps == 8 ? 3 : 2);
      });
}

} // namespace gpuopt::transform
