#include "clang_plugin/transforms/tiling/Outline.h"

#include "clang_plugin/transforms/kit/Effects.h"

#include <fmt/core.h>

namespace gpuopt::transform::tiling {
namespace {

/// Null for a default constructor that does nothing.
const Expr *initialValueOf(const VarDecl &Variable) {
  const auto *Made = dyn_cast_or_null<CXXConstructExpr>(Variable.getInit());
  return Made && Made->getNumArgs() == 0 && Made->getConstructor()->isTrivial() &&
                 !Made->requiresZeroInitialization()
             ? nullptr
             : Variable.getInit();
}

class Reader {
public:
  Reader(const KernelCode &Kernel, const Stmt *Target, Outline &Out)
      : Kernel(Kernel), Code(Kernel.survey()), Target(Target), Out(Out), Into(&Out.Before) {}

  void readBlock(const Stmt &Block) {
    std::vector<const Stmt *> All = statementsOf(Block);
    std::erase_if(All, [](const Stmt *Each) { return isa<NullStmt>(Each); });
    if (!All.empty() && endsWork(*All.back()))
      All.pop_back();
    std::optional<Span> Last;
    if (const auto *Braces = dyn_cast<CompoundStmt>(&Block))
      Last = insideOf(Code, *Braces).start();
    for (const Stmt *Each : All) {
      const Span Own = statementSpanOf(Code, *Each);
      const Span Rest = Own.end().through(withComments(Code, Own).end());
      if (Last && Last->End > Own.Begin)
        throw Refusal("a macro holds several of its statements");
      if (Last)
        noteComment(textOf(Code, Last->end().through(Own.start())));
      read(withoutPragma(*Each), Each == All.back());
      if (!Into->empty() && Into->back().Code == Each)
        Into->back().Beside = textOf(Code, Rest);
      Last = Rest;
    }
  }

private:
  void noteComment(StringRef Between) {
    for (const std::string_view Line : linesOf(Between))
      if (const StringRef Words = StringRef(Line).trim(); Words.starts_with("#"))
        throw Refusal("it has a preprocessor directive between its statements");
      else if (!Words.empty())
        Comment += Words.str() + "\n";
  }

  void add(Step Next) {
    Next.Above = std::exchange(Comment, "");
    Into->push_back(std::move(Next));
  }

  bool endsWork(const Stmt &Statement) const {
    const std::vector<const Stmt *> Inner = statementsOf(Statement);
    if (Inner.size() != 1)
      return false;
    const auto *Return = dyn_cast<ReturnStmt>(Inner[0]);
    return IsInLoop ? isa<ContinueStmt>(Inner[0]) : Return && !Return->getRetValue();
  }

  /// A variable that is declared C-style gets its step where it gets its value.
  void forget(const VarDecl &Variable) {
    const auto Found = std::ranges::find(*Into, &Variable, &Step::Variable);
    if (Found == Into->end())
      return;
    Comment = Found->Above + Comment;
    Into->erase(Found);
  }

  void read(const Stmt &Statement, bool IsLast) {
    const auto *If = dyn_cast<IfStmt>(&Statement);
    const bool IsSimpleIf = If && !If->getInit() && !If->getConditionVariable();
    const bool IsPlainIf = IsSimpleIf && !If->getElse();
    const bool Leads = Target ? contains(Statement, *Target) : IsLast;
    if (&Statement == Target) {
      Out.TargetComment = std::exchange(Comment, "");
      Into = &Out.After;
    } else if (IsPlainIf && endsWork(*If->getThen())) {
      for (const Step &Each : guardsOf(*If->getCond(), true))
        add(Each);
    } else if (Leads && IsLast && IsPlainIf) {
      for (const Step &Each : guardsOf(*If->getCond(), false))
        add(Each);
      readBlock(*If->getThen());
    } else if (IsPlainIf && !Leads && Into == &Out.Before &&
               !statementsOf(*If->getThen()).empty() &&
               endsWork(*statementsOf(*If->getThen()).back())) {
      branchOff(*If, false);
    } else if (Leads && IsLast && IsSimpleIf && Target && !contains(*If->getCond(), *Target)) {
      const bool GoesOnInThen = contains(*If->getThen(), *Target);
      branchOff(*If, GoesOnInThen);
      readBlock(GoesOnInThen ? *If->getThen() : *If->getElse());
    } else if (Leads && IsLast && isa<CompoundStmt>(Statement)) {
      readBlock(Statement);
    } else if (Leads && IsLast && Target && isa<ForStmt>(Statement)) {
      enter(cast<ForStmt>(Statement));
    } else if (Leads && Target) {
      throw Refusal(fmt::format("the statement round it on line {} is no plain guard, or more "
                                "code follows that",
                                Kernel.lineOf(Statement)));
    } else {
      plain(Statement);
    }
  }

