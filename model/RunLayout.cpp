#include "model/RunLayout.h"

#include "model/Recording.h"
#include "support/JsonCodec.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(layout::Header);
} // namespace gpuopt

namespace gpuopt::layout {
namespace {

/// The one field that every format has.
struct FormatOnly {
  unsigned Format = 0;
  void fields(auto &F) { F("format", Format); }
};

} // namespace

void throwDamaged(const Path &File, std::string_view How) {
  throw Error(fmt::format("{} is damaged: {}. Record the run again", File.string(), How));
}

Header readHeader(const Path &Folder) {
  const Path File = Folder / HeaderFile;
  const std::string Text = readFile(File);
  const unsigned Format = fromJson<FormatOnly>(Text, File.string()).Format;
  if (Format > RunFormat)
    throw Error(fmt::format("{} has format {}, but this gpuopt reads format {}. Update gpuopt",
                            File.string(), Format, RunFormat));
  if (Format != RunFormat)
    throwDamaged(File, "it names no format");
  auto Process = fromJson<Header>(Text, File.string());
  // `gpuopt clean` deletes this folder, so it must be one that the recorder could have made.
  const Path Scratch = Process.Scratch;
  if (!Scratch.empty() && !Scratch.filename().string().starts_with(ScratchPrefix))
    throwDamaged(File, "its scratch folder is not one of gpuopt's");
  return Process;
}

static void checkSize(const Path &File, uint64_t Bytes, std::optional<uint64_t> Written) {
  if (Written && Bytes != *Written)
    throwDamaged(File, fmt::format("it has {} bytes where {} were written", Bytes, *Written));
}

std::string journalLine(const Entry &Contents) {
  const std::string Json = toJson(Contents);
  return hashOf(Json) + ' ' + Json + '\n';
}

std::vector<Entry> readJournal(const Path &Folder, const Header &Process) {
  const Path File = Folder / JournalFile;
  const std::string Text = readFile(File);
  checkSize(File, Text.size(), Process.JournalBytes);
  std::vector<Entry> Entries;
  std::string_view Rest = Text;
  for (size_t End = 0; (End = Rest.find('\n')) != Rest.npos; Rest.remove_prefix(End + 1)) {
    const std::string_view Line = Rest.substr(0, End);
    const size_t Space = Line.find(' ');
    const std::string_view Json = Line.substr(Space + 1);
    if (Line.substr(0, Space) != hashOf(Json))
      throwDamaged(File, fmt::format("line {} fails its checksum", Entries.size() + 1));
    Entries.push_back(fromJson<Entry>(Json, File.string()));
  }
  if (Process.JournalBytes && !Rest.empty())
    throwDamaged(File, "its last line has no end");
  return Entries;
}

uint32_t checksumOf(const Event &Record) {
  return static_cast<uint32_t>(XXH3_64bits(&Record, offsetof(Event, Check)));
}

uint64_t countEvents(const Path &Folder, const Header &Process) {
  const Path File = Folder / TimelineFile;
  std::error_code Failed;
  const uint64_t Bytes = std::filesystem::file_size(File, Failed);
  if (Failed)
    throw Error(fmt::format("cannot read {}: {}", File.string(), Failed.message()));
  checkSize(File, Bytes, Process.TimelineBytes);
  return Bytes / sizeof(Event);
}

void readTimeline(const Path &Folder, uint64_t Count,
                  const std::function<void(const Event &)> &Visit) {
  const Path File = Folder / TimelineFile;
  std::ifstream Stream(File, std::ios::binary);
  std::vector<Event> Batch;
  for (uint64_t Done = 0; Done < Count;) {
    Batch.resize(std::min<uint64_t>(Count - Done, 4096));
    if (!Stream.read(reinterpret_cast<char *>(Batch.data()), Batch.size() * sizeof(Event)))
      throw Error(fmt::format("cannot read {}", File.string()));
    for (const Event &Record : Batch) {
      ++Done;
      if (Record.Check != checksumOf(Record))
        throwDamaged(File, fmt::format("record {} fails its checksum", Done));
      Visit(Record);
    }
  }
}

} // namespace gpuopt::layout
