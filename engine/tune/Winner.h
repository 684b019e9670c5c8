/// Picks the candidate that `tune` hands over for one kernel, and checks it thoroughly.
#pragma once

#include "analyzers/ProgramGains.h"
#include "engine/Deadline.h"
#include "engine/ReplayedLaunch.h"
#include "engine/checks/Thorough.h"
#include "engine/search/KernelVersions.h"
#include "model/Recording.h"

namespace gpuopt {

struct Winner {
  Tuned Result; ///< With its Edit. Its Gain is of all the kernel's launches.
  Drafts Texts;
  std::vector<LaunchChange> LaunchChanges;
  std::string CodeHash;
  Seconds CheckTime{}; ///< Of its thorough checks and other shapes.
  /// Enough to take its steps again on other texts.
  std::vector<std::pair<Proposal, std::shared_ptr<const TransformRequest>>> Route;
};

/// A recorded kernel whose sources are at hand.
struct TunableKernel {
  const KernelRecord *Record;
  KernelReport *Report;
  KernelVersions::Subject About;
  std::optional<KeptLaunch> Kept; ///< Absent if no launch was captured.
  std::optional<Winner> Won;
  std::set<Path> Files; ///< The project's own that its source reads.
};

/// The best candidate that passes every check, if it gains enough. TextShare is of the time in all
/// kernels. Candidates that fail are rejected in Tried. Any capsule may be loaded afterwards.
std::optional<Winner> chooseWinner(Search &Tried, const TunableKernel &Kernel,
                                   const StudyContext &Shared, double TextShare,
                                   const Deadline &SearchEnd);

/// Main is the gain on the capsule that was searched, which has MainShape and took MainUs. A shape
/// that has no trial is taken to gain as the trial that is nearest to it in time.
Speedup gainOfAllLaunches(Speedup Main, const LaunchShape &MainShape, double MainUs,
                          const std::vector<ShapeTrial> &Others, const KernelRecord &Record);

EditedImage editedImageOf(const BuiltTwin &Code, std::vector<LaunchChange> Changes, FixClass Class);
CheckDeadline checkDeadlineIn(Seconds Length);

struct Checked {
  std::vector<CheckResult> Checks;
  std::vector<ShapeTrial> Shapes;
  Seconds Took{};

  /// Null if none failed.
  const CheckResult *failure() const;
};

/// The thorough checks and the other captured shapes, as far as they go in about Most.
Checked checkWinner(const StudyContext &Shared, const KeptLaunch &Kept, const EditedImage &Edit,
                    Seconds Most);

} // namespace gpuopt
