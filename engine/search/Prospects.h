/// Judges from the results so far what the search should try next.
#pragma once

#include "engine/search/Search.h"

namespace gpuopt {

/// A step must gain this much to be worth the lines that it changes.
constexpr double LeastStepGain = 1.02;

class Prospects {
public:
  Prospects(const std::deque<Candidate> &All, const SearchPlan &Plan);

  /// The gain over the original that a candidate may have. Absent if it is not worth building.
  std::optional<double> ofBuilding(const Candidate &Untried) const;
  /// The gain that its children may have. Absent if it is not worth taking further, or not yet.
  std::optional<double> ofExpanding(const Candidate &Timed) const;

private:
  const Candidate *precedentFor(const Candidate &Untried) const;
  bool leadsItsSiblings(const Candidate &Timed) const;
  const std::vector<const Candidate *> &childrenOf(const Candidate &Parent) const {
    return Children[Parent.Id];
  }

  const SearchPlan &Plan;
  std::vector<std::vector<const Candidate *>> Children;
  std::vector<const Candidate *> Leaders; ///< The best that gained by their last step.
  double Best = 1;
};

/// The gain, less what its steps and its class must earn to be worth having.
double meritOf(const Candidate &Timed);

} // namespace gpuopt
