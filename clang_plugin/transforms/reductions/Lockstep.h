/// Runs a few statements for all threads of one block at once, to see what they make of shared
/// arrays. That recognises a reduction by what it computes, however it is spelled.
#pragma once

#include "clang_plugin/transforms/reductions/Folds.h"

#include <bitset>

namespace gpuopt::transform {

/// The shared array of numbers that Variable is, or that it always points to the start of.
const VarDecl *sharedArrayOf(const KernelCode &Kernel, const VarDecl &Variable);
/// True for a statement that only makes the threads of a block, or of a warp, wait.
bool isBarrier(const Stmt &Statement);

class Lockstep {
public:
  using Mask = std::vector<bool>; ///< One for each thread, like Numbers.
  using Numbers = std::vector<int64_t>;

  /// Each thread's element of each array starts as one leaf.
  Lockstep(const KernelCode &Kernel, const Dim3 &Block);

  /// Says that Variable holds the thread's leaf of Array too.
  void mirror(const VarDecl &Variable, const VarDecl &Array);
  /// False if it does anything else than count, wait, and combine elements.
  bool run(const Stmt &Statement);

  /// The arrays that were written, if the first element of each now combines every leaf once.
  std::vector<std::pair<const VarDecl *, FoldKind>> reducedArrays() const;
  /// The array whose whole result the first thread has in Variable. May be null.
  const VarDecl *resultIn(const VarDecl &Variable) const;

  /// Absent unless the thread's index and constants decide it.
  std::optional<Numbers> numbersOf(const Expr &Value) const;
  /// The threads that the conditions round Place do not rule out.
  Mask threadsAt(const Stmt &Place) const;
  bool isForFirstThread(const Stmt &Place) const;

private:
  /// A combination of different leaves of one array. Array is null for any other value.
  struct Partial {
    const VarDecl *Array = nullptr;
    std::bitset<1024> Leaves;
  };
  using Partials = std::vector<Partial>;
  struct Unknown {};

  Numbers count(const Expr &Value) const;
  Numbers countOperation(const Expr &Node) const;
  Mask where(const Expr &Condition, Mask Active, bool Holds = true) const;
  const VarDecl *arrayOf(const Expr &Pointer) const;
  bool isData(const Expr &Value) const;
  Partials &elementsOf(const VarDecl &Array);
  Partials load(const Expr &Value, const Mask &Active);
  Partials combine(FoldKind Kind, const Expr &Left, const Expr &Right, const Mask &Active);
  void store(const Expr &Target, const Partials &Values, const Mask &Active);
  void bind(const VarDecl &Variable, const Expr &Value, const Mask &Active);
  void change(const Expr &Change, const Mask &Active);
  void repeat(const Expr *Condition, const Stmt &Body, const Expr *Step, Mask Active);
  void execute(const Stmt &Code, const Mask &Active);

  const KernelCode &Kernel;
  Dim3 Block;
  size_t Threads;
  unsigned Steps = 0;
  std::map<const VarDecl *, Numbers> Counters;
  std::map<const VarDecl *, Partials> Variables, Arrays;
  std::map<const VarDecl *, const VarDecl *> Pointers;
  std::map<const VarDecl *, FoldKind> Kinds;
  std::vector<const VarDecl *> Written;
};

} // namespace gpuopt::transform
