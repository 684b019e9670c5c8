/// Splits a flat index the other way round, so that neighbouring lanes walk along memory.
#include "clang_plugin/transforms/launch/Coverage.h"
#include "clang_plugin/transforms/launch/Reordering.h"
#include "clang_plugin/transforms/launch/Strides.h"

namespace gpuopt::transform {
namespace {

/// All quotients and remainders of one index by one divisor.
struct Split {
  Polynomial Index, Divisor;
  std::vector<const BinaryOperator *> Quotients, Remainders;
};

/// The index runs from zero to below this.
struct Extent {
  Polynomial Value;
  std::string Text; ///< Fit to be an operand.
};

std::vector<Split> splitsIn(const ThreadUse &Threads) {
  const KernelCode &Kernel = Threads.Kernel;
  std::vector<Split> All;
  for (const BinaryOperator *Each : allIn<BinaryOperator>(Kernel.body())) {
    if ((Each->getOpcode() != BO_Div && Each->getOpcode() != BO_Rem) ||
        !Each->getType()->isIntegerType())
      continue;
    const Split Own{polynomialOf(Kernel, *Each->getLHS()), polynomialOf(Kernel, *Each->getRHS())};
    if (Threads.strideAlong(Own.Index, 0) != Polynomial(1) || !termOf(Kernel, Own.Divisor))
      continue;
    const auto Same = llvm::find_if(All, [&](const Split &Other) {
      return Other.Index == Own.Index && Other.Divisor == Own.Divisor;
    });
    Split &Into = Same == All.end() ? All.emplace_back(Own) : *Same;
    (Each->getOpcode() == BO_Div ? Into.Quotients : Into.Remainders).push_back(Each);
  }
  std::erase_if(
      All, [](const Split &Each) { return Each.Quotients.empty() || Each.Remainders.empty(); });
  return All;
}

double scatterBy(const ThreadUse &Threads, const BinaryOperator &Fastest) {
  const Symbol Digit = polynomialOf(Threads.Kernel, Fastest).terms().begin()->first.at(0);
  return scatterOf(Threads, [&](const Polynomial &Offset) { return Offset.strideOf(Digit); });
}

/// Whole over Part, if Part is one product that divides each of its terms.
std::optional<Polynomial> exactQuotient(const Polynomial &Whole, const Polynomial &Part) {
  if (Part.terms().size() != 1)
    return std::nullopt;
  const auto &[Factors, Coefficient] = *Part.terms().begin();
  std::optional<Polynomial> Rest = Whole.over(Coefficient);
  for (const Symbol &Each : Factors)
    Rest = Rest ? Rest->strideOf(Each) : Rest;
  return Rest && *Rest * Part == Whole ? Rest : std::nullopt;
}

class Swapper {
public:
  Swapper(const ThreadUse &Threads, const Split &Digits, Draft &Edit)
      : Threads(Threads), Kernel(Threads.Kernel), Code(Kernel.survey()), Digits(Digits),
        Edit(Edit) {}

  void write() {
    if (Threads.HasHiddenReads || Threads.blocksCooperate() || !Threads.Done.WarpOperations.empty())
      throw Refusal("its threads work together, and the swap would give them other elements");
    const std::string Count = quotientsIn(extent());
    for (const BinaryOperator *Each :
         llvm::concat<const BinaryOperator *const>(Digits.Quotients, Digits.Remainders)) {
      Edit.replace(spanOf(Code, Each->getOperatorLoc()), Each->getOpcode() == BO_Div ? "%" : "/");
      if (!Count.empty())
        Edit.replace(*Each->getRHS(), Count);
    }
    Edit.advise(fmt::format("on line {}, take the column from the remainder and the row from the "
                            "quotient",
                            Kernel.lineOf(*Digits.Quotients.front())));
  }

private:
  /// The places where the index is put to use, other than to be split.
  std::vector<const Expr *> otherUses(const StridedLoop *Loop) const {
    std::vector<const Expr *> All;
    if (Loop)
      llvm::copy_if(Kernel.mentionsOf(*Loop->Counter), std::back_inserter(All),
                    [&](const Expr *Each) {
                      return !contains(*Kernel.parentOf(*Loop->Step.Node), *Each) &&
                             Kernel.useOf(*Each) == Use::Read;
                    });
    else
      for (const IndexUse &Each : Threads.Uses)
        if (hasFactor(Each.Value, {Builtin::ThreadIdx, 0}) ||
            (Digits.Index == gridIndex(0) && hasFactor(Each.Value, {Builtin::BlockIdx, 0})))
          All.push_back(Each.Node);
    std::erase_if(All, [&](const Expr *Each) {
      const auto Holds = [&](const BinaryOperator *Digit) {
        return contains(*Digit->getLHS(), *Each);
      };
      return llvm::any_of(Digits.Quotients, Holds) || llvm::any_of(Digits.Remainders, Holds);
    });
    return All;
  }

