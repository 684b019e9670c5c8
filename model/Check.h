/// How closely a changed kernel must agree with the original, and what the checks found.
#pragma once

#include "model/Basics.h"

#include <optional>

namespace gpuopt {

/// How a changed kernel's output compares with the original's.
enum class Outputs : uint8_t { Identical, Close, NotComparable, Different };
constexpr auto namesOf(Outputs) {
  return std::array{"identical", "close", "not-comparable", "different"};
}

/// What a change may do to the results. Each class allows all that the ones before it do.
enum class FixClass : uint8_t {
  Exact,       ///< The same bits.
  Rounding,    ///< Sums in another order, or float where double was an accident.
  Approximate, ///< Cheaper, less exact functions.
};
constexpr auto namesOf(FixClass) { return std::array{"exact", "rounding", "approximate"}; }

/// A buffer whose contents are not what they should be.
struct Mismatch {
  std::string Buffer;
  uint64_t Differing = 0; ///< Of its Elements.
  uint64_t Elements = 0;
  uint64_t FirstIndex = 0;
  std::string Expected, Found; ///< At FirstIndex. Text, since JSON has no NaN.
  std::string LikelyCause;

  void fields(auto &F) {
    F("buffer", Buffer)("differing", Differing)("elements", Elements)("first_index", FirstIndex);
    F("expected", Expected)("found", Found)("likely_cause", LikelyCause);
  }
};

/// One check of a changed kernel, such as on other data or for races.
struct CheckResult {
  enum Status : uint8_t {
    Passed,
    Failed,
    NotRun,
    ProgramsOwn, ///< It found a fault that the original kernel has too.
  };
  std::string Name;
  Status Outcome = NotRun;
  std::string Message;
  std::optional<Mismatch> Difference;

  void fields(auto &F) {
    F("name", Name)("status", Outcome)("message", Message)("mismatch", Difference);
  }
};
constexpr auto namesOf(CheckResult::Status) {
  return std::array{"passed", "failed", "not-run", "programs-own"};
}

} // namespace gpuopt
