#include "analyzers/Relaunch.h"

#include <gtest/gtest.h>

namespace gpuopt {
namespace {

LaunchChange mergingBy(int64_t Factor) {
  LaunchChange Change{.Arguments = {{"blocks", 4, 4, term::grid(0)}}};
  Change.Grid[0] = term::divideUp(term::grid(0), term::number(Factor));
  return Change;
}

TEST(Relaunch, EachChangeSeesTheLaunchThatTheLastOneMade) {
  const LaunchInput New =
      relaunched({{{9, 2, 1}, {64, 1, 1}}, {1, 0, 0, 0}}, std::vector{mergingBy(2), mergingBy(4)});
  EXPECT_EQ(New.Shape, (LaunchShape{{2, 2, 1}, {64, 1, 1}}));
  EXPECT_EQ(New.Arguments, (std::vector<uint8_t>{1, 0, 0, 0, 5, 0, 0, 0}));
}

TEST(Relaunch, RefusesWhatNoCardCanLaunch) {
  LaunchChange Swap;
  std::swap(Swap.Grid[0], Swap.Grid[1]);
  EXPECT_NO_THROW(relaunched({{{65535, 1, 1}}}, {&Swap, 1}));
  EXPECT_THROW(relaunched({{{65536, 1, 1}}}, {&Swap, 1}), Error);
  EXPECT_THROW(evaluate(term::argument(0, 4), {}), Error);
}

} // namespace
} // namespace gpuopt
