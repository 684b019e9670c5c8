/// What gpuopt-compile is asked when a kernel's source is to be rewritten, and what it answers.
#pragma once

#include "model/Device.h"
#include "model/Fault.h"
#include "model/Scan.h"

namespace gpuopt {

/// What a run, or the launch given to `estimate`, showed of a kernel. It may choose parameters and
/// fast paths. An edit must still be right for every other input.
struct Observed {
  LaunchShape Launch; ///< The one that is replayed, like Arguments.
  std::vector<uint8_t> Arguments;
  std::vector<LaunchShape> Shapes; ///< Of all recorded launches.
  /// The names of the KernelArguments that had one value in every launch.
  std::vector<std::string> SteadyArguments;
  /// From each pointer argument to the end of its allocation, by the KernelArgument's name.
  std::map<std::string, uint64_t> BufferBytes;
  Device Gpu;
  Resources Uses;
  double TimeUs = 0;
  std::string Bound;                 ///< As in Roofline. Empty if it is not known.
  std::optional<double> Utilisation; ///< Of the nearest roof.

  /// True if DRAM is its nearest roof, and it uses this share of it.
  bool fillsDram(double Share) const { return Bound == "dram" && Utilisation >= Share; }
  bool isNearNoRoof() const { return Bound == "latency"; }

  void fields(auto &F) {
    F("launch", Launch)("arguments", Arguments)("shapes", Shapes);
    F("steady_arguments", SteadyArguments)("buffer_bytes", BufferBytes)("device", Gpu);
    F("resources", Uses)("time_us", TimeUs)("bound", Bound)("utilisation", Utilisation);
  }
};

struct TransformRequest {
  ScanRequest Source; ///< That defines the kernel. Its Drafts hold the edits so far.
  /// The other files that may launch the kernel, or read the text that defines it.
  std::vector<ScanRequest> Others;
  std::string Symbol;
  std::optional<Observed> Seen;
  std::vector<Lead> Leads;
  bool Everything = false; ///< Also runs each transform with no lead.
  FixClass Allow = FixClass::Approximate;
  /// From `tune --param`: the values to try for each of the user's macros and constants.
  std::map<std::string, std::vector<std::string>> Constants;

  void fields(auto &F) {
    F("source", Source)("others", Others)("symbol", Symbol)("seen", Seen)("leads", Leads);
    F("everything", Everything)("allow", Allow)("constants", Constants);
  }
};

/// One edit that a transform offers, or its reason for offering none.
struct Proposal {
  std::string Transform;
  std::string Parameters;      ///< Tells a transform's proposals apart, as "factor=4 axis=x".
  std::vector<unsigned> Leads; ///< Indices of those that it answers.
  std::string Refusal;         ///< If set, the rest is empty.
  std::string Advice;          ///< Describes exactly this edit.
  FixClass Class = FixClass::Exact;
  std::string Assumes; ///< What has not been proved. Only an edit without is made without a run.
  double Promise = 0;  ///< A guess at the gain, which only decides what is tried first.
  std::vector<Replacement> Replacements;
  std::map<std::string, std::string> FileHashes; ///< Of the texts that it was made for.
  std::optional<LaunchChange> Relaunch;
  bool OnlyLaunch = false; ///< The device code stays as it is.
  bool ForOneSize = false; ///< It gains only on a problem of the size that was recorded.

  void fields(auto &F) {
    F("transform", Transform)("parameters", Parameters)("leads", Leads)("refusal", Refusal);
    F("advice", Advice)("class", Class)("assumes", Assumes)("promise", Promise);
    F("replacements", Replacements)("file_hashes", FileHashes)("relaunch", Relaunch);
    F("only_launch", OnlyLaunch)("for_one_size", ForOneSize);
  }
};

} // namespace gpuopt
