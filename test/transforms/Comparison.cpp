#include "test/transforms/Comparison.h"

#include "support/Symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace gpuopt::test {
namespace {

/// Of the larger value, or of 1 for smaller ones, since sums of both signs cancel.
double toleranceOf(FixClass Class) {
  return Class == FixClass::Exact ? 0 : Class == FixClass::Rounding ? 1e-4 : 1e-2;
}

double valueAt(const uint8_t *Bytes, const Allocation &In) {
  sim::Word Bits = 0;
  std::memcpy(&Bits, Bytes, In.ElementBytes);
  if (In.Kind != 'f')
    return static_cast<double>(static_cast<int64_t>(
        sim::Type{In.Kind, static_cast<unsigned>(8 * In.ElementBytes)}.widened(Bits)));
  return In.ElementBytes == sizeof(double) ? std::bit_cast<double>(Bits)
                                           : std::bit_cast<float>(static_cast<uint32_t>(Bits));
}

void requireContents(const Allocation &Buffer, const std::vector<uint8_t> &Wanted, FixClass Class) {
  if (Wanted.size() != Buffer.Bytes)
    throw Error(Buffer.Name + " has another size");
  for (size_t At = 0; At < Buffer.Bytes; At += Buffer.ElementBytes) {
    if (std::memcmp(Buffer.data() + At, &Wanted[At], Buffer.ElementBytes) == 0)
      continue;
    const double Is = valueAt(Buffer.data() + At, Buffer);
    const double Was = valueAt(&Wanted[At], Buffer);
    const bool IsClose = std::abs(Is - Was) < toleranceOf(Class) * std::max(std::abs(Was), 1.0);
    if (Buffer.Kind != 'f' || !(IsClose || (std::isnan(Is) && std::isnan(Was))))
      throw Error(fmt::format("element {} of {} is {}, not {}", At / Buffer.ElementBytes,
                              Buffer.Name, Is, Was));
  }
}

void requireLaunch(const LaunchRecord &Made, const LaunchRecord &Old, const Attempt &Edit) {
  const LaunchInput Stated = relaunched({Old.Shape, Old.Arguments}, Edit.launchChanges());
  if (Made.Shape != Stated.Shape)
    throw Error("the host launches " + describe(Made.Shape) + ", and the proposal says " +
                describe(Stated.Shape));
  if (Made.Arguments.size() != Stated.Arguments.size() ||
      std::ranges::any_of(Stated.Changed, [&](const ArgumentValue &Each) {
        return std::memcmp(&Made.Arguments[Each.Offset], &Stated.Arguments[Each.Offset],
                           Each.Bytes) != 0;
      }))
    throw Error("the host passes other arguments than the proposal says");
}

} // namespace

std::string describe(const LaunchShape &Shape) {
  return fmt::format("<<<{}, {}, {}>>>", toString(Shape.Grid), toString(Shape.Block),
                     Shape.DynamicSharedBytes);
}

Comparison::Comparison(const Options &Asked)
    : Asked(Asked), Original(Asked.File, {}, Asked.Flags) {}

std::map<std::string, Launches> Comparison::observe() const {
  std::map<std::string, Launches> All;
  for (const SimulatedBuild::Driver &Driver : Original.drivers())
    execute(Driver, Asked.ObservedSize.value_or(Asked.Sizes.at(0)), false,
            [&](const LaunchRecord &Launch) { All[displayName(Launch.Symbol)].push_back(Launch); });
  return All;
}

const std::vector<Comparison::Expected> &Comparison::expectedOf(size_t Driver, size_t SizeIndex) {
  const auto [Place, IsNew] = Expectations.try_emplace({Driver, SizeIndex});
  std::vector<Expected> &All = Place->second;
  if (!IsNew)
    return All;
  const Size At = Asked.Sizes[SizeIndex];
  execute(Original.drivers()[Driver], At, true, [&](LaunchRecord &Launch) {
    // CUDA refuses an empty launch, and so nothing happens.
    try {
      if (volume(Launch.Shape.Grid) * volume(Launch.Shape.Block) > 0)
        simulate(Original.programOf(Launch.Symbol), Launch);
    } catch (const Error &Cause) {
      throw std::logic_error(fmt::format("the original {} fails at {}x{}: {}",
                                         displayName(Launch.Symbol), At.N, At.M, Cause.what()));
    }
    Expected &Noted = All.emplace_back(Launch);
    for (const Allocation &Each : Launch.Buffers)
      Noted.Afterwards[Each.Name].assign(Each.data(), Each.data() + Each.Bytes);
  });
  return All;
}

