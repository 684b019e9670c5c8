/// What happens in one turn of a loop: in which order, under which conditions, and what stays the
/// same from turn to turn.
#pragma once

#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/serial/Overlaps.h"
#include "clang_plugin/transforms/serial/ValueText.h"

namespace gpuopt::transform::serial {

/// Something between a piece of code and its loop that decides whether the piece runs.
struct Guard {
  const Stmt *Control = nullptr;
  const Expr *Condition = nullptr; ///< Null for an inner loop, a switch or a lambda.
  bool Holds = true;               ///< False on the side of an `else`.

  bool operator==(const Guard &) const = default;
};

class LoopTurn {
public:
  /// Loop is a `for` or a `while`.
  LoopTurn(const KernelCode &Kernel, const Overlaps &Memory, const Stmt &Loop);

  const KernelCode &kernel() const { return Kernel; }
  const Overlaps &memory() const { return Memory; }
  const Stmt &loop() const { return Loop; }
  /// With its pragma.
  const Stmt &statement() const;
  const Stmt &body() const;
  /// These are null if the head has none.
  const Stmt *start() const;
  const Expr *condition() const;
  const Expr *increment() const;
  const Effects &effects() const { return Done; }

  /// True if First has been evaluated when Second is, in a turn that runs both.
  bool precedes(const Stmt &First, const Stmt &Second) const;
  /// The node at whose evaluation it happens: for a store, the assignment.
  const Stmt &momentOf(const MemoryAccess &Access) const;
  /// Outermost first.
  std::vector<Guard> guardsOf(const Stmt &Part) const;
  /// Each break, continue and return that may skip a part of a turn, in inner loops too.
  const std::vector<const Stmt *> &jumps() const { return Jumps; }
  bool followsAJump(const Stmt &Part) const;

  bool changes(const VarDecl &Variable) const;
  /// The places after the loop's start where it is not just read.
  std::vector<const DeclRefExpr *> changesOf(const VarDecl &Variable) const;
  /// What the same turn has given to the variable, if the loop gives it nothing else.
  const Expr *definitionOf(const DeclRefExpr &Mention) const;
  /// True if this one node changes nothing, and reads no memory that the loop writes.
  bool isPure(const Stmt &Node, Assumptions &Needed) const;
  /// True if it is the same in every turn, and can be computed before the loop.
  bool isInvariant(const Stmt &Value, Assumptions &Needed) const;
  /// Value as Changes would copy it, with each variable that has a definition written out.
  std::string standaloneTextOf(const Expr &Value, const Copy &Changes) const;

private:
  void number(const Stmt &Part);

  const KernelCode &Kernel;
  const Overlaps &Memory;
  const Stmt &Loop;
  Effects Done;
  std::vector<const Stmt *> Jumps;
  llvm::DenseMap<const Stmt *, unsigned> Order;
};

/// The `for` and `while` loops that the lead concerns and whose text can be edited, outer first.
std::vector<const Stmt *> editableLoopsOf(const KernelCode &Kernel);

} // namespace gpuopt::transform::serial
