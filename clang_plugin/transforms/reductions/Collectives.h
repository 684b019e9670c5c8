/// The device code with which threads combine their values.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/reductions/Folds.h"

namespace gpuopt::transform {

constexpr unsigned WarpLanes = 32;

/// As "sum" or "maximum".
std::string nounOf(FoldKind Kind);
/// As `total += value;`.
std::string foldText(FoldKind Kind, const std::string &Into, const std::string &Value);
/// The value that changes nothing. Type matters only for a maximum or a minimum.
std::string identityText(const KernelCode &Kernel, Draft &Edit, FoldKind Kind, QualType Type);
/// True for the integers and reals that a shuffle can move.
bool canShuffle(QualType Type);
/// The type of an element or a variable as the code spells it, so `T` in a template.
std::string valueTypeText(const KernelCode &Kernel, const Expr &Value);
/// The lanes of the calling thread's group, where each Lanes neighbours along x are one.
std::string laneMaskText(const std::string &Lanes);

/// Each declares a helper and returns its name. All who call the helper together get the result.
/// `name<Lanes>(value)`, over groups of neighbouring lanes in a block of whole warps along x.
std::string needLaneFold(const KernelCode &Kernel, Draft &Edit, FoldKind Kind);
/// `name<Columns, Rows>(value)`, over the threads of a block that share threadIdx.x.
std::string needColumnFold(const KernelCode &Kernel, Draft &Edit, FoldKind Kind);
/// `name(value)`, over a block of any shape.
std::string needBlockFold(const KernelCode &Kernel, Draft &Edit, FoldKind Kind);

} // namespace gpuopt::transform
