/// Finds a kernel's launches, with the shapes and arguments that the source fixes.
#pragma once

#include "model/Unit.h"

#include <memory>

namespace clang {
class ASTContext;
class FunctionDecl;
class ImplicitCastExpr;
} // namespace clang

namespace gpuopt {

/// Goes through a file once, for any number of kernels.
class LaunchReader {
public:
  explicit LaunchReader(clang::ASTContext &Context);

  /// Fills Arguments and Launches of each kernel's source. The two lists are parallel.
  void read(const std::vector<const clang::FunctionDecl *> &Kernels,
            std::vector<KernelSource> &Into) const;

private:
  struct Index;
  clang::ASTContext &Context;
  std::shared_ptr<Index> File;
};

/// True if what it converts is loaded, or is bound as a constant.
bool onlyReads(const clang::ImplicitCastExpr &Cast);

} // namespace gpuopt
