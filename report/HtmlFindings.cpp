#include "report/HtmlParts.h"

#include "report/Quantities.h"
#include "report/RooflinePlot.h"
#include "report/UserText.h"

namespace gpuopt::html {

static Markup source(const Finding &Found) {
  if (Found.SourceLine.empty())
    return {};
  Excerpt Line = excerptOf(Found.SourceLine, Found.Where.Column);
  Line.Before.erase(0, Line.Before.find_first_not_of(' '));
  return fill("source", {{"line", Found.Where.Line > 0 ? std::to_string(Found.Where.Line) : ""},
                         {"before", Line.Before},
                         {"token", Line.Token},
                         {"after", Line.After}});
}

static Markup facts(const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  Markup Facts = rows({{"gain", Found.Gain ? describeEvidence(*Found.Gain) : ""}});
  Facts += rows(findingRows(Entry));
  for (const Alternative &Tried : Found.Alternatives)
    Facts += row("also tried", lines(describe(Tried)) += editFigure(Tried.Edit));
  return Facts;
}

/// The figure that the findings are ranked by.
static Markup prize(const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  if (!Found.Failure.empty())
    return fill("prize", {{"figure", "failed"}, {"scope", "its trial"}});
  if (!Found.Gain)
    return fill("prize", {{"figure", "?"}, {"scope", "no figure"}});
  const bool OfProgram = Entry.ProgramSpeedup && Found.Worthwhile == true;
  return fill("prize", {{"figure", OfProgram ? formatOverall(*Entry.ProgramSpeedup)
                                             : formatRatio(Found.Gain->Value)},
                        {"scope", join({OfProgram ? "all kernels" : "its kernel",
                                        Found.Gain->From == Basis::Modelled ? "modelled" : ""})}});
}

static Markup card(const Analysis &Results, const RankedFinding &Entry, bool Open) {
  const Finding &Found = *Entry.Found;
  const size_t Kernel = indexOf(Results, *Entry.Kernel);
  const std::optional<Tuned> &Tuning = Entry.Kernel->Tuning;
  const bool IsTuned =
      Tuning && Tuning->Edit && Found.Edit && Found.Edit->Diff == Tuning->Edit->Diff;
  Markup Gain, Assumes;
  if (Found.Gain)
    Gain = fill("gain",
                {{"ratio", formatRatio(Found.Gain->Value)}, {"basis", nameOf(Found.Gain->From)}});
  if (Found.Gain && !Found.Gain->Assumes.empty())
    Assumes = fill("assumption", {{"text", Found.Gain->Assumes}});
  return fill("finding",
              {{"id", anchorOf(Results, Entry)},
               {"worth", !Found.Failure.empty()                   ? "failed"
                         : Found.Gain && Found.Worthwhile == true ? "pays"
                                                                  : "lesser"},
               {"open", Open ? "open" : ""},
               {"prize", prize(Entry)},
               {"advice", Found.Advice.empty() ? Found.Rule : Found.Advice},
               {"index", Kernel},
               {"colour", kernelColour(Kernel)},
               {"kernel", shortName(*Entry.Kernel, 48)},
               {"gain", Gain},
               {"assumes", Assumes},
               {"where", describe(Found.Where)},
               {"rule", Found.Rule},
               {"message", Found.Message},
               {"source", source(Found)},
               {"warp", Found.Warp ? warpFigure(*Found.Warp) : Markup{}},
               {"edit", IsTuned ? tuningFigure(*Entry.Kernel->Tuning) : editFigure(Found.Edit)},
               {"facts", facts(Entry)}});
}

Markup findingCards(const Analysis &Results, const std::vector<RankedFinding> &Findings,
                    bool OpenFirst) {
  constexpr size_t Shown = 5;
  Markup First, Rest;
  for (size_t I = 0; I < Findings.size(); ++I)
    (I < Shown ? First : Rest) += card(Results, Findings[I], OpenFirst && I == 0);
  if (Findings.size() > Shown)
    First += fill("more", {{"count", Findings.size() - Shown}, {"items", Rest}});
  return First;
}

Markup adviceCards(const std::vector<ProgramAdvice> &Advice) {
  Markup Cards;
  for (const ProgramAdvice &Change : Advice)
    Cards += fill("advice", {{"share", formatPercent(Change.Share)},
                             {"advice", Change.Advice},
                             {"message", Change.Message},
                             {"code", Change.Code}});
  return Cards;
}

} // namespace gpuopt::html
