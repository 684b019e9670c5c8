/// What the command asks of gpuopt-compile, and what it gets back.
#pragma once

#include "model/Fix.h"

namespace gpuopt {

/// Names a kernel with some fixes made, or none.
struct TwinRecipe {
  std::string UnitFile;
  std::string Symbol;
  LaunchShape Launch; ///< Of the captured launch, like Arguments.
  std::vector<uint8_t> Arguments;
  /// The sites of each round are those in the facts of the kernel after the rounds before it.
  std::vector<std::vector<Rewrite>> Rounds;
  /// The blocks that each multiprocessor must hold at once, for a cooperative launch to start.
  std::optional<unsigned> ResidentBlocks;

  void fields(auto &F) {
    F("unit_file", UnitFile)("symbol", Symbol)("launch", Launch)("arguments", Arguments);
    F("rounds", Rounds)("resident_blocks", ResidentBlocks);
  }
};

/// What one lane does in one pass over some instructions.
struct OperationMix {
  double Fp16 = 0, Fp32 = 0, Fp64 = 0, Tensor = 0, Int = 0, Special = 0;
  /// The parts of Tensor whose inputs are not 16 bits wide, and which run at other rates.
  double TensorFp64 = 0, TensorTf32 = 0, Tensor8Bit = 0, Tensor4Bit = 0;

  void fields(auto &F) {
    F("fp16", Fp16)("fp32", Fp32)("fp64", Fp64)("tensor", Tensor)("int", Int)("special", Special);
    F("tensor_fp64", TensorFp64)("tensor_tf32", TensorTf32);
    F("tensor_8bit", Tensor8Bit)("tensor_4bit", Tensor4Bit);
  }
};

/// The part of a stretch that comes from one site.
struct SiteShare {
  SiteId Id = 0;
  unsigned Instructions = 0;

  void fields(auto &F) { F("id", Id)("instructions", Instructions); }
};

/// Instructions of the optimised kernel that always run together.
struct Stretch {
  OperationMix Operations;
  unsigned Instructions = 0;
  std::vector<SiteShare> Sites;

  void fields(auto &F) {
    F("operations", Operations)("instructions", Instructions)("sites", Sites);
  }
};

/// A memory instruction of the optimised kernel. Unrolling makes several from one site.
struct HookedAccess {
  std::optional<SiteId> Id;
  unsigned StretchIndex = 0;
  AccessKind Kind = AccessKind::Load;
  Space In = Space::Unknown;
  unsigned Bytes = 0;

  void fields(auto &F) {
    F("id", Id)("stretch", StretchIndex)("kind", Kind)("space", In)("bytes", Bytes);
  }
};

/// What the counters of a counted twin stand for.
struct ProbeLegend {
  std::vector<Stretch> Stretches;
  std::vector<HookedAccess> Accesses;
  std::vector<std::string> Uncounted; ///< Instructions whose work or traffic is not known.

  void fields(auto &F) { F("stretches", Stretches)("accesses", Accesses)("uncounted", Uncounted); }
};

struct BuiltTwin {
  TwinImage Image;
  std::string CodeHash; ///< Equal for two twins with the same instructions.
  std::vector<std::string> Variables;
  std::optional<ProbeLegend> Legend;

  void fields(auto &F) {
    F("image", Image)("code_hash", CodeHash)("variables", Variables)("legend", Legend);
  }
};

} // namespace gpuopt
