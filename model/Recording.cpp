#include "model/Recording.h"

#include "model/RunLayout.h"
#include "support/Json.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace gpuopt {
namespace fs = std::filesystem;
using namespace layout;

static bool isThere(const Path &File) {
  std::error_code Ignored;
  return fs::exists(File, Ignored);
}

static std::vector<Path> entriesOf(const Path &Folder) {
  std::vector<Path> Found;
  std::error_code Failed;
  for (fs::directory_iterator At(Folder, Failed), End; !Failed && At != End; At.increment(Failed))
    if (!At->path().filename().string().starts_with('.'))
      Found.push_back(At->path());
  if (Failed && isThere(Folder))
    throw Error(fmt::format("cannot read {}: {}", Folder.string(), Failed.message()));
  std::ranges::sort(Found);
  return Found;
}

static double microseconds(double Ns) { return Ns / 1e3; }

static ShapeTimes summarise(const LaunchShape &Launch, std::vector<uint64_t> &DurationsNs) {
  std::ranges::sort(DurationsNs);
  const size_t Last = DurationsNs.size() - 1;
  const double TotalNs = std::accumulate(DurationsNs.begin(), DurationsNs.end(), 0.0);
  size_t Typical = 0;
  for (double ShorterNs = 0; Typical < Last && (ShorterNs += DurationsNs[Typical]) <= TotalNs / 2;)
    ++Typical;
  return {Launch,
          DurationsNs.size(),
          microseconds(TotalNs),
          microseconds((DurationsNs[Last / 2] + DurationsNs[(Last + 1) / 2]) / 2.0),
          microseconds(DurationsNs[Last / 4]),
          microseconds(DurationsNs[Last - Last / 4]),
          microseconds(DurationsNs[Typical])};
}

namespace {

const char *directionOf(EventKind Copy) {
  switch (Copy) {
  case EventKind::CopyToDevice:
    return "to-device";
  case EventKind::CopyToHost:
    return "to-host";
  case EventKind::CopyOnDevice:
    return "on-device";
  case EventKind::CopyToPeer:
    return "to-peer";
  default:
    return "other";
  }
}

struct KernelTally {
  KernelRecord Record{.Selected = false};
  uint32_t DeviceId = 0;
  uint64_t Untimed = 0;
  uint64_t FromGraphs = 0;
  bool WasCaptured = false;
  std::vector<Note> Excuses;
  std::map<LaunchShape, std::vector<uint64_t>> DurationsNs;
  std::multimap<uint32_t, size_t> CapsulesByCorrelation;
};

class ProcessReader {
public:
  explicit ProcessReader(const Path &Folder) : Folder(Folder), Head(readHeader(Folder)) {}

  ProcessRecord read() {
    const Path Root = Head.Scratch.empty() ? Folder / Capsules : Path(Head.Scratch);
    Result = {.Folder = Folder,
              .Session = Head.Session,
              .StartedNs = Head.StartedNs,
              .Command = Head.Command,
              .Units = entriesOf(Folder / Units),
              .CapsuleRoot = isThere(Root) ? std::optional(Root) : std::nullopt,
              .Rank = Head.Rank,
              .Host = Head.Host};
    // Counted first: a running process adds a kernel to the journal before its events.
    const uint64_t Events = countEvents(Folder, Head);
    for (const Entry &Line : readJournal(Folder, Head))
      std::visit([&](const auto &Choice) { add(Choice); }, Line);
    readTimeline(Folder, Events, [&](const Event &Work) { add(Work); });
    for (KernelTally &Kernel : Kernels)
      if (Kernel.Record.Launches != 0 || !Kernel.Record.Capsules.empty())
        Result.Kernels.push_back(finish(Kernel));
    Result.Parts = Meter.finish();
    if (Result.Parts.spanUs() > 0)
      Result.SpanUs = Result.Parts.spanUs();
    for (const auto &[Key, Total] : Copies) {
      Result.Copies.push_back(Total);
      Result.CopyUs += Total.TotalUs;
    }
    addProcessNotes();
    return std::move(Result);
  }

private:
  KernelTally &kernel(uint32_t Id) {
    if (Id >= Kernels.size())
      throwDamaged(Folder / JournalFile, fmt::format("it lacks kernel {}", Id));
    return Kernels[Id];
  }

