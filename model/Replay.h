/// The requests that the replay worker answers: one line of JSON in, one line out.
#pragma once

#include "model/Capsule.h"
#include "model/Check.h"
#include "model/Counters.h"
#include "model/Device.h"
#include "model/Image.h"
#include "model/LineTraffic.h"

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
  bool ReadOnly = false;
  bool Mixed = false;  ///< It holds integers among its floats, as an array of structs may.
  bool Summed = false; ///< Floats are added to it atomically, and so in no fixed order.
  /// Its integers are narrow, and may have been rounded from floats, as pixels are.
  bool Quantised = false;
  bool MaySteer = true; ///< Its integers may decide addresses, so no others can be put there.
  unsigned IntegerBytes = 4;
  bool FloatsSteer = false; ///< Its floats go into addresses, and nothing holds those in range.

  void fields(auto &F) {
    F("address", Address)("type", Type)("write_only", WriteOnly)("read_only", ReadOnly);
    F("mixed", Mixed)("summed", Summed)("quantised", Quantised)("may_steer", MaySteer);
    F("integer_bytes", IntegerBytes)("floats_steer", FloatsSteer);
  }
};

/// How many terms a kernel may add up one after another, which decides how far rounding can go.
enum class Summation : uint8_t {
  Short,  ///< It has no long loop.
  Looped, ///< Thousands.
  Atomic, ///< All threads add straight to the output.
};
constexpr auto namesOf(Summation) { return std::array{"short", "looped", "atomic"}; }

constexpr double DefaultRtol = 1e-3;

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
  /// For the regions that Buffers does not name. If absent, what looks like a float is one.
  std::optional<ValueType> OtherBuffers;
  std::optional<double> ProgramUs; ///< Undisturbed time in the program, to choose warm or cold.
  /// If the user chose them, a value is close if |twin - original| <= Atol + Rtol * max(|original|,
  /// the root mean square of what the original wrote to that buffer), in all but the exact class.
  /// Otherwise Rtol bounds the approximate class only.
  double Rtol = DefaultRtol;
  double Atol = 0;
  bool ToleranceGiven = false; ///< Needed only for a choice that equals the defaults.
  /// Never launches the kernel on its own output. Set it when a load has failed with the code
  /// "needs-restore".
  bool AlwaysRestore = false;
  std::optional<TwinImage> Standard; ///< Gives the right output, in place of the original.
  Summation Sums = Summation::Looped;
  std::map<std::string, uint64_t> Names; ///< The addresses of buffers, for Mismatches.
  bool Untimed = false; ///< Only outputs will be compared, so Baseline's time may be rough.

  bool hasOwnTolerance() const { return ToleranceGiven || Rtol != DefaultRtol || Atol != 0; }
  void fields(auto &F) {
    F("folder", Folder)("buffers", Buffers)("other_buffers", OtherBuffers);
    F("program_us", ProgramUs)("rtol", Rtol)("atol", Atol)("always_restore", AlwaysRestore);
    F("standard", Standard)("tolerance_given", ToleranceGiven)("sums", Sums)("names", Names);
    F("untimed", Untimed);
  }
};

struct Baseline {
  double TimeUs = 0;
  bool Cold = false;                    ///< L2 is flushed before each timed launch.
  Outputs Repeats = Outputs::Identical; ///< How two runs of the original compare.
  Resources Uses;
  bool Restored = false;         ///< The input is restored just before each timed launch.
  std::vector<double> SamplesUs; ///< TimeUs is their median.
  bool ChangesNothing = false;   ///< It leaves all memory as it was.

  void fields(auto &F) {
    F("time_us", TimeUs)("cold", Cold)("repeats", Repeats)("uses", Uses)("restored", Restored);
    F("samples_us", SamplesUs)("changes_nothing", ChangesNothing);
  }
};

enum class Timing : uint8_t {
  Steady, ///< To about 0.5%.
  /// To about 2%, in as few launches as can be. There may be only one pair of samples, and those
  /// of the original may be from an earlier trial.
  Rough,
  None,
};
constexpr auto namesOf(Timing) { return std::array{"steady", "rough", "none"}; }

/// The code of a failure after which a trial is to be asked for again, without Nudges.
constexpr const char *NudgeFailed = "nudge-failed";

