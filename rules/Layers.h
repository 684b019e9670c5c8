/// Fits the rules to a kernel of Kokkos, RAJA or Thrust, of which the user writes only the body.
#pragma once

#include "rules/Rules.h"

namespace gpuopt {

/// True if a block of this layer's kernel is one thread wide, so that a warp's lanes differ in
/// threadIdx.y. Kokkos launches so.
bool hasLanesAlongY(const Facts &Known, const Dim3 &Block);

/// The same kernel with x and y exchanged within a block, since the rules take lanes to lie along
/// x.
Facts withLanesAlongX(Facts Known, const Dim3 &Block);
Evidence withLanesAlongX(Evidence Measured);

/// The blocks that the layer chooses by default. Empty for another kernel, or if it is not known.
std::vector<Dim3> blocksOfLayer(const Facts &Known);

/// Drops what lies in the library's own code, and says the rest in the library's terms. Leaves
/// another kernel's diagnoses alone.
void fitToLayer(const Facts &Known, std::vector<Diagnosis> &All);

} // namespace gpuopt
