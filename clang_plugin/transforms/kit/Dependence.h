/// What each value of a kernel is computed from, and so in which threads it is the same.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"

namespace gpuopt::transform {

struct Sources {
  std::set<Builtin> Builtins;
  std::set<const VarDecl *> Variables; ///< Directly or through others, and loop counters too.
  /// It comes from an atomic, a shuffle, opaque code, or memory that the kernel may write through
  /// the same name. So threads with the same indices need not agree on it.
  bool IsUnsteady = false;

  bool has(Builtin Register) const { return Builtins.contains(Register); }
  /// True if all threads that differ only along Axis, in one block, agree on it.
  bool isUniformAlong(unsigned Axis) const {
    return !IsUnsteady && !has({Builtin::ThreadIdx, Axis});
  }
  bool isUniformInBlock() const {
    return isUniformAlong(0) && isUniformAlong(1) && isUniformAlong(2);
  }
  bool isUniformInLaunch() const;
  /// Returns whether that added anything.
  bool add(const Sources &More);
};

/// Ignores the order of statements: a variable depends on all that is ever assigned to it, and on
/// the conditions under which that happens. Threads that have returned do not count.
class Dependence {
public:
  explicit Dependence(const KernelCode &Kernel);

  /// Of an expression, or of all those in a statement. In a helper, parameters depend on what any
  /// call passes.
  Sources of(const Stmt &Code) const;
  Sources of(const VarDecl &Variable) const;
  /// Of the conditions that decide whether, and how often, Code runs within Scope.
  Sources controlOf(const Stmt &Code, const Stmt *Scope = nullptr) const;

private:
  Sources directSourcesOf(const Stmt &Code) const;
  std::vector<const Stmt *> conditionsOf(const Stmt &Code, const Stmt *Scope) const;
  Sources closed(Sources Direct) const;
  void assign(const VarDecl &Variable, const Stmt &Value, const Stmt &Where);

  const KernelCode &Kernel;
  std::set<std::string> WrittenBuffers;
  std::map<const VarDecl *, Sources> Direct;
};

} // namespace gpuopt::transform
