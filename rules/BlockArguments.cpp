#include "rules/BlockArguments.h"

#include <algorithm>

namespace gpuopt {
namespace {

using Test = std::function<bool(ExprId)>;

Test is(const Facts &Known, Op Kind, int64_t Value) {
  return [&Known, Kind, Value](ExprId Id) {
    return bare(Known, Id).Kind == Kind && bare(Known, Id).Value == Value;
  };
}

bool joins(const Expr &Node, Op Kind, const Test &One, const Test &Other) {
  return Node.Kind == Kind && ((One(Node.Operands[0]) && Other(Node.Operands[1])) ||
                               (One(Node.Operands[1]) && Other(Node.Operands[0])));
}

bool hasProduct(const Facts &Known, const Test &One, const Test &Other) {
  return std::ranges::any_of(Known.Exprs,
                             [&](const Expr &Node) { return joins(Node, Op::Mul, One, Other); });
}

/// As `threads` in `for (i = 0; i < n; i += threads) a[i + threadIdx.x]`.
bool stepsALoopOverThreads(const Facts &Known, const Test &IsArgument, unsigned Axis) {
  const auto IsCounter = [&](ExprId Id) {
    const Expr &Node = Known.Exprs[Id];
    return Node.Kind == Op::Recurrence && joins(Known.Exprs[Node.Operands[1]], Op::Add, IsArgument,
                                                [&](ExprId Other) { return Other == Id; });
  };
  return std::ranges::any_of(Known.Accesses, [&](const Access &At) {
    return dependsOn(Known, At.Address, Op::ThreadIdx, Axis) &&
           anyNode(Known, At.Address, IsCounter);
  });
}

/// As `tiles` in `for (t = 0; t < tiles; ++t) a[t * blockDim.x + threadIdx.x]`.
bool boundsALoopOverTiles(const Facts &Known, const Test &IsArgument, unsigned Axis) {
  return std::ranges::any_of(Known.Exprs, [&](const Expr &Node) {
    if ((Node.Kind != Op::SLess && Node.Kind != Op::ULess) || !IsArgument(Node.Operands[1]))
      return false;
    const Expr &Counter = bare(Known, Node.Operands[0]);
    return Counter.Kind == Op::Recurrence &&
           hasProduct(
               Known, [&](ExprId Id) { return &bare(Known, Id) == &Counter; },
               is(Known, Op::BlockDim, Axis));
  });
}

} // namespace

unsigned threadsPerItem(const KernelView &Kernel, unsigned Axis) {
  const Facts &Known = Kernel.facts();
  const unsigned Threads = Kernel.launch().Block[Axis];
  int64_t Widest = 1;
  for (const Expr &Node : Known.Exprs) {
    const bool Shifts = Node.Kind == Op::LShr || Node.Kind == Op::AShr;
    if ((!Shifts && Node.Kind != Op::SDiv && Node.Kind != Op::UDiv) ||
        !dependsOn(Known, Node.Operands[0], Op::ThreadIdx, Axis) ||
        dependsOn(Known, Node.Operands[0], Op::BlockIdx, Axis) ||
        dependsOn(Known, Node.Operands[1], Op::Opaque))
      continue;
    int64_t Group = Kernel.evaluator().uniformValueOf(Node.Operands[1]).value_or(0);
    Group = Shifts ? int64_t{1} << std::clamp<int64_t>(Group, 0, 31) : Group;
    if (Group > Widest && Threads % Group == 0)
      Widest = Group;
  }
  return Widest;
}

bool tilesByBlock(const Facts &Known, unsigned Axis) {
  return hasProduct(
      Known, [&](ExprId Id) { return dependsOn(Known, Id, Op::BlockIdx, Axis); },
      [&](ExprId Id) { return dependsOn(Known, Id, Op::BlockDim, Axis); });
}

std::vector<BlockArgument> argumentsTiedToBlock(const KernelView &Kernel, unsigned Axis) {
  std::vector<BlockArgument> Tied;
  if (Kernel.scenario().Arguments.empty())
    return Tied;
  const Facts &Known = Kernel.facts();
  const unsigned Threads = Kernel.launch().Block[Axis];
  const unsigned Group = threadsPerItem(Kernel, Axis);
  for (const IntegerArgument &Each : Known.Integers) {
    const int64_t Value = Kernel.scenario().argument(Each.Offset, Each.Bits);
    const Test IsArgument = is(Known, Op::Argument, Each.Offset);
    if (Value <= 0 || Value > INT32_MAX ||
        std::ranges::any_of(Tied, [&](auto &Seen) { return Seen.Which.Offset == Each.Offset; }))
      continue;
    if (Value == Threads && stepsALoopOverThreads(Known, IsArgument, Axis))
      Tied.push_back({Each, Value, BlockArgument::Meaning::Threads});
    else if (Group > 1 && Value * Group == Threads &&
             hasProduct(Known, IsArgument, is(Known, Op::BlockIdx, Axis)))
      Tied.push_back({Each, Value, BlockArgument::Meaning::Items});
    else if (boundsALoopOverTiles(Known, IsArgument, Axis))
      Tied.push_back({Each, Value, BlockArgument::Meaning::Turns});
  }
  return Tied;
}

std::optional<ArgumentValue> rescaled(const BlockArgument &Tied, unsigned Old, unsigned New) {
  if (Tied.Counts == BlockArgument::Meaning::Turns)
    std::swap(Old, New);
  if (Tied.Value * New % Old != 0)
    return std::nullopt;
  return ArgumentValue{Tied.Which.Offset, (Tied.Which.Bits + 7) / 8,
                       static_cast<uint64_t>(Tied.Value * New / Old)};
}

} // namespace gpuopt
