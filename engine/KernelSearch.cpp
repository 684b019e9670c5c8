/// The part of a KernelStudy that tries fixes.
#include "analyzers/LineCosts.h"
#include "analyzers/Roofline.h"
#include "analyzers/Stalls.h"
#include "analyzers/Statistics.h"
#include "engine/KernelStudy.h"
#include "engine/WarpPictures.h"
#include "engine/search/Findings.h"
#include "engine/search/Prospects.h"
#include "rules/Thresholds.h"
#include "support/Stop.h"

#include <fmt/core.h>

#include <utility>

namespace gpuopt {
namespace {

constexpr unsigned MostStepsOfRun = 4;
constexpr unsigned MostStepsOfTune = 6;
constexpr unsigned LinesOfTune = 3;
/// Candidates that are compiled side by side are ready within about this time of each other.
constexpr Seconds RestOfARound{2};
/// The whole patch is compiled after the search. What that takes beyond this comes off the search.
constexpr Seconds TimeForThePatch{3};

/// For --emit-twins: the code of each candidate that was timed, and its edit.
void saveCandidates(const Search &Tried, const Path &Folder) {
  makeFolders(Folder);
  for (const Candidate &Each : Tried.candidates()) {
    if (!Each.isTimed())
      continue;
    const std::string Name = fmt::format("{}-{}", Each.Id,
                                         Each.Twin     ? "twin"
                                         : Each.Parent ? Each.Step.Transform
                                                       : "control");
    for (const char *Extension : {".ptx", ".txt", ".cubin"})
      if (const Path File = Path(Each.Image.Image.File).replace_extension(Extension); exists(File))
        writeFile(Folder / (Name + Extension), readFile(File));
    if (!Each.Texts.empty())
      writeFile(Folder / (Name + ".patch"), editTo(Each.Texts).Diff);
  }
}

/// One line for each candidate, for those who want to know why a transform was not used.
std::string logOf(const Search &Tried) {
  std::string Log = Tried.obstacle().empty() ? "" : Tried.obstacle() + "\n";
  for (const Candidate &Each : Tried.candidates())
    if (Each.Parent && (Each.Result.State != Evaluation::Waiting || !Each.Parent->Parent))
      Log += fmt::format("{} of {}: {} {}: {}\n", Each.Id, Each.Parent->Id, Each.Step.Transform,
                         Each.Twin ? Each.Step.Advice : Each.Step.Parameters,
                         Each.isTimed() ? fmt::format("{:.3f}x", Each.gain())
                         : Each.Result.State == Evaluation::Waiting
                             ? "not tried"
                             : Each.Result.Failure.substr(0, 400));
  return Log;
}

const Candidate *fastestOf(const Search &Tried) {
  const Candidate *Best = nullptr;
  for (const Candidate &Each : Tried.candidates())
    if (Each.isTimed() && isWorthwhile(*Each.Result.Gain) && (!Best || Each.gain() > Best->gain()))
      Best = &Each;
  return Best;
}

/// The gain with which the kernel would be at the roof of DRAM, on the data that it must touch.
std::optional<double> gainToDramRoof(const Evidence &Measured) {
  if (Measured.Counted)
    for (const Demand &Each : demandsOf(Measured, *Measured.Counted))
      if (Each.Resource == "dram")
        return AtARoof * Measured.TimeUs / Each.Us;
  return std::nullopt;
}

} // namespace

Observed KernelStudy::observed(const Evidence &Measured) const {
  Observed Seen = observedOf(About->Kernel, Measured, Report.Roof);
  for (const ShapeTimes &Each : Record.Shapes)
    if (Each.Launch != Seen.Launch)
      Seen.Shapes.push_back(Each.Launch);
  const std::vector<bool> &Steady = Record.SteadyArgumentBytes;
  for (const KernelArgument &Each : About->Kernel.Arguments)
    if (Each.Offset + Each.Bytes <= Steady.size() &&
        std::all_of(Steady.begin() + Each.Offset, Steady.begin() + Each.Offset + Each.Bytes,
                    std::identity()))
      Seen.SteadyArguments.push_back(Each.Name);
  return Seen;
}

void KernelStudy::search(const ReplayedLaunch &Replayed, ReplayEvaluator &Evaluator,
                         const Evidence &Measured, const Effort &Wanted) {
  const bool Tunes = Shared.Options.Tuning && About->Command && !Evaluator.IsUnfaithful;
  const std::vector<Diagnosis> Diagnoses = judge(*Known, Measured);
  Versions->follow(Diagnoses, observed(Measured), Wanted.SearchLaunches);
  unsigned Count = 0;
  double Best = 1;
  bool HasTimedCode = false;
  Deadline SearchEnd = Tunes ? Wanted.FirstResultBy : Wanted.SearchUntil;
  const auto Observe = [&](const Candidate &Next) {
    if (!Next.Step.OnlyLaunch && !std::exchange(HasTimedCode, true))
      SearchEnd = Deadline::in(
          std::max(Wanted.SearchUntil.left(), std::min(SearchEnd.left(), RestOfARound)));
    Versions->learn(Next);
    Best = std::max(Best, Next.Twin ? 0 : Next.gain());
    Shared.Status.step(fmt::format("{} tried, the best gains {:.2f}x", ++Count, Best));
  };
  bool RanOut = false;
  const auto IsOutOfTime = [&] {
    RanOut |= SearchEnd.hasPassed() || (Tunes && HasTimedCode && Best >= LeastStepGain &&
                                        Wanted.FirstResultBy.left() + TimeForThePatch <
                                            Compilers.compileTimeOf(About->Command.value()));
    if (RanOut)
      Versions->stopAnticipating();
    return RanOut;
  };
  const Deadline Halfway = Deadline::in(Wanted.SearchUntil.left() / 2);
  Shared.Status.step("writing edits");
  Search Tried({.Image = Rebuilt.get()}, *Versions, Evaluator,
               {.Jobs = Compiler::cores(),
                .MostSteps = Tunes             ? MostStepsOfTune
                             : Wanted.Thorough ? MostStepsOfRun
                                               : 1,
                .Lines = Tunes ? LinesOfTune : 1,
                .OpensDoors = Tunes,
                .MayRound = !Tunes || Shared.Options.Tuning->Allow != FixClass::Exact,
                .EnoughGain = Tunes ? std::nullopt : gainToDramRoof(Measured),
                .IsOutOfTime = IsOutOfTime,
                .HasTimeToSpare = [&] { return Tunes && !RanOut && !Halfway.hasPassed(); },
                .Observe = Observe});
  std::future<void> Beginning = inBackground([&] { Tried.begin(); });
  // The card would otherwise stand idle while the first candidates are written and compiled.
  const auto Samples = Wanted.Thorough ? sampleStalls(Replayed) : std::nullopt;
  Beginning.get();
  Tried.finish();
  if (RanOut && (!Tunes || Tried.ranking().empty()))
    Report.Notes.push_back({"out-of-time", "the time ran out before all its fixes were tried. "
                                           "Raise --budget, or choose this kernel with -k."});

  // What only illustrates the result is compiled beside the last trials, and given up if late.
  std::stop_source Extras;
  std::future<BuiltTwin> FixedCounts;
  const Candidate *Fastest = Wanted.Thorough && !wasInterrupted() ? fastestOf(Tried) : nullptr;
  if (Fastest && !Fastest->Step.OnlyLaunch) {
    const StopScope Scope(Extras.get_token());
    FixedCounts = inBackground([&, Copy = *Fastest] { return Versions->countedTwinOf(Copy); });
  }
  if (Tunes)
    attempt("not-tuned", [&] {
      Won = chooseWinner(Tried, tunable().value(), Shared, Wanted.TextShare, Wanted.SearchUntil);
    });
  Shared.Worker.keepLoaded(Load);
  const std::vector<const Candidate *> Advised = addFindings(
      Diagnoses, Tried, Measured, About->Command ? About->Source.Build.Source : "", Report);
  if (!wasInterrupted())
    pictureWarps(KernelView(*Known, Measured), Diagnoses, Advised, *Versions, Report.Findings);
  if (Measured.Counted)
    Report.Source = costsByLine(*Known, *Measured.Counted);
  if (Samples)
    addStalls(*Samples, Report);

  constexpr Seconds Patience{2};
  if (FixedCounts.valid() && FixedCounts.wait_for(Patience) != std::future_status::ready)
    Extras.request_stop();
  try {
    Evidence Fixed = Measured;
    if (std::vector<Note> AlreadySaid; FixedCounts.valid()) {
      BuiltTwin Counted = FixedCounts.get();
      Counted.Image.Changed = Fastest->Image.Image.Changed;
      Fixed.Counted = Replayed.count(Counted, AlreadySaid);
      Fixed.Hardware.reset();
    }
    if (Fastest && Fastest->isTimed()) {
      Fixed.TimeUs /= Fastest->gain();
      Fixed.Input.Launch = Fastest->Image.Image.Launch;
      Report.FixedRoof = rooflineOf(Fixed);
    }
  } catch (const Error &) { // The gain stands without its place on the roofline.
  }
  if (Shared.Options.EmitTwins)
    saveCandidates(Tried, Run / "twins" / Label);
  if (Shared.Options.Tuning || Shared.Options.Keep) {
    makeFolders(Run / "searches");
    writeFile(Run / "searches" / (Label + ".txt"),
              logOf(Tried) +
                  (Won ? fmt::format("the winner's checks took {:.2f} s\n", Won->CheckTime.count())
                       : ""));
  }
}

} // namespace gpuopt
