/// The kinds of operations that are counted, and how fast tensor cores do theirs.
#pragma once

#include "model/Analysis.h"
#include "model/Twin.h"

namespace gpuopt {

/// Each kind in one lane's mix, and in a launch's total.
constexpr std::array OperationKinds{std::pair{&OperationMix::Fp16, &Counts::Fp16},
                                    std::pair{&OperationMix::Fp32, &Counts::Fp32},
                                    std::pair{&OperationMix::Fp64, &Counts::Fp64},
                                    std::pair{&OperationMix::Tensor, &Counts::Tensor},
                                    std::pair{&OperationMix::Int, &Counts::Int},
                                    std::pair{&OperationMix::Special, &Counts::Special},
                                    std::pair{&OperationMix::TensorFp64, &Counts::TensorFp64},
                                    std::pair{&OperationMix::TensorTf32, &Counts::TensorTf32},
                                    std::pair{&OperationMix::Tensor8Bit, &Counts::Tensor8Bit},
                                    std::pair{&OperationMix::Tensor4Bit, &Counts::Tensor4Bit}};

/// The roof for this mix of tensor types, in 1e9 operations a second. Peaks.Tensor is that of
/// 16-bit inputs, and the others follow from it, or for doubles from Peaks.Fp64.
std::optional<double> tensorPeakFor(const Counts &Operations, const Ceilings &Peaks,
                                    unsigned Capability);

} // namespace gpuopt
