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

/// By file.
using EditedTexts = std::map<std::string, std::string>;

class RepairedFiles {
public:
  /// Each draft, and before it each of Edited, is read in place of the file that it is listed
  /// under.
  RepairedFiles(const std::map<std::string, std::string> &Drafts, const EditedTexts &Edited);

  /// Of two that overlap, it makes the first. False if there is none.
  bool repair(std::vector<Repair> Repairs);
  /// Gives a unit that was made of these texts the hashes of the files themselves.
  void restoreHashes(UnitHeader &Header) const;
  /// Makes an edit of a repaired text fit the file. One that touches a repair becomes a refusal.
  void translate(Proposal &Edit) const;

  /// Its text without repairs.
  std::string originalOf(const std::string &File) const;
  const std::map<std::string, std::string> &texts() const { return Texts; }

private:
  std::map<std::string, std::string> Texts;
  std::map<std::string, std::string> Unrepaired; ///< Of the files that have repairs.
};

} // namespace gpuopt
