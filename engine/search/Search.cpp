#include "engine/search/Search.h"

#include "engine/search/Prospects.h"
#include "support/Stop.h"

#include <algorithm>
#include <thread>

namespace gpuopt {
namespace {

constexpr std::chrono::milliseconds Pause{2};

template <class T> bool isReady(const std::future<T> &Result) {
  return Result.valid() && Result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

bool isSameProgram(const BuiltTwin &One, const BuiltTwin &Other) {
  return One.CodeHash == Other.CodeHash && One.Image.Launch == Other.Image.Launch &&
         One.Image.Changed == Other.Image.Changed && One.Image.Rearranged == Other.Image.Rearranged;
}

} // namespace

Search::Search(Candidate Original, CandidateSource &Source, CandidateEvaluator &Evaluator,
               SearchPlan Plan)
    : Source(Source), Evaluator(Evaluator), Plan(std::move(Plan)) {
  Original.Result.State = Evaluation::Timed;
  Original.Result.Gain = Speedup{};
  All.push_back(std::move(Original));
}

void Search::begin() {
  if (!Expanded.insert(0).second)
    return;
  try {
    const StopScope Scope(Stop.get_token());
    std::future Children = inBackground([this] { return Source.childrenOf(All.front()); });
    while (Children.wait_for(Pause) != std::future_status::ready)
      if (Plan.IsOutOfTime())
        Stop.request_stop();
    adopt(All.front(), Children.get());
  } catch (const Error &Cause) {
    Obstacle = Cause.what();
  }
  startJobs();
}

void Search::adopt(Candidate &Parent, std::vector<Candidate> Children) {
  for (Candidate &Each : Children) {
    Each.Id = All.size();
    Each.Parent = &Parent;
    if (!Each.Twin && Each.Result.State == Evaluation::Waiting) {
      std::vector<unsigned> &Orders = OrdersByText[fingerprintOf(Each.Texts)];
      if (std::ranges::any_of(Orders, [&](unsigned Id) {
            return All[Id].Parent == &Parent || All[Id].Result.State != Evaluation::Waiting;
          }))
        continue;
      Orders.push_back(Each.Id);
      OrdersById[Each.Id] = &Orders;
    }
    All.push_back(std::move(Each));
  }
}

std::span<const unsigned> Search::ordersOf(const Candidate &Edit) const {
  const auto Found = OrdersById.find(Edit.Id);
  return Found == OrdersById.end() ? std::span<const unsigned>() : *Found->second;
}

void Search::settle(Candidate &Subject, Evaluation Result) {
  for (const unsigned Id : ordersOf(Subject))
    All[Id].Result = {Evaluation::Refused, "other steps came to the same text"};
  Subject.Result = std::move(Result);
}

void Search::startJobs() {
  const Prospects Odds(All, Plan);
  std::multimap<double, Candidate *, std::greater<>> Wanted;
  for (Candidate &Each : All) {
    std::optional<double> Prospect;
    if (Each.Result.State == Evaluation::Waiting && !Started.contains(Each.Id))
      Prospect = Odds.ofBuilding(Each);
    else if (Each.isTimed() && !Expanded.contains(Each.Id))
      Prospect = Odds.ofExpanding(Each);
    if (Prospect)
      Wanted.emplace(*Prospect, &Each);
  }
  const StopScope Scope(Stop.get_token());
  for (const auto &[Prospect, Next] : Wanted) {
    // What is built long before it can be timed may no longer be wanted by then.
    if (Running.size() >= Plan.Jobs || Running.size() + Built.size() >= 2 * Plan.Jobs + 2)
      break;
    const auto IsStarted = [&](unsigned Id) { return Started.contains(Id); };
    if (!Next->isTimed() && std::ranges::any_of(ordersOf(*Next), IsStarted))
      continue;
    Job &Work = Running.emplace_back(Next);
    if (Next->isTimed()) {
      Expanded.insert(Next->Id);
      Work.Expanding = inBackground([this, Copy = *Next] { return Source.childrenOf(Copy); });
    } else {
      Started.insert(Next->Id);
      Work.Building = inBackground([this, Copy = *Next, Parents = Next->Parent->Image] {
        return Source.build(Copy, Parents);
      });
    }
  }
}

/// Returns whether any job had ended.
bool Search::collect() {
  return std::erase_if(Running, [&](Job &Work) {
           Candidate &Subject = *Work.Subject;
           const bool IsBuild = Work.Building.valid();
           if (!isReady(Work.Building) && !isReady(Work.Expanding))
             return false;
           try {
             if (IsBuild)
               Subject.Image = Work.Building.get();
             else
               adopt(Subject, Work.Expanding.get());
           } catch (const std::exception &Cause) {
             // A candidate whose children cannot be made still stands.
             if (IsBuild)
               settle(Subject, {Evaluation::Rejected, Cause.what()});
             return true;
           }
           if (IsBuild && isSameProgram(Subject.Image, Subject.Parent->Image))
             settle(Subject, {Evaluation::SameCode, "the compiler makes the same code of it"});
           else if (IsBuild)
             Built.push_back(&Subject);
           return true;
         }) > 0;
}

void Search::evaluateNext() {
  const Prospects Odds(All, Plan);
  // What is no longer worth timing may become so again, or in another order of its steps.
  for (const Candidate *Each : Built)
    if (!Odds.ofBuilding(*Each))
      Started.erase(Each->Id);
  std::erase_if(Built, [&](const Candidate *Each) { return !Started.contains(Each->Id); });
  if (Built.empty())
    return;
  const auto Next = std::ranges::max_element(
      Built, {}, [&](const Candidate *Each) { return Odds.ofBuilding(*Each); });
  Candidate &Subject = **Next;
  Built.erase(Next);
  settle(Subject, Evaluator.evaluate(Subject, Precision::Screen));
  if (Subject.Result.OnlyDiffers && relax(Subject))
    Subject.Result = Evaluator.evaluate(Subject, Precision::Screen);
  Plan.Observe(Subject);
}

void Search::exhaust() {
  while (!Plan.IsOutOfTime() && (!Running.empty() || !Built.empty())) {
    if (!collect() && Built.empty()) {
      std::this_thread::sleep_for(Pause);
      continue;
    }
    startJobs();
    evaluateNext();
    startJobs();
  }
}

void Search::finish() {
  begin();
  exhaust();
  if (Plan.HasTimeToSpare()) {
    Plan.Lines *= 2;
    startJobs();
    exhaust();
  }
  stop();
}

void Search::stop() {
  Stop.request_stop();
  Running.clear();
  Built.clear();
}

std::vector<const Candidate *> Search::childrenOf(const Candidate &Parent) const {
  std::vector<const Candidate *> Children;
  for (const Candidate &Each : All)
    if (Each.Parent == &Parent)
      Children.push_back(&Each);
  return Children;
}

std::vector<const Candidate *> Search::ranking() const {
  std::vector<const Candidate *> Gaining;
  for (const Candidate &Each : All)
    if (Each.Parent && !Each.Twin && Each.isTimed() && meritOf(Each) > 1)
      Gaining.push_back(&Each);
  std::ranges::stable_sort(Gaining, std::greater{}, [](auto *Each) { return meritOf(*Each); });
  return Gaining;
}

void Search::confirm(const Candidate &Finalist) {
  if (Finalist.isTimed() && Confirmed.insert(Finalist.Id).second)
    All[Finalist.Id].Result = Evaluator.evaluate(Finalist, Precision::Final);
}

bool Search::relax(const Candidate &Differing) {
  if (!Plan.MayRound || Differing.Class != FixClass::Exact)
    return false;
  All[Differing.Id].Class = FixClass::Rounding;
  return true;
}

void Search::reject(const Candidate &Wrong, const std::string &Why) {
  for (Candidate &Each : All)
    if (std::ranges::count(Each.steps(), &Wrong) > 0 && Each.isTimed())
      Each.Result = {Evaluation::Wrong, Why};
}

} // namespace gpuopt
