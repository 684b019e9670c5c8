#include "clang_plugin/tool/Scanner.h"

#include "clang_plugin/frontend/UnitMaker.h"
#include "clang_plugin/tool/Repairs.h"
#include "clang_plugin/tool/TrustedCasts.h"
#include "support/Installation.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace clang;

namespace gpuopt {
namespace {

/// Most of a CUDA file, once preprocessed, is host code of the C++ library and the toolkit.
class HostBodySkipper : public MultiplexConsumer {
public:
  HostBodySkipper(std::vector<std::unique_ptr<ASTConsumer>> Consumers, const SourceManager &Sources)
      : MultiplexConsumer(std::move(Consumers)), Sources(Sources) {}

  bool shouldSkipFunctionBody(Decl *Declared) override {
    const FunctionDecl *Function = Declared->getAsFunction();
    return Function && !Function->hasAttr<CUDADeviceAttr>() &&
           !Function->hasAttr<CUDAGlobalAttr>() && !Function->isTemplateInstantiation() &&
           Sources.isInSystemHeader(Function->getLocation());
  }

private:
  const SourceManager &Sources;
};

class ScanAction : public EmitLLVMOnlyAction {
public:
  explicit ScanAction(bool AsNvcc) : AsNvcc(AsNvcc) {}

  bool AsNvcc;
  std::optional<UnitMaker> Maker;
  ASTContext *Tree = nullptr;

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef File) override {
    Tree = &Compiler.getASTContext();
    std::vector<std::unique_ptr<ASTConsumer>> All;
    All.push_back(Maker.emplace(Compiler).consumer());
    if (AsNvcc)
      All.push_back(trustCasts());
    All.push_back(EmitLLVMOnlyAction::CreateASTConsumer(Compiler, File));
    return All.back()
               ? std::make_unique<HostBodySkipper>(std::move(All), Compiler.getSourceManager())
               : nullptr;
  }
};

Path toolkitFor(const ScanRequest &Request) {
  if (!Request.Toolkit.empty())
    return Request.Toolkit;
  const std::optional<Path> Library = findInToolkit("nvvm/libdevice");
  if (!Library)
    throw Error("no CUDA toolkit was found. Set CUDA_HOME.");
  return Library->parent_path().parent_path();
}

/// nvcc's host compiler is GCC, whose own folder has omp.h and quadmath.h.
std::optional<Path> gccHeaders() {
  namespace fs = std::filesystem;
  std::error_code Ignored;
  std::optional<Path> Newest;
  int NewestVersion = 0;
  for (const Path &Target : fs::directory_iterator("/usr/lib/gcc", Ignored)) {
    for (const Path &Release : fs::directory_iterator(Target, Ignored)) {
      int Version = 0;
      llvm::StringRef(Release.filename().native()).split('.').first.getAsInteger(10, Version);
      if (Version > NewestVersion && fs::exists(Release / "include/omp.h", Ignored)) {
        Newest = Release / "include";
        NewestVersion = Version;
      }
    }
  }
  return Newest;
}

std::vector<std::string> commandFor(const ScanRequest &Request) {
  const Path Toolkit = toolkitFor(Request);
  const Path Resources = privateFolder() / "clang";
  // The driver looks for GCC's headers from its own place, and then under /usr.
  std::vector<std::string> Command{compilerPath(), "--driver-mode=g++", "-resource-dir", Resources,
                                   "--cuda-path=" + Toolkit.string()};
  Command.insert(Command.end(), Request.Flags.begin(), Request.Flags.end());
  Command.insert(Command.end(),
                 {"-isystem", Toolkit / "include", "-isystem", Toolkit / "include/cccl", "-w",
                  "-Wno-everything", "-ferror-limit=100", "-fno-color-diagnostics", "-g0", "-S",
                  "--cuda-device-only", "--cuda-gpu-arch=" + Request.Build.Architecture});
  if (Request.Build.Compiler == "nvcc")
    Command.insert(Command.end(), {"-DCURAND_MTGP32_KERNEL_H", "-include",
                                   Resources / "include/gpuopt_nvcc_compat.h"});
  if (const std::optional<Path> Headers = gccHeaders())
    Command.insert(Command.end(), {"-idirafter", *Headers});
  Command.insert(Command.end(), {"-x", "cuda", Request.Build.Source});
  return Command;
}

std::optional<Refusal::Kind> refusalKindOf(unsigned DiagnosticId) {
  switch (DiagnosticId) {
  case diag::err_shared_var_init:
    return Refusal::SharedConstructor;
  case diag::err_asm_invalid_escape:
    return Refusal::LonePercent;
  case diag::err_expected:
    return Refusal::MissingComma;
  default:
    return std::nullopt;
  }
}

constexpr const char *TextureMark = "__gpuopt_needs_textures";

/// Collects Clang's errors as text.
class ErrorLog : public TextDiagnosticPrinter {
public:
  ErrorLog(llvm::raw_ostream &Stream, DiagnosticOptions &Style)
      : TextDiagnosticPrinter(Stream, Style) {}