/// Checks a twin's output against the original's and, unless it differs, times it beside Against.
struct TrialRequest {
  static constexpr const char *Kind = "trial";
  TwinImage Twin;
  TwinImage Against;
  std::vector<uint64_t> Ignored; ///< The regions that hold these addresses are not compared.
  FixClass Class = FixClass::Rounding;
  Timing Timed = Timing::Steady;
  /// The original may be run on slightly changed floats, to learn how far rounding moves each
  /// result.
  bool Nudges = true;

  void fields(auto &F) {
    F("twin", Twin)("against", Against)("ignored", Ignored)("class", Class)("timing", Timed);
    F("nudges", Nudges);
  }
};

struct Trial {
  Outputs Verdict = Outputs::Different;
  std::optional<double> MaxError; ///< The largest difference, relative as for Rtol.
  std::vector<double> TwinUs;     ///< Sample I was taken next to sample I of AgainstUs.
  std::vector<double> AgainstUs;
  Resources Uses;
  std::vector<Region> Differing;    ///< Those that make the verdict Different.
  std::vector<Mismatch> Mismatches; ///< One for each of Differing.
  std::string Obstacle;             ///< Why the verdict is NotComparable.
  bool InAnyOrder =
      false; ///< An output was compared as words in any order, as the original's vary.

  void fields(auto &F) {
    F("verdict", Verdict)("max_error", MaxError)("twin_us", TwinUs)("against_us", AgainstUs);
    F("uses", Uses)("differing", Differing)("mismatches", Mismatches)("obstacle", Obstacle);
    F("in_any_order", InAnyOrder);
  }
};

enum class InputData : uint8_t {
  Captured,
  Signed,   ///< Random floats of both signs, about as large as the captured ones.
  Jittered, ///< Each captured float, shrunk by up to a half.
  /// As Signed, and a hundred times as large. Results that underflow or lose most of their digits
  /// are let pass.
  Large,
};
constexpr auto namesOf(InputData) { return std::array{"captured", "signed", "jittered", "large"}; }

/// Compares a twin with the original on an input that is made from the loaded one. The verdict is
/// NotComparable if the original does not behave on it.
struct VariedRequest {
  static constexpr const char *Kind = "varied";
  TrialRequest Check; ///< Its Against is the original, with the launch and arguments to try.
  InputData Data = InputData::Captured;
  std::vector<uint64_t> Ends; ///< The first address past each buffer that is now shorter.
  /// Shared memory and the memory round the buffers hold values that spoil any result.
  bool Rubbish = true;

  void fields(auto &F) { F("check", Check)("data", Data)("ends", Ends)("rubbish", Rubbish); }
};

/// Launches a kernel on copies of the loaded buffers that border on unmapped memory, so that it
/// faults if it reaches beyond one.
struct FencedRequest {
  static constexpr const char *Kind = "fenced";
  TwinImage Twin;
  std::vector<uint64_t> Ends; ///< As in VariedRequest.

  void fields(auto &F) { F("twin", Twin)("ends", Ends); }
};

/// Maps a capsule and launches one kernel on it, and no other, for a sanitizer to watch.
struct OnceRequest {
  static constexpr const char *Kind = "once";
  std::string Folder;
  TwinImage Twin;

  void fields(auto &F) { F("folder", Folder)("twin", Twin); }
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

/// Counts the sectors and wavefronts of each line of such a twin, in one launch.
struct TrafficRequest {
  static constexpr const char *Kind = "traffic";
  TwinImage Twin;

  void fields(auto &F) { F("twin", Twin); }
};

using ReplayRequest = std::variant<LoadRequest, TrialRequest, ProbeRequest, CeilingsRequest,
                                   CountersRequest, StallsRequest, OpenRequest, VariedRequest,
                                   FencedRequest, OnceRequest, TrafficRequest>;

struct ReplayAnswer {
  std::optional<Note> Failure;
  bool Exiting = false; ///< The failure spoiled the context: start another worker.
  std::optional<Baseline> Loaded;
  std::optional<Trial> Tried;
  std::optional<Ceilings> Peaks;
  std::optional<HardwareCounters> Counters;
  std::optional<std::vector<StallSamples>> Stalls; ///< Most samples first.
  std::optional<std::vector<LineTraffic>> Traffic;

  void fields(auto &F) {
    F("failure", Failure)("exiting", Exiting)("loaded", Loaded)("tried", Tried)("peaks", Peaks);
    F("counters", Counters)("stalls", Stalls)("traffic", Traffic);
  }
};

} // namespace gpuopt
