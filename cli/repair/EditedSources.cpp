#include "cli/repair/EditedSources.h"

#include "support/Paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpuopt {

static std::string errorsOf(std::future<Path> Job) {
  try {
    Job.get();
    return "";
  } catch (const Error &Cause) {
    return Cause.what();
  }
}

static Drafts withEdit(const Drafts &Base, const SourceEdit &Edit) {
  try {
    return withEdit(Base, Edit.Replacements, Edit.FileHashes);
  } catch (const Error &Cause) {
    throw Error(std::string(Cause.what()) +
                ", so nothing was changed. Build and run again, or name only the other files.");
  }
}

/// A file that is reached by two names must be edited once.
static SourceEdit withRealPaths(SourceEdit Edit) {
  for (Replacement &Each : Edit.Replacements)
    Each.Start.File = realPath(Each.Start.File);
  for (const auto &[File, Hash] : std::exchange(Edit.FileHashes, {}))
    Edit.FileHashes[realPath(File)] = Hash;
  return Edit;
}

std::set<size_t> EditedSources::make(std::vector<Offer> &Offers, OnConflict Policy) {
  std::set<Path> Required;
  SourceEdit Whole;
  bool AllFit = true;
  for (Offer &Fix : Offers) {
    if (!Fix.Refusal.empty())
      continue;
    Fix.Edit = withRealPaths(Fix.Edit.value());
    for (const auto &[File, Text] : withEdit(Texts, *Fix.Edit))
      if (!Originals.contains(File))
        Originals[File] = readFile(File);
    Required.insert(realPath(Fix.Edit->Source));
    AllFit &= merge(Whole, *Fix.Edit);
  }
  std::set<size_t> Postponed;
  if (!AllFit || (!Whole.Replacements.empty() && !errorsAfter(Whole, Required).empty())) {
    Whole = {};
    for (size_t Index = 0; Index < Offers.size(); ++Index) {
      Offer &Fix = Offers[Index];
      if (!Fix.Refusal.empty())
        continue;
      SourceEdit Tried = Whole;
      const bool Fits = merge(Tried, *Fix.Edit);
      const std::string Errors = Fits ? errorsAfter(Tried, {realPath(Fix.Edit->Source)}) : "";
      if (Fits && Errors.empty()) {
        Whole = std::move(Tried);
      } else if (Policy == OnConflict::Postpone && !Whole.Replacements.empty()) {
        Postponed.insert(Index);
      } else if (!Fits) {
        Fix.Refusal = "another edit changes the same code";
      } else {
        Fix.Refusal = "the result does not compile";
        Failures.emplace_back(Fix.Where, Errors);
      }
    }
  }
  Texts = withEdit(Texts, Whole);
  return Postponed;
}

std::vector<ChangedFile> EditedSources::changes() const {
  std::vector<ChangedFile> All;
  for (const auto &[File, Text] : Texts)
    if (Text != Originals.at(File))
      All.push_back({File, Originals.at(File), Text});
  return All;
}

std::string EditedSources::errorsAfter(const SourceEdit &Edit, const std::set<Path> &Required) {
  std::set<Path> Files;
  for (const Replacement &Each : Edit.Replacements)
    Files.insert(Each.Start.File);
  std::set<Path> Sources = Builds.sources();
  Sources.insert(Required.begin(), Required.end());
  std::set<Path> Readers = Builds.readersOf(Files, Sources, Tools);
  Readers.insert(Required.begin(), Required.end());

  std::vector<ScanCommand> Commands;
  std::ranges::copy_if(
      Builds.commands(), std::back_inserter(Commands),
      [&](const ScanCommand &Each) { return Readers.contains(realPath(Each.File)); });
  for (const Path &Source : Required)
    if (!Builds.sources().contains(Source))
      Commands.push_back(Builds.commandFor(Source));
  const Drafts After = withEdit(Texts, Edit);
  std::vector<std::future<Path>> Scans;
  Scans.reserve(Commands.size());
  for (const ScanCommand &Each : Commands)
    Scans.push_back(scan(Each, After));
  for (size_t Index = 0; Index < Commands.size(); ++Index) {
    std::string Errors = errorsOf(std::move(Scans[Index]));
    if (Errors.empty())
      continue;
    const std::string Before = errorsOf(scan(Commands[Index], {}));
    if (Before.empty())
      return Errors;
    if (const Path Source = realPath(Commands[Index].File); Required.contains(Source))
      throw Error(fmt::format("nothing was changed, since {} does not compile here even as it is. "
                              "Give its flags after --, or its database with -p.\n{}",
                              Source.string(), Before));
  }
  return "";
}

std::future<Path> EditedSources::scan(const ScanCommand &Command, const Drafts &With) {
  ScanRequest Request = Builds.requestOf(Command);
  for (const auto &[File, Text] : With)
    writeFile(Request.Drafts[File] = Tools.freshPath(), Text);
  return Tools.scan(Request);
}

} // namespace gpuopt
