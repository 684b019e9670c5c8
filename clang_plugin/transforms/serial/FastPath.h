/// Turns a kernel's body into an inlined function, and calls it with constants where they hold.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/serial/Steering.h"

namespace gpuopt::transform::serial {

/// An integer argument, a member of one or a block's size, with its usual value.
struct Usual {
  std::string Name; ///< As the kernel can write it.
  QualType Type;
  int64_t Value = 0;

  std::string valueText(const ASTContext &Context) const;
};

/// True for a kernel that only chooses between two calls of one function.
bool hasFastPath(const KernelCode &Kernel);

/// Returns those that the path is for. Throws Refusal if the kernel's head cannot be repeated.
std::vector<Usual> writeFastPath(const KernelCode &Kernel, const Steering &Uses,
                                 const std::vector<Usual> &Fixed, Draft &Edit);

} // namespace gpuopt::transform::serial
