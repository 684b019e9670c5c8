#include "runtime/record/CapsuleStore.h"

#include "model/RunLayout.h"
#include "runtime/record/Guest.h"
#include "runtime/record/OutputFile.h"
#include "runtime/record/Skipped.h"
#include "support/Json.h"

#include <fmt/core.h>

#include <cstring>
#include <future>

namespace gpuopt::record {
namespace fs = std::filesystem;

static constexpr const char *DraftFile = ".draft";

template <class Function> static void onDisk(Function &&Write) {
  try {
    Write();
  } catch (const std::exception &Cause) {
    throw Skipped("write-failed",
                  fmt::format("{}. Set GPUOPT_SCRATCH to a folder with room", Cause.what()));
  }
}

static bool isAllZero(std::string_view Bytes) {
  return Bytes.front() == 0 && std::memcmp(Bytes.data(), Bytes.data() + 1, Bytes.size() - 1) == 0;
}

/// Does the two side by side, if the chunk is worth the start of a thread.
static void shareWork(std::string_view Chunk, const std::function<void()> &Aside,
                      const std::function<void()> &Here) {
  std::packaged_task<void()> Task(Aside);
  std::future<void> Done = Task.get_future();
  std::jthread Helper;
  if (Chunk.size() < ChunkBytes / 4 || !contained([&] { Helper = startThread(std::ref(Task)); }))
    Task();
  Here();
  Done.get();
}

static uint64_t megabytes(uint64_t Bytes) { return (Bytes + (1 << 20) - 1) >> 20; }

CapsuleStore::CapsuleStore(Path Folder, uint64_t BudgetBytes)
    : Root(std::move(Folder)), Data(Root / layout::CapsuleData), BudgetBytes(BudgetBytes) {}

void CapsuleStore::begin(bool IsRepeat) {
  uint64_t FreeBytes = 0;
  onDisk([&] {
    makePrivateFolder(Root);
    makePrivateFolder(Data);
    FreeBytes = fs::space(Root).available;
  });
  const uint64_t DiskShare = (FreeBytes + UsedBytes) / 2;
  DiskLimited = DiskShare < BudgetBytes;
  AllowedBytes = std::min(BudgetBytes, DiskShare);
  if (IsRepeat)
    AllowedBytes -= AllowedBytes / 4;
}

void CapsuleStore::checkRoom(uint64_t Bytes) const {
  if (UsedBytes + Bytes <= AllowedBytes)
    return;
  const std::string Need = fmt::format("its memory would take the capsules to {} MB or more",
                                       megabytes(UsedBytes + Bytes));
  if (DiskLimited)
    throw Skipped("disk-full", Need + ", over half of the free disk. Set GPUOPT_SCRATCH to a "
                                      "folder with room");
  throw Skipped("over-budget", fmt::format("{}, and their budget is {} MB. Raise "
                                           "GPUOPT_CAPTURE_MB, or choose kernels with -k",
                                           Need, megabytes(BudgetBytes)));
}

void CapsuleStore::expect(const std::vector<uint64_t> &Sizes) const {
  uint64_t NewBytes = 0;
  for (const uint64_t Bytes : std::set(Sizes.begin(), Sizes.end()))
    NewBytes += Openings.contains(Bytes) ? 0 : Bytes;
  checkRoom(NewBytes);
}

// Reading is much faster than writing, so content that starts like a stored one is read twice
// rather than written in vain.
std::optional<std::string> CapsuleStore::findStored(uint64_t Bytes, const ChunkSource &Source,
                                                    const ChunkVisitor &Visit) const {
  const auto SameSize = Openings.find(Bytes);
  if (SameSize == Openings.end())
    return std::nullopt;
  std::string Hashes;
  Source([&](std::string_view Chunk) {
    std::string Hash;
    shareWork(Chunk, [&] { Hash = hashOf(Chunk); }, [&] { Visit(Chunk); });
    if (Hashes.empty() && !SameSize->second.contains(Hash))
      return false;
    Hashes += Hash;
    return true;
  });
  const std::string Name = hashOf(Hashes);
  return BytesByName.contains(Name) ? std::optional(Name) : std::nullopt;
}

std::string CapsuleStore::write(uint64_t Bytes, const ChunkSource &Source,
                                const ChunkVisitor &Visit) {
  checkRoom(Bytes);
  std::optional<OutputFile> Draft;
  onDisk([&] { Draft.emplace(Data / DraftFile); });
  std::string Opening;
  std::string Hashes;
  Source([&](std::string_view Chunk) {
    const auto Append = [&] {
      isAllZero(Chunk) ? Draft->appendZeros(Chunk.size()) : Draft->append(Chunk);
    };
    const auto Inspect = [&] {
      Hashes += hashOf(Chunk);
      Visit(Chunk);
    };
    shareWork(Chunk, Inspect, [&] { onDisk(Append); });
    if (Opening.empty())
      Opening = Hashes;
    return true;
  });
  std::string Name = hashOf(Hashes);
  onDisk([&] { fs::rename(Data / DraftFile, Data / Name); });
  Openings[Bytes].insert(Opening);
  if (BytesByName.emplace(Name, Bytes).second) {
    UsedBytes += Bytes;
    Uncommitted.push_back(Name);
  }
  return Name;
}

std::string CapsuleStore::put(uint64_t Bytes, const ChunkSource &Source,
                              const ChunkVisitor &Visit) {
  const std::optional<std::string> Stored = findStored(Bytes, Source, Visit);
  return fmt::format("../{}/{}", layout::CapsuleData,
                     Stored ? *Stored : write(Bytes, Source, Visit));
}

std::string CapsuleStore::commit(const std::string &Name, const Capsule &Contents) {
  const std::string Text = toJson(Contents) + "\n";
  onDisk([&] {
    const QuietWrites Quiet;
    makePrivateFolder(Root / Name);
    writeFile(Root / Name / layout::CapsuleFile, Text);
  });
  Uncommitted.clear();
  return hashOf(Text);
}

void CapsuleStore::abandon() {
  std::error_code Ignored;
  fs::remove(Data / DraftFile, Ignored);
  for (const std::string &Name : Uncommitted) {
    fs::remove(Data / Name, Ignored);
    UsedBytes -= BytesByName.extract(Name).mapped();
  }
  Uncommitted.clear();
}

void CapsuleStore::remove(const std::string &Name) const {
  std::error_code Ignored;
  fs::remove_all(Root / Name, Ignored);
}

} // namespace gpuopt::record
