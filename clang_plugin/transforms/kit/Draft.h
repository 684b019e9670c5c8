/// One edit while it is written, and the list of those that a transform offers.
#pragma once

#include "clang_plugin/transforms/kit/Spelling.h"

#include <fmt/core.h>

namespace gpuopt::transform {

/// Text of several lines is laid out afterwards, in the file's own style, so it needs no indents.
/// Each change throws Refusal if it lies in a macro's definition or overlaps another.
class Draft {
public:
  explicit Draft(const Survey &Code) : Code(Code) {}

  /// Insertions at one place come out in the order in which they were made.
  void replace(const Span &Bytes, std::string Text);
  void replace(const Stmt &Part, std::string Text);
  void insertBefore(const Stmt &Part, std::string Text);
  void insertAfter(const Stmt &Part, std::string Text);

  /// These take whole statements, and add braces where Statement is the lone body of another.
  void replaceStatement(const KernelCode &Kernel, const Stmt &Statement, const std::string &Text);
  /// Above Statement's comments and pragma.
  void addBefore(const KernelCode &Kernel, const Stmt &Statement, const std::string &Text);
  void addAfter(const KernelCode &Kernel, const Stmt &Statement, const std::string &Text);
  /// With its line, if it stands alone there.
  void removeStatement(const KernelCode &Kernel, const Stmt &Statement);

  /// Words, as "lane sum", joined as the names in Scope are. No macro, no name in Scope and no
  /// earlier result is the same.
  std::string freshName(const FunctionDecl &Scope, std::string_view Words);
  /// Declares a helper ahead of the file's device code, unless an earlier edit has. In Text, `@`
  /// stands for its name, which is returned: Name, or another if the project uses that one.
  std::string needHelper(const KernelCode &Kernel, const std::string &Name, std::string Text);
  /// Header is as "<cfloat>".
  void needInclude(const KernelCode &Kernel, const std::string &Header);

  /// In the imperative, for the user, with the code's own names and the chosen numbers.
  void advise(std::string Advice) { Made.Advice = std::move(Advice); }
  void loosen(FixClass To) { Made.Class = std::max(Made.Class, To); }
  /// As "a and out never overlap".
  void assume(const std::string &What);
  /// The gain that it may bring here, as 1.5. The search tries the most promising first.
  void promise(double Gain) { Made.Promise = Gain; }
  void tieToThisSize() { Made.ForOneSize = true; }
  /// Has each launch of the kernel rewritten, in every file, and each declaration given the new
  /// parameters. Those lie past the end of the old arguments: see newParameter in Launches.h.
  void relaunch(LaunchChange Change) { Made.Relaunch = std::move(Change); }
  /// The same for an edit whose own changes, such as to a constant, have that effect.
  void relaunchAsEdited(LaunchChange Change);

  bool needsLaunchesWritten() const { return Made.Relaunch && !LaunchesWritten; }
  /// Its replacements are not laid out yet.
  Proposal finish() const;

private:
  void wrapUnlessInBlock(const KernelCode &Kernel, const Stmt &Statement);
  Span preambleEnd(const KernelCode &Kernel) const;

  const Survey &Code;
  Proposal Made;
  std::vector<std::pair<Span, std::string>> Changes;
  std::vector<Span> Wrapped;
  std::set<std::string> Names, Declared;
  bool LaunchesWritten = false;
};

/// What a transform makes of one kernel.
class Offers {
public:
  struct Offer {
    Proposal Made;
    bool NeedsLaunchesWritten = false;
  };

  explicit Offers(const KernelCode &Kernel) : Kernel(Kernel) {}

  /// Has Write make one edit. If it throws Refusal, that reason is kept instead. Parameters must be
  /// the same for each instance of a template, since all must come to the same text.
  void add(const std::string &Parameters, llvm::function_ref<void(Draft &)> Write);

  std::vector<Offer> All;

private:
  const KernelCode &Kernel;
};

} // namespace gpuopt::transform
