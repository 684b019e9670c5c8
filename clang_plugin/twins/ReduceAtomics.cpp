/// Where a thread always updates one address, it keeps a running value, and the atomic moves to the
/// kernel's end, which every thread reaches. Otherwise the warp combines its values on the spot.
#include "clang_plugin/twins/Reduction.h"
#include "clang_plugin/twins/Rewrites.h"

using namespace llvm;

namespace gpuopt {
namespace {

using Group = ReduceAtomics::Group;

Value *laneOf(Builder &Build, const Dim3 &Block) {
  return Build.CreateURem(linearThread(Build, Block), Build.getInt32(WarpSize));
}

/// Gives the first warp the result over the block.
Value *reduceOverBlock(Workbench &Bench, Instruction &End, Combiner How, Value *OfWarp) {
  const Dim3 &Block = Bench.launch().Block;
  Type *Of = OfWarp->getType();
  GlobalVariable &Partial = Bench.addSharedArray(Of, WarpSize, "partial");
  Builder Build(&End);
  Value *Lane = laneOf(Build, Block);
  Value *Warp = Build.CreateUDiv(linearThread(Build, Block), Build.getInt32(WarpSize));
  Value *IsFirst = Build.CreateIsNull(Lane);
  runOnlyIf(IsFirst, *Build.CreateStore(OfWarp, Build.CreateGEP(Of, &Partial, Warp)));
  Build.SetInsertPoint(&End);
  addBarrier(Build);
  Value *Exists = Build.CreateICmpULT(Lane, Build.getInt32(volume(Block) / WarpSize));
  return reduceOverWarp(
      Build, How,
      Build.CreateSelect(Exists, Build.CreateLoad(Of, Build.CreateGEP(Of, &Partial, Lane)),
                         identityOf(How, Of)));
}

void moveToEnd(Workbench &Bench, AtomicRMWInst &Atomic, Instruction &End, Group Over) {
  const Combiner How = Atomic.getOperation();
  Type *Of = Atomic.getType();
  Builder Build(&Bench.Function.getEntryBlock().front());
  Value *Running = Build.CreateAlloca(Of);
  Build.SetInsertPoint(Bench.Function.getEntryBlock().getTerminator());
  Build.CreateStore(identityOf(How, Of), Running);
  Build.SetInsertPoint(&Atomic);
  Build.CreateStore(combine(Build, How, Build.CreateLoad(Of, Running), Atomic.getValOperand()),
                    Running);

  Build.SetInsertPoint(&End);
  Value *Total = Build.CreateLoad(Of, Running);
  if (Over != Group::Thread)
    Total = reduceOverWarp(Build, How, Total);
  if (Over == Group::Block)
    Total = reduceOverBlock(Bench, End, How, Total);
  Build.SetInsertPoint(&End);
  // A group that had nothing to add may be out of bounds, and its address with it.
  Value *Acts = differsFromIdentity(Build, How, Total);
  if (Over != Group::Thread)
    Acts = Build.CreateAnd(
        Acts, Build.CreateIsNull(Over == Group::Warp ? laneOf(Build, Bench.launch().Block)
                                                     : linearThread(Build, Bench.launch().Block)));
  Atomic.setOperand(0, recompute(Bench, Build, Atomic.getPointerOperand()));
  Atomic.setOperand(1, Total);
  Atomic.moveBefore(End.getIterator());
  runOnlyIf(Acts, Atomic);
}

void reduceInPlace(Workbench &Bench, AtomicRMWInst &Atomic) {
  Builder Build(&Atomic);
  Atomic.setOperand(1, reduceOverWarp(Build, Atomic.getOperation(), Atomic.getValOperand()));
  runOnlyIf(Build.CreateIsNull(laneOf(Build, Bench.launch().Block)), Atomic);
}

} // namespace

void rewrite(Workbench &Bench, const ReduceAtomics &Reduce) {
  if (volume(Bench.launch().Block) % WarpSize != 0)
    refuse("its blocks do not fill whole warps");
  std::vector<AtomicRMWInst *> Movable;
  std::vector<AtomicRMWInst *> Fixed;
  {
    Oracle Known = Bench.oracle();
    for (const SiteId Id : Reduce.Atomics) {
      if (!isa<AtomicRMWInst>(Bench.at(Id)))
        refuse("an atomic is written in assembly");
      auto &Atomic = cast<AtomicRMWInst>(Bench.at(Id));
      // The block reads a shared total itself, before the kernel ends.
      const bool Stays = spaceOf(&Bench.rootAt(Id)) != Space::Global ||
                         any_of(std::array{Op::Recurrence, Op::Opaque, Op::Varying}, [&](Op Kind) {
                           return Known.dependsOn(Atomic.getPointerOperand(), Kind);
                         });
      (Stays ? Fixed : Movable).push_back(&Atomic);
    }
  }
  if (!Fixed.empty() && Reduce.Over != Group::Warp)
    refuse("an atomic cannot wait until the kernel's end");
  for (AtomicRMWInst *Atomic : Fixed)
    reduceInPlace(Bench, *Atomic);
  Instruction &End = *Bench.repeatBody(1).End;
  for (AtomicRMWInst *Atomic : Movable)
    moveToEnd(Bench, *Atomic, End, Reduce.Over);
}

} // namespace gpuopt
