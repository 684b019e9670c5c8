/// Makes a unit from a compile command, with the copy of Clang inside gpuopt-compile.
#pragma once

#include "clang_plugin/tool/Repairs.h"
#include "model/Scan.h"

#include <memory>
#include <set>

namespace clang {
class ASTContext;
} // namespace clang

namespace gpuopt {

enum class ScanScope : uint8_t {
  AllKernels,
  /// Quicker: the host code of system headers is not read, nor what it launches, unless the file
  /// gives a library a lambda or a functor for the device.
  UsersKernels,
};

struct Scanned {
  Unit Code;
  clang::ASTContext *Tree; ///< Of the repaired text. It lives as long as Owner.
  RepairedFiles Repaired;
  std::shared_ptr<void> Owner;
  /// The kernels that can reach a statement which Clang cannot read, by their symbols.
  std::set<std::string> UnreadKernels;
  std::optional<std::string> UnreadLaunch; ///< The reason, if such a statement may launch one.
  ScanRequest Request;
  ScanScope Scope;
};

/// Changes the working directory. Throws Error with Clang's first errors, unless the file is nvcc's
/// and they lie inside functions.
Scanned scan(const ScanRequest &Request, ScanScope Scope, const EditedTexts &Edited = {});

/// The source and the headers that it reads. Changes the directory, and throws, as `scan` does.
std::vector<std::string> filesReadBy(const ScanRequest &Request);

} // namespace gpuopt
