/// Runs gpuopt-compile, several at a time.
#pragma once

#include "model/Scan.h"
#include "model/Twin.h"
#include "support/Files.h"

#include <atomic>
#include <future>
#include <semaphore>

namespace gpuopt {

/// Each future throws Error if its job failed. They must not outlive this object.
class Compiler {
public:
  Compiler();

  /// How many jobs run at once.
  static unsigned cores();

  /// One of those cores, for a job that is not gpuopt-compile's. It waits until one is free.
  class Core {
  public:
    explicit Core(Compiler &Pool);
    Core(const Core &) = delete;
    Core &operator=(const Core &) = delete;
    ~Core() { Pool.Cores.release(); }

  private:
    Compiler &Pool;
  };

  std::future<Facts> facts(const TwinRecipe &Recipe);
  std::future<BuiltTwin> twin(const TwinRecipe &Recipe) { return build("twin", Recipe); }
  std::future<BuiltTwin> countedTwin(const TwinRecipe &Recipe) { return build("counted", Recipe); }
  std::future<BuiltTwin> sitedTwin(const TwinRecipe &Recipe) { return build("sited", Recipe); }
  /// Gives the unit's file.
  std::future<Path> scan(const ScanRequest &Request);
  /// Gives the files that it reads, one to a line.
  std::future<std::string> includes(const ScanRequest &Request);

  /// Completes Unit from Others, if there are any, as Output. Returns the symbols still missing.
  std::vector<std::string> link(const Path &Unit, const std::vector<Path> &Others,
                                const Path &Output);

  /// An unused name in a private folder that goes with this object.
  Path freshPath() { return Scratch.path() / std::to_string(++Names); }

private:
  std::future<BuiltTwin> build(const char *Verb, const TwinRecipe &Recipe);
  std::string run(const char *Verb, const std::string &Request, const std::optional<Path> &Output);

  TemporaryFolder Scratch;
  std::atomic<unsigned> Names = 0;
  std::counting_semaphore<> Cores;
};

} // namespace gpuopt
