#include "cli/Terminal.h"
#include "cli/repair/Comparison.h"
#include "cli/repair/Repair.h"
#include "cli/repair/StoredRun.h"
#include "report/Quantities.h"
#include "report/Terminal.h"
#include "support/Json.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {
namespace {

void putTime(Terminal &Out, const TimeChange &Time) {
  Out.put(fmt::format("{} -> {}, ", formatTime(Time.OldUs), formatTime(Time.NewUs)));
  if (!Time.isClear())
    Out.put(fmt::format("no clear change ({:+.1f}%, ", 100 * Time.Change));
  else if (Time.Change > 0)
    Out.put(fmt::format("{:.1f}% slower", 100 * Time.Change), Ink::Warning).put(" (");
  else
    Out.put(formatRatio(Time.OldUs / Time.NewUs) + " faster", Ink::Gain).put(" (");
  Out.put(fmt::format("noise {:.1f}%, {})", 100 * Time.Noise, nameOf(Time.From)));
}

void putFindings(Terminal &Out, const char *Label, Ink With,
                 const std::vector<FindingChange> &All) {
  for (const FindingChange &Each : All)
    Out.put(Label, With)
        .put(fmt::format("{}:{}: {} [{}]", Each.Where.File, Each.Where.Line, Each.Message,
                         Each.Rule))
        .endLine();
}

void putKernel(Terminal &Out, const KernelChange &Kernel) {
  Out.put(abbreviate(Kernel.Name, 160) + ": ", Ink::Bold);
  if (Kernel.Time)
    putTime(Out, *Kernel.Time);
  else if (Kernel.In == KernelChange::Presence::Both)
    Out.put("not timed in both runs");
  else
    Out.put(Kernel.In == KernelChange::Presence::Came ? "only in the new run"
                                                      : "only in the old run");
  Out.put(Kernel.Fails ? " FAILS" : "", Ink::Warning).endLine();
  const auto Amount = [](double Count) {
    return Count < 1e6 ? fmt::format("{:.0f}", Count) : formatScaled(Count);
  };
  for (const CountChange &Each : Kernel.Counts)
    Out.put(fmt::format("  {:21}", Each.Name), Ink::Faint)
        .put(Amount(Each.Old) + " -> " + Amount(Each.New))
        .endLine();
  putFindings(Out, "  came: ", Ink::Warning, Kernel.Came);
  putFindings(Out, "  went: ", Ink::Gain, Kernel.Went);
}

std::string textOf(const Comparison &Result, Colour Style) {
  Terminal Out(Style);
  for (const KernelChange &Kernel : Result.Kernels)
    putKernel(Out, Kernel);
  if (Result.Total) {
    putTime(Out.put("The time in all kernels: ", Ink::Bold), *Result.Total);
    Out.endLine();
  }
  for (const Note &Remark : Result.Notes)
    Out.put("note: ", Ink::Remark).put(Remark.Message).endLine();
  return Out.text();
}

} // namespace

int diff(const DiffArguments &Arguments) {
  const Analysis Old = readReport(Arguments.Old);
  const Analysis New = readReport(Arguments.New);
  const std::optional<double> &Percent = Arguments.FailPercent;
  Comparison Result = compare(Old, New, Percent ? std::optional(*Percent / 100) : std::nullopt);
  const bool SameCard = !Old.Gpu || !New.Gpu || Old.Gpu->Name == New.Gpu->Name;
  if (!SameCard)
    Result.Notes.push_back({"other-card", "the old run was on " + Old.Gpu->Name +
                                              ", and the new one on " + New.Gpu->Name});
  print(stdout, Arguments.Format == "json" ? toJson(Result, JsonStyle::Indented) + "\n"
                                           : textOf(Result, colourFor(stdout)));
  if (!Percent)
    return 0;
  // A gate must not pass what it could not check.
  if (!SameCard)
    throw Error("--fail-slower needs two runs on the same kind of card");
  const auto Timed =
      std::ranges::count_if(Result.Kernels, [](auto &Each) { return Each.Time.has_value(); });
  if (Timed == 0)
    throw Error("no kernel was timed in both runs, so --fail-slower has nothing to judge");
  const auto Failed = std::ranges::count(Result.Kernels, true, &KernelChange::Fails);
  print(stderr, fmt::format("{} of {} more than {}% slower\n", Failed,
                            formatCount(Timed, "kernel", "kernels"), *Percent));
  return Failed > 0 ? 1 : 0;
}

} // namespace gpuopt
