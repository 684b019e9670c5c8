#include "cli/lint/Budgets.h"

#include "report/UserText.h"
#include "support/Symbols.h"
#include "toolchain/OwnCompiler.h"
#include "toolchain/Translation.h"

#include <fmt/core.h>

namespace gpuopt {

/// 40 of "Used 40 registers". ptxas leaves out a figure that is zero.
static unsigned numberBefore(std::string_view Line, std::string_view Unit) {
  const size_t End = Line.find(Unit);
  if (End == std::string_view::npos)
    return 0;
  Line = Line.substr(0, End);
  return parseNumber(Line.substr(Line.rfind(' ') + 1)).value_or(0);
}

UsageTable parseUsage(std::string_view Log) {
  constexpr std::string_view Entry = "Compiling entry function '";
  constexpr std::string_view Properties = "Function properties for ";
  UsageTable Table;
  std::string_view Kernel;
  std::string_view Described; // A function that the kernel calls has properties too.
  for (const std::string_view Line : linesOf(Log)) {
    if (const size_t At = Line.find(Entry); At != std::string_view::npos) {
      Kernel = Line.substr(At + Entry.size());
      Kernel = Kernel.substr(0, Kernel.find('\''));
    } else if (const size_t At = Line.find(Properties); At != std::string_view::npos) {
      Described = Line.substr(At + Properties.size());
    } else if (Line.find(" bytes stack frame") != std::string_view::npos && Described == Kernel) {
      KernelUsage &Usage = Table[portableName(Kernel)];
      Usage.StackBytes = numberBefore(Line, " bytes stack frame");
      Usage.SpillBytes = numberBefore(Line, " bytes spill stores");
    } else if (Line.find(": Used ") != std::string_view::npos && !Kernel.empty()) {
      KernelUsage &Usage = Table[portableName(Kernel)];
      Usage.Registers = numberBefore(Line, " register");
      Usage.SharedBytes = numberBefore(Line, " bytes smem");
    }
  }
  return Table;
}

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
