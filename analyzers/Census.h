/// Plans the two launches of a counted twin, and turns the buffers that they fill into a Census.
#pragma once

#include "model/Evidence.h"
#include "model/Probe.h"
#include "model/Twin.h"

namespace gpuopt {

/// A HookedAccess of more bytes is a copy by the copy engine, which is counted but not traced.
constexpr unsigned WidestLaneBytes = 32;

struct ProbePlan {
  probe::Header Layout{};
  uint64_t Bytes = 0;
  std::string Start; ///< The first bytes of the buffer. The rest are zero.
};

class CensusTaker {
public:
  /// ReachableBytes bounds the memory that the kernel can touch.
  CensusTaker(ProbeLegend Legend, const LaunchShape &Launch, uint64_t ReachableBytes);

  /// The first launch counts how often each stretch runs, and marks the sectors used.
  const ProbePlan &countingPlan() const { return Counting; }
  void readCounts(std::string_view Buffer);

  /// The second traces an even sample of each access. Its pace comes from the counts.
  const ProbePlan &tracingPlan() const { return Tracing; }
  Census readTrace(std::string_view Buffer) const;

private:
  void readTallies(std::string_view Buffer);
  void readMaps(std::string_view Buffer);
  void planTrace();

  ProbeLegend Legend;
  uint64_t Blocks;
  uint64_t ReachableBytes;
  uint64_t Slots = 0;
  ProbePlan Counting;
  ProbePlan Tracing;
  std::vector<probe::Tally> Totals; ///< Of each stretch, over the sampled blocks.
  double Scale = 1;                 ///< From the sampled blocks to all.
  Census Counted;
};

} // namespace gpuopt
