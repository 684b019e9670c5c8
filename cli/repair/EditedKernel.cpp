#include "cli/repair/EditedKernel.h"

#include "analyzers/Relaunch.h"
#include "cli/estimate/LaunchPlan.h"
#include "engine/checks/LaunchGuess.h"
#include "rules/Wording.h"
#include "support/Symbols.h"
#include "toolchain/UnitFinder.h"

#include <ranges>

namespace gpuopt {
namespace {

/// The one value that all the launches in the source give to a part of the shape.
template <class T>
std::optional<T> constantOf(const KernelSource &Kernel, std::optional<T> LaunchSite::*Part) {
  const auto Agrees = [&](const LaunchSite &Site) {
    return Site.*Part == Kernel.Launches[0].*Part;
  };
  return !Kernel.Launches.empty() && std::ranges::all_of(Kernel.Launches, Agrees)
             ? Kernel.Launches[0].*Part
             : std::nullopt;
}

/// Each part is the one given, or else the edited source's, an edit's or the recorded one.
LaunchShape launchOf(const KernelSource &Old, const KernelSource *New, const LaunchShape &Recorded,
                     const EditHints &Hints) {
  const LaunchShape Otherwise = Hints.Own ? Hints.Own->Launch.value_or(Recorded) : Recorded;
  const auto Choose = [&]<class T>(std::optional<T> LaunchSite::*Part, const T &Was,
                                   const T &Else) {
    // Constants that were not those of the recorded launch belong to another.
    const bool Describes = New && constantOf(Old, Part).value_or(Was) == Was;
    return (Hints.Given.*Part).value_or(Describes ? constantOf(*New, Part).value_or(Else) : Else);
  };
  return {
      Choose(&LaunchSite::Grid, Recorded.Grid, Otherwise.Grid),
      Choose(&LaunchSite::Block, Recorded.Block, Otherwise.Block),
      Hints.Arguments.SharedBytes.value_or(Choose.operator()<double>(
          &LaunchSite::SharedBytes, Recorded.DynamicSharedBytes, Otherwise.DynamicSharedBytes))};
}

/// The parameters after the captured ones. Those are passed as they are, so they have to match.
std::span<const KernelArgument> addedParameters(const KernelSource &Old, const KernelSource *New) {
  if (!New || Old.Arguments.empty())
    return {};
  const auto Layout = [](const KernelArgument &Each) {
    return std::tie(Each.Kind, Each.Offset, Each.Bytes);
  };
  const auto [Added, Rest] =
      std::ranges::mismatch(New->Arguments, Old.Arguments, {}, Layout, Layout);
  if (Added != New->Arguments.end() && Rest != Old.Arguments.end())
    throw Error("its parameter " + Added->Name +
                " is not one of the captured launch, so the program has to be run again");
  return {Added, New->Arguments.end()};
}

ArgumentValue valueOfAdded(const KernelArgument &Added, const KernelSource &New) {
  if (!isNumber(Added) || New.Launches.size() != 1 || !New.Launches[0].Values.contains(Added.Name))
    throw Error("its parameter " + Added.Name +
                " is not one of the captured launch, so the program has to be run again");
  return valueFor(Added, New.Launches[0].Values.at(Added.Name));
}

FixClass classOf(const EditHints &Hints) {
  const auto Names = namesOf(FixClass{});
  if (const auto *Given = std::ranges::find(Names, Hints.Arguments.Allow); Given != Names.end())
    return static_cast<FixClass>(Given - Names.begin());
  // Older reports state no class, only a risk.
  return Hints.Own && (Hints.Own->Class ? Hints.Own->Class == FixClass::Approximate
                                        : !Hints.Own->Risk.empty())
             ? FixClass::Approximate
             : FixClass::Rounding;
}

} // namespace

bool isCalled(const std::string &Symbol, const std::string &Name) {
  return Symbol == Name || displayName(Symbol) == Name || identifierOf(Symbol) == Name;
}

std::vector<std::string> successorsOf(const std::string &Old, std::vector<std::string> Symbols,
                                      const Analysis &Run) {
  const auto Matching = [&](const auto &NameOf) {
    std::vector<std::string> Found;
    std::ranges::copy_if(Symbols, std::back_inserter(Found),
                         [&](const std::string &New) { return NameOf(New) == NameOf(Old); });
    return Found;
  };
  if (std::vector<std::string> Same = Matching(portableName); !Same.empty())
    return Same;
  for (const KernelReport &Other : Run.Kernels)
    std::erase_if(Symbols,
                  [&](auto &New) { return portableName(New) == portableName(Other.Symbol); });
  const std::vector<std::string> Namesakes = Matching(displayName);
  return Namesakes.empty() ? Matching(identifierOf) : Namesakes;
}

std::string symbolIn(Rebuild &Edited, const std::string &Old, const std::string &NewName,
                     const Analysis &Run) {
  std::vector<std::string> Found = Edited.symbols();
  if (NewName.empty())
    Found = successorsOf(Old, Found, Run);
  else
    std::erase_if(Found, [&](auto &Symbol) { return !isCalled(Symbol, NewName); });
  if (Found.size() == 1)
    return Found[0];
  std::ranges::transform(Found, Found.begin(), displayName);
  throw Error((Found.empty() ? "the edited file has no kernel of that name"
                             : "it may now be any of " + listed(Found)) +
              ". Name it with -k and --as.");
}

EditedImage editedImageIn(Rebuild &Edited, const std::string &Symbol, const KeptLaunch &Kernel,
                          const Capsule &Input, const EditHints &Hints) {
  const KernelSource *Source = Edited.sourceOf(Symbol);
  const std::span<const KernelArgument> Added = addedParameters(Kernel.Kernel, Source);
  const LaunchShape Launch = launchOf(Kernel.Kernel, Source, Input.Launch, Hints);
  const size_t Remaining = (Source ? *Source : Kernel.Kernel).Arguments.size();
  const LaunchInput Captured{Input.Launch, Input.Arguments};
  EditedImage Edit{
      .Class = classOf(Hints), .Ignored = Hints.Arguments.Ignored, .KeepsRange = !Hints.Own};
  if (Hints.Own && Hints.Own->LaunchChanges &&
      relaunched(Captured, *Hints.Own->LaunchChanges).Shape == Launch) {
    Edit.Changes = *Hints.Own->LaunchChanges;
  } else if (Launch != Input.Launch || !Added.empty()) {
    std::vector<ArgumentValue> Values;
    for (const KernelArgument &Each : Added)
      Values.push_back(valueOfAdded(Each, *Source));
    guessLaunchChange(Kernel, Input, Launch, Values, Edit);
  }

  for (const KernelArgument &Each : Kernel.Kernel.Arguments)
    if (const auto Value = Hints.Given.Values.find(Each.Name);
        Value != Hints.Given.Values.end() && isNumber(Each)) {
      const auto Bits = static_cast<int64_t>(valueFor(Each, Value->second).Bits);
      Edit.Changes.push_back(
          {.Arguments = {{Each.Name, Each.Offset, Each.Bytes, term::number(Bits)}}});
      Edit.FitsAnySize = false;
    }

  // A parameter that has gone has become a constant, so it can have no other value.
  for (const KernelArgument &Each : Kernel.Kernel.Arguments | std::views::drop(Remaining))
    if (isNumber(Each) && Each.Bytes <= sizeof(uint64_t)) {
      const LaunchTerm Same = term::argument(Each.Offset, Each.Bytes);
      Edit.Changes.push_back({.Arguments = {{Each.Name, Each.Offset, Each.Bytes, Same}}});
      Edit.FitsAnySize &= Each.Kind != KernelArgument::Integer;
    }

  Capsule Relaunched = Input;
  Relaunched.Arguments = relaunched(Captured, Edit.Changes).Arguments;
  BuiltTwin Code = Edited.image(Symbol, Launch, Relaunched);
  Edit.File = Code.Image.File;
  Edit.Symbol = Code.Image.Symbol;
  Edit.Variables = std::move(Code.Variables);
  return Edit;
}

std::optional<EditedImage> asPtx(Rebuild &Edited, EditedImage Edit, const Capsule &Input) {
  const KernelSource *Source = Edited.sourceOf(Edit.Symbol);
  if (!Source)
    return std::nullopt;
  try {
    Capsule Relaunched = Input;
    const LaunchInput Launch = relaunched({Input.Launch, Input.Arguments}, Edit.Changes);
    Relaunched.Arguments = Launch.Arguments;
    BuiltTwin Code = Edited.twin(Source->Symbol, Launch.Shape, Relaunched);
    Edit.File = Path(Code.Image.File).replace_extension(".ptx");
    Edit.Symbol = Code.Image.Symbol;
    Edit.Variables = std::move(Code.Variables);
  } catch (const Error &) {
    return std::nullopt;
  }
  return exists(Edit.File) ? std::optional(std::move(Edit)) : std::nullopt;
}

} // namespace gpuopt
