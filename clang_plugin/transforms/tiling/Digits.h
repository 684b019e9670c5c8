/// Reads a thread's one number as a place in a plane, where the kernel takes it apart by division.
#pragma once

#include "clang_plugin/transforms/kit/Polynomial.h"

namespace gpuopt::transform::tiling {

/// The number is (layer * Rows + row) * Columns + column. Sizes are products of arguments.
struct Digits {
  Polynomial Columns;
  std::optional<Polynomial> Rows; ///< Absent if there is one layer.
  /// Where the kernel computes the column and the row.
  std::array<std::vector<const Expr *>, 2> Places;
  /// Where it computes the layer, divided by a size.
  std::vector<std::pair<const Expr *, Polynomial>> LayerPlaces;
  std::vector<const Expr *> Divisors;

  /// True if Part lies in one of the places.
  bool covers(const Stmt &Part) const;
};

/// Absent unless the kernel computes both a column and a row from Number.
std::optional<Digits> digitsOf(const KernelCode &Kernel, const Polynomial &Number);

/// One of those sizes, as an operand of any operator.
std::string sizeTextOf(const KernelCode &Kernel, const Polynomial &Size);

} // namespace gpuopt::transform::tiling
