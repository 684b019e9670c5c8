/// Follows a recipe from a unit's bitcode to a twin that can be launched.
#pragma once

#include "model/Twin.h"
#include "support/Files.h"

namespace gpuopt {

/// A sited twin has the counted twin's site numbers, without its hooks.
enum class TwinKind : uint8_t { Timed, Counted, Sited };

/// Writes Stem.ptx and, if ptxas is at hand, Stem.cubin and its report Stem.txt.
BuiltTwin buildTwin(const TwinRecipe &Recipe, TwinKind Kind, const Path &Stem);

/// The facts of the kernel after the recipe's rounds.
Facts factsAfter(const TwinRecipe &Recipe);

} // namespace gpuopt
