#include "clang_plugin/tool/Checker.h"

#include "clang_plugin/facts/FactsOf.h"
#include "rules/NoLint.h"
#include "rules/Rules.h"
#include "support/Installation.h"

namespace gpuopt {

Analysis check(Unit Source) {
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
      const std::vector<Diagnosis> Diagnoses = judge(Known);
      for (const Diagnosis &One : Diagnoses)
        if (!Comments.silence(One.Found))
          Report.Findings.push_back(One.Found);
      Tools.forget(Kernel.function());
    } catch (const Error &Cause) {
      Report.Notes.push_back({"kernel-skipped", Cause.what()});
    }
  }
  return Result;
}

} // namespace gpuopt
