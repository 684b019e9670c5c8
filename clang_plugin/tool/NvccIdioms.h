/// Gives the code of a repaired text the meaning that nvcc gives the user's own.
#pragma once

#include <llvm/IR/Module.h>

namespace gpuopt {

/// A weak extern __shared__ variable stands for one whose constructor nvcc never runs, and gets
/// its memory. Any other that is no array lies at the start of dynamic shared memory.
void defineSharedVariables(llvm::Module &Code);

/// Writes each constant string that is an "X" operand into its assembly.
void pasteAssemblyStrings(llvm::Module &Code);

} // namespace gpuopt
