/// Keeps capsules and their data on disk: each content once, and all within a budget.
#pragma once

#include "model/Capsule.h"
#include "runtime/record/DeviceReader.h"
#include "support/Files.h"

#include <map>
#include <optional>
#include <set>

namespace gpuopt::record {

/// Feeds some content to a sink from its start, as often as it is called.
using ChunkSource = std::function<void(const ChunkSink &)>;

/// Looks at each piece of some content, perhaps more than once.
using ChunkVisitor = std::function<void(std::string_view)>;

/// Builds one capsule at a time. Throws Skipped if the budget or the disk does not allow it.
class CapsuleStore {
public:
  CapsuleStore(Path Root, uint64_t BudgetBytes);

  /// A repeat leaves a quarter of the budget to the kernels that have no capsule yet.
  void begin(bool IsRepeat);

  /// Throws at once if contents of these sizes cannot fit, whatever they hold.
  void expect(const std::vector<uint64_t> &Sizes) const;

  /// Returns the content's file, relative to a capsule's folder.
  std::string put(
      uint64_t Bytes, const ChunkSource &Source,
      const ChunkVisitor &Visit = [](std::string_view) {});

  /// Returns the hash of the capsule's file.
  std::string commit(const std::string &Name, const Capsule &Contents);

  /// Deletes what was put since `begin`.
  void abandon();

  void remove(const std::string &Name) const;

private:
  void checkRoom(uint64_t Bytes) const;
  std::optional<std::string> findStored(uint64_t Bytes, const ChunkSource &Source,
                                        const ChunkVisitor &Visit) const;
  std::string write(uint64_t Bytes, const ChunkSource &Source, const ChunkVisitor &Visit);

  Path Root;
  Path Data;
  uint64_t BudgetBytes;
  bool DiskLimited = false;
  uint64_t AllowedBytes = 0;
  uint64_t UsedBytes = 0;
  std::map<std::string, uint64_t> BytesByName;
  /// For each size, the hashes of the first chunks of the stored contents.
  std::map<uint64_t, std::set<std::string>> Openings;
  std::vector<std::string> Uncommitted;
};

} // namespace gpuopt::record
