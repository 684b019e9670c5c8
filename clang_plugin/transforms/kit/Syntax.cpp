#include "clang_plugin/transforms/kit/Syntax.h"

namespace gpuopt::transform {

constexpr std::array BuiltinNames{"threadIdx", "blockIdx", "blockDim", "gridDim"};

std::string Builtin::spelling() const {
  return std::string(BuiltinNames[Kind]) + "." + "xyz"[Axis];
}

const Expr &bare(const Expr &Value) {
  const Expr *Inner = &Value;
  for (const Expr *Last = nullptr; Inner != Last;) {
    Last = Inner;
    Inner = Inner->IgnoreParens()->IgnoreImplicit();
  }
  return *Inner;
}

std::optional<Builtin> builtinOf(const Expr &Value) {
  const auto *Whole = dyn_cast<PseudoObjectExpr>(&bare(Value));
  const auto *Property =
      Whole ? dyn_cast<MSPropertyRefExpr>(Whole->getSyntacticForm()->IgnoreParens()) : nullptr;
  if (!Property)
    return std::nullopt;
  const StringRef Owner =
      cast<RecordDecl>(Property->getPropertyDecl()->getDeclContext())->getName();
  for (const auto &[Index, Name] : llvm::enumerate(BuiltinNames))
    if (Owner == std::string("__cuda_builtin_") + Name + "_t")
      return Builtin{static_cast<Builtin::Form>(Index),
                     static_cast<unsigned>(Property->getPropertyDecl()->getName()[0] - 'x')};
  return std::nullopt;
}

const VarDecl *variableOf(const Expr &Value) {
  const auto *Use = dyn_cast<DeclRefExpr>(&bare(Value));
  return Use ? dyn_cast<VarDecl>(Use->getDecl()) : nullptr;
}

std::optional<int64_t> constantOf(const Expr &Value, const ASTContext &Context) {
  Expr::EvalResult Result;
  if (Value.isValueDependent() || !Value.getType()->isIntegralOrEnumerationType() ||
      !Value.EvaluateAsInt(Result, Context))
    return std::nullopt;
  return Result.Val.getInt().tryExtValue();
}

std::string calleeName(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  return Callee && Callee->getIdentifier() ? Callee->getName().str() : "";
}

std::vector<const Stmt *> partsOf(const Stmt &Code) {
  if (const auto *Value = dyn_cast<PseudoObjectExpr>(&Code); Value && builtinOf(*Value))
    return {};
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(&Code))
    return {Default->getExpr()};
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(&Code))
    return {Default->getExpr()};
  if (isa<UnaryExprOrTypeTraitExpr>(Code))
    return {};
  std::vector<const Stmt *> Parts;
  const auto *Lambda = dyn_cast<LambdaExpr>(&Code);
  if (const FunctionTemplateDecl *Generic = Lambda ? Lambda->getDependentCallOperator() : nullptr) {
    llvm::append_range(Parts, Lambda->capture_inits());
    for (const FunctionDecl *Instance : Generic->specializations())
      Parts.push_back(Instance->getBody());
  } else {
    llvm::append_range(Parts, Code.children());
  }
  std::erase(Parts, nullptr);
  return Parts;
}

void forEachIn(const Stmt &Code, llvm::function_ref<void(const Stmt &)> Visit) {
  Visit(Code);
  for (const Stmt *Part : partsOf(Code))
    forEachIn(*Part, Visit);
}

bool contains(const Stmt &Outer, const Stmt &Inner) {
  return &Outer == &Inner ||
         llvm::any_of(partsOf(Outer), [&](const Stmt *Part) { return contains(*Part, Inner); });
}

bool mentions(const Stmt &Code, const ValueDecl &Variable) {
  return llvm::any_of(allIn<DeclRefExpr>(Code),
                      [&](const DeclRefExpr *Use) { return Use->getDecl() == &Variable; });
}

std::vector<const Stmt *> statementsOf(const Stmt &Code) {
  if (const auto *Block = dyn_cast<CompoundStmt>(&Code))
    return {Block->body_begin(), Block->body_end()};
  return {&Code};
}

std::vector<const VarDecl *> declaredIn(const Stmt &Code) {
  std::vector<const VarDecl *> Variables;
  for (const DeclStmt *Group : allIn<DeclStmt>(Code))
    for (const Decl *Declared : Group->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Declared))
        Variables.push_back(Variable);
  return Variables;
}

bool isLoop(const Stmt &Code) { return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(Code); }

std::vector<const FunctionDecl *> calledBy(const Stmt &Code) {
  std::vector<const FunctionDecl *> Callees;
  const std::function<void(QualType)> Destroy = [&](QualType Type) {
    const CXXRecordDecl *Record = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (!Record || !Record->hasDefinition() || Record->hasTrivialDestructor())
      return;
    Callees.push_back(Record->getDestructor());
    for (const FieldDecl *Field : Record->fields())
      Destroy(Field->getType());
    for (const CXXBaseSpecifier &Base : Record->bases())
      Destroy(Base.getType());
  };
  if (const auto *Call = dyn_cast<CallExpr>(&Code))
    Callees.push_back(Call->getDirectCallee());
  else if (const auto *Made = dyn_cast<CXXConstructExpr>(&Code))
    Callees.push_back(Made->getConstructor());
  else if (const auto *Temporary = dyn_cast<CXXBindTemporaryExpr>(&Code))
    Destroy(Temporary->getType());
  else if (const auto *Group = dyn_cast<DeclStmt>(&Code))
    for (const Decl *Declared : Group->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Declared))
        Destroy(Variable->getType());
  std::erase(Callees, nullptr);
  for (const FunctionDecl *&Callee : Callees)
    Callee = Callee->getDefinition() ? Callee->getDefinition() : Callee;
  return Callees;
}

std::vector<const Stmt *> codeOf(const FunctionDecl &Function) {
  std::vector<const Stmt *> Code;
  if (const auto *Maker = dyn_cast<CXXConstructorDecl>(&Function))
    for (const CXXCtorInitializer *Part : Maker->inits())
      Code.push_back(Part->getInit());
  Code.push_back(Function.getBody());
  std::erase(Code, nullptr);
  return Code;
}

} // namespace gpuopt::transform
