#include "cli/estimate/RecordedLaunches.h"

#include "cli/RunFolder.h"
#include "support/Symbols.h"

#include <algorithm>

namespace gpuopt {

std::map<std::string, RecordedLaunch> launchesIn(const Path &Run) {
  const RunFolder Folder(Run);
  const std::string Session = Folder.newestSession();
  if (Session.empty())
    throw Error(Run.string() + " holds no recorded run. Make one with `gpuopt run --keep`.");
  std::map<std::string, RecordedLaunch> Launches;
  std::map<std::string, std::pair<bool, double>> BestMerit;
  for (const ProcessRecord &Process : Folder.processes(Session))
    for (const KernelRecord &Kernel : Process.Kernels)
      for (const ShapeTimes &Each : Kernel.Shapes) {
        const auto Kept =
            std::ranges::find(Kernel.Capsules, Each.Launch,
                              [](const StoredCapsule &One) { return One.Contents.Launch; });
        const bool HasCapsule = Kept != Kernel.Capsules.end();
        const std::string Name = portableName(Kernel.Symbol);
        const std::pair Merit(HasCapsule, Each.TotalUs);
        if (Merit < BestMerit[Name])
          continue;
        BestMerit[Name] = Merit;
        Launches[Name] = {Each.Launch,
                          HasCapsule ? Kept->Contents.Arguments : std::vector<uint8_t>{}};
      }
  return Launches;
}

} // namespace gpuopt
