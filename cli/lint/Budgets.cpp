#include "cli/lint/Budgets.h"

#include "report/UserText.h"
#include "toolchain/OwnCompiler.h"

#include <fmt/core.h>

namespace gpuopt {

UsageTable measureUsage(const ScanCommand &Command, const std::string &Architecture,
                        Seconds Limit) {
  const TemporaryFolder Scratch;
  return parseUsage(compileToCubin(Command, Architecture, Scratch.path() / "kernels.cubin", Limit));
}

void addUsage(KernelReport &Kernel, const KernelUsage &Usage,
              const std::map<std::string, unsigned> &Budgets) {
  Kernel.Uses = {.Registers = Usage.Registers,
                 .StaticSharedBytes = Usage.SharedBytes,
                 .LocalBytes = Usage.StackBytes};
  if (Usage.SpillBytes > 0)
    Kernel.Notes.push_back({"spills", fmt::format("spills {} bytes", Usage.SpillBytes)});
  for (const BudgetKind &Kind : BudgetKinds)
    if (const auto Limit = Budgets.find(Kind.Key);
        Limit != Budgets.end() && Usage.*Kind.Used > Limit->second)
      Kernel.Findings.push_back({.Rule = Kind.Rule,
                                 .Where = {Kernel.File, Kernel.Line.value_or(1), 1},
                                 .Message = fmt::format("{} has {} {}, and its budget is {}",
                                                        abbreviate(Kernel.Name, 160),
                                                        Usage.*Kind.Used, Kind.Unit, Limit->second),
                                 .Certain = true});
}

} // namespace gpuopt
