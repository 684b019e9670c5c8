#include "runtime/record/CapsuleStore.h"

#include "model/RunLayout.h"
#include "runtime/record/Guest.h"
#include "runtime/record/OutputFile.h"
#include "runtime/record/Skipped.h"
#include "support/Json.h"

#include <fmt/core.h>

#include <cstring>
#include <future>
#include <numeric>
#include <utility>

namespace gpuopt::record {
namespace fs = std::filesystem;

static constexpr const char *DraftFile = ".draft";
/// Unless a budget is given, it is a quarter of the free disk within these bounds. Only first
/// capsules may go beyond the lower, since every byte holds the program up.
static constexpr uint64_t LeastBudgetBytes = uint64_t{4} << 30;
static constexpr uint64_t MostBudgetBytes = uint64_t{16} << 30;
static constexpr uint64_t MostVarietyBytes = uint64_t{1} << 30;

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

CapsuleStore::CapsuleStore(Path Folder, std::optional<uint64_t> BudgetBytes)
    : Root(std::move(Folder)), Data(Root / layout::CapsuleData), GivenBudgetBytes(BudgetBytes),
      VarietyBytesLeft(std::min(BudgetBytes.value_or(LeastBudgetBytes) / 4, MostVarietyBytes)) {}

void CapsuleStore::begin(Purpose Why) {
  Current = Why;
  uint64_t FreeBytes = 0;
  onDisk([&] {
    makePrivateFolder(Root);
    makePrivateFolder(Data);
    FreeBytes = fs::space(Root).available;
  });
  const uint64_t DiskShare = (FreeBytes + UsedBytes) / 2;
  BudgetBytes =
      GivenBudgetBytes.value_or(std::clamp(DiskShare / 2, LeastBudgetBytes, MostBudgetBytes));
  DiskLimited = DiskShare < BudgetBytes;
  AllowedBytes = std::min(BudgetBytes, DiskShare);
  if (Why > Purpose::Larger)
    AllowedBytes = std::min(AllowedBytes, GivenBudgetBytes.value_or(LeastBudgetBytes)) / 4 * 3;
}

void CapsuleStore::checkRoom(uint64_t Bytes) const {
  if (UsedBytes + Bytes <= AllowedBytes)
    return;
  const uint64_t LackingBytes = UsedBytes + Bytes - AllowedBytes;
  const std::string Need = fmt::format("its memory would take the capsules to {} MB or more",
                                       megabytes(UsedBytes + Bytes));
  if (DiskLimited)
    throw NoRoom(DiskFullCode,
                 Need + ", over half of the free disk. Set GPUOPT_SCRATCH to a folder with room",
                 LackingBytes);
  throw NoRoom(OverBudgetCode,
               fmt::format("{}, and their budget is {} MB. Raise GPUOPT_CAPTURE_MB, or choose "
                           "kernels with -k",
                           Need, megabytes(BudgetBytes)),
               LackingBytes);
}

void CapsuleStore::checkVariety(uint64_t Bytes) const {
  if (Current == Purpose::Variety && Bytes > VarietyBytesLeft)
    throw Skipped(OverBudgetCode, "the budget for launches of other shapes has been used up");
}

void CapsuleStore::expect(const std::vector<uint64_t> &Sizes) const {
  checkVariety(std::accumulate(Sizes.begin(), Sizes.end(), uint64_t{0}));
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
  if (BytesByName.emplace(Name, Bytes).second)
    UsedBytes += Bytes;
  return Name;
}

std::string CapsuleStore::put(uint64_t Bytes, const ChunkSource &Source,
                              const ChunkVisitor &Visit) {
  checkVariety(Bytes);
  if (Current == Purpose::Variety)
    VarietyBytesLeft -= Bytes;
  const std::optional<std::string> Stored = findStored(Bytes, Source, Visit);
  const std::string Name = Stored ? *Stored : write(Bytes, Source, Visit);
  Uncommitted.insert(Name);
  return fmt::format("../{}/{}", layout::CapsuleData, Name);
}

std::string CapsuleStore::commit(const std::string &Name, uint32_t Kernel,
                                 const Capsule &Contents) {
  const std::string Text = toJson(Contents) + "\n";
  onDisk([&] {
    const QuietWrites Quiet;
    makePrivateFolder(Root / Name);
    writeFile(Root / Name / layout::CapsuleFile, Text);
  });
  Capsules[Name] = {Kernel, std::exchange(Uncommitted, {})};
  return hashOf(Text);
}

void CapsuleStore::deleteUnused() {
  std::map<std::string, uint64_t> Unused = BytesByName;
  for (const auto &[Name, Kept] : Capsules)
    for (const std::string &Content : Kept.Contents)
      Unused.erase(Content);
  for (const auto &[Content, Bytes] : Unused) {
    std::error_code Ignored;
    fs::remove(Data / Content, Ignored);
    BytesByName.erase(Content);
    UsedBytes -= Bytes;
  }
}

void CapsuleStore::abandon() {
  std::error_code Ignored;
  fs::remove(Data / DraftFile, Ignored);
  Uncommitted.clear();
  deleteUnused();
}

void CapsuleStore::remove(const std::string &Name) {
  std::error_code Ignored;
  fs::remove_all(Root / Name, Ignored);
  Capsules.erase(Name);
}

uint64_t CapsuleStore::bytesOnlyOf(const std::set<uint32_t> &Kernels) const {
  std::set<std::string_view> Needed;
  for (const auto &[Name, Kept] : Capsules)
    if (!Kernels.contains(Kept.Kernel))
      Needed.insert(Kept.Contents.begin(), Kept.Contents.end());
  uint64_t Total = 0;
  for (const auto &[Content, Bytes] : BytesByName)
    Total += Needed.contains(Content) ? 0 : Bytes;
  return Total;
}

std::vector<uint32_t> CapsuleStore::makeRoom(uint64_t Bytes, std::span<const uint32_t> Kernels) {
  std::multimap<uint32_t, std::string> NamesByKernel;
  for (const auto &[Name, Kept] : Capsules)
    NamesByKernel.emplace(Kept.Kernel, Name);
  if (bytesOnlyOf({Kernels.begin(), Kernels.end()}) < Bytes)
    return {};
  std::set<uint32_t> Chosen;
  for (const uint32_t Kernel : Kernels)
    if (NamesByKernel.contains(Kernel) && Chosen.insert(Kernel).second &&
        bytesOnlyOf(Chosen) >= Bytes)
      break;
  for (const auto &[Kernel, Name] : NamesByKernel)
    if (Chosen.contains(Kernel))
      remove(Name);
  deleteUnused();
  return {Chosen.begin(), Chosen.end()};
}

} // namespace gpuopt::record
