#include "clang_plugin/transforms/packing/Elements.h"

#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Aliases.h"

namespace gpuopt::transform::packing {

std::optional<int64_t> Element::distanceFrom(const Element &Other) const {
  if (Access->At.Root != Other.Access->At.Root || buffer() != Other.buffer())
    return std::nullopt;
  return (OffsetBytes - Other.OffsetBytes).constant();
}

static const Expr *placeOf(const MemoryAccess &Access) {
  const auto *Call = dyn_cast<CallExpr>(Access.Node);
  if (!Call)
    return Access.Node;
  const auto *Address =
      calleeName(*Call) == "__ldg" ? dyn_cast<UnaryOperator>(&bare(*Call->getArg(0))) : nullptr;
  return Address && Address->getOpcode() == UO_AddrOf ? Address->getSubExpr() : nullptr;
}

std::optional<Element> elementOf(const KernelCode &Kernel, const MemoryAccess &Access) {
  if (Access.Via || Access.At.In != MemorySpace::Global || !Access.At.Root || Access.isVolatile() ||
      !placeOf(Access) || placeOf(Access)->refersToBitField() ||
      !findSpan(Kernel.survey(), Access.Node->getSourceRange()) ||
      !Access.Type.isTriviallyCopyableType(Kernel.context()))
    return std::nullopt;
  const auto *Member = dyn_cast_or_null<MemberExpr>(userOf(Kernel, *Access.Node));
  const CXXRecordDecl *Record = Access.Type->getAsCXXRecordDecl();
  if ((Member && !isa<CXXConversionDecl>(Member->getMemberDecl())) ||
      (Record && !Record->hasDefaultConstructor()))
    return std::nullopt;
  Element Made{&Access, placeOf(Access), Access.At.OffsetBytes.value_or(0),
               Kernel.context().getTypeSizeInChars(Access.Type).getQuantity()};
  if (Access.At.OffsetBytes)
    return Made;
  const auto *Subscript = dyn_cast<ArraySubscriptExpr>(Made.Place->IgnoreParens());
  const VarDecl *Pointer = Subscript ? variableOf(*Subscript->getBase()) : nullptr;
  if (!Pointer)
    return std::nullopt;
  Made.OffsetBytes = Polynomial(Symbol::of(*Pointer)) * WidestBytes +
                     polynomialOf(Kernel, *Subscript->getIdx()) * Made.Bytes;
  return Made;
}

bool looksAligned(const KernelCode &Kernel, const Element &First, const Polynomial &OffsetBytes,
                  int64_t Width) {
  const Observed *Seen = Kernel.seen();
  int64_t Start = 0;
  if (const auto Given =
          std::ranges::find(Kernel.arguments(), First.buffer(), &KernelArgument::Name);
      Seen && Given != Kernel.arguments().end() &&
      Given->Offset + Given->Bytes <= Seen->Arguments.size())
    Start = evaluate(term::argument(Given->Offset, Given->Bytes), {.Arguments = Seen->Arguments});
  for (const auto &[Factors, Coefficient] : OffsetBytes.terms()) {
    int64_t Known = Coefficient % Width;
    bool Varies = false;
    for (const Symbol &Each : Factors) {
      const bool IsSize = Each.Register ? Each.Register->Kind >= Builtin::BlockDim
                                        : Each.Node && Kernel.argumentOf(*Each.Node);
      const std::optional<int64_t> Value =
          Each.Node ? Kernel.observedValueOf(*Each.Node) : std::nullopt;
      Known = Known * (Value.value_or(IsSize ? 0 : 1) % Width) % Width;
      Varies |= !Value;
    }
    if (Varies && Known != 0)
      return false;
    Start += Known;
  }
  return Start % Width == 0;
}

bool isWidened(const KernelCode &Kernel, const Effects &Whole, const Element &Each) {
  return llvm::any_of(Whole.Accesses, [&](const MemoryAccess &Other) {
    return Other.At.Root == Each.Access->At.Root && Other.At.Name == Each.buffer() &&
           !Other.Type->isIncompleteType() &&
           Kernel.context().getTypeAlignInChars(Other.Type).getQuantity() >
               Kernel.context().getTypeAlignInChars(Each.Access->Type).getQuantity() &&
           Other.Type->isRecordType();
  });
}

bool canAssumeApart(const KernelCode &Kernel, const Address &First, const Address &Second,
                    std::vector<std::string> &Assumed) {
  if (!mayAlias(First, Second))
    return true;
  if (!First.Root || !Second.Root || First.Name == Second.Name ||
      lineThatAliases(Kernel, First.Root, Second.Root))
    return false;
  const Observed *Seen = Kernel.seen();
  if (Seen && Seen->BufferBytes.contains(First.Name) && Seen->BufferBytes.contains(Second.Name) &&
      !wereDisjoint(Kernel, First, Second))
    return false;
  const auto [Earlier, Later] = std::minmax(First.Name, Second.Name);
  Assumed.push_back(Earlier + " and " + Later + " never overlap");
  return true;
}

} // namespace gpuopt::transform::packing
