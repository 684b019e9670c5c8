/// Rewrites, in memory, the few spellings that nvcc accepts and Clang refuses.
#pragma once

#include "model/Transform.h"

namespace gpuopt {

/// A change to the text that Clang was given. It neither adds nor removes a line.
struct Repair {
  std::string File;
  size_t Offset = 0;
  size_t Length = 0;
  std::string Text;
};

class RepairedFiles {
public:
  /// Each draft is read in place of the file that it is listed under.
  explicit RepairedFiles(const std::map<std::string, std::string> &Drafts);

  /// Of two that overlap, it makes the first. False if there is none.
  bool repair(std::vector<Repair> Repairs);
  /// Makes the fix-its of a repaired text fit the file itself.
  void translateFixIts(UnitHeader &Header) const;
  /// The same for an edit. One that touches a repaired line becomes a refusal.
  void translate(Proposal &Edit) const;

  const std::map<std::string, std::string> &texts() const { return Texts; }

private:
  std::map<std::string, std::string> Texts;
  std::map<std::string, std::string> Unrepaired; ///< Of the files that have repairs.
};

} // namespace gpuopt
