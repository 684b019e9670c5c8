#include "runtime/replay/Stalls.h"

#include "runtime/cuda/PcSampler.h"
#include "runtime/replay/Failure.h"
#include "runtime/replay/Profiler.h"

#include <algorithm>
#include <cmath>

namespace gpuopt::replay {

/// A kernel is launched again until it has run this long.
constexpr double SampledUs = 10'000;

/// The power of two, in cycles, that gives some thousands of samples on each multiprocessor.
static uint32_t samplingPeriod(const Device &Card, double KernelUs) {
  const double Cycles = std::max(KernelUs, SampledUs) * Card.ClockMHz.value_or(1500);
  return static_cast<uint32_t>(std::clamp(std::log2(Cycles / 4000), 5.0, 31.0));
}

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
        Card.Context, samplingPeriod(Card.Info, Loaded.baseline().TimeUs),
        [&] { Kernel = Loaded.prepareAfresh(Twin); }, [&] { exercise(Loaded, *Kernel); });
    Lines = stallsByLine(Samples, Cubin, Twin.Symbol);
  });
  return Lines;
}

} // namespace gpuopt::replay
