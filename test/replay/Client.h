/// Drives the real worker as the CLI does.
#pragma once

#include "model/Replay.h"
#include "support/Installation.h"
#include "support/Json.h"
#include "support/Subprocess.h"

namespace gpuopt {

class Client {
public:
  ReplayAnswer askLine(const std::string &Line) {
    return fromJson<ReplayAnswer>(Worker.ask(Line, Seconds(120)), "the answer");
  }
  ReplayAnswer ask(const ReplayRequest &Request) { return askLine(toJson(Request)); }

  Subprocess Worker{{environmentVariable("GPUOPT_PREFIX").value_or(GPUOPT_BINARY_DIR) +
                     "/lib/gpuopt/gpuopt-replay"}};
};

inline std::string codeOf(const ReplayAnswer &Answer) {
  return Answer.Failure ? Answer.Failure->Code : "";
}

} // namespace gpuopt
