#include "clang_plugin/transforms/merging/Text.h"

#include "clang_plugin/transforms/kit/Effects.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/QualTypeNames.h>

namespace gpuopt::transform::merging {

const NamedDecl *templateParameterOf(const KernelCode &Kernel, QualType Type) {
  const auto *Given = Type->getAs<SubstTemplateTypeParmType>();
  const FunctionTemplateDecl *Template = Kernel.function().getPrimaryTemplate();
  if (!Given || !Template || Given->getPackIndex() ||
      Given->getAssociatedDecl()->getAsFunction() == nullptr)
    return nullptr;
  const FunctionDecl &Owner = *Given->getAssociatedDecl()->getAsFunction();
  if (!Owner.hasAttr<CUDAGlobalAttr>())
    return nullptr;
  // The definition may name its parameters otherwise than an earlier declaration does.
  const FunctionDecl *Pattern = Kernel.function().getTemplateInstantiationPattern();
  if (!Pattern || !Pattern->getDescribedFunctionTemplate())
    return nullptr;
  return Pattern->getDescribedFunctionTemplate()->getTemplateParameters()->getParam(
      Given->getIndex());
}

std::optional<std::string> typeNameOf(const KernelCode &Kernel, QualType Type) {
  const ASTContext &Context = Kernel.context();
  const bool IsTemplate = Kernel.function().isTemplateInstantiation();
  const QualType Plain(Type.getTypePtr(), 0);
  if (isa<SubstTemplateTypeParmType>(Plain) && IsTemplate) {
    const NamedDecl *Parameter = templateParameterOf(Kernel, Plain);
    return Parameter && !Plain.isConstQualified() ? std::optional(Parameter->getNameAsString())
                                                  : std::nullopt;
  }
  if (const auto *Pointer = dyn_cast<PointerType>(Plain)) {
    const QualType Target = Pointer->getPointeeType();
    const std::optional<std::string> Name = typeNameOf(Kernel, Target);
    if (!Name || Target->isPointerType() || Target.isVolatileQualified())
      return std::nullopt;
    return (Target.isConstQualified() ? "const " : "") + *Name + " *";
  }
  const auto *Alias = dyn_cast<TypedefType>(Plain);
  const bool IsVisible = Alias && !Plain.isConstQualified() &&
                         Alias->getDecl()->getDeclContext()->getRedeclContext()->isFileContext();
  if (const QualType Below = Plain.getSingleStepDesugaredType(Context);
      Below != Plain && !IsVisible)
    return typeNameOf(Kernel, Below);
  const TagDecl *Tag = IsVisible ? nullptr : Plain->getAsTagDecl();
  if (Plain->isArrayType() || Plain->isReferenceType() || Plain->isFunctionType() ||
      (Tag &&
       (!Tag->getIdentifier() || !Tag->getDeclContext()->getRedeclContext()->isFileContext() ||
        (IsTemplate && isa<ClassTemplateSpecializationDecl>(Tag)))))
    return std::nullopt;
  PrintingPolicy Policy = Context.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  return TypeName::getFullyQualifiedName(Plain, Context, Policy);
}

const Stmt *userOf(const KernelCode &Kernel, const Expr &Value) {
  const Stmt *Above = Kernel.parentOf(Value);
  while (isa_and_nonnull<ImplicitCastExpr>(Above))
    Above = Kernel.parentOf(*Above);
  return Above;
}

std::string productAt(const KernelCode &Kernel, const Expr &Old, const std::string &Product) {
  const Stmt *User = userOf(Kernel, Old);
  const auto *Both = dyn_cast_or_null<BinaryOperator>(User);
  const bool StandsAlone =
      isa_and_nonnull<ParenExpr, DeclStmt, ArraySubscriptExpr>(User) ||
      (Both && (!Both->isMultiplicativeOp() || &bare(*Both->getLHS()) == &Old));
  return StandsAlone && !Old.getBeginLoc().isMacroID() ? Product : "(" + Product + ")";
}

std::vector<const Expr *> readsOf(const KernelCode &Kernel, Builtin Register) {
  std::vector<const Expr *> Found;
  for (const PseudoObjectExpr *Each : allIn<PseudoObjectExpr>(Kernel.body()))
    if (builtinOf(*Each) == Register)
      Found.push_back(Each);
  return Found;
}

void spellUpdate(const KernelCode &Kernel, Copy &Text, const CompoundAssignOperator &Update,
                 const std::string &Old) {
  const BinaryOperatorKind Operation =
      BinaryOperator::getOpForCompoundAssignment(Update.getOpcode());
  const Expr &Right = *Update.getRHS()->IgnoreImplicit();
  const auto *Inner = dyn_cast<BinaryOperator>(&Right);
  const bool Binds = Inner ? Inner->isMultiplicativeOp() && BinaryOperator::isAdditiveOp(Operation)
                           : !isa<AbstractConditionalOperator, CXXOperatorCallExpr>(Right);
  Text.replace(spanOf(Kernel.survey(), Update.getOperatorLoc()),
               fmt::format("= {} {}{}", Old, BinaryOperator::getOpcodeStr(Operation).str(),
                           Binds ? "" : " ("));
  if (!Binds)
    Text.replace(spanOf(Kernel.survey(), Right.getSourceRange()).end(), ")");
}

void inlineVariables(const KernelCode &Kernel, Copy &Text, const Stmt &Code,
                     const Variables &Inlined) {
  for (const DeclRefExpr *Mention : allIn<DeclRefExpr>(Code)) {
    const VarDecl *Variable = variableOf(*Mention);
    if (!Inlined.contains(Variable))
      continue;
    const Expr *Value = Kernel.soleValueOf(*Variable);
    if (!Value)
      throw Refusal(Variable->getNameAsString() + " has more than one value");
    if (const auto *List = dyn_cast<InitListExpr>(Value); List && List->getNumInits() == 1)
      Value = List->getInit(0);
    inlineVariables(Kernel, Text, *Value, Inlined);
    const Expr &Written = *Value->IgnoreParenImpCasts();
    std::string Spelled = Text.text(Written);
    if (Variable->getType()->isIntegerType() &&
        !Kernel.context().hasSameUnqualifiedType(Written.getType(), Variable->getType()))
      Spelled = fmt::format(
          "static_cast<{}>({})",
          typeNameOf(Kernel, Variable->getType()).value_or(typeTextOf(Kernel.survey(), *Variable)),
          Spelled);
    else if (!isa<DeclRefExpr>(Written) &&
             !(isa<ArraySubscriptExpr>(userOf(Kernel, *Mention)) &&
               Variable->getType()->isIntegerType() && !Mention->getBeginLoc().isMacroID()))
      Spelled = "(" + Spelled + ")";
    Text.replace(*Mention, Spelled);
  }
}

static void collectVariables(const Stmt &Code, const std::set<const Stmt *> &Skipped,
                             Variables &Into) {
  if (Skipped.contains(&Code))
    return;
  if (const auto *Mention = dyn_cast<DeclRefExpr>(&Code); Mention && variableOf(*Mention))
    Into.insert(variableOf(*Mention));
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&Code); Size && !Size->isArgumentType())
    collectVariables(*Size->getArgumentExpr(), Skipped, Into);
  for (const Stmt *Part : partsOf(Code))
    collectVariables(*Part, Skipped, Into);
}