  void add(const DeviceEntry &Line) { Devices[Line.Id] = Line.Gpu; }
  void add(const PauseEntry &Line) { Meter.add(Line); }
  void add(const DroppedEntry &Line) { Dropped += Line.Records; }

  void add(const KernelEntry &Line) {
    if (Line.Id == Kernels.size())
      Kernels.emplace_back();
    KernelTally &Kernel = kernel(Line.Id);
    Kernel.Record.Symbol = Line.Symbol;
    Kernel.Record.Uses = Line.Uses;
    Kernel.DeviceId = Line.DeviceId;
    Kernel.Record.SteadyArgumentBytes.clear();
    for (const char Mark : Line.SteadyArguments)
      Kernel.Record.SteadyArgumentBytes.push_back(Mark == '1');
  }

  void add(const SelectedEntry &Line) {
    KernelRecord &Record = kernel(Line.Kernel).Record;
    Record.Selected = true;
    if (!Line.Module.empty() && isThere(Folder / Modules / Line.Module))
      Record.Module = Folder / Modules / Line.Module;
  }

  void add(const NoteEntry &Line) {
    if (!Line.Kernel)
      Result.Notes.push_back(Line.Says);
    else if (Line.UnlessCaptured)
      kernel(*Line.Kernel).Excuses.push_back(Line.Says);
    else
      kernel(*Line.Kernel).Record.Notes.push_back(Line.Says);
  }

  void add(const CapsuleEntry &Line) {
    KernelTally &Kernel = kernel(Line.Kernel);
    Kernel.WasCaptured = true;
    if (!Result.CapsuleRoot)
      return;
    const Path Home = *Result.CapsuleRoot / capsuleName(Line.Correlation, Line.Node);
    const Path File = Home / CapsuleFile;
    if (!isThere(File))
      return;
    const std::string Text = readFile(File);
    if (hashOf(Text) != Line.Hash)
      throwDamaged(File, "it fails its checksum");
    auto Contents = fromJson<Capsule>(Text, File.string());
    if (!hasAllData(Home, Contents))
      return;
    Kernel.CapsulesByCorrelation.emplace(Line.Correlation, Kernel.Record.Capsules.size());
    Kernel.Record.Capsules.push_back({Home, std::move(Contents)});
  }

  static bool hasAllData(const Path &Home, const Capsule &Contents) {
    for (const Region &Memory : Contents.Regions) {
      std::error_code Missing;
      const uint64_t Bytes = fs::file_size(Home / Memory.File, Missing);
      if (Missing)
        return false;
      if (Bytes != Memory.Bytes)
        throwDamaged((Home / Memory.File).lexically_normal(),
                     fmt::format("it has {} bytes where {} were written", Bytes, Memory.Bytes));
    }
    return isThere(Home / Contents.Module);
  }

  void add(const Event &Work) {
    if (Work.isTimed())
      Meter.add(Work);
    if (Work.isKernel())
      addLaunch(kernel(Work.Kernel), Work);
    else if (Work.isTimed())
      addCopy(Work);
    else
      ++UntimedCopies;
  }

  void addCopy(const Event &Copy) {
    const bool Pageable = Copy.Kernel == PageableCopy;
    CopyTotal &Total =
        Copies.try_emplace({Copy.Kind, Pageable}, directionOf(Copy.Kind), Pageable).first->second;
    ++Total.Count;
    Total.Bytes += Copy.Bytes;
    Total.TotalUs += microseconds(Copy.EndNs - Copy.StartNs);
  }

  static void addLaunch(KernelTally &Kernel, const Event &Launch) {
    ++Kernel.Record.Launches;
    Kernel.FromGraphs += Launch.Kind == EventKind::GraphKernel;
    if (!Launch.isTimed()) {
      ++Kernel.Untimed;
      return;
    }
    const uint64_t Ns = Launch.EndNs - Launch.StartNs;
    Kernel.DurationsNs[Launch.shape()].push_back(Ns);
    // The kernels of a graph share a correlation.
    for (auto [At, End] = Kernel.CapsulesByCorrelation.equal_range(Launch.Correlation); At != End;
         ++At)
      if (StoredCapsule &Stored = Kernel.Record.Capsules[At->second];
          !Stored.ProgramUs &&
          (Launch.Kind == EventKind::Kernel || Stored.Contents.Launch == Launch.shape()))
        Stored.ProgramUs = microseconds(Ns);
  }

