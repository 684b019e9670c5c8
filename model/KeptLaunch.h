/// What `gpuopt verify` needs to replay a capsule as the analysis did. One file for each kernel, in
/// the run's folder "replays".
#pragma once

#include "model/Replay.h"
#include "model/Unit.h"

namespace gpuopt {

constexpr const char *ReplaysFolder = "replays";

struct KeptLaunch {
  std::string Symbol; ///< As recorded.
  std::string Source; ///< The file that was compiled. Empty if it was not found, like Kernel.
  KernelSource Kernel;
  LoadRequest Load;                ///< In the file, each Folder counts from the run's.
  std::vector<LoadRequest> Others; ///< One capsule of each other shape.
  std::vector<LaunchShape> Shapes; ///< Of all recorded launches, captured or not.
  /// The offsets of the integer arguments that go into addresses and into no condition.
  std::vector<unsigned> Strides;

  void fields(auto &F) {
    F("symbol", Symbol)("source", Source)("kernel", Kernel)("load", Load)("others", Others);
    F("shapes", Shapes)("strides", Strides);
  }
};

} // namespace gpuopt
