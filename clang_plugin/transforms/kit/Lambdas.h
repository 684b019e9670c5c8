/// What an edit has to respect in a lambda or a functor, and in a kernel that a library launches.
#pragma once

#include "clang_plugin/transforms/kit/Polynomial.h"

namespace gpuopt::transform {

/// True if Function is a call operator of the user's that a library's kernel calls.
bool isCalledByLibrary(const KernelCode &Kernel, const FunctionDecl &Function);

/// The view that Node indexes, if it is as a(i, j) for a library's type that holds a pointer to
/// the elements. Null otherwise.
const Expr *viewIndexedBy(const Stmt &Node);

/// Throws Refusal if Made relies on how a library arranges its threads, or would not compile where
/// the host runs the same code.
void requireOneThreadsWork(const KernelCode &Kernel, const Proposal &Made);

/// A lambda's captures lie in the order in which its body first names them, so an edit may move
/// them. Returns the changes to the packed arguments that follow from Made. They have no Name.
std::vector<ArgumentChange> capturesMovedBy(const KernelCode &Kernel, const Proposal &Made);

} // namespace gpuopt::transform