  /// One side of If does an output's last work, and the other goes on.
  void branchOff(const IfStmt &If, bool EndsInElse) {
    const Stmt &Side = EndsInElse ? *If.getElse() : *If.getThen();
    for (const Stmt *Each : statementsOf(Side))
      if (!isa<CompoundStmt>(Side) || Each != statementsOf(Side).back() ||
          !isa<ReturnStmt, ContinueStmt>(Each) || !endsWork(*Each))
        requireNoJump(*Each);
    add({.Kind = Step::Run, .Code = &Side, .Value = If.getCond(), .IsNegated = EndsInElse});
    for (const Step &Each : guardsOf(*If.getCond(), !EndsInElse))
      add(Each);
  }

  void requireNoJump(const Stmt &Statement) const {
    if (const Effects Done = effectsOf(Kernel, Statement);
        !Done.Returns.empty() || !Done.Jumps.empty())
      throw Refusal(fmt::format("the statement on line {} may end the thread's work midway",
                                Kernel.lineOf(Statement)));
  }

  void enter(const ForStmt &Loop) {
    const std::optional<CountedLoop> Head = countedLoopOf(Kernel, Loop);
    if (!Head || !llvm::all_of(Kernel.mentionsOf(*Head->Counter),
                               [&](const Expr *Each) { return contains(Loop, *Each); }))
      throw Refusal(fmt::format("the loop on line {} is not a counted one", Kernel.lineOf(Loop)));
    forget(*Head->Counter);
    add({Step::Loop, &Loop, Head->Counter, Head->Start});
    add({Step::Guard, Loop.getCond()});
    IsInLoop = true;
    readBlock(*Loop.getBody());
  }

  void plain(const Stmt &Statement) {
    requireNoJump(Statement);
    const auto *Setting = dyn_cast<BinaryOperator>(&Statement);
    const VarDecl *Set = Setting ? variableOf(*Setting->getLHS()) : nullptr;
    if (const auto *Group = dyn_cast<DeclStmt>(&Statement)) {
      for (const Decl *Declared : Group->decls()) {
        const auto *Variable = dyn_cast<VarDecl>(Declared);
        add({Step::Declare, Group, Variable, Variable ? initialValueOf(*Variable) : nullptr});
      }
    } else if (Set && Kernel.soleValueOf(*Set) == Setting->getRHS() &&
               llvm::is_contained(llvm::map_range(*Into, std::mem_fn(&Step::Variable)), Set)) {
      forget(*Set);
      add({Step::Declare, Setting, Set, Setting->getRHS()});
    } else if (isa_and_nonnull<ParmVarDecl>(Set) && Set->getType()->isPointerType() &&
               Setting->isCompoundAssignmentOp() && Into == &Out.Before &&
               llvm::all_of(*Into, [&](const Step &Each) {
                 return Each.Kind == Step::Move || (!mentions(*Each.Code, *Set) &&
                                                    !(Each.Value && mentions(*Each.Value, *Set)));
               })) {
      add({Step::Move, Setting});
    } else {
      const Stmt *Marked = Kernel.parentOf(Statement);
      add({Step::Run, isa<AttributedStmt>(Marked) ? Marked : &Statement});
    }
  }

  const KernelCode &Kernel;
  const Survey &Code;
  const Stmt *Target;
  Outline &Out;
  Steps *Into;
  std::string Comment; ///< For the next step.
  bool IsInLoop = false;
};

} // namespace

Steps guardsOf(const Expr &Condition, bool Negated) {
  const auto *Both = dyn_cast<BinaryOperator>(&bare(Condition));
  if (!Both || Both->getOpcode() != (Negated ? BO_LOr : BO_LAnd) ||
      Both->getOperatorLoc().isMacroID())
    return {{.Kind = Step::Guard, .Code = &Condition, .IsNegated = Negated}};
  Steps All = guardsOf(*Both->getLHS(), Negated);
  llvm::append_range(All, guardsOf(*Both->getRHS(), Negated));
  return All;
}

Outline::Outline(const KernelCode &Kernel, const Stmt *Target) {
  Reader(Kernel, Target, *this).readBlock(Kernel.body());
  const auto IsOtherChange = [&](const DeclRefExpr *Mention) {
    return Kernel.useOf(*Mention) != Use::Read && Kernel.useOf(*Mention) != Use::None &&
           llvm::none_of(Before, [&](const Step &Each) {
             return Each.Kind == Step::Move &&
                    &bare(*cast<BinaryOperator>(Each.Code)->getLHS()) == Mention;
           });
  };
  std::set<StringRef> Names;
  for (const ParmVarDecl *Each : Kernel.function().parameters()) {
    Names.insert(Each->getName());
    if (Kernel.isChanged(*Each) && llvm::any_of(Kernel.mentionsOf(*Each), IsOtherChange))
      throw Refusal("it changes its parameter " + Each->getNameAsString());
  }
  for (const Step &Each : llvm::concat<Step>(Before, After))
    if (Each.Variable && !Names.insert(Each.Variable->getName()).second)
      throw Refusal("it has two variables named " + Each.Variable->getNameAsString());
}

} // namespace gpuopt::transform::tiling
