#include "clang_plugin/transforms/split/Staging.h"

#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/launch/ThreadUse.h"
#include "clang_plugin/transforms/merging/Text.h"
#include "clang_plugin/transforms/reductions/Lockstep.h"

namespace gpuopt::transform {
namespace {

bool followsLaunch(const Sources &From) { return From.IsUnsteady || !From.Builtins.empty(); }

/// True if Statement only declares, or is a loop that shares stores to shared memory out over the
/// block.
bool stages(const ThreadUse &Threads, const Stmt &Statement) {
  const Effects Done = effectsOf(Threads.Kernel, Statement);
  if (!Done.Barriers.empty() || !Done.WarpOperations.empty() || !Done.Opaque.empty() ||
      !Done.Returns.empty() || !Done.HiddenBuiltins.empty())
    return false;
  if (isa<DeclStmt>(Statement))
    return Done.Accesses.empty();
  const auto Own = llvm::find_if(Threads.Axes[0].Loops, [&](const StridedLoop &Each) {
    return Each.Loop == &withoutPragma(Statement) && Each.OverThreads && !Each.OverBlocks;
  });
  if (Own == Threads.Axes[0].Loops.end() ||
      Own->Start.Value != Polynomial(Symbol::of({Builtin::ThreadIdx, 0})))
    return false;
  const auto IsInHead = [&](const IndexUse &Each) {
    return !contains(Statement, *Each.Node) || Each.Node == Own->Start.Node ||
           Each.Node == Own->Step.Node;
  };
  return llvm::all_of(Threads.Uses, IsInHead) &&
         llvm::all_of(Done.Accesses, [](const MemoryAccess &Each) {
           return Each.At.In == MemorySpace::Shared
                      ? Each.Kind == MemoryAccess::Store
                      : Each.At.In == MemorySpace::Local || !Each.writes();
         });
}

} // namespace

llvm::ArrayRef<Stmt *> workOf(const KernelCode &Kernel) {
  const llvm::ArrayRef<Stmt *> All(Kernel.body().body_begin(), Kernel.body().body_end());
  const size_t Barrier =
      llvm::find_if(All, [](const Stmt *Each) { return isBarrier(*Each); }) - All.begin();
  if (Barrier + 1 >= All.size())
    return All;
  const ThreadUse Threads(Kernel);
  const llvm::ArrayRef<Stmt *> Start = All.take_front(Barrier), Work = All.drop_front(Barrier + 1);
  // What the start computes from the launch will be of the new one.
  const auto IsFromOldLaunch = [&](const VarDecl *Each) {
    const DeclStmt *Declared = Kernel.declarationOf(*Each);
    return Each->hasLocalStorage() && (!Declared || llvm::is_contained(Start, Declared)) &&
           followsLaunch(Threads.Flow.of(*Each)) &&
           (Declared || llvm::any_of(Start, [&](const Stmt *Part) {
              return effectsOf(Kernel, *Part).Written.contains(Each);
            }));
  };
  const bool Stages =
      llvm::all_of(Start, [&](const Stmt *Each) { return stages(Threads, *Each); }) &&
      llvm::none_of(Work, [&](const Stmt *Each) {
        return llvm::any_of(merging::variablesIn(*Each), IsFromOldLaunch);
      });
  return Stages ? Work : All;
}

bool cooperatesInWork(const KernelCode &Kernel) {
  const llvm::ArrayRef<Stmt *> Work = workOf(Kernel);
  return llvm::any_of(Work, [&](const Stmt *Each) {
    Effects Done = effectsOf(Kernel, *Each);
    if (Work.size() < Kernel.body().size())
      std::erase_if(Done.Accesses, [](const MemoryAccess &Access) {
        return Access.At.In == MemorySpace::Shared && !Access.writes();
      });
    return Done.cooperates();
  });
}

} // namespace gpuopt::transform
