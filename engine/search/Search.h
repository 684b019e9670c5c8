/// The one loop behind `run`, `tune` and `estimate`. It knows no transform by name.
#pragma once

#include "engine/search/Candidate.h"

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <set>
#include <span>
#include <stop_token>

namespace gpuopt {

/// Makes candidates and their code. Both calls block, may throw Error, and come from several
/// threads at once. Each is given a copy, whose ancestors it must not read.
class CandidateSource {
public:
  virtual ~CandidateSource() = default;
  /// The Parent of each is set by the caller.
  virtual std::vector<Candidate> childrenOf(const Candidate &Parent) = 0;
  /// Parent's code serves a step that changes only the launch.
  virtual BuiltTwin build(const Candidate &Wanted, const BuiltTwin &Parents) = 0;
};

enum class Precision : uint8_t { Screen, Final };

/// Gives a built candidate's outputs and time: by replay, in the simulator, or as a test says.
class CandidateEvaluator {
public:
  virtual ~CandidateEvaluator() = default;
  virtual Evaluation evaluate(const Candidate &Built, Precision How) = 0;
};

struct SearchPlan {
  unsigned Jobs = 1;      ///< How many compilers may work at once.
  unsigned MostSteps = 1; ///< In one candidate.
  unsigned Lines = 1;     ///< So many of the best candidates are taken further.
  /// Also takes a promising step further that gained nothing by itself, and compiles such a step
  /// again on top of one that has moved the bottleneck.
  bool OpensDoors = false;
  bool MayRound = false; ///< An exact edit may then be kept as one that rounds. See `relax`.
  std::optional<double> EnoughGain; ///< A candidate that gains so much is taken no further.
  std::function<bool()> IsOutOfTime = [] { return false; };
  /// Asked once, when nothing is left to try. If so, twice as many lines are followed.
  std::function<bool()> HasTimeToSpare = [] { return false; };
  /// Told of each result.
  std::function<void(const Candidate &)> Observe = [](const Candidate &) {};
};

class Search {
public:
  /// Original has been built, and counts as timed at 1.
  Search(Candidate Original, CandidateSource &Source, CandidateEvaluator &Evaluator,
         SearchPlan Plan);
  Search(const Search &) = delete;
  Search &operator=(const Search &) = delete;
  ~Search() { stop(); }

  /// Starts to build the first candidates, and leaves the evaluator free until `finish`.
  void begin();
  /// Goes on until nothing is worth trying, or the time is up.
  void finish();

  const Candidate &original() const { return All.front(); }
  /// In the order of their ids. Those that were never tried are still Waiting.
  const std::deque<Candidate> &candidates() const { return All; }
  std::vector<const Candidate *> childrenOf(const Candidate &Parent) const;
  /// Why the original has no children, if they could not be made.
  const std::string &obstacle() const { return Obstacle; }

  /// The edits that gain, best first. Of two that are level, the simpler comes first.
  std::vector<const Candidate *> ranking() const;
  /// Times it afresh, since noise may have picked it. Does nothing a second time.
  void confirm(const Candidate &Finalist);
  /// An edit that is exact in the source may round differently, since the compiler fuses other
  /// products once the code has moved. This changes its class, if the plan allows that.
  bool relax(const Candidate &Differing);
  /// For one that failed a later check. All that were made of it fall with it.
  void reject(const Candidate &Wrong, const std::string &Why);

private:
  struct Job {
    Candidate *Subject;
    std::future<BuiltTwin> Building;
    std::future<std::vector<Candidate>> Expanding;
  };

  void startJobs();
  bool collect();
  void adopt(Candidate &Parent, std::vector<Candidate> Children);
  std::span<const unsigned> ordersOf(const Candidate &Edit) const;
  void settle(Candidate &Subject, Evaluation Result);
  void evaluateNext();
  void exhaust();
  void stop();

  CandidateSource &Source;
  CandidateEvaluator &Evaluator;
  SearchPlan Plan;
  std::deque<Candidate> All;
  std::set<unsigned> Started, Expanded, Confirmed;
  /// Two steps in either order often come to the same text, and only one order may be worth trying.
  /// So the candidates of one text are started one at a time, and the first result ends the rest.
  std::map<std::string, std::vector<unsigned>> OrdersByText;
  std::map<unsigned, const std::vector<unsigned> *> OrdersById;
  std::vector<Candidate *> Built;
  std::string Obstacle;
  std::stop_source Stop;
  std::list<Job> Running;
};

} // namespace gpuopt
