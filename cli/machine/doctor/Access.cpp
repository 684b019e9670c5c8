/// Checks what lies between this process and a GPU.
#include "cli/machine/doctor/Checkup.h"
#include "report/Quantities.h"
#include "runtime/cuda/Driver.h"
#include "runtime/replay/CounterAccess.h"
#include "support/Installation.h"
#include "toolchain/Invocation.h"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

namespace gpuopt::checkup {
namespace {

using enum State;

constexpr unsigned OldestDriver = 12060;
constexpr unsigned OldestCapability = 75;

std::vector<std::string> fieldsOf(const std::string &Text, char Separator) {
  std::vector<std::string> Fields;
  std::istringstream Stream(Text);
  for (std::string Field; std::getline(Stream, Field, Separator);)
    Fields.push_back(Field);
  return Fields;
}

std::string gpus(size_t Count) { return formatCount(Count, "GPU", "GPUs"); }

bool hasCardOnBus() {
  std::error_code Ignored;
  for (const auto &Entry : std::filesystem::directory_iterator("/sys/bus/pci/devices", Ignored)) {
    std::string Vendor;
    std::string Class;
    std::ifstream(Entry.path() / "vendor") >> Vendor;
    std::ifstream(Entry.path() / "class") >> Class;
    if (Vendor == "0x10de" && Class.starts_with("0x03")) // NVIDIA's, and a display controller.
      return true;
  }
  return false;
}

std::string remedyWithoutDriver() {
  switch (replay::systemKindAt("/")) {
  case replay::SystemKind::Wsl:
    return "Install NVIDIA's driver in Windows, not in WSL, and use WSL 2";
  case replay::SystemKind::Container:
    return "On a host with an NVIDIA GPU and its driver, start the container with --gpus all "
           "(Docker) or --nv (Apptainer)";
  case replay::SystemKind::BareMetal:
    break;
  }
  return hasCardOnBus() ? "This machine has an NVIDIA card: install its driver, and reboot"
                        : "No NVIDIA card is on this machine's PCI bus: use a machine that has "
                          "one, with its driver installed";
}

Check checkDriver(const Survey &Found) {
  if (Found.NoGpu && Found.NoGpu->Code == "no-driver") {
    Check Result =
        fromProblem("driver", Failed, Found.NoGpu->Message, "Install the NVIDIA driver again");
    if (Found.LacksLibcuda)
      Result.Remedy = remedyWithoutDriver();
    return Result;
  }
  const unsigned Version = Found.DriverVersion.value_or(0);
  const std::string Message = fmt::format(
      "{} supports CUDA {}", Found.DriverRelease.empty() ? "it" : "release " + Found.DriverRelease,
      cudaVersionName(Version));
  if (Version < OldestDriver)
    return {"driver", Failed, Message,
            fmt::format("Update it to one for CUDA {} or later", cudaVersionName(OldestDriver))};
  return {"driver", Ok, Message};
}

Checks checkGpus(const Survey &Found) {
  if (Found.NoGpu && Found.NoGpu->Code == "no-driver")
    return {{"gpu", Skipped, "no GPU can be used without a working driver"}};
  if (Found.NoGpu)
    return {fromProblem("gpu", Failed, Found.NoGpu->Message, "")};
  Checks Each;
  for (const Device &Gpu : Found.Gpus) {
    Each.push_back({"gpu", Ok,
                    fmt::format("{}: {}, sm_{}, {}, {}", Each.size(), Gpu.Name, Gpu.Capability,
                                formatCapacity(Gpu.MemoryBytes), Gpu.Uuid)});
    if (Gpu.Capability < OldestCapability) {
      Each.back().Is = Failed;
      Each.back().Remedy = fmt::format(
          "Use a card of sm_{} or later: gpuopt cannot replay on this one", OldestCapability);
    }
  }
  return Each;
}

Check checkNvml(const Survey &Found) {
  if (!Found.NvmlProblem.empty())
    return fromProblem("nvml", Warning, Found.NvmlProblem, "Install the NVIDIA driver again");
  if (Found.Cards.empty())
    return {"nvml", Warning, "it finds no GPU that it may read",
            "Use a machine, job or container that has one"};
  std::string Message = "it reads " + gpus(Found.Cards.size());
  for (const nvml::Identity &Card : Found.Cards)
    Message += fmt::format("{} {}{}", &Card == Found.Cards.data() ? ":" : ",", Card.Name,
                           Card.HasMig ? " (split by MIG)" : "");
  return {"nvml", Ok, Message};
}

Check checkVisibleDevices(const Survey &Found) {
  constexpr const char *Name = "visible-devices";
  const char *Value = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!Value)
    return {Name, Ok, "CUDA_VISIBLE_DEVICES is not set, so it hides no GPU"};
  const std::string Is = fmt::format("CUDA_VISIBLE_DEVICES is '{}'", Value);
  const std::vector<std::string> Named = fieldsOf(Value, ',');
  const std::string Remedy =
      environmentVariable("SLURM_JOB_ID")
          ? "Leave it as Slurm sets it: a job's GPUs are numbered from 0"
          : "Unset it, or list GPUs once each, by their numbers from 0 or by their UUIDs";
  if (Named.empty() || Named[0].starts_with('-'))
    return {Name, Failed, Is + ", which hides every GPU", Remedy};
  if (Found.NoGpu && (Found.NoGpu->Code == "no-driver" || Found.Cards.empty()))
    return {Name, Skipped, Is + ", and there is no GPU to check that against"};
  if (Found.Gpus.empty())
    return {Name, Failed,
            fmt::format("{}, which leaves none of this machine's {}", Is, gpus(Found.Cards.size())),
            Remedy};
  if (Named.size() > Found.Gpus.size())
    return {Name, Warning,
            fmt::format("{}, but the driver stops at '{}', and shows {}", Is,
                        Named[Found.Gpus.size()], gpus(Found.Gpus.size())),
            Remedy};
  return {Name, Ok, fmt::format("{}, which shows {}", Is, gpus(Found.Gpus.size()))};
}

size_t allocatedGpus() {
  if (const std::optional<std::string> Count = environmentVariable("SLURM_GPUS_ON_NODE"))
    return std::strtoul(Count->c_str(), nullptr, 10);
  for (const char *List : {"SLURM_STEP_GPUS", "SLURM_JOB_GPUS"})
    if (const std::optional<std::string> Ids = environmentVariable(List))
      return fieldsOf(*Ids, ',').size();
  return 0;
}

Check checkSlurm(const Survey &Found) {
  const State Trouble = Found.Gpus.empty() ? Failed : Warning;
  const std::optional<std::string> Job = environmentVariable("SLURM_JOB_ID");
  if (!Job && findProgram("srun") && Found.Gpus.empty())
    return {"slurm", Warning, "this is outside any Slurm job, as on a login node",
            "Ask for a GPU: srun --gpus=1 gpuopt doctor"};
  if (!Job)
    return {"slurm", Ok, "this is not a Slurm job"};
  const size_t Allocated = allocatedGpus();
  if (Allocated == 0 && Found.Gpus.empty() && environmentVariable("SLURM_GPUS"))
    return {"slurm", Failed, fmt::format("job {} has GPUs, but not in this shell", *Job),
            "Start a step on one of its nodes: srun gpuopt doctor"};
  if (Allocated == 0)
    return {"slurm", Trouble, fmt::format("job {} was given no GPU", *Job),
            "Ask for one with --gpus=1 or --gres=gpu:1"};
  const std::string Given = fmt::format("job {} has {} on this node", *Job, gpus(Allocated));
  if (Allocated == Found.Gpus.size())
    return {"slurm", Ok, Given};
  return {"slurm", Trouble, fmt::format("{}, but the driver shows {}", Given, Found.Gpus.size()),
          "Unless --gpu-bind or --gpus-per-task is meant to do that, leave CUDA_VISIBLE_DEVICES as "
          "Slurm sets it, and pass the GPUs on to any container"};
}

} // namespace

Checks checkAccess(const Survey &Found) {
  Checks All = checkGpus(Found);
  All.insert(All.begin(), checkDriver(Found));
  All.insert(All.end(), {checkNvml(Found), checkVisibleDevices(Found), checkSlurm(Found)});
  return All;
}

} // namespace gpuopt::checkup
