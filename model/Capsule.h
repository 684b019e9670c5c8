/// All that is needed to run one launch again. Stored as capsule.json in a private folder.
#pragma once

#include "model/Basics.h"

#include <optional>
#include <vector>

namespace gpuopt {

/// A CUDA array. Format and Flags are the driver's.
struct ArrayShape {
  uint64_t Width = 0, Height = 0, Depth = 0;
  unsigned Format = 0, Channels = 0, Flags = 0;
  unsigned MipLevels = 0; ///< Zero for an array that is not mipmapped.

  void fields(auto &F) {
    F("width", Width)("height", Height)("depth", Depth)("format", Format)("channels", Channels);
    F("flags", Flags)("mip_levels", MipLevels);
  }
};

struct ArrayLevel {
  unsigned Array = 0; ///< An index into the capsule's Arrays.
  unsigned Level = 0;

  void fields(auto &F) { F("array", Array)("level", Level); }
};

/// A texture or surface object. Its descriptions are the bytes of the driver's structures.
struct TextureObject {
  uint64_t Handle = 0;
  bool IsSurface = false;
  std::vector<uint8_t> Resource, Sampling, View;
  std::optional<unsigned> Array; ///< Absent if it reads linear memory.

  void fields(auto &F) {
    F("handle", Handle)("surface", IsSurface)("resource", Resource)("sampling", Sampling);
    F("view", View)("array", Array);
  }
};

/// One device allocation, as it was just before the launch.
struct Region {
  uint64_t Address = 0;
  uint64_t Bytes = 0;
  std::string File; ///< Relative to the capsule's folder.
  /// Set for a __device__ or __constant__ variable, which each loaded module has its own copy of.
  std::string Symbol;

  /// Set for the elements of a CUDA array, row after row. They have no address.
  std::optional<ArrayLevel> Elements;

  /// Whether a replay must put it at Address.
  bool isAllocation() const { return Symbol.empty() && !Elements; }
  bool contains(uint64_t Pointer) const { return Address != 0 && Pointer - Address < Bytes; }
  void fields(auto &F) {
    F("address", Address)("bytes", Bytes)("file", File)("symbol", Symbol)("elements", Elements);
  }
};

/// A range of addresses that L2 treats specially. Hit and Miss are the driver's CUaccessProperty.
struct CacheWindow {
  uint64_t Address = 0;
  uint64_t Bytes = 0;
  float HitRatio = 0;
  unsigned Hit = 0, Miss = 0;

  void fields(auto &F) {
    F("address", Address)("bytes", Bytes)("hit_ratio", HitRatio)("hit", Hit)("miss", Miss);
  }
};

/// What the program had set on the context, the stream and the kernel. Absent means the default.
struct LaunchSettings {
  std::optional<uint64_t> HeapBytes, StackBytes, PersistingL2Bytes, L2FetchBytes;
  std::optional<uint64_t> PendingLaunches; ///< Of kernels that kernels launch.
  std::optional<unsigned> CarveoutPercent; ///< The share of L1 that is wanted as shared memory.
  std::optional<unsigned> CachePreference; ///< The driver's CUfunc_cache.
  std::optional<CacheWindow> Window;

  void fields(auto &F) {
    F("heap_bytes", HeapBytes)("stack_bytes", StackBytes)("persisting_l2_bytes", PersistingL2Bytes);
    F("l2_fetch_bytes", L2FetchBytes)("pending_launches", PendingLaunches);
    F("carveout_percent", CarveoutPercent)("cache_preference", CachePreference)("window", Window);
  }
};

struct Capsule {
  std::string Symbol;
  std::string Module;   ///< The cubin, relative to the capsule's folder or absolute.
  uint64_t Ordinal = 0; ///< Which launch of this kernel it is, from 1.
  LaunchShape Launch;
  bool Cooperative = false;
  Dim3 Cluster{0, 0, 0};          ///< All zero unless the launch gave a cluster shape.
  std::vector<uint8_t> Arguments; ///< Packed as the driver passes them to the kernel.
  std::vector<Region> Regions;
  std::vector<ArrayShape> Arrays;
  std::vector<TextureObject> Textures; ///< In the order of their handles.
  LaunchSettings Settings;
  /// Where the module's virtual tables were. Objects in Regions point at them. They have no File.
  std::vector<Region> VirtualTables;

  void fields(auto &F) {
    F("symbol", Symbol)("module", Module)("ordinal", Ordinal)("launch", Launch);
    F("cooperative", Cooperative)("cluster", Cluster)("arguments", Arguments)("regions", Regions);
    F("arrays", Arrays)("textures", Textures)("settings", Settings);
    F("virtual_tables", VirtualTables);
  }
};

} // namespace gpuopt
