#include "engine/WholeProgram.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace gpuopt {
namespace {

/// A cost gets advice only if it takes this share of the time after start-up, and this long.
constexpr double LeastShare = 0.2;
constexpr double LeastUs = 1000;
/// In a shorter wait, the recorder's own work on the host could be the cause.
constexpr double LeastHostUs = 500'000;
/// Fewer launches or copies than this are not worth restructuring a program for.
constexpr uint64_t Many = 100;
/// Below this a copy's fixed cost of some microseconds outweighs its bytes, on PCIe 4 or 5.
constexpr uint64_t SmallCopyBytes = 64 << 10;

void addCopies(std::vector<CopyTotal> &Into, const std::vector<CopyTotal> &More) {
  for (const CopyTotal &Each : More) {
    const auto Same = std::ranges::find_if(Into, [&](const CopyTotal &Old) {
      return Old.Direction == Each.Direction && Old.Pageable == Each.Pageable;
    });
    CopyTotal &Sum = Same != Into.end() ? *Same : Into.emplace_back(Each.Direction, Each.Pageable);
    Sum.Count += Each.Count;
    Sum.Bytes += Each.Bytes;
    Sum.TotalUs += Each.TotalUs;
  }
}

std::optional<ProgramAdvice> adviseOnCopies(const std::vector<CopyTotal> &Copies, bool Pageable) {
  CopyTotal All;
  for (const CopyTotal &Each : Copies) {
    if (Each.Pageable != Pageable)
      continue;
    All.Count += Each.Count;
    All.Bytes += Each.Bytes;
    All.TotalUs += Each.TotalUs;
  }
  if (All.Count == 0)
    return std::nullopt;
  if (All.Count >= Many && All.Bytes / All.Count < SmallCopyBytes)
    return ProgramAdvice{"small-copies",
                         fmt::format("{} copies{} move only {} bytes each, on average", All.Count,
                                     Pageable ? " of pageable memory" : "", All.Bytes / All.Count),
                         "gather them into fewer, larger copies, or keep the data on the GPU"};
  const std::string Moved =
      fmt::format("{:.1f} MB at {:.1f} GB/s", All.Bytes / 1e6, All.Bytes / All.TotalUs / 1e3);
  if (Pageable)
    return ProgramAdvice{"pageable-copies", "copies of pageable host memory move " + Moved,
                         "allocate the host buffers with cudaMallocHost, or pin them with "
                         "cudaHostRegister. The copies are then faster, and can overlap kernels"};
  return ProgramAdvice{"exposed-copies", "copies move " + Moved + ", mostly with no kernel running",
                       "copy less, or overlap copies and kernels: split the work into chunks, and "
                       "use cudaMemcpyAsync on two or more streams"};
}

double startUpUs(const Occupation &Parts) { return Parts.LongGapUs - Parts.SteadyGapUs; }

std::vector<ProgramAdvice> adviceFor(const Occupation &Parts,
                                     const std::vector<CopyTotal> &Copies) {
  std::vector<ProgramAdvice> All;
  const auto Consider = [&](double Us, std::optional<ProgramAdvice> Advice) {
    if (!Advice || Us < LeastUs || Us < LeastShare * (Parts.spanUs() - startUpUs(Parts)))
      return;
    Advice->Share = Us / Parts.spanUs();
    All.push_back(std::move(*Advice));
  };
  if (Parts.ShortGaps >= Many)
    Consider(Parts.ShortGapUs,
             ProgramAdvice{
                 "launch-bound",
                 fmt::format("the GPU waits {} times for its next launch or copy, for {:.1f} us on "
                             "average. Recording adds about 2 us to each",
                             Parts.ShortGaps, Parts.ShortGapUs / Parts.ShortGaps),
                 "fuse short kernels, put the repeated launches in a CUDA graph, and do not "
                 "synchronise between them"});
  Consider(Parts.PageableCopyUs, adviseOnCopies(Copies, true));
  Consider(Parts.OtherCopyUs, adviseOnCopies(Copies, false));
  if (Parts.SteadyGapUs >= LeastHostUs)
    Consider(
        Parts.SteadyGapUs,
        ProgramAdvice{"host-bound",
                      fmt::format("after start-up, the GPU waits {} times for the host, for "
                                  "{:.3g} ms on average",
                                  Parts.SteadyGaps, Parts.SteadyGapUs / Parts.SteadyGaps / 1e3),
                      "profile what the host does between launches: faster kernels cannot "
                      "shorten this part"});
  std::ranges::stable_sort(All, std::greater{}, &ProgramAdvice::Share);
  return All;
}

RankReport rankOf(const ProcessRecord &Process) {
  RankReport Rank{.Rank = Process.Rank,
                  .Host = Process.Host,
                  .CopyUs = Process.CopyUs,
                  .SpanUs = Process.SpanUs};
  for (const KernelRecord &Kernel : Process.Kernels) {
    Rank.Launches += Kernel.Launches;
    Rank.KernelUs += totalUs(Kernel);
  }
  if (!Process.Kernels.empty())
    Rank.Gpu = std::ranges::max_element(Process.Kernels, {}, totalUs)->Gpu.Uuid;
  return Rank;
}

std::optional<double> largestOverMean(const std::vector<double> &TimesUs) {
  const double Sum = std::accumulate(TimesUs.begin(), TimesUs.end(), 0.0);
  if (TimesUs.size() < 2 || Sum <= 0)
    return std::nullopt;
  return std::ranges::max(TimesUs) * TimesUs.size() / Sum;
}

} // namespace

