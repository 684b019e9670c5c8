/// The process's kernels: which one a launch or a CUPTI record means, and what is known of each.
///
/// CUPTI's thread takes the table's lock too, so nothing here calls the driver.
#pragma once

#include "runtime/record/CaptureSchedule.h"
#include "runtime/record/Launch.h"
#include "runtime/record/LaunchFilter.h"
#include "runtime/record/ModuleTable.h"
#include "runtime/record/ProcessFolder.h"

#include <deque>
#include <unordered_map>

namespace gpuopt::record {

/// Only Id and Symbol may be read outside the table.
struct Kernel {
  uint32_t Id = 0;
  std::string Symbol;
  const ModuleCode *Code = nullptr;
  CUmodule Module = nullptr; ///< Tells it from its namesakes if Code is unknown.
  bool Matches = false;
  bool Selected = false;
  bool IsFirstOfName = true;
  uint64_t Launches = 0;
  CaptureSchedule Schedule;
  std::set<std::string> NoteCodes;
  layout::KernelEntry Facts;
  std::optional<std::vector<ParameterPlace>> Parameters; ///< Set if its arguments are watched.
  ArgumentWatch Arguments;
  uint64_t TotalNs = 0;
};

/// What a launch's handle stands for in one context.
struct Target {
  Kernel *Entry = nullptr;
  CUfunction Handle = nullptr; ///< May be a CUkernel.
  CUfunction Function = nullptr;
  CUmodule Module = nullptr;
  const ModuleCode *Code = nullptr;
};

/// One launch's place among those of its kernel.
struct Turn {
  uint64_t Ordinal = 0;
  std::optional<Purpose> Capture;
};

class KernelTable {
public:
  KernelTable(ProcessFolder &Folder, LaunchFilter Filter)
      : Folder(Folder), Filter(std::move(Filter)) {}

  std::optional<Target> find(CUcontext Context, CUfunction Handle);
  /// Fills in Resolved.Entry, and remembers the result for `find`.
  Target declare(CUcontext Context, Target Resolved, layout::KernelEntry Facts,
                 std::optional<std::vector<ParameterPlace>> Parameters);
  /// The driver may reuse the handles of a module that it has unloaded.
  void forgetHandles();

  Turn count(Kernel &Launched, const Launch &Call, uint32_t Correlation);
  /// Counts a kernel of a graph, all of which have the correlation of the graph's launch.
  Turn countNode(Kernel &Launched, const LaunchShape &Shape, uint32_t Correlation);
  /// Whether the filter may yet choose a launch of a kernel that it does not choose now.
  bool mayChooseLater();
  /// Undoes `count` for a launch that the driver refused. True if it was captured.
  bool retract(Kernel &Launched, uint32_t Correlation);
  void skipped(Kernel &Launched, uint32_t Correlation, const Note &Why);
  void note(Kernel &Launched, const Note &Caveat);
  /// The ids of the kernels that have taken under half as long so far, the coldest first.
  std::vector<uint32_t> colderThan(const Kernel &Hot);
  /// Its capsules have been deleted to make room for Hot's.
  void displaced(uint32_t Id, const Kernel &Hot);

  /// Sets Record.Kernel.
  void attribute(std::string_view Symbol, layout::Event &Record);

private:
  /// The kernels of one symbol on one device.
  struct Namesakes {
    std::vector<Kernel *> Declared;
    Kernel *Unseen = nullptr; ///< Has the launches that could be of any, or of none.
  };

  Namesakes &namesakes(std::string_view Symbol, uint32_t DeviceId);
  News watchArguments(Kernel &Launched, const Launch &Call);
  Turn takeTurn(Kernel &Launched, const LaunchShape &Shape, uint32_t Correlation,
                bool NewScalar = false);
  Kernel &create(std::string_view Symbol);
  Kernel &kernelOf(std::string_view Symbol, const layout::Event &Record);
  void select(Kernel &Chosen);
  void noteOnce(Kernel &About, const Note &Says, bool UnlessCaptured);

  ProcessFolder &Folder;
  std::mutex Lock;
  LaunchFilter Filter;
  std::deque<Kernel> Kernels;
  std::map<std::pair<CUcontext, CUfunction>, Target> ByHandle;
  std::map<std::string, std::map<uint32_t, Namesakes>, std::less<>> BySymbol;
  /// Launches under way, but for those of the first kernel of each name, which need no entry.
  std::unordered_map<uint32_t, Kernel *> ByCorrelation;
  std::vector<uint8_t> Packed; ///< Kept so that a launch allocates nothing.
};

} // namespace gpuopt::record
