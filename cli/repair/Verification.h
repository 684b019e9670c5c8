/// What `gpuopt verify` found, and its two views.
#pragma once

#include "report/Views.h"

#include <algorithm>

namespace gpuopt {

struct VerifiedKernel {
  std::string Name;
  std::string File;   ///< The edited one, as it was given.
  std::string Symbol; ///< In that file.
  std::optional<LaunchShape> Launch;
  std::optional<Outputs> Agreement;
  std::optional<double> MaxError;
  std::vector<std::string> Differing, Ignored; ///< Buffers, by name.
  std::optional<double> BeforeUs, AfterUs;
  std::optional<Speedup> Achieved;
  std::optional<Speedup> Predicted;
  std::vector<std::string> Advice; ///< What Predicted is for.
  bool EditFound = false;          ///< The source holds gpuopt's own edits for that advice.
  std::string Failure;
  std::optional<FixClass> Class; ///< What it was held to.
  std::vector<CheckResult> Checks;
  std::optional<double> ThoroughSeconds;

  bool isWrong() const {
    return std::ranges::count(Checks, CheckResult::Failed, &CheckResult::Outcome) > 0;
  }
  void fields(auto &F) {
    F("name", Name)("symbol", Symbol)("launch", Launch)("outputs", Agreement);
    F("max_error", MaxError)("before_us", BeforeUs)("after_us", AfterUs)("achieved", Achieved);
    F("predicted", Predicted)("advice", Advice)("edit_found", EditFound)("failure", Failure);
    F("differing", Differing)("ignored", Ignored)("file", File)("class", Class);
    F("checks", Checks)("thorough_seconds", ThoroughSeconds);
  }
};

struct Verification {
  unsigned Schema = AnalysisSchema;
  std::vector<VerifiedKernel> Kernels;
  std::vector<Note> Notes;

  void fields(auto &F) { F("schema", Schema)("kernels", Kernels)("notes", Notes); }
};

std::string textOf(const Verification &Result, Colour Style);

} // namespace gpuopt
