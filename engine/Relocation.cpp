#include "engine/Relocation.h"

#include "analyzers/LineCosts.h"
#include "engine/tune/Joining.h"
#include "support/LineDiff.h"
#include "toolchain/HostEdit.h"
#include "toolchain/Patch.h"

#include <fmt/core.h>

#include <cstdlib>
#include <utility>

namespace gpuopt {
namespace {

/// A line that is not in the user's files stays in the copy.
void moveLine(const Embeddings &All, std::string &File, unsigned &Line) {
  const EmbeddedSource *Source = All.sourceAt(File);
  if (!Source)
    return;
  if (const auto Found = std::ranges::find(Source->Lines, Line, &HostLine::Own);
      Found != Source->Lines.end()) {
    File = Found->File;
    Line = Found->Line;
  }
}

void moveLines(const Embeddings &All, KernelReport &Kernel) {
  if (Kernel.Line)
    moveLine(All, Kernel.File, *Kernel.Line);
  for (Stall &Each : Kernel.Stalls)
    moveLine(All, Each.File, Each.Line);
  for (SourceCost &Each : std::exchange(Kernel.Source, {})) {
    moveLine(All, Each.File, Each.Line);
    costOfLine(Kernel.Source, Each.File, Each.Line) = Each;
  }
  for (Finding &Found : Kernel.Findings) {
    moveLine(All, Found.Where.File, Found.Where.Line);
    for (Location &Each : Found.Related)
      moveLine(All, Each.File, Each.Line);
    if (Found.Stalled)
      moveLine(All, Found.Stalled->File, Found.Stalled->Line);
  }
}

/// Leaves out the hunks for what stands in for Python's launches, and names the user's file.
void trimSteps(const EmbeddedSource &Source, std::vector<TuneStep> &Steps) {
  long OwnLines = std::ranges::count(readFile(Source.Copy).substr(0, Source.OwnBytes), '\n');
  const std::string Tail = "/" + Path(Source.Copy).filename().string() + "\n";
  const Path Host = Source.Lines.empty() ? Source.Copy : Source.Lines.back().File;
  for (TuneStep &Step : Steps) {
    std::string Kept, Heading;
    bool IsCopy = false, Keeps = true;
    long Growth = 0;
    for (const std::string_view Line : splitLines(Step.Diff)) {
      if (Line.starts_with("--- a/") || Line.starts_with("+++ b/")) {
        IsCopy = Line.ends_with(Tail);
        Heading = (Line[0] == '+' ? Heading : "") +
                  (IsCopy ? fmt::format("{}{}\n", Line.substr(0, 6), Host.filename().string())
                          : std::string(Line));
        continue;
      }
      if (Line.starts_with("@@ -"))
        Keeps = !IsCopy || std::strtol(Line.data() + 4, nullptr, 10) <= OwnLines;
      if (Keeps)
        Kept.append(std::exchange(Heading, "")).append(Line);
      if (Keeps && IsCopy)
        Growth += (Line[0] == '+') - (Line[0] == '-');
    }
    OwnLines += Growth;
    Step.Diff = std::move(Kept);
  }
}

void moveFixes(const Embeddings &All, const EmbeddedSource &Source, const CompiledKernel &Compiled,
               KernelReport &Kernel) {
  // Returns why the edit was dropped, if it was.
  const auto Move = [&](std::optional<SourceEdit> &Edit, Speedup *Gain) -> std::string {
    if (Gain && Compiled.ByNvrtc && !Gain->Compiler.empty())
      Gain->Compiler = "nvrtc";
    try {
      if (Edit && All.sourceAt(Edit->Source))
        Edit = hostEditOf(
            All, Source, *Edit,
            {{Compiled.Source, Edit->LaunchChanges.value_or(std::vector<LaunchChange>{})}});
      return "";
    } catch (const Error &Cause) {
      Edit.reset();
      return Cause.what();
    }
  };
  const auto MoveOther = [&](Alternative &Each) {
    Move(Each.Edit, Each.Gain ? &*Each.Gain : nullptr);
  };
  for (Finding &Found : Kernel.Findings) {
    if (std::string Why = Move(Found.Edit, Found.Gain ? &*Found.Gain : nullptr); !Why.empty())
      Found.NoEdit = std::move(Why);
    std::ranges::for_each(Found.Alternatives, MoveOther);
  }
  std::ranges::for_each(Kernel.LaunchesTried, MoveOther);
  if (Kernel.BestLaunch)
    MoveOther(*Kernel.BestLaunch);
  if (Kernel.Combined)
    Move(Kernel.Combined->Edit, &Kernel.Combined->Gain);
  if (const std::string Why = launchObstacle(Source, Kernel.Symbol); !Why.empty())
    Kernel.Notes.push_back(
        {"launch-not-editable", "no fix that changes its launch was tried, since " + Why});
}

/// The kernels that one of tune's edits changes.
struct Sharers {
  const EmbeddedSource *Source = nullptr;
  std::vector<KernelReport *> Kernels;
  std::vector<KernelRelaunch> Launches;
};

void moveTuning(const Embeddings &All, const Sharers &Group, SourceEdit &Whole) {
  const SourceEdit Original = *Group.Kernels.front()->Tuning->Edit;
  try {
    const SourceEdit Edit = hostEditOf(All, *Group.Source, Original, Group.Launches);
    if (!merge(Whole, Edit))
      throw Error("a hotter kernel's edit changes the same lines. Apply the patch, and tune again");
    for (KernelReport *Each : Group.Kernels) {
      SourceEdit &Own = *Each->Tuning->Edit;
      Own.Replacements = Edit.Replacements;
      Own.FileHashes = Edit.FileHashes;
      Own.Diff = Edit.Diff;
      Own.Source = Edit.Source;
      trimSteps(*Group.Source, Each->Tuning->Steps);
      if (Each->Tuning->Steps.size() == 1)
        Each->Tuning->Steps[0].Diff = Edit.Diff;
    }
  } catch (const Error &Cause) {
    const Path Saved = Path(Group.Source->Copy).replace_filename(hashOf(Original.Diff) + ".patch");
    writeFile(Saved, Original.Diff);
    for (KernelReport *Each : Group.Kernels) {
      Each->Notes.push_back(
          {"not-tuned", fmt::format("its best edit gains {:.2f}x, and was left out: {}. To make it "
                                    "by hand, see {}",
                                    Each->Tuning->Gain.Value, Cause.what(), Saved.string())});
      Each->Tuning.reset();
    }
  }
}

} // namespace

void relocate(Analysis &Results, const Embeddings &All,
              const std::vector<std::optional<CompiledKernel>> &Kernels) {
  for (const std::string &Problem : All.Problems)
    Results.Notes.push_back({"no-build", Problem});
  std::vector<Sharers> Groups;
  for (size_t Index = 0; Index < Kernels.size(); ++Index) {
    KernelReport &Kernel = Results.Kernels[Index];
    const EmbeddedSource *Source = Kernels[Index] ? All.sourceAt(Kernels[Index]->File) : nullptr;
    if (!Source)
      continue;
    moveLines(All, Kernel);
    moveFixes(All, *Source, *Kernels[Index], Kernel);
    if (!Kernel.Tuning || !Kernel.Tuning->Edit)
      continue;
    if (Kernels[Index]->ByNvrtc)
      Kernel.Tuning->Gain.Compiler = "nvrtc";
    const SourceEdit &Edit = *Kernel.Tuning->Edit;
    const auto Same = std::ranges::find(
        Groups, Edit.Diff, [](const Sharers &Each) { return Each.Kernels[0]->Tuning->Edit->Diff; });
    Sharers &Group = Same == Groups.end() ? Groups.emplace_back(Source) : *Same;
    Group.Kernels.push_back(&Kernel);
    // One with no search of its own has another's changes of launch.
    if (Kernel.Tuning->Candidates > 0 && Edit.LaunchChanges)
      Group.Launches.push_back({Kernels[Index]->Source, *Edit.LaunchChanges});
  }
  if (Groups.empty())
    return;
  SourceEdit Whole;
  for (const Sharers &Each : Groups)
    moveTuning(All, Each, Whole);
  std::vector<const KernelReport *> Reports;
  for (const KernelReport &Each : Results.Kernels)
    Reports.push_back(&Each);
  Results.Program->Tuning = tuningOfProgram(Reports, Results.Program->KernelUs);
  if (Results.Program->Tuning->Edit)
    addDiff(*Results.Program->Tuning->Edit);
}

} // namespace gpuopt
