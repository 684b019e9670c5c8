/// What `gpuopt doctor` finds out, and the checks that it makes of that.
#pragma once

#include "model/Device.h"
#include "runtime/cuda/Nvml.h"

namespace gpuopt::checkup {

/// What NVIDIA's libraries say. A Problem holds the cause and then the remedy.
struct Survey {
  bool LacksLibcuda = false;
  std::optional<unsigned> DriverVersion; ///< Absent if libcuda is missing, or gives none.
  std::optional<Note> NoGpu;
  std::vector<Device> Gpus;
  std::string NvmlProblem;
  std::string DriverRelease;
  std::vector<nvml::Identity> Cards;
  std::optional<unsigned> CuptiVersion;
  std::string CuptiFile;
  std::string CuptiProblem;

  void fields(auto &F) {
    F("lacks_libcuda", LacksLibcuda)("driver_version", DriverVersion);
    F("no_gpu", NoGpu)("gpus", Gpus);
    F("nvml_problem", NvmlProblem)("driver_release", DriverRelease)("cards", Cards);
    F("cupti_version", CuptiVersion)("cupti_file", CuptiFile)("cupti_problem", CuptiProblem);
  }
};

/// Asks a child process, so that a library that hangs or crashes costs only its own part.
Survey survey();
/// What that child does.
int answerSurvey();

struct Toolkit {
  std::string Root;
  std::optional<unsigned> Version; ///< 13000 for 13.0.
  bool Used = false;
  std::vector<std::string> Missing; ///< Parts that gpuopt needs.

  void fields(auto &F) { F("path", Root)("version", Version)("used", Used)("missing", Missing); }
};

/// A warning costs an optional part. A check is skipped when an earlier failure leaves nothing to
/// check.
enum class State : uint8_t { Ok, Warning, Failed, Skipped };
constexpr auto namesOf(State) { return std::array{"ok", "warning", "failed", "skipped"}; }

struct Check {
  std::string Name;
  State Is = State::Ok;
  std::string Message;
  std::string Remedy;

  void fields(auto &F) { F("name", Name)("status", Is)("message", Message)("remedy", Remedy); }
};
using Checks = std::vector<Check>;

/// For a message of the form "the cause. The remedy". Otherwise is for one that names no remedy.
Check fromProblem(std::string Name, State Is, const std::string &Problem, std::string Otherwise);

struct Feature {
  std::string Name;
  std::string Description;
  bool Works = false;
  std::vector<std::string> Needs; ///< The checks that stand in its way.

  void fields(auto &F) {
    F("name", Name)("description", Description)("works", Works)("needs", Needs);
  }
};

struct Checkup {
  unsigned Schema = 1;
  std::string Version;
  Checks All;
  std::vector<Device> Gpus;
  std::vector<Toolkit> Toolkits;
  std::vector<Feature> Features;

  void fields(auto &F) {
    F("schema", Schema)("version", Version)("checks", All)("gpus", Gpus)("toolkits", Toolkits);
    F("features", Features);
  }
};

/// "driver", "gpu", "nvml", "visible-devices" and "slurm".
Checks checkAccess(const Survey &Found);

/// The one that is used comes first.
std::vector<Toolkit> installedToolkits();
/// "toolkit", "driver-toolkit", "target" and "cupti".
Checks checkToolkits(const std::vector<Toolkit> &Installed, const Survey &Found);

/// "installation", "scanner", "clang" and "plugin". The toolkit is null if there is none to use.
Checks checkCompilers(const Toolkit *Used);

/// "kernel" and "counters", in the replay worker, as an analysis would do it.
Checks checkKernel(const Survey &Found);

} // namespace gpuopt::checkup

namespace gpuopt::embedded {
extern const std::string_view CheckupPtx;
} // namespace gpuopt::embedded
