#include "report/KernelFixes.h"

#include "report/Phrases.h"

#include <algorithm>

namespace gpuopt {
namespace {

/// Edits name files by their whole paths. A report names them as its diffs do.
std::string nameIn(const SourceEdit &Edit, const std::string &File) {
  constexpr std::string_view Heading = "+++ b";
  for (const std::string_view Line : linesOf(Edit.Diff))
    if (Line.starts_with("+++ b/") && File.ends_with(Line.substr(Heading.size())))
      return std::string(Line.substr(Heading.size() + 1));
  return File;
}

/// The line on which the edit changes a launch, or else the last that it changes.
std::optional<Location> launchIn(const std::optional<SourceEdit> &Edit) {
  if (!Edit || Edit->Replacements.empty())
    return std::nullopt;
  for (const Replacement &Each : Edit->Replacements)
    if (Each.Text.find("<<<") != std::string::npos)
      return Location{nameIn(*Edit, Each.Start.File), Each.Start.Line};
  const Location &Last = Edit->Replacements.back().Start;
  return Location{nameIn(*Edit, Last.File), Last.Line};
}

class Gatherer {
public:
  Gatherer(const KernelReport &Kernel, const std::string &Name) : Kernel(Kernel), Name(Name) {}

  void addOwn(const Finding &Found) {
    // It owns nothing, and keeps the address by which the page knows the finding.
    const std::shared_ptr<const Finding> Own(std::shared_ptr<void>(), &Found);
    // A finding about the launch has no column.
    const bool IsLaunch = Found.Where.Column == 0 && Found.Edit && Found.Edit->Launch;
    const std::optional<Location> Launch = IsLaunch ? launchIn(Found.Edit) : std::nullopt;
    if (!Launch || Found.Where.Line != Kernel.Line) {
      Fixes.push_back({&Kernel, Name, Own});
      return;
    }
    Finding Moved = Found;
    Moved.Where = *Launch;
    Moved.SourceLine.clear();
    add(std::move(Moved)).Parts = {Own};
  }

  void addLaunch(const Alternative &Launch) {
    add({.Rule = "launch search",
         .Where = launchIn(Launch.Edit).value_or(locationOf(Kernel)),
         .Message = "the kernel gives the same results sooner when it is launched another way",
         .Advice = Launch.Advice,
         .Gain = Launch.Gain,
         .Worthwhile = true,
         .ProgramSpeedup = Launch.ProgramSpeedup,
         .Edit = Launch.Edit,
         .Transform = Launch.Transform});
  }

  /// Takes the place of the findings that its steps mend, and shows the evidence of the first.
  void addSteps(const std::vector<TuneStep> &Steps, const Speedup &Gain,
                const std::optional<SourceEdit> &Edit, bool IsTuned, const std::string &Failure) {
    std::vector<std::shared_ptr<const Finding>> Parts;
    std::vector<std::string> Advice;
    std::optional<Finding> First;
    for (const TuneStep &Step : Steps) {
      Advice.push_back(Step.Advice);
      for (auto Each = Fixes.begin(); Each != Fixes.end();) {
        const Finding &Found = *Each->Found;
        if (Found.Advice != Step.Advice &&
            (Step.Transform.empty() || Found.Transform != Step.Transform)) {
          ++Each;
          continue;
        }
        if (!First)
          First = Found;
        Parts.push_back(Each->Parts.empty() ? Each->Found : Each->Parts.front());
        Each = Fixes.erase(Each);
      }
    }
    Finding Whole = First.value_or(Finding{.Rule = IsTuned ? "tuned" : "together",
                                           .Where = locationOf(Kernel),
                                           .Message = "the search found a faster version"});
    Whole.Advice = join(Advice, "; then ");
    Whole.Failure = Failure;
    Whole.Gain = Failure.empty() ? std::optional(Gain) : std::nullopt;
    Whole.Edit = Failure.empty() ? Edit : std::nullopt;
    Whole.Worthwhile = Failure.empty();
    Whole.ProgramSpeedup.reset();
    Whole.NoEdit.clear();
    KernelFix &Made = add(std::move(Whole));
    Made.Parts = std::move(Parts);
    Made.IsTuned = IsTuned && Failure.empty();
  }

  std::vector<KernelFix> Fixes;

private:
  KernelFix &add(Finding Made) {
    return Fixes.emplace_back(
        KernelFix{&Kernel, Name, std::make_shared<const Finding>(std::move(Made))});
  }

  const KernelReport &Kernel;
  const std::string &Name;
};

} // namespace

std::vector<KernelFix> fixesOf(const KernelReport &Kernel, const std::string &Name) {
  Gatherer All(Kernel, Name);
  for (const Finding &Found : Kernel.Findings)
    All.addOwn(Found);
  if (Kernel.BestLaunch && Kernel.BestLaunch->Gain)
    All.addLaunch(*Kernel.BestLaunch);
  if (const std::optional<Tuned> &Tuning = Kernel.Tuning) {
    All.addSteps(Tuning->Steps, Tuning->Gain, Tuning->Edit, true, Tuning->Withdrawn);
  } else if (Kernel.Combined) {
    std::vector<TuneStep> Steps;
    for (const std::string &Advice : Kernel.Combined->Advice)
      Steps.push_back({.Advice = Advice});
    All.addSteps(Steps, Kernel.Combined->Gain, Kernel.Combined->Edit, false, "");
  }
  return std::move(All.Fixes);
}

std::optional<KernelFix> bestFixOf(const KernelReport &Kernel) {
  std::vector<KernelFix> Fixes = fixesOf(Kernel, "");
  // Another kernel's edit may change this one without a gain.
  std::erase_if(Fixes,
                [](const KernelFix &Each) { return !Each.pays() || Each.Found->Gain->Low <= 1; });
  if (Fixes.empty())
    return std::nullopt;
  return std::ranges::max(Fixes, {}, [](const KernelFix &Each) {
    return std::tuple(Each.IsTuned, Each.Found->Gain->From == Basis::Timed,
                      Each.Found->Gain->Value);
  });
}

} // namespace gpuopt
