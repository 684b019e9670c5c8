/// Follows the labels of Kokkos's kernels, so that -k can choose one. Kokkos loads the recorder as
/// a tool if KOKKOS_TOOLS_LIBS names it.
#pragma once

#include <cstdint>
#include <string>

namespace gpuopt::record {

/// Of the parallel_for, parallel_reduce or parallel_scan that this thread is in. Empty if none.
const std::string &currentLabel();

/// Sets the Number by which Kokkos will close it. Neither throws.
void openLabel(const char *Label, uint64_t *Number);
void closeLabel(uint64_t Number);

} // namespace gpuopt::record
