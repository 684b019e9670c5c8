/// Finds the integer arguments that decide a kernel's loops, branches, divisions and strides.
#pragma once

#include "clang_plugin/transforms/kit/KernelCode.h"

namespace gpuopt::transform::serial {

/// What the compiler could do better if it knew an integer.
struct Roles {
  bool BoundsLoop = false;
  bool PicksBranch = false; ///< The same for all threads.
  bool Divides = false;
  bool Strides = false;
};

class Steering {
public:
  explicit Steering(const KernelCode &Kernel);

  /// By the name of a KernelArgument, or of a block's size as "blockDim.x".
  const std::map<std::string, Roles> &roles() const { return Found; }
  /// The names of those that Value is computed from, other than through memory.
  std::set<std::string> argumentsIn(const Stmt &Value) const;
  /// The name of the parameter, or of the member of one, that Value is. Empty for anything else.
  std::string pathOf(const Expr &Value) const;
  /// True if constants, Known and the counters of loops round it decide Value.
  bool followsFrom(const Stmt &Value, const std::set<std::string> &Known, unsigned Depth = 0) const;

private:
  bool spread();
  void note(const Stmt *Value, bool Roles::*Role);

  const KernelCode &Kernel;
  /// The parameters of helpers that stand for a struct argument, or a part of one.
  std::map<const VarDecl *, std::string> Paths;
  std::multimap<const VarDecl *, const Expr *> Values; ///< All that each variable is given.
  std::map<const VarDecl *, std::set<std::string>> Reached;
  std::map<std::string, Roles> Found;
};

} // namespace gpuopt::transform::serial
