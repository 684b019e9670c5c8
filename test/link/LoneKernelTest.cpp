/// A candidate is compiled without the file's other kernels, where those are what takes long.
#include "toolchain/LoneKernel.h"

#include "support/Cubin.h"
#include "support/Installation.h"
#include "toolchain/Builder.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

using namespace gpuopt;
using namespace testing;

namespace {

TEST(LoneKernel, EmptiesOnlyTheOtherKernelsAndKeepsTheirDirectives) {
  const EmptiedText Made = withoutOtherKernels(R"(__device__ int one() { return 1; }
namespace n { template <int N> __global__ void other(int *kept2) {
#define TWO 2
#pragma unroll
  for (;;) { puts("}"); }
}; }
__global__ void declared(int);
__global__ void kept(int *x) { *x = TWO; }
)",
                                               "kept");
  EXPECT_TRUE(Made.DefinesKept);
  EXPECT_THAT(Made.Text, AllOf(HasSubstr("{ return 1; }"), HasSubstr("{ *x = TWO; }"),
                               ContainsRegex("kept2\\) \\{\n#define TWO 2\n +\n +\n\\}; \\}\n")));
}

TEST(LoneKernel, LeavesAKernelWhoseEndItCannotTell) {
  const std::string Text =
      "__global__ void other(int *x) {\n#if FAST\nif (*x) {\n#else\n{\n#endif\n} }\n"
      "int later() { return 1; }\n";
  EXPECT_EQ(withoutOtherKernels(Text, "kept").Text, Text);
}

class SlowFile : public Test {
protected:
  SlowFile() {
    writeFile(File, Text);
    // The source is the fourth word from the end.
    writeFile(Nvcc, fmt::format("#!/bin/bash\ngrep -qs costly \"${{@: -4:1}}\" && sleep 6\n"
                                "exec {} \"$@\"\n",
                                findInToolkit("bin/nvcc").value().string()));
    permissions(Nvcc, std::filesystem::perms::owner_all);
    Command.Program = Nvcc;
  }

  std::string codeOf(const BuiltTwin &Built, const char *Symbol) {
    return codeHashOf(readFile(Built.Image.File), Symbol);
  }

  const std::string Text = "#define KERNEL(name) __global__ void name(float *x)\n"
                           "__global__ void slow(float *x) { float costly = *x; x[1] = costly; }\n"
                           "__global__ void lift(float *x) { x[threadIdx.x] += 3; }\n"
                           "KERNEL(made) { *x = 0; }\n";
  TemporaryFolder Home;
  Path File = canonical(Home.path()) / "app.cu", Nvcc = Home.path() / "nvcc";
  Compiler Tools;
  Compilations Builds{{}, {}};
  Builder Compilers{Builds, Tools};
  ScanCommand Command = Builds.commandFor(File);
};

TEST_F(SlowFile, AKernelHasTheSameCodeAloneAsAmongTheOthers) {
  const BuiltTwin Whole = Compilers.build(Command, {}, {.Symbol = "_Z4liftPf"});
  Compilers.weighKernels(Command);
  const BuiltTwin Alone =
      Compilers.buildAlone(Command, {{File, Text + "\n"}}, {.Symbol = "_Z4liftPf"});
  EXPECT_EQ(Alone.CodeHash, Whole.CodeHash);
  EXPECT_NE(codeOf(Alone, "_Z4slowPf"), codeOf(Whole, "_Z4slowPf"));
  EXPECT_GE(Compilers.compileTimeOf(Command), Seconds(6));
}

TEST_F(SlowFile, AKernelThatAMacroDefinesIsCompiledWithTheOthers) {
  EXPECT_FALSE(textsOfLoneKernel(Command, {}, "_Z4madePf"));
  EXPECT_TRUE(textsOfLoneKernel(Command, {}, "_Z4liftPf"));
}

} // namespace
