#include "clang_plugin/frontend/SourceFacts.h"

#include "clang_plugin/frontend/Callables.h"
#include "clang_plugin/frontend/Launches.h"
#include "clang_plugin/frontend/Members.h"
#include "clang_plugin/frontend/Promotions.h"
#include "clang_plugin/frontend/Survey.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/Mangle.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

#include <filesystem>
#include <set>

using namespace clang;

namespace gpuopt {
namespace {

/// How many variables and constructors are followed for a block's shape. `dim3 b = b;` has no end.
constexpr unsigned MostInitialisers = 8;

class Reader : public ConstDynamicRecursiveASTVisitor {
public:
  explicit Reader(ASTContext &Context) : Context(Context) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(const Decl *Declared) override {
    if (!Declared || Context.getSourceManager().isInSystemHeader(Declared->getLocation()))
      return true;
    const auto *Function = dyn_cast<FunctionDecl>(Declared);
    if (Function && Function->isDependentContext())
      return true;
    const bool IsKernel = Function && Function->hasAttr<CUDAGlobalAttr>();
    if (IsKernel && Function->doesThisDeclarationHaveABody())
      Kernels.push_back(Function);
    const llvm::SaveAndRestore Scope(
        OnDevice, Function ? IsKernel || Function->hasAttr<CUDADeviceAttr>() : OnDevice);
    const llvm::SaveAndRestore Owner(Enclosing, Function ? Function : Enclosing);
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(Declared);
  }

  bool TraverseLambdaExpr(const LambdaExpr *Lambda) override {
    // Any lambda may end up in a kernel. A promotion counts only where the bitcode has it.
    const llvm::SaveAndRestore Scope(OnDevice, true);
    return ConstDynamicRecursiveASTVisitor::TraverseLambdaExpr(Lambda);
  }

  bool VisitExpr(const clang::Expr *Node) override {
    if (OnDevice)
      if (const std::optional<Promotion> Found = promotionAt(*Node, Context))
        Promotions.insert(*Found);
    return true;
  }

  bool VisitDeclStmt(const DeclStmt *Statement) override {
    for (const Decl *Declared : Statement->decls())
      if (const auto *Local = dyn_cast<VarDecl>(Declared);
          OnDevice && Local && Local->hasLocalStorage() && !Local->getType()->isScalarType())
        Locals.insert({Local->getNameAsString(),
                       locate(Context.getSourceManager(), Statement->getBeginLoc())});
    return true;
  }

  bool VisitCUDAKernelCallExpr(const CUDAKernelCallExpr *Launch) override {
    if (const FunctionDecl *Kernel = Launch->getDirectCallee();
        Kernel && Launch->getConfig()->getNumArgs() > 1) {
      BlockArguments[Kernel->getCanonicalDecl()].push_back(Launch->getConfig()->getArg(1));
      Launched.insert(Launch->getCallee()->IgnoreParenImpCasts());
    }
    return true;
  }

  bool VisitVarDecl(const VarDecl *Variable) override {
    if (const RecordDecl *Type = Variable->getType()->getAsRecordDecl();
        Enclosing && Type && Type->getName() == "dim3")
      Dimensions[Enclosing].push_back(Variable);
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr *Use) override {
    const Decl *Used = Use->getDecl()->getCanonicalDecl();
    if (!Use->getDecl()->hasAttr<CUDAGlobalAttr>())
      ++OtherUses[Used];
    else if (!Launched.contains(Use))
      PassedOnBy[Used].push_back(Enclosing);
    return true;
  }

  bool VisitImplicitCastExpr(const ImplicitCastExpr *Cast) override {
    if (!onlyReads(*Cast))
      return true;
    const clang::Expr *Read = Cast->getSubExpr()->IgnoreParens();
    if (const auto *Member = dyn_cast<MemberExpr>(Read))
      Read = Member->getBase();
    if (const auto *Use = dyn_cast<DeclRefExpr>(Read); Use && isa<VarDecl>(Use->getDecl()))
      --OtherUses[Use->getDecl()->getCanonicalDecl()];
    return true;
  }

