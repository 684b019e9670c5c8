/// The libraries whose own kernels run the user's lambdas and functors.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuopt {

enum class Layer : uint8_t { Kokkos, Raja, Thrust };

/// How their headers' names start in an #include. They are libraries even when found through -I.
constexpr std::array LayerHeaders{"Kokkos_", "KokkosExp_", "RAJA/", "thrust/", "cub/", "cuda/std/"};

/// Absent unless the kernel is one of theirs.
std::optional<Layer> layerOf(std::string_view Symbol);

/// The user's names among a kernel's template arguments: functors, and the functions round lambdas.
std::vector<std::string> callablesIn(std::string_view Symbol);

} // namespace gpuopt
