#include "report/HtmlParts.h"

#include "report/Quantities.h"
#include "report/UserText.h"

#include <algorithm>

namespace gpuopt::html {

Markup row(std::string_view Label, const Markup &Value) {
  return Value.Code.empty() ? Markup{} : fill("row", {{"label", Label}, {"value", Value}});
}

Markup rows(const std::vector<Row> &Facts) {
  Markup Rows;
  for (const Row &Fact : Facts)
    Rows += row(Fact.Label, lines(Fact.Text));
  return Rows;
}

Markup lines(std::string_view Text) {
  Markup Lines;
  for (const std::string_view Line : linesOf(Text))
    Lines += fill("text-line", {{"text", Line}});
  return Lines;
}

Markup noteRows(const std::vector<Note> &Notes) {
  Markup Rows;
  for (const Note &Remark : Notes)
    Rows += row("note", fill("note", {{"message", lines(Remark.Message)}, {"code", Remark.Code}}));
  return Rows;
}

Markup panel(const Markup &Rows) {
  return Rows.Code.empty() ? Markup{} : fill("panel", {{"rows", Rows}});
}

Markup shareBar(std::optional<double> Share) {
  if (!Share)
    return {};
  return fill("share",
              {{"width", 100 * std::clamp(*Share, 0.0, 1.0)}, {"percent", formatPercent(*Share)}});
}

std::string anchorOf(const Analysis &Results, const KernelReport &Kernel, const Finding &Found) {
  const std::vector<Finding> &Own = Kernel.Findings;
  const auto Same = std::ranges::find(Own, &Found, [](const Finding &Each) { return &Each; });
  // One that was made for the views is not among them.
  return fmt::format("finding-{}-{}", indexOf(Results, Kernel),
                     Same == Own.end() ? hashOf(Found.Rule + Found.Advice + Found.Message)
                                       : std::to_string(Same - Own.begin()));
}

} // namespace gpuopt::html
