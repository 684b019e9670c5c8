#include "clang_plugin/twins/Workbench.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace gpuopt {

void refuse(const std::string &Reason) {
  throw gpuopt::Error("it does not fit this kernel: " + Reason);
}

Value *read(Builder &Build, Op Kind, unsigned Axis) {
  return Build.CreateIntrinsic(intrinsicFor({Kind, Axis}), {});
}

Oracle::Oracle(const FlatKernel &Kernel, const Evidence &Launch)
    : Describe(Kernel, Known), View(Known, Launch) {}

bool Oracle::dependsOn(Value *Value, Op Kind) {
  return gpuopt::dependsOn(Known, Describe.exprOf(Value, nullptr), Kind);
}

bool Oracle::startsOnBoundary(Value *Address, int64_t Bytes) {
  const ExprId Offset = Describe.exprOf(Address, nullptr);
  const auto IsMultiple = [&](int64_t Each) { return Each % Bytes == 0; };
  for (unsigned Axis = 1; Axis < 3; ++Axis)
    for (unsigned Loop = 0; Loop <= Known.Loops.size(); ++Loop) {
      Evaluator Lanes(Known, View.scenario(), 0, {0, Axis == 1, Axis == 2});
      Lanes.lineUp(Axis);
      if (Loop < Known.Loops.size())
        Lanes.setTurn(Loop, 1);
      const std::optional<LaneValues> Offsets = Lanes.valueOf(Offset);
      if (!Offsets || !all_of(*Offsets, IsMultiple))
        return false;
    }
  return true;
}

bool Oracle::dependsOnValue(Value *Whole, Value *Input) {
  const ExprId Wanted = Describe.exprOf(Input, nullptr);
  return anyNode(Known, Describe.exprOf(Whole, nullptr), [&](ExprId Id) { return Id == Wanted; });
}

bool Oracle::dependsOnTurnOf(Value *Value, const Loop &Loop) {
  return gpuopt::dependsOn(Known, Describe.exprOf(Value, nullptr), Op::Recurrence,
                           Describe.indexOf(Loop));
}

std::optional<int64_t> Oracle::valueOf(Value *Value) {
  for (const Op Kind : {Op::ThreadIdx, Op::BlockIdx, Op::Recurrence, Op::Opaque, Op::Start})
    if (dependsOn(Value, Kind))
      return std::nullopt;
  return View.evaluator().uniformValueOf(Describe.exprOf(Value, nullptr));
}

std::optional<int64_t> Oracle::largest(Value *Value) {
  const ExprId Id = Describe.exprOf(Value, nullptr);
  const std::optional<LaneValues> First = View.evaluator().valueOf(Id);
  const std::optional<LaneValues> Last =
      View.evaluator((volume(View.launch().Block) - 1) / WarpSize).valueOf(Id);
  return First && Last ? std::optional(std::max(std::ranges::max(*First), std::ranges::max(*Last)))
                       : std::nullopt;
}

std::optional<int64_t> Oracle::strideAlongX(Value *Value) {
  return View.strideAlong(Describe.exprOf(Value, nullptr), 0);
}

std::optional<int64_t> Oracle::stepIn(Value *Value, const Loop &Loop) {
  return View.stepIn(Describe.exprOf(Value, nullptr), Describe.indexOf(Loop));
}

Workbench::Workbench(FlatKernel &Kernel, const TwinRecipe &Recipe)
    : Kernel(Kernel), Function(Kernel.function()),
      Captured{.Input = {.Launch = Recipe.Launch, .Arguments = Recipe.Arguments}} {}

void Workbench::pass(const std::vector<ArgumentValue> &Values) {
  changeArguments(Captured.Input.Arguments, Values);
  append_range(Changed, Values);
}

Instruction &Workbench::at(SiteId Id) const {
  Instruction *Step = Kernel.at(Id);
  if (!Step)
    refuse("another fix has changed the same code");
  return *Step;
}

Loop &Workbench::loopAt(SiteId Id) const {
  Loop *Found = Kernel.get<LoopAnalysis>().getLoopFor(at(Id).getParent());
  if (!Found || !Found->isLoopSimplifyForm())
    refuse("the loop has no simple form");
  return *Found;
}

Value &Workbench::rootAt(SiteId Id) const {
  const std::optional<MemoryOperation> Operation = memoryOperationOf(at(Id));
  Value *Root = Operation ? rootOf(*Operation->Address) : nullptr;
  if (!Root)
    refuse("the access may reach more than one array");
  return *Root;
}

std::vector<Instruction *> Workbench::accessesTo(const Value *Root) const {
  std::vector<Instruction *> Found;
  for (Instruction &Step : instructions(Function))
    if (const auto Operation = memoryOperationOf(Step);
        Operation && (!Root || rootOf(*Operation->Address) == Root))
      Found.push_back(&Step);
  return Found;
}

Instruction *Workbench::bodyStart() const {
  Instruction *Start = &Function.getEntryBlock().front();
  for (Instruction &Step : Function.getEntryBlock()) {
    const bool IsMember = isa<GetElementPtrInst>(Step) && isa<Argument>(Step.getOperand(0)) &&
                          cast<GetElementPtrInst>(Step).hasAllConstantIndices();
    if (!isa<AllocaInst>(Step) && !IsMember && !Kernel.slotOf(Step))
      break;
    Start = Step.getNextNode();
  }
  return Start;
}

