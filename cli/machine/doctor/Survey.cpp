#include "cli/Terminal.h"
#include "cli/machine/doctor/Checkup.h"
#include "runtime/cuda/Cupti.h"
#include "runtime/cuda/DeviceInfo.h"
#include "support/Json.h"
#include "support/Subprocess.h"

#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <unistd.h>

#include <iostream>

namespace gpuopt::checkup {
namespace {

/// Without persistence mode, a driver takes several seconds to start on each card.
constexpr Seconds AnswerLimit{60};

void askDriver(Survey &Into) {
  Into.LacksLibcuda = !hasDriver();
  Into.NoGpu = whyNoGpu();
  // The toolkit's stub has this function too, and fails.
  if (int Version = 0;
      hasDriver() && GPUOPT_CU_UNCHECKED(cuDriverGetVersion)(&Version) == CUDA_SUCCESS)
    Into.DriverVersion = Version;
  int Count = 0;
  if (!Into.NoGpu)
    GPUOPT_CU(cuDeviceGetCount)(&Count);
  for (int Index = 0; Index < Count; ++Index) {
    CUdevice Gpu = 0;
    GPUOPT_CU(cuDeviceGet)(&Gpu, Index);
    Into.Gpus.push_back(describeDevice(Gpu));
  }
}

void askNvml(Survey &Into) {
  Into.NvmlProblem = nvml::whyUnavailable().value_or("");
  Into.DriverRelease = nvml::driverRelease();
  for (const nvml::Card &Card : nvml::Card::all())
    Into.Cards.push_back(Card.identity());
}

void askCupti(Survey &Into) {
  Into.CuptiVersion = cuptiRelease();
  if (Dl_info Library; dladdr(cuptiSymbol("cuptiGetVersion"), &Library) != 0)
    Into.CuptiFile = Library.dli_fname;
  CUpti_SubscriberHandle Subscriber = nullptr;
  if (!Into.Gpus.empty())
    GPUOPT_CUPTI(cuptiSubscribe)(
        &Subscriber, [](void *, CUpti_CallbackDomain, CUpti_CallbackId, const void *) {}, nullptr);
}

struct Step {
  void (*Ask)(Survey &);
  void (*Fail)(Survey &, const std::string &Why);
};

constexpr std::array Steps{
    Step{askDriver, [](Survey &Into, const std::string &Why) { Into.NoGpu = {"no-driver", Why}; }},
    Step{askNvml, [](Survey &Into, const std::string &Why) { Into.NvmlProblem = Why; }},
    Step{askCupti, [](Survey &Into, const std::string &Why) { Into.CuptiProblem = Why; }}};

} // namespace

/// Each line holds a step's number and the survey so far, which is sent back with more in it.
int answerSurvey() {
  unsetenv("CUDA_INJECTION64_PATH");
  for (std::string Line; std::getline(std::cin, Line);) {
    const Step &Asked = Steps.at(Line.at(0) - '0');
    auto Found = fromJson<Survey>(Line.substr(1), "the request");
    try {
      Asked.Ask(Found);
    } catch (const Error &Cause) {
      Asked.Fail(Found, Cause.what());
    }
    print(stdout, toJson(Found) + "\n");
  }
  return 0;
}

Survey survey() {
  Survey Found;
  std::optional<Subprocess> Child;
  for (size_t Index = 0; Index < Steps.size(); ++Index) {
    try {
      if (!Child)
        Child.emplace(std::vector<std::string>{std::filesystem::read_symlink("/proc/self/exe"),
                                               "doctor", "--probe"});
      Found = fromJson<Survey>(Child->ask(std::to_string(Index) + toJson(Found), AnswerLimit),
                               "its answer");
    } catch (const std::exception &Cause) {
      Steps[Index].Fail(Found, std::string("a call to it did not return: ") + Cause.what());
      Child.reset();
    }
  }
  return Found;
}

} // namespace gpuopt::checkup
