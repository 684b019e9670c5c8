#include "report/Phrases.h"

#include "report/Quantities.h"
#include "report/UserText.h"
#include "support/Files.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

std::string join(const std::vector<std::string> &Parts, std::string_view Separator) {
  std::string Joined;
  for (const std::string &Part : Parts) {
    if (!Joined.empty() && !Part.empty())
      Joined += Separator;
    Joined += Part;
  }
  return Joined;
}

static std::string ifAny(uint64_t Bytes, std::string_view What) {
  return Bytes > 0 ? fmt::format("{} {}", formatCapacity(Bytes), What) : "";
}

std::vector<Row> withoutEmpty(std::vector<Row> Rows) {
  std::erase_if(Rows, [](const Row &Fact) { return Fact.Text.empty(); });
  return Rows;
}

std::string shortName(const KernelReport &Kernel, size_t MaxBytes) {
  return abbreviate(Kernel.Name.empty() ? Kernel.Symbol : Kernel.Name, MaxBytes);
}

std::string distinctName(const Analysis &Results, const KernelReport &Kernel) {
  constexpr size_t Whole = 80, Start = 32;
  const std::string &Name = Kernel.Name;
  size_t Shared = 0;
  for (const KernelReport &Other : Results.Kernels)
    if (Name.size() > Whole && Other.Name != Name)
      Shared = std::max<size_t>(Shared, std::ranges::mismatch(Name, Other.Name).in1 - Name.begin());
  if (Shared < Start)
    return shortName(Kernel, Whole);
  const size_t Argument = Name.find_last_of("<, ", Shared - 1) + 1;
  return abbreviate(Name.substr(0, Name.find('<')), Start) + "<... " +
         abbreviate(Name.substr(std::max(Argument, Shared - Start / 2)), Whole - Start);
}

std::string roofName(std::string_view Key) {
  static const std::map<std::string_view, std::string_view> Names{{"l1", "L1"},
                                                                  {"l2", "L2"},
                                                                  {"dram", "DRAM"},
                                                                  {"fp16", "FP16"},
                                                                  {"fp32", "FP32"},
                                                                  {"fp64", "FP64"},
                                                                  {"int", "integer"},
                                                                  {"issue", "instruction issue"},
                                                                  {"special", "special functions"}};
  const auto Known = Names.find(Key);
  return std::string(Known == Names.end() ? Key : Known->second);
}

std::string describe(const Location &Where) {
  if (Where.File.empty() || Where.Line == 0)
    return Where.File;
  if (Where.Column == 0)
    return fmt::format("{}:{}", Where.File, Where.Line);
  return fmt::format("{}:{}:{}", Where.File, Where.Line, Where.Column);
}

Location locationOf(const KernelReport &Kernel) { return {Kernel.File, Kernel.Line.value_or(0)}; }

static std::string describe(Outputs Agreement) {
  switch (Agreement) {
  case Outputs::Identical:
    return "outputs identical";
  case Outputs::Close:
    return "outputs close";
  case Outputs::NotComparable:
    return "outputs not comparable";
  case Outputs::Different:
    break;
  }
  return "outputs differ";
}

std::string describeEvidence(const Speedup &Gain) {
  const bool IsExact = Gain.Agreement == Outputs::Identical;
  return join({fmt::format("{} to {}", formatRatio(Gain.Low), formatRatio(Gain.High)),
               std::string(nameOf(Gain.From)), Gain.Agreement ? describe(*Gain.Agreement) : "",
               IsExact ? "" : ifKnown(Gain.MaxError, formatNumber, "largest error {}")});
}

std::string describe(const Speedup &Gain) {
  return join(
      {fmt::format("{} ({})", formatRatio(Gain.Value), describeEvidence(Gain)), Gain.Assumes},
      "; assumes ");
}

std::string describe(const Alternative &Tried) {
  return join({Tried.Advice, Tried.Gain ? describe(*Tried.Gain) : "", Tried.Failure}, ": ");
}

std::string describeStallReason(const std::string &Reason) {
  static const std::map<std::string_view, std::string_view> Meanings{
      {"long_scoreboard", "waiting for global or local memory"},
      {"short_scoreboard", "waiting for shared memory or a special unit"},
      {"mio_throttle", "the queue for shared memory and special units is full"},
      {"lg_throttle", "the queue for global and local memory is full"},
      {"tex_throttle", "the texture queue is full"},
      {"math_pipe_throttle", "an arithmetic unit is busy"},
      {"barrier", "waiting for the block's other warps"},
      {"membar", "waiting at a memory fence"},
      {"drain", "finishing its stores before it exits"},
      {"wait", "waiting for the instruction before"},
      {"no_instructions", "waiting for instructions to be fetched"},
      {"imc_miss", "waiting for a constant"},
      {"not_selected", "ready, but another warp ran"}};
  if (Reason == "selected")
    return "not stalled";
  const auto Known = Meanings.find(Reason);
  return Known == Meanings.end() ? Reason : fmt::format("{} ({})", Reason, Known->second);
}

