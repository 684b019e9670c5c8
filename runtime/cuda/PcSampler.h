/// Finds where warps wait and why, with CUPTI's PC sampling. Throws CuptiError, or Error if there
/// is no CUPTI.
#pragma once

#include "model/InPlace.h"
#include "runtime/cuda/Cupti.h"

#include <functional>

namespace gpuopt {

/// The power of two, in cycles, that gives some thousands of samples on each multiprocessor.
uint32_t samplingPeriodFor(double Us, std::optional<double> ClockMHz = {});

/// Calls Load once sampling is set up, and then samples what Run launches and waits for, once in
/// 2^Period cycles. Empty if the hardware gave no samples.
std::vector<InstructionSamples> samplePcs(CUcontext Context, uint32_t Period,
                                          const std::function<void()> &Load,
                                          const std::function<void()> &Run);

/// Absent if Cubin has no such instruction, and empty if that has no line. It needs no GPU.
std::optional<Location> sourceOf(const std::string &Cubin, const std::string &Function,
                                 uint64_t Offset);

/// Most samples first. Leaves out those of other modules than Kernel's.
std::vector<StallSamples> stallsByLine(const std::vector<InstructionSamples> &Samples,
                                       const std::string &Cubin, const std::string &Kernel);

} // namespace gpuopt
