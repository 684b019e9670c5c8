#include "cli/estimate/KernelEstimate.h"

#include "analyzers/LineCosts.h"
#include "analyzers/Roofline.h"
#include "analyzers/simulator/Screen.h"
#include "engine/Advice.h"
#include "engine/WarpPictures.h"
#include "rules/Wording.h"

#include <charconv>

namespace gpuopt {
namespace {

/// Half the interval of a gain's logarithm: a floor, and a share of that logarithm. The share is
/// larger for a card that was not checked, and where made-up data decides what the kernel does.
constexpr double LeastSpread = 0.06, SpreadOfGain = 0.3, SpreadOfADoubt = 0.1;

unsigned numberBefore(std::string_view Log, std::string_view Words) {
  const size_t End = Log.find(Words);
  unsigned Number = 0;
  if (End != std::string_view::npos && End > 0)
    std::from_chars(Log.data() + Log.rfind(' ', End - 1) + 1, Log.data() + End, Number);
  return Number;
}

sim::Assembled assembled(const BuiltTwin &Twin) {
  const Path File = Path(Twin.Image.File).replace_extension(".txt");
  if (!exists(File))
    throw Error("the CUDA toolkit's ptxas was not found. Set CUDA_HOME.");
  const std::string Whole = readFile(File);
  const std::string Log =
      Whole.substr(std::min(Whole.find("properties for " + Twin.Image.Symbol), Whole.size()));
  return {{numberBefore(Log, " registers"), numberBefore(Log, " bytes smem"),
           numberBefore(Log, " bytes stack frame")},
          numberBefore(Log, " bytes spill stores"),
          numberBefore(Log, " bytes spill loads")};
}

/// A twin, ready to be simulated.
struct Subject {
  explicit Subject(BuiltTwin Built)
      : Twin(std::move(Built)), Code(assembled(Twin)),
        Kernel(readFile(Path(Twin.Image.File).replace_extension(".ptx"))) {}

  void simulate(const sim::Launch &Original, const sim::Card &Gpu) {
    Input = Original;
    Input.Shape = Twin.Image.Launch;
    changeArguments(Input.Arguments, Twin.Image.Changed);
    Run = sim::simulate(Kernel, Input, Code, Gpu);
    TimeUs = sim::timeUsOf(Run.Work, Input.Shape, Code.Uses, Gpu);
  }

  bool followsData() const { return ((Kernel.Branching | Kernel.Addressing) & sim::FromData) != 0; }

