#include "analyzers/Evaluator.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace gpuopt {
namespace {

/// Values are kept sign-extended from their own width.
int64_t signExtend(uint64_t Value, unsigned Bits) {
  const unsigned Spare = 64 - std::clamp(Bits, 1U, 64U);
  return static_cast<int64_t>(Value << Spare) >> Spare;
}

uint64_t zeroExtend(int64_t Value, unsigned Bits) {
  const unsigned Spare = 64 - std::clamp(Bits, 1U, 64U);
  return static_cast<uint64_t>(Value) << Spare >> Spare;
}

LaneValues everyLane(int64_t Value) {
  LaneValues Values;
  Values.fill(Value);
  return Values;
}

/// Bits is the width of the first operand.
std::optional<uint64_t> apply(Op Kind, unsigned Bits, int64_t A, int64_t B, int64_t C) {
  const uint64_t UA = zeroExtend(A, Bits);
  const uint64_t UB = zeroExtend(B, Bits);
  const bool Divides = Kind == Op::SDiv || Kind == Op::UDiv || Kind == Op::SRem || Kind == Op::URem;
  if (Divides && (B == 0 || (B == -1 && A == INT64_MIN)))
    return std::nullopt;
  switch (Kind) {
  case Op::Add:
    return UA + UB;
  case Op::Sub:
    return UA - UB;
  case Op::Mul:
    return UA * UB;
  case Op::SDiv:
    return A / B;
  case Op::UDiv:
    return UA / UB;
  case Op::SRem:
    return A % B;
  case Op::URem:
    return UA % UB;
  case Op::Shl:
    return UA << (UB % 64);
  case Op::LShr:
    return UA >> (UB % 64);
  case Op::AShr:
    return A >> (UB % 64);
  case Op::And:
    return UA & UB;
  case Op::Or:
    return UA | UB;
  case Op::Xor:
    return UA ^ UB;
  case Op::SMin:
    return std::min(A, B);
  case Op::SMax:
    return std::max(A, B);
  case Op::UMin:
    return std::min(UA, UB);
  case Op::UMax:
    return std::max(UA, UB);
  case Op::Equal:
    return A == B;
  case Op::SLess:
    return A < B;
  case Op::ULess:
    return UA < UB;
  case Op::Select:
    return A != 0 ? B : C;
  case Op::ZExt:
    return UA;
  case Op::Resize:
    return A;
  default:
    return std::nullopt;
  }
}

} // namespace

int64_t Scenario::argument(unsigned Offset, unsigned Bits) const {
  const unsigned Bytes = std::min((Bits + 7) / 8, 8U);
  if (Offset + Bytes > Arguments.size())
    return signExtend(Guess + 64 * int64_t{Offset}, Bits);
  uint64_t Value = 0;
  std::memcpy(&Value, &Arguments[Offset], Bytes);
  return signExtend(Value, Bits);
}

Evaluator::Evaluator(const Facts &Kernel, const Scenario &In, unsigned Warp, Dim3 Block)
    : Kernel(Kernel), In(In), Block(Block), Turns(Kernel.Loops.size()) {
  const Dim3 &Size = In.Launch.Block;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    unsigned Thread = Warp * WarpSize + Lane;
    if (Thread < volume(Size))
      Present |= 1U << Lane;
    else
      Thread = Warp * WarpSize;
    Threads[0][Lane] = Thread % Size[0];
    Threads[1][Lane] = Thread / Size[0] % Size[1];
    Threads[2][Lane] = Thread / Size[0] / Size[1];
  }
}

void Evaluator::lineUp(unsigned Axis) {
  Threads = {};
  Known.clear();
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Threads[Axis][Lane] = Lane;
}

std::optional<LaneValues> Evaluator::valueOf(ExprId Id) {
  auto &ThisTurn = Known[Turns];
  // The placeholder ends any cycle that does not go through a recurrence.
  if (auto [Entry, IsNew] = ThisTurn.try_emplace(Id); !IsNew)
    return Entry->second;
  const std::optional<LaneValues> Values = compute(Id);
  return ThisTurn[Id] = Values;
}

std::optional<int64_t> Evaluator::uniformValueOf(ExprId Id) {
  const std::optional<LaneValues> Values = valueOf(Id);
  return Values && *Values == everyLane(Values->front()) ? std::optional(Values->front())
                                                         : std::nullopt;
}

uint32_t Evaluator::lanesAt(const Site &At) {
  uint32_t Lanes = Present;
  for (const ExprId Guard : At.Guards)
    if (const std::optional<LaneValues> Holds = valueOf(Guard))
      for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
        if ((*Holds)[Lane] == 0)
          Lanes &= ~(1U << Lane);
  return Lanes;
}

