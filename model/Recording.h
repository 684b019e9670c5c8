/// What the recorder leaves for one process, under RUN/processes/, and how it is read.
#pragma once

#include "model/Capsule.h"
#include "model/Device.h"
#include "model/Occupation.h"
#include "model/Program.h"

#include <optional>
#include <vector>

namespace gpuopt {

constexpr unsigned RunFormat = 1;

/// The launches of one kernel that had one shape.
struct ShapeTimes {
  LaunchShape Launch;
  uint64_t Launches = 0;
  double TotalUs = 0;
  double MedianUs = 0;
  double LowerQuartileUs = 0;
  double UpperQuartileUs = 0;
  double TypicalUs = 0; ///< Half of TotalUs goes in launches at least this long.
};

struct StoredCapsule {
  Path Folder;
  Capsule Contents;
  std::optional<double> ProgramUs; ///< What that very launch took in the program.
};

/// Two kernels of one name in different modules are two records.
struct KernelRecord {
  std::string Symbol;
  std::optional<Path> Module; ///< Its cubin, if that was kept.
  Device Gpu;
  std::optional<Resources> Uses;
  bool Selected = true;           ///< False if -k, -s and -c left all its launches out.
  uint64_t Launches = 0;          ///< With those that CUPTI gave no time for.
  std::vector<ShapeTimes> Shapes; ///< Largest TotalUs first.
  std::vector<StoredCapsule> Capsules;
  std::vector<Note> Notes; ///< Why it has no capsule, for one.
  /// For each byte of the packed arguments, whether all launches in this process had one value
  /// there. Empty if that is not known, as for a kernel that ran in a CUDA graph.
  std::vector<bool> SteadyArgumentBytes;
};

struct ProcessRecord {
  Path Folder;
  std::string Session;    ///< Shared by the processes of one `gpuopt run` or one cluster job step.
  uint64_t StartedNs = 0; ///< Since the Unix epoch.
  std::vector<std::string> Command;
  std::optional<double> SpanUs; ///< From its first kernel or copy to its last, capture left out.
  double CopyUs = 0;
  std::vector<Path> Units; ///< Files that unpackUnit reads.
  std::vector<KernelRecord> Kernels;
  std::optional<Path> CapsuleRoot; ///< Holds all its capsules, and nothing else. May be on scratch.
  std::vector<Note> Notes;
  std::optional<unsigned> Rank; ///< Under Slurm or MPI.
  std::string Host;
  Occupation Parts; ///< Of SpanUs.
  std::vector<CopyTotal> Copies;
};

/// The process folders of a run, in no order. Empty if Run holds none.
std::vector<Path> processFolders(const Path &Run);

/// Reads what a process recorded, even if it was killed. A capsule that has been deleted is left
/// out. Throws Error if a file is damaged or of a newer format.
ProcessRecord readProcess(const Path &Folder);

} // namespace gpuopt
