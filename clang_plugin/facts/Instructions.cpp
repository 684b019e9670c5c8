#include "clang_plugin/facts/Instructions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace gpuopt {

/// By kind, in the order of Op, and then by axis.
constexpr std::array<std::array<Intrinsic::ID, 3>, 4> Registers{{
    {Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
     Intrinsic::nvvm_read_ptx_sreg_tid_z},
    {Intrinsic::nvvm_read_ptx_sreg_ctaid_x, Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
     Intrinsic::nvvm_read_ptx_sreg_ctaid_z},
    {Intrinsic::nvvm_read_ptx_sreg_ntid_x, Intrinsic::nvvm_read_ptx_sreg_ntid_y,
     Intrinsic::nvvm_read_ptx_sreg_ntid_z},
    {Intrinsic::nvvm_read_ptx_sreg_nctaid_x, Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
     Intrinsic::nvvm_read_ptx_sreg_nctaid_z},
}};
constexpr auto FirstRegister = static_cast<unsigned>(Op::ThreadIdx);

std::optional<SpecialRegister> specialRegisterOf(const Value &Read) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&Read))
    for (unsigned Kind = 0; Kind < Registers.size(); ++Kind)
      for (unsigned Axis = 0; Axis < 3; ++Axis)
        if (Registers[Kind][Axis] == Call->getIntrinsicID())
          return SpecialRegister{static_cast<Op>(FirstRegister + Kind), Axis};
  return std::nullopt;
}

Intrinsic::ID intrinsicFor(SpecialRegister Register) {
  return Registers.at(static_cast<unsigned>(Register.Kind) - FirstRegister).at(Register.Axis);
}

StringRef calleeName(const Value &Call) {
  const auto *Direct = dyn_cast<CallBase>(&Call);
  return Direct && Direct->getCalledFunction() ? Direct->getCalledFunction()->getName() : "";
}

StringRef assemblyOf(const Value &Call) {
  const auto *Direct = dyn_cast<CallBase>(&Call);
  return Direct && Direct->isInlineAsm()
             ? cast<InlineAsm>(Direct->getCalledOperand())->getAsmString()
             : "";
}

bool isMathCall(const CallBase &Call) {
  return calleeName(Call).starts_with("__nv_") && Call.arg_size() > 0 &&
         Call.getArgOperand(0)->getType()->isFloatingPointTy();
}

static bool mentionsAny(const Instruction &Step, std::initializer_list<StringRef> Words) {
  const StringRef Text = isa<IntrinsicInst>(Step) ? calleeName(Step) : assemblyOf(Step);
  return any_of(Words, [&](StringRef Word) { return Text.contains(Word); });
}

bool isSynchronising(const Instruction &Step) {
  return isa<FenceInst>(Step) || mentionsAny(Step, {"bar.", "barrier", "membar", "fence"});
}

bool isWarpPrimitive(const Instruction &Step) {
  return mentionsAny(Step, {"shfl", "vote", "match.", "redux", "activemask", "mma", "laneid",
                            "lanemask", "ldmatrix", "warp.sync"});
}

std::optional<MemoryOperation> memoryOperationOf(Instruction &Step) {
  if (isa<LoadInst>(Step))
    return MemoryOperation{AccessKind::Load, &Step.getOperandUse(0), Step.getType()};
  if (isa<StoreInst>(Step))
    return MemoryOperation{AccessKind::Store, &Step.getOperandUse(1),
                           Step.getOperand(0)->getType()};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(Step) ||
      calleeName(Step).starts_with("llvm.nvvm.atomic."))
    return MemoryOperation{AccessKind::Atomic, &Step.getOperandUse(0),
                           Step.getOperand(1)->getType()};
  return std::nullopt;
}

/// Empty unless the assembly is one instruction.
static StringRef soleInstructionOf(const Value &Call) {
  const StringRef Text = assemblyOf(Call).trim(" \t\n{};");
  return Text.contains(';') ? "" : Text;
}

