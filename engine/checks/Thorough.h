/// Checks an edited kernel on more than the one input that it was timed on.
///
/// Each function loads the capsules that it needs, and leaves any of them loaded. It throws
/// ReplayFailure only if the machine has no GPU to give.
#pragma once

#include "engine/Replayer.h"
#include "model/KeptLaunch.h"
#include "support/Files.h"

namespace gpuopt {

/// A compiled edit of a kernel.
struct EditedImage {
  Path File; ///< A cubin or PTX. Empty if only the launch has changed.
  std::string Symbol;
  std::vector<std::string> Variables; ///< Those of File.
  std::vector<LaunchChange> Changes;
  FixClass Class = FixClass::Rounding;
  /// False if Changes are known to be right only for the sizes of the main capsule.
  bool FitsAnySize = true;
  /// If Changes were guessed, other rules that fit the main capsule as well. Another captured shape
  /// is tried only if they all agree on it.
  std::vector<LaunchChange> Rivals;
  std::vector<std::string> Ignored; ///< The names of buffers that are not compared.
  /// It claims to be right for values far larger than the captured ones, and is tried on such.
  bool KeepsRange = false;
  /// Changes are what the edited program will launch, so the card's refusal is the edit's fault.
  bool MustLaunch = false;
};

/// An edit's trial on one capsule.
struct ShapeTrial {
  std::string Folder;
  LaunchShape Original;
  std::optional<LaunchShape> Edited;
  std::optional<Trial> Tried; ///< Absent if it could not be run, or faulted.
  CheckResult Check;
};

using CheckDeadline = std::chrono::steady_clock::time_point;

/// Compares and times the edit on one of Kernel's capsules.
ShapeTrial tryShape(Replayer &Worker, const KeptLaunch &Kernel, const LoadRequest &Load,
                    const EditedImage &Edit, Timing Timed);

/// The same on each of Kernel.Others. Those that are left at Until are not run.
std::vector<ShapeTrial> tryOtherShapes(Replayer &Worker, const KeptLaunch &Kernel,
                                       const EditedImage &Edit, Timing Timed, CheckDeadline Until);

/// Tries other data, scalars and sizes, and looks for stray accesses, unset shared memory and
/// races. It stops at the first check that fails. Those that are left at Until are not run.
std::vector<CheckResult> checkThoroughly(Replayer &Worker, const KeptLaunch &Kernel,
                                         const EditedImage &Edit, CheckDeadline Until);

inline bool hasFailed(const CheckResult &Check) { return Check.Outcome == CheckResult::Failed; }

} // namespace gpuopt
