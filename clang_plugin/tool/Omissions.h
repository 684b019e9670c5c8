/// Leaves out the statements that Clang cannot read, so that they cost only the kernels that run
/// them.
#pragma once

#include "clang_plugin/tool/ErrorLog.h"

#include <clang/AST/ASTContext.h>
#include <llvm/IR/Module.h>

#include <set>

namespace gpuopt {

class Omissions {
public:
  /// Replaces the statement of each error by a call that marks its place. If Whole is set, it
  /// replaces the function's body. Empty if some error lies outside all functions.
  std::vector<Repair> plan(const clang::ASTContext &Tree, const std::vector<CompileError> &Errors,
                           bool Whole);

  /// Marks the kernels that can reach such a call with the reason, and returns their symbols.
  std::set<std::string> markKernels(llvm::Module &Code) const;

  const std::vector<CompileError> &causes() const { return Causes; }
  /// Why a statement was left out that seems to launch a kernel.
  const std::optional<std::string> &unreadLaunch() const { return UnreadLaunch; }

private:
  std::vector<CompileError> Causes; ///< A mark's argument is an index into them.
  std::optional<std::string> UnreadLaunch;
};

} // namespace gpuopt
