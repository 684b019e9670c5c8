#include "engine/checks/BufferUses.h"

#include "engine/ReplayedLaunch.h"
#include "rules/KernelView.h"

#include <bit>
#include <set>

namespace gpuopt {
namespace {

using Accesses = std::vector<const Access *>;

bool isFloatAtomic(const Access &At) {
  return At.Kind == AccessKind::Atomic && At.Type != ValueType::Integer;
}

bool isLoad(const Access *At) { return At->Kind == AccessKind::Load; }

/// The loads whose values go into addresses. Absent if any may.
std::optional<std::set<SiteId>> steeringLoads(const Facts &Known) {
  std::set<SiteId> Sites;
  const auto IsUntraced = [&](ExprId Id) {
    const Expr &Node = Known.Exprs.at(Id);
    if (Node.Kind == Op::Opaque)
      Sites.insert(Node.Value);
    return Node.Kind == Op::Varying || (Node.Kind == Op::Start && !Node.Operands.empty());
  };
  const auto Hides = [&](const Access &At) { return anyNode(Known, At.Address, IsUntraced); };
  if (Known.HidesAccesses || std::ranges::any_of(Known.Accesses, Hides))
    return std::nullopt;
  return Sites;
}

/// Whether the node's value lies in a range, whatever its operands are.
bool isHeldInRange(const Facts &Known, const Expr &Node) {
  const auto Has = [&](Op Kind) {
    return std::ranges::any_of(Node.Operands,
                               [&](ExprId Id) { return bare(Known, Id).Kind == Kind; });
  };
  return Node.Kind == Op::URem || Node.Kind == Op::UMin ||
         (Node.Kind == Op::And && Has(Op::Constant)) || (Node.Kind == Op::SMin && Has(Op::SMax)) ||
         (Node.Kind == Op::SMax && Has(Op::SMin));
}

/// The loads that are seen to go into addresses through no clamp or mask.
std::set<SiteId> unboundedLoads(const Facts &Known) {
  std::set<SiteId> Sites;
  std::set<ExprId> Seen;
  std::vector<ExprId> Open;
  for (const Access &At : Known.Accesses)
    Open.push_back(At.Address);
  while (!Open.empty()) {
    const ExprId Id = Open.back();
    Open.pop_back();
    const Expr &Node = Known.Exprs.at(Id);
    if (!Seen.insert(Id).second || isHeldInRange(Known, Node))
      continue;
    if (Node.Kind == Op::Opaque)
      Sites.insert(Node.Value);
    // A condition only chooses between the other two.
    Open.insert(Open.end(), Node.Operands.begin() + (Node.Kind == Op::Select), Node.Operands.end());
  }
  return Sites;
}

/// Floats are often copied as integers, so one access as a float decides. Stores come first.
void chooseType(const Accesses &All, BufferUse &Use) {
  std::set<ValueType> Stored, Seen;
  unsigned LeastBytes = ~0U;
  for (const Access *At : All) {
    Seen.insert(At->Type);
    if (!isLoad(At) && At->Type != ValueType::Integer)
      Stored.insert(At->Type);
    LeastBytes = std::min(LeastBytes, At->Bytes);
  }
  const std::set<ValueType> &Deciding = Stored.empty() ? Seen : Stored;
  Use.Type = Deciding.contains(ValueType::Float) ? ValueType::Float : *Deciding.rbegin();
  Use.Mixed = Seen.size() > 1;
  Use.IntegerBytes = LeastBytes <= 8 && std::has_single_bit(LeastBytes) ? LeastBytes : 4;
}

bool computesInFloats(const Facts &Known) {
  return !Known.Promotions.empty() || !Known.Maths.empty() ||
         std::ranges::any_of(Known.Accesses,
                             [](const Access &At) { return At.Type != ValueType::Integer; });
}

Summation summationOf(const Facts &Known) {
  if (std::ranges::any_of(Known.Accesses, isFloatAtomic) && !Known.UsesBarrier &&
      !Known.UsesWarpPrimitives)
    return Summation::Atomic;
  // What a grid-stride loop adds up shows in how few results there are for the input.
  std::set<int64_t> GridStrided;
  for (ExprId Id = 0; Id < Known.Exprs.size(); ++Id)
    if (const Expr &Node = Known.Exprs[Id]; Node.Kind == Op::Recurrence &&
                                            Node.Operands.size() == 2 &&
                                            dependsOn(Known, Id, Op::GridDim))
      GridStrided.insert(Node.Value);
  constexpr unsigned MostShortTurns = 32;
  for (size_t Loop = 0; Loop < Known.Loops.size(); ++Loop)
    if (Known.Loops[Loop].Turns.value_or(~0U) > MostShortTurns &&
        (Known.Loops[Loop].Loop || !GridStrided.contains(static_cast<int64_t>(Loop))))
      return Summation::Looped;
  return Known.HidesAccesses ? Summation::Looped : Summation::Short;
}

} // namespace

void describeOutputs(const Facts &Known, const Evidence &Measured, LoadRequest &Into) {
  const KernelView Kernel(Known, Measured);
  std::map<const Region *, Accesses> ByRegion;
  bool SumsInShared = false;
  for (const Access &At : Known.Accesses)
    if (At.In == Space::Shared)
      SumsInShared |= isFloatAtomic(At);
    else if (At.In != Space::Local && (At.In != Space::Constant || Kernel.regionOf(At)))
      ByRegion[Kernel.regionOf(At)].push_back(&At);

  const auto IsStore = [](const Access *At) { return At->Kind == AccessKind::Store; };
  const Accesses Unplaced = ByRegion[nullptr];
  ByRegion.erase(nullptr);
  const bool ReadsUnseen = Known.HidesAccesses || !std::ranges::all_of(Unplaced, IsStore);
  const bool WritesUnseen = Known.HidesAccesses || !std::ranges::all_of(Unplaced, isLoad);
  const std::optional<std::set<SiteId>> Steering = steeringLoads(Known);
  const std::set<SiteId> Unbounded = unboundedLoads(Known);
  for (const auto &[Memory, All] : ByRegion) {
    BufferUse &Use = Into.Buffers.emplace_back(BufferUse{.Address = Memory->Address});
    chooseType(All, Use);
    Use.WriteOnly = !ReadsUnseen && std::ranges::all_of(All, IsStore);
    Use.ReadOnly = !WritesUnseen && std::ranges::all_of(All, isLoad);
    Use.Summed = std::ranges::any_of(All, [&](const Access *At) {
      return isFloatAtomic(*At) || (SumsInShared && IsStore(At) && At->Type != ValueType::Integer);
    });
    Use.Quantised = Use.Type == ValueType::Integer && Use.IntegerBytes <= 2 &&
                    std::ranges::any_of(All, IsStore) && computesInFloats(Known);
    Use.MaySteer = ReadsUnseen || std::ranges::any_of(All, [&](const Access *At) {
                     return isLoad(At) ? !Steering || Steering->contains(At->Id)
                                       : !IsStore(At) && !At->Reducible;
                   });
    Use.FloatsSteer = std::ranges::any_of(All, [&](const Access *At) {
      return isLoad(At) && At->Type != ValueType::Integer && Unbounded.contains(At->Id);
    });
  }

  BufferUse Others;
  if (!Unplaced.empty())
    chooseType(Unplaced, Others);
  // Floats that are reached through pointers in memory lie among those pointers, and indices.
  if (Others.Type != ValueType::Float && (!Known.HidesAccesses || !Unplaced.empty()))
    Into.OtherBuffers = Others.Type;
  Into.Sums = summationOf(Known);
  for (const auto &[Name, Address] : namedAddresses(Known.Source, Measured.Input))
    Into.Names.emplace(Name, Address);
}

} // namespace gpuopt