std::vector<Value *> Workbench::integerArguments() const {
  std::vector<Value *> Found;
  for (Argument &Input : Function.args())
    Found.push_back(&Input);
  for (Instruction &Step : Function.getEntryBlock())
    Found.push_back(&Step);
  llvm::erase_if(Found, [&](Value *Input) {
    return !Input->getType()->isIntegerTy() || !Kernel.slotOf(*Input);
  });
  return Found;
}

bool Workbench::threadsCooperate() const {
  return any_of(instructions(Function), [](const Instruction &Step) {
    return isSynchronising(Step) || isWarpPrimitive(Step);
  });
}

void Workbench::redefine(function_ref<Value *(Builder &, SpecialRegister)> Define) {
  std::vector<Instruction *> Reads;
  for (Instruction &Step : instructions(Function))
    if (specialRegisterOf(Step))
      Reads.push_back(&Step);
  for (Instruction *Old : Reads) {
    Builder Build(Old);
    if (Value *New = Define(Build, *specialRegisterOf(*Old))) {
      Old->replaceAllUsesWith(New);
      Old->eraseFromParent();
    }
  }
}

Repetition Workbench::repeatBody(unsigned Turns) {
  LLVMContext &Context = Function.getContext();
  BasicBlock &Entry = Function.getEntryBlock();
  BasicBlock *Body = Entry.splitBasicBlock(bodyStart());
  BasicBlock *Next = BasicBlock::Create(Context, "", &Function);
  for (BasicBlock &Block : Function)
    if (auto *Return = dyn_cast_or_null<ReturnInst>(Block.getTerminator())) {
      Builder(Return).CreateBr(Next);
      Return->eraseFromParent();
    }
  BasicBlock *Done = BasicBlock::Create(Context, "", &Function);
  Builder Build(Body, Body->begin());
  PHINode *Turn = Build.CreatePHI(Build.getInt32Ty(), 2);
  Build.SetInsertPoint(Next);
  Value *Following = Build.CreateAdd(Turn, Build.getInt32(1), "", true, true);
  unroll(*Build.CreateCondBr(Build.CreateICmpULT(Following, Build.getInt32(Turns)), Body, Done), 0);
  Turn->addIncoming(Build.getInt32(0), &Entry);
  Turn->addIncoming(Following, Next);
  return {Turn, ReturnInst::Create(Context, Done)};
}

GlobalVariable &Workbench::addSharedArray(Type *Element, uint64_t Count, const Twine &Name) {
  Type *Whole = ArrayType::get(Element, Count);
  auto *Array = new GlobalVariable(*Function.getParent(), Whole, false,
                                   GlobalValue::InternalLinkage, UndefValue::get(Whole), Name,
                                   nullptr, GlobalValue::NotThreadLocal, SharedSpace);
  Array->setAlignment(Kernel.layout().getABITypeAlign(Element));
  return *Array;
}

PHINode *addTurnCounter(Loop &Loop) {
  Builder Build(Loop.getHeader(), Loop.getHeader()->begin());
  PHINode *Turn = Build.CreatePHI(Build.getInt32Ty(), 2);
  Build.SetInsertPoint(Loop.getLoopLatch()->getTerminator());
  Turn->addIncoming(Build.getInt32(0), Loop.getLoopPreheader());
  Turn->addIncoming(Build.CreateAdd(Turn, Build.getInt32(1), "", true, true), Loop.getLoopLatch());
  return Turn;
}

void addBarrier(Builder &Build) {
  Build.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {}, {Build.getInt32(0)});
}

void unroll(Instruction &BackEdge, unsigned Count) {
  LLVMContext &Context = BackEdge.getContext();
  SmallVector<Metadata *> Hint{
      MDString::get(Context, Count > 0 ? "llvm.loop.unroll.count" : "llvm.loop.unroll.full")};
  if (Count > 0)
    Hint.push_back(ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), Count)));
  BackEdge.setMetadata(
      LLVMContext::MD_loop,
      makePostTransformationMetadata(Context, BackEdge.getMetadata(LLVMContext::MD_loop),
                                     {"llvm.loop.unroll."}, {MDNode::get(Context, Hint)}));
}

Value *recompute(const Workbench &Bench, Builder &Build, Value *Whole,
                 function_ref<Value *(Value *)> Override) {
  DenseMap<Value *, Value *> Done;
  const std::function<Value *(Value *)> Copy = [&](Value *Part) -> Value * {
    if (Value *Known = Done.lookup(Part))
      return Known;
    if (Value *Given = Override ? Override(Part) : nullptr)
      return Done[Part] = Given;
    auto *Step = dyn_cast<Instruction>(Part);
    if (!Step || isa<AllocaInst>(Step) || Bench.Kernel.slotOf(*Step))
      return Part;
    if (isa<PHINode>(Step) || Step->mayReadOrWriteMemory())
      refuse("an index that it needs comes from memory or from a loop");
    Instruction *Again = Step->clone();
    for (Use &Input : Again->operands())
      Input.set(Copy(Input));
    return Done[Part] = Build.Insert(Again);
  };
  return Copy(Whole);
}

Value *linearThread(Builder &Build, const Dim3 &Block) {
  Value *Number = Build.getInt32(0);
  for (const unsigned Axis : {2, 1, 0})
    if (Block[Axis] > 1)
      Number = Build.CreateAdd(Build.CreateMul(Number, Build.getInt32(Block[Axis])),
                               read(Build, Op::ThreadIdx, Axis));
  return Number;
}

void replaceOtherUses(Value &Old, Instruction &Replacement) {
  Old.replaceUsesWithIf(&Replacement,
                        [&](const Use &Each) { return Each.getUser() != &Replacement; });
}

} // namespace gpuopt
