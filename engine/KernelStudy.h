/// Takes one recorded kernel from its capsule to its findings.
#pragma once

#include "engine/Predictor.h"
#include "engine/ReplayedLaunch.h"
#include "toolchain/UnitFinder.h"

namespace gpuopt {

/// A step that fails costs what depends on it, and leaves a note in the report.
class KernelStudy {
public:
  /// Fills in what the timeline knows. Files about the kernel go under Run, named Label.
  KernelStudy(const KernelRecord &Record, const StudyContext &Shared, Path Run, std::string Label);

  /// Readies the GPU for this kernel, if it is the first to be replayed.
  void openCard();
  /// Finds the source and starts the first twins, unless that has been done. It needs no GPU.
  void prepare(UnitFinder &Units, bool MayReplay);
  /// Replays the prepared kernel if MayReplay and it has a capsule. Otherwise its findings are
  /// static.
  void study(bool MayReplay, Effort Wanted);

  KernelReport Report;
  /// The launch that is typical of where the kernel's time goes. Null if none was captured.
  const StoredCapsule *Chosen = nullptr;
  double ShapeShare = 1;        ///< Of the kernel's time, in launches of the chosen shape.
  std::optional<Note> Obstacle; ///< Set if the GPU could not be used at all.

private:
  bool attempt(const char *Code, const std::function<void()> &Step);
  TwinRecipe recipeFor(const KernelOrigin &Origin) const;
  void adopt(const KernelOrigin &Origin);
  void measurePeaks();
  void replay(Evidence &Measured, Effort Wanted);
  /// Gives a roofline to a kernel that could be replayed but has no counted twin.
  void countInHardware(Evidence &Measured);
  void keepForVerify(LoadRequest Load) const;
  void addSourceEdits(const Evidence &Measured, std::vector<Diagnosis> Diagnoses);
  /// Absent if counters are switched off, or cannot be had.
  std::optional<ReplayAnswer> askHardware(const ReplayRequest &Request);
  std::optional<Control> findControl(const ReplayedLaunch &Replayed);

  const KernelRecord &Record;
  const StudyContext &Shared;
  Path Run;
  std::string Label;
  const ShapeTimes *Typical = nullptr;
  std::shared_ptr<const UnitHeader> Unit; ///< That Known comes from.
  std::optional<Facts> Known;
  bool Prepared = false;
  std::vector<KernelOrigin> Origins;
  std::future<BuiltTwin> ControlTwin, CountedTwin; ///< From the first origin.
};

} // namespace gpuopt
