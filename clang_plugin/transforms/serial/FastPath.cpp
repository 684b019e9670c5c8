#include "clang_plugin/transforms/serial/FastPath.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform::serial {
namespace {

std::string nameOf(QualType Type, const ASTContext &Context) {
  PrintingPolicy Policy = Context.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = Policy.SuppressTagKeyword = true;
  return (Type->isEnumeralType() ? Type.getCanonicalType() : Type)
      .getUnqualifiedType()
      .getAsString(Policy);
}

/// A copy of a struct with an array in it may land in local memory, and a const member cannot be
/// assigned. Bases are not looked into, so they count too.
bool hindersCopy(QualType Type) {
  const CXXRecordDecl *Record = Type->getAsCXXRecordDecl();
  return Type->isArrayType() ||
         (Record && (Record->getNumBases() > 0 || llvm::any_of(Record->fields(), [](auto *Field) {
                       return hindersCopy(Field->getType()) || Field->getType().isConstQualified();
                     })));
}

bool isWithin(StringRef Name, StringRef Whole) {
  return Name.consume_front(Whole) && (Name.empty() || Name.starts_with("."));
}

class Writer {
public:
  Writer(const KernelCode &Kernel, const Steering &Uses, Draft &Edit)
      : Kernel(Kernel), Code(Kernel.survey()), Uses(Uses), Edit(Edit),
        Pattern(patternOf(Kernel.function())) {
    if (!Pattern.getDeclContext()->getRedeclContext()->isFileContext() || Pattern.getQualifier())
      throw Refusal("the kernel is defined outside its namespace, or in a class");
    for (const ParmVarDecl *Input : Pattern.parameters()) {
      if (Input->getName().empty() || Input->hasAttr<CUDAGridConstantAttr>())
        throw Refusal("one of the kernel's parameters cannot be passed on to a function");
      General.push_back(Input->getNameAsString() + (Input->isParameterPack() ? "..." : ""));
    }
    Fast = General;
  }

  /// Returns false if no code would see the constant.
  bool fix(const Usual &Each) {
    const std::string Words = llvm::join(llvm::split(Each.Name, '.'), " ");
    const std::string Type = nameOf(Each.Type, Kernel.context());
    const std::string Constant = Edit.freshName(Pattern, "usual " + Words);
    const auto *Input = llvm::find_if(Pattern.parameters(), [&](const ParmVarDecl *Candidate) {
      return isWithin(Each.Name, Candidate->getName());
    });
    const size_t Index = Input - Pattern.param_begin();
    if (Input != Pattern.param_end() && Each.Name == (*Input)->getName())
      Fast[Index] = Constant;
    else if (Input != Pattern.param_end() && canFixInCopy(Index))
      fixInCopy(Index, Each.Name, Constant);
    else if (!fixByParameter(Each.Name, Type, Edit.freshName(Pattern, Words), Constant))
      return false;
    Constants +=
        fmt::format("constexpr {} {} = {};\n", Type, Constant, Each.valueText(Kernel.context()));
    Tests.push_back(Each.Name + " == " + Constant);
    return true;
  }

