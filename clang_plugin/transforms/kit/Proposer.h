/// Runs the table's transforms on a kernel, and keeps the edits that hold for every user of its
/// text.
#pragma once

#include "model/Transform.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace gpuopt::transform {

/// The syntax trees of a request's files, listed once for any number of kernels.
class Proposer {
public:
  /// The first is of the request's Source. They must outlive this object.
  explicit Proposer(const std::vector<clang::ASTContext *> &Trees);
  ~Proposer();

  /// For a file that may launch the kernels, but that could not be read.
  void addUnread(const std::string &File) { Unread = File; }

  /// Throws Error if the first tree has no such kernel. Only names the transforms to run, and is
  /// empty for all.
  std::vector<Proposal> propose(const TransformRequest &Request, std::string_view Only = {}) const;
  /// The edit of WrittenIndices.h, which has no replacements if there is nothing to write out.
  Proposal writeIndicesOut(const TransformRequest &Request) const;

  struct File;

private:
  std::vector<File> Files;
  std::string Unread;
};

} // namespace gpuopt::transform
