#include "analyzers/ProgramGains.h"

#include "analyzers/Statistics.h"

namespace gpuopt {
namespace {

double savedUs(const KernelReport &Kernel, const Speedup &Gain) {
  return Kernel.TotalUs.value_or(0) * (1 - 1 / Gain.Value);
}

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
  double SavedUs = 0;
  for (KernelReport &Kernel : Results.Kernels) {
    if (!Kernel.TotalUs)
      continue;
    Kernel.Share = *Kernel.TotalUs / AllUs;
    double MostUs = 0;
    const auto Weigh = [&](const Speedup &Gain, bool IsAdvised) {
      if (IsAdvised && Gain.From == Basis::Timed)
        MostUs = std::max(MostUs, savedUs(Kernel, Gain));
      return overallSpeedup(*Kernel.Share, Gain.Value);
    };
    for (Finding &Found : Kernel.Findings)
      if (Found.Gain)
        Found.ProgramSpeedup = Weigh(*Found.Gain, Found.Worthwhile == true);
    if (Kernel.BestLaunch)
      Kernel.BestLaunch->ProgramSpeedup = Weigh(*Kernel.BestLaunch->Gain, true);
    if (Kernel.Combined)
      Kernel.Combined->ProgramSpeedup = Weigh(Kernel.Combined->Gain, !Kernel.Tuning);
    if (Kernel.Tuning)
      Weigh(Kernel.Tuning->Gain, true);
    SavedUs += MostUs;
  }
  if (SavedUs > 0)
    Results.Program->Speedup = AllUs / (AllUs - SavedUs);
}

} // namespace gpuopt
