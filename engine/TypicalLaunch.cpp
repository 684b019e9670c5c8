#include "engine/TypicalLaunch.h"

#include <algorithm>
#include <cmath>

namespace gpuopt {

TypicalLaunch typicalLaunchOf(const KernelRecord &Record) {
  TypicalLaunch Best;
  for (const ShapeTimes &Shape : Record.Shapes) {
    const auto Distance = [&](const StoredCapsule *Each) {
      return std::abs(Each->ProgramUs.value_or(0) - Shape.TypicalUs);
    };
    // Of two capsules that took about as long, the later is preferred: its data is past start-up.
    const double AboutUs = Shape.TypicalUs / 10;
    for (const StoredCapsule &Each : Record.Capsules)
      if (Each.Contents.Launch == Shape.Launch &&
          (!Best.Captured ||
           (Best.Shape == &Shape && Distance(&Each) < Distance(Best.Captured) + AboutUs)))
        Best = {&Each, &Shape};
  }
  if (!Best.Captured && !Record.Capsules.empty())
    Best.Captured = &Record.Capsules.back();
  if (!Best.Captured && !Record.Shapes.empty())
    Best.Shape = &Record.Shapes.front();
  return Best;
}

const StoredCapsule *earlierAlike(const KernelRecord &Record, const StoredCapsule &Late) {
  const auto Found = std::ranges::find_if(Record.Capsules, [&](const StoredCapsule &Each) {
    return Each.Contents.Launch == Late.Contents.Launch &&
           Each.Contents.Arguments == Late.Contents.Arguments &&
           !(Each.ProgramUs && Late.ProgramUs && isFarFrom(*Each.ProgramUs, *Late.ProgramUs));
  });
  return &*Found == &Late ? nullptr : &*Found;
}

/// Cold caches and clocks explain a factor of two, and the cost of a launch some microseconds.
bool isFarFrom(double OneUs, double OtherUs) {
  return std::max(OneUs, OtherUs) > 2.5 * std::min(OneUs, OtherUs) + 20;
}

} // namespace gpuopt
