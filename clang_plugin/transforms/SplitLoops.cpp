/// Gives each thread's loops to a team of threads: part of a warp, a warp, a block or a column.
#include "clang_plugin/transforms/split/Gain.h"
#include "clang_plugin/transforms/split/Staging.h"
#include "clang_plugin/transforms/split/Writer.h"

#include <deque>

namespace gpuopt::transform {
namespace {

constexpr int64_t FewestTurns = 8;
constexpr double LeastGain = 1.1;
constexpr size_t MostOffers = 5, MostOfOneKind = 3;

constexpr std::array<TeamShape, 11> Shapes{{{TeamShape::Lanes, 32},
                                            {TeamShape::Lanes, 16},
                                            {TeamShape::Lanes, 8},
                                            {TeamShape::Lanes, 4},
                                            {TeamShape::Block, 256},
                                            {TeamShape::Block, 1024},
                                            {TeamShape::Column, 4, 32},
                                            {TeamShape::Column, 8, 32},
                                            {TeamShape::Column, 32, 32},
                                            {TeamShape::Column, 64, 16},
                                            {TeamShape::Column, 128, 8}}};

/// True if threads already take its turns in rotation, as in a grid-stride loop.
bool isDealt(const KernelCode &Kernel, const CountedLoop &Head) {
  const Polynomial Start = polynomialOf(Kernel, *Head.Start);
  const std::optional<int64_t> Stride = Head.stride(Kernel).constant();
  const auto Varies = [&](unsigned Axis) {
    return Start.uses(Symbol::of({Builtin::ThreadIdx, Axis})) ||
           Start.uses(Symbol::of({Builtin::BlockIdx, Axis}));
  };
  return (Varies(0) || Varies(1) || Varies(2)) && std::abs(Stride.value_or(0)) != 1;
}

/// Finds the loops that can be split, and remembers why the first other one cannot.
class LoopFinder {
public:
  explicit LoopFinder(const KernelCode &Kernel) : Kernel(Kernel) {}

  std::string FirstRefusal;

  /// Those in Code that lie in no other such loop.
  std::vector<const ParallelLoop *> outermostIn(const Stmt &Code) {
    const std::optional<CountedLoop> Head =
        isa<ForStmt>(Code) ? countedLoopOf(Kernel, Code) : std::nullopt;
    if (Head && !isDealt(Kernel, *Head) &&
        likelyTurnsOf(Kernel, *Head).value_or(FewestTurns) >= FewestTurns) {
      try {
        return {&Loops.emplace_back(parallelLoopOf(Kernel, *Head))};
      } catch (const Refusal &Cause) {
        if (FirstRefusal.empty())
          FirstRefusal = Cause.what();
      }
    }
    std::vector<const ParallelLoop *> Found;
    if (isa<CompoundStmt, IfStmt, ForStmt, WhileStmt, DoStmt, AttributedStmt>(Code))
      for (const Stmt *Part : partsOf(Code))
        llvm::append_range(Found, outermostIn(*Part));
    return Found;
  }

  /// The same, with each loop that holds others replaced by them.
  std::vector<const ParallelLoop *> oneDeeper(const std::vector<const ParallelLoop *> &Outer) {
    std::vector<const ParallelLoop *> Found;
    for (const ParallelLoop *Each : Outer) {
      const std::vector<const ParallelLoop *> Inner = outermostIn(*Each->Head.Loop->getBody());
      llvm::append_range(Found, Inner.empty() ? std::vector{Each} : Inner);
    }
    return Found;
  }

private:
  const KernelCode &Kernel;
  std::deque<ParallelLoop> Loops;
};

struct Option {
  const SplitPlan *Plan;
  bool IsInner;
  TeamShape Shape;
  double Gain;
};

void addOptions(const KernelCode &Kernel, const SplitPlan &Plan, bool IsInner,
                std::vector<Option> &Into) {
  const GainModel Model(Kernel, Plan);
  const bool HasSpareAxis = !usesRows(Kernel);
  // Further rows would each stage all of shared memory again.
  const bool HasColumns = HasSpareAxis && teamsMeetTogether(Kernel, Plan) &&
                          workOf(Kernel).size() == Kernel.body().size();
  const unsigned MostThreads = mostThreadsOf(Kernel);
  for (const TeamShape &Shape : Shapes)
    if ((Shape.Kind != TeamShape::Block || HasSpareAxis) &&
        (Shape.Kind != TeamShape::Column || HasColumns) &&
        Shape.Members * std::max(Shape.Columns, 1U) <= MostThreads)
      Into.push_back({&Plan, IsInner, Shape, Model.gainOf(Shape)});
}

void offer(const KernelCode &Kernel, const Option &Chosen, Offers &Out) {
  const TeamShape &Shape = Chosen.Shape;
  constexpr std::array Keys{"lanes", "block", "rows"};
  constexpr std::array Teams{"{} neighbouring lanes", "a block of {} threads",
                             "{} rows of a block"};
  Out.add(fmt::format("{}={}{}", Keys[Shape.Kind], Shape.Members, Chosen.IsInner ? " inner" : ""),
          [&](Draft &Edit) {
            writeSplit(Kernel, *Chosen.Plan, Shape, Edit);
            std::vector<std::string> Lines;
            for (const ParallelLoop *Each : Chosen.Plan->loops())
              Lines.push_back(std::to_string(Kernel.lineOf(*Each->Head.Loop)));
            Edit.advise(fmt::format("split each thread's loop{0} at line{0} {1} over {2}",
                                    Lines.size() > 1 ? "s" : "", llvm::join(Lines, ", "),
                                    fmt::format(fmt::runtime(Teams[Shape.Kind]), Shape.Members)));
            Edit.promise(Chosen.Gain);
          });
}

} // namespace

void splitLoops(const KernelCode &Kernel, Offers &Out) {
  LoopFinder Finder(Kernel);
  std::vector<const ParallelLoop *> Outer;
  for (const Stmt *Each : workOf(Kernel))
    llvm::append_range(Outer, Finder.outermostIn(*Each));
  if (Outer.empty() && !Finder.FirstRefusal.empty())
    throw Refusal(Finder.FirstRefusal);
  if (Outer.empty())
    return;
  const Effects Done = effectsOf(Kernel, Kernel.body());
  if (cooperatesInWork(Kernel))
    throw Refusal(Done.Opaque.empty() ? "its threads already work together"
                                      : fmt::format("line {} must not run more often than it does",
                                                    Kernel.lineOf(*Done.Opaque.front())));
  std::deque<SplitPlan> Plans{planOf(Kernel, Outer)};
  if (const std::vector<const ParallelLoop *> Inner = Finder.oneDeeper(Outer); Inner != Outer) {
    try {
      Plans.push_back(planOf(Kernel, Inner));
    } catch (const Refusal &) {
      // The outer loops are still offered.
    }
  }
  std::vector<Option> Options;
  for (const SplitPlan &Plan : Plans)
    addOptions(Kernel, Plan, &Plan != &Plans.front(), Options);
  std::ranges::stable_sort(Options, std::greater(), &Option::Gain);
  std::map<TeamShape::Form, size_t> Offered;
  for (const Option &Each : Options) {
    // Columns that do not suit the kernel must not crowd out the other kinds.
    const bool IsStopgap =
        Each.Shape.Kind == TeamShape::Column && Options[0].Shape.Kind != TeamShape::Column;
    if (Each.Gain >= LeastGain && Out.All.size() < MostOffers &&
        ++Offered[Each.Shape.Kind] <= (IsStopgap ? 1 : MostOfOneKind))
      offer(Kernel, Each, Out);
  }
}

} // namespace gpuopt::transform
