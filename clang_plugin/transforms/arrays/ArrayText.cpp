#include "clang_plugin/transforms/arrays/ArrayText.h"

#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

const Stmt *userOf(const KernelCode &Kernel, const Stmt &Part) {
  const Stmt *Above = Kernel.parentOf(Part);
  while (isa_and_nonnull<ParenExpr, ImplicitCastExpr>(Above))
    Above = Kernel.parentOf(*Above);
  return Above;
}

bool isTargetOfAtomic(const KernelCode &Kernel, const Expr &Element) {
  const auto *Address = dyn_cast_or_null<UnaryOperator>(userOf(Kernel, Element));
  const auto *Call = Address ? dyn_cast_or_null<CallExpr>(userOf(Kernel, *Address)) : nullptr;
  return Call && StringRef(calleeName(*Call)).starts_with("atomic") &&
         Kernel.survey().sources().isInSystemHeader(Call->getDirectCallee()->getLocation());
}

/// True if the lvalue, or a reference that is bound to it, is cast to another type or has its
/// address taken. It may then stand for more than itself.
bool isReinterpreted(const KernelCode &Kernel, const Expr &Place, unsigned Depth = 0) {
  constexpr unsigned MostReferences = 16;
  const auto Through = [&](const VarDecl &Name) {
    return Name.getType()->isReferenceType() &&
           (Depth == MostReferences ||
            llvm::any_of(Kernel.mentionsOf(Name), [&](const DeclRefExpr *Mention) {
              return isReinterpreted(Kernel, *Mention, Depth + 1);
            }));
  };
  const Stmt *Above = Kernel.parentOf(Place);
  if (const auto *Cast = dyn_cast_or_null<CastExpr>(Above);
      Cast && Cast->getCastKind() == CK_LValueBitCast)
    return true;
  if (const auto *One = dyn_cast_or_null<UnaryOperator>(Above);
      One && One->getOpcode() == UO_AddrOf)
    return !isTargetOfAtomic(Kernel, Place);
  if (isa_and_nonnull<ReturnStmt>(Above))
    return true;
  if (isa_and_nonnull<DeclStmt>(Above))
    return llvm::any_of(declaredIn(*Above), [&](const VarDecl *Each) {
      return Each->getInit() == &Place && Through(*Each);
    });
  if (isa_and_nonnull<CallExpr, CXXConstructExpr>(Above))
    for (const FunctionDecl *Callee : calledBy(*Above))
      if (const FunctionDecl *Defined = Callee->getDefinition();
          llvm::is_contained(Kernel.functions(), Defined) &&
          llvm::any_of(Defined->parameters(),
                       [&](const ParmVarDecl *Input) { return Through(*Input); }))
        return true;
  const auto *Whole = dyn_cast_or_null<Expr>(Above);
  return Whole && Whole->isGLValue() && !Whole->getType()->isArrayType() &&
         isReinterpreted(Kernel, *Whole, Depth);
}

/// Throws Refusal if the declaration's text is also used where this kernel cannot see it.
void requireNoOtherUse(const KernelCode &Kernel, const VarDecl &Array) {
  const auto *Owner = dyn_cast_or_null<FunctionDecl>(Array.getParentFunctionOrMethod());
  // The transform runs again on each other instance of a kernel, so their uses do not count here.
  const bool IsKernels = Owner && Owner->hasAttr<CUDAGlobalAttr>();
  for (const DeclRefExpr *Mention : Kernel.survey().DeviceMentions.lookup(Array.getLocation()))
    if (!Kernel.functionOf(*Mention) && (Mention->getDecl() == &Array || !IsKernels))
      throw Refusal(fmt::format("line {} also uses {}, and may depend on its layout",
                                Kernel.lineOf(*Mention), Array.getNameAsString()));
}

} // namespace

uint64_t bytesOf(const KernelCode &Kernel, QualType Type) {
  return Type->isIncompleteType() ? 0 : Kernel.context().getTypeSizeInChars(Type).getQuantity();
}

