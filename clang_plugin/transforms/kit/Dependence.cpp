#include "clang_plugin/transforms/kit/Dependence.h"

#include "clang_plugin/transforms/kit/Lambdas.h"

namespace gpuopt::transform {

bool Sources::isUniformInLaunch() const {
  return !IsUnsteady &&
         llvm::all_of(Builtins, [](Builtin Each) { return Each.Kind >= Builtin::BlockDim; });
}

bool Sources::add(const Sources &More) {
  const auto Size = [&] { return Builtins.size() + Variables.size() + IsUnsteady; };
  const size_t Before = Size();
  Builtins.insert(More.Builtins.begin(), More.Builtins.end());
  Variables.insert(More.Variables.begin(), More.Variables.end());
  IsUnsteady |= More.IsUnsteady;
  return Size() != Before;
}

Dependence::Dependence(const KernelCode &Kernel) : Kernel(Kernel) {
  for (const MemoryAccess &Each : effectsOf(Kernel, Kernel.body()).Accesses)
    if (Each.writes() && Each.At.In != MemorySpace::Local)
      WrittenBuffers.insert(Each.At.Name);
  for (const DeclStmt *Group : Kernel.all<DeclStmt>())
    for (const Decl *Declared : Group->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Declared); Variable && Variable->hasInit())
        Direct[Variable].add(directSourcesOf(*Variable->getInit()));
  for (const CallExpr *Call : Kernel.all<CallExpr>())
    if (const CallFrame Frame = frameOf(*Call, nullptr);
        llvm::is_contained(Kernel.functions(), Frame.Callee))
      for (const auto &[Input, Given] : llvm::zip(Frame.Callee->parameters(), Frame.Arguments))
        Direct[Input].add(directSourcesOf(*Given));
  for (const FunctionDecl *Each : Kernel.functions())
    if (isCalledByLibrary(Kernel, *Each))
      for (const ParmVarDecl *Input : Each->parameters())
        Direct[Input].IsUnsteady = true;
  for (const DeclRefExpr *Mention : Kernel.all<DeclRefExpr>()) {
    const auto *Variable = dyn_cast<VarDecl>(Mention->getDecl());
    if (!Variable || Kernel.useOf(*Mention) == Use::Read || Kernel.useOf(*Mention) == Use::None)
      continue;
    const Stmt *Whole = Mention;
    while (isa_and_nonnull<Expr>(Kernel.parentOf(*Whole)) &&
           !(isa<BinaryOperator>(Whole) && cast<BinaryOperator>(Whole)->isAssignmentOp()))
      Whole = Kernel.parentOf(*Whole);
    assign(*Variable, *Whole, *Mention);
    // What is later stored through a pointer or a reference to it is not followed.
    if (Kernel.useOf(*Mention) == Use::Escape && !Variable->getType().isConstQualified() &&
        (isa_and_nonnull<DeclStmt>(Kernel.parentOf(*Whole)) || isa<BinaryOperator>(Whole)))
      Direct[Variable].IsUnsteady |= Variable->hasLocalStorage();
  }
}

void Dependence::assign(const VarDecl &Variable, const Stmt &Value, const Stmt &Where) {
  // Shared and global variables are memory, whose loads are judged one by one.
  if (!Variable.hasLocalStorage())
    return;
  Direct[&Variable].add(directSourcesOf(Value));
  const DeclStmt *Declared = Kernel.declarationOf(Variable);
  const Stmt *Scope = Declared ? Kernel.parentOf(*Declared) : nullptr;
  if (Kernel.soleValueOf(Variable))
    return;
  // Threads that are still in a loop agree on a counter that only its head changes.
  const auto *Own = dyn_cast_or_null<ForStmt>(Scope);
  if (Own && !contains(*Own->getBody(), Where))
    return;
  for (const Stmt *Condition : conditionsOf(Where, Scope))
    Direct[&Variable].add(directSourcesOf(*Condition));
}

