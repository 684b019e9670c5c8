/// Writes and evaluates the arithmetic of a LaunchChange.
#pragma once

#include "model/Image.h"
#include "model/LaunchChange.h"

#include <span>

namespace gpuopt {

/// A launch with its packed arguments.
struct LaunchInput {
  LaunchShape Shape;
  std::vector<uint8_t> Arguments;
  std::vector<ArgumentValue> Changed; ///< How Arguments have come to differ from the captured ones.
};

/// Throws Error if it divides by zero or reads an argument that is not there.
int64_t evaluate(const LaunchTerm &Term, const LaunchInput &Old);

/// Makes the changes in order. Throws Error if no card could launch the result.
LaunchInput relaunched(LaunchInput Old, std::span<const LaunchChange> Changes);

namespace term {
inline LaunchTerm number(int64_t Value) { return {LaunchTerm::Number, Value}; }
inline LaunchTerm grid(unsigned Axis) { return {LaunchTerm::Grid, Axis}; }
inline LaunchTerm block(unsigned Axis) { return {LaunchTerm::Block, Axis}; }
inline LaunchTerm sharedBytes() { return {LaunchTerm::SharedBytes}; }
inline LaunchTerm argument(unsigned Offset, unsigned Bytes) {
  return {LaunchTerm::Argument, Offset, Bytes};
}
/// Folds numbers, and leaves out a factor or a divisor of one.
LaunchTerm binary(LaunchTerm::Form Kind, const LaunchTerm &Left, const LaunchTerm &Right);
inline LaunchTerm divideUp(const LaunchTerm &Left, const LaunchTerm &Right) {
  return binary(LaunchTerm::DivideUp, Left, Right);
}
inline LaunchTerm times(const LaunchTerm &Left, const LaunchTerm &Right) {
  return binary(LaunchTerm::Multiply, Left, Right);
}
} // namespace term

} // namespace gpuopt
