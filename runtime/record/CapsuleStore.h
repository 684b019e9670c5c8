/// Keeps capsules and their data on disk: each content once, and all within a budget.
#pragma once

#include "model/Capsule.h"
#include "runtime/record/CaptureSchedule.h"
#include "runtime/record/DeviceReader.h"
#include "support/Files.h"

#include <map>
#include <optional>
#include <set>
#include <span>

namespace gpuopt::record {

/// Feeds some content to a sink from its start, as often as it is called.
using ChunkSource = std::function<void(const ChunkSink &)>;

/// Looks at each piece of some content, perhaps more than once.
using ChunkVisitor = std::function<void(std::string_view)>;

/// Builds one capsule at a time. Throws Skipped if the budget or the disk does not allow it.
class CapsuleStore {
public:
  /// Without a budget, it takes one that fits the disk.
  CapsuleStore(Path Root, std::optional<uint64_t> BudgetBytes);

  /// All but a kernel's first leave a part of the budget to the kernels that have none yet.
  void begin(Purpose Why);

  /// Throws at once if contents of these sizes cannot fit, whatever they hold.
  void expect(const std::vector<uint64_t> &Sizes) const;

  /// Returns the content's file, relative to a capsule's folder.
  std::string put(
      uint64_t Bytes, const ChunkSource &Source,
      const ChunkVisitor &Visit = [](std::string_view) {});

  /// Returns the hash of the capsule's file.
  std::string commit(const std::string &Name, uint32_t Kernel, const Capsule &Contents);

  /// Deletes what was put since `begin`.
  void abandon();

  void remove(const std::string &Name);

  /// Deletes the capsules of as few of Kernels, from their start, as free so many bytes, and
  /// returns those that had any. Deletes nothing if all of them would not do.
  std::vector<uint32_t> makeRoom(uint64_t Bytes, std::span<const uint32_t> Kernels);

private:
  struct Committed {
    uint32_t Kernel = 0;
    std::set<std::string> Contents;
  };

  /// The bytes that only the capsules of these kernels use.
  uint64_t bytesOnlyOf(const std::set<uint32_t> &Kernels) const;
  void deleteUnused();
  void checkRoom(uint64_t Bytes) const;
  void checkVariety(uint64_t Bytes) const;
  std::optional<std::string> findStored(uint64_t Bytes, const ChunkSource &Source,
                                        const ChunkVisitor &Visit) const;
  std::string write(uint64_t Bytes, const ChunkSource &Source, const ChunkVisitor &Visit);

  Path Root;
  Path Data;
  std::optional<uint64_t> GivenBudgetBytes;
  uint64_t BudgetBytes = 0;
  Purpose Current = Purpose::First;
  uint64_t VarietyBytesLeft; ///< To be read, whether or not they are stored already.
  bool DiskLimited = false;
  uint64_t AllowedBytes = 0;
  uint64_t UsedBytes = 0;
  std::map<std::string, uint64_t> BytesByName;
  /// For each size, the hashes of the first chunks of the stored contents.
  std::map<uint64_t, std::set<std::string>> Openings;
  std::map<std::string, Committed> Capsules; ///< By name.
  std::set<std::string> Uncommitted;         ///< The contents of the capsule that is being built.
};

} // namespace gpuopt::record
