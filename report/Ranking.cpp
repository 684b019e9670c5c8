#include "report/Ranking.h"

#include "report/Phrases.h"

#include <algorithm>
#include <tuple>

namespace gpuopt {
namespace {

bool isWorthwhile(const Finding &Found) { return Found.Gain && Found.Worthwhile.value_or(false); }

/// What was timed comes before what is modelled. Equal gains keep the analysis's order.
bool comesFirst(const RankedFinding &A, const RankedFinding &B) {
  const auto Rank = [](const RankedFinding &Each) {
    return std::tuple(Each.Found->Gain->From == Basis::Timed, Each.ProgramSpeedup,
                      Each.Found->Gain->Value);
  };
  return Rank(A) > Rank(B);
}

Finding wholeKernelFix(const KernelReport &Kernel, std::string Name, std::string Message,
                       std::string Advice, const Speedup &Gain,
                       const std::optional<SourceEdit> &Edit) {
  Finding Made{.Rule = std::move(Name),
               .Where = locationOf(Kernel),
               .Message = std::move(Message),
               .Advice = std::move(Advice),
               .Gain = Gain,
               .Worthwhile = true,
               .Edit = Edit};
  if (Kernel.Share)
    Made.ProgramSpeedup = 1 / (1 - *Kernel.Share + *Kernel.Share / Gain.Value);
  return Made;
}

bool hasTuning(const KernelReport &Kernel) {
  return Kernel.Tuning && Kernel.Tuning->Withdrawn.empty();
}

std::vector<Finding> wholeKernelFixes(const KernelReport &Kernel) {
  std::vector<Finding> All;
  if (const std::optional<Alternative> &Launch = Kernel.BestLaunch; Launch && Launch->Gain) {
    All.push_back(
        wholeKernelFix(Kernel, "launch search",
                       "the kernel gives the same results sooner when it is launched another way",
                       Launch->Advice, *Launch->Gain, Launch->Edit));
    All.back().ProgramSpeedup = Launch->ProgramSpeedup;
    if (Launch->Edit && !Launch->Edit->Replacements.empty())
      All.back().Where = {Launch->Edit->Replacements.back().Start.File,
                          Launch->Edit->Replacements.back().Start.Line};
  }
  if (Kernel.Combined && !hasTuning(Kernel))
    All.push_back(wholeKernelFix(Kernel, "together", "these fixes were timed as one text",
                                 join(Kernel.Combined->Advice, "; then "), Kernel.Combined->Gain,
                                 Kernel.Combined->Edit));
  if (hasTuning(Kernel)) {
    std::vector<std::string> Steps;
    for (const TuneStep &Each : Kernel.Tuning->Steps)
      Steps.push_back(Each.Advice);
    All.push_back(wholeKernelFix(Kernel, "tuned",
                                 "this is the best that the search found, and it is in tuned.patch",
                                 join(Steps, "; then "), Kernel.Tuning->Gain, Kernel.Tuning->Edit));
  }
  return All;
}

/// The instances of a template, and kernels that share a helper, have the same advice.
void addOnce(std::vector<RankedFinding> &Into, const KernelReport &Kernel, const Finding &Found) {
  const auto Same = std::ranges::find_if(Into, [&](const RankedFinding &Each) {
    return Each.Kernel != &Kernel && !Found.Where.File.empty() &&
           Each.Found->Where == Found.Where && Each.Found->Advice == Found.Advice &&
           Each.Found->Rule == Found.Rule &&
           Each.Found->Gain.value_or(Speedup{}).From == Found.Gain.value_or(Speedup{}).From;
  });
  if (Same == Into.end()) {
    Into.push_back({&Kernel, &Found, Found.ProgramSpeedup});
    return;
  }
  Same->Others.emplace_back(&Kernel, &Found);
  if (Same->ProgramSpeedup && Found.ProgramSpeedup)
    Same->ProgramSpeedup = 1 / (1 / *Same->ProgramSpeedup + 1 / *Found.ProgramSpeedup - 1);
}

} // namespace

Ranking::Ranking(const Analysis &Results) {
  for (const KernelReport &Kernel : Results.Kernels) {
    const std::vector<Finding> Whole = wholeKernelFixes(Kernel);
    for (const Finding &Found : Kernel.Findings) {
      // A patch of one step is that finding's fix.
      if (hasTuning(Kernel) && isWorthwhile(Found) && Found.Advice == Whole.back().Advice)
        continue;
      addOnce(!Found.Gain || !Found.Worthwhile ? WithoutFigure
              : isWorthwhile(Found)            ? Worthwhile
                                               : NotWorthFixing,
              Kernel, Found);
    }
    for (const Finding &Each : Whole)
      if (&Each == &Whole.back() || Each.Advice != Whole.back().Advice)
        addOnce(Worthwhile, Kernel, OfWholeKernels.emplace_back(Each));
  }
  std::ranges::stable_sort(Worthwhile, comesFirst);
}

const Speedup *bestGain(const KernelReport &Kernel) {
  if (hasTuning(Kernel))
    return &Kernel.Tuning->Gain;
  const Speedup *Best = nullptr;
  const auto Offer = [&](const Speedup &Gain) {
    const auto Rank = [](const Speedup &Each) {
      return std::pair(Each.From == Basis::Timed, Each.Value);
    };
    if (!Best || Rank(Gain) > Rank(*Best))
      Best = &Gain;
  };
  if (Kernel.BestLaunch && Kernel.BestLaunch->Gain)
    Offer(*Kernel.BestLaunch->Gain);
  for (const Finding &Found : Kernel.Findings)
    if (isWorthwhile(Found))
      Offer(*Found.Gain);
  if (Kernel.Combined)
    Offer(Kernel.Combined->Gain);
  return Best;
}

} // namespace gpuopt