std::string describe(const Stall &Waiting) {
  return fmt::format("{} of the samples, most often {}", formatPercent(Waiting.Share),
                     describeStallReason(Waiting.Reason));
}

static std::string describeBound(const Roofline &Roof) {
  return Roof.Bound.empty() ? "" : "bound by " + roofName(Roof.Bound);
}

std::string describe(const RooflineLevel &Traffic) {
  return join({fmt::format("{} ({})", formatScaled(Traffic.Bytes, "B"), nameOf(Traffic.From)),
               ifKnown(Traffic.Intensity, formatNumber, "{} op/B"),
               ifKnown(Traffic.Utilisation, formatPercent, "{} of its ceiling")});
}

static std::string describeFixes(const Analysis &Results, const Ranking &Findings) {
  const size_t Timed = std::ranges::count(Findings.Worthwhile, Basis::Timed,
                                          [](auto &Each) { return Each.Found->Gain->From; });
  const size_t Modelled = Findings.Worthwhile.size() - Timed;
  if (Timed == 0)
    return formatCount(Modelled, "fix is", "fixes are") + " worth making, by modelled gains";
  const auto Whole = Results.Program ? Results.Program->Speedup : std::nullopt;
  return join({formatCount(Timed, "fix is", "fixes are") + " worth making",
               ifKnown(Whole, formatRatio, "for {} on the time in all kernels"),
               Modelled > 0 ? fmt::format("and {} more by modelled gains", Modelled) : ""});
}

std::string verdict(const Analysis &Results, const Ranking &Findings) {
  const auto Unread = [](const KernelReport &Each) {
    return Each.Verdict == KernelVerdict::NotAnalysed && Each.Findings.empty();
  };
  if (std::ranges::all_of(Results.Kernels, Unread))
    return "No kernel was analysed";
  const double Analysed = Results.Program ? Results.Program->AnalysedShare.value_or(1) : 1;
  const std::string Coverage =
      Analysed < 0.995
          ? fmt::format("{} of the time in kernels was analysed", formatPercent(Analysed))
          : "";
  if (!Findings.Worthwhile.empty())
    return join({describeFixes(Results, Findings), Coverage}, ". ");
  const std::string Kernels = formatCount(
      Results.Kernels.size() - std::ranges::count_if(Results.Kernels, Unread), "kernel", "kernels");
  const size_t Count = Findings.NotWorthFixing.size() + Findings.WithoutFigure.size();
  const std::string Found = formatCount(Count, "finding", "findings") + " in " + Kernels;
  return join({Count == 0                       ? "Nothing was found in " + Kernels
               : Findings.WithoutFigure.empty() ? "No fix is worth making: " + Found
                                                : Found,
               Coverage},
              ". ");
}

std::vector<Row> findingRows(const RankedFinding &Entry) {
  const Finding &Found = *Entry.Found;
  std::vector<Row> Rows{{"failed", Found.Failure},
                        {"no edit", Found.NoEdit},
                        {"stalls", Found.Stalled ? describe(*Found.Stalled) : ""}};
  for (const Location &Other : Found.Related)
    Rows.push_back({"also mends", describe(Other)});
  std::vector<std::string> Kernels;
  for (const auto &[Kernel, Own] : Entry.Others)
    Kernels.push_back(
        join({shortName(*Kernel), Own->Gain ? formatRatio(Own->Gain->Value) : ""}, ": "));
  Rows.push_back({"also in", join(Kernels, "\n")});
  return withoutEmpty(std::move(Rows));
}

std::vector<std::string> diffLines(const SourceEdit &Edit) {
  constexpr size_t MostLines = 100;
  const std::vector<std::string_view> All = linesOf(Edit.Diff);
  std::vector<std::string> Lines(All.begin(), All.begin() + std::min(All.size(), MostLines));
  if (All.size() > MostLines)
    Lines.push_back(fmt::format("@@ and {} @@",
                                formatCount(All.size() - MostLines, "more line", "more lines")));
  return Lines;
}

