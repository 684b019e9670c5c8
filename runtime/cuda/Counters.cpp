#include "runtime/cuda/Counters.h"

#include "support/Undo.h"

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <array>
#include <cmath>
#include <span>
#include <vector>

/// Declares one of CUPTI's parameter structures, with its size filled in.
#define PARAMETERS(Type, Name, ...)                                                                \
  Type Name { .structSize = Type##_STRUCT_SIZE, __VA_ARGS__ }

namespace gpuopt {
namespace {

struct Metric {
  const char *Name;
  std::optional<double> HardwareCounters::*Field; ///< The sum of all the metrics that name it.
  double Scale = 1;
  std::optional<double> HardwareCounters::*Part = nullptr; ///< Another sum that it belongs to.
};

constexpr double SectorBytes = 32;

constexpr std::array Traffic{
    Metric{"l1tex__t_bytes.sum", &HardwareCounters::L1Bytes},
    // lts__t_bytes would also count what the partitions of L2 pass to each other.
    Metric{"lts__t_sectors_srcunit_tex.sum", &HardwareCounters::L2Bytes, SectorBytes},
    Metric{"dram__bytes.sum", &HardwareCounters::DramBytes},
    Metric{"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", &HardwareCounters::LoadSectors},
    Metric{"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", &HardwareCounters::LoadRequests},
    Metric{"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", &HardwareCounters::StoreSectors},
    Metric{"l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", &HardwareCounters::StoreRequests},
    Metric{"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", &HardwareCounters::SharedWavefronts},
    Metric{"smsp__inst_executed.sum", &HardwareCounters::WarpInstructions}};

constexpr std::array Operations{
    Metric{"smsp__sass_thread_inst_executed_op_fadd_pred_on.sum", &HardwareCounters::Fadd},
    Metric{"smsp__sass_thread_inst_executed_op_fmul_pred_on.sum", &HardwareCounters::Fmul},
    Metric{"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", &HardwareCounters::Ffma},
    Metric{"smsp__sass_thread_inst_executed_op_dadd_pred_on.sum", &HardwareCounters::Dadd},
    Metric{"smsp__sass_thread_inst_executed_op_dmul_pred_on.sum", &HardwareCounters::Dmul},
    Metric{"smsp__sass_thread_inst_executed_op_dfma_pred_on.sum", &HardwareCounters::Dfma},
    Metric{"smsp__sass_thread_inst_executed_op_hadd_pred_on.sum", &HardwareCounters::Hadd},
    Metric{"smsp__sass_thread_inst_executed_op_hmul_pred_on.sum", &HardwareCounters::Hmul},
    Metric{"smsp__sass_thread_inst_executed_op_hfma_pred_on.sum", &HardwareCounters::Hfma},
    Metric{"smsp__sass_thread_inst_executed_op_integer_pred_on.sum", &HardwareCounters::Integer}};

using Bytes = std::vector<uint8_t>;
using Names = std::vector<const char *>;
using Host = CUpti_Profiler_Host_Object;
using Ranges = CUpti_RangeProfiler_Object;

} // namespace

static Host *openHost(CUdevice Card) {
  PARAMETERS(CUpti_Device_GetChipName_Params, Chip, .deviceIndex = static_cast<size_t>(Card));
  GPUOPT_CUPTI(cuptiDeviceGetChipName)(&Chip);
  // CUDA 13.2 added a field, with which an older CUPTI refuses the structure.
  CUpti_Profiler_Host_Initialize_Params Open{
      .structSize = CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_Host_Initialize_Params, pHostObject),
      .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
      .pChipName = Chip.pChipName};
  GPUOPT_CUPTI(cuptiProfilerHostInitialize)(&Open);
  return Open.pHostObject;
}

/// Each chip has its own set, one for each type. Their variants would count the same work again.
static std::vector<std::string> tensorMetrics(Host *Planner) {
  PARAMETERS(CUpti_Profiler_Host_GetBaseMetrics_Params, All, .pHostObject = Planner,
             .metricType = CUPTI_METRIC_TYPE_COUNTER);
  GPUOPT_CUPTI(cuptiProfilerHostGetBaseMetrics)(&All);
  std::vector<std::string> Found;
  for (const std::string_view Name : std::span(All.ppMetricNames, All.numMetrics))
    if (Name.starts_with("sm__ops_path_tensor_src_") && Name.find("sparsity") == Name.npos &&
        !Name.ends_with("realtime"))
      Found.push_back(std::string(Name) + ".sum");
  return Found;
}

/// A tensor metric's name goes on with the type of its inputs. Null for 16-bit ones.
static std::optional<double> HardwareCounters::*tensorPartOf(std::string_view Name) {
  constexpr std::pair<std::string_view, std::optional<double> HardwareCounters::*> Types[] = {
      {"_src_fp64", &HardwareCounters::TensorFp64}, {"_src_tf32", &HardwareCounters::TensorTf32},
      {"_src_int8", &HardwareCounters::Tensor8Bit}, {"_src_fp8", &HardwareCounters::Tensor8Bit},
      {"_src_int4", &HardwareCounters::Tensor4Bit}, {"_src_fp4", &HardwareCounters::Tensor4Bit}};
  for (const auto &[Type, Part] : Types)
    if (Name.find(Type) != Name.npos)
      return Part;
  return nullptr;
}

/// Metrics share passes only if they are added in one call.
static Bytes schedule(Host *Planner, Names &Metrics) {
  PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, Add, .pHostObject = Planner,
             .ppMetricNames = Metrics.data(), .numMetrics = Metrics.size());
  GPUOPT_CUPTI(cuptiProfilerHostConfigAddMetrics)(&Add);
  PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, Size, .pHostObject = Planner);
  GPUOPT_CUPTI(cuptiProfilerHostGetConfigImageSize)(&Size);
  Bytes Config(Size.configImageSize);
  PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, Get, .pHostObject = Planner,
             .configImageSize = Config.size(), .pConfigImage = Config.data());
  GPUOPT_CUPTI(cuptiProfilerHostGetConfigImage)(&Get);
  return Config;
}

