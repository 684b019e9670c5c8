/// Undoes one step of a set-up, however the scope is left.
#pragma once

#include <functional>
#include <utility>

namespace gpuopt {

class Undo {
public:
  explicit Undo(std::function<void()> Step) : Step(std::move(Step)) {}
  Undo(const Undo &) = delete;
  Undo &operator=(const Undo &) = delete;
  ~Undo() { Step(); }

private:
  std::function<void()> Step;
};

} // namespace gpuopt
