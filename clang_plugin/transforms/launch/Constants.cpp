#include "clang_plugin/transforms/launch/Constants.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace gpuopt::transform {
namespace {

/// Visits Value's nodes, and those of the initialisers of the variables that it names.
void forEachSource(const Stmt &Value, llvm::function_ref<void(const Stmt &)> Visit) {
  llvm::SetVector<const Stmt *> Reached;
  Reached.insert(&Value);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    forEachIn(*Reached[Next], [&](const Stmt &Node) {
      Visit(Node);
      const VarDecl *Variable = isa<DeclRefExpr>(Node) ? variableOf(cast<Expr>(Node)) : nullptr;
      if (Variable && !isa<ParmVarDecl>(Variable) && Variable->getAnyInitializer())
        Reached.insert(Variable->getAnyInitializer());
    });
}

Span spelledAt(const Survey &Code, SourceLocation Place) {
  const SourceManager &Sources = Code.sources();
  const SourceLocation Spelled = Sources.getSpellingLoc(Place);
  const auto [File, Offset] = Sources.getDecomposedLoc(Spelled);
  return {File, Offset,
          Offset + Lexer::MeasureTokenLength(Spelled, Sources, Code.Context.getLangOpts())};
}

std::optional<Span> expandedSpanOf(const Survey &Code, SourceRange Tokens) {
  return findSpan(Code, Code.sources().getExpansionRange(Tokens).getAsRange());
}

} // namespace

/// Lists the host's variables, and notes which stretches of text belong to this kernel, its
/// launches and other kernels. It reads templates as they are written, not their instances.
struct Constants::Walker : ConstDynamicRecursiveASTVisitor {
  Walker(Constants &Into, const KernelCode &Kernel, const OwnLaunches &Own)
      : Into(Into), Kernel(Kernel), Code(Kernel.survey()) {
    for (const LaunchingFunction &Each : Own.Functions)
      for (const CUDAKernelCallExpr *Call : Each.Launches)
        Launches.insert(Call->getBeginLoc());
  }

  void add(SourceRange Tokens, Owner Whose) {
    if (const std::optional<Span> Bytes = expandedSpanOf(Code, Tokens))
      Into.Regions.emplace_back(*Bytes, Whose);
  }

  Owner ownerOf(const FunctionDecl &Function) const {
    for (const FunctionDecl *Each : Kernel.functions())
      if (declaresSameEntity(&patternOf(*Each), &Function))
        return Kernel.isShared(*Each) ? Owner::Shared : Owner::Kernel;
    return Owner::OtherKernel;
  }

  bool TraverseDecl(const Decl *Declared) override {
    if (!Declared || Code.sources().isInSystemHeader(Declared->getLocation()))
      return true;
    const FunctionDecl *Function = Declared->getAsFunction();
    if (isa<StaticAssertDecl>(Declared))
      add(Declared->getSourceRange(), Owner::Nobody);
    else if (Function &&
             (Function->hasAttr<CUDAGlobalAttr>() || Function->hasAttr<CUDADeviceAttr>()))
      add(Declared->getSourceRange(), ownerOf(*Function));
    else
      return ConstDynamicRecursiveASTVisitor::TraverseDecl(Declared);
    return true;
  }

  bool TraverseCompoundStmt(const CompoundStmt *Block) override {
    Scopes.push_back(Block);
    ConstDynamicRecursiveASTVisitor::TraverseCompoundStmt(Block);
    Scopes.pop_back();
    return true;
  }

  bool VisitCallExpr(const CallExpr *Call) override {
    const bool IsOwn = Launches.contains(Call->getBeginLoc());
    if (isa<CUDAKernelCallExpr>(Call) && IsOwn)
      add(Call->getCallee()->getSourceRange(), Owner::Kernel);
    if (isa<CUDAKernelCallExpr>(Call))
      add(Call->getSourceRange(), IsOwn ? Owner::Launch : Owner::OtherKernel);
    else if (StringRef(calleeName(*Call)).ends_with("printf"))
      add(Call->getSourceRange(), Owner::Nobody);
    return true;
  }

