#include "report/HtmlParts.h"

#include "report/DistinctNames.h"
#include "report/KernelPhrases.h"
#include "report/Quantities.h"
#include "report/RooflinePlot.h"
#include "report/RooflinePoints.h"
#include "report/UserText.h"
#include "report/Verdicts.h"

#include <algorithm>

namespace gpuopt::html {
namespace {

/// A column of the source's table, which is left out if no line has a value for it.
struct CostColumn {
  const char *Title;
  std::optional<double> SourceCost::*Member;
  bool IsShare;
};

constexpr CostColumn CostColumns[] = {{"instructions", &SourceCost::InstructionShare, true},
                                      {"global sectors", &SourceCost::GlobalSectors, false},
                                      {"shared wavefronts", &SourceCost::SharedWavefronts, false},
                                      {"samples", &SourceCost::StallShare, true}};

/// A line with this much of the samples is marked.
constexpr double CostlyShare = 0.1;
/// With fewer samples than this, the reason for them is noise.
constexpr double NotableShare = 0.01;

} // namespace

static Markup findingLink(const Analysis &Results, const KernelReport &Kernel,
                          const Finding &Found) {
  return fill("finding-link", {{"id", anchorOf(Results, Kernel, Found)}, {"rule", Found.Rule}});
}

static Markup sourceLine(const Analysis &Results, const KernelReport &Kernel,
                         const SourceCost &Line, const std::vector<CostColumn> &Columns) {
  Markup Costs, Links;
  for (const CostColumn &Column : Columns) {
    const std::optional<double> &Value = Line.*Column.Member;
    Costs += fill("cell", {{"text", Column.IsShare ? shareBar(Value)
                                                   : escape(Value ? formatScaled(*Value) : "")}});
  }
  for (const Finding &Found : Kernel.Findings)
    if (Found.Where.Line == Line.Line && Found.Where.File == Line.File)
      Links += findingLink(Results, Kernel, Found);
  return fill(
      "source-line",
      {{"class",
        join({Links.Code.empty() ? "" : "found", Line.StallShare >= CostlyShare ? "costly" : ""},
             " ")},
       {"line", size_t{Line.Line}},
       {"text", Line.Text},
       {"links", Links},
       {"costs", Costs},
       {"reason", Line.StallReason},
       {"meaning", Line.StallShare >= NotableShare ? describeStallReason(Line.StallReason) : ""}});
}

static Markup sourceTable(const Analysis &Results, const KernelReport &Kernel) {
  std::vector<CostColumn> Columns;
  Markup Titles, Lines;
  for (const CostColumn &Column : CostColumns)
    if (std::ranges::any_of(Kernel.Source, [&](auto &Line) { return !!(Line.*Column.Member); })) {
      Columns.push_back(Column);
      Titles += fill("heading-cell", {{"text", Column.Title}});
    }
  const SourceCost *Last = nullptr;
  for (const SourceCost &Line : Kernel.Source) {
    if (!Last || Last->File != Line.File || Last->Line + 1 != Line.Line)
      Lines += fill("source-break", {{"file", Line.File}, {"span", Columns.size() + 2}});
    Lines += sourceLine(Results, Kernel, Line, Columns);
    Last = &Line;
  }
  const bool Sampled = !Columns.empty() && Columns.back().Member == &SourceCost::StallShare;
  return !Last ? Markup{}
               : fill("source-table", {{"titles", Titles},
                                       {"reason", Sampled ? "most often" : ""},
                                       {"lines", Lines}});
}

static Markup kernelSummary(const KernelReport &Kernel) {
  Markup Lines;
  for (const CostlyLine &Line : costliestLines(Kernel))
    Lines += fill("costly-line", {{"place", Line.Place}, {"code", Line.Code}, {"cost", Line.Cost}});
  return row("verdict", lines(Kernel.VerdictText)) += row("costliest", Lines);
}

static Markup kernelFacts(const Analysis &Results, const KernelReport &Kernel,
                          const std::string &Name) {
  Markup Facts = rows({{"name", Name == Kernel.Name ? "" : shortName(Kernel, 1000)},
                       {"source", describe(locationOf(Kernel))}});
  Facts += rows(kernelRows(Kernel));
  Markup Links;
  for (const Finding &Found : Kernel.Findings)
    Links += findingLink(Results, Kernel, Found);
  Facts += row("findings", Links);
  return Facts += noteRows(Kernel.Notes);
}

/// Its value is what the page sorts by.
template <class T> static Markup sortable(std::optional<T> Value, const Markup &Shown) {
  return fill("sortable", {{"value", Value ? fmt::format("{}", *Value) : ""}, {"shown", Shown}});
}

/// All of it, for the search. Unlike other text, it is not cut short.
static Markup wholeName(const KernelReport &Kernel) {
  constexpr size_t Piece = 2000, MostBytes = 16'000;
  const std::string Name = shortName(Kernel, MostBytes);
  Markup Whole;
  for (size_t Start = 0; Start < Name.size(); Start += Piece)
    Whole += escape(std::string_view(Name).substr(Start, Piece));
  return Whole;
}

static Markup kernel(const Analysis &Results, const KernelReport &Kernel, const std::string &Name,
                     bool HasRanks) {
  const std::optional<KernelFix> Best = bestFixOf(Kernel);
  const std::optional<double> Gain = Best ? std::optional(Best->Found->Gain->Value) : std::nullopt;
  Markup Cells = sortable(Kernel.Share, shareBar(Kernel.Share));
  Cells += sortable(Kernel.TimeUs, escape(describeLaunchTime(Kernel)));
  Cells +=
      sortable(Kernel.Launches, escape(Kernel.Launches ? std::to_string(*Kernel.Launches) : ""));
  if (HasRanks)
    Cells += sortable(Kernel.Imbalance, escape(ifKnown(Kernel.Imbalance, formatRatio, "{}")));
  const std::string Bound = Kernel.Roof ? roofName(Kernel.Roof->Bound) : "";
  const bool IsNear = Kernel.Roof && Kernel.Roof->Bound != "latency";
  Cells += sortable(
      std::optional(Bound),
      escape(join({Bound, IsNear ? ifKnown(Kernel.Roof->Utilisation, formatPercent, "{}") : ""})));
  Cells += sortable(Gain, escape(briefVerdict(Kernel)));
  const size_t Index = indexOf(Results, Kernel);
  return fill(
      "kernel",
      {{"index", Index},
       {"open", Index == 0 ? "open" : ""},
       {"colour", kernelColour(Index)},
       {"name", Name},
       {"verdict", Kernel.Verdict ? nameOf(*Kernel.Verdict) : ""},
       {"whole", wholeName(Kernel)},
       {"summary", kernelSummary(Kernel)},
       {"notes", Kernel.Notes.empty() ? "" : formatCount(Kernel.Notes.size(), "note", "notes")},
       {"cells", Cells},
       {"source", sourceTable(Results, Kernel)},
       {"facts", kernelFacts(Results, Kernel, Name)}});
}

Markup roofGauges(const Analysis &Results) {
  const std::vector<std::string> Names = distinctNames(Results, LongestPlottedName);
  Markup Gauges;
  for (size_t I = 0; I < std::min(Results.Kernels.size(), NamedKernels); ++I)
    if (const std::optional<Roofline> &Roof = Results.Kernels[I].Roof; Roof && Roof->Utilisation)
      Gauges += fill("gauge", {{"index", I},
                               {"colour", kernelColour(I)},
                               {"name", Names[I]},
                               {"width", 100 * std::clamp(*Roof->Utilisation, 0.0, 1.0)},
                               {"use", describeUse(*Roof)}});
  return Gauges;
}

Markup kernelList(const Analysis &Results, const Ranking &Findings) {
  if (Results.Kernels.empty())
    return {};
  const bool HasRanks = std::ranges::any_of(
      Results.Kernels, [](const KernelReport &Kernel) { return Kernel.Imbalance.has_value(); });
  Markup Kernels;
  for (const KernelReport &Kernel : Results.Kernels)
    Kernels += kernel(Results, Kernel, Findings.Names[indexOf(Results, Kernel)], HasRanks);
  return fill("kernel-list",
              {{"imbalance", HasRanks ? fill("imbalance-title") : Markup{}}, {"kernels", Kernels}});
}

} // namespace gpuopt::html
