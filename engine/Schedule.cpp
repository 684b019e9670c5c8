#include "engine/Schedule.h"

#include "engine/WholeProgram.h"
#include "support/Layers.h"
#include "support/Symbols.h"

#include <cmath>
#include <numeric>

namespace gpuopt {
namespace {

/// One round of compiling and timing takes about this long. The hottest kernel always gets it.
constexpr Seconds LeastSearch{4};
/// The same for a file that includes Kokkos, RAJA or Thrust, which takes seconds to compile.
constexpr Seconds LeastSearchInLayer{12};

/// The instances of a template share its text. Those of a kernel that runs a lambda do not.
std::string textOf(const KernelRecord &Kernel) {
  const std::string Name = displayName(Kernel.Symbol);
  const bool RunsLambda = layerOf(Kernel.Symbol) || Name.find("lambda") != std::string::npos ||
                          Name.find("_wrapper_t") != std::string::npos;
  return (RunsLambda ? Name : Name.substr(0, Name.find('<'))) + " in " +
         Kernel.Module.value_or("").string();
}

} // namespace

Schedule::Schedule(const std::vector<KernelRecord> &Kernels, const AnalysisOptions &Options,
                   double AllKernelsUs)
    : Options(Options), End(Deadline::in(Seconds(Options.BudgetSeconds))) {
  for (const KernelRecord &Each : Kernels) {
    Shares.push_back(AllKernelsUs > 0 ? totalUs(Each) / AllKernelsUs : 1);
    Texts.push_back(textOf(Each));
  }
}

double Schedule::shareOfText(size_t Index) const {
  double Share = 0;
  for (size_t Other = 0; Other < Texts.size(); ++Other)
    Share += Texts[Other] == Texts[Index] ? Shares[Other] : 0;
  return Share;
}

bool Schedule::mayShareText(size_t Index) const { return Searched.contains(Texts[Index]); }

std::optional<Note> Schedule::reasonToSkip(size_t Index) const {
  if (Index == 0)
    return std::nullopt;
  if (Options.Tuning && mayShareText(Index))
    return Note{"same-text", "a hotter instance of its template was searched in its place"};
  if (Options.Tuning && shareOfText(Index) < LeastProgramGain - 1)
    return Note{"too-small", "it takes under 1% of the time, so tune leaves it alone"};
  if (End.plus(Options.Tuning ? -LeastSearch / 4 : Seconds(0)).hasPassed())
    return Note{"out-of-time", "hotter kernels used up the analysis's time. Raise --budget, or "
                               "choose this kernel with -k."};
  return std::nullopt;
}

Effort Schedule::effortFor(size_t Index, const KernelReport &Report) {
  const double Selected = std::accumulate(Shares.begin(), Shares.end(), 0.0);
  const bool IsHot = Index < Options.SearchedKernels;
  Seconds Slice = End.left();
  if (Options.Tuning) {
    // A kernel with twice the time gets only 1.6 times the search, since the first rounds find
    // most.
    const auto Weight = [&](size_t Which) { return std::pow(shareOfText(Which), 0.7); };
    std::map<std::string, double> Waiting;
    for (size_t Other = Index; Other < Texts.size(); ++Other)
      if (!mayShareText(Other) && shareOfText(Other) >= LeastProgramGain - 1)
        Waiting[Texts[Other]] = Weight(Other);
    double All = 0;
    for (const auto &[Text, Own] : Waiting)
      All += Own;
    const Seconds Least = layerOf(Report.Symbol) ? LeastSearchInLayer : LeastSearch;
    Slice = std::min(Slice, std::max(All > 0 ? Slice * Weight(Index) / All : Slice, Least));
    if (!Report.File.empty())
      Searched.insert(Texts[Index]);
  }
  const Seconds Length = std::max(Slice, Index == 0 ? LeastSearch : LeastSearch / 2);
  return {.SearchLaunches = IsHot || Options.Tuning,
          .Thorough = Options.Tuning
                          ? Index == 0 || Slice > 2 * LeastSearch
                          : IsHot || 100 * Shares[Index] >= Options.MinSharePercent * Selected,
          .SearchUntil = Deadline::in(Length),
          .FirstResultBy = Deadline::in(std::max(Length, End.left())),
          .TextShare = shareOfText(Index)};
}

} // namespace gpuopt
