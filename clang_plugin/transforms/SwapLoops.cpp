/// swap-loops: where each turn of a loop updates a whole row in memory, the loop over the row moves
/// outside, and each element is summed in a register.
#include "clang_plugin/transforms/reductions/Liveness.h"
#include "clang_plugin/transforms/serial/LoopTurn.h"

namespace gpuopt::transform {
namespace {
using namespace serial;
constexpr int64_t FewestTurns = 8;

/// Two counted loops with nothing but declarations between their heads.
struct Nest {
  CountedLoop Outer, Inner;
  std::vector<const Stmt *> Between;
};

std::optional<Nest> nestOf(const KernelCode &Kernel, const Stmt &Loop) {
  const std::optional<CountedLoop> Outer = countedLoopOf(Kernel, Loop);
  std::vector<const Stmt *> All = Outer ? statementsOf(*Outer->Loop->getBody()) : decltype(All){};
  const std::optional<CountedLoop> Inner =
      All.empty() ? std::nullopt : countedLoopOf(Kernel, *All.back());
  if (!Inner || !llvm::all_of(llvm::drop_end(All), llvm::IsaPred<DeclStmt>))
    return std::nullopt;
  All.pop_back();
  return Nest{*Outer, *Inner, All};
}

class Swap {
public:
  Swap(const KernelCode &Kernel, const Overlaps &Memory, const Nest &Loops)
      : Kernel(Kernel), Code(Kernel.survey()), Loops(Loops),
        Turn(Kernel, Memory, *Loops.Outer.Loop), Body(*Loops.Inner.Loop->getBody()) {
    for (const MemoryAccess &Each : Turn.effects().Accesses)
      if (Each.writes() && !Each.Via && Each.At.In == MemorySpace::Global && isOwnElement(Each) &&
          llvm::is_contained(statementsOf(Body), &Kernel.statementOf(*Each.Node)) &&
          llvm::none_of(Sums, [&](auto *Known) { return Known->At.Name == Each.At.Name; }))
        Sums.push_back(&Each);
  }

  bool savesStores() const { return !Sums.empty(); }

  void write(Draft &Edit) {
    check();
    Copy Text(Kernel);
    std::string Loads, Stores;
    std::vector<std::string> Places;
    for (const MemoryAccess *Sum : Sums) {
      const std::string Name = Edit.freshName(Kernel.function(), bufferNameOf(*Sum) + " value");
      const std::string Place = Turn.standaloneTextOf(*Sum->Node, Copy(Kernel));
      Loads += fmt::format("{} {} = {};\n", valueTypeTextOf(Kernel, *Sum->Node), Name, Place);
      Stores += fmt::format("{} = {};\n", Place, Name);
      Places.push_back(textOf(Code, *Sum->Node));
      for (const MemoryAccess &Each : Turn.effects().Accesses)
        if (Each.At.Name == Sum->At.Name)
          Text.replace(*Each.Node, Name);
    }
    // A declaration that only served the element's address goes.
    std::vector<const Stmt *> Kept = Loops.Between;
    llvm::append_range(Kept, statementsOf(Body));
    std::erase_if(Kept, [&](const Stmt *Each) { return onlyLocatesSums(*Each); });
    std::string Work;
    for (const Stmt *Each : Kept)
      Work += Text.text(withComments(Code, statementSpanOf(Code, *Each))) + "\n";
    const std::string Swapped = fmt::format(
        "// Each element is summed in a register, and stored once.\n{} {{\n{}{} {{\n{}}}\n{}}}",
        headOf(Loops.Inner), Loads, headOf(Loops.Outer), Work, Stores);
    const std::string Test = firstTest();
    Edit.replaceStatement(Kernel, *Loops.Outer.Loop,
                          Test.empty() ? Swapped
                                       : fmt::format("if ({}) {{\n{}\n}}", Test, Swapped));
    Assumed.stateIn(Edit);
    Edit.advise(
        fmt::format("move the loop over {} outside the one over {}, and keep {} in a variable",
                    Loops.Inner.Counter->getNameAsString(), Loops.Outer.Counter->getNameAsString(),
                    llvm::join(Places, ", ")));
  }

private:
  /// True if each turn of the inner loop has its own element, the same in all outer turns.
  bool isOwnElement(const MemoryAccess &Access) const {
    const std::optional<Polynomial> &Offset = Access.At.OffsetBytes;
    const int64_t Stride = Offset.value_or(0)
                               .strideOf(Symbol::of(*Loops.Inner.Counter))
                               .value_or(0)
                               .constant()
                               .value_or(0);
    return Stride != 0 && isa<ArraySubscriptExpr>(Access.Node) && !Access.isVolatile() &&
           Access.Type->isScalarType() &&
           llvm::all_of(partsOf(*Access.Node),
                        [&](const Stmt *Part) { return movesOnlyWithInner(*Part); });
  }

  bool movesOnlyWithInner(const Stmt &Part) const {
    const auto *Mention = dyn_cast<DeclRefExpr>(&Part);
    if (const Expr *Definition = Mention ? Turn.definitionOf(*Mention) : nullptr;
        Definition && Mention->getDecl() != Loops.Inner.Counter)
      return movesOnlyWithInner(*Definition);
    Assumptions Needed;
    if (Mention)
      return Mention->getDecl() == Loops.Inner.Counter || Turn.isInvariant(Part, Needed);
    return Turn.isPure(Part, Needed) && Needed.empty() &&
           llvm::all_of(partsOf(Part), [&](const Stmt *Each) { return movesOnlyWithInner(*Each); });
  }

