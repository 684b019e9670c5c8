/// Translates a kernel's values, loops and pointers into the expressions of its facts.
#pragma once

#include "clang_plugin/facts/FlatKernel.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Operator.h>

namespace gpuopt {

class Describer {
public:
  /// Fills Into.Loops at once, and its Exprs, Buffers and Integers as they are met.
  Describer(const FlatKernel &Kernel, Facts &Into);

  /// Value as the code in block Seen sees it.
  ExprId exprOf(llvm::Value *Value, const llvm::BasicBlock *Seen);
  ExprId operandOf(llvm::Instruction &User, unsigned Index) {
    return exprOf(User.getOperand(Index), User.getParent());
  }
  Site siteOf(llvm::Instruction &Step);
  unsigned bufferOf(llvm::Value &Root);
  unsigned indexOf(const llvm::Loop &Loop) const { return LoopIndices.lookup(&Loop); }

private:
  ExprId node(Op Kind, unsigned Bits, std::vector<ExprId> Operands = {}, int64_t Value = 0);
  ExprId constant(int64_t Value, unsigned Bits = 64) { return node(Op::Constant, Bits, {}, Value); }
  ExprId negation(ExprId Condition);
  ExprId translate(llvm::Value &Value);
  ExprId translateStep(llvm::Instruction &Step);
  ExprId translateAddress(llvm::GEPOperator &Address);
  ExprId translateCall(llvm::CallBase &Call);
  std::optional<ExprId> translateCallee(llvm::CallBase &Call);
  ExprId translateComparison(llvm::ICmpInst &Test);
  ExprId translateJoin(llvm::PHINode &Join);
  ExprId opaque(llvm::Instruction &Step);
  const std::vector<ExprId> &guardsOf(llvm::BasicBlock &Block);

  const FlatKernel &Kernel;
  Facts &Into;
  llvm::LoopInfo &Loops;
  llvm::DominatorTree &Dominators;
  unsigned Depth = 0;
  llvm::DenseMap<const llvm::Loop *, unsigned> LoopIndices;
  llvm::DenseMap<const llvm::Value *, unsigned> BufferIndices;
  llvm::DenseMap<const llvm::Value *, ExprId> Translated;
  std::map<std::tuple<Op, unsigned, int64_t, std::vector<ExprId>>, ExprId> Nodes;
  std::map<const llvm::BasicBlock *, std::vector<ExprId>> Guards;
};

} // namespace gpuopt