DiffLine kindOfDiffLine(std::string_view Line) {
  if (Line.starts_with("--- ") || Line.starts_with("+++ ") || Line.starts_with("@@"))
    return DiffLine::Heading;
  return Line.starts_with('-')   ? DiffLine::Removed
         : Line.starts_with('+') ? DiffLine::Added
                                 : DiffLine::Context;
}

static std::string timeRemark(const KernelReport &Kernel) {
  return Kernel.TimeFrom == Basis::Modelled ? "(modelled)"
                                            : ifKnown(Kernel.TimeNoise, formatPercent, "(+/-{})");
}

std::string describeLaunchTime(const KernelReport &Kernel) {
  return join({ifKnown(Kernel.TimeUs, formatTime, "{}"), timeRemark(Kernel)}, " ");
}

static std::string describeTime(const KernelReport &Kernel) {
  constexpr double Disagreement = 1.25;
  const double Ratio =
      Kernel.TotalUs && Kernel.TimeUs && Kernel.Launches
          ? *Kernel.TotalUs / (*Kernel.TimeUs * static_cast<double>(*Kernel.Launches))
          : 1;
  const char *Why = std::max(Ratio, 1 / Ratio) < Disagreement ? ""
                    : Kernel.Launches < 3
                        ? "the first figure is the replay's, with warm caches and clocks"
                        : "its launches differ in size or work";
  return join(
      {join({ifKnown(Kernel.TimeUs, formatTime, "{} a launch"), timeRemark(Kernel)}, " "),
       Kernel.Launches ? formatCount(*Kernel.Launches, "launch", "launches") : "",
       Kernel.Launches == 1 && *Why == 0 ? "" : ifKnown(Kernel.TotalUs, formatTime, "{} in all"),
       ifKnown(Kernel.Share, formatPercent, "{} of the time in kernels"), Why});
}

static std::string describe(const LaunchShape &Launch) {
  return join({"grid " + toString(Launch.Grid), "block " + toString(Launch.Block),
               ifAny(Launch.DynamicSharedBytes, "of dynamic shared memory")});
}

static std::string describe(const Resources &Uses) {
  return join({Uses.Registers > 0 ? formatCount(Uses.Registers, "register", "registers") : "",
               ifAny(Uses.StaticSharedBytes, "of shared memory"),
               ifAny(Uses.LocalBytes, "of local memory")});
}

static std::string describe(const ReplayCheck &Replay) {
  return join({fmt::format("{} with a {} cache", formatTime(Replay.OriginalUs),
                           Replay.Cold ? "cold" : "warm"),
               ifKnown(Replay.Noise, formatPercent, "noise {}"),
               ifKnown(Replay.ControlUs, formatTime, "built again {}"),
               Replay.ControlOutputs ? describe(*Replay.ControlOutputs) : ""});
}

static std::string describe(const Counts &Operations) {
  const auto Kind = [](uint64_t Count, std::string_view Key) {
    return Count > 0 ? formatScaled(static_cast<double>(Count)) + " " + roofName(Key) : "";
  };
  const std::string Kinds =
      join({Kind(Operations.Fp16, "fp16"), Kind(Operations.Fp32, "fp32"),
            Kind(Operations.Fp64, "fp64"), Kind(Operations.Tensor, "tensor"),
            Kind(Operations.Int, "int"), Kind(Operations.Special, "special")});
  const double Error = Operations.SamplingError;
  return fmt::format("{} ({}{})", Kinds.empty() ? "none" : Kinds, nameOf(Operations.From),
                     Error > 0 ? ", sampling error " + formatPercent(Error) : "");
}

std::string describe(const Roofline &Roof) {
  const bool HasRate = Roof.GopsPerSecond > 0;
  return join(
      {describeBound(Roof), ifKnown(Roof.Utilisation, formatPercent, "{} of the nearest roof"),
       HasRate ? join({formatRate(Roof.GopsPerSecond, "op"), roofName(Roof.Operations)}, " ")
               : ""});
}

static std::string describe(const InstructionRate &Issue,
                            const std::vector<RooflineLevel> &Levels) {
  constexpr double SectorBytes = 32;
  std::vector<std::string> Intensities;
  for (const RooflineLevel &Traffic : Levels)
    Intensities.push_back(fmt::format("{} at {}",
                                      formatNumber(Issue.Count * SectorBytes / Traffic.Bytes),
                                      roofName(Traffic.Level)));
  return join({fmt::format("{} warp instructions ({}), {} of {}", formatScaled(Issue.Count),
                           nameOf(Issue.From), formatRate(Issue.GigaPerSecond, "inst"),
                           formatRate(Issue.PeakGigaPerSecond, "inst")),
               join(Intensities)},
              "; for each sector ");
}

