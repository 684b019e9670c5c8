#include "engine/checks/Variations.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace gpuopt {
namespace {

constexpr int64_t LeastSize = 8;
constexpr int64_t MostItems = int64_t{1} << 48;
constexpr int64_t MostItemBytes = 64;
/// The products of more would match by chance, and take long.
constexpr size_t MostNumbers = 24;

int64_t integerAt(const KernelArgument &Argument, const std::vector<uint8_t> &Packed) {
  return evaluate(term::argument(Argument.Offset, Argument.Bytes), {.Arguments = Packed});
}

bool isIn(const KernelArgument &Argument, const Capsule &Input) {
  return Argument.Bytes >= 1 && Argument.Bytes <= 8 &&
         uint64_t{Argument.Offset} + Argument.Bytes <= Input.Arguments.size();
}

/// Zero if it is too large to be a count.
int64_t productOf(const std::vector<size_t> &Items, const std::vector<int64_t> &Values) {
  int64_t Count = 1;
  for (const size_t I : Items)
    if (__builtin_mul_overflow(Count, Values[I], &Count) || Count > MostItems)
      return 0;
  return Count;
}

/// The largest size under Old, and no more than Most, that leaves Rest over a multiple of 64. It
/// never falls as Old grows, so a row still fits its pitch.
int64_t ragged(int64_t Old, int64_t Rest, int64_t Most) {
  const int64_t Limit = std::min({Old - 1, std::max(3 * Old / 8, 128 + Rest), Most});
  if (Limit >= Rest)
    return Limit - ((Limit - Rest) % 64);
  return Rest % 2 == 1 ? (Limit - 1) | 1 : Limit / 4 * 4;
}

void set(Variation &Into, const KernelArgument &Argument, uint64_t Bits, const std::string &Text) {
  const ArgumentValue Value{Argument.Offset, Argument.Bytes, Bits};
  changeArguments(Into.Launch.Arguments, {Value});
  Into.Launch.Changed.push_back(Value);
  Into.HasOtherIntegers |= Argument.Kind == KernelArgument::Integer;
  Into.Description +=
      fmt::format("{}{} = {}", Into.Description.empty() ? "" : ", ", Argument.Name, Text);
}

} // namespace

Variations::Variations(const KeptLaunch &Kernel, const Capsule &Input)
    : Kernel(Kernel), Input(Input) {
  Values Old;
  for (const KernelArgument &Each : Kernel.Kernel.Arguments)
    if (Each.Kind == KernelArgument::Integer && isIn(Each, Input) && Old.size() < MostNumbers) {
      Old.push_back(integerAt(Each, Input.Arguments));
      Numbers.push_back({&Each, Old.back(), std::ranges::count(Kernel.Strides, Each.Offset) > 0});
    }
  // A factor may be small, as a count of channels is. It then stays as it is.
  const std::function<void(const Product &)> Extend = [&](const Product &Items) {
    for (size_t I = Items.empty() ? 0 : Items.back(); I < Numbers.size(); ++I) {
      Product Longer = Items;
      Longer.push_back(I);
      const int64_t Count = Old[I] > 1 ? productOf(Longer, Old) : 0;
      if (Count == 0)
        continue;
      explainGrid(Longer, Count);
      explainLengths(Longer, Count);
      if (Longer.size() < 4)
        Extend(Longer);
    }
  };
  Extend({});
  const auto Mark = [&](const auto &Rule) {
    for (const size_t I : Rule.Items)
      Numbers[I].IsSize = Old[I] >= LeastSize && Numbers[I].Argument->Bytes >= 2;
  };
  std::ranges::for_each(Grids, Mark);
  std::ranges::for_each(Lengths, Mark);
}

void Variations::explainGrid(const Product &Items, int64_t Count) {
  const auto &[Grid, Block, SharedBytes] = Input.Launch;
  const auto Threads = static_cast<int64_t>(volume(Block));
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    const int64_t Blocks = Grid[Axis];
    std::set<int64_t> Shares{1, Block[Axis], Block[0], Block[1], Threads, Threads / WarpSize};
    // Each thread may take several items, in which case they divide the count evenly.
    if (const int64_t Share = Count / Blocks;
        Count % Blocks == 0 && Share <= 16 * Threads && Items.size() == 1)
      Shares.insert(Share);
    for (const int64_t Each : {2, 4, 8, 16})
      Shares.insert(Each * Block[Axis]);
    for (const int64_t Share : Shares) {
      const bool RoundsUp = Share > 0 && (Count + Share - 1) / Share == Blocks;
      if (Blocks > 1 && (RoundsUp || (Share > 1 && (Count / Share) + 1 == Blocks)))
        Grids.push_back({Axis, Items, Share, !RoundsUp});
    }
  }
}

