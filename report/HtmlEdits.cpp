#include "report/HtmlParts.h"
#include "report/Quantities.h"

#include <cctype>

namespace gpuopt::html {

/// Only what is shown is cut short. The controls give all of a patch.
constexpr size_t MostLines = 2000;

/// For a data: address, which keeps every byte, carriage returns too.
static Markup percentEncoded(std::string_view Text) {
  Markup Encoded;
  for (const unsigned char Byte : Text)
    Encoded.Code += Byte < 0x80 && std::isalnum(Byte) != 0 ? std::string(1, static_cast<char>(Byte))
                                                           : fmt::format("%{:02X}", Byte);
  return Encoded;
}

static Markup diffLine(DiffLine Kind, std::string_view Text) {
  return fill("diff-line", {{"kind", nameOf(Kind)}, {"text", Text}});
}

static Markup diffOf(const SourceEdit &Edit) {
  Markup Lines;
  for (const std::string &Line : diffLines(Edit, MostLines))
    Lines += diffLine(kindOfDiffLine(Line), Line);
  return Lines.Code.empty() ? Markup{} : fill("diff", {{"lines", Lines}});
}

static Markup controlsFor(const SourceEdit &Edit, const std::string &Name) {
  if (Edit.Diff.empty())
    return {};
  // JSON has put U+FFFD in place of each byte that is not UTF-8, and git would refuse those lines.
  if (Edit.Diff.find("\uFFFD") != std::string::npos)
    return fill("inexact-patch");
  return fill("patch", {{"bytes", percentEncoded(Edit.Diff)}, {"name", Name}});
}

Markup editFigure(const std::optional<SourceEdit> &Edit) {
  if (!Edit)
    return {};
  Markup Shown = controlsFor(*Edit, "fix-" + hashOf(Edit->Diff).substr(0, 6) + ".patch");
  Shown += diffOf(*Edit);
  return Shown += Edit->Risk.empty() ? Markup{} : fill("risk", {{"text", Edit->Risk}});
}

Markup foldedEdit(const std::optional<SourceEdit> &Edit) {
  return Edit ? fill("folded-edit", {{"edit", editFigure(Edit)}}) : Markup{};
}

Markup stepList(const Tuned &Tuning) {
  Markup Steps;
  for (const TuneStep &Step : Tuning.Steps)
    Steps += fill("step", {{"ratio", briefGain(Step.Gain)},
                           {"advice", Step.Advice},
                           {"class", nameOf(Step.Class)},
                           {"diff", diffOf({.Diff = Step.Diff})}});
  return fill("steps", {{"steps", Steps}});
}

/// Two cells for each row. Each run of removed lines stands beside the run that replaces it.
static Markup sidesOf(const SourceEdit &Edit) {
  Markup Cells;
  std::vector<std::string> Removed, Added;
  const auto Flush = [&] {
    for (size_t I = 0; I < std::max(Removed.size(), Added.size()); ++I) {
      Cells += I < Removed.size() ? diffLine(DiffLine::Removed, Removed[I]) : fill("no-line");
      Cells += I < Added.size() ? diffLine(DiffLine::Added, Added[I]) : fill("no-line");
    }
    Removed.clear();
    Added.clear();
  };
  for (const std::string &Line : diffLines(Edit, MostLines)) {
    const DiffLine Kind = kindOfDiffLine(Line);
    if (Kind == DiffLine::Removed || Kind == DiffLine::Added) {
      (Kind == DiffLine::Removed ? Removed : Added).push_back(Line.substr(1));
      continue;
    }
    Flush();
    if (Kind == DiffLine::Context)
      (Cells += diffLine(Kind, Line.substr(1))) += diffLine(Kind, Line.substr(1));
    else if (!Line.starts_with("--- "))
      Cells += diffLine(Kind, Line.substr(Line.starts_with("+++ b/") ? 6 : 0));
  }
  Flush();
  return Cells;
}

Markup beforeAndAfter(const std::optional<Tuned> &Tuning) {
  if (!Tuning || !Tuning->Edit)
    return {};
  return fill("sides", {{"ratio", formatRatio(Tuning->Gain.Value)},
                        {"evidence", join({describeEvidence(Tuning->Gain),
                                           ifKnown(Tuning->Achieved, formatRatio,
                                                   "{} achieved in the rebuilt program")})},
                        {"class", nameOf(Tuning->Class)},
                        {"controls", controlsFor(*Tuning->Edit, "tuned.patch")},
                        {"cells", sidesOf(*Tuning->Edit)}});
}

} // namespace gpuopt::html
