#include "engine/checks/Thorough.h"

namespace gpuopt {

std::vector<CheckResult> checkThoroughly(Replayer &, const KeptLaunch &, const EditedImage &,
                                         CheckDeadline) {
  return {{"thorough", CheckResult::NotRun, "no other input was tried"}};
}

} // namespace gpuopt
