#include "clang_plugin/facts/Describer.h"

#include "clang_plugin/facts/Instructions.h"
#include "support/Symbols.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace gpuopt {
namespace {

/// Deeper than any index that people write. It bounds the recursion here and in the evaluator.
constexpr unsigned DeepestExpr = 150;

unsigned bitsOf(const Value &Of) {
  return Of.getType()->isIntegerTy() ? std::min(Of.getType()->getIntegerBitWidth(), 64U) : 64;
}

std::optional<Op> arithmeticOf(const Instruction &Step) {
  static const std::map<unsigned, Op> ByOpcode{
      {Instruction::Add, Op::Add},         {Instruction::Sub, Op::Sub},
      {Instruction::Mul, Op::Mul},         {Instruction::SDiv, Op::SDiv},
      {Instruction::UDiv, Op::UDiv},       {Instruction::SRem, Op::SRem},
      {Instruction::URem, Op::URem},       {Instruction::Shl, Op::Shl},
      {Instruction::LShr, Op::LShr},       {Instruction::AShr, Op::AShr},
      {Instruction::And, Op::And},         {Instruction::Or, Op::Or},
      {Instruction::Xor, Op::Xor},         {Instruction::Select, Op::Select},
      {Instruction::ZExt, Op::ZExt},       {Instruction::SExt, Op::Resize},
      {Instruction::Trunc, Op::Resize},    {Instruction::Freeze, Op::Resize},
      {Instruction::PtrToInt, Op::Resize}, {Instruction::IntToPtr, Op::Resize}};
  const auto Found = ByOpcode.find(Step.getOpcode());
  return Found != ByOpcode.end() && Step.getType()->isIntOrPtrTy() ? std::optional(Found->second)
                                                                   : std::nullopt;
}

/// The last part of a name such as `kernel(float*)::tile`.
std::string variableName(StringRef Symbol) {
  const std::string Name = portableName(Symbol);
  const size_t Scope = Name.rfind("::");
  return Scope == std::string::npos ? Name : Name.substr(Scope + 2);
}

/// The size of the innermost row of an array of arrays.
std::optional<uint64_t> rowBytesOf(Type *Whole, const DataLayout &Layout) {
  Type *Row = nullptr;
  while (Whole->isArrayTy() && Whole->getArrayElementType()->isArrayTy())
    Row = Whole = Whole->getArrayElementType();
  return Row ? std::optional<uint64_t>(Layout.getTypeAllocSize(Row)) : std::nullopt;
}

std::string localName(const FlatKernel &Kernel, const AllocaInst &Local) {
  for (const User *Use : Local.users())
    if (const auto *Start = dyn_cast<IntrinsicInst>(Use);
        Start && Start->getIntrinsicID() == Intrinsic::lifetime_start)
      for (const LocalVariable &Declared : Kernel.tools().header().Locals)
        if (Declared.Where == Kernel.locate(*Start))
          return Declared.Name;
  return "";
}

} // namespace

Describer::Describer(const FlatKernel &Kernel, Facts &Into)
    : Kernel(Kernel), Into(Into), Loops(Kernel.get<LoopAnalysis>()),
      Dominators(Kernel.get<DominatorTreeAnalysis>()) {
  const SmallVector<Loop *, 4> Nest = Loops.getLoopsInPreorder();
  for (const auto &[Index, Each] : enumerate(Nest))
    LoopIndices[Each] = Index;
  for (Loop *Each : Nest) {
    LoopSite Described{siteOf(*Each->getHeader()->getTerminator())};
    Described.Loop =
        Each->getParentLoop() ? std::optional(indexOf(*Each->getParentLoop())) : std::nullopt;
    // A loop that tests at its head runs the head once more than its body.
    if (const unsigned Heads =
            Kernel.get<ScalarEvolutionAnalysis>().getSmallConstantTripCount(Each))
      Described.Turns = Each->isLoopExiting(Each->getLoopLatch()) ? Heads : Heads - 1;
    Described.KeptRolled = hasUnrollTransformation(Each) == TM_SuppressedByUser;
    Into.Loops.push_back(std::move(Described));
  }
}

ExprId Describer::node(Op Kind, unsigned Bits, std::vector<ExprId> Operands, int64_t Value) {
  const auto [Entry, IsNew] = Nodes.try_emplace({Kind, Bits, Value, Operands}, Into.Exprs.size());
  if (IsNew)
    Into.Exprs.push_back({Kind, Bits, Value, std::move(Operands)});
  return Entry->second;
}

ExprId Describer::negation(ExprId Condition) {
  const ExprId True = constant(-1, 1);
  const Expr &Node = Into.Exprs[Condition];
  return Node.Kind == Op::Xor && Node.Operands[1] == True ? Node.Operands[0]
                                                          : node(Op::Xor, 1, {Condition, True});
}

