/// Reads and writes `#pragma unroll`.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform::serial {

/// Null if the loop has none.
const LoopHintAttr *unrollPragmaOf(const KernelCode &Kernel, const Stmt &Loop);
/// True if it has one that the syntax tree lacks, as under an #if.
bool hasHiddenPragma(const KernelCode &Kernel, const Stmt &Loop);
/// False if it has a pragma, also under an #if, or lies in a macro or in code that others run.
bool canTakePragma(const KernelCode &Kernel, const Stmt &Loop);
/// Count is empty for the whole loop.
void addUnrollPragma(const KernelCode &Kernel, Draft &Edit, const Stmt &Loop,
                     const std::string &Count = "");

} // namespace gpuopt::transform::serial
