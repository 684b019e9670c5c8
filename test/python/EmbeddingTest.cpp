// Runs small programs with a stand-in for CuPy, and carries edits of their kernels back to them.
#include "analyzers/Relaunch.h"
#include "engine/TrafficFindings.h"
#include "report/Verdicts.h"
#include "support/Paths.h"
#include "support/Subprocess.h"
#include "toolchain/Drafts.h"
#include "toolchain/HostEdit.h"
#include "toolchain/Patch.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string Kernel = "extern \"C\" __global__ void scale(float *x, int n) {\n"
                           "  x[threadIdx.x] *= 2;\n"
                           "}\n";
const std::string Made = "k = cp.RawKernel('''" + Kernel + "''', 'scale')\n";

class Embedded : public testing::Test {
protected:
  /// Returns the launches that it made.
  std::string run(const std::string &Program) {
    const std::string Root = GPUOPT_SOURCE_DIR;
    for (const char *Old : {"log", "launches"})
      std::filesystem::remove_all(Here / Old);
    writeFile(Here / "app.py", Program);
    Subprocess({"env", "-C", Here, "GPUOPT_BUILD_LOG=" + (Here / "log").string(),
                "PYTHONPATH=" + Root + "/runtime/python/site:" + Root +
                    "/test/lit/python/Inputs/site-packages",
                "python3", "-B", "app.py"})
        .finish(Seconds(60));
    Subprocess({"python3", "-BES", Root + "/runtime/python/collect", Here / "log"})
        .finish(Seconds(60));
    All = readEmbeddings(Here / "log");
    return readFile(Here / "launches");
  }

  /// The text of the one file that changes, when Old becomes New in the first source.
  std::string edited(const std::string &Old, const std::string &New,
                     const std::vector<LaunchChange> &Changes = {}) {
    const EmbeddedSource &Source = All.Sources.at(0);
    std::string Text = readFile(Source.Copy);
    Text.replace(Text.find(Old), Old.size(), New);
    const KernelSource Scale{
        .Symbol = "scale",
        .Parameters = {{"x", 0}, {"n", 1}},
        .Arguments = {{"x", KernelArgument::Pointer, 0, 8}, {"n", KernelArgument::Integer, 8, 4}}};
    return changesOf(hostEditOf(All, Source, editTo({{Source.Copy, Text}}), {{Scale, Changes}}))
        .at(0)
        .After;
  }

  TemporaryFolder Folder;
  const Path Here = realPath(Folder.path());
  Embeddings All;
};

TEST_F(Embedded, EachKindOfStringGivesTheEditedSourceBack) {
  const std::string New = "*= 3; // \\d'\n  __syncthreads();";
  for (const std::string &Source :
       {"r'''" + Kernel + "'''", "'''\\\n// é\\t\\\\.\n" + Kernel + "'''",
        "'#define UNUSED_HEADER_MACRO 1\\n' + '''" + Kernel + "'''",
        std::string("'extern \"C\" __global__ void scale(float *x, int n) {\\n x[0] *= 2;\\n}'"),
        std::string("'''__global__ void scale(float *x, int n) {\r\n  x[0] *= 2;\r\n}'''"),
        std::string("textwrap.dedent('''\n    __global__ void scale(float *x, int n) {\n\n"
                    "      x[0] *= 2;\n    }\n    ''')")}) {
    run("import cupy as cp, textwrap\né = 0; cp.RawKernel(" + Source +
        ", 'scale')((1,), (1,), (0, 0))\n");
    std::string Expected = readFile(All.Sources.at(0).Copy);
    Expected.replace(Expected.find("*= 2;"), 5, New);
    run(edited("*= 2;", New));
    EXPECT_EQ(readFile(All.Sources.at(0).Copy), Expected) << Source;
  }
}

TEST_F(Embedded, WhatStandsInForTheLaunchesStaysOut) {
  const std::string Program = "import cupy as cp\n" + Made + "k((1,), (1,), (0, 0))\n";
  run(Program);
  std::string Expected = Program;
  Expected.insert(Expected.find("}\n"), "  return;\n");
  EXPECT_EQ(edited("}\n\n\n\n#ifndef", "  return;\n}\n\n#ifndef"), Expected);
}

TEST_F(Embedded, AFileThatTheProgramReadsIsEditedItself) {
  writeFile(Here / "scale.cu", Kernel);
  run("import cupy as cp\ncp.RawKernel(open('scale.cu').read(), 'scale')((1,), (1,), (0, 0))\n");
  EXPECT_EQ(edited("extern", "// \\\nextern"), "// \\\n" + Kernel);
}

TEST_F(Embedded, AFilledInSourceHasItsLinesAndNoEdit) {
  run("import cupy as cp\ncp.RawKernel(f'''\n__global__ void scale(float *x, int n) {{\n"
      "  x[threadIdx.x] *= {1 + 1};\n}}\n''', 'scale')((1,), (1,), (0, 0))\n");
  EXPECT_THAT(All.Sources.at(0).Lines,
              testing::Contains(testing::FieldsAre(4, (Here / "app.py").string(), 4)));
  EXPECT_THAT([&] { edited("*= 2", "*= 3"); }, ThrowsMessage<Error>(HasSubstr("literally")));
}

