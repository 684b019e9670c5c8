#include "analyzers/Ranges.h"

#include <cmath>
#include <map>

namespace gpuopt {
namespace {

struct Range {
  double Least = -INFINITY;
  double Most = INFINITY;

  bool isConstant() const { return Least == Most; }
};

class RangeFinder {
public:
  explicit RangeFinder(const Facts &Kernel) : Kernel(Kernel) {}

  Range of(ExprId Id) {
    if (const auto [Entry, IsNew] = Known.try_emplace(Id); !IsNew)
      return Entry->second;
    const Range Found = compute(Kernel.Exprs.at(Id));
    return Known[Id] = Found;
  }

private:
  Range compute(const Expr &Node) {
    if (Node.Kind == Op::Constant)
      return {static_cast<double>(Node.Value), static_cast<double>(Node.Value)};
    if (Node.Kind == Op::Start)
      return {0, 0};
    // The kinds before Add are inputs, not arithmetic.
    if (Node.Kind < Op::Add || Node.Kind == Op::LaneId)
      return {};
    const Range First = of(Node.Operands.front());
    const Range Last = of(Node.Operands.back());
    switch (Node.Kind) {
    case Op::Add:
      return {First.Least + Last.Least, First.Most + Last.Most};
    case Op::Mul:
      return First.isConstant()  ? scaled(Last, First.Least)
             : Last.isConstant() ? scaled(First, Last.Least)
                                 : Range{};
    case Op::LShr:
    case Op::AShr:
      return Last.isConstant() ? scaled(First, std::exp2(-Last.Least)) : Range{};
    case Op::SDiv:
    case Op::UDiv:
      return Last.isConstant() && Last.Least > 0 ? scaled(First, 1 / Last.Least) : Range{};
    case Op::And:
    case Op::URem:
    case Op::SRem:
    case Op::UMin:
      return Last.Least >= 0 ? Range{0, Last.Most} : Range{};
    case Op::SMin: // An index that is clamped from above is not negative either.
      return {std::min(std::max(First.Least, 0.0), std::max(Last.Least, 0.0)),
              std::min(First.Most, Last.Most)};
    case Op::SMax:
      return {std::max(First.Least, Last.Least), std::max(First.Most, Last.Most)};
    case Op::Select:
      return {std::min(of(Node.Operands[1]).Least, Last.Least),
              std::max(of(Node.Operands[1]).Most, Last.Most)};
    case Op::ZExt:
    case Op::Resize: {
      const double Values = std::exp2(Kernel.Exprs[Node.Operands[0]].Bits);
      return First.Most - First.Least < Values ? First : Range{0, Values - 1};
    }
    default:
      return {};
    }
  }

  static Range scaled(const Range &Values, double By) {
    return By > 0 ? Range{Values.Least * By, Values.Most * By} : Range{};
  }

  const Facts &Kernel;
  std::map<ExprId, Range> Known;
};

} // namespace

std::optional<double> spanOf(const Facts &Kernel, ExprId Id) {
  const Range Values = RangeFinder(Kernel).of(Id);
  const double Span = Values.Most - Values.Least;
  return std::isfinite(Span) ? std::optional(Span) : std::nullopt;
}

} // namespace gpuopt
