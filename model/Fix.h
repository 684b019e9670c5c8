/// Fixes as plain data. Rules propose them, and the twin builder has one file for each rewrite.
#pragma once

#include "model/Facts.h"
#include "model/Image.h"

#include <variant>

namespace gpuopt {

/// Exchanges what the x axis and another axis of the launch stand for.
struct SwapAxes {
  static constexpr const char *Kind = "swap-axes";
  enum class Scope : uint8_t {
    Indices, ///< Thread and block ids. The block keeps its shape, and the grid is cut anew.
    Threads, ///< Thread ids and the block's shape.
  };
  unsigned Axis = 1;
  Scope Of = Scope::Indices;

  void fields(auto &F) { F("axis", Axis)("of", Of); }
};
constexpr auto namesOf(SwapAxes::Scope) { return std::array{"indices", "threads"}; }

/// Turns `i % d` into `i / Quotients` and `i / d` into `i % Quotients`.
struct SwapQuotient {
  static constexpr const char *Kind = "swap-quotient";
  std::vector<SiteId> Divisions;
  uint64_t Quotients = 0;

  void fields(auto &F) { F("divisions", Divisions)("quotients", Quotients); }
};

/// Where each thread walks Chunk neighbouring elements in Loop, lets the block's threads take
/// those elements in turn.
struct DealChunks {
  static constexpr const char *Kind = "deal-chunks";
  SiteId Loop = 0;
  int64_t Chunk = 0;

  void fields(auto &F) { F("loop", Loop)("chunk", Chunk); }
};

/// Lets neighbouring accesses merge into wide ones, by stating the captured pointers' alignment.
struct WidenAccesses {
  static constexpr const char *Kind = "widen-accesses";
  std::vector<SiteId> Accesses;
  unsigned Elements = 4; ///< To a wide access.

  void fields(auto &F) { F("accesses", Accesses)("elements", Elements); }
};

/// Gives each thread's work to a whole warp, whose lanes share out the turns of Loop.
struct WarpPerThread {
  static constexpr const char *Kind = "warp-per-thread";
  SiteId Loop = 0;

  void fields(auto &F) { F("loop", Loop); }
};

/// Gathers a block's stores in a shared tile, and writes the tile out row by row.
struct StageTile {
  static constexpr const char *Kind = "stage-tile";
  SiteId Store = 0;
  int64_t LaneStrideBytes = 0;
  unsigned StoresPerThread = 1;
  unsigned MergedBlocks = 1; ///< Along y, so that the tile's rows fill a warp.
  bool Guarded = false;      ///< Some threads skip the store.
  bool Padded = true;

  void fields(auto &F) {
    F("store", Store)("lane_stride_bytes", LaneStrideBytes)("stores_per_thread", StoresPerThread);
    F("merged_blocks", MergedBlocks)("guarded", Guarded)("padded", Padded);
  }
};

/// Changes the layout of the array that Access reaches, seen as rows of RowBytes.
struct Relayout {
  static constexpr const char *Kind = "relayout";
  enum class Change : uint8_t {
    Pad,       ///< Each row grows by UnitBytes. The row is read off the index's terms.
    Skew,      ///< The same, with the row found by division.
    Transpose, ///< Of elements of UnitBytes.
  };
  SiteId Access = 0;
  Change How = Change::Pad;
  uint64_t RowBytes = 0;
  unsigned UnitBytes = 4;
  uint64_t Rows = 0;
  std::optional<uint64_t> Address; ///< Of a global buffer, whose captured copy is rearranged.

  void fields(auto &F) {
    F("access", Access)("how", How)("row_bytes", RowBytes)("unit_bytes", UnitBytes);
    F("rows", Rows)("address", Address);
  }
};
constexpr auto namesOf(Relayout::Change) { return std::array{"pad", "skew", "transpose"}; }

struct ComputeInFloat {
  static constexpr const char *Kind = "compute-in-float";
  std::vector<SiteId> Operations;

  void fields(auto &F) { F("operations", Operations); }
};

/// Declares that the buffers which Accesses reach overlap no other.
struct AssumeDisjoint {
  static constexpr const char *Kind = "assume-disjoint";
  std::vector<SiteId> Accesses;
  /// As __restrict__ on their parameters. Otherwise only these accesses are affected, which is
  /// what keeping their values in variables amounts to.
  bool Restrict = false;

  void fields(auto &F) { F("accesses", Accesses)("restrict", Restrict); }
};

/// Launches the same code with another shape, and with the arguments that go with it.
struct Relaunch {
  static constexpr const char *Kind = "relaunch";
  LaunchShape Launch;
  std::vector<ArgumentValue> Arguments;

