/// Keeps a capsule's memory in the state that each launch needs, and compares what launches leave.
#pragma once

#include "runtime/replay/Diagnosis.h"
#include "runtime/replay/Guards.h"
#include "runtime/replay/Program.h"
#include "runtime/replay/Snapshot.h"
#include "runtime/replay/Textures.h"

namespace gpuopt::replay {

/// Only outputs, the regions that the original changes, have copies on the device. The rest are
/// watched by digest, and read from disk again if something changes them.
class Workspace {
public:
  /// Fills the memory for the first launch of Original.
  Workspace(Tools &Shared, const Capsule &Saved, const Textures &Images, const LoadRequest &Request,
            const Program &Original, uint64_t PageBytes);

  /// Fills the same memory with another input, which is made from that of Base. Magnitudes has a
  /// typical one for each region. Base has to be reset before it is used again.
  Workspace(Workspace &Base, const Program &Original, const VariedRequest &Request,
            const std::vector<double> &Magnitudes);

  const std::vector<Region> &regions() const { return Regions; }
  const BufferUse &useOf(size_t Index) const { return Areas[Index].Use; }
  uint64_t bytesOf(size_t Index) const { return Areas[Index].Bytes; }
  bool isOutput(size_t Index) const { return Areas[Index].Reference.has_value(); }
  Guards &guards() { return Zones; }
  Tools &tools() const { return Shared; }

  /// Takes what that launch left as the right output. Returns whether it changed anything.
  bool keepReference(const Program &Original);

  /// Whether a launch can change what the next one reads.
  bool feedsBack() const;

  /// Makes all memory as it was at the start, in Kernel's layout.
  void reset(const Program &Kernel);

  /// The quick part of `reset`: the outputs that Kernel may read, and its layout.
  void rewind(const Program &Kernel);

  /// Looks at what the last launch of Kernel wrote to each output.
  std::vector<kernels::Survey> surveyOutputs(const Program &Kernel);
  /// Resets the memory, and looks at all of it.
  std::vector<kernels::Survey> surveyInputs(const Program &Kernel);

  /// How each region differs from what it should be, after a launch of Kernel.
  std::vector<kernels::Comparison> compare(const Program &Kernel,
                                           const std::vector<kernels::Yardstick> &Allowed);

  /// A digest of each output as it stands, which may leave the order of its words out.
  std::vector<uint64_t> digestOutputs(const Program &Kernel, bool Ordered);

  /// The bits of one element: at the start, in the reference, and now.
  Element elementAt(const Program &Kernel, size_t Index, uint64_t Offset) const;

  /// Resets the memory, and moves each float by up to so many units in its last place.
  void nudge(const Program &Kernel, double FloatSteps, double DoubleSteps, uint64_t Seed);
  /// Notes how far each element of the outputs is from the reference, for later comparisons.
  void noteMoves(const Program &Kernel);

  /// The indices of the regions, other than outputs, that are not as at the start.
  std::vector<size_t> changedInputs(const Program &Kernel);

private:
  struct Area {
    uint64_t Bytes;
    BufferUse Use;
    Snapshot Start;
    uint64_t StartDigest = 0;
    std::optional<Snapshot> Reference; ///< Set for an output.
    std::unique_ptr<DeviceMemory> Moves;
    bool StartIsKept = false;
  };

  void digestStart(const Program &Original);
  void keepStart(size_t Index);
  void restore(const Program &Kernel, size_t Index);
  void arrange(const std::vector<Rearrangement> &Wanted);

  Tools &Shared;
  const Textures &Images;
  const std::vector<Region> &Regions;
  std::vector<Area> Areas;
  Guards Zones;
  Tallies<uint64_t> Digests;
  Tallies<kernels::Comparison> Comparisons;
  std::vector<Rearrangement> Transposed;
};

} // namespace gpuopt::replay
