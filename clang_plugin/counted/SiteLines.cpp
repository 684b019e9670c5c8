#include "clang_plugin/counted/SiteLines.h"

#include "analyzers/Ptx.h"
#include "clang_plugin/facts/Instructions.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace gpuopt {

/// Hoisting an instruction drops its line but mostly keeps its metadata. Merging two does the
/// opposite. So a site has both.
constexpr StringLiteral SiteMark = "gpuopt.site";

static DILocation *lineFor(Function &Kernel, unsigned Line, unsigned Column) {
  return DILocation::get(Kernel.getContext(), Line, Column, Kernel.getSubprogram());
}

void numberLines(const FlatKernel &Kernel) {
  Function &Body = Kernel.function();
  if (!Body.getSubprogram())
    return;
  for (Instruction &Step : instructions(Body)) {
    const unsigned Line = Kernel.idOf(Step) + 1;
    Step.dropDbgRecords();
    Step.setDebugLoc(lineFor(Body, Line, SiteColumn));
    Step.setMetadata(
        SiteMark, MDNode::get(Body.getContext(), ConstantAsMetadata::get(ConstantInt::get(
                                                     Type::getInt32Ty(Body.getContext()), Line))));
  }
}

void useUsersLines(const FlatKernel &Kernel) {
  for (Instruction &Step : instructions(Kernel.function()))
    while (Step.getDebugLoc() && Step.getDebugLoc()->getInlinedAt() && !Kernel.isUsersOwn(Step))
      Step.setDebugLoc(Step.getDebugLoc()->getInlinedAt());
}

static void restoreLine(Function &Kernel, Instruction &Step) {
  const DILocation *Outermost =
      Step.getDebugLoc() ? Step.getDebugLoc()->getInlinedAtLocation() : nullptr;
  unsigned Line = Outermost && Outermost->getColumn() == SiteColumn ? Outermost->getLine() : 0;
  if (const MDNode *Mark = Step.getMetadata(SiteMark); Mark && Line == 0)
    Line = mdconst::extract<ConstantInt>(Mark->getOperand(0))->getZExtValue();
  // Without a line of its own, an instruction would be counted for the site before it.
  Step.setDebugLoc(Line > 0 ? lineFor(Kernel, Line, SiteColumn) : lineFor(Kernel, 1, 0));
}

void restoreSites(Function &Kernel) {
  for (Function &Other : *Kernel.getParent())
    if (&Other != &Kernel)
      stripDebugInfo(Other);
  if (Kernel.getSubprogram())
    for (Instruction &Step : instructions(Kernel))
      restoreLine(Kernel, Step);

  // ptxas places shared arrays itself, and merges neighbouring accesses to them. With their
  // alignment stated, the back end merges the same ones before they are counted.
  for (GlobalVariable &Array : Kernel.getParent()->globals())
    if (Array.getAddressSpace() == SharedSpace)
      Array.setAlignment(std::max(Align(16), Array.getAlign().valueOrOne()));
}

void prepareForHooks(Function &Kernel, const LaunchShape &Launch,
                     std::optional<unsigned> ResidentBlocks) {
  for (const StringRef Bound : {"nvvm.minctasm", "nvvm.maxnreg", "nvvm.reqntid"})
    Kernel.removeFnAttr(Bound);
  Kernel.addFnAttr("nvvm.maxntid", std::to_string(volume(Launch.Block)));
  if (ResidentBlocks)
    Kernel.addFnAttr("nvvm.minctasm", std::to_string(*ResidentBlocks));
}

} // namespace gpuopt
