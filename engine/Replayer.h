/// Talks to the replay worker, and replaces one that a twin has brought down.
#pragma once

#include "model/Replay.h"
#include "support/Subprocess.h"

#include <memory>

namespace gpuopt {

class CardWatch;

/// A request that the worker could not carry out.
struct ReplayFailure : Error {
  explicit ReplayFailure(const Note &Why) : Error(Why.Message), Code(Why.Code) {}

  /// True if no request can succeed here and now, though it might elsewhere or later.
  bool isAboutTheMachine() const {
    return Code == "no-driver" || Code == "no-gpu" || Code == "gpu-busy";
  }

  bool isTheTwinsFault() const { return Code == "twin-faulted" || Code == "twin-hung"; }

  std::string Code;
};

class Replayer {
public:
  /// Starts the worker at once, so that the driver initialises while twins are being built.
  explicit Replayer(std::string GpuUuid);
  ~Replayer();

  Baseline load(LoadRequest Request);
  /// The same, unless that request was the last one loaded.
  Baseline keepLoaded(const LoadRequest &Request);
  /// Throws ReplayFailure. The next request then finds the same capsule loaded.
  ReplayAnswer ask(const ReplayRequest &Request);

  const std::string &gpuUuid() const { return GpuUuid; }

  /// Notes on throttling and on other processes, for all that was timed since the last call.
  std::vector<Note> takeDisturbances();

private:
  ReplayAnswer send(const ReplayRequest &Request);
  Baseline sendLoad(LoadRequest &Request);

  std::string GpuUuid;
  std::unique_ptr<Subprocess> Worker;
  struct LoadedCapsule {
    std::string Asked; ///< The request as it was given, in JSON.
    LoadRequest Request;
    Baseline Original;
  };
  std::optional<LoadedCapsule> Loaded;
  std::unique_ptr<CardWatch> Watch;
};

} // namespace gpuopt
