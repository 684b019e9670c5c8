/// Extends an edit's launch from the one size at which it is known to others.
#pragma once

#include "engine/checks/Thorough.h"

namespace gpuopt {

/// Sets the Changes and Rivals of Edit, whose launch on Input is Launch. Added are the values of
/// the parameters that it has gained.
void guessLaunchChange(const KeptLaunch &Kernel, const Capsule &Input, const LaunchShape &Launch,
                       const std::vector<ArgumentValue> &Added, EditedImage &Edit);

} // namespace gpuopt
