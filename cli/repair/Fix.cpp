#include "cli/Commands.h"
#include "cli/Terminal.h"
#include "cli/lint/Lint.h"
#include "cli/lint/Selection.h"
#include "cli/repair/Choice.h"
#include "cli/repair/Repair.h"
#include "cli/repair/StoredRun.h"
#include "report/Quantities.h"
#include "report/Terminal.h"
#include "support/Paths.h"
#include "support/Subprocess.h"
#include "toolchain/Compilations.h"
#include "toolchain/SourceWriter.h"

#include <fmt/core.h>

namespace gpuopt {
namespace {

struct Plan {
  Compilations Builds;
  std::vector<Offer> Offers;
  std::set<std::string> Remarks; ///< Why other fixes have no edit.
  std::vector<std::string> Failures;
};

std::string shortened(const std::string &File) {
  return pathWithin(realPath("."), File).value_or(File);
}

void addRemarks(const KernelReport &Kernel, Plan &Into) {
  for (const Note &Each : Kernel.Notes)
    if (Each.Code == NoEditCode)
      Into.Remarks.insert(shortened(Kernel.File) + ": " + Each.Message);
}

Plan planFromSources(const FixArguments &Arguments) {
  const LintArguments Sources{Arguments.Files, Arguments.Flags, Arguments.Build};
  Selection Chosen = selectFiles(Sources);
  std::ranges::move(Chosen.Includers, std::back_inserter(Chosen.Commands));
  Plan Made{{std::move(Chosen.Commands), Arguments.Flags}};
  const GateResult Gate = checkSources(Sources);
  for (const GradedFinding &Each : Gate.Findings)
    if (std::optional<Offer> Fix = untimedChoice(Each.Found, Arguments.Unsafe))
      Made.Offers.push_back(std::move(*Fix));
  for (const KernelReport &Kernel : Gate.Checked.Kernels)
    addRemarks(Kernel, Made);
  for (const Note &Failure : Gate.Failures)
    Made.Failures.push_back(Failure.Message);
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
  Plan Made{compilationsOf(*Arguments.Run, Report, Arguments.Build, Arguments.Flags)};
  for (const KernelReport &Kernel : Report.Kernels)
    for (Offer &Fix : timedChoice(Kernel, Arguments.Unsafe)) {
      if (!isNamed(Fix, Arguments.Files))
        continue;
      if (!Fix.Edit)
        addRemarks(Kernel, Made);
      Made.Offers.push_back(std::move(Fix));
    }
  return Made;
}

/// All the offers that are not refused, as one edit. One that clashes with it is refused.
SourceEdit combine(std::vector<Offer> &Offers) {
  SourceEdit Whole;
  for (Offer &Fix : Offers)
    if (Fix.Refusal.empty() && !merge(Whole, *Fix.Edit))
      Fix.Refusal = "another edit changes the same code";
  return Whole;
}

class CompileCheck {
public:
  explicit CompileCheck(const Plan &Work) : Builds(Work.Builds) {
    for (const Offer &Fix : Work.Offers)
      if (Fix.Refusal.empty())
        Required.insert(realPath(Fix.Edit->Source));
    Sources = Builds.sources();
    Sources.insert(Required.begin(), Required.end());
  }

  /// The compiler's errors in the sources that read the edited files. Empty if there are none.
  std::string errorsAfter(const SourceEdit &Edit) {
    std::set<Path> Files;
    std::map<std::string, std::string> Drafts;
    for (const ChangedFile &Each : changesOf(Edit)) {
      Files.insert(Each.File);
      writeFile(Drafts[Each.File] = Tools.freshPath(), Each.After);
    }
    std::set<Path> Readers = Builds.readersOf(Files, Sources, Tools);
    Readers.insert(Required.begin(), Required.end());
    std::map<Path, std::future<Path>> Scans;
    for (const Path &Source : Readers)
      Scans[Source] = scan(Source, Drafts);
    for (auto &[Source, Job] : Scans)
      if (const std::string Errors = errorsOf(std::move(Job)); !Errors.empty() && compiled(Source))
        return Errors;
    return "";
  }

private:
  std::future<Path> scan(const Path &Source, const std::map<std::string, std::string> &Drafts) {
    ScanRequest Request = Builds.requestOf(Builds.commandFor(Source));
    Request.Drafts = Drafts;
    return Tools.scan(Request);
  }

  static std::string errorsOf(std::future<Path> Job) {
    try {
      Job.get();
      return "";
    } catch (const Error &Cause) {
      return Cause.what();
    }
  }

