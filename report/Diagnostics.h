/// The result of a lint gate, and its views: Clang-style diagnostics, JSON and SARIF.
#pragma once

#include "report/Views.h"

namespace gpuopt {

enum class Severity : uint8_t { Off, Warning, Error };
constexpr auto namesOf(Severity) { return std::array{"off", "warning", "error"}; }

struct GradedFinding {
  Finding Found;
  size_t Kernel = 0; ///< The first that has it, as an index into the analysis's kernels.
  Severity Level = Severity::Warning;
  std::string Fingerprint; ///< The same after lines or the checkout have moved.
};

struct RuleDescription {
  std::string Name;
  std::string Summary;
  std::string Page; ///< As Markdown.
};

struct GateResult {
  Analysis Checked;                    ///< Its kernels hold no findings.
  std::vector<GradedFinding> Findings; ///< By file and line, until they are ranked.
  std::vector<Note> Failures;          ///< What could not be checked.
  std::vector<RuleDescription> Rules;
  size_t FilesChecked = 0;
  size_t FilesLeftOut = 0; ///< Excluded, or unchanged.
  size_t InBaseline = 0;
  size_t Doubtful = 0; ///< Findings that were left out for their Doubt.

  size_t count(Severity Level) const;
};

/// A warning that repeats an earlier one word for word is given as one more place of that.
std::string diagnosticsReport(const GateResult &Gate, Colour Style);

/// For standard error: the notes, what could not be checked, and one line of totals.
std::string gateSummary(const GateResult &Gate, Colour Style);

/// The analysis document, with a severity on each finding and the failures among the notes.
std::string gateJson(const GateResult &Gate);

/// SARIF 2.1.0. Root is the absolute folder that relative paths start from.
std::string sarifReport(const GateResult &Gate, const std::string &Root);

} // namespace gpuopt
