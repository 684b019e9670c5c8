#include "rules/Headroom.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// A rough figure for the loads of the target, the call, and the moves of arguments and of live
/// registers around it.
constexpr double InstructionsOfCall = 30;

/// Reports calls whose target the compiler does not know. It cannot inline them, and passes their
/// arguments and live registers through local memory.
std::vector<Diagnosis> findIndirectCalls(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  std::vector<const Site *> Calls;
  for (const Site &Call : Kernel.facts().IndirectCalls)
    if (!Kernel.census() || Kernel.instructionsAt(Call) > 0)
      Calls.push_back(&Call);
  if (Calls.empty() || (Room && Room->IsAtMemoryRoof))
    return {};
  std::ranges::stable_sort(Calls, std::greater{},
                           [&](const Site *Call) { return Kernel.loopsAround(*Call).size(); });
  // One call in a thread's life may cost nothing that shows.
  const bool InLoop = Calls.front()->Loop.has_value();
  Diagnosis Result{.Found = findingAt(Calls), .NeedsTrial = !InLoop};
  Result.Found.Message =
      fmt::format("{} call is virtual or through a pointer, so it cannot be inlined",
                  InLoop ? "in every turn of the loop, this" : "this");
  Result.Found.Advice = "test for the likely target, and call it by name";
  if (!Kernel.census())
    for (RemovedCost &Removed = Result.Removes.emplace(); const Site *Call : Calls)
      Removed.Instructions += InstructionsOfCall * Kernel.timesAt(*Call);
  return {std::move(Result)};
}

} // namespace gpuopt
