#include "rules/LikelyCost.h"
#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gpuopt {
namespace {

using Accesses = std::vector<const Access *>;

/// In elements. A padding that shares no factor with the 32 banks is found within this.
constexpr unsigned MostPadding = 8;
/// A padding is enough if it saves this share of what the best one does, since each further element
/// costs shared memory.
constexpr double MostOfTheGain = 0.7;
/// Half the banks. Padding a shorter row would waste much of the array.
constexpr unsigned ShortRowBytes = 64;
/// 32 lanes that pick banks at random take 3.5 wavefronts on average, so more is no accident.
constexpr double BeyondChance = 4;

/// A conflict takes at least twice the wavefronts, so this mean needs one in 40% of the accesses.
bool conflicts(const AccessCost &Cost) { return Cost.Actual >= 1.4 * Cost.Ideal; }

/// All the accesses to one array, with which a new layout is scored before it is timed.
class SharedArray {
public:
  SharedArray(const KernelView &Kernel, const Access &Worst) : Worst(Worst) {
    for (const Access *At : Kernel.accesses(Space::Shared)) {
      if (At->Target != Worst.Target)
        continue;
      UnitBytes = std::max(UnitBytes, At->Bytes);
      const std::vector<WarpAccess> Samples = Kernel.samplesOf(*At);
      for (const WarpAccess &Sample : Samples)
        Weighted.emplace_back(Sample, Kernel.weightOf(*At) / static_cast<double>(Samples.size()));
      Predictable &= At != &Worst || !Samples.empty();
    }
  }

  /// The least padding that gives most of what any would. Absent if none helps.
  std::optional<Relayout> padded(uint64_t RowBytes, Relayout::Change How) const {
    Relayout Layout{.Access = Worst.Id, .How = How, .RowBytes = RowBytes, .UnitBytes = UnitBytes};
    if (!Predictable)
      return How == Relayout::Change::Pad ? std::optional(Layout) : std::nullopt;
    std::array<double, MostPadding + 1> Saved{};
    for (unsigned Units = 1; Units <= MostPadding; ++Units)
      Saved[Units] = savedBy([&](uint64_t At) { return At + At / RowBytes * Units * UnitBytes; });
    const double Most = std::ranges::max(Saved);
    if (Most <= 0)
      return std::nullopt;
    Layout.UnitBytes *=
        std::ranges::find_if(Saved, [&](double S) { return S >= MostOfTheGain * Most; }) -
        Saved.begin();
    return Layout;
  }

  std::optional<Relayout> transposed(uint64_t RowBytes, uint64_t Bytes) const {
    const uint64_t Rows = Bytes / RowBytes;
    const unsigned Unit = Worst.Bytes;
    if (!Predictable || Rows == 0 || RowBytes % Unit != 0 ||
        savedBy(
            [&](uint64_t At) { return (At % RowBytes / Unit * Rows + At / RowBytes) * Unit; }) <= 0)
      return std::nullopt;
    return Relayout{Worst.Id, Relayout::Change::Transpose, RowBytes, Unit, Rows};
  }

private:
  double savedBy(const std::function<uint64_t(uint64_t)> &Move) const {
    double Saved = 0;
    for (auto [Sample, Weight] : Weighted) {
      Saved += Weight * wavefrontsOf(Sample).Actual;
      for (std::optional<uint64_t> &Address : Sample.Addresses)
        if (Address)
          Address = Move(static_cast<uint32_t>(*Address));
      Saved -= Weight * wavefrontsOf(Sample).Actual;
    }
    return Saved;
  }

