/// Gives integer divisions a quick path for the divisors that a run showed: see
/// docs/transforms/specialise-divisors.md.
#include "clang_plugin/transforms/kit/Polynomial.h"
#include "clang_plugin/transforms/math/MathSites.h"
#include "clang_plugin/transforms/math/NestedEdit.h"

#include <bit>

namespace gpuopt::transform {
namespace {

// The first two test the dividend's sign in the result's type, since an unsigned divisor makes a
// negative dividend a large positive one.
constexpr const char *Quotient = R"(// a / d, by a shift where d is a power of two.
template <class A, class D> $ inline auto @(A a, D d) -> decltype(a / d) {
if (d < 1 || (d & (d - 1)) != 0) return a / d;
return (a + (decltype(a / d)(a) > 0 ? 0 : d - 1)) >> __popcll(d - 1);
})";

constexpr const char *Remainder = R"(// a % d, by a mask where d is a power of two.
template <class A, class D> $ inline auto @(A a, D d) -> decltype(a % d) {
if (d < 1 || (d & (d - 1)) != 0) return a % d;
const auto low = a & (d - 1);
return decltype(a % d)(a) < 1 && low != 0 ? low - d : low;
})";

constexpr const char *Index = R"(// i % n for an index, by a mask where n is a power of two.
$ inline int @(unsigned i, unsigned n) {
return (n & (n - 1)) != 0 ? i % n : i & (n - 1);
})";

constexpr const char *Wrapped = R"(// a % d, without a division where a lies between 0 and 2 * d.
template <class T> $ inline T @(T a, T d) {
if (d > 0 && a >= d) a -= d;
return a == 0 || (a > 0 && a < d) ? a : a % d;
})";

struct Division {
  const BinaryOperator *Node = nullptr;
  Span Bytes;
  std::optional<int64_t> Divisor; ///< In the run.

  bool isRemainder() const { return Node->getOpcode() == BO_Rem; }
  bool isByPowerOfTwo() const {
    return Divisor > 0 && std::has_single_bit(static_cast<uint64_t>(*Divisor));
  }
};

/// In a helper, that at its first call.
std::optional<int64_t> observedDivisorOf(const KernelCode &Kernel, const Expr &Divisor) {
  if (const std::optional<int64_t> Value = Kernel.observedValueOf(Divisor))
    return Value;
  for (const CallExpr *Call : Kernel.all<CallExpr>())
    if (const CallFrame Frame = frameOf(*Call, nullptr); Frame.Callee == Kernel.functionOf(Divisor))
      return polynomialOf(Kernel, Divisor, &Frame).observedValue(Kernel);
  return std::nullopt;
}

/// True if it lies in a helper that tests its divisor, and so is the slow path of a quick one.
bool isFallback(const KernelCode &Kernel, const BinaryOperator &Node) {
  const FunctionDecl &Owner = *Kernel.functionOf(Node);
  const VarDecl *Divisor = variableOf(*Node.getRHS());
  return &Owner != &Kernel.function() && Divisor && isa<ParmVarDecl>(Divisor) &&
         llvm::any_of(allIn<BinaryOperator>(*Owner.getBody()), [&](const BinaryOperator *Test) {
           return Test->isRelationalOp() && variableOf(*Test->getLHS()) == Divisor &&
                  constantOf(*Test->getRHS(), Kernel.context());
         });
}

/// Inner ones come first.
std::vector<Division> divisionsOf(const KernelCode &Kernel) {
  std::vector<Division> All;
  for (const BinaryOperator *Node : Kernel.all<BinaryOperator>()) {
    if ((Node->getOpcode() != BO_Div && Node->getOpcode() != BO_Rem) ||
        !Node->getType()->isIntegerType() || polynomialOf(Kernel, *Node->getRHS()).constant() ||
        runsOnHost(*Kernel.functionOf(*Node)) || isFallback(Kernel, *Node))
      continue;
    const QualType Divisor = bare(*Node->getRHS()).getType();
    const std::optional<Span> Bytes = findSpan(Kernel.survey(), Node->getSourceRange());
    if (Bytes && Divisor->isIntegerType() && !Divisor->isEnumeralType() &&
        !llvm::is_contained(llvm::map_range(All, std::mem_fn(&Division::Bytes)), *Bytes))
      All.push_back({Node, *Bytes, observedDivisorOf(Kernel, *Node->getRHS())});
  }
  std::ranges::stable_sort(All, {},
                           [](const Division &Each) { return Each.Bytes.End - Each.Bytes.Begin; });
  return All;
}

