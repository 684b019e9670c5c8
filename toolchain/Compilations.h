/// How a project's sources are compiled, so that an edited one can be compiled again.
#pragma once

#include "toolchain/Compiler.h"
#include "toolchain/Translate.h"
#include "toolchain/Words.h"

#include <set>

namespace gpuopt {

class Compilations {
public:
  Compilations(std::vector<ScanCommand> Known, Words Flags)
      : Known(std::move(Known)), Flags(std::move(Flags)) {}

  /// From a database, and from the units that the plugin left in a run on a card of Capability.
  /// Flags are added to each command.
  Compilations(const std::optional<Path> &Database, const std::vector<UnitHeader> &Units,
               const Words &Flags, std::optional<unsigned> Capability);

  /// A source that no command is known for is taken to be written for nvcc.
  ScanCommand commandFor(const Path &Source) const;
  const std::vector<ScanCommand> &commands() const { return Known; }
  std::set<Path> sources() const;
  /// Those of Sources that are, or include, one of Files. All are real paths.
  std::set<Path> readersOf(const std::set<Path> &Files, const std::set<Path> &Sources,
                           Compiler &Tools) const;

  /// For the run's card, if there is a run.
  std::string architectureOf(const ScanCommand &Command) const;
  ScanRequest requestOf(const ScanCommand &Command) const;

private:
  std::vector<ScanCommand> Known;
  Words Flags;
  std::optional<unsigned> Capability;
};

} // namespace gpuopt
