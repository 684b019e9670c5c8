#include "rules/Headroom.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// A load from DRAM takes about 600 cycles. In that time a scheduler's 16 warps issue fewer than 40
/// instructions each, so up to about three times that, starting and waiting are much of a warp's
/// life.
constexpr double FewInstructions = 128;
/// Merging four threads into one must leave enough to fill the card.
constexpr double ManyWaves = 2;

/// Reports a large launch whose threads each do too little to cover their start and their waits.
std::vector<Diagnosis> findLittleWork(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  if (!Room || Room->IsAtARoof || Room->Waves < ManyWaves ||
      Room->InstructionsPerWarp > FewInstructions)
    return {};
  Diagnosis Result{.Found = {.Where = Kernel.facts().Source.Where}, .NeedsTrial = true};
  Result.Found.Message =
      fmt::format("each thread ends after about {:.0f} instructions, and the launch fills the card "
                  "{:.0f} times",
                  Room->InstructionsPerWarp, Room->Waves);
  Result.Found.Advice = "give each thread or block the work of several, with all their loads first";
  return {std::move(Result)};
}

} // namespace gpuopt
