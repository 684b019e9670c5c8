#include "engine/checks/Kept.h"

#include "analyzers/Evaluator.h"
#include "engine/checks/BufferUses.h"
#include "support/Json.h"

#include <set>

namespace gpuopt {

static std::vector<unsigned> stridesOf(const Facts &Known) {
  std::vector<unsigned> Offsets;
  for (const IntegerArgument &Each : Known.Integers) {
    const auto Reads = [&](ExprId Id) { return dependsOn(Known, Id, Op::Argument, Each.Offset); };
    const auto IsGuarded = [&](const Access &At) { return std::ranges::any_of(At.Guards, Reads); };
    if (std::ranges::any_of(Known.Accesses, Reads, &Access::Address) &&
        std::ranges::none_of(Known.Accesses, IsGuarded) &&
        std::ranges::none_of(Known.Branches, Reads, &Branch::Condition))
      Offsets.push_back(Each.Offset);
  }
  return Offsets;
}

KeptLaunch keptLaunchOf(const KernelRecord &Record, const LoadRequest &Main,
                        const std::string &Source, const KernelSource &Kernel, const Facts *Known) {
  KeptLaunch Kept{.Symbol = Record.Symbol, .Source = Source, .Kernel = Kernel, .Load = Main};
  for (const ShapeTimes &Shape : Record.Shapes)
    Kept.Shapes.push_back(Shape.Launch);
  if (Known)
    Kept.Strides = stridesOf(*Known);

  // Two launches of one grid may still differ in their sizes.
  const auto ShapeOf = [&](const Capsule &Input) {
    std::vector<int64_t> Sizes;
    for (const Region &Memory : Input.Regions)
      Sizes.push_back(static_cast<int64_t>(Memory.Bytes));
    std::ranges::sort(Sizes);
    const Scenario Captured{.Arguments = Input.Arguments};
    for (const KernelArgument &Each : Kernel.Arguments)
      if (Each.Kind == KernelArgument::Integer)
        Sizes.push_back(Captured.argument(Each.Offset, 8 * Each.Bytes));
    return std::pair(Input.Launch, Sizes);
  };
  std::set<std::pair<LaunchShape, std::vector<int64_t>>> Taken;
  for (const StoredCapsule &Each : Record.Capsules)
    if (Each.Folder == Main.Folder)
      Taken.insert(ShapeOf(Each.Contents));
  for (const StoredCapsule &Each : Record.Capsules) {
    if (!Taken.insert(ShapeOf(Each.Contents)).second)
      continue;
    LoadRequest &Load =
        Kept.Others.emplace_back(LoadRequest{.Folder = Each.Folder,
                                             .Rtol = Main.Rtol,
                                             .Atol = Main.Atol,
                                             .ToleranceGiven = Main.ToleranceGiven});
    Load.Standard = Main.Standard;
    if (Load.Standard)
      Load.Standard->Launch = Each.Contents.Launch;
    if (Known)
      describeOutputs(*Known, {.Gpu = Record.Gpu, .Input = Each.Contents}, Load);
  }
  return Kept;
}

void storeKeptLaunch(KeptLaunch Kept, const Path &Run) {
  const auto Relate = [&](LoadRequest &Load) {
    const Path Within = std::filesystem::proximate(Load.Folder, Run);
    Load.Folder = *Within.begin() != ".." ? Within : std::filesystem::absolute(Load.Folder);
  };
  Relate(Kept.Load);
  std::ranges::for_each(Kept.Others, Relate);
  makeFolders(Run / ReplaysFolder);
  writeJson(Run / ReplaysFolder / (hashOf(Kept.Symbol + Kept.Source) + ".json"), Kept);
}

} // namespace gpuopt
