#include "report/Verdicts.h"
#include "report/Views.h"
#include "test/report/Samples.h"

#include <gmock/gmock.h>

#include <regex>

namespace gpuopt {
namespace {
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string text(const Analysis &Results) { return textReport(Results, Colour::Off); }
std::string summary(const Analysis &Results) { return summaryReport(Results, Colour::Off); }

TEST(TextView, ShowsAFixAsClangWould) {
  EXPECT_THAT(text(measuredSample()), HasSubstr(R"(
add.cu:7:20: warning: each warp reads 32 sectors where 4 would do [uncoalesced-access]
    7 |  out[x * n + y] = (left[x * n + y] + right[x * n + y]);
      |                    ^~~~
  fix         let threadIdx.x choose the column
  gain        2.00x on add (1.98x to 2.02x, timed, outputs identical)
              1.67x on the time in all kernels
  no edit     this run wrote none, so the fix has to be made by hand
  also mends  add.cu:9:3
  also tried  load four floats at once: 1.20x (1.19x to 1.21x, timed, outputs identical)
  also tried  transpose the input: the twin's output differed
)"));
}

TEST(TextView, RanksByTheWholeProgramsGain) {
  Analysis Results = measuredSample();
  std::swap(Results.Kernels[0], Results.Kernels[1]);
  const std::string Report = text(Results);
  size_t Position = 0;
  for (const char *Next :
       {"2 fixes are worth making, for 2.16x", "[uncoalesced-access]", "[redundant-access]",
        "assumes     in and out never overlap", "not worth fixing", "[double-promotion]",
        "largest error 2.4e-07", "without a figure", "[bank-conflict]", "== Kernels", "== Card",
        "[no-counter-permission]"}) {
    Position = Report.find(Next, Position);
    ASSERT_NE(Position, std::string::npos) << Next << " is out of order in\n" << Report;
  }
}

TEST(TextView, ShowsEditsWithTheirRisk) {
  EXPECT_THAT(text(fullSample()), HasSubstr(R"(
  edit        --- a/add.cu
              +++ b/add.cu
              @@ -5,2 +5,2 @@
              -  const int x = blockIdx.x * blockDim.x + threadIdx.x;
              +  const int x = blockIdx.y * blockDim.y + threadIdx.y;
               // Rows first.
  risk        the grid must be sized to match
  also mends  add.cu:9:3
  also tried  load four floats at once: 1.20x (1.19x to 1.21x, timed, outputs identical)
)"));
}

TEST(TextView, ShowsTheWholeRun) {
  const std::string Report = text(fullSample());
  EXPECT_THAT(Report, HasSubstr(R"(
== The run ==

  time        62% in kernels, 26% in copies, 11% in gaps
  start-up    800 us of those gaps do not recur, as when modules or input are loaded
  otherwise   66% in kernels, 28% in copies, 6.6% in gaps
  imbalance   the busiest rank's kernels take 1.30x the mean
  power       412 W on average, 655 W at most, limit 700 W (40 samples)
  energy      6.6 J
  clocks      1890 MHz on average, 1410 MHz at least, memory 2619 MHz
  temperature 71 C at most

  copies               count   bytes    time
  to device, pageable     12   96 MB    4 ms
  to host                  1  4.1 kB  200 us

  process                      launches  kernels  copies  first to last
  rank 0, node1, GPU-0a1b2c3d        60   6.5 ms  2.1 ms           8 ms
)"));
  EXPECT_THAT(Report, HasSubstr("1 ms a launch (+/-0.4%)"));
  EXPECT_THAT(Report, HasSubstr("its busiest rank takes 1.31x the mean"));
  for (const std::string &View : {Report, summary(fullSample())})
    EXPECT_THAT(View, testing::ContainsRegex("cudaMallocHost.*\n +saves +at most 25% of the time"));
}

TEST(TextView, GivesEachFiguresBasis) {
  const std::string Report = text(measuredSample());
  EXPECT_THAT(Report, HasSubstr("67.1 M FP32, 403 M integer (counted, sampling error 1.2%)"));
  EXPECT_THAT(Report, HasSubstr("3.2 GB (hardware)"));
  EXPECT_THAT(Report, HasSubstr("800 MB (modelled), 0.083 op/B, 25% of its ceiling"));
  EXPECT_THAT(Report, HasSubstr("DRAM 3 TB/s (timed)"));
}

TEST(TextView, LeavesOutWhatAStaticAnalysisLacks) {
  EXPECT_EQ(text(staticSample()), R"(1 finding in 1 kernel.

== Findings without a figure ==

add.cu:7:20: warning: each warp reads 32 sectors where 4 would do [uncoalesced-access]
    7 |  out[x * n + y] = (left[x * n + y] + right[x * n + y]);
      |                    ^~~~
  fix         let threadIdx.x choose the column
  kernel      add

== Kernels ==

add at add.cu:4
)");
}

TEST(TextView, ColourChangesNothingElse) {
  for (const auto View : {textReport, summaryReport}) {
    const std::string Coloured = View(fullSample(), Colour::On);
    EXPECT_THAT(Coloured, HasSubstr("\033[1;32m2.00x\033[0m"));
    EXPECT_EQ(std::regex_replace(Coloured, std::regex("\033\\[[0-9;]*m"), ""),
              View(fullSample(), Colour::Off));
  }
}

TEST(TextView, KeepsUsersTextFromDrivingTheTerminal) {
  const std::string Hostile = "a\033[2J\xff\a";
  Analysis Results = measuredSample();
  KernelReport &Kernel = Results.Kernels[0];
  Finding &Found = Kernel.Findings[0];
  Kernel.Name = Kernel.File = Found.Where.File = Found.SourceLine = Found.Message = Found.Advice =
      Found.Gain->Assumes = Results.Notes[0].Message = Results.Program->Command[0] = Hostile;
  for (const std::string &Report : {text(Results), summary(Results)}) {
    EXPECT_EQ(Report.find_first_of("\033\xff\a"), std::string::npos);
    EXPECT_THAT(Report, HasSubstr("a<U+001B>[2J<FF><U+0007>"));
  }
}

TEST(TextView, AbbreviatesHugeNames) {
  Analysis Results = measuredSample();
  Results.Kernels[0].Name = "first" + std::string(500'000, 'x') + "last";
  EXPECT_THAT(text(Results), testing::ContainsRegex("firstx+\\.\\.\\.x+last"));
  EXPECT_LT(text(Results).size(), 5000U);
}

TEST(TextView, StartsAKernelWithItsCostliestLine) {
  EXPECT_THAT(text(fullSample()), HasSubstr(R"(
add at add.cu:4
  costliest   add.cu:7: 91% of the samples, most often waiting for global or local memory (long_scoreboard)
                  out[x * n + y] = (left[x * n + y] + right[x * n + y]);
  time        )"));
}

TEST(TextView, SaysWhyLaunchesDoNotAddUpToTheTotal) {
  Analysis Results = measuredSample();
  EXPECT_THAT(text(Results), Not(HasSubstr("the mean is")));
  Results.Kernels[0].TimeUs = 800;
  EXPECT_THAT(text(Results), HasSubstr("the mean is 1 ms: launches differ"));
  Results.Kernels[0].Replay->OriginalUs = 800;
  EXPECT_THAT(text(Results), HasSubstr("the mean is 1 ms: the first figure is of one launch"));
}

TEST(BestFixView, IsOneScreenWithAPatchAndItsGain) {
  Analysis Results = fullSample();
  Finding &Found = Results.Kernels[0].Findings[0];
  Found.Gain->From = Basis::Modelled;
  for (int Line = 0; Line < 100; ++Line)
    Found.Edit->Diff += "+more\n";
  const std::string Screen = bestFixReport(Results, Colour::Off);
  EXPECT_THAT(Screen,
              testing::AllOf(HasSubstr("2.00x on add (modelled)"), HasSubstr("\n+++ b/add.cu\n")));
  EXPECT_LT(std::ranges::count(Screen, '\n'), 30);
}

TEST(SummaryView, GivesTheBestFixesAndCountsTheRest) {
  EXPECT_EQ(summary(measuredSample()),
            "gpuopt: 2 fixes are worth making, for 2.16x on the time in all kernels.\n"
            "  add.cu:7:20: let threadIdx.x choose the column [uncoalesced-access]\n"
            "    2.00x on add (timed), 1.67x on all kernels\n"
            "  relax.cu:12:5: mark out as __restrict__; then unroll the loop [redundant-access]\n"
            "    12.5x on relax<float, 64> (timed), 1.16x on all kernels; assumes in and out "
            "never overlap\n"
            "  In the report: 1 finding not worth fixing, 1 finding without a figure, 2 notes on "
            "what is absent or uncertain.\n");
}

TEST(SummaryView, StaysShortForManyKernels) {
  const std::string Summary = summary(crowdedSample(500));
  EXPECT_EQ(std::ranges::count(Summary, '\n'), 8);
  EXPECT_THAT(Summary, HasSubstr("497 more fixes"));
}

TEST(SummaryView, TellsNothingFoundFromNothingAnalysed) {
  EXPECT_EQ(summary({.Kernels = {{.Name = "fine"}}}), "gpuopt: Nothing was found in 1 kernel.\n");
  EXPECT_EQ(summary({.Notes = {{"no-kernel", "the program launched no kernel"}}}),
            "gpuopt: No kernel was analysed.\n  the program launched no kernel\n");
}

TEST(SummaryView, PromisesNothingWhenNoFixPays) {
  Analysis Results = measuredSample();
  Results.Kernels = {Results.Kernels[1]};
  Results.Kernels[0].Findings[0].Worthwhile = false;
  Results.Kernels[0].Combined.reset();
  addVerdicts(Results);
  EXPECT_THAT(summary(Results),
              StartsWith("gpuopt: No fix is worth making: 1 kernel is at its roof"));
  EXPECT_THAT(summary(Results), HasSubstr("2 findings not worth fixing"));
  EXPECT_THAT(summary(Results), Not(HasSubstr("2.16x")));
}

} // namespace
} // namespace gpuopt
