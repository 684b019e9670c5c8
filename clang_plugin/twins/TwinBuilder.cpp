#include "clang_plugin/twins/TwinBuilder.h"

#include "analyzers/Ptx.h"
#include "clang_plugin/counted/Instrumenter.h"
#include "clang_plugin/counted/SiteLines.h"
#include "clang_plugin/facts/FactsOf.h"
#include "clang_plugin/twins/Rewrites.h"
#include "support/Installation.h"
#include "support/Subprocess.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace gpuopt {
namespace {

constexpr Seconds AssemblyLimit{120};

const KernelSource &sourceOf(const UnitHeader &Header, const std::string &Symbol) {
  const auto Found = std::ranges::find(Header.Kernels, Symbol, &KernelSource::Symbol);
  if (Found == Header.Kernels.end())
    throw gpuopt::Error(Header.Source + " has no kernel " + Symbol);
  return *Found;
}

struct Rewritten {
  explicit Rewritten(const TwinRecipe &Recipe)
      : Tools(unpackUnit(readFile(Recipe.UnitFile), Recipe.UnitFile)),
        Kernel(Tools, sourceOf(Tools.header(), Recipe.Symbol)), Bench(Kernel, Recipe) {
    for (const std::vector<Rewrite> &Round : Recipe.Rounds) {
      for (const Rewrite &Each : Round) {
        std::visit([&](const auto &Change) { rewrite(Bench, Change); }, Each);
        Tools.forget(Kernel.function());
      }
      Kernel.flatten();
    }
  }

  Toolchain Tools;
  FlatKernel Kernel;
  Workbench Bench;
};

/// The hardware's limits on a launch, the same on every card.
void checkLaunch(const LaunchShape &Launch) {
  if (volume(Launch.Block) > 1024 || Launch.Block[2] > 64 || Launch.Grid[0] > INT32_MAX ||
      Launch.Grid[1] > UINT16_MAX || Launch.Grid[2] > UINT16_MAX)
    refuse("no GPU launches " + toString(Launch.Grid) + " blocks of " + toString(Launch.Block));
}

/// Without ptxas, the driver compiles the PTX when it loads it.
Path assemble(const std::string &Ptx, const UnitHeader &Header, const Path &Stem, bool WithLines) {
  std::string Source = Stem.string() + ".ptx";
  writeFile(Source, Ptx);
  const std::optional<Path> Assembler = findInToolkit("bin/ptxas");
  if (!Assembler)
    return Source;
  std::string Image = Stem.string() + ".cubin";
  std::vector<std::string> Command{*Assembler,
                                   "-v",
                                   "-O" + std::to_string(std::min(Header.OptLevel, 3U)),
                                   "--gpu-name",
                                   Header.Architecture,
                                   "-o",
                                   Image,
                                   Source};
  if (WithLines)
    Command.emplace_back("-lineinfo");
  if (Header.MaxRegisters)
    Command.push_back("--maxrregcount=" + std::to_string(*Header.MaxRegisters));
  if (!Header.FuseMultiplyAdd)
    Command.emplace_back("--fmad=false");
  Subprocess Run(Command);
  Run.finish(AssemblyLimit);
  writeFile(Stem.string() + ".txt", Run.diagnostics());
  return Image;
}

unsigned widestGlobalAccess(const std::string &Ptx) {
  unsigned Bytes = 0;
  for (const StringRef Line : split(Ptx, '\n'))
    if (Line.contains(".global."))
      for (const PtxInstruction::Memory &Access : PtxInstruction(Line.trim()).accesses())
        Bytes = std::max(Bytes, Access.Bytes);
  return Bytes;
}

std::string hashOfInstructions(StringRef Ptx) {
  std::string Kept;
  for (StringRef Line : split(Ptx, '\n'))
    if (Line = Line.trim(); !Line.starts_with(".loc") && !Line.starts_with("$L__tmp"))
      Kept += Line.split("//").first;
  return hashOf(Kept);
}

/// ptxas takes a minute over a counted twin with thousands of hooks. Where pragmas would make so
/// many, its long outer loops stay rolled, which changes only its count of integer instructions.
void keepOuterLoopsRolled(const FlatKernel &Kernel) {
  constexpr double MostAccesses = 1000;
  constexpr unsigned LongLoop = 16;
  ScalarEvolution &Evolution = Kernel.get<ScalarEvolutionAnalysis>();
  const auto Copies = [&](const Loop &Each) {
    return (hasUnrollTransformation(&Each) & TM_Enable) != 0
               ? std::max(Evolution.getSmallConstantTripCount(&Each), 1U)
               : 1;
  };
  const LoopInfo &Loops = Kernel.get<LoopAnalysis>();
  for (Loop *Outer : Loops.getLoopsInPreorder()) {
    if (Outer->isInnermost() || Copies(*Outer) < LongLoop)
      continue;
    double Accesses = 0;
    for (const BasicBlock *Block : Outer->blocks()) {
      double Own =
          count_if(*Block, [](const Instruction &Step) { return Step.mayReadOrWriteMemory(); });
      for (const Loop *Each = Loops.getLoopFor(Block); Outer->contains(Each);
           Each = Each->getParentLoop())
        Own *= Copies(*Each);
      Accesses += Own;
    }
    if (Accesses > MostAccesses)
      Outer->setLoopAlreadyUnrolled();
  }
}

} // namespace

BuiltTwin buildTwin(const TwinRecipe &Recipe, TwinKind Kind, const Path &Stem) {
  Rewritten Twin(Recipe);
  const LaunchShape &Launch = Twin.Bench.launch();
  checkLaunch(Launch);
  Function &Kernel = Twin.Kernel.function();
  const bool Counted = Kind == TwinKind::Counted;
  if (Counted)
    keepOuterLoopsRolled(Twin.Kernel);
  if (Kind != TwinKind::Timed)
    numberLines(Twin.Kernel);
  else
    useUsersLines(Twin.Kernel);
  std::string Ptx = Twin.Tools.compile(Kernel, [&] {
    if (Kind != TwinKind::Timed)
      restoreSites(Kernel);
    if (Counted)
      prepareForHooks(Kernel, Launch, Recipe.ResidentBlocks);
  });

  if (widestGlobalAccess(Ptx) < Twin.Bench.PromisedBytes)
    refuse("the compiler did not merge the accesses");

  BuiltTwin Built{.Image = {.Symbol = Recipe.Symbol,
                            .Launch = Launch,
                            .Rearranged = Twin.Bench.Rearranged,
                            .Changed = Twin.Bench.Changed},
                  .CodeHash = hashOfInstructions(Ptx)};
  for (const GlobalVariable &Variable : Twin.Tools.module().globals())
    if (Variable.isExternallyInitialized())
      Built.Variables.push_back(Variable.getName().str());
  UnitHeader Options = Twin.Tools.header();
  if (Counted) {
    Ptx = instrument(Ptx, Built.Legend.emplace());
    Options.MaxRegisters.reset();
  }
  // Lines take ptxas a third longer, and stalls are sampled only on the control twin.
  Built.Image.File = assemble(Ptx, Options, Stem, !Counted && Recipe.Rounds.empty());
  return Built;
}

Facts factsAfter(const TwinRecipe &Recipe) { return factsOf(Rewritten(Recipe).Kernel); }

} // namespace gpuopt
