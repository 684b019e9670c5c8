#include "support/Installation.h"
#include "toolchain/NvccOptions.h"
#include "toolchain/Translation.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <utility>

namespace gpuopt {
namespace {

class NvccTranslation : Translation {
public:
  NvccTranslation(const CompileCommand &Command, const Words &Arguments)
      : Translation(Command, "nvcc", Arguments) {}
  std::optional<ScanCommand> run(const Path &Program);

private:
  void read(const NvccMatch &Match);
  void apply(const NvccOption &Option, const std::string &Value);
  std::optional<bool> truthOf(const NvccOption &Option, const std::string &Value);
  void addGeneratedCode(const std::string &Value);
  Words wordsOf(const std::string &Value);
  bool addHostOption(const std::string &Word);
  void addHostOptions();
  void addUnknown(const std::string &Word);
  void findToolkit(const Path &Program);
  void addCompilerMacros();
  void settleCodeGeneration();

  std::string Language;
  std::string Standard = "c++17";
  Words HostOptions, AssemblerOptions, Unknown;
  std::set<std::string> WithPtx; ///< As "90a".
  std::optional<std::string> Registers;
  /// An explicit value wins over --use_fast_math, wherever that stands.
  std::optional<bool> Flush, PreciseDivision, PreciseSqrt, Fuse;
  bool Compiles = true, Forwards = false, IsRelocatable = false, OptimisesDebug = false;
  bool NamesArchitecture = false;
};

} // namespace

static bool shapesDeviceCode(const NvccOption &Option) {
  constexpr std::string_view HostCompiler[] = {"-ccbin", "-allow-unsupported-compiler"};
  constexpr Meaning Others[] = {Meaning::None, Meaning::Language, Meaning::OptionsFile,
                                Meaning::Architecture, Meaning::GenerateCode};
  // nvcc refuses these beside the -gencode with which a cubin is asked for.
  if (Option.Short == "-dlto" || Option.Short == "-lto")
    return false;
  return isOneOf(Option.Short, HostCompiler) || std::ranges::count(Others, Option.Effect) == 0;
}

void NvccTranslation::read(const NvccMatch &Match) {
  const NvccOption &Option = *Match.Option;
  if (Option.Argument == Takes::Nothing) {
    if (shapesDeviceCode(Option))
      Result.OwnOptions.emplace_back(Option.Long);
    return apply(Option, "true");
  }
  const std::string Value = Match.Value ? *Match.Value : valueOf(Option.Long);
  if (shapesDeviceCode(Option))
    Result.OwnOptions.insert(Result.OwnOptions.end(), {std::string(Option.Long), Value});
  Words Items = Option.Argument == Takes::List ? splitList(Value) : Words{Value};
  // Each file's words go to the front, so the last is read first.
  if (Option.Effect == Meaning::OptionsFile)
    std::ranges::reverse(Items);
  for (const std::string &Item : Items)
    if (!Item.empty())
      apply(Option, Item);
}

std::optional<bool> NvccTranslation::truthOf(const NvccOption &Option, const std::string &Value) {
  if (Value == "true")
    return true;
  if (Value == "false")
    return false;
  note("bad-option", fmt::format("{} takes true or false, not '{}'", Option.Long, Value));
  return std::nullopt;
}

/// nvcc hands options to its tools through a shell.
Words NvccTranslation::wordsOf(const std::string &Value) {
  try {
    return splitWords(Value, Quoting::Shell);
  } catch (const Error &Cause) {
    note("bad-option", fmt::format("'{}' is left out: {}", Value, Cause.what()));
    return {};
  }
}

/// "90a" of "compute_90a".
static std::string versionOf(const std::string &Name) { return Name.substr(Name.find('_') + 1); }

/// Value reads "arch=compute_80,code=[sm_80,compute_80]".
void NvccTranslation::addGeneratedCode(const std::string &Value) {
  for (const std::string &Item : splitList(Value)) {
    if (!Item.starts_with("arch="))
      continue;
    addArchitecture(Item.substr(Item.find('=') + 1));
    if (Value.find("compute_", Value.find("code=")) != std::string::npos)
      WithPtx.insert(versionOf(Item));
  }
}

void NvccTranslation::apply(const NvccOption &Option, const std::string &Value) {
  switch (Option.Effect) {
  case Meaning::None:
    break;
  case Meaning::NotApplied:
    note("option-not-applied",
         fmt::format("nvcc's option {} is not applied to twins", Option.Long));
    break;
  case Meaning::NoCompile:
    Compiles = false;
    break;
  case Meaning::Language:
    Language = Value;
    break;
  case Meaning::Define:
  case Meaning::Undefine:
    addFlag(std::string(Option.Short) + Value);
    break;
  case Meaning::Include:
    addInclude(Option.Short, withoutQuotes(Value));
    break;
  case Meaning::Standard:
    Standard = Value;
    break;
  case Meaning::TemplateDepth:
    addFlag("-ftemplate-depth=" + Value);
    break;
  case Meaning::HostOptions:
    std::ranges::copy(wordsOf(Value), std::back_inserter(HostOptions));
    break;
  case Meaning::ForwardUnknown:
    Forwards = true;
    break;
  case Meaning::AssemblerOptions:
    std::ranges::copy(wordsOf(Value), std::back_inserter(AssemblerOptions));
    break;
  case Meaning::OptionsFile:
    insertFile(withoutQuotes(Value), Quoting::Nvcc);
    break;
  case Meaning::Architecture:
    NamesArchitecture = true;
    addArchitecture(withoutQuotes(Value));
    WithPtx.insert(versionOf(withoutQuotes(Value)));
    break;
  case Meaning::GenerateCode:
    NamesArchitecture = true;
    addGeneratedCode(withoutQuotes(Value));
    break;
  case Meaning::Relocatable:
    IsRelocatable = truthOf(Option, Value).value_or(false);
    break;
  case Meaning::NotRelocatable:
    IsRelocatable = false;
    break;
  case Meaning::MaxRegisters:
    Registers = Value;
    break;
  case Meaning::FastMath:
    Result.FastMath = true;
    break;
  case Meaning::FlushDenormals:
    Flush = truthOf(Option, Value);
    break;
  case Meaning::PreciseDivision:
    PreciseDivision = truthOf(Option, Value);
    break;
  case Meaning::PreciseSqrt:
    PreciseSqrt = truthOf(Option, Value);
    break;
  case Meaning::FuseMultiplyAdd:
    Fuse = truthOf(Option, Value);
    break;
  case Meaning::DeviceDebug:
    Result.DeviceDebug = true;
    break;
  case Meaning::DeviceOptimise:
    OptimisesDebug = true;
    break;
  case Meaning::DefaultStream:
    if (Value == "per-thread")
      addFlag("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
    break;
  case Meaning::ExtendedLambda:
    addFlag("-D__CUDACC_EXTENDED_LAMBDA__");
    break;
  case Meaning::RelaxedConstexpr:
    addFlag("-D__CUDACC_RELAXED_CONSTEXPR__");
    break;
  }
}

/// The host compiler preprocesses device code too, and decides what some types are.
bool NvccTranslation::addHostOption(const std::string &Word) {
  constexpr std::string_view Kept[] = {"-fsigned-char",   "-funsigned-char", "-fshort-enums",
                                       "-fshort-wchar",   "-fno-exceptions", "-fno-rtti",
                                       "-fms-extensions", "-pthread",        "-stdlib=libc++"};
  if (!isOneOf(Word, Kept))
    return addPreprocessorOption(Word);
  addFlag(Word);
  return true;
}

void NvccTranslation::addHostOptions() {
  // They stand before nvcc's own on the host compiler's command line.
  const Words Own = std::exchange(Result.Flags, {});
  Rest.assign(HostOptions.begin(), HostOptions.end());
  while (const std::optional<std::string> Word = next())
    addHostOption(*Word);
  for (const std::string &Word : Unknown)
    if (Word.starts_with('-')) // The others are their values.
      addUnknown(Word);
  std::ranges::copy(Own, std::back_inserter(Result.Flags));
}

void NvccTranslation::addUnknown(const std::string &Word) {
  constexpr std::string_view HostFamilies[] = {"-W",    "-f",      "-m",        "-O",
                                               "-ggdb", "-gdwarf", "-pedantic", "-pipe"};
  if (!Forwards || !(addHostOption(Word) || startsWithOneOf(Word, HostFamilies)))
    note("unknown-option", fmt::format("nvcc's option {} is unknown, and is left out", Word));
}

void NvccTranslation::findToolkit(const Path &Program) {
  std::error_code Failure;
  const Path Root =
      std::filesystem::canonical(Result.Directory / Program, Failure).parent_path().parent_path();
  if (Failure || !Program.has_parent_path())
    return;
  // Conda keeps the headers only under targets/.
  for (const char *Folder : {"targets/sbsa-linux", "targets/x86_64-linux", "."})
    considerToolkit(absoluteIn(Root, Folder));
}

/// 13000 for CUDA 13.0.
static std::optional<unsigned> versionIn(const Path &CudaHeader) {
  constexpr std::string_view Definition = "#define CUDA_VERSION ";
  std::ifstream Header(CudaHeader);
  for (std::string Line; std::getline(Header, Line);)
    if (Line.starts_with(Definition))
      return parseNumber(Line.substr(Definition.size()));
  return std::nullopt;
}

/// Thrust and CUB name their namespace, and so their kernels, after this list.
static std::string architectureList(const Words &Architectures) {
  std::set<unsigned> Numbers;
  for (const std::string &Name : Architectures)
    Numbers.insert(10 * std::stoul(Name.substr(Name.find('_') + 1)));
  return fmt::format("{}", fmt::join(Numbers, ","));
}

void NvccTranslation::addCompilerMacros() {
  const std::optional<Path> Header =
      Result.Toolkit ? *Result.Toolkit / "include/cuda.h" : findInToolkit("include/cuda.h");
  // CCCL refuses __NVCC__ without a version.
  const std::optional<unsigned> Version = Header ? versionIn(*Header) : std::nullopt;
  if (!Version)
    return;
  addFlag("-D__NVCC__");
  addFlag(fmt::format("-D__CUDACC_VER_MAJOR__={}", *Version / 1000));
  addFlag(fmt::format("-D__CUDACC_VER_MINOR__={}", *Version % 1000 / 10));
  addFlag("-D__CUDACC_VER_BUILD__=0");
  const Words Default{*Version >= 13000 ? "sm_75" : "sm_52"};
  if (!NamesArchitecture)
    Result.DefaultArchitecture = Default.front();
  if (const Words &Built = NamesArchitecture ? Result.Architectures : Default; !Built.empty())
    addFlag("-D__CUDA_ARCH_LIST__=" + architectureList(Built));
}

void NvccTranslation::settleCodeGeneration() {
  addFlag("-std=" + Standard);
  // nvcc's own -O is for the host alone.
  addFlag(Result.DeviceDebug && !OptimisesDebug ? "-O0" : "-O3");
  if (Result.DeviceDebug)
    addFlag("-D__CUDACC_DEBUG__");
  if (IsRelocatable)
    addFlag("-fgpu-rdc");
  addAssemblerOptions(AssemblerOptions);
  if (Registers)
    setMaxRegisters(*Registers);
  Result.FlushDenormals = Flush.value_or(Result.FastMath);
  Result.PreciseDivision = PreciseDivision.value_or(!Result.FastMath);
  Result.PreciseSqrt = PreciseSqrt.value_or(!Result.FastMath);
  Result.FuseMultiplyAdd = Fuse.value_or(true);
}

std::optional<ScanCommand> NvccTranslation::run(const Path &Program) {
  // As in nvcc's manual.
  constexpr std::string_view InputTypes[] = {".cu",  ".c",     ".cc",     ".cxx", ".cpp",
                                             ".ptx", ".cubin", ".fatbin", ".o",   ".obj",
                                             ".a",   ".lib",   ".res",    ".so"};
  // An option of a newer nvcc may take a value, and would take another word without it.
  for (bool MayBeValue = false; const std::optional<std::string> Word = next();) {
    const std::optional<NvccMatch> Match = matchNvccOption(*Word);
    if (Match)
      read(*Match);
    else if (Word->starts_with('-') || (MayBeValue && !isInput(*Word, InputTypes)))
      Unknown.push_back(*Word);
    MayBeValue = !Match && Word->starts_with('-') && Word->find('=') == std::string::npos;
  }
  if (!Compiles || (Language.empty() ? Result.File.extension() != ".cu" : Language != "cu"))
    return std::nullopt;
  Result.Program = Program;
  if (Forwards)
    std::ranges::copy(Unknown, std::back_inserter(Result.OwnOptions));
  std::ranges::copy_if(Result.Architectures, std::back_inserter(Result.WithoutPtx),
                       [&](const std::string &Name) { return !WithPtx.contains(versionOf(Name)); });
  addHostOptions();
  findToolkit(Program);
  addCompilerMacros();
  settleCodeGeneration();
  return std::move(Result);
}

std::optional<ScanCommand> translateNvcc(const CompileCommand &Command, const Path &Program,
                                         const Words &Arguments) {
  return NvccTranslation(Command, Arguments).run(Program);
}

} // namespace gpuopt
