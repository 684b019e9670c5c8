/// Recognises the kinds of instruction that facts and rewrites care about.
#pragma once

#include "model/Facts.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Instructions.h>

namespace gpuopt {

/// NVPTX's address spaces.
enum AddressSpace : unsigned {
  GenericSpace = 0,
  GlobalSpace = 1,
  SharedSpace = 3,
  ConstantSpace = 4
};

/// threadIdx, blockIdx, blockDim or gridDim, as Kind says, along one axis.
struct SpecialRegister {
  Op Kind;
  unsigned Axis;

  auto operator<=>(const SpecialRegister &) const = default;
};
std::optional<SpecialRegister> specialRegisterOf(const llvm::Value &Read);
llvm::Intrinsic::ID intrinsicFor(SpecialRegister Register);

/// A call to one of libdevice's floating-point functions. These are never inlined for the facts.
bool isMathCall(const llvm::CallBase &Call);
/// Empty for an indirect call, assembly, or anything that is not a call.
llvm::StringRef calleeName(const llvm::Value &Call);
/// Empty for anything but inline assembly.
llvm::StringRef assemblyOf(const llvm::Value &Call);

/// A barrier or a fence: accesses do not move across it.
bool isSynchronising(const llvm::Instruction &Step);
/// A shuffle, a vote, or anything else whose result depends on which threads share a warp.
bool isWarpPrimitive(const llvm::Instruction &Step);

struct MemoryOperation {
  AccessKind Kind;
  llvm::Use *Address;
  llvm::Type *Moved;
};
/// Set for a load, a store or an atomic.
std::optional<MemoryOperation> memoryOperationOf(llvm::Instruction &Step);

/// The same for assembly that is one such instruction, as in cuda::atomic_ref and __ldcg.
std::optional<MemoryOperation> assemblyOperationOf(llvm::Instruction &Step);
/// A read of the thread's place in its warp, by the intrinsic or in assembly.
bool readsLaneId(const llvm::CallBase &Call);
/// Roughly how many machine instructions Step becomes.
unsigned machineInstructionsOf(const llvm::Instruction &Step);

/// The parameter, variable or loaded pointer that Address points into. Null if there are several.
llvm::Value *rootOf(llvm::Value *Address);
Space spaceOf(const llvm::Value *Root);

/// True if it is plain arithmetic on what the loop does not change. LLVM's own analysis would take
/// a special register that is read in the loop for a variable.
bool isSteady(const llvm::Value *Of, const llvm::Loop &Home, unsigned Depth = 8);

} // namespace gpuopt
