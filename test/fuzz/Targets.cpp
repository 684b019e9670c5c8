#include "test/fuzz/Targets.h"

#include "analyzers/simulator/Program.h"
#include "clang_plugin/counted/Instrumenter.h"
#include "cli/OutputName.h"
#include "cli/lint/Baseline.h"
#include "cli/machine/makefile/LineInfo.h"
#include "cli/machine/starlight/Job.h"
#include "model/Power.h"
#include "model/Recording.h"
#include "model/Unit.h"
#include "rules/NoLint.h"
#include "support/Cubin.h"
#include "support/Subprocess.h"
#include "support/Symbols.h"
#include "test/fuzz/ScratchRun.h"
#include "toolchain/Flags.h"
#include "toolchain/Request.h"

#include <sstream>

namespace gpuopt::fuzz {
namespace {

using Bytes = std::string_view;

void require(bool Holds, const char *What) {
  if (!Holds)
    throw std::logic_error(What);
}

Path fileWith(Bytes Input) {
  static const TemporaryFolder Folder;
  writeFile(Folder.path() / "input", Input);
  return Folder.path() / "input";
}

struct KilledRun : ScratchRun {
  KilledRun() { forgetSizes(); }

  void readWith(const char *File, Bytes Content) const {
    writeFile(folder() / File, Content);
    readProcess(folder());
  }
};

void header(Bytes Input) {
  static const KilledRun Run;
  Run.readWith(layout::HeaderFile, Input);
}

// The next three mend the checksums, or hardly any input would get past them.

void journal(Bytes Input) {
  static const KilledRun Run;
  std::istringstream Lines{std::string(Input)};
  std::string Sealed;
  for (std::string Line; std::getline(Lines, Line);) {
    Line.erase(0, Line.find(' ') + 1);
    Sealed += hashOf(Line) + ' ' + Line + '\n';
  }
  Run.readWith(layout::JournalFile, Sealed);
}

void timeline(Bytes Input) {
  static const KilledRun Run;
  std::string Sealed;
  for (layout::Event Record; Input.size() >= sizeof Record; Input.remove_prefix(sizeof Record)) {
    Input.copy(reinterpret_cast<char *>(&Record), sizeof Record);
    Record.Check = layout::checksumOf(Record);
    Sealed.append(reinterpret_cast<const char *>(&Record), sizeof Record);
  }
  Run.readWith(layout::TimelineFile, Sealed.append(Input));
}

void capsule(Bytes Input) {
  static const KilledRun Run;
  writeFile(Run.folder() / ScratchRun::CapsuleFile, Input);
  Run.readWith(layout::JournalFile, layout::journalLine(layout::KernelEntry{.Symbol = "k"}) +
                                        layout::journalLine(layout::CapsuleEntry{
                                            .Correlation = 2, .Hash = hashOf(Input)}));
}

void power(Bytes Input) {
  static const TemporaryFolder Process;
  writeFile(Process.path() / PowerFile, Input);
  readPower({Process.path()});
}

void unit(Bytes Input) {
  const std::string Packed = packUnit(unpackUnit(Input, "the unit"));
  require(packUnit(unpackUnit(Packed, "the unit")) == Packed, "a unit changes when stored again");
}

void report(Bytes Input) {
  const auto Results = fromJson<Analysis>(Input, "the report");
  const std::string Stored = toJson(Results);
  require(toJson(fromJson<Analysis>(Stored, "the report")) == Stored,
          "a report changes when stored again");
  textReport(Results, Colour::On);
  summaryReport(Results, Colour::Off);
  htmlReport(Results);
}

void baseline(Bytes Input) { const AcceptedFindings Accepted(fileWith(Input)); }

void follow(const CompileCommand &Command) {
  if (const std::optional<ScanCommand> Translated = translate(Command))
    requestFor(*Translated, newestArchitecture(*Translated));
}

void database(Bytes Input) {
  for (const CompileCommand &Command : parseCompileCommands(Input, "/none/database.json"))
    follow(Command);
}

void compilerOptions(Bytes Input) {
  const Words Options = splitWords(Input, Quoting::Shell);
  for (const char *Compiler : {"nvcc", "clang++", "env"}) {
    CompileCommand Command{"/none", "/none/a.cu", {Compiler}};
    std::ranges::copy(Options, std::back_inserter(Command.Arguments));
    follow(Command);
  }
  commandFromFlags("a.cu", Options);
}

void shellWords(Bytes Input) {
  require(splitWords(shellWord(Input), Quoting::Shell) == Words{std::string(Input)},
          "a quoted word is not read back");
  splitList(Input);
  splitWords(Input, Quoting::Nvcc);
  splitWords(Input, Quoting::Shell);
}

void cubin(Bytes Input) { readCubinSymbols(Input); }

void countedPtx(Bytes Input) {
  ProbeLegend Legend;
  instrument(Input, Legend);
}

void simulatedPtx(Bytes Input) { const sim::Program Kernel(Input); }

void noLint(Bytes Input) {
  NoLintComments Comments;
  Finding Found{.Rule = "slow-math", .Where = {.File = fileWith(Input)}};
  for (Found.Where.Line = 1; Found.Where.Line < 8; ++Found.Where.Line)
    Comments.silence(Found);
}

void outputName(Bytes Input) {
  require(expandOutputName(Input) == Input || Input.find('%') != Bytes::npos,
          "a name without a macro is changed");
}

void symbol(Bytes Input) { displayName(Input); }

void batchFile(Bytes Input) { compat::readBatch(fileWith(Input)); }

void makefile(Bytes Input) {
  size_t Kept = 0;
  for (const char Letter : make::withLineInfo(Input).Text)
    Kept += Kept < Input.size() && Letter == Input[Kept];
  require(Kept == Input.size(), "a byte of the Makefile is lost");
}

constexpr Target All[] = {{"baseline", baseline},
                          {"batch-file", batchFile},
                          {"compiler-options", compilerOptions},
                          {"counted-ptx", countedPtx},
                          {"cubin", cubin},
                          {"database", database},
                          {"makefile", makefile},
                          {"nolint", noLint},
                          {"output-name", outputName},
                          {"report", report},
                          {"run-capsule", capsule},
                          {"run-header", header},
                          {"run-journal", journal},
                          {"run-power", power},
                          {"run-timeline", timeline},
                          {"shell-words", shellWords},
                          {"simulated-ptx", simulatedPtx},
                          {"symbol", symbol},
                          {"unit", unit}};

} // namespace

std::span<const Target> targets() { return All; }

} // namespace gpuopt::fuzz
