#include "report/KernelPhrases.h"

#include "report/Quantities.h"
#include "support/Files.h"

#include <algorithm>
#include <cmath>

namespace gpuopt {

std::vector<CostlyLine> costliestLines(const KernelReport &Kernel) {
  constexpr size_t MostLines = 3;
  constexpr double LeastShare = 0.05;
  std::vector<CostlyLine> Lines;
  const auto Add = [&](const SourceCost &Line, double Share, const std::string &Cost) {
    const size_t Start = std::min(Line.Text.find_first_not_of(" \t"), Line.Text.size());
    Lines.push_back({describe(Location{Path(Line.File).filename(), Line.Line}),
                     Line.Text.substr(Start), Share, Cost});
  };
  for (const Stall &Each : Kernel.Stalls) {
    const auto Quoted = std::ranges::find_if(Kernel.Source, [&](const SourceCost &Line) {
      return Line.Line == Each.Line && Line.File == Each.File;
    });
    Add(Quoted == Kernel.Source.end() ? SourceCost{Each.File, Each.Line} : *Quoted, Each.Share,
        describe(Each));
  }
  for (const SourceCost &Line : Kernel.Source)
    if (Kernel.Stalls.empty() && Line.InstructionShare)
      Add(Line, *Line.InstructionShare,
          formatPercent(*Line.InstructionShare) + " of the instructions");
  std::ranges::stable_sort(Lines, std::greater{}, &CostlyLine::Share);
  while (Lines.size() > MostLines || (Lines.size() > 1 && Lines.back().Share < LeastShare))
    Lines.pop_back();
  return Lines;
}

/// The mean of all launches, if TimeUs times their number is not TotalUs.
static std::optional<double> otherMeanUs(const KernelReport &Kernel) {
  constexpr double Agreement = 0.05;
  if (!Kernel.TotalUs || !Kernel.TimeUs || Kernel.Launches.value_or(0) == 0)
    return std::nullopt;
  const double MeanUs = *Kernel.TotalUs / static_cast<double>(*Kernel.Launches);
  return std::abs(MeanUs - *Kernel.TimeUs) > Agreement * MeanUs ? std::optional(MeanUs)
                                                                : std::nullopt;
}

static std::string whyMeanDiffers(const KernelReport &Kernel) {
  if (std::ranges::count(Kernel.Notes, "untimed-launches", &Note::Code) > 0)
    return "some launches have no time, and the total leaves them out";
  return Kernel.Replay && Kernel.TimeUs == Kernel.Replay->OriginalUs
             ? "the first figure is of one launch, replayed with warm clocks"
             : "launches differ, and the first figure is the median of one size";
}

static std::string timeRemark(const KernelReport &Kernel) {
  const auto Noise = [](double Part) { return formatPercent(std::max(Part, 0.001)); };
  return Kernel.TimeFrom == Basis::Modelled ? "(modelled)"
                                            : ifKnown(Kernel.TimeNoise, Noise, "(+/-{})");
}

std::string describeLaunchTime(const KernelReport &Kernel) {
  const std::string Mean = ifKnown(otherMeanUs(Kernel), formatTime, "(mean {})");
  return join({ifKnown(Kernel.TimeUs, formatTime, "{}"), Mean.empty() ? timeRemark(Kernel) : Mean},
              " ");
}

static std::string describeTime(const KernelReport &Kernel) {
  const std::optional<double> MeanUs = otherMeanUs(Kernel);
  return join(
      {join(
           {join({ifKnown(Kernel.TimeUs, formatTime, "{} a launch"), timeRemark(Kernel)}, " "),
            Kernel.Launches ? formatCount(*Kernel.Launches, "launch", "launches") : "",
            Kernel.Launches == 1 && !MeanUs ? "" : ifKnown(Kernel.TotalUs, formatTime, "{} in all"),
            ifKnown(Kernel.Share, formatPercent, "{} of the time in kernels")}),
       MeanUs ? fmt::format("the mean is {}: {}", formatTime(*MeanUs), whyMeanDiffers(Kernel))
              : ""},
      "\n");
}

std::string describeUse(const Roofline &Roof) {
  if (!Roof.Utilisation)
    return "";
  return fmt::format("{} of {} roof", formatPercent(std::min(*Roof.Utilisation, 1.0)),
                     Roof.Bound == "latency" ? "its nearest" : "the " + roofName(Roof.Bound));
}

static std::string describeBound(const Roofline &Roof) {
  return Roof.Bound.empty() ? "" : "bound by " + roofName(Roof.Bound);
}

std::string describe(const RooflineLevel &Traffic) {
  return join({fmt::format("{} ({})", formatScaled(Traffic.Bytes, "B"), nameOf(Traffic.From)),
               ifKnown(Traffic.Intensity, formatNumber, "{} op/B"),
               ifKnown(Traffic.Utilisation, formatPercent, "{} of its ceiling")});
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

} // namespace gpuopt
