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
  std::vector<Scanned> Files;
  std::vector<ScanRequest> Others;
  std::optional<transform::Proposer> Transforms;
};

} // namespace gpuopt
