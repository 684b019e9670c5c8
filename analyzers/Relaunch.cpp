#include "analyzers/Relaunch.h"

#include <algorithm>
#include <cstring>

namespace gpuopt {
namespace {

/// CUDA's limits, which are the same on every card that it supports.
constexpr std::array<int64_t, 3> MostBlocks{INT32_MAX, UINT16_MAX, UINT16_MAX};
constexpr std::array<int64_t, 3> MostThreads{1024, 1024, 64};
constexpr uint64_t MostThreadsInABlock = 1024;

int64_t combine(LaunchTerm::Form Kind, int64_t Left, int64_t Right) {
  if ((Kind == LaunchTerm::Divide || Kind == LaunchTerm::DivideUp) && Right <= 0)
    throw Error("the new launch divides by " + std::to_string(Right));
  int64_t Result = 0;
  bool Overflows = false;
  switch (Kind) {
  case LaunchTerm::Add:
    Overflows = __builtin_add_overflow(Left, Right, &Result);
    break;
  case LaunchTerm::Subtract:
    Overflows = __builtin_sub_overflow(Left, Right, &Result);
    break;
  case LaunchTerm::Multiply:
    Overflows = __builtin_mul_overflow(Left, Right, &Result);
    break;
  case LaunchTerm::Divide:
    return Left / Right;
  case LaunchTerm::DivideUp:
    return Left / Right + (Left % Right > 0);
  case LaunchTerm::Min:
    return std::min(Left, Right);
  default:
    return std::max(Left, Right);
  }
  if (Overflows)
    throw Error("the new launch is too large");
  return Result;
}

int64_t argumentAt(const LaunchTerm &Term, const std::vector<uint8_t> &Packed) {
  if (Term.Bytes == 0 || Term.Bytes > sizeof(int64_t) || Term.Value < 0 ||
      Term.Value > std::ssize(Packed) - Term.Bytes)
    throw Error("the launch has no argument at byte " + std::to_string(Term.Value));
  uint64_t Bits = 0;
  std::memcpy(&Bits, Packed.data() + Term.Value, Term.Bytes);
  const unsigned Unused = 64 - 8 * Term.Bytes;
  return static_cast<int64_t>(Bits << Unused) >> Unused;
}

Dim3 sizeOf(const std::array<LaunchTerm, 3> &Terms, const LaunchInput &Old,
            const std::array<int64_t, 3> &Limits, const std::string &What) {
  Dim3 Size{};
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    const int64_t Value = evaluate(Terms[Axis], Old);
    if (Value < 1 || Value > Limits[Axis])
      throw Error("the new launch would have " + std::to_string(Value) + " " + What + " along " +
                  "xyz"[Axis]);
    Size[Axis] = Value;
  }
  return Size;
}

} // namespace

int64_t evaluate(const LaunchTerm &Term, const LaunchInput &Old) {
  switch (Term.Kind) {
  case LaunchTerm::Number:
    return Term.Value;
  case LaunchTerm::Grid:
    return Old.Shape.Grid.at(Term.Value);
  case LaunchTerm::Block:
    return Old.Shape.Block.at(Term.Value);
  case LaunchTerm::SharedBytes:
    return Old.Shape.DynamicSharedBytes;
  case LaunchTerm::Argument:
    return argumentAt(Term, Old.Arguments);
  default:
    return combine(Term.Kind, evaluate(Term.Operands.at(0), Old),
                   evaluate(Term.Operands.at(1), Old));
  }
}

LaunchInput relaunched(LaunchInput Old, std::span<const LaunchChange> Changes) {
  for (const LaunchChange &Change : Changes) {
    const LaunchShape Shape{sizeOf(Change.Grid, Old, MostBlocks, "blocks"),
                            sizeOf(Change.Block, Old, MostThreads, "threads"),
                            static_cast<uint32_t>(evaluate(Change.SharedBytes, Old))};
    if (volume(Shape.Block) > MostThreadsInABlock)
      throw Error("the new launch would have blocks of " + toString(Shape.Block));
    std::vector<ArgumentValue> Values;
    for (const ArgumentChange &Each : Change.Arguments)
      Values.push_back({Each.Offset, Each.Bytes, static_cast<uint64_t>(evaluate(Each.Value, Old))});
    changeArguments(Old.Arguments, Values);
    Old.Changed.insert(Old.Changed.end(), Values.begin(), Values.end());
    Old.Shape = Shape;
  }
  return Old;
}

LaunchTerm term::binary(LaunchTerm::Form Kind, const LaunchTerm &Left, const LaunchTerm &Right) {
  if (Left.Kind == LaunchTerm::Number && Right.Kind == LaunchTerm::Number)
    return number(combine(Kind, Left.Value, Right.Value));
  const bool Scales =
      Kind == LaunchTerm::Multiply || Kind == LaunchTerm::Divide || Kind == LaunchTerm::DivideUp;
  if (Scales && Right == number(1))
    return Left;
  if (Kind == LaunchTerm::Multiply && Left == number(1))
    return Right;
  return {.Kind = Kind, .Operands = {Left, Right}};
}

} // namespace gpuopt
