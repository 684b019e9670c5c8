#include "cli/repair/Prediction.h"

#include "cli/repair/Choice.h"
#include "report/UserText.h"

#include <algorithm>

namespace gpuopt {

/// True if its files have changed, and now hold every line that it adds.
static bool isMade(const SourceEdit &Edit, const Path &Edited) {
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

std::optional<LaunchShape> recallPrediction(const KernelReport &Kernel, const Path &Edited,
                                            VerifiedKernel &Into) {
  const std::vector<std::vector<Offer>> All = offersOf(Kernel);
  std::vector<Offer> Made;
  std::optional<LaunchShape> Launch;
  for (const std::vector<Offer> &Fixes : All) {
    const auto Found = std::ranges::find_if(
        Fixes, [&](const Offer &Fix) { return Fix.Gain && Fix.Edit && isMade(*Fix.Edit, Edited); });
    if (Found == Fixes.end() || std::ranges::count(Made, Found->Advice, &Offer::Advice) > 0)
      continue;
    Made.push_back(*Found);
    Launch = Launch ? Launch : Found->Edit->Launch;
  }
  Into.EditFound = !Made.empty();
  const auto IsCombined = [&](const Offer &Fix) { return wereTimedTogether(Kernel, Made[0], Fix); };
  if (Kernel.Combined &&
      std::ranges::count_if(Made, IsCombined) == std::ssize(Kernel.Combined->Advice)) {
    Into.Predicted = Kernel.Combined->Gain;
    Into.Advice = Kernel.Combined->Advice;
  } else if (!All.empty() && (Into.EditFound || All[0][0].Gain)) {
    const Offer &Best = Into.EditFound ? Made[0] : All[0][0];
    Into.Predicted = Best.Gain;
    Into.Advice = {Best.Advice};
  }
  return Launch;
}

} // namespace gpuopt
