#include "analyzers/simulator/Screen.h"

#include <gmock/gmock.h>

#include <bit>

using namespace gpuopt;
using namespace gpuopt::sim;
using testing::HasSubstr;
using testing::ThrowsMessage;

namespace {

constexpr Word Out = addressOfBuffer(0);

/// A kernel of (pointer, count). Body starts with the pointer in %rd0, the count in %r0, the thread
/// in %r1, its number in the grid in %r2 and the address of its own word in %rd1.
std::string kernel(const std::string &Body, const std::string &Before = "") {
  return ".version 8.0\n" + Before + R"(
.visible .entry k(
	.param .u64 .ptr .align 1 k_param_0,
	.param .u32 k_param_1
)
{
ld.param.b64 %rd0, [k_param_0]; ld.param.b32 %r0, [k_param_1];
mov.u32 %r1, %tid.x; mad.lo.s32 %r2, %ctaid.x, %ntid.x, %r1;
mul.wide.u32 %rd1, %r2, 4; add.s64 %rd1, %rd0, %rd1;
)" + Body +
         "\nret;\n}\n";
}

Launch launch(uint32_t Blocks, uint32_t Threads, uint32_t Count = 0) {
  const auto Bytes = std::bit_cast<std::array<uint8_t, 16>>(std::array<Word, 2>{Out, Count});
  return {{{Blocks, 1, 1}, {Threads, 1, 1}}, {Bytes.begin(), Bytes.end()}, {}};
}

/// What each of a block's threads leaves in %r3.
std::vector<int32_t> results(const std::string &Body, unsigned Threads,
                             const std::string &Before = "") {
  const Program Kernel(kernel(Body + "\nst.global.b32 [%rd1], %r3;", Before));
  EXPECT_THAT(Kernel.Steps, testing::Each(testing::Field(&Step::Unknown, false)));
  const Launch Input = launch(1, Threads);
  Memory Global(Kernel.Variables, Input.Holds);
  EXPECT_TRUE(runBlock(Kernel, Input, {0, 0, 0}, Global, nullptr, 1e6).Finished);
  std::vector<int32_t> Values(Threads);
  for (Word Thread = 0; Thread < Threads; ++Thread)
    Values[Thread] = static_cast<int32_t>(Global.load(Out + 4 * Thread, 4));
  return Values;
}

Simulation simulated(const std::string &Body, const Launch &Input) {
  return simulate(Program(kernel(Body)), Input, {{.Registers = 32}}, cardNamed("h200"));
}

double timeUs(const std::string &Body, const Launch &Input, std::string_view Card = "h200") {
  return timeUsOf(simulated(Body, Input).Work, Input.Shape, {.Registers = 32}, cardNamed(Card));
}

constexpr const char *Copy = "ld.global.b32 %r3, [%rd1+1073741824]; st.global.b32 [%rd1], %r3;";

TEST(Interpreter, ComputesAsPtxDoes) {
  const std::vector<std::pair<const char *, int32_t>> Cases{
      {"div.s32 %r3, -7, 2;", -3},
      {"rem.u32 %r3, -1, 10;", 5},
      {"shr.s32 %r3, -8, 40;", -1},
      {"shl.b32 %r3, 1, 32;", 0},
      {"mul.hi.s32 %r3, -2, 0x40000000;", -1},
      {"min.u32 %r3, -1, 3;", 3},
      {"bfe.s32 %r3, 0xf0, 4, 4;", -1},
      {"prmt.b32 %r3, 0x44332211, 0x55, 0x4012U;", 0x55112233},
      {"cvt.rmi.s32.f32 %r3, 0fBFC00000;", -2},
      {"cvt.s32.s8 %r3, 255;", -1},
      {"cvt.sat.u8.s32 %r3, -5;", 0},
      {"cvt.sat.s8.u32 %r3, -5;", 127},
      {"cvt.rzi.u64.f32 %rd3, 0f5F400000; mov.b64 {%r4, %r3}, %rd3;", INT32_MIN / 2},
      {"add.sat.s32 %r3, 0x7fffffff, 1;", INT32_MAX},
      {"sub.sat.s32 %r3, -2, 0x7fffffff;", INT32_MIN},
      {"mul24.lo.s32 %r3, 0x1ffffff, 3;", -3},
      {"mul24.hi.u32 %r3, 0x800000, 0x200;", 0x10000},
      {"shf.r.wrap.b32 %r3, 4, 7, 33;", INT32_MIN + 2},
      {"shf.r.clamp.b32 %r3, 4, 7, 33;", 7},
      {"shf.l.clamp.b32 %r3, 4, 7, 33;", 4},
      {"fma.rn.f64 %rd3, 0d4000000000000000, 0d4008000000000000, 0d3FF0000000000000;"
       "cvt.rzi.s32.f64 %r3, %rd3;",
       7},
      {"mov.b64 %rd3, {5, 9}; mov.b64 {%r4, %r3}, %rd3;", 9},
      {"setp.ltu.f32 %p1, 0f7FC00000, 0f00000000; selp.b32 %r3, 1, 2, %p1;", 1}};
  for (const auto &[Code, Expected] : Cases)
    EXPECT_EQ(results(Code, 1)[0], Expected) << Code;
}

TEST(Interpreter, RejoinsLanesAfterALoopOfUnequalTurns) {
  EXPECT_THAT(results(R"(mov.b32 %r4, 0; bra.uni Head;
                         Done: activemask.b32 %r5; mad.lo.s32 %r3, %r4, 100, %r5; bra.uni End;
                         Head: setp.eq.s32 %p1, %r4, %r1; @%p1 bra Done;
                         add.s32 %r4, %r4, 1; bra.uni Head;
                         End:)",
                      3),
              testing::ElementsAre(7, 107, 207));
}

