#include "clang_plugin/transforms/kit/launch/Formula.h"

#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Spelling.h"

#include <fmt/core.h>

#include <numeric>

namespace gpuopt::transform {
namespace {

constexpr std::array<std::pair<Formula::Form, LaunchTerm::Form>, 7> Operations{{
    {Formula::Add, LaunchTerm::Add},
    {Formula::Subtract, LaunchTerm::Subtract},
    {Formula::Multiply, LaunchTerm::Multiply},
    {Formula::Divide, LaunchTerm::Divide},
    {Formula::DivideUp, LaunchTerm::DivideUp},
    {Formula::Min, LaunchTerm::Min},
    {Formula::Max, LaunchTerm::Max},
}};

/// A count of blocks that is scaled by no more than this stays within 32 bits on any real launch.
constexpr int64_t HarmlessFactor = 16;

Formula node(Formula::Form Kind, const Formula &Left, const Formula &Right) {
  return {.Kind = Kind, .Operands = {Left, Right}};
}

struct Factors {
  int64_t Number = 1;
  std::vector<Formula> Others;

  explicit Factors(const Formula &Whole) { add(Whole); }

  void add(const Formula &Part) {
    if (Part.Kind == Formula::Multiply)
      llvm::for_each(Part.Operands, [&](const Formula &Each) { add(Each); });
    else if (Part.Kind == Formula::Number)
      Number = term::times(term::number(Number), term::number(Part.Value)).Value;
    else
      Others.push_back(Part);
  }