  void fields(auto &F) { F("launch", Launch)("arguments", Arguments); }
};

/// Gives launch bounds, or removes them if MaxThreads is zero.
struct BoundLaunch {
  static constexpr const char *Kind = "bound-launch";
  unsigned MaxThreads = 0;
  unsigned MinBlocks = 0;

  void fields(auto &F) { F("max_threads", MaxThreads)("min_blocks", MinBlocks); }
};

/// Cuts the shared array that Access reaches, which may be the dynamic one, down to Bytes.
struct ShrinkShared {
  static constexpr const char *Kind = "shrink-shared";
  SiteId Access = 0;
  uint64_t Bytes = 0;

  void fields(auto &F) { F("access", Access)("bytes", Bytes); }
};

/// Combines the values of atomics first, so that one thread of each group does the atomic.
struct ReduceAtomics {
  static constexpr const char *Kind = "reduce-atomics";
  enum class Group : uint8_t { Thread, Warp, Block };
  std::vector<SiteId> Atomics;
  Group Over = Group::Warp;

  void fields(auto &F) { F("atomics", Atomics)("over", Over); }
};
constexpr auto namesOf(ReduceAtomics::Group) { return std::array{"thread", "warp", "block"}; }

/// Gives each block a shared copy of the first Bytes of the buffer that Atomic updates.
struct PrivatiseAtomics {
  static constexpr const char *Kind = "privatise-atomics";
  SiteId Atomic = 0;
  uint64_t Bytes = 0;

  void fields(auto &F) { F("atomic", Atomic)("bytes", Bytes); }
};

/// Thread I of each block does the work of thread Order[I].
struct RegroupThreads {
  static constexpr const char *Kind = "regroup-threads";
  std::vector<uint16_t> Order;

  void fields(auto &F) { F("order", Order); }
};

/// Under `if (t % m == 0)`, lets thread t do the work of thread t * m.
struct CompactLanes {
  static constexpr const char *Kind = "compact-lanes";
  SiteId Branch = 0;

  void fields(auto &F) { F("branch", Branch); }
};

/// Takes the local arrays that Accesses reach out of local memory.
struct RehomeArrays {
  static constexpr const char *Kind = "rehome-arrays";
  enum class Way : uint8_t {
    Unroll, ///< The loops round them, with their bounds fixed at the captured values.
    Select, ///< Compare the index with each element's.
    Share,  ///< A column of a shared array for each thread.
  };
  std::vector<SiteId> Accesses;
  Way How = Way::Select;

  void fields(auto &F) { F("accesses", Accesses)("how", How); }
};
constexpr auto namesOf(RehomeArrays::Way) { return std::array{"unroll", "select", "share"}; }

struct UseFastMath {
  static constexpr const char *Kind = "use-fast-math";
  std::vector<SiteId> Operations;

  void fields(auto &F) { F("operations", Operations); }
};

/// Each thread does the work of Factor neighbours along x, in step, so that their accesses merge.
struct CoarsenThreads {
  static constexpr const char *Kind = "coarsen-threads";
  unsigned Factor = 4;

  void fields(auto &F) { F("factor", Factor); }
};

/// Replaces divisors by their captured values or, with Masks, powers of two by masks and shifts.
struct SpecialiseDivisors {
  static constexpr const char *Kind = "specialise-divisors";
  std::vector<SiteId> Divisions;
  bool Masks = false;

  void fields(auto &F) { F("divisions", Divisions)("masks", Masks); }
};

/// Ends a loop where Branch would first skip its work.
struct LeaveIdleLoop {
  static constexpr const char *Kind = "leave-idle-loop";
  SiteId Branch = 0;

  void fields(auto &F) { F("branch", Branch); }
};

using Rewrite =
    std::variant<SwapAxes, SwapQuotient, DealChunks, WidenAccesses, WarpPerThread, StageTile,
                 Relayout, ComputeInFloat, AssumeDisjoint, Relaunch, BoundLaunch, ShrinkShared,
                 ReduceAtomics, PrivatiseAtomics, RegroupThreads, CompactLanes, RehomeArrays,
                 UseFastMath, CoarsenThreads, SpecialiseDivisors, LeaveIdleLoop>;

/// The latitude of a fix that restructures the kernel, and so can be written in many ways.
constexpr double WideLatitude = 0.10;

struct Fix {
  std::string Advice; ///< Describes exactly the change that Rewrites make.
  std::vector<Rewrite> Rewrites;
  std::string Assumes;
  /// How far the gain may move, as a fraction, with the way in which the user writes the change.
  double Latitude = 0.06;
  bool Fallback = false; ///< Tried only if no fix before it could be timed.
};

} // namespace gpuopt
