/// Collects Clang's errors, with what is needed to get past those that nvcc does not give.
#pragma once

#include "clang_plugin/tool/Repairs.h"

#include <clang/Frontend/TextDiagnosticPrinter.h>

namespace gpuopt {

/// A use of a texture is an error that names this, unless Clang's support for them is included.
constexpr const char *TextureMark = "__gpuopt_needs_textures";

struct CompileError {
  std::string Message;
  std::string Where; ///< As "a.cu:12".
  /// Its own place, and then those that instantiated the template that it is in.
  std::vector<clang::SourceLocation> Places;
};

class ErrorLog : public clang::TextDiagnosticPrinter {
public:
  ErrorLog(llvm::raw_ostream &Stream, clang::DiagnosticOptions &Style)
      : TextDiagnosticPrinter(Stream, Style) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Info) override;

  bool MissesTextures = false;
  bool HasExternShared = false; ///< Clang allows one that is no array only in relocatable code.
  std::vector<CompileError> Errors;
  std::vector<Repair> Repairs; ///< They keep the meaning that nvcc gives the text.

private:
  void planRepairs(const clang::Diagnostic &Info);
};

} // namespace gpuopt