TEST_F(Embedded, AStringOfTwoSourcesOrOfAChangedFileIsLeftAlone) {
  run("import cupy as cp\ncode = '''" + Kernel +
      "'''\nfor end in '', '//':\n  cp.RawKernel(code + end, 'scale')((1,), (1,), (0, 0))\n");
  EXPECT_THAT([&] { edited("*= 2", "*= 3"); }, ThrowsMessage<Error>(HasSubstr("another source")));
  run("import cupy as cp\n" + Made + "k((1,), (1,), (0, 0))\n");
  writeFile(Here / "app.py", "\n" + readFile(Here / "app.py"));
  EXPECT_THAT([&] { edited("*= 2", "*= 3"); }, ThrowsMessage<Error>(HasSubstr("has changed")));
}

TEST_F(Embedded, PythonMakesTheLaunchesThatWereTimed) {
  using namespace term;
  LaunchChange Wider, Longer;
  Wider.Grid = {grid(1), binary(LaunchTerm::DivideUp, times(grid(0), block(0)), number(48)),
                grid(2)};
  Wider.Block[0] = number(48);
  Longer.SharedBytes = binary(LaunchTerm::Add, Longer.SharedBytes, times(block(0), number(4)));
  const LaunchTerm Count{LaunchTerm::Argument, 8, 4};
  Longer.Arguments = {{"n", 8, 4, binary(LaunchTerm::Subtract, Count, grid(1))},
                      {"blocks", 12, 4, binary(LaunchTerm::Min, grid(1), Count)}};
  run("import cupy as cp\n" + Made +
      "def launch(n):\n"
      "  grid = ((n + 63) // 64, 2)\n"
      "  args = (None, n)\n"
      "  k(grid, (64,), args)\n"
      "  k((n // 100 + 1,), block=(100, 2), args=(None, cp.int32(n - 1),), shared_mem=n,)\n"
      "launch(1000)\n");
  EXPECT_EQ(run(edited("*= 2", "*= 3", {Wider, Longer})), "(2, 22) (48,) [978, 22] 192\n"
                                                          "(1, 23) (48, 2) [976, 23] 1192\n");
}

TEST_F(Embedded, ALaunchThatMayBeUnseenIsRefused) {
  for (const auto &[More, Why] : std::map<std::string, std::string>{
           {"table = [k]", "app.py:7 passes it on"},
           {"k(*[(1,), (1,), ()])", "its grid is not a tuple"},
           {"g = (1,)\ng = (2,)\nk(g, (1,), ())", "its grid is not a tuple"},
           {"k((next(iter([1])),), (1,), ())", "calls a function"},
           {"k = None", "is given other values"},
           {"open('other.py', 'w').write('from app import k')", "other.py may launch it too"}}) {
    std::filesystem::remove(Here / "other.py");
    run("import cupy as cp\n" + Made + "k((1,), (1,), (0, 0))\n" + More + "\n");
    EXPECT_THAT(launchObstacle(All.Sources.at(0), "scale"), HasSubstr(Why));
  }
  LaunchChange Other;
  Other.Block[0] = term::number(2);
  EXPECT_THAT([&] { edited("*= 2", "*= 3", {Other}); },
              ThrowsMessage<Error>(HasSubstr("launch would have to change")));
  EXPECT_THAT(edited("*= 2", "*= 3"), HasSubstr("*= 3"));
}

TEST(Traffic, OnlyALineThatWastesMuchIsAFinding) {
  KernelReport Report{.Launches = 1, .Replay = ReplayCheck{}, .Roof = Roofline{"l2", 0.9}};
  addTraffic({{{"app.py", 3}, 500, 400},
              {{"app.py", 4}, 3200, 400},
              {{"app.py", 5}, 32, 4},
              {{"app.py", 6}, 0, 0, 64, 2},
              {{}, 900, 100}},
             Report);
  ASSERT_EQ(Report.Findings.size(), 2);
  EXPECT_EQ(Report.Findings[0].Where.Line, 4);
  EXPECT_THAT(Report.Findings[0].Message, HasSubstr("8.0 times the sectors"));
  EXPECT_EQ(Report.Findings[1].Rule, "bank-conflict");
  EXPECT_EQ(Report.File, "app.py");
  EXPECT_EQ(Report.Source.size(), 4);
  Analysis Results{.Gpu = Device{}, .Kernels = {Report}};
  addVerdicts(Results);
  EXPECT_EQ(Results.Kernels[0].Verdict, KernelVerdict::RoomLeft);
  EXPECT_THAT(Results.Kernels[0].VerdictText, HasSubstr("line 4"));
}

} // namespace
} // namespace gpuopt
