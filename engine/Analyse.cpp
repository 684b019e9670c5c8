#include "engine/Analyse.h"

#include "analyzers/ProgramGains.h"
#include "engine/Alarm.h"
#include "engine/KernelStudy.h"
#include "engine/Relocation.h"
#include "engine/Schedule.h"
#include "engine/Sources.h"
#include "engine/WholeProgram.h"
#include "engine/tune/Joining.h"
#include "model/Power.h"
#include "rules/Wording.h"
#include "support/Installation.h"
#include "support/KernelNames.h"
#include "support/Layers.h"
#include "support/Symbols.h"
#include "toolchain/NvrtcCommand.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace gpuopt {
namespace {

void addNotes(std::vector<Note> &Into, const std::vector<Note> &More) {
  for (const Note &Each : More)
    if (std::ranges::count(Into, Each) == 0)
      Into.push_back(Each);
}

/// The process that captured the kernel gives its medians and its notes.
void merge(KernelRecord &Into, KernelRecord From) {
  if (Into.Capsules.empty() && !From.Capsules.empty())
    std::swap(Into, From);
  Into.Launches += From.Launches;
  Into.Selected |= From.Selected;
  for (const ShapeTimes &Shape : From.Shapes) {
    const auto Same = std::ranges::find(Into.Shapes, Shape.Launch, &ShapeTimes::Launch);
    ShapeTimes &Sum =
        Same != Into.Shapes.end()
            ? *Same
            : Into.Shapes.emplace_back(Shape.Launch, 0, 0, Shape.MedianUs, Shape.LowerQuartileUs,
                                       Shape.UpperQuartileUs, Shape.TypicalUs);
    Sum.Launches += Shape.Launches;
    Sum.TotalUs += Shape.TotalUs;
  }
  std::ranges::sort(Into.Shapes, std::greater{}, &ShapeTimes::TotalUs);
  std::ranges::move(From.Capsules, std::back_inserter(Into.Capsules));
}

/// The hottest first. Within a process, kernels of one name are matched up in the order met.
std::vector<KernelRecord> kernelsOf(const std::vector<ProcessRecord> &Processes) {
  std::map<std::pair<std::string, unsigned>, size_t> Indices;
  std::vector<KernelRecord> Kernels;
  for (const ProcessRecord &Process : Processes) {
    std::map<std::string, unsigned> Namesakes;
    for (const KernelRecord &Kernel : Process.Kernels) {
      const auto [Entry, IsNew] =
          Indices.try_emplace({Kernel.Symbol, Namesakes[Kernel.Symbol]++}, Kernels.size());
      if (IsNew)
        Kernels.push_back(Kernel);
      else
        merge(Kernels[Entry->second], Kernel);
    }
  }
  std::ranges::stable_sort(Kernels, std::greater{}, totalUs);
  return Kernels;
}

/// Short, unique and safe as a file name, whatever the kernel is called.
std::string labelFor(size_t Index, const KernelRecord &Kernel) {
  std::string Name = displayName(Kernel.Symbol).substr(0, 40);
  std::ranges::replace_if(
      Name, [](unsigned char Letter) { return std::isalnum(Letter) == 0; }, '_');
  return fmt::format("{}-{}", Index + 1, Name);
}

bool wasTried(const KernelReport &Kernel) { return Kernel.Replay && Kernel.Replay->ControlUs; }

/// A kernel whose input has been deleted since keeps what was measured of it then.
void carryOver(KernelReport &Kernel, const std::vector<KernelReport> &Earlier) {
  const auto Same = std::ranges::find_if(Earlier, [&](const KernelReport &Old) {
    return wasTried(Old) && Old.Symbol == Kernel.Symbol &&
           Path(Old.File).filename() ==
               Path(Kernel.File.empty() ? Old.File : Kernel.File).filename();
  });
  if (wasTried(Kernel) || Same == Earlier.end())
    return;
  KernelReport Kept = *Same;
  Kept.Launches = Kernel.Launches;
  Kept.TotalUs = Kernel.TotalUs;
  Kept.Tuning = Kernel.Tuning;
  addNotes(Kept.Notes,
           {{"earlier-analysis",
             "it could not be replayed again, so these are the figures of its first analysis"}});
  Kernel = std::move(Kept);
}

Analysis overviewOf(const std::vector<ProcessRecord> &Processes,
                    const std::vector<KernelRecord> &Kernels) {
  Analysis Results{.Version = std::string(version()), .Session = Processes.at(0).Session};
  Results.Program = describeProgram(Processes);
  std::vector<Path> Folders;
  for (const ProcessRecord &Process : Processes) {
    Folders.push_back(Process.Folder);
    addNotes(Results.Notes, Process.Notes);
  }
  const RunPower Power = readPower(Folders);
  Results.Program->Power = Power.Report;
  addNotes(Results.Notes, Power.Notes);
  std::vector<std::string> Seen;
  for (const KernelRecord &Kernel : std::span(Kernels).first(std::min<size_t>(Kernels.size(), 20)))
    Seen.push_back(displayName(Kernel.Symbol).substr(0, 100));
  if (Kernels.empty())
    Results.Notes.push_back({"no-kernel", "the program launched no kernel"});
  else if (std::ranges::none_of(Kernels, &KernelRecord::Selected))
    Results.Notes.push_back(
        {"no-kernel-matched",
         "no launch matched -k, -s, -c and the NVTX ranges. The program launched " + listed(Seen) +
             "."});
  return Results;
}

Compilations compilationsOf(const std::vector<Path> &Embedded, const AnalysisOptions &Options,
                            const Device &Gpu) {
  std::vector<UnitHeader> Units;
  std::set<Path> Seen;
  for (const Path &File : Embedded) {
    try {
      if (Seen.insert(File.filename()).second)
        Units.push_back(unpackUnitHeader(readFile(File), File.string()));
    } catch (const Error &) { // The kernels that need it will say so.
    }
  }
  return {
      Options.Build, Units, {}, Gpu.Capability > 0 ? std::optional(Gpu.Capability) : std::nullopt};
}

/// Spare cores work for the next kernels, so that the GPU seldom waits for a compiler.
void prepareFrom(size_t Index, const std::vector<KernelRecord> &Kernels,
                 std::deque<KernelStudy> &Studies, UnitFinder &Units, const Progress &Status,
                 size_t Ahead, bool MayReplay) {
  const auto UpTo = [&](size_t More) { return std::min(Index + 1 + More, Kernels.size()); };
  for (size_t Next = Index; Next < UpTo(Compiler::cores() / 2); ++Next)
    Units.scanAhead(Kernels[Next]);
  // The card is opened beside the scan if that is still running, and else beside the compilers.
  if (Index == 0 && Units.isScanning())
    Studies[0].openCard();
  Status.step("reading its source");
  for (size_t Next = Index; Next < UpTo(Ahead); ++Next)
    if (Next == Index || Units.scanAhead(Kernels[Next]))
      Studies[Next].prepare(Units, MayReplay);
}

std::optional<CompiledKernel> compiledOf(KernelStudy &Study) {
  const std::optional<TunableKernel> Kernel = Study.tunable();
  if (!Kernel)
    return std::nullopt;
  const ScanCommand &Command = Kernel->About.Command.value();
  return CompiledKernel{Kernel->About.Kernel, Command.File, namesNvrtc(Command.Program)};
}

/// A library's kernel that was skipped still goes by its label, if another's unit has it.
void nameSkipped(std::deque<KernelStudy> &Studies) {
  std::multimap<std::string, KernelReport *> Unnamed;
  for (KernelStudy &Each : Studies)
    if (Each.Report.File.empty() && layerOf(Each.Report.Symbol))
      Unnamed.emplace(portableName(Each.Report.Symbol), &Each.Report);
  std::set<std::string> Read;
  for (KernelStudy &Each : Studies) {
    const std::optional<TunableKernel> Known = Unnamed.empty() ? std::nullopt : Each.tunable();
    if (!Known || !Read.insert(Known->About.Recipe.UnitFile).second)
      continue;
    const UnitHeader Unit = unpackUnitHeader(readFile(Known->About.Recipe.UnitFile), "the unit");
    for (const KernelSource &Source : Unit.Kernels)
      for (auto [At, End] = Unnamed.equal_range(portableName(Source.Symbol)); At != End; ++At)
        At->second->Name = Source.Name;
  }
}

bool isWorthKeeping(const KernelReport &Kernel) {
  return !wasTried(Kernel) || Kernel.BestLaunch || Kernel.Tuning ||
         std::ranges::any_of(Kernel.Findings, [](auto &Found) { return Found.Worthwhile == true; });
}

} // namespace

