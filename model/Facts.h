/// What the compiler knows of one kernel, with every device function inlined and no loop unrolled.
#pragma once

#include "model/Basics.h"
#include "model/Unit.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace gpuopt {

/// Numbers an instruction of the kernel. Facts, evidence and fixes meet on it.
using SiteId = uint32_t;
/// An index into Facts::Exprs.
using ExprId = uint32_t;

enum class Op : uint8_t {
  Constant,
  ThreadIdx, ///< Of the axis in Value, like the next three.
  BlockIdx,
  BlockDim,
  GridDim,
  Argument,   ///< The integer at byte Value of the packed arguments.
  Start,      ///< The address of Facts::Buffers[Value], known like an Opaque.
  Recurrence, ///< In loop Value: the first operand on entry, then the second of the turn before.
  Opaque,     ///< Not known, but equal in two lanes whose operands are equal.
  Varying,    ///< Not known at all.
  Add,
  Sub,
  Mul,
  SDiv,
  UDiv,
  SRem,
  URem,
  Shl,
  LShr,
  AShr,
  And,
  Or,
  Xor,
  SMin,
  SMax,
  UMin,
  UMax,
  Equal,
  SLess,
  ULess,
  Select,
  ZExt,
  Resize,
  LaneId, ///< Its operand is threadIdx.x, so that it is seen to differ between threads.
};
constexpr auto namesOf(Op) {
  return std::array{"constant", "thread-idx", "block-idx", "block-dim", "grid-dim", "argument",
                    "start",    "recurrence", "opaque",    "varying",   "add",      "sub",
                    "mul",      "sdiv",       "udiv",      "srem",      "urem",     "shl",
                    "lshr",     "ashr",       "and",       "or",        "xor",      "smin",
                    "smax",     "umin",       "umax",      "equal",     "sless",    "uless",
                    "select",   "zext",       "resize",    "lane-id"};
}

/// One node of an integer expression over thread ids, loop counters and arguments.
struct Expr {
  Op Kind = Op::Varying;
  unsigned Bits = 64;
  int64_t Value = 0;
  std::vector<ExprId> Operands;

  void fields(auto &F) { F("op", Kind)("bits", Bits)("value", Value)("operands", Operands); }
};

enum class Space : uint8_t { Global, Shared, Local, Constant, Unknown };
constexpr auto namesOf(Space) {
  return std::array{"global", "shared", "local", "constant", "unknown"};
}

enum class AccessKind : uint8_t { Load, Store, Atomic };
constexpr auto namesOf(AccessKind) { return std::array{"load", "store", "atomic"}; }

/// What an address points into: a pointer argument, a variable, or a pointer read from memory.
struct Buffer {
  std::string Name;
  Space In = Space::Global;
  std::optional<unsigned> ArgumentOffset; ///< Where the pointer lies in the packed arguments.
  bool IsParameter = false;               ///< A parameter of its own, not a member of one.
  std::string Symbol;                     ///< Of a variable.
  std::optional<uint64_t> Bytes;          ///< Of a variable. Absent for dynamic shared memory.
  std::optional<uint64_t> RowBytes;       ///< Of an array with more than one dimension.

  void fields(auto &F) {
    F("name", Name)("space", In)("argument_offset", ArgumentOffset)("is_parameter", IsParameter);
    F("symbol", Symbol)("bytes", Bytes)("row_bytes", RowBytes);
  }
};

struct Site {
  SiteId Id = 0;
  Location Where;
  std::vector<ExprId> Guards;   ///< Conditions that all hold in a lane that gets here.
  std::optional<unsigned> Loop; ///< The innermost one around it, as an index into Facts::Loops.

  void fields(auto &F) { F("id", Id)("where", Where)("guards", Guards)("loop", Loop); }
};

struct Access : Site {
  AccessKind Kind = AccessKind::Load;
  Space In = Space::Unknown;
  std::optional<unsigned> Target; ///< An index into Facts::Buffers.
  ExprId Address = 0;
  unsigned Bytes = 0;
  ValueType Type = ValueType::Integer;
  bool Volatile = false;
  /// The compiler will merge it into an earlier, aligned access, whose Bytes include it.
  bool Merged = false;
  /// A store or load through another pointer, because of which this access has to be repeated.
  std::optional<SiteId> RepeatedFor;
  /// An atomic whose result is unused and whose operation can be regrouped.
  bool Reducible = false;
  /// A library both works out its address and makes it, as CUB does in its own storage.
  bool OfLibrary = false;

