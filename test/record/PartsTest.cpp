/// The recorder's parts that need no driver.
#include "runtime/record/CaptureSchedule.h"
#include "runtime/record/Guest.h"
#include "runtime/record/LaunchFilter.h"
#include "runtime/record/Reach.h"
#include "support/Cubin.h"
#include "test/record/Harness.h"

#include <latch>

using namespace gpuopt;
using namespace gpuopt::record;
using namespace testing;

namespace {

TEST(LaunchFilter, MatchesTheBaseNameOrTheQualifiedOne) {
  auto Matches = [](const char *Pattern, const char *Symbol) {
    return LaunchFilter({.Kernel = Pattern}).matches(Symbol);
  };
  EXPECT_TRUE(Matches("add", "add"));
  EXPECT_TRUE(Matches("add", "_ZL3addPf"));
  EXPECT_TRUE(Matches("add", "_ZN12_GLOBAL__N_13addEPf"));
  EXPECT_TRUE(Matches("add", "_ZN2ns3addI4TileEEvPT_"));
  EXPECT_TRUE(Matches("ns::add", "_ZN2ns3addI4TileEEvPT_"));
  EXPECT_TRUE(Matches("regex:^a.d\\d$", "_ZN2ns4add2EPf"));
  EXPECT_TRUE(Matches("mangled:advect", "_Z7forEachIZ6advectvEUliE_EvT_"));
  EXPECT_FALSE(Matches("mangled:diffuse", "_Z7forEachIZ6advectvEUliE_EvT_"));
  EXPECT_FALSE(Matches("add", "_Z4add2Pf"));
  EXPECT_FALSE(Matches("regex:Tile", "_Z3add4Tile"));
  EXPECT_FALSE(Matches("add", "_Z99add"));
}

TEST(CubinSymbols, AreReadFromARealCubinAndNotFromACutOne) {
  const std::string Image = readFile(builtFile("first.cubin"));
  EXPECT_THAT(readCubinSymbols(Image).Kernels, ElementsAre("_Z5scalePvm", HasSubstr("shift")));
  EXPECT_THAT(readCubinSymbols(Image).Variables, UnorderedElementsAre("table", "weights"));
  for (size_t Bytes = 0; Bytes < Image.size() / 2; Bytes += 37)
    EXPECT_THROW(readCubinSymbols(Image.substr(0, Bytes)), Error);
}

TEST(CubinSymbols, WhatTheCompilerNumbersIsNotTheUsersData) {
  EXPECT_TRUE(isCompilerData("__unnamed_1"));
  EXPECT_TRUE(isCompilerData("$str$2"));
  EXPECT_FALSE(isCompilerData("unnamed"));
}

TEST(Guest, TellsTheProgramsThreadsFromItsOwn) {
  std::latch Ended(1);
  const std::jthread Own = startThread([&] { Ended.wait(); });
  EXPECT_FALSE(programHasOtherThreads());
  const std::jthread Programs([&] { Ended.wait(); });
  EXPECT_TRUE(programHasOtherThreads());
  Ended.count_down();
}

TEST(Reach, TakesMappingsThatTouchAsOneArray) {
  Reach Pointers({{100, 10}, {110, 10, true}, {120, 10, true}, {130, 10, true}, {150, 10, true}});
  EXPECT_FALSE(Pointers.follow(140));
  EXPECT_TRUE(Pointers.follow(125));
  EXPECT_TRUE(Pointers.follow(139));
  auto At = [](uint64_t Address) { return Field(&Allocation::Address, Address); };
  EXPECT_THAT(Pointers.reached(), ElementsAre(At(110), At(120), At(130)));
}

TEST(Reach, TakesOnlyWhatFollowsAPointerIntoAPool) {
  std::vector<Allocation> Pool;
  for (uint64_t Address = 100; Address < 300; Address += 10)
    Pool.push_back({Address, 10, true});
  Reach Pointers(Pool, 20);
  Pointers.follow(155);
  Pointers.follow(165);
  auto At = [](uint64_t Address) { return Field(&Allocation::Address, Address); };
  EXPECT_THAT(Pointers.reached(), ElementsAre(At(150), At(160), At(170), At(180)));
  EXPECT_TRUE(Pointers.hasCutPool());
}

TEST(Reach, TakesALargeAllocationAsAPoolIfAnArgumentPointsIntoItsMiddle) {
  constexpr uint64_t MB = 1 << 20, Start = uint64_t{1} << 40;
  const auto Captured = [&](uint64_t Bytes, uint64_t Pointer) {
    const auto Packed = std::bit_cast<std::array<uint8_t, 8>>(Pointer);
    Reach Pointers(withPoolsSplit({{Start, Bytes}}, Packed, 256 * MB), 256 * MB);
    Pointers.follow(Pointer);
    return std::pair(Pointers.reached().front().Address - Start,
                     Pointers.reached().back().end() - Start);
  };
  EXPECT_EQ(Captured(8000 * MB, Start + 650 * MB), std::pair(640 * MB, 928 * MB));
  EXPECT_EQ(Captured(8001 * MB, Start + 7990 * MB), std::pair(7968 * MB, 8001 * MB));
  EXPECT_EQ(Captured(8000 * MB, Start), std::pair(0 * MB, 8000 * MB));
  EXPECT_EQ(Captured(1000 * MB, Start + 650 * MB), std::pair(0 * MB, 1000 * MB));
}

TEST(Reach, FindsPointersOnBothSidesOfAWideGap) {
  Reach Pointers({{100, 10}, {200, 10}, {uint64_t{1} << 46, 10}});
  const std::array<uint64_t, 4> Words{209, 5000, 110, (uint64_t{1} << 46) + 9};
  Pointers.scan({reinterpret_cast<const char *>(Words.data()), sizeof Words});
  auto At = [](uint64_t Address) { return Field(&Allocation::Address, Address); };
  EXPECT_THAT(Pointers.reached(), ElementsAre(At(200), At(uint64_t{1} << 46)));
}

TEST(CaptureSchedule, TakesANewShapeAtOnce) {
  CaptureSchedule Schedule;
  std::vector<unsigned> Claimed;
  for (unsigned Ordinal = 1; Ordinal <= 300; ++Ordinal)
    if (Schedule.claim({.Grid = {Ordinal < 7 ? 1U : Ordinal < 20 ? 100U : 150U, 1, 1}}, Ordinal))
      Claimed.push_back(Ordinal);
  EXPECT_THAT(Claimed, ElementsAre(1, 7, 20, 256));
}

TEST(CaptureSchedule, TakesOnlyAFewOfManyShapes) {
  CaptureSchedule Schedule;
  std::vector<unsigned> Claimed;
  for (unsigned Ordinal = 1; Ordinal <= 50; ++Ordinal)
    if (Schedule.claim({.Grid = {1000 - Ordinal, 1, 1}}, Ordinal))
      Claimed.push_back(Ordinal);
  EXPECT_THAT(Claimed, ElementsAre(1, 2, 3, 4, 5, 16));
}

TEST(CaptureSchedule, GivesAFineGridAfterCoarseOnesTheRoomOfAFirstCapture) {
  CaptureSchedule Schedule;
  const auto Level = [](unsigned Side) {
    return LaunchShape{.Grid = {Side, Side, 1}, .Block = {Side, 1, 1}};
  };
  EXPECT_EQ(Schedule.claim(Level(2), 2), Purpose::First);
  for (const unsigned Side : {4, 8, 16}) {
    EXPECT_EQ(Schedule.claim(Level(Side), Side), Purpose::Repeat);
    Schedule.lackedRoom(Side);
  }
  EXPECT_EQ(Schedule.claim(Level(32), 32), std::nullopt);
  EXPECT_EQ(Schedule.claim(Level(256), 256), Purpose::Larger);
  EXPECT_EQ(Schedule.claim(Level(256), 257), std::nullopt);
}

TEST(CaptureSchedule, StopsTryingAfterThreeFailures) {
  CaptureSchedule Schedule;
  std::vector<unsigned> Claimed;
  for (unsigned Ordinal = 1; Ordinal <= 300; ++Ordinal) {
    if (Schedule.claim({}, Ordinal))
      Claimed.push_back(Ordinal);
    Schedule.failed(Ordinal);
  }
  EXPECT_THAT(Claimed, ElementsAre(1, 4, 16));
}

} // namespace