  const Access &Worst;
  std::vector<std::pair<WarpAccess, double>> Weighted;
  unsigned UnitBytes = 4;
  bool Predictable = true;
};

std::vector<Fix> layoutsThatHelp(const KernelView &Kernel, const Access &Worst) {
  if (!Worst.Target)
    return {};
  const Buffer &Array = Kernel.facts().Buffers[*Worst.Target];
  const SharedArray Layouts(Kernel, Worst);
  const std::string Name = Kernel.nameOf(Worst);
  // A stride that grows from turn to turn, as in a tree reduction, marks no rows.
  const bool Steady = std::ranges::all_of(Kernel.loopsAround(Worst), [&](unsigned Loop) {
    return Kernel.stepIn(Worst.Address, Loop).has_value();
  });
  const uint64_t Stride = Steady ? std::abs(Kernel.strideAlong(Worst.Address, 0).value_or(0)) : 0;
  // A short stride is a struct or a small group of values, which is better split than padded.
  const bool IsShort = Stride > Worst.Bytes && Stride < ShortRowBytes;

  std::vector<Fix> Fixes;
  if (IsShort)
    if (const auto Layout =
            Layouts.transposed(Stride, Array.Bytes.value_or(Kernel.launch().DynamicSharedBytes)))
      Fixes.push_back(
          {.Advice = fmt::format("split {0} into {1} arrays, so that element [i * {1} + "
                                 "k] becomes [k * {2} + i]",
                                 Name, Stride / Worst.Bytes, Layout->Rows),
           .Rewrites = {*Layout}});
  for (const uint64_t Row : std::set{Array.RowBytes.value_or(Stride), Stride})
    if (const auto Layout =
            Row > Worst.Bytes ? Layouts.padded(Row, Relayout::Change::Pad) : std::nullopt)
      Fixes.push_back(
          {.Advice = fmt::format("pad each row of {} from {} to {} elements", Name,
                                 Row / Worst.Bytes, (Row + Layout->UnitBytes) / Worst.Bytes),
           .Rewrites = {*Layout},
           .Fallback = !Fixes.empty()});
  const uint64_t Run = std::max<uint64_t>(Stride % LineBytes == 0 ? Stride : 0, LineBytes);
  if (const auto Layout = Layouts.padded(Run, Relayout::Change::Skew))
    Fixes.push_back({.Advice = fmt::format("enlarge {}, and index it as [i + i / {} * {}]", Name,
                                           Run / Worst.Bytes, Layout->UnitBytes / Worst.Bytes),
                     .Rewrites = {*Layout},
                     .Fallback = true});
  return Fixes;
}

/// The layouts in elements, for pad-shared. Where two are of one kind, the first counts.
std::map<std::string, int64_t> figuresOf(const KernelView &Kernel, const Access &Worst,
                                         const std::vector<Fix> &Fixes) {
  std::map<std::string, int64_t> Figures;
  for (const Fix &Each : Fixes) {
    const auto &Layout = std::get<Relayout>(Each.Rewrites.front());
    const uint64_t Row = Layout.RowBytes / Worst.Bytes;
    const uint64_t Gap = Layout.UnitBytes / Worst.Bytes;
    if (Layout.How == Relayout::Change::Transpose)
      Figures.emplace("split_width", Row);
    else if (Layout.RowBytes == Kernel.facts().Buffers[*Worst.Target].RowBytes)
      Figures.emplace("pad_elements", Gap);
    else if (Figures.emplace("skew_run", Row).second)
      Figures.emplace("skew_gap", Gap);
  }
  return Figures;
}

/// True unless another value of an argument, or ptxas merging neighbours, could end the conflict.
bool isCertain(const KernelView &Kernel, const Access &At) {
  const AccessCost Cost = *Kernel.costOf(At);
  const std::optional<AccessCost> Other = Kernel.withOtherGuess().costOf(At);
  if (Cost.Actual < BeyondChance * Cost.Ideal || !Other ||
      Other->Actual < BeyondChance * Other->Ideal || !Kernel.knowsLanesAt(At))
    return false;
  return std::ranges::all_of(Kernel.samplesOf(At), [](WarpAccess Sample) {
    Sample.Bytes = WidestBytes;
    for (std::optional<uint64_t> &Address : Sample.Addresses)
      if (Address)
        *Address -= *Address % WidestBytes;
    return conflicts(wavefrontsOf(Sample));
  });
}

} // namespace

/// Reports shared-memory accesses that take more wavefronts than their bytes need.
std::vector<Diagnosis> findBankConflicts(const KernelView &Kernel) {
  std::map<std::optional<unsigned>, Accesses> ByArray;
  for (const Access *At : Kernel.accesses(Space::Shared))
    if (const std::optional<AccessCost> Cost = Kernel.costOf(*At);
        Cost && conflicts(*Cost) && !At->OfLibrary)
      ByArray[At->Target].push_back(At);

  std::vector<Diagnosis> Diagnoses;
  for (auto &[Array, Group] : ByArray) {
    Finding Found = findingAtWorst(Kernel, Group);
    const Access &Worst = *Group.front();
    const AccessCost Cost = *Kernel.costOf(Worst);
    std::vector<Fix> Fixes = layoutsThatHelp(Kernel, Worst);
    // Indices that come from data collide by chance, whatever the layout.
    const bool ByChance =
        Kernel.samplesOf(Worst).empty() && Cost.Actual < BeyondChance * Cost.Ideal;
    if (Fixes.empty() && ByChance)
      continue;
    Found.Message = fmt::format("each warp {} {} in {} where {} would do: its lanes meet in the "
                                "same banks",
                                verbFor(Worst.Kind), Kernel.nameOf(Worst),
                                counted(Cost.Actual, "wavefront"), amount(Cost.Ideal));
    Found.Certain = isCertain(Kernel, Worst);
    if (Fixes.empty())
      Found.Advice = "let neighbouring lanes use neighbouring words";
    Diagnoses.push_back({std::move(Found), Fixes, ByChance});
    Diagnoses.back().Figures = figuresOf(Kernel, Worst, Fixes);
    if (!Kernel.census())
      Diagnoses.back().Removes = excessOf(Kernel, Group);
    Diagnoses.back().Pictured = Space::Shared;
  }
  return Diagnoses;
}

} // namespace gpuopt
