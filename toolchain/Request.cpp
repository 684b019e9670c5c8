#include "toolchain/Request.h"

#include <algorithm>

namespace gpuopt {

unsigned capabilityOf(const std::string &Architecture) {
  return std::strtoul(Architecture.c_str() + std::min<size_t>(3, Architecture.size()), nullptr, 10);
}

std::string architectureFor(const ScanCommand &Command, unsigned Capability) {
  std::string Best;
  for (const std::string &Each : Command.Architectures)
    if (capabilityOf(Each) <= Capability && capabilityOf(Each) >= capabilityOf(Best))
      Best = Each;
  // Code for an older card is compiled again by the driver, for this one.
  return capabilityOf(Best) / 10 == Capability / 10 ? Best : "sm_" + std::to_string(Capability);
}

std::string newestArchitecture(const ScanCommand &Command) {
  return Command.Architectures.empty() ? "sm_90"
                                       : std::ranges::max(Command.Architectures, {}, capabilityOf);
}

ScanRequest requestFor(const ScanCommand &Command, const std::string &Architecture) {
  ScanRequest Request{.Directory = Command.Directory,
                      .Flags = Command.Flags,
                      .Toolkit = Command.Toolkit.value_or(""),
                      .Build = {.Source = Command.File,
                                .Compiler = Command.Compiler,
                                .Architecture = Architecture,
                                .MaxRegisters = Command.MaxRegisters}};
  if (Command.Compiler != "nvcc")
    return Request;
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
  return std::ranges::count(Command.Flags, "-fgpu-rdc") > 0;
}

ScanCommand commandForCopy(ScanCommand Command, const Path &Original, const Path &Copy) {
  Command.File = Copy;
  for (std::vector<std::string> *Options : {&Command.Flags, &Command.OwnOptions})
    Options->insert(Options->begin(), "-I" + Original.parent_path().string());
  return Command;
}

} // namespace gpuopt
