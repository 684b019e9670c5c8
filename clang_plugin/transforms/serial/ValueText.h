/// Writes a value, its type and a name for it at another place than its own.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/Spelling.h"

namespace gpuopt::transform::serial {

/// Value as Changes would copy it, with each variable for which DefinitionOf is not null written
/// out.
std::string textWithDefinitions(const KernelCode &Kernel, const Expr &Value, const Copy &Changes,
                                llvm::function_ref<const Expr *(const DeclRefExpr &)> DefinitionOf);
/// True if both are written alike, with the same variables.
bool areWrittenAlike(const KernelCode &Kernel, const Expr &First, const Expr &Second);
/// The type of a value or an element as the code spells it, so `T` in a template.
std::string valueTypeTextOf(const KernelCode &Kernel, const Expr &Value);
/// The name of the pointer, member or array that an access goes through.
std::string bufferNameOf(const MemoryAccess &Access);

} // namespace gpuopt::transform::serial
