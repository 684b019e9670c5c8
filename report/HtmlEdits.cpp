#include "report/HtmlParts.h"
#include "report/Quantities.h"

#include <cctype>

namespace gpuopt::html {

/// For a data: address, which keeps every byte, carriage returns too.
static std::string percentEncoded(std::string_view Text) {
  std::string Encoded;
  for (const unsigned char Byte : Text)
    Encoded += std::isalnum(Byte) != 0 ? std::string(1, static_cast<char>(Byte))
                                       : fmt::format("%{:02X}", Byte);
  return Encoded;
}

/// Without the lines of the kind Hidden.
static Markup diffOf(const SourceEdit &Edit, std::optional<DiffLine> Hidden = std::nullopt) {
  Markup Lines;
  for (const std::string &Line : diffLines(Edit))
    if (kindOfDiffLine(Line) != Hidden)
      Lines += fill("diff-line", {{"kind", nameOf(kindOfDiffLine(Line))}, {"text", Line}});
  return Lines.Code.empty() ? Markup{} : fill("diff", {{"lines", Lines}});
}

static Markup controlsFor(const SourceEdit &Edit, const std::string &Name) {
  return Edit.Diff.empty()
             ? Markup{}
             : fill("patch", {{"bytes", percentEncoded(Edit.Diff)}, {"name", Name + ".patch"}});
}

Markup editFigure(const std::optional<SourceEdit> &Edit) {
  if (!Edit)
    return {};
  Markup Shown = diffOf(*Edit);
  Shown += controlsFor(*Edit, "fix-" + hashOf(Edit->Diff).substr(0, 6));
  return Shown += Edit->Risk.empty() ? Markup{} : fill("risk", {{"text", Edit->Risk}});
}

Markup tuningFigure(const Tuned &Tuning) {
  Markup Steps;
  for (const TuneStep &Step : Tuning.Steps)
    Steps += fill("step", {{"ratio", formatRatio(Step.Gain.Value)},
                           {"advice", Step.Advice},
                           {"class", nameOf(Step.Class)},
                           {"diff", diffOf({.Diff = Step.Diff})}});
  const SourceEdit &Edit = Tuning.Edit.value();
  return fill("tuning",
              {{"steps", Steps},
               {"before", diffOf(Edit, DiffLine::Added)},
               {"after", diffOf(Edit, DiffLine::Removed)},
               {"controls", controlsFor(Edit, "tuned-" + hashOf(Edit.Diff).substr(0, 6))}});
}

} // namespace gpuopt::html
