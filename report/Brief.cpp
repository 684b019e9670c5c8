#include "report/Brief.h"

#include "report/Phrases.h"
#include "support/KernelNames.h"

namespace gpuopt {

static void keepOnlyDiff(std::optional<SourceEdit> &Edit) {
  if (Edit)
    Edit = {.Diff = Edit->Diff, .Risk = Edit->Risk, .Launch = Edit->Launch, .Class = Edit->Class};
}

static KernelReport briefOf(KernelReport Kernel) {
  constexpr double CostlyShare = 0.05;
  constexpr size_t MostLines = 5;
  std::erase_if(Kernel.Source, [](const SourceCost &Line) {
    return std::max(Line.StallShare, Line.InstructionShare).value_or(0) < CostlyShare;
  });
  Kernel.Stalls.resize(std::min(Kernel.Stalls.size(), MostLines));
  Kernel.LaunchesTried.clear();
  Kernel.FixedRoof.reset();
  for (Finding &Found : Kernel.Findings) {
    Found.Warp.reset();
    Found.Alternatives.clear();
    keepOnlyDiff(Found.Edit);
    if (&Found != Kernel.Findings.data())
      Found.Edit.reset();
  }
  if (Kernel.BestLaunch)
    keepOnlyDiff(Kernel.BestLaunch->Edit);
  if (Kernel.Combined)
    keepOnlyDiff(Kernel.Combined->Edit);
  if (Kernel.Tuning) {
    keepOnlyDiff(Kernel.Tuning->Edit);
    Kernel.Tuning->Checks.clear();
    for (TuneStep &Step : Kernel.Tuning->Steps)
      Step.Diff.clear();
  }
  return Kernel;
}

Analysis briefOn(const Analysis &Results, const std::string &Name) {
  constexpr size_t MostNames = 20;
  Analysis Brief{.Version = Results.Version,
                 .Session = Results.Session,
                 .Gpu = Results.Gpu,
                 .Peaks = Results.Peaks,
                 .Notes = Results.Notes};
  std::vector<std::string> Others;
  for (const KernelReport &Kernel : Results.Kernels)
    if (Kernel.Symbol == Name || isNamed(Kernel.Name, Name))
      Brief.Kernels.push_back(briefOf(Kernel));
    else if (Others.size() < MostNames)
      Others.push_back(shortName(Kernel));
  if (Brief.Kernels.empty())
    throw Error("the report has no kernel named '" + Name + "'. It has " + join(Others));
  return Brief;
}

} // namespace gpuopt
