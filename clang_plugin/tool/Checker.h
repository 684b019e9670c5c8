/// Runs the rules without measurements, for the plugin's warnings and for lint.
#pragma once

#include "model/Analysis.h"
#include "model/Transform.h"

namespace gpuopt {

/// Leaves out the kernels of system headers, and the findings that a comment silences. Each edit
/// holds for Files.Others too, and has no diff. Throws as `scan` does.
Analysis checkSource(const TransformRequest &Files);

/// The same for the plugin's unit. Only certain findings get edits, since the plugin shows no
/// others, and its source is read again only if there is one.
Analysis checkUnit(const Unit &Built);

} // namespace gpuopt
