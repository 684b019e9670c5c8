#include "report/KernelPhrases.h"
#include "report/ProgramPhrases.h"
#include "report/Quantities.h"
#include "report/Terminal.h"
#include "report/Verdicts.h"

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

static void putGain(Terminal &Out, const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  const Speedup &Gain = *Found.Gain;
  const bool Pays = Entry.pays();
  putLabel(Out, "gain").put(formatRatio(Gain.Value), Pays ? Ink::Gain : Ink::Plain);
  Out.put(fmt::format(" on {} ({})", Entry.Name, describeEvidence(Gain))).endLine();
  if (Entry.ProgramSpeedup) {
    putLabel(Out, "").put(formatOverall(*Entry.ProgramSpeedup), Pays ? Ink::Gain : Ink::Plain);
    Out.put(" on the time in all kernels").put(Gain.From == Basis::Timed ? "" : " (modelled)");
    Out.endLine();
  }
  putRow(Out, "assumes", Gain.Assumes);
}

static void putEdit(Terminal &Out, const std::optional<SourceEdit> &Edit) {
  if (!Edit)
    return;
  std::string_view Label = "edit";
  for (const std::string &Line : diffLines(*Edit)) {
    putLabel(Out, Label).put(Line, inkOfDiffLine(Line)).endLine();
    Label = "";
  }
  putRow(Out, "risk", Edit->Risk);
}

static void putFinding(Terminal &Out, const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  const bool Warns = Found.Worthwhile ? Entry.pays() : Found.Certain;
  const std::string Where = describe(Found.Where);
  Out.endLine().put((Where.empty() ? Entry.Name : Where) + ": ", Ink::Bold);
  Out.put(Warns ? "warning: " : "remark: ", Warns ? Ink::Warning : Ink::Remark);
  Out.put(Found.Failure.empty() ? "" : "its fix FAILED: ", Ink::Removed);
  Out.put(Found.Message, Ink::Bold).put(fmt::format(" [{}]", Found.Rule), Ink::Bold).endLine();
  putSource(Out, Found);
  putRow(Out, Found.Failure.empty() ? "fix" : "tried", Found.Advice);
  if (Found.Gain)
    putGain(Out, Entry);
  else
    putRow(Out, "kernel", Entry.Name);
  putEdit(Out, Found.Edit);
  putRows(Out, findingRows(Entry));
  for (const auto &Part : Entry.Parts) {
    putRow(Out, "includes", describePart(Entry, *Part));
    if (!Found.Edit && Entry.pays())
      putEdit(Out, Part->Edit);
  }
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

/// The hottest kernels, each with its verdict in a few words.
static void putOverview(Terminal &Out, const Analysis &Results, const Ranking &Findings) {
  constexpr size_t MostKernels = 8;
  if (Results.Kernels.empty() || !Results.Kernels[0].Verdict)
    return;
  Out.endLine();
  for (size_t I = 0; I < std::min(Results.Kernels.size(), MostKernels); ++I) {
    const KernelReport &Kernel = Results.Kernels[I];
    Out.put(fmt::format("  {:>6}  ", Kernel.Share ? formatPercent(*Kernel.Share) : ""));
    Out.put(fmt::format("{:<25} ", briefVerdict(Kernel)),
            Kernel.Verdict == KernelVerdict::Fixable ? Ink::Gain : Ink::Plain);
    Out.put(Findings.Names[I]).endLine();
  }
  if (Results.Kernels.size() > MostKernels)
    Out.put(fmt::format("  and {} more", Results.Kernels.size() - MostKernels), Ink::Faint)
        .endLine();
}

static void putKernel(Terminal &Out, const KernelReport &Kernel, const std::string &Name) {
  Out.endLine().put(Name, Ink::Bold);
  if (!Kernel.File.empty())
    Out.put(" at " + describe(locationOf(Kernel)));
  Out.endLine();
  putRow(Out, "verdict", Kernel.VerdictText);
  std::vector<std::string> Lines;
  for (const CostlyLine &Line : costliestLines(Kernel))
    Lines.push_back(join({Line.Place + ": " + Line.Cost, abbreviate(Line.Code, 100)}, "\n    "));
  putRow(Out, "costliest", join(Lines, "\n"));
  putRow(Out, "name", Name == Kernel.Name ? "" : shortName(Kernel, 400));
  putRows(Out, kernelRows(Kernel));
  putNotes(Out, Kernel.Notes);
}

std::string textReport(const Analysis &Results, Colour Style) {
  const Ranking Findings(Results);
  const ProgramReport Program = Results.Program.value_or(ProgramReport{});
  Terminal Out(Style);
  Out.put(headline(Results, Findings) + ".", Ink::Bold).endLine();
  putRows(Out, programRows(Results));
  putOverview(Out, Results, Findings);

  putFindings(Out, "Fixes worth making, best first", Findings.Worthwhile);
  putAdvice(Out, Program.Advice);
  putFindings(Out, "Fixes that pay only in place of one above", Findings.Overlapping);
  putFindings(Out, "Fixes that failed their trial", Findings.Failed);
  putFindings(Out, "Findings not worth fixing", Findings.NotWorthFixing);
  putFindings(Out, "Findings without a figure", Findings.WithoutFigure);

  if (!Results.Kernels.empty())
    putHeading(Out, "Kernels");
  for (size_t I = 0; I < Results.Kernels.size(); ++I)
    putKernel(Out, Results.Kernels[I], Findings.Names[I]);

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
