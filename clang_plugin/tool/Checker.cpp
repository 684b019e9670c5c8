#include "clang_plugin/tool/Checker.h"

#include "clang_plugin/facts/FactsOf.h"
#include "clang_plugin/tool/UntimedEdits.h"
#include "rules/NoLint.h"
#include "support/Installation.h"
#include "toolchain/SourceIndex.h"

namespace gpuopt {
namespace {

/// May change the findings, to give them edits.
using Editor = llvm::function_ref<void(const KernelSource &, std::vector<Diagnosis> &)>;

Analysis check(Unit Source, bool HeedsComments, Editor Edit) {
  Toolchain Tools(std::move(Source));
  NoLintComments Comments;
  Analysis Result{.Version = std::string(version())};
  for (const KernelSource &Each : Tools.header().Kernels) {
    // A library's kernels are not the user's to mend.
    if (llvm::is_contained(Tools.header().SystemFiles, Each.Where.File))
      continue;
    KernelReport &Report =
        Result.Kernels.emplace_back(Each.Name, Each.Symbol, Each.Where.File, Each.Where.Line);
    try {
      const FlatKernel Kernel(Tools, Each, FlatKernel::OutOfLine::Inlined);
      const Facts Known = factsOf(Kernel);
      Report.Notes = Known.Notes;
      std::vector<Diagnosis> Diagnoses = judge(Known);
      std::erase_if(Diagnoses, [&](const Diagnosis &One) {
        return HeedsComments && Comments.silence(One.Found);
      });
      Edit(Each, Diagnoses);
      for (Diagnosis &One : Diagnoses)
        Report.Findings.push_back(std::move(One.Found));
      Tools.forget(Kernel.function());
    } catch (const Error &Cause) {
      Report.Notes.push_back({"kernel-skipped", Cause.what()});
    }
  }
  return Result;
}

/// Null if it cannot be read again, as when it came from standard input.
std::unique_ptr<Rewriter> sourceOf(const UnitHeader &Built) {
  const ScanRequest Request{.Directory = Built.Directory,
                            .Flags = Built.Flags,
                            .Build = {.Source = Built.Source, .Architecture = Built.Architecture}};
  try {
    return std::make_unique<Rewriter>(scan(Request, ScanScope::UsersKernels),
                                      std::vector<ScanRequest>{});
  } catch (const Error &) {
    return nullptr;
  }
}

bool isNamedInHeader(const KernelSource &Kernel, const UnitHeader &Built) {
  SourceIndex Texts({});
  return llvm::any_of(llvm::make_first_range(Built.FileHashes), [&](const std::string &File) {
    return File != Built.Source && Texts.names(File, Kernel.Symbol);
  });
}

} // namespace

Analysis checkSource(const TransformRequest &Files) {
  Scanned Read = scan(Files.Source, ScanScope::UsersKernels);
  const std::optional<std::string> UnreadLaunch = Read.UnreadLaunch;
  Rewriter Sources(std::move(Read), Files.Others);
  // The comments are looked up on disk, where a draft's lines have other numbers.
  Analysis Checked = check(Sources.unit(), Files.Source.Drafts.empty(),
                           [&](const KernelSource &Kernel, std::vector<Diagnosis> &Diagnoses) {
                             addUntimedEdits(Sources, Kernel, Diagnoses);
                           });
  // A template has no instance if its only launch was left out.
  if (UnreadLaunch)
    Checked.Kernels.push_back(
        {.Name = "(an unread launch)", .Notes = {{"kernel-skipped", *UnreadLaunch}}});
  return Checked;
}

Analysis checkUnit(const Unit &Built) {
  std::optional<std::unique_ptr<Rewriter>> Sources;
  return check(Built, true, [&](const KernelSource &Kernel, std::vector<Diagnosis> &Diagnoses) {
    std::erase_if(Diagnoses, [](const Diagnosis &One) { return !One.Found.Certain; });
    if (Diagnoses.empty())
      return;
    if (!Sources)
      Sources = sourceOf(Built.Header);
    if (*Sources)
      addUntimedEdits(**Sources, Kernel, Diagnoses);
    // A compiler sees one file, and others that include such a header may launch the kernel too.
    for (Diagnosis &One : Diagnoses)
      if (std::optional<SourceEdit> &Edit = One.Found.Edit;
          Edit && Edit->LaunchChanges && isNamedInHeader(Kernel, Built.Header))
        Edit.reset();
  });
}

} // namespace gpuopt
