#include "toolchain/NvccOptions.h"

namespace gpuopt {
namespace {
using enum Takes;
using enum Meaning;

/// In the order of `nvcc --help` in CUDA 13.0.
constexpr NvccOption Options[] = {
    {"--cuda", "-cuda"},
    {"--cubin", "-cubin"},
    {"--fatbin", "-fatbin"},
    {"--ptx", "-ptx"},
    {"--optix-ir", "-optix-ir"},
    {"--ltoir", "-ltoir"},
    {"--preprocess", "-E", Nothing, NoCompile},
    {"--generate-dependencies", "-M", Nothing, NoCompile},
    {"--generate-nonsystem-dependencies", "-MM", Nothing, NoCompile},
    {"--generate-dependencies-with-compile", "-MD"},
    {"--generate-nonsystem-dependencies-with-compile", "-MMD"},
    {"--dependency-output", "-MF", Value},
    {"--generate-dependency-targets", "-MP"},
    {"--compile", "-c"},
    {"--device-c", "-dc", Nothing, Relocatable},
    {"--device-w", "-dw", Nothing, NotRelocatable},
    {"--device-link", "-dlink", Nothing, NoCompile},
    {"--link", "-link"},
    {"--lib", "-lib"},
    {"--run", "-run"},
    {"--output-file", "-o", Value},
    {"--pre-include", "-include", List, Include},
    {"--objdir-as-tempdir", "-objtemp"},
    {"--library", "-l", List},
    {"--define-macro", "-D", List, Define},
    {"--undefine-macro", "-U", List, Undefine},
    {"--include-path", "-I", List, Include},
    {"--system-include", "-isystem", List, Include},
    {"--library-path", "-L", List},
    {"--output-directory", "-odir", Value},
    {"--compiler-bindir", "-ccbin", Value},
    {"--allow-unsupported-compiler", "-allow-unsupported-compiler"},
    {"--archiver-binary", "-arbin", Value},
    {"--cudart", "-cudart", Value},
    {"--cudadevrt", "-cudadevrt", Value},
    {"--libdevice-directory", "-ldir", Value},
    {"--target-directory", "-target-dir", Value},
    {"--use-local-env", "-use-local-env"},
    {"--force-cl-env-setup", "-force-cl-env-setup"},
    {"--profile", "-pg"},
    {"--debug", "-g"},
    {"--device-debug", "-G", Nothing, DeviceDebug},
    {"--generate-line-info", "-lineinfo"},
    {"--optimization-info", "-opt-info", List},
    {"--optimize", "-O", Value},
    {"--Ofast-compile", "-Ofc", Value, NotApplied},
    {"--dopt", "-dopt", Value, DeviceOptimise},
    {"--dlink-time-opt", "-dlto", Nothing, NotApplied},
    {"--lto", "-lto", Nothing, NotApplied},
    {"--gen-opt-lto", "-gen-opt-lto"},
    {"--ftemplate-backtrace-limit", "-ftemplate-backtrace-limit", Value},
    {"--ftemplate-depth", "-ftemplate-depth", Value, TemplateDepth},
    {"--no-exceptions", "-noeh"},
    {"--shared", "-shared"},
    {"--x", "-x", Value, Language},
    {"--std", "-std", Value, Standard},
    {"--no-host-device-initializer-list", "-nohdinitlist"},
    {"--no-host-device-move-forward", "-nohdmoveforward"},
    {"--expt-relaxed-constexpr", "-expt-relaxed-constexpr", Nothing, RelaxedConstexpr},
    {"--extended-lambda", "-extended-lambda", Nothing, ExtendedLambda},
    {"--expt-extended-lambda", "-expt-extended-lambda", Nothing, ExtendedLambda},
    {"--machine", "-m", Value},
    {"--m64", "-m64"},
    {"--compiler-options", "-Xcompiler", List, HostOptions},
    {"--linker-options", "-Xlinker", List},
    {"--archive-options", "-Xarchive", List},
    {"--ptxas-options", "-Xptxas", List, AssemblerOptions},
    {"--nvlink-options", "-Xnvlink", List},
    {"--static-global-template-stub", "-static-global-template-stub", Value},
    {"--device-entity-has-hidden-visibility", "-device-entity-has-hidden-visibility", Value},
    {"--forward-unknown-to-host-compiler", "-forward-unknown-to-host-compiler", Nothing,
     ForwardUnknown},
    {"--forward-unknown-to-host-linker", "-forward-unknown-to-host-linker"},
    {"--forward-unknown-opts", "-forward-unknown-opts", Nothing, ForwardUnknown},
    {"--dont-use-profile", "-noprof"},
    {"--dryrun", "-dryrun"},
    {"--verbose", "-v"},
    {"--threads", "-t", Value},
    {"--split-compile", "-split-compile", Value},
    {"--split-compile-extended", "-split-compile-extended", Value},
    {"--fdevice-syntax-only", "-fdevice-syntax-only"},
    {"--fdevice-time-trace", "-fdevice-time-trace", Value},
    {"--keep", "-keep"},
    {"--keep-dir", "-keep-dir", Value},
    {"--save-temps", "-save-temps"},
    {"--clean-targets", "-clean"},
    {"--time", "-time", Value},
    {"--run-args", "-run-args", List},
    {"--input-drive-prefix", "-idp", Value},
    {"--dependency-drive-prefix", "-ddp", Value},
    {"--drive-prefix", "-dp", Value},
    {"--dependency-target-name", "-MT", Value},
    {"--no-align-double", ""},
    {"--no-device-link", "-nodlink"},
    {"--gpu-architecture", "-arch", Value, Architecture},
    {"--gpu-code", "-code", List},
    {"--generate-code", "-gencode", Value, GenerateCode},
    {"--relocatable-device-code", "-rdc", Value, Relocatable},
    {"--entries", "-e", List},
    {"--maxrregcount", "-maxrregcount", Value, MaxRegisters},
    {"--use_fast_math", "-use_fast_math", Nothing, FastMath},
    {"--ftz", "-ftz", Value, FlushDenormals},
    {"--prec-div", "-prec-div", Value, PreciseDivision},
    {"--prec-sqrt", "-prec-sqrt", Value, PreciseSqrt},
    {"--fmad", "-fmad", Value, FuseMultiplyAdd},
    {"--extra-device-vectorization", "-extra-device-vectorization", Nothing, NotApplied},
    {"--default-stream", "-default-stream", Value, DefaultStream},
    {"--disable-warnings", "-w"},
    {"--keep-device-functions", "-keep-device-functions"},
    {"--source-in-ptx", "-src-in-ptx"},
    {"--restrict", "-restrict", Nothing, NotApplied},
    {"--Wreorder", "-Wreorder"},
    {"--Wdefault-stream-launch", "-Wdefault-stream-launch"},
    {"--Wmissing-launch-bounds", "-Wmissing-launch-bounds"},
    {"--Wext-lambda-captures-this", "-Wext-lambda-captures-this"},
    {"--Wno-deprecated-declarations", "-Wno-deprecated-declarations"},
    {"--Wno-deprecated-gpu-targets", "-Wno-deprecated-gpu-targets"},
    {"--Werror", "-Werror", List},
    {"--resource-usage", "-res-usage"},
    {"--extensible-whole-program", "-ewp"},
    {"--no-compress", "-no-compress"},
    {"--qpp-config", "-qpp-config"},
    {"--compile-as-tools-patch", "-astoolspatch"},
    {"--list-gpu-code", "-code-ls"},
    {"--list-gpu-arch", "-arch-ls"},
    {"--display-error-number", "-err-no"},
    {"--no-display-error-number", "-no-err-no"},
    {"--diag-error", "-diag-error", List},
    {"--diag-suppress", "-diag-suppress", List},
    {"--diag-warn", "-diag-warn", List},
    {"--host-linker-script", "-hls", Value},
    {"--augment-host-linker-script", "-aug-hls"},
    {"--relocatable-link", "-r"},
    {"--brief-diagnostics", "-brief-diag", Value},
    {"--jump-table-density", "-jtd", Value, NotApplied},
    {"--relocatable-ptx", "-reloc-ptx"},
    {"--device-stack-protector", "-device-stack-protector", Value, NotApplied},
    {"--compress-mode", "-compress-mode", Value},
    {"--frandom-seed", "-frandom-seed", Value},
    {"--sanitize", "-sanitize", Value, NotApplied},
    {"--jobserver", "-jobserver"},
    {"--help", "-h"},
    {"--version", "-V"},
    {"--options-file", "-optf", List, OptionsFile},
    // Not in the help, but accepted, and used by real builds.
    {"--cudafe-options", "-Xcudafe", List},
    {"--fatbin-options", "-Xfatbin", List},
    {"--cicc-options", "-Xcicc", List, NotApplied},
};

} // namespace

/// Only a few one-letter options may touch their value: "-march=native" is not -m.
static bool touchesValue(const NvccOption &Option, std::string_view Word) {
  if (Option.Short.size() != 2 || Word.size() <= 2 || !Word.starts_with(Option.Short))
    return false;
  const std::string_view Allowed = '0' <= Word[2] && Word[2] <= '9' ? "DUILlOt" : "DUILl";
  return Allowed.find(Word[1]) != std::string_view::npos;
}

std::optional<NvccMatch> matchNvccOption(std::string_view Word) {
  const std::string_view Name = Word.substr(0, Word.find('='));
  for (const NvccOption &Option : Options) {
    if (Name.empty() || (Name != Option.Long && Name != Option.Short))
      continue;
    if (Name == Word)
      return NvccMatch{&Option, std::nullopt};
    if (Option.Argument != Nothing)
      return NvccMatch{&Option, std::string(Word.substr(Name.size() + 1))};
  }
  for (const NvccOption &Option : Options)
    if (touchesValue(Option, Word))
      return NvccMatch{&Option, std::string(Word.substr(2))};
  return std::nullopt;
}

} // namespace gpuopt
