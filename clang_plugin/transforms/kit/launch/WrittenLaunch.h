/// Reads a launch's grid, block and arguments as formulas.
#pragma once

#include "clang_plugin/transforms/kit/launch/Formula.h"
#include "clang_plugin/transforms/kit/launch/HostCode.h"

namespace gpuopt::transform {

/// The numbers that a dim3 is made of, as far as they are written. Empty if it is a copy.
std::vector<const Expr *> partsOfShape(const Expr &Shape);

/// Of an integer expression.
Formula formulaOf(const HostCode &Host, const Expr &Value);

struct WrittenLaunch {
  WrittenLaunch(const HostCode &Host, const CUDAKernelCallExpr &Call,
                const std::vector<KernelArgument> &Arguments);

  /// Part is an axis of the grid or the block, the shared bytes, or an argument.
  Home homeOf(const LaunchTerm &Part) const;
  Formula valueOf(const LaunchTerm &Part) const;
  /// Of any term, in the words of this launch.
  Formula formulaOf(const LaunchTerm &Term) const;
  /// The name of the argument that Part reads.
  const std::string &nameOf(const LaunchTerm &Part) const;
  /// Where one of the launch's own arguments or settings is spelled, which may be in the definition
  /// of a macro that names the kernel. The second is true in that case.
  std::optional<std::pair<Span, bool>> spellingOf(SourceRange Tokens) const;

  const HostCode &Host;
  const CUDAKernelCallExpr &Call;
  const std::vector<KernelArgument> &Arguments;
  /// Those of its settings and arguments that the edit computes above the launch, with their names.
  std::map<const Expr *, std::string> Hoisted;
};

} // namespace gpuopt::transform