  bool VisitVarDecl(const VarDecl *Variable) override {
    const Expr *Given = isa<ParmVarDecl>(Variable) ? nullptr : Variable->getInit();
    const QualType Type = Variable->getType();
    const RecordDecl *Record = Type->getAsRecordDecl();
    if (!Given || !Variable->getIdentifier() ||
        !(Type->isArithmeticType() || Type->isDependentType() ||
          (Record && Record->getName() == "dim3")))
      return true;
    if (const auto *List = dyn_cast<InitListExpr>(Given); List && List->getNumInits() == 1)
      Given = List->getInit(0);
    const std::optional<Span> Value = expandedSpanOf(Code, Given->getSourceRange());
    const std::optional<Span> Whole = expandedSpanOf(Code, Variable->getSourceRange());
    const std::optional<Span> Block =
        Scopes.empty() ? std::nullopt : expandedSpanOf(Code, Scopes.back()->getSourceRange());
    if (Value && Whole)
      Into.Definitions.push_back(
          {Variable->getNameAsString(), *Value, *Whole,
           Block ? std::optional(Whole->end().through(*Block)) : std::nullopt, Variable});
    return true;
  }

  Constants &Into;
  const KernelCode &Kernel;
  const Survey &Code;
  std::set<SourceLocation> Launches;
  std::vector<const CompoundStmt *> Scopes;
};

