#include "toolchain/Request.h"

#include <algorithm>

namespace gpuopt {

unsigned capabilityOf(const std::string &Architecture) {
  return std::strtoul(Architecture.c_str() + std::min<size_t>(3, Architecture.size()), nullptr, 10);
}

/// "a" of "sm_90a", which is for that card alone, or "f" of "sm_100f", which is for its family.
static std::string suffixOf(const std::string &Architecture) {
  return Architecture.substr(Architecture.find_last_of("0123456789") + 1);
}

static bool isSameFamily(const std::string &Architecture, unsigned Capability) {
  return capabilityOf(Architecture) / 10 == Capability / 10;
}

/// The driver takes the newest code that it can, and of two the more specific.
static std::pair<unsigned, int> preference(const std::string &Architecture) {
  const std::string Suffix = suffixOf(Architecture);
  return {capabilityOf(Architecture), Suffix == "a" ? 2 : Suffix == "f" ? 1 : 0};
}

/// The one of the command's architectures whose code a card of this capability runs.
static std::optional<std::string> builtFor(const ScanCommand &Command, unsigned Capability) {
  const auto Runs = [&](const std::string &Each) {
    if (suffixOf(Each) == "a")
      return capabilityOf(Each) == Capability;
    const bool IsPortable = suffixOf(Each).empty() && !std::ranges::count(Command.WithoutPtx, Each);
    return capabilityOf(Each) <= Capability && (IsPortable || isSameFamily(Each, Capability));
  };
  std::optional<std::string> Best = Command.DefaultArchitecture;
  for (const std::string &Each : Command.Architectures)
    if (Runs(Each) && (!Best || preference(Each) > preference(*Best)))
      Best = Each;
  return Best && Runs(*Best) ? Best : std::nullopt;
}

std::string architectureFor(const ScanCommand &Command, unsigned Capability) {
  const std::optional<std::string> Built = builtFor(Command, Capability);
  if (Built && isSameFamily(*Built, Capability) && suffixOf(*Built) != "f")
    return *Built;
  // Code for an older card is compiled again by the driver, for this one.
  return "sm_" + std::to_string(Capability) + suffixOf(Built.value_or("sm_0"));
}

std::string newestArchitecture(const ScanCommand &Command) {
  return Command.Architectures.empty() ? "sm_90"
                                       : std::ranges::max(Command.Architectures, {}, preference);
}

std::string virtualArchitecture(const ScanCommand &Command, const std::string &Architecture) {
  return std::ranges::count(Command.Architectures, Architecture) != 0
             ? Architecture
             : builtFor(Command, capabilityOf(Architecture)).value_or(Architecture);
}

/// Clang has no family targets. The card's own has all that its family has.
static std::string clangTarget(const std::string &Architecture) {
  return suffixOf(Architecture) == "f" ? "sm_" + std::to_string(capabilityOf(Architecture)) + "a"
                                       : Architecture;
}

/// Makes the source see what nvcc shows it when it compiles for Virtual.
static void addArchitectureMacros(ScanRequest &Request, const std::string &Virtual) {
  std::vector<std::string> &Flags = Request.Flags;
  const std::string &Target = Request.Build.Architecture;
  const std::string Number = std::to_string(10 * capabilityOf(Virtual));
  if (capabilityOf(Virtual) != capabilityOf(Target))
    Flags.insert(Flags.end(), {"-U__CUDA_ARCH__", "-D__CUDA_ARCH__=" + Number});
  if (suffixOf(Virtual) == "a")
    Flags.push_back("-D__CUDA_ARCH_SPECIFIC__=" + Number);
  else if (suffixOf(Target) == "a")
    Flags.push_back("-U__CUDA_ARCH_FEAT_SM" + std::to_string(capabilityOf(Target)) + "_ALL");
  if (!suffixOf(Virtual).empty())
    Flags.push_back("-D__CUDA_ARCH_FAMILY_SPECIFIC__=" + Number);
}

ScanRequest requestFor(const ScanCommand &Command, const std::string &Architecture) {
  ScanRequest Request{.Directory = Command.Directory,
                      .Flags = Command.Flags,
                      .Toolkit = Command.Toolkit.value_or(""),
                      .Build = {.Source = Command.File,
                                .Compiler = Command.Compiler,
                                .Architecture = clangTarget(Architecture),
                                .MaxRegisters = Command.MaxRegisters}};
  if (Command.Compiler != "nvcc")
    return Request;
  addArchitectureMacros(Request, virtualArchitecture(Command, Architecture));
  Request.Build.PreciseDivision = Command.PreciseDivision;
  Request.Build.PreciseSqrt = Command.PreciseSqrt;
  // nvcc's --use_fast_math replaces four functions more than Clang's flag does.
  if (Command.FastMath)
    Request.Flags.insert(Request.Flags.end(),
                         {"-fgpu-approx-transcendentals", "-D__nv_expf=__nv_fast_expf",
                          "-D__nv_exp10f=__nv_fast_exp10f", "-D__nv_powf=__nv_fast_powf",
                          "-D__nv_tanf=__nv_fast_tanf"});
  if (Command.FlushDenormals)
    Request.Flags.emplace_back("-fgpu-flush-denormals-to-zero");
  if (!Command.FuseMultiplyAdd)
    Request.Flags.emplace_back("-ffp-contract=off");
  // The scanner's forced header defines it, once Clang's own headers have been read.
  std::ranges::replace(Request.Flags, "-D__CUDACC_EXTENDED_LAMBDA__", "-D__gpuopt_extended_lambda");
  // With -arch=native or -arch=all, the command itself does not say what the list holds.
  const auto IsList = [](const std::string &Flag) {
    return Flag.starts_with("-D__CUDA_ARCH_LIST__=");
  };
  if (std::ranges::none_of(Request.Flags, IsList))
    Request.Flags.push_back("-D__CUDA_ARCH_LIST__=" +
                            std::to_string(10 * capabilityOf(Architecture)));
  return Request;
}

std::vector<Path> includeFoldersOf(const ScanCommand &Command) {
  std::vector<Path> Folders;
  for (auto Flag = Command.Flags.begin(); Flag != Command.Flags.end(); ++Flag)
    if (*Flag == "-iquote" && Flag + 1 != Command.Flags.end())
      Folders.push_back(Command.Directory / *++Flag);
    else if (Flag->starts_with("-I"))
      Folders.push_back(Command.Directory / Flag->substr(2));
  return Folders;
}

bool isRelocatable(const ScanCommand &Command) {
  return std::ranges::any_of(Command.Flags, [](const std::string &Flag) {
    return Flag == "-fgpu-rdc" || Flag == "-fcuda-rdc";
  });
}

ScanCommand commandForCopy(ScanCommand Command, const Path &Original, const Path &Copy) {
  Command.File = Copy;
  for (std::vector<std::string> *Options : {&Command.Flags, &Command.OwnOptions})
    Options->insert(Options->begin(), "-I" + Original.parent_path().string());
  return Command;
}

} // namespace gpuopt