  bool onlyLocatesSums(const Stmt &Statement) const {
    const auto IsInSum = [&](const DeclRefExpr *Mention) {
      return llvm::any_of(Turn.effects().Accesses, [&](const MemoryAccess &Each) {
        return isOwnElement(Each) && contains(*Each.Node, *Mention) &&
               llvm::any_of(Sums, [&](auto *Sum) { return Sum->At.Name == Each.At.Name; });
      });
    };
    return isa<DeclStmt>(Statement) && !declaredIn(Statement).empty() &&
           llvm::all_of(declaredIn(Statement), [&](const VarDecl *Each) {
             return !Kernel.mentionsOf(*Each).empty() &&
                    llvm::all_of(Kernel.mentionsOf(*Each), IsInSum);
           });
  }

  void check() {
    const ForStmt &Loop = *Loops.Outer.Loop;
    const Effects &Done = Turn.effects();
    const auto Refuse = [&](std::string_view Why) {
      throw Refusal(fmt::format("the loops at line {} {}", Kernel.lineOf(Loop), Why));
    };
    if (Done.cooperates() || !Turn.jumps().empty())
      Refuse("may skip a turn, or wait for other threads");
    const auto IsDeclaredInside = [&](const DeclRefExpr *Mention) {
      return llvm::is_contained(declaredIn(Loop), Mention->getDecl());
    };
    for (const CountedLoop &Each : {Loops.Outer, Loops.Inner})
      for (const Expr *Part : {Each.Start, Each.Bound, Each.Step})
        if (Part && (!Turn.isInvariant(*Part, Assumed) ||
                     llvm::any_of(allIn<DeclRefExpr>(*Part), IsDeclaredInside)))
          Refuse("do not run the same turns each time");
    for (const VarDecl *Each : outerVariablesChangedBy(Kernel, Loop))
      if ((Each != Loops.Outer.Counter && Each != Loops.Inner.Counter) ||
          isLiveAfter(Kernel, Loop, *Each))
        Refuse("change " + Each->getNameAsString());
    for (const Stmt *Each : Loops.Between)
      for (const VarDecl *Variable : declaredIn(*Each))
        if (Kernel.isChanged(*Variable) || !Variable->hasInit() ||
            Variable->getType()->isArrayType())
          Refuse("carry " + Variable->getNameAsString() + " from one element to the next");
    // The inner counter comes into scope earlier, and the two bodies become one block.
    std::map<StringRef, const ValueDecl *> Named;
    const auto Note = [&](const ValueDecl *Each) {
      if (isa<VarDecl>(Each) && Named.emplace(Each->getName(), Each).first->second != Each)
        Refuse("have two variables named " + Each->getNameAsString());
    };
    llvm::for_each(declaredIn(Loop), Note);
    for (const DeclRefExpr *Mention : allIn<DeclRefExpr>(Loop))
      Note(Mention->getDecl());

    for (const MemoryAccess &Each : Done.Accesses) {
      bool IsSum = false;
      for (const MemoryAccess *Sum : Sums) {
        const bool IsSame = !Each.Via && Each.At.Name == Sum->At.Name && isOwnElement(Each) &&
                            Each.At.OffsetBytes == Sum->At.OffsetBytes &&
                            Kernel.context().hasSameUnqualifiedType(Each.Type, Sum->Type);
        IsSum |= IsSame;
        if (!IsSame && !Turn.memory().areApart(*Sum, Each, Assumed))
          Refuse("may use one element of " + Sum->At.Name + " in the turn of another");
      }
      if (Each.writes() && !IsSum && Each.At.In != MemorySpace::Local)
        Refuse("also write " + Each.At.Name);
    }
  }

  std::string headOf(const CountedLoop &Head) const {
    return textOf(Code,
                  spanOf(Code, SourceRange(Head.Loop->getForLoc(), Head.Loop->getRParenLoc())));
  }

  /// Without a turn of the outer loop, the row was never touched, and need not exist.
  std::string firstTest() const {
    const CountedLoop &Outer = Loops.Outer;
    if (Outer.constantTurns(Kernel) > 0)
      return "";
    const std::string Start = operandTextOf(Code, *Outer.Start);
    const bool Converts = !Kernel.context().hasSameUnqualifiedType(
                              Outer.Start->IgnoreImplicit()->getType(), Outer.Counter->getType()) &&
                          constantOf(*Outer.Start->IgnoreImplicit(), Kernel.context()) != 0;
    return fmt::format(
        "{} {} {}", operandTextOf(Code, *Outer.Bound),
        BinaryOperator::getOpcodeStr(BinaryOperator::reverseComparisonOp(Outer.Test)).str(),
        Converts ? fmt::format("static_cast<{}>({})", typeTextOf(Code, *Outer.Counter), Start)
                 : Start);
  }

  const KernelCode &Kernel;
  const Survey &Code;
  const Nest &Loops;
  const LoopTurn Turn;
  const Stmt &Body;
  std::vector<const MemoryAccess *> Sums; ///< One store to each row that is updated.
  Assumptions Assumed;
};

} // namespace

void swapLoops(const KernelCode &Kernel, Offers &Out) {
  const Overlaps Memory(Kernel);
  for (const ForStmt *Loop : allIn<ForStmt>(Kernel.body())) {
    const std::optional<Nest> Loops = Kernel.concerns(*Loop) ? nestOf(Kernel, *Loop) : std::nullopt;
    if (!Loops || Loops->Outer.constantTurns(Kernel).value_or(FewestTurns) < FewestTurns)
      continue;
    if (Swap Swapping(Kernel, Memory, *Loops); Swapping.savesStores())
      Out.add(fmt::format("line={}", Kernel.lineOf(*Loop)), [&](Draft &Edit) {
        Swapping.write(Edit);
        // Without a run it is not known whether the loads, which now jump, still hit the cache.
        Edit.promise(Kernel.seen() ? 3 : 1.05);
      });
  }
}

} // namespace gpuopt::transform
