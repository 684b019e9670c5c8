/// Registers, spills and shared memory as ptxas reports them, and the budgets for them.
#pragma once

#include "model/Analysis.h"
#include "support/Subprocess.h"
#include "toolchain/PtxasLog.h"
#include "toolchain/Translate.h"

namespace gpuopt {

struct BudgetKind {
  const char *Key; ///< In gpuopt.toml.
  const char *Rule;
  const char *Unit;
  unsigned KernelUsage::*Used;
};

inline constexpr std::array BudgetKinds{
    BudgetKind{"registers", "register-budget", "registers", &KernelUsage::Registers},
    BudgetKind{"spill-bytes", "spill-budget", "bytes of spills", &KernelUsage::SpillBytes},
    BudgetKind{"shared-bytes", "shared-budget", "bytes of static shared memory",
               &KernelUsage::SharedBytes}};

/// Compiles the device code with the project's own compiler, since each allocates differently.
/// Throws Error if that fails.
UsageTable measureUsage(const ScanCommand &Command, const std::string &Architecture, Seconds Limit);

/// Adds the kernel's resources, and a finding for each budget that it exceeds.
void addUsage(KernelReport &Kernel, const KernelUsage &Usage,
              const std::map<std::string, unsigned> &Budgets);

} // namespace gpuopt