  /// Whether it did before the edit. The files that the edits were made from have to.
  bool compiled(const Path &Source) {
    const std::string Errors = errorsOf(scan(Source, {}));
    if (!Errors.empty() && Required.contains(Source))
      throw Error(fmt::format("nothing was changed, since {} does not compile here even as it is. "
                              "Give its flags after --, or its database with -p.\n{}",
                              Source.string(), Errors));
    return Errors.empty();
  }

  const Compilations &Builds;
  Compiler Tools;
  std::set<Path> Required;
  std::set<Path> Sources;
};

/// Refuses the edits that break the build, and returns the rest as one.
SourceEdit editThatCompiles(Plan &Work) {
  SourceEdit Whole = combine(Work.Offers);
  CompileCheck Check(Work);
  if (Whole.Replacements.empty() || Check.errorsAfter(Whole).empty())
    return Whole;
  Whole = {};
  for (Offer &Fix : Work.Offers) {
    if (!Fix.Refusal.empty())
      continue;
    SourceEdit Tried = Whole;
    merge(Tried, *Fix.Edit);
    if (const std::string Errors = Check.errorsAfter(Tried); Errors.empty()) {
      Whole = std::move(Tried);
    } else {
      Fix.Refusal = "the result does not compile";
      Work.Failures.push_back(fmt::format("the edit for {}:{} does not compile:\n{}",
                                          shortened(Fix.Where.File), Fix.Where.Line, Errors));
    }
  }
  return Whole;
}

void requireUnchanged(const Plan &Work) {
  try {
    for (const Offer &Fix : Work.Offers)
      if (Fix.Refusal.empty())
        changesOf(*Fix.Edit);
  } catch (const Error &Cause) {
    throw Error(std::string(Cause.what()) +
                ", so nothing was changed. Build and run again, or name only the other files.");
  }
}

void putOffer(Terminal &Out, const Offer &Fix, bool OnlyPrint) {
  const bool IsMade = Fix.Refusal.empty();
  Out.put(fmt::format("{}:{}: ", shortened(Fix.Where.File), Fix.Where.Line), Ink::Bold);
  Out.put(!IsMade     ? "left: "
          : OnlyPrint ? "would fix: "
                      : "fixed: ",
          IsMade ? Ink::Gain : Ink::Remark);
  Out.put(Fix.Advice);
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

void tell(const Plan &Work, size_t Files, bool OnlyPrint) {
  std::FILE *Stream = OnlyPrint ? stderr : stdout;
  Terminal Out(colourFor(Stream));
  // The instances of a template, and the kernels that share a helper, have the same findings.
  std::set<std::tuple<Location, std::string, bool>> Told;
  size_t Made = 0;
  for (const Offer &Fix : Work.Offers)
    if (Told.emplace(Fix.Where, Fix.Advice, Fix.Refusal.empty()).second) {
      putOffer(Out, Fix, OnlyPrint);
      Made += Fix.Refusal.empty();
    }
  for (const std::string &Remark : Work.Remarks)
    Out.put(Remark).endLine();
  print(Stream, Out.text());

  Terminal Summary(colourFor(stderr));
  for (const std::string &Failure : Work.Failures) {
    Summary.put("gpuopt: error: ", Ink::Warning);
    for (const std::string_view Line : linesOf(Failure))
      Summary.put(Line).endLine();
  }
  Summary.put(fmt::format("{} {} in {}; {} left", formatCount(Made, "edit", "edits"),
                          OnlyPrint ? "to make" : "made", formatCount(Files, "file", "files"),
                          Told.size() - Made));
  print(stderr, Summary.endLine().text());
}

} // namespace

int fix(const FixArguments &Arguments) {
  Plan Work = Arguments.Run ? planFromRun(Arguments) : planFromSources(Arguments);
  requireUnchanged(Work);
  const std::vector<ChangedFile> Changes = changesOf(editThatCompiles(Work));
  if (Arguments.OnlyPrint) {
    const Path Folder = folderFor(Changes);
    print(stdout, unifiedDiff(Changes, Folder, 3));
    if (Folder != realPath("."))
      print(stderr, "gpuopt: apply the patch in " + shellWord(Folder.string()) + "\n");
  } else {
    writeChanges(Changes);
  }
  tell(Work, Changes.size(), Arguments.OnlyPrint);
  return Work.Failures.empty() ? 0 : CouldNotRun;
}

} // namespace gpuopt