/// Sizes Data, into which the counters will be decoded.
static void configure(Ranges *Profiler, Names &Metrics, const Bytes &Config, Bytes &Data) {
  PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params, Size, .pRangeProfilerObject = Profiler,
             .pMetricNames = Metrics.data(), .numMetrics = Metrics.size(), .maxNumOfRanges = 1,
             .maxNumRangeTreeNodes = 1);
  GPUOPT_CUPTI(cuptiRangeProfilerGetCounterDataSize)(&Size);
  Data.resize(Size.counterDataSize);
  PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, Clear,
             .pRangeProfilerObject = Profiler, .counterDataSize = Data.size(),
             .pCounterData = Data.data());
  GPUOPT_CUPTI(cuptiRangeProfilerCounterDataImageInitialize)(&Clear);
  PARAMETERS(CUpti_RangeProfiler_SetConfig_Params, Set, .pRangeProfilerObject = Profiler,
             .configSize = Config.size(), .pConfig = Config.data(),
             .counterDataImageSize = Data.size(), .pCounterDataImage = Data.data(),
             .range = CUPTI_UserRange, .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1,
             .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
  GPUOPT_CUPTI(cuptiRangeProfilerSetConfig)(&Set);
}

/// Returns whether that was the last pass.
static bool runPass(Ranges *Profiler, const CountedLaunch &Subject) {
  PARAMETERS(CUpti_RangeProfiler_Start_Params, Start, .pRangeProfilerObject = Profiler);
  GPUOPT_CUPTI(cuptiRangeProfilerStart)(&Start);
  PARAMETERS(CUpti_RangeProfiler_PushRange_Params, Push, .pRangeProfilerObject = Profiler,
             .pRangeName = "kernel");
  GPUOPT_CUPTI(cuptiRangeProfilerPushRange)(&Push);
  Subject.Run();
  PARAMETERS(CUpti_RangeProfiler_PopRange_Params, Pop, .pRangeProfilerObject = Profiler);
  GPUOPT_CUPTI(cuptiRangeProfilerPopRange)(&Pop);
  PARAMETERS(CUpti_RangeProfiler_Stop_Params, Stop, .pRangeProfilerObject = Profiler);
  GPUOPT_CUPTI(cuptiRangeProfilerStop)(&Stop);
  return Stop.isAllPassSubmitted != 0;
}

