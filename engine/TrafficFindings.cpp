#include "engine/TrafficFindings.h"

#include "analyzers/LineCosts.h"
#include "support/Files.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {
namespace {

/// A stream that is only misaligned takes up to 1.25 times its ideal.
constexpr double LeastExcess = 1.5;
/// Of all that the kernel moves in that memory.
constexpr double LeastWaste = 0.05;

struct Memory {
  uint64_t LineTraffic::*Actual, LineTraffic::*Ideal;
  const char *Rule, *Units, *Cause, *Advice;
};

constexpr Memory Memories[] = {
    {&LineTraffic::Sectors, &LineTraffic::IdealSectors, "uncoalesced-access",
     "sectors of global memory", "neighbouring lanes reach addresses that lie apart",
     "let neighbouring threads, or neighbouring elements of a block, follow the array's contiguous "
     "axis"},
    {&LineTraffic::Wavefronts, &LineTraffic::IdealWavefronts, "bank-conflict",
     "wavefronts of shared memory", "lanes of one warp meet in a bank",
     "pad the rows of the shared array, or change the shape of the block"}};

void addFindings(std::vector<LineTraffic> Lines, const Memory &Space, KernelReport &Report) {
  const auto Waste = [&](const LineTraffic &Each) {
    return static_cast<double>(Each.*Space.Actual) - static_cast<double>(Each.*Space.Ideal);
  };
  double Total = 0;
  for (const LineTraffic &Each : Lines)
    Total += Each.*Space.Actual;
  std::ranges::stable_sort(Lines, std::greater{}, Waste);
  for (const LineTraffic &Each : Lines) {
    const double Actual = Each.*Space.Actual, Ideal = Each.*Space.Ideal;
    if (Each.Where.Line == 0 || Ideal == 0 || Actual < LeastExcess * Ideal ||
        Waste(Each) < LeastWaste * Total)
      continue;
    Finding Found{
        .Rule = Space.Rule,
        .Where = Each.Where,
        .Message = fmt::format("by the hardware's count it takes {:.1f} times the {} that its "
                               "bytes need, which wastes {:.0f}% of the kernel's: {}",
                               Actual / Ideal, Space.Units, 100 * Waste(Each) / Total, Space.Cause),
        .Advice = Space.Advice,
        .NoEdit = "gpuopt rewrites only CUDA C++ that it can read"};
    const SourceCost &Cost = costOfLine(Report.Source, Each.Where.File, Each.Where.Line);
    if (Cost.StallShare)
      Found.Stalled = Stall{Cost.File, Cost.Line, *Cost.StallShare, Cost.StallReason};
    Report.Findings.push_back(std::move(Found));
  }
}

} // namespace

void addTraffic(const std::vector<LineTraffic> &Lines, KernelReport &Report) {
  for (const LineTraffic &Each : Lines) {
    if (Each.Where.Line == 0)
      continue;
    SourceCost &Cost = costOfLine(Report.Source, Each.Where.File, Each.Where.Line);
    if (Each.Sectors > 0)
      Cost.GlobalSectors = Each.Sectors;
    if (Each.Wavefronts > 0)
      Cost.SharedWavefronts = Each.Wavefronts;
  }
  for (const Memory &Space : Memories)
    addFindings(Lines, Space, Report);
  const auto Busiest = std::ranges::max_element(
      Lines, {}, [](const LineTraffic &Each) { return Each.Where.Line > 0 ? Each.Sectors : 0; });
  if (!Report.File.empty() || Busiest == Lines.end() || Busiest->Where.Line == 0)
    return;
  Report.File = Busiest->Where.File;
  Report.Line = std::ranges::find(Report.Source, Report.File, &SourceCost::File)->Line;
  if (Path(Report.File).extension() == ".py")
    for (Note &Each : Report.Notes)
      if (Each.Code == "no-source")
        Each.Message = "it is written in Python, so its lines are measured by the hardware, and no "
                       "fix is timed";
}

} // namespace gpuopt
