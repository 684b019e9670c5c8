#include "cli/Commands.h"
#include "cli/Terminal.h"
#include "cli/lint/Grader.h"
#include "cli/lint/Project.h"
#include "cli/repair/EditedSources.h"
#include "cli/repair/Repair.h"
#include "cli/repair/StoredRun.h"
#include "report/Quantities.h"
#include "report/Terminal.h"
#include "support/Paths.h"
#include "support/Subprocess.h"
#include "toolchain/SourceWriter.h"

#include <fmt/format.h>

namespace gpuopt {
namespace {

/// What is done about each fix, and the texts that come of it.
struct Plan {
  std::vector<Offer> Offers;
  std::vector<ChangedFile> Changes;
  std::vector<std::string> Failures;
};

std::string shortened(const std::string &File) {
  return pathWithin(realPath("."), File).value_or(File);
}

void takeResults(const EditedSources &Sources, Plan &Into) {
  Into.Changes = Sources.changes();
  for (const auto &[Where, Errors] : Sources.failures())
    Into.Failures.push_back(fmt::format("the edit for {}:{} does not compile:\n{}",
                                        shortened(Where.File), Where.Line, Errors));
}

/// What a transform has proved may not hold after another's edit, or with another launch.
bool areIndependent(const Offer &First, const Offer &Next) {
  return Next.Edit->Replacements == First.Edit->Replacements ||
         (Next.Transform == First.Transform && !Next.Edit->LaunchChanges &&
          !First.Edit->LaunchChanges);
}

/// Settles the findings whose edits can be made together. Returns the others, whose edits have to
/// be written again for the new texts.
std::vector<EditedFinding> makeSome(const std::vector<EditedFinding> &Open, bool Unsafe,
                                    EditedSources &Sources, std::vector<Offer> &Settled) {
  std::vector<EditedFinding> Taken;
  std::vector<EditedFinding> Later;
  std::vector<Offer> Offers;
  std::map<Location, Offer> FirstOfKernel;
  for (const EditedFinding &Each : Open) {
    if (Each.IsGone)
      continue;
    const Offer Fix = untimedChoice(*Each.Found, Unsafe);
    const Location Kernel{Each.Kernel->File, Each.Kernel->Line.value_or(0)};
    if (Fix.Refusal.empty() &&
        !areIndependent(FirstOfKernel.try_emplace(Kernel, Fix).first->second, Fix)) {
      Later.push_back(Each);
    } else {
      Taken.push_back(Each);
      Offers.push_back(Fix);
    }
  }
  const std::set<size_t> Postponed = Sources.make(Offers, EditedSources::OnConflict::Postpone);
  for (size_t Index = 0; Index < Offers.size(); ++Index)
    if (Postponed.contains(Index))
      Later.push_back(Taken[Index]);
    else
      Settled.push_back(std::move(Offers[Index]));
  return Later;
}

Plan planFromSources(const FixArguments &Arguments) {
  const LintArguments Files{Arguments.Files, Arguments.Flags, Arguments.Build};
  GateResult Gate = checkSources(Files);
  rank(Gate, /*KeepDoubtful=*/false);
  Plan Made;
  for (const Note &Failure : Gate.Failures)
    Made.Failures.push_back(Failure.Message);
  for (const GradedFinding &Each : Gate.Findings)
    if (!Each.Found.NoEdit.empty())
      Made.Offers.push_back(untimedChoice(Each.Found, Arguments.Unsafe));
  Project Users(Files);
  EditedSources Sources({Users.commands(), Arguments.Flags});
  for (std::vector<EditedFinding> Open = editedFindingsOf(Gate); !Open.empty();) {
    Users.renewEdits(Open, Sources.texts());
    Open = makeSome(Open, Arguments.Unsafe, Sources, Made.Offers);
  }
  std::ranges::stable_sort(Made.Offers, {}, &Offer::Where);
  takeResults(Sources, Made);
  return Made;
}

bool isNamed(const Offer &Fix, const std::vector<std::string> &Files) {
  std::set<Path> Concerned{realPath(Fix.Where.File)};
  if (Fix.Edit) {
    Concerned.insert(realPath(Fix.Edit->Source));
    for (const auto &[File, Hash] : Fix.Edit->FileHashes)
      Concerned.insert(realPath(File));
  }
  return Files.empty() || std::ranges::any_of(Files, [&](const std::string &Pattern) {
           return std::ranges::any_of(Concerned, [&](const Path &File) {
             return matchesPattern(realPath(Pattern), File);
           });
         });
}

Plan planFromRun(const FixArguments &Arguments) {
  const Analysis Report = readReport(*Arguments.Run);
  if (std::ranges::none_of(Report.Kernels, [](auto &Each) { return Each.Replay.has_value(); }))
    throw Error(fmt::format("no kernel of {} was replayed, so no fix was timed. To see why, or to "
                            "finish it on a GPU, run: gpuopt report {}",
                            Arguments.Run->string(), shellWord(Arguments.Run->string())));
  for (const std::string &File : Arguments.Files)
    if (File.find_first_of("*?[") == std::string::npos && !std::filesystem::exists(File))
      throw Error("there is no file " + File);
  Plan Made{timedChoice(Report, Arguments.Unsafe,
                        [&](const Offer &Fix) { return isNamed(Fix, Arguments.Files); })};
  EditedSources Sources(compilationsOf(*Arguments.Run, Report, Arguments.Build, Arguments.Flags));
  Sources.make(Made.Offers, EditedSources::OnConflict::Refuse);
  takeResults(Sources, Made);
  return Made;
}

void putOffer(Terminal &Out, const Offer &Fix, bool OnlyPrint) {
  const bool IsMade = Fix.Refusal.empty();
  Out.put(fmt::format("{}:{}: ", shortened(Fix.Where.File), Fix.Where.Line), Ink::Bold);
  Out.put(!IsMade     ? "left: "
          : OnlyPrint ? "would fix: "
                      : "fixed: ",
          IsMade ? Ink::Gain : Ink::Remark);
  Out.put(fmt::format("{}", fmt::join(Fix.Advice, "; then ")));
  if (Fix.Gain)
    Out.put(fmt::format(" ({}, {})", formatRatio(Fix.Gain->Value), nameOf(Fix.Gain->From)));
  Out.endLine();
  if (!IsMade)
    Out.put("  " + Fix.Refusal).endLine();
  else if (Fix.Edit->Partial)
    Out.put("  not finished: ", Ink::Warning).put(Fix.Edit->Risk).endLine();
  else if (!Fix.Edit->Risk.empty())
    Out.put("  note: " + Fix.Edit->Risk).endLine();
}

void tell(const Plan &Work, bool OnlyPrint) {
  std::FILE *Stream = OnlyPrint ? stderr : stdout;
  Terminal Out(colourFor(Stream));
  // The instances of a template, and the kernels that share a helper, have the same findings.
  std::set<std::tuple<Location, std::vector<std::string>, bool>> Told;
  size_t Made = 0;
  for (const Offer &Fix : Work.Offers)
    if (Told.emplace(Fix.Where, Fix.Advice, Fix.Refusal.empty()).second) {
      putOffer(Out, Fix, OnlyPrint);
      Made += Fix.Refusal.empty();
    }
  print(Stream, Out.text());

  Terminal Summary(colourFor(stderr));
  for (const std::string &Failure : Work.Failures) {
    Summary.put("gpuopt: error: ", Ink::Warning);
    for (const std::string_view Line : linesOf(Failure))
      Summary.put(Line).endLine();
  }
  Summary.put(fmt::format("{} {} in {}; {} left", formatCount(Made, "edit", "edits"),
                          OnlyPrint ? "to make" : "made",
                          formatCount(Work.Changes.size(), "file", "files"), Told.size() - Made));
  print(stderr, Summary.endLine().text());
}

} // namespace

int fix(const FixArguments &Arguments) {
  const Plan Work = Arguments.Run ? planFromRun(Arguments) : planFromSources(Arguments);
  const std::vector<ChangedFile> &Changes = Work.Changes;
  if (Arguments.OnlyPrint) {
    const Path Folder = folderFor(Changes);
    print(stdout, unifiedDiff(Changes, Folder, 3));
    if (Folder != realPath("."))
      print(stderr, "gpuopt: apply the patch in " + shellWord(Folder.string()) + "\n");
  } else {
    writeChanges(Changes);
  }
  tell(Work, Arguments.OnlyPrint);
  return Work.Failures.empty() ? 0 : CouldNotRun;
}

} // namespace gpuopt
