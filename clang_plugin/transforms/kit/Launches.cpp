#include "clang_plugin/transforms/kit/Launches.h"

namespace gpuopt::transform {

std::string newParameter(const KernelCode &Kernel, Draft &Edit, LaunchChange &Change,
                         std::string_view Words, LaunchTerm Value) {
  unsigned End = 0;
  for (const ParmVarDecl *Each : Kernel.function().parameters())
    End = llvm::alignTo(End, Kernel.context().getTypeAlignInChars(Each->getType()).getQuantity()) +
          Kernel.context().getTypeSizeInChars(Each->getType()).getQuantity();
  for (const ArgumentChange &Each : Change.Arguments)
    End = std::max(End, Each.Offset + Each.Bytes);
  const std::string Name = Edit.freshName(Kernel.function(), Words);
  Change.Arguments.push_back({Name, static_cast<unsigned>(llvm::alignTo(End, sizeof(int))),
                              sizeof(int), std::move(Value)});
  return Name;
}

void writeLaunches(const Survey &, const std::vector<const FunctionDecl *> &,
                   const std::vector<KernelArgument> &, const LaunchChange &, Draft &) {
  throw Refusal("launches cannot be rewritten yet");
}

} // namespace gpuopt::transform
