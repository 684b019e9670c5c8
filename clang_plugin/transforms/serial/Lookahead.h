/// Finds the loads of a loop that can be issued some turns before they are used.
#pragma once

#include "clang_plugin/transforms/serial/LoopTurn.h"

namespace gpuopt::transform::serial {

/// A variable that each turn moves by the same amount, as a counter or a pointer.
struct Stepper {
  const VarDecl *Variable = nullptr;
  const Expr *Step = nullptr; ///< In the loop's head, or a statement of its body.
  Polynomial Stride;          ///< A pointer's is in the units in which it is moved.
};

/// One value to load for each turn.
struct Fetch {
  std::vector<const MemoryAccess *> Uses;
  std::vector<Guard> Guards; ///< Under which the first of Uses happens.
  /// One more than that of any fetch that its address or guards need.
  unsigned Round = 0;

  const Expr &node() const { return *Uses.front()->Node; }
};

/// A test that ends the loop, and that can be made ahead.
struct Exit {
  const Expr *Condition = nullptr;
  bool EndsIf = false;
};

class Lookahead {
public:
  /// No load is moved by more turns than this.
  static constexpr unsigned MostTurns = 32;

  /// Finds no fetches in a loop that is not fit.
  Lookahead(const KernelCode &Kernel, const Overlaps &Memory, const Stmt &Loop);

  const LoopTurn Turn;
  std::vector<Stepper> Steppers;
  std::vector<Exit> Exits;
  std::vector<Fetch> Fetches;
  /// It may end on what it loads, so that some values are loaded in vain.
  bool EndsOnData = false;
  Assumptions Assumed;

private:
  void findSteppers();
  void addStepper(const Expr &Step);
  void findExits();
  void addFetch(const MemoryAccess &Load);
  std::optional<std::vector<Guard>> guardsOf(const Expr &Load) const;
  /// How many rounds of fetches Part needs to be computed ahead, for the sake of User.
  std::optional<unsigned> roundsFor(const Stmt &Part, const Stmt &User, Assumptions &Needed) const;
  bool areInStep(const Stmt &First, const Stmt &Second) const;
  /// The offset as of the turn's start, and how far it moves in a turn.
  std::optional<std::pair<Polynomial, Polynomial>> courseOf(const MemoryAccess &Access) const;
  const Stepper *pointerOf(const MemoryAccess &Access) const;
  bool canPass(const MemoryAccess &Load, const MemoryAccess &Store, Assumptions &Needed) const;
  /// The test of a jump that is the only thing under an `if` in the loop's body.
  const Expr *soleTestOf(const Stmt &Jump) const;

  const KernelCode &Kernel;
  std::vector<const Expr *> Tests; ///< The operands of the && in the loop's condition.
};

} // namespace gpuopt::transform::serial
