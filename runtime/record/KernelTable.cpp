#include "runtime/record/KernelTable.h"

#include "runtime/record/Skipped.h"
#include "support/Symbols.h"

#include <algorithm>
#include <utility>

namespace gpuopt::record {

std::optional<Target> KernelTable::find(CUcontext Context, CUfunction Handle) {
  const std::scoped_lock Held(Lock);
  const auto Found = ByHandle.find({Context, Handle});
  return Found == ByHandle.end() ? std::nullopt : std::optional(Found->second);
}

void KernelTable::forgetHandles() {
  const std::scoped_lock Held(Lock);
  ByHandle.clear();
}

KernelTable::Namesakes &KernelTable::namesakes(std::string_view Symbol, uint32_t DeviceId) {
  auto Found = BySymbol.find(Symbol);
  if (Found == BySymbol.end())
    Found = BySymbol.try_emplace(std::string(Symbol)).first;
  return Found->second[DeviceId];
}

Kernel &KernelTable::create(std::string_view Symbol) {
  return Kernels.emplace_back(Kernel{.Id = static_cast<uint32_t>(Kernels.size()),
                                     .Symbol = std::string(Symbol),
                                     .Matches = Filter.matches(Symbol)});
}

Target KernelTable::declare(CUcontext Context, Target Resolved, layout::KernelEntry Facts,
                            std::optional<std::vector<ParameterPlace>> Parameters) {
  const std::scoped_lock Held(Lock);
  Namesakes &Named = namesakes(Facts.Symbol, Facts.DeviceId);
  const auto Same = std::ranges::find_if(Named.Declared, [&](const Kernel *Old) {
    return Old->Code == Resolved.Code && (Old->Code || Old->Module == Resolved.Module);
  });
  if (Same != Named.Declared.end()) {
    Resolved.Entry = *Same;
    return ByHandle[{Context, Resolved.Handle}] = Resolved;
  }
  // A kernel that was added to a graph by hand may have run before this first sight of its handle.
  const bool RanUnseen = Named.Declared.empty() && Named.Unseen;
  Kernel &New = RanUnseen ? *std::exchange(Named.Unseen, nullptr) : create(Facts.Symbol);
  New.Code = Resolved.Code;
  New.Module = Resolved.Module;
  New.IsFirstOfName = Named.Declared.empty();
  New.Selected = false;
  Named.Declared.push_back(&New);
  Facts.Id = New.Id;
  Folder.log(Facts);
  New.Facts = std::move(Facts);
  if (New.Matches && !RanUnseen)
    New.Parameters = std::move(Parameters);
  Resolved.Entry = &New;
  return ByHandle[{Context, Resolved.Handle}] = Resolved;
}

void KernelTable::select(Kernel &Chosen) {
  if (std::exchange(Chosen.Selected, true))
    return;
  const bool HasImage = Chosen.Code && !Chosen.Code->Image.empty();
  Folder.log(layout::SelectedEntry{
      Chosen.Id, HasImage ? Folder.addModule(Chosen.Code->Hash, Chosen.Code->Image) : ""});
}

News KernelTable::watchArguments(Kernel &Launched, const Launch &Call) {
  // The driver refuses a launch that lacks an argument.
  if (!Launched.Parameters || !packArguments(Call, *Launched.Parameters, Packed))
    return News::Nothing;
  const News Seen = Launched.Arguments.observe(Packed, *Launched.Parameters);
  if (Seen != News::Nothing) {
    Launched.Facts.SteadyArguments = Launched.Arguments.steadyBytes();
    Folder.log(Launched.Facts);
  }
  return Seen;
}

Turn KernelTable::count(Kernel &Launched, const Launch &Call, uint32_t Correlation) {
  const std::scoped_lock Held(Lock);
  if (!Launched.IsFirstOfName)
    ByCorrelation[Correlation] = &Launched;
  return takeTurn(Launched, Call.Shape, Correlation,
                  watchArguments(Launched, Call) == News::Scalar);
}

Turn KernelTable::countNode(Kernel &Launched, const LaunchShape &Shape, uint32_t Correlation) {
  const std::scoped_lock Held(Lock);
  return takeTurn(Launched, Shape, Correlation);
}

bool KernelTable::mayChooseLater() {
  const std::scoped_lock Held(Lock);
  return Filter.isWaiting();
}

Turn KernelTable::takeTurn(Kernel &Launched, const LaunchShape &Shape, uint32_t Correlation,
                           bool NewScalar) {
  Turn Counted{.Ordinal = ++Launched.Launches};
  if (Launched.Matches && Filter.admitNext()) {
    select(Launched);
    Counted.Capture = Launched.Schedule.claim(Shape, Correlation, NewScalar);
  }
  return Counted;
}

bool KernelTable::retract(Kernel &Launched, uint32_t Correlation) {
  const std::scoped_lock Held(Lock);
  --Launched.Launches;
  ByCorrelation.erase(Correlation);
  return Launched.Schedule.postpone(Correlation);
}

void KernelTable::noteOnce(Kernel &About, const Note &Says, bool UnlessCaptured) {
  if (About.NoteCodes.insert(Says.Code).second)
    Folder.log(layout::NoteEntry{About.Id, Says, UnlessCaptured});
}

void KernelTable::skipped(Kernel &Launched, uint32_t Correlation, const Note &Why) {
  const std::scoped_lock Held(Lock);
  if (Why.Code == StreamCaptureCode)
    Launched.Schedule.postpone(Correlation);
  else if (Why.Code == OverBudgetCode || Why.Code == DiskFullCode)
    Launched.Schedule.lackedRoom(Correlation);
  else
    Launched.Schedule.failed(Correlation);
  noteOnce(Launched, Why, true);
}

void KernelTable::note(Kernel &Launched, const Note &Caveat) {
  const std::scoped_lock Held(Lock);
  noteOnce(Launched, Caveat, false);
}

std::vector<uint32_t> KernelTable::colderThan(const Kernel &Hot) {
  const std::scoped_lock Held(Lock);
  std::vector<uint32_t> Ids;
  for (const Kernel &Other : Kernels)
    if (2 * Other.TotalNs < Hot.TotalNs)
      Ids.push_back(Other.Id);
  std::ranges::sort(Ids, {}, [&](uint32_t Id) { return Kernels[Id].TotalNs; });
  return Ids;
}

void KernelTable::displaced(uint32_t Id, const Kernel &Hot) {
  const std::scoped_lock Held(Lock);
  Kernels[Id].Schedule.displaced();
  noteOnce(Kernels[Id],
           {"displaced", "its capsule made way for that of " + displayName(Hot.Symbol) +
                             ", which takes more time. Raise GPUOPT_CAPTURE_MB, or choose kernels "
                             "with -k"},
           true);
}

Kernel &KernelTable::kernelOf(std::string_view Symbol, const layout::Event &Record) {
  if (const auto Pending = ByCorrelation.extract(Record.Correlation))
    return *Pending.mapped();
  Namesakes &Named = namesakes(Symbol, Record.DeviceId);
  const bool Ambiguous = Named.Declared.size() > 1 && Record.Kind == layout::EventKind::GraphKernel;
  if (!Named.Declared.empty() && !Ambiguous)
    return *Named.Declared.front();
  if (!Named.Unseen) {
    Named.Unseen = &create(Symbol);
    Folder.log(layout::KernelEntry{Named.Unseen->Id, std::string(Symbol), Record.DeviceId});
  }
  if (Ambiguous)
    noteOnce(*Named.Unseen,
             {"ambiguous-kernel", "several modules have a kernel of this name, and these launches "
                                  "from CUDA graphs could be of any of them"},
             false);
  else if (Record.Kind != layout::EventKind::GraphKernel)
    noteOnce(*Named.Unseen,
             {"unseen-launch", "it was launched by the driver or by another kernel, where launches "
                               "are timed but not captured"},
             true);
  return *Named.Unseen;
}

void KernelTable::attribute(std::string_view Symbol, layout::Event &Record) {
  const std::scoped_lock Held(Lock);
  Kernel &Launched = kernelOf(Symbol, Record);
  Record.Kernel = Launched.Id;
  if (Launched.Matches && Launched.Launches == 0 && !Filter.hasRanges())
    select(Launched);
  if (!Record.isTimed())
    return;
  Launched.TotalNs += Record.EndNs - Record.StartNs;
  Launched.Schedule.timed(Record.shape(), Record.Correlation, Record.EndNs - Record.StartNs);
}

} // namespace gpuopt::record
