/// Makes a Unit of one device compilation. The plugin and the scanner are shells round this.
#pragma once

#include "clang_plugin/frontend/SourceFacts.h"

#include <memory>
#include <set>

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang
namespace llvm {
class Module;
} // namespace llvm

namespace gpuopt {

class UnitMaker {
public:
  /// Turns line info on, if the compilation has none.
  explicit UnitMaker(clang::CompilerInstance &Compiler);

  /// Must see the syntax tree before code is generated. This object has to outlive it.
  std::unique_ptr<clang::ASTConsumer> consumer();
  /// Takes the module before it is optimised.
  Unit make(llvm::Module &Code) const;

  bool addedLineInfo() const { return AddedLineInfo; }

private:
  void readTree(clang::ASTContext &Context);

  clang::CompilerInstance &Compiler;
  bool AddedLineInfo = false;
  SourceFacts Read;
  UnitHeader Header;
  std::set<std::string> SystemFiles;
};

} // namespace gpuopt
