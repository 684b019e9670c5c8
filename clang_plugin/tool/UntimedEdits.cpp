#include "clang_plugin/tool/UntimedEdits.h"

#include "toolchain/Drafts.h"
#include "toolchain/Patch.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace gpuopt {
namespace {

/// An edit that promises less may as well lose, which only a trial can tell.
constexpr double LeastPromise = 1.1;
constexpr const char *GainUnknown = "only a run can tell whether an edit pays";

/// These faults only show room for a gain. Their edits restructure a kernel, and often lose.
bool needsTrial(Fault Cause) {
  using enum Fault;
  return llvm::is_contained({NarrowAccess, LittleWork, UnsharedReuse, Synchronising, SerialLoads,
                             FewThreads, InvariantWork},
                            Cause);
}

bool isProved(const Proposal &Made) {
  return Made.Class == FixClass::Exact && Made.Assumes.empty();
}

SourceEdit editFor(const Proposal &Made, const std::string &Source) {
  return {.Replacements = Made.Replacements,
          .FileHashes = Made.FileHashes,
          .Risk = riskOf(Made.Class, Made.Assumes),
          .Source = Source,
          .Class = Made.Class,
          .LaunchChanges =
              Made.Relaunch ? std::optional(std::vector{*Made.Relaunch}) : std::nullopt};
}

/// The best offer of the first transform among Offers: a proved one, then the most promising. Null
/// if there is none.
const Proposal *bestOf(const std::vector<const Proposal *> &Offers) {
  const auto Best = std::ranges::max_element(Offers, {}, [&](const Proposal *Each) {
    return std::tuple(Each->Transform == Offers[0]->Transform, isProved(*Each), Each->Promise);
  });
  return Best == Offers.end() ? nullptr : *Best;
}

std::string whyNoEdit(Fault Cause, const std::vector<const Proposal *> &Answers) {
  // A transform's last way is its least demanding, so that refusal says most.
  for (const Proposal *Each : llvm::reverse(Answers))
    if (!Each->Refusal.empty() && Each->Transform == Answers[0]->Transform)
      return Each->Refusal;
  if (!Answers.empty())
    return GainUnknown;
  return Cause == Fault::Interleaved
             ? "it changes the layout of a global buffer, which the host and other kernels share"
             : "no transform fits this code without a run";
}

void choose(Diagnosis &Diagnosed, const std::vector<const Proposal *> &Answers,
            const std::string &Source) {
  Finding &Found = Diagnosed.Found;
  std::vector<const Proposal *> Offers = Answers;
  std::erase_if(Offers, [](const Proposal *Each) {
    return !Each->Refusal.empty() || Each->Promise < LeastPromise;
  });
  const Proposal *Advised = bestOf(Offers);
  if (!Advised) {
    Found.NoEdit = whyNoEdit(Diagnosed.Cause.value(), Answers);
    return;
  }
  Found.Advice = Advised->Advice;
  Found.Transform = Advised->Transform;
  Found.Edit = editFor(*Advised, Source);
  std::erase_if(Offers, [](const Proposal *Each) { return !isProved(*Each); });
  if (const Proposal *Safe = bestOf(Offers); Safe && Safe != Advised)
    Found.Alternatives.push_back(
        {.Advice = Safe->Advice, .Edit = editFor(*Safe, Source), .Transform = Safe->Transform});
}

/// A line is reported once, though two of its expressions may have the same fault.
void joinOnOneLine(Finding &Into, const Finding &Other) {
  if (Into.Where.File != Other.Where.File || Into.Where.Line != Other.Where.Line || !Into.Edit ||
      !Other.Edit || Into.Transform != Other.Transform || Into.Edit->LaunchChanges ||
      Other.Edit->LaunchChanges)
    return;
  const size_t Before = Into.Edit->Replacements.size();
  if (merge(*Into.Edit, *Other.Edit) && Into.Edit->Replacements.size() > Before)
    Into.Advice += ", and " + Other.Advice;
}

} // namespace

void addUntimedEdits(Rewriter &Sources, const KernelSource &Kernel,
                     std::vector<Diagnosis> &Diagnoses) {
  TransformRequest Request{.Symbol = Kernel.Symbol};
  std::vector<Diagnosis *> Led;
  for (Diagnosis &Each : Diagnoses)
    if (Each.Cause && needsTrial(*Each.Cause)) {
      Each.Found.NoEdit = GainUnknown;
    } else if (Each.Cause) {
      Request.Leads.push_back(leadOf(Each));
      Led.push_back(&Each);
    }
  if (Led.empty())
    return;
  std::vector<Proposal> All;
  try {
    All = Sources.propose(Request);
  } catch (const Error &Cause) {
    for (Diagnosis *Each : Led)
      Each->Found.NoEdit = Cause.what();
    return;
  }
  std::vector<Finding> Alone;
  for (unsigned Index = 0; Index < Led.size(); ++Index) {
    std::vector<const Proposal *> Answers;
    for (const Proposal &Each : All)
      if (std::ranges::count(Each.Leads, Index) > 0)
        Answers.push_back(&Each);
    choose(*Led[Index], Answers, Sources.unit().Header.Source);
    Alone.push_back(Led[Index]->Found);
  }
  for (Diagnosis *Each : Led)
    for (const Finding &Other : Alone)
      joinOnOneLine(Each->Found, Other);
}

} // namespace gpuopt
