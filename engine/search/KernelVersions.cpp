#include "engine/search/KernelVersions.h"

#include "analyzers/Statistics.h"
#include "engine/search/OwnEdit.h"
#include "support/Json.h"
#include "support/Stop.h"
#include "support/Symbols.h"
#include "toolchain/Request.h"

namespace gpuopt {

/// With fewer cores, work that may be in vain would hold up what is needed.
constexpr unsigned CoresToAnticipate = 8;

/// A global buffer's layout is also the host's and other kernels', so it has no local edit.
static bool changesGlobalLayout(const Fix &Change) {
  return std::ranges::any_of(Change.Rewrites, [](const Rewrite &Each) {
    const auto *Layout = std::get_if<Relayout>(&Each);
    return Layout && Layout->Address;
  });
}

/// By the counts if there are any, and else by the facts and the launch's block.
static std::vector<Diagnosis> likelyDiagnoses(Facts Known, const Evidence &Measured) {
  if (Measured.Counted)
    return judge(Known, Measured);
  Known.Source.Blocks = {Measured.Input.Launch.Block};
  return judge(Known);
}

Observed observedOf(const KernelSource &Kernel, const Evidence &Measured,
                    const std::optional<Roofline> &Roof) {
  const Capsule &Input = Measured.Input;
  Observed Seen{.Launch = Input.Launch,
                .Arguments = Input.Arguments,
                .Shapes = {Input.Launch},
                .Gpu = Measured.Gpu,
                .Uses = Measured.Uses,
                .TimeUs = Measured.TimeUs,
                .Bound = Roof ? Roof->Bound : "",
                .Utilisation = Roof ? Roof->Utilisation : std::nullopt};
  const Scenario Captured{.Arguments = Input.Arguments};
  for (const KernelArgument &Each : Kernel.Arguments)
    for (const Region &Memory : Input.Regions)
      if (const uint64_t Pointer = Captured.argument(Each.Offset, 64);
          Each.Kind == KernelArgument::Pointer && Memory.contains(Pointer))
        Seen.BufferBytes[Each.Name] = Memory.Address + Memory.Bytes - Pointer;
  return Seen;
}

std::unique_ptr<ParsedSource> parseEdited(const KernelVersions::Subject &About, const Drafts &Texts,
                                          Builder &Compilers) {
  std::vector<ScanRequest> Others;
  for (const ScanRequest &Each : About.Others)
    Others.push_back(Compilers.withDrafts(Each, Texts));
  return Compilers.parse(Compilers.withDrafts(About.Source, Texts), Others);
}

KernelVersions::KernelVersions(Subject TheSubject, Builder &Compilers, Compiler &Tools,
                               const TuneOptions *Tuning)
    : About(std::move(TheSubject)), Compilers(Compilers), Tools(Tools), Tuning(Tuning) {
  const StopScope Scope(Stop.get_token());
  if (About.Command)
    Unedited = inBackground([this] { return this->Compilers.parse(About.Source, About.Others); });
}

KernelVersions::~KernelVersions() {
  stopAnticipating();
  Stop.request_stop();
}

void KernelVersions::follow(const std::vector<Diagnosis> &Found, Observed Launch,
                            bool SearchesLaunch) {
  Diagnoses = Found;
  Seen = std::move(Launch);
  for (size_t Index = 0; Index < Diagnoses.size(); ++Index)
    if (Diagnoses[Index].Cause) {
      Leads.push_back(leadOf(Diagnoses[Index]));
      LeadNumbers.push_back(Index);
    }
  if (SearchesLaunch) {
    Leads.push_back({Fault::UntriedLaunch});
    LeadNumbers.push_back(Diagnoses.size());
  }
}

TransformRequest KernelVersions::requestFor(Observed Launch) const {
  TransformRequest Request{
      .Symbol = About.Recipe.Symbol, .Seen = std::move(Launch), .Everything = Tuning != nullptr};
  if (Tuning) {
    Request.Allow = Tuning->Allow;
    Request.Constants = Tuning->Constants;
  }
  return Request;
}

void KernelVersions::anticipate(const Facts &Known, const Evidence &Measured, Observed Launch) {
  const StopScope Scope(StopGuessing.get_token());
  if (About.Command && Tuning)
    Weighing = inBackground([this] { Compilers.weighKernels(*About.Command); });
  if (!About.Command || Compiler::cores() < CoresToAnticipate)
    return;
  TransformRequest Guess = requestFor(std::move(Launch));
  for (const Diagnosis &Each : likelyDiagnoses(Known, Measured))
    if (Each.Cause)
      Guess.Leads.push_back(leadOf(Each));
  Guess.Leads.push_back({Fault::UntriedLaunch});
  // What these jobs throw stays in their futures. The search will meet the same trouble.
  Anticipating = inBackground([this, Guess, Source = Unedited] {
    std::vector<Proposal> Offers = Source.get()->propose(Guess);
    std::erase_if(Offers, [](auto &Each) { return !Each.Refusal.empty() || Each.OnlyLaunch; });
    std::ranges::stable_sort(Offers, std::greater{}, &Proposal::Promise);
    Offers.resize(std::min<size_t>(Offers.size(), Compiler::cores() * (Tuning ? 3 : 2) / 4));
    const Candidate Original;
    std::vector<std::future<void>> Jobs;
    for (size_t Rank = 0; Rank < Offers.size(); ++Rank) {
      const Candidate Likely = Original.child(Offers[Rank]);
      if (!Tuning && Rank < Compiler::cores() / 4)
        Jobs.push_back(inBackground([this, Likely] { readAhead(Likely); }));
      else
        Jobs.push_back(inBackground([this, Likely] { compile(Likely, {}); }));
    }
  });
}

/// An edit for a finding is likely to gain, and so to be parsed for further steps. Spare cores
/// start on that before its trial.
void KernelVersions::readIfLikely(const Candidate &Wanted) {
  const auto IsFinding = [&](unsigned Number) { return Number < Diagnoses.size(); };
  const std::scoped_lock Held(Lock);
  if (!Tuning && Anticipating.valid() && !Wanted.Step.OnlyLaunch &&
      Reading.size() < Compiler::cores() / 4 && std::ranges::any_of(Wanted.Step.Leads, IsFinding) &&
      !ReadAhead.has(fingerprintOf(Wanted.Texts))) {
    const StopScope Scope(StopGuessing.get_token());
    Reading.push_back(inBackground([this, Wanted] { readAhead(Wanted); }));
  }
}

void KernelVersions::readAhead(Candidate Likely) {
  std::future<BuiltTwin> Code = inBackground([&] { return compile(Likely, {}); });
  ReadAhead(fingerprintOf(Likely.Texts),
            [&] { return parseEdited(About, Likely.Texts, Compilers); });
  Likely.Image = Code.get();
  [[maybe_unused]] const std::future<void> Counting = inBackground([&] { countedTwinOf(Likely); });
  factsOf(Likely);
}

std::shared_ptr<ParsedSource> KernelVersions::read(const Drafts &Texts) {
  const std::string Key = fingerprintOf(Texts);
  const auto Parse = [&] { return parseEdited(About, Texts, Compilers); };
  std::shared_ptr<ParsedSource> Read = ReadAhead.has(Key) ? ReadAhead(Key, Parse) : Parse();
  const std::scoped_lock Held(Lock);
  Units.try_emplace(Key, Read->unitFile());
  return Read;
}

void KernelVersions::learn(const Candidate &Tried) {
  if (Tried.Parent->Parent || Tried.Twin || !Tried.isTimed() || !isWorthwhile(*Tried.Result.Gain))
    return;
  const std::scoped_lock Held(Lock);
  for (const unsigned Number : Tried.Step.Leads)
    Gained.insert(Number < Diagnoses.size() ? Diagnoses[Number].Cause.value()
                                            : Fault::UntriedLaunch);
}

Observed KernelVersions::observedAfter(const Candidate &Timed) const {
  Observed Now = Seen;
  LaunchInput Input = relaunched({Seen.Launch, Seen.Arguments}, Timed.LaunchChanges);
  Now.Launch = Input.Shape;
  Now.Arguments = std::move(Input.Arguments);
  for (LaunchShape &Each : Now.Shapes)
    Each = relaunched({Each, Seen.Arguments}, Timed.LaunchChanges).Shape;
  Now.Uses = Timed.Result.Uses;
  Now.TimeUs /= Timed.gain();
  if (Now.Utilisation)
    *Now.Utilisation *= Timed.gain();
  // If the gain would take it well past its roof, the edit has removed the work that bound it.
  if (Now.Utilisation.value_or(0) > 1.1) {
    Now.Utilisation.reset();
    Now.Bound.clear();
  }
  return Now;
}

std::vector<Lead> KernelVersions::leadsAfter(const Candidate &Timed) {
  std::vector<Lead> All;
  if (Tuning)
    return All;
  {
    const std::scoped_lock Held(Lock);
    for (const Fault Kind : Gained)
      if (std::ranges::none_of(Timed.Step.Leads, [&](unsigned Number) {
            return Number < Diagnoses.size() ? Diagnoses[Number].Cause == Kind
                                             : Kind == Fault::UntriedLaunch;
          }))
        All.push_back({Kind});
  }
  Facts Known = factsOf(Timed);
  Known.Source.Blocks = {Timed.Image.Image.Launch.Block};
  for (const Diagnosis &Each : judge(Known))
    if (Each.Cause && Each.Found.Certain)
      All.push_back(leadOf(Each));
  return All;
}

std::vector<Proposal> KernelVersions::proposalsFor(const Candidate &Parent,
                                                   TransformRequest &Request) {
  Request = requestFor(Seen);
  Request.Leads = Leads;
  if (Parent.Id == 0) {
    if (Leads.empty() && !Tuning)
      return {};
    std::vector<Proposal> All = Unedited.get()->propose(Request);
    for (Proposal &Each : All)
      for (unsigned &Number : Each.Leads)
        Number = LeadNumbers.at(Number);
    return All;
  }
  const std::shared_ptr<ParsedSource> Edited = read(Parent.Texts);
  Request.Symbol = Parent.Image.Image.Symbol;
  Request.Seen = observedAfter(Parent);
  Request.Leads = leadsAfter(Parent);
  std::vector<Proposal> All = Edited->propose(Request);
  std::erase_if(All, [](const Proposal &Each) { return !Each.Refusal.empty(); });
  for (Proposal &Each : All)
    Each.Leads.clear();
  return All;
}

std::vector<Candidate> KernelVersions::twins() const {
  std::vector<Candidate> All;
  for (unsigned Index = 0; Index < Diagnoses.size(); ++Index)
    for (const Fix &Change : Diagnoses[Index].Fixes) {
      if (Change.Rewrites.empty() || (About.Command && !changesGlobalLayout(Change)))
        continue;
      const bool Approximates = std::holds_alternative<UseFastMath>(Change.Rewrites.front());
      All.push_back({.Step = {.Leads = {Index}, .Advice = Change.Advice},
                     .Class = Approximates ? FixClass::Approximate : FixClass::Rounding,
                     .Assumes = Change.Assumes,
                     .Twin = Change});
    }
  return All;
}

std::vector<Candidate> KernelVersions::childrenOf(const Candidate &Parent) {
  std::vector<Candidate> All;
  const auto Asked = std::make_shared<TransformRequest>();
  if (About.Command)
    for (Proposal &Each : proposalsFor(Parent, *Asked))
      All.emplace_back(Parent.child(std::move(Each))).Asked = Asked;
  if (Parent.Id != 0)
    return All;
  std::ranges::move(twins(), std::back_inserter(All));
  if (Tuning && About.Command)
    for (const Path &File : Tuning->OwnEdits)
      if (std::optional<Proposal> Own = ownEditOf(File, About, Tuning->Allow, Compilers))
        All.push_back(Parent.child(std::move(*Own)));
  return All;
}

TwinRecipe KernelVersions::recipeOf(const Candidate &Built) {
  TwinRecipe Recipe = About.Recipe;
  if (Built.Twin) {
    Recipe.Rounds = {Built.Twin->Rewrites};
    return Recipe;
  }
  LaunchInput Input = relaunched({Recipe.Launch, Recipe.Arguments}, Built.LaunchChanges);
  Recipe.Launch = Input.Shape;
  Recipe.Arguments = std::move(Input.Arguments);
  const std::string Key = fingerprintOf(Built.Texts);
  if (ReadAhead.has(Key))
    read(Built.Texts);
  std::unique_lock Held(Lock);
  const auto Read = Units.find(Key);
  if (Read == Units.end() || isRelocatable(About.Command.value())) {
    Held.unlock();
    return Compilers.recipeFor(About.Command.value(), Built.Texts, std::move(Recipe));
  }
  Recipe.UnitFile = Read->second;
  for (const KernelSource &Each : unpackUnitHeader(readFile(Recipe.UnitFile), "the unit").Kernels)
    if (portableName(Each.Symbol) == portableName(Built.Image.Image.Symbol))
      Recipe.Symbol = Each.Symbol;
  return Recipe;
}

Facts KernelVersions::factsOf(const Candidate &Built) {
  const TwinRecipe Recipe = recipeOf(Built);
  return AllFacts(toJson(Recipe), [&] { return Tools.facts(Recipe).get(); });
}

BuiltTwin KernelVersions::countedTwinOf(const Candidate &Built) {
  const TwinRecipe Recipe = recipeOf(Built);
  return CountedTwins(toJson(Recipe), [&] { return Tools.countedTwin(Recipe).get(); });
}

BuiltTwin KernelVersions::build(const Candidate &Wanted, const BuiltTwin &Parents) {
  if (Wanted.Twin)
    return (About.ForSimulator ? Tools.sitedTwin(recipeOf(Wanted)) : Tools.twin(recipeOf(Wanted)))
        .get();
  readIfLikely(Wanted);
  return compile(Wanted, Parents);
}

BuiltTwin KernelVersions::compile(const Candidate &Wanted, const BuiltTwin &Parents) {
  TwinRecipe Recipe = About.Recipe;
  const LaunchInput Input = relaunched({Recipe.Launch, Recipe.Arguments}, Wanted.LaunchChanges);
  Recipe.Launch = Input.Shape;
  Recipe.Arguments = Input.Arguments;
  BuiltTwin Code = Wanted.Step.OnlyLaunch ? Parents
                   : About.ForSimulator   ? Tools.sitedTwin(recipeOf(Wanted)).get()
                   : Tuning ? Compilers.buildAlone(*About.Command, Wanted.Texts, Recipe)
                            : Compilers.build(*About.Command, Wanted.Texts, Recipe);
  Code.Image.Launch = Input.Shape;
  Code.Image.Changed = Input.Changed;
  return Code;
}

} // namespace gpuopt
