#include "engine/checks/LaunchGuess.h"

#include "engine/checks/Variations.h"

#include <algorithm>

namespace gpuopt {
namespace {

using GridTerms = std::vector<Variations::GridTerm>;

/// All that the new grid may be along one axis, the likeliest first.
std::vector<LaunchTerm> readingsOf(unsigned Axis, const LaunchShape &Old, const LaunchShape &New,
                                   const GridTerms &OldTerms, GridTerms NewTerms) {
  if (New.Grid[Axis] == Old.Grid[Axis] && (New.Block == Old.Block || OldTerms.empty()))
    return {term::grid(Axis)};
  // The sizes that decided the old grid are the likeliest to decide the new one.
  const auto IsNew = [&](const Variations::GridTerm &Each) {
    return std::ranges::count(OldTerms, Each.Factors, &Variations::GridTerm::Factors) == 0;
  };
  if (!std::ranges::all_of(NewTerms, IsNew))
    std::erase_if(NewTerms, IsNew);
  std::vector<LaunchTerm> All;
  for (const Variations::GridTerm &Each : NewTerms)
    All.push_back(Each.Blocks);
  if (!All.empty())
    return All;

  const LaunchTerm Fixed = term::number(New.Grid[Axis]);
  const LaunchTerm Scaled = term::divideUp(
      term::times(term::times(Fixed, term::grid(0)), term::times(term::grid(1), term::grid(2))),
      term::number(static_cast<int64_t>(volume(Old.Grid))));
  // A kernel that is told its size can be given more blocks than it needs.
  return {Fixed, OldTerms.empty() ? Scaled : term::binary(LaunchTerm::Max, Fixed, Scaled)};
}

/// A new parameter often tells the kernel how it used to be launched.
std::optional<LaunchTerm> partOf(const LaunchShape &Old, uint64_t Value) {
  std::vector<LaunchTerm> Fitting;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (Old.Grid[Axis] == Value)
      Fitting.push_back(term::grid(Axis));
    if (Old.Block[Axis] == Value)
      Fitting.push_back(term::block(Axis));
  }
  return Fitting.size() == 1 ? std::optional(Fitting[0]) : std::nullopt;
}

} // namespace

void guessLaunchChange(const KeptLaunch &Kernel, const Capsule &Input, const LaunchShape &Launch,
                       const std::vector<ArgumentValue> &Added, EditedImage &Edit) {
  const LaunchShape &Old = Input.Launch;
  Capsule Relaunched = Input;
  Relaunched.Launch = Launch;
  const Variations Before(Kernel, Input), After(Kernel, Relaunched);
  GridTerms OldTerms;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    std::ranges::move(Before.gridTerms(Axis), std::back_inserter(OldTerms));

  LaunchChange Change;
  std::array<std::vector<LaunchTerm>, 3> Readings;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Readings[Axis] = readingsOf(Axis, Old, Launch, OldTerms, After.gridTerms(Axis));
    Change.Grid[Axis] = Readings[Axis].front();
    if (Launch.Block != Old.Block)
      Change.Block[Axis] = term::number(Launch.Block[Axis]);
  }
  if (Launch.DynamicSharedBytes != Old.DynamicSharedBytes)
    Change.SharedBytes = term::number(Launch.DynamicSharedBytes);
  for (const auto &[Offset, Bytes, Bits] : Added) {
    const std::optional<LaunchTerm> Part = partOf(Old, Bits);
    Edit.FitsAnySize &= Part.has_value();
    Change.Arguments.push_back(
        {"", Offset, Bytes, Part.value_or(term::number(static_cast<int64_t>(Bits)))});
  }

  Edit.Changes = {Change};
  for (const LaunchTerm &X : Readings[0])
    for (const LaunchTerm &Y : Readings[1])
      for (const LaunchTerm &Z : Readings[2])
        if (const std::array Grid{X, Y, Z}; Grid != Change.Grid)
          Edit.Rivals.emplace_back(Change).Grid = Grid;
}

} // namespace gpuopt
