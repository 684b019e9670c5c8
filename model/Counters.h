/// What the hardware itself says of a launch.
#pragma once

#include "model/Basics.h"

#include <optional>

namespace gpuopt {

struct HardwareCounters {
  std::optional<double> L1Bytes, DramBytes;
  std::optional<double> L2Bytes; ///< Between the multiprocessors and L2, as in Ceilings.
  std::optional<double> LoadSectors, LoadRequests, StoreSectors, StoreRequests; ///< Global, at L1.
  /// Even a kernel with no shared memory has one or two for each warp.
  std::optional<double> SharedWavefronts;
  std::optional<double> WarpInstructions;
  /// Instructions summed over the threads that executed them.
  std::optional<double> Fadd, Fmul, Ffma, Dadd, Dmul, Dfma, Hadd, Hmul, Hfma, Integer;
  std::optional<double> TensorOperations; ///< With a multiply-add as two.
  unsigned Passes = 0;
  std::optional<double> TensorFp64, TensorTf32, Tensor8Bit,
      Tensor4Bit; ///< Parts of TensorOperations.

  void fields(auto &F) {
    F("l1_bytes", L1Bytes)("l2_bytes", L2Bytes)("dram_bytes", DramBytes);
    F("load_sectors", LoadSectors)("load_requests", LoadRequests);
    F("store_sectors", StoreSectors)("store_requests", StoreRequests);
    F("shared_wavefronts", SharedWavefronts)("warp_instructions", WarpInstructions);
    F("fadd", Fadd)("fmul", Fmul)("ffma", Ffma)("dadd", Dadd)("dmul", Dmul)("dfma", Dfma);
    F("hadd", Hadd)("hmul", Hmul)("hfma", Hfma)("integer", Integer);
    F("tensor_operations", TensorOperations)("passes", Passes);
    F("tensor_fp64", TensorFp64)("tensor_tf32", TensorTf32);
    F("tensor_8bit", Tensor8Bit)("tensor_4bit", Tensor4Bit);
  }
};

/// How often a warp was found waiting at one source line for one reason.
struct StallSamples {
  std::string File;
  unsigned Line = 0; ///< Zero, with no File, for instructions that have no line.
  /// NVIDIA's name, such as "long_scoreboard". "selected" is a warp that did not wait.
  std::string Reason;
  uint64_t Samples = 0;

  void fields(auto &F) { F("file", File)("line", Line)("reason", Reason)("samples", Samples); }
};

} // namespace gpuopt
