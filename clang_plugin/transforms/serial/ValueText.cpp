#include "clang_plugin/transforms/serial/ValueText.h"

#include <clang/AST/TypeLoc.h>
#include <fmt/core.h>

namespace gpuopt::transform::serial {
namespace {

/// The variable or member that an element is reached from, through subscripts, `*` and `+`.
const DeclaratorDecl *baseOf(const Expr &Place) {
  const Expr &Node = bare(Place);
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&Node))
    return baseOf(*Element->getBase());
  if (const auto *One = dyn_cast<UnaryOperator>(&Node))
    return baseOf(*One->getSubExpr());
  if (const auto *Both = dyn_cast<BinaryOperator>(&Node))
    return baseOf(*Both->getLHS());
  if (const auto *Call = dyn_cast<CallExpr>(&Node); Call && Call->getNumArgs() > 0)
    return baseOf(*Call->getArg(0));
  if (const auto *Member = dyn_cast<MemberExpr>(&Node))
    return dyn_cast<FieldDecl>(Member->getMemberDecl());
  return variableOf(Node);
}

} // namespace

std::string
textWithDefinitions(const KernelCode &Kernel, const Expr &Value, const Copy &Changes,
                    llvm::function_ref<const Expr *(const DeclRefExpr &)> DefinitionOf) {
  Copy Written = Changes;
  for (const DeclRefExpr *Mention : allIn<DeclRefExpr>(Value)) {
    const Expr *Definition = DefinitionOf(*Mention);
    if (!Definition)
      continue;
    std::string Text = textWithDefinitions(Kernel, *Definition, Changes, DefinitionOf);
    const Expr &Unconverted = *Definition->IgnoreImplicit();
    const Stmt *User = Kernel.parentOf(*Mention);
    while (isa<ImplicitCastExpr>(User))
      User = Kernel.parentOf(*User);
    const auto *Element = dyn_cast<ArraySubscriptExpr>(User);
    const bool StandsAlone = (Element && Element->getRHS()->IgnoreImplicit() == Mention) ||
                             (isa<CallExpr>(User) && !isa<CXXOperatorCallExpr>(User) &&
                              !Mention->getBeginLoc().isMacroID());
    if (!Mention->getType()->isPointerType() &&
        !Kernel.context().hasSameUnqualifiedType(Unconverted.getType(), Mention->getType()))
      Text = fmt::format("static_cast<{}>({})", typeTextOf(Kernel.survey(), *variableOf(*Mention)),
                         Text);
    else if (!StandsAlone &&
             !isa<DeclRefExpr, ArraySubscriptExpr, MemberExpr, ParenExpr, IntegerLiteral>(
                 Unconverted))
      Text = "(" + Text + ")";
    Written.replace(*Mention, Text);
  }
  return Written.text(Value);
}

bool areWrittenAlike(const KernelCode &Kernel, const Expr &First, const Expr &Second) {
  llvm::FoldingSetNodeID One;
  llvm::FoldingSetNodeID Other;
  First.Profile(One, Kernel.context(), /*Canonical=*/true);
  Second.Profile(Other, Kernel.context(), /*Canonical=*/true);
  return One == Other;
}

std::string valueTypeTextOf(const KernelCode &Kernel, const Expr &Value) {
  const DeclaratorDecl *Base = baseOf(Value);
  // The type of a template's member is spelled in names that only the template knows.
  const auto *Field = dyn_cast_or_null<FieldDecl>(Base);
  if (Base && Base->getTypeSourceInfo() && !Base->getType()->getContainedAutoType() &&
      !(Field && cast<CXXRecordDecl>(Field->getParent())->getTemplateInstantiationPattern()))
    for (TypeLoc Part = Base->getTypeSourceInfo()->getTypeLoc(); Part; Part = Part.getNextTypeLoc())
      if (Kernel.context().hasSameUnqualifiedType(Part.getType(), Value.getType()) &&
          !Part.getType()->isPointerType() && (!Field || Part.getType()->isBuiltinType()))
        if (const std::optional<Span> Bytes =
                findSpan(Kernel.survey(), Part.getUnqualifiedLoc().getSourceRange());
            Bytes && !StringRef(textOf(Kernel.survey(), *Bytes)).contains("const "))
          return textOf(Kernel.survey(), *Bytes);
  PrintingPolicy Policy = Kernel.context().getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  return Value.getType().getCanonicalType().getUnqualifiedType().getAsString(Policy);
}

std::string bufferNameOf(const MemoryAccess &Access) {
  const DeclaratorDecl *Base = baseOf(*Access.Node);
  Base = Base ? Base : Access.At.Root;
  const StringRef Name = Base ? Base->getName().trim('_') : "";
  return Name.empty() ? "element" : Name.str();
}

} // namespace gpuopt::transform::serial
