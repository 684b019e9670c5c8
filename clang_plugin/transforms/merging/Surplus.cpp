#include "clang_plugin/transforms/merging/Surplus.h"

#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/launch/WrittenLaunch.h"
#include "clang_plugin/transforms/merging/Guards.h"

namespace gpuopt::transform::merging {
namespace {

/// Absent unless only constants and unchanged integer arguments have a part in Value.
std::optional<Polynomial> atLaunch(const KernelCode &Kernel, const WrittenLaunch &Launch,
                                   const Polynomial &Value) {
  Polynomial Sum;
  for (const auto &[Factors, Coefficient] : Value.terms()) {
    Polynomial Term = Coefficient;
    for (const Symbol &Each : Factors) {
      const KernelArgument *Given = Each.Node ? Kernel.argumentOf(*Each.Node) : nullptr;
      if (!Given || Given->Kind != KernelArgument::Integer || Given->Bytes < sizeof(int) ||
          Each.IsLoaded || (Each.Variable && Kernel.isChanged(*Each.Variable)))
        return std::nullopt;
      Term = Term *
             Launch.valueOf(term::argument(Given->Offset, Given->Bytes)).expanded().polynomial();
    }
    Sum = Sum + Term;
  }
  return Sum;
}

bool startsAtLeast(const KernelCode &Kernel, const WrittenLaunch &Launch, unsigned Axis,
                   const Polynomial &Bound) {
  const Formula Blocks = Launch.valueOf(term::grid(Axis)).expanded();
  const Formula Block = Launch.valueOf(term::block(Axis)).expanded();
  const Polynomial Threads = Blocks.Kind == Formula::DivideUp && Blocks.Operands[1].isSameAs(Block)
                                 ? Blocks.Operands[0].polynomial()
                                 : Blocks.polynomial() * Block.polynomial();
  const std::optional<Polynomial> Needed = atLaunch(Kernel, Launch, Bound);
  return Needed && (Threads - *Needed).constant().value_or(-1) >= 0;
}

bool everyLaunchStarts(const KernelCode &Kernel, unsigned Axis, const Polynomial &Bound) {
  std::vector<const FunctionDecl *> Instances;
  llvm::copy_if(Kernel.survey().Kernels, std::back_inserter(Instances),
                [&](auto *Each) { return &patternOf(*Each) == &patternOf(Kernel.function()); });
  size_t Seen = 0;
  try {
    for (const LaunchingFunction &Where : launchersOf(Kernel.survey(), Instances))
      for (const CUDAKernelCallExpr *Call : Where.Launches) {
        if (!startsAtLeast(Kernel, WrittenLaunch(Where.Host, *Call, Kernel.arguments()), Axis,
                           Bound))
          return false;
        ++Seen;
      }
  } catch (const Error &) {
    // A launch that cannot be read proves nothing.
    return false;
  }
  return Seen > 0 && Seen >= Kernel.launches().size();
}

/// The number of threads along Axis from which on none gets past Each.
std::optional<Polynomial> boundOf(const KernelCode &Kernel, const Clause &Each, unsigned Axis) {
  const auto *Test = dyn_cast<BinaryOperator>(Each.Test);
  if (!Test || !Test->isRelationalOp() || !Test->getLHS()->getType()->isIntegerType())
    return std::nullopt;
  const BinaryOperatorKind Kind =
      Each.Holds ? Test->getOpcode() : BinaryOperator::negateComparisonOp(Test->getOpcode());
  const bool IsBelow = Kind == BO_LT || Kind == BO_LE;
  const Polynomial Low = polynomialOf(Kernel, IsBelow ? *Test->getLHS() : *Test->getRHS());
  const Polynomial High = polynomialOf(Kernel, IsBelow ? *Test->getRHS() : *Test->getLHS());
  const std::optional<Polynomial> Shift = beyondThreadNumber(Kernel, Low, Axis);
  if (!Shift || Shift->constant().value_or(-1) < 0)
    return std::nullopt;
  return High - *Shift + (Kind == BO_LE || Kind == BO_GE);
}

} // namespace

std::optional<Polynomial> beyondThreadNumber(const KernelCode &Kernel, const Polynomial &Value,
                                             unsigned Axis) {
  const Symbol Thread = Symbol::of({Builtin::ThreadIdx, Axis});
  const Symbol Block = Symbol::of({Builtin::BlockIdx, Axis});
  const std::optional<Polynomial> Width = Value.strideOf(Block);
  const std::optional<Dim3> Fixed = Kernel.fixedBlock();
  if (Value.strideOf(Thread) != Polynomial(1) ||
      (Width != Polynomial(Symbol::of({Builtin::BlockDim, Axis})) &&
       !(Fixed && Width == Polynomial((*Fixed)[Axis]))))
    return std::nullopt;
  return Value.with(Thread, 0).with(Block, 0);
}

bool guardStopsSurplus(const KernelCode &Kernel, unsigned Axis) {
  const Effects Whole = effectsOf(Kernel, Kernel.body());
  if (Whole.Builtins.contains({Builtin::GridDim, Axis}) || Whole.cooperates())
    return false;
  std::vector<const Stmt *> Statements = statementsOf(Kernel.body());
  if (!Statements.empty() && isa<ReturnStmt>(Statements.back()))
    Statements.pop_back();
  for (const Stmt *Each : Statements) {
    const std::vector<Clause> Guard = guardOf(*Each, Each == Statements.back());
    if (!effectsOf(Kernel, Guard.empty() ? *Each : *cast<IfStmt>(Each)->getCond())
             .Accesses.empty() ||
        (Guard.empty() && !isa<DeclStmt, Expr>(Each)))
      return false;
    for (const Clause &Part : Guard)
      if (const std::optional<Polynomial> Bound = boundOf(Kernel, Part, Axis);
          Bound && everyLaunchStarts(Kernel, Axis, *Bound))
        return true;
  }
  return false;
}

} // namespace gpuopt::transform::merging
