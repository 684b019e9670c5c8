#include "cli/estimate/KernelEstimate.h"

#include "analyzers/LineCosts.h"
#include "analyzers/Roofline.h"
#include "engine/WarpPictures.h"
#include "engine/search/Findings.h"
#include "rules/Wording.h"

namespace gpuopt {

static void addDoubts(const SimulatedKernel &Control, std::vector<Note> &Notes) {
  if (Control.followsData())
    Notes.push_back(
        {"made-up-data",
         "its branches or addresses depend on what is in memory. The model takes floats "
         "to be near 1 and integers to be below 4096, so real input may differ."});
  if (const std::set<std::string> &Names = Control.Run.Unknown; !Names.empty())
    Notes.push_back(
        {"not-modelled", "the model leaves out the results and traffic of these instructions: " +
                             listed({Names.begin(), Names.end()})});
}

ModelledKernel::ModelledKernel(Compiler &Tools, const Path &UnitFile, const KernelSource &Source,
                               const GivenLaunch &Given, const sim::Card &Gpu)
    : Plan(Source, Given), Recipe{.UnitFile = UnitFile,
                                  .Symbol = Source.Symbol,
                                  .Launch = Plan.Input.Shape,
                                  .Arguments = Plan.Input.Arguments},
      Reading(Tools.facts(Recipe)), Control(Tools.sitedTwin(Recipe).get()), Known(Reading.get()) {
  Plan.requireAllFor(Control.Kernel, Known);
  if (Known.MaxThreads && volume(Recipe.Launch.Block) > *Known.MaxThreads)
    throw Error("its launch bounds allow no block of " + toString(Recipe.Launch.Block));
  Plan.describeBuffers(Control.Kernel, Known);
  Control.simulate(Plan.Input, Gpu);
}

void estimateKernel(Compiler &Tools, const Compilations &Builds, const Path &UnitFile,
                    const KernelSource &Source, const GivenLaunch &Given, const sim::Card &Gpu,
                    KernelReport &Report) {
  const ModelledKernel Original(Tools, UnitFile, Source, Given, Gpu);
  const TwinRecipe &Recipe = Original.Recipe;
  const SimulatedKernel &Control = Original.Control;
  const Facts &Known = Original.Known;
  const Evidence Modelled = Control.evidence(Gpu);
  Report.TimeUs = Control.TimeUs;
  Report.TimeFrom = Basis::Modelled;
  Report.Launch = Recipe.Launch;
  Report.Uses = Control.Code.Uses;
  Report.Operations = Control.Run.Counted.Operations;
  Report.Roof = rooflineOf(Modelled);
  if (Report.Roof)
    for (RooflineLevel &Level : Report.Roof->Levels)
      Level.From = Basis::Modelled;
  Report.Notes = Known.Notes;
  Report.Notes.push_back(Original.Plan.origin(Control.Kernel));
  addDoubts(Control, Report.Notes);
  const std::vector<Diagnosis> Diagnoses = judge(Known, Modelled);
  Report.Source = costsByLine(Known, Control.Run.Counted);

  const ScanCommand &Command = Builds.commands().at(0);
  Builder Compilers(Builds, Tools);
  KernelVersions Versions({Recipe, Source, Command, Builds.requestOf(Command), {}, true}, Compilers,
                          Tools, nullptr);
  Observed Seen = observedOf(Source, Modelled, Report.Roof);
  Seen.SteadyArguments = Original.Plan.steadyArguments();
  Versions.follow(Diagnoses, std::move(Seen), false);
  SimulatedEvaluator Model(Control, Gpu);
  Search Tried({.Image = Control.Twin}, Versions, Model, {.Jobs = Compiler::cores()});
  Tried.finish();
  const std::vector<const Candidate *> Advised =
      addFindings(Diagnoses, Tried, Modelled, Command.File, Report);
  pictureWarps(KernelView(Known, Modelled), Diagnoses, Advised, Versions, Report.Findings);
}

} // namespace gpuopt