  SourceFacts finish() {
    const std::vector<HandedKernel> Handed = handedKernelsIn(Context);
    for (const HandedKernel &Each : Handed)
      Kernels.push_back(Each.Kernel);
    SourceFacts Found{.Functions = Kernels,
                      .Promotions = {Promotions.begin(), Promotions.end()},
                      .Locals = {Locals.begin(), Locals.end()}};
    const std::unique_ptr<MangleContext> Mangler(Context.createMangleContext());
    for (const FunctionDecl *Kernel : Kernels) {
      KernelSource &Source = Found.Kernels.emplace_back();
      llvm::raw_string_ostream Symbol(Source.Symbol);
      if (Mangler->shouldMangleDeclName(Kernel))
        Mangler->mangleName(GlobalDecl(Kernel, KernelReferenceKind::Kernel), Symbol);
      else
        Symbol << Kernel->getName();
      for (const auto &[Index, Input] : llvm::enumerate(Kernel->parameters()))
        for (const Member &Each : membersOf(*Input))
          Source.Parameters.push_back(
              {Each.Name, static_cast<unsigned>(Index), static_cast<unsigned>(Each.Offset)});
      if (isLibraryCode(*Kernel))
        continue;
      Source.Name = nameByLambda(*Kernel);
      if (const auto *Bounds = Kernel->getAttr<CUDALaunchBoundsAttr>())
        Source.Bounds = locate(Context.getSourceManager(), Bounds->getLocation());
      Source.Blocks = blocksOf(Kernel->getCanonicalDecl());
    }
    nameHanded(Handed, llvm::MutableArrayRef(Found.Kernels).take_back(Handed.size()));
    LaunchReader(Context).read(Kernels, Found.Kernels);
    return Found;
  }

private:
  /// To the user, such a kernel is the body that they wrote.
  void nameHanded(const std::vector<HandedKernel> &Handed,
                  llvm::MutableArrayRef<KernelSource> Into) const {
    if (Handed.empty())
      return;
    const std::vector<HandingCall> Calls = handingCallsIn(Context);
    for (const auto &[Each, Source] : llvm::zip(Handed, Into)) {
      Source.Name = nameOf(Each, Calls);
      Source.Where = locate(Context.getSourceManager(), patternOf(*Each.Body).getLocation());
      Source.Where.Column = 0;
    }
  }

  std::vector<Dim3> blocksOf(const Decl *Kernel) {
    std::set<std::optional<Dim3>> Shapes;
    for (const clang::Expr *Argument : BlockArguments[Kernel])
      Shapes.insert(shapeOf(*Argument));
    for (const FunctionDecl *Caller : PassedOnBy[Kernel])
      Shapes.insert(blockDeclaredIn(Caller));
    std::vector<Dim3> Blocks;
    for (const std::optional<Dim3> &Shape : Shapes) {
      if (!Shape || volume(*Shape) == 0 || volume(*Shape) > 1024)
        return {};
      Blocks.push_back(*Shape);
    }
    return Blocks;
  }

  /// For a kernel that is handed to cudaLaunchKernel or a helper: the only one of the caller's dim3
  /// variables that is constant and made of whole warps, if another is left to be the grid.
  std::optional<Dim3> blockDeclaredIn(const FunctionDecl *Caller) {
    std::set<Dim3> Candidates;
    bool HasGrid = false;
    for (const VarDecl *Variable : Dimensions[Caller]) {
      const clang::Expr *Value = onlyValueOf(Variable);
      const std::optional<Dim3> Shape = Value ? shapeOf(*Value) : std::nullopt;
      if (Shape && volume(*Shape) % WarpSize == 0 && volume(*Shape) <= 1024)
        Candidates.insert(*Shape);
      else
        HasGrid = true;
    }
    return HasGrid && Candidates.size() == 1 ? std::optional(*Candidates.begin()) : std::nullopt;
  }

