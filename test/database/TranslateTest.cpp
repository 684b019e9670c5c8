#include "toolchain/Translate.h"
#include "support/Installation.h"
#include "support/Subprocess.h"
#include "toolchain/NvccOptions.h"
#include "toolchain/Request.h"
#include "toolchain/Words.h"

#include <gmock/gmock.h>

#include <sstream>

namespace gpuopt {
namespace {
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

std::optional<ScanCommand> tryCommand(std::string_view Line, const Path &File = "a.cu",
                                      const Path &Directory = "/b") {
  return translate({Directory, File, splitWords(Line, Quoting::Shell)});
}

ScanCommand nvcc(const std::string &Options, const Path &Directory = "/b") {
  return tryCommand("nvcc -c a.cu " + Options, "a.cu", Directory).value();
}

/// The flags on one line, without the macros that depend on the installed toolkit.
std::string flagsOf(const ScanCommand &Command) {
  std::string Line;
  for (const std::string &Flag : Command.Flags)
    if (Flag != "-D__NVCC__" && !Flag.starts_with("-D__CUDACC_VER") &&
        !Flag.starts_with("-D__CUDA_ARCH_LIST"))
      Line += (Line.empty() ? "" : " ") + Flag;
  return Line;
}

Words codesOf(const ScanCommand &Command) {
  Words Codes;
  for (const Note &Remark : Command.Notes)
    Codes.push_back(Remark.Code);
  return Codes;
}

TEST(Nvcc, TranslatesWhatCMakeWrites) {
  const ScanCommand Command = nvcc(
      "-forward-unknown-to-host-compiler -DN=4 -I/s/include -isystem=/opt/x -O2 -DNDEBUG "
      "'--generate-code=arch=compute_90,code=[compute_90,sm_90]' -Xcompiler=-fPIC -Wall -lineinfo "
      "-Werror all-warnings -std=c++20 -MD -MT a.o -MF a.o.d -x cu -rdc=true -o a.o");
  EXPECT_EQ(flagsOf(Command),
            "-DN=4 -I/s/include -isystem /opt/x -DNDEBUG -std=c++20 -O3 -fgpu-rdc");
  EXPECT_THAT(Command.Architectures, ElementsAre("sm_90"));
  EXPECT_THAT(Command.Notes, IsEmpty());
  EXPECT_EQ(Command.Compiler, "nvcc");
  EXPECT_EQ(Command.File, "/b/a.cu");
}

TEST(Nvcc, LeavesLinkTimeOptimisationOutOfItsOwnBuilds) {
  for (const std::string Option : {"-dlto", "-lto"})
    EXPECT_THAT(nvcc("-arch=sm_90 -dc " + Option).OwnOptions, ElementsAre("--device-c")) << Option;
}

TEST(Nvcc, KeepsTheValueOfAnOptionThatItDoesNotKnow) {
  EXPECT_THAT(
      nvcc("-forward-unknown-to-host-compiler --from-the-future 3 -Wall other.o -pipe").OwnOptions,
      testing::IsSupersetOf({"--from-the-future", "3", "-Wall", "-pipe"}));
  EXPECT_THAT(nvcc("-forward-unknown-to-host-compiler -Wall other.o -pipe").OwnOptions,
              testing::Each(testing::StartsWith("-")));
}

TEST(Nvcc, TakesEverySpellingOfAValue) {
  for (const char *Options : {"-Ix -Iy", "-I x -I y", "-I=x,y", "-Ix,y", "--include-path x,y",
                              "--include-path=x --include-path y", "'-I\"x\",y'"})
    EXPECT_EQ(flagsOf(nvcc(Options)), "-I/b/x -I/b/y -std=c++17 -O3") << Options;
}

TEST(Nvcc, SplitsListsOfMacrosAsNvccDoes) {
  EXPECT_EQ(flagsOf(nvcc(R"(-DA=1,B=2 '-DC=f(1\,2)' '-DS="a,b"' -UA --pre-include pre.h)")),
            R"(-DA=1 -DB=2 -DC=f(1,2) -DS="a,b" -UA -include pre.h -std=c++17 -O3)");
}

TEST(Nvcc, KeepsOnlyTheHostOptionsThatDeviceCodeSees) {
  const ScanCommand Command =
      nvcc("-Xcompiler '-DA -Werror,-I,inc' -Xcompiler=-funsigned-char,-O0,-ffast-math -DB");
  EXPECT_EQ(flagsOf(Command), "-DA -I/b/inc -funsigned-char -DB -std=c++17 -O3");
  EXPECT_FALSE(Command.FastMath);
}

TEST(Nvcc, ReadsArchitectures) {
  const ScanCommand Command = nvcc("-gencode arch=compute_90a,code=sm_90a -arch sm_80 "
                                   R"(-gencode='code="sm_80,sm_86",arch=compute_80')");
  EXPECT_THAT(Command.Architectures, ElementsAre("sm_90a", "sm_80"));
  EXPECT_THAT(Command.Flags, Contains("-D__CUDA_ARCH_LIST__=800,900"));
  EXPECT_THAT(nvcc("-arch=native").Architectures, IsEmpty());
  EXPECT_THAT(nvcc("").Architectures, IsEmpty());
}

TEST(Nvcc, FindsTheCodeThatACardRuns) {
  const auto Ran = [](const std::string &Options, unsigned Capability) {
    const ScanCommand Command = nvcc(Options);
    const std::string Target = architectureFor(Command, Capability);
    return virtualArchitecture(Command, Target) + " as " + Target;
  };
  const std::string Both =
      "-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90,code=compute_90";
  EXPECT_THAT(Ran("", 90), testing::AnyOf("sm_75 as sm_90", "sm_52 as sm_90"));
  EXPECT_EQ(Ran("-arch=native", 90), "sm_90 as sm_90");
  EXPECT_EQ(Ran("-arch=sm_80", 86), "sm_80 as sm_80");
  EXPECT_EQ(Ran(Both, 90), "sm_90a as sm_90a");
  EXPECT_EQ(Ran(Both, 100), "sm_90 as sm_100");
  EXPECT_EQ(Ran("-arch=sm_100f", 103), "sm_100f as sm_103f");
  EXPECT_EQ(Ran("-arch=sm_80 -gencode arch=compute_89,code=sm_89", 90), "sm_80 as sm_90");
}

TEST(Nvcc, ShowsTheScannerTheMacrosOfThatCode) {
  EXPECT_THAT(requestFor(nvcc("-arch=sm_80"), "sm_90").Flags, Contains("-D__CUDA_ARCH__=800"));
  EXPECT_THAT(requestFor(nvcc("-arch=sm_90a"), "sm_90a").Flags,
              Contains("-D__CUDA_ARCH_SPECIFIC__=900"));
  EXPECT_EQ(requestFor(nvcc("-arch=sm_100f"), "sm_103f").Build.Architecture, "sm_103a");
}

TEST(Nvcc, IsKnownByItsOptionsWhereKokkosLeavesTheHostCompilersName) {
  for (const std::string Name : {"/usr/bin/g++", "mpicxx"}) {
    const auto Command = tryCommand(
        Name + " -DKOKKOS_DEPENDENCE -extended-lambda -arch=sm_90 -fPIC -c a.cpp", "a.cpp");
    EXPECT_EQ(Command.value().Compiler, "nvcc");
    EXPECT_THAT(Command->Architectures, ElementsAre("sm_90"));
    EXPECT_THAT(Command->Notes, IsEmpty());
    EXPECT_FALSE(tryCommand(Name + " -march=native -c a.cpp", "a.cpp"));
  }
}

TEST(Nvcc, LetsExplicitFloatingPointOptionsWinOverFastMath) {
  const auto Rules = [](const ScanCommand &C) {
    return std::array{C.FastMath, C.FlushDenormals, C.PreciseDivision, C.PreciseSqrt,
                      C.FuseMultiplyAdd};
  };
  EXPECT_THAT(Rules(nvcc("")), ElementsAre(false, false, true, true, true));
  EXPECT_THAT(Rules(nvcc("-use_fast_math")), ElementsAre(true, true, false, false, true));
  EXPECT_THAT(Rules(nvcc("-ftz=false --prec-div true --use_fast_math -fmad=false")),
              ElementsAre(true, false, true, false, false));
}

TEST(Nvcc, OptimisesUnlessDebuggingTheDevice) {
  EXPECT_THAT(nvcc("-g -O0").Flags, Contains("-O3"));
  EXPECT_THAT(nvcc("-G -O3").Flags, Contains("-O0"));
  EXPECT_THAT(nvcc("-G -dopt on").Flags, Contains("-O3"));
  EXPECT_TRUE(nvcc("-G").DeviceDebug);
}

TEST(Nvcc, FindsTheRegisterLimit) {
  EXPECT_EQ(nvcc("-Xptxas -v,-maxrregcount=40").MaxRegisters, 40U);
  EXPECT_EQ(nvcc("-Xptxas '--maxrregcount 48'").MaxRegisters, 48U);
  EXPECT_EQ(nvcc("-maxrregcount 32 -Xptxas=-maxrregcount=40").MaxRegisters, 32U);
  EXPECT_EQ(nvcc("-maxrregcount=0").MaxRegisters, std::nullopt);
}

TEST(Nvcc, NotesWhatItCannotFollow) {
  const std::pair<const char *, const char *> Cases[] = {
      {"--from-the-future=3", "unknown-option"},
      {"-forward-unknown-to-host-compiler --from-the-future", "unknown-option"},
      {"-march=native", "unknown-option"},
      {"-restrict", "option-not-applied"},
      {"-Xptxas -dlcm=cg", "option-not-applied"},
      {"-arch=gfx90a", "bad-option"},
      {"-ftz=maybe", "bad-option"},
      {"-maxrregcount=many", "bad-option"},
      {"-Xcompiler \"'\"", "bad-option"},
      {"-I", "bad-option"},
      {"--options-file absent.rsp", "unreadable-options-file"}};
  for (const auto &[Options, Code] : Cases) {
    EXPECT_THAT(codesOf(nvcc(Options)), ElementsAre(Code)) << Options;
    EXPECT_EQ(flagsOf(nvcc(Options)), "-std=c++17 -O3") << Options;
  }
}

TEST(Nvcc, ReadsNestedOptionsFilesInOrder) {
  const TemporaryFolder Build;
  writeFile(Build.path() / "a.rsp", "\xEF\xBB\xBF-I\"/it's here\"\r\n-optf inner.rsp -DC\r\n");
  writeFile(Build.path() / "inner.rsp", "-DB");
  writeFile(Build.path() / "b.rsp", "-DD");
  EXPECT_EQ(flagsOf(nvcc("--options-file a.rsp,b.rsp -DE @inner.rsp", Build.path())),
            "-I/it's here -DB -DC -DD -DE -DB -std=c++17 -O3");
  writeFile(Build.path() / "loop.rsp", "-optf loop.rsp -optf loop.rsp");
  EXPECT_THAT(codesOf(nvcc("-optf loop.rsp", Build.path())),
              ElementsAre("unreadable-options-file"));
}

TEST(Nvcc, TakesTheVersionFromItsOwnToolkit) {
  for (const char *Layout : {"", "/targets/x86_64-linux"}) {
    const TemporaryFolder Root;
    const Path Toolkit = std::filesystem::canonical(Root.path()).string() + Layout;
    for (const Path &Folder :
         {Root.path() / "bin", Toolkit / "include", Toolkit / "nvvm/libdevice"})
      makeFolders(Folder);
    writeFile(Root.path() / "bin/nvcc", "");
    writeFile(Toolkit / "include/cuda.h", "#define CUDA_VERSION 12060\n");
    const ScanCommand Command = tryCommand("bin/nvcc a.cu", "a.cu", Root.path()).value();
    EXPECT_EQ(Command.Toolkit, Toolkit);
    EXPECT_THAT(Command.Flags, testing::IsSupersetOf({"-D__NVCC__", "-D__CUDACC_VER_MAJOR__=12",
                                                      "-D__CUDACC_VER_MINOR__=6"}));
  }
}

TEST(Nvcc, KnowsEveryOptionOfTheInstalledCompiler) {
  const std::optional<Path> Nvcc = findInToolkit("bin/nvcc");
  if (!Nvcc)
    GTEST_SKIP() << "no nvcc is installed";
  if (Subprocess({*Nvcc, "--version"}).finish(Seconds(60)).find("release 13.0") ==
      std::string::npos)
    GTEST_SKIP() << "the table is that of CUDA 13.0";
  std::istringstream Help(Subprocess({*Nvcc, "--help"}).finish(Seconds(60)));
  unsigned Seen = 0;
  for (std::string Line; std::getline(Help, Line);) {
    if (!Line.starts_with("--"))
      continue;
    const Words Parts = splitWords(Line, Quoting::Nvcc);
    const std::optional<NvccMatch> Match = matchNvccOption(Parts.front());
    ASSERT_TRUE(Match) << Line;
    // The help leaves out the file that -MF takes.
    EXPECT_EQ(Match->Option->Argument != Takes::Nothing,
              Parts.size() > 2 || Parts.back() == "(-MF)")
        << Line;
    ++Seen;
  }
  EXPECT_GT(Seen, 100U);
}

TEST(Translate, LooksPastLaunchers) {
  for (const char *Start : {"ccache nvcc", "/usr/bin/sccache /opt/cuda-12.6/bin/nvcc",
                            "env -u X CC=/usr/bin/clang ccache nvcc", "cmake -E env A=1 nvcc"})
    EXPECT_EQ(flagsOf(tryCommand(Start + std::string(" -DA a.cu && nvcc -M -DB a.cu")).value()),
              "-DA -std=c++17 -O3")
        << Start;
  EXPECT_TRUE(tryCommand("env 'NVCC_APPEND_FLAGS=-DA -G' nvcc a.cu").value().DeviceDebug);
}

TEST(Translate, TakesOnlyCommandsThatCompileCuda) {
  for (const char *Line :
       {"", "gcc -E -x c++ a.cu", "clang++ -E -x c++ a.cu", "clang++ -x hip a.cu",
        "nvcc -x c++ a.cu", "nvcc -M a.cu", "g++ -o nvcc a.cu"})
    EXPECT_FALSE(tryCommand(Line)) << Line;
  for (const char *Line : {"nvcc -c a.cpp", "clang++ -c a.cpp @a.modmap"})
    EXPECT_FALSE(tryCommand(Line, "a.cpp")) << Line;
  for (const char *Line : {"nvcc -x cu a.cpp", "nvcc a.cpp --x=cu", "clang++-22 -xcuda a.cpp",
                           "nvcc_wrapper a.cpp", "c++ -x cuda --cuda-gpu-arch=sm_90 a.cpp"})
    EXPECT_TRUE(tryCommand(Line, "a.cpp")) << Line;
}

TEST(Clang, KnowsBothSpellingsOfRelocatableCode) {
  for (const std::string Option : {"-fgpu-rdc", "-fcuda-rdc"})
    EXPECT_TRUE(isRelocatable(tryCommand("clang++ -c a.cu " + Option).value())) << Option;
}

TEST(Clang, PassesItsOwnFlagsThrough) {
  const ScanCommand Command =
      tryCommand("clang++-22 -DA=1,2 -I inc -isystem../sys -O2 -g -std=gnu++20 -Werror -Wall "
                 "--cuda-gpu-arch=sm_80 --offload-arch=sm_90,sm_80 --cuda-path=/absent -fgpu-rdc "
                 "-fplugin=gpuopt -Xclang -load -Xclang x.so -mllvm -inline-threshold=9 "
                 "-target x86_64-linux-gnu -Xcuda-ptxas -maxrregcount=64 -Xarch_host -DH "
                 "-Xarch_device -ffp-contract=off -MD -MT a.o -MF a.d -o a.o -x cuda -c /b/a.cu")
          .value();
  EXPECT_EQ(flagsOf(Command),
            "-DA=1,2 -I/b/inc -isystem /sys -O2 -std=gnu++20 -Wall -fgpu-rdc -mllvm "
            "-inline-threshold=9 -target x86_64-linux-gnu -ffp-contract=off");
  EXPECT_THAT(Command.Architectures, ElementsAre("sm_80", "sm_90"));
  EXPECT_EQ(Command.Compiler, "clang");
  EXPECT_EQ(Command.MaxRegisters, 64U);
  EXPECT_FALSE(Command.FuseMultiplyAdd);
  EXPECT_FALSE(Command.Toolkit);
}

} // namespace
} // namespace gpuopt
