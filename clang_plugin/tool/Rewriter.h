/// The files of a request, read once, and the edits that transforms offer for their kernels.
#pragma once

#include "clang_plugin/tool/Scanner.h"
#include "clang_plugin/transforms/kit/Proposer.h"

namespace gpuopt {

class Rewriter {
public:
  /// Others are read only when an edit is first asked for.
  Rewriter(Scanned Source, std::vector<ScanRequest> Others)
      : Files{std::move(Source)}, Others(std::move(Others)) {}

  const Unit &unit() const { return Files.front().Code; }
  /// As Proposer's. The request's own files are not looked at. A kernel that could not be read
  /// gets none.
  std::vector<Proposal> propose(const TransformRequest &Request, std::string_view Only = {});

private:
  void startTransforms();
  std::vector<Proposal> proposeAsWritten(const TransformRequest &Request, std::string_view Only);
  /// The edits of the kernel with its indices written out, as edits of the files themselves.
  std::vector<Proposal> proposeWrittenOut(const TransformRequest &Request, std::string_view Only);

  std::vector<Scanned> Files;
  std::vector<ScanRequest> Others;
  std::string Unread; ///< One of Others that Clang cannot read.
  std::optional<transform::Proposer> Transforms;
  /// Of the same files with one kernel's indices written out, by the text that this gives.
  std::map<std::string, std::unique_ptr<Rewriter>> WrittenOut;
};

} // namespace gpuopt