/// Returns the number of passes.
static unsigned collect(const CountedLaunch &Subject, Names &Metrics, const Bytes &Config,
                        Bytes &Data) {
  Subject.Load();
  PARAMETERS(CUpti_RangeProfiler_Enable_Params, Enable, .ctx = Subject.Context);
  GPUOPT_CUPTI(cuptiRangeProfilerEnable)(&Enable);
  Ranges *Profiler = Enable.pRangeProfilerObject;
  const Undo Disabling([&] {
    PARAMETERS(CUpti_RangeProfiler_Disable_Params, Disable, .pRangeProfilerObject = Profiler);
    GPUOPT_CUPTI_UNCHECKED(cuptiRangeProfilerDisable)(&Disable);
  });
  configure(Profiler, Metrics, Config, Data);
  unsigned Passes = 0;
  for (bool Done = false; !Done; ++Passes) {
    Subject.Restore();
    Done = runPass(Profiler, Subject);
  }
  PARAMETERS(CUpti_RangeProfiler_DecodeData_Params, Decode, .pRangeProfilerObject = Profiler);
  GPUOPT_CUPTI(cuptiRangeProfilerDecodeData)(&Decode);
  return Passes;
}

static HardwareCounters profile(const CountedLaunch &Subject) {
  Host *Planner = openHost(Subject.Card);
  const Undo Closing([&] {
    PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params, Close, .pHostObject = Planner);
    GPUOPT_CUPTI_UNCHECKED(cuptiProfilerHostDeinitialize)(&Close);
  });
  std::vector<Metric> Wanted(Traffic.begin(), Traffic.end());
  std::vector<std::string> Tensor;
  if (Subject.Operations) {
    Wanted.insert(Wanted.end(), Operations.begin(), Operations.end());
    Tensor = tensorMetrics(Planner);
  }
  for (const std::string &Name : Tensor)
    Wanted.push_back({Name.c_str(), &HardwareCounters::TensorOperations, 1, tensorPartOf(Name)});
  Names Metrics;
  for (const Metric &One : Wanted)
    Metrics.push_back(One.Name);
  Bytes Data;
  HardwareCounters Result{.Passes = collect(Subject, Metrics, schedule(Planner, Metrics), Data)};
  std::vector<double> Values(Metrics.size());
  PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, Evaluate, .pHostObject = Planner,
             .pCounterDataImage = Data.data(), .counterDataImageSize = Data.size(),
             .ppMetricNames = Metrics.data(), .numMetrics = Metrics.size(),
             .pMetricValues = Values.data());
  GPUOPT_CUPTI(cuptiProfilerHostEvaluateToGpuValues)(&Evaluate);
  for (size_t I = 0; I < Wanted.size(); ++I)
    for (const auto Sum : {Wanted[I].Field, Wanted[I].Part})
      if (Sum && std::isfinite(Values[I]))
        Result.*Sum = (Result.*Sum).value_or(0) + Values[I] * Wanted[I].Scale;
  return Result;
}

HardwareCounters readCounters(const CountedLaunch &Subject) {
  PARAMETERS(CUpti_Profiler_Initialize_Params, Initialize);
  GPUOPT_CUPTI(cuptiProfilerInitialize)(&Initialize);
  const Undo Ending([] {
    PARAMETERS(CUpti_Profiler_DeInitialize_Params, End);
    GPUOPT_CUPTI_UNCHECKED(cuptiProfilerDeInitialize)(&End);
  });
  return profile(Subject);
}

} // namespace gpuopt
