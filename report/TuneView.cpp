#include "report/DistinctNames.h"
#include "report/Quantities.h"
#include "report/Terminal.h"

#include <fmt/core.h>

namespace gpuopt {
namespace {

constexpr size_t LongestName = 70;

void putGain(Terminal &Out, const Tuned &Tuning) {
  Out.put(formatRatio(Tuning.Gain.Value), Ink::Gain);
  if (Tuning.Achieved)
    Out.put(" predicted, ").put(formatRatio(*Tuning.Achieved), Ink::Gain).put(" achieved");
}

void putChecks(Terminal &Out, const std::vector<CheckResult> &Checks) {
  std::map<CheckResult::Status, std::vector<std::string>> ByStatus;
  for (const CheckResult &Each : Checks) {
    const std::string &Text = Each.Outcome == CheckResult::ProgramsOwn ? Each.Message : Each.Name;
    if (std::ranges::count(ByStatus[Each.Outcome], Text) == 0)
      ByStatus[Each.Outcome].push_back(Text);
  }
  if (ByStatus.contains(CheckResult::NotRun) && ByStatus.contains(CheckResult::Passed))
    for (std::string &Name : ByStatus[CheckResult::NotRun])
      if (std::ranges::count(ByStatus[CheckResult::Passed], Name) > 0)
        Name = "some cases of " + Name;
  const std::map<CheckResult::Status, std::string_view> Labels{
      {CheckResult::Passed, "checked"},
      {CheckResult::Failed, "failed"},
      {CheckResult::NotRun, "not checked"},
      {CheckResult::ProgramsOwn, "also in the original"}};
  for (const auto &[Status, Names] : ByStatus) {
    Out.put(fmt::format("  {}: ", Labels.at(Status)), Ink::Faint);
    for (const std::string &Name : Names)
      Out.put(&Name == Names.data() ? "" : ", ").put(Name);
    Out.endLine();
  }
}

void putKernel(Terminal &Out, const KernelReport &Kernel, const std::string &Name) {
  const Tuned &Tuning = *Kernel.Tuning;
  Out.put(fmt::format("{}:{}: {}: ", Kernel.File, Kernel.Line.value_or(0), Name), Ink::Bold);
  if (!Tuning.Withdrawn.empty()) {
    Out.put("taken back: ", Ink::Warning).put(Tuning.Withdrawn).endLine();
    return;
  }
  putGain(Out, Tuning);
  Out.put(fmt::format(", on {} of the time", formatPercent(Kernel.Share.value_or(0))));
  if (Tuning.Candidates == 0) {
    Out.put(", by another kernel's edit").endLine();
    return;
  }
  Out.endLine();
  for (const TuneStep &Step : Tuning.Steps)
    Out.put(fmt::format("  {:>6}", formatRatio(Step.Gain.Value)), Ink::Gain)
        .put(fmt::format("  {:<11}  {}", nameOf(Step.Class), Step.Advice))
        .endLine();
  if (Tuning.Gain.MaxError)
    Out.put("  largest error: ", Ink::Faint)
        .put(fmt::format("{:.1e}", *Tuning.Gain.MaxError))
        .endLine();
  if (!Tuning.Gain.Assumes.empty())
    Out.put("  assumes: ", Ink::Remark).put(Tuning.Gain.Assumes).endLine();
  putChecks(Out, Tuning.Checks);
}

/// For a kernel that matters and has no edit.
void putUntuned(Terminal &Out, const KernelReport &Kernel, const std::string &Name) {
  constexpr std::array Codes{
      "not-tuned",    "changed-unchecked", "replay-time-differs", "control-output-differs",
      "not-replayed", "no-source",         "out-of-time"};
  const auto Why = std::ranges::find_first_of(Kernel.Notes, Codes, {}, &Note::Code);
  Out.put(Name + ": ", Ink::Bold);
  Out.put(fmt::format("left as it is, with {} of the time: ", formatPercent(*Kernel.Share)));
  Out.put(Why != Kernel.Notes.end()               ? Why->Message
          : Kernel.Replay || Kernel.Notes.empty() ? "no edit gained enough"
                                                  : Kernel.Notes.front().Message)
      .endLine();
  if (Kernel.Verdict == KernelVerdict::AtRoof || Kernel.Verdict == KernelVerdict::RoomLeft)
    Out.put("  " + Kernel.VerdictText, Ink::Faint).endLine();
}

} // namespace

std::string tuneReport(const Analysis &Results, Colour Style) {
  constexpr double NotableShare = 0.1;
  Terminal Out(Style);
  const std::vector<std::string> Names = distinctNames(Results, LongestName);
  for (size_t I = 0; I < Names.size(); ++I)
    if (Results.Kernels[I].Tuning)
      putKernel(Out, Results.Kernels[I], Names[I]);
  for (size_t I = 0; I < Names.size(); ++I)
    if (!Results.Kernels[I].Tuning && Results.Kernels[I].Share >= NotableShare)
      putUntuned(Out, Results.Kernels[I], Names[I]);
  const Tuned &Whole = Results.Program.value().Tuning.value();
  if (!Whole.Edit)
    return Out.put("No edit makes the program 1% faster.", Ink::Bold).endLine().text();
  Out.put("The time in all kernels: ", Ink::Bold);
  putGain(Out, Whole);
  return Out.put(fmt::format(" ({}, {})", nameOf(Whole.Class), Results.Gpu.value_or(Device{}).Name))
      .endLine()
      .text();
}

} // namespace gpuopt
