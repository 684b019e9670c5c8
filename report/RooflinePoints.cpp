#include "report/RooflinePoints.h"

#include "report/DistinctNames.h"
#include "report/Phrases.h"
#include "report/Quantities.h"

#include <algorithm>
#include <cmath>

namespace gpuopt {

/// No card comes near these bounds, and an axis between them still has a sane number of decades.
static bool isPlottable(std::optional<double> Value) { return Value > 1e-15 && Value < 1e15; }

static std::vector<PlottedRoof>
roofsOf(std::initializer_list<std::pair<const char *, std::optional<double>>> Peaks,
        std::string_view Unit) {
  std::vector<PlottedRoof> Roofs;
  for (const auto &[Key, Peak] : Peaks)
    if (isPlottable(Peak))
      Roofs.push_back({Key, roofName(Key) + " " + formatRate(*Peak, Unit), std::log10(*Peak)});
  std::ranges::sort(Roofs, std::greater(), &PlottedRoof::Log);
  return Roofs;
}

static std::vector<PlottedPoint> pointsOf(const std::optional<Roofline> &Roof) {
  if (!Roof || !isPlottable(Roof->GopsPerSecond))
    return {};
  std::vector<PlottedPoint> Points;
  for (const RooflineLevel &Traffic : Roof->Levels)
    if (isPlottable(Traffic.Intensity))
      Points.push_back({&Traffic, std::log10(*Traffic.Intensity), std::log10(Roof->GopsPerSecond)});
  std::ranges::sort(Points, std::less(), &PlottedPoint::LogIntensity);
  return Points;
}

static const PlottedPoint *pointAt(const std::vector<PlottedPoint> &Points,
                                   std::string_view Level) {
  for (const PlottedPoint &Each : Points)
    if (Each.Traffic->Level == Level)
      return &Each;
  return nullptr;
}

static std::optional<PlottedCeiling> ceilingOf(const PlottedKernel &Kernel) {
  const Roofline &Roof = *Kernel.Report->Roof;
  if (Roof.Bound == "latency" || !isPlottable(Roof.Utilisation))
    return std::nullopt;
  const PlottedPoint *Level = pointAt(Kernel.Points, Roof.Bound);
  const PlottedPoint &Under = Level ? *Level : Kernel.Points.back();
  return PlottedCeiling{Under, Under.LogRate - std::log10(*Roof.Utilisation), Level != nullptr};
}

static std::vector<double> stepsOf(const Tuned &Tuning) {
  std::vector<double> Fractions;
  for (const TuneStep &Step : Tuning.Steps)
    if (const double Last = Tuning.Steps.back().Gain.Value;
        Last > 1 && isPlottable(Step.Gain.Value))
      Fractions.push_back(std::clamp(std::log(Step.Gain.Value) / std::log(Last), 0.0, 1.0));
  return Fractions;
}

static std::optional<PlottedArrow> arrowOf(const PlottedKernel &Kernel) {
  const KernelReport &Report = *Kernel.Report;
  const std::optional<KernelFix> Best = bestFixOf(Report);
  if (!Best || !isPlottable(Best->Found->Gain->Value))
    return std::nullopt;
  const Speedup &Gain = *Best->Found->Gain;
  // An instance of a template that shares another's edit had no steps timed.
  const std::vector<double> Steps = Best->IsTuned && Report.Tuning->Candidates > 0
                                        ? stepsOf(*Report.Tuning)
                                        : std::vector<double>{};
  // The fixed kernel was counted only if its twin ran. Its L1 traffic needs no model.
  const std::vector<PlottedPoint> Fixed = pointsOf(Report.FixedRoof);
  for (const std::string &Level : {Report.Roof->Bound, std::string("l1")})
    if (const PlottedPoint *From = pointAt(Kernel.Points, Level), *To = pointAt(Fixed, Level);
        From && To && Gain.Agreement)
      return PlottedArrow{*From, *To, Gain, &*Report.FixedRoof, Steps};
  // The highest intensity is the traffic that a fix is least likely to change.
  PlottedArrow Rise{Kernel.Points.back(), Kernel.Points.back(), Gain, nullptr, Steps};
  Rise.To.LogRate += std::log10(Gain.Value);
  return Rise;
}

RooflinePoints::RooflinePoints(const Analysis &Results) {
  const Ceilings Peaks = Results.Peaks.value_or(Ceilings{});
  Slopes = roofsOf({{"l1", Peaks.L1}, {"l2", Peaks.L2}, {"dram", Peaks.Dram}}, "B");
  Roofs = roofsOf({{"tensor", Peaks.Tensor},
                   {"fp16", Peaks.Fp16},
                   {"fp32", Peaks.Fp32},
                   {"fp64", Peaks.Fp64},
                   {"int", Peaks.Int}},
                  "op");
  const std::vector<std::string> Names = distinctNames(Results, LongestPlottedName);
  for (size_t Index = 0; Index < Results.Kernels.size(); ++Index) {
    PlottedKernel Kernel{Index, &Results.Kernels[Index], pointsOf(Results.Kernels[Index].Roof)};
    if (Kernel.Points.empty())
      continue;
    Kernel.Arrow = arrowOf(Kernel);
    Kernel.Ceiling = ceilingOf(Kernel);
    Kernel.Name = Names[Index];
    const std::string &Bound = Kernel.Report->Roof->Bound;
    if (Kernel.Ceiling && (Bound == "issue" || Bound == "special") &&
        std::ranges::count(Roofs, Bound, &PlottedRoof::Key) == 0) {
      const double Log = Kernel.Ceiling->LogRate;
      Roofs.push_back({Bound, Bound + " " + formatRate(std::pow(10, Log), "op"), Log, Index});
    }
    Kernels.push_back(std::move(Kernel));
  }
  std::ranges::sort(Roofs, std::greater(), &PlottedRoof::Log);
}

} // namespace gpuopt