std::vector<Row> summaryRows(const KernelReport &Kernel) {
  constexpr size_t MostLines = 3;
  std::vector<std::string> Stalls;
  for (const Stall &Each :
       std::span(Kernel.Stalls).first(std::min(Kernel.Stalls.size(), MostLines)))
    Stalls.push_back(fmt::format(
        "{}: {}", describe(Location{Path(Each.File).filename(), Each.Line}), describe(Each)));
  return withoutEmpty({{"verdict", Kernel.VerdictText}, {"stalls", join(Stalls, "\n")}});
}

std::vector<Row> kernelRows(const KernelReport &Kernel) {
  const auto IfThere = [](const auto &Part) { return Part ? describe(*Part) : ""; };
  std::vector<Row> Rows{
      {"time", describeTime(Kernel)},
      {"imbalance", ifKnown(Kernel.Imbalance, formatRatio, "its busiest rank takes {} the mean")},
      {"launch", IfThere(Kernel.Launch)},
      {"resources", IfThere(Kernel.Uses)},
      {"replay", IfThere(Kernel.Replay)},
      {"operations", IfThere(Kernel.Operations)},
      {"roofline", IfThere(Kernel.Roof)}};
  if (Kernel.Roof)
    for (const RooflineLevel &Traffic : Kernel.Roof->Levels)
      Rows.push_back({roofName(Traffic.Level), describe(Traffic)});
  if (Kernel.Roof && Kernel.Roof->Instructions)
    Rows.push_back({"issue", describe(*Kernel.Roof->Instructions, Kernel.Roof->Levels)});
  Rows.push_back({"once fixed", IfThere(Kernel.FixedRoof)});
  return withoutEmpty(std::move(Rows));
}

static std::vector<Row> deviceRows(const Device &Gpu) {
  const unsigned Driver = Gpu.DriverVersion;
  const auto Bandwidth = [](double GBs) { return formatRate(GBs, "B"); };
  return {
      {"name", Gpu.Name},
      {"processor",
       join({Gpu.Capability > 0 ? fmt::format("sm_{}", Gpu.Capability) : "",
             Gpu.Multiprocessors > 0 ? fmt::format("{} multiprocessors", Gpu.Multiprocessors) : "",
             ifKnown(Gpu.ClockMHz, formatNumber, "{} MHz")})},
      {"memory", join({ifAny(Gpu.MemoryBytes, "of DRAM"),
                       ifKnown(Gpu.TheoreticalDramGBs, Bandwidth, "{} in theory"),
                       ifAny(Gpu.L2Bytes, "of L2")})},
      {"driver", Driver > 0 ? fmt::format("CUDA {}.{}", Driver / 1000, Driver % 1000 / 10) : ""}};
}

static std::vector<Row> ceilingRows(const Ceilings &Peaks, Basis From) {
  const auto Bytes = [](double GBs) { return formatRate(GBs, "B"); };
  const auto Operations = [](double Gops) { return formatRate(Gops, "op"); };
  const auto Timed = [&](const std::string &List) {
    return List.empty() ? "" : fmt::format("{} ({})", List, nameOf(From));
  };
  return {{"bandwidth",
           Timed(join({ifKnown(Peaks.L1, Bytes, "L1 {}"), ifKnown(Peaks.L2, Bytes, "L2 {}"),
                       ifKnown(Peaks.Dram, Bytes, "DRAM {}"),
                       ifKnown(Peaks.Copy, Bytes, "device copy {}")}))},
          {"arithmetic", Timed(join({ifKnown(Peaks.Tensor, Operations, "tensor {}"),
                                     ifKnown(Peaks.Fp16, Operations, "FP16 {}"),
                                     ifKnown(Peaks.Fp32, Operations, "FP32 {}"),
                                     ifKnown(Peaks.Fp64, Operations, "FP64 {}"),
                                     ifKnown(Peaks.Int, Operations, "integer {}")}))}};
}

std::vector<Row> cardRows(const Analysis &Results) {
  std::vector<Row> Rows = deviceRows(Results.Gpu.value_or(Device{}));
  const bool Estimated =
      std::ranges::count(Results.Kernels, Basis::Modelled, &KernelReport::TimeFrom) > 0;
  for (Row &Ceiling :
       ceilingRows(Results.Peaks.value_or(Ceilings{}), Estimated ? Basis::Modelled : Basis::Timed))
    Rows.push_back(std::move(Ceiling));
  return withoutEmpty(std::move(Rows));
}

} // namespace gpuopt
