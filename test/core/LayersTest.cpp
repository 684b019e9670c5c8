/// Library kernels, and the end of the analysis's time.
#include "support/Layers.h"
#include "engine/Alarm.h"
#include "support/Error.h"
#include "support/Subprocess.h"

#include <gmock/gmock.h>

using namespace gpuopt;
using namespace testing;

namespace {

// Kokkos::Impl::launch<Kokkos::Impl::ParallelFor<...>>, of a functor and of a lambda in solve().
constexpr const char *OfFunctor = "_ZN6Kokkos4Impl6launchINS0_11ParallelForIN4heat5DecayEEEEEvT_";
constexpr const char *OfLambda = "_ZN6Kokkos4Impl6launchINS0_11ParallelForIZ5solvePfEUliE_EEEEvT_";

TEST(Layers, KnowsALibrarysKernelAndTheUsersNamesInIt) {
  EXPECT_EQ(layerOf(OfFunctor), Layer::Kokkos);
  EXPECT_THAT(callablesIn(OfFunctor), ElementsAre("Decay"));
  EXPECT_THAT(callablesIn(OfLambda), ElementsAre("solve"));
  // The user's own kernel, which takes a View.
  EXPECT_EQ(layerOf("_Z4stepIN6Kokkos4ViewEEvT_"), std::nullopt);
}

TEST(Alarm, CallsOffAChildOnlyOnceItsTimeHasCome) {
  {
    const Alarm Distant(Deadline::in(Seconds(600)));
    EXPECT_EQ(Subprocess({"echo", "done"}).finish(Seconds(600)), "done\n");
  }
  const Alarm Due(Deadline::in(Seconds(0.01)));
  EXPECT_THAT([] { Subprocess({"sleep", "600"}).finish(Seconds(600)); },
              ThrowsMessage<Error>(HasSubstr("called off")));
}

} // namespace
