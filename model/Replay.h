/// The requests that the replay worker answers: one line of JSON in, one line out.
#pragma once

#include "model/Capsule.h"
#include "model/Check.h"
#include "model/Counters.h"
#include "model/Device.h"
#include "model/Image.h"

#include <map>
#include <optional>
#include <variant>

namespace gpuopt {

/// What the facts say of the region that holds Address.
struct BufferUse {
  uint64_t Address = 0;
  ValueType Type = ValueType::Integer;
  /// The kernel never reads it. It is poisoned before outputs are compared, so that a twin cannot
  /// pass on results that an earlier launch left there.
  bool WriteOnly = false;

  void fields(auto &F) { F("address", Address)("type", Type)("write_only", WriteOnly); }
};

/// Starts the GPU's context ahead of a load, and keeps the addresses of that capsule free for it.
struct OpenRequest {
  static constexpr const char *Kind = "open";
  std::string Folder;

  void fields(auto &F) { F("folder", Folder); }
};

/// Maps a capsule at its recorded addresses in place of the last one, and runs the original.
struct LoadRequest {
  static constexpr const char *Kind = "load";
  std::string Folder;
  std::vector<BufferUse> Buffers;
  ValueType OtherBuffers = ValueType::Integer; ///< For the regions that Buffers does not name.
  std::optional<double> ProgramUs; ///< Undisturbed time in the program, to choose warm or cold.
  /// A value is close if |twin - original| <= Atol + Rtol * max(|original|, the root mean square
  /// of what the original wrote to that buffer).
  double Rtol = 1e-3;
  double Atol = 0;
  /// Never launches the kernel on its own output. Set it when a load has failed with the code
  /// "needs-restore".
  bool AlwaysRestore = false;
  std::optional<TwinImage> Standard; ///< Gives the right output, in place of the original.

  void fields(auto &F) {
    F("folder", Folder)("buffers", Buffers)("other_buffers", OtherBuffers);
    F("program_us", ProgramUs)("rtol", Rtol)("atol", Atol)("always_restore", AlwaysRestore);
    F("standard", Standard);
  }
};

struct Baseline {
  double TimeUs = 0;
  bool Cold = false;                    ///< L2 is flushed before each timed launch.
  Outputs Repeats = Outputs::Identical; ///< How two runs of the original compare.
  Resources Uses;
  bool Restored = false;         ///< The input is restored just before each timed launch.
  std::vector<double> SamplesUs; ///< TimeUs is their median.

  void fields(auto &F) {
    F("time_us", TimeUs)("cold", Cold)("repeats", Repeats)("uses", Uses)("restored", Restored);
    F("samples_us", SamplesUs);
  }
};

/// Checks a twin's output against the original's and, unless it differs, times it beside Against.
struct TrialRequest {
  static constexpr const char *Kind = "trial";
  TwinImage Twin;
  TwinImage Against;
  std::vector<uint64_t> Ignored; ///< The regions that hold these addresses are not compared.

  void fields(auto &F) { F("twin", Twin)("against", Against)("ignored", Ignored); }
};

struct Trial {
  Outputs Verdict = Outputs::Different;
  std::optional<double> MaxError; ///< The largest difference, relative as for Rtol.
  std::vector<double> TwinUs;     ///< Sample I was taken next to sample I of AgainstUs.
  std::vector<double> AgainstUs;
  Resources Uses;
  std::vector<Region> Differing; ///< Those that make the verdict Different.

  void fields(auto &F) {
    F("verdict", Verdict)("max_error", MaxError)("twin_us", TwinUs)("against_us", AgainstUs);
    F("uses", Uses)("differing", Differing);
  }
};

/// The 64-bit variable through which a counted twin finds its buffer.
constexpr const char *ProbeVariable = "__gpuopt_probe";

/// Launches a twin once on the restored input, with a buffer that starts as the bytes of the file
/// Input and then zeros. Saves the buffer as the file Output.
struct ProbeRequest {
  static constexpr const char *Kind = "probe";
  TwinImage Twin;
  uint64_t Bytes = 0;
  std::string Input;
  std::string Output;

  void fields(auto &F) { F("twin", Twin)("bytes", Bytes)("input", Input)("output", Output); }
};

struct CeilingsRequest {
  static constexpr const char *Kind = "ceilings";
  void fields(auto & /*F*/) {}
};

/// Reads the hardware counters of one launch of the original, with the caches as when it is timed.
struct CountersRequest {
  static constexpr const char *Kind = "counters";
  /// Also counts floating-point instructions, which takes one more pass, on a patched kernel.
  bool Operations = false;

  void fields(auto &F) { F("operations", Operations); }
};

/// Samples the program counters of a twin whose File is a cubin assembled with -lineinfo.
struct StallsRequest {
  static constexpr const char *Kind = "stalls";
  TwinImage Twin;

  void fields(auto &F) { F("twin", Twin); }
};

using ReplayRequest = std::variant<LoadRequest, TrialRequest, ProbeRequest, CeilingsRequest,
                                   CountersRequest, StallsRequest, OpenRequest>;

struct ReplayAnswer {
  std::optional<Note> Failure;
  bool Exiting = false; ///< The failure spoiled the context: start another worker.
  std::optional<Baseline> Loaded;
  std::optional<Trial> Tried;
  std::optional<Ceilings> Peaks;
  std::optional<HardwareCounters> Counters;
  std::optional<std::vector<StallSamples>> Stalls; ///< Most samples first.

  void fields(auto &F) {
    F("failure", Failure)("exiting", Exiting)("loaded", Loaded)("tried", Tried)("peaks", Peaks);
    F("counters", Counters)("stalls", Stalls);
  }
};

} // namespace gpuopt
