#include "cli/Terminal.h"
#include "cli/machine/Commands.h"
#include "cli/machine/doctor/Checkup.h"
#include "report/Terminal.h"
#include "rules/Wording.h"
#include "support/Installation.h"
#include "support/Json.h"

#include <fmt/core.h>

#include <future>

namespace gpuopt {
using namespace checkup;
using enum State;

Check checkup::fromProblem(std::string Name, State Is, const std::string &Problem,
                           std::string Otherwise) {
  const size_t End = Problem.find(". ");
  return {std::move(Name), Is, Problem.substr(0, End),
          End == std::string::npos ? std::move(Otherwise) : Problem.substr(End + 2)};
}

/// Each of Passed must be fine, on one GPU at least. Each of NotFailed may also have a warning.
static Feature feature(const char *Name, const char *Description, const Checks &All,
                       std::initializer_list<const char *> Passed,
                       std::initializer_list<const char *> NotFailed = {}) {
  Feature Result{Name, Description};
  const auto Require = [&](const char *Needed, State Tolerated) {
    if (std::ranges::none_of(All, [&](const Check &Each) {
          return Each.Name == Needed && (Each.Is == Ok || Each.Is == Tolerated);
        }))
      Result.Needs.emplace_back(Needed);
  };
  for (const char *Needed : NotFailed)
    Require(Needed, Warning);
  for (const char *Needed : Passed)
    Require(Needed, Ok);
  Result.Works = Result.Needs.empty();
  return Result;
}

static std::vector<Feature> featuresOf(const Checks &All) {
  return {feature("report", "report and diff of analysed runs, explain, access, makefile", All, {}),
          feature("lint", "lint, estimate and fix", All, {"scanner"}, {"toolkit"}),
          feature("plugin", "building with clang++ -fplugin=gpuopt", All, {"plugin"}),
          feature("run", "run, tune, verify and starlight: times, rooflines and timed fixes", All,
                  {"installation", "target", "scanner", "kernel"},
                  {"driver", "gpu", "toolkit", "driver-toolkit", "cupti"}),
          feature("counters", "hardware counters in reports", All, {"counters"}),
          feature("monitor", "monitor, and power and clocks in reports", All, {"nvml"})};
}

static Checkup examine() {
  Checkup Result{.Version = std::string(version()), .Toolkits = installedToolkits()};
  const auto Used = std::ranges::find(Result.Toolkits, true, &Toolkit::Used);
  std::future<Checks> Compilers = std::async(std::launch::async, checkCompilers,
                                             Used == Result.Toolkits.end() ? nullptr : &*Used);
  const Survey Found = survey();
  const Checks Kernel = checkKernel(Found);
  for (const Checks &Part :
       {checkAccess(Found), checkToolkits(Result.Toolkits, Found), Compilers.get(), Kernel})
    std::ranges::copy(Part, std::back_inserter(Result.All));
  Result.Gpus = Found.Gpus;
  Result.Features = featuresOf(Result.All);
  return Result;
}

static std::string asText(const Checkup &Result, Colour Style) {
  constexpr std::array Inks{Ink::Gain, Ink::Remark, Ink::Warning, Ink::Faint};
  Terminal Out(Style);
  for (const Check &Each : Result.All) {
    Out.put(fmt::format("{:<9}", nameOf(Each.Is)), Inks.at(static_cast<size_t>(Each.Is)));
    Out.put(fmt::format("{:<17}", Each.Name), Ink::Bold).put(Each.Message).endLine();
    if (!Each.Remedy.empty())
      Out.put(fmt::format("{:<26}remedy: {}", "", Each.Remedy)).endLine();
  }
  Out.endLine().put("What will work here", Ink::Bold).endLine();
  for (const Feature &Each : Result.Features) {
    Out.put(Each.Works ? "  yes  " : "  no   ", Each.Works ? Ink::Gain : Ink::Warning);
    Out.put(Each.Description)
        .put(Each.Works ? "" : " (see " + listed(Each.Needs) + ")", Ink::Faint);
    Out.endLine();
  }
  return Out.text();
}

int doctor(const DoctorArguments &Arguments) {
  if (Arguments.Probe)
    return answerSurvey();
  const Checkup Result = examine();
  print(stdout, Arguments.Format == "json" ? toJson(Result, JsonStyle::Indented) + "\n"
                                           : asText(Result, colourFor(stdout)));
  return std::ranges::count(Result.All, Failed, &Check::Is) > 0 ? 1 : 0;
}

} // namespace gpuopt
