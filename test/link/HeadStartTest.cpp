/// What was read and compiled while the program ran is not done again.
#include "toolchain/HeadStart.h"

#include "support/Installation.h"
#include "toolchain/Builder.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <thread>

using namespace gpuopt;
using namespace testing;

namespace {

constexpr unsigned ManyCores = 16;

class WhileItRuns : public Test {
protected:
  WhileItRuns() { writeFile(File, "__global__ void lift(float *x) { x[threadIdx.x] += 3; }\n"); }

  /// The project's nvcc notes each call, and then runs Before.
  ScanCommand commandWith(const std::string &Before) {
    const Path Nvcc = Home.path() / "nvcc";
    writeFile(Nvcc, fmt::format("#!/bin/bash\necho called >>{}\n{}\nexec {} \"$@\"\n", Log.string(),
                                Before, findInToolkit("bin/nvcc").value().string()));
    permissions(Nvcc, std::filesystem::perms::owner_all);
    ScanCommand Command = Builds.commandFor(File);
    Command.Program = Nvcc;
    return Command;
  }

  std::string codeOf(const ScanCommand &Command, HeadStart *Early, const Drafts &Texts = {}) {
    return Builder(Builds, Tools, Early).build(Command, Texts, {.Symbol = "_Z4liftPf"}).CodeHash;
  }

  TemporaryFolder Home;
  Path File = canonical(Home.path()) / "app.cu", Log = Home.path() / "calls";
  Compiler Tools;
  Compilations Builds{{}, {}};
};

TEST_F(WhileItRuns, ALoneFileIsCompiledOnce) {
  const ScanCommand Command = commandWith("");
  HeadStart Early({Command}, ManyCores);
  ASSERT_TRUE(Early.scan(Builds.requestOf(Command)));
  for (int Tries = 0; Tries < 600 && !exists(Log); ++Tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  ASSERT_TRUE(exists(Log));
  const std::string Code = codeOf(Command, &Early);
  EXPECT_EQ(readFile(Log), "called\n");
  EXPECT_EQ(Code, codeOf(Command, nullptr));
}

TEST_F(WhileItRuns, AnEditOrOtherFlagsAreNotMistakenForIt) {
  const ScanCommand Command = commandWith("");
  HeadStart Early({Command}, ManyCores);
  const std::string Plain = codeOf(Command, nullptr);
  ScanCommand Flushing = Command;
  Flushing.OwnOptions.emplace_back("--ftz=true");
  EXPECT_NE(codeOf(Flushing, &Early), Plain);
  EXPECT_NE(codeOf(Command, &Early, {{File, "__global__ void lift(float *x) { *x = 1; }\n"}}),
            Plain);
  const ScanRequest Request = Builds.requestOf(Command);
  EXPECT_FALSE(Early.parse(Request, {Request}));
  EXPECT_TRUE(Early.parse(Request, {}));
}

TEST_F(WhileItRuns, ACompilerThatWasInterruptedIsRunAgain) {
  const ScanCommand Command =
      commandWith(fmt::format("[[ $(wc -l <{}) == 1 ]] && kill -TERM $$", Log.string()));
  HeadStart Early({Command}, ManyCores);
  EXPECT_THAT(codeOf(Command, &Early), Not(IsEmpty()));
  EXPECT_EQ(readFile(Log), "called\ncalled\n");
}

TEST_F(WhileItRuns, WorkIsCalledOffWithWhoeverWaitsForIt) {
  const ScanCommand Command = commandWith("exec sleep 100000");
  HeadStart Early({Command}, ManyCores);
  const std::stop_source Stop;
  Stop.request_stop();
  const StopScope Scope(Stop.get_token());
  EXPECT_THROW(codeOf(Command, &Early), Error);
}

TEST_F(WhileItRuns, NothingStartsOnFewCores) {
  const ScanCommand Command = commandWith("");
  HeadStart Early({Command}, 2);
  EXPECT_FALSE(Early.scan(Builds.requestOf(Command)));
  EXPECT_FALSE(exists(Log));
}

} // namespace
