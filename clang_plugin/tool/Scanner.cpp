#include "clang_plugin/tool/Scanner.h"

#include "clang_plugin/frontend/Callables.h"
#include "clang_plugin/frontend/Closures.h"
#include "clang_plugin/frontend/UnitMaker.h"
#include "clang_plugin/tool/NvccIdioms.h"
#include "clang_plugin/tool/Omissions.h"
#include "clang_plugin/tool/TrustedCasts.h"
#include "support/Installation.h"
#include "support/Layers.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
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

constexpr const char *CompatHeader = "gpuopt_nvcc_compat.h";

/// Clang reads more of the toolkit than nvcc does before the file starts, such as cuda.h, whose
/// parameter names a -DN=64 would replace. This hides the command's macros until then, but for
/// those that are meant for these headers.
void hideUsersMacros(CompilerInstance &Compiler) {
  std::string Hiding, Showing;
  for (const auto &[Definition, Undefines] : Compiler.getPreprocessorOpts().Macros) {
    const StringRef Name = StringRef(Definition).take_until([](char Letter) {
      return Letter == '=' || Letter == '(';
    });
    if (Undefines || Name.starts_with('_') || Name.starts_with("CU") || Name == "NDEBUG")
      continue;
    Hiding += ("#pragma push_macro(\"" + Name + "\")\n#undef " + Name + "\n").str();
    Showing += ("#pragma pop_macro(\"" + Name + "\")\n").str();
  }
  std::string Start = Compiler.getPreprocessor().getPredefines();
  Start.insert(Start.find('\n', Start.rfind(CompatHeader)) + 1, Showing);
  Start.insert(Start.find("\n#include ") + 1, Hiding);
  Compiler.getPreprocessor().setPredefines(Start);
}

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
    if (AsNvcc) {
      hideUsersMacros(Compiler);
      layOutClosuresAsNvcc(*Tree);
      All.push_back(trustCasts());
    }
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
  if (Request.Build.Compiler == "nvcc")
    Command.insert(Command.end(),
                   {"-DCURAND_MTGP32_KERNEL_H", "-include", Resources / "include" / CompatHeader});
  Command.insert(Command.end(), Request.Flags.begin(), Request.Flags.end());
  Command.insert(Command.end(),
                 {"-isystem", Toolkit / "include", "-isystem", Toolkit / "include/cccl", "-w",
                  "-Wno-everything", "-ferror-limit=5000", "-fno-color-diagnostics", "-g0", "-S",
                  "--cuda-device-only", "--cuda-gpu-arch=" + Request.Build.Architecture});
  for (const char *Prefix : LayerHeaders)
    Command.push_back(std::string("--system-header-prefix=") + Prefix);
  if (const std::optional<Path> Headers = gccHeaders())
    Command.insert(Command.end(), {"-idirafter", *Headers});
  Command.insert(Command.end(), {"-x", "cuda", Request.Build.Source});
  return Command;
}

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
  const std::string &messages() const { return Messages; }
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
}

/// Clang's texture support takes a third of the time for a small file. Without it, a use of a
/// texture is an error that names TextureMark.
void leaveOutTextures(CompilerInstance &Compiler) {
  PreprocessorOptions &Options = Compiler.getPreprocessorOpts();
  Options.addMacroDef("__CLANG_CUDA_TEXTURE_INTRINSICS_H__");
  Options.addMacroDef(std::string("__nv_tex_surf_handler(...)=") + TextureMark + "(__VA_ARGS__)");
}

/// Reads a file again and again, each time with what the last attempt showed that it needs.
class Reader {
public:
  Reader(const ScanRequest &Request, ScanScope Scope, const EditedTexts &Edited)
      : Request(Request), Scope(Scope), AsNvcc(Request.Build.Compiler == "nvcc"),
        WithTextures(readFile(Request.Build.Source).find("cudaTextureObject_t") !=
                     std::string::npos),
        Repaired(Request.Drafts, Edited) {}

