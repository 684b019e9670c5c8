// The decisions of the checks that need no worker.
#include "engine/checks/LaunchGuess.h"
#include "engine/checks/Sanitizer.h"
#include "engine/checks/Variations.h"

#include <gtest/gtest.h>

namespace gpuopt {
namespace {

/// C = A B, with A of M x K and B of K x N, in blocks of 16 x 16.
class MatrixProduct : public testing::Test {
protected:
  static constexpr uint64_t A = 1 << 26, B = 2 << 26, C = 3 << 26;

  Variations plans(uint32_t M, uint32_t N, uint32_t K) {
    Input = {.Launch = {{(N + 15) / 16, (M + 15) / 16, 1}, {16, 16, 1}},
             .Regions = {{A, 4ULL * M * K}, {B, 4ULL * K * N}, {C, 4ULL * M * N}}};
    changeArguments(Input.Arguments, {{0, 8, A},
                                      {8, 8, B},
                                      {16, 8, C},
                                      {24, 4, M},
                                      {28, 4, N},
                                      {32, 4, K},
                                      {36, 4, 0},
                                      {40, 4, 0}});
    return {Kernel, Input};
  }

  Capsule Input;
  KeptLaunch Kernel{.Kernel = {.Arguments = {{"a", KernelArgument::Pointer, 0, 8},
                                             {"b", KernelArgument::Pointer, 8, 8},
                                             {"c", KernelArgument::Pointer, 16, 8},
                                             {"m", KernelArgument::Integer, 24, 4},
                                             {"n", KernelArgument::Integer, 28, 4},
                                             {"k", KernelArgument::Integer, 32, 4},
                                             {"beta", KernelArgument::Real, 36, 4},
                                             {"mode", KernelArgument::Integer, 40, 4}}}};
};

TEST_F(MatrixProduct, ShrinksTheGridAndTheBuffersWithTheSizes) {
  const Variation Odd = plans(1000, 700, 300).resized(Sizes::Odd).value();
  EXPECT_EQ(Odd.Description, "m = 357, n = 229, k = 165");
  EXPECT_EQ(Odd.Launch.Shape.Grid, (Dim3{15, 23, 1}));
  EXPECT_EQ(Odd.Ends,
            (std::vector{A + (4UL * 357 * 165), B + (4UL * 165 * 229), C + (4UL * 357 * 229)}));
}

TEST_F(MatrixProduct, TellsEqualSizesApartAndKeepsAPitchLargest) {
  EXPECT_EQ(plans(1024, 1024, 1024).resized(Sizes::Rising)->Description,
            "m = 179, n = 269, k = 357");
  Kernel.Strides = {32};
  const Variation Falling = plans(1024, 1024, 1024).resized(Sizes::Falling).value();
  EXPECT_EQ(Falling.Description, "m = 357, n = 269, k = 357");
  EXPECT_GE(16 * Falling.Launch.Shape.Grid[1], 357U);
  EXPECT_FALSE(plans(1000, 700, 300).resized(Sizes::Rising));
}

TEST_F(MatrixProduct, ChangesTheScalarsThatAreNoSizes) {
  const Variations Plans = plans(1024, 1024, 1024);
  EXPECT_EQ(Plans.withOtherReals(Plans.captured(), {})->Description, "beta = 0.435");
  EXPECT_FALSE(Plans.withOtherReals(Plans.captured(), {36}));
  EXPECT_EQ(Plans.withOtherIntegers(Plans.captured())->Description, "mode = 1");
}

TEST_F(MatrixProduct, ExtendsANewLaunchToOtherSizes) {
  const LaunchInput Odd = plans(1000, 700, 300).resized(Sizes::Odd)->Launch;
  EditedImage Tiled;
  guessLaunchChange(Kernel, Input, {{11, 16, 1}, {16, 16, 1}, 8192}, {{44, 4, 63}}, Tiled);
  EXPECT_TRUE(Tiled.FitsAnySize && Tiled.Rivals.empty());
  const LaunchInput Now = relaunched(Odd, Tiled.Changes);
  EXPECT_EQ(Now.Shape, (LaunchShape{{4, 6, 1}, {16, 16, 1}, 8192}));
  EXPECT_EQ(Now.Changed.back().Bits, Odd.Shape.Grid[1]);
}

TEST_F(MatrixProduct, KeepsEveryReadingOfALaunchOnEqualSizes) {
  plans(1024, 1024, 1024);
  EditedImage Tiled;
  guessLaunchChange(Kernel, Input, {{16, 16, 1}, {16, 16, 1}}, {}, Tiled);
  EXPECT_EQ(Tiled.Rivals.size(), 8U);
}

TEST(SanitizerLog, GivesTheWorstFinding) {
  const SanitizerReport Report =
      readSanitizerLog("========= COMPUTE-SANITIZER\n"
                       "========= Warning: Race reported between Read access at f()+0x10\n"
                       "=========     and Write access at f()+0x20 [4 hazards]\n"
                       "========= Error: Race reported between Write access at f()+0x30\n"
                       "=========     and Read access at f()+0x40 [8 hazards]\n"
                       "========= RACECHECK SUMMARY: 2 hazards displayed (1 error, 1 warning)\n");
  EXPECT_EQ(Report.Worst, SanitizerReport::Fault);
  EXPECT_EQ(Report.Finding, "Race reported between Write access at f()+0x30 and Read access at "
                            "f()+0x40 [8 hazards]");
  EXPECT_EQ(Report.Obstacle, "");
}

TEST(SanitizerLog, CallsNothingCleanThatWasNotWatched) {
  EXPECT_EQ(readSanitizerLog("========= ERROR SUMMARY: 0 errors\n").Obstacle, "");
  EXPECT_NE(readSanitizerLog("========= COMPUTE-SANITIZER\n").Obstacle, "");
  const SanitizerReport Refused = readSanitizerLog("========= Error: Device not supported.\n"
                                                   "========= ERROR SUMMARY: 1 error\n");
  EXPECT_EQ(Refused.Worst, SanitizerReport::Clean);
  EXPECT_EQ(Refused.Obstacle, "Error: Device not supported.");
}

} // namespace
} // namespace gpuopt
