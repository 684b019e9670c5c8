#include "runtime/record/ArgumentWatch.h"

#include <algorithm>
#include <cstring>

namespace gpuopt::record {

/// The driver gives out addresses above 4 GB. Sizes lie below, and nearly all doubles above 2^48.
static bool mayBeAddress(std::span<const uint8_t> Bytes) {
  uint64_t Word = 0;
  std::memcpy(&Word, Bytes.data(), Bytes.size());
  return Word >> 32 != 0 && Word >> 48 == 0;
}

bool ArgumentWatch::changesSteadyScalar(std::span<const uint8_t> Arguments,
                                        std::span<const ParameterPlace> Parameters) const {
  for (const auto &[Offset, Bytes] : Parameters) {
    for (size_t At = Offset; At < Offset + Bytes; At += sizeof(uint64_t)) {
      const size_t Count = std::min(sizeof(uint64_t), Offset + Bytes - At);
      const auto Now = Arguments.subspan(At, Count), Then = std::span(First).subspan(At, Count);
      const bool WasSteady = std::string_view(Steady).substr(At, Count).find('0') == Steady.npos;
      if (WasSteady && !std::ranges::equal(Now, Then) && !(mayBeAddress(Now) && mayBeAddress(Then)))
        return true;
    }
  }
  return false;
}

News ArgumentWatch::observe(std::span<const uint8_t> Arguments,
                            std::span<const ParameterPlace> Parameters) {
  if (First.size() != Arguments.size()) {
    First.assign(Arguments.begin(), Arguments.end());
    Steady.assign(First.size(), '1');
    return News::Bytes;
  }
  // Nearly every launch ends here. The low bit of '1' is set, and that of '0' is not.
  uint8_t Changed = 0;
  for (size_t At = 0; At < First.size(); ++At)
    Changed |= Steady[At] & (Arguments[At] != First[At]);
  if (Changed == 0)
    return News::Nothing;
  const bool IsScalar = changesSteadyScalar(Arguments, Parameters);
  for (size_t At = 0; At < First.size(); ++At)
    if (Arguments[At] != First[At])
      Steady[At] = '0';
  return IsScalar ? News::Scalar : News::Bytes;
}

} // namespace gpuopt::record
