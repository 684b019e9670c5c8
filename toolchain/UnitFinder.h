/// Finds the unit that a recorded kernel was compiled from: one that the plugin embedded, or one
/// scanned from the compilation database.
#pragma once

#include "model/Recording.h"
#include "toolchain/HeadStart.h"
#include "toolchain/Translate.h"
#include "toolchain/Words.h"

#include <list>

namespace gpuopt {

struct KernelOrigin {
  Path UnitFile;
  KernelSource Source;
  std::shared_ptr<const UnitHeader> Header;
  std::optional<ScanCommand> Command; ///< If it was scanned.
};

/// Throws Error if Build has no database, or one without a command that compiles CUDA.
std::vector<ScanCommand> cudaCommandsIn(const Path &Build, const Words &MoreFlags = {});

/// "scale" of "physics::scale<float>".
std::string identifierOf(const std::string &Symbol);

class UnitFinder {
public:
  /// Throws Error if Build is given and has no database with a CUDA command.
  UnitFinder(const std::vector<Path> &Embedded, const std::optional<Path> &Build, Compiler &Tools,
             HeadStart *Early = nullptr);

  /// The likeliest first: files may have static kernels of one name. If there is none, Notes gets
  /// the reason.
  std::vector<KernelOrigin> find(const KernelRecord &Kernel, std::vector<Note> &Notes);

  /// Starts to scan the files that are likely to hold a kernel which will be asked for soon.
  /// False if `find` would have to search all files for it.
  bool scanAhead(const KernelRecord &Kernel);
  /// Whether a scan that was started does not end within a moment.
  bool isScanning() const;

private:
  struct Unread {
    ScanCommand Command;
    std::future<Path> Scanning;
    std::optional<std::string> Text; ///< Read once, since every kernel searches it.
  };

  struct KnownUnit {
    Path File;
    std::shared_ptr<const UnitHeader> Header;
    std::optional<ScanCommand> Command;
    std::multimap<std::string, size_t> ByName; ///< Indices into Header.Kernels.
  };

  /// One that was not scanned by a Command is named by its content.
  void add(const Path &File, const std::optional<ScanCommand> &Command);
  /// Starts on the files that have Word in them, and so on all for an empty one. Returns them.
  std::vector<std::list<Unread>::iterator> startScans(const std::string &Word, unsigned Capability);
  /// The same, and waits for their units.
  void scanSome(const std::string &Word, unsigned Capability);
  /// The unit with what it needs from other files, if it is relocatable code.
  Path linked(const KernelOrigin &Origin, unsigned Capability);
  std::vector<KernelOrigin> matches(const KernelRecord &Kernel) const;

  Compiler &Tools;
  HeadStart *Early;
  bool HasDatabase;
  std::vector<KnownUnit> Units;
  std::list<Unread> Unscanned;
  std::map<Path, std::string> Unreadable; ///< With their texts.
  std::map<Path, Path> Linked;
  std::vector<Note> Problems;
};

} // namespace gpuopt
