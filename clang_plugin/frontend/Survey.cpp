#include "clang_plugin/frontend/Survey.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace gpuopt {
namespace {

/// Any lambda may end up in a kernel.
bool mayRunOnDevice(const FunctionDecl &Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  return Function.hasAttr<CUDAGlobalAttr>() || Function.hasAttr<CUDADeviceAttr>() ||
         (Method && Method->getParent()->isLambda());
}

class Walker : public ConstDynamicRecursiveASTVisitor {
public:
  explicit Walker(Survey &Into) : Into(Into) { ShouldVisitTemplateInstantiations = true; }

  bool TraverseDecl(const Decl *Declared) override {
    const auto *Function = dyn_cast_or_null<FunctionDecl>(Declared);
    if (!Declared || Into.sources().isInSystemHeader(Declared->getLocation()))
      return true;
    Into.Spellings.insert(Into.sources().getSpellingLoc(Declared->getLocation()));
    if (Function && Function->isDependentContext())
      return true;
    if (Function && Function->hasAttr<CUDAGlobalAttr>() && Function->doesThisDeclarationHaveABody())
      Into.Kernels.push_back(Function);
    const llvm::SaveAndRestore Owner(Enclosing, Function ? Function : Enclosing);
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(Declared);
  }

  bool TraverseLambdaExpr(const LambdaExpr *Lambda) override {
    for (const Expr *Captured : Lambda->capture_inits())
      TraverseStmt(Captured);
    const FunctionTemplateDecl *Generic = Lambda->getDependentCallOperator();
    if (!Generic)
      return TraverseDecl(Lambda->getCallOperator());
    for (const FunctionDecl *Instance : Generic->specializations())
      TraverseDecl(Instance);
    return true;
  }

  /// Only a list's semantic form has the conversions of its values.
  bool TraverseInitListExpr(const InitListExpr *List) override {
    for (const Expr *Part : (List->isSemanticForm() ? List : List->getSemanticForm())->inits())
      TraverseStmt(Part);
    return true;
  }

  bool TraverseStmt(const Stmt *Code) override {
    if (!Code)
      return true;
    if (const auto *Launch = dyn_cast<CUDAKernelCallExpr>(Code))
      Into.Launches.push_back(Launch);
    if (const auto *Use = dyn_cast<DeclRefExpr>(Code)) {
      Into.Spellings.insert(Into.sources().getSpellingLoc(Use->getLocation()));
      if (Use->getDecl()->hasAttr<CUDAGlobalAttr>())
        Into.KernelUses.push_back(Use);
    }
    if (Enclosing && mayRunOnDevice(*Enclosing)) {
      Into.Parents.try_emplace(Code, Parent);
      Into.DeviceCode.push_back({Code, Enclosing});
      if (const auto *Use = dyn_cast<DeclRefExpr>(Code);
          Use && Use->getDecl()->getLocation().isValid())
        Into.DeviceMentions[Use->getDecl()->getLocation()].push_back(Use);
    }
    const llvm::SaveAndRestore Below(Parent, Code);
    return ConstDynamicRecursiveASTVisitor::TraverseStmt(Code);
  }

private:
  Survey &Into;
  const FunctionDecl *Enclosing = nullptr;
  const Stmt *Parent = nullptr;
};

} // namespace

Survey::Survey(ASTContext &Context) : Context(Context) {
  Walker(*this).TraverseDecl(Context.getTranslationUnitDecl());
}

const Stmt *Survey::userOf(const Stmt &Part) const {
  const Stmt *Above = Parents.lookup(&Part);
  while (isa_and_nonnull<ParenExpr, ImplicitCastExpr>(Above))
    Above = Parents.lookup(Above);
  return Above;
}

const std::vector<Token> &Survey::skippedNamesIn(FileID File) const {
  const auto [Entry, IsNew] = SkippedNames.try_emplace(File);
  if (!IsNew)
    return Entry->second;
  Lexer Raw(File, sources().getBufferOrFake(File), sources(), Context.getLangOpts());
  int Depth = 0;
  bool AfterHash = false;
  Token Next;
  for (bool Ended = false; !Ended; AfterHash = Next.is(tok::hash) && Next.isAtStartOfLine()) {
    Ended = Raw.LexFromRawLexer(Next);
    if (Next.isNot(tok::raw_identifier))
      continue;
    if (AfterHash)
      Depth += Next.getRawIdentifier().starts_with("if") - (Next.getRawIdentifier() == "endif");
    else if (Depth > 0 && !Spellings.contains(Next.getLocation()))
      Entry->second.push_back(Next);
  }
  return Entry->second;
}

std::optional<unsigned> Survey::skippedMention(SourceRange Tokens,
                                               ArrayRef<StringRef> Names) const {
  const CharSourceRange Bytes = sources().getExpansionRange(Tokens);
  if (Bytes.isInvalid() || sources().isInSystemHeader(Bytes.getBegin()))
    return std::nullopt;
  for (const Token &Name : skippedNamesIn(sources().getFileID(Bytes.getBegin())))
    if (Bytes.getBegin() <= Name.getLocation() && Name.getLocation() <= Bytes.getEnd() &&
        llvm::is_contained(Names, Name.getRawIdentifier()))
      return sources().getSpellingLineNumber(Name.getLocation());
  return std::nullopt;
}

std::optional<unsigned> Survey::skippedMentionInFile(SourceLocation Place, StringRef Name) const {
  const FileID File = sources().getFileID(sources().getExpansionLoc(Place));
  return skippedMention({sources().getLocForStartOfFile(File), sources().getLocForEndOfFile(File)},
                        Name);
}

const FunctionDecl &patternOf(const FunctionDecl &Function) {
  const FunctionDecl *Pattern = Function.getTemplateInstantiationPattern();
  Pattern = Pattern ? Pattern : &Function;
  return Pattern->getDefinition() ? *Pattern->getDefinition() : *Pattern;
}

} // namespace gpuopt
