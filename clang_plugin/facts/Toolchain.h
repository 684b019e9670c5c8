/// LLVM's NVPTX target and pass managers, set up as the unit's own compilation had them.
#pragma once

#include "model/Unit.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace gpuopt {

class Toolchain {
public:
  /// Loads the unit's bitcode. Throws Error if it is damaged or from a newer LLVM.
  explicit Toolchain(Unit Source);
  ~Toolchain();

  const UnitHeader &header() const { return Source.Header; }
  llvm::Module &module() { return *Code; }
  /// Reads its body, if that has not been done yet.
  llvm::Function &load(llvm::Function &Function);

  /// Runs passes given in `opt`'s notation.
  void run(llvm::Function &Function, llvm::StringRef Passes);
  /// Holds until the next `run` or `forget`.
  template <class Analysis> typename Analysis::Result &get(llvm::Function &Function) {
    return analyses().getResult<Analysis>(Function);
  }
  void forget(llvm::Function &Function);

  /// Removes every kernel but this one, optimises, and returns its PTX. Finish runs on the
  /// optimised module.
  std::string compile(llvm::Function &Kernel, llvm::function_ref<void()> Finish);

private:
  struct Managers;
  llvm::FunctionAnalysisManager &analyses();
  void keepOnly(llvm::Function &Kernel);
  void linkLibdevice();
  void applyFloatRules();

  Unit Source;
  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> Code;
  std::unique_ptr<llvm::TargetMachine> Machine;
  std::unique_ptr<Managers> Passes;
};

/// Throws Error if LLVM could not read or use some bitcode.
void checkBitcode(llvm::Error Failure);

} // namespace gpuopt