TEST(Interpreter, WaitsAtABarrierForOtherWarps) {
  const std::vector<int32_t> Values = results(R"(.shared .align 4 .b8 tile[256];
      mad.lo.s32 %r4, %r1, 4, tile; st.shared.b32 [%r4], %r1; bar.sync 0;
      xor.b32 %r4, %r4, 252; ld.shared.b32 %r3, [%r4];)",
                                              64);
  EXPECT_EQ(Values.front(), 63);
  EXPECT_EQ(Values.back(), 0);
}

TEST(Interpreter, KeepsACalleesRegistersApart) {
  EXPECT_THAT(results(R"({ .param .b32 param0; .param .b32 retval0; st.param.b32 [param0], 20;
                           call.uni (retval0), twice, (param0); ld.param.b32 %r4, [retval0]; }
                         add.s32 %r3, %r4, %r1;)",
                      2,
                      ".func (.param .b32 func_retval0) twice(\n.param .b32 twice_param_0\n)\n{\n"
                      "ld.param.b32 %r1, [twice_param_0]; add.s32 %r1, %r1, %r1;"
                      "st.param.b32 [func_retval0], %r1; ret;\n}\n"),
              testing::ElementsAre(40, 41));
}

TEST(Interpreter, FollowsABranchTable) {
  EXPECT_THAT(results(R"(Table: .branchtargets Second, First; brx.idx %r1, Table;
                         First: mov.b32 %r3, 10; bra.uni End; Second: mov.b32 %r3, 20; End:)",
                      2),
              testing::ElementsAre(20, 10));
}

TEST(Interpreter, CopiesAsynchronously) {
  EXPECT_THAT(results(R"(.shared .align 16 .b8 tile[16]; st.global.b32 [%rd0+68], 5;
                         cp.async.cg.shared.global [tile], [%rd0+64], 16; cp.async.wait_all;
                         ld.shared.b32 %r3, [tile+4];)",
                      1),
              testing::ElementsAre(5));
}

TEST(Interpreter, NamesWhatItDoesNotKnow) {
  EXPECT_THAT(
      simulated("tex.1d.v4.f32.s32 {%r3, %r4, %r5, %r6}, [%rd0, {%r1}];", launch(1, 32)).Unknown,
      testing::ElementsAre("tex"));
}

