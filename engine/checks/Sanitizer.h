/// Runs one launch under NVIDIA's compute-sanitizer, in a replay worker of its own.
#pragma once

#include "engine/checks/Thorough.h"

namespace gpuopt {

enum class SanitizerTool : uint8_t { Racecheck, Memcheck };
constexpr auto namesOf(SanitizerTool) { return std::array{"racecheck", "memcheck"}; }

struct SanitizerReport {
  enum Level : uint8_t { Clean, Warning, Fault };
  Level Worst = Clean;
  std::string Finding;  ///< The first of that level, in the tool's words.
  std::string Obstacle; ///< Why the launch was not watched to its end.
};

/// From the toolkit, or else from PATH.
std::optional<Path> findSanitizer();

SanitizerReport readSanitizerLog(std::string_view Log);

SanitizerReport sanitize(const Path &Sanitizer, SanitizerTool Tool, const std::string &GpuUuid,
                         const OnceRequest &Launch, CheckDeadline Until);

} // namespace gpuopt
