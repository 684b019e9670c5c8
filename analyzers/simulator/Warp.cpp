#include "analyzers/simulator/Warp.h"

#include <algorithm>
#include <bit>

namespace gpuopt::sim {
namespace {

/// A loop is watched for as many turns as it has run already. After 32 turns, a walk over words has
/// crossed a cache line, so the watched turns have their share of misses.
constexpr uint64_t TurnsBeforeWatching = 32, FewTurns = 4;
constexpr double ManySteps = 2000;

/// True if the register has risen by its pace in each of the turns, in every active lane.
bool isSteady(const Lanes &Now, const Lanes &Then, const Lanes &Pace, Word Turns, Type Width,
              LaneMask Active) {
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    if ((Active >> Lane & 1) != 0 && Width.cut(Then[Lane] + Turns * Pace[Lane] - Now[Lane]) != 0)
      return false;
  return true;
}

/// The turns that pass before any steady comparison changes its answer. Zero if none ever does.
int64_t turnsAhead(const Warp &Self, const Loop &Body, const LoopWatch &Watch, LaneMask Active) {
  std::optional<int64_t> Least;
  for (const Reg Margin : Body.Margins) {
    const size_t Index = std::ranges::lower_bound(Body.Written, Margin) - Body.Written.begin();
    const Lanes &Now = Self.Registers[Margin];
    if (!isSteady(Now, Watch.Values[Index], Watch.Paces[Index], Watch.Since, {'b', 64}, Active))
      continue;
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
      const auto Left = static_cast<int64_t>(-Now[Lane]);
      const auto Pace = static_cast<int64_t>(Watch.Paces[Index][Lane]);
      if ((Active >> Lane & 1) != 0 && Pace != 0 && Left != INT64_MIN &&
          (Left == 0 || (Left < 0) == (Pace < 0)))
        Least = std::min(Least.value_or(INT64_MAX), Left / Pace);
    }
  }
  return Least.value_or(0);
}

void skipTurns(Warp &Self, const Program &Kernel, const Loop &Body, const LoopWatch &Watch,
               Word Turns) {
  const LaneMask Active = Self.Paths.back().Active & ~Self.Ended;
  const double Factor = static_cast<double>(Turns) / static_cast<double>(Watch.Since);
  const Moment Passed{(Self.Clock.Cycles - Watch.Clock.Cycles) * Factor,
                      (Self.Clock.Trips - Watch.Clock.Trips) * Factor};
  for (size_t Index = 0; Index < Body.Written.size(); ++Index) {
    const Reg Each = Body.Written[Index];
    const Type Width{'b', Kernel.RegisterBits[Each]};
    Lanes &Now = Self.Registers[Each];
    if (isSteady(Now, Watch.Values[Index], Watch.Paces[Index], Watch.Since, Width, Active))
      for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
        Now[Lane] += (Active >> Lane & 1) * Turns * Watch.Paces[Index][Lane];
    Self.Ready[Each] = Self.Ready[Each] + Passed;
  }
  Self.Clock = Self.Clock + Passed;
  // Steps counts what was really run. Skipped turns cannot be said to have emptied the cache.
  const double Steps = Self.Book[Ledger::Steps];
  const double Missed = Self.Book[Ledger::MissedLines];
  Self.Book.Row += (Self.Book.Row - Watch.Row) * Factor;
  Self.Book[Ledger::Steps] = Steps;
  Self.Book[Ledger::MissedLines] = Missed;
}

} // namespace

void Warp::startTurn(const Program &Kernel, unsigned LoopIndex) {
  const Loop &Body = Kernel.Loops[LoopIndex];
  LoopWatch &Watch = Watches[LoopIndex];
  const uint64_t Turn = Watch.Turn++;
  if (Turn == 0) {
    Watch.StepsAtEntry = Book[Ledger::Steps];
    Watch.Since = 0;
  }
  if (Watch.Since > 0 && Turn == Watch.Since + 1)
    for (size_t Index = 0; Index < Body.Written.size(); ++Index)
      std::ranges::transform(Registers[Body.Written[Index]], Watch.Values[Index],
                             Watch.Paces[Index].begin(), std::minus{});
  if (Watch.Since > 0 && Turn == 2 * Watch.Since) {
    // The last turns are run, so that the loop ends by its own test.
    const int64_t Turns = turnsAhead(*this, Body, Watch, Paths.back().Active & ~Ended) - 2;
    if (Turns >= static_cast<int64_t>(FewTurns)) {
      skipTurns(*this, Kernel, Body, Watch, Turns);
      Watch.Turn = 0;
      return;
    }
  } else if (Watch.Since > 0 || Turn < FewTurns ||
             // Warps that meet at a barrier have to skip at the same turn.
             (!Body.HasBarrier && Turn < TurnsBeforeWatching &&
              Book[Ledger::Steps] - Watch.StepsAtEntry < ManySteps)) {
    return;
  }
  Watch.Since = Turn;
  Watch.Values.clear();
  for (const Reg Each : Body.Written)
    Watch.Values.push_back(Registers[Each]);
  Watch.Paces.resize(Body.Written.size());
  Watch.Row = Book.Row;
  Watch.Clock = Clock;
}

} // namespace gpuopt::sim
