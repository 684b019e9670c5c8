#include "engine/search/SimulatedEvaluator.h"

#include "support/Symbols.h"
#include "toolchain/PtxasLog.h"

#include <cmath>

namespace gpuopt {
namespace {

/// Half the interval of a gain's logarithm: a floor, and a share of that logarithm. The share is
/// larger for a card that was not checked, and where made-up data decides what the kernel does.
constexpr double LeastSpread = 0.06, SpreadOfGain = 0.3, SpreadOfADoubt = 0.1;

sim::Assembled assembled(const BuiltTwin &Twin) {
  const Path File = Path(Twin.Image.File).replace_extension(".txt");
  if (!exists(File))
    throw Error("the CUDA toolkit's ptxas was not found. Set CUDA_HOME.");
  const KernelUsage Usage = parseUsage(readFile(File))[portableName(Twin.Image.Symbol)];
  return {
      {Usage.Registers, Usage.SharedBytes, Usage.StackBytes}, Usage.SpillBytes, Usage.ReloadBytes};
}

} // namespace

SimulatedKernel::SimulatedKernel(BuiltTwin Built)
    : Twin(std::move(Built)), Code(assembled(Twin)),
      Kernel(readFile(Path(Twin.Image.File).replace_extension(".ptx"))) {}

void SimulatedKernel::simulate(const sim::Launch &Original, const sim::Card &Gpu) {
  Input = Original;
  Input.Shape = Twin.Image.Launch;
  changeArguments(Input.Arguments, Twin.Image.Changed);
  Run = sim::simulate(Kernel, Input, Code, Gpu);
  TimeUs = sim::timeUsOf(Run.Work, Input.Shape, Code.Uses, Gpu);
}

Evidence SimulatedKernel::evidence(const sim::Card &Gpu) const {
  Evidence Modelled{.Gpu = Gpu.device(),
                    .Peaks = Gpu.ceilings(),
                    .Input = {.Launch = Input.Shape, .Arguments = Input.Arguments},
                    .Uses = Code.Uses,
                    .TimeUs = TimeUs,
                    .Counted = Run.Counted};
  for (const auto &[Index, Reach] : Run.Reached)
    if (const uint64_t Start = sim::addressOfBuffer(Index); Reach.Highest > Start)
      Modelled.Input.Regions.push_back({Start, Reach.Highest - Start});
  return Modelled;
}

bool SimulatedEvaluator::computesOtherwise(const SimulatedKernel &Fixed) {
  if (sim::disagree(Control.Run, Fixed.Run))
    return true;
  if (!Expected)
    Expected = sim::storesOfFirstBlock(Control.Kernel, Control.Input);
  return !Expected->empty() && Fixed.Run.Unknown.empty() && Control.Run.Unknown.empty() &&
         sim::disagree(*Expected, sim::storesOfFirstBlock(Fixed.Kernel, Fixed.Input),
                       Control.Input);
}

Evaluation SimulatedEvaluator::evaluate(const Candidate &Built, Precision /*How*/) {
  if (Built.isTimed())
    return Built.Result;
  try {
    SimulatedKernel Fixed(Built.Image);
    Fixed.simulate(Control.Input, Gpu);
    if (Fixed.Twin.Image.Rearranged.empty() && computesOtherwise(Fixed))
      return {Evaluation::Wrong, "it changes the kernel's output"};
    const double Value = Control.TimeUs / Fixed.TimeUs;
    const double Share = SpreadOfGain + SpreadOfADoubt * (!Gpu.Checked + Control.followsData());
    const double Spread = std::exp(std::hypot(LeastSpread + Share * std::abs(std::log(Value)),
                                              Built.Twin ? Built.Twin->Latitude : 0));
    return {.State = Evaluation::Timed,
            .Gain = Speedup{.Value = Value,
                            .Low = Value / Spread,
                            .High = Value * Spread,
                            .From = Basis::Modelled,
                            .Assumes = Built.Assumes},
            .Uses = Fixed.Code.Uses};
  } catch (const Error &Cause) {
    return {Evaluation::Rejected, Cause.what()};
  }
}

} // namespace gpuopt