/// True for a remainder such as `(x + 1) % n` or `(x + dx + n) % n`, which wraps a neighbour round.
bool wrapsAround(const KernelCode &Kernel, const Division &Each) {
  const auto *Sum = dyn_cast<BinaryOperator>(&bare(*Each.Node->getLHS()));
  return Each.isRemainder() && Each.Divisor && Sum && Sum->isAdditiveOp() &&
         Kernel.context().hasSameUnqualifiedType(Sum->getType(),
                                                 bare(*Each.Node->getRHS()).getType()) &&
         llvm::all_of(allIn<BinaryOperator>(*Sum),
                      [](const BinaryOperator *Part) { return Part->isAdditiveOp(); });
}

/// True for `a[i % n]` with a signed `i`, whose sign costs as much again as the mask.
bool isSignedIndex(const KernelCode &Kernel, const Division &Each) {
  return Each.isRemainder() && Each.isByPowerOfTwo() &&
         Kernel.context().hasSameUnqualifiedType(Each.Node->getType(), Kernel.context().IntTy) &&
         llvm::any_of(Kernel.all<ArraySubscriptExpr>(), [&](const ArraySubscriptExpr *Element) {
           return &bare(*Element->getIdx()) == Each.Node;
         });
}

enum class Way : uint8_t { Masks, Wrap, Indices };

void write(const KernelCode &Kernel, const std::vector<Division> &All, Way How, Draft &Into) {
  NestedEdit Edit(Kernel, Into);
  std::vector<std::string> Masked;
  std::vector<std::string> Subtracted;
  bool InLoop = false;
  for (const Division &Each : All) {
    const bool IsWrapped = How == Way::Wrap && wrapsAround(Kernel, Each);
    if (!IsWrapped && !Each.isByPowerOfTwo())
      continue;
    Edit.attempt([&] {
      const std::string Divisor = Edit.argument(*Each.Node->getRHS());
      const std::string Dividend = Edit.argument(*Each.Node->getLHS());
      const bool IsIndex = How == Way::Indices && isSignedIndex(Kernel, Each);
      if (IsIndex)
        Into.assume(Divisor + " and the indices that are taken modulo it are not negative");
      const FunctionDecl &Owner = *Kernel.functionOf(*Each.Node);
      const std::string Helper = IsWrapped ? Edit.needHelper(Owner, false, "wrapAround", Wrapped)
                                 : IsIndex ? Edit.needHelper(Owner, false, "wrapIndex", Index)
                                 : Each.isRemainder()
                                     ? Edit.needHelper(Owner, false, "quickRemainder", Remainder)
                                     : Edit.needHelper(Owner, false, "quickQuotient", Quotient);
      Edit.replace(*Each.Node, fmt::format("{}({}, {})", Helper, Dividend, Divisor));
      (IsWrapped ? Subtracted : Masked).push_back(Divisor);
      InLoop |= !Kernel.loopsAround(*Each.Node).empty();
      return true;
    });
  }
  Edit.finish();
  std::vector<std::string> Changes;
  if (!Masked.empty())
    Changes.push_back("use masks and shifts where a divisor is a power of two, as for " +
                      listedOnce(Masked));
  if (!Subtracted.empty())
    Changes.push_back("wrap indices round " + listedOnce(Subtracted) + " by a subtraction");
  Into.advise(llvm::join(Changes, ", and "));
  Into.promise(Kernel.lead() ? 1.3 : InLoop ? 1.1 : 1.04);
}

} // namespace

void specialiseDivisors(const KernelCode &Kernel, Offers &Out) {
  if (!Kernel.seen() && Kernel.lead())
    throw Refusal("only a run shows which divisors are worth a quick path");
  if (!Kernel.seen() || (!Kernel.lead() && fillsMemoryBus(Kernel)))
    return;
  const std::vector<Division> All = divisionsOf(Kernel);
  if (llvm::any_of(All, std::mem_fn(&Division::isByPowerOfTwo)))
    Out.add("way=masks", [&](Draft &Edit) { write(Kernel, All, Way::Masks, Edit); });
  if (llvm::any_of(All, [&](const Division &Each) { return isSignedIndex(Kernel, Each); }))
    Out.add("way=indices", [&](Draft &Edit) { write(Kernel, All, Way::Indices, Edit); });
  if (llvm::any_of(All, [&](const Division &Each) { return wrapsAround(Kernel, Each); }))
    Out.add("way=wrap", [&](Draft &Edit) { write(Kernel, All, Way::Wrap, Edit); });
  if (Out.All.empty() && Kernel.lead())
    throw Refusal("no divisor was a power of two in the run");
}

} // namespace gpuopt::transform