  /// The test that Mention is the index in, as the extent that it sets.
  Extent testedBy(const Expr &Mention) const {
    const Stmt *Outer = Kernel.parentOf(Mention);
    while (isa_and_nonnull<CastExpr, ParenExpr>(Outer))
      Outer = Kernel.parentOf(*Outer);
    const auto *Test = dyn_cast_or_null<BinaryOperator>(Outer);
    if (Test && (Test->getOpcode() == BO_LT || Test->getOpcode() == BO_GE) &&
        polynomialOf(Kernel, *Test->getLHS()) == Digits.Index) {
      const Extent Limit{polynomialOf(Kernel, *Test->getRHS()),
                         operandTextOf(Code, *Test->getRHS())};
      if (termOf(Kernel, Limit.Value))
        return Limit;
    }
    throw Refusal(fmt::format("line {} uses the flat index itself", Kernel.lineOf(Mention)));
  }

  Extent extent() {
    const AxisUse &Along = Threads.Axes[0];
    const auto Loop = llvm::find_if(Along.Loops, [&](const StridedLoop &Each) {
      return Digits.Index == Polynomial(Symbol::of(*Each.Counter));
    });
    const bool Strides = Loop != Along.Loops.end();
    const Polynomial First = Strides ? Loop->Start.Value : Digits.Index;
    const bool IsInBlock = First == Polynomial(Symbol::of({Builtin::ThreadIdx, 0}));
    if ((!IsInBlock && First != gridIndex(0)) ||
        (Strides &&
         !(Along.Loops.size() == 1 && Along.SharesOutThreads && Threads.turnsAreIndependent(0))))
      throw Refusal("it is not certain which values the flat index takes");
    std::optional<Extent> Tested;
    for (const Expr *Each : otherUses(Strides ? &*Loop : nullptr)) {
      const Extent Limit = testedBy(*Each);
      if (Tested && Tested->Value != Limit.Value)
        throw Refusal("it compares the flat index with several limits");
      Tested = Limit;
    }
    if (!Tested && IsInBlock && Kernel.fixedBlock())
      return {(*Kernel.fixedBlock())[0], "blockDim.x"};
    if (!Tested)
      throw Refusal("no bounds check says where the flat index ends");
    if (!Strides)
      requireWholeRange(*Tested, IsInBlock);
    return *Tested;
  }

  /// The swap permutes the items, so a launch that took only some of them would now take others.
  void requireWholeRange(const Extent &Tested, bool IsInBlock) {
    const Covering Old = IsInBlock || guardAlong(Threads, 0) != Tested.Value
                             ? Covering{}
                             : coveringOf(Kernel, Tested.Value, 0);
    if (!Old.IsProved && !Old.WasSeen)
      throw Refusal("it is not certain that a launch takes every index below " + Tested.Text);
    if (!Old.IsProved)
      Edit.assume(coveringAssumed(0));
  }

  /// The new divisor. Empty if it is the old one.
  std::string quotientsIn(const Extent &Range) {
    const Expr &Old = *Digits.Quotients.front()->getRHS();
    const std::optional<Polynomial> Count = exactQuotient(Range.Value, Digits.Divisor);
    if (Count == Digits.Divisor)
      return "";
    if (Count && Count->terms().size() == 1)
      if (const auto &[Factors, Coefficient] = *Count->terms().begin();
          Factors.size() == 1 && Coefficient == 1)
        if (const KernelArgument *Given = argumentFor(Kernel, Factors[0]))
          return Given->Name;
    if (!Count) {
      const std::optional<int64_t> Whole = Range.Value.observedValue(Kernel);
      const std::optional<int64_t> Part = Digits.Divisor.observedValue(Kernel);
      if (!Whole || !(Part > 0) || *Whole % *Part != 0)
        throw Refusal(fmt::format("{} may not be a multiple of {}", Range.Text, textOf(Code, Old)));
      Edit.assume(fmt::format("{} is a multiple of {}", Range.Text, textOf(Code, Old)));
    }
    return fmt::format("({} / {})", Range.Text, operandTextOf(Code, Old));
  }

  const ThreadUse &Threads;
  const KernelCode &Kernel;
  const Survey &Code;
  const Split &Digits;
  Draft &Edit;
};

} // namespace

void swapQuotient(const KernelCode &Kernel, Offers &Out) {
  const ThreadUse Threads(Kernel);
  for (const Split &Each : splitsIn(Threads)) {
    const double Before = scatterBy(Threads, *Each.Remainders.front());
    const double After = scatterBy(Threads, *Each.Quotients.front());
    if (After < Before)
      Out.add(fmt::format("line={}", Kernel.lineOf(*Each.Quotients.front())), [&](Draft &Edit) {
        Swapper(Threads, Each, Edit).write();
        noteReordering(Threads, Edit);
        Edit.promise(gainFromScatter(Before, After));
      });
  }
}

} // namespace gpuopt::transform
