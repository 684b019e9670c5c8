#include "clang_plugin/tool/TrustedCasts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace clang;

namespace gpuopt {
namespace {

class CastTruster : public ASTConsumer, DynamicRecursiveASTVisitor {
  void Initialize(ASTContext &TheContext) override { Context = &TheContext; }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *Each : Group)
      if (!Context->getSourceManager().isInSystemHeader(Each->getLocation()))
        TraverseDecl(Each);
    return true;
  }

  /// A template's instances arrive on their own, and are made from its pattern as it was written.
  /// A static initialiser has to stay a constant expression.
  bool TraverseDecl(Decl *Declared) override {
    const auto *Variable = dyn_cast_or_null<VarDecl>(Declared);
    return !Declared || Declared->isTemplated() ||
           (Variable && (Variable->hasGlobalStorage() || Variable->isConstexpr())) ||
           DynamicRecursiveASTVisitor::TraverseDecl(Declared);
  }

  bool VisitExplicitCastExpr(ExplicitCastExpr *Cast) override {
    const QualType To = Cast->getType()->getPointeeType();
    clang::Expr *From = Cast->getSubExpr();
    if (Cast->getCastKind() != CK_BitCast || Cast->isInstantiationDependent() || To.isNull() ||
        To->isIncompleteType() || To->isFunctionType() || !From->getType()->isPointerType())
      return true;
    // The code generator passes the value through this kind of cast, and does not look beneath it.
    Cast->setSubExpr(ImplicitCastExpr::Create(*Context, From->getType(), CK_NonAtomicToAtomic, From,
                                              nullptr, VK_PRValue, FPOptionsOverride()));
    return true;
  }

  ASTContext *Context = nullptr;
};

/// Makes the variable behind Address as aligned as Wanted. A parameter cannot be moved.
llvm::Align secure(llvm::Value *Address, llvm::Align Wanted) {
  llvm::Value *Root = llvm::getUnderlyingObject(Address, 0);
  if (auto *Local = dyn_cast<llvm::AllocaInst>(Root))
    Local->setAlignment(std::max(Local->getAlign(), Wanted));
  else if (auto *Variable = dyn_cast<llvm::GlobalVariable>(Root))
    Variable->setAlignment(std::max(Variable->getAlign().valueOrOne(), Wanted));
  else if (auto *Input = dyn_cast<llvm::Argument>(Root); Input && Input->hasByValAttr())
    return std::min(Wanted, Input->getParamAlign().valueOrOne());
  return Wanted;
}

} // namespace

void alignCastVariables(llvm::Module &Code) {
  for (llvm::Function &Each : Code)
    for (llvm::Instruction &Step : llvm::instructions(Each)) {
      if (auto *Load = dyn_cast<llvm::LoadInst>(&Step)) {
        Load->setAlignment(secure(Load->getPointerOperand(), Load->getAlign()));
      } else if (auto *Store = dyn_cast<llvm::StoreInst>(&Step)) {
        Store->setAlignment(secure(Store->getPointerOperand(), Store->getAlign()));
      } else if (auto *Copy = dyn_cast<llvm::MemCpyInst>(&Step)) {
        Copy->setDestAlignment(secure(Copy->getRawDest(), Copy->getDestAlign().valueOrOne()));
        Copy->setSourceAlignment(secure(Copy->getRawSource(), Copy->getSourceAlign().valueOrOne()));
      }
    }
}

std::unique_ptr<ASTConsumer> trustCasts() { return std::make_unique<CastTruster>(); }

} // namespace gpuopt
