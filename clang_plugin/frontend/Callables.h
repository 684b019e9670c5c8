/// The user's lambdas and functors, and the kernels that run them.
#pragma once

#include <clang/AST/DeclCXX.h>

namespace gpuopt {

/// A library's kernel that runs the user's code.
struct HandedKernel {
  const clang::FunctionDecl *Kernel;
  const clang::FunctionDecl *Body; ///< The longest of the user's functions that the library calls.
};

std::vector<HandedKernel> handedKernelsIn(const clang::ASTContext &Context);

/// A call in which the user's code gives a library something that the device can call.
struct HandingCall {
  const clang::CXXRecordDecl *Callable;
  std::string Callee; ///< As "Kokkos::parallel_for".
  std::string Label;  ///< Its string argument, if it has one.
};

std::vector<HandingCall> handingCallsIn(clang::ASTContext &Context);

/// Its label, or else as "thrust::for_each<lambda at sum.cu:12>".
std::string nameOf(const HandedKernel &Handed, const std::vector<HandingCall> &Calls);

/// The closures that lie in a kernel's packed arguments, by their offsets.
std::vector<std::pair<uint64_t, const clang::CXXRecordDecl *>>
closuresGivenTo(const clang::FunctionDecl &Kernel);

/// As "forEach<lambda at sum.cu:12>". Empty unless the user's own Kernel is given one lambda.
std::string nameByLambda(const clang::FunctionDecl &Kernel);

} // namespace gpuopt
