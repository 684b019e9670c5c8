#include "clang_plugin/frontend/Closures.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExternalASTSource.h>
#include <clang/Basic/Builtins.h>

using namespace clang;

namespace gpuopt {
namespace {

template <class Attribute> bool isMarked(const FunctionDecl &Function) {
  const auto *Mark = Function.getAttr<Attribute>();
  return Mark && !Mark->isImplicit();
}

/// nvcc's word for a lambda that is marked __device__, and written in a host function.
bool isExtended(const CXXRecordDecl &Lambda) {
  const auto *Around = dyn_cast_or_null<FunctionDecl>(Lambda.getParentFunctionOrMethod());
  return Around && isMarked<CUDADeviceAttr>(*Lambda.getLambdaCallOperator()) &&
         !Around->hasAttr<CUDAGlobalAttr>() &&
         (!isMarked<CUDADeviceAttr>(*Around) || isMarked<CUDAHostAttr>(*Around));
}

Capture captureOf(const ASTContext &Context, QualType Type, const ValueDecl *Variable,
                  const FieldDecl *Field) {
  return {Variable, Field, Context.getTypeSize(Type) / 8, Context.getTypeAlign(Type) / 8};
}

/// Lists a lambda's captures in the order in which its text first names them.
class CaptureLister {
public:
  CaptureLister(const CXXRecordDecl &Lambda, bool AsNvcc)
      : Lambda(Lambda), Context(Lambda.getASTContext()), AsNvcc(AsNvcc) {
    for (const auto &[Taken, Field] : llvm::zip(Lambda.captures(), Lambda.fields()))
      (Taken.isExplicit() ? Written : Unnamed)
          .push_back(captureOf(Context, Field->getType(),
                               Taken.capturesVariable() ? Taken.getCapturedVar() : nullptr, Field));
    visit(Lambda.getLambdaCallOperator()->getBody());
  }

  std::vector<Capture> captures() const {
    std::vector<Capture> All = Written;
    llvm::append_range(All, Named);
    llvm::append_range(All, Unnamed);
    return All;
  }

private:
  void visit(const Stmt *Code) {
    if (!Code || isa<UnaryExprOrTypeTraitExpr, ConstantExpr>(Code))
      return;
    if (const auto *Inner = dyn_cast<LambdaExpr>(Code)) {
      for (const auto &[Taken, Value] : llvm::zip(Inner->captures(), Inner->capture_inits()))
        if (Taken.isExplicit())
          visit(Value);
      return visit(Inner->getBody());
    }
    if (const auto *Group = dyn_cast<DeclStmt>(Code))
      if (const auto *First = dyn_cast<VarDecl>(*Group->decl_begin());
          First && First->isConstexpr())
        return;
    if (const auto *Use = dyn_cast<DeclRefExpr>(Code))
      name(Use->getDecl(), Use->getLocation());
    else if (const auto *Object = dyn_cast<CXXThisExpr>(Code))
      name(nullptr, Object->getLocation());
    for (const Stmt *Part : Code->children())
      visit(Part);
  }

  bool isConstantFromOutside(const ValueDecl *Used) const {
    const auto *Variable = dyn_cast_or_null<VarDecl>(Used);
    return Variable && Variable->hasLocalStorage() &&
           !Lambda.Encloses(Variable->getDeclContext()) &&
           Variable->isUsableInConstantExpressions(Context);
  }

  void name(const ValueDecl *Used, SourceLocation Place) {
    const auto IsIt = [&](const Capture &Each) { return Each.Variable == Used; };
    if (const auto First = llvm::find_if(Unnamed, IsIt); First != Unnamed.end()) {
      Named.push_back(*First);
      Unnamed.erase(First);
    } else if (AsNvcc && Lambda.getLambdaCaptureDefault() != LCD_None &&
               isConstantFromOutside(Used) && llvm::none_of(Named, IsIt) &&
               llvm::none_of(Written, IsIt)) {
      Named.push_back(captureOf(Context, Used->getType().getNonReferenceType(), Used, nullptr));
    }
    if (const auto Known = llvm::find_if(Named, IsIt); Known != Named.end())
      Known->Mentions.push_back(Place);
  }

  const CXXRecordDecl &Lambda;
  const ASTContext &Context;
  bool AsNvcc;
  std::vector<Capture> Written, Named, Unnamed;
};

struct NvccLayouts : ExternalASTSource {
  bool layoutRecordType(const RecordDecl *Record, uint64_t &SizeBits, uint64_t &AlignmentBits,
                        llvm::DenseMap<const FieldDecl *, uint64_t> &OffsetBits,
                        llvm::DenseMap<const CXXRecordDecl *, CharUnits> & /*Bases*/,
                        llvm::DenseMap<const CXXRecordDecl *, CharUnits> & /*Virtual*/) override {
    const auto *Lambda = dyn_cast<CXXRecordDecl>(Record);
    if (!Lambda || !Lambda->isLambda() || !isExtended(*Lambda))
      return false;
    const Closure Whole = closureOf(*Lambda);
    for (const Capture &Each : Whole.Captures)
      if (Each.Field)
        OffsetBits[Each.Field] = 8 * Each.Offset;
    SizeBits = 8 * Whole.Bytes;
    AlignmentBits = 8 * Whole.Alignment;
    return true;
  }
};

} // namespace

void Closure::layOut() {
  uint64_t End = 0;
  Alignment = 1;
  for (Capture &Each : Captures) {
    Each.Offset = llvm::alignTo(End, Each.Alignment);
    End = Each.Offset + Each.Bytes;
    Alignment = std::max(Alignment, Each.Alignment);
  }
  Bytes = llvm::alignTo(std::max<uint64_t>(End, 1), Alignment);
}

Closure closureOf(const CXXRecordDecl &Lambda) {
  const ASTContext &Context = Lambda.getASTContext();
  const bool AsNvcc = Context.getExternalSource() && isExtended(Lambda);
  Closure Whole{CaptureLister(Lambda, AsNvcc).captures()};
  if (AsNvcc && isMarked<CUDAHostAttr>(*Lambda.getLambdaCallOperator()) &&
      !Lambda.isCapturelessLambda())
    Whole.Captures.push_back(captureOf(Context, Context.VoidPtrTy, nullptr, nullptr));
  Whole.layOut();
  return Whole;
}

void layOutClosuresAsNvcc(ASTContext &Context) {
  Context.setExternalSource(llvm::makeIntrusiveRefCnt<NvccLayouts>());
  // Clang takes any external source for a precompiled header, and leaves the builtins to that.
  Context.BuiltinInfo.initializeBuiltins(Context.Idents, Context.getLangOpts());
}

} // namespace gpuopt