TEST(Simulation, CountsALongLoopExactlyWithoutRunningIt) {
  const Simulation Run = simulated(R"(mov.b32 %r4, 0;
      Head: add.f32 %r3, %r3, 0f3F800000; add.s32 %r4, %r4, 1;
      setp.lt.s32 %p1, %r4, %r0; @%p1 bra Head;)",
                                   launch(1000, 64, 1'000'000'007));
  EXPECT_NEAR(static_cast<double>(Run.Counted.Operations.Fp32), 64'000 * 1'000'000'007.0, 1);
}

TEST(Simulation, RefusesALoopThatNeverEnds) {
  EXPECT_THAT([] { simulated("Head: bra.uni Head;", launch(1, 32)); },
              ThrowsMessage<Error>(HasSubstr("cannot tell")));
}

TEST(Simulation, CountsDataThatBlocksShareOnce) {
  const Census Counted = simulated(R"(mul.wide.u32 %rd2, %r1, 4; add.s64 %rd2, %rd0, %rd2;
      ld.global.b32 %r3, [%rd2+1073741824]; st.global.b32 [%rd1], %r3;)",
                                   launch(4096, 256))
                             .Counted;
  EXPECT_EQ(Counted.FootprintBytes, 4096 * 1024 + 1024);
  EXPECT_EQ(Counted.Operations.GlobalSectors, 2 * 4096 * 32);
}

TEST(Simulation, MergesSharedLoadsOnlyWhereTheyAreAligned) {
  const auto Wavefronts = [](const std::string &RowBytes) {
    return simulated(".shared .align 16 .b8 tile[8192]; mad.lo.s32 %r4, %r1, " + RowBytes +
                         R"(, tile;
        ld.shared.b32 %r5, [%r4]; ld.shared.b32 %r6, [%r4+4];
        ld.shared.b32 %r7, [%r4+8]; ld.shared.b32 %r8, [%r4+12];)",
                     launch(1, 32))
        .Counted.Operations.SharedWavefronts;
  };
  EXPECT_EQ(Wavefronts("128"), 32);
  EXPECT_EQ(Wavefronts("8"), 4);
  EXPECT_EQ(Wavefronts("132"), 4);
}

/// The measured figures are those of "copy once" and "global float atomic" in bench/microbench.
TEST(TimeModel, ReproducesTheMicrobenchmarks) {
  for (const auto &[Threads, MeasuredGBs] : {std::pair{64U, 848.0}, {256, 2653}, {1024, 2169}})
    EXPECT_NEAR(8e-3 * (1 << 26) / timeUs(Copy, launch((1 << 26) / Threads, Threads)), MeasuredGBs,
                0.1 * MeasuredGBs);
  EXPECT_NEAR(timeUs("red.global.add.f32 [%rd0], 0f3F800000;", launch(8192, 256)) * 1980 / 65536,
              111.6, 3);
}

TEST(TimeModel, NeverOutrunsACardsMemory) {
  for (const Card &Each : allCards())
    EXPECT_GT(timeUs(Copy, launch(1 << 18, 256), Each.Key), 8e-3 * (1 << 26) / Each.DramGBs);
}

TEST(Screen, TellsAKernelThatNeedsItsBlockSize) {
  const auto Disagrees = [](const std::string &Body) {
    const Program Kernel(kernel(Body + "st.global.b32 [%rd1], %r3;"));
    return disagree(storesOfFirstBlock(Kernel, launch(8, 32)),
                    storesOfFirstBlock(Kernel, launch(2, 128)), launch(8, 32));
  };
  EXPECT_FALSE(Disagrees("cvt.rn.f32.u32 %r3, %r2;"));
  EXPECT_TRUE(Disagrees("cvt.rn.f32.u32 %r3, %ntid.x;"));
}

TEST(Screen, TellsALaunchThatLeavesWorkOut) {
  EXPECT_FALSE(disagree(simulated(Copy, launch(512, 64)), simulated(Copy, launch(128, 256))));
  EXPECT_TRUE(disagree(simulated(Copy, launch(512, 64)), simulated(Copy, launch(256, 64))));
}

} // namespace
