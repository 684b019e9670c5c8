#include "analyzers/ProgramGains.h"

#include "analyzers/Statistics.h"

namespace gpuopt {
namespace {

/// The instances of a template have their fixes at one place, and gain from one edit.
void dropSlightFixes(std::vector<KernelReport> &Kernels) {
  double ListedUs = 0;
  std::map<std::pair<std::string, std::optional<unsigned>>, double> TextUs;
  for (const KernelReport &Kernel : Kernels) {
    ListedUs += Kernel.TotalUs.value_or(0);
    TextUs[{Kernel.File, Kernel.Line}] += Kernel.TotalUs.value_or(0);
  }
  for (KernelReport &Kernel : Kernels) {
    const auto IsSlight = [&](const Speedup &Gain) {
      return ListedUs > 0 && overallSpeedup(TextUs[{Kernel.File, Kernel.Line}] / ListedUs,
                                            Gain.Value) < LeastProgramGain;
    };
    for (Finding &Found : Kernel.Findings)
      if (Found.Worthwhile == true && IsSlight(*Found.Gain))
        Found.Worthwhile = false;
    if (Kernel.BestLaunch && IsSlight(*Kernel.BestLaunch->Gain))
      Kernel.BestLaunch.reset();
    if (Kernel.Combined && IsSlight(Kernel.Combined->Gain))
      Kernel.Combined.reset();
  }
}

} // namespace

void weighGains(Analysis &Results) {
  const double AllUs = Results.Program.value().KernelUs;
  if (AllUs <= 0)
    return;
  dropSlightFixes(Results.Kernels);
  for (KernelReport &Kernel : Results.Kernels) {
    if (!Kernel.TotalUs)
      continue;
    Kernel.Share = *Kernel.TotalUs / AllUs;
    const auto Weigh = [&](const Speedup &Gain) {
      return overallSpeedup(*Kernel.Share, Gain.Value);
    };
    for (Finding &Found : Kernel.Findings)
      if (Found.Gain)
        Found.ProgramSpeedup = Weigh(*Found.Gain);
    if (Kernel.BestLaunch)
      Kernel.BestLaunch->ProgramSpeedup = Weigh(*Kernel.BestLaunch->Gain);
    if (Kernel.Combined)
      Kernel.Combined->ProgramSpeedup = Weigh(Kernel.Combined->Gain);
  }
}

} // namespace gpuopt
