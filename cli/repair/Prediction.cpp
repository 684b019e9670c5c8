#include "cli/repair/Prediction.h"

#include "report/UserText.h"

#include <algorithm>

namespace gpuopt {
namespace {

/// What was timed as one text.
struct TimedFix {
  std::vector<std::string> Advice;
  Speedup Gain;
  std::optional<SourceEdit> Edit;
};

/// The advised fixes, best first, and then the others.
std::vector<TimedFix> singleFixesOf(const KernelReport &Kernel) {
  std::vector<TimedFix> All;
  const auto Add = [&](const auto &Fix) {
    if (Fix.Gain)
      All.push_back({{Fix.Advice}, *Fix.Gain, Fix.Edit});
  };
  std::ranges::for_each(Kernel.Findings, Add);
  if (Kernel.BestLaunch)
    Add(*Kernel.BestLaunch);
  std::ranges::stable_sort(All, std::greater{}, [](auto &Fix) { return Fix.Gain.Value; });
  for (const Finding &Found : Kernel.Findings)
    std::ranges::for_each(Found.Alternatives, Add);
  return All;
}

std::vector<TimedFix> combinationsOf(const KernelReport &Kernel) {
  std::vector<TimedFix> All;
  if (const std::optional<Tuned> &Won = Kernel.Tuning) {
    All.push_back({{}, Won->Gain, Won->Edit});
    for (const TuneStep &Step : Won->Steps)
      All.back().Advice.push_back(Step.Advice);
  }
  if (const std::optional<CombinedFix> &Together = Kernel.Combined)
    All.push_back({Together->Advice, Together->Gain, Together->Edit});
  return All;
}

/// True if its files have changed, and now hold every line that it adds.
bool isMade(const SourceEdit &Edit, const Path &Edited) {
  std::string Texts = readFile(Edited);
  bool HasChanged = false;
  for (const auto &[File, Hash] : Edit.FileHashes) {
    const std::string Text = std::filesystem::exists(File) ? readFile(File) : "";
    HasChanged |= hashOf(Text) != Hash;
    Texts += Text;
  }
  return HasChanged && std::ranges::all_of(linesOf(Edit.Diff), [&](std::string_view Line) {
           return !Line.starts_with('+') || Line.starts_with("+++ ") ||
                  Texts.find(Line.substr(1)) != std::string::npos;
         });
}

} // namespace

std::optional<SourceEdit> recallPrediction(const KernelReport &Kernel, const Path &Edited,
                                           VerifiedKernel &Into) {
  const std::vector<TimedFix> Singles = singleFixesOf(Kernel);
  std::vector<TimedFix> All = combinationsOf(Kernel);
  std::ranges::copy(Singles, std::back_inserter(All));
  const auto Made = std::ranges::find_if(
      All, [&](const TimedFix &Fix) { return Fix.Edit && isMade(*Fix.Edit, Edited); });
  Into.EditFound = Made != All.end();
  // Another edit is most likely the user's own version of the best single fix.
  if (const TimedFix *Best = Into.EditFound ? &*Made : Singles.empty() ? nullptr : Singles.data()) {
    Into.Predicted = Best->Gain;
    Into.Advice = Best->Advice;
  }
  return Into.EditFound ? Made->Edit : std::nullopt;
}

} // namespace gpuopt
