#include "report/Verdicts.h"

#include "analyzers/ProgramGains.h"
#include "analyzers/Statistics.h"
#include "report/KernelPhrases.h"
#include "report/Quantities.h"

namespace gpuopt {
namespace {

/// Tuned kernels reach 85% to 90% of a timed ceiling, so from here at most 1.25x is left.
constexpr double AtARoof = 0.8;

const Note *noteOf(const KernelReport &Kernel, std::string_view Code) {
  const auto Found = std::ranges::find(Kernel.Notes, Code, &Note::Code);
  return Found == Kernel.Notes.end() ? nullptr : &*Found;
}

std::string sentences(std::vector<std::string> Parts) {
  for (std::string &Part : Parts)
    if (Part.ends_with('.'))
      Part.pop_back();
  return join(Parts, ". ");
}

std::string whyNotAnalysed(const KernelReport &Kernel) {
  constexpr const char *ChooseIt = "To have it analysed, choose it with -k";
  constexpr const char *LintIt = "gpuopt lint can check its source without running it";
  // The most telling first, each with the next step unless its message has one.
  constexpr std::pair<const char *, const char *> Causes[] = {
      {"scan-failed", "Its note has Clang's errors. Guard that code with #ifndef __clang__"},
      {"no-source", ""},
      {"not-estimated", ""},
      {"not-replayed", LintIt},
      {"control-output-differs", ""},
      {"no-control-twin", LintIt},
      {"not-analysed", "ncu can still profile it"},
      {"no-counts", "ncu can still place it on a roofline"},
      {"same-text", ChooseIt},
      {"too-small", ChooseIt},
      {"out-of-time", ""}};
  const auto FirstLine = [](const Note &Cause) {
    return Cause.Message.substr(0, Cause.Message.find('\n'));
  };
  for (const auto &[Code, NextStep] : Causes)
    if (const Note *Cause = noteOf(Kernel, Code))
      return sentences({FirstLine(*Cause), NextStep});
  return Kernel.Notes.empty()
             ? "no launch of it was replayed. Run gpuopt report on a node with a free GPU"
             : sentences({FirstLine(Kernel.Notes.front())});
}

/// Why a kernel has no fix, where there is more to say than that none was found.
std::string whyNoFix(const KernelReport &Kernel) {
  if (Kernel.Tuning && !Kernel.Tuning->Withdrawn.empty())
    return "Its edit was taken back";
  for (const Finding &Found : Kernel.Findings)
    if (!Found.Failure.empty())
      return fmt::format("The fix for line {} failed its trial", Found.Where.Line);
  for (const Finding &Found : Kernel.Findings)
    if (Found.Gain && isWorthwhile(*Found.Gain))
      return fmt::format("The fix for line {} gains it {}, but the program under 1%",
                         Found.Where.Line, briefGain(*Found.Gain));
  if (noteOf(Kernel, "measured-in-place"))
    return "No fix could be timed: " + whyNotAnalysed(Kernel);
  if (noteOf(Kernel, "out-of-time"))
    return "The time ran out before all fixes were tried: raise --budget, or choose it with -k";
  for (const Finding &Found : Kernel.Findings)
    if (!Found.Gain)
      return join(
          {fmt::format("The fix for line {} was not timed", Found.Where.Line), Found.NoEdit}, ": ");
  return Kernel.File.empty() ? "Its source was not read" : "";
}

std::string describeRoom(const KernelReport &Kernel) {
  // A kernel that does nothing takes one to two microseconds.
  constexpr double ShortUs = 4;
  constexpr double FarFromRoofs = 0.05;
  const Roofline &Roof = *Kernel.Roof;
  const std::vector<CostlyLine> Lines = costliestLines(Kernel);
  const std::string Room = *Roof.Utilisation < FarFromRoofs
                               ? "only " + describeUse(Roof)
                               : fmt::format("{}, so up to {} is there to gain", describeUse(Roof),
                                             formatRatio(1 / *Roof.Utilisation));
  const std::string Wait = Kernel.TimeUs.value_or(ShortUs) < ShortUs
                               ? fmt::format("Much of its {} is the cost of any launch: give it "
                                             "more work, or fuse it with another",
                                             formatTime(*Kernel.TimeUs))
                           : Lines.empty()
                               ? ""
                               : fmt::format("{} has {}", Lines[0].Place, Lines[0].Cost);
  return sentences(
      {"room left, but no fix is known to pay: it uses " + Room, Wait, whyNoFix(Kernel)});
}

/// Of the listed kernels' time, the part in the instances of this one's template.
double shareOfTemplate(const Analysis &Results, const KernelReport &Kernel) {
  double Own = 0, Listed = 0;
  for (const KernelReport &Each : Results.Kernels) {
    Listed += Each.Share.value_or(0);
    Own += Each.Line == Kernel.Line && Each.File == Kernel.File ? Each.Share.value_or(0) : 0;
  }
  return Listed > 0 ? Own / Listed : 1;
}

std::pair<KernelVerdict, std::string> verdictOf(const Analysis &Results,
                                                const KernelReport &Kernel) {
  const std::optional<KernelFix> Best = bestFixOf(Kernel);
  if (Best && (Best->IsTuned || overallSpeedup(shareOfTemplate(Results, Kernel),
                                               Best->Found->Gain->Value) >= LeastProgramGain)) {
    const Speedup &Gain = *Best->Found->Gain;
    return {KernelVerdict::Fixable,
            fmt::format("{} to gain ({}): {}", formatRatio(Gain.Value), nameOf(Gain.From),
                        Best->IsTuned ? "apply tuned.patch" : Best->Found->Advice)};
  }
  const bool IsModelled = Kernel.TimeFrom == Basis::Modelled;
  const bool HasOnlyHardware = Kernel.Replay && !Kernel.Replay->ControlUs &&
                               std::ranges::any_of(Kernel.Source, [](const SourceCost &Line) {
                                 return Line.GlobalSectors || Line.SharedWavefronts;
                               });
  // Wasted traffic can hold a kernel at a roof.
  if (HasOnlyHardware && !Kernel.Findings.empty())
    return {KernelVerdict::RoomLeft,
            fmt::format("room left: line {} wastes memory traffic, and no fix can be timed. To "
                        "mend it, {}",
                        Kernel.Findings[0].Where.Line, Kernel.Findings[0].Advice)};
  const std::optional<double> Used = Kernel.Roof ? Kernel.Roof->Utilisation : std::nullopt;
  if (Used >= AtARoof)
    return {KernelVerdict::AtRoof,
            sentences({fmt::format("at its roof, with {}{}: only doing less work would make it "
                                   "much faster",
                                   describeUse(*Kernel.Roof), IsModelled ? " (modelled)" : ""),
                       whyNoFix(Kernel)})};
  if (Used > 0 && (IsModelled || HasOnlyHardware || noteOf(Kernel, "measured-in-place") ||
                   (Kernel.Replay && Kernel.Replay->ControlUs)))
    return {KernelVerdict::RoomLeft, describeRoom(Kernel)};
  return {KernelVerdict::NotAnalysed, "not analysed: " + whyNotAnalysed(Kernel)};
}

std::string describeFixes(const Ranking &Findings) {
  const size_t Timed = std::ranges::count(Findings.Worthwhile, Basis::Timed,
                                          [](auto &Each) { return Each.Found->Gain->From; });
  const size_t Modelled = Findings.Worthwhile.size() - Timed;
  if (Timed == 0)
    return formatCount(Modelled, "fix is", "fixes are") + " worth making, by modelled gains";
  return join({formatCount(Timed, "fix is", "fixes are") + " worth making",
               ifKnown(Findings.ProgramSpeedup, formatRatio, "for {} on the time in all kernels"),
               Modelled > 0 ? fmt::format("and {} more by modelled gains", Modelled) : ""});
}

std::string describeLackOfFixes(const Analysis &Results, const Ranking &Findings) {
  const auto CountOf = [&](std::optional<KernelVerdict> Kind) -> size_t {
    return std::ranges::count(Results.Kernels, Kind, &KernelReport::Verdict);
  };
  const size_t Count =
      Findings.Failed.size() + Findings.NotWorthFixing.size() + Findings.WithoutFigure.size();
  const std::string Found = formatCount(Count, "finding", "findings");
  if (CountOf(KernelVerdict::NotAnalysed) == Results.Kernels.size())
    return "No kernel was analysed" + (Count > 0 ? ", but their source gives " + Found : "");
  if (CountOf(std::nullopt) > 0)
    return fmt::format("{} in {}", Count > 0 ? Found : "Nothing was found",
                       formatCount(Results.Kernels.size(), "kernel", "kernels"));
  const auto IfAny = [&](KernelVerdict Kind, std::string_view One, std::string_view Many) {
    return CountOf(Kind) > 0 ? formatCount(CountOf(Kind), One, Many) : "";
  };
  return (Findings.WithoutFigure.empty()    ? "No fix is worth making: "
          : Findings.NotWorthFixing.empty() ? Found + ", with no timed fix: "
                                            : "No fix is known to pay: ") +
         join({IfAny(KernelVerdict::AtRoof, "kernel is at its roof", "kernels are at their roofs"),
               IfAny(KernelVerdict::RoomLeft, "kernel has room left", "kernels have room left"),
               IfAny(KernelVerdict::NotAnalysed, "was not analysed", "were not analysed")});
}

} // namespace

void addVerdicts(Analysis &Results) {
  if (!Results.Program && !Results.Gpu)
    return;
  std::optional<double> Analysed;
  for (KernelReport &Kernel : Results.Kernels) {
    Kernel.Verdict.reset();
    std::tie(Kernel.Verdict, Kernel.VerdictText) = verdictOf(Results, Kernel);
    if (Kernel.Share)
      Analysed =
          std::min(1.0, Analysed.value_or(0) +
                            (Kernel.Verdict == KernelVerdict::NotAnalysed ? 0 : *Kernel.Share));
  }
  if (!Results.Program)
    return;
  // A report from before there were verdicts keeps the figure that it was stored with.
  if (!Results.Program->Speedup || Results.Program->AnalysedShare)
    Results.Program->Speedup = Ranking(Results).ProgramSpeedup;
  Results.Program->AnalysedShare = Analysed;
}

std::string briefVerdict(const KernelReport &Kernel) {
  if (const std::optional<KernelFix> Best = bestFixOf(Kernel))
    return formatRatio(Best->Found->Gain->Value) + " to gain" +
           (Best->Found->Gain->From == Basis::Timed ? "" : " (modelled)");
  constexpr std::array Words{"", "at its roof", "room left", "not analysed"};
  return Kernel.Verdict ? Words.at(static_cast<size_t>(*Kernel.Verdict)) : "";
}

std::string headline(const Analysis &Results, const Ranking &Findings) {
  const double Analysed = Results.Program ? Results.Program->AnalysedShare.value_or(0) : 0;
  return join(
      {Findings.Worthwhile.empty() ? describeLackOfFixes(Results, Findings)
                                   : describeFixes(Findings),
       Analysed > 0 ? formatPercent(Analysed) + " of the time in kernels was analysed" : ""},
      ". ");
}

std::vector<size_t> hotKernelsWithoutFix(const Analysis &Results, size_t Most) {
  constexpr double NotableShare = 0.05;
  std::vector<size_t> Indices;
  for (size_t I = 0; I < Results.Kernels.size() && Indices.size() < Most; ++I)
    if (const KernelReport &Kernel = Results.Kernels[I];
        Kernel.Verdict > KernelVerdict::Fixable && Kernel.Share.value_or(1) >= NotableShare)
      Indices.push_back(I);
  return Indices;
}

} // namespace gpuopt
