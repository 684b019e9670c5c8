#include "report/HtmlParts.h"
#include "report/RooflinePlot.h"
#include "report/RooflinePoints.h"
#include "report/Verdicts.h"
#include "report/Views.h"

namespace gpuopt {
using namespace html;

namespace embedded {
extern const std::string_view PageCss, PageJs;
} // namespace embedded

static Markup rooflineFigure(const Analysis &Results) {
  const std::optional<Drawing> Plot = rooflinePlot(Results);
  if (!Plot)
    return {};
  Markup Precisions;
  for (const PlottedRoof &Flat : RooflinePoints(Results).Roofs)
    if (!Flat.OfKernel)
      Precisions += fill("switch", {{"key", Flat.Key}, {"name", roofName(Flat.Key)}});
  return fill(
      "figure",
      {{"plot", pageSvg(*Plot)}, {"precisions", Precisions}, {"gauges", roofGauges(Results)}});
}

std::string htmlReport(const Analysis &Results) {
  const Ranking Findings(Results);
  const ProgramReport Program = Results.Program.value_or(ProgramReport{});
  Markup Contents;
  // A section with a Brief is also listed at the top of the page.
  const auto Section = [&](std::string_view Id, std::string_view Brief, std::string_view Title,
                           const Markup &Body) {
    if (Body.Code.empty())
      return Markup{};
    if (!Brief.empty())
      Contents += fill("contents-link", {{"id", Id}, {"title", Brief}});
    return fill("section", {{"id", Id}, {"title", Title}, {"body", Body}});
  };

  const auto CardsOf = [&](const std::vector<RankedFinding> &Entries, Cards Kind = Cards::Closed) {
    return findingCards(Results, Entries, Kind);
  };
  Markup Changes = Section("fixes", "Fixes", "Fixes worth making, best first",
                           CardsOf(Findings.Worthwhile, Cards::Best));
  Changes +=
      Section("without-fix", "", "Hot kernels without a fix", verdictCards(Results, Findings));
  Changes += Section("outside", "", "Outside the kernels", adviceCards(Program.Advice));
  Changes += Section("overlapping", "", "Fixes that pay only in place of one above",
                     CardsOf(Findings.Overlapping));
  Changes += Section("failed", "", "Fixes that failed their trial", CardsOf(Findings.Failed));
  Changes += Section("not-worth-fixing", "", "Findings not worth fixing",
                     CardsOf(Findings.NotWorthFixing));
  Changes += Section("without-figure", "", "Findings without a figure",
                     CardsOf(Findings.WithoutFigure,
                             Findings.Worthwhile.empty() ? Cards::FirstOpen : Cards::Closed));
  Markup Pictures = Section("roofline", "Roofline", "Roofline", rooflineFigure(Results));
  Pictures += Section("time", "", "Where the time goes", panel(timeBars(Results, Findings)));
  Markup Rest = Section("tuned", "Patch", "Before and after", beforeAndAfter(Program.Tuning));
  Rest += Section("kernels", "Kernels", "Kernels", kernelList(Results, Findings));
  Rest += Section("run", "Run", "The run", runDetails(Program));
  Rest += Section("card", "Card", "Card", panel(rows(cardRows(Results))));
  Rest += Section("notes", "Notes", "Notes", panel(noteRows(Results.Notes)));

  // Its first sentence is the title.
  const std::string Headline = headline(Results, Findings) + ". ";
  const size_t Stop = Headline.find(". ");
  return fill("page", {{"style", Markup{std::string(embedded::PageCss)}},
                       {"script", Markup{std::string(embedded::PageJs)}},
                       {"verdict", Headline.substr(0, Stop)},
                       {"coverage", Headline.substr(Stop + 2)},
                       {"version", Results.Version},
                       {"contents", Contents},
                       {"program", rows(programRows(Results))},
                       {"changes", Changes},
                       {"pictures", Pictures},
                       {"rest", Rest}})
             .Code +
         "\n";
}

} // namespace gpuopt
