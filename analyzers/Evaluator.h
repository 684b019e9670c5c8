/// Evaluates the facts' expressions for the 32 lanes of one warp.
#pragma once

#include "model/Facts.h"

#include <functional>
#include <map>
#include <span>

namespace gpuopt {

using LaneValues = std::array<int64_t, WarpSize>;

/// The launch that expressions are evaluated in.
struct Scenario {
  LaunchShape Launch;
  std::span<const uint8_t> Arguments; ///< Empty if they are not known.
  /// What an unknown integer is taken to be. A result that is the same for two guesses does not
  /// depend on it.
  int64_t Guess = 2048;

  /// Guesses differ between arguments, so that a stride shows which one it comes from.
  int64_t argument(unsigned Offset, unsigned Bits) const;
};

class Evaluator {
public:
  /// Takes the threads of warp Warp in block Block.
  Evaluator(const Facts &Kernel, const Scenario &In, unsigned Warp = 0, Dim3 Block = {0, 0, 0});

  /// Replaces the warp by threads 0, 1, 2 ... along one axis.
  void lineUp(unsigned Axis);
  /// Loops start in their first turn.
  void setTurn(unsigned Loop, unsigned Turn) { Turns.at(Loop) = Turn; }

  /// Absent if it depends on data that differs between lanes, or divides by zero.
  std::optional<LaneValues> valueOf(ExprId Id);
  /// Absent unless all lanes agree.
  std::optional<int64_t> uniformValueOf(ExprId Id);
  /// A bit for each lane that may reach the site. A guard that cannot be evaluated stops none.
  uint32_t lanesAt(const Site &At);

private:
  std::optional<LaneValues> compute(ExprId Id);
  LaneValues laneIds() const;
  std::optional<LaneValues> startOf(const Expr &Node);
  bool hasUniformOperands(const Expr &Node);
  std::optional<LaneValues> recur(const Expr &Node);
  std::optional<LaneValues> combine(const Expr &Node);

  const Facts &Kernel;
  Scenario In;
  Dim3 Block;
  std::array<LaneValues, 3> Threads{};
  uint32_t Present = 0;
  std::vector<unsigned> Turns;
  std::map<std::vector<unsigned>, std::map<ExprId, std::optional<LaneValues>>> Known;
};

/// True if Root, or any node below it, satisfies Matches.
bool anyNode(const Facts &Kernel, ExprId Root, const std::function<bool(ExprId)> &Matches);
bool dependsOn(const Facts &Kernel, ExprId Root, Op Kind, std::optional<int64_t> Value = {});

/// The node beneath any changes of width.
const Expr &bare(const Facts &Kernel, ExprId Id);

} // namespace gpuopt