  Scanned read() {
    for (;;) {
      const auto Run = std::make_shared<Compilation>(Request);
      prepare(Run->compiler());
      ScanAction Action(AsNvcc);
      if (const std::unique_ptr<llvm::Module> Code =
              Run->compiler().ExecuteAction(Action) ? Action.takeModule() : nullptr)
        return finish(*Code, Action, Run);
      if (!adapt(Run->log()) && !(Action.Tree && omit(*Action.Tree, *Run)))
        throw Error(FirstUnmended.empty() ? Run->messages() : FirstUnmended);
    }
  }

private:
  void prepare(CompilerInstance &Compiler) const {
    Compiler.getFrontendOpts().SkipFunctionBodies = Scope == ScanScope::UsersKernels;
    if (!WithTextures)
      leaveOutTextures(Compiler);
    if (HasExternShared)
      Compiler.getLangOpts().GPURelocatableDeviceCode = true;
    substitute(Repaired, Compiler);
  }

  bool adapt(const ErrorLog &Log) {
    bool Changed = Log.MissesTextures && !std::exchange(WithTextures, true);
    if (!AsNvcc)
      return Changed;
    Changed |= Log.HasExternShared && !std::exchange(HasExternShared, true);
    Changed |= RepairRounds++ < MostRepairRounds && Repaired.repair(Log.Repairs);
    return Changed;
  }

  bool omit(const ASTContext &Tree, const Compilation &Run) {
    if (FirstUnmended.empty())
      FirstUnmended = Run.messages();
    const bool Whole = ++OmissionRounds > MostStatementRounds;
    return AsNvcc && OmissionRounds <= MostStatementRounds + 2 &&
           !Tree.getDiagnostics().hasFatalErrorOccurred() &&
           Repaired.repair(Omitted.plan(Tree, Run.log().Errors, Whole));
  }

  /// An error that an edit has brought in is no difference between compilers.
  void refuseNewErrors() const {
    if (Request.Drafts.empty() || Omitted.causes().empty())
      return;
    ScanRequest Unedited = Request;
    Unedited.Drafts.clear();
    Reader Original(Unedited, Scope, {});
    Original.read();
    const std::vector<CompileError> &Old = Original.Omitted.causes();
    for (const CompileError &Cause : Omitted.causes())
      if (std::ranges::count(Old, Cause.Message, &CompileError::Message) == 0)
        throw Error(Cause.Where + ": error: " + Cause.Message);
  }

  Scanned finish(llvm::Module &Code, const ScanAction &Action, std::shared_ptr<void> Owner) const {
    refuseNewErrors();
    if (AsNvcc) {
      if (HasExternShared)
        defineSharedVariables(Code);
      pasteAssemblyStrings(Code);
      alignCastVariables(Code);
    }
    std::set<std::string> Unread = Omitted.markKernels(Code);
    return {Action.Maker->make(Code), Action.Tree, Repaired, std::move(Owner), std::move(Unread),
            Omitted.unreadLaunch(),   Request,     Scope};
  }

  /// Clang shows one fault in each assembly statement at a time.
  static constexpr int MostRepairRounds = 6;
  /// Without a declaration, each statement that uses it is an error in the next round.
  static constexpr int MostStatementRounds = 2;

  const ScanRequest &Request;
  ScanScope Scope;
  bool AsNvcc;
  bool WithTextures;
  bool HasExternShared = false;
  RepairedFiles Repaired;
  Omissions Omitted;
  int RepairRounds = 0, OmissionRounds = 0;
  std::string FirstUnmended; ///< Later errors may only follow from what was left out.
};

Scanned read(const ScanRequest &Request, ScanScope Scope, const EditedTexts &Edited) {
  Scanned Made = Reader(Request, Scope, Edited).read();
  if (Scope == ScanScope::AllKernels || handingCallsIn(*Made.Tree).empty())
    return Made;
  // The kernel that runs the user's lambda is made by the library's host code.
  try {
    return Reader(Request, ScanScope::AllKernels, Edited).read();
  } catch (const Error &Cause) {
    Made.UnreadLaunch = std::string("a library runs its lambdas or functors, and Clang cannot read "
                                    "that library: ") +
                        Cause.what();
    return Made;
  }
}

} // namespace

Scanned scan(const ScanRequest &Request, ScanScope Scope, const EditedTexts &Edited) {
  Scanned Made = read(Request, Scope, Edited);
  Made.Repaired.restoreHashes(Made.Code.Header);
  Made.Code.Header.Compiler = Request.Build.Compiler;
  Made.Code.Header.MaxRegisters = Request.Build.MaxRegisters;
  Made.Code.Header.PreciseDivision = Request.Build.PreciseDivision;
  Made.Code.Header.PreciseSqrt = Request.Build.PreciseSqrt;
  return Made;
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