std::optional<MemoryOperation> assemblyOperationOf(Instruction &Step) {
  const StringRef Text = soleInstructionOf(Step);
  const StringRef Name = Text.split('.').first;
  if (!is_contained({"ld", "st", "atom", "red"}, Name.str()))
    return std::nullopt;
  auto &Call = cast<CallBase>(Step);
  if (Call.arg_empty() || !Call.getArgOperand(0)->getType()->isPointerTy() ||
      (Name != "ld" && Call.arg_size() < 2) ||
      Text.split('[').second.split(']').first.contains('+'))
    return std::nullopt;
  // Operands are as wide as a register, so only the instruction's name tells what it moves.
  unsigned Bits = 0;
  unsigned Parts = 1;
  bool IsFloat = false;
  for (const StringRef Word : split(Text.take_until(isSpace), '.'))
    if (unsigned Number = 0; !Word.empty() && to_integer(Word.drop_front(), Number, 10)) {
      (Word.front() == 'v' ? Parts : Bits) = Number;
      IsFloat = Word.front() == 'f';
    }
  if (Bits < 8 || Bits > 128 || Parts == 0)
    return std::nullopt;
  LLVMContext &Context = Step.getContext();
  Type *Part = IsFloat && Bits == 32   ? Type::getFloatTy(Context)
               : IsFloat && Bits == 64 ? Type::getDoubleTy(Context)
                                       : Type::getIntNTy(Context, Bits);
  return MemoryOperation{Name == "ld"   ? AccessKind::Load
                         : Name == "st" ? AccessKind::Store
                                        : AccessKind::Atomic,
                         &Call.getArgOperandUse(0), FixedVectorType::get(Part, Parts)};
}

bool readsLaneId(const CallBase &Call) {
  const StringRef Text = soleInstructionOf(Call);
  return Call.getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_laneid ||
         (Text.starts_with("mov.") && Text.ends_with("%laneid"));
}

/// The figures for divisions are those of analyzers/simulator/Costs.cpp. Library calls run from 8
/// instructions for expf to over 100 for pow, and one figure stands for each precision.
unsigned machineInstructionsOf(const Instruction &Step) {
  const bool IsDouble = Step.getType()->isDoubleTy();
  if (const auto *Call = dyn_cast<CallBase>(&Step); Call && isMathCall(*Call)) {
    const auto Is = [&](StringRef Name) { return calleeName(Step).contains(Name); };
    if (any_of(std::array{"fabs", "fmin", "fmax", "fma", "fast_", "floor", "ceil", "_r"}, Is))
      return 2;
    return Call->getArgOperand(0)->getType()->isDoubleTy() ? 60 : 20;
  }
  if (Step.getOpcode() == Instruction::FDiv)
    return IsDouble ? 26 : 12;
  if (Step.isIntDivRem())
    return isa<Constant>(Step.getOperand(1)) ? 3 : 20;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&Step); Call && Call->isAssumeLikeIntrinsic())
    return 0;
  // These are part of the instruction that uses them, like most products.
  if (isa<PHINode, AllocaInst, SExtInst, ZExtInst, TruncInst, BitCastInst, AddrSpaceCastInst>(
          Step) ||
      (isa<BranchInst>(Step) && Step.getNumSuccessors() == 1) ||
      (Step.getOpcode() == Instruction::FMul && Step.hasOneUse() &&
       is_contained({Instruction::FAdd, Instruction::FSub}, Step.user_back()->getOpcode())))
    return 0;
  return IsDouble ? 2 : 1;
}

Value *rootOf(Value *Address) {
  SmallVector<const Value *> Roots;
  getUnderlyingObjects(Address, Roots, nullptr, /*MaxLookup=*/0);
  return Roots.size() == 1 ? const_cast<Value *>(Roots[0]) : nullptr;
}

Space spaceOf(const Value *Root) {
  if (!Root)
    return Space::Unknown;
  if (isa<AllocaInst>(Root))
    return Space::Local;
  if (const auto *Input = dyn_cast<Argument>(Root))
    return Input->hasByValAttr() ? Space::Constant : Space::Global;
  switch (Root->getType()->getPointerAddressSpace()) {
  case SharedSpace:
    return Space::Shared;
  case ConstantSpace:
    return Space::Constant;
  default:
    // A pointer that the host stored is global. One from a local variable could be anything.
    const auto *Load = dyn_cast<LoadInst>(Root);
    return isa<GlobalVariable>(Root) ||
                   (Load && !isa<AllocaInst>(getUnderlyingObject(Load->getPointerOperand())))
               ? Space::Global
               : Space::Unknown;
  }
}

bool isSteady(const Value *Of, const Loop &Home, unsigned Depth) {
  const auto *Step = dyn_cast<Instruction>(Of);
  return Home.isLoopInvariant(Of) || specialRegisterOf(*Step) ||
         (Depth > 0 && isa<BinaryOperator, CastInst, GetElementPtrInst>(Step) &&
          all_of(Step->operands(), [&](const Value *In) { return isSteady(In, Home, Depth - 1); }));
}

} // namespace gpuopt
