/// Adds, tightens or loosens __launch_bounds__, and so the registers that a thread may take.
#include "analyzers/Occupancy.h"
#include "clang_plugin/transforms/kit/launch/WrittenLaunch.h"
#include "clang_plugin/transforms/launch/BoundsText.h"
#include "clang_plugin/transforms/launch/Coverage.h"
#include "clang_plugin/transforms/launch/Residency.h"

#include <clang/Basic/SourceManager.h>

#include <cmath>

namespace gpuopt::transform {
namespace {

constexpr double UnspilledGain = 1.5;
/// Fewer than half of its registers, and a kernel spills more than it can gain.
constexpr unsigned MostRegisterCut = 2;

/// The macro or constant that every launch has for its block, if it is declared above the kernel.
std::optional<std::string> nameOfBlock(const KernelCode &Kernel, unsigned Threads) {
  const OwnLaunches Own(Kernel);
  const SourceManager &Sources = Kernel.survey().sources();
  std::set<std::string> Names;
  for (const LaunchingFunction &Where : Own.Functions)
    for (const CUDAKernelCallExpr *Call : Where.Launches) {
      Formula Size = WrittenLaunch(Where.Host, *Call, Kernel.arguments()).valueOf(term::block(0));
      while (Size.Kind == Formula::Leaf && Size.Variable)
        Size = Formula(*Size.Definition);
      if (Size.Kind != Formula::Leaf || Size.Constant != Threads ||
          !llvm::all_of(Size.Text, [](char Each) { return llvm::isAlnum(Each) || Each == '_'; }))
        return std::nullopt;
      const VarDecl *Variable = variableOf(*Size.Node);
      const bool IsMacro = !Variable && allIn<DeclRefExpr>(*Size.Node).empty() &&
                           Size.Node->getBeginLoc().isMacroID();
      if (!(IsMacro || (Variable && Variable->getDeclContext()->isTranslationUnit())) ||
          !Sources.isBeforeInTranslationUnit(
              Sources.getSpellingLoc(Variable ? Variable->getLocation() : Size.Node->getBeginLoc()),
              Sources.getExpansionLoc(patternOf(Kernel.function()).getLocation())))
        return std::nullopt;
      Names.insert(Size.Text);
    }
  return Own.AreAll && Names.size() == 1 && !Names.contains("") ? std::optional(*Names.begin())
                                                                : std::nullopt;
}

/// The text for the largest block that the kernel is launched with.
std::string mostThreadsOf(const KernelCode &Kernel) {
  uint64_t Most = 0;
  bool IsKnown = Kernel.unseenLaunch().empty();
  for (const LaunchSite &Site : Kernel.launches()) {
    IsKnown &= Site.Block.has_value();
    Most = std::max(Most, Site.Block ? volume(*Site.Block) : 0);
  }
  if (!IsKnown)
    throw Refusal(
        "the source does not fix its block, and a launch that passed the bounds would fail");
  return nameOfBlock(Kernel, Most).value_or(std::to_string(Most));
}

} // namespace

void launchBounds(const KernelCode &Kernel, Offers &Out) {
  const std::optional<DeclaredBounds> Present = boundsOf(Kernel);
  const Observed *Seen = Kernel.seen();
  std::set<unsigned> Offered;
  const auto Offer = [&](unsigned Blocks, double Gain, std::string_view Why) {
    if ((Present && std::max(Present->LeastBlocks, 1U) == std::max(Blocks, 1U)) ||
        !Offered.insert(std::max(Blocks, 1U)).second)
      return;
    Out.add(fmt::format("blocks={}", std::max(Blocks, 1U)), [&](Draft &Edit) {
      const std::string Text =
          writeBounds(Kernel, Edit, Present ? "" : mostThreadsOf(Kernel), Blocks);
      Edit.advise(fmt::format("declare the kernel {}, so that {}", Text, Why));
      Edit.promise(Gain);
    });
  };
  const bool Spills =
      Kernel.lead() ? Kernel.lead()->Kind == Fault::Spill : Seen && Seen->Uses.LocalBytes > 0;
  if (Spills && Present && Present->LeastBlocks > 1) {
    Offer(0, UnspilledGain, "it has the registers that it needs");
    Offer(Present->LeastBlocks / 2, UnspilledGain, "it has more registers");
  }
  if (Spills && Present && Kernel.fixedBlock() &&
      Present->MostThreads > volume(*Kernel.fixedBlock()))
    Out.add("threads=" + std::to_string(volume(*Kernel.fixedBlock())), [&](Draft &Edit) {
      const std::string Text = writeBounds(Kernel, Edit, mostThreadsOf(Kernel), 0);
      Edit.advise(fmt::format("declare the kernel {}, so that it has more registers", Text));
      Edit.promise(UnspilledGain);
    });
  if (!Seen || isAtTheRoof(Kernel) || (Kernel.lead() && Kernel.lead()->Kind == Fault::Spill))
    return;
  const Occupancy Resident = occupancyOf(Seen->Gpu, Seen->Uses, Seen->Launch);
  const auto Threads = static_cast<unsigned>(volume(Seen->Launch.Block));
  const bool HasWaiting =
      volume(Seen->Launch.Grid) > uint64_t{Resident.Blocks} * Seen->Gpu.Multiprocessors;
  if (Resident.Cause == Occupancy::Limit::Registers && HasWaiting)
    for (const unsigned Blocks :
         {Resident.Blocks + 1, Resident.Blocks + (Resident.Blocks + 1) / 2, 2 * Resident.Blocks})
      if (Blocks * Threads <= Seen->Gpu.ThreadsPerMultiprocessor &&
          Blocks <= Seen->Gpu.BlocksPerMultiprocessor &&
          registerLimit(Seen->Gpu, Threads, Blocks) * MostRegisterCut >= Seen->Uses.Registers)
        Offer(Blocks, std::max(SlightGain, std::pow(1.0 * Blocks / Resident.Blocks, 0.2)),
              fmt::format("{} blocks fit on a multiprocessor", Blocks));
  // ptxas aims at many resident warps. Told that few will do, it keeps more in registers.
  if (Resident.Blocks > 1 &&
      llvm::any_of(Kernel.all<Stmt>(), [](auto *Each) { return isLoop(*Each); }))
    Offer(1, HasWaiting ? SlightGain : 1.1, "the compiler may keep more in registers");
}

} // namespace gpuopt::transform