  void finish() {
    if (Fast == General)
      throw Refusal("the values are changed, or are read only in macros or through a large struct");
    const Span Body = spanOf(Code, Kernel.body().getSourceRange());
    const Span Head = headOf(Body);
    const FunctionTypeLoc Signature = Pattern.getFunctionTypeLoc();
    const Span Opening = spanOf(Code, Signature.getLParenLoc());
    const Span Closing = spanOf(Code, Signature.getRParenLoc());
    const std::string Name = bodyName();
    std::string Template;
    std::string Callee = Name;
    if (const FunctionTemplateDecl *Generic = Pattern.getDescribedFunctionTemplate()) {
      Template =
          textOf(Code, spanOf(Code, Generic->getTemplateParameters()->getSourceRange())) + "\n";
      Callee += templateArgumentsOf(*Generic);
    }
    // The head is cut in pieces, so that the parameters keep their layout.
    Edit.replace(Head.start().through(Opening.start()),
                 Template + "static __device__ __forceinline__ void " + Name);
    for (const ParmVarDecl *Input : Pattern.parameters())
      if (!Input->isParameterPack() && Input->getType()->isRecordType())
        Edit.replace(spanOf(Code, Input->getLocation()).start(), "&");
    if (!Added.empty())
      Edit.replace(Pattern.param_empty() ? Opening.end().through(Closing.start()) : Closing.start(),
                   (Pattern.param_empty() ? "" : ",\n") + llvm::join(Added, ", "));
    Edit.replace(
        Body.end(),
        fmt::format("\n\n{0}{{\n  // As constants, the usual values let the compiler unroll "
                    "loops and fold branches and divisions.\n{1}if ({2}) {{\n{3}{4}({5});\n"
                    "}} else {{\n{4}({6});\n}}\n}}",
                    textOf(Code, Head), Constants, llvm::join(Tests, " && "), Copies, Callee,
                    llvm::join(Fast, ", "), llvm::join(General, ", ")));
  }

private:
  bool canFixInCopy(size_t Index) const {
    const QualType Type = Kernel.function().getParamDecl(Index)->getType();
    return Type.isTriviallyCopyableType(Kernel.context()) && !hindersCopy(Type);
  }

  void fixInCopy(size_t Index, StringRef Name, const std::string &Constant) {
    if (Fast[Index] == General[Index]) {
      Fast[Index] = Edit.freshName(Pattern, "fixed " + General[Index]);
      Copies += fmt::format("auto {} = {};\n", Fast[Index], General[Index]);
    }
    Copies += fmt::format("{}{} = {};\n", Fast[Index], Name.drop_front(General[Index].size()).str(),
                          Constant);
  }

  /// A mention that cannot be changed goes on reading the argument, which has the same value.
  bool fixByParameter(const std::string &Name, const std::string &Type, const std::string &Input,
                      const std::string &Constant) {
    std::vector<Span> Mentions;
    for (const Expr *Each : allIn<Expr>(Kernel.body())) {
      if (!isa<MemberExpr, DeclRefExpr, PseudoObjectExpr>(Each))
        continue;
      const std::string Path = Uses.pathOf(*Each);
      if (Path.empty() || !isWithin(Name, Path))
        continue;
      const bool IsWhole = !isa_and_nonnull<MemberExpr>(Kernel.parentOf(*Each));
      if (Each->isGLValue() && IsWhole && Kernel.useOf(*Each) != Use::Read)
        return false;
      const std::optional<Span> Bytes = findSpan(Code, Each->getSourceRange());
      if (Path == Name && Bytes && Kernel.functionOf(*Each) == &Kernel.function() &&
          textOf(Code, *Bytes) == Name)
        Mentions.push_back(*Bytes);
    }
    if (Mentions.empty() || llvm::any_of(Pattern.parameters(), [](const ParmVarDecl *Each) {
          return Each->isParameterPack() || Each->hasDefaultArg();
        }))
      return false;
    for (const Span &Each : Mentions)
      Edit.replace(Each, Input);
    Added.push_back("const " + Type + " " + Input);
    Fast.push_back(Constant);
    General.push_back(Name);
    return true;
  }

  /// From its `extern "C"`, `template` or first attribute up to its body.
  Span headOf(const Span &Body) const {
    const SourceManager &Sources = Code.sources();
    std::vector<SourceLocation> Starts{Pattern.getOuterLocStart()};
    if (const FunctionTemplateDecl *Generic = Pattern.getDescribedFunctionTemplate())
      Starts.push_back(Generic->getBeginLoc());
    if (const auto *Linkage = dyn_cast<LinkageSpecDecl>(Pattern.getLexicalDeclContext());
        Linkage && !Linkage->hasBraces())
      Starts.push_back(Linkage->getBeginLoc());
    for (const Attr *Each : Pattern.attrs())
      if (!Each->isImplicit() && !Each->isInherited() && Each->getLocation().isValid())
        Starts.push_back(Each->getLocation());
    Span Head = Body.start();
    for (const SourceLocation Each : Starts)
      Head.Begin = std::min(Head.Begin, spanOf(Code, Sources.getExpansionLoc(Each)).Begin);
    if (StringRef(textOf(Code, Head)).contains('#'))
      throw Refusal("the kernel's head has a preprocessor directive in it");
    return Head;
  }

