/// -fplugin=gpuopt. Clang runs it once for each architecture, and then once for the host.
///
/// Kernels are analysed by a child process while Clang optimises them, so the analysis neither
/// lengthens a build nor can crash one.
#include "clang_plugin/frontend/UnitMaker.h"
#include "clang_plugin/plugin/Embedding.h"
#include "clang_plugin/plugin/Handover.h"
#include "model/Analysis.h"
#include "support/Installation.h"
#include "support/Json.h"
#include "support/Subprocess.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Passes/PassBuilder.h>

using namespace clang;

namespace gpuopt {
namespace {

constexpr Seconds AnalysisLimit{60};

struct ModuleStep : llvm::PassInfoMixin<ModuleStep> {
  std::function<void(llvm::Module &)> Run;

  explicit ModuleStep(std::function<void(llvm::Module &)> Run) : Run(std::move(Run)) {}
  llvm::PreservedAnalyses run(llvm::Module &Code, llvm::ModuleAnalysisManager & /*Analyses*/) {
    Run(Code);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

void refuse(const CompilerInstance &Compiler, const std::string &Message) {
  DiagnosticsEngine &Diagnostics = Compiler.getDiagnostics();
  Diagnostics.Report(Diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << Message;
}

/// What the plugin does in one run of the compiler.
class Session {
public:
  Session(CompilerInstance &Compiler, bool FindingsAreErrors)
      : Compiler(Compiler), FindingsAreErrors(FindingsAreErrors),
        Files(Compiler.getLangOpts().CUID + Compiler.getCodeGenOpts().MainFileName) {
    if (Compiler.getLangOpts().CUDAIsDevice)
      Maker.emplace(Compiler);
  }

  std::unique_ptr<ASTConsumer> consumer() {
    return Maker ? Maker->consumer() : std::make_unique<ASTConsumer>();
  }

  void beforeOptimising(llvm::Module &Code) {
    guarded([&] { Maker ? leaveUnit(Code) : embed(Code); });
  }

  void afterOptimising() {
    guarded([&] {
      if (Checker)
        show(fromJson<Analysis>(Checker->finish(AnalysisLimit), "the analysis"));
    });
    Checker.reset();
  }

  void note(SourceLocation Place, const std::string &Message) {
    DiagnosticsEngine &Diagnostics = Compiler.getDiagnostics();
    if (Diagnostics.getIgnoreAllWarnings() || !Shown.emplace(Place, Message).second)
      return;
    // Otherwise it would be dropped as the note of whichever warning was last suppressed.
    Diagnostics.setLastDiagnosticIgnored(false);
    Diagnostics.Report(Place, Diagnostics.getCustomDiagID(DiagnosticsEngine::Note, "%0"))
        << Message;
  }

  /// True in one device compilation of each file, so that nothing is said twice.
  bool speaks() const {
    for (const auto &[Macro, Undefined] : Compiler.getPreprocessorOpts().Macros)
      if (StringRef List = Macro; List.consume_front("__CUDA_ARCH_LIST__=") && List.contains(','))
        return List.rsplit(',').second ==
               StringRef(Compiler.getTargetOpts().CPU).substr(3).rtrim("af").str() + "0";
    return true;
  }

private:
  void guarded(const std::function<void()> &Step) {
    try {
      Step();
    } catch (const std::exception &Cause) {
      const std::string Message = std::string("gpuopt leaves this file out: ") + Cause.what();
      // A gate must not pass what it could not check.
      FindingsAreErrors ? refuse(Compiler, Message) : note({}, Message);
    }
  }

  void leaveUnit(llvm::Module &Code) {
    const Unit Made = Maker->make(Code);
    const bool Optimised = Made.Header.OptLevel >= 2;
    // Below -O2, line info changes the machine code.
    if (!Optimised && Maker->addedLineInfo())
      llvm::StripDebugInfo(Code);
    if (Made.Header.Kernels.empty())
      return;
    const Path File = Files.leave(Made.Header.Architecture, packUnit(Made));
    if (!speaks())
      return;
    if (!Optimised)
      note({}, "gpuopt: these kernels are not optimised, so no fix can be timed. Use -O2 or -O3.");
    if (FindingsAreErrors || !Compiler.getDiagnostics().getIgnoreAllWarnings())
      Checker.emplace(std::vector<std::string>{compilerPath(), "check", File});
  }

  void embed(llvm::Module &Code) {
    if (const std::vector<std::string> Units = Files.collect(); !Units.empty())
      embedUnits(Code, Units);
  }

  SourceLocation placeOf(const Location &Where) const {
    const SourceManager &Sources = Compiler.getSourceManager();
    const OptionalFileEntryRef File = Compiler.getFileManager().getOptionalFileRef(Where.File);
    return File && Where.Line > 0
               ? Sources.translateFileLineCol(*File, Where.Line, std::max(Where.Column, 1U))
               : SourceLocation();
  }

  std::vector<FixItHint> hintsFor(const Finding &Found) const {
    std::vector<FixItHint> Hints;
    // A fix-it's text must be UTF-8.
    if (Found.Edit && llvm::none_of(Found.Edit->Replacements,
                                    [](const Replacement &Each) { return Each.Bytes.has_value(); }))
      for (const Replacement &Each : Found.Edit->Replacements) {
        const SourceLocation Start = placeOf(Each.Start);
        Hints.push_back(FixItHint::CreateReplacement(
            CharSourceRange::getCharRange(Start, Start.getLocWithOffset(Each.Length)), Each.Text));
      }
    return Hints;
  }

  void warn(const Finding &Found) {
    DiagnosticsEngine &Diagnostics = Compiler.getDiagnostics();
    const SourceLocation Place = placeOf(Found.Where);
    // The instances of a template share their lines.
    if (!Found.Certain || !Shown.emplace(Place, Found.Rule).second)
      return;
    const bool WereErrors = Diagnostics.getWarningsAsErrors();
    Diagnostics.setWarningsAsErrors(false);
    const auto Level = FindingsAreErrors ? DiagnosticsEngine::Error : DiagnosticsEngine::Warning;
    Diagnostics.Report(Place, Diagnostics.getCustomDiagID(Level, "%0 [gpuopt-%1]"))
        << Found.Message << Found.Rule;
    Diagnostics.setWarningsAsErrors(WereErrors);
    const bool IsRisky = Found.Edit && !Found.Edit->Risk.empty();
    Diagnostics.Report(Place, Diagnostics.getCustomDiagID(DiagnosticsEngine::Note, "%0"))
        << Found.Advice + (IsRisky ? " (" + Found.Edit->Risk + ")" : "")
        << ArrayRef(hintsFor(Found));
  }

  void show(const Analysis &Checked) {
    for (const KernelReport &Kernel : Checked.Kernels) {
      for (const Finding &Found : Kernel.Findings)
        warn(Found);
      for (const Note &Limit : Kernel.Notes)
        note(placeOf({Kernel.File, Kernel.Line.value_or(0)}), "gpuopt: " + Limit.Message);
    }
  }

  CompilerInstance &Compiler;
  bool FindingsAreErrors;
  Handover Files;
  std::optional<UnitMaker> Maker;
  std::optional<Subprocess> Checker;
  std::set<std::pair<SourceLocation, std::string>> Shown;
};

class Action : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &Arguments) override {
    for (const std::string &Argument : Arguments) {
      if (Argument == "error")
        FindingsAreErrors = true;
      else
        refuse(Compiler, "gpuopt has no plugin option '" + Argument +
                             "'. Did you mean -fplugin-arg-gpuopt-error?");
    }
    return Compiler.getLangOpts().CUDA && !Compiler.getLangOpts().HIP;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef /*File*/) override {
    // This action is destroyed at once. The callback below keeps the session alive.
    const auto Run = std::make_shared<Session>(Compiler, FindingsAreErrors);
    if (Compiler.getCodeGenOpts().DisableLLVMPasses && !Compiler.getLangOpts().CUDAIsDevice)
      Run->note({}, "gpuopt leaves this file out: it cannot work with -save-temps");
    Compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back([Run](llvm::PassBuilder &Passes) {
      Passes.registerPipelineStartEPCallback([Run](llvm::ModulePassManager &Pipeline, auto) {
        Pipeline.addPass(ModuleStep([Run](llvm::Module &Code) { Run->beforeOptimising(Code); }));
      });
      Passes.registerOptimizerLastEPCallback([Run](llvm::ModulePassManager &Pipeline, auto, auto) {
        Pipeline.addPass(ModuleStep([Run](llvm::Module &) { Run->afterOptimising(); }));
      });
    });
    return Run->consumer();
  }

  bool FindingsAreErrors = false;
};

const FrontendPluginRegistry::Add<Action> Registration("gpuopt",
                                                       "Prepares CUDA kernels for gpuopt");

} // namespace
} // namespace gpuopt
