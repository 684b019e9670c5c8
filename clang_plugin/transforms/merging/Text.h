/// Spells types and values away from the place where the source has them.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform::merging {

using Variables = std::set<const VarDecl *>;

/// As it can be written anywhere in the kernel, so `T *` in a template, without an outer const.
std::optional<std::string> typeNameOf(const KernelCode &Kernel, QualType Type);
/// The template parameter of the kernel that Type stands for, or null.
const NamedDecl *templateParameterOf(const KernelCode &Kernel, QualType Type);

/// The node above Value, past implicit casts.
const Stmt *userOf(const KernelCode &Kernel, const Expr &Value);
/// Product, as "a * b", in parentheses if it needs them to take the place of Old.
std::string productAt(const KernelCode &Kernel, const Expr &Old, const std::string &Product);
/// Each place in the kernel's own text that reads Register.
std::vector<const Expr *> readsOf(const KernelCode &Kernel, Builtin Register);

/// Has Text spell `x += y` as `x = Old + y`.
void spellUpdate(const KernelCode &Kernel, Copy &Text, const CompoundAssignOperator &Update,
                 const std::string &Old);
/// Has Text spell each of Inlined, which must have one value, as that value within Code.
void inlineVariables(const KernelCode &Kernel, Copy &Text, const Stmt &Code,
                     const Variables &Inlined);

/// Those that Code names, in a `sizeof` too, except within Skipped.
Variables variablesIn(const Stmt &Code, const std::set<const Stmt *> &Skipped = {});
/// The kernel's variables whose name hides another or is hidden, so that text with it cannot move.
Variables shadowedVariables(const KernelCode &Kernel);
/// True if the kernel only ever uses Variable in `for` loops that start by setting it.
bool isOnlyCounter(const KernelCode &Kernel, const VarDecl &Variable);
/// The innermost such loop round Part, or null.
const ForStmt *loopThatSets(const KernelCode &Kernel, const Stmt &Part, const VarDecl &Variable);

/// True if Code reads no memory and changes nothing.
bool isPure(const KernelCode &Kernel, const Stmt &Code);
/// True if it divides by a run-time value, calls a function or computes with floats.
bool isCostly(const KernelCode &Kernel, const Expr &Value);

bool hasIdentifier(StringRef Text, StringRef Name);
/// The lines that Bytes has under an #if, and its other directives, apart from pragmas.
std::string conditionalTextOf(const Survey &Code, const Span &Bytes);
/// Words for Draft::freshName, as "loaded cells" for the Name "grid.cells".
std::string wordsFor(const std::string &Prefix, StringRef Name);

} // namespace gpuopt::transform::merging
