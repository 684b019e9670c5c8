/// Gives each item its own copy of the variables and shared arrays that differ between items.
#pragma once

#include "clang_plugin/transforms/merging/Items.h"
#include "clang_plugin/transforms/merging/Steps.h"

namespace gpuopt::transform::merging {

/// A variable that one run alone uses stays as it is. Any other becomes an array.
class Copies {
public:
  Copies(const KernelCode &Kernel, Draft &Edit, const Items &Merged, const Variables &Varying)
      : Kernel(Kernel), Edit(Edit), Merged(Merged), Varying(Varying) {}

  /// Has each item start from a copy of each parameter that the kernel changes.
  void addCopiesOfParameters(std::vector<Step> &Steps);
  /// Steps are gathered into runs. Throws Refusal if the shared arrays would not fit.
  Variables chooseArrays(const std::vector<Step> &Steps);

  /// The rest follow chooseArrays. This spells a statement for one item.
  Copy spelling() const;
  /// Of a step that lies in no run.
  std::string sharedText(const Step &Each) const;
  /// Declares the arrays whose variables Run declares, and leaves Run to fill them.
  std::string declareArrays(std::vector<Step> &Run) const;

private:
  void findUsers(const std::vector<Step> &Steps, std::vector<const Step *> Indices,
                 const Stmt *Loop);
  void requireSharedFits() const;
  std::string nameOf(const VarDecl &Variable) const;
  std::string arrayText(const VarDecl &Variable) const;

  const KernelCode &Kernel;
  Draft &Edit;
  const Items &Merged;
  const Variables &Varying;
  Variables Arrays, Recomputed;
  /// How many runs use each. A run in a loop counts twice if the value outlives a turn.
  std::map<const VarDecl *, unsigned> Runs;
  std::map<const VarDecl *, std::string> ParameterCopies;
};

} // namespace gpuopt::transform::merging
