#include "runtime/record/Injection.h"

#include "support/Installation.h"

#include <unistd.h>

#include <cstdlib>

namespace gpuopt::record {

static constexpr const char *Variable = "CUDA_INJECTION64_PATH";
static constexpr const char *Marker = "GPUOPT_INJECTED";

std::optional<Path> otherInjectedLibrary() {
  const std::optional<std::string> Library = environmentVariable(Variable);
  std::error_code Ignored;
  if (!Library || std::filesystem::equivalent(*Library, recorderPath(), Ignored))
    return std::nullopt;
  return *Library;
}

void requestInjection() {
  if (environmentVariable(Variable))
    return;
  setenv(Variable, recorderPath().c_str(), 1);
  setenv(Marker, "1", 1);
}

void requestRanges() { setenv("NVTX_INJECTION64_PATH", recorderPath().c_str(), 0); }

bool isInjectionOurs() { return environmentVariable(Marker).has_value(); }

void withdrawInjection() {
  if (!isInjectionOurs())
    return;
  unsetenv(Variable);
  unsetenv(Marker);
}

std::vector<char *> environmentWithoutInjection() {
  std::vector<char *> Kept;
  for (char **Entry = environ; Entry && *Entry; ++Entry) {
    const std::string_view Setting = *Entry;
    const std::string_view Name = Setting.substr(0, Setting.find('='));
    if (Name != Variable && Name != Marker)
      Kept.push_back(*Entry);
  }
  Kept.push_back(nullptr);
  return Kept;
}

} // namespace gpuopt::record
