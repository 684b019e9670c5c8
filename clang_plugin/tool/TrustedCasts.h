/// Reads pointer casts as nvcc does.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <llvm/IR/Module.h>

#include <memory>

namespace gpuopt {

/// In `*(float4 *)&tile[i]`, nvcc takes the address to be aligned for a float4, and moves 16 bytes
/// at once. Clang keeps the alignment that tile was declared with. This consumer hides the
/// declaration from it, and so must come before the code generator.
std::unique_ptr<clang::ASTConsumer> trustCasts();

/// Then gives the variables the alignment that those accesses rely on, as nvcc does.
void alignCastVariables(llvm::Module &Code);

} // namespace gpuopt