void Variations::explainLengths(const Product &Items, int64_t Count) {
  for (const Region &Memory : Input.Regions) {
    const auto Bytes = static_cast<int64_t>(Memory.Bytes);
    if (!Memory.isAllocation() || Bytes % Count != 0 || Bytes / Count > MostItemBytes)
      continue;
    std::set<uint64_t> Pointers;
    for (const KernelArgument &Each : Kernel.Kernel.Arguments)
      if (Each.Kind == KernelArgument::Pointer && isIn(Each, Input) &&
          Memory.contains(integerAt(Each, Input.Arguments)))
        Pointers.insert(integerAt(Each, Input.Arguments));
    if (Pointers == std::set{Memory.Address})
      Lengths.push_back({&Memory, Items, Bytes / Count});
  }
}

std::vector<Variations::GridTerm> Variations::gridTerms(unsigned Axis) const {
  std::vector<GridTerm> All;
  for (const GridRule &Rule : Grids) {
    if (Rule.Axis != Axis || (!All.empty() && All[0].Factors.size() < Rule.Items.size()))
      continue;
    if (!All.empty() && All[0].Factors.size() > Rule.Items.size())
      All.clear();
    GridTerm &Made = All.emplace_back(term::number(1));
    for (const size_t I : Rule.Items) {
      const KernelArgument &Factor = *Numbers[I].Argument;
      Made.Blocks = term::times(Made.Blocks, term::argument(Factor.Offset, Factor.Bytes));
      Made.Factors.push_back(Factor.Offset);
    }
    if (Rule.PlusOne)
      Made.Blocks = term::binary(LaunchTerm::Add, Made.Blocks, term::number(1));
    Made.Blocks = term::divideUp(Made.Blocks, term::number(Rule.ItemsPerBlock));
  }
  return All;
}

int64_t Variations::sizeFor(size_t Index, Sizes Kind) const {
  const Number &Own = Numbers[Index];
  const auto IsPeer = [&](const Number &Other) {
    return Other.IsSize && !Other.IsStride && Other.Value == Own.Value;
  };
  // A pitch of its own is padded, and the kernel may count on its alignment.
  const bool DecidesGrid = std::ranges::any_of(
      Grids, [&](const GridRule &Rule) { return Rule.Items == Product{Index}; });
  const bool StaysRound = Kind == Sizes::Halved || Kind == Sizes::BriefAligned;
  if (!Own.IsSize || (std::ranges::none_of(Numbers, IsPeer) && !(DecidesGrid && StaysRound)))
    return Own.Value;
  const bool IsFlat =
      std::ranges::all_of(Lengths, [](auto &Rule) { return Rule.Items.size() == 1; });
  const int64_t BriefSize = IsFlat ? 4096 : 256;
  switch (Kind) {
  case Sizes::Odd:
    return ragged(Own.Value, 37, MostItems);
  case Sizes::Even:
    return ragged(Own.Value, 40, MostItems);
  case Sizes::Tiny:
    return ragged(Own.Value, 37, 13);
  case Sizes::Brief:
    return ragged(Own.Value, 37, BriefSize);
  case Sizes::Halved:
    return Own.Value % 256 == 0 ? Own.Value / 2 : Own.Value;
  case Sizes::BriefAligned:
    return Own.Value % BriefSize == 0 ? BriefSize : Own.Value;
  default:
    const auto Place = Numbers.begin() + static_cast<ptrdiff_t>(Index);
    const int64_t Rank = Own.IsStride            ? 0
                         : Kind == Sizes::Rising ? std::count_if(Place + 1, Numbers.end(), IsPeer)
                                                 : std::count_if(Numbers.begin(), Place, IsPeer);
    const int64_t Largest = ragged(Own.Value, 37, MostItems);
    return (Largest - (Largest * std::min<int64_t>(Rank, 3) / 4)) | 1;
  }
}

