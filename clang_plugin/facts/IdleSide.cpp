#include "clang_plugin/facts/IdleSide.h"

#include "clang_plugin/facts/Instructions.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpuopt {

/// Deeper than any index that people write.
constexpr unsigned Deepest = 8;

static bool isCounter(Value *Of, const Loop &Home) {
  auto *Carried = dyn_cast<PHINode>(Of);
  Value *Step = nullptr;
  return Carried && Carried->getParent() == Home.getHeader() &&
         match(Carried->getIncomingValueForBlock(Home.getLoopLatch()),
               m_c_Add(m_Specific(Carried), m_Value(Step))) &&
         isSteady(Step, Home) && !match(Step, m_Negative());
}

static bool grows(Value *Of, const Loop &Home, unsigned Depth = 0) {
  auto *Step = dyn_cast<Instruction>(Of);
  if (!Step || isCounter(Of, Home) || Depth == Deepest)
    return isCounter(Of, Home);
  const auto GrowsBy = [&](unsigned Side) {
    Value *Other = Step->getOperand(1 - Side);
    return grows(Step->getOperand(Side), Home, Depth + 1) && isSteady(Other, Home) &&
           (Step->getOpcode() != Instruction::Mul || !match(Other, m_Negative()));
  };
  switch (Step->getOpcode()) {
  case Instruction::SExt:
  case Instruction::ZExt:
    return grows(Step->getOperand(0), Home, Depth + 1);
  case Instruction::Add:
  case Instruction::Mul:
    return GrowsBy(0) || GrowsBy(1);
  case Instruction::Sub:
  case Instruction::Shl:
    return GrowsBy(0);
  default:
    return false;
  }
}

/// As in the window test `unsigned(i - first) < width`, which starts out wrapped.
static bool mayBeBelowZero(Value *Of, unsigned Depth = 0) {
  auto *Step = dyn_cast<Instruction>(Of);
  if (!isa_and_present<BinaryOperator, CastInst>(Step) || Depth == Deepest)
    return match(Of, m_Negative());
  return Step->getOpcode() == Instruction::Sub ||
         any_of(Step->operands(), [&](Value *In) { return mayBeBelowZero(In, Depth + 1); });
}

/// Whether the comparison holds from some turn on, or fails from some turn on.
static std::optional<bool> finalOutcome(ICmpInst &Compare, const Loop &Home) {
  const CmpInst::Predicate How = Compare.getPredicate();
  for (const unsigned Side : {0, 1})
    if (!Compare.isEquality() && grows(Compare.getOperand(Side), Home) &&
        isSteady(Compare.getOperand(1 - Side), Home) &&
        !(Compare.isUnsigned() && mayBeBelowZero(Compare.getOperand(Side))))
      return (ICmpInst::isLT(How) || ICmpInst::isLE(How)) == (Side == 1);
  return std::nullopt;
}

std::optional<unsigned> idleSideOf(const FlatKernel &Kernel, BranchInst &Test) {
  BasicBlock *Fork = Test.getParent();
  const Loop *Home = Kernel.get<LoopAnalysis>().getLoopFor(Fork);
  const DominatorTree &Dominators = Kernel.get<DominatorTreeAnalysis>();
  auto *Compare = Test.isConditional() ? dyn_cast<ICmpInst>(Test.getCondition()) : nullptr;
  if (!Compare || !Home || !Home->getLoopLatch() || !Home->isLoopExiting(Home->getHeader()) ||
      Home->isLoopExiting(Fork) || !Dominators.dominates(Fork, Home->getLoopLatch()))
    return std::nullopt;
  const std::optional<bool> Outcome = finalOutcome(*Compare, *Home);
  if (!Outcome)
    return std::nullopt;
  const unsigned Idle = *Outcome ? 0 : 1;
  const BasicBlockEdge Working(Fork, Test.getSuccessor(1 - Idle));
  const auto IsIdle = [&](const BasicBlock *Block) {
    return !Dominators.dominates(Working, Block);
  };
  BasicBlock *Head = Home->getHeader();
  const auto IsUsedAfter = [&](const Instruction &Step) {
    return any_of(Step.users(), [&](auto *Use) { return !Home->contains(cast<Instruction>(Use)); });
  };
  for (BasicBlock *Block : make_filter_range(Home->blocks(), IsIdle)) {
    if (Block == Head ? !isa<BranchInst>(Head->getTerminator()) : Home->isLoopExiting(Block))
      return std::nullopt;
    for (Instruction &Step : *Block) {
      const bool IsCarried = isa<PHINode>(Step) && Block == Head && !isCounter(&Step, *Home);
      if (Step.mayHaveSideEffects() || (IsUsedAfter(Step) && !IsCarried && !isSteady(&Step, *Home)))
        return std::nullopt;
    }
  }
  // Besides counters, whatever the loop carries must pass an idle turn unchanged.
  for (PHINode &Carried : Head->phis()) {
    if (isCounter(&Carried, *Home))
      continue;
    auto *Join = dyn_cast<PHINode>(Carried.getIncomingValueForBlock(Home->getLoopLatch()));
    if (!Join || any_of(Join->blocks(), [&](BasicBlock *From) {
          return IsIdle(From) && Join->getIncomingValueForBlock(From) != &Carried;
        }))
      return std::nullopt;
  }
  return Idle;
}

} // namespace gpuopt
