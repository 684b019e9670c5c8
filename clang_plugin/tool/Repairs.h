/// Rewrites, in memory, the few spellings that nvcc accepts and Clang refuses.
#pragma once

#include "model/Transform.h"

namespace gpuopt {

/// One of Clang's errors that may have a repair.
struct Refusal {
  enum Kind : uint8_t {
    SharedConstructor, ///< nvcc never runs it, as for a cuda::barrier. An extern variable has none.
    LonePercent,       ///< "%laneid" in assembly, for "%%laneid".
    MissingComma,      ///< Between the operands of assembly.
  };
  Kind What;
  std::string File;
  size_t Offset; ///< In the text that Clang was given.
};

class RepairedFiles {
public:
  /// Each draft is read in place of the file that it is listed under.
  explicit RepairedFiles(const std::map<std::string, std::string> &Drafts);

  /// False if none of them has a repair. No repair adds a line.
  bool repair(const std::vector<Refusal> &Refusals);
  /// Makes the fix-its of a repaired text fit the file itself.
  void translateFixIts(UnitHeader &Header) const;
  /// The same for an edit. One that touches a repaired line becomes a refusal.
  void translate(Proposal &Edit) const;

  const std::map<std::string, std::string> &texts() const { return Texts; }
  /// Clang allows an extern __shared__ variable only in relocatable code.
  bool needsRelocatableCode() const { return HasExternShared; }

private:
  std::map<std::string, std::string> Texts;
  std::map<std::string, std::string> Unrepaired; ///< Of the files that have repairs.
  bool HasExternShared = false;
};

} // namespace gpuopt
