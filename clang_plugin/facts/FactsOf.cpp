#include "clang_plugin/facts/FactsOf.h"

#include "clang_plugin/facts/IdleSide.h"
#include "clang_plugin/facts/Instructions.h"
#include "support/Symbols.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace gpuopt {
namespace {

/// The product of the numbers in a launch bound, which may have one for each axis.
std::optional<unsigned> boundOf(const Function &Kernel, StringRef Attribute) {
  if (!Kernel.hasFnAttribute(Attribute))
    return std::nullopt;
  unsigned Product = 1;
  for (const StringRef Part : split(Kernel.getFnAttribute(Attribute).getValueAsString(), ','))
    if (unsigned Number = 0; to_integer(Part, Number))
      Product *= Number;
  return Product;
}

/// Says what a call keeps from the analysis, if anything.
std::optional<std::string> blindSpotOf(CallBase &Call) {
  const bool TakesPointer =
      any_of(Call.args(), [](Value *In) { return In->getType()->isPointerTy(); });
  if (Call.isInlineAsm())
    return assemblyOf(Call).contains('[') ? std::optional("inline assembly") : std::nullopt;
  if (!Call.getCalledFunction())
    return "an indirect call";
  if (Call.getCalledFunction()->isIntrinsic())
    return TakesPointer && !cast<IntrinsicInst>(Call).isAssumeLikeIntrinsic() &&
                   !memoryOperationOf(Call)
               ? std::optional(calleeName(Call).str())
               : std::nullopt;
  if (isMathCall(Call) ||
      is_contained({"vprintf", "__assertfail", "malloc", "free", "__nvvm_reflect"},
                   calleeName(Call).str()))
    return std::nullopt;
  return "a call to " + displayName(calleeName(Call)) + ", which cannot be inlined";
}

void addLimits(const FlatKernel &Kernel, CallBase &Call, Facts &Into) {
  const std::optional<std::string> Construct = blindSpotOf(Call);
  Into.HidesAccesses |= Construct.has_value();
  if (!Construct || isa<IntrinsicInst>(Call) || !Kernel.isUsersOwn(Call) ||
      assemblyOperationOf(Call))
    return;
  const Note Limit{"not-analysed", "line " + std::to_string(Kernel.locate(Call).Line) + " has " +
                                       *Construct + "; the memory that it uses is not analysed"};
  if (!is_contained(Into.Notes, Limit))
    Into.Notes.push_back(Limit);
}

/// As in `int side = sqrtf(points)`, where a result just short of a whole number loses one.
bool isCutToWhole(const Instruction &Step) {
  return any_of(Step.users(), [](const User *Use) {
    const auto &Next = cast<Instruction>(*Use);
    const StringRef Name = calleeName(Next);
    return isa<FPToSIInst, FPToUIInst>(Next) || (isa<FPExtInst>(Next) && isCutToWhole(Next)) ||
           Name.starts_with("__nv_floor") || Name.starts_with("__nv_ceil") ||
           Name.starts_with("__nv_trunc");
  });
}

std::vector<ExprId> numbersPassedBy(CallBase &Call, Describer &Describe) {
  std::vector<ExprId> Numbers;
  for (const Use &Argument : Call.args())
    if (!Argument->getType()->isPointerTy())
      Numbers.push_back(Describe.operandOf(Call, Argument.getOperandNo()));
  return Numbers;
}

/// Adds nothing if LLVM or libdevice approximates it already, or if no approximation is safe.
void addExactMath(const FlatKernel &Kernel, Instruction &Step, Describer &Describe, Facts &Into) {
  if (isCutToWhole(Step))
    return;
  const bool ExactRoots = Kernel.tools().header().PreciseSqrt == true;
  StringRef Name = calleeName(Step);
  if (Step.getOpcode() == Instruction::FDiv && Step.getType()->isFloatTy()) {
    const auto *Top = dyn_cast<ConstantFP>(Step.getOperand(0));
    const auto *Bottom = dyn_cast<ConstantFP>(Step.getOperand(1));
    const bool ByRoot = calleeName(*Step.getOperand(1)) == "__nv_sqrtf";
    if (!Step.hasApproxFunc() && Kernel.tools().header().PreciseDivision != false &&
        !(Bottom && Bottom->getValueAPF().getExactInverse(nullptr)) &&
        !(ByRoot && !ExactRoots && Top && Top->isExactlyValue(1)))
      Into.Maths.push_back({Describe.siteOf(Step), "/", ByRoot ? "rsqrtf" : "__fdividef",
                            Describe.operandOf(Step, 1)});
  } else if (Name.consume_front("__nv_")) {
    if (is_contained({"sinf", "cosf", "sincosf", "tanf", "expf", "exp10f", "logf", "log2f",
                      "log10f", "powf"},
                     Name.str()))
      Into.Maths.push_back({Describe.siteOf(Step), Name.str(), "__" + Name.str(), std::nullopt,
                            numbersPassedBy(cast<CallBase>(Step), Describe)});
    else if (Name == "sqrtf" && ExactRoots)
      Into.Maths.push_back(
          {Describe.siteOf(Step), "sqrtf", "an approximate root (--prec-sqrt=false)"});
  }
}

void addBranch(const FlatKernel &Kernel, Instruction &Test, Describer &Describe, Facts &Into) {
  BasicBlock *Fork = Test.getParent();
  const Loop *Home = Kernel.get<LoopAnalysis>().getLoopFor(Fork);
  if (Home && Home->isLoopExiting(Fork))
    return;
  Branch Found{Describe.siteOf(Test), Describe.operandOf(Test, 0)};
  const DomTreeNode *Own = Kernel.get<DominatorTreeAnalysis>().getNode(Fork);
  const DomTreeNode *After = Kernel.get<PostDominatorTreeAnalysis>().getNode(Fork)->getIDom();
  for (const DomTreeNode *Side : Own->children())
    if (!After || Side->getBlock() != After->getBlock())
      for (const DomTreeNode *Below : depth_first(Side))
        Found.Controlled.push_back(
            {Kernel.idOf(Below->getBlock()->front()), Kernel.idOf(Below->getBlock()->back())});
  if (auto *Guard = dyn_cast<BranchInst>(&Test); Guard && idleSideOf(Kernel, *Guard))
    for (const BasicBlock *Block : Home->blocks())
      if (!holds(Found.Controlled, Kernel.idOf(Block->front())))
        Found.Idling.push_back({Kernel.idOf(Block->front()), Kernel.idOf(Block->back())});
  Into.Branches.push_back(std::move(Found));
}

void addDivision(Instruction &Step, Describer &Describe, Facts &Into) {
  IntegerDivision Division{Describe.siteOf(Step)};
  Division.Remainder =
      Step.getOpcode() == Instruction::SRem || Step.getOpcode() == Instruction::URem;
  Division.Dividend = Describe.operandOf(Step, 0);
  Division.Divisor = Describe.operandOf(Step, 1);
  Into.Divisions.push_back(std::move(Division));
}

void addCall(const FlatKernel &Kernel, CallBase &Call, Describer &Describe, Facts &Into) {
  addLimits(Kernel, Call, Into);
  if (Call.isIndirectCall() && Kernel.isUsersOwn(Call))
    Into.IndirectCalls.push_back(Describe.siteOf(Call));
  else if (calleeName(Call).starts_with("llvm.nvvm.barrier"))
    Into.Barriers.push_back(Describe.siteOf(Call));
}

void addLine(const FlatKernel &Kernel, const Instruction &Step, Facts &Into) {
  Location Where = Kernel.locate(Step);
  Where.Column = 0;
  if (Into.Lines.empty() || Into.Lines.back().Where != Where)
    Into.Lines.push_back({Kernel.idOf(Step), std::move(Where)});
}

} // namespace

