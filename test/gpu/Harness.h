/// Runs a program that was built with the plugin as a user does, on a real GPU.
#pragma once

#include "test/gpu/Project.h"

namespace gpuopt {

/// The program runs once for all the tests of a suite.
template <const std::string_view &ProgramName> class OnGpu : public testing::Test {
protected:
  static constexpr Seconds Limit{300};

  static std::string program() {
    const std::optional<std::string> Prefix = environmentVariable("GPUOPT_PREFIX");
    return (Prefix ? *Prefix + "/test/" : GPUOPT_BINARY_DIR "/test/gpu/") +
           std::string(ProgramName);
  }

  static void SetUpTestSuite() {
    if (whyNoGpu())
      return;
    const std::optional<std::string> Prefix = environmentVariable("GPUOPT_PREFIX");
    const TemporaryFolder Scratch;
    Plain = Subprocess({"env", "GPUOPT=off", program(), ""}).finish(Limit);
    Subprocess Run({"env", "GPUOPT_DIR=" + Scratch.path().string(), "GPUOPT_COUNTERS=off",
                    "LD_LIBRARY_PATH=" + Prefix.value_or(GPUOPT_BINARY_DIR) +
                        "/lib/gpuopt:" + environmentVariable("LD_LIBRARY_PATH").value_or(""),
                    program(), ""});
    Recorded = Run.finish(Limit);
    Summary = Run.diagnostics();
    Results = readJson<Analysis>(Scratch.path() / "report.json");
  }

  void SetUp() override {
    if (const std::optional<Note> Reason = whyNoGpu())
      GTEST_SKIP() << Reason->Message;
  }

  static const KernelReport &kernel(const std::string &Name) { return kernelIn(Results, Name); }

  static std::string describe(const std::string &Name) {
    return toJson(Analysis{.Kernels = {kernel(Name)}});
  }

  static void expectOwnOutput() {
    EXPECT_TRUE(Plain.starts_with("cudaSuccess")) << Plain;
    EXPECT_EQ(Recorded, Plain);
    EXPECT_NE(Summary.find("report.html"), std::string::npos) << Summary;
  }

  static inline std::string Plain, Recorded, Summary;
  static inline Analysis Results;
};

} // namespace gpuopt