Variables variablesIn(const Stmt &Code, const std::set<const Stmt *> &Skipped) {
  Variables Found;
  collectVariables(Code, Skipped, Found);
  return Found;
}

Variables shadowedVariables(const KernelCode &Kernel) {
  Variables All = variablesIn(Kernel.body());
  const std::vector<const VarDecl *> Declared = declaredIn(Kernel.body());
  All.insert(Declared.begin(), Declared.end());
  Variables Found;
  for (const VarDecl *Inner : Declared)
    for (const VarDecl *Outer : All) {
      if (Outer == Inner || Outer->getDeclName() != Inner->getDeclName())
        continue;
      const DeclStmt *Place = Kernel.declarationOf(*Outer);
      if (!Place || contains(*Kernel.parentOf(*Place), *Kernel.declarationOf(*Inner)))
        Found.insert({Inner, Outer});
    }
  return Found;
}

const ForStmt *loopThatSets(const KernelCode &Kernel, const Stmt &Part, const VarDecl &Variable) {
  for (const Stmt *Loop : Kernel.loopsAround(Part)) {
    const auto *For = dyn_cast<ForStmt>(Loop);
    const auto *Setting = For ? dyn_cast_or_null<BinaryOperator>(For->getInit()) : nullptr;
    if (Setting && Setting->getOpcode() == BO_Assign &&
        variableOf(*Setting->getLHS()) == &Variable && !mentions(*Setting->getRHS(), Variable))
      return For;
  }
  return nullptr;
}