  void fields(auto &F) {
    Site::fields(F);
    F("kind", Kind)("space", In)("target", Target)("address", Address)("bytes", Bytes);
    F("type", Type)("volatile", Volatile)("merged", Merged)("repeated_for", RepeatedFor);
    F("reducible", Reducible)("of_library", OfLibrary);
  }
};

/// Id is the last instruction of the loop's header, and Loop is the one around it.
struct LoopSite : Site {
  std::optional<unsigned> Turns;
  bool KeptRolled = false;   ///< By a pragma.
  unsigned Instructions = 0; ///< Roughly, in the machine code of one turn without inner loops.

  void fields(auto &F) {
    Site::fields(F);
    F("turns", Turns)("kept_rolled", KeptRolled)("instructions", Instructions);
  }
};

/// The first and last instruction of each of some blocks.
using SiteRanges = std::vector<std::array<SiteId, 2>>;

inline bool holds(const SiteRanges &Blocks, SiteId Id) {
  return std::ranges::any_of(Blocks, [&](auto &Range) { return Range[0] <= Id && Id <= Range[1]; });
}

/// An `if` or `switch`, not a loop's own test.
struct Branch : Site {
  ExprId Condition = 0;
  SiteRanges Controlled; ///< Up to where its sides meet again.
  /// If it ends its loop's work for good, without ending the loop: what each later turn still runs.
  SiteRanges Idling;

  void fields(auto &F) {
    Site::fields(F);
    F("condition", Condition)("controlled", Controlled)("idling", Idling);
  }
};

struct IntegerDivision : Site {
  bool Remainder = false;
  ExprId Dividend = 0;
  ExprId Divisor = 0;

  void fields(auto &F) {
    Site::fields(F);
    F("remainder", Remainder)("dividend", Dividend)("divisor", Divisor);
  }
};

/// A float division or library call that has a faster, less exact form.
struct ExactMath : Site {
  std::string Name; ///< As "sinf", or "/".
  std::string FastName;
  std::optional<ExprId> Divisor;
  std::vector<ExprId> Arguments; ///< Of a call.

  void fields(auto &F) {
    Site::fields(F);
    F("name", Name)("fast_name", FastName)("divisor", Divisor)("arguments", Arguments);
  }
};

/// The double arithmetic that a Promotion leaves in this kernel.
struct PromotedMath {
  Location Where;
  std::string Cause;
  std::vector<SiteId> Operations;

  void fields(auto &F) { F("where", Where)("cause", Cause)("operations", Operations); }
};

/// An integer parameter, or an integer member of one.
struct IntegerArgument {
  std::string Name;
  unsigned Offset = 0;
  unsigned Bits = 32;

  void fields(auto &F) { F("name", Name)("offset", Offset)("bits", Bits); }
};

/// The sites from First up to the next such entry's lie on one line.
struct LineRun {
  SiteId First = 0;
  Location Where;

  void fields(auto &F) { F("first", First)("where", Where); }
};

struct Facts {
  KernelSource Source;
  std::vector<Expr> Exprs;
  std::vector<Buffer> Buffers;
  std::vector<IntegerArgument> Integers;
  std::vector<LoopSite> Loops; ///< Outer before inner.
  std::vector<Access> Accesses;
  std::vector<Branch> Branches;
  std::vector<IntegerDivision> Divisions;
  std::vector<ExactMath> Maths;
  std::vector<PromotedMath> Promotions;
  std::vector<Site> Barriers; ///< Of the whole block.
  std::vector<Site> IndirectCalls;
  std::optional<unsigned> MaxThreads; ///< From __launch_bounds__, like MinBlocks.
  std::optional<unsigned> MinBlocks;
  bool UsesBarrier = false;
  bool UsesWarpPrimitives = false;
  /// A call or assembly reads or writes memory in a way that Accesses does not show.
  bool HidesAccesses = false;
  std::vector<Note> Notes;
  std::vector<LineRun> Lines; ///< By First.
  unsigned Instructions = 0;  ///< Like a loop's, outside all loops.

  void fields(auto &F) {
    F("source", Source)("exprs", Exprs)("buffers", Buffers)("integers", Integers)("loops", Loops);
    F("accesses", Accesses)("branches", Branches)("divisions", Divisions)("maths", Maths);
    F("promotions", Promotions)("max_threads", MaxThreads)("min_blocks", MinBlocks);
    F("uses_barrier", UsesBarrier)("uses_warp_primitives", UsesWarpPrimitives);
    F("hides_accesses", HidesAccesses)("notes", Notes)("lines", Lines);
    F("barriers", Barriers)("indirect_calls", IndirectCalls)("instructions", Instructions);
  }
};

} // namespace gpuopt