ExprId Describer::exprOf(Value *Value, const BasicBlock *Seen) {
  if (Depth > DeepestExpr)
    return node(Op::Varying, bitsOf(*Value));
  const auto Known = Translated.find(Value);
  const SaveAndRestore Deeper(Depth, Depth + 1);
  // After its loop, a value is that of the last turn, whichever that was, unless all are the same.
  const auto *Step = dyn_cast<Instruction>(Value);
  const Loop *Home = Step ? Loops.getLoopFor(Step->getParent()) : nullptr;
  while (Home && Seen && Home->getParentLoop() && !Home->getParentLoop()->contains(Seen))
    Home = Home->getParentLoop();
  if (Home && Seen && !Home->contains(Seen) && !isSteady(Value, *Home))
    return node(Op::Varying, bitsOf(*Value));
  if (Known != Translated.end())
    return Known->second;
  const ExprId Id = translate(*Value);
  return Translated[Value] = Id;
}

ExprId Describer::translate(Value &Value) {
  const std::optional<FlatKernel::ArgumentSlot> Slot = Kernel.slotOf(Value);
  if (const auto *Number = dyn_cast<ConstantInt>(&Value); Number && Number->getBitWidth() <= 64)
    return constant(Number->getSExtValue(), bitsOf(Value));
  if (Value.getType()->isPointerTy() && (Slot || isa<GlobalVariable, AllocaInst, Argument>(Value)))
    return node(Op::Start, 64, {}, bufferOf(Value));
  if (Slot && Value.getType()->isIntegerTy()) {
    Into.Integers.push_back({Slot->Name, Slot->Offset, bitsOf(Value)});
    return node(Op::Argument, bitsOf(Value), {}, Slot->Offset);
  }
  if (auto *Address = dyn_cast<GEPOperator>(&Value))
    return translateAddress(*Address);
  auto *Step = dyn_cast<Instruction>(&Value);
  if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(&Value))
    return exprOf(Cast->getPointerOperand(), Step ? Step->getParent() : nullptr);
  return Step && !Slot ? translateStep(*Step) : node(Op::Opaque, bitsOf(Value));
}

ExprId Describer::translateStep(Instruction &Step) {
  if (const std::optional<Op> Kind = arithmeticOf(Step)) {
    std::vector<ExprId> Operands;
    for (unsigned Index = 0; Index < Step.getNumOperands(); ++Index)
      Operands.push_back(operandOf(Step, Index));
    return node(*Kind, bitsOf(Step), std::move(Operands));
  }
  if (auto *Test = dyn_cast<ICmpInst>(&Step); Test && Test->getOperand(0)->getType()->isIntegerTy())
    return translateComparison(*Test);
  // As when an iterator that holds an index is returned by value.
  if (auto *Part = dyn_cast<ExtractValueInst>(&Step); Part && Part->getType()->isIntOrPtrTy())
    if (Value *Held = FindInsertedValue(Part->getAggregateOperand(), Part->getIndices()))
      return exprOf(Held, Step.getParent());
  if (auto *Join = dyn_cast<PHINode>(&Step))
    return translateJoin(*Join);
  if (auto *Call = dyn_cast<CallBase>(&Step))
    return translateCall(*Call);
  if (auto *Load = dyn_cast<LoadInst>(&Step)) {
    if (const Space In = spaceOf(rootOf(Load->getPointerOperand()));
        In == Space::Local || In == Space::Unknown)
      return node(Op::Varying, bitsOf(Step));
    return Step.getType()->isPointerTy() ? node(Op::Start, 64, {operandOf(Step, 0)}, bufferOf(Step))
                                         : opaque(Step);
  }
  return Step.mayReadOrWriteMemory() ? node(Op::Varying, bitsOf(Step)) : opaque(Step);
}

ExprId Describer::opaque(Instruction &Step) {
  std::vector<ExprId> Operands;
  for (Value *Input : Step.operands())
    if (!isa<Constant, MetadataAsValue>(Input))
      Operands.push_back(exprOf(Input, Step.getParent()));
  return node(Op::Opaque, bitsOf(Step), std::move(Operands), Kernel.idOf(Step));
}

