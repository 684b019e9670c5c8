#include "toolchain/PtxasLog.h"

#include "support/Symbols.h"
#include "support/Text.h"

#include <charconv>

namespace gpuopt {

/// 40 of "Used 40 registers". ptxas leaves out a figure that is zero.
static unsigned numberBefore(std::string_view Line, std::string_view Unit) {
  const size_t End = Line.find(Unit);
  unsigned Number = 0;
  if (End != std::string_view::npos && End > 0)
    std::from_chars(Line.data() + (Line.rfind(' ', End - 1) + 1), Line.data() + End, Number);
  return Number;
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
      Usage.ReloadBytes = numberBefore(Line, " bytes spill loads");
    } else if (Line.find(": Used ") != std::string_view::npos && !Kernel.empty()) {
      KernelUsage &Usage = Table[portableName(Kernel)];
      Usage.Registers = numberBefore(Line, " register");
      Usage.SharedBytes = numberBefore(Line, " bytes smem");
    }
  }
  return Table;
}

} // namespace gpuopt
