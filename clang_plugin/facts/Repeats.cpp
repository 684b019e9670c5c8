/// Finds the accesses that the optimiser would remove if it knew that two buffers are disjoint.
#include "clang_plugin/facts/FactsOf.h"
#include "clang_plugin/facts/Instructions.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace gpuopt {
namespace {

struct GlobalAccess {
  Access *Known;
  Instruction *Step;
};

class RepeatFinder {
public:
  RepeatFinder(const FlatKernel &Kernel, Facts &Known)
      : Loops(Kernel.get<LoopAnalysis>()), Dominators(Kernel.get<DominatorTreeAnalysis>()),
        Aliases(Kernel.get<AAManager>()) {
    for (Access &At : Known.Accesses)
      if (At.In == Space::Global && At.Target && isa<LoadInst, StoreInst>(Kernel.at(At.Id))) {
        All.push_back({&At, Kernel.at(At.Id)});
        ByAddress[{At.Address, At.Bytes}].push_back(All.back());
      }
    for (Instruction &Step : instructions(Kernel.function()))
      if (isSynchronising(Step) || Step.isAtomic() ||
          (Step.mayWriteToMemory() && assemblyOperationOf(Step)))
        Barriers.push_back(&Step);
  }

  void mark() {
    for (const GlobalAccess &Each : All)
      if (const GlobalAccess *Cause = Each.Known->Volatile ? nullptr : causeFor(Each))
        Each.Known->RepeatedFor = Cause->Known->Id;
  }

private:
  const GlobalAccess *causeFor(const GlobalAccess &Repeated) {
    const Loop *Home = Loops.getLoopFor(Repeated.Step->getParent());
    Invariant.clear();
    if (Home && isInvariant(getLoadStorePointerOperand(Repeated.Step), *Home))
      return causeAmong(Repeated, [&](const Instruction *Step) { return Home->contains(Step); });
    if (Repeated.Known->Kind != AccessKind::Load)
      return nullptr;
    for (const GlobalAccess &Earlier :
         reverse(ByAddress[{Repeated.Known->Address, Repeated.Known->Bytes}]))
      if (Earlier.Step != Repeated.Step && Dominators.dominates(Earlier.Step, Repeated.Step) &&
          getLoadStorePointerOperand(Earlier.Step) == getLoadStorePointerOperand(Repeated.Step))
        return causeAmong(Repeated, [&](const Instruction *Step) {
          return Dominators.dominates(Earlier.Step, Step) &&
                 Dominators.dominates(Step, Repeated.Step);
        });
    return nullptr;
  }

  /// An access to another buffer that forces the repeat, unless something else would force it too.
  const GlobalAccess *causeAmong(const GlobalAccess &Repeated,
                                 function_ref<bool(const Instruction *)> Between) {
    if (any_of(Barriers, Between))
      return nullptr;
    const GlobalAccess *Cause = nullptr;
    for (const GlobalAccess &Other : All) {
      const bool BothLoad =
          Other.Known->Kind == AccessKind::Load && Repeated.Known->Kind == AccessKind::Load;
      if (BothLoad || Other.Known->Address == Repeated.Known->Address || !Between(Other.Step) ||
          Aliases.isNoAlias(MemoryLocation::get(Other.Step), MemoryLocation::get(Repeated.Step)))
        continue;
      if (Other.Known->Target == Repeated.Known->Target)
        return nullptr;
      Cause = Cause ? Cause : &Other;
    }
    return Cause;
  }

  bool isInvariant(const Value *Address, const Loop &Home) {
    const auto *Step = dyn_cast<Instruction>(Address);
    if (!Step || !Home.contains(Step) || Invariant.contains(Step))
      return true;
    if (isa<PHINode>(Step) || Step->mayReadOrWriteMemory() ||
        !all_of(Step->operands(), [&](const Value *Input) { return isInvariant(Input, Home); }))
      return false;
    Invariant.insert(Step);
    return true;
  }

  LoopInfo &Loops;
  DominatorTree &Dominators;
  BatchAAResults Aliases;
  std::vector<GlobalAccess> All;
  std::map<std::pair<ExprId, unsigned>, std::vector<GlobalAccess>> ByAddress;
  std::vector<const Instruction *> Barriers;
  SmallPtrSet<const Instruction *, 16> Invariant;
};

} // namespace

void addRepeats(const FlatKernel &Kernel, Facts &Into) { RepeatFinder(Kernel, Into).mark(); }

} // namespace gpuopt
