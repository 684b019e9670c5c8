/// One version of a kernel, and what became of it.
#pragma once

#include "model/Speedup.h"
#include "model/Twin.h"
#include "toolchain/Drafts.h"

namespace gpuopt {

struct Evaluation {
  enum Status : uint8_t {
    Waiting,
    Refused,  ///< Its transform could not write it.
    Rejected, ///< By the compiler, or by the card at its launch.
    SameCode, ///< As its parent's.
    Wrong,    ///< Its output differed, or it faulted, hung or failed a check.
    Unjudged, ///< Its output could not be compared, or the trial could not be made.
    Timed,
  };
  Status State = Waiting;
  std::string Failure;
  std::optional<Speedup> Gain; ///< Over the original. Set only if it was Timed.
  Resources Uses;
  bool OnlyDiffers = false; ///< It is Wrong for its output, and did not fault or hang.
};

struct Candidate {
  unsigned Id = 0;
  const Candidate *Parent = nullptr;             ///< Null for the original.
  Proposal Step;                                 ///< That made it of its parent.
  std::shared_ptr<const TransformRequest> Asked; ///< To which Step was an answer, if any.

  /// These hold all its steps.
  Drafts Texts;
  std::vector<LaunchChange> LaunchChanges;
  FixClass Class = FixClass::Exact;
  std::string Assumes;
  size_t EditedBytes = 0;

  /// In place of an edit, a rewrite of Clang's copy of the kernel. It has no children.
  std::optional<Fix> Twin;

  BuiltTwin Image;
  Evaluation Result;

  /// Throws Error if Step was not made for this candidate's texts.
  Candidate child(Proposal Step) const;
  /// Its ancestors but the original, and last itself.
  std::vector<const Candidate *> steps() const;
  bool isTimed() const { return Result.State == Evaluation::Timed; }
  /// Zero unless it was timed.
  double gain() const { return isTimed() ? Result.Gain->Value : 0; }
  /// From the files on disk. Source is the file that was compiled.
  SourceEdit edit(const std::string &Source) const;
};

} // namespace gpuopt