Outcome analyse(const std::vector<ProcessRecord> &Processes, const AnalysisOptions &Options,
                const Path &Run, const std::vector<KernelReport> &Earlier) {
  const GracefulInterrupt WrapsUp;
  std::vector<KernelRecord> Kernels = kernelsOf(Processes);
  for (KernelRecord &Each : Kernels)
    Each.Selected &= isNamed(displayName(Each.Symbol), Options.OnlyKernel);
  Outcome Done{overviewOf(Processes, Kernels)};
  Analysis &Results = Done.Results;
  std::erase_if(Kernels, [](const KernelRecord &Kernel) { return !Kernel.Selected; });
  if (Kernels.empty())
    return Done;
  Results.Gpu = Kernels[0].Gpu;
  Schedule Plan(Kernels, Options, Results.Program->KernelUs);
  // `tune` must still compile and check its patch as a whole, which PyTorch's headers make slow.
  const bool WasLogged = Options.Build && std::filesystem::exists(*Options.Build / EmbeddingsFile);
  const Alarm GivingUp(Plan.end().plus(Seconds(!Options.Tuning ? 8 : WasLogged ? 300 : 60)));

  Progress Status;
  Replayer Worker(Results.Gpu->Uuid);
  Compiler Tools;
  std::optional<Note> NoCounters;
  const StudyContext Shared{Options, Tools, Worker, Status, Results.Peaks, NoCounters};
  std::vector<Path> Embedded;
  for (const ProcessRecord &Process : Processes)
    std::ranges::copy(Process.Units, std::back_inserter(Embedded));
  UnitFinder Units(Embedded, Options.Build, Tools, Options.Early);
  const Compilations Builds = compilationsOf(Embedded, Options, *Results.Gpu);
  Builder Compilers(Builds, Tools, Options.Early);

  std::deque<KernelStudy> Studies;
  for (const KernelRecord &Kernel : Kernels)
    Studies.emplace_back(Kernel, Shared, Builds, Compilers, Run, labelFor(Studies.size(), Kernel));
  // The search of `tune` has work for every core, but a library's kernel has few candidates.
  const size_t Ahead =
      Options.Tuning && !layerOf(Kernels[0].Symbol) ? 0 : std::min(Compiler::cores() / 4, 2U);
  for (size_t Index = 0; Index < Kernels.size(); ++Index) {
    KernelStudy &Study = Studies[Index];
    Status.begin(fmt::format("[{}/{}] {}", Index + 1, Kernels.size(), Study.Report.Name));
    if (const std::optional<Note> Why = Plan.reasonToSkip(Index)) {
      Study.Report.Notes.push_back(*Why);
      continue;
    }
    prepareFrom(Index, Kernels, Studies, Units, Status, Ahead, !Done.Unfinished);
    const Effort Wanted = Plan.effortFor(Index, Study.Report);
    if (!Done.Unfinished)
      Study.study(Wanted);
    if (!Wanted.Thorough && Study.Report.Replay)
      addNotes(Results.Notes,
               {{"minor-kernels",
                 fmt::format("kernels with under {}% of the time have their fixes timed one by "
                             "one, and no hardware counters. To have all, give --min-share 0.",
                             Options.MinSharePercent)}});
    addNotes(Study.Report.Notes, Worker.takeDisturbances());
    if (Study.Obstacle)
      Results.Notes.push_back(Done.Unfinished.emplace(*Study.Obstacle));
    if (const std::optional<TunableKernel> Kernel = Options.Tuning ? Study.tunable() : std::nullopt;
        Kernel && Kernel->Won)
      Status.say(fmt::format("{}: {:.2f}x, the best of {} candidates",
                             Study.Report.Name.substr(0, 60), Kernel->Won->Result.Gain.Value,
                             Kernel->Won->Result.Candidates));
  }
  if (Options.Tuning && !Done.Unfinished) {
    // An edit may change kernels that were not searched, such as other instances of a template.
    std::vector<TunableKernel> Tunable;
    const bool HasWinner = std::ranges::any_of(Studies, &KernelStudy::hasWinner);
    for (size_t Index = 0; Index < Kernels.size() && HasWinner; ++Index) {
      if (Plan.mayShareText(Index) ||
          (!Plan.end().plus(Seconds(2)).hasPassed() && Units.scanAhead(Kernels[Index])))
        Studies[Index].prepare(Units, false);
      if (std::optional<TunableKernel> Kernel = Studies[Index].tunable())
        Tunable.push_back(std::move(*Kernel));
    }
    Results.Program->Tuning =
        joinWinners(Tunable, Shared, Compilers, Results.Program->KernelUs, Plan.end());
    Status.say(fmt::format("the search and its checks took {:.1f} s",
                           Options.BudgetSeconds - Plan.end().left().count()));
  }

  const Embeddings Strings = Options.Build ? readEmbeddings(*Options.Build) : Embeddings{};
  std::vector<std::optional<CompiledKernel>> Compiled;
  nameSkipped(Studies);
  std::vector<StoredCapsule> OtherShapes;
  for (size_t Index = 0; Index < Kernels.size(); ++Index) {
    KernelStudy &Study = Studies[Index];
    Study.addStaticFindings();
    Compiled.push_back(Strings.Sources.empty() ? std::nullopt : compiledOf(Study));
    if (Study.Chosen && isWorthKeeping(Study.Report)) {
      Done.WorthKeeping.push_back(*Study.Chosen);
      std::ranges::copy(Kernels[Index].Capsules, std::back_inserter(OtherShapes));
    }
    carryOver(Study.Report, Earlier);
    Study.Report.Imbalance = imbalanceOf(Processes, Study.Report.Symbol);
    Results.Kernels.push_back(std::move(Study.Report));
  }
  std::ranges::move(OtherShapes, std::back_inserter(Done.WorthKeeping));
  if (NoCounters)
    Results.Notes.push_back(*NoCounters);
  if (wasInterrupted())
    Results.Notes.push_back(
        {"interrupted", "the analysis was interrupted, and this is what it had"});
  relocate(Results, Strings, Compiled);
  weighGains(Results);
  quoteSources(Results);
  return Done;
}

} // namespace gpuopt