Facts factsOf(const FlatKernel &Kernel) {
  Facts Known{.Source = Kernel.source(),
              .MaxThreads = boundOf(Kernel.function(), "nvvm.maxntid"),
              .MinBlocks = boundOf(Kernel.function(), "nvvm.minctasm")};
  Describer Describe(Kernel, Known);
  const LoopInfo &Loops = Kernel.get<LoopAnalysis>();
  for (Instruction &Step : instructions(Kernel.function())) {
    addLine(Kernel, Step, Known);
    const Loop *Home = Loops.getLoopFor(Step.getParent());
    (Home ? Known.Loops[Describe.indexOf(*Home)].Instructions : Known.Instructions) +=
        machineInstructionsOf(Step);
    Known.UsesBarrier |= isSynchronising(Step);
    Known.UsesWarpPrimitives |= isWarpPrimitive(Step);
    if (auto *Call = dyn_cast<CallBase>(&Step))
      addCall(Kernel, *Call, Describe, Known);
    if (specialRegisterOf(Step))
      Describe.exprOf(&Step, Step.getParent());
    if (Step.isIntDivRem() && Step.getType()->isIntegerTy())
      addDivision(Step, Describe, Known);
    if (isa<BranchInst, SwitchInst>(Step) && Step.getNumSuccessors() > 1)
      addBranch(Kernel, Step, Describe, Known);
    addExactMath(Kernel, Step, Describe, Known);
  }
  addAccesses(Kernel, Describe, Known);
  addRepeats(Kernel, Known);
  addPromotions(Kernel, Known);
  return Known;
}

} // namespace gpuopt