double totalUs(const KernelRecord &Kernel) {
  double Total = 0;
  for (const ShapeTimes &Shape : Kernel.Shapes)
    Total += Shape.TotalUs;
  return Total;
}

ProgramReport describeProgram(const std::vector<ProcessRecord> &Processes) {
  ProgramReport Program{.Command = Processes.at(0).Command};
  Occupation Parts;
  std::vector<double> RanksUs;
  for (const ProcessRecord &Process : Processes) {
    const RankReport &Rank = Program.Ranks.emplace_back(rankOf(Process));
    RanksUs.push_back(Rank.KernelUs);
    Program.KernelUs += Rank.KernelUs;
    Program.CopyUs += Rank.CopyUs;
    Parts += Process.Parts;
    addCopies(Program.Copies, Process.Copies);
  }
  std::ranges::stable_sort(Program.Copies, std::greater{}, &CopyTotal::TotalUs);
  std::ranges::stable_sort(Program.Ranks, {}, &RankReport::Rank);
  if (Processes.size() == 1)
    Program.Ranks.clear();
  Program.Imbalance = largestOverMean(RanksUs);
  if (const double SpanUs = Parts.spanUs(); SpanUs > 0) {
    Program.SpanUs = SpanUs;
    Program.Shares = {Parts.KernelUs / SpanUs, (Parts.PageableCopyUs + Parts.OtherCopyUs) / SpanUs,
                      (Parts.ShortGapUs + Parts.LongGapUs) / SpanUs};
    if (startUpUs(Parts) >= LeastUs)
      Program.StartUpUs = startUpUs(Parts);
    Program.Advice = adviceFor(Parts, Program.Copies);
  }
  return Program;
}

std::optional<double> imbalanceOf(const std::vector<ProcessRecord> &Processes,
                                  const std::string &Symbol) {
  std::vector<double> TimesUs;
  for (const ProcessRecord &Process : Processes) {
    double &Total = TimesUs.emplace_back();
    for (const KernelRecord &Kernel : Process.Kernels)
      Total += Kernel.Symbol == Symbol ? totalUs(Kernel) : 0;
  }
  return largestOverMean(TimesUs);
}

} // namespace gpuopt
