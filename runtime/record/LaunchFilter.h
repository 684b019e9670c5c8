/// Chooses launches as ncu's -k, -s, -c and NVTX options do.
#pragma once

#include "runtime/record/Ranges.h"
#include "runtime/record/Settings.h"

#include <functional>

namespace gpuopt::record {

/// "ns::scale" for any instance of the kernel template ns::scale.
std::string qualifiedNameOf(std::string_view Symbol);

class LaunchFilter {
public:
  /// Throws Error for a malformed regular expression or range.
  explicit LaunchFilter(const Settings &Asked);

  bool matches(std::string_view Symbol) const;

  /// Counts one launch of a kernel that matches, and says whether it is selected.
  bool admitNext();

  /// Whether launches are still being skipped, or this thread is outside the chosen ranges.
  bool isWaiting() const { return (Skip != 0 && Seen <= Skip) || !isInRange(); }
  bool hasRanges() const { return !Included.empty() || !Excluded.empty(); }

private:
  bool isInRange() const;

  std::vector<RangePattern> Included, Excluded;
  std::function<bool(const std::string &)> MatchesName;
  std::string InSymbol;
  uint64_t Skip;
  std::optional<uint64_t> Count;
  uint64_t Seen = 0;
};

} // namespace gpuopt::record
