#include "engine/search/OwnEdit.h"

#include "support/Paths.h"
#include "support/Symbols.h"
#include "toolchain/Patch.h"
#include "toolchain/UnitFinder.h"

namespace gpuopt {
namespace {

/// It is tried before all that the transforms offer.
constexpr double OwnPromise = 1000;

/// As far as the constants at its first launch tell. A grid that is computed is taken to follow
/// the block. If it does not, the outputs differ, and the edit is not used.
LaunchChange launchAfter(const LaunchSite &Old, const LaunchSite &New) {
  LaunchChange Change;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (New.Block && New.Block != Old.Block) {
      Change.Block[Axis] = term::number((*New.Block)[Axis]);
      Change.Grid[Axis] =
          term::divideUp(term::times(term::grid(Axis), term::block(Axis)), Change.Block[Axis]);
    }
    if (New.Grid && (New.Grid != Old.Grid || New.Block != Old.Block))
      Change.Grid[Axis] = term::number((*New.Grid)[Axis]);
  }
  if (New.SharedBytes && New.SharedBytes != Old.SharedBytes)
    Change.SharedBytes = term::number(static_cast<int64_t>(*New.SharedBytes));
  return Change;
}

} // namespace

std::optional<Proposal> ownEditOf(const Path &Copy, const KernelVersions::Subject &About,
                                  FixClass Allow, Builder &Compilers) {
  const std::string Text = readFile(Copy);
  if (Text.find(identifierOf(About.Kernel.Symbol)) == std::string::npos)
    return std::nullopt;
  const Path Source = About.Source.Build.Source;
  const Path Original =
      realPath(Copy.filename() == Source.filename() ? Source : Path(About.Kernel.Where.File));
  const std::string Before = readFile(Original);
  Proposal Made{.Transform = "candidate",
                .Parameters = Copy,
                .Advice = "take your own edit, " + Copy.string(),
                .Class = Allow,
                .Promise = OwnPromise,
                .Replacements = replacementsBetween(Original, Before, Text),
                .FileHashes = {{Original, hashOf(Before)}}};
  try {
    const TwinRecipe Edited = Compilers.recipeFor(*About.Command, {{Original, Text}}, About.Recipe);
    for (const KernelSource &Each : unpackUnitHeader(readFile(Edited.UnitFile), "the unit").Kernels)
      if (Each.Symbol == Edited.Symbol && !Each.Launches.empty() && !About.Kernel.Launches.empty())
        if (LaunchChange Change = launchAfter(About.Kernel.Launches[0], Each.Launches[0]);
            Change != LaunchChange{})
          Made.Relaunch = std::move(Change);
  } catch (const Error &) { // The project's own compiler will say what is wrong with it.
  }
  return Made;
}

} // namespace gpuopt
