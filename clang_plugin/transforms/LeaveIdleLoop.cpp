/// Ends a loop at the first turn whose test skips its work: see
/// docs/transforms/leave-idle-loop.md.
#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/Loops.h"

namespace gpuopt::transform {
namespace {

/// A comparison that must hold, or with IsNegated fail, for a turn to do any work.
struct Condition {
  const BinaryOperator *Test = nullptr;
  bool IsNegated = false;
};

void addConditions(const Expr &Whole, bool IsNegated, std::vector<Condition> &Into) {
  const auto *Both = dyn_cast<BinaryOperator>(&bare(Whole));
  if (Both && Both->getOpcode() == (IsNegated ? BO_LOr : BO_LAnd)) {
    addConditions(*Both->getLHS(), IsNegated, Into);
    addConditions(*Both->getRHS(), IsNegated, Into);
  } else if (Both && Both->isRelationalOp() && Both->getLHS()->getType()->isIntegerType()) {
    Into.push_back({Both, IsNegated});
  }
}

class IdleLoop {
public:
  IdleLoop(const KernelCode &Kernel, const CountedLoop &Loop) : Kernel(Kernel), Loop(Loop) {
    const std::vector<const Stmt *> Body = statementsOf(*Loop.Loop->getBody());
    const auto First = llvm::find_if_not(
        Body, [&](const Stmt *Each) { return isa<DeclStmt>(Each) && isInert(*Each); });
    Guard = First == Body.end() ? nullptr : dyn_cast<IfStmt>(*First);
    if (!Guard || Guard->getElse() || Guard->hasVarStorage() ||
        (Guard->getInit() && (Guard != Body.back() || !isInert(*Guard->getInit()))) ||
        !isInert(*Guard->getCond()))
      return;
    const std::vector<const Stmt *> Then = statementsOf(*Guard->getThen());
    Skip = Then.size() == 1 ? dyn_cast<ContinueStmt>(Then[0]) : nullptr;
    if (Skip || Guard == Body.back())
      addConditions(*Guard->getCond(), Skip != nullptr, Conditions);
  }

  const IfStmt *guard() const { return Conditions.empty() ? nullptr : Guard; }

  /// One that never lets a turn work again once it has stopped one.
  const Condition *lastingCondition() const {
    const auto Found =
        llvm::find_if(Conditions, [&](const Condition &Each) { return lasts(Each); });
    return Found == Conditions.end() ? nullptr : &*Found;
  }

  void write(const Condition &Ending, Draft &Edit) const {
    const Survey &Code = Kernel.survey();
    if (!Loop.DeclaresCounter && isCounterReadLater())
      throw Refusal("the loop's counter is used after it");
    const BinaryOperator &Test = *Ending.Test;
    if (Skip && &bare(*Guard->getCond()) == &Test) {
      Edit.replace(*Skip, "break");
    } else {
      const BinaryOperatorKind Ends = Ending.IsNegated
                                          ? Test.getOpcode()
                                          : BinaryOperator::negateComparisonOp(Test.getOpcode());
      if (const Stmt *Init = Guard->getInit()) {
        Edit.addBefore(Kernel, *Guard,
                       std::string(textOf(Code, *Init)) + (isa<DeclStmt>(Init) ? "" : ";"));
        Span Gone = spanOf(Code, Init->getSourceRange());
        Gone.End = spanOf(Code, Guard->getCond()->getSourceRange()).Begin;
        Edit.replace(Gone, "");
      }
      Edit.addBefore(Kernel, *Guard,
                     fmt::format("if ({} {} {}) break; // No later turn has work either.",
                                 textOf(Code, *Test.getLHS()),
                                 BinaryOperator::getOpcodeStr(Ends).str(),
                                 textOf(Code, *Test.getRHS())));
    }
    if (!hasKnownSigns(changeOf(Test)))
      Edit.assume(fmt::format("the loop on line {} counts in the direction of its test",
                              Kernel.lineOf(*Loop.Loop)));
    Edit.advise(fmt::format("break out of the loop once the test on line {} skips the work",
                            Kernel.lineOf(Test)));
  }

  /// True if the run's loop had turns left when the condition ended its work, or may have had.
  bool mayIdle(const Condition &Ending) const {
    const Polynomial Distance =
        differenceOf(*Ending.Test)
            .with(Symbol::of(*Loop.Counter), polynomialOf(Kernel, *Loop.Bound));
    // If the two sides differ at the loop's bound only by a thread's index and a constant, the test
    // just guards a last, partial turn.
    return llvm::any_of(Distance.terms(), [](const auto &Term) {
      return llvm::any_of(Term.first, [](const Symbol &Each) {
        return !Each.Register || Each.Register->Kind != Builtin::ThreadIdx;
      });
    });
  }

private:
  /// True if skipping Code changes nothing outside the loop's body.
  bool isInert(const Stmt &Code) const {
    const Effects Done = effectsOf(Kernel, Code);
    return Done.Barriers.empty() && Done.WarpOperations.empty() && Done.Opaque.empty() &&
           Done.Written.empty() && llvm::none_of(Done.Accesses, [](const MemoryAccess &Each) {
             return Each.writes() || Each.isVolatile();
           });
  }

