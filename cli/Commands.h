/// The subcommands, each in a file of its own. They return the exit status, or throw Error.
#pragma once

#include "engine/Options.h"
#include "model/Recording.h"

#include <vector>

namespace gpuopt {

/// gpuopt could not do the job.
constexpr int CouldNotRun = 2;

struct RunArguments {
  std::string Output;
  std::string Kernel;
  std::optional<unsigned> Skip;
  std::optional<unsigned> Count;
  std::optional<unsigned> CaptureMegabytes;
  std::optional<Path> Scratch;
  std::vector<std::string> InRanges, OutsideRanges; ///< Of NVTX.
  std::vector<std::string> Program;
  AnalysisOptions Options;
};
int run(const RunArguments &Arguments);
/// True for all but one of the ranks that record into one folder.
bool anotherRankReports(const RunArguments &Arguments);

/// Runs a program once, and captures nothing. Throws Error if it fails. Serially is more exact,
/// and only for a program whose kernels never run side by side.
std::vector<ProcessRecord> timeKernels(const std::vector<std::string> &Program, bool Serially);

struct ReportArguments {
  std::vector<Path> Folders;
  std::string Format;
  std::optional<Path> Output;
  std::string Session;
  std::string Kernel;   ///< The only one to show.
  bool Summary = false; ///< Only the few lines for the end of a program, on standard error.
  bool Again = false;
  AnalysisOptions Options;
};
int report(const ReportArguments &Arguments);

struct AccessArguments {
  std::string Space;
  std::string Operation;
  unsigned Bytes = 0;
  std::string Offsets;
};
int access(const AccessArguments &Arguments);

/// Lists the rules if Name is empty.
int explain(const std::string &Name);
int clean(const Path &Folder);
int env();

/// $GPUOPT_DIR, or gpuopt-out.
Path defaultRunFolder();

} // namespace gpuopt
