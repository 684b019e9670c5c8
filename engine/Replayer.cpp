#include "engine/Replayer.h"

#include "engine/CardWatch.h"
#include "engine/GpuTurn.h"
#include "support/Installation.h"
#include "support/Json.h"

#include <utility>

namespace gpuopt {

/// The worker bounds its own waits for the GPU. This is for a driver that never returns.
constexpr Seconds AnswerLimit{900};

static std::unique_ptr<Subprocess> startWorker(const std::string &GpuUuid) {
  return std::make_unique<Subprocess>(std::vector<std::string>{replayerPath(), GpuUuid});
}

Replayer::Replayer(std::string Uuid)
    : GpuUuid(std::move(Uuid)), Worker(startWorker(GpuUuid)),
      Watch(std::make_unique<CardWatch>(GpuUuid)) {}

Replayer::~Replayer() = default;

std::vector<Note> Replayer::takeDisturbances() { return Watch->takeDisturbances(); }

ReplayAnswer Replayer::send(const ReplayRequest &Request) {
  ReplayAnswer Answer;
  std::optional<GpuTurn> Turn;
  if (!std::holds_alternative<OpenRequest>(Request))
    Turn.emplace();
  // The ceilings are left out: their kernels are meant to drive the card to its power limit.
  Watch->setTiming(std::holds_alternative<LoadRequest>(Request) ||
                   std::holds_alternative<TrialRequest>(Request));
  try {
    if (!Worker)
      Worker = startWorker(GpuUuid);
    Answer =
        fromJson<ReplayAnswer>(Worker->ask(toJson(Request), AnswerLimit), "the worker's answer");
  } catch (const Error &Cause) {
    Answer = {.Failure = Note{"worker-failed", Cause.what()}, .Exiting = true};
  }
  Watch->setTiming(false);
  if (Answer.Exiting)
    Worker.reset();
  if (Answer.Failure)
    throw ReplayFailure(*Answer.Failure);
  return Answer;
}

Baseline Replayer::sendLoad(LoadRequest &Request) {
  for (bool Retried = false;;) {
    try {
      return send(Request).Loaded.value();
    } catch (const ReplayFailure &Failure) {
      if (Failure.Code == "needs-restore" && !Request.AlwaysRestore)
        Request.AlwaysRestore = true;
      else if (Failure.Code != "address-taken" || std::exchange(Retried, true))
        throw;
    }
  }
}

Baseline Replayer::load(LoadRequest Request) {
  Loaded.reset();
  std::string Asked = toJson(ReplayRequest(Request));
  const Baseline Original = sendLoad(Request);
  Loaded = {std::move(Asked), std::move(Request), Original};
  return Original;
}

Baseline Replayer::keepLoaded(const LoadRequest &Request) {
  return Loaded && Loaded->Asked == toJson(ReplayRequest(Request)) ? Loaded->Original
                                                                   : load(Request);
}

ReplayAnswer Replayer::ask(const ReplayRequest &Request) {
  try {
    if (!Worker && Loaded)
      sendLoad(Loaded->Request);
  } catch (const ReplayFailure &) {
    Worker.reset(); // It has no capsule, so the next request starts afresh.
    throw;
  }
  return send(Request);
}

} // namespace gpuopt
