/// Finds the CUDA toolkits, and checks the one in use against the driver and the cards.
#include "cli/machine/doctor/Checkup.h"
#include "report/UserText.h"
#include "rules/Wording.h"
#include "runtime/cuda/Driver.h"
#include "support/Installation.h"
#include "support/Subprocess.h"

#include <fmt/core.h>
#include <glob.h>

#include <fstream>
#include <set>

namespace gpuopt::checkup {
namespace {
namespace fs = std::filesystem;

using enum State;

constexpr unsigned OldestToolkit = 12060;
constexpr const char *Assembler = "bin/ptxas", *Libdevice = "nvvm/libdevice";
constexpr std::array Parts{Assembler, Libdevice, "include/cuda_runtime.h"};
constexpr const char *GetOne =
    "Install the CUDA toolkit, 12.6 or later, or load its module, and set CUDA_HOME to it";

bool has(const Path &Root, const char *Part) {
  std::error_code Ignored;
  return fs::exists(Root / Part, Ignored);
}

bool isToolkit(const Path &Root) {
  return std::ranges::any_of(Parts, [&](const char *Part) { return has(Root, Part); });
}

std::optional<unsigned> versionOf(const Path &Root) {
  constexpr std::string_view Definition = "#define CUDA_VERSION ";
  for (const char *Header : {"include/cuda.h", "targets/x86_64-linux/include/cuda.h"}) {
    std::ifstream Lines(Root / Header);
    for (std::string Line; std::getline(Lines, Line);)
      if (Line.starts_with(Definition))
        return std::strtoul(Line.c_str() + Definition.size(), nullptr, 10);
  }
  return std::nullopt;
}

/// Those that gpuopt looks in, then those where NVIDIA's installers and distributions put others.
std::vector<Path> candidates() {
  std::vector<Path> Roots = cudaToolkits();
  for (const char *Pattern :
       {"/usr/local/cuda-*", "/opt/cuda*", "/opt/nvidia/hpc_sdk/*/*/cuda/*", "/usr/lib/cuda"}) {
    glob_t Matches{};
    glob(Pattern, GLOB_ONLYDIR, nullptr, &Matches);
    for (const char *Match : std::span(Matches.gl_pathv, Matches.gl_pathc)) {
      std::error_code Failure;
      if (const Path Root = fs::canonical(Match, Failure);
          !Failure && std::ranges::count(Roots, Root) == 0)
        Roots.push_back(Root);
    }
    globfree(&Matches);
  }
  return Roots;
}

std::string titleOf(const Toolkit &Of) {
  return fmt::format("{} in {}", Of.Version ? "CUDA " + cudaVersionName(*Of.Version) : "a toolkit",
                     Of.Root);
}

Check checkUsed(const Toolkit &Used) {
  const std::string Message = titleOf(Used) + " is used";
  if (!Used.Missing.empty())
    return {"toolkit", Warning, fmt::format("{}, and lacks {}", Message, listed(Used.Missing)),
            "Install the rest of it, or set CUDA_HOME to a complete toolkit"};
  if (Used.Version && *Used.Version < OldestToolkit)
    return {"toolkit", Failed, Message + ", and is too old", GetOne};
  return {"toolkit", Ok, Message};
}

Checks listToolkits(const std::vector<Toolkit> &Installed, const Toolkit *Used) {
  Checks All{Used
                 ? checkUsed(*Used)
                 : Check{"toolkit", Failed,
                         "no CUDA toolkit is in CUDA_HOME, on PATH or in /usr/local/cuda", GetOne}};
  for (const Toolkit &Other : Installed) {
    const bool GivesAssembler = findInToolkit(Assembler) == Path(Other.Root) / Assembler;
    // A folder such as /usr/local may hold only a wrapper that starts a toolkit's ptxas.
    if (!Other.Used && (GivesAssembler || Other.Version || has(Other.Root, Libdevice)))
      All.push_back({"other-toolkit", Ok,
                     titleOf(Other) + (GivesAssembler ? " gives only its ptxas" : " is not used")});
  }
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const auto Root = environmentVariable(Variable); Root && !has(*Root, Assembler))
      All.push_back({"other-toolkit", Warning,
                     fmt::format("{} is {}, which has no {}", Variable, *Root, Assembler),
                     "Set it to a toolkit's root folder, or unset it"});
  return All;
}

/// Within a major release, machine code runs on an older driver, but PTX does not.
Check againstDriver(const char *Name, const std::string &What, unsigned Version, unsigned Driver) {
  const std::string Message = fmt::format("{} is from CUDA {}, and the driver supports {}", What,
                                          cudaVersionName(Version), cudaVersionName(Driver));
  if (Version / 10 <= Driver / 10)
    return {Name, Ok, Message};
  const bool SameMajor = Version / 1000 == Driver / 1000;
  return {Name, SameMajor ? Warning : Failed,
          Message + (SameMajor ? ", so its newer features may fail" : ", which is too old for it"),
          fmt::format("Update the driver, or set CUDA_HOME to a toolkit of {} or earlier",
                      cudaVersionName(Driver))};
}

Check checkTarget(const Path &Ptxas, unsigned Capability) {
  try {
    const TemporaryFolder Folder;
    writeFile(Folder.path() / "checkup.ptx", embedded::CheckupPtx);
    Subprocess({Ptxas, fmt::format("-arch=sm_{}", Capability), Folder.path() / "checkup.ptx", "-o",
                Folder.path() / "checkup.cubin"})
        .finish(Seconds(60));
    return {"target", Ok, fmt::format("the toolkit compiles for sm_{}", Capability)};
  } catch (const Error &Cause) {
    return {"target", Failed,
            fmt::format("{} cannot compile for sm_{}: {}", Ptxas.string(), Capability,
                        linesOf(Cause.what()).at(0)),
            Capability < 75 ? "CUDA 13 dropped this card. Set CUDA_HOME to a 12.x toolkit"
                            : "Set CUDA_HOME to a toolkit that is newer than the card"};
  }
}

Checks checkTargets(const Survey &Found) {
  const std::optional<Path> Ptxas = findInToolkit(Assembler);
  if (!Ptxas || Found.Gpus.empty())
    return {{"target", Skipped, "it takes a GPU and a toolkit's ptxas"}};
  Checks Each;
  std::set<unsigned> Seen;
  for (const Device &Gpu : Found.Gpus)
    if (Seen.insert(Gpu.Capability).second)
      Each.push_back(checkTarget(*Ptxas, Gpu.Capability));
  return Each;
}

Check checkCupti(const Survey &Found) {
  if (!Found.CuptiProblem.empty())
    return fromProblem("cupti", Failed, Found.CuptiProblem,
                       "Stop other profilers, and set CUDA_HOME to the driver's CUDA version");
  if (const std::optional<std::string> Other = environmentVariable("CUDA_INJECTION64_PATH"))
    return {"cupti", Failed, "another profiler would hold it: CUDA_INJECTION64_PATH is " + *Other,
            "Unset that variable, or run gpuopt outside that profiler"};
  const unsigned Version = Found.CuptiVersion.value_or(0);
  if (Found.DriverVersion)
    return againstDriver("cupti", Found.CuptiFile, Version, *Found.DriverVersion);
  return {"cupti", Ok,
          fmt::format("{} is from CUDA {}", Found.CuptiFile, cudaVersionName(Version))};
}

} // namespace