  /// The initialiser of a local or constant variable that is only ever read.
  const clang::Expr *onlyValueOf(const VarDecl *Variable) {
    if (!Variable || isa<ParmVarDecl>(Variable) || Variable->getType()->isReferenceType())
      return nullptr;
    const bool Unchanged =
        Variable->isLocalVarDecl() && OtherUses[Variable->getCanonicalDecl()] == 0;
    return Unchanged || Variable->getType().isConstQualified() ? Variable->getInit() : nullptr;
  }

  std::optional<Dim3> shapeOf(const clang::Expr &Whole, unsigned Depth = 0) {
    const clang::Expr &Node = *Whole.IgnoreImplicit()->IgnoreParenCasts();
    if (Depth > MostInitialisers || Whole.isValueDependent())
      return std::nullopt;
    if (clang::Expr::EvalResult Size;
        Whole.getType()->isIntegerType() && Whole.EvaluateAsInt(Size, Context))
      return Dim3{static_cast<uint32_t>(Size.Val.getInt().getLimitedValue(2048)), 1, 1};
    if (const auto *Use = dyn_cast<DeclRefExpr>(&Node))
      if (const clang::Expr *Value = onlyValueOf(dyn_cast<VarDecl>(Use->getDecl())))
        return shapeOf(*Value, Depth + 1);
    const auto *Made = dyn_cast<CXXConstructExpr>(&Node);
    if (Made && Made->getNumArgs() == 1)
      return shapeOf(*Made->getArg(0), Depth + 1);
    if (!Made || Made->getNumArgs() != 3)
      return std::nullopt;
    Dim3 Shape;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      const std::optional<Dim3> Size = shapeOf(*Made->getArg(Axis), Depth + 1);
      if (!Size)
        return std::nullopt;
      Shape[Axis] = (*Size)[0];
    }
    return Shape;
  }

  ASTContext &Context;
  bool OnDevice = false;
  const FunctionDecl *Enclosing = nullptr;
  std::vector<const FunctionDecl *> Kernels;
  std::set<Promotion> Promotions;
  std::set<LocalVariable> Locals;
  llvm::DenseMap<const Decl *, std::vector<const clang::Expr *>> BlockArguments;
  llvm::DenseSet<const clang::Expr *> Launched;
  /// For each kernel, the functions that name it other than to launch it.
  llvm::DenseMap<const Decl *, std::vector<const FunctionDecl *>> PassedOnBy;
  llvm::DenseMap<const FunctionDecl *, std::vector<const VarDecl *>> Dimensions;
  /// Uses of a variable that are not reads.
  llvm::DenseMap<const Decl *, int> OtherUses;
};

} // namespace

SourceFacts readSourceFacts(ASTContext &Context) {
  Reader Walk(Context);
  Walk.TraverseDecl(Context.getTranslationUnitDecl());
  return Walk.finish();
}

std::string normalPath(std::string_view File) {
  std::error_code Ignored;
  return std::filesystem::absolute(File, Ignored).lexically_normal();
}

std::string normalPath(const SourceManager &Sources, std::string_view File) {
  llvm::SmallString<256> Name(File);
  Sources.getFileManager().makeAbsolutePath(Name);
  return normalPath(std::string_view(Name.str()));
}

Location locate(const SourceManager &Sources, SourceLocation Place) {
  const PresumedLoc Presumed = Sources.getPresumedLoc(Sources.getFileLoc(Place));
  if (Presumed.isInvalid())
    return {};
  return {normalPath(Sources, Presumed.getFilename()), Presumed.getLine(), Presumed.getColumn()};
}

std::string memberName(const std::string &Whole, const FieldDecl &Field) {
  llvm::DenseMap<const ValueDecl *, FieldDecl *> Captures;
  FieldDecl *This = nullptr;
  if (const auto *Closure = dyn_cast<CXXRecordDecl>(Field.getParent());
      Closure && Closure->isLambda())
    Closure->getCaptureFields(Captures, This);
  for (const auto &[Variable, Holder] : Captures)
    if (Holder == &Field)
      return Variable->getNameAsString();
  return Field.getName().empty() ? Whole : Whole + "." + Field.getNameAsString();
}

} // namespace gpuopt
