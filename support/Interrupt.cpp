#include "support/Interrupt.h"

#include <semaphore.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

namespace gpuopt {
namespace {

std::atomic<bool> IsOn = false;
std::atomic<int> Graces = 0;
std::atomic<bool> Interrupted = false;
std::atomic<int> FatalSignal = 0;
sem_t Arrived;

struct Registry {
  std::mutex Lock;
  std::set<pid_t> Groups;
  std::set<Path> Folders;
};

/// Never destroyed, since a signal may come while the process exits.
Registry &registry() {
  static auto *const Only = new Registry;
  return *Only;
}

void onSignal(int Signal) {
  if (Graces > 0 && !Interrupted.exchange(true))
    return;
  FatalSignal = Signal;
  sem_post(&Arrived);
}

/// The lock is kept, so that the other threads start nothing more.
void awaitEnd() {
  while (sem_wait(&Arrived) != 0) {
  }
  registry().Lock.lock();
  for (const pid_t Group : registry().Groups)
    kill(-Group, SIGKILL);
  for (const pid_t Group : registry().Groups)
    waitpid(Group, nullptr, 0);
  // A thread of ours may still add a file while its folder is emptied.
  constexpr int Tries = 5;
  std::error_code Ignored;
  for (const Path &Folder : registry().Folders)
    for (int Try = 0; Try < Tries && std::filesystem::exists(Folder, Ignored); ++Try)
      std::filesystem::remove_all(Folder, Ignored);
  std::signal(FatalSignal, SIG_DFL);
  std::raise(FatalSignal);
}

} // namespace

void cleanUpOnSignals() {
  sem_init(&Arrived, 0, 0);
  std::thread(awaitEnd).detach();
  IsOn = true;
  // One that is ignored, as under nohup, stays so.
  for (const int Signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(Signal, onSignal) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
}

GracefulInterrupt::GracefulInterrupt() { ++Graces; }
GracefulInterrupt::~GracefulInterrupt() { --Graces; }
bool wasInterrupted() { return Interrupted; }

bool cleanup::isOn() { return IsOn; }

pid_t cleanup::addGroup(const std::function<pid_t()> &Spawn) {
  const std::scoped_lock Held(registry().Lock);
  const pid_t Child = Spawn();
  if (Child > 0)
    registry().Groups.insert(Child);
  return Child;
}

void cleanup::forgetGroup(pid_t Group) {
  const std::scoped_lock Held(registry().Lock);
  registry().Groups.erase(Group);
}

void cleanup::addFolder(const Path &Folder) {
  const std::scoped_lock Held(registry().Lock);
  registry().Folders.insert(Folder);
}

void cleanup::forgetFolder(const Path &Folder) {
  const std::scoped_lock Held(registry().Lock);
  registry().Folders.erase(Folder);
}

} // namespace gpuopt