Sources Dependence::directSourcesOf(const Stmt &Code) const {
  const Effects Done = effectsOf(Kernel, Code);
  Sources Found{.Builtins = Done.Builtins,
                .IsUnsteady = !Done.WarpOperations.empty() || !Done.Opaque.empty()};
  // A helper's own variables stand for all its calls, and this call's arguments are listed anyway.
  for (const VarDecl *Each : Done.Read) {
    const auto *Owner = dyn_cast_or_null<FunctionDecl>(Each->getParentFunctionOrMethod());
    if (!Owner || Owner == &Kernel.function() || mentions(Code, *Each))
      Found.Variables.insert(Each);
  }
  for (const MemoryAccess &Each : Done.Accesses)
    if (Each.Kind != MemoryAccess::Store && Each.At.In != MemorySpace::Local)
      Found.IsUnsteady |= Each.Kind == MemoryAccess::Atomic || Each.isVolatile() ||
                          WrittenBuffers.contains(Each.At.Name) ||
                          (!WrittenBuffers.empty() && !Each.At.Root) || WrittenBuffers.contains("");
  return Found;
}

std::vector<const Stmt *> Dependence::conditionsOf(const Stmt &Code, const Stmt *Scope) const {
  std::vector<const Stmt *> Conditions;
  const auto Add = [&](const auto *Control, const Stmt *Inner) {
    if (Control && Control->getCond() && (Control->getCond() != Inner || isLoop(*Control)))
      Conditions.push_back(Control->getCond());
  };
  const Stmt *Inner = &Code;
  for (const Stmt *Outer = nullptr; Inner != Scope && (Outer = Kernel.parentOf(*Inner));
       Inner = Outer) {
    const auto *For = dyn_cast<ForStmt>(Outer);
    if (For && Inner == For->getInit())
      continue;
    Add(For, Inner);
    Add(dyn_cast<IfStmt>(Outer), Inner);
    Add(dyn_cast<WhileStmt>(Outer), Inner);
    Add(dyn_cast<DoStmt>(Outer), Inner);
    Add(dyn_cast<CXXForRangeStmt>(Outer), Inner);
    Add(dyn_cast<SwitchStmt>(Outer), Inner);
    Add(dyn_cast<ConditionalOperator>(Outer), Inner);
    if (const auto *Both = dyn_cast<BinaryOperator>(Outer);
        Both && Both->isLogicalOp() && Both->getRHS() == Inner)
      Conditions.push_back(Both->getLHS());
    if (!isLoop(*Outer) || isa<BreakStmt, ContinueStmt>(Code))
      continue;
    for (const Stmt *Jump : allIn<Stmt>(*Outer))
      if (isa<BreakStmt, ContinueStmt>(Jump) && !Kernel.loopsAround(*Jump).empty() &&
          Kernel.loopsAround(*Jump).front() == Outer)
        llvm::append_range(Conditions, conditionsOf(*Jump, Outer));
  }
  return Conditions;
}

Sources Dependence::closed(Sources Found) const {
  std::vector<const VarDecl *> Waiting(Found.Variables.begin(), Found.Variables.end());
  while (!Waiting.empty()) {
    const auto Known = Direct.find(Waiting.back());
    Waiting.pop_back();
    if (Known == Direct.end())
      continue;
    std::ranges::set_difference(Known->second.Variables, Found.Variables,
                                std::back_inserter(Waiting));
    Found.add(Known->second);
  }
  return Found;
}

Sources Dependence::of(const Stmt &Code) const { return closed(directSourcesOf(Code)); }

Sources Dependence::of(const VarDecl &Variable) const { return closed({.Variables = {&Variable}}); }

Sources Dependence::controlOf(const Stmt &Code, const Stmt *Scope) const {
  Sources Found;
  for (const Stmt *Condition : conditionsOf(Code, Scope))
    Found.add(directSourcesOf(*Condition));
  return closed(std::move(Found));
}

} // namespace gpuopt::transform
