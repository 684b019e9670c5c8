// try-rule FILE RULE
//
// Simulates each kernel of FILE on an H200, as the file launches it, and prints what the rule makes
// of the counts. It tries no fix, so it also shows findings that only a gain would let stand.
#include "cli/estimate/KernelEstimate.h"
#include "rules/Rules.h"

#include <fmt/core.h>

using namespace gpuopt;

int main(int Count, char **Words) try {
  if (Count != 3)
    throw Error("usage: try-rule FILE RULE");
  Compiler Tools;
  const Path UnitFile = Tools
                            .scan({.Directory = ".",
                                   .Flags = {"-O3", "-std=c++17"},
                                   .Build = {.Source = Words[1], .Architecture = "sm_90"}})
                            .get();
  const sim::Card &Gpu = sim::cardNamed("h200");
  const GivenLaunch Nothing(EstimateArguments{});
  for (const KernelSource &Source : unpackUnitHeader(readFile(UnitFile), "the unit").Kernels) {
    const ModelledKernel Kernel(Tools, UnitFile, Source, Nothing, Gpu);
    fmt::print("kernel {}\n", Source.Name);
    for (const Diagnosis &Each : judge(Kernel.Known, Kernel.Control.evidence(Gpu)))
      if (Each.Found.Rule == Words[2])
        fmt::print("finding line {}: {}\n  leads to {}: {}\n", Each.Found.Where.Line,
                   Each.Found.Message, Each.Cause ? nameOf(*Each.Cause) : "nothing",
                   Each.Found.Advice);
  }
  return 0;
} catch (const std::exception &Cause) {
  fmt::print(stderr, "{}\n", Cause.what());
  return 1;
}
