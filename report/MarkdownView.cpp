#include "report/KernelPhrases.h"
#include "report/MarkdownText.h"
#include "report/ProgramPhrases.h"
#include "report/Quantities.h"
#include "report/UserText.h"
#include "report/Verdicts.h"
#include "report/Views.h"

#include <algorithm>

namespace gpuopt {
using markdown::code;
using markdown::prose;
using Cells = std::vector<std::string>;

/// Renders items while there is room, and counts the rest. The parts' budgets add up to less than
/// the 65536 characters that GitHub takes in a comment.
template <class Items, class Renderer>
static std::string firstFew(const Items &All, size_t Most, size_t Bytes, Renderer Render) {
  std::string Text;
  size_t Shown = 0;
  for (; Shown < std::min(All.size(), Most); ++Shown) {
    const std::string Next = Render(All[Shown]);
    if (Text.size() + Next.size() > Bytes)
      break;
    Text += Next;
  }
  return Shown == All.size()
             ? Text
             : fmt::format("{}\nAnd {} more in the full report.\n", Text, All.size() - Shown);
}

/// Alignment has "l" or "r" for each column.
template <class Items, class Renderer>
static std::string table(const Cells &Header, std::string_view Alignment, const Items &All,
                         Renderer CellsOf) {
  if (All.empty())
    return "";
  Cells Rules;
  for (const char Side : Alignment)
    Rules.emplace_back(Side == 'r' ? "--:" : "---");
  return "\n" + markdown::tableRow(Header) + markdown::tableRow(Rules) +
         firstFew(All, 20, 4000,
                  [&](const auto &Item) { return markdown::tableRow(CellsOf(Item)); });
}

static std::string table(const Table &Figures) {
  return table(Figures.Header, "l" + std::string(Figures.Header.size() - 1, 'r'), Figures.Rows,
               [](Cells Line) {
                 std::ranges::transform(Line, Line.begin(), prose);
                 return Line;
               });
}

static std::string list(const std::vector<Row> &Facts) {
  const auto Item = [](const Row &Fact) {
    Cells Lines;
    for (const std::string_view Line : linesOf(Fact.Text))
      Lines.push_back(prose(Line));
    return fmt::format("- **{}** {}\n", Fact.Label, join(Lines, "; "));
  };
  return Facts.empty() ? "" : "\n" + firstFew(Facts, 20, 3000, Item);
}

static std::string section(std::string_view Title, const std::string &Body) {
  return Body.empty() ? "" : fmt::format("\n### {}\n{}", Title, Body);
}

/// Title is HTML, so it holds none of the user's text.
static std::string folded(std::string_view Title, const std::string &Body) {
  return Body.empty()
             ? ""
             : fmt::format("\n<details><summary>{}</summary>\n{}\n</details>\n", Title, Body);
}

static Cells fixCells(const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  const Speedup &Gain = *Found.Gain;
  return {
      ifKnown(Entry.ProgramSpeedup, formatOverall, "**{}**") +
          (Entry.ProgramSpeedup && Gain.From != Basis::Timed ? " (modelled)" : ""),
      fmt::format("{} on {} ({})", formatRatio(Gain.Value), code(Entry.Name), nameOf(Gain.From)),
      code(describe(Found.Where)), prose(join({Found.Advice, Gain.Assumes}, "; assumes "))};
}

static std::string edit(const SourceEdit &Edit) {
  return markdown::block("diff", diffLines(Edit)) + list(withoutEmpty({{"risk", Edit.Risk}}));
}

static std::string fixDetails(const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  std::string Text = fmt::format("\n#### {} {}\n", code(describe(Found.Where)), prose(Found.Rule));
  std::vector<Row> Facts{
      {"found", Found.Message}, {"fix", Found.Advice}, {"gain", describe(*Found.Gain)}};
  std::ranges::move(findingRows(Entry), std::back_inserter(Facts));
  for (const auto &Part : Entry.Parts)
    Facts.push_back({"includes", describePart(Entry, *Part)});
  Text += list(withoutEmpty(Facts));
  if (Found.Edit)
    Text += edit(*Found.Edit);
  else if (!Found.SourceLine.empty())
    Text += markdown::block("cuda", {Found.SourceLine});
  for (const Alternative &Tried : Found.Alternatives)
    Text += list({{"also tried", describe(Tried)}}) + (Tried.Edit ? edit(*Tried.Edit) : "");
  return Text;
}

static std::string lesserFindings(const std::vector<RankedFinding> &Findings) {
  return table(
      {"Where", "Finding", "Fix", "Gain"}, "llll", Findings,
      [](const RankedFinding &Entry) -> Cells {
        const Finding &Found = *Entry.Found;
        return {code(describe(Found.Where)) +
                    (Entry.Others.empty() ? "" : fmt::format(" and {} more", Entry.Others.size())),
                prose(Found.Message), prose(Found.Advice),
                prose(Found.Gain ? describe(*Found.Gain) : Found.Failure)};
      });
}

static Cells kernelCells(const KernelReport &Kernel, const std::string &Name) {
  return {code(Name),
          ifKnown(Kernel.Share, formatPercent, "{}"),
          describeLaunchTime(Kernel),
          Kernel.Launches ? std::to_string(*Kernel.Launches) : "",
          ifKnown(Kernel.Imbalance, formatRatio, "{}"),
          Kernel.Roof ? prose(roofName(Kernel.Roof->Bound)) : "",
          briefVerdict(Kernel)};
}

static std::string kernels(const Analysis &Results, const Ranking &Findings) {
  const bool HasRanks = std::ranges::any_of(
      Results.Kernels, [](const KernelReport &Kernel) { return Kernel.Imbalance.has_value(); });
  const auto Needed = [&](auto Columns) {
    if (!HasRanks)
      Columns.erase(Columns.begin() + 4);
    return Columns;
  };
  return table(
      Needed(Cells{"Kernel", "Share", "A launch", "Launches", "Imbalance", "Bound by", "Verdict"}),
      Needed(std::string("lrrrrll")), Results.Kernels, [&](const KernelReport &Kernel) {
        return Needed(kernelCells(Kernel, Findings.Names[&Kernel - Results.Kernels.data()]));
      });
}

static std::string notes(const Analysis &Results) {
  std::vector<Row> Notes;
  for (const Note &Remark : Results.Notes)
    Notes.push_back({"note", Remark.Message});
  for (const KernelReport &Kernel : Results.Kernels)
    for (const Note &Remark : Kernel.Notes)
      Notes.push_back({"note", shortName(Kernel) + ": " + Remark.Message});
  return list(Notes);
}

std::string markdownReport(const Analysis &Results) {
  const Ranking Findings(Results);
  const ProgramReport Program = Results.Program.value_or(ProgramReport{});
  std::string Text =
      "## gpuopt: " + headline(Results, Findings) + "\n" + list(programRows(Results));
  Text += section(
      "Fixes worth making, best first",
      table({"All kernels", "Its kernel", "Where", "Fix"}, "rlll", Findings.Worthwhile, fixCells) +
          folded("Evidence and edits", firstFew(Findings.Worthwhile, 10, 16000, fixDetails)));
  Text += section("Outside the kernels",
                  table({"Saves at most", "Finding", "Fix"}, "rll", Program.Advice,
                        [](const ProgramAdvice &Change) -> Cells {
                          return {formatPercent(Change.Share), prose(Change.Message),
                                  prose(Change.Advice)};
                        }));
  Text +=
      section("Fixes that pay only in place of one above", lesserFindings(Findings.Overlapping));
  Text += section("Fixes that failed their trial", lesserFindings(Findings.Failed));
  Text += section("Findings not worth fixing", lesserFindings(Findings.NotWorthFixing));
  Text += section("Findings without a figure", lesserFindings(Findings.WithoutFigure));
  Text += section("Kernels", kernels(Results, Findings));
  Text += section("The run",
                  list(runRows(Program)) + table(copyTable(Program)) + table(rankTable(Program)));
  return Text + section("Notes", notes(Results));
}

} // namespace gpuopt
