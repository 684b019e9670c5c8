/// The files of a process folder, as the recorder writes them. docs/run-folder.md describes them.
#pragma once

#include "model/Device.h"
#include "support/Files.h"

#include <functional>
#include <optional>
#include <variant>
#include <vector>

namespace gpuopt::layout {

constexpr const char *Processes = "processes";
constexpr const char *HeaderFile = "process.json";
constexpr const char *JournalFile = "journal.log";
constexpr const char *TimelineFile = "timeline.bin";
constexpr const char *Units = "units";
constexpr const char *Modules = "modules";
constexpr const char *Capsules = "capsules";
constexpr const char *CapsuleFile = "capsule.json";
constexpr const char *CapsuleData = "data";
constexpr const char *ScratchPrefix = "gpuopt-capsules-";

struct Header {
  unsigned Format = 0;
  std::string Session;
  uint64_t StartedNs = 0;
  std::vector<std::string> Command;
  std::optional<unsigned> Rank;
  std::string Scratch; ///< The capsules' folder, if it is not in the process folder.
  std::string Host;
  /// Set at a normal exit. They tell a file that was cut short later from one that a kill ended.
  std::optional<uint64_t> JournalBytes, TimelineBytes;

  void fields(auto &F) {
    F("format", Format)("session", Session)("started_ns", StartedNs)("command", Command);
    F("rank", Rank)("scratch", Scratch)("host", Host);
    F("journal_bytes", JournalBytes)("timeline_bytes", TimelineBytes);
  }
};

/// Throws Error if the header is damaged or of another format.
Header readHeader(const Path &Folder);

struct DeviceEntry {
  static constexpr const char *Kind = "device";
  uint32_t Id = 0;
  Device Gpu;

  void fields(auto &F) { F("id", Id)("gpu", Gpu); }
};

/// Ids count from 0. An entry with an earlier Id adds what was not known then.
struct KernelEntry {
  static constexpr const char *Kind = "kernel";
  uint32_t Id = 0;
  std::string Symbol;
  uint32_t DeviceId = 0;
  std::optional<Resources> Uses;
  /// A '1' for each byte of the arguments that has had one value so far, and a '0' for the others.
  std::string SteadyArguments;

  void fields(auto &F) {
    F("id", Id)("symbol", Symbol)("device", DeviceId)("uses", Uses);
    F("steady_arguments", SteadyArguments);
  }
};

struct SelectedEntry {
  static constexpr const char *Kind = "selected";
  uint32_t Kernel = 0;
  std::string Module; ///< A file in Modules, if the cubin was kept.

  void fields(auto &F) { F("kernel", Kernel)("module", Module); }
};

struct CapsuleEntry {
  static constexpr const char *Kind = "capsule";
  uint32_t Kernel = 0;
  uint32_t Correlation = 0; ///< That of the launch's Event.
  std::string Hash;         ///< Of CapsuleFile.
  unsigned Node = 0;        ///< From 1 for the kernels of a graph, which share its correlation.

  void fields(auto &F) {
    F("kernel", Kernel)("correlation", Correlation)("hash", Hash)("node", Node);
  }
};

/// The name of a capsule's folder.
inline std::string capsuleName(uint32_t Correlation, unsigned Node) {
  return std::to_string(Correlation) + (Node == 0 ? "" : "-" + std::to_string(Node));
}

/// The recorder held the program up, to capture.
struct PauseEntry {
  static constexpr const char *Kind = "pause";
  uint64_t StartNs = 0;
  uint64_t EndNs = 0;

  void fields(auto &F) { F("start_ns", StartNs)("end_ns", EndNs); }
};

struct DroppedEntry {
  static constexpr const char *Kind = "dropped";
  uint64_t Records = 0;

  void fields(auto &F) { F("records", Records); }
};

struct NoteEntry {
  static constexpr const char *Kind = "note";
  std::optional<uint32_t> Kernel; ///< Empty for a note on the process.
  Note Says;
  bool UnlessCaptured = false; ///< It is void if another launch of the kernel has a capsule.

  void fields(auto &F) { F("kernel", Kernel)("note", Says)("unless_captured", UnlessCaptured); }
};

using Entry = std::variant<DeviceEntry, KernelEntry, SelectedEntry, CapsuleEntry, PauseEntry,
                           DroppedEntry, NoteEntry>;

/// The hash of the entry's JSON, a space, the JSON and a newline.
std::string journalLine(const Entry &Contents);

/// Ignores a last line that a kill has torn. Throws Error for any other damage.
std::vector<Entry> readJournal(const Path &Folder, const Header &Process);

enum class EventKind : uint8_t {
  Kernel,
  GraphKernel,
  CopyToDevice,
  CopyToHost,
  CopyOnDevice,
  CopyToPeer,
  OtherCopy
};

/// The Kernel of an Event that copies to or from pageable host memory. Other copies have 0.
constexpr uint32_t PageableCopy = 1;

/// One record of the timeline, stored as it lies in the memory of a little-endian machine.
struct Event {
  uint64_t StartNs = 0;
  uint64_t EndNs = 0;
  uint64_t Bytes = 0; ///< What a copy moved, or a kernel's dynamic shared memory.
  uint32_t Kernel = 0;
  uint32_t Correlation = 0;
  uint32_t Stream = 0;
  uint32_t GridX = 0;
  uint16_t GridY = 0, GridZ = 0;
  uint16_t BlockX = 0, BlockY = 0, BlockZ = 0;
  EventKind Kind = EventKind::Kernel;
  uint8_t DeviceId = 0;
  uint32_t Check = 0;

  bool isKernel() const { return Kind == EventKind::Kernel || Kind == EventKind::GraphKernel; }
  bool isTimed() const { return StartNs != 0 && EndNs > StartNs; }
  LaunchShape shape() const {
    return {{GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ}, static_cast<uint32_t>(Bytes)};
  }
};
static_assert(sizeof(Event) == 56 && std::has_unique_object_representations_v<Event>);

/// What Record.Check must be.
uint32_t checksumOf(const Event &Record);

/// How many whole events there are now. Throws Error if a finished timeline has changed its size.
uint64_t countEvents(const Path &Folder, const Header &Process);

/// Visits the first Count events, which are in no order of time. Throws Error at a damaged one.
void readTimeline(const Path &Folder, uint64_t Count,
                  const std::function<void(const Event &)> &Visit);

[[noreturn]] void throwDamaged(const Path &File, std::string_view How);

} // namespace gpuopt::layout
