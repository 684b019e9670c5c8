#include "report/Verdicts.h"

#include "report/Phrases.h"
#include "report/Quantities.h"
#include "support/Files.h"

namespace gpuopt {
namespace {

/// Tuned kernels reach 85% to 90% of a timed ceiling, so from here at most 1.25x is left.
constexpr double AtARoof = 0.8;

/// The notes that say why a kernel has no result, the most telling first.
const Note *causeOf(const KernelReport &Kernel) {
  for (const char *Code : {"scan-failed", "no-source", "not-replayed", "control-output-differs",
                           "no-control-twin", "same-text", "too-small", "out-of-time"})
    if (const auto Found = std::ranges::find(Kernel.Notes, Code, &Note::Code);
        Found != Kernel.Notes.end())
      return &*Found;
  return Kernel.Notes.empty() ? nullptr : Kernel.Notes.data();
}

std::string describeFix(const KernelReport &Kernel, const Speedup &Gain) {
  std::string Advice = Kernel.BestLaunch ? Kernel.BestLaunch->Advice : "";
  for (const Finding &Found : Kernel.Findings)
    if (Found.Gain && &*Found.Gain == &Gain)
      Advice = Found.Advice;
  if (Kernel.Combined && &Kernel.Combined->Gain == &Gain)
    Advice = join(Kernel.Combined->Advice, "; then ");
  if (Kernel.Tuning && &Kernel.Tuning->Gain == &Gain)
    Advice = "apply tuned.patch";
  return fmt::format("{} to gain ({}): {}", formatRatio(Gain.Value), nameOf(Gain.From), Advice);
}

std::string describeRoom(const KernelReport &Kernel) {
  const Roofline &Roof = *Kernel.Roof;
  std::string Text = fmt::format(
      "room left, and no fix found: it uses {} of {}, so up to {} is there to gain",
      formatPercent(*Roof.Utilisation),
      Roof.Bound == "latency" ? "its nearest roof" : "the roof of " + roofName(Roof.Bound),
      formatRatio(std::min(1 / *Roof.Utilisation, 100.0)));
  if (!Kernel.Stalls.empty()) {
    const Stall &Worst = Kernel.Stalls.front();
    Text += fmt::format(". {} has {}", describe(Location{Path(Worst.File).filename(), Worst.Line}),
                        describe(Worst));
  }
  return Text;
}

std::pair<KernelVerdict, std::string> verdictOf(const KernelReport &Kernel) {
  if (const Speedup *Gain = bestGain(Kernel))
    return {KernelVerdict::Fixable, describeFix(Kernel, *Gain)};
  const std::optional<double> Used = Kernel.Roof ? Kernel.Roof->Utilisation : std::nullopt;
  if (Used >= AtARoof)
    return {KernelVerdict::AtRoof,
            fmt::format("at its roof, with {} of {}: only doing less work would make it faster",
                        formatPercent(std::min(*Used, 1.0)), roofName(Kernel.Roof->Bound))};
  const bool WasTried =
      Kernel.TimeFrom == Basis::Modelled || (Kernel.Replay && Kernel.Replay->ControlUs);
  if (Used > 0 && WasTried)
    return {KernelVerdict::RoomLeft, describeRoom(Kernel)};
  const Note *Cause = causeOf(Kernel);
  const std::vector<std::string_view> Lines =
      linesOf(Cause ? std::string_view(Cause->Message) : "");
  return {KernelVerdict::NotAnalysed,
          fmt::format("not analysed: {}", Lines.empty()
                                              ? "no launch of it was replayed. Run gpuopt "
                                                "report on a node with a free GPU."
                                              : Lines.front())};
}

} // namespace

void addVerdicts(Analysis &Results) {
  double Analysed = 0;
  for (KernelReport &Kernel : Results.Kernels) {
    if (!Kernel.Launches && !Kernel.TimeUs)
      continue;
    std::tie(Kernel.Verdict, Kernel.VerdictText) = verdictOf(Kernel);
    Analysed += Kernel.Verdict == KernelVerdict::NotAnalysed ? 0 : Kernel.Share.value_or(0);
  }
  if (Results.Program &&
      std::ranges::any_of(Results.Kernels, [](auto &Each) { return !!Each.Share; }))
    Results.Program->AnalysedShare = std::min(Analysed, 1.0);
}

} // namespace gpuopt