  std::string bodyName() {
    const StringRef Own = Pattern.getName();
    const bool IsCamel = !Own.contains('_') && llvm::any_of(Own, llvm::isUpper);
    const std::string Base = Own.str() + (IsCamel ? "Body" : "_body");
    for (unsigned Number = 1;; ++Number) {
      const std::string Name = Number == 1 ? Base : Base + std::to_string(Number);
      IdentifierInfo &Known = Kernel.context().Idents.get(Name);
      if (!Known.hadMacroDefinition() &&
          Pattern.getDeclContext()->getRedeclContext()->lookup(&Known).empty())
        return Name;
    }
  }

  static std::string templateArgumentsOf(const FunctionTemplateDecl &Generic) {
    std::vector<std::string> Names;
    for (const NamedDecl *Each : *Generic.getTemplateParameters()) {
      if (Each->getName().empty())
        throw Refusal("one of the template's parameters has no name");
      Names.push_back(Each->getNameAsString() + (Each->isParameterPack() ? "..." : ""));
    }
    return "<" + llvm::join(Names, ", ") + ">";
  }

  const KernelCode &Kernel;
  const Survey &Code;
  const Steering &Uses;
  Draft &Edit;
  const FunctionDecl &Pattern;
  std::vector<std::string> General, Fast; ///< The arguments of the two calls.
  std::vector<std::string> Added;         ///< Parameters that the kernel lacks.
  std::vector<std::string> Tests;
  std::string Constants, Copies;
};

} // namespace

std::string Usual::valueText(const ASTContext &Context) const {
  if (Type->isBooleanType())
    return Value != 0 ? "true" : "false";
  const EnumDecl *Choices = Type->getAsEnumDecl();
  if (!Choices)
    return std::to_string(Value);
  for (const EnumConstantDecl *Each : Choices->enumerators())
    if (Each->getInitVal() == Value)
      return Choices->isScoped() || !Choices->getDeclContext()->isTranslationUnit()
                 ? nameOf(Type, Context) + "::" + Each->getNameAsString()
                 : Each->getNameAsString();
  return fmt::format("static_cast<{}>({})", nameOf(Type, Context), Value);
}

bool hasFastPath(const KernelCode &Kernel) {
  const auto *Choice = dyn_cast_or_null<IfStmt>(Kernel.body().body_back());
  const auto CalleeOf = [](const Stmt *Side) -> const FunctionDecl * {
    const std::vector<const Stmt *> All = Side ? statementsOf(*Side) : std::vector<const Stmt *>{};
    const auto *Last = All.empty() ? nullptr : dyn_cast<Expr>(All.back());
    const auto *Call = Last ? dyn_cast<CallExpr>(&bare(*Last)) : nullptr;
    return Call ? Call->getDirectCallee() : nullptr;
  };
  const FunctionDecl *Callee = Choice ? CalleeOf(Choice->getThen()) : nullptr;
  return Callee && Callee == CalleeOf(Choice->getElse()) && Callee->hasAttr<AlwaysInlineAttr>();
}

std::vector<Usual> writeFastPath(const KernelCode &Kernel, const Steering &Uses,
                                 const std::vector<Usual> &Fixed, Draft &Edit) {
  if (!Kernel.all<CUDAKernelCallExpr>().empty())
    throw Refusal("the kernel launches kernels itself");
  Writer Path(Kernel, Uses, Edit);
  std::vector<Usual> Used;
  llvm::copy_if(Fixed, std::back_inserter(Used), [&](const Usual &Each) { return Path.fix(Each); });
  Path.finish();
  return Used;
}

} // namespace gpuopt::transform::serial