Variation Variations::launchFor(const Values &New) const {
  Variation Result = captured();
  for (size_t I = 0; I < Numbers.size(); ++I)
    if (New[I] != Numbers[I].Value)
      set(Result, *Numbers[I].Argument, New[I], std::to_string(New[I]));
  // Where several rules fit, the largest result is safe for each of them.
  std::map<unsigned, int64_t> Blocks;
  for (const auto &[Axis, Items, Share, PlusOne] : Grids)
    Blocks[Axis] = std::max(Blocks[Axis], (productOf(Items, New) + Share - !PlusOne) / Share);
  for (const auto &[Axis, Count] : Blocks)
    Result.Launch.Shape.Grid[Axis] = Count;
  std::map<const Region *, uint64_t> Bytes;
  for (const auto &[Memory, Items, ItemBytes] : Lengths)
    Bytes[Memory] = std::max<uint64_t>(Bytes[Memory], productOf(Items, New) * ItemBytes);
  for (const auto &[Memory, Left] : Bytes)
    if (Left < Memory->Bytes)
      Result.Ends.push_back(Memory->Address + Left);
  return Result;
}

std::optional<Variation> Variations::resized(Sizes Kind) const {
  Values New;
  for (size_t I = 0; I < Numbers.size(); ++I)
    New.push_back(sizeFor(I, Kind));
  // An area or a total that is passed beside its sides follows them.
  for (size_t I = 0; I < Numbers.size(); ++I)
    for (size_t J = 0; J < Numbers.size(); ++J)
      for (size_t K = J; K < Numbers.size(); ++K)
        if (const int64_t Total = Numbers[I].Value, Side = Numbers[J].Value;
            Numbers[J].IsSize && Numbers[K].IsSize && Total % Side == 0 &&
            Total / Side == Numbers[K].Value && (J != K || New[I] == sizeFor(I, Kind)))
          New[I] = New[J] * New[K];
  Variation Result = launchFor(New);
  const bool IsUnequal = Kind == Sizes::Rising || Kind == Sizes::Falling;
  const std::optional<Variation> Odd = IsUnequal ? resized(Sizes::Odd) : std::nullopt;
  if (Result.Launch.Changed.empty() || (Odd && Odd->Launch.Arguments == Result.Launch.Arguments))
    return std::nullopt;
  return Result;
}

std::optional<Variation> Variations::withOtherReals(Variation Base,
                                                    const std::set<unsigned> &Fixed) const {
  unsigned Count = 0;
  for (const KernelArgument &Each : Kernel.Kernel.Arguments) {
    if (Each.Kind != KernelArgument::Real || !isIn(Each, Input) || Each.Bytes < 4 ||
        Fixed.contains(Each.Offset))
      continue;
    const int64_t Bits = integerAt(Each, Input.Arguments);
    const double Old = Each.Bytes == 8 ? std::bit_cast<double>(Bits)
                                       : std::bit_cast<float>(static_cast<int32_t>(Bits));
    // No two get the same factor, and none is a power of two.
    const double New = (Old == 0 ? 0.5 : Old) * (0.87 - (0.04 * (Count++ % 8)));
    set(Base, Each,
        Each.Bytes == 8 ? std::bit_cast<uint64_t>(New)
                        : std::bit_cast<uint32_t>(static_cast<float>(New)),
        fmt::format("{:.3g}", New));
  }
  return Count == 0 ? std::nullopt : std::optional(std::move(Base));
}

std::optional<Variation> Variations::withOtherIntegers(Variation Base) const {
  const size_t Before = Base.Launch.Changed.size();
  for (const auto &[Argument, Old, IsStride, IsSize] : Numbers) {
    const auto Equals = [&](uint32_t Side) { return Side == Old; };
    const bool TellsLaunch = Old > 1 && (std::ranges::any_of(Input.Launch.Block, Equals) ||
                                         std::ranges::any_of(Input.Launch.Grid, Equals) ||
                                         Old == static_cast<int64_t>(volume(Input.Launch.Block)));
    if (IsSize || TellsLaunch || Old < 0 || (IsStride && Old > 1) ||
        integerAt(*Argument, Base.Launch.Arguments) != Old)
      continue;
    // One step fewer in a long iteration would hardly show.
    int64_t New = std::has_single_bit(static_cast<uint64_t>(Old)) ? Old / 2 : Old - 1 - (Old / 4);
    // A step of 1 can grow only where the sizes have shrunk. One of 0 would never end.
    if (Old <= 1)
      New = Argument->Bytes == 1 ? 1 - Old : Old == 0 || Before > 0 ? Old + 1 : Old;
    if (New != Old)
      set(Base, *Argument, New, std::to_string(New));
  }
  Base.Ends.clear();
  return Base.Launch.Changed.size() == Before ? std::nullopt : std::optional(std::move(Base));
}

} // namespace gpuopt
