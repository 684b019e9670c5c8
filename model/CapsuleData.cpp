#include "model/CapsuleData.h"

#include "model/RunLayout.h"

#include <algorithm>
#include <fstream>
#include <mutex>
#include <set>

namespace gpuopt {
namespace {

/// How content was cut: no chunk is larger than ChunkBytes or spans two slices.
struct Cuts {
  uint64_t SliceBytes = UINT64_MAX;
  uint64_t ChunkBytes = gpuopt::ChunkBytes;
};

Cuts cutsOf(const Region &Memory, const Capsule &Saved) {
  if (!Memory.Elements)
    return {};
  constexpr unsigned LayeredOrCubemap = 0x1 | 0x4; // Their depth is the same at each level.
  const ArrayShape &Shape = Saved.Arrays.at(Memory.Elements->Array);
  const unsigned Level = std::min(Memory.Elements->Level, 63U);
  const uint64_t Slices = Shape.Flags & LayeredOrCubemap ? Shape.Depth : Shape.Depth >> Level;
  const uint64_t SliceBytes = std::max<uint64_t>(Memory.Bytes / std::max<uint64_t>(Slices, 1), 1);
  const uint64_t RowBytes = std::clamp<uint64_t>(
      SliceBytes / std::max<uint64_t>(Shape.Height >> Level, 1), 1, ChunkBytes);
  return {SliceBytes, ChunkBytes / RowBytes * RowBytes};
}

std::string nameOfContent(const Path &File, const Cuts &How) {
  std::ifstream Stream(File, std::ios::binary);
  const auto Chunk = std::make_unique_for_overwrite<char[]>(How.ChunkBytes);
  std::string Hashes;
  for (uint64_t Done = 0; Stream; Done += Stream.gcount()) {
    const uint64_t Bytes = std::min(How.ChunkBytes, How.SliceBytes - Done % How.SliceBytes);
    if (Stream.read(Chunk.get(), static_cast<std::streamsize>(Bytes)).gcount() != 0)
      Hashes += hashOf({Chunk.get(), static_cast<size_t>(Stream.gcount())});
  }
  return hashOf(Hashes);
}

void checkFile(const Path &File, const Cuts &How) {
  static std::mutex Lock;
  static std::set<std::pair<Path, std::filesystem::file_time_type>> Sound;
  const std::string Name = File.filename();
  if (File.parent_path().filename() != layout::CapsuleData || Name.size() != hashOf("").size())
    return;
  std::error_code Missing;
  const std::pair Version{File.lexically_normal(), std::filesystem::last_write_time(File, Missing)};
  const std::scoped_lock Held(Lock);
  if (!Sound.contains(Version) && nameOfContent(File, How) != Name)
    throw Error(Version.first.string() + " is damaged: it fails its checksum");
  Sound.insert(Version);
}

} // namespace

void checkData(const Capsule &Saved, const Path &Folder) {
  checkFile(Folder / Saved.Module, {});
  for (const Region &Memory : Saved.Regions)
    checkFile(Folder / Memory.File, cutsOf(Memory, Saved));
}

} // namespace gpuopt
