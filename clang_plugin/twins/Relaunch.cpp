/// The rewrites that change what a block takes of a multiprocessor, and not what it computes.
#include "clang_plugin/twins/Rewrites.h"

using namespace llvm;

namespace gpuopt {

void rewrite(Workbench &Bench, const Relaunch &Shape) {
  Bench.launch() = Shape.Launch;
  Bench.pass(Shape.Arguments);
}

void rewrite(Workbench &Bench, const BoundLaunch &Bounds) {
  for (const StringRef Bound : {"nvvm.maxntid", "nvvm.minctasm", "nvvm.maxnreg"})
    Bench.Function.removeFnAttr(Bound);
  if (Bounds.MaxThreads > 0)
    Bench.Function.addFnAttr("nvvm.maxntid", std::to_string(Bounds.MaxThreads));
  if (Bounds.MinBlocks > 0)
    Bench.Function.addFnAttr("nvvm.minctasm", std::to_string(Bounds.MinBlocks));
}

void rewrite(Workbench &Bench, const ShrinkShared &Shrink) {
  auto &Array = cast<GlobalVariable>(Bench.rootAt(Shrink.Access));
  if (Array.isDeclaration()) {
    Bench.launch().DynamicSharedBytes = Shrink.Bytes;
    return;
  }
  GlobalVariable &Smaller =
      Bench.addSharedArray(Type::getInt8Ty(Array.getContext()), Shrink.Bytes, "");
  Smaller.setAlignment(Array.getAlign());
  Smaller.takeName(&Array);
  Array.replaceAllUsesWith(&Smaller);
  Array.eraseFromParent();
}

} // namespace gpuopt
