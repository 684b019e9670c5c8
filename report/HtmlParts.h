/// The page's sections, and the small parts that they share.
#pragma once

#include "report/Markup.h"
#include "report/ProgramPhrases.h"

namespace gpuopt::html {

/// Nothing for an empty value, like the others.
Markup row(std::string_view Label, const Markup &Value);
Markup rows(const std::vector<Row> &Facts);
Markup lines(std::string_view Text);
Markup noteRows(const std::vector<Note> &Notes);
Markup panel(const Markup &Rows);

/// A bar as long as Share, with its percentage.
Markup shareBar(std::optional<double> Share);

inline size_t indexOf(const Analysis &Results, const KernelReport &Kernel) {
  return &Kernel - Results.Kernels.data();
}

/// The id of the element that shows a finding.
std::string anchorOf(const Analysis &Results, const RankedFinding &Entry);

/// Cards for findings, of which the first is open if OpenFirst.
Markup findingCards(const Analysis &Results, const std::vector<RankedFinding> &Findings,
                    bool OpenFirst);
Markup adviceCards(const std::vector<ProgramAdvice> &Advice);

/// Its diff, with controls to copy and download it, and its risk.
Markup editFigure(const std::optional<SourceEdit> &Edit);
/// The steps from the original to the winner, and the two side by side.
Markup tuningFigure(const Tuned &Tuning);
Markup warpFigure(const WarpPicture &Warp);
Markup kernelList(const Analysis &Results);

/// The bars that divide the time among kernels, copies and gaps.
Markup timeBars(const Analysis &Results);
Markup runDetails(const ProgramReport &Program);

} // namespace gpuopt::html