  void HandleDiagnostic(DiagnosticsEngine::Level Level, const Diagnostic &Info) override {
    if (const auto Kind = refusalKindOf(Info.getID()); Kind && Info.getLocation().isValid()) {
      const SourceManager &Sources = Info.getSourceManager();
      const auto [File, Offset] = Sources.getDecomposedSpellingLoc(Info.getLocation());
      if (const OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(File))
        Refusals.push_back({*Kind, Entry->getName().str(), Offset});
    }
    if (llvm::SmallString<128> Text; Info.FormatDiagnostic(Text), Text.str().contains(TextureMark))
      MissesTextures = true;
    // The first few say what is wrong. The rest are read only for the sake of the above.
    if (getNumErrors() < 3)
      TextDiagnosticPrinter::HandleDiagnostic(Level, Info);
  }

  bool MissesTextures = false;
  std::vector<Refusal> Refusals;
};

/// One run of Clang's front end.
class Compilation {
public:
  explicit Compilation(const ScanRequest &Request) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    std::error_code Failed;
    std::filesystem::current_path(Request.Directory, Failed);
    if (Failed)
      throw Error("cannot enter " + Request.Directory + ": " + Failed.message());
    Style.ShowCarets = false;
    Style.IgnoreWarnings = true;
    Compiler.emplace(invocationFor(commandFor(Request)));
    Compiler->getFileSystemOpts().WorkingDir = std::filesystem::current_path();
    Compiler->createVirtualFileSystem();
    Compiler->createDiagnostics(&Log, false);
  }

  CompilerInstance &compiler() { return *Compiler; }
  const ErrorLog &log() const { return Log; }
  [[noreturn]] void fail() const { throw Error(Messages); }

private:
  std::shared_ptr<CompilerInvocation> invocationFor(const std::vector<std::string> &Command) {
    std::vector<const char *> Words;
    Words.reserve(Command.size());
    for (const std::string &Word : Command)
      Words.push_back(Word.c_str());
    CreateInvocationOptions Options;
    Options.Diags =
        CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), Style, &Log, false);
    std::shared_ptr<CompilerInvocation> Invocation = createInvocation(Words, Options);
    if (!Invocation || Log.getNumErrors() > 0)
      fail();
    Invocation->getCodeGenOpts().DisableLLVMPasses = true;
    Invocation->getDiagnosticOpts().ShowCarets = false;
    // Transforms read the syntax tree after the code has been made.
    Invocation->getCodeGenOpts().ClearASTBeforeBackend = false;
    Invocation->getFrontendOpts().DisableFree = true;
    return Invocation;
  }

  std::string Messages;
  llvm::raw_string_ostream Stream{Messages};
  DiagnosticOptions Style;
  ErrorLog Log{Stream, Style};
  std::optional<CompilerInstance> Compiler;
};

