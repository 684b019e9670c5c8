/// The one document that every view formats, and that is stored as report.json.
#pragma once

#include "model/Detail.h"
#include "model/Device.h"
#include "model/Edit.h"
#include "model/Program.h"
#include "model/Tuned.h"

#include <map>
#include <optional>
#include <vector>

namespace gpuopt {

constexpr unsigned AnalysisSchema = 1;

/// Another fix that was tried for a finding: with its gain, or with the reason that it has none.
struct Alternative {
  std::string Advice;
  std::optional<Speedup> Gain;
  std::string Failure;
  std::optional<double> ProgramSpeedup;
  std::optional<SourceEdit> Edit;
  std::string Transform;

  void fields(auto &F) {
    F("advice", Advice)("speedup", Gain)("failure", Failure)("program_speedup", ProgramSpeedup);
    F("edit", Edit)("transform", Transform);
  }
};

/// Where warps were found by sampling their program counters.
struct Stall {
  std::string File;
  unsigned Line = 0;
  double Share = 0;   ///< Of the kernel's samples.
  std::string Reason; ///< The commonest there, by NVIDIA's name. "selected" means not waiting.

  void fields(auto &F) { F("file", File)("line", Line)("share", Share)("reason", Reason); }
};

struct Finding {
  std::string Rule;
  Location Where;
  std::string SourceLine;
  std::vector<Location> Related; ///< Other lines that the same fix mends.
  std::string Message;
  std::string Advice;
  bool Certain = false; ///< Holds for every input, so it is also a compile-time warning.
  std::optional<Speedup> Gain;
  std::optional<bool> Worthwhile;       ///< Absent without a Gain.
  std::optional<double> ProgramSpeedup; ///< Of the time in all kernels.
  std::vector<Alternative> Alternatives;
  std::optional<Stall> Stalled; ///< Its line and the related ones together.
  std::optional<WarpPicture> Warp;
  std::optional<SourceEdit> Edit; ///< Makes the advised fix.
  std::string Transform;          ///< That wrote Edit.
  std::string NoEdit;             ///< Why there is none.
  /// Set if the advised fix was tried and was wrong. It then has no Gain and no Edit.
  std::string Failure;
  /// Without a run: the cycles that a launch may waste on it. It only serves to rank findings.
  std::optional<double> LikelyCost;
  std::string Doubt; ///< Why it may cost nothing. Lint then shows it only if asked to.

  void fields(auto &F) {
    F("rule", Rule);
    Where.fields(F);
    F("source_line", SourceLine)("related", Related)("message", Message)("advice", Advice);
    F("certain", Certain)("speedup", Gain)("worthwhile", Worthwhile);
    F("program_speedup", ProgramSpeedup)("alternatives", Alternatives)("stall", Stalled);
    F("warp", Warp)("edit", Edit)("transform", Transform)("no_edit", NoEdit)("failure", Failure);
    F("likely_cost", LikelyCost)("doubt", Doubt);
  }
};

/// The operations of one launch, with a fused multiply-add as two.
struct Counts {
  uint64_t Fp16 = 0, Fp32 = 0, Fp64 = 0, Tensor = 0, Int = 0;
  uint64_t Special = 0;     ///< Divisions, roots, transcendentals, and conversions of doubles.
  double GlobalSectors = 0; ///< Asked of L1, like the wavefronts.
  double SharedWavefronts = 0;
  Basis From = Basis::Counted;
  /// Half the 95% interval of the least certain count, as a fraction. Zero if no block differed.
  double SamplingError = 0;
  /// The parts of Tensor whose inputs are not 16 bits wide, and which run at other rates.
  uint64_t TensorFp64 = 0, TensorTf32 = 0, Tensor8Bit = 0, Tensor4Bit = 0;

  void fields(auto &F) {
    F("fp16", Fp16)("fp32", Fp32)("fp64", Fp64)("tensor", Tensor)("int", Int)("special", Special);
    F("tensor_fp64", TensorFp64)("tensor_tf32", TensorTf32);
    F("tensor_8bit", Tensor8Bit)("tensor_4bit", Tensor4Bit);
    F("global_sectors", GlobalSectors)("shared_wavefronts", SharedWavefronts);
    F("basis", From)("sampling_error", SamplingError);
  }
};

/// One launch's traffic at one level of the memory system.
struct RooflineLevel {
  std::string Level; ///< "l1", "l2" or "dram".
  double Bytes = 0;
  Basis From = Basis::Modelled;
  std::optional<double> Intensity;   ///< Operations for each byte.
  std::optional<double> Utilisation; ///< Of this level's ceiling, from 0 to about 1.

  void fields(auto &F) {
    F("level", Level)("bytes", Bytes)("basis", From)("intensity", Intensity);
    F("utilisation", Utilisation);
  }
};

/// For kernels whose work is not arithmetic on floats. Its intensity at a level is Count over that
/// level's bytes.
struct InstructionRate {
  double Count = 0; ///< Of warp instructions.
  Basis From = Basis::Modelled;
  double GigaPerSecond = 0;
  double PeakGigaPerSecond = 0;

