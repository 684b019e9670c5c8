/// What has changed between two runs.
#pragma once

#include "model/Analysis.h"

#include <cmath>

namespace gpuopt {

struct TimeChange {
  enum class Measure : uint8_t {
    Replay, ///< Of one captured launch, repeated.
    Median, ///< Of the program's own launches of one shape.
    Mean,   ///< Of all its launches, where the typical shape has changed.
    Total,  ///< Of all launches of all kernels.
  };
  Measure From = Measure::Replay;
  double OldUs = 0;
  double NewUs = 0;
  double Change = 0; ///< As a fraction of OldUs. Slower is positive.
  double Noise = 0;  ///< The change that two runs of the same code stay within.

  bool isClear() const { return std::abs(Change) > Noise; }
  void fields(auto &F) {
    F("from", From)("old_us", OldUs)("new_us", NewUs)("change", Change)("noise", Noise);
  }
};
constexpr auto namesOf(TimeChange::Measure) {
  return std::array{"replay", "median", "mean", "total"};
}

struct CountChange {
  std::string Name;
  double Old = 0;
  double New = 0;

  void fields(auto &F) { F("name", Name)("old", Old)("new", New); }
};

struct FindingChange {
  std::string Rule;
  Location Where;
  std::string Message;

  void fields(auto &F) {
    F("rule", Rule);
    Where.fields(F);
    F("message", Message);
  }
};

struct KernelChange {
  enum class Presence : uint8_t { Both, Came, Went };
  std::string Name;
  Presence In = Presence::Both;
  std::optional<TimeChange> Time;
  bool Fails = false; ///< It is slower than the gate allows.
  std::vector<CountChange> Counts;
  std::vector<FindingChange> Came, Went;

  void fields(auto &F) {
    F("name", Name)("presence", In)("time", Time)("fails", Fails)("counts", Counts);
    F("findings_came", Came)("findings_went", Went);
  }
};
constexpr auto namesOf(KernelChange::Presence) { return std::array{"both", "came", "went"}; }

struct Comparison {
  unsigned Schema = AnalysisSchema;
  std::vector<KernelChange> Kernels; ///< In the new run's order, and then those that went.
  std::vector<Note> Notes;
  std::optional<TimeChange> Total; ///< With the kernels that came or went.

  void fields(auto &F) { F("schema", Schema)("kernels", Kernels)("notes", Notes)("total", Total); }
};

/// Absent unless both have a measured time.
std::optional<TimeChange> compareTimes(const KernelReport &Old, const KernelReport &New);

/// A kernel fails if it is slower by more than the fraction Allowed, and by more than its noise.
Comparison compare(const Analysis &Old, const Analysis &New, std::optional<double> Allowed);

} // namespace gpuopt
