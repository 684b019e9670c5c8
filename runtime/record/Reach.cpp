#include "runtime/record/Reach.h"

#include <algorithm>
#include <cstring>

namespace gpuopt::record {

Reach::Reach(std::vector<Allocation> All, uint64_t PoolBytes)
    : Known(std::move(All)), PoolBytes(PoolBytes), States(Known.size()) {
  findBands();
}

/// Pools lie terabytes below other allocations, and pairs of small integers fall in between.
void Reach::findBands() {
  size_t Split = 0;
  uint64_t WidestGap = 0;
  for (size_t I = 1; I < Known.size(); ++I) {
    if (Known[I].Address > Known[I - 1].end() + WidestGap) {
      WidestGap = Known[I].Address - Known[I - 1].end();
      Split = I;
    }
  }
  auto Covering = [&](size_t From, size_t To) {
    return From == To ? Band{}
                      : Band{Known[From].Address, Known[To - 1].end() - Known[From].Address};
  };
  Bands = {Covering(0, Split), Covering(Split, Known.size())};
}

void Reach::scan(std::string_view Bytes) {
  const auto [Low, High] = Bands;
  for (size_t At = 0; At + sizeof(uint64_t) <= Bytes.size(); At += sizeof(uint64_t)) {
    uint64_t Word = 0;
    std::memcpy(&Word, Bytes.data() + At, sizeof Word);
    if (Low.contains(Word) || High.contains(Word)) [[unlikely]]
      follow(Word);
  }
}

bool Reach::follow(uint64_t Pointer) {
  const auto After = std::ranges::upper_bound(Known, Pointer, {}, &Allocation::Address);
  if (After == Known.begin() || Pointer >= std::prev(After)->end())
    return false;
  const size_t Index = After - Known.begin() - 1;
  if (States[Index] == State::PointedAt)
    return true;
  auto JoinsNext = [&](size_t I) {
    return Known[I].Joins && Known[I + 1].Joins && Known[I].end() == Known[I + 1].Address;
  };
  size_t First = Index, Last = Index;
  while (First > 0 && JoinsNext(First - 1))
    --First;
  while (Last + 1 < Known.size() && JoinsNext(Last))
    ++Last;
  if (First != Last && Known[Last].end() - Known[First].Address > PoolBytes) {
    HasCutPool = true;
    First = Index;
    while (Last > Index && Known[Last].Address - Known[Index].end() >= PoolBytes)
      --Last;
  }
  for (size_t I = First; I <= Last; ++I)
    mark(I);
  States[Index] = State::PointedAt;
  return true;
}

void Reach::mark(size_t Index) {
  if (States[Index] != State::Unseen)
    return;
  States[Index] = State::Reached;
  Reached.push_back(Known[Index]);
}

void Reach::add(const Allocation &Found) {
  const auto At = std::ranges::upper_bound(Known, Found.Address, {}, &Allocation::Address);
  States.insert(States.begin() + (At - Known.begin()), State::PointedAt);
  Known.insert(At, Found);
  Reached.push_back(Found);
  findBands();
}

std::vector<Allocation> withPoolsSplit(const std::vector<Allocation> &Known,
                                       std::span<const uint8_t> Arguments, uint64_t PoolBytes) {
  constexpr uint64_t PieceBytes = 32 << 20;
  std::vector<uint64_t> Words(Arguments.size() / sizeof(uint64_t));
  std::copy_n(Arguments.begin(), Words.size() * sizeof(uint64_t),
              reinterpret_cast<uint8_t *>(Words.data()));
  std::vector<Allocation> All;
  for (const Allocation &Each : Known) {
    const auto IsInside = [&](uint64_t Word) { return Each.Address < Word && Word < Each.end(); };
    if (Each.Bytes / 4 <= PoolBytes || std::ranges::none_of(Words, IsInside)) {
      All.push_back(Each);
      continue;
    }
    for (uint64_t At = Each.Address; At < Each.end(); At += PieceBytes)
      All.push_back({At, std::min(PieceBytes, Each.end() - At), true, Each.Owner});
  }
  return All;
}

} // namespace gpuopt::record