  bool isCounterReadLater() const {
    return llvm::any_of(Kernel.mentionsOf(*Loop.Counter), [&](const DeclRefExpr *Mention) {
      return llvm::none_of(Kernel.loopsAround(*Mention), [&](const Stmt *Each) {
        const std::optional<CountedLoop> Other = countedLoopOf(Kernel, *Each);
        return Other && Other->Counter == Loop.Counter && !mentions(*Other->Start, *Loop.Counter);
      });
    });
  }

  Polynomial differenceOf(const BinaryOperator &Test) const {
    return polynomialOf(Kernel, *Test.getLHS()) - polynomialOf(Kernel, *Test.getRHS());
  }

  /// Of the left side less the right, from one turn to the next.
  Polynomial changeOf(const BinaryOperator &Test) const {
    return differenceOf(Test).strideOf(Symbol::of(*Loop.Counter)).value_or(0) * Loop.stride(Kernel);
  }

  static bool hasKnownSigns(const Polynomial &Value) {
    return llvm::all_of(Value.terms(), [](const auto &Term) {
      return llvm::all_of(Term.first, [](const Symbol &Each) { return Each.Register.has_value(); });
    });
  }

  /// An idle turn changes nothing, so only the counter moves what the test compares.
  bool lasts(const Condition &Each) const {
    const BinaryOperator &Test = *Each.Test;
    const bool NeedsLess =
        (Test.getOpcode() == BO_LT || Test.getOpcode() == BO_LE) != Each.IsNegated;
    const Polynomial Change = changeOf(Test) * (NeedsLess ? 1 : -1);
    const auto IsPositive = [](const auto &Term) { return Term.second > 0; };
    // An unsigned difference starts out huge where it would be negative.
    const auto MayWrap = [&](const Expr &Side) {
      const Polynomial Value = polynomialOf(Kernel, Side);
      return Side.getType()->isUnsignedIntegerType() && Value.uses(Symbol::of(*Loop.Counter)) &&
             (!llvm::all_of(Value.terms(), IsPositive) ||
              polynomialOf(Kernel, *Loop.Start).constant().value_or(0) < 0);
    };
    // A variable of the body that could not be seen through may hide the counter.
    const std::vector<const VarDecl *> Own = declaredIn(*Loop.Loop->getBody());
    const Polynomial Difference = differenceOf(Test);
    const bool IsOpaque =
        llvm::any_of(Own, [&](const VarDecl *One) { return Difference.uses(Symbol::of(*One)); }) ||
        llvm::any_of(Difference.terms(), [&](const auto &Term) {
          return llvm::any_of(Term.first, [&](const Symbol &Factor) {
            return Factor.IsLoaded && Factor.Node && contains(*Loop.Loop, *Factor.Node);
          });
        });
    return !IsOpaque && !Change.terms().empty() && llvm::all_of(Change.terms(), IsPositive) &&
           !MayWrap(*Test.getLHS()) && !MayWrap(*Test.getRHS());
  }

  const KernelCode &Kernel;
  CountedLoop Loop;
  const IfStmt *Guard = nullptr;
  const ContinueStmt *Skip = nullptr;
  std::vector<Condition> Conditions;
};

} // namespace

void leaveIdleLoop(const KernelCode &Kernel, Offers &Out) {
  for (const ForStmt *Each : Kernel.all<ForStmt>()) {
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Each);
    if (!Counted)
      continue;
    const IdleLoop Loop(Kernel, *Counted);
    const Condition *Ending = Loop.lastingCondition();
    // A loop of a constant length is usually unrolled, which a break would hinder.
    if (Ending && (Kernel.lead() ? Kernel.concerns(*Loop.guard()->getCond())
                                 : Loop.mayIdle(*Ending) && !Counted->constantTurns(Kernel)))
      Out.add(fmt::format("line={}", Kernel.lineOf(*Each)), [&](Draft &Edit) {
        Loop.write(*Ending, Edit);
        Edit.promise(Kernel.lead() ? 2 : 1.05);
      });
  }
  if (Out.All.empty() && Kernel.lead())
    throw Refusal("the source does not show that the test, once it skips a turn, skips all others");
}

} // namespace gpuopt::transform
