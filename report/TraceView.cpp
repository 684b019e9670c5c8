#include "report/TraceView.h"

#include "model/RunLayout.h"
#include "report/Phrases.h"
#include "report/UserText.h"
#include "support/Symbols.h"

#include <algorithm>
#include <map>

namespace gpuopt {
namespace {
using namespace layout;

/// A JSON string. nlohmann/json would take a kilobyte of memory for each of a million events.
std::string jsonText(std::string_view Text) {
  // Every launch repeats its kernel's name.
  constexpr size_t MaxBytes = 300;
  std::string Json = "\"";
  for (const char Letter : printable(abbreviate(Text, MaxBytes)))
    (Json += Letter == '"' || Letter == '\\' ? "\\" : "") += Letter;
  return Json + '"';
}

/// Exact, where a double would lose the nanoseconds of a long run.
std::string microseconds(uint64_t Ns) { return fmt::format("{}.{:03}", Ns / 1000, Ns % 1000); }

const char *copyName(EventKind Kind) {
  switch (Kind) {
  case EventKind::CopyToDevice:
    return "copy to device";
  case EventKind::CopyToHost:
    return "copy to host";
  case EventKind::CopyOnDevice:
    return "copy on device";
  case EventKind::CopyToPeer:
    return "copy to peer";
  default:
    return "copy";
  }
}

struct Process {
  explicit Process(const Path &Folder) : Head(readHeader(Folder)), Folder(Folder) {
    // Counted first: a running process adds a kernel to the journal before its events.
    const uint64_t Count = countEvents(Folder, Head);
    for (const Entry &Line : readJournal(Folder, Head)) {
      if (const auto *Kernel = std::get_if<KernelEntry>(&Line))
        Names[Kernel->Id] = jsonText(displayName(Kernel->Symbol));
      if (const auto *Pause = std::get_if<PauseEntry>(&Line);
          Pause && Pause->StartNs < Pause->EndNs)
        Pauses.push_back(*Pause);
    }
    readTimeline(Folder, Count, [&](const Event &Work) {
      if (Work.isKernel() && !Names.contains(Work.Kernel))
        throwDamaged(Folder / TimelineFile, "it names a kernel that the journal lacks");
      if (Work.isTimed())
        Events.push_back(Work);
    });
    std::ranges::sort(Events, {}, &Event::StartNs);
    std::ranges::sort(Pauses, {}, &PauseEntry::StartNs);
  }

  uint64_t firstNs() const {
    return std::min(Events.empty() ? UINT64_MAX : Events.front().StartNs,
                    Pauses.empty() ? UINT64_MAX : Pauses.front().StartNs);
  }

  Header Head;
  Path Folder;
  std::map<uint32_t, std::string> Names; ///< As JSON.
  std::vector<Event> Events;             ///< The earliest first, like the pauses.
  std::vector<PauseEntry> Pauses;
};

class Trace {
public:
  explicit Trace(uint64_t OriginNs) : OriginNs(OriginNs) {}
  void add(const Process &Recorded);
  std::string finish() { return std::move(Json) + "\n]}\n"; }

private:
  struct Track {
    unsigned Id;
    uint64_t BusyUntilNs;
  };

  void append(const std::string &Object) { (Json += Json.ends_with('[') ? "\n" : ",\n") += Object; }
  void name(std::string_view What, unsigned TrackId, std::string_view Name) {
    append(fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
                       What, ProcessId, TrackId, jsonText(Name)));
  }
  void addSlice(const std::string &TrackName, uint64_t StartNs, uint64_t EndNs,
                std::string_view Fields);

  uint64_t OriginNs;
  std::string Json = R"({"displayTimeUnit":"ns","traceEvents":[)";
  unsigned LastId = 0; ///< Perfetto takes a track with its process's number for a main thread.
  unsigned ProcessId = 0;
  std::map<std::string, std::vector<Track>> Tracks;
};

/// A track cannot hold slices that overlap, as a graph's kernels may. Those get further tracks.
void Trace::addSlice(const std::string &TrackName, uint64_t StartNs, uint64_t EndNs,
                     std::string_view Fields) {
  std::vector<Track> &Namesakes = Tracks[TrackName];
  auto Free =
      std::ranges::find_if(Namesakes, [&](const Track &One) { return One.BusyUntilNs <= StartNs; });
  if (Free == Namesakes.end()) {
    Free = Namesakes.insert(Free, {++LastId, 0});
    name("thread", Free->Id, TrackName);
  }
  Free->BusyUntilNs = EndNs;
  append(fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{},"dur":{},{}}})", ProcessId, Free->Id,
                     microseconds(StartNs - OriginNs), microseconds(EndNs - StartNs), Fields));
}

void Trace::add(const Process &Recorded) {
  ProcessId = ++LastId;
  Tracks.clear();
  const Header &Head = Recorded.Head;
  name("process", 0,
       join({Head.Rank ? fmt::format("rank {}", *Head.Rank) : "", Recorded.Folder.filename(),
             join(Head.Command, " ")}));
  for (const Event &Work : Recorded.Events) {
    const std::string Fields =
        Work.isKernel()
            ? fmt::format(R"("cat":"kernel","name":{},"args":{{"grid":"{}","block":"{}",)"
                          R"("dynamic_shared_bytes":{},"graph":{}}})",
                          Recorded.Names.at(Work.Kernel), toString(Work.shape().Grid),
                          toString(Work.shape().Block), Work.Bytes,
                          Work.Kind == EventKind::GraphKernel)
            : fmt::format(R"("cat":"copy","name":"{}","args":{{"bytes":{},"pageable":{}}})",
                          copyName(Work.Kind), Work.Bytes, Work.Kernel == PageableCopy);
    addSlice(fmt::format("GPU {} stream {}", Work.DeviceId, Work.Stream), Work.StartNs, Work.EndNs,
             Fields);
  }
  for (const PauseEntry &Pause : Recorded.Pauses)
    addSlice("gpuopt", Pause.StartNs, Pause.EndNs, R"("cat":"gpuopt","name":"capturing input")");
}

} // namespace

std::string traceReport(const std::vector<Path> &ProcessFolders) {
  std::vector<Process> Processes(ProcessFolders.begin(), ProcessFolders.end());
  std::ranges::stable_sort(Processes, {}, [](const Process &Each) { return Each.Head.Rank; });
  uint64_t OriginNs = UINT64_MAX;
  for (const Process &Each : Processes)
    OriginNs = std::min(OriginNs, Each.firstNs());
  Trace Written(OriginNs);
  for (const Process &Each : Processes)
    Written.add(Each);
  return Written.finish();
}

} // namespace gpuopt
