#include "analyzers/Roofline.h"

#include "analyzers/Operations.h"
#include "analyzers/WarpModel.h"

#include <algorithm>

namespace gpuopt {
namespace {

/// A kernel that uses less than this of every roof is waiting, not working.
constexpr double NearARoof = 0.4;
/// Each multiprocessor has four schedulers, and each issues one warp instruction a cycle.
constexpr double IssuesPerCycle = 4;

/// Special functions, and conversions of doubles, by the CUDA programming guide's throughput table.
constexpr double SpecialsPerCycle = 16;

/// In 1e9 a second, for something that each multiprocessor does PerCycle times a cycle.
std::optional<double> rateOf(const Device &Gpu, double PerCycle) {
  return Gpu.ClockMHz ? std::optional(PerCycle * Gpu.Multiprocessors * *Gpu.ClockMHz / 1000)
                      : std::nullopt;
}

struct Work {
  const char *Resource;
  double Amount;
  std::optional<double> GigaPerSecond;
};

std::array<Work, 5> arithmeticOf(const Counts &Operations, const Evidence &Measured) {
  const Ceilings &Peaks = Measured.Peaks;
  auto Of = [](const char *Kind, uint64_t Count, std::optional<double> Peak) {
    return Work{Kind, static_cast<double>(Count), Peak};
  };
  return {
      Of("fp32", Operations.Fp32, Peaks.Fp32), Of("fp64", Operations.Fp64, Peaks.Fp64),
      Of("fp16", Operations.Fp16, Peaks.Fp16),
      Of("tensor", Operations.Tensor, tensorPeakFor(Operations, Peaks, Measured.Gpu.Capability)),
      Of("int", Operations.Int, Peaks.Int)};
}

std::vector<RooflineLevel> trafficOf(const Census &Counted, const HardwareCounters &Hardware) {
  const auto Level = [](const char *Name, std::optional<double> Read, double Bytes,
                        Basis Otherwise) {
    return RooflineLevel{
        .Level = Name, .Bytes = Read.value_or(Bytes), .From = Read ? Basis::Hardware : Otherwise};
  };
  // The hardware's figure for L1 leaves shared memory out.
  const double SharedBytes = Counted.Operations.SharedWavefronts * LineBytes;
  return {Level("l1",
                Hardware.L1Bytes ? std::optional(*Hardware.L1Bytes + SharedBytes) : std::nullopt,
                Counted.Operations.GlobalSectors * SectorBytes + SharedBytes + Counted.LocalBytes,
                Basis::Counted),
          Level("l2", Hardware.L2Bytes, Counted.L2Bytes, Basis::Modelled),
          Level("dram", Hardware.DramBytes, Counted.FootprintBytes, Basis::Modelled)};
}

/// The census with the hardware's figures in place of those that it only models.
Census corrected(Census Counted, const HardwareCounters &Hardware) {
  Counted.L2Bytes = Hardware.L2Bytes.value_or(Counted.L2Bytes);
  Counted.FootprintBytes = Hardware.DramBytes.value_or(Counted.FootprintBytes);
  Counted.Instructions = Hardware.WarpInstructions.value_or(Counted.Instructions);
  return Counted;
}

} // namespace

std::vector<Demand> demandsOf(const Evidence &Measured, const Census &Counted) {
  const Ceilings &Peaks = Measured.Peaks;
  // A wavefront takes L1's whole cycle, however few of its 128 bytes are used.
  std::vector<Work> All{{"l1", Counted.L1Wavefronts * LineBytes, Peaks.L1},
                        {"l2", Counted.L2Bytes, Peaks.L2}};
  // Data that fits in L2 may never leave it.
  if (Counted.FootprintBytes > Measured.Gpu.L2Bytes)
    All.push_back({"dram", Counted.FootprintBytes, Peaks.Dram});
  std::ranges::copy(arithmeticOf(Counted.Operations, Measured), std::back_inserter(All));
  All.push_back({"special", static_cast<double>(Counted.Operations.Special),
                 rateOf(Measured.Gpu, SpecialsPerCycle)});
  All.push_back({"issue", Counted.Instructions, rateOf(Measured.Gpu, IssuesPerCycle)});
  std::vector<Demand> Demands;
  for (const Work &Each : All)
    if (Each.Amount > 0 && Each.GigaPerSecond > 0.0)
      Demands.push_back({Each.Resource, Each.Amount / *Each.GigaPerSecond / 1000});
  return Demands;
}

std::optional<Roofline> rooflineOf(const Evidence &Measured) {
  if (!Measured.Counted || Measured.TimeUs <= 0)
    return std::nullopt;
  const HardwareCounters Hardware = Measured.Hardware.value_or(HardwareCounters{});
  const Census Counted = corrected(*Measured.Counted, Hardware);
  std::vector<Demand> Demands = demandsOf(Measured, Counted);
  // A count that is made before ptxas can be too high, but no kernel outruns a roof.
  for (Demand &Each : Demands)
    Each.Us = std::min(Each.Us, Measured.TimeUs);

  Roofline Roof;
  if (!Demands.empty()) {
    const Demand &Nearest = *std::ranges::max_element(Demands, {}, &Demand::Us);
    Roof.Utilisation = Nearest.Us / Measured.TimeUs;
    Roof.Bound = *Roof.Utilisation >= NearARoof ? Nearest.Resource : "latency";
  }

  // Every kernel computes addresses, so integers are plotted only when there is nothing else.
  const auto Arithmetic = arithmeticOf(Measured.Counted->Operations, Measured);
  const Work *Plotted = std::max_element(Arithmetic.begin(), Arithmetic.end() - 1,
                                         [](auto &A, auto &B) { return A.Amount < B.Amount; });
  if (Plotted->Amount == 0)
    Plotted = &Arithmetic.back();
  Roof.Operations = Plotted->Resource;
  Roof.GopsPerSecond = Plotted->Amount / Measured.TimeUs / 1000;

  for (RooflineLevel &Level : trafficOf(*Measured.Counted, Hardware)) {
    if (Level.Bytes <= 0)
      continue;
    Level.Intensity = Plotted->Amount / Level.Bytes;
    const auto Need = std::ranges::find(Demands, Level.Level, &Demand::Resource);
    if (Need != Demands.end())
      Level.Utilisation = Need->Us / Measured.TimeUs;
    Roof.Levels.push_back(Level);
  }
  if (const std::optional<double> Peak = rateOf(Measured.Gpu, IssuesPerCycle)) {
    const double Issued = Hardware.WarpInstructions.value_or(
        std::min(Counted.Instructions, *Peak * Measured.TimeUs * 1000));
    Roof.Instructions = {Issued, Hardware.WarpInstructions ? Basis::Hardware : Basis::Modelled,
                         Issued / Measured.TimeUs / 1000, *Peak};
  }
  return Roof;
}

} // namespace gpuopt
