#include "clang_plugin/frontend/Callables.h"

#include "clang_plugin/frontend/Members.h"
#include "clang_plugin/frontend/SourceFacts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/Path.h>

#include <set>

using namespace clang;

namespace gpuopt {
namespace {

using Functions = llvm::SetVector<const FunctionDecl *>;

void addCallees(const Stmt *Code, Functions &Into) {
  if (!Code)
    return;
  if (const auto *Call = dyn_cast<CallExpr>(Code);
      Call && Call->getDirectCallee() && Call->getDirectCallee()->getDefinition())
    Into.insert(Call->getDirectCallee()->getDefinition());
  for (const Stmt *Part : Code->children())
    addCallees(Part, Into);
}

const FunctionDecl *usersBodyOf(const FunctionDecl &Kernel) {
  const SourceManager &Sources = Kernel.getASTContext().getSourceManager();
  const auto Rank = [&](const FunctionDecl &Function) {
    const CharSourceRange Text = Sources.getExpansionRange(Function.getBody()->getSourceRange());
    return std::pair(Function.getOverloadedOperator() == OO_Call,
                     Sources.getFileOffset(Text.getEnd()) - Sources.getFileOffset(Text.getBegin()));
  };
  const FunctionDecl *Best = nullptr;
  Functions Reached;
  Reached.insert(&Kernel);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const FunctionDecl &Each = *Reached[Next];
    if (isLibraryCode(Each))
      addCallees(Each.getBody(), Reached);
    else if (!Each.isDefaulted() && Each.getBody() && (!Best || Rank(Each) > Rank(*Best)))
      Best = &Each;
  }
  return Best;
}

void addLibraryKernels(const DeclContext &Scope, Functions &Into) {
  for (const Decl *Each : Scope.decls()) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(Each))
      addLibraryKernels(*cast<DeclContext>(Each), Into);
    const auto *Template = dyn_cast<FunctionTemplateDecl>(Each);
    if (Template && Template->getTemplatedDecl()->hasAttr<CUDAGlobalAttr>() && isLibraryCode(*Each))
      for (const FunctionDecl *Instance : Template->specializations())
        if (Instance->getBody())
          Into.insert(Instance->getDefinition());
  }
}

bool isCallableOnDevice(const CXXRecordDecl &Record) {
  const DeclarationName Call = Record.getASTContext().DeclarationNames.getCXXOperatorName(OO_Call);
  return llvm::any_of(Record.lookup(Call), [](const NamedDecl *Each) {
    const auto *Mark =
        Each->getAsFunction() ? Each->getAsFunction()->getAttr<CUDADeviceAttr>() : nullptr;
    return Mark && !Mark->isImplicit();
  });
}

/// Of "text", or of Name("text").
std::string stringIn(const clang::Expr &Value) {
  const clang::Expr *Inner = Value.IgnoreUnlessSpelledInSource();
  if (const auto *Made = dyn_cast<CXXFunctionalCastExpr>(Inner))
    Inner = Made->getSubExpr()->IgnoreUnlessSpelledInSource();
  if (const auto *Call = dyn_cast<CallExpr>(Inner); Call && Call->getNumArgs() == 1)
    Inner = Call->getArg(0)->IgnoreUnlessSpelledInSource();
  const auto *Text = dyn_cast<clang::StringLiteral>(Inner);
  return Text && Text->isOrdinary() ? Text->getString().str() : "";
}

/// Without the namespaces in between, which hold versions and details.
std::string shortNameOf(const FunctionDecl &Function) {
  const std::string Whole = Function.getQualifiedNameAsString();
  const auto [Outermost, Rest] = StringRef(Whole).split("::");
  return (Rest.empty() ? "" : Outermost.str() + "::") + Function.getNameAsString();
}

struct CallFinder : ConstDynamicRecursiveASTVisitor {
  CallFinder() { ShouldVisitTemplateInstantiations = true; }

  bool TraverseDecl(const Decl *Declared) override {
    return !Declared || isLibraryCode(*Declared) ||
           ConstDynamicRecursiveASTVisitor::TraverseDecl(Declared);
  }

