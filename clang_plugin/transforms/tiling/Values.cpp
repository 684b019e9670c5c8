#include "clang_plugin/transforms/tiling/Values.h"

namespace gpuopt::transform::tiling {

Values::Values(const KernelCode &Kernel) : Kernel(Kernel) {
  for (const MemoryAccess &Each : effectsOf(Kernel, Kernel.body()).Accesses)
    if (Each.writes() && Each.At.In != MemorySpace::Local)
      Written.insert(Each.At.Name);
}

void Values::learn(const Step &Declaration, bool IsUnguarded) {
  const VarDecl *Variable = Declaration.Variable;
  if (Declaration.Kind != Step::Declare || !Variable || !Declaration.Value ||
      (Kernel.soleValueOf(*Variable) != Declaration.Value && !Variable->isConstexpr()))
    return;
  std::optional<unsigned> Varies = variationOf(*Declaration.Value);
  if (!Varies && IsUnguarded && variationOf(*Declaration.Value, UINT_MAX) == 0)
    Varies = 0;
  if (Varies)
    Known[Variable] = {*Varies, Declaration.Value};
}

void Values::forEachOwn(const Stmt &Code, llvm::function_ref<void(const Stmt &)> Visit,
                        const Nodes &Skipped) const {
  if (GivenNodes.contains(&Code) || Skipped.contains(&Code))
    return;
  Visit(Code);
  for (const Stmt *Part : partsOf(Code))
    forEachOwn(*Part, Visit, Skipped);
}

std::optional<unsigned> Values::variationOf(const VarDecl &Variable) const {
  if (const auto Found = Known.find(&Variable); Found != Known.end())
    return Found->second.Varies;
  return Kernel.declarationOf(Variable) ? std::nullopt : std::optional(0U);
}

std::optional<unsigned> Values::variationOf(const Stmt &Code, unsigned Loads) const {
  const Effects Done = effectsOf(Kernel, Code);
  if (Done.cooperates() || Done.Accesses.size() > Loads ||
      llvm::any_of(Done.Accesses, [&](auto &Each) { return Each.writes() || isWritten(Each.At); }))
    return std::nullopt;
  std::optional<unsigned> Varies = 0;
  for (const auto &[Node, Own] : GivenNodes)
    *Varies |= contains(Code, *Node) ? Own : 0;
  forEachOwn(Code, [&](const Stmt &Part) {
    const auto *Mention = dyn_cast<DeclRefExpr>(&Part);
    if (const VarDecl *Variable = Mention ? variableOf(*Mention) : nullptr) {
      const std::optional<unsigned> Own = variationOf(*Variable);
      Varies = Varies && Own ? std::optional(*Varies | *Own) : std::nullopt;
    }
  });
  return Varies;
}

std::optional<unsigned> Values::variationOf(const Step &Guard) const {
  const std::optional<unsigned> Own = variationOf(*Guard.Code);
  return Own && Guard.Variable ? std::optional(*Own | variationOf(*Guard.Variable).value_or(0))
                               : Own;
}

void Values::addNeeds(const Stmt &Code, Variables &Into, const Nodes &Skipped) const {
  const auto Add = [&](const Stmt &Part) {
    const auto *Mention = dyn_cast<DeclRefExpr>(&Part);
    const VarDecl *Variable = Mention ? variableOf(*Mention) : nullptr;
    if (const auto Found = Known.find(Variable);
        Variable && Into.insert(Variable).second && Found != Known.end() && Found->second.Value)
      addNeeds(*Found->second.Value, Into);
  };
  forEachOwn(Code, Add, Skipped);
}

void Values::addNeeds(const Step &Each, Variables &Into, const Nodes &Skipped) const {
  if (Each.Kind == Step::Guard && Each.Variable)
    Into.insert(Each.Variable);
  if (Each.Kind == Step::Guard || Each.Kind == Step::Run)
    addNeeds(*Each.Code, Into, Skipped);
  if (Each.Kind != Step::Loop && Each.Value)
    addNeeds(*Each.Value, Into, Skipped);
}

bool isOnlyACounter(const KernelCode &Kernel, const VarDecl &Variable) {
  return llvm::all_of(Kernel.mentionsOf(Variable), [&](const DeclRefExpr *Mention) {
    return llvm::any_of(Kernel.loopsAround(*Mention), [&](const Stmt *Loop) {
      const std::optional<CountedLoop> Head = countedLoopOf(Kernel, *Loop);
      return Head && Head->Counter == &Variable && !mentions(*Head->Start, Variable);
    });
  });
}

bool isContiguous(const KernelCode &Kernel, const MemoryAccess &Access, const Symbol &Walk) {
  // One member of a small struct counts, since its neighbours are likely to be read too.
  constexpr int64_t MostBytes = 32;
  const std::optional<Polynomial> Stride =
      Access.At.OffsetBytes ? Access.At.OffsetBytes->strideOf(Walk) : std::nullopt;
  const int64_t Bytes = std::abs(Stride ? Stride->constant().value_or(0) : 0);
  return Bytes > 0 &&
         Bytes <=
             std::max(MostBytes, Kernel.context().getTypeSizeInChars(Access.Type).getQuantity());
}

} // namespace gpuopt::transform::tiling
