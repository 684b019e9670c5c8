#include "clang_plugin/transforms/kit/Polynomial.h"

namespace gpuopt::transform {

Symbol Symbol::of(Builtin Register) { return {.Name = Register.spelling(), .Register = Register}; }

Symbol Symbol::of(const VarDecl &Variable) {
  return {.Name = Variable.getNameAsString() + "@" +
                  std::to_string(Variable.getLocation().getRawEncoding()),
          .Variable = &Variable};
}

Polynomial::Polynomial(int64_t Constant) {
  if (Constant != 0)
    Terms[{}] = Constant;
}

std::optional<int64_t> Polynomial::constant() const {
  if (Terms.empty())
    return 0;
  return Terms.size() == 1 && Terms.begin()->first.empty() ? std::optional(Terms.begin()->second)
                                                           : std::nullopt;
}

bool Polynomial::uses(const Symbol &Factor) const {
  return llvm::any_of(Terms, [&](const auto &Term) {
    return llvm::any_of(Term.first, [&](const Symbol &Each) {
      return Each == Factor || Each.Inside.contains(Factor.Name);
    });
  });
}

std::optional<Polynomial> Polynomial::strideOf(const Symbol &Factor) const {
  const Polynomial Rest = with(Factor, 0);
  Polynomial Stride = with(Factor, 1) - Rest;
  if (Rest.uses(Factor) || Stride.uses(Factor) || Rest + Stride * Polynomial(Factor) != *this)
    return std::nullopt;
  return Stride;
}

Polynomial Polynomial::with(const Symbol &Factor, const Polynomial &Value) const {
  Polynomial Sum;
  for (const auto &[Factors, Coefficient] : Terms) {
    Polynomial Term = Coefficient;
    for (const Symbol &Each : Factors)
      Term = Term * (Each == Factor ? Value : Polynomial(Each));
    Sum = Sum + Term;
  }
  return Sum;
}

std::optional<Polynomial> Polynomial::over(int64_t Divisor) const {
  Polynomial Quotient = *this;
  for (auto &[Factors, Coefficient] : Quotient.Terms) {
    if (Divisor <= 0 || Coefficient % Divisor != 0)
      return std::nullopt;
    Coefficient /= Divisor;
  }
  return Quotient;
}

std::optional<int64_t> Polynomial::observedValue(const KernelCode &Kernel) const {
  uint64_t Sum = 0;
  for (const auto &[Factors, Coefficient] : Terms) {
    uint64_t Term = Coefficient;
    for (const Symbol &Each : Factors) {
      const std::optional<int64_t> Value =
          Each.Node ? Kernel.observedValueOf(*Each.Node) : std::nullopt;
      if (!Value)
        return std::nullopt;
      Term *= *Value;
    }
    Sum += Term;
  }
  return static_cast<int64_t>(Sum);
}

std::string Polynomial::key() const {
  std::string Key;
  for (const auto &[Factors, Coefficient] : Terms) {
    Key += "+" + std::to_string(Coefficient);
    for (const Symbol &Each : Factors)
      Key += "*" + Each.Name;
  }
  return Key;
}

Polynomial operator+(Polynomial Left, const Polynomial &Right) {
  for (const auto &[Factors, Coefficient] : Right.Terms) {
    int64_t &Sum = Left.Terms[Factors];
    Sum = static_cast<int64_t>(static_cast<uint64_t>(Sum) + Coefficient);
    if (Sum == 0)
      Left.Terms.erase(Factors);
  }
  return Left;
}

Polynomial operator*(const Polynomial &Left, const Polynomial &Right) {
  Polynomial Sum;
  for (const auto &[First, FirstCoefficient] : Left.Terms)
    for (const auto &[Second, SecondCoefficient] : Right.Terms) {
      Polynomial::Product Both;
      std::ranges::merge(First, Second, std::back_inserter(Both));
      Polynomial Term;
      Term.Terms[Both] =
          static_cast<int64_t>(static_cast<uint64_t>(FirstCoefficient) * SecondCoefficient);
      Sum = std::move(Sum) + Term;
    }
  return Sum;
}

} // namespace gpuopt::transform
