/// A kernel that is being rewritten, with the launch that it is rewritten for.
#pragma once

#include "clang_plugin/facts/Describer.h"
#include "clang_plugin/facts/Instructions.h"
#include "model/Twin.h"
#include "rules/KernelView.h"

#include <llvm/IR/IRBuilder.h>

namespace gpuopt {

/// Throws Error: the rewrite does not fit this kernel, for the given reason.
[[noreturn]] void refuse(const std::string &Reason);

using Builder = llvm::IRBuilder<>;

llvm::Value *read(Builder &Build, Op Kind, unsigned Axis);

/// What the kernel's values are in the captured launch. It must not outlive a change to the code.
class Oracle {
public:
  Oracle(const FlatKernel &Kernel, const Evidence &Launch);

  /// Absent unless it is the same in all threads and turns.
  std::optional<int64_t> valueOf(llvm::Value *Value);
  /// The most that it is in the first turn of a block's first and last warp.
  std::optional<int64_t> largest(llvm::Value *Value);
  std::optional<int64_t> strideAlongX(llvm::Value *Value);
  std::optional<int64_t> stepIn(llvm::Value *Value, const llvm::Loop &Loop);
  /// True if, where threadIdx.x is 0, the offset is a multiple of Bytes in every row and turn.
  bool startsOnBoundary(llvm::Value *Address, int64_t Bytes);
  bool dependsOn(llvm::Value *Value, Op Kind);
  bool dependsOnValue(llvm::Value *Value, llvm::Value *Input);
  bool dependsOnTurnOf(llvm::Value *Value, const llvm::Loop &Loop);

private:
  Facts Known;
  Describer Describe;
  KernelView View;
};

/// The kernel's body, made to run several times in each thread.
struct Repetition {
  llvm::PHINode *Turn;
  llvm::ReturnInst *End; ///< Every thread gets here after its last turn.
};

class Workbench {
public:
  Workbench(FlatKernel &Kernel, const TwinRecipe &Recipe);

  FlatKernel &Kernel;
  llvm::Function &Function;
  std::vector<Rearrangement> Rearranged;
  std::vector<ArgumentValue> Changed;
  /// Set by a rewrite that relies on the back end to merge accesses: it has failed unless some
  /// global access of the twin is this wide.
  unsigned PromisedBytes = 0;

  LaunchShape &launch() { return Captured.Input.Launch; }
  void pass(const std::vector<ArgumentValue> &Values);
  Oracle oracle() const { return {Kernel, Captured}; }

  /// These refuse if an earlier rewrite has removed the site.
  llvm::Instruction &at(SiteId Id) const;
  llvm::Loop &loopAt(SiteId Id) const;
  llvm::Value &rootAt(SiteId Id) const;

  /// The loads, stores and atomics that go through Root, or through any pointer if it is null.
  std::vector<llvm::Instruction *> accessesTo(const llvm::Value *Root) const;
  /// After the local variables and the loads of parameters.
  llvm::Instruction *bodyStart() const;
  /// The parameters, and their members, that are integers.
  std::vector<llvm::Value *> integerArguments() const;
  bool threadsCooperate() const;

  /// Replaces each read of a special register by what Define builds for it, unless that is null.
  void redefine(llvm::function_ref<llvm::Value *(Builder &, SpecialRegister)> Define);
  /// The turns are unrolled when the twin is optimised.
  Repetition repeatBody(unsigned Turns);
  llvm::GlobalVariable &addSharedArray(llvm::Type *Element, uint64_t Count,
                                       const llvm::Twine &Name);

private:
  Evidence Captured;
};

/// A counter that is 0 in the loop's first turn.
llvm::PHINode *addTurnCounter(llvm::Loop &Loop);
void addBarrier(Builder &Build);
/// Asks for Count turns at a time, or for all if Count is 0.
void unroll(llvm::Instruction &BackEdge, unsigned Count);
/// Builds Value again where Build is, from parameters and special registers. Override may supply
/// any part of it. Refuses if it depends on memory or on a loop.
llvm::Value *recompute(const Workbench &Bench, Builder &Build, llvm::Value *Value,
                       llvm::function_ref<llvm::Value *(llvm::Value *)> Override = {});
/// The thread's number in its block.
llvm::Value *linearThread(Builder &Build, const Dim3 &Block);
/// Puts Replacement, which may use Old, in its place everywhere else.
void replaceOtherUses(llvm::Value &Old, llvm::Instruction &Replacement);

} // namespace gpuopt
