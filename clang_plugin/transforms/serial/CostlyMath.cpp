#include "clang_plugin/transforms/serial/CostlyMath.h"

#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform::serial {

static std::string stemAmong(const KernelCode &Kernel, const Stmt &Node,
                             std::initializer_list<StringRef> Stems) {
  const auto *Call = dyn_cast<CallExpr>(&Node);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Call->getType()->isRealFloatingType() ||
      !Kernel.survey().sources().isInSystemHeader(Callee->getLocation()))
    return "";
  const std::string Name = calleeName(*Call);
  for (const StringRef Stem : Stems)
    if (Name == Stem || Name == Stem.str() + "f")
      return Stem.str();
  return "";
}

std::string costlyFunctionOf(const KernelCode &Kernel, const Stmt &Node) {
  return stemAmong(Kernel, Node,
                   {"pow",   "exp",  "exp2", "exp10", "expm1",  "log",    "log2",   "log10",
                    "log1p", "sin",  "cos",  "tan",   "sinpi",  "cospi",  "asin",   "acos",
                    "atan",  "sinh", "cosh", "tanh",  "atan2",  "asinh",  "acosh",  "atanh",
                    "cbrt",  "erf",  "erfc", "fmod",  "lgamma", "tgamma", "erfinv", "hypot"});
}

bool isMathCall(const KernelCode &Kernel, const Stmt &Node) {
  return !costlyFunctionOf(Kernel, Node).empty() ||
         !stemAmong(Kernel, Node,
                    {"sqrt", "rsqrt", "fabs", "abs", "fmin", "fmax", "min", "max", "floor", "ceil"})
              .empty();
}

bool isOfConstants(const KernelCode &Kernel, const CallExpr &Call) {
  return llvm::all_of(Call.arguments(),
                      [&](const Expr *Each) { return Each->isEvaluatable(Kernel.context()); });
}

bool isRisky(const KernelCode &Kernel, const Stmt &Node) {
  const auto *One = dyn_cast<UnaryOperator>(&Node);
  const auto *Both = dyn_cast<BinaryOperator>(&Node);
  const auto *Member = dyn_cast<MemberExpr>(&Node);
  const auto *Mention = dyn_cast<DeclRefExpr>(&Node);
  const VarDecl *Variable = Mention ? variableOf(*Mention) : nullptr;
  if (Both && (Both->getOpcode() == BO_Div || Both->getOpcode() == BO_Rem))
    return Both->getType()->isIntegerType() &&
           constantOf(*Both->getRHS(), Kernel.context()).value_or(0) == 0;
  if (Variable)
    return Variable->getType()->isReferenceType() ||
           (!Variable->hasLocalStorage() && !Variable->getType().isConstQualified() &&
            !Variable->hasAttr<CUDAConstantAttr>());
  return isa<ArraySubscriptExpr>(Node) || (One && One->getOpcode() == UO_Deref) ||
         (Member && Member->isArrow()) || (isa<CallExpr>(Node) && !isMathCall(Kernel, Node));
}

} // namespace gpuopt::transform::serial
