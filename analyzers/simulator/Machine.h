/// The constants of the time model, read off bench/microbench/h200.txt. Other cards are taken to
/// need as many cycles. A card-wide resource is priced as one multiprocessor's share of it.
#pragma once

namespace gpuopt::sim {

constexpr double IssuesPerCycle = 4;
constexpr double IntegerLanes = 64;
constexpr double SlowLanes = 16;
/// "constant load", with its index in a register.
constexpr double ConstantLanes = 16;

/// "load latency" less the chase's own arithmetic, and "copy loop" with one warp.
constexpr double SharedLatency = 24, L1Latency = 33, L2Latency = 280, DramLatency = 720;
/// "copy loop": at utilisation u, latency is longer by (1 - u^k)^(-1/k).
constexpr double QueueingExponent = 1.5;
/// "copy once" with few blocks resident: from one block's end until its successor runs.
constexpr double TurnaroundCycles = 300, TurnaroundCyclesPerWarp = 20;
/// "empty block".
constexpr double BlockLaunchCycles = 159, WarpLaunchCycles = 5.6;
/// "copy with a footprint": the time that does not grow, and the shares of L2 between which data
/// ceases to stay there from launch to launch.
constexpr double LaunchUs = 3, AllInL2 = 0.55, NoneInL2 = 0.95;

/// "copy once" and "own lines in DRAM", over the published bandwidth. Reads fetch 64 bytes.
constexpr double DramEfficiency = 0.92;
constexpr double DramFetchBytes = 64;
/// For a sector: the L2 ceiling that `gpuopt run` times, and "own lines in L2", where a line that
/// is written in part costs extra.
constexpr double L2ReadCycles = 0.78, L2WriteCycles = 1.92, PartialLineCycles = 1.8;

/// "global atomic". Neighbouring addresses queue at one unit: for each turn on the same address,
/// and for each sector. Spread out, a sector costs SpreadAtomicCycles.
constexpr unsigned AtomicUnitBytes = 512;
constexpr double FloatAtomicCycles = 3.49, IntegerAtomicCycles = 1.45, AtomicSectorCycles = 1.25;
constexpr double SpreadAtomicCycles = 2.9;
/// "shared float atomic", which is a loop: for each wavefront, and for each lane that has to retry.
constexpr double SharedFloatAtomicCycles = 4.8, SharedRetryCycles = 13;

} // namespace gpuopt::sim
