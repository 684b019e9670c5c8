#include "runtime/record/ProcessFolder.h"

#include "model/Recording.h"
#include "runtime/record/Guest.h"
#include "support/Json.h"

namespace gpuopt::record {
namespace fs = std::filesystem;

/// Containers on one host can agree in host name, time and process id.
static Path claimFolder(const Path &Processes) {
  makeFolders(Processes);
  const std::string Name = nameProcess();
  for (unsigned Attempt = 1;; ++Attempt) {
    Path Folder = Processes / (Attempt == 1 ? Name : Name + "-" + std::to_string(Attempt));
    std::error_code Failed;
    if (fs::create_directory(Folder, Failed))
      return Folder;
    if (Failed)
      throw Error("cannot create " + Folder.string() + ": " + Failed.message());
  }
}

static std::vector<std::string> commandLine() {
  std::string Text;
  contained([&] { Text = readFile("/proc/self/cmdline"); });
  std::vector<std::string> Words;
  for (size_t At = 0; At < Text.size(); At += Words.back().size() + 1)
    Words.emplace_back(Text.c_str() + At);
  return Words;
}

static layout::Header describeProcess(const Settings &Asked, const std::string &Name) {
  const std::chrono::nanoseconds Now = std::chrono::system_clock::now().time_since_epoch();
  return {.Format = RunFormat,
          .Session = Asked.GivenSession.value_or(Asked.Task ? Asked.Task->Session : Name),
          .StartedNs = static_cast<uint64_t>(Now.count()),
          .Command = commandLine(),
          .Rank = Asked.Task ? std::optional(Asked.Task->Rank) : std::nullopt,
          .Scratch = Asked.Scratch ? *Asked.Scratch / (layout::ScratchPrefix + Name) : Path(),
          .Host = hostName()};
}

ProcessFolder::ProcessFolder(const Settings &Asked)
    : Folder(claimFolder(Asked.RunFolder / layout::Processes)),
      Head(describeProcess(Asked, Folder.filename())), Journal(Folder / layout::JournalFile),
      Timeline(Folder / layout::TimelineFile) {
  writeHeader();
}

void ProcessFolder::writeHeader() const {
  const QuietWrites Quiet;
  writeJson(Folder / layout::HeaderFile, Head);
}

Path ProcessFolder::capsuleRoot() const {
  return Head.Scratch.empty() ? Folder / layout::Capsules : Path(Head.Scratch);
}

void ProcessFolder::append(OutputFile &Log, std::string_view Bytes) {
  const std::scoped_lock Held(Lock);
  if (Ended || Failure)
    return;
  try {
    Log.append(Bytes);
  } catch (const Error &Cause) {
    Failure = Cause.what();
  }
}

void ProcessFolder::log(const layout::Entry &Line) { append(Journal, layout::journalLine(Line)); }

void ProcessFolder::log(std::span<layout::Event> Events) {
  for (layout::Event &Record : Events)
    Record.Check = layout::checksumOf(Record);
  append(Timeline, {reinterpret_cast<const char *>(Events.data()), Events.size_bytes()});
}

bool ProcessFolder::addFile(const char *Subfolder, const std::string &Name,
                            std::string_view Bytes) {
  try {
    const Path File = Folder / Subfolder / Name;
    const QuietWrites Quiet;
    makeFolders(File.parent_path());
    if (!fs::exists(File))
      writeFile(File, Bytes);
    return true;
  } catch (const std::exception &Cause) {
    log(layout::NoteEntry{.Says = {"write-failed", Cause.what()}});
    return false;
  }
}

void ProcessFolder::addUnit(std::string_view Bytes) {
  addFile(layout::Units, hashOf(Bytes) + ".unit", Bytes);
}

std::string ProcessFolder::addModule(const std::string &Hash, std::string_view Cubin) {
  const std::string Name = Hash + ".cubin";
  return addFile(layout::Modules, Name, Cubin) ? Name : "";
}

void ProcessFolder::finish() {
  const std::scoped_lock Held(Lock);
  Ended = true;
  if (Failure)
    throw Error(*Failure);
  Head.JournalBytes = Journal.size();
  Head.TimelineBytes = Timeline.size();
  writeHeader();
}

} // namespace gpuopt::record
