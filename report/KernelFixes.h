/// What one kernel's findings, launch search and tuning come to, with each piece of advice once.
#pragma once

#include "model/Analysis.h"

#include <memory>

namespace gpuopt {

/// Points into the analysis that it was made from.
struct KernelFix {
  const KernelReport *Kernel = nullptr;
  std::string Name; ///< The kernel's, short and distinct.
  /// One of the kernel's findings, or one that is made for the views: a launch, or several steps.
  std::shared_ptr<const Finding> Found;
  std::vector<std::shared_ptr<const Finding>> Parts; ///< The findings that it stands for.
  bool IsTuned = false;                              ///< It is in tuned.patch.

  /// A gain for the kernel does not pay if the verdict found it too small for the whole program.
  bool pays() const {
    return Found->Gain && Found->Worthwhile == true &&
           (IsTuned || Kernel->Verdict.value_or(KernelVerdict::Fixable) == KernelVerdict::Fixable);
  }
};

std::vector<KernelFix> fixesOf(const KernelReport &Kernel, const std::string &Name);

/// The kernel's tuned fix, or else its largest that pays, a timed one first.
std::optional<KernelFix> bestFixOf(const KernelReport &Kernel);

} // namespace gpuopt
