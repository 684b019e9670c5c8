#include "model/Cluster.h"

#include "support/Installation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <sstream>

namespace gpuopt {

std::optional<uint64_t> wholeNumber(const std::optional<std::string> &Text) {
  if (!Text)
    return std::nullopt;
  uint64_t Value = 0;
  const char *End = Text->data() + Text->size();
  const auto [Stop, Failure] = std::from_chars(Text->data(), End, Value);
  return Failure == std::errc() && Stop == End ? std::optional(Value) : std::nullopt;
}

static std::optional<std::string> firstOf(std::initializer_list<const char *> Names) {
  for (const char *Name : Names)
    if (std::optional<std::string> Value = environmentVariable(Name))
      return Value;
  return std::nullopt;
}

std::string hostName() {
  std::array<char, 65> Name{};
  gethostname(Name.data(), Name.size() - 1);
  std::string Host = Name.data();
  std::ranges::replace(Host, '/', '_');
  return Host.empty() || Host.starts_with('.') ? "host" + Host : Host;
}

/// A batch script and an interactive shell are steps too, but many programs run in each in turn.
static std::optional<std::string> slurmStep() {
  constexpr uint64_t FirstReservedStep = 0xfffffff0;
  const auto Job = environmentVariable("SLURM_JOB_ID");
  const auto Step = wholeNumber(firstOf({"SLURM_STEP_ID", "SLURM_STEPID"}));
  if (!Job || !Step || *Step >= FirstReservedStep || environmentVariable("SLURM_PTY_PORT"))
    return std::nullopt;
  return fmt::format("slurm-{}.{}", *Job, *Step);
}

static std::string processFile(const std::string &Process, const char *Name) {
  std::ostringstream Text;
  Text << std::ifstream(fmt::format("/proc/{}/{}", Process, Name)).rdbuf();
  return std::move(Text).str();
}

/// MPICH's launcher sets no name for the job. Its proxy on each node, from which the ranks descend,
/// has the address at which the launcher listens on its command line.
static std::optional<std::string> hydraAddress() {
  using namespace std::string_view_literals;
  constexpr std::string_view Option = "--control-port\0"sv, Parent = "\nPPid:\t";
  for (std::string Process = "self";;) {
    const std::string Status = processFile(Process, "status");
    const size_t Field = Status.find(Parent);
    if (Field == std::string::npos)
      return std::nullopt;
    Process = std::to_string(std::strtoul(&Status[Field + Parent.size()], nullptr, 10));
    const std::string Command = processFile(Process, "cmdline");
    if (const size_t At = Command.find(Option); At != std::string::npos) {
      std::string Address = Command.c_str() + At + Option.size();
      std::ranges::replace(Address, ':', '-');
      return Address;
    }
  }
}

std::optional<ClusterTask> clusterTask() {
  const std::optional<std::string> Step = slurmStep();
  auto Rank = wholeNumber(
      firstOf({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK"}));
  if (!Rank && Step)
    Rank = wholeNumber(environmentVariable("SLURM_PROCID"));
  if (!Rank)
    return std::nullopt;
  // The launcher's name comes first: under mpirun, only the ranks on other nodes are in a step.
  auto Job = firstOf({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_KVSNAME", "PMI_JOBID",
                      "I_MPI_HYDRA_UUID"});
  if (!Job && environmentVariable("PMI_RANK"))
    Job = hydraAddress();
  const auto Ranks = wholeNumber(
      firstOf({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}));
  return ClusterTask{static_cast<unsigned>(*Rank), Ranks,
                     Job ? "mpi-" + *Job
                         : Step.value_or(fmt::format("mpi-{}-{}", hostName(), getppid()))};
}

} // namespace gpuopt
