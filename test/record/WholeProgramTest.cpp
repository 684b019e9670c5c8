/// Where the time of a whole program goes, and what is advised about it.
#include "engine/WholeProgram.h"
#include "test/record/Harness.h"

#include <random>

using namespace gpuopt;
using namespace testing;
using layout::EventKind;

namespace {

std::vector<std::string> adviceOn(const Occupation &Parts, std::vector<CopyTotal> Copies = {}) {
  std::vector<std::string> Codes;
  for (const ProgramAdvice &Each :
       describeProgram({{.Parts = Parts, .Copies = std::move(Copies)}}).Advice)
    Codes.push_back(Each.Code);
  return Codes;
}

/// Each microsecond is given to the first of these that covers it.
enum Use : uint8_t { InKernel, InPageableCopy, InOtherCopy, InPause, InGap };

TEST(Occupation, AgreesWithPaintingEachMicrosecond) {
  std::mt19937 Random(5);
  for (unsigned Round = 0; Round < 200; ++Round) {
    std::vector<Use> Painted(1200, InGap);
    OccupationMeter Meter;
    for (unsigned Piece = 0; Piece < 20; ++Piece) {
      const uint64_t From = 1 + Random() % 1000, To = From + 1 + Random() % 90;
      const auto What = static_cast<Use>(Piece % 4);
      for (uint64_t At = From; At < To; ++At)
        Painted[At] = std::min(Painted[At], What);
      if (What == InPause)
        Meter.add(layout::PauseEntry{From * 1000, To * 1000});
      else
        Meter.add({.StartNs = From * 1000,
                   .EndNs = To * 1000,
                   .Kernel = What == InPageableCopy ? layout::PageableCopy : 0,
                   .Kind = What == InKernel ? EventKind::Kernel : EventKind::CopyToDevice});
    }
    const auto IsWork = [](Use What) { return What < InPause; };
    const std::span Span(std::ranges::find_if(Painted, IsWork),
                         std::find_if(Painted.rbegin(), Painted.rend(), IsWork).base());
    const Occupation Parts = Meter.finish();
    EXPECT_EQ(Parts.KernelUs, std::ranges::count(Span, InKernel));
    EXPECT_EQ(Parts.PageableCopyUs, std::ranges::count(Span, InPageableCopy));
    EXPECT_EQ(Parts.OtherCopyUs, std::ranges::count(Span, InOtherCopy));
    EXPECT_EQ(Parts.ShortGapUs + Parts.LongGapUs, std::ranges::count(Span, InGap));
  }
}

TEST(ProgramAdvice, NamesOnlyWhatIsARealCost) {
  const CopyTotal Large{"to-device", true, 2, 1 << 30, 9e4};
  const CopyTotal Pinned{"to-host", false, 2, 1 << 30, 9e4};
  const CopyTotal Small{"to-device", true, 5000, 40000, 9e4};
  EXPECT_THAT(adviceOn({.KernelUs = 1e6, .PageableCopyUs = 9e4}, {Large}), IsEmpty());
  EXPECT_THAT(adviceOn({.KernelUs = 10, .LongGapUs = 1e5}), IsEmpty());
  EXPECT_THAT(adviceOn({.KernelUs = 1e3, .ShortGapUs = 2e3, .ShortGaps = 50}), IsEmpty());
  EXPECT_THAT(adviceOn({.KernelUs = 1e4, .PageableCopyUs = 9e4}, {Large}),
              ElementsAre("pageable-copies"));
  EXPECT_THAT(adviceOn({.KernelUs = 1e4, .PageableCopyUs = 9e4}, {Small}),
              ElementsAre("small-copies"));
  EXPECT_THAT(adviceOn({.OtherCopyUs = 9e5, .LongGapUs = 1e6}, {Pinned}),
              ElementsAre("exposed-copies"));
}

/// Each launch takes 1 ms, after a gap of so many.
ProgramReport programOf(const std::vector<std::pair<uint64_t, uint32_t>> &GapsAndKernels) {
  constexpr uint64_t Millisecond = 1'000'000;
  OccupationMeter Meter;
  uint64_t NowNs = 1;
  for (const auto &[Gap, Kernel] : GapsAndKernels) {
    const uint64_t StartNs = NowNs + Gap * Millisecond;
    NowNs = StartNs + Millisecond;
    Meter.add({.StartNs = StartNs, .EndNs = NowNs, .Kernel = Kernel, .Kind = EventKind::Kernel});
  }
  return describeProgram({{.Parts = Meter.finish()}});
}

TEST(ProgramAdvice, CallsOnlyRecurringGapsHostBound) {
  const ProgramReport Loading =
      programOf({{0, 0}, {200, 1}, {200, 2}, {200, 3}, {200, 4}, {200, 5}, {3000, 5}, {0, 5}});
  EXPECT_THAT(Loading.Advice, IsEmpty());
  EXPECT_EQ(Loading.StartUpUs, 4e6);

  const ProgramReport Waiting =
      programOf({{0, 0}, {9000, 1}, {200, 1}, {200, 1}, {1200, 1}, {200, 1}, {200, 1}});
  ASSERT_THAT(Waiting.Advice, ElementsAre(Field(&ProgramAdvice::Code, "host-bound")));
  EXPECT_THAT(Waiting.Advice[0].Message, HasSubstr("5 times for the host, for 200 ms"));
  EXPECT_EQ(Waiting.StartUpUs, 1e7);
}

TEST_F(Recording, TellsLaunchesAndPageableCopiesFromKernels) {
  const ProgramReport Program = describeProgram({record("chatty")});
  // 1000 kernels of 2 us, 4 us apart, after a copy of 4 ms.
  EXPECT_EQ(Program.SpanUs, 10'000);
  EXPECT_THAT(Program.Shares.value(), FieldsAre(0.2, 0.4, 0.4));
  EXPECT_THAT(Program.Copies, ElementsAre(FieldsAre("to-device", true, 1, 4 << 20, 4000)));
  EXPECT_THAT(Program.Advice, ElementsAre(Field(&ProgramAdvice::Code, "launch-bound"),
                                          Field(&ProgramAdvice::Code, "pageable-copies")));
  EXPECT_FALSE(Program.Imbalance);
}

} // namespace
