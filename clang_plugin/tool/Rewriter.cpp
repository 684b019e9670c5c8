#include "clang_plugin/tool/Rewriter.h"

#include "support/Paths.h"
#include "toolchain/Patch.h"

#include <llvm/ADT/STLExtras.h>

namespace gpuopt {

/// Makes an edit of Middle into one of Original, which File holds.
static void rebase(Proposal &Made, const std::string &File, const std::string &Original,
                   const std::string &Middle) {
  const auto IsHere = [&](const Replacement &Each) { return Each.Start.File == File; };
  const auto Here = llvm::make_filter_range(Made.Replacements, IsHere);
  const std::string Final = withReplacements(Middle, {Here.begin(), Here.end()});
  std::erase_if(Made.Replacements, IsHere);
  llvm::append_range(Made.Replacements, replacementsBetween(File, Original, Final));
  Made.FileHashes[File] = hashOf(Original);
}

/// Adds those of More that All lacks, in place of its refusals of them.
static void fillGaps(std::vector<Proposal> &All, std::vector<Proposal> More) {
  std::erase_if(More, [&](const Proposal &New) {
    return llvm::any_of(All, [&](const Proposal &Old) {
      return Old.Refusal.empty() && Old.Transform == New.Transform &&
             Old.Parameters == New.Parameters;
    });
  });
  std::erase_if(All, [&](const Proposal &Old) {
    return !Old.Refusal.empty() && llvm::any_of(More, [&](const Proposal &New) {
      return New.Transform == Old.Transform &&
             (Old.Parameters.empty() || New.Parameters == Old.Parameters);
    });
  });
  std::ranges::move(More, std::back_inserter(All));
}

void Rewriter::startTransforms() {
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

std::vector<Proposal> Rewriter::proposeAsWritten(const TransformRequest &Request,
                                                 std::string_view Only) {
  if (Files.front().UnreadKernels.contains(Request.Symbol))
    return {};
  if (!Transforms)
    startTransforms();
  std::vector<Proposal> All = Transforms->propose(Request, Only);
  for (Proposal &Each : All)
    Files.front().Repaired.translate(Each);
  return All;
}

std::vector<Proposal> Rewriter::proposeWrittenOut(const TransformRequest &Request,
                                                  std::string_view Only) {
  Proposal First = Transforms.value().writeIndicesOut(Request);
  Files.front().Repaired.translate(First);
  if (First.Replacements.empty())
    return {};
  const std::string File = First.Replacements[0].Start.File;
  const std::string Original = Files.front().Repaired.originalOf(File);
  const std::string Middle = withReplacements(Original, First.Replacements);
  std::unique_ptr<Rewriter> &Again = WrittenOut[Middle];
  if (!Again) {
    const auto Reread = [&](const Scanned &Old) {
      const bool ReadsIt = llvm::any_of(Old.Code.Header.FileHashes, [&](const auto &Each) {
        return realPath(Each.first) == realPath(File);
      });
      return ReadsIt ? scan(Old.Request, Old.Scope, {{File, Middle}}) : Old;
    };
    auto Made = std::make_unique<Rewriter>(Reread(Files.front()), std::vector<ScanRequest>{});
    for (const Scanned &Each : llvm::drop_begin(Files))
      Made->Files.push_back(Reread(Each));
    Made->Unread = Unread;
    Again = std::move(Made);
  }
  std::vector<Proposal> All = Again->proposeAsWritten(Request, Only);
  std::erase_if(All, [](const Proposal &Each) { return !Each.Refusal.empty() || Each.OnlyLaunch; });
  for (Proposal &Each : All)
    rebase(Each, File, Original, Middle);
  return All;
}

std::vector<Proposal> Rewriter::propose(const TransformRequest &Request, std::string_view Only) {
  TransformRequest AsBuilt = Request;
  AsBuilt.Source.Build.PreciseDivision = unit().Header.PreciseDivision;
  AsBuilt.Source.Build.PreciseSqrt = unit().Header.PreciseSqrt;
  std::vector<Proposal> All = proposeAsWritten(AsBuilt, Only);
  // Another build may define the helper or macro otherwise, so this is no edit to make unseen.
  if (!Request.Seen || Files.front().UnreadKernels.contains(Request.Symbol))
    return All;
  try {
    fillGaps(All, proposeWrittenOut(AsBuilt, Only));
  } catch (const Error &) { // A name in the helper is not known in the kernel.
  }
  return All;
}

} // namespace gpuopt
