/// Reads from the syntax tree what the bitcode has lost: names, launch shapes and promotions.
#pragma once

#include "model/Unit.h"

namespace clang {
class ASTContext;
class FieldDecl;
class FunctionDecl;
class SourceLocation;
class SourceManager;
} // namespace clang

namespace gpuopt {

struct SourceFacts {
  std::vector<KernelSource> Kernels;                  ///< UnitMaker fills an empty Name or Where.
  std::vector<const clang::FunctionDecl *> Functions; ///< One for each of Kernels.
  std::vector<Promotion> Promotions;
  std::vector<LocalVariable> Locals;
};

SourceFacts readSourceFacts(clang::ASTContext &Context);

/// Absolute and without dots, as every Location has it.
std::string normalPath(std::string_view File);

/// The same, for a name that counts from the folder in which Sources were read.
std::string normalPath(const clang::SourceManager &Sources, std::string_view File);

/// Where a macro was used, for a place inside one.
Location locate(const clang::SourceManager &Sources, clang::SourceLocation Place);

/// As "box.width". A lambda's field goes by the variable that it captures.
std::string memberName(const std::string &Whole, const clang::FieldDecl &Field);

} // namespace gpuopt
