#include "report/Diagnostics.h"

#include "report/Phrases.h"
#include "report/Terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace gpuopt {

/// JSON and SARIF list them all.
constexpr size_t MostRelated = 4;

size_t GateResult::count(Severity Level) const {
  return std::ranges::count(Findings, Level, &GradedFinding::Level);
}

static Terminal &putPlace(Terminal &Out, const Location &Where) {
  return Out.put(fmt::format("{}:{}:{}: ", Where.File, Where.Line, std::max(Where.Column, 1U)),
                 Ink::Bold);
}

static void putNote(Terminal &Out, const Location &Where, std::string_view Text) {
  putPlace(Out, Where).put("note: ", Ink::Remark).put(Text).endLine();
}

static void putEdit(Terminal &Out, const Location &Where, const SourceEdit &Edit) {
  for (const std::string_view Line : linesOf(Edit.Diff))
    if (Line[0] != ' ') {
      const Ink With = Line[0] == '+' ? Ink::Gain : Line[0] == '-' ? Ink::Warning : Ink::Faint;
      Out.put("      ").put(Line, With).endLine();
    }
  if (!Edit.Risk.empty())
    putNote(Out, Where, "`gpuopt fix` makes this edit only with --unsafe: " + Edit.Risk);
}

static std::string counted(size_t Number, std::string_view Noun) {
  return fmt::format("{} {}{}", Number, Noun, Number == 1 ? "" : "s");
}

static void putFinding(Terminal &Out, const GradedFinding &Each, const KernelReport &Kernel) {
  const Finding &Found = Each.Found;
  putPlace(Out, Found.Where).put(fmt::format("{}: ", nameOf(Each.Level)), Ink::Warning);
  Out.put(fmt::format("{} [gpuopt-{}]", Found.Message, Found.Rule), Ink::Bold).endLine();
  putSource(Out, Found);
  if (!Found.Advice.empty())
    putNote(Out, Found.Where, Found.Advice);
  if (!Found.Doubt.empty())
    putNote(Out, Found.Where, "this may cost nothing: " + Found.Doubt);
  for (const Location &Other : Found.Related | std::views::take(MostRelated))
    putNote(Out, Other, "the same fix mends this line");
  if (Found.Related.size() > MostRelated)
    putNote(Out, Found.Related[MostRelated],
            "and " + counted(Found.Related.size() - MostRelated, "more line"));
  if (Kernel.File != Found.Where.File || Kernel.Name.ends_with('>'))
    putNote(Out, {Kernel.File, Kernel.Line.value_or(1)},
            "in kernel " + abbreviate(Kernel.Name, 160));
}

static void putEdits(Terminal &Out, const Finding &Found) {
  if (Found.Edit)
    putEdit(Out, Found.Where, *Found.Edit);
  for (const Alternative &Other : Found.Alternatives)
    if (Other.Edit) {
      putNote(Out, Found.Where, "or " + Other.Advice);
      putEdit(Out, Found.Where, *Other.Edit);
    }
}

/// Each error stands alone, since each fails the gate.
static std::vector<std::vector<const GradedFinding *>> groupsOf(const GateResult &Gate) {
  std::vector<std::vector<const GradedFinding *>> Groups;
  std::map<std::array<std::string_view, 3>, size_t> ByWords;
  for (const GradedFinding &Each : Gate.Findings) {
    const Finding &Found = Each.Found;
    const size_t Index =
        Each.Level == Severity::Error
            ? Groups.size()
            : ByWords.try_emplace({Found.Message, Found.Advice, Found.Doubt}, Groups.size())
                  .first->second;
    Groups.resize(std::max(Groups.size(), Index + 1));
    Groups[Index].push_back(&Each);
  }
  return Groups;
}

std::string diagnosticsReport(const GateResult &Gate, Colour Style) {
  Terminal Out(Style);
  for (const std::vector<const GradedFinding *> &Group : groupsOf(Gate))
    for (const GradedFinding *Each : Group) {
      const KernelReport &Kernel = Gate.Checked.Kernels[Each->Kernel];
      if (Each == Group.front())
        putFinding(Out, *Each, Kernel);
      else
        putNote(Out, Each->Found.Where, "the same again, in " + abbreviate(Kernel.Name, 160));
      putEdits(Out, Each->Found);
    }
  for (const KernelReport &Kernel : Gate.Checked.Kernels) {
    if (!Kernel.Uses)
      continue;
    const auto Spills = std::ranges::find(Kernel.Notes, "spills", &Note::Code);
    putPlace(Out, {Kernel.File, Kernel.Line.value_or(1)}).put("remark: ", Ink::Remark);
    Out.put(fmt::format("{} uses {}, {} of shared and {} of local memory, and {}",
                        abbreviate(Kernel.Name, 160), counted(Kernel.Uses->Registers, "register"),
                        counted(Kernel.Uses->StaticSharedBytes, "byte"), Kernel.Uses->LocalBytes,
                        Spills == Kernel.Notes.end() ? "spills nothing" : Spills->Message));
    Out.endLine();
  }
  return Out.text();
}

std::string gateSummary(const GateResult &Gate, Colour Style) {
  Terminal Out(Style);
  for (const Note &Remark : Gate.Checked.Notes)
    Out.put("gpuopt: note: ", Ink::Remark).put(Remark.Message).endLine();
  for (const Note &Failure : Gate.Failures) {
    Out.put("gpuopt: error: ", Ink::Warning);
    for (const std::string_view Line : linesOf(Failure.Message))
      Out.put(Line).endLine();
  }
  Out.put(fmt::format("{} and {} in {} of {}", counted(Gate.count(Severity::Error), "error"),
                      counted(Gate.count(Severity::Warning), "warning"),
                      counted(Gate.Checked.Kernels.size(), "kernel"),
                      counted(Gate.FilesChecked, "file")));
  if (Gate.InBaseline > 0)
    Out.put(fmt::format("; {} more in the baseline", Gate.InBaseline));
  if (Gate.Doubtful > 0)
    Out.put(fmt::format("; --all shows {} that may cost nothing", Gate.Doubtful));
  if (Gate.FilesLeftOut > 0)
    Out.put(fmt::format("; {} excluded or unchanged", counted(Gate.FilesLeftOut, "file")));
  if (!Gate.Failures.empty())
    Out.put(fmt::format("; {} could not be checked", Gate.Failures.size()), Ink::Warning);
  return Out.endLine().text();
}

} // namespace gpuopt
