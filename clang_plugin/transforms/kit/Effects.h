/// All that a piece of a kernel does, in the helpers that it calls too.
#pragma once

#include "clang_plugin/transforms/kit/Polynomial.h"

namespace gpuopt::transform {

/// To global, shared or constant memory, or to an element of a local array.
struct MemoryAccess {
  enum Form : uint8_t { Load, Store, Update, Atomic };
  Form Kind = Load;
  const Expr *Node = nullptr; ///< The lvalue, or the call of a library's function.
  /// The call in the piece that leads to it. Null if it is written there.
  const Stmt *Via = nullptr;
  Address At;
  QualType Type;

  bool writes() const { return Kind != Load; }
  bool isVolatile() const { return Type.isVolatileQualified(); }
};

/// Each statement listed here is written in the piece: the thing itself, or a call that leads to
/// it.
struct Effects {
  std::vector<MemoryAccess> Accesses;
  std::vector<const Stmt *> Barriers;
  std::vector<const Stmt *> WarpOperations; ///< Shuffles, votes, __syncwarp, lane numbers, mma.
  /// What cannot be followed or reordered: assembly, fences, printf, an indirect call, a goto.
  std::vector<const Stmt *> Opaque;
  std::vector<const ReturnStmt *> Returns; ///< From the piece's own function.
  std::vector<const Stmt *> Jumps;         ///< Each break and continue that leaves the piece.
  std::set<Builtin> Builtins;
  /// Those that it reads elsewhere than in its own text: in a helper, a library or assembly.
  std::set<Builtin> HiddenBuiltins;
  std::set<const VarDecl *> Read, Written; ///< Variables. One that escapes is both.

  bool uses(MemorySpace In) const;
  /// True if a block's threads work together in any way.
  bool cooperates() const;
};

Effects effectsOf(const KernelCode &Kernel, const Stmt &Piece);

/// False only if the two cannot be the same memory: other spaces or arrays, or __restrict__.
bool mayAlias(const Address &First, const Address &Second);
/// True if they are different pointer arguments that did not overlap in the replayed launch. An
/// edit that relies on this must state it as an assumption.
bool wereDisjoint(const KernelCode &Kernel, const Address &First, const Address &Second);

} // namespace gpuopt::transform
