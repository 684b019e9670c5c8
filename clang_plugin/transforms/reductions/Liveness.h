/// Whether code may read the value that a local variable had before it.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"

namespace gpuopt::transform {

/// False only if Code sets each part of Variable before it reads that part.
bool readsBeforeSetting(const KernelCode &Kernel, const Stmt &Code, const VarDecl &Variable);
/// False only if nothing reads the value that Variable has when Statement ends.
bool isLiveAfter(const KernelCode &Kernel, const Stmt &Statement, const VarDecl &Variable);
/// True if a pointer, a reference or a lambda may reach it under another name.
bool hasAlias(const KernelCode &Kernel, const VarDecl &Variable);
/// The variables of Code's function that are declared outside Code and that it may change, in the
/// order of their declarations.
std::vector<const VarDecl *> outerVariablesChangedBy(const KernelCode &Kernel, const Stmt &Code);

} // namespace gpuopt::transform
