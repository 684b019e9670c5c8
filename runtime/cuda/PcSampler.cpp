#include "runtime/cuda/PcSampler.h"

#include "support/Undo.h"

#include <cupti_pcsampling.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>

/// Declares one of CUPTI's parameter structures, with its size filled in.
#define PARAMETERS(Type, Name, ...)                                                                \
  Type Name { .size = Type##Size, __VA_ARGS__ }

namespace gpuopt {
namespace {

using ReasonNames = std::map<uint32_t, std::string>;
using Instruction = std::pair<std::string, uint64_t>; // A function, and an offset in it.
using Histogram = std::map<Instruction, std::map<uint32_t, uint64_t>>;

/// Room for CUPTI to write samples to.
class SampleBuffer {
public:
  explicit SampleBuffer(size_t ReasonCount) : Pcs(MostPcs), Reasons(MostPcs * ReasonCount) {
    for (size_t I = 0; I < MostPcs; ++I)
      Pcs[I] = {.size = sizeof Pcs[I], .stallReason = &Reasons[I * ReasonCount]};
    Data = {.size = sizeof Data, .collectNumPcs = MostPcs, .pPcData = Pcs.data()};
  }

  void addTo(Histogram &Counts) const {
    for (size_t I = 0; I < Data.totalNumPcs; ++I) {
      const CUpti_PCSamplingPCData &Pc = Pcs[I];
      for (size_t R = 0; Pc.functionName && R < Pc.stallReasonCount; ++R)
        Counts[{Pc.functionName, Pc.pcOffset}][Pc.stallReason[R].pcSamplingStallReasonIndex] +=
            Pc.stallReason[R].samples;
    }
  }

  CUpti_PCSamplingData Data{};

private:
  static constexpr size_t MostPcs = 4096;
  std::vector<CUpti_PCSamplingPCData> Pcs;
  std::vector<CUpti_PCSamplingStallReason> Reasons;
};

} // namespace

static ReasonNames stallReasons(CUcontext Context) {
  size_t Count = 0;
  PARAMETERS(CUpti_PCSamplingGetNumStallReasonsParams, Size, .ctx = Context,
             .numStallReasons = &Count);
  GPUOPT_CUPTI(cuptiPCSamplingGetNumStallReasons)(&Size);
  std::vector<uint32_t> Indices(Count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> Texts(Count);
  std::vector<char *> Pointers(Count);
  std::ranges::transform(Texts, Pointers.begin(), [](auto &Text) { return Text.data(); });
  PARAMETERS(CUpti_PCSamplingGetStallReasonsParams, Get, .ctx = Context, .numStallReasons = Count,
             .stallReasonIndex = Indices.data(), .stallReasons = Pointers.data());
  GPUOPT_CUPTI(cuptiPCSamplingGetStallReasons)(&Get);
  // The other entries are totals, or count a part of the same samples again.
  constexpr std::string_view Prefix = "smsp__pcsamp_warps_issue_stalled_";
  ReasonNames Names;
  for (size_t I = 0; I < Count; ++I)
    if (const std::string_view Name = Pointers[I];
        Name.starts_with(Prefix) && !Name.ends_with("_not_issued"))
      Names[Indices[I]] = Name.substr(Prefix.size());
  return Names;
}

static void configure(CUcontext Context, const ReasonNames &Reasons, uint32_t Period,
                      SampleBuffer &Buffer) {
  std::vector<uint32_t> Indices;
  for (const auto &[Index, Name] : Reasons)
    Indices.push_back(Index);
  std::vector<CUpti_PCSamplingConfigurationInfo> Settings;
  const auto Set = [&](CUpti_PCSamplingConfigurationAttributeType Type) -> auto & {
    Settings.emplace_back().attributeType = Type;
    return Settings.back().attributeData;
  };
  Set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON).stallReasonData = {Indices.size(),
                                                                                 Indices.data()};
  Set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER).samplingDataBufferData = {
      &Buffer.Data};
  Set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL)
      .enableStartStopControlData = {1};
  Set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD).samplingPeriodData = {Period};
  // The defaults, 512 MB and 100 ms, suit a whole program.
  Set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE).hardwareBufferSizeData = {
      size_t{128} << 20};
  Set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_WORKER_THREAD_PERIODIC_SLEEP_SPAN)
      .workerThreadPeriodicSleepSpanData = {10};
  PARAMETERS(CUpti_PCSamplingConfigurationInfoParams, Configure, .ctx = Context,
             .numAttributes = Settings.size(), .pPCSamplingConfigurationInfo = Settings.data());
  GPUOPT_CUPTI(cuptiPCSamplingSetConfigurationAttribute)(&Configure);
}

