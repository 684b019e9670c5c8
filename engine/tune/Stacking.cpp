#include "engine/tune/Stacking.h"

#include "model/Assumptions.h"
#include "support/Error.h"

#include <algorithm>

namespace gpuopt {

Candidate takenAgain(const TunableKernel &Later, const Drafts &Earlier, Builder &Compilers) {
  Candidate Reached{.Texts = Earlier};
  for (const auto &[Step, Asked] : Later.Won->Route) {
    if (!Asked)
      throw Error("it is an edit of your own");
    const std::vector<Proposal> Offers =
        parseEdited(Later.About, Reached.Texts, Compilers)->propose(*Asked);
    const auto Same = std::ranges::find_if(Offers, [&](const Proposal &Each) {
      return Each.Refusal.empty() && Each.Class == Step.Class &&
             std::tie(Each.Transform, Each.Parameters) == std::tie(Step.Transform, Step.Parameters);
    });
    if (Same == Offers.end())
      throw Error(Step.Transform + " does not fit the edited code");
    Reached = Reached.child(*Same);
    Reached.Parent = nullptr;
  }
  return Reached;
}

void shareEdit(const std::vector<Winner *> &Sharers, const Drafts &Texts) {
  SourceEdit Joint = editTo(Texts);
  std::string Assumes;
  Joint.Class = FixClass::Exact;
  for (const Winner *Each : Sharers) {
    Joint.Class = std::max(*Joint.Class, Each->Result.Class);
    addAssumptions(Assumes, Each->Result.Gain.Assumes);
  }
  Joint.Risk = riskOf(*Joint.Class, Assumes);
  for (Winner *Each : Sharers) {
    Joint.Source = Each->Result.Edit->Source;
    Joint.Launch = Each->Result.Edit->Launch;
    Joint.LaunchChanges = Each->LaunchChanges;
    Each->Result.Edit = Joint;
    Each->Texts = Texts;
  }
}

} // namespace gpuopt