ExprId Describer::translateAddress(GEPOperator &Address) {
  const auto *Step = dyn_cast<Instruction>(&Address);
  const BasicBlock *Seen = Step ? Step->getParent() : nullptr;
  const unsigned Bits = Kernel.layout().getIndexTypeSizeInBits(Address.getType());
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Offset(Bits, 0);
  if (!Address.getType()->isPointerTy() ||
      !Address.collectOffset(Kernel.layout(), Bits, Terms, Offset))
    return node(Op::Varying, 64);
  ExprId Sum = exprOf(Address.getPointerOperand(), Seen);
  for (const auto &[Index, Scale] : Terms)
    Sum = node(Op::Add, 64,
               {Sum, node(Op::Mul, 64, {constant(Scale.getSExtValue()), exprOf(Index, Seen)})});
  return Offset.isZero() ? Sum : node(Op::Add, 64, {Sum, constant(Offset.getSExtValue())});
}

ExprId Describer::translateCall(CallBase &Call) {
  if (const std::optional<SpecialRegister> Register = specialRegisterOf(Call))
    return node(Register->Kind, 32, {}, Register->Axis);
  if (readsLaneId(Call))
    return node(Op::LaneId, bitsOf(Call), {node(Op::ThreadIdx, 32)});
  if (const std::optional<ExprId> Result = translateCallee(Call))
    return *Result;
  // cuda::atomic has a path for local memory, which a pointer into any other never takes.
  if ((Call.getIntrinsicID() == Intrinsic::nvvm_isspacep_local ||
       assemblyOf(Call).contains("isspacep.local")) &&
      Call.arg_size() == 1 && Call.getArgOperand(0)->getType()->isPointerTy() &&
      is_contained({Space::Global, Space::Shared}, spaceOf(rootOf(Call.getArgOperand(0)))))
    return constant(0, bitsOf(Call));
  const auto Binary = [&](Op Kind) {
    return node(Kind, bitsOf(Call), {operandOf(Call, 0), operandOf(Call, 1)});
  };
  switch (Call.getType()->isIntegerTy() ? Call.getIntrinsicID() : Intrinsic::not_intrinsic) {
  case Intrinsic::nvvm_read_ptx_sreg_warpsize:
    return constant(WarpSize, 32);
  case Intrinsic::smin:
    return Binary(Op::SMin);
  case Intrinsic::smax:
    return Binary(Op::SMax);
  case Intrinsic::umin:
    return Binary(Op::UMin);
  case Intrinsic::umax:
    return Binary(Op::UMax);
  case Intrinsic::nvvm_mul24_i:
  case Intrinsic::nvvm_mul24_ui:
    return Binary(Op::Mul);
  case Intrinsic::expect:
    return operandOf(Call, 0);
  default:
    const bool IsPure = isMathCall(Call) || (Call.doesNotAccessMemory() && Call.arg_size() > 0 &&
                                             !isWarpPrimitive(Call) && isa<IntrinsicInst>(Call));
    return IsPure ? opaque(Call) : node(Op::Varying, bitsOf(Call));
  }
}

/// Sees through a function that is kept out of line, if it is only arithmetic on integers.
std::optional<ExprId> Describer::translateCallee(CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Callee->size() != 1 || !Call.getType()->isIntegerTy() ||
      !isa<ReturnInst>(Callee->front().back()))
    return std::nullopt;
  DenseMap<const Value *, ExprId> Inner;
  const auto Find = [&](const Value *Input) -> std::optional<ExprId> {
    if (const auto *Number = dyn_cast<ConstantInt>(Input); Number && Number->getBitWidth() <= 64)
      return constant(Number->getSExtValue(), bitsOf(*Input));
    if (const auto *Passed = dyn_cast<Argument>(Input))
      return operandOf(Call, Passed->getArgNo());
    const auto Found = Inner.find(Input);
    return Found == Inner.end() ? std::nullopt : std::optional(Found->second);
  };
  for (const Instruction &Step : Callee->front()) {
    std::vector<ExprId> Operands;
    if (const std::optional<SpecialRegister> Register = specialRegisterOf(Step)) {
      Inner[&Step] = node(Register->Kind, 32, {}, Register->Axis);
    } else if (const std::optional<Op> Kind = arithmeticOf(Step)) {
      for (const Value *Input : Step.operands())
        Operands.push_back(Find(Input).value_or(node(Op::Varying, bitsOf(*Input))));
      Inner[&Step] = node(*Kind, bitsOf(Step), std::move(Operands));
    }
  }
  return Find(Callee->front().back().getOperand(0));
}

ExprId Describer::translateComparison(ICmpInst &Test) {
  std::vector Sides{operandOf(Test, 0), operandOf(Test, 1)};
  const CmpInst::Predicate How = Test.getPredicate();
  if (ICmpInst::isGT(How) || ICmpInst::isLE(How))
    std::swap(Sides[0], Sides[1]);
  const Op Kind = Test.isEquality() ? Op::Equal : Test.isSigned() ? Op::SLess : Op::ULess;
  const ExprId Plain = node(Kind, 1, std::move(Sides));
  return How == CmpInst::ICMP_NE || ICmpInst::isGE(How) || ICmpInst::isLE(How) ? negation(Plain)
                                                                               : Plain;
}

