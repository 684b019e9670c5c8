/// Blocks run in waves. A wave takes as long as one block alone, with each trip to memory made
/// longer by the queues there, or as long as its busiest resource needs.
#include "analyzers/Occupancy.h"

#include "analyzers/Operations.h"
#include "analyzers/simulator/Machine.h"
#include "analyzers/simulator/Simulation.h"

#include <algorithm>
#include <cmath>

namespace gpuopt::sim {
namespace {

/// A maximum that is a little higher where several are close, since work never overlaps fully.
double softMaximum(std::initializer_list<double> Values, double Sharpness) {
  const double Most = std::max(std::max(Values), 1e-9);
  double Sum = 0;
  for (const double Each : Values)
    Sum += std::pow(Each / Most, Sharpness);
  return Most * std::pow(Sum, 1 / Sharpness);
}
/// Pipes are fed by one scheduler and overlap well. Waiting and working overlap less.
constexpr double BetweenPipes = 12, BetweenPhases = 5;

/// The cycles of its multiprocessor that one block needs.
double coreCycles(const Workload &Work, const Card &Gpu) {
  const auto On = [&](Pipe Which, double Lanes) {
    return Work.Instructions[Which] * WarpSize / Lanes;
  };
  const double TensorPerCycle =
      tensorPeakFor(Work.Operations, Gpu.ceilings(), Gpu.Capability).value() * 1000 / Gpu.ClockMHz /
      Gpu.Multiprocessors;
  return softMaximum({std::max(Work.Instructions[Issue] / IssuesPerCycle, On(Fp32, Gpu.Fp32Lanes)),
                      On(Fp64, Gpu.Fp64Lanes), On(Logic, IntegerLanes), On(Multiply, IntegerLanes),
                      On(Slow, SlowLanes), On(Constant, ConstantLanes),
                      Work.L1Cycles + Work.Instructions[Exchange],
                      Work.TensorOperations / TensorPerCycle},
                     BetweenPipes);
}

/// Solves T = Fixed + Waiting * (1 - (Busy / T)^k)^(-1/k).
double withQueues(double Fixed, double Waiting, double Busy) {
  double Low = std::max(Fixed + Waiting, Busy);
  double High = 2 * (Fixed + Waiting + Busy);
  for (int Round = 0; Round < 50; ++Round) {
    const double Guess = (Low + High) / 2;
    const double Stretch =
        std::pow(1 - std::pow(Busy / Guess, QueueingExponent), -1 / QueueingExponent);
    (Fixed + Waiting * Stretch > Guess ? Low : High) = Guess;
  }
  return Low;
}

} // namespace

double timeUsOf(const Workload &Work, const LaunchShape &Shape, const Resources &Uses,
                const Card &Gpu) {
  const auto Blocks = static_cast<double>(volume(Shape.Grid));
  const double Warps = std::ceil(static_cast<double>(volume(Shape.Block)) / WarpSize);
  const double DramBytes = Work.DramReadBytes + Work.DramWriteBytes;
  const double Cold = std::clamp((DramBytes / static_cast<double>(Gpu.device().L2Bytes) - AllInL2) /
                                     (NoneInL2 - AllInL2),
                                 0.0, 1.0);
  const double DramCycles =
      Cold * DramBytes / Blocks * Gpu.ClockMHz / 1000 / (Gpu.DramGBs * DramEfficiency);
  const double MemoryCycles =
      softMaximum({DramCycles, Work.L2Cycles / Gpu.Multiprocessors}, BetweenPipes);
  // A trip waits for the slowest of its sectors, so a few misses in L2 slow many trips.
  const double Missing =
      Cold * std::min(2 * Work.DramReadBytes / std::max(Work.L2ReadBytes * Blocks, 1.0), 1.0);
  const double Waiting = Work.Alone.Trips * std::lerp(L2Latency, DramLatency, Missing);
  const double Fixed = Work.Alone.Cycles - Work.Alone.Trips * DramLatency + TurnaroundCycles +
                       TurnaroundCyclesPerWarp * Warps;

  const auto WaveCycles = [&](double Count) {
    const double OnOne = std::ceil(Count / Gpu.Multiprocessors);
    const double Running = softMaximum(
        {withQueues(Fixed, Waiting, Count * MemoryCycles), OnOne * coreCycles(Work, Gpu)},
        BetweenPhases);
    return std::max(Running, OnOne * std::max(BlockLaunchCycles, WarpLaunchCycles * Warps));
  };
  const double Wave = 1.0 * occupancyOf(Gpu.device(), Uses, Shape).Blocks * Gpu.Multiprocessors;
  const double Rest = std::fmod(Blocks, Wave);
  const double Cycles =
      std::floor(Blocks / Wave) * WaveCycles(Wave) + (Rest > 0 ? WaveCycles(Rest) : 0);
  return LaunchUs + softMaximum({Cycles, Work.HottestAtomicCycles}, BetweenPhases) / Gpu.ClockMHz;
}

} // namespace gpuopt::sim
