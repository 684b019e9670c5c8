#include "report/HtmlParts.h"

#include "report/Quantities.h"
#include "report/RooflinePlot.h"
#include "report/UserText.h"
#include "report/Verdicts.h"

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
  for (const auto &Part : Entry.Parts)
    if (const std::string Text = describePart(Entry, *Part); !Text.empty())
      Facts += row("includes", lines(Text) += (!Entry.pays() ? Markup{}
                                               : Found.Edit  ? foldedEdit(Part->Edit)
                                                             : editFigure(Part->Edit)));
  for (const Alternative &Tried : Found.Alternatives)
    Facts += row("also tried", lines(describe(Tried)) += foldedEdit(Tried.Edit));
  return Facts;
}

/// Each finding that the card stands for leads to it.
static Markup otherAnchors(const Analysis &Results, const RankedFinding &Entry) {
  Markup Anchors;
  const auto Add = [&](const KernelFix &Fix, const Finding &Found) {
    Anchors += fill("anchor", {{"id", anchorOf(Results, *Fix.Kernel, Found)}});
  };
  for (const auto &Part : Entry.Parts)
    Add(Entry, *Part);
  for (const KernelFix &Other : Entry.Others) {
    Add(Other, *Other.Found);
    for (const auto &Part : Other.Parts)
      Add(Other, *Part);
  }
  return Anchors;
}

/// The figure that the findings are ranked by.
static Markup prize(const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  if (!Found.Failure.empty())
    return fill("prize", {{"figure", "failed"}, {"scope", "its trial"}});
  if (!Found.Gain)
    return fill("prize", {{"figure", "?"}, {"scope", "no figure"}});
  const bool OfProgram = Entry.ProgramSpeedup.has_value();
  return fill("prize", {{"figure", OfProgram ? formatOverall(*Entry.ProgramSpeedup)
                                             : formatRatio(Found.Gain->Value)},
                        {"scope", join({OfProgram ? "all kernels" : "its kernel",
                                        Found.Gain->From == Basis::Modelled ? "modelled" : ""})}});
}

/// The card lists a tuning's steps, so its title needs only the first.
static std::string titleOf(const RankedFinding &Entry) {
  if (Entry.IsTuned && Entry.Kernel->Tuning->Steps.size() > 2) {
    const std::vector<TuneStep> &Steps = Entry.Kernel->Tuning->Steps;
    return fmt::format("{}; then {} more steps", Steps[0].Advice, Steps.size() - 1);
  }
  return Entry.Found->Advice.empty() ? Entry.Found->Rule : Entry.Found->Advice;
}

static Markup card(const Analysis &Results, const RankedFinding &Entry, bool Counts, bool Open) {
  const Finding &Found = *Entry.Found;
  const size_t Kernel = indexOf(Results, *Entry.Kernel);
  Markup Gain, Assumes;
  if (Found.Gain)
    Gain = fill("gain",
                {{"ratio", formatRatio(Found.Gain->Value)}, {"basis", nameOf(Found.Gain->From)}});
  if (Found.Gain && !Found.Gain->Assumes.empty())
    Assumes = fill("assumption", {{"text", Found.Gain->Assumes}});
  return fill(
      "finding",
      {{"id", anchorOf(Results, *Entry.Kernel, Found)},
       {"anchors", otherAnchors(Results, Entry)},
       {"worth", !Found.Failure.empty()   ? "failed"
                 : Entry.pays() && Counts ? "pays"
                                          : "lesser"},
       {"open", Open ? "open" : ""},
       {"prize", prize(Entry)},
       {"advice", titleOf(Entry)},
       {"index", Kernel},
       {"colour", kernelColour(Kernel)},
       {"kernel", Entry.Name},
       {"others", Entry.Others.empty() ? "" : fmt::format("and {} more", Entry.Others.size())},
       {"gain", Gain},
       {"assumes", Assumes},
       {"where", describe(Found.Where)},
       {"rule", Found.Rule},
       {"message", Found.Message},
       {"source", source(Found)},
       {"warp", Found.Warp ? warpFigure(*Found.Warp) : Markup{}},
       {"steps", Entry.IsTuned ? stepList(*Entry.Kernel->Tuning) : Markup{}},
       {"edit", editFigure(Found.Edit)},
       {"facts", facts(Entry)}});
}

Markup findingCards(const Analysis &Results, const std::vector<RankedFinding> &Findings,
                    Cards Kind) {
  constexpr size_t Shown = 5;
  Markup First, Rest;
  for (size_t I = 0; I < Findings.size(); ++I)
    (I < Shown ? First : Rest) +=
        card(Results, Findings[I], Kind == Cards::Best, Kind != Cards::Closed && I == 0);
  if (Findings.size() > Shown)
    First += fill("more", {{"count", Findings.size() - Shown}, {"items", Rest}});
  return First;
}

Markup adviceCards(const std::vector<ProgramAdvice> &Advice) {
  Markup All;
  for (const ProgramAdvice &Change : Advice)
    All += fill("advice", {{"share", formatPercent(Change.Share)},
                           {"advice", Change.Advice},
                           {"message", Change.Message},
                           {"code", Change.Code}});
  return All;
}

Markup verdictCards(const Analysis &Results, const Ranking &Findings) {
  constexpr size_t Shown = 5;
  Markup All;
  for (const size_t I : hotKernelsWithoutFix(Results, Shown)) {
    const KernelReport &Kernel = Results.Kernels[I];
    All += fill("verdict", {{"verdict", nameOf(*Kernel.Verdict)},
                            {"figure", Kernel.Share ? formatPercent(*Kernel.Share)
                                                    : ifKnown(Kernel.TimeUs, formatTime, "{}")},
                            {"scope", Kernel.Share    ? "of the time"
                                      : Kernel.TimeUs ? "modelled"
                                                      : ""},
                            {"index", I},
                            {"colour", kernelColour(I)},
                            {"kernel", Findings.Names[I]},
                            {"text", Kernel.VerdictText}});
  }
  return All;
}

} // namespace gpuopt::html