ExprId Describer::translateJoin(PHINode &Join) {
  BasicBlock *Block = Join.getParent();
  if (const Loop *Home = Loops.getLoopFor(Block); Home && Home->getHeader() == Block) {
    if (!Home->getLoopPreheader() || !Home->getLoopLatch() || !Join.getType()->isIntOrPtrTy())
      return node(Op::Varying, bitsOf(Join));
    // It refers to itself, so it gets its number before its operands.
    const ExprId Id = Translated[&Join] = Into.Exprs.size();
    Into.Exprs.push_back({Op::Recurrence, bitsOf(Join), indexOf(*Home), {}});
    std::vector Operands{exprOf(Join.getIncomingValueForBlock(Home->getLoopPreheader()), Block),
                         exprOf(Join.getIncomingValueForBlock(Home->getLoopLatch()), Block)};
    Into.Exprs[Id].Operands = std::move(Operands);
    return Id;
  }
  BasicBlock *Fork = Dominators[Block]->getIDom()->getBlock();
  auto *Test = dyn_cast<BranchInst>(Fork->getTerminator());
  if (Test && Test->isConditional() && Join.getNumIncomingValues() == 2)
    for (const unsigned First : {0, 1})
      if (Dominators.dominates(BasicBlockEdge(Fork, Test->getSuccessor(0)),
                               Join.getOperandUse(First)) &&
          Dominators.dominates(BasicBlockEdge(Fork, Test->getSuccessor(1)),
                               Join.getOperandUse(1 - First)))
        return node(Op::Select, bitsOf(Join),
                    {exprOf(Test->getCondition(), Block), operandOf(Join, First),
                     operandOf(Join, 1 - First)});
  return node(Op::Varying, bitsOf(Join));
}

const std::vector<ExprId> &Describer::guardsOf(BasicBlock &Block) {
  auto [Entry, IsNew] = Guards.try_emplace(&Block);
  for (const DomTreeNode *Above = IsNew && Dominators[&Block] ? Dominators[&Block]->getIDom()
                                                              : nullptr;
       Above; Above = Above->getIDom()) {
    BasicBlock *Fork = Above->getBlock();
    auto *Test = dyn_cast<BranchInst>(Fork->getTerminator());
    const Loop *Home = Loops.getLoopFor(Fork);
    if (!Test || !Test->isConditional() || (Home && !Home->contains(&Block)))
      continue;
    for (const unsigned Side : {0, 1})
      if (Dominators.dominates(BasicBlockEdge(Fork, Test->getSuccessor(Side)), &Block)) {
        const ExprId Condition = exprOf(Test->getCondition(), Fork);
        Entry->second.push_back(Side == 0 ? Condition : negation(Condition));
      }
  }
  return Entry->second;
}

Site Describer::siteOf(Instruction &Step) {
  const Loop *Home = Loops.getLoopFor(Step.getParent());
  return {.Id = Kernel.idOf(Step),
          .Where = Kernel.locate(Step),
          .Guards = guardsOf(*Step.getParent()),
          .Loop = Home ? std::optional(indexOf(*Home)) : std::nullopt};
}

unsigned Describer::bufferOf(Value &Root) {
  const auto [Entry, IsNew] = BufferIndices.try_emplace(&Root, Into.Buffers.size());
  if (!IsNew)
    return Entry->second;
  Buffer Target{.In = spaceOf(&Root)};
  Type *Whole = nullptr;
  if (const std::optional<FlatKernel::ArgumentSlot> Slot = Kernel.slotOf(Root)) {
    Target.Name = Slot->Name;
    Target.ArgumentOffset = Slot->Offset;
    Target.IsParameter = isa<Argument>(Root);
  } else if (const auto *Variable = dyn_cast<GlobalVariable>(&Root)) {
    Target.Name = variableName(Variable->getName());
    Target.Symbol = Variable->getName();
    Whole = Variable->getValueType();
  } else if (const auto *Local = dyn_cast<AllocaInst>(&Root)) {
    Target.Name = localName(Kernel, *Local);
    Whole = Local->getAllocatedType();
  }
  if (Whole && Whole->isSized()) {
    if (const uint64_t Bytes = Kernel.layout().getTypeAllocSize(Whole))
      Target.Bytes = Bytes;
    Target.RowBytes = rowBytesOf(Whole, Kernel.layout());
  }
  Into.Buffers.push_back(std::move(Target));
  return Entry->second;
}

} // namespace gpuopt
