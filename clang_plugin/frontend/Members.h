/// Takes a kernel's parameter apart into numbers and pointers, named as the user knows them.
#pragma once

#include <clang/AST/Decl.h>

namespace gpuopt {

struct Member {
  /// As "box.width". A library's view is known by its pointer, and what else it hides is named as
  /// "view.stride".
  std::string Name;
  clang::QualType Type;
  uint64_t Offset = 0;
  /// The fields that lead to it. Null stands for a base class, or for an element of an array.
  std::vector<const clang::FieldDecl *> Path;
};

/// In the order of their offsets, each with a name of its own.
std::vector<Member> membersOf(const clang::ParmVarDecl &Input);

/// True if it is declared in a header that is not the user's.
bool isLibraryCode(const clang::Decl &Declared);

} // namespace gpuopt