bool Comparison::concerns(size_t Driver, SimulatedBuild &Build, const Batch &Edited) const {
  bool Found = false;
  for (const Size At : Asked.Sizes)
    execute(Original.drivers()[Driver], At, false, [&](const LaunchRecord &Launch) {
      Found = Found || Edited.contains(displayName(Launch.Symbol)) ||
              Original.ptxOf(Launch.Symbol) != Build.ptxOf(Launch.Symbol);
    });
  return Found;
}

void Comparison::compare(SimulatedBuild &Build, const Batch &Edited, size_t Driver,
                         size_t SizeIndex, Findings &Into) {
  const std::vector<Expected> &All = expectedOf(Driver, SizeIndex);
  const Size At = Asked.Sizes[SizeIndex];
  FixClass Loosest = FixClass::Exact;
  for (const auto &[Name, Each] : Edited)
    Loosest = std::max(Loosest, Each->fixClass());
  size_t Count = 0;
  execute(Build.drivers().at(Driver), At, true, [&](LaunchRecord &Launch) {
    if (Count == All.size())
      throw Error("the host makes more launches");
    const Expected &Old = All[Count++];
    if (volume(Old.Launch.Shape.Grid) * volume(Old.Launch.Shape.Block) == 0)
      return;
    const std::string Name = displayName(Old.Launch.Symbol);
    const Attempt *Own = Edited.contains(Name) ? Edited.at(Name) : nullptr;
    try {
      if (Own)
        requireLaunch(Launch, Old.Launch, *Own);
      const std::set<std::string> Updated = simulate(Build.programOf(Launch.Symbol), Launch);
      const FixClass Class = Own ? Own->fixClass() : Loosest;
      // A GPU runs atomics in no fixed order.
      for (const Allocation &Each : Launch.Buffers)
        if (Old.Afterwards.contains(Each.Name))
          requireContents(Each, Old.Afterwards.at(Each.Name),
                          Updated.contains(Each.Name) ? std::max(Class, FixClass::Rounding)
                                                      : Class);
      ++Into.Compared[Name];
    } catch (const Error &Cause) {
      Into.Faults.try_emplace(Name, fmt::format("at {}x{}, {}", At.N, At.M, Cause.what()));
    }
    // The next launch starts from the original's results, so that it is judged by itself.
    for (const Allocation &Each : Launch.Buffers)
      if (const auto Found = Old.Afterwards.find(Each.Name); Found != Old.Afterwards.end())
        std::copy_n(Found->second.begin(), std::min(Found->second.size(), Each.Bytes), Each.data());
  });
  if (Count < All.size())
    throw Error("the host makes fewer launches");
}

void Comparison::judge(const Batch &Edited, const SourceEdit &Edit) {
  Findings Found;
  std::string CommonFault; ///< That any of the edits may have caused.
  try {
    SimulatedBuild Build(Asked.File, changesOf(Edit), Asked.Flags);
    for (size_t Driver = 0; Driver < Original.drivers().size(); ++Driver)
      if (concerns(Driver, Build, Edited))
        for (size_t SizeIndex = 0; SizeIndex < Asked.Sizes.size(); ++SizeIndex)
          compare(Build, Edited, Driver, SizeIndex, Found);
  } catch (const Error &Cause) {
    CommonFault = Cause.what();
  }
  for (const auto &[Name, Fault] : Found.Faults)
    if (!Edited.contains(Name))
      CommonFault = fmt::format("in {}, {}", Name, Fault);
  for (const auto &[Name, Each] : Edited) {
    std::string Fault = Found.Faults.contains(Name) ? Found.Faults[Name] : CommonFault;
    if (!Fault.empty() && Edited.size() > 1 && !Found.Faults.contains(Name)) {
      judge({{Name, Each}}, Each->Edit);
      continue;
    }
    if (Fault.empty() && Found.Compared[Name] == 0)
      Fault = "no `void run...(int, int)` launches it";
    Each->Failed = !Fault.empty();
    Each->Outcome = Each->Failed ? "FAILED: " + Fault : "passed";
  }
}

void Comparison::judge(std::vector<Attempt *> All) {
  while (!All.empty()) {
    Batch Edited;
    SourceEdit Edit;
    std::erase_if(All, [&](Attempt *Each) {
      return !Edited.contains(Each->Kernel) && merge(Edit, Each->Edit) &&
             Edited.emplace(Each->Kernel, Each).second;
    });
    judge(Edited, Edit);
  }
}

} // namespace gpuopt::test
