/// Writes some of an outline's steps out again, as one phase of a tiled kernel.
#pragma once

#include "clang_plugin/transforms/tiling/Values.h"

namespace gpuopt::transform::tiling {

/// A declaration of Name with the variable's type, without const or a value.
std::string declaratorOf(const KernelCode &Kernel, const VarDecl &Variable,
                         const std::string &Name);
/// As the declaration of the buffer spells it, if that has this type. Throws Refusal if it cannot
/// be written.
std::string elementTypeOf(const KernelCode &Kernel, const MemoryAccess &Access);
/// The words of a buffer's name, for Draft::freshName.
std::string wordsOf(const Address &Place);

/// What all phases of one edit share.
struct PhaseContext {
  const KernelCode &Kernel;
  const Values &Known;
  Copy Text{Kernel};
  /// The values of counters whose loops are gone.
  std::map<const VarDecl *, std::string> Given;
  /// Variables that are declared once for all phases.
  Variables Outer;
  /// A comment is written where its step is first.
  Nodes Commented;
};

/// Lines of code, in which each guard encloses all that follow it.
class Phase {
public:
  explicit Phase(PhaseContext &Shared) : Shared(Shared) {}

  void add(const std::string &Statement) { Lines.push_back({Statement}); }
  /// It goes after the leading declarations, to join the guards there.
  void addFirstGuard(const std::string &Condition);
  void addGuard(const std::string &Condition) { Lines.push_back({Condition, true}); }
  /// With its comments. Instead, if given, stands for its own text.
  void add(const Step &Each, const std::optional<std::string> &Instead = {});
  /// Only if it declares one of those that are Needed.
  void addIfNeeded(const Step &Each, const Variables &Needed);

  std::string text() const;
  /// The statements alone, and the guards joined as one condition.
  std::pair<std::string, std::string> apart() const;

private:
  struct Line {
    std::string Text;
    bool IsGuard = false;
    bool IsDeclaration = false;
    std::string Comment; ///< Above it.
  };

  std::string declarationOf(const Step &Each) const;
  std::string statementOf(const Step &Each) const;
  std::string conditionOf(const Step &Guard) const;

  PhaseContext &Shared;
  std::vector<Line> Lines;
};

} // namespace gpuopt::transform::tiling
