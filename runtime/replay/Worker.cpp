#include "runtime/replay/Worker.h"

#include "runtime/replay/Ceilings.h"
#include "runtime/replay/CounterAccess.h"
#include "runtime/replay/Counters.h"
#include "runtime/replay/Settings.h"
#include "runtime/replay/Stalls.h"
#include "runtime/replay/Traffic.h"
#include "support/Json.h"

#include <utility>

namespace gpuopt::replay {

static ReplayRequest parse(std::string_view Line) {
  try {
    return fromJson<ReplayRequest>(Line, "the request");
  } catch (const Error &Cause) {
    throw Failure("bad-request", Cause.what());
  }
}

ReplayAnswer Worker::answer(std::string_view Line) {
  try {
    return std::visit([&](const auto &Request) { return serve(Request); }, parse(Line));
  } catch (const Failure &Cause) {
    if (Cause.Next == Then::Exit)
      return {.Failure = Note{Cause.Code, Cause.what()}, .Exiting = true};
    return failed({Cause.Code, Cause.what()});
  } catch (const DriverError &Cause) {
    if (Cause.Result != CUDA_ERROR_OUT_OF_MEMORY)
      return failed({"driver-error", Cause.what()});
    return failed({"out-of-memory", "the GPU has too little free memory for the replay. Stop other "
                                    "programs that use it, or record a smaller input"});
  } catch (const std::bad_alloc &) {
    return failed({"out-of-memory", "the host has too little free memory for the replay"});
  } catch (const std::exception &Cause) {
    return failed({"replay-failed", Cause.what()});
  }
}

ReplayAnswer Worker::failed(Note Reason) const {
  return {.Failure = std::move(Reason), .Exiting = Started && isContextSpoiled()};
}

Gpu &Worker::card() {
  if (!Found)
    Found = findGpu(Uuid);
  return *Found;
}

Worker::Bench &Worker::bench() {
  if (!Started) {
    openContext(card());
    Started = std::make_unique<Bench>(card());
  }
  return *Started;
}

Replay &Worker::loaded() {
  if (!Loaded)
    throw Failure("bad-request", "no capsule is loaded");
  return *Loaded;
}

ReplayAnswer Worker::serve(const OpenRequest &Request) {
  const Capsule Saved = openCapsule(Request.Folder);
  card();
  if (!Started)
    KeptFree = reserveAddresses(placesOf(Saved));
  bench();
  return {};
}

ReplayAnswer Worker::serve(const LoadRequest &Request) {
  Loaded.reset();
  KeptFree.clear();
  Capsule Saved = openCapsule(Request.Folder);
  const Gpu &Card = card();
  // This comes first, so that the context's memory and the worker's own go elsewhere.
  std::list<Reservation> Held = reserveAddresses(placesOf(Saved));
  auto &[Shared, Clock] = bench();
  applyLimits(Saved.Settings);
  try {
    Loaded = std::make_unique<Replay>(Card, Shared, Clock, Saved, std::move(Held), Request);
  } catch (const Failure &Cause) {
    const std::string Why = Cause.Code == "original-faulted" ? likelyCauseOfFault(Saved) : "";
    throw Failure(Cause.Code, Why.empty() ? Cause.what() : Why + " (" + Cause.what() + ")",
                  Cause.Next);
  }
  return {.Loaded = Loaded->baseline()};
}

ReplayAnswer Worker::serve(const TrialRequest &Request) {
  return {.Tried = loaded().tryTwin(Request)};
}

ReplayAnswer Worker::serve(const VariedRequest &Request) {
  return {.Tried = loaded().tryVaried(Request)};
}

ReplayAnswer Worker::serve(const FencedRequest &Request) {
  loaded().runFenced(Request);
  return {};
}

ReplayAnswer Worker::serve(const OnceRequest &Request) {
  Loaded.reset();
  KeptFree.clear();
  Capsule Saved = openCapsule(Request.Folder);
  card();
  std::list<Reservation> Held = reserveAddresses(placesOf(Saved));
  openContext(card());
  applyLimits(Saved.Settings);
  launchOnce(card(), std::move(Saved), std::move(Held), Request.Twin);
  return {};
}

ReplayAnswer Worker::serve(const ProbeRequest &Request) {
  loaded().probe(Request);
  return {};
}

ReplayAnswer Worker::serve(const CeilingsRequest & /*Request*/) {
  return {.Peaks = measureCeilings(card().Info, bench().Clock)};
}

ReplayAnswer Worker::serve(const CountersRequest &Request) {
  Replay &Subject = loaded();
  return {.Counters = readCounters(card(), Subject, Request)};
}

ReplayAnswer Worker::serve(const StallsRequest &Request) {
  Replay &Subject = loaded();
  std::vector<StallSamples> Lines = sampleStalls(card(), Subject, Request.Twin);
  if (Lines.empty())
    throw counterFailure(false, "PC sampling gave no samples", systemKindAt("/"));
  return {.Stalls = std::move(Lines)};
}

ReplayAnswer Worker::serve(const TrafficRequest &Request) {
  Replay &Subject = loaded();
  return {.Traffic = countTraffic(card(), Subject, Request.Twin)};
}

} // namespace gpuopt::replay
