/// Keeps a capsule's memory in the state that each launch needs, and compares what launches leave.
#pragma once

#include "runtime/replay/Program.h"
#include "runtime/replay/Snapshot.h"
#include "runtime/replay/Textures.h"
#include "runtime/replay/Verdict.h"

namespace gpuopt::replay {

/// Only outputs, the regions that the original changes, have copies on the device. The rest are
/// watched by digest, and read from disk again if something changes them.
class Workspace {
public:
  /// Fills the memory for the first launch of Original.
  Workspace(Tools &Shared, const Capsule &Saved, const Textures &Images, const LoadRequest &Request,
            const Program &Original);

  /// Takes what that launch left as the right output. Returns whether it changed anything.
  bool keepReference(const Program &Original);

  /// Whether a launch can change what the next one reads.
  bool feedsBack() const;

  /// Makes all memory as it was at the start, in Kernel's layout.
  void reset(const Program &Kernel);

  /// The quick part of `reset`: the outputs that Kernel may read, and its layout.
  void rewind(const Program &Kernel);

  /// How each region differs from the reference, after a launch of Kernel.
  std::vector<Difference> compare(const Program &Kernel);

  /// The indices of the regions, other than outputs, that are not as at the start.
  std::vector<size_t> changedInputs(const Program &Kernel);

private:
  struct Area {
    uint64_t Bytes;
    BufferUse Use;
    Snapshot Start;
    uint64_t StartDigest = 0;
    std::optional<Snapshot> Reference; ///< Set for an output.
    double Rms = 0;                    ///< Of what the original wrote.
  };

  void measureOutputs(const Program &Original);
  void restore(const Program &Kernel, size_t Index);
  void arrange(const std::vector<Rearrangement> &Wanted);

  Tools &Shared;
  const Textures &Images;
  double Atol;
  std::vector<Area> Areas;
  Tallies Results;
  std::vector<Rearrangement> Transposed;
};

} // namespace gpuopt::replay