std::vector<Toolkit> installedToolkits() {
  // The ptxas on PATH may be a wrapper with no toolkit round it.
  const char *Mark = findInToolkit(Libdevice) ? Libdevice : Assembler;
  std::vector<Toolkit> Installed;
  for (const Path &Root : candidates()) {
    if (!isToolkit(Root))
      continue;
    Toolkit Found{Root, versionOf(Root), findInToolkit(Mark) == Root / Mark};
    for (const char *Part : Parts)
      if (!has(Root, Part))
        Found.Missing.emplace_back(Part);
    Installed.insert(Found.Used ? Installed.begin() : Installed.end(), Found);
  }
  return Installed;
}

Checks checkToolkits(const std::vector<Toolkit> &Installed, const Survey &Found) {
  const Toolkit *Used = !Installed.empty() && Installed[0].Used ? Installed.data() : nullptr;
  Checks All = listToolkits(Installed, Used);
  All.push_back(
      Used && Used->Version && Found.DriverVersion
          ? againstDriver("driver-toolkit", "the toolkit", *Used->Version, *Found.DriverVersion)
          : Check{"driver-toolkit", Skipped, "it takes a driver, and a toolkit with its cuda.h"});
  std::ranges::move(checkTargets(Found), std::back_inserter(All));
  All.push_back(checkCupti(Found));
  return All;
}

} // namespace gpuopt::checkup
