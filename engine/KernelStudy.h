/// Takes one recorded kernel from its capsule to its findings.
#pragma once

#include "engine/Deadline.h"
#include "engine/search/ReplayEvaluator.h"
#include "engine/tune/Winner.h"
#include "support/Stop.h"
#include "toolchain/UnitFinder.h"

namespace gpuopt {

/// What is done for a kernel besides timing each fix.
struct Effort {
  bool SearchLaunches = true;
  bool Thorough = true; ///< Hardware counters, stalls, and fixes on top of the best one.
  Deadline SearchUntil;
  /// A search that is still compiling its first candidates goes on until then, not to waste them.
  Deadline FirstResultBy;
  /// For `tune`: of the time in all kernels, in this one and the other instances of its text.
  double TextShare = 0;
};

/// A step that fails costs what depends on it, and leaves a note in the report.
class KernelStudy {
public:
  /// Fills in what the timeline knows. Files about the kernel go under Run, named Label.
  KernelStudy(const KernelRecord &Record, const StudyContext &Shared, const Compilations &Builds,
              Builder &Compilers, Path Run, std::string Label);
  ~KernelStudy();

  /// Readies the GPU for this kernel, if it is the first to be replayed.
  void openCard();
  /// Finds the source and, with MayReplay, starts the first compilers. It needs no GPU, and does
  /// nothing a second time.
  void prepare(UnitFinder &Units, bool MayReplay);
  /// Replays the prepared kernel, and searches for its fixes.
  void study(const Effort &Wanted);
  /// Gives it the findings that need no run, unless it has better ones.
  void addStaticFindings();
  /// Absent unless it was prepared, and its sources are at hand.
  std::optional<TunableKernel> tunable();
  bool hasWinner() const { return Won.has_value(); }

  KernelReport Report;
  /// The launch that is typical of where the kernel's time goes. Null if none was captured.
  const StoredCapsule *Chosen = nullptr;
  std::optional<Note> Obstacle; ///< Set if the GPU could not be used at all.

private:
  bool attempt(const char *Code, const std::function<void()> &Step);
  KernelVersions::Subject subjectOf(const KernelOrigin &Origin) const;
  void adopt(const KernelOrigin &Origin, bool MayReplay);
  LoadRequest loadRequest() const;
  void measurePeaks();
  /// Whether so many launches leave enough of the time for the search. If not, and What names them,
  /// a note says so.
  bool affords(double Launches, const char *What = nullptr);
  void count(const ReplayedLaunch &Replayed, Evidence &Measured, bool MayAskHardware);
  bool replayOriginal(Evidence &Measured);
  std::optional<ReplayEvaluator::Control> findControl(const ReplayedLaunch &Replayed);
  ReplayEvaluator::Control twinControl(const ReplayedLaunch &Replayed);
  void replay(Evidence &Measured, const Effort &Wanted);
  Observed observed(const Evidence &Measured) const;
  void search(const ReplayedLaunch &Replayed, ReplayEvaluator &Evaluator, const Evidence &Measured,
              const Effort &Wanted);
  std::optional<std::vector<StallSamples>> sampleStalls(const ReplayedLaunch &Replayed);
  /// For a kernel that was replayed, but had no search.
  void sampleOwnCode();
  Path cubinWithLines(const Path &Own) const;
  std::vector<StallSamples> onUsersLines(std::vector<StallSamples> Samples) const;
  void takeStalls(const std::vector<StallSamples> &Samples);
  void takeCounters(const HardwareCounters &Read, Evidence &Measured);
  /// For a kernel that was not replayed.
  void useInPlaceMeasurement();
  /// Gives a roofline to a kernel that could be replayed but has no counted twin.
  void countInHardware(Evidence &Measured);
  /// Absent if counters are switched off, or cannot be had.
  std::optional<ReplayAnswer> askHardware(const ReplayRequest &Request);

  const KernelRecord &Record;
  const StudyContext &Shared;
  const Compilations &Builds;
  Builder &Compilers;
  Path Run;
  std::string Label;
  const ShapeTimes *Typical = nullptr;
  bool Prepared = false;
  std::vector<KernelOrigin> Origins;

  /// These are of the origin that was adopted last.
  std::optional<KernelVersions::Subject> About;
  std::shared_ptr<const UnitHeader> Unit;
  std::optional<Facts> Known;
  std::unique_ptr<KernelVersions> Versions;
  std::stop_source Stop;
  std::stop_callback<std::function<void()>> StopsWithAnalysis{StopScope::token(),
                                                              [this] { Stop.request_stop(); }};
  std::shared_future<BuiltTwin> Rebuilt; ///< By the project's own compiler, if that can be.
  std::shared_future<BuiltTwin> ControlTwin;
  std::future<BuiltTwin> CountedTwin;

  LoadRequest Load;
  std::optional<Deadline> Until;
  bool RepeatsItself = true;
  bool AskedForOperations = false, AskedForStalls = false;
  std::optional<Winner> Won;
};

} // namespace gpuopt
