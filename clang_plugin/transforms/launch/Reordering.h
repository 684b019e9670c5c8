/// What changes when the same work is dealt to other threads.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/launch/ThreadUse.h"

namespace gpuopt::transform {

/// States in Edit what may depend on which thread does what. Throws Refusal if only a run could
/// tell, and there was none.
void noteReordering(const ThreadUse &Threads, Draft &Edit);

} // namespace gpuopt::transform
