#include "clang_plugin/frontend/UnitMaker.h"

#include "clang_plugin/frontend/LineInfo.h"
#include "support/Symbols.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

using namespace clang;

namespace gpuopt {
namespace {

struct TreeConsumer : ASTConsumer {
  explicit TreeConsumer(std::function<void(ASTContext &)> Read) : Read(std::move(Read)) {}
  void HandleTranslationUnit(ASTContext &Context) override {
    if (!Context.getDiagnostics().hasErrorOccurred())
      Read(Context);
  }
  std::function<void(ASTContext &)> Read;
};

/// The name that the line info gives to File.
std::string renamed(std::string_view File, const CodeGenOptions &Options) {
  llvm::SmallString<256> Name(File);
  for (const auto &[From, To] : llvm::reverse(Options.DebugPrefixMap))
    if (llvm::sys::path::replace_path_prefix(Name, From, To))
      break;
  return std::filesystem::path(Name.str().str()).lexically_normal();
}

/// Writes each byte that is not ASCII as "%E9".
std::string escaped(StringRef Name) {
  std::string Text;
  for (const char Letter : Name)
    Text +=
        llvm::isASCII(Letter) ? std::string(1, Letter) : "%" + llvm::toHex(StringRef(&Letter, 1));
  return Text;
}

/// ptxas refuses line info whose file names are not ASCII.
void escapeFileNames(llvm::Module &Code, UnitHeader &Header) {
  llvm::DebugInfoFinder Finder;
  Finder.processModule(Code);
  llvm::SmallPtrSet<llvm::DIFile *, 16> Files;
  const auto Collect = [&](const auto &Scopes) {
    for (const llvm::DIScope *Scope : Scopes)
      if (llvm::DIFile *File = Scope->getFile();
          File && !(llvm::isASCII(File->getFilename()) && llvm::isASCII(File->getDirectory())))
        Files.insert(File);
  };
  Collect(Finder.compile_units());
  Collect(Finder.subprograms());
  Collect(Finder.scopes());
  for (llvm::DIFile *File : Files) {
    const std::string Real = pathOf(*File, Header);
    const std::string Name = escaped(File->getFilename()), Folder = escaped(File->getDirectory());
    File->replaceOperandWith(0, llvm::MDString::get(Code.getContext(), Name));
    File->replaceOperandWith(1, llvm::MDString::get(Code.getContext(), Folder));
    Header.RenamedFiles[pathOf(*File, {})] = Real;
  }
}

void addPreprocessorFlags(const CompilerInstance &Compiler, std::vector<std::string> &Flags) {
  const HeaderSearchOptions &Search = Compiler.getHeaderSearchOpts();
  const std::map<frontend::IncludeDirGroup, std::string> Options{{frontend::Quoted, "-iquote"},
                                                                 {frontend::Angled, "-I"},
                                                                 {frontend::System, "-isystem"},
                                                                 {frontend::After, "-idirafter"}};
  for (const HeaderSearchOptions::Entry &Folder : Search.UserEntries) {
    // The driver's own folders come last, from those of Clang itself on.
    if (Folder.Path.starts_with(Search.ResourceDir))
      break;
    if (const auto Option = Options.find(Folder.Group); Option != Options.end())
      Flags.insert(Flags.end(), {Option->second, Folder.Path});
  }
  for (const auto &[Macro, Undefined] : Compiler.getPreprocessorOpts().Macros)
    if (!Macro.starts_with("__CUDA_ARCH_LIST__"))
      Flags.push_back((Undefined ? "-U" : "-D") + Macro);
  for (const std::string &File : Compiler.getPreprocessorOpts().Includes)
    if (!File.starts_with("__clang_"))
      Flags.insert(Flags.end(), {"-include", File});
}

/// The driver's options with which the same source gives the same device code again.
std::vector<std::string> flagsOf(const CompilerInstance &Compiler) {
  const LangOptions &Language = Compiler.getLangOpts();
  const CodeGenOptions &Code = Compiler.getCodeGenOpts();
  std::vector<std::string> Flags{
      "-O" + std::to_string(Code.OptimizationLevel),
      std::string("-std=") + LangStandard::getLangStandardForKind(Language.LangStd).getName()};
  const std::pair<bool, const char *> Switches[] = {
      {Language.FastMath, "-ffast-math"},
      {Language.getDefaultFPContractMode() == LangOptions::FPM_Off, "-ffp-contract=off"},
      {Language.GPUDeviceApproxTranscendentals, "-fgpu-approx-transcendentals"},
      {Language.GPURelocatableDeviceCode, "-fgpu-rdc"},
      {Code.FP32DenormalMode.inputsAreZero(), "-fgpu-flush-denormals-to-zero"}};
  for (const auto &[IsSet, Flag] : Switches)
    if (IsSet)
      Flags.emplace_back(Flag);
  addPreprocessorFlags(Compiler, Flags);
  return Flags;
}

} // namespace

UnitMaker::UnitMaker(CompilerInstance &Compiler) : Compiler(Compiler) {
  CodeGenOptions &Options = Compiler.getCodeGenOpts();
  AddedLineInfo = Options.getDebugInfo() < llvm::codegenoptions::DebugDirectivesOnly;
  if (AddedLineInfo) {
    Options.setDebugInfo(llvm::codegenoptions::DebugDirectivesOnly);
    Options.DebugColumnInfo = true;
  }
  const auto &Inputs = Compiler.getFrontendOpts().Inputs;
  Header.Source = normalPath(!Inputs.empty() && Inputs[0].isFile() ? Inputs[0].getFile() : "-");
  Header.Architecture = Compiler.getTargetOpts().CPU;
  Header.Features = llvm::join(Compiler.getTargetOpts().FeaturesAsWritten, ",");
  Header.OptLevel = Options.OptimizationLevel;
  Header.FuseMultiplyAdd =
      Compiler.getLangOpts().getDefaultFPContractMode() == LangOptions::FPM_Fast;
  std::error_code Ignored;
  Header.Directory = std::filesystem::current_path(Ignored);
  Header.Flags = flagsOf(Compiler);
}

std::unique_ptr<ASTConsumer> UnitMaker::consumer() {
  return std::make_unique<TreeConsumer>([this](ASTContext &Context) { readTree(Context); });
}

void UnitMaker::readTree(ASTContext &Context) {
  Read = readSourceFacts(Context);
  const SourceManager &Sources = Context.getSourceManager();
  for (unsigned Index = 0; Index < Sources.local_sloc_entry_size(); ++Index) {
    const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(Index);
    if (!Entry.isFile() || Entry.getFile().getName().empty())
      continue;
    const std::string File = normalPath(Entry.getFile().getName());
    const SrcMgr::ContentCache &Content = Entry.getFile().getContentCache();
    // A pragma makes a system header of a file only from its own line on.
    if (SrcMgr::isSystem(Entry.getFile().getFileCharacteristic()) ||
        (Entry.getFile().hasLineDirectives() &&
         Sources.isInSystemHeader(Sources.getLocForEndOfFile(
             Sources.getFileID(SourceLocation::getFromRawEncoding(Entry.getOffset()))))))
      // Line info has the name under which it was first opened, as for a repair.
      SystemFiles.insert(
          {File, Content.OrigEntry ? normalPath(Content.OrigEntry->getName()) : File});
    else if (Content.OrigEntry && Content.getBufferDataIfLoaded())
      Header.FileHashes[File] = hashOf(*Content.getBufferDataIfLoaded());
    if (const std::string Name = renamed(File, Compiler.getCodeGenOpts()); Name != File)
      Header.RenamedFiles[Name] = File;
  }
}

Unit UnitMaker::make(llvm::Module &Code) const {
  Unit Made{.Header = Header};
  escapeFileNames(Code, Made.Header);
  Made.Header.Promotions = Read.Promotions;
  Made.Header.Locals = Read.Locals;
  std::map<std::string_view, const KernelSource *> FromTree;
  for (const KernelSource &Kernel : Read.Kernels)
    FromTree[Kernel.Symbol] = &Kernel;

  std::set<std::string> SystemFilesUsed;
  for (const llvm::Function &Function : Code) {
    const llvm::DISubprogram *Lines = Function.getSubprogram();
    const std::string File = Lines ? pathOf(*Lines->getFile(), Made.Header) : "";
    if (SystemFiles.contains(File))
      SystemFilesUsed.insert(File);
    if (Function.isDeclaration() || Function.getCallingConv() != llvm::CallingConv::PTX_Kernel)
      continue;
    const auto Known = FromTree.find(withoutFileSuffix(Function.getName()));
    KernelSource Kernel = Known == FromTree.end() ? KernelSource{} : *Known->second;
    Kernel.Symbol = Function.getName();
    if (Kernel.Name.empty())
      Kernel.Name = displayName(Kernel.Symbol);
    if (Kernel.Where.File.empty())
      Kernel.Where = {.File = File, .Line = Lines ? Lines->getLine() : 0};
    Made.Header.Kernels.push_back(std::move(Kernel));
  }
  Made.Header.SystemFiles.assign(SystemFilesUsed.begin(), SystemFilesUsed.end());
  llvm::raw_string_ostream Bitcode(Made.Bitcode);
  llvm::WriteBitcodeToFile(Code, Bitcode, /*ShouldPreserveUseListOrder=*/true);
  return Made;
}

} // namespace gpuopt
