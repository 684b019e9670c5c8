#include "clang_plugin/transforms/merging/Copies.h"

#include <clang/AST/TypeLoc.h>

namespace gpuopt::transform::merging {
namespace {

/// Copies of a larger local array would not stay in registers.
constexpr int64_t MostLocalBytes = 512;

/// A zero that comes from a macro does not count, since another build may define it otherwise.
bool isZero(const Expr &Value) {
  if (const auto *List = dyn_cast<InitListExpr>(Value.IgnoreImplicit()))
    return llvm::all_of(List->inits(), [](const Expr *Part) { return isZero(*Part); });
  const Expr &Plain = *Value.IgnoreParenCasts();
  const auto *Whole = dyn_cast<IntegerLiteral>(&Plain);
  const auto *Real = dyn_cast<FloatingLiteral>(&Plain);
  return isa<ImplicitValueInitExpr>(Plain) ||
         (!Plain.getBeginLoc().isMacroID() &&
          ((Whole && Whole->getValue().isZero()) || (Real && Real->getValue().isZero())));
}

int64_t bytesOf(const VarDecl &Variable) {
  return Variable.getASTContext().getTypeSizeInChars(Variable.getType()).getQuantity();
}

} // namespace

void Copies::addCopiesOfParameters(std::vector<Step> &Steps) {
  for (const ParmVarDecl *Each : Kernel.function().parameters()) {
    if (!Varying.contains(Each))
      continue;
    ParameterCopies[Each] = Edit.freshName(Kernel.function(), wordsFor("item", Each->getName()));
    Steps.insert(llvm::find_if(Steps, [&](const Step &User) { return User.Uses.contains(Each); }),
                 {.Kind = Step::MadeUp,
                  .How = Step::PerItem,
                  .Declared = Each,
                  .Uses = {Each},
                  .Sets = {Each}});
  }
}

void Copies::findUsers(const std::vector<Step> &Steps, std::vector<const Step *> Indices,
                       const Stmt *Loop) {
  const auto Note = [&](const Step &Each) {
    if (Each.How == Step::Recomputed) {
      Indices.push_back(&Each);
      Recomputed.insert(Each.Sets.begin(), Each.Sets.end());
    }
  };
  for (const Step &Each : Steps) {
    Note(Each);
    if (Each.How == Step::Opened)
      for (const std::vector<Step> *Parts : {&Each.Body, &Each.Else})
        findUsers(*Parts, Indices, Each.Kind == Step::Loop ? Each.Code : Loop);
    if (Each.Kind != Step::Run)
      continue;
    Variables Used;
    for (const Step &Part : Each.Body) {
      Used.insert(Part.Uses.begin(), Part.Uses.end());
      Note(Part);
    }
    for (const Step *Index : llvm::reverse(Indices))
      if (Used.contains(*Index->Sets.begin()))
        Used.insert(Index->Uses.begin(), Index->Uses.end());
    for (const VarDecl *Variable : Used) {
      const DeclStmt *Declared = Kernel.declarationOf(*Variable);
      const bool OutlivesTurn =
          Loop && !(Declared && contains(*Loop, *Declared)) && !Kernel.soleValueOf(*Variable);
      Runs[Variable] += 1 + OutlivesTurn;
    }
  }
}

Variables Copies::chooseArrays(const std::vector<Step> &Steps) {
  findUsers(Steps, {}, nullptr);
  for (const VarDecl *Each : Varying)
    if (!Each->hasLocalStorage() ||
        (Runs[Each] > 1 && !Recomputed.contains(Each) && !isOnlyCounter(Kernel, *Each)))
      Arrays.insert(Each);
  requireSharedFits();
  for (const VarDecl *Each : declaredIn(Kernel.body()))
    if (Arrays.contains(Each) && Each->hasLocalStorage() &&
        bytesOf(*Each) * Merged.Factor > MostLocalBytes)
      throw Refusal("a copy of " + Each->getNameAsString() +
                    " for each item would not fit in registers");
  for (const UnaryExprOrTypeTraitExpr *Size : allIn<UnaryExprOrTypeTraitExpr>(Kernel.body()))
    for (const VarDecl *Each : variablesIn(*Size))
      if (Arrays.contains(Each))
        throw Refusal(fmt::format("line {} takes the size of {}", Kernel.lineOf(*Size),
                                  Each->getNameAsString()));
  return Arrays;
}

void Copies::requireSharedFits() const {
  if (llvm::all_of(Arrays, std::mem_fn(&VarDecl::hasLocalStorage)))
    return;
  int64_t Bytes = 0;
  for (const VarDecl *Each : footprintOf(Kernel, Kernel.body()).Uses) {
    if (Each->hasLocalStorage())
      continue;
    const DeclStmt *Declared = Kernel.declarationOf(*Each);
    if (Each->hasExternalStorage())
      throw Refusal("the size of its shared memory is set at the launch, so that more may not fit");
    if (Arrays.contains(Each) && (!Declared || !contains(Kernel.body(), *Declared)))
      throw Refusal("some of its shared memory is declared outside it");
    // Each copy must be aligned as well as the first.
    if (Arrays.contains(Each) && Each->getMaxAlignment() > 0 &&
        bytesOf(*Each) * 8 % Each->getMaxAlignment() != 0)
      throw Refusal("a second copy of its shared memory would not be aligned");
    Bytes += llvm::alignTo(bytesOf(*Each) * (Arrays.contains(Each) ? Merged.Factor : 1), 16);
  }
  if (Bytes > MostSharedBytes)
    throw Refusal("a copy of its shared memory for each block would take more than 48 KiB");
}

std::string Copies::nameOf(const VarDecl &Variable) const {
  const auto Renamed = ParameterCopies.find(&Variable);
  return Renamed == ParameterCopies.end() ? Variable.getNameAsString() : Renamed->second;
}

Copy Copies::spelling() const {
  Copy Text = Merged.spelling();
  for (const auto &[Parameter, Name] : ParameterCopies)
    Text.rename(*Parameter, Name);
  for (const VarDecl *Each : Arrays)
    Text.rename(*Each, nameOf(*Each) + "[" + Merged.Item + "]");
  return Text;
}

std::string Copies::sharedText(const Step &Each) const {
  Copy Text = Merged.spelling();
  for (const VarDecl *Set : Each.Sets)
    if (Arrays.contains(Set))
      Text.replace(spanOf(Kernel.survey(), Set->getLocation()),
                   Set->getNameAsString() + "[" + Merged.Count + "]");
  return Each.Declared ? declarationText(Kernel, Text, Each) : Text.statement(*Each.Code);
}

std::string Copies::arrayText(const VarDecl &Variable) const {
  const QualType Element = Kernel.context().getBaseElementType(Variable.getType());
  const CXXRecordDecl *Record = Element->getAsCXXRecordDecl();
  std::optional<std::string> Type = typeNameOf(Kernel, Element);
  if (!Type && isa<ParmVarDecl>(Variable))
    Type = "decltype(" + Variable.getNameAsString() + ")";
  if (Element->isReferenceType() || (Record && (Record->isLambda() || !Record->isTrivial() ||
                                                !Record->hasSimpleCopyAssignment())))
    throw Refusal("each item would need its own " + Variable.getNameAsString() +
                  ", whose type cannot be put in an array");
  std::string Extents;
  if (Variable.getType()->isArrayType()) {
    const auto Written = Variable.getTypeSourceInfo()->getTypeLoc().getAsAdjusted<ArrayTypeLoc>();
    if (!Written || !Written.getSizeExpr())
      throw Refusal("the size of " + Variable.getNameAsString() + " is not written out");
    Extents = textOf(Kernel.survey(), spanOf(Kernel.survey(), Written.getLBracketLoc())
                                          .through(spanOf(Kernel.survey(), Written.getEndLoc())));
  }
  return fmt::format("{} {}[{}]{}", Type ? *Type : typeTextOf(Kernel.survey(), Variable),
                     nameOf(Variable), Merged.Count, Extents);
}

std::string Copies::declareArrays(std::vector<Step> &Run) const {
  std::string Text;
  std::vector<Step> Left;
  for (Step &Each : Run) {
    const VarDecl *Variable = Each.Declared;
    const bool IsArray = Arrays.contains(Variable);
    if (isa_and_nonnull<ParmVarDecl>(Variable)) {
      Each.Text =
          IsArray ? fmt::format("{}[{}] = {};", nameOf(*Variable), Merged.Item,
                                Variable->getNameAsString())
                  : fmt::format("auto {} = {};", nameOf(*Variable), Variable->getNameAsString());
    } else if (IsArray && isZero(*Variable->getInit())) {
      Text += Each.Above + arrayText(*Variable) + " = {};" + Each.Beside + "\n";
      continue;
    } else if (IsArray && (Variable->getType()->isArrayType() || !writtenValueOf(*Variable))) {
      throw Refusal("each item would need its own " + Variable->getNameAsString() +
                    ", whose first value cannot be assigned");
    }
    if (IsArray)
      Text += arrayText(*Variable) + ";\n";
    Left.push_back(std::move(Each));
  }
  Run = std::move(Left);
  return Text;
}

} // namespace gpuopt::transform::merging