std::vector<Dimension> dimensionsOf(const Survey &Code, const VarDecl &Array) {
  std::vector<Dimension> All;
  TypeLoc Written = Array.getTypeSourceInfo()->getTypeLoc();
  for (QualType Type = Array.getType();
       const ConstantArrayType *Level = Code.Context.getAsConstantArrayType(Type);
       Type = Level->getElementType()) {
    const auto Brackets = Written.getUnqualifiedLoc().getAs<ArrayTypeLoc>();
    if (!Brackets)
      throw Refusal("the size of " + Array.getNameAsString() + " is part of a named type");
    if (Brackets.getLBracketLoc().isMacroID() || Brackets.getRBracketLoc().isMacroID())
      throw Refusal(Array.getNameAsString() + " is declared by a macro");
    All.push_back({Level->getSExtSize(), Brackets.getSizeExpr(),
                   spanOf(Code, Brackets.getLBracketLoc())
                       .end()
                       .through(spanOf(Code, Brackets.getRBracketLoc()).start())});
    Written = Brackets.getElementLoc();
  }
  return All;
}

std::vector<ElementUse> elementUsesOf(const KernelCode &Kernel, const VarDecl &Array) {
  requireNoOtherUse(Kernel, Array);
  std::vector<ElementUse> All;
  for (const DeclRefExpr *Mention : Kernel.mentionsOf(Array)) {
    // The body of a lambda that captures it has its own mentions.
    if (isa_and_nonnull<LambdaExpr>(userOf(Kernel, *Mention)))
      continue;
    ElementUse &Use = All.emplace_back();
    for (const Expr *Part = Mention; Part == Mention || Part->getType()->isArrayType();
         Part = Use.Whole) {
      Use.Whole = dyn_cast_or_null<ArraySubscriptExpr>(userOf(Kernel, *Part));
      if (!Use.Whole)
        throw Refusal(fmt::format("line {} uses {} or a row of it as a whole, and may depend on "
                                  "its layout",
                                  Kernel.lineOf(*Mention), Array.getNameAsString()));
      Use.Indices.push_back(Use.Whole->getIdx());
    }
    if ((Kernel.useOf(*Use.Whole) == Use::Escape && !isTargetOfAtomic(Kernel, *Use.Whole)) ||
        isReinterpreted(Kernel, *Use.Whole))
      throw Refusal(fmt::format("line {} takes the address of an element of {}, and may reach "
                                "others through it",
                                Kernel.lineOf(*Mention), Array.getNameAsString()));
  }
  return All;
}

void assumeNoSkippedUse(const Survey &Code, const VarDecl &Array, Draft &Edit) {
  const auto *Owner = dyn_cast<FunctionDecl>(Array.getDeclContext());
  if (const auto Line = Owner ? Code.skippedMention(Owner->getSourceRange(), Array.getName())
                              : Code.skippedMentionInFile(Array.getLocation(), Array.getName()))
    Edit.assume(fmt::format("line {}, which this build skips, does not depend on the layout of {}",
                            *Line, Array.getNameAsString()));
}

std::vector<const VarDecl *> sharedVariablesOf(const KernelCode &Kernel) {
  llvm::SetVector<const VarDecl *> Found;
  for (const DeclRefExpr *Mention : Kernel.all<DeclRefExpr>())
    if (const VarDecl *Variable = variableOf(*Mention);
        Variable && Variable->hasAttr<CUDASharedAttr>())
      Found.insert(Variable);
  return {Found.begin(), Found.end()};
}

void requireSharedRoom(const KernelCode &Kernel, uint64_t Bytes, Draft &Edit) {
  uint64_t Static = 0;
  bool UsesDynamic = false;
  for (const VarDecl *Each : sharedVariablesOf(Kernel)) {
    Static = llvm::alignTo(Static, Kernel.context().getDeclAlign(Each).getQuantity()) +
             bytesOf(Kernel, Each->getType());
    UsesDynamic |= Each->hasExternalStorage();
  }
  uint64_t Dynamic = 0;
  bool IsKnown = !UsesDynamic || Kernel.unseenLaunch().empty();
  for (const LaunchSite &Site : Kernel.launches()) {
    Dynamic = std::max(Dynamic, static_cast<uint64_t>(Site.SharedBytes.value_or(0)));
    IsKnown &= Site.SharedBytes.has_value();
  }
  if (const Observed *Seen = Kernel.seen()) {
    Static = std::max<uint64_t>(Static, Seen->Uses.StaticSharedBytes);
    for (const LaunchShape &Shape : Seen->Shapes)
      Dynamic = std::max<uint64_t>(Dynamic, Shape.DynamicSharedBytes);
  }
  if (Static + Dynamic + Bytes > MostSharedBytes)
    throw Refusal("a block would need more than 48 KiB of shared memory");
  if (!IsKnown)
    Edit.assume(fmt::format("no launch asks for more than {} bytes of dynamic shared memory",
                            MostSharedBytes - Static - Bytes));
}

} // namespace gpuopt::transform
