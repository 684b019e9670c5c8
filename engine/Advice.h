/// Chooses among the fixes that were tried for each finding, whether timed or modelled.
///
/// An Attempt has Tried (a pointer to its Fix), an optional Gain and a Failure.
#pragma once

#include "analyzers/Statistics.h"
#include "rules/Rules.h"

#include <algorithm>
#include <cmath>

namespace gpuopt {

/// A later, harder fix is advised only if the simpler one saves less than this of what it saves.
constexpr double GoodEnough = 0.9;

/// The Failure of a fix that changes nothing. No model may then promise a gain for it.
constexpr const char *SameCode = "the compiler makes the same code of it";

inline bool isAboutLaunch(const Finding &Found) {
  return Found.Rule == "small-grid" || Found.Rule == "low-occupancy";
}

inline double timeSavedBy(const std::optional<Speedup> &Gain) {
  return Gain ? 1 - 1 / Gain->Value : -INFINITY;
}

inline void putBestFirst(std::vector<Finding> &Findings) {
  std::ranges::stable_sort(Findings, std::greater{},
                           [](const Finding &Each) { return timeSavedBy(Each.Gain); });
}

template <class Attempt> void putAdvisedFirst(std::vector<Attempt> &Attempts) {
  double Most = 0;
  for (const Attempt &Each : Attempts)
    if (Each.Gain && isWorthwhile(*Each.Gain))
      Most = std::max(Most, timeSavedBy(Each.Gain));
  const auto Advised = std::ranges::find_if(Attempts, [&](const Attempt &Each) {
    return Each.Gain &&
           (Most == 0 || (isWorthwhile(*Each.Gain) && timeSavedBy(Each.Gain) >= GoodEnough * Most));
  });
  if (Advised != Attempts.end())
    std::rotate(Attempts.begin(), Advised, Advised + 1);
}

/// The attempt whose fix Found advises, or null if none has a gain.
template <class Attempt>
Attempt *advisedFor(const Finding &Found, const std::vector<Diagnosis> &Diagnoses,
                    std::vector<std::vector<Attempt>> &All) {
  for (size_t Index = 0; Index < All.size(); ++Index)
    if (const Finding &Origin = Diagnoses[Index].Found;
        Origin.Rule == Found.Rule && Origin.Where == Found.Where)
      return !All[Index].empty() && All[Index][0].Gain ? All[Index].data() : nullptr;
  return nullptr;
}

/// The findings, best first. All has the attempts of each diagnosis, with the advised one first.
template <class Attempt>
std::vector<Finding> findingsOf(const std::vector<Diagnosis> &Diagnoses,
                                const std::vector<std::vector<Attempt>> &All,
                                const Evidence &Measured) {
  std::vector<Finding> Findings;
  for (size_t Index = 0; Index < All.size(); ++Index) {
    Finding Found = Diagnoses[Index].Found;
    for (const Attempt &Try : All[Index]) {
      if (Try.Gain && &Try == All[Index].data()) {
        Found.Advice = Try.Tried->Advice;
        Found.Gain = Try.Gain;
      } else if (Try.Gain || !All[Index][0].Gain) {
        Found.Alternatives.push_back({Try.Tried->Advice, Try.Gain, Try.Failure});
      }
    }
    if (const std::optional<RemovedCost> &Removed = Diagnoses[Index].Removes;
        Removed && !Found.Gain && std::ranges::count(All[Index], SameCode, &Attempt::Failure) == 0)
      Found.Gain = modelledGain(Measured, *Removed);
    if (Found.Gain)
      Found.Worthwhile = isWorthwhile(*Found.Gain);
    if (!Diagnoses[Index].NeedsTrial || Found.Worthwhile == true)
      Findings.push_back(std::move(Found));
  }
  putBestFirst(Findings);
  return Findings;
}

} // namespace gpuopt
