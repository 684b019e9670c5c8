/// Runs a small kernel on each GPU, as a made-up capsule in the replay worker.
#include "cli/machine/doctor/Checkup.h"
#include "engine/Replayer.h"
#include "model/RunLayout.h"
#include "support/Json.h"

#include <fmt/core.h>

namespace gpuopt::checkup {
namespace {

using enum State;

constexpr uint32_t Threads = 256;
/// Far from where the driver and the loader put anything.
constexpr uint64_t ScratchAddress = 0x7000'0000'0000;

template <class Number> std::string bytesOf(Number Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof Value};
}

std::string squares() {
  std::string Bytes;
  for (uint32_t Thread = 0; Thread < Threads; ++Thread)
    Bytes += bytesOf(Thread * Thread);
  return Bytes;
}

/// Throws Error unless the kernel gives the right results.
void runKernel(Replayer &Worker, const Path &Folder) {
  const std::string Expected = squares();
  const std::string Pointer = bytesOf(ScratchAddress);
  const Capsule Saved{.Symbol = "squares",
                      .Module = "checkup.ptx",
                      .Launch = {.Block = {Threads, 1, 1}},
                      .Arguments = {Pointer.begin(), Pointer.end()},
                      .Regions = {{ScratchAddress, Expected.size(), "scratch"}}};
  writeFile(Folder / Saved.Module, embedded::CheckupPtx);
  writeFile(Folder / "scratch", std::string(Expected.size(), '\0'));
  writeJson(Folder / layout::CapsuleFile, Saved);
  Worker.load({.Folder = Folder});
  Worker.ask(ProbeRequest{.Twin = {Folder / Saved.Module, Saved.Symbol, Saved.Launch},
                          .Bytes = Expected.size(),
                          .Output = Folder / "result"});
  if (readFile(Folder / "result") != Expected)
    throw Error("a small kernel gave wrong results. Have the card tested");
}

Check checkCounters(Replayer &Worker) {
  try {
    if (Worker.ask(CountersRequest{}).Counters.value().WarpInstructions > 0.0)
      return {"counters", Ok, "its hardware counters can be read"};
    throw Error("its hardware counters counted nothing");
  } catch (const Error &Cause) {
    return fromProblem("counters", Warning, Cause.what(), "Stop any other profiler, such as DCGM");
  }
}

Checks checkOn(const Device &Gpu) {
  try {
    const TemporaryFolder Folder;
    Replayer Worker(Gpu.Uuid);
    runKernel(Worker, Folder.path());
    return {{"kernel", Ok, "a small kernel ran, and its results are right"}, checkCounters(Worker)};
  } catch (const Error &Cause) {
    return {fromProblem("kernel", Failed, Cause.what(),
                        "Mend the failures above, and check the card with nvidia-smi"),
            {"counters", Skipped, "it takes a kernel that runs"}};
  }
}

} // namespace

Checks checkKernel(const Survey &Found) {
  if (Found.Gpus.empty())
    return {{"kernel", Skipped, "it takes a GPU"}, {"counters", Skipped, "it takes a GPU"}};
  Checks All;
  for (size_t Index = 0; Index < Found.Gpus.size(); ++Index)
    for (Check &Each : checkOn(Found.Gpus[Index])) {
      Each.Message = fmt::format("GPU {}: {}", Index, Each.Message);
      All.push_back(std::move(Each));
    }
  return All;
}

} // namespace gpuopt::checkup
