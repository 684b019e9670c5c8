#include "clang_plugin/transforms/launch/BoundsText.h"

#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {

std::optional<DeclaredBounds> boundsOf(const KernelCode &Kernel) {
  const auto *Bounds = Kernel.function().getAttr<CUDALaunchBoundsAttr>();
  if (!Bounds)
    return std::nullopt;
  const auto ValueOf = [&](const Expr *Given) {
    return static_cast<unsigned>(Given ? constantOf(*Given, Kernel.context()).value_or(0) : 0);
  };
  return DeclaredBounds{ValueOf(Bounds->getMaxThreads()), ValueOf(Bounds->getMinBlocks())};
}

std::string writeBounds(const KernelCode &Kernel, Draft &Edit, const std::string &Threads,
                        unsigned LeastBlocks) {
  const Survey &Code = Kernel.survey();
  const FunctionDecl &Pattern = patternOf(Kernel.function());
  const auto TextFor = [&](const std::string &First) {
    return LeastBlocks == 0 ? fmt::format("__launch_bounds__({})", First)
                            : fmt::format("__launch_bounds__({}, {})", First, LeastBlocks);
  };
  std::string Written;
  for (const FunctionDecl *Each : Pattern.redecls())
    for (const auto *Bounds : Each->specific_attrs<CUDALaunchBoundsAttr>()) {
      if (Bounds->isInherited())
        continue;
      const Span Macro =
          spanOf(Code, Code.sources().getExpansionRange(Bounds->getLocation()).getAsRange());
      if (!textOf(Code, Macro).starts_with("__launch_bounds__") || Bounds->getMaxBlocks())
        throw Refusal("its launch bounds come from a macro, or limit a cluster");
      Written = TextFor(Threads.empty() ? textOf(Code, *Bounds->getMaxThreads()) : Threads);
      Edit.replace(Macro, Written);
    }
  if (!Written.empty())
    return Written;
  const SourceLocation Name =
      Pattern.getQualifier() ? Pattern.getQualifierLoc().getBeginLoc() : Pattern.getLocation();
  if (Name.isMacroID())
    throw Refusal("a macro declares the kernel");
  Edit.replace(spanOf(Code, Name).start(), TextFor(Threads) + " ");
  return TextFor(Threads);
}

void keepLaunchable(const KernelCode &Kernel, Draft &Edit) {
  // A block of so many threads can have all the registers that a thread can name.
  constexpr uint64_t AlwaysFits = 256;
  if (!Kernel.seen() || boundsOf(Kernel))
    return;
  const uint64_t Replayed = std::max<uint64_t>(volume(Kernel.seen()->Launch.Block), AlwaysFits);
  const auto IsLarger = [&](const Dim3 &Block) { return volume(Block) > Replayed; };
  if (llvm::any_of(Kernel.launches(),
                   [&](const LaunchSite &Site) { return Site.Block && IsLarger(*Site.Block); }) ||
      llvm::any_of(Kernel.seen()->Shapes,
                   [&](const LaunchShape &Each) { return IsLarger(Each.Block); }))
    writeBounds(Kernel, Edit, "1024", 0);
}

} // namespace gpuopt::transform
