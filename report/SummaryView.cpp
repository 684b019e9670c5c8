#include "report/ProgramPhrases.h"
#include "report/Quantities.h"
#include "report/Terminal.h"
#include "report/Verdicts.h"

#include <fmt/core.h>

#include <span>

namespace gpuopt {

/// Keeps the summary from pushing the program's own output off the screen.
constexpr size_t MaxEntries = 3;

template <class T> static std::span<const T> firstFew(const std::vector<T> &All) {
  return std::span(All).first(std::min(All.size(), MaxEntries));
}

static void putFix(Terminal &Out, const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  Out.put("  ").put(join({describe(Found.Where), Found.Advice}, ": "));
  Out.put(fmt::format(" [{}]", Found.Rule), Ink::Faint).endLine();
  Out.put("    ").put(formatRatio(Found.Gain->Value), Ink::Gain);
  Out.put(fmt::format(" on {} ({})", Entry.Name, nameOf(Found.Gain->From)));
  if (!Entry.Others.empty())
    Out.put(fmt::format(" and in {} more", Entry.Others.size()));
  if (Entry.ProgramSpeedup)
    Out.put(", ").put(formatOverall(*Entry.ProgramSpeedup), Ink::Gain).put(" on all kernels");
  if (!Found.Gain->Assumes.empty())
    Out.put("; assumes " + Found.Gain->Assumes);
  Out.endLine();
}

static void putVerdict(Terminal &Out, const KernelReport &Kernel, const std::string &Name) {
  Out.put("  " + Name + ifKnown(Kernel.Share, formatPercent, ", with {} of the time") + ": ");
  Out.put(Kernel.VerdictText).endLine();
}

static std::string describeRest(const Analysis &Results, const Ranking &Findings) {
  const auto IfAny = [](size_t Count, std::string_view One, std::string_view Many) {
    return Count > 0 ? formatCount(Count, One, Many) : "";
  };
  size_t Notes = Results.Notes.size();
  for (const KernelReport &Kernel : Results.Kernels)
    Notes += Kernel.Notes.size();
  return join(
      {IfAny(Findings.Worthwhile.size() - firstFew(Findings.Worthwhile).size(),
             "more fix worth making", "more fixes worth making"),
       IfAny(Findings.Overlapping.size(), "other fix for the same code",
             "other fixes for the same code"),
       IfAny(Findings.Failed.size(), "fix that failed its trial", "fixes that failed their trial"),
       IfAny(Findings.NotWorthFixing.size(), "finding not worth fixing",
             "findings not worth fixing"),
       IfAny(Findings.WithoutFigure.size(), "finding without a figure",
             "findings without a figure"),
       IfAny(Notes, "note on what is absent or uncertain",
             "notes on what is absent or uncertain")});
}

std::string summaryReport(const Analysis &Results, Colour Style) {
  const Ranking Findings(Results);
  Terminal Out(Style);
  Out.put("gpuopt: " + headline(Results, Findings) + ".", Ink::Bold).endLine();
  for (const RankedFinding &Entry : firstFew(Findings.Worthwhile))
    putFix(Out, Entry);
  for (const size_t I : hotKernelsWithoutFix(Results, Findings.Worthwhile.empty() ? MaxEntries : 1))
    putVerdict(Out, Results.Kernels[I], Findings.Names[I]);
  if (Results.Program && !Results.Program->Advice.empty()) {
    const ProgramAdvice &Largest = Results.Program->Advice.front();
    Out.put("  outside the kernels: " + Largest.Advice);
    Out.put(fmt::format(" [{}]", Largest.Code), Ink::Faint).endLine();
    Out.put("    saves " + describeSaving(Largest)).endLine();
  }
  if (Results.Kernels.empty()) {
    for (const Note &Reason : firstFew(Results.Notes))
      for (const std::string_view Line : linesOf(Reason.Message))
        Out.put("  ").put(Line).endLine();
  } else if (const std::string Rest = describeRest(Results, Findings); !Rest.empty()) {
    Out.put("  In the report: " + Rest + ".").endLine();
  }
  return Out.text();
}

std::string bestFixReport(const Analysis &Results, Colour Style) {
  constexpr size_t MostLines = 22;
  const Ranking Findings(Results);
  const auto Best =
      std::ranges::find_if(Findings.Worthwhile, [](auto &Each) { return !!Each.Found->Edit; });
  if (Best == Findings.Worthwhile.end())
    return summaryReport(Results, Style);
  Terminal Out(Style);
  Out.put(headline(Results, Findings) + ".", Ink::Bold).endLine();
  Out.put(Results.Gpu ? "The best patch, for the " + Results.Gpu->Name + ":" : "The best patch:");
  putFix(Out.endLine(), *Best);
  Out.endLine();
  for (const std::string &Line : diffLines(*Best->Found->Edit, MostLines))
    Out.put(Line, inkOfDiffLine(Line)).endLine();
  return Out.text();
}

} // namespace gpuopt
