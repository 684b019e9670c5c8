#include "support/LineDiff.h"

#include <algorithm>

namespace gpuopt {

std::vector<std::string_view> splitLines(std::string_view Text) {
  std::vector<std::string_view> All;
  while (!Text.empty()) {
    All.push_back(Text.substr(0, std::min(Text.find('\n'), Text.size() - 1) + 1));
    Text.remove_prefix(All.back().size());
  }
  return All;
}

/// Myers's search. Reach[D][K] is how far into Old one gets with K insertions among D changes.
std::vector<LineChange> changesBetween(std::span<const std::string_view> Old,
                                       std::span<const std::string_view> New) {
  std::vector<std::vector<size_t>> Reach;
  const auto Inserts = [&](size_t D, size_t K) {
    return K == D || (K > 0 && Reach[D - 1][K - 1] > Reach[D - 1][K]);
  };
  size_t Last = 0;
  for (bool Ended = false; !Ended;) {
    const size_t D = Reach.size();
    Reach.emplace_back();
    for (size_t K = 0; K <= D && !Ended; Last = K++) {
      size_t X = D == 0 ? 0 : Inserts(D, K) ? Reach[D - 1][K - 1] : Reach[D - 1][K] + 1;
      size_t Y = X + 2 * K - D;
      for (; X < Old.size() && Y < New.size() && Old[X] == New[Y]; ++Y)
        ++X;
      Reach[D].push_back(X);
      Ended = X == Old.size() && Y == New.size();
    }
  }
  std::vector<LineChange> Changes;
  for (size_t D = Reach.size() - 1, K = Last; D > 0; --D) {
    const bool Inserted = Inserts(D, K);
    K -= Inserted;
    const size_t X = Reach[D - 1][K];
    const size_t Y = X + 2 * K - (D - 1);
    if (Changes.empty() || Changes.back().OldFirst != X + !Inserted ||
        Changes.back().NewFirst != Y + Inserted)
      Changes.push_back({X, X + !Inserted, Y, Y + Inserted});
    Changes.back().OldFirst = X;
    Changes.back().NewFirst = Y;
  }
  std::ranges::reverse(Changes);
  return Changes;
}

} // namespace gpuopt
