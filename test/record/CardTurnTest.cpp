#include "runtime/record/CardTurn.h"

#include "runtime/record/Callbacks.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <unistd.h>

#include <thread>

using namespace gpuopt;

TEST(CardTurn, IsHeldFromALaunchUntilTheProgramHasWaitedForIt) {
  const TemporaryFolder Home;
  static auto *const Turn = new record::CardTurn(Home.path() / "lock");
  const auto Call = [](CUpti_CallbackId Id) {
    Turn->onCall(Id, {.callbackSite = CUPTI_API_ENTER});
    Turn->onCall(Id, {.callbackSite = CUPTI_API_EXIT});
  };
  const int Other = open((Home.path() / "lock").c_str(), O_RDONLY | O_CLOEXEC);
  Call(ID(cuMemAlloc_v2));
  EXPECT_EQ(flock(Other, LOCK_EX | LOCK_NB), 0);
  flock(Other, LOCK_UN);

  Call(ID(cuLaunchKernel));
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_NE(flock(Other, LOCK_EX | LOCK_NB), 0);

  Call(ID(cuCtxSynchronize));
  EXPECT_EQ(flock(Other, LOCK_EX), 0);
  close(Other);
}
