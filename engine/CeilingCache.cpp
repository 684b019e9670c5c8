#include "engine/CeilingCache.h"

#include "support/Installation.h"
#include "support/Json.h"

#include <fmt/core.h>

namespace gpuopt {

static std::optional<Path> cacheFileFor(const Device &Gpu) {
  const std::string Name = "gpuopt/ceilings-" +
                           hashOf(fmt::format("{} {} {} {} {}", Gpu.Uuid, Gpu.Name,
                                              Gpu.Multiprocessors, Gpu.DriverVersion, version())) +
                           ".json";
  if (const std::optional<std::string> Cache = environmentVariable("XDG_CACHE_HOME"))
    return Path(*Cache) / Name;
  if (const std::optional<std::string> Home = environmentVariable("HOME"))
    return Path(*Home) / ".cache" / Name;
  return std::nullopt;
}

Ceilings ceilingsOf(const Device &Gpu, Replayer &Worker) {
  const std::optional<Path> File = cacheFileFor(Gpu);
  try {
    if (const Ceilings Cached = File ? readJson<Ceilings>(*File) : Ceilings{}; Cached.Dram)
      return Cached;
  } catch (const Error &) { // Missing or damaged: measure again.
  }
  const Ceilings Measured = Worker.ask(CeilingsRequest{}).Peaks.value();
  try {
    if (File) {
      makeFolders(File->parent_path());
      writeJson(*File, Measured);
    }
  } catch (const Error &) { // A home that is read-only only costs a second next time.
  }
  return Measured;
}

} // namespace gpuopt
