/// Builds a program with nvcc and runs gpuopt on it, as a user does on a real GPU.
#pragma once

#include "model/Analysis.h"
#include "runtime/cuda/DeviceInfo.h"
#include "support/Installation.h"
#include "support/Json.h"
#include "support/Subprocess.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace gpuopt {

class Project {
public:
  using Words = std::vector<std::string>;

  /// Why none can be built or run here.
  static std::optional<std::string> obstacle() {
    if (const std::optional<Note> Reason = whyNoGpu())
      return Reason->Message;
    return findInToolkit("bin/nvcc") ? std::nullopt : std::optional("there is no nvcc");
  }

  /// Of copies of these files of test/gpu.
  explicit Project(const Words &Sources) {
    const std::optional<std::string> Prefix = environmentVariable("GPUOPT_PREFIX");
    Command = Prefix.value_or(GPUOPT_BINARY_DIR) + "/bin/gpuopt";
    const Path Home = Prefix ? *Prefix + "/test" : GPUOPT_SOURCE_DIR "/test/gpu";
    Words Build{findInToolkit("bin/nvcc").value(),
                "-O3",
                "-std=c++17",
                "-o",
                "app",
                fmt::format("-arch=sm_{}", describeDevice(0).Capability)};
    for (const std::string &Name : Sources) {
      writeFile(file(Name), readFile(Home / Name));
      Build.push_back(Name);
    }
    const std::string Said = gpuopt({"cc", "-p", Folder.path()}, Build);
    if (!Said.ends_with("status 0\n"))
      throw Error(Said);
  }

  Path file(const std::string &Name) const { return Folder.path() / Name; }

  /// All that it printed, and then "status N".
  std::string gpuopt(const Words &Arguments, const Words &More = {}) const {
    Words All{"env", "-C",   Folder.path(), "sh", "-c", R"("$@" 2>&1; echo "status $?")",
              "sh",  Command};
    All.insert(All.end(), Arguments.begin(), Arguments.end());
    All.insert(All.end(), More.begin(), More.end());
    return Subprocess(All).finish(Seconds(600));
  }

  /// Into the folder "out". It tries each finding's own fixes, and no more.
  Analysis run(const Words &Arguments) const {
    std::filesystem::remove_all(file("out"));
    const std::string Said = gpuopt({"run", "-o", "out", "-p", ".", "--keep", "--counters", "off",
                                     "--search", "0", "--min-share", "101", "--", "./app"},
                                    Arguments);
    if (!exists(file("out/report.json")))
      throw Error(Said);
    return readJson<Analysis>(file("out/report.json"));
  }

private:
  TemporaryFolder Folder;
  std::string Command;
};

inline const KernelReport &kernelIn(const Analysis &Results, const std::string &Name) {
  const auto Found = std::ranges::find(Results.Kernels, Name, &KernelReport::Name);
  if (Found == Results.Kernels.end())
    throw Error("the report has no kernel " + Name);
  return *Found;
}

/// The advised fix of each finding, and the others that were tried.
inline std::vector<Alternative> fixesOf(const KernelReport &Kernel) {
  std::vector<Alternative> All;
  for (const Finding &Found : Kernel.Findings) {
    All.push_back({.Advice = Found.Advice,
                   .Gain = Found.Gain,
                   .Failure = Found.Failure,
                   .Edit = Found.Edit,
                   .Transform = Found.Transform});
    All.insert(All.end(), Found.Alternatives.begin(), Found.Alternatives.end());
  }
  return All;
}

/// For the message of a failed test.
inline std::string summaryOf(const KernelReport &Kernel) {
  std::string Text = Kernel.Name + ":";
  for (const Alternative &Fix : fixesOf(Kernel))
    Text += fmt::format("\n  {} {:.2f}x {} {}", Fix.Transform, Fix.Gain ? Fix.Gain->Value : 0,
                        Fix.Advice, Fix.Failure);
  for (const Note &Each : Kernel.Notes)
    Text += "\n  " + Each.Code + ": " + Each.Message;
  return Text;
}

} // namespace gpuopt
