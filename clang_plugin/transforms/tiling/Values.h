/// Which of a kernel's values any thread could compute anew for any output, and from what.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/tiling/Outline.h"

namespace gpuopt::transform::tiling {

/// The bits of what a value varies with. A tile's columns lie along the lanes of a warp.
enum Variation : uint8_t { WithColumn = 1, WithRow = 2, WithTurn = 4 };
constexpr unsigned variationAlong(unsigned Axis) { return 1U << Axis; }

using Variables = std::set<const VarDecl *>;
using Nodes = std::set<const Stmt *>;

class Values {
public:
  explicit Values(const KernelCode &Kernel);

  /// The edit itself will give these their values.
  void give(const Stmt &Node, unsigned Varies) { GivenNodes[&Node] = Varies; }
  void give(const VarDecl &Variable, unsigned Varies) { Known[&Variable] = {Varies}; }
  /// Notes a declaration, if it can be repeated elsewhere. One that IsUnguarded and the same for
  /// all threads may read memory that the kernel does not write.
  void learn(const Step &Declaration, bool IsUnguarded = false);

  /// Absent if Code has an effect, or reads a variable that cannot be computed anew, or makes more
  /// than so many Loads.
  std::optional<unsigned> variationOf(const Stmt &Code, unsigned Loads = 0) const;
  std::optional<unsigned> variationOf(const VarDecl &Variable) const;
  /// Of a guard.
  std::optional<unsigned> variationOf(const Step &Guard) const;

  /// Adds the variables that Code mentions outside the Skipped nodes, and those that these are
  /// computed from.
  void addNeeds(const Stmt &Code, Variables &Into, const Nodes &Skipped = {}) const;
  void addNeeds(const Step &Each, Variables &Into, const Nodes &Skipped = {}) const;

  /// Visits what is written in Code, but not the given nodes or what is in them.
  void forEachOwn(const Stmt &Code, llvm::function_ref<void(const Stmt &)> Visit,
                  const Nodes &Skipped = {}) const;

  /// By the name of the address.
  bool isWritten(const Address &Place) const {
    return Written.contains(Place.Name) || Written.contains("") || !Place.Root;
  }

private:
  struct Definition {
    unsigned Varies = 0;
    const Expr *Value = nullptr;
  };

  const KernelCode &Kernel;
  std::set<std::string> Written;
  std::map<const Stmt *, unsigned> GivenNodes;
  std::map<const VarDecl *, Definition> Known;
};

/// True if every mention lies in a `for` loop that starts by setting it.
bool isOnlyACounter(const KernelCode &Kernel, const VarDecl &Variable);

/// True if Access moves on by one element when Walk grows by one.
bool isContiguous(const KernelCode &Kernel, const MemoryAccess &Access, const Symbol &Walk);

} // namespace gpuopt::transform::tiling
