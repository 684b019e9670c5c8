#include "report/Ranking.h"

#include "report/DistinctNames.h"
#include "toolchain/Patch.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace gpuopt {
namespace {

/// One fix for each kernel or place that has the same advice.
using Group = std::vector<KernelFix>;

bool isTimed(const KernelFix &Fix) {
  return Fix.Found->Gain && Fix.Found->Gain->From == Basis::Timed;
}

/// Amdahl's law. Absent if a share is unknown, or if damaged shares add up to more than the whole.
std::optional<double> programSpeedupOf(const Group &Fixes) {
  double Left = 1;
  std::set<const KernelReport *> Counted;
  for (const KernelFix &Each : Fixes) {
    if (!Each.Kernel->Share || !Each.Found->Gain)
      return std::nullopt;
    if (Counted.insert(Each.Kernel).second)
      Left -= *Each.Kernel->Share * (1 - 1 / Each.Found->Gain->Value);
  }
  return Left > 0 && !Fixes.empty() ? std::optional(1 / Left) : std::nullopt;
}

/// What was timed comes before what is modelled.
auto rankOf(const Group &Fixes) {
  return std::tuple(isTimed(Fixes[0]), programSpeedupOf(Fixes), Fixes[0].Found->Gain->Value);
}

/// Fixes are the same if they have one diff, or have none and the same advice.
std::vector<Group> grouped(const std::vector<KernelFix> &Fixes) {
  std::map<std::tuple<std::string, std::string, bool>, size_t> Indices;
  std::vector<Group> Groups;
  for (const KernelFix &Each : Fixes) {
    const Finding &Found = *Each.Found;
    const bool HasDiff = Found.Edit && !Found.Edit->Diff.empty();
    const std::string &Advice = Found.Advice.empty() ? Found.Message : Found.Advice;
    const auto [Entry, IsNew] = Indices.try_emplace(
        {HasDiff ? "" : Found.Rule, HasDiff ? Found.Edit->Diff : Advice, isTimed(Each)},
        Groups.size());
    (IsNew ? Groups.emplace_back() : Groups[Entry->second]).push_back(Each);
  }
  return Groups;
}

RankedFinding entryOf(const Group &Fixes, std::optional<double> ProgramSpeedup = std::nullopt) {
  return {Fixes[0], ProgramSpeedup, {Fixes.begin() + 1, Fixes.end()}};
}

/// Takes the best fixes that can all be made, and leaves the others in Rest.
std::vector<Group> takeCompatible(std::vector<Group> Groups, std::vector<KernelFix> &Rest) {
  std::ranges::stable_sort(Groups, std::greater{}, [](const Group &Each) {
    return std::pair(Each[0].IsTuned, rankOf(Each));
  });
  std::vector<Group> Taken;
  std::set<const KernelReport *> Fixed;
  SourceEdit Edits;
  for (const Group &Fixes : Groups) {
    const std::optional<SourceEdit> &Edit = Fixes[0].Found->Edit;
    const bool Fits =
        std::ranges::any_of(Fixes, [&](auto &Each) { return !Fixed.contains(Each.Kernel); }) &&
        (!Edit || merge(Edits, *Edit));
    Group Counted;
    for (const KernelFix &Each : Fixes)
      (Fits && Fixed.insert(Each.Kernel).second ? Counted : Rest).push_back(Each);
    if (Fits)
      Taken.push_back(std::move(Counted));
  }
  std::ranges::stable_sort(Taken, std::greater{}, rankOf);
  return Taken;
}

bool isAbout(const KernelFix &Fix, const Finding &Found) {
  const auto Matches = [&](const std::shared_ptr<const Finding> &Own) {
    return !Found.Where.File.empty() && Own->Where == Found.Where && Own->Rule == Found.Rule;
  };
  return Matches(Fix.Found) || std::ranges::any_of(Fix.Parts, Matches);
}

/// The instances of a template share their text, so a fix for one also mends those in which it
/// was not timed, or gained little.
bool addToSameFix(std::vector<RankedFinding> &Entries, const KernelFix &Lesser) {
  const auto Same = std::ranges::find_if(Entries, [&](const RankedFinding &Each) {
    return Each.Kernel != Lesser.Kernel && isAbout(Each, *Lesser.Found);
  });
  if (Same == Entries.end())
    return false;
  const auto Member = std::ranges::find(Same->Others, Lesser.Kernel, &KernelFix::Kernel);
  if (Member == Same->Others.end())
    Same->Others.push_back(Lesser);
  else
    Member->Parts.push_back(Lesser.Found);
  return true;
}

} // namespace

Ranking::Ranking(const Analysis &Results) : Names(distinctNames(Results)) {
  std::vector<KernelFix> Paying, Lesser;
  for (size_t I = 0; I < Results.Kernels.size(); ++I)
    for (KernelFix &Each : fixesOf(Results.Kernels[I], Names[I]))
      (Each.pays() ? Paying : Lesser).push_back(std::move(Each));

  std::vector<KernelFix> Rivals;
  Group Timed;
  for (const Group &Fixes : takeCompatible(grouped(Paying), Rivals)) {
    Worthwhile.push_back(entryOf(Fixes, programSpeedupOf(Fixes)));
    std::ranges::copy_if(Fixes, std::back_inserter(Timed), isTimed);
  }
  ProgramSpeedup = programSpeedupOf(Timed);
  for (const Group &Fixes : grouped(Rivals))
    Overlapping.push_back(entryOf(Fixes));

  std::map<std::vector<RankedFinding> *, std::vector<KernelFix>> Lists;
  for (const KernelFix &Each : Lesser) {
    const Finding &Found = *Each.Found;
    if (!Found.Failure.empty())
      Lists[&Failed].push_back(Each);
    else if (!addToSameFix(Worthwhile, Each))
      Lists[Found.Gain && Found.Worthwhile ? &NotWorthFixing : &WithoutFigure].push_back(Each);
  }
  for (const auto &[List, Fixes] : Lists)
    for (const Group &Same : grouped(Fixes))
      List->push_back(entryOf(Same, programSpeedupOf(Same)));
}

} // namespace gpuopt
