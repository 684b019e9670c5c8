/// A copy of the stored run of format 1, for a test to damage.
#pragma once

#include "model/RunLayout.h"
#include "support/Json.h"

namespace gpuopt::fuzz {

class ScratchRun {
public:
  ScratchRun() {
    std::filesystem::copy(GPUOPT_SOURCE_DIR "/test/data/run-format-1/processes/node-example",
                          folder(), std::filesystem::copy_options::recursive);
  }

  /// Makes it the run of a killed program, whose files may have any length.
  void forgetSizes() const {
    layout::Header Head = layout::readHeader(folder());
    Head.JournalBytes = Head.TimelineBytes = std::nullopt;
    writeJson(folder() / layout::HeaderFile, Head);
  }

  const Path &folder() const { return Copy.path(); }

  static constexpr const char *CapsuleFile = "capsules/2/capsule.json";

private:
  TemporaryFolder Copy;
};

} // namespace gpuopt::fuzz
