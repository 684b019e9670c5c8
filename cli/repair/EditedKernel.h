/// Finds what has become of a recorded kernel in an edited file, and how it is launched now.
#pragma once

#include "cli/repair/Repair.h"
#include "engine/checks/Thorough.h"
#include "model/Analysis.h"
#include "toolchain/Rebuild.h"

namespace gpuopt {

bool isCalled(const std::string &Symbol, const std::string &Name);

/// Those of Symbols that may be the kernel Old. An edit may have changed its parameter types, or
/// made a template of it. It is not one that the run knows under a name of its own.
std::vector<std::string> successorsOf(const std::string &Old, std::vector<std::string> Symbols,
                                      const Analysis &Run);

/// The only successor, or the kernel called NewName if that is given. Throws Error otherwise.
std::string symbolIn(Rebuild &Edited, const std::string &Old, const std::string &NewName,
                     const Analysis &Run);

/// What is known of an edit besides its source.
struct EditHints {
  const VerifyArguments &Arguments;
  const LaunchSite &Given;
  const SourceEdit *Own; ///< The edit of gpuopt's that the source holds, or null.
};

/// Throws Error if the kernel cannot take the captured arguments, or has no valid launch.
EditedImage editedImageIn(Rebuild &Edited, const std::string &Symbol, const KeptLaunch &Kernel,
                          const Capsule &Input, const EditHints &Hints);

/// The same edit as PTX, from Clang. Absent if only nvcc can compile it.
std::optional<EditedImage> asPtx(Rebuild &Edited, EditedImage Edit, const Capsule &Input);

} // namespace gpuopt