  BuiltTwin Twin;
  sim::Assembled Code;
  sim::Program Kernel;
  sim::Launch Input;
  sim::Simulation Run;
  double TimeUs = 0;
};

Evidence evidenceOf(const Subject &Control, const sim::Card &Gpu) {
  Evidence Modelled{.Gpu = Gpu.device(),
                    .Peaks = Gpu.ceilings(),
                    .Input = {.Launch = Control.Input.Shape, .Arguments = Control.Input.Arguments},
                    .Uses = Control.Code.Uses,
                    .TimeUs = Control.TimeUs,
                    .Counted = Control.Run.Counted};
  for (const auto &[Index, Reach] : Control.Run.Reached)
    if (const uint64_t Start = sim::addressOfBuffer(Index); Reach.Highest > Start)
      Modelled.Input.Regions.push_back({Start, Reach.Highest - Start});
  return Modelled;
}

void addDoubts(const Subject &Control, std::vector<Note> &Notes) {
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

/// Models each fix's twin beside the control twin.
class Modeller {
public:
  struct Attempt {
    const Fix *Tried = nullptr;
    std::future<BuiltTwin> Building;
    std::optional<Speedup> Gain;
    std::string Failure;
    LaunchShape Launch;
  };

  Modeller(const Subject &Control, const sim::Card &Gpu) : Control(Control), Gpu(Gpu) {}

  std::vector<std::vector<Attempt>> tryAll(Compiler &Tools, TwinRecipe Recipe,
                                           const std::vector<Diagnosis> &Diagnoses) {
    const auto Build = [&](const Fix &Change) {
      Recipe.Rounds = {Change.Rewrites};
      return Tools.sitedTwin(Recipe);
    };
    std::vector<std::vector<Attempt>> All;
    for (const Diagnosis &Each : Diagnoses) {
      std::vector<Attempt> &Attempts = All.emplace_back();
      for (const Fix &Change : Each.Fixes)
        if (!Change.Rewrites.empty())
          Attempts.push_back({&Change, Change.Fallback ? std::future<BuiltTwin>() : Build(Change)});
    }
    for (std::vector<Attempt> &Attempts : All) {
      bool Modelled = false;
      for (Attempt &Try : Attempts) {
        if (Try.Tried->Fallback && !Modelled)
          Try.Building = Build(*Try.Tried);
        if (Try.Building.valid())
          finish(Try);
        Modelled |= Try.Gain.has_value();
      }
      std::erase_if(Attempts, [](const Attempt &Try) { return !Try.Gain && Try.Failure.empty(); });
      putAdvisedFirst(Attempts);
    }
    return All;
  }

private:
  void finish(Attempt &Try) {
    try {
      Subject Fixed(Try.Building.get());
      if (Fixed.Twin.CodeHash == Control.Twin.CodeHash &&
          Fixed.Twin.Image.Launch == Control.Twin.Image.Launch)
        throw Error("the compiler makes the same code of it");
      Fixed.simulate(Control.Input, Gpu);
      if (Fixed.Twin.Image.Rearranged.empty() && computesOtherwise(Fixed))
        throw Error("it changes the kernel's output");
      Try.Gain = gainOf(Fixed, *Try.Tried);
      Try.Launch = Fixed.Twin.Image.Launch;
    } catch (const Error &Cause) {
      Try.Failure = Cause.what();
    }
  }

  bool computesOtherwise(const Subject &Fixed) {
    if (sim::disagree(Control.Run, Fixed.Run))
      return true;
    if (!Expected)
      Expected = sim::storesOfFirstBlock(Control.Kernel, Control.Input);
    return !Expected->empty() && Fixed.Run.Unknown.empty() && Control.Run.Unknown.empty() &&
           sim::disagree(*Expected, sim::storesOfFirstBlock(Fixed.Kernel, Fixed.Input),
                         Control.Input);
  }

  Speedup gainOf(const Subject &Fixed, const Fix &Change) const {
    const double Value = Control.TimeUs / Fixed.TimeUs;
    const double Share = SpreadOfGain + SpreadOfADoubt * (!Gpu.Checked + Control.followsData());
    const double Spread =
        std::exp(std::hypot(LeastSpread + Share * std::abs(std::log(Value)), Change.Latitude));
    return {.Value = Value,
            .Low = Value / Spread,
            .High = Value * Spread,
            .From = Basis::Modelled,
            .Assumes = Change.Assumes};
  }

  const Subject &Control;
  const sim::Card &Gpu;
  std::optional<sim::Stores> Expected;
};

} // namespace

void estimateKernel(Compiler &Tools, const Path &UnitFile, const KernelSource &Source,
                    const GivenLaunch &Given, const sim::Card &Gpu, KernelReport &Report) {
  LaunchPlan Plan(Source, Given);
  const TwinRecipe Recipe{.UnitFile = UnitFile,
                          .Symbol = Source.Symbol,
                          .Launch = Plan.Input.Shape,
                          .Arguments = Plan.Input.Arguments};
  std::future<Facts> Reading = Tools.facts(Recipe);
  Subject Control(Tools.sitedTwin(Recipe).get());
  const Facts Known = Reading.get();
  Plan.requireAllFor(Control.Kernel, Known);
  if (Known.MaxThreads && volume(Recipe.Launch.Block) > *Known.MaxThreads)
    throw Error("its launch bounds allow no block of " + toString(Recipe.Launch.Block));
  Plan.describeBuffers(Control.Kernel, Known);
  Control.simulate(Plan.Input, Gpu);

  const Evidence Modelled = evidenceOf(Control, Gpu);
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
  Report.Notes.push_back(Plan.origin());
  addDoubts(Control, Report.Notes);
  const std::vector<Diagnosis> Diagnoses = judge(Known, Modelled);
  auto All = Modeller(Control, Gpu).tryAll(Tools, Recipe, Diagnoses);
  Report.Findings = findingsOf(Diagnoses, All, Modelled);
  Report.Source = costsByLine(Known, Control.Run.Counted);
  const KernelView Kernel(Known, Modelled);
  for (Finding &Found : Report.Findings) {
    pictureWarp(Kernel, Found);
    const Modeller::Attempt *Advised = advisedFor(Found, Diagnoses, All);
    if (!Found.Warp || !Advised)
      continue;
    TwinRecipe Fixed = Recipe;
    Fixed.Rounds = {Advised->Tried->Rewrites};
    try {
      pictureFixedWarp(Kernel, *Advised->Tried, Tools.facts(Fixed).get(), Advised->Launch, Found);
    } catch (const std::exception &) { // The estimate stands without its picture.
    }
  }
}

} // namespace gpuopt
