#include "engine/ReplayedLaunch.h"

#include "analyzers/Census.h"
#include "analyzers/Statistics.h"
#include "rules/Wording.h"
#include "support/Symbols.h"

#include <algorithm>
#include <utility>

namespace gpuopt {

TwinImage imageOn(const Capsule &Input, const BuiltTwin &Twin) {
  TwinImage Image = Twin.Image;
  for (const std::string &Variable : Twin.Variables)
    for (const Region &Memory : Input.Regions)
      if (Memory.Symbol != Variable && portableName(Memory.Symbol) == portableName(Variable))
        Image.Variables[Variable] = Memory.Symbol;
  return Image;
}

TwinImage ReplayedLaunch::imageOf(const BuiltTwin &Twin) const { return imageOn(Input, Twin); }

Trial ReplayedLaunch::race(const BuiltTwin &Twin, const BuiltTwin *Against, FixClass Class,
                           Timing Timed, const std::vector<uint64_t> &Ignored) const {
  try {
    return Shared.Worker
        .ask(TrialRequest{imageOf(Twin), Against ? imageOf(*Against) : TwinImage{}, Ignored, Class,
                          Timed, Nudges})
        .Tried.value();
  } catch (const ReplayFailure &Failure) {
    if (Failure.Code != NudgeFailed || !std::exchange(Nudges, false))
      throw;
    return race(Twin, Against, Class, Timed, Ignored);
  }
}

Census ReplayedLaunch::count(const BuiltTwin &Twin, std::vector<Note> &Notes) const {
  const auto Run = [&](const ProbePlan &Plan) {
    const Path Start = Shared.Tools.freshPath();
    const Path Filled = Shared.Tools.freshPath();
    writeFile(Start, Plan.Start);
    Shared.Worker.ask(ProbeRequest{imageOf(Twin), Plan.Bytes, Start, Filled});
    std::string Buffer = readFile(Filled);
    std::filesystem::remove(Filled);
    return Buffer;
  };
  uint64_t ReachableBytes = 0;
  for (const Region &Memory : Input.Regions)
    ReachableBytes += Memory.Bytes;
  CensusTaker Taker(Twin.Legend.value(), Twin.Image.Launch, ReachableBytes);
  Taker.readCounts(Run(Taker.countingPlan()));
  if (!Twin.Legend->Uncounted.empty())
    Notes.push_back(
        {"not-counted", "the counts leave out the work and traffic of these instructions: " +
                            listed(Twin.Legend->Uncounted)});
  return Taker.readTrace(Run(Taker.tracingPlan()));
}

Speedup gainIn(const Trial &Race, double Allowance) {
  Speedup Gain = widened(speedupFromPairs(Race.AgainstUs, Race.TwinUs), Allowance);
  Gain.Agreement = Race.Verdict;
  Gain.MaxError = Race.Verdict == Outputs::Close ? Race.MaxError : std::nullopt;
  return Gain;
}

std::multimap<std::string, uint64_t> namedAddresses(const KernelSource &Kernel,
                                                    const Capsule &Input) {
  std::multimap<std::string, uint64_t> Named;
  const Scenario Captured{.Arguments = Input.Arguments};
  for (const KernelArgument &Each : Kernel.Arguments)
    if (Each.Kind == KernelArgument::Pointer)
      Named.emplace(Each.Name, Captured.argument(Each.Offset, 64));
  for (const Region &Memory : Input.Regions)
    if (!Memory.Symbol.empty())
      Named.emplace(portableName(Memory.Symbol), Memory.Address);
  return Named;
}

} // namespace gpuopt
