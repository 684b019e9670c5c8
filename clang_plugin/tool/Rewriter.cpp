#include "clang_plugin/tool/Rewriter.h"

namespace gpuopt {

std::vector<Proposal> Rewriter::propose(const TransformRequest &Request, std::string_view Only) {
  if (Files.front().UnreadKernels.contains(Request.Symbol))
    return {};
  if (!Transforms) {
    std::string Unread;
    for (const ScanRequest &Each : Others) {
      try {
        Files.push_back(scan(Each, ScanScope::UsersKernels));
      } catch (const Error &) {
        Unread = Each.Build.Source;
      }
    }
    std::vector<clang::ASTContext *> Trees;
    for (const Scanned &Each : Files) {
      Trees.push_back(Each.Tree);
      if (Each.UnreadLaunch)
        Unread = Each.Code.Header.Source;
    }
    Transforms.emplace(Trees).addUnread(Unread);
  }
  TransformRequest AsBuilt = Request;
  AsBuilt.Source.Build.PreciseDivision = unit().Header.PreciseDivision;
  AsBuilt.Source.Build.PreciseSqrt = unit().Header.PreciseSqrt;
  std::vector<Proposal> All = Transforms->propose(AsBuilt, Only);
  for (Proposal &Each : All)
    Files.front().Repaired.translate(Each);
  return All;
}

} // namespace gpuopt