  bool VisitCallExpr(const CallExpr *Call) override {
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (!Callee || !isLibraryCode(*Callee) || Callee->isInStdNamespace())
      return true;
    std::string Label;
    for (const clang::Expr *Each : Call->arguments()) {
      Label = Label.empty() ? stringIn(*Each) : Label;
      if (const CXXRecordDecl *Record = Each->getType()->getAsCXXRecordDecl();
          Record && !isLibraryCode(*Record) && isCallableOnDevice(*Record))
        Found.push_back({Record, shortNameOf(*Callee), Label});
    }
    return true;
  }

  std::vector<HandingCall> Found;
};

std::string describe(const CXXRecordDecl &Callable) {
  if (!Callable.isLambda())
    return Callable.getNameAsString();
  const Location Where =
      locate(Callable.getASTContext().getSourceManager(), Callable.getLocation());
  return "lambda at " + llvm::sys::path::filename(Where.File).str() + ":" +
         std::to_string(Where.Line);
}

void addClosures(QualType Type, uint64_t Offset,
                 std::vector<std::pair<uint64_t, const CXXRecordDecl *>> &Into) {
  const CXXRecordDecl *Record = Type->getAsCXXRecordDecl();
  if (!Record || !Record->isCompleteDefinition() || Record->isInvalidDecl())
    return;
  if (Record->isLambda() && !isLibraryCode(*Record))
    Into.emplace_back(Offset, Record);
  const ASTRecordLayout &Layout = Record->getASTContext().getASTRecordLayout(Record);
  for (const CXXBaseSpecifier &Base : Record->bases())
    if (!Base.isVirtual())
      addClosures(Base.getType(),
                  Offset +
                      Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl()).getQuantity(),
                  Into);
  for (const FieldDecl *Field : Record->fields())
    addClosures(Field->getType(), Offset + Layout.getFieldOffset(Field->getFieldIndex()) / 8, Into);
}

} // namespace

std::vector<HandedKernel> handedKernelsIn(const ASTContext &Context) {
  Functions Kernels;
  addLibraryKernels(*Context.getTranslationUnitDecl(), Kernels);
  std::vector<HandedKernel> Found;
  for (const FunctionDecl *Kernel : Kernels)
    if (const FunctionDecl *Body = usersBodyOf(*Kernel))
      Found.push_back({Kernel, Body});
  return Found;
}

std::vector<HandingCall> handingCallsIn(ASTContext &Context) {
  CallFinder Finder;
  Finder.TraverseDecl(Context.getTranslationUnitDecl());
  return std::move(Finder.Found);
}

std::string nameOf(const HandedKernel &Handed, const std::vector<HandingCall> &Calls) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Handed.Body);
  std::set<std::string> Labels, Callees;
  for (const HandingCall &Each : Calls)
    if (Method && declaresSameEntity(Each.Callable, Method->getParent())) {
      Labels.insert(Each.Label);
      Callees.insert(Each.Callee);
    }
  if (Labels.size() == 1 && !Labels.begin()->empty())
    return *Labels.begin();
  return (Callees.size() == 1 ? *Callees.begin() : shortNameOf(*Handed.Kernel)) + "<" +
         (Method ? describe(*Method->getParent()) : Handed.Body->getNameAsString()) + ">";
}

std::vector<std::pair<uint64_t, const CXXRecordDecl *>>
closuresGivenTo(const FunctionDecl &Kernel) {
  const ASTContext &Context = Kernel.getASTContext();
  std::vector<std::pair<uint64_t, const CXXRecordDecl *>> Found;
  uint64_t Offset = 0;
  for (const ParmVarDecl *Input : Kernel.parameters()) {
    Offset = llvm::alignTo(Offset, Context.getTypeAlign(Input->getType()) / 8);
    addClosures(Input->getType(), Offset, Found);
    Offset += Context.getTypeSize(Input->getType()) / 8;
  }
  std::ranges::stable_sort(Found, {}, [](const auto &Each) { return Each.first; });
  return Found;
}

std::string nameByLambda(const FunctionDecl &Kernel) {
  const auto Given = closuresGivenTo(Kernel);
  return Given.size() == 1
             ? Kernel.getQualifiedNameAsString() + "<" + describe(*Given[0].second) + ">"
             : "";
}

} // namespace gpuopt
