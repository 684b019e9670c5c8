// try-fixes FILE RULE [--ptx] [--nvcc] KERNEL:GRID:BLOCK[:INTEGER,...]...
//
// Judges each kernel for a made-up launch, and builds and assembles the twin of each of the rule's
// fixes. The "rule" `counts` builds the counted twin, and `search` those of the launch search. The
// integers fill the kernel's integer parameters in order, and each pointer gets 64 MB.
#include "rules/LaunchShapes.h"
#include "rules/Rules.h"
#include "toolchain/Compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <sstream>

using namespace gpuopt;

static std::vector<std::string> split(const std::string &Text, char Mark) {
  std::vector<std::string> Parts;
  std::istringstream Stream(Text);
  for (std::string Part; std::getline(Stream, Part, Mark);)
    Parts.push_back(Part);
  return Parts;
}

static Dim3 shapeOf(const std::string &Text) {
  Dim3 Shape{1, 1, 1};
  std::ranges::transform(split(Text, 'x'), Shape.begin(),
                         [](auto &Size) { return std::stoul(Size); });
  return Shape;
}

static Evidence madeUpLaunch(Facts Known, const std::vector<std::string> &Words) {
  Evidence Launch{.Gpu = {.Capability = 90,
                          .Multiprocessors = 132,
                          .ThreadsPerMultiprocessor = 2048,
                          .BlocksPerMultiprocessor = 32,
                          .RegistersPerMultiprocessor = 65536,
                          .SharedBytesPerMultiprocessor = 233472,
                          .ReservedSharedBytesPerBlock = 1024},
                  .Input = {.Launch = {shapeOf(Words.at(1)), shapeOf(Words.at(2))}},
                  .Uses = {.Registers = 32, .LocalBytes = 32},
                  .TimeUs = 100};
  Capsule &Input = Launch.Input;
  Input.Arguments.resize(256);
  for (const Buffer &Each : Known.Buffers) {
    if (Each.In == Space::Shared && !Each.Bytes)
      Input.Launch.DynamicSharedBytes = 8192;
    if (Each.ArgumentOffset) {
      const Region &Memory = Input.Regions.emplace_back((Input.Regions.size() + 1) << 32, 64 << 20);
      std::memcpy(&Input.Arguments.at(*Each.ArgumentOffset), &Memory.Address,
                  sizeof Memory.Address);
    }
  }
  std::ranges::sort(Known.Integers, {}, &IntegerArgument::Offset);
  const std::vector<std::string> Values = split(Words.size() > 3 ? Words[3] : "", ',');
  for (size_t Index = 0; Index < std::min(Values.size(), Known.Integers.size()); ++Index) {
    const int64_t Value = std::stoll(Values[Index]);
    std::memcpy(&Input.Arguments.at(Known.Integers[Index].Offset), &Value,
                Known.Integers[Index].Bits / 8);
  }
  return Launch;
}

static void tryFix(Compiler &Tools, TwinRecipe Recipe, const Fix &Change, bool ShowPtx) {
  fmt::print("  fix: {}\n", Change.Advice);
  Recipe.Rounds = {Change.Rewrites};
  try {
    const TwinImage Image = Tools.twin(Recipe).get().Image;
    fmt::print("    grid {} block {} shared {}\n", toString(Image.Launch.Grid),
               toString(Image.Launch.Block), Image.Launch.DynamicSharedBytes);
    for (const Rearrangement &Each : Image.Rearranged)
      fmt::print("    transposes {}x{} of {} bytes\n", Each.Rows, Each.Columns, Each.ElementBytes);
    for (const ArgumentValue &Each : Image.Changed)
      fmt::print("    passes {} at byte {}\n", Each.Bits, Each.Offset);
    if (ShowPtx)
      fmt::print("{}", readFile(Path(Image.File).replace_extension(".ptx")));
  } catch (const Error &Cause) {
    fmt::print("    failed: {}\n", Cause.what());
  }
}

static void showLegend(const ProbeLegend &Legend) {
  OperationMix Sum;
  for (const Stretch &Each : Legend.Stretches)
    for (const auto Kind :
         {&OperationMix::Fp16, &OperationMix::Fp32, &OperationMix::Fp64, &OperationMix::Tensor})
      Sum.*Kind += Each.Operations.*Kind;
  fmt::print("  counted: fp16 {} fp32 {} fp64 {} tensor {};", Sum.Fp16, Sum.Fp32, Sum.Fp64,
             Sum.Tensor);
  for (const HookedAccess &Each : Legend.Accesses)
    fmt::print(" {}-{}-{}{}", nameOf(Each.In), nameOf(Each.Kind), Each.Bytes, Each.Id ? "" : "?");
  for (const std::string &Name : Legend.Uncounted)
    fmt::print(" uncounted-{}", Name);
  fmt::print("\n");
}

int main(int Count, char **Words) try {
  if (Count < 3)
    throw Error("usage: try-fixes FILE RULE [--ptx] [--nvcc] KERNEL:GRID:BLOCK[:INTEGER,...]...");
  std::vector<std::string> Launches(Words + 3, Words + Count);
  const bool ShowPtx = std::erase(Launches, "--ptx") > 0;
  const char *Reading = std::erase(Launches, "--nvcc") > 0 ? "nvcc" : "clang";
  const std::string Rule = Words[2];
  Compiler Tools;
  const Path UnitFile =
      Tools
          .scan({.Directory = ".",
                 .Flags = {"-O3", "-std=c++17"},
                 .Build = {.Source = Words[1], .Compiler = Reading, .Architecture = "sm_90"}})
          .get();
  const UnitHeader Header = unpackUnitHeader(readFile(UnitFile), "the unit");
  for (const std::string &Launch : Launches) {
    const std::vector<std::string> Parts = split(Launch, ':');
    const auto Source = std::ranges::find(Header.Kernels, Parts.at(0), &KernelSource::Name);
    if (Source == Header.Kernels.end())
      throw Error("there is no kernel " + Parts[0]);
    TwinRecipe Recipe{.UnitFile = UnitFile, .Symbol = Source->Symbol};
    const Facts Known = Tools.facts(Recipe).get();
    const Evidence Measured = madeUpLaunch(Known, Parts);
    Recipe.Launch = Measured.Input.Launch;
    Recipe.Arguments = Measured.Input.Arguments;
    fmt::print("kernel {}\n", Source->Name);
    if (Rule == "counts")
      showLegend(Tools.countedTwin(Recipe).get().Legend.value());
    if (Rule == "search")
      for (const Fix &Change : launchesToSearch(KernelView(Known, Measured)))
        tryFix(Tools, Recipe, Change, ShowPtx);
    for (const Diagnosis &Each : judge(Known, Measured)) {
      if (Each.Found.Rule != Rule)
        continue;
      fmt::print("finding {} line {}: {}\n", Each.Found.Rule, Each.Found.Where.Line,
                 Each.Found.Message);
      if (Each.Fixes.empty())
        fmt::print("  advice: {}\n", Each.Found.Advice);
      for (const Fix &Change : Each.Fixes)
        tryFix(Tools, Recipe, Change, ShowPtx);
    }
  }
  return 0;
} catch (const std::exception &Cause) {
  fmt::print(stderr, "{}\n", Cause.what());
  return 1;
}
