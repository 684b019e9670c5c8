/// Finds code that runs for consecutive values of one index, so that several can be taken at once.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/merging/Guards.h"

namespace gpuopt::transform::packing {
using namespace merging;

struct Strip {
  enum Form : uint8_t {
    Threads,    ///< The rest of a kernel, after the line that computes its thread's number.
    SharedLoop, ///< The body of a loop whose turns are dealt out to threads.
    OwnLoop,    ///< The body of a loop that counts by one.
  };
  Form Kind = Threads;
  const VarDecl *Counter = nullptr;
  /// What grows by one with the counter in a polynomial, which may look through the counter.
  Symbol Steps;
  std::optional<CountedLoop> Loop;
  const Stmt *Definition = nullptr;     ///< For Threads: the statement that sets the counter.
  std::vector<const Stmt *> Statements; ///< All of it.
  /// For Threads: the bounds checks, and the statements that are left once they have been passed.
  std::vector<Clause> Guards;
  std::vector<const Stmt *> Work;
  Variables Changed; ///< Declared or written in it.
  Variables Derived; ///< Those of them that have one value, computed from indices alone.
  std::vector<std::string> Assumed;
  bool ReordersSums = false;
  /// A block's loop over a row whose length was seen to be odd, so that most rows start in the
  /// middle of a pack.
  bool IsRagged = false;

  /// True if Value can be spelled ahead of the strip, with Derived put in.
  bool canSpellAhead(const KernelCode &Kernel, const Expr &Value) const;
  /// True if Value depends on the counter.
  bool varies(const KernelCode &Kernel, const Stmt &Value) const;
};

std::optional<Strip> stripOfThreads(const KernelCode &Kernel, const Effects &Whole);
/// Throws Refusal for a loop of the right shape whose turns cannot be regrouped.
std::optional<Strip> stripOfLoop(const KernelCode &Kernel, const Effects &Whole,
                                 const ForStmt &Loop);

} // namespace gpuopt::transform::packing