void substitute(const RepairedFiles &Repaired, CompilerInstance &Compiler) {
  for (const auto &[File, Text] : Repaired.texts())
    Compiler.getPreprocessorOpts().addRemappedFile(
        File, llvm::MemoryBuffer::getMemBufferCopy(Text, File).release());
  if (Repaired.needsRelocatableCode())
    Compiler.getLangOpts().GPURelocatableDeviceCode = true;
}

/// Clang's texture support takes a third of the time for a small file. Without it, a use of a
/// texture is an error that names TextureMark.
void leaveOutTextures(CompilerInstance &Compiler) {
  PreprocessorOptions &Options = Compiler.getPreprocessorOpts();
  Options.addMacroDef("__CLANG_CUDA_TEXTURE_INTRINSICS_H__");
  Options.addMacroDef(std::string("__nv_tex_surf_handler(...)=") + TextureMark + "(__VA_ARGS__)");
}

/// How to read a file. A failed attempt may show what the next one needs.
struct Attempt {
  bool WithTextures = false;
  RepairedFiles Repaired;
  /// Clang shows one fault in each assembly statement at a time.
  int RepairsLeft = 4;
};

/// Nothing if it has changed Plan, and should be called again.
std::optional<Scanned> tryScan(const ScanRequest &Request, ScanScope Scope, Attempt &Plan) {
  const auto Owner = std::make_shared<Compilation>(Request);
  Compilation &Run = *Owner;
  const bool ForFindingsOnly = Scope == ScanScope::UsersKernels;
  Run.compiler().getFrontendOpts().SkipFunctionBodies = ForFindingsOnly;
  if (!Plan.WithTextures)
    leaveOutTextures(Run.compiler());
  substitute(Plan.Repaired, Run.compiler());
  ScanAction Action(Request.Build.Compiler == "nvcc");
  if (const std::unique_ptr<llvm::Module> Code =
          Run.compiler().ExecuteAction(Action) ? Action.takeModule() : nullptr) {
    if (Action.AsNvcc)
      alignCastVariables(*Code);
    return Scanned{Action.Maker->make(*Code), Action.Tree, Plan.Repaired, Owner};
  }
  const bool AddsTextures = Run.log().MissesTextures && !Plan.WithTextures;
  Plan.WithTextures |= AddsTextures;
  const bool Repairs = Request.Build.Compiler == "nvcc" && Plan.RepairsLeft-- > 0 &&
                       Plan.Repaired.repair(Run.log().Refusals);
  // A twin needs a shared variable's memory, so only findings can do without its definition.
  if (!(AddsTextures || Repairs) || (Plan.Repaired.needsRelocatableCode() && !ForFindingsOnly))
    Run.fail();
  return std::nullopt;
}

} // namespace

Scanned scan(const ScanRequest &Request, ScanScope Scope) {
  Attempt Plan{.WithTextures =
                   readFile(Request.Build.Source).find("cudaTextureObject_t") != std::string::npos,
               .Repaired = RepairedFiles(Request.Drafts)};
  std::optional<Scanned> Made;
  while (!Made)
    Made = tryScan(Request, Scope, Plan);
  Plan.Repaired.translateFixIts(Made->Code.Header);
  Made->Code.Header.Compiler = Request.Build.Compiler;
  Made->Code.Header.MaxRegisters = Request.Build.MaxRegisters;
  Made->Code.Header.PreciseDivision = Request.Build.PreciseDivision;
  Made->Code.Header.PreciseSqrt = Request.Build.PreciseSqrt;
  return std::move(*Made);
}

std::vector<std::string> filesReadBy(const ScanRequest &Request) {
  Compilation Run(Request);
  leaveOutTextures(Run.compiler());
  PreprocessOnlyAction Action;
  if (!Run.compiler().ExecuteAction(Action))
    Run.fail();
  const SourceManager &Sources = Run.compiler().getSourceManager();
  std::vector<std::string> Files;
  for (const auto &Entry : llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
    Files.push_back(std::filesystem::absolute(Entry.first.getName().str()));
  return Files;
}

} // namespace gpuopt
