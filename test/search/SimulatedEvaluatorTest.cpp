#include "engine/search/SimulatedEvaluator.h"
#include "support/Files.h"

#include <gmock/gmock.h>

#include <bit>

namespace gpuopt {
namespace {

constexpr LaunchShape Original{{64, 1, 1}, {32, 1, 1}};

/// Runs a kernel with another launch. Each thread stores the register Stored in its own word.
Evaluation::Status statusOf(const std::string &Stored, const LaunchShape &Launch) {
  const TemporaryFolder Scratch;
  writeFile(Scratch.path() / "k.txt", "");
  writeFile(Scratch.path() / "k.ptx", R"(.version 8.0
.visible .entry k(
	.param .u64 .ptr .align 1 k_param_0
)
{
ld.param.b64 %rd0, [k_param_0];
mad.lo.s32 %thread, %ctaid.x, %ntid.x, %tid.x;
mul.wide.u32 %rd1, %thread, 4; add.s64 %rd1, %rd0, %rd1;
cvt.rn.f32.u32 %r1, )" + Stored + R"(; st.global.b32 [%rd1], %r1;
ret;
}
)");
  const auto TwinFor = [&](const LaunchShape &Shape) {
    return BuiltTwin{{.File = Scratch.path() / "k.cubin", .Symbol = "k", .Launch = Shape}};
  };
  const sim::Card &Gpu = sim::cardNamed("h200");
  const auto Pointer = std::bit_cast<std::array<uint8_t, 8>>(sim::addressOfBuffer(0));
  SimulatedKernel Control(TwinFor(Original));
  Control.simulate({Original, {Pointer.begin(), Pointer.end()}, {}}, Gpu);
  return SimulatedEvaluator(Control, Gpu)
      .evaluate({.LaunchChanges = {LaunchChange{}}, .Image = TwinFor(Launch)}, Precision::Screen)
      .State;
}

TEST(SimulatedEvaluator, ComparesTheOutputsOfAnEditThatChangesTheLaunch) {
  EXPECT_EQ(statusOf("%thread", {{16, 1, 1}, {128, 1, 1}}), Evaluation::Timed);
  EXPECT_EQ(statusOf("%ntid.x", {{16, 1, 1}, {128, 1, 1}}), Evaluation::Wrong);
  EXPECT_EQ(statusOf("%thread", {{4, 1, 1}, {128, 1, 1}}), Evaluation::Wrong);
}

} // namespace
} // namespace gpuopt