std::optional<LaneValues> Evaluator::compute(ExprId Id) {
  const Expr &Node = Kernel.Exprs.at(Id);
  switch (Node.Kind) {
  case Op::Constant:
    return everyLane(Node.Value);
  case Op::ThreadIdx:
    return Threads.at(Node.Value);
  case Op::BlockIdx:
    return everyLane(Block.at(Node.Value));
  case Op::BlockDim:
    return everyLane(In.Launch.Block.at(Node.Value));
  case Op::GridDim:
    return everyLane(In.Launch.Grid.at(Node.Value));
  case Op::Argument:
    return everyLane(In.argument(Node.Value, Node.Bits));
  case Op::LaneId:
    return laneIds();
  case Op::Start:
    return startOf(Node);
  case Op::Recurrence:
    return recur(Node);
  case Op::Opaque: // An unknown condition is no more true than false, so it stays unknown.
    return Node.Bits > 1 && hasUniformOperands(Node)
               ? std::optional(everyLane(signExtend(In.Guess, Node.Bits)))
               : std::nullopt;
  case Op::Varying:
    return std::nullopt;
  default:
    return combine(Node);
  }
}

LaneValues Evaluator::laneIds() const {
  const Dim3 &Size = In.Launch.Block;
  LaneValues Ids;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Ids[Lane] =
        (Threads[0][Lane] + Size[0] * (Threads[1][Lane] + Size[1] * Threads[2][Lane])) % WarpSize;
  return Ids;
}

/// Addresses are offsets into their buffer, which is taken to be aligned. The pointers of a table
/// are taken to lead to rows of their own, whose length is a guess.
std::optional<LaneValues> Evaluator::startOf(const Expr &Node) {
  std::optional<LaneValues> Rows = Node.Operands.empty() ? everyLane(0) : valueOf(Node.Operands[0]);
  if (Rows) {
    const uint64_t First = Rows->front();
    for (int64_t &Row : *Rows)
      Row = signExtend((Row - First) * In.Guess * WarpSize, 64);
  }
  return Rows;
}

bool Evaluator::hasUniformOperands(const Expr &Node) {
  return std::ranges::all_of(Node.Operands, [&](ExprId Input) { return !!uniformValueOf(Input); });
}

std::optional<LaneValues> Evaluator::recur(const Expr &Node) {
  if (Turns.at(Node.Value) == 0)
    return valueOf(Node.Operands.at(0));
  --Turns[Node.Value];
  const std::optional<LaneValues> Values = valueOf(Node.Operands.at(1));
  ++Turns[Node.Value];
  return Values;
}

std::optional<LaneValues> Evaluator::combine(const Expr &Node) {
  std::array<LaneValues, 3> Inputs{};
  for (size_t I = 0; I < Node.Operands.size(); ++I) {
    const std::optional<LaneValues> Input = valueOf(Node.Operands[I]);
    if (!Input)
      return std::nullopt;
    Inputs.at(I) = *Input;
  }
  const unsigned InputBits = Kernel.Exprs.at(Node.Operands.at(0)).Bits;
  LaneValues Values;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    const auto Value =
        apply(Node.Kind, InputBits, Inputs[0][Lane], Inputs[1][Lane], Inputs[2][Lane]);
    if (!Value)
      return std::nullopt;
    Values[Lane] = signExtend(*Value, Node.Bits);
  }
  return Values;
}

bool anyNode(const Facts &Kernel, ExprId Root, const std::function<bool(ExprId)> &Matches) {
  std::set<ExprId> Seen{Root};
  for (std::vector<ExprId> Open{Root}; !Open.empty();) {
    const ExprId Id = Open.back();
    Open.pop_back();
    if (Matches(Id))
      return true;
    for (const ExprId Input : Kernel.Exprs.at(Id).Operands)
      if (Seen.insert(Input).second)
        Open.push_back(Input);
  }
  return false;
}

bool dependsOn(const Facts &Kernel, ExprId Root, Op Kind, std::optional<int64_t> Value) {
  return anyNode(Kernel, Root, [&](ExprId Id) {
    return Kernel.Exprs[Id].Kind == Kind && (!Value || Kernel.Exprs[Id].Value == Value);
  });
}

const Expr &bare(const Facts &Kernel, ExprId Id) {
  const Expr *Node = &Kernel.Exprs.at(Id);
  while (Node->Kind == Op::Resize || Node->Kind == Op::ZExt)
    Node = &Kernel.Exprs.at(Node->Operands.at(0));
  return *Node;
}

} // namespace gpuopt
