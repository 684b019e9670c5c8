/// Answers the requests of model/Replay.h, and turns every error into a Note.
#pragma once

#include "runtime/replay/Replay.h"

namespace gpuopt::replay {

class Worker {
public:
  explicit Worker(std::string Uuid) : Uuid(std::move(Uuid)) {}

  ReplayAnswer answer(std::string_view Line);

private:
  /// What lasts as long as the context does.
  struct Bench {
    explicit Bench(const Gpu &Card) : Shared(Card), Clock(Shared) {}
    Tools Shared;
    Stopwatch Clock;
  };

  ReplayAnswer serve(const OpenRequest &Request);
  ReplayAnswer serve(const LoadRequest &Request);
  ReplayAnswer serve(const TrialRequest &Request);
  ReplayAnswer serve(const VariedRequest &Request);
  ReplayAnswer serve(const FencedRequest &Request);
  ReplayAnswer serve(const OnceRequest &Request);
  ReplayAnswer serve(const ProbeRequest &Request);
  ReplayAnswer serve(const CeilingsRequest &Request);
  ReplayAnswer serve(const CountersRequest &Request);
  ReplayAnswer serve(const StallsRequest &Request);
  ReplayAnswer serve(const TrafficRequest &Request);

  Gpu &card();
  Bench &bench();
  Replay &loaded();
  ReplayAnswer failed(Note Reason) const;

  std::string Uuid;
  std::optional<Gpu> Found;
  std::unique_ptr<Bench> Started;
  std::list<Reservation> KeptFree;
  std::unique_ptr<Replay> Loaded;
};

} // namespace gpuopt::replay
