#include "runtime/replay/Diagnosis.h"

#include "runtime/replay/kernels/Elements.h"

#include <fmt/core.h>

#include <cmath>

namespace gpuopt::replay {
namespace {

struct NamedPlace {
  std::string Name;
  uint64_t Offset = 0; ///< In its region.
};

/// The buffer that starts last before Offset. Several may share one allocation.
NamedPlace bufferAt(const Region &Memory, uint64_t Offset, const LoadRequest &Load) {
  std::optional<NamedPlace> Best;
  for (const auto &[Name, Address] : Load.Names)
    if (const uint64_t From = Address - Memory.Address;
        Memory.contains(Address) && From <= Offset && (!Best || From > Best->Offset))
      Best = {Name, From};
  if (Best)
    return *Best;
  return {Memory.Symbol.empty() ? fmt::format("the buffer at {:#x}", Memory.Address)
                                : Memory.Symbol};
}

std::string textOf(uint64_t Bits, kernels::Format Holds) {
  if (!isFloating(Bits, Holds)) {
    const unsigned Unused = 64 - (8 * bytesOf(Holds));
    return bytesOf(Holds) < 4 ? std::to_string(Bits)
                              : std::to_string(static_cast<int64_t>(Bits << Unused) >> Unused);
  }
  const double Value = valueOf(Bits, Holds.Type);
  return Holds.Type == kernels::Element::Double ? fmt::format("{}", Value)
                                                : fmt::format("{}", static_cast<float>(Value));
}

const char *causeOf(const OutputProfile &Output, const Symptoms &Seen) {
  const kernels::Format Holds = formatOf(Output.Use);
  const Element &First = Seen.First;
  const auto IsWild = [&](uint64_t Bits) {
    return isFloating(Bits, Holds) && !(std::abs(valueOf(Bits, Holds.Type)) < kernels::LeastMarker);
  };
  if (!Seen.IsOutput)
    return "The edit writes to a buffer that the original leaves as it is.";
  if (First.Found == First.AtStart && Seen.MaxError > 1e-2)
    return "The edit leaves elements unwritten, as when a tail is dropped or the grid is too "
           "small.";
  if (First.Expected == First.AtStart)
    return "The edit writes elements that the original leaves alone, as when a guard is missing.";
  if (IsWild(First.Found) && !IsWild(First.Expected))
    return "The edit uses memory that it has not set or that lies outside a buffer, or a function "
           "outside its range.";
  if (Seen.IsExact && Seen.MaxError < 1e-5)
    return "The edit rounds differently, as when sums are reordered or other products are fused.";
  if (Seen.Varies)
    return "The edit's results change from run to run: it has a race, or uses memory that it has "
           "not set.";
  if (Seen.MaxError < 1e-2)
    return "The edit computes less exactly than rounding explains, or leaves small terms out.";
  if (10 * Seen.Differing < Output.Written)
    return "Few elements are wrong, as when an edge, a tail or a special value is mishandled.";
  return "The edit computes something else: look at its indices, loop bounds and launch.";
}

} // namespace

Mismatch mismatchOf(const Region &Memory, const OutputProfile &Output, const Symptoms &Seen,
                    const LoadRequest &Load) {
  const kernels::Format Holds = formatOf(Output.Use);
  const NamedPlace Buffer = bufferAt(Memory, Seen.First.Offset, Load);
  return {.Buffer = Buffer.Name,
          .Differing = Seen.Differing,
          .Elements = Seen.Bytes / bytesOf(Holds),
          .FirstIndex = (Seen.First.Offset - Buffer.Offset) / bytesOf(Holds),
          .Expected = textOf(Seen.First.Expected, Holds),
          .Found = textOf(Seen.First.Found, Holds),
          .LikelyCause = causeOf(Output, Seen)};
}

Mismatch strayWriteOf(const Region &Memory, const BufferUse &Use, uint64_t Bytes, int64_t First,
                      uint64_t Differing, const LoadRequest &Load) {
  const unsigned ElementBytes = bytesOf(formatOf(Use));
  const uint64_t Offset = std::max<int64_t>(First, 0);
  const NamedPlace Buffer = bufferAt(Memory, Offset, Load);
  return {.Buffer = Buffer.Name,
          .Differing = std::max<uint64_t>(1, 4 * Differing / ElementBytes),
          .Elements = Bytes / ElementBytes,
          .FirstIndex = (Offset - Buffer.Offset) / ElementBytes,
          .Expected = "untouched",
          .Found = "written",
          .LikelyCause = First < 0 ? fmt::format("The edit writes out of bounds, {} bytes before "
                                                 "the start of the buffer.",
                                                 -First)
                                   : "The edit writes out of bounds, past the end of the buffer."};
}

} // namespace gpuopt::replay