Constants::Constants(const KernelCode &Kernel, const OwnLaunches &Own) : Code(Kernel.survey()) {
  Walker(*this, Kernel, Own).TraverseDecl(Code.Context.getTranslationUnitDecl());
  const SourceManager &Sources = Code.sources();
  for (const auto &Each : llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
    if (const FileID File = Sources.translateFile(Each.first);
        File.isValid() && !Sources.isInSystemHeader(Sources.getLocForStartOfFile(File)))
      readFile(File);
}

/// Lists its macros, and each name that it mentions, in code that this build skips too.
void Constants::readFile(FileID File) {
  const SourceManager &Sources = Code.sources();
  Lexer Raw(File, Sources.getBufferOrFake(File), Sources, Code.Context.getLangOpts());
  std::vector<Token> Tokens;
  for (bool Ended = false; !Ended;)
    Ended = Raw.LexFromRawLexer(Tokens.emplace_back());
  std::erase_if(Tokens, [](const Token &Each) { return Each.is(tok::eof); });
  const auto BytesOf = [&](size_t At) {
    const unsigned Begin = Sources.getFileOffset(Tokens[At].getLocation());
    return Span{File, Begin, Begin + Tokens[At].getLength()};
  };
  for (size_t At = 0; At < Tokens.size(); ++At) {
    if (Tokens[At].isNot(tok::raw_identifier) ||
        (At > 0 && Tokens[At - 1].isOneOf(tok::period, tok::arrow)))
      continue;
    const std::string Name = Tokens[At].getRawIdentifier().str();
    const std::string Directive =
        At >= 2 && Tokens[At - 2].is(tok::hash) && Tokens[At - 2].isAtStartOfLine()
            ? textOf(Code, BytesOf(At - 1))
            : "";
    size_t Last = At;
    while (Directive == "define" && Last + 1 < Tokens.size() && !Tokens[Last + 1].isAtStartOfLine())
      ++Last;
    if (Last > At)
      Definitions.push_back(
          {Name, BytesOf(At + 1).through(BytesOf(Last)), BytesOf(At - 2).through(BytesOf(Last))});
    else if (!llvm::is_contained({"define", "undef", "ifdef", "ifndef"}, Directive))
      Mentions.emplace(Name, BytesOf(At));
  }
}

std::vector<ConstantDefinition> Constants::named(const std::string &Name) const {
  std::vector<ConstantDefinition> Found;
  llvm::copy_if(Definitions, std::back_inserter(Found), [&](const ConstantDefinition &Each) {
    return Each.Name == Name && (!Each.Variable || Each.Variable->getType().isConstQualified());
  });
  return Found;
}

const ConstantDefinition *Constants::definedAs(const IntegerLiteral &Literal) const {
  const Span Digits = spelledAt(Code, Literal.getLocation());
  const auto Found = llvm::find_if(Definitions, [&](const ConstantDefinition &Each) {
    return Each.Value.holds(Digits) &&
           StringRef(textOf(Code, Each.Value)).trim("() ") == textOf(Code, Digits) &&
           (!Each.Variable || Each.Variable->getType().isConstQualified());
  });
  return Found == Definitions.end() ? nullptr : &*Found;
}

void Constants::addUsers(const ConstantDefinition &Constant, std::set<Span> &Open,
                         ConstantUsers &Into) const {
  if (!Open.insert(Constant.Value).second)
    return;
  for (const auto &[Name, Place] : llvm::make_range(Mentions.equal_range(Constant.Name))) {
    if (Constant.Scope ? !Constant.Scope->holds(Place) : Constant.Whole.holds(Place))
      continue;
    const auto Region = llvm::find_if(Regions, [&](auto &Each) { return Each.first.holds(Place); });
    const auto Derived =
        llvm::find_if(Definitions, [&](auto &Each) { return Each.Value.holds(Place); });
    const auto IsDeclared = [&](const ConstantDefinition &Each) {
      return Each.Name == Name && Each.Whole.holds(Place) && !Each.Value.holds(Place);
    };
    ConstantUsers Here;
    const Owner Whose = Region == Regions.end() ? Owner::Shared : Region->second;
    if (Region == Regions.end() && Derived != Definitions.end())
      addUsers(*Derived, Open, Here);
    else if (!llvm::any_of(Definitions, IsDeclared))
      Here = {Whose == Owner::Kernel || (Whose == Owner::Shared && Region != Regions.end()),
              Whose == Owner::Launch, Whose == Owner::OtherKernel};
    const bool IsOwn = Here.KernelCode || Here.OwnLaunch;
    const bool IsStray = Whose == Owner::Shared && !llvm::any_of(Definitions, IsDeclared) &&
                         (Region != Regions.end() || Derived == Definitions.end());
    if (IsStray || (IsOwn && Here.OtherKernels))
      Here.OtherLine = Code.sources().getLineNumber(Place.File, Place.Begin);
    Into.KernelCode |= Here.KernelCode;
    Into.OwnLaunch |= Here.OwnLaunch;
    Into.OtherKernels |= Here.OtherKernels;
    Into.OtherLine = Into.OtherLine ? Into.OtherLine : Here.OtherLine;
    if (IsOwn)
      Into.OwnMentions.push_back(Place);
  }
  Open.erase(Constant.Value);
}

ConstantUsers Constants::usersOf(const ConstantDefinition &Constant) const {
  std::set<Span> Open;
  ConstantUsers Users;
  addUsers(Constant, Open, Users);
  return Users;
}

bool involves(const Survey &Code, const Stmt &Value, const ConstantDefinition &Constant) {
  bool Found = false;
  forEachSource(Value, [&](const Stmt &Node) {
    Found = Found ||
            (Node.getBeginLoc().isValid() &&
             Constant.Value.holds(spelledAt(Code, Node.getBeginLoc()))) ||
            (isa<DeclRefExpr>(Node) && isValueOf(Code, cast<Expr>(Node), Constant));
  });
  return Found;
}

bool isValueOf(const Survey &Code, const Expr &Value, const ConstantDefinition &Constant) {
  if (Constant.Variable)
    return variableOf(Value) &&
           variableOf(Value)->getLocation() == Constant.Variable->getLocation();
  const Expr &Inner = bare(Value);
  const Span Own = spelledAt(Code, Inner.getBeginLoc()).through(spelledAt(Code, Inner.getEndLoc()));
  return Constant.Value.holds(Own) && Own.Begin < Own.End &&
         StringRef(textOf(Code, Constant.Value)).trim("() ") ==
             StringRef(textOf(Code, Own)).trim("() ");
}

std::vector<const IntegerLiteral *> literalsIn(const Stmt &Value) {
  std::vector<const IntegerLiteral *> Found;
  forEachSource(Value, [&](const Stmt &Node) {
    if (const auto *Literal = dyn_cast<IntegerLiteral>(&Node))
      Found.push_back(Literal);
  });
  return Found;
}

} // namespace gpuopt::transform
