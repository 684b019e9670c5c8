/// Reads what a finished run has left in its folder.
#pragma once

#include "model/Analysis.h"
#include "model/KeptLaunch.h"
#include "support/Files.h"
#include "toolchain/Compilations.h"

namespace gpuopt {

/// Takes a run folder or a report's JSON file. Throws Error if it holds no report.
Analysis readReport(const Path &RunOrFile);

/// Those whose capsule is still there, each with the capsule's whole path.
std::vector<KeptLaunch> keptLaunchesOf(const Path &Run);

/// The headers of the units that the plugin embedded in the programs of a session.
std::vector<UnitHeader> unitsOf(const Path &Run, const std::string &Session);

/// From the run's units, and from the database in Build or else the one that the run used. Flags
/// are added to each command.
Compilations compilationsOf(const Path &Run, const Analysis &Report,
                            const std::optional<Path> &Build, const Words &Flags);

} // namespace gpuopt
