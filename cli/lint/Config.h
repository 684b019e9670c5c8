/// Reads gpuopt.toml, and says what holds for a source file.
#pragma once

#include "report/Diagnostics.h"
#include "support/Files.h"

namespace gpuopt {

/// What holds for one file.
struct Policy {
  bool Excluded = false;
  /// By rule, or "all". An empty value is the default.
  std::map<std::string, std::optional<Severity>> Levels;
  std::map<std::string, unsigned> Budgets; ///< By the key of a BudgetKind.

  /// By default, a certain finding is an error and any other a warning.
  Severity severityOf(const Finding &Found) const;
};

class Config {
public:
  /// Throws Error, with the line, for anything that it does not know. Origin names the text.
  Config(std::string_view Text, const std::string &Origin);

  /// File is relative to the config's folder.
  Policy policyFor(const Path &File) const;

  struct Section {
    std::vector<std::string> Paths;
    Policy Changes;
  };

private:
  std::vector<Section> Sections; ///< A later one wins.
};

/// Finds each file's config: the nearest gpuopt.toml above it, unless one is chosen for all.
class Configs {
public:
  explicit Configs(const std::optional<Path> &Chosen);

  /// These take a real path. The second throws Error if the config is faulty.
  std::optional<Path> fileFor(const Path &Source) const;
  Policy policyFor(const Path &Source);

private:
  const Config &load(const Path &File);

  std::optional<Path> Chosen;
  std::map<Path, Config> Loaded;
};

} // namespace gpuopt