static void drain(CUcontext Context, size_t ReasonCount, Histogram &Counts) {
  SampleBuffer Batch(ReasonCount);
  do {
    Batch.Data.totalNumPcs = 0;
    PARAMETERS(CUpti_PCSamplingGetDataParams, Get, .ctx = Context, .pcSamplingData = &Batch.Data);
    GPUOPT_CUPTI(cuptiPCSamplingGetData)(&Get);
    Batch.addTo(Counts);
  } while (Batch.Data.totalNumPcs != 0);
}

uint32_t samplingPeriodFor(double Us, std::optional<double> ClockMHz) {
  const double Cycles = Us * ClockMHz.value_or(1500);
  return static_cast<uint32_t>(std::clamp(std::log2(Cycles / 4000), 5.0, 31.0));
}

std::vector<InstructionSamples> samplePcs(CUcontext Context, uint32_t Period,
                                          const std::function<void()> &Load,
                                          const std::function<void()> &Run) {
  ReasonNames Reasons;
  Histogram Counts;
  std::optional<SampleBuffer> Buffer; // CUPTI writes to it until sampling has been disabled.
  {
    PARAMETERS(CUpti_PCSamplingEnableParams, Enable, .ctx = Context);
    GPUOPT_CUPTI(cuptiPCSamplingEnable)(&Enable);
    const Undo Disabling([&] {
      PARAMETERS(CUpti_PCSamplingDisableParams, Disable, .ctx = Context);
      GPUOPT_CUPTI_UNCHECKED(cuptiPCSamplingDisable)(&Disable);
    });
    Reasons = stallReasons(Context);
    if (Reasons.empty())
      return {};
    configure(Context, Reasons, Period, Buffer.emplace(Reasons.size()));
    Load();
    PARAMETERS(CUpti_PCSamplingStartParams, Start, .ctx = Context);
    GPUOPT_CUPTI(cuptiPCSamplingStart)(&Start);
    Run();
    PARAMETERS(CUpti_PCSamplingStopParams, Stop, .ctx = Context);
    GPUOPT_CUPTI(cuptiPCSamplingStop)(&Stop);
    drain(Context, Reasons.size(), Counts);
  }
  Buffer->addTo(Counts);
  std::vector<InstructionSamples> All;
  for (const auto &[At, ByReason] : Counts)
    for (const auto &[Index, Samples] : ByReason)
      if (Samples != 0 && Reasons.contains(Index))
        All.push_back({At.first, At.second, Reasons.at(Index), Samples});
  return All;
}

std::optional<Location> sourceOf(const std::string &Cubin, const std::string &Function,
                                 uint64_t Offset) {
  PARAMETERS(CUpti_GetSassToSourceCorrelationParams, Find, .cubin = Cubin.data(),
             .functionName = Function.c_str(), .cubinSize = Cubin.size(), .pcOffset = Offset);
  if (GPUOPT_CUPTI_UNCHECKED(cuptiGetSassToSourceCorrelation)(&Find) != CUPTI_SUCCESS)
    return std::nullopt;
  Location Where;
  if (Find.fileName && Find.lineNumber != 0)
    Where = {(Path(Find.dirName ? Find.dirName : "") / Find.fileName).lexically_normal(),
             Find.lineNumber};
  std::free(Find.fileName);
  std::free(Find.dirName);
  return Where;
}

std::vector<StallSamples> stallsByLine(const std::vector<InstructionSamples> &Samples,
                                       const std::string &Cubin, const std::string &Kernel) {
  std::map<Instruction, std::optional<Location>> Places;
  std::map<std::pair<Location, std::string>, uint64_t> Sums;
  for (const InstructionSamples &Each : Samples) {
    const auto [Place, IsNew] = Places.try_emplace({Each.Function, Each.Offset});
    if (IsNew)
      Place->second = sourceOf(Cubin, Each.Function, Each.Offset);
    if (Place->second || Each.Function == Kernel)
      Sums[{Place->second.value_or(Location{}), Each.Reason}] += Each.Samples;
  }
  std::vector<StallSamples> Lines;
  Lines.reserve(Sums.size());
  for (const auto &[Key, Sum] : Sums)
    Lines.push_back({Key.first.File, Key.first.Line, Key.second, Sum});
  std::ranges::sort(Lines, std::greater(), &StallSamples::Samples);
  return Lines;
}

} // namespace gpuopt
