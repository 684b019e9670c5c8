/// Joins source edits, makes them in a file's text, and writes them as a unified diff.
#pragma once

#include "model/Edit.h"
#include "support/Files.h"

namespace gpuopt {

/// The code of a note that says why a fix of a kind that has edits has none here.
constexpr const char *NoEditCode = "no-edit";

/// Puts Text in place of Length bytes at Offset of File, which holds Content.
Replacement replacementIn(const std::string &File, std::string_view Content, uint64_t Offset,
                          uint64_t Length, const std::string &Text);

/// Changes are in order. Throws Error if they do not fit.
std::string withReplacements(std::string_view Content, const std::vector<Replacement> &Changes);

/// Of whole lines.
std::vector<Replacement> replacementsBetween(const std::string &File, std::string_view Before,
                                             std::string_view After);

/// True if both change the same bytes, or insert at one place, in different ways.
bool clash(const Replacement &First, const Replacement &Second);

/// Adds what More changes and Into does not yet. False, with Into as it was, if the two clash or
/// were made for different contents of a file.
bool merge(SourceEdit &Into, const SourceEdit &More);

/// One file before and after an edit.
struct ChangedFile {
  Path File;
  std::string Before;
  std::string After;
  std::vector<Replacement> Replacements; ///< In order.
};

/// Reads the files, and writes none. Throws Error if one is not what the edit was made for.
std::vector<ChangedFile> changesOf(const SourceEdit &Edit);

/// As `git apply` and `patch -p1` read it in Folder, with so many unchanged lines round a change.
std::string unifiedDiff(const std::vector<ChangedFile> &Changes, const Path &Folder,
                        size_t Context);

/// The working directory if it holds all the files, or else the nearest folder that does.
Path folderFor(const std::vector<ChangedFile> &Changes);

/// Sets Edit.Diff. Throws as changesOf does.
void addDiff(SourceEdit &Edit);

} // namespace gpuopt
