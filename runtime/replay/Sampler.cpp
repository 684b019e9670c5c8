#include "runtime/replay/Sampler.h"

namespace gpuopt::replay {

static void queue(const Program &Kernel, unsigned Launches) {
  for (unsigned I = 0; I < Launches; ++I)
    Kernel.launch();
}

void run(const Program &Kernel, unsigned Launches) {
  supervise(Kernel.Who, Launches, [&] { queue(Kernel, Launches); });
}

void Sampler::prepareMemory(const Program &Kernel, const Method &How) {
  Memory.rewind(Kernel);
  for (unsigned I = 0; How.Restored && I < How.Leads; ++I) {
    run(Kernel);
    Memory.rewind(Kernel);
  }
}

void Sampler::queueLeads(const Program &Kernel, const Method &How) {
  if (!How.Restored)
    queue(Kernel, How.Leads);
  if (How.Cold)
    Shared.flushCache();
}

double Sampler::sampleUs(const Program &Kernel, const Method &How) {
  prepareMemory(Kernel, How);
  const double TotalUs = Clock.timeUs(
      Kernel.Who, How.Leads + How.Batch, [&] { queueLeads(Kernel, How); },
      [&] { queue(Kernel, How.Batch); });
  return How.Short && How.Batch == 1 ? Clock.withoutEventCost(TotalUs) : TotalUs / How.Batch;
}

std::vector<double> Sampler::samplesUs(const Program &Kernel, const Method &How, size_t Samples) {
  std::vector<double> Times(Samples);
  for (double &Time : Times)
    Time = sampleUs(Kernel, How);
  return Times;
}

double Sampler::medianUs(const Program &Kernel, const Method &How, size_t Samples) {
  return median(samplesUs(Kernel, How, Samples));
}

void Sampler::approach(const Program &Kernel, const Method &How) {
  prepareMemory(Kernel, How);
  supervise(Kernel.Who, How.Leads, [&] { queueLeads(Kernel, How); });
}

} // namespace gpuopt::replay