bool isOnlyCounter(const KernelCode &Kernel, const VarDecl &Variable) {
  return Kernel.declarationOf(Variable) && Variable.hasLocalStorage() &&
         (!Variable.hasInit() || constantOf(*Variable.getInit(), Kernel.context())) &&
         llvm::all_of(Kernel.mentionsOf(Variable), [&](const DeclRefExpr *Mention) {
           return loopThatSets(Kernel, *Mention, Variable);
         });
}

bool isPure(const KernelCode &Kernel, const Stmt &Code) {
  const Effects Does = effectsOf(Kernel, Code);
  return !Does.cooperates() && Does.Written.empty() &&
         llvm::all_of(Does.Accesses,
                      [](const MemoryAccess &Each) { return Each.At.In == MemorySpace::Constant; });
}

bool isCostly(const KernelCode &Kernel, const Expr &Value) {
  return llvm::any_of(allIn<Expr>(Value), [&](const Expr *Part) {
    if (constantOf(*Part, Kernel.context()))
      return false;
    if (const auto *Call = dyn_cast<CallExpr>(Part))
      return !llvm::is_contained({"min", "max", "__mul24", "__umul24", "__ldg"}, calleeName(*Call));
    const auto *Both = dyn_cast<BinaryOperator>(Part);
    return Both && (Both->getType()->isFloatingType() ||
                    ((Both->getOpcode() == BO_Div || Both->getOpcode() == BO_Rem) &&
                     !constantOf(*Both->getRHS(), Kernel.context())));
  });
}

bool hasIdentifier(StringRef Text, StringRef Name) {
  const auto IsLetter = [&](size_t At) {
    return At < Text.size() && (llvm::isAlnum(Text[At]) || Text[At] == '_');
  };
  for (size_t At = Text.find(Name); At != StringRef::npos; At = Text.find(Name, At + 1))
    if (!IsLetter(At - 1) && !IsLetter(At + Name.size()))
      return true;
  return false;
}

std::string conditionalTextOf(const Survey &Code, const Span &Bytes) {
  const std::string Text = textOf(Code, Bytes);
  std::string Found;
  int Depth = 0;
  for (const StringRef Line : llvm::split(Text, '\n')) {
    StringRef Words = Line.trim();
    const bool IsDirective = Words.consume_front("#");
    Words = Words.ltrim();
    if (IsDirective && Words.starts_with("if"))
      ++Depth;
    else if (IsDirective && Words.starts_with("endif"))
      --Depth;
    else if (IsDirective ? !Words.starts_with("pragma") && !Words.starts_with("el")
                         : Depth != 0 && !Words.empty())
      Found += Line.str() + "\n";
  }
  return Found;
}

std::string wordsFor(const std::string &Prefix, StringRef Name) {
  Name = Name.take_until([](char Letter) { return Letter == '['; });
  Name = Name.drop_front(Name.rfind('.') + 1).trim('_');
  std::string Words = Prefix + " " + (Name.empty() ? "value" : Name.str());
  std::ranges::replace(Words, '_', ' ');
  return Words;
}

} // namespace gpuopt::transform::merging
