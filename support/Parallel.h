/// Shares numbered jobs out among a few threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace gpuopt {

/// Calls Work with each number below Count, and waits for all. Work must not throw.
inline void inParallel(size_t Count, size_t Threads, const std::function<void(size_t)> &Work) {
  std::atomic<size_t> Next = 0;
  std::vector<std::jthread> Workers(std::min(Threads, Count));
  for (std::jthread &Worker : Workers)
    Worker = std::jthread([&] {
      for (size_t Index = Next++; Index < Count; Index = Next++)
        Work(Index);
    });
}

} // namespace gpuopt
