/// Computes before a loop the costly values that are the same in each of its turns.
#include "clang_plugin/transforms/serial/BlockTable.h"
#include "clang_plugin/transforms/serial/CostlyMath.h"
#include "clang_plugin/transforms/serial/LoopTurn.h"

#include <list>

namespace gpuopt::transform {
namespace {
using namespace serial;

/// A value with the outermost loop in which it does not change.
struct Invariant {
  const LoopTurn *Turn = nullptr;
  const Expr *Value = nullptr;
  const BinaryOperator *Division = nullptr; ///< Set if Value is its divisor.
};

bool isSafeAhead(const LoopTurn &Turn, const Stmt &Value) {
  const auto *Mention = dyn_cast<DeclRefExpr>(&Value);
  if (const Expr *Definition = Mention ? Turn.definitionOf(*Mention) : nullptr)
    return isSafeAhead(Turn, *Definition);
  return !isRisky(Turn.kernel(), Value) &&
         llvm::all_of(partsOf(Value), [&](const Stmt *Part) { return isSafeAhead(Turn, *Part); });
}

bool canBeLifted(const LoopTurn &Turn, const Expr &Value) {
  Assumptions Needed;
  return Turn.isInvariant(Value, Needed) && Needed.empty() && isSafeAhead(Turn, Value) &&
         findSpan(Turn.kernel().survey(), Value.getSourceRange());
}

/// True if its last bit may decide a whole number or an equality, here or through a variable.
bool decidesByLastBit(const KernelCode &Kernel, const Stmt &Value, unsigned Depth = 0) {
  const Stmt *User = Kernel.parentOf(Value);
  const auto *Call = dyn_cast_or_null<CallExpr>(User);
  const auto *Both = dyn_cast_or_null<BinaryOperator>(User);
  const auto *Cast = dyn_cast_or_null<CastExpr>(User);
  if ((Cast && Cast->getType()->isIntegerType()) || (Both && Both->isEqualityOp()) ||
      (Call &&
       llvm::any_of(std::array{"floor", "ceil", "round", "rint", "trunc", "fmod", "2int"},
                    [&](auto *Part) { return StringRef(calleeName(*Call)).contains(Part); })))
    return true;
  std::vector<const VarDecl *> Holders;
  if (isa_and_nonnull<DeclStmt>(User))
    Holders = declaredIn(*User);
  else if (Both && Both->getOpcode() == BO_Assign && variableOf(*Both->getLHS()))
    Holders = {variableOf(*Both->getLHS())};
  else
    return isa_and_nonnull<Expr>(User) && decidesByLastBit(Kernel, *User, Depth);
  return Depth < 2 &&
         llvm::any_of(
             Holders,
             [&](const VarDecl *Holder) {
               return llvm::any_of(Kernel.mentionsOf(*Holder), [&](const Expr *Mention) {
                 return decidesByLastBit(Kernel, *Mention, Depth + 1);
               });
             });
}

bool isWorthAReciprocal(const LoopTurn &Turn, const BinaryOperator &Division) {
  const KernelCode &Kernel = Turn.kernel();
  llvm::APFloat Constant(0.0);
  // The compiler multiplies by the inverse of a power of two itself.
  const bool IsExact = Division.getRHS()->EvaluateAsFloat(Constant, Kernel.context()) &&
                       Constant.getExactInverse(nullptr);
  Assumptions Unused;
  return Division.getType()->isRealFloatingType() && !IsExact &&
         Division.getRHS()->getType()->isRealFloatingType() &&
         !Division.getOperatorLoc().isMacroID() && canBeLifted(Turn, *Division.getRHS()) &&
         !Turn.isInvariant(Division, Unused) && !decidesByLastBit(Kernel, Division);
}

/// Adds the loop's other divisions by a lifted divisor. They gain nothing, but a reader of the edit
/// would wonder why they were left.
void addTwinDivisions(const KernelCode &Kernel, std::vector<Invariant> &Divisors) {
  for (const Invariant &Lifted : std::vector(Divisors))
    for (const BinaryOperator *Other : allIn<BinaryOperator>(Lifted.Turn->body()))
      if (Other->getOpcode() == BO_Div && Other->getType() == Lifted.Division->getType() &&
          !Other->getOperatorLoc().isMacroID() && canBeLifted(*Lifted.Turn, *Other->getRHS()) &&
          textOf(Kernel.survey(), *Other->getRHS()) == textOf(Kernel.survey(), *Lifted.Value) &&
          !decidesByLastBit(Kernel, *Other) && llvm::none_of(Divisors, [&](const Invariant &Each) {
            return contains(*Each.Value, *Other->getRHS()) ||
                   contains(*Other->getRHS(), *Each.Value);
          }))
        Divisors.push_back({Lifted.Turn, Other->getRHS(), Other});
}

std::string wordFor(const Expr &Value) {
  const std::vector<const DeclRefExpr *> Names = allIn<DeclRefExpr>(Value);
  const auto *Member = dyn_cast<MemberExpr>(&bare(Value));
  const auto Last =
      llvm::find_if(llvm::reverse(Names), [](auto *Each) { return variableOf(*Each); });
  return Member                 ? Member->getMemberDecl()->getNameAsString()
         : Last != Names.rend() ? (*Last)->getDecl()->getNameAsString()
                                : "constant";
}

/// Returns the texts of the values.
std::vector<std::string> lift(const KernelCode &Kernel, const std::vector<Invariant> &All,
                              Draft &Edit) {
  std::map<std::pair<const LoopTurn *, std::string>, std::string> Names;
  llvm::MapVector<const LoopTurn *, std::string> Declarations;
  std::vector<std::string> Texts;
  for (const auto &[Turn, Value, Division] : All) {
    const Expr &Written = *Value->IgnoreImplicit();
    std::string Text = Turn->standaloneTextOf(Written, Copy(Kernel));
    if (Division) {
      const bool IsConverted =
          !Kernel.context().hasSameUnqualifiedType(Written.getType(), Value->getType());
      const bool IsFloat = Kernel.context().getTypeSize(Value->getType()) == 32;
      const char *One = !IsConverted ? "1" : IsFloat ? "1.0f" : "1.0";
      Text =
          fmt::format("{} / {}", One,
                      isa<BinaryOperator, ConditionalOperator>(Written) ? "(" + Text + ")" : Text);
      Edit.replace(spanOf(Kernel.survey(), Division->getOperatorLoc()),
                   Division->getOpcode() == BO_Div ? "*" : "*=");
    }
    std::string &Name = Names[{Turn, Text}];
    if (Name.empty()) {
      const FunctionDecl &Owner = *Kernel.functionOf(*Value);
      Name = Edit.freshName(Owner, (Division ? "inverse" : costlyFunctionOf(Kernel, *Value)) + " " +
                                       wordFor(Written));
      Declarations[Turn] += fmt::format(
          "const {} {} = {};\n",
          Owner.isTemplateInstantiation() ? "auto" : valueTypeTextOf(Kernel, *Value), Name, Text);
      Texts.push_back(textOf(Kernel.survey(), Written));
    }
    Edit.replace(Written, Name);
  }
  for (const auto &[Turn, Text] : Declarations)
    Edit.addBefore(Kernel, Turn->loop(),
                   (All.front().Division ? "// A product costs a tenth of a division.\n"
                                         : "// The same in every turn of the loop.\n") +
                       Text);
  return Texts;
}

} // namespace

void hoistInvariants(const KernelCode &Kernel, Offers &Out) {
  const Overlaps Memory(Kernel);
  std::list<LoopTurn> Turns;
  std::vector<Invariant> Calls;
  std::vector<Invariant> Divisors;
  const auto IsTaken = [](const std::vector<Invariant> &Found, const Expr &Value) {
    return llvm::any_of(Found, [&](const Invariant &Each) { return contains(*Each.Value, Value); });
  };
  for (const Stmt *Loop : editableLoopsOf(Kernel)) {
    const LoopTurn &Turn = Turns.emplace_back(Kernel, Memory, *Loop);
    for (const Expr *Value : allIn<Expr>(Turn.body())) {
      const auto *Division = dyn_cast<BinaryOperator>(Value);
      if (Kernel.functionOf(*Value) != Kernel.functionOf(*Loop))
        continue;
      if (!costlyFunctionOf(Kernel, *Value).empty() && !IsTaken(Calls, *Value) &&
          !isOfConstants(Kernel, *cast<CallExpr>(Value)) && canBeLifted(Turn, *Value))
        Calls.push_back({&Turn, Value});
      else if (Division &&
               (Division->getOpcode() == BO_Div || Division->getOpcode() == BO_DivAssign) &&
               !IsTaken(Divisors, *Division->getRHS()) && isWorthAReciprocal(Turn, *Division))
        Divisors.push_back({&Turn, Division->getRHS(), Division});
    }
  }
  addTwinDivisions(Kernel, Divisors);
  const Observed *Seen = Kernel.seen();
  if (Seen && Seen->fillsDram(0.8))
    return;
  if (!Calls.empty())
    Out.add("lift=calls", [&](Draft &Edit) {
      Edit.advise("compute " + llvm::join(lift(Kernel, Calls, Edit), ", ") + " before the loop");
      Edit.promise(1.3);
    });
  if (!Divisors.empty())
    Out.add("lift=divisors", [&](Draft &Edit) {
      const std::string Texts = llvm::join(lift(Kernel, Divisors, Edit), ", ");
      Edit.advise("divide 1 by " + Texts + " before the loop, and multiply by that in it");
      Edit.loosen(FixClass::Rounding);
      Edit.assume("1 divided by " + Texts + " neither overflows nor underflows");
      Edit.promise(Seen && !Seen->isNearNoRoof() ? 1.4 : 1.15);
    });
  offerBlockTable(Kernel, Out);
  if (Out.All.empty() && Kernel.lead())
    throw Refusal("no costly value is the same in every turn, or in every thread of a block");
}

} // namespace gpuopt::transform
