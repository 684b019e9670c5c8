#include "report/ProgramPhrases.h"
#include "report/Quantities.h"
#include "report/Terminal.h"

#include <fmt/core.h>

namespace gpuopt {

static Terminal &putLabel(Terminal &Out, std::string_view Label) {
  return Out.put(fmt::format("  {:<11} ", Label), Ink::Faint);
}

static void putRow(Terminal &Out, std::string_view Label, std::string_view Text) {
  for (const std::string_view Line : linesOf(Text)) {
    putLabel(Out, Label).put(Line).endLine();
    Label = "";
  }
}

static void putRows(Terminal &Out, const std::vector<Row> &Rows) {
  for (const Row &Fact : Rows)
    putRow(Out, Fact.Label, Fact.Text);
}

static void putNotes(Terminal &Out, const std::vector<Note> &Notes) {
  for (const Note &Remark : Notes)
    putRow(Out, "note", fmt::format("{} [{}]", Remark.Message, Remark.Code));
}

static void putHeading(Terminal &Out, std::string_view Title) {
  Out.endLine().put(fmt::format("== {} ==", Title), Ink::Bold).endLine();
}

static void putSource(Terminal &Out, const Finding &Found) {
  if (Found.SourceLine.empty())
    return;
  const Excerpt Line = excerptOf(Found.SourceLine, Found.Where.Column);
  const std::string Number = Found.Where.Line > 0 ? fmt::format("{:>5}", Found.Where.Line) : "";
  Out.put(Number + " | ").put(Line.Before).put(Line.Token).put(Line.After).endLine();
  if (Line.Token.empty())
    return;
  Out.put(fmt::format("{:{}} | {:{}}", "", Number.size(), "", displayWidth(Line.Before)));
  Out.put(fmt::format("{:~<{}}", "^", displayWidth(Line.Token)), Ink::Gain).endLine();
}

static void putGain(Terminal &Out, const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  const Speedup &Gain = *Found.Gain;
  const bool Pays = Found.Worthwhile.value_or(false);
  putLabel(Out, "gain").put(formatRatio(Gain.Value), Pays ? Ink::Gain : Ink::Plain);
  Out.put(fmt::format(" on {} ({})", shortName(*Entry.Kernel), describeEvidence(Gain))).endLine();
  if (Pays && Entry.ProgramSpeedup) {
    putLabel(Out, "").put(formatOverall(*Entry.ProgramSpeedup), Ink::Gain);
    Out.put(" on the time in all kernels").endLine();
  }
  putRow(Out, "assumes", Gain.Assumes);
}

static void putEdit(Terminal &Out, const std::optional<SourceEdit> &Edit) {
  if (!Edit)
    return;
  constexpr std::array Inks{Ink::Faint, Ink::Plain, Ink::Removed, Ink::Added};
  std::string_view Label = "edit";
  for (const std::string &Line : diffLines(*Edit)) {
    putLabel(Out, Label).put(Line, Inks.at(static_cast<size_t>(kindOfDiffLine(Line)))).endLine();
    Label = "";
  }
  putRow(Out, "risk", Edit->Risk);
}

static void putFinding(Terminal &Out, const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  const bool Warns = Found.Worthwhile.value_or(Found.Certain);
  const std::string Where = describe(Found.Where);
  Out.endLine().put((Where.empty() ? shortName(*Entry.Kernel) : Where) + ": ", Ink::Bold);
  Out.put(Warns ? "warning: " : "remark: ", Warns ? Ink::Warning : Ink::Remark);
  Out.put(Found.Message, Ink::Bold).put(fmt::format(" [{}]", Found.Rule), Ink::Bold).endLine();
  putSource(Out, Found);
  putRow(Out, Found.Failure.empty() ? "fix" : "tried", Found.Advice);
  if (Found.Gain)
    putGain(Out, Entry);
  else
    putRow(Out, "kernel", shortName(*Entry.Kernel));
  putEdit(Out, Found.Edit);
  putRows(Out, findingRows(Entry));
  for (const Alternative &Tried : Found.Alternatives) {
    putRow(Out, "also tried", describe(Tried));
    if (!Found.Edit)
      putEdit(Out, Tried.Edit);
  }
}

static void putFindings(Terminal &Out, std::string_view Title,
                        const std::vector<RankedFinding> &Findings) {
  if (!Findings.empty())
    putHeading(Out, Title);
  for (const RankedFinding &Entry : Findings)
    putFinding(Out, Entry);
}

static void putAdvice(Terminal &Out, const std::vector<ProgramAdvice> &Advice) {
  if (!Advice.empty())
    putHeading(Out, "Outside the kernels");
  for (const ProgramAdvice &Change : Advice) {
    Out.endLine().put("remark: ", Ink::Remark);
    Out.put(fmt::format("{} [{}]", Change.Message, Change.Code), Ink::Bold).endLine();
    putRow(Out, "fix", Change.Advice);
    putRow(Out, "saves", describeSaving(Change));
  }
}

static void putTable(Terminal &Out, const Table &Figures) {
  if (Figures.Rows.empty())
    return;
  std::vector<std::vector<std::string>> Lines = Figures.Rows;
  Lines.insert(Lines.begin(), Figures.Header);
  std::vector<size_t> Widths(Figures.Header.size());
  for (const std::vector<std::string> &Cells : Lines)
    for (size_t I = 0; I < Widths.size(); ++I)
      Widths[I] = std::max(Widths[I], displayWidth(printable(Cells[I])));
  Out.endLine();
  for (const std::vector<std::string> &Cells : Lines) {
    for (size_t I = 0; I < Widths.size(); ++I) {
      const std::string Padding(Widths[I] - displayWidth(printable(Cells[I])), ' ');
      Out.put("  " + (I == 0 ? Cells[I] + Padding : Padding + Cells[I]),
              &Cells == Lines.data() ? Ink::Faint : Ink::Plain);
    }
    Out.endLine();
  }
}

static void putRun(Terminal &Out, const ProgramReport &Program) {
  const std::vector<Row> Facts = runRows(Program);
  if (!Facts.empty() || !Program.Copies.empty() || !Program.Ranks.empty())
    putHeading(Out, "The run");
  if (!Facts.empty())
    putRows(Out.endLine(), Facts);
  putTable(Out, copyTable(Program));
  putTable(Out, rankTable(Program));
}

static void putKernel(Terminal &Out, const KernelReport &Kernel) {
  Out.endLine().put(shortName(Kernel, 200), Ink::Bold);
  if (!Kernel.File.empty())
    Out.put(" at " + describe(locationOf(Kernel)));
  Out.endLine();
  putRows(Out, summaryRows(Kernel));
  putRows(Out, kernelRows(Kernel));
  putNotes(Out, Kernel.Notes);
}

std::string textReport(const Analysis &Results, Colour Style) {
  const Ranking Findings(Results);
  const ProgramReport Program = Results.Program.value_or(ProgramReport{});
  Terminal Out(Style);
  Out.put(verdict(Results, Findings) + ".", Ink::Bold).endLine();
  putRows(Out, programRows(Results));

  putFindings(Out, "Fixes worth making, best first", Findings.Worthwhile);
  putAdvice(Out, Program.Advice);
  putFindings(Out, "Findings not worth fixing", Findings.NotWorthFixing);
  putFindings(Out, "Findings without a figure", Findings.WithoutFigure);

  if (!Results.Kernels.empty())
    putHeading(Out, "Kernels");
  for (const KernelReport &Kernel : Results.Kernels)
    putKernel(Out, Kernel);

  putRun(Out, Program);
  if (const std::vector<Row> Card = cardRows(Results); !Card.empty()) {
    putHeading(Out, "Card");
    putRows(Out.endLine(), Card);
  }
  if (!Results.Notes.empty()) {
    putHeading(Out, "Notes");
    putNotes(Out.endLine(), Results.Notes);
  }
  return Out.text();
}

} // namespace gpuopt
