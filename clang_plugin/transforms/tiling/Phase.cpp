#include "clang_plugin/transforms/tiling/Phase.h"

#include <fmt/core.h>

namespace gpuopt::transform::tiling {

static TypeLoc pointeeOf(TypeLoc Place) {
  for (TypeLoc Next = Place; !Next.isNull();) {
    Place = Next.getUnqualifiedLoc();
    Next = Place.getAs<PointerTypeLoc>() || Place.getAs<ArrayTypeLoc>() ||
                   Place.getAs<ParenTypeLoc>() || Place.getAs<AdjustedTypeLoc>()
               ? Place.getNextTypeLoc()
               : TypeLoc();
  }
  return Place;
}

static std::string printed(const KernelCode &Kernel, QualType Type) {
  PrintingPolicy Policy = Kernel.context().getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  const std::string Name = Type.getUnqualifiedType().getAsString(Policy);
  if (StringRef(Name).contains('('))
    throw Refusal("one of its types cannot be written out");
  return Name;
}

/// As Holder's declaration has it, if Holder is an array of Type or a pointer to one.
static std::string spelled(const KernelCode &Kernel, QualType Type, const VarDecl *Holder) {
  if (!Holder || !Holder->getTypeSourceInfo() || Holder->getType()->getContainedAutoType())
    return printed(Kernel, Type);
  const TypeLoc Element = pointeeOf(Holder->getTypeSourceInfo()->getTypeLoc());
  const std::optional<Span> Bytes = findSpan(Kernel.survey(), Element.getSourceRange());
  return Bytes && Kernel.context().hasSameUnqualifiedType(Element.getType(), Type) &&
                 !Element.getType().isConstQualified() &&
                 !StringRef(textOf(Kernel.survey(), *Bytes)).contains("const ")
             ? textOf(Kernel.survey(), *Bytes)
             : printed(Kernel, Type);
}

std::string elementTypeOf(const KernelCode &Kernel, const MemoryAccess &Access) {
  return spelled(Kernel, Access.Type, Access.At.Root);
}

std::string declaratorOf(const KernelCode &Kernel, const VarDecl &Variable,
                         const std::string &Name) {
  if (Variable.getType()->isReferenceType())
    throw Refusal(Variable.getNameAsString() + " is a reference");
  if (!Variable.getType()->isArrayType())
    return typeTextOf(Kernel.survey(), Variable) + " " + Name;
  std::string Sizes;
  QualType Type = Variable.getType();
  TypeLoc Place = Variable.getTypeSourceInfo()->getTypeLoc();
  while (const ConstantArrayType *Array = Kernel.context().getAsConstantArrayType(Type)) {
    const auto Written = Place.getUnqualifiedLoc().getAs<ConstantArrayTypeLoc>();
    Sizes += Written ? textOf(Kernel.survey(), spanOf(Kernel.survey(), Written.getBracketsRange()))
                     : fmt::format("[{}]", Array->getZExtSize());
    Place = Written ? Written.getElementLoc() : Place;
    Type = Array->getElementType();
  }
  return spelled(Kernel, Type, &Variable) + " " + Name + Sizes;
}

std::string wordsOf(const Address &Place) {
  const StringRef Name = StringRef(Place.Name).split('[').first;
  return Name.drop_front(Name.rfind('.') + 1).str();
}

std::string Phase::declarationOf(const Step &Each) const {
  const VarDecl *Variable = Each.Variable;
  if (const auto *Group = dyn_cast<DeclStmt>(Each.Code);
      Group && (Group->isSingleDecl() || !Variable))
    return Shared.Text.statement(*Group);
  const std::string Declarator =
      declaratorOf(Shared.Kernel, *Variable, Variable->getNameAsString());
  if (const auto Found = Shared.Given.find(Variable); Found != Shared.Given.end())
    return fmt::format("const {} = {};", Declarator, Found->second);
  if (!Each.Value)
    return Declarator + ";";
  if (Variable->getInitStyle() == VarDecl::CallInit)
    throw Refusal(Variable->getNameAsString() + " is constructed in a list of declarations");
  const bool IsConstant =
      Variable->getType().isConstQualified() && !Variable->getType()->isPointerType();
  return fmt::format("{}{} = {};", IsConstant ? "const " : "", Declarator,
                     Shared.Text.text(*Each.Value));
}

std::string Phase::statementOf(const Step &Each) const {
  if (!Each.Value)
    return Shared.Text.statement(*Each.Code);
  if (!Shared.Known.variationOf(*Each.Value))
    throw Refusal(
        fmt::format("the test on line {} cannot be made twice", Shared.Kernel.lineOf(*Each.Value)));
  std::string Text;
  for (const Stmt *Part : statementsOf(*Each.Code))
    if (!isa<ReturnStmt, ContinueStmt>(Part))
      Text += Shared.Text.text(withComments(Shared.Kernel.survey(),
                                            statementSpanOf(Shared.Kernel.survey(), *Part))) +
              "\n";
  return fmt::format(
      "if ({}) {{\n{}}}",
      conditionOf({.Kind = Step::Guard, .Code = Each.Value, .IsNegated = Each.IsNegated}), Text);
}

std::string Phase::conditionOf(const Step &Guard) const {
  const Expr &Written = *cast<Expr>(Guard.Code);
  const std::string Text = Shared.Text.text(Written);
  if (Guard.Variable)
    return fmt::format("{} >= {}", Guard.Variable->getNameAsString(), Text);
  const auto *Both = dyn_cast<BinaryOperator>(&bare(Written));
  const bool Compares = Both && Both->isComparisonOp();
  if (!Guard.IsNegated)
    return Compares || !isa<BinaryOperator, ConditionalOperator>(Written.IgnoreImplicit())
               ? Text
               : "(" + Text + ")";
  if (!Compares || !Both->getLHS()->getType()->isIntegerType() ||
      Both->getOperatorLoc().isMacroID())
    return "!(" + Text + ")";
  return fmt::format(
      "{} {} {}", Shared.Text.text(*Both->getLHS()),
      BinaryOperator::getOpcodeStr(BinaryOperator::negateComparisonOp(Both->getOpcode())).str(),
      Shared.Text.text(*Both->getRHS()));
}

void Phase::add(const Step &Each, const std::optional<std::string> &Instead) {
  const bool IsGuard = Each.Kind == Step::Guard;
  Line Next{Instead                                             ? *Instead
            : IsGuard                                           ? conditionOf(Each)
            : Each.Kind == Step::Run || Each.Kind == Step::Move ? statementOf(Each)
                                                                : declarationOf(Each),
            IsGuard,
            Each.Variable && !IsGuard && Shared.Known.variationOf(*Each.Variable).has_value()};
  if (!(Each.Above + Each.Beside).empty() &&
      Shared.Commented.insert(Each.Variable && Each.Value ? Each.Value : Each.Code).second) {
    Next.Comment = Each.Above;
    Next.Text += Each.Beside;
  }
  Lines.push_back(std::move(Next));
}

void Phase::addIfNeeded(const Step &Each, const Variables &Needed) {
  if ((Each.Kind == Step::Declare || Each.Kind == Step::Loop) && Needed.contains(Each.Variable) &&
      !Shared.Outer.contains(Each.Variable))
    add(Each);
}

void Phase::addFirstGuard(const std::string &Condition) {
  if (!Condition.empty())
    Lines.insert(llvm::find_if_not(Lines, std::mem_fn(&Line::IsDeclaration)), {Condition, true});
}

std::string Phase::text() const {
  std::string Text, Closing;
  for (auto Each = Lines.begin(); Each != Lines.end();) {
    if (!Each->IsGuard) {
      Text += Each->Comment + Each->Text + (Each->Text.empty() ? "" : "\n");
      ++Each;
      continue;
    }
    std::vector<std::string> Conditions;
    for (; Each != Lines.end() && Each->IsGuard; ++Each) {
      Text += Each->Comment;
      Conditions.push_back(Each->Text);
    }
    Text += "if (" + llvm::join(Conditions, " && ") + ") {\n";
    Closing += "}\n";
  }
  return Text + Closing;
}

std::pair<std::string, std::string> Phase::apart() const {
  std::string Statements;
  std::vector<std::string> Conditions;
  for (const Line &Each : Lines) {
    Statements += Each.Comment + (Each.IsGuard ? "" : Each.Text + "\n");
    if (Each.IsGuard)
      Conditions.push_back(Each.Text);
  }
  return {Statements, llvm::join(Conditions, " && ")};
}

} // namespace gpuopt::transform::tiling
