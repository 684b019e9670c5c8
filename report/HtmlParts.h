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
std::string anchorOf(const Analysis &Results, const KernelReport &Kernel, const Finding &Found);

enum class Cards : uint8_t { Best, FirstOpen, Closed };
Markup findingCards(const Analysis &Results, const std::vector<RankedFinding> &Findings,
                    Cards Kind);
Markup adviceCards(const std::vector<ProgramAdvice> &Advice);
/// For the hot kernels that have no fix.
Markup verdictCards(const Analysis &Results, const Ranking &Findings);

/// Its diff, with controls to copy and download it, and its risk.
Markup editFigure(const std::optional<SourceEdit> &Edit);
/// The same, behind one line that opens it.
Markup foldedEdit(const std::optional<SourceEdit> &Edit);
/// From the original to the winner.
Markup stepList(const Tuned &Tuning);
/// All of tuned.patch, with the old and the new text side by side.
Markup beforeAndAfter(const std::optional<Tuned> &Tuning);
Markup warpFigure(const WarpPicture &Warp);
Markup kernelList(const Analysis &Results, const Ranking &Findings);
/// How much of its roof each of the named kernels uses.
Markup roofGauges(const Analysis &Results);

/// The bars that divide the time among kernels, copies and gaps.
Markup timeBars(const Analysis &Results, const Ranking &Findings);
Markup runDetails(const ProgramReport &Program);

} // namespace gpuopt::html
