/// A kernel's PTX, decoded so that it can be run on the CPU.
#pragma once

#include "analyzers/Ptx.h"

#include <bitset>
#include <set>

namespace gpuopt::sim {

using Word = uint64_t;
using Lanes = std::array<Word, WarpSize>;
using LaneMask = uint32_t;
/// An index into a warp's registers. Literals and special registers have one too.
using Reg = uint32_t;

enum FixedRegister : Reg {
  Zero,
  ThreadX,
  BlockSizeX = ThreadX + 3,
  BlockX = BlockSizeX + 3,
  GridSizeX = BlockX + 3,
  LaneId = GridSizeX + 3,
  LanesBelow,
  LanesAbove,
  WarpId,
  FixedRegisters,
};

/// A generic address has its space in the top byte.
enum Window : Word {
  SharedWindow = Word{1} << 56,
  LocalWindow = Word{2} << 56,
  ArgumentWindow = Word{3} << 56
};
/// Buffers lie so far apart that an address tells which it belongs to.
constexpr Word addressOfBuffer(Word Index) { return (2 * Index + 1) << 39; }
constexpr Word bufferAt(Word Address) { return Address >> 40; }
constexpr Word FirstVariable = 1 << 14;

struct Type {
  char Class = 'b'; ///< PTX's b, u, s and f. 'h' is a bfloat, and 'x' a pair of halves.
  unsigned Bits = 32;

  bool isFloat() const { return Class == 'f' || Class == 'h' || Class == 'x'; }
  Word cut(Word Value) const { return Value << (64 - Bits) >> (64 - Bits); }
  Word widened(Word Value) const {
    return Class == 's' ? static_cast<int64_t>(Value << (64 - Bits)) >> (64 - Bits) : cut(Value);
  }
};

/// The parts of a multiprocessor that instructions queue for.
enum Pipe : uint8_t { Issue, Fp32, Fp64, Logic, Multiply, Slow, Exchange, Constant, Pipes };

struct Cost {
  std::array<float, Pipes> Uses{}; ///< Machine instructions.
  float LatencyCycles = 0;
  bool Branches = false; ///< It has a slow path, so ptxas moves nothing across it.
};

struct Step;
using Operation = void (*)(const Step &, Lanes *Registers, LaneMask Active);

struct Step {
  enum Form : uint8_t { Compute, Load, Store, Atomic, LoadArgument, Barrier, Branch, Exit };
  Form Kind = Compute;
  Operation Run = nullptr; ///< Of an atomic, what it does with the old value.
  std::vector<Reg> Out;
  std::vector<Reg> In; ///< An address comes first. Padded with Zero to four for a Compute.
  std::optional<Reg> Guard;
  bool GuardNegated = false;
  Type As; ///< Of its operands.
  Type Result;
  unsigned Mode = 0; ///< What Run needs to know of its modifiers.
  Space Memory = Space::Unknown;
  Word Offset = 0;
  unsigned Bytes = 0;
  bool ReadOnly = false;    ///< A load that may pass stores.
  bool SameAddress = false; ///< The compiler can tell that all lanes have one address.
  unsigned Target = 0;      ///< Of a branch, a step. Of an access, its number.
  bool Unknown = false;     ///< Its results are not computed.
  std::optional<SiteId> Site;
  PtxInstruction Text{"mov"};
  Cost Takes;
};

/// Steps that always run together.
struct Run {
  unsigned First = 0, End = 0;
  std::vector<unsigned> Next; ///< The branch's target first. Runs.size() is the kernel's end.
  unsigned Rejoin = 0;        ///< Where lanes that part here meet again.
  std::optional<unsigned> Heads;
  std::vector<unsigned> Enters; ///< Loops, like Heads.
};

struct Loop {
  std::set<unsigned> Runs;
  std::vector<Reg> Written;
  std::vector<Reg> Margins; ///< Of its integer comparisons: one operand less the other.
  bool HasBarrier = false;
};

struct Variable {
  std::string Symbol;
  Word Address = 0;
  Word Bytes = 0;
  std::vector<uint8_t> Initial; ///< Empty if the host fills it.
};

/// What a value may come from: bits for memory, the lane, and each four bytes of the arguments.
/// Those beyond CUDA's usual limit of 4 KB share the last.
using Sources = std::bitset<2 + 1024>;
constexpr Sources FromData = 1, FromLane = 2;
inline Sources fromArgument(Word Offset) {
  return Sources().set(std::min<Word>(2 + Offset / 4, Sources().size() - 1));
}

class Program {
public:
  /// Calls are inlined. Throws Error if there is no kernel, or it cannot be followed.
  explicit Program(std::string_view Ptx);
  Program(const Program &) = delete;

  std::vector<Step> Steps;
  std::vector<Run> Runs;
  std::vector<Loop> Loops;
  std::vector<Word> Initial; ///< Of each register.
  std::vector<unsigned> RegisterBits;
  std::vector<Variable> Variables;
  unsigned Accesses = 0;
  Word StaticSharedBytes = 0, LocalBytes = 0;
  Sources Branching = 0; ///< What its branches and divisors depend on.
  Sources Addressing = 0;

private:
  std::string Code; ///< The steps' Text points into it.
};

/// Fills Runs, Loops, Branching, Addressing and each step's SameAddress.
void traceFlow(Program &Kernel);
void mergeLoads(Program &Kernel);
/// Fills each step's Takes.
void priceSteps(Program &Kernel);
/// Sets Run and Mode from the step's name and types. False if it is not known.
bool chooseOperation(Step &Into);

} // namespace gpuopt::sim
