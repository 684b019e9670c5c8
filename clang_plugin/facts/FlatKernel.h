/// A kernel in the form that facts describe and rewrites change: device functions inlined,
/// variables in registers, loops as written, and each instruction numbered as a site.
#pragma once

#include "clang_plugin/facts/Toolchain.h"
#include "model/Facts.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/ValueHandle.h>

#include <set>

namespace gpuopt {

class FlatKernel {
public:
  /// What becomes of calls to __noinline__ functions. A twin must keep them to take as long.
  enum class OutOfLine : uint8_t { Kept, Inlined };

  /// Throws Error if the unit has no such kernel, or it is too large to analyse.
  FlatKernel(Toolchain &Tools, const KernelSource &Source, OutOfLine Calls = OutOfLine::Kept);

  /// Restores the form after rewrites, and numbers the sites anew.
  void flatten();

  Toolchain &tools() const { return Tools; }
  const KernelSource &source() const { return Source; }
  llvm::Function &function() const { return Function; }
  const llvm::DataLayout &layout() const { return Function.getDataLayout(); }
  template <class Analysis> typename Analysis::Result &get() const {
    return Tools.get<Analysis>(Function);
  }

  /// Null if a rewrite has removed it.
  llvm::Instruction *at(SiteId Id) const;
  SiteId idOf(const llvm::Instruction &Step) const { return Ids.lookup(&Step); }
  /// The innermost place in the user's own files, or else the kernel's.
  Location locate(const llvm::Instruction &Step) const;
  /// True if Step was written in the user's own files.
  bool isUsersOwn(const llvm::Instruction &Step) const;

  /// The parameter that Input is, or is a member of, and where it lies in the packed arguments.
  struct ArgumentSlot {
    unsigned Offset;
    std::string Name;
  };
  std::optional<ArgumentSlot> slotOf(const llvm::Value &Input) const;

private:
  /// Returns whether it met a call through a pointer.
  bool inlineCalls();
  void hoistPrologue();
  void number();

  Toolchain &Tools;
  const KernelSource &Source;
  OutOfLine Calls;
  llvm::Function &Function;
  std::vector<llvm::WeakVH> Sites;
  llvm::DenseMap<const llvm::Instruction *, SiteId> Ids;
  mutable llvm::DenseMap<const llvm::DIFile *, std::optional<std::string>> UserFiles;
};

} // namespace gpuopt
