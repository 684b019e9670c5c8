#include "runtime/replay/Stalls.h"

#include "runtime/cuda/PcSampler.h"
#include "runtime/replay/Failure.h"
#include "runtime/replay/Profiler.h"

#include <algorithm>
#include <cmath>

namespace gpuopt::replay {

/// A kernel is launched again until it has run this long.
constexpr double SampledUs = 10'000;

static void exercise(Replay &Loaded, const Program &Kernel) {
  const Method &How = Loaded.method();
  const double RoundUs = (How.Leads + How.Batch) * Loaded.baseline().TimeUs;
  const auto Start = std::chrono::steady_clock::now();
  const auto Rounds = static_cast<unsigned>(std::ceil(SampledUs / RoundUs));
  // Restoring and flushing can take far longer than the kernel does.
  for (unsigned Round = 0; Round < Rounds && since(Start) < Seconds(0.1); ++Round) {
    Loaded.approach(Kernel);
    run(Kernel, How.Batch);
  }
}

std::vector<StallSamples> sampleStalls(const Gpu &Card, Replay &Loaded, const TwinImage &Twin) {
  const std::string Cubin = Twin.File.empty() ? "" : readFile(Twin.File);
  if (!Cubin.starts_with("\177ELF") || Twin.Symbol.empty())
    throw Failure("bad-request", "stalls are sampled on a named kernel in a cubin");
  std::vector<StallSamples> Lines;
  withCupti(Loaded.baseline().TimeUs, [&] {
    std::optional<Program> Kernel;
    const std::vector<InstructionSamples> Samples = samplePcs(
        Card.Context,
        samplingPeriodFor(std::max(Loaded.baseline().TimeUs, SampledUs), Card.Info.ClockMHz),
        [&] { Kernel = Loaded.prepareAfresh(Twin); }, [&] { exercise(Loaded, *Kernel); });
    Lines = stallsByLine(Samples, Cubin, Twin.Symbol);
  });
  return Lines;
}

} // namespace gpuopt::replay
