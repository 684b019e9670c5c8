/// Models candidates in the simulator, on made-up data.
#pragma once

#include "analyzers/simulator/Screen.h"
#include "engine/search/Search.h"
#include "model/Evidence.h"

namespace gpuopt {

/// A sited twin, ready to be simulated.
struct SimulatedKernel {
  explicit SimulatedKernel(BuiltTwin Built);

  void simulate(const sim::Launch &Original, const sim::Card &Gpu);
  bool followsData() const { return ((Kernel.Branching | Kernel.Addressing) & sim::FromData) != 0; }
  Evidence evidence(const sim::Card &Gpu) const;

  BuiltTwin Twin;
  sim::Assembled Code;
  sim::Program Kernel;
  sim::Launch Input;
  sim::Simulation Run;
  double TimeUs = 0;
};

class SimulatedEvaluator : public CandidateEvaluator {
public:
  /// Control has been simulated.
  SimulatedEvaluator(const SimulatedKernel &Control, const sim::Card &Gpu)
      : Control(Control), Gpu(Gpu) {}

  Evaluation evaluate(const Candidate &Built, Precision How) override;

private:
  bool computesOtherwise(const SimulatedKernel &Fixed);

  const SimulatedKernel &Control;
  const sim::Card &Gpu;
  std::optional<sim::Stores> Expected;
};

} // namespace gpuopt
