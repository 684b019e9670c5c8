#include "clang_plugin/facts/IdleSide.h"
#include "clang_plugin/twins/Rewrites.h"

#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace gpuopt {

/// An idle turn changes nothing, so it can leave with the values that the loop's head would.
void rewrite(Workbench &Bench, const LeaveIdleLoop &Leave) {
  auto *Test = dyn_cast<BranchInst>(&Bench.at(Leave.Branch));
  const std::optional<unsigned> Idle = Test ? idleSideOf(Bench.Kernel, *Test) : std::nullopt;
  if (!Idle)
    refuse("the test does not end the loop's work");
  BasicBlock *Fork = Test->getParent();
  const Loop &Home = *Bench.Kernel.get<LoopAnalysis>().getLoopFor(Fork);
  BasicBlock *Exit = *find_if(successors(Home.getHeader()),
                              [&](const BasicBlock *Next) { return !Home.contains(Next); });
  for (PHINode &Join : Exit->phis())
    Join.addIncoming(Join.getIncomingValueForBlock(Home.getHeader()), Fork);
  Test->getSuccessor(*Idle)->removePredecessor(Fork);
  Test->setSuccessor(*Idle, Exit);
  removeUnreachableBlocks(Bench.Function);
}

} // namespace gpuopt
