#include "cli/lint/Grader.h"

#include "engine/Sources.h"
#include "rules/NoLint.h"
#include "support/Paths.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpuopt {

static void quoteLines(std::vector<GradedFinding> &Findings) {
  Analysis Quoted{.Kernels = {{}}};
  for (const GradedFinding &Each : Findings)
    Quoted.Kernels[0].Findings.push_back({.Where = Each.Found.Where});
  quoteSources(Quoted);
  for (size_t Index = 0; Index < Findings.size(); ++Index)
    Findings[Index].Found.SourceLine = Quoted.Kernels[0].Findings[Index].SourceLine;
}

/// A finding without a likely cost is a broken budget, which the project itself calls important.
static double costOf(const GradedFinding &Each) { return Each.Found.LikelyCost.value_or(INFINITY); }

static auto gravityOf(const GradedFinding &Each) {
  return std::tuple(Each.Level, Each.Found.Doubt.empty(), costOf(Each));
}

void grade(std::vector<KernelReport> Kernels, Configs &Settings, GateResult &Gate) {
  std::map<std::string, Policy> Policies;
  const auto PolicyFor = [&](const std::string &File) -> const Policy & {
    const auto Known = Policies.find(File);
    return Known != Policies.end() ? Known->second : Policies[File] = Settings.policyFor(File);
  };
  NoLintComments Comments;
  std::map<std::pair<std::string, std::string>, size_t> KernelIndex;
  // A line that several files, kernels or template instances share has one finding: the gravest.
  std::map<std::pair<Location, std::string>, GradedFinding> Unique;
  for (KernelReport &Kernel : Kernels) {
    if (PolicyFor(Kernel.File).Excluded)
      continue;
    const auto [Index, IsNew] =
        KernelIndex.try_emplace({Kernel.File, Kernel.Symbol}, KernelIndex.size());
    for (Finding &Found : std::exchange(Kernel.Findings, {})) {
      const Policy &Own = PolicyFor(Found.Where.File);
      const Severity Level = Own.severityOf(Found);
      if (Level == Severity::Off || Comments.silence(Found))
        continue;
      // A project that gives a rule a severity by name wants all of its findings.
      if (const auto Named = Own.Levels.find(Found.Rule);
          Named != Own.Levels.end() && Named->second)
        Found.Doubt.clear();
      const auto [Kept, IsFirst] =
          Unique.try_emplace({{Found.Where.File, Found.Where.Line}, Found.Rule});
      GradedFinding Other{std::move(Found), Index->second, Level};
      if (IsFirst || gravityOf(Other) > gravityOf(Kept->second))
        std::swap(Kept->second, Other);
    }
    if (!IsNew)
      continue;
    if (const auto Skipped = std::ranges::find(Kernel.Notes, "kernel-skipped", &Note::Code);
        Skipped != Kernel.Notes.end())
      Gate.Failures.push_back({Skipped->Code, Kernel.File + ": " + Skipped->Message});
    Gate.Checked.Kernels.push_back(std::move(Kernel));
  }
  for (auto &[Place, Each] : Unique)
    Gate.Findings.push_back(std::move(Each));
  quoteLines(Gate.Findings);
}

void rank(GateResult &Gate, bool KeepDoubtful) {
  if (!KeepDoubtful)
    Gate.Doubtful = std::erase_if(
        Gate.Findings, [](const GradedFinding &Each) { return !Each.Found.Doubt.empty(); });
  std::ranges::stable_sort(Gate.Findings, std::greater{}, [](const GradedFinding &Each) {
    return std::pair(Each.Found.Doubt.empty(), costOf(Each));
  });
}

void shortenPaths(GateResult &Gate, const Path &Folder) {
  const auto Shorten = [&](std::string &File) { File = pathWithin(Folder, File).value_or(File); };
  for (KernelReport &Kernel : Gate.Checked.Kernels)
    Shorten(Kernel.File);
  for (GradedFinding &Each : Gate.Findings) {
    Shorten(Each.Found.Where.File);
    for (Location &Other : Each.Found.Related)
      Shorten(Other.File);
  }
}

} // namespace gpuopt
