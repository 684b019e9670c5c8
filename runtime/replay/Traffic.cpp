#include "runtime/replay/Traffic.h"

#include "runtime/cuda/PcSampler.h"
#include "runtime/replay/Failure.h"
#include "runtime/replay/Profiler.h"
#include "support/Undo.h"

#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#include <algorithm>
#include <span>

/// Declares one of CUPTI's parameter structures, with its size filled in.
#define PARAMETERS(Type, Name, ...)                                                                \
  Type Name { .structSize = Type##_STRUCT_SIZE, __VA_ARGS__ }

namespace gpuopt::replay {
namespace {

using Fields = std::map<uint64_t, uint64_t LineTraffic::*>; // By the metric's id.

/// Leaves out those that this chip lacks.
Fields findMetrics(const Gpu &Card) {
  static const std::map<std::string_view, uint64_t LineTraffic::*> Wanted{
      {"smsp__sass_sectors_mem_global", &LineTraffic::Sectors},
      {"smsp__sass_sectors_mem_global_ideal", &LineTraffic::IdealSectors},
      {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared", &LineTraffic::Wavefronts},
      {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal", &LineTraffic::IdealWavefronts}};
  PARAMETERS(CUpti_Device_GetChipName_Params, Chip,
             .deviceIndex = static_cast<size_t>(Card.Handle));
  GPUOPT_CUPTI(cuptiDeviceGetChipName)(&Chip);
  PARAMETERS(CUpti_SassMetrics_GetNumOfMetrics_Params, Count, .pChipName = Chip.pChipName);
  GPUOPT_CUPTI(cuptiSassMetricsGetNumOfMetrics)(&Count);
  std::vector<CUpti_SassMetrics_MetricDetails> All(Count.numOfMetrics);
  PARAMETERS(CUpti_SassMetrics_GetMetrics_Params, List, .pChipName = Chip.pChipName,
             .numOfMetrics = All.size(), .pMetricsList = All.data());
  GPUOPT_CUPTI(cuptiSassMetricsGetMetrics)(&List);
  Fields Found;
  for (const CUpti_SassMetrics_MetricDetails &Each : All)
    if (const auto Field = Wanted.find(Each.pMetricName); Field != Wanted.end())
      Found[Each.metricId] = Field->second;
  if (Found.empty())
    throw Failure("no-counters", "CUPTI counts no traffic by instruction on this card");
  return Found;
}

std::vector<LineTraffic> drain(CUcontext Context, const Fields &Metrics, const std::string &Cubin) {
  PARAMETERS(CUpti_SassMetricsGetDataProperties_Params, Size, .ctx = Context);
  GPUOPT_CUPTI(cuptiSassMetricsGetDataProperties)(&Size);
  std::vector<CUpti_SassMetrics_Data> Records(Size.numOfPatchedInstructionRecords);
  if (Records.empty())
    return {};
  const size_t Width = Size.numOfInstances * Metrics.size();
  std::vector<CUpti_SassMetrics_InstanceValue> Values(Records.size() * Width);
  for (size_t Index = 0; Index < Records.size(); ++Index)
    Records[Index] = {.structSize = sizeof Records[0], .pInstanceValues = &Values[Index * Width]};
  PARAMETERS(CUpti_SassMetricsFlushData_Params, Flush, .ctx = Context,
             .numOfPatchedInstructionRecords = Records.size(),
             .numOfInstances = Size.numOfInstances, .pMetricsData = Records.data());
  GPUOPT_CUPTI(cuptiSassMetricsFlushData)(&Flush);
  std::map<Location, LineTraffic> ByLine;
  for (const CUpti_SassMetrics_Data &Each : Records) {
    const std::span Own(Each.pInstanceValues, Width);
    if (!Each.functionName || std::ranges::none_of(Own, [](auto &One) { return One.value > 0; }))
      continue;
    const Location Where = sourceOf(Cubin, Each.functionName, Each.pcOffset).value_or(Location{});
    LineTraffic &Sum = ByLine.try_emplace(Where, LineTraffic{Where}).first->second;
    for (const CUpti_SassMetrics_InstanceValue &One : Own)
      if (const auto Field = Metrics.find(One.metricId); Field != Metrics.end())
        Sum.*Field->second += One.value;
  }
  std::vector<LineTraffic> Lines;
  for (const auto &[Where, Sum] : ByLine)
    Lines.push_back(Sum);
  return Lines;
}

std::vector<LineTraffic> collect(const Gpu &Card, Replay &Loaded, const TwinImage &Twin) {
  const Fields Metrics = findMetrics(Card);
  std::vector<CUpti_SassMetrics_Config> Chosen;
  for (const auto &[Id, Field] : Metrics)
    Chosen.push_back({Id, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
  const auto Device = static_cast<uint32_t>(Card.Handle);
  PARAMETERS(CUpti_SassMetricsSetConfig_Params, Set, .numOfMetricConfig = Chosen.size(),
             .pConfigs = Chosen.data(), .deviceIndex = Device);
  GPUOPT_CUPTI(cuptiSassMetricsSetConfig)(&Set);
  const Undo Unsetting([&] {
    PARAMETERS(CUpti_SassMetricsUnsetConfig_Params, Unset, .deviceIndex = Device);
    GPUOPT_CUPTI_UNCHECKED(cuptiSassMetricsUnsetConfig)(&Unset);
  });
  // This runs the worker's own kernels, which must not be counted.
  const Program Kernel = Loaded.prepareAfresh(Twin);
  PARAMETERS(CUpti_SassMetricsEnable_Params, Enable, .ctx = Card.Context, .enableLazyPatching = 1);
  GPUOPT_CUPTI(cuptiSassMetricsEnable)(&Enable);
  const Undo Disabling([&] {
    PARAMETERS(CUpti_SassMetricsDisable_Params, Disable, .ctx = Card.Context);
    GPUOPT_CUPTI_UNCHECKED(cuptiSassMetricsDisable)(&Disable);
  });
  run(Kernel);
  return drain(Card.Context, Metrics, readFile(Twin.File));
}

} // namespace

std::vector<LineTraffic> countTraffic(const Gpu &Card, Replay &Loaded, const TwinImage &Twin) {
  if (Twin.File.empty() || Twin.Symbol.empty())
    throw Failure("bad-request", "traffic is counted on a named kernel in a cubin");
  std::vector<LineTraffic> Lines;
  withCupti(Loaded.baseline().TimeUs, [&] {
    PARAMETERS(CUpti_Profiler_Initialize_Params, Initialize);
    GPUOPT_CUPTI(cuptiProfilerInitialize)(&Initialize);
    const Undo Ending([] {
      PARAMETERS(CUpti_Profiler_DeInitialize_Params, End);
      GPUOPT_CUPTI_UNCHECKED(cuptiProfilerDeInitialize)(&End);
    });
    Lines = collect(Card, Loaded, Twin);
  });
  return Lines;
}

} // namespace gpuopt::replay
