#include "cli/estimate/Estimate.h"

#include "cli/Terminal.h"
#include "cli/estimate/KernelEstimate.h"
#include "engine/Sources.h"
#include "report/Verdicts.h"
#include "rules/Wording.h"
#include "support/Installation.h"
#include "support/Json.h"
#include "support/KernelNames.h"
#include "support/Paths.h"
#include "toolchain/Request.h"
#include "toolchain/UnitFinder.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {
namespace {

/// CUDA 13 compiles for nothing older.
constexpr unsigned OldestCapability = 75;

bool isNvccOption(std::string_view Flag) {
  Flag.remove_prefix(std::min(Flag.find_first_not_of('-'), Flag.size()));
  return std::ranges::any_of(
      std::array{"arch=", "gencode", "generate-code", "gpu-architecture", "use_fast_math", "ftz",
                 "prec-", "fmad", "maxrregcount", "expt-", "extended-lambda", "Xcompiler", "Xptxas",
                 "rdc", "lineinfo", "ccbin"},
      [&](std::string_view Start) { return Flag.starts_with(Start) || Flag == "arch"; });
}

ScanCommand commandFor(const EstimateArguments &Arguments) {
  if (std::error_code Ignored; !std::filesystem::is_regular_file(Arguments.File, Ignored))
    throw Error("there is no file " + Arguments.File.string());
  if (Arguments.Build) {
    for (const ScanCommand &Each : cudaCommandsIn(*Arguments.Build, Arguments.Flags))
      if (realPath(Each.File) == realPath(Arguments.File))
        return Each;
    throw Error(fmt::format("no CUDA command of the database in {} compiles {}",
                            Arguments.Build->string(), Arguments.File.string()));
  }
  const bool Nvcc = Arguments.Compiler.empty() ? std::ranges::any_of(Arguments.Flags, isNvccOption)
                                               : Arguments.Compiler == "nvcc";
  CompileCommand Command{std::filesystem::current_path(),
                         std::filesystem::absolute(Arguments.File).lexically_normal(),
                         {Nvcc ? "nvcc" : "clang++", "-O3"}};
  Command.Arguments.insert(Command.Arguments.end(), Arguments.Flags.begin(), Arguments.Flags.end());
  Command.Arguments.insert(Command.Arguments.end(),
                           {"-x", Nvcc ? "cu" : "cuda", "-c", Command.File});
  const std::optional<ScanCommand> Translated = translate(Command);
  if (!Translated)
    throw Error("with these flags, " + Arguments.File.string() + " is not compiled as CUDA");
  return *Translated;
}

std::vector<KernelSource> chosenKernels(const UnitHeader &Header,
                                        const EstimateArguments &Arguments) {
  std::vector<KernelSource> Chosen;
  std::vector<std::string> Names;
  for (const KernelSource &Each : Header.Kernels) {
    if (std::ranges::count(Header.SystemFiles, Each.Where.File) > 0)
      continue;
    Names.push_back(Each.Name);
    if (isNamed(Each.Name, Arguments.Kernel))
      Chosen.push_back(Each);
  }
  if (Names.empty())
    throw Error(Arguments.File.string() +
                " has no kernel. A template counts once it is instantiated.");
  if (Chosen.empty())
    throw Error(fmt::format("{} has no kernel named '{}'. It has {}", Arguments.File.string(),
                            Arguments.Kernel, listed(Names)));
  return Chosen;
}

void checkNames(const GivenLaunch &Given, const std::vector<KernelSource> &Kernels) {
  std::set<std::string> Numbers;
  for (const KernelSource &Kernel : Kernels)
    for (const KernelArgument &Each : Kernel.Arguments)
      if (Each.Kind != KernelArgument::Pointer)
        Numbers.insert(Each.Name);
  for (const auto &[Name, Value] : Given.Values)
    if (!Numbers.contains(Name))
      throw Error(fmt::format(
          "--arg names '{}', which is no number that the kernel takes{}", Name,
          Numbers.empty() ? "" : ". It takes " + listed({Numbers.begin(), Numbers.end()})));
}

std::vector<Note> notesOn(const sim::Card &Gpu, const ScanCommand &Command) {
  std::vector<std::string> Checked;
  for (const sim::Card &Each : sim::allCards())
    if (Each.Checked)
      Checked.emplace_back(Each.Key);
  std::vector<Note> Notes = Command.Notes;
  Notes.push_back(
      {"modelled", fmt::format("every figure is modelled, by {}'s floating-point rules. No GPU was "
                               "used, so no fix's output was checked on real input.",
                               Command.Compiler == "nvcc" ? "nvcc" : "Clang")});
  Notes.push_back(
      {Gpu.Checked ? "card-checked" : "card-not-checked",
       fmt::format("the model was checked on hardware for {}{}", listed(Checked),
                   Gpu.Checked ? "." : " only. This card's figures are NVIDIA's published ones.")});
  if (Gpu.Capability < OldestCapability)
    Notes.push_back(
        {"other-architecture",
         fmt::format(
             "CUDA 13 cannot compile for sm_{}, so the code and its registers are those for sm_{}.",
             Gpu.Capability, OldestCapability)});
  return Notes;
}

} // namespace

int estimate(const EstimateArguments &Arguments) {
  const sim::Card &Gpu = sim::cardNamed(Arguments.Gpu);
  const GivenLaunch Given(Arguments);
  const ScanCommand Command = commandFor(Arguments);
  Compiler Tools;
  ScanCommand ForCard = Command;
  ForCard.Architectures = {fmt::format("sm_{}", std::max(Gpu.Capability, OldestCapability))};
  ForCard.WithoutPtx.clear();
  const Compilations Builds({ForCard}, {});
  const Path UnitFile = Tools.scan(Builds.requestOf(ForCard)).get();
  const std::vector<KernelSource> Kernels =
      chosenKernels(unpackUnitHeader(readFile(UnitFile), "the unit"), Arguments);
  checkNames(Given, Kernels);

  Analysis Results{.Version = std::string(version()),
                   .Gpu = Gpu.device(),
                   .Peaks = Gpu.ceilings(),
                   .Notes = notesOn(Gpu, Command)};
  std::string Failures;
  for (const KernelSource &Source : Kernels) {
    KernelReport &Report = Results.Kernels.emplace_back(Source.Name, Source.Symbol,
                                                        Source.Where.File, Source.Where.Line);
    try {
      estimateKernel(Tools, Builds, UnitFile, Source, Given, Gpu, Report);
    } catch (const std::exception &Cause) {
      Report.Notes.push_back({"not-estimated", Cause.what()});
      Failures += fmt::format("{}cannot estimate {}: {}",
                              Failures.empty() ? "" : "\ngpuopt: ", Source.Name, Cause.what());
    }
  }
  std::ranges::stable_sort(Results.Kernels, std::greater{}, &KernelReport::TimeUs);
  if (!Results.Kernels.front().TimeUs)
    throw Error(Failures);
  quoteSources(Results);
  addVerdicts(Results);
  show(Results, Arguments.Format, Arguments.Output);
  return 0;
}

} // namespace gpuopt
