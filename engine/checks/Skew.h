/// Shows up races between warps by holding some of them back. Unlike racecheck, it also sees those
/// in which one side is an atomic.
#pragma once

#include "engine/checks/Thorough.h"

namespace gpuopt {

constexpr const char *RaceCheck = "races";

/// Makes about half of the warps sleep at the start of each kernel, and after each barrier.
std::string withSkew(std::string_view Ptx);

/// Compares Edit, whose File is PTX, with a skewed copy that it writes beside that. Absent if it
/// has no shared memory, or if racecheck has run and can have missed nothing.
std::optional<CheckResult> checkWithSkew(Replayer &Worker, const KeptLaunch &Kernel,
                                         const EditedImage &Edit, bool RacecheckRan);

} // namespace gpuopt
