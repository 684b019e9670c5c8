/// Makes a unit from a compile command, with the copy of Clang inside gpuopt-compile.
#pragma once

#include "clang_plugin/tool/Repairs.h"
#include "model/Scan.h"

#include <memory>

namespace clang {
class ASTContext;
} // namespace clang

namespace gpuopt {

enum class ScanScope : uint8_t {
  AllKernels,
  UsersKernels, ///< Quicker: the host code of system headers is not read, nor what it launches.
};

struct Scanned {
  Unit Code;
  clang::ASTContext *Tree; ///< Of the repaired text. It lives as long as Owner.
  RepairedFiles Repaired;
  std::shared_ptr<void> Owner;
};

/// Changes the working directory. Throws Error with Clang's first errors.
Scanned scan(const ScanRequest &Request, ScanScope Scope);

/// The source and the headers that it reads. Changes the directory, and throws, as `scan` does.
std::vector<std::string> filesReadBy(const ScanRequest &Request);

} // namespace gpuopt