  void fields(auto &F) {
    F("count", Count)("basis", From)("ginst_s", GigaPerSecond)("peak_ginst_s", PeakGigaPerSecond);
  }
};

struct Roofline {
  /// The roof that it is nearest: a level, a kind of operation, "issue", or "latency" for none.
  std::string Bound;
  std::optional<double> Utilisation; ///< Of the nearest roof.
  std::string Operations;            ///< The kind plotted: "fp16", "fp32", "fp64", "tensor", "int".
  double GopsPerSecond = 0;
  std::vector<RooflineLevel> Levels;
  std::optional<InstructionRate> Instructions;

  void fields(auto &F) {
    F("bound", Bound)("utilisation", Utilisation)("operations", Operations);
    F("gop_s", GopsPerSecond)("levels", Levels)("instructions", Instructions);
  }
};

/// Several fixes, each made on top of the one before, and timed as one.
struct CombinedFix {
  std::vector<std::string> Advice;
  Speedup Gain;
  std::optional<SourceEdit> Edit;
  std::optional<double> ProgramSpeedup;

  void fields(auto &F) {
    F("advice", Advice)("speedup", Gain)("edit", Edit)("program_speedup", ProgramSpeedup);
  }
};

/// How the replay compares with the program. Its times are of one launch.
struct ReplayCheck {
  double OriginalUs = 0;
  std::optional<double> ControlUs;
  std::optional<Outputs> ControlOutputs;
  bool Cold = false;
  std::optional<double> Noise; ///< Half the 95% interval of OriginalUs, as a fraction of it.

  void fields(auto &F) {
    F("original_us", OriginalUs)("control_us", ControlUs)("control_outputs", ControlOutputs);
    F("cold", Cold)("noise", Noise);
  }
};

enum class KernelVerdict : uint8_t { Fixable, AtRoof, RoomLeft, NotAnalysed };
constexpr auto namesOf(KernelVerdict) {
  return std::array{"fixable", "at-roof", "room-left", "not-analysed"};
}

struct KernelReport {
  std::string Name;
  std::string Symbol;
  std::string File;
  std::optional<unsigned> Line;
  std::optional<uint64_t> Launches;
  std::optional<double> TimeUs; ///< One launch, of the shape in Launch.
  std::optional<Basis> TimeFrom;
  std::optional<double> TimeNoise; ///< Half the 95% interval of TimeUs, as a fraction of it.
  std::optional<double> TotalUs;
  std::optional<double> Share;     ///< Of the time in all kernels, from 0 to 1.
  std::optional<double> Imbalance; ///< Its largest time in a rank, over the mean of all ranks.
  std::optional<LaunchShape> Launch;
  std::optional<Resources> Uses;
  std::optional<ReplayCheck> Replay;
  std::optional<Counts> Operations;
  std::optional<Roofline> Roof;
  std::optional<Roofline> FixedRoof; ///< Where its best timed fixes take it.
  std::vector<Finding> Findings;     ///< Best first.
  std::optional<CombinedFix> Combined;
  /// The best other block shape or launch bound that no finding advises, if one pays.
  std::optional<Alternative> BestLaunch;
  std::vector<Alternative> LaunchesTried; ///< By that search.
  std::vector<Stall> Stalls;              ///< The lines with most samples.
  std::vector<SourceCost> Source;         ///< By file, then by line.
  std::vector<Note> Notes;
  std::optional<KernelVerdict> Verdict;
  std::string VerdictText; ///< The same in words, with its figures and the next step.
  std::optional<Tuned> Tuning;

  void fields(auto &F) {
    F("name", Name)("symbol", Symbol)("file", File)("line", Line)("launches", Launches);
    F("time_us", TimeUs)("time_basis", TimeFrom)("time_noise", TimeNoise);
    F("total_us", TotalUs)("share", Share)("imbalance", Imbalance);
    F("launch", Launch)("resources", Uses);
    F("replay", Replay)("counts", Operations)("roofline", Roof)("findings", Findings);
    F("combined", Combined)("best_launch", BestLaunch)("stalls", Stalls);
    F("fixed_roofline", FixedRoof)("source", Source)("notes", Notes);
    F("launches_tried", LaunchesTried)("verdict", Verdict)("verdict_text", VerdictText);
    F("tuned", Tuning);
  }
};

struct Analysis {
  unsigned Schema = AnalysisSchema;
  std::string Version; ///< Of the gpuopt that made it.
  std::string Session;
  std::optional<Device> Gpu;
  std::optional<Ceilings> Peaks;
  std::optional<ProgramReport> Program;
  std::vector<KernelReport> Kernels; ///< Largest TotalUs first.
  std::vector<Note> Notes;

  void fields(auto &F) {
    F("schema", Schema)("version", Version)("session", Session)("device", Gpu)("ceilings", Peaks);
    F("program", Program)("kernels", Kernels)("notes", Notes);
  }
};

} // namespace gpuopt
