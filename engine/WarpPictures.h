/// Gives a finding about sectors or banks one warp's addresses, as they are and with its fix.
#pragma once

#include "model/Fix.h"
#include "rules/KernelView.h"

namespace gpuopt {

/// Leaves the finding as it is if its rule is about something else, or its addresses depend on
/// data.
void pictureWarp(const KernelView &Kernel, Finding &Found);

/// For a finding that has a picture. Fixed holds the facts of the kernel with Change made, which is
/// launched with Launch. Adds nothing unless the same access is found there, and wastes less.
void pictureFixedWarp(const KernelView &Kernel, const Fix &Change, const Facts &Fixed,
                      const LaunchShape &Launch, Finding &Found);

} // namespace gpuopt
