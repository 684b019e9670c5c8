#include "report/HtmlParts.h"

#include "report/Quantities.h"
#include "report/RooflinePlot.h"

#include <algorithm>

namespace gpuopt::html {

namespace {

/// A bar in parts, with a key under it that links to each.
struct SplitBar {
  Markup Segments, Key;

  void add(std::string_view Class, std::string_view Target, std::string_view Name, double Share) {
    if (!(Share > 0))
      return;
    Segments += fill("segment", {{"class", Class}, {"width", 100 * std::min(Share, 1.0)}});
    Key += fill(
        "segment-key",
        {{"class", Class}, {"target", Target}, {"name", Name}, {"percent", formatPercent(Share)}});
  }
  Markup labelled(std::string_view Label) const {
    return Segments.Code.empty()
               ? Markup{}
               : row(Label, fill("segments", {{"segments", Segments}, {"key", Key}}));
  }
};

} // namespace

Markup timeBars(const Analysis &Results, const Ranking &Findings) {
  SplitBar Span, Kernels;
  if (Results.Program && Results.Program->Shares) {
    const TimeShares &Shares = *Results.Program->Shares;
    Span.add("in-kernels", "kernels", "kernels", Shares.Kernels);
    Span.add("in-copies", "run", "copies", Shares.Copies);
    Span.add("in-gaps", "run", "gaps", Shares.Gaps - startUpShare(*Results.Program));
    Span.add("in-start-up", "run", "start-up", startUpShare(*Results.Program));
  }
  for (size_t I = 0; I < std::min(Results.Kernels.size(), NamedKernels); ++I)
    Kernels.add(kernelColour(I), fmt::format("kernel-{}", I), Findings.Names[I],
                Results.Kernels[I].Share.value_or(0));
  if (Results.Kernels.size() > NamedKernels)
    Kernels.Key += fill("other-kernels");
  return Span.labelled("the run") += Kernels.labelled("kernels");
}

static Markup table(const Table &Figures) {
  const auto Line = [](std::string_view Part, const std::vector<std::string> &Texts) {
    Markup Cells;
    for (const std::string &Text : Texts)
      Cells += fill(Part, {{"text", Text}});
    return fill("table-line", {{"cells", Cells}});
  };
  Markup Lines;
  for (const std::vector<std::string> &Texts : Figures.Rows)
    Lines += Line("cell", Texts);
  return Figures.Rows.empty() ? Markup{}
                              : fill("table", {{"name", Figures.Header.front()},
                                               {"header", Line("heading-cell", Figures.Header)},
                                               {"lines", Lines}});
}

Markup runDetails(const ProgramReport &Program) {
  Markup Parts = panel(rows(runRows(Program)));
  Parts += table(copyTable(Program));
  return Parts += table(rankTable(Program));
}

} // namespace gpuopt::html