  Formula product() const {
    Formula Whole = Formula::number(1);
    for (const Formula &Each : Others)
      Whole = Formula::of(Formula::Multiply, Whole, Each);
    return Formula::of(Formula::Multiply, Whole, Formula::number(Number));
  }
};

Formula product(const Formula &Left, const Formula &Right) {
  if (Left.Kind == Formula::Number)
    return product(Right, Left);
  if (Right.is(1))
    return Left;
  if (Right.Kind == Formula::Number && Left.Kind == Formula::Multiply)
    for (unsigned Side = 0; Side < 2; ++Side)
      if (Left.Operands[Side].Kind == Formula::Number)
        return Formula::of(Formula::Multiply, Left.Operands[1 - Side],
                           Formula::of(Formula::Multiply, Left.Operands[Side], Right));
  return node(Formula::Multiply, Left, Right);
}

Formula quotient(Formula::Form Kind, const Formula &Left, const Formula &Right) {
  if (Right.is(1))
    return Left;
  if (Left.Kind == Kind)
    return Left.over(Formula::of(Formula::Multiply, Left.Operands[1], Right));
  Factors Above(Left), Below(Right);
  // What the source multiplies stays as it is written, unless the whole divisor cancels.
  const int64_t Common = std::max<int64_t>(std::gcd(Above.Number, Below.Number), 1);
  Above.Number /= Common;
  Below.Number /= Common;
  const size_t Cancelled = std::erase_if(Below.Others, [&](const Formula &Factor) {
    const auto Same =
        llvm::find_if(Above.Others, [&](const Formula &Each) { return Each.isSameAs(Factor); });
    return Same != Above.Others.end() && (Above.Others.erase(Same), true);
  });
  if ((Common == 1 && Cancelled == 0) || (!Left.Text.empty() && !Below.product().is(1)))
    return node(Kind, Left, Right);
  return Formula::of(Kind, Above.product(), Below.product());
}

Formula extreme(Formula::Form Kind, const Formula &Left, const Formula &Right) {
  if (Left.isSameAs(Right))
    return Left;
  if (Left.Kind == Formula::Number)
    return extreme(Kind, Right, Left);
  if (Left.Kind == Kind && Right.Kind == Formula::Number)
    for (unsigned Side = 0; Side < 2; ++Side)
      if (Left.Operands[Side].Kind == Formula::Number)
        return Formula::of(Kind, Left.Operands[1 - Side],
                           Formula::of(Kind, Left.Operands[Side], Right));
  return node(Kind, Left, Right);
}

/// Part, computed in a type in which a new product or difference cannot wrap round.
Formula widened(Formula Part) {
  const bool MayWrap =
      Part.Kind == Formula::Subtract ||
      (Part.Kind == Formula::Multiply &&
       (Part.Operands[1].Kind != Formula::Number || Part.Operands[1].Value > HarmlessFactor));
  if (!Part.Text.empty() || !MayWrap || Part.expanded().Kind == Formula::Number)
    return Part;
  const std::string Cast = Part.Kind == Formula::Subtract ? "(long long)" : "(size_t)";
  Formula &First = Part.Operands[0];
  if (!First.source().starts_with(Cast))
    First = {.Kind = Formula::Leaf, .Text = Cast + First.source(Formula::Operand)};
  return Part;
}

std::pair<std::string, Formula::Binding> roundedUp(const Formula &Whole) {
  const Formula &Divisor = Whole.Operands[1];
  const std::string Below = Divisor.source(Formula::Operand);
  if (!Whole.Before.empty())
    return {Whole.Before + Below + Whole.After, Formula::Operand};
  const std::string Above = widened(Whole.Operands[0]).source(Formula::Sum);
  if (Whole.IsNeverZero)
    return {fmt::format("({} - 1) / {} + 1", Above, Below), Formula::Sum};
  const std::string Padding = Divisor.Kind == Formula::Number
                                  ? std::to_string(Divisor.Value - 1)
                                  : Divisor.source(Formula::Product) + " - 1";
  return {fmt::format("({} + {}) / {}", Above, Padding, Below), Formula::Product};
}

std::pair<std::string, Formula::Binding> spelled(const Formula &Whole) {
  using enum Formula::Form;
  using enum Formula::Binding;
  if (!Whole.Text.empty())
    return {Whole.Text, Whole.Binds};
  if (Whole.Kind == Number)
    return {std::to_string(Whole.Value), Whole.Value < 0 ? Loose : Operand};
  if (Whole.Kind == Leaf)
    throw Refusal("a part of its launch is written inside a macro's definition");
  const Formula &Left = Whole.Operands[0];
  const Formula &Right = Whole.Operands[1];
  switch (Whole.Kind) {
  case Add:
  case Subtract:
    return {Left.source(Sum) + (Whole.Kind == Add ? " + " : " - ") + Right.source(Product), Sum};
  case Multiply:
    return {Left.source(Product) + " * " + Right.source(Operand), Product};
  case Divide:
    return {widened(Left).source(Product) + " / " + Right.source(Operand), Product};
  case DivideUp:
    return roundedUp(Whole);
  default:
    return {fmt::format("std::{}<long long>({}, {})", Whole.Kind == Min ? "min" : "max",
                        widened(Left).source(), widened(Right).source()),
            Operand};
  }
}

} // namespace

LaunchTerm::Form operationOf(Formula::Form Kind) {
  return llvm::find_if(Operations, [&](auto Each) { return Each.first == Kind; })->second;
}

Formula Formula::of(Form Kind, const Formula &Left, const Formula &Right) {
  if (Left.Kind == Number && Right.Kind == Number)
    return number(
        term::binary(operationOf(Kind), term::number(Left.Value), term::number(Right.Value)).Value);
  switch (Kind) {
  case Add:
  case Subtract:
    if (Right.is(0))
      return Left;
    return Kind == Add && Left.is(0) ? Right : node(Kind, Left, Right);
  case Multiply:
    return product(Left, Right);
  case Divide:
  case DivideUp:
    return quotient(Kind, Left, Right);
  default:
    return extreme(Kind, Left, Right);
  }
}

Formula Formula::over(const Formula &Divisor) const {
  Formula Made = of(Kind, Operands[0], Divisor);
  if (Made.Kind == Kind && Made.Operands[0].isSameAs(Operands[0])) {
    Made.IsNeverZero = IsNeverZero;
    Made.Before = Before;
    Made.After = After;
  }
  return Made;
}

Formula Formula::with(llvm::function_ref<std::optional<Formula>(const Formula &)> Replace) const {
  if (Operands.empty())
    return Kind == Leaf ? Replace(*this).value_or(*this) : *this;
  std::array<bool, 2> Changed{};
  std::vector<Formula> Parts;
  for (unsigned Side = 0; Side < 2; ++Side)
    Parts.push_back(Operands[Side].with([&](const Formula &Each) {
      std::optional<Formula> Other = Replace(Each);
      Changed[Side] |= Other.has_value();
      return Other;
    }));
  if (!Changed[0] && !Changed[1])
    return *this;
  if (Kind != DivideUp)
    return of(Kind, Parts[0], Parts[1]);
  Formula Same = *this;
  Same.Operands[0] = Parts[0];
  if (Changed[0])
    Same.Before = Same.After = "";
  return Same.over(Parts[1]);
}

Formula Formula::expanded() const {
  if (Kind == Leaf && Constant)
    return number(*Constant);
  if (Kind == Leaf && Definition)
    return Definition->expanded();
  if (Operands.empty())
    return *this;
  const Formula Right = Operands[1].expanded();
  if ((Kind == Divide || Kind == DivideUp) && Right.Kind == Number && Right.Value <= 0)
    return *this;
  return of(Kind, Operands[0].expanded(), Right);
}

bool Formula::hasLeaf(llvm::function_ref<bool(const Formula &)> Matches) const {
  return Kind == Leaf
             ? Matches(*this)
             : llvm::any_of(Operands, [&](const Formula &Each) { return Each.hasLeaf(Matches); });
}

Polynomial Formula::polynomial() const {
  if (Kind == Number)
    return Value;
  if (Kind == Leaf)
    return Polynomial(Symbol{.Name = Key});
  const Polynomial Left = Operands[0].polynomial();
  const Polynomial Right = Operands[1].polynomial();
  if (Kind == Add || Kind == Subtract)
    return Kind == Add ? Left + Right : Left - Right;
  if (Kind == Multiply)
    return Left * Right;
  return Polynomial(
      Symbol{.Name = fmt::format("{}({},{})", static_cast<int>(Kind), Left.key(), Right.key())});
}

std::string Formula::source(Binding Needed) const {
  const auto [Words, Strength] = spelled(*this);
  return Strength < Needed ? "(" + Words + ")" : Words;
}

Formula formulaOf(const LaunchTerm &Term, llvm::function_ref<Formula(const LaunchTerm &)> Old) {
  if (Term.Kind == LaunchTerm::Number)
    return Formula::number(Term.Value);
  const auto Same = llvm::find_if(Operations, [&](auto Each) { return Each.second == Term.Kind; });
  if (Same == Operations.end())
    return Old(Term);
  return Formula::of(Same->first, formulaOf(Term.Operands.at(0), Old),
                     formulaOf(Term.Operands.at(1), Old));
}

} // namespace gpuopt::transform
