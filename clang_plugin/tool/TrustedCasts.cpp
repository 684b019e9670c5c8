#include "clang_plugin/tool/TrustedCasts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>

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
  bool TraverseDecl(Decl *Declared) override {
    return !Declared || Declared->isTemplated() ||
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

} // namespace

std::unique_ptr<ASTConsumer> trustCasts() { return std::make_unique<CastTruster>(); }

} // namespace gpuopt