  static std::vector<Note> whyNoCapsule(const KernelTally &Kernel) {
    if (const auto Displaced = std::ranges::find(Kernel.Excuses, "displaced", &Note::Code);
        Displaced != Kernel.Excuses.end())
      return {*Displaced};
    if (Kernel.WasCaptured)
      return {{"capsule-deleted", "its capsule has been deleted, or cannot be reached from this "
                                  "machine. Record the run again to replay it"}};
    if (Kernel.FromGraphs == Kernel.Record.Launches && Kernel.Excuses.empty())
      return {{"graph-only",
               "it ran only in a part of a CUDA graph that cannot be captured, such as "
               "a conditional node. Launch it once directly to have it replayed"}};
    return Kernel.Excuses;
  }

  KernelRecord finish(KernelTally &Kernel) {
    KernelRecord &Record = Kernel.Record;
    Record.Gpu = Devices[Kernel.DeviceId];
    if (Kernel.FromGraphs != 0) // The recorder does not see the arguments of each of those.
      Record.SteadyArgumentBytes.clear();
    for (auto &[Launch, DurationsNs] : Kernel.DurationsNs)
      Record.Shapes.push_back(summarise(Launch, DurationsNs));
    std::ranges::sort(Record.Shapes, std::greater(), &ShapeTimes::TotalUs);
    // A kill can lose the events of launches that a capsule proves.
    if (!Record.Capsules.empty() && Record.Capsules.back().Contents.Ordinal > Record.Launches) {
      Kernel.Untimed += Record.Capsules.back().Contents.Ordinal - Record.Launches;
      Record.Launches = Record.Capsules.back().Contents.Ordinal;
    }
    if (Record.Selected && Record.Capsules.empty())
      std::ranges::copy(whyNoCapsule(Kernel), std::back_inserter(Record.Notes));
    if (Kernel.Untimed != 0)
      Record.Notes.push_back(
          {"untimed-launches",
           fmt::format("CUPTI gave no time for {} of its {} launches, which its times leave out. "
                       "That happens when a program ends before its kernels do",
                       Kernel.Untimed, Record.Launches)});
    return std::move(Record);
  }

  void addProcessNotes() {
    if (!Head.TimelineBytes)
      Result.Notes.push_back({"unfinished-recording",
                              "the program did not exit normally, or is still running, so its last "
                              "launches may be missing"});
    if (Dropped != 0)
      Result.Notes.push_back(
          {"dropped-records", fmt::format("CUPTI dropped {} records of launches or copies, so the "
                                          "totals are too low",
                                          Dropped)});
    if (UntimedCopies != 0)
      Result.Notes.push_back(
          {"untimed-copies", fmt::format("CUPTI gave no time for {} copies, which the time spent "
                                         "copying leaves out",
                                         UntimedCopies)});
  }

  Path Folder;
  Header Head;
  ProcessRecord Result;
  std::map<uint32_t, Device> Devices;
  std::vector<KernelTally> Kernels;
  OccupationMeter Meter;
  std::map<std::pair<EventKind, bool>, CopyTotal> Copies;
  uint64_t UntimedCopies = 0;
  uint64_t Dropped = 0;
};

} // namespace

std::vector<Path> processFolders(const Path &Run) {
  std::vector<Path> Folders = entriesOf(Run / Processes);
  // The header is written last, so a folder with neither it nor any event is still being made.
  std::erase_if(Folders, [](const Path &Folder) {
    std::error_code Missing;
    const uint64_t TimelineBytes = fs::file_size(Folder / TimelineFile, Missing);
    return !isThere(Folder / HeaderFile) && (Missing || TimelineBytes == 0);
  });
  return Folders;
}

ProcessRecord readProcess(const Path &Folder) { return ProcessReader(Folder).read(); }

} // namespace gpuopt
