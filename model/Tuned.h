/// What `gpuopt tune` made of one kernel, or of the whole program.
#pragma once

#include "model/Edit.h"
#include "model/Speedup.h"

namespace gpuopt {

struct TuneStep {
  std::string Kernel; ///< Only in the program's list.
  std::string Transform;
  std::string Advice;
  FixClass Class = FixClass::Exact;
  Speedup Gain;     ///< Of the kernel, with this step and those before it.
  std::string Diff; ///< From the step before.

  void fields(auto &F) {
    F("kernel", Kernel)("transform", Transform)("advice", Advice)("class", Class);
    F("speedup", Gain)("diff", Diff);
  }
};

struct Tuned {
  Speedup Gain; ///< Of all the kernel's launches, or of the time in all kernels.
  FixClass Class = FixClass::Exact;
  std::vector<TuneStep> Steps;
  std::optional<SourceEdit> Edit;
  std::vector<CheckResult> Checks;
  unsigned Candidates = 0;        ///< How many were timed.
  std::optional<double> Achieved; ///< In the program, after --apply and --rebuild.
  std::string Withdrawn;          ///< Why --apply took the edit back.

  void fields(auto &F) {
    F("speedup", Gain)("class", Class)("steps", Steps)("edit", Edit)("checks", Checks);
    F("candidates", Candidates)("achieved", Achieved)("withdrawn", Withdrawn);
  }
};

} // namespace gpuopt
