#include "engine/search/Candidate.h"

#include "model/Assumptions.h"

#include <algorithm>

namespace gpuopt {

Candidate Candidate::child(Proposal Next) const {
  Candidate Made{.Parent = this,
                 .Texts = withEdit(Texts, Next.Replacements, Next.FileHashes),
                 .LaunchChanges = LaunchChanges,
                 .Class = std::max(Class, Next.Class),
                 .Assumes = Assumes,
                 .EditedBytes = EditedBytes};
  if (Next.Relaunch)
    Made.LaunchChanges.push_back(*Next.Relaunch);
  addAssumptions(Made.Assumes, Next.Assumes);
  for (const Replacement &Each : Next.Replacements)
    Made.EditedBytes += Each.Text.size();
  if (!Next.Refusal.empty())
    Made.Result = {Evaluation::Refused, Next.Refusal};
  Made.Step = std::move(Next);
  return Made;
}

std::vector<const Candidate *> Candidate::steps() const {
  std::vector<const Candidate *> All;
  for (const Candidate *Each = this; Each->Parent; Each = Each->Parent)
    All.insert(All.begin(), Each);
  return All;
}

SourceEdit Candidate::edit(const std::string &Source) const {
  // A single step keeps its own replacements, which may be smaller than lines.
  SourceEdit Edit =
      steps().size() == 1 && !Step.Replacements.empty() ? editOf(Step, Source) : editTo(Texts);
  Edit.Source = Source;
  Edit.Class = Class;
  Edit.Risk = riskOf(Class, Assumes);
  if (!LaunchChanges.empty()) {
    Edit.Launch = Image.Image.Launch;
    Edit.LaunchChanges = LaunchChanges;
  }
  return Edit;
}

} // namespace gpuopt
