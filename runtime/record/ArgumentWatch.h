/// Learns which bytes of a kernel's arguments are the same in every launch.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gpuopt::record {

/// Where one parameter lies in the packed arguments.
struct ParameterPlace {
  size_t Offset = 0;
  size_t Bytes = 0;
};

/// What one launch shows that the earlier ones did not.
enum class News : uint8_t {
  Nothing,
  Bytes,  ///< It is the first, or a byte has changed that had not before.
  Scalar, ///< One of those is in a value that had never changed, and that is no address.
};

class ArgumentWatch {
public:
  News observe(std::span<const uint8_t> Arguments, std::span<const ParameterPlace> Parameters);

  /// As layout::KernelEntry holds it.
  const std::string &steadyBytes() const { return Steady; }

private:
  bool changesSteadyScalar(std::span<const uint8_t> Arguments,
                           std::span<const ParameterPlace> Parameters) const;

  std::vector<uint8_t> First;
  std::string Steady;
};

} // namespace gpuopt::record
