/// gpuopt-compile: all that needs LLVM after the build, in a process whose crash costs one result.
///
///   check UNIT                 prints the static findings of all its kernels
///   facts RECIPE               prints one kernel's facts
///   twin|counted RECIPE STEM   builds a twin, and prints where it is
///   sited RECIPE STEM          the same, with site numbers for lines, to be simulated
///   scan REQUEST UNIT          makes a unit of a source file
///   link FILES UNIT            links the units in FILES, a line each, into the first; prints the
///                              symbols that are still missing
///   lint REQUEST               prints the static findings of a source file, with their edits
///   transform REQUEST UNIT     reads the request's files and makes a unit of the first; then
///                              answers each request on its input, a line each, with proposals
///   includes REQUEST           prints the files that it reads, one to a line
#include "clang_plugin/tool/Checker.h"
#include "clang_plugin/tool/Rewriter.h"
#include "clang_plugin/tool/UnitLinker.h"
#include "clang_plugin/twins/TwinBuilder.h"
#include "support/Json.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>

#include <iostream>

namespace gpuopt {

static std::string link(const std::string &Files, const Path &Output) {
  std::vector<Unit> Units;
  for (const llvm::StringRef File : llvm::split(Files, '\n'))
    Units.push_back(unpackUnit(readFile(File.str()), File));
  Unit Linked = std::move(Units.front());
  Units.erase(Units.begin());
  if (!Units.empty()) {
    Linked = linkUnits(std::move(Linked), Units);
    writeFile(Output, packUnit(Linked));
  }
  return llvm::join(missingSymbols(Linked), "\n");
}

/// The host code in PyTorch's headers would take half the time.
static Scanned scanForRun(const ScanRequest &Request) {
  const bool IsOfPyTorch = llvm::any_of(
      Request.Flags, [](llvm::StringRef Flag) { return Flag.ends_with("torch/include"); });
  return scan(Request, IsOfPyTorch ? ScanScope::UsersKernels : ScanScope::AllKernels);
}

/// A request with no symbol only waits for the unit.
static void serveTransforms(const TransformRequest &Files, const Path &UnitFile) {
  Rewriter Sources(scanForRun(Files.Source), Files.Others);
  writeFile(UnitFile, packUnit(Sources.unit()));
  for (std::string Line; std::getline(std::cin, Line);) {
    const auto Request = fromJson<TransformRequest>(Line, "the request");
    llvm::outs() << toJson(Request.Symbol.empty() ? std::vector<Proposal>{}
                                                  : Sources.propose(Request))
                 << '\n';
    llvm::outs().flush();
  }
}

static std::string run(const std::vector<std::string> &Words) {
  if (Words.size() == 2 && Words[0] == "check")
    return toJson(checkUnit(unpackUnit(readFile(Words[1]), Words[1])));
  if (Words.size() == 2 && Words[0] == "lint")
    return toJson(checkSource(readJson<TransformRequest>(Words[1])));
  if (Words.size() == 2 && Words[0] == "includes")
    return llvm::join(filesReadBy(readJson<ScanRequest>(Words[1])), "\n");
  if (Words.size() == 2 && Words[0] == "facts")
    return toJson(factsAfter(readJson<TwinRecipe>(Words[1])));
  if (Words.size() == 3 && (Words[0] == "twin" || Words[0] == "counted"))
    return toJson(buildTwin(readJson<TwinRecipe>(Words[1]),
                            Words[0] == "twin" ? TwinKind::Timed : TwinKind::Counted, Words[2]));
  if (Words.size() == 3 && Words[0] == "sited")
    return toJson(buildTwin(readJson<TwinRecipe>(Words[1]), TwinKind::Sited, Words[2]));
  if (Words.size() == 3 && Words[0] == "link")
    return link(readFile(Words[1]), Words[2]);
  if (Words.size() == 3 && Words[0] == "scan") {
    const Path UnitFile = std::filesystem::absolute(Words[2]);
    writeFile(UnitFile, packUnit(scanForRun(readJson<ScanRequest>(Words[1])).Code));
    return "";
  }
  if (Words.size() == 3 && Words[0] == "transform") {
    serveTransforms(readJson<TransformRequest>(Words[1]), std::filesystem::absolute(Words[2]));
    return "";
  }
  throw Error("gpuopt-compile is a part of gpuopt, and is not meant to be run by hand");
}

/// With the usual 8 MiB, the stack ends before Clang's limit of 2048 nested brackets is reached.
static void enlargeStack() {
  constexpr rlim_t WantedBytes = 100 << 20;
  if (rlimit Limit; getrlimit(RLIMIT_STACK, &Limit) == 0 && Limit.rlim_cur < WantedBytes) {
    Limit.rlim_cur = std::min(WantedBytes, Limit.rlim_max);
    setrlimit(RLIMIT_STACK, &Limit);
  }
}

} // namespace gpuopt

int main(int Count, char **Words) {
  gpuopt::enlargeStack();
  // Clang passes this to every device compilation.
  const std::array Options{"gpuopt-compile", "-enable-memcpyopt-without-libcalls"};
  llvm::cl::ParseCommandLineOptions(Options.size(), Options.data());
  try {
    llvm::outs() << gpuopt::run({Words + 1, Words + Count}) << '\n';
    return 0;
  } catch (const std::exception &Cause) {
    llvm::errs() << Cause.what() << '\n';
    return 2;
  }
}
