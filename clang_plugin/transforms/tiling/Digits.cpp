#include "clang_plugin/transforms/tiling/Digits.h"

#include "clang_plugin/transforms/launch/Coverage.h"

namespace gpuopt::transform::tiling {
namespace {

/// `number % High / Low`.
struct Range {
  Polynomial Low = 1;
  std::optional<Polynomial> High;

  bool operator==(const Range &) const = default;
};

/// Of two single products. Absent if there is a remainder.
std::optional<Polynomial> quotientOf(const Polynomial &Dividend, const Polynomial &Divisor) {
  auto [Factors, Coefficient] = std::pair<Polynomial::Product, int64_t>(*Dividend.terms().begin());
  const auto &[Removed, Scale] = *Divisor.terms().begin();
  for (const Symbol &Each : Removed) {
    const auto Found = llvm::find(Factors, Each);
    if (Found == Factors.end())
      return std::nullopt;
    Factors.erase(Found);
  }
  Polynomial Rest = Coefficient;
  for (const Symbol &Each : Factors)
    Rest = Rest * Polynomial(Each);
  return Rest.over(Scale);
}

class Reader {
public:
  Reader(const KernelCode &Kernel, const Polynomial &Number) : Kernel(Kernel), Number(Number) {}

  std::optional<Range> rangeOf(const Expr &Value) const {
    if (!Value.getType()->isIntegerType() || Value.HasSideEffects(Kernel.context(), false))
      return std::nullopt;
    if (polynomialOf(Kernel, Value) == Number)
      return Range{};
    if (const VarDecl *Variable = variableOf(Value)) {
      const Expr *Sole = Kernel.soleValueOf(*Variable);
      return Sole && polynomialOf(Kernel, *Sole) == polynomialOf(Kernel, Value) ? rangeOf(*Sole)
                                                                                : std::nullopt;
    }
    const auto *Both = dyn_cast<BinaryOperator>(&bare(Value));
    const std::optional<Range> Whole = Both ? rangeOf(*Both->getLHS()) : std::nullopt;
    if (!Whole)
      return std::nullopt;
    if (Both->getOpcode() == BO_Sub)
      return remainderOf(*Whole, *Both->getRHS());
    const std::optional<Polynomial> Cut = cutOf(*Whole, *Both->getRHS());
    if (Cut && Both->getOpcode() == BO_Div)
      return Range{*Cut, Whole->High};
    return Cut && Both->getOpcode() == BO_Rem ? std::optional(Range{Whole->Low, Cut})
                                              : std::nullopt;
  }

private:
  /// Where a division by Divisor cuts Whole in two.
  std::optional<Polynomial> cutOf(const Range &Whole, const Expr &Divisor) const {
    const Polynomial Size = polynomialOf(Kernel, Divisor);
    if (Size.terms().size() != 1 || Size.terms().begin()->second <= 0 ||
        !llvm::all_of(Size.terms().begin()->first,
                      [&](const Symbol &Each) { return argumentFor(Kernel, Each) != nullptr; }))
      return std::nullopt;
    const Polynomial Cut = Whole.Low * Size;
    return !Whole.High || quotientOf(*Whole.High, Cut) ? std::optional(Cut) : std::nullopt;
  }

  /// For `whole - whole / n * n`.
  std::optional<Range> remainderOf(const Range &Whole, const Expr &Taken) const {
    const auto *Product = dyn_cast<BinaryOperator>(&bare(Taken));
    if (!Product || Product->getOpcode() != BO_Mul)
      return std::nullopt;
    for (const auto &[Quotient, Divisor] :
         {std::pair(Product->getLHS(), Product->getRHS()), {Product->getRHS(), Product->getLHS()}})
      if (const std::optional<Polynomial> Cut = cutOf(Whole, *Divisor);
          Cut && rangeOf(*Quotient) == Range{*Cut, Whole.High})
        return Range{Whole.Low, Cut};
    return std::nullopt;
  }

  const KernelCode &Kernel;
  const Polynomial &Number;
};

using Found = std::vector<std::pair<const BinaryOperator *, Range>>;

/// The size of the narrowest digit that starts at Low. Absent if none has an end.
std::optional<Polynomial> sizeAt(const Found &All, const Polynomial &Low) {
  std::optional<Polynomial> High;
  for (const auto &[Node, Own] : All)
    if (Own.Low == Low && Own.High && (!High || quotientOf(*High, *Own.High)))
      High = Own.High;
  return High ? quotientOf(*High, Low) : std::nullopt;
}

} // namespace

bool Digits::covers(const Stmt &Part) const {
  const auto Holds = [&](const Expr *Place) { return contains(*Place, Part); };
  return llvm::any_of(Places[0], Holds) || llvm::any_of(Places[1], Holds) ||
         llvm::any_of(llvm::make_first_range(LayerPlaces), Holds);
}

std::optional<Digits> digitsOf(const KernelCode &Kernel, const Polynomial &Number) {
  const Reader Read(Kernel, Number);
  Found All;
  for (const BinaryOperator *Each : allIn<BinaryOperator>(Kernel.body()))
    if (const std::optional<Range> Own = Read.rangeOf(*Each); Own && Own != Range{})
      All.emplace_back(Each, *Own);
  const std::optional<Polynomial> Columns = sizeAt(All, 1);
  if (!Columns)
    return std::nullopt;
  Digits Made{.Columns = *Columns, .Rows = sizeAt(All, *Columns)};
  const std::optional<Polynomial> Plane =
      Made.Rows ? std::optional(*Made.Rows * *Columns) : std::nullopt;
  for (const auto &[Node, Own] : All) {
    if (Node->getOpcode() != BO_Sub)
      Made.Divisors.push_back(Node->getRHS());
    if (Made.covers(*Node))
      continue;
    if (Own == Range{1, Columns})
      Made.Places[0].push_back(Node);
    else if (Own == Range{*Columns, Plane})
      Made.Places[1].push_back(Node);
    else if (const auto Layers = Plane && !Own.High ? quotientOf(Own.Low, *Plane) : std::nullopt)
      Made.LayerPlaces.emplace_back(Node, *Layers);
  }
  return Made.Places[0].empty() || Made.Places[1].empty() ? std::nullopt : std::optional(Made);
}

std::string sizeTextOf(const KernelCode &Kernel, const Polynomial &Size) {
  const auto &[Factors, Coefficient] = *Size.terms().begin();
  std::vector<std::string> Texts;
  if (Coefficient != 1 || Factors.empty())
    Texts.push_back(std::to_string(Coefficient));
  for (const Symbol &Each : Factors)
    Texts.push_back(argumentFor(Kernel, Each)->Name);
  return Texts.size() == 1 ? Texts[0] : "(" + llvm::join(Texts, " * ") + ")";
}

} // namespace gpuopt::transform::tiling
