/// Finds units and builds their twins, where that takes more than one file or the usual bounds.
#include "toolchain/Rebuild.h"
#include "toolchain/UnitFinder.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

using namespace gpuopt;
using namespace testing;

namespace {

void writeRelocatableProject(const TemporaryFolder &Home, const std::string &Compile) {
  const std::map<std::string, std::string> Files{
      {"main.cu", "__device__ float bend(float);\n"
                  "__global__ void apply(float *x) { x[threadIdx.x] = bend(x[threadIdx.x]); }\n"},
      {"curve.cu", "extern __device__ float gain;\n"
                   "__device__ float bend(float v) { return sqrtf(v) * gain; }\n"},
      {"data.cu", "__device__ float gain = 2;\n"},
      {"other-program.cu", "__device__ float gain = 3;\n"}};
  std::string Entries;
  for (const auto &[Name, Text] : Files) {
    writeFile(Home.path() / Name, Text);
    Entries += fmt::format(R"({}{{"directory": "{}", "file": "{}", "command": "{} {}"}})",
                           Entries.empty() ? "" : ",", Home.path().string(), Name, Compile, Name);
  }
  writeFile(Home.path() / "compile_commands.json", "[" + Entries + "]");
}

TEST(RelocatableCode, AnEditedFileIsLinkedAgain) {
  for (const char *Compile :
       {"nvcc -arch=sm_90 -dc", "clang++ --cuda-gpu-arch=sm_90 -O3 -fgpu-rdc -c"}) {
    const TemporaryFolder Home;
    writeRelocatableProject(Home, Compile);
    Compiler Tools;
    const Compilations Builds(cudaCommandsIn(Home.path()), {});
    Rebuild Edited(Builds.commandFor(Home.path() / "main.cu"), Builds, Tools);
    EXPECT_THAT(Edited.symbols(), ElementsAre("_Z5applyPf")) << Compile;
    EXPECT_THAT(Edited.image("_Z5applyPf", {}, {}).Variables, ElementsAre("gain")) << Compile;
  }
}

TEST(RelocatableCode, ATwinGetsFunctionsAndVariablesFromOtherFiles) {
  const TemporaryFolder Home;
  writeRelocatableProject(Home, "nvcc -dc");
  Compiler Tools;
  std::vector<Note> Notes;
  const std::vector<KernelOrigin> Origins =
      UnitFinder({}, Home.path(), Tools)
          .find({.Symbol = "_Z5applyPf", .Gpu = {.Capability = 90}}, Notes);
  ASSERT_THAT(Origins, SizeIs(1));
  EXPECT_THAT(Notes, IsEmpty());
  const BuiltTwin Twin = Tools.twin({Origins[0].UnitFile, "_Z5applyPf"}).get();
  EXPECT_THAT(Twin.Variables, ElementsAre("gain"));
  EXPECT_THAT(readFile(Path(Twin.Image.File).replace_extension(".ptx")),
              AllOf(HasSubstr("call"), HasSubstr("sqrt.rn"), Not(HasSubstr(".extern .func"))));
}

TEST(CooperativeLaunch, ItsCountedTwinLeavesRoomForAllBlocks) {
  const TemporaryFolder Home;
  writeFile(Home.path() / "sum.cu",
            "__global__ void sum(double *x, int n) {\n"
            "  double s[16] = {};\n"
            "  for (int i = threadIdx.x; i < n; i += 1024)\n"
            "    for (int k = 0; k < 16; ++k) s[k] += x[i + k * n];\n"
            "  for (int k = 0; k < 16; ++k) x[threadIdx.x + k * n] = s[k];\n"
            "}\n");
  Compiler Tools;
  const Path Unit =
      Tools
          .scan({.Directory = Home.path(),
                 .Flags = {"-O3"},
                 .Build = {.Source = Home.path() / "sum.cu", .Architecture = "sm_90"}})
          .get();
  const auto Registers = [&](std::optional<unsigned> Blocks) {
    const BuiltTwin Twin = Tools
                               .countedTwin({.UnitFile = Unit,
                                             .Symbol = "_Z3sumPdi",
                                             .Launch = {.Block = {1024, 1, 1}},
                                             .ResidentBlocks = Blocks})
                               .get();
    const std::string Log = readFile(Path(Twin.Image.File).replace_extension(".txt"));
    return std::stoi(Log.substr(Log.find("Used ") + 5));
  };
  // A multiprocessor has 65536 registers.
  EXPECT_GT(Registers(std::nullopt), 32);
  EXPECT_LE(Registers(2), 32);
}

TEST(EmbeddedUnit, OneThatHasChangedIsNotUsed) {
  const TemporaryFolder Home;
  const Path File = Home.path() / "0123456789abcdef.unit";
  writeFile(File, packUnit({{.Architecture = "sm_90", .Kernels = {{.Symbol = "k"}}}, "code"}));
  Compiler Tools;
  std::vector<Note> Notes;
  EXPECT_THAT(UnitFinder({File}, std::nullopt, Tools)
                  .find({.Symbol = "k", .Gpu = {.Capability = 90}}, Notes),
              IsEmpty());
  EXPECT_THAT(Notes, Contains(Field(&Note::Code, "damaged-unit")));
}

} // namespace
