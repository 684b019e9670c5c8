/// Calls CUPTI, which is loaded on first use. The macros work as those of Driver.h do.
#pragma once

#include "runtime/cuda/Driver.h"

#include <cupti_result.h>

namespace gpuopt {

/// If the driver is older than CUPTI, the message names both versions and the remedy.
struct CuptiError : Error {
  CuptiError(CUptiResult Result, const char *Function);
  CUptiResult Result;
};

/// Looks in a CUPTI that the process has loaded, else in the first toolkit's, else in the one on
/// the loader's path. Throws Error if there is none, or if it lacks the function.
void *cuptiSymbol(const char *Name);

/// The CUDA release that the loaded CUPTI is from: 13000 for 13.0.
unsigned cuptiRelease();

/// Throws Error, with the remedy, if the driver is of an older major release than CUPTI, which may
/// then crash in place of failing.
void requireFittingDriver();

} // namespace gpuopt

#define GPUOPT_CUPTI_UNCHECKED(Name) GPUOPT_RESOLVE(::gpuopt::cuptiSymbol, Name)
#define GPUOPT_CUPTI(Name)                                                                         \
  ::gpuopt::checked<::gpuopt::CuptiError>(GPUOPT_CUPTI_UNCHECKED(Name), #Name)
