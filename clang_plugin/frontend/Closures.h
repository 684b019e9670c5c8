/// Where a lambda's captures lie. nvcc and Clang differ in that for a lambda which the host hands
/// to a kernel: nvcc also stores the constants that it names and, if the host may call it too, a
/// pointer of its own.
#pragma once

#include <clang/AST/ExprCXX.h>

namespace gpuopt {

struct Capture {
  const clang::ValueDecl *Variable = nullptr; ///< Null for `this`, and for nvcc's pointer.
  const clang::FieldDecl *Field = nullptr;    ///< Null for what only nvcc stores.
  uint64_t Bytes = 0, Alignment = 1, Offset = 0;
  /// Where the body names it, if that decides its place. The first to be named comes first.
  std::vector<clang::SourceLocation> Mentions;
};

struct Closure {
  std::vector<Capture> Captures;
  uint64_t Bytes = 1, Alignment = 1;

  /// Sets the offsets and the size, for the captures in their present order.
  void layOut();
};

/// As the compiler has it whose part the syntax tree was read for.
Closure closureOf(const clang::CXXRecordDecl &Lambda);

/// Call it before the file is read.
void layOutClosuresAsNvcc(clang::ASTContext &Context);

} // namespace gpuopt
