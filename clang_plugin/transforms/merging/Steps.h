/// A kernel's statements as a tree that can be cut up and written out again, comments included.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/merging/Text.h"

namespace gpuopt::transform::merging {

struct Step {
  enum Form : uint8_t {
    Simple, ///< Never taken apart.
    Branch,
    Loop,
    Block,
    MadeUp, ///< Has Text in place of Code.
    Run,    ///< Its Body is done for one item after the other.
  };
  /// How the items go through it.
  enum Treatment : uint8_t {
    Once,    ///< It is the same for all of them.
    Hoisted, ///< It only declares, so it may move up past other steps.
    PerItem,
    Recomputed, ///< It sets an index so cheaply that each run which needs the index repeats it.
    Opened,     ///< They share its head, and go through its parts together.
  };

  Form Kind = Simple;
  Treatment How = Once;
  const Stmt *Code = nullptr; ///< With its pragma.
  /// The variable that it declares with a value. Code may declare others too.
  const VarDecl *Declared = nullptr;
  std::string Text;
  std::string Above, Beside; ///< Comments and blank lines.
  std::vector<Step> Body, Else;

  Effects Does;             ///< With its parts, like Uses and Sets.
  Variables Uses;           ///< All that it reads, writes or declares.
  Variables Sets;           ///< A shared array that it stores to counts too.
  bool Leaves = false;      ///< It is made up, and skips the rest of its run for some items.
  bool IsMasked = false;    ///< It is an opened branch that the items need not agree on.
  bool IsStaggered = false; ///< It is an opened loop that starts elsewhere for each item.

  const IfStmt &branch() const { return *cast<IfStmt>(Code); }
  bool exits() const { return Leaves || !Does.Returns.empty() || !Does.Jumps.empty(); }
  /// The variable to which it gives its only value, and that value.
  std::pair<const VarDecl *, const Expr *> definition(const KernelCode &Kernel) const;
};

/// A step for a part of a statement, such as a condition, that has only its effects filled in.
Step footprintOf(const KernelCode &Kernel, const Stmt &Code);
/// Of a block's statements, or of a lone one.
std::vector<Step> stepsOf(const KernelCode &Kernel, const Stmt &Body);

/// The text of a step that has Declared, as a declaration of that variable alone.
std::string declarationText(const KernelCode &Kernel, const Copy &Text, const Step &Declaration);
/// What Variable is initialised with, as it is written. Null if that is nothing, or a constructor's
/// list of arguments.
const Expr *writtenValueOf(const VarDecl &Variable);

} // namespace gpuopt::transform::merging
