/// Turns a translated command into a job for the scanner.
#pragma once

#include "model/Scan.h"
#include "toolchain/Translate.h"

namespace gpuopt {

/// 90 of "sm_90a".
unsigned capabilityOf(const std::string &Architecture);

/// The target of the machine code that a card of this capability runs, of what the command builds.
std::string architectureFor(const ScanCommand &Command, unsigned Capability);

/// For a check without a card: the newest that the command names, or else sm_90.
std::string newestArchitecture(const ScanCommand &Command);

/// What the source is compiled as on its way to that target, as "sm_75" for plain `nvcc app.cu`.
std::string virtualArchitecture(const ScanCommand &Command, const std::string &Architecture);

ScanRequest requestFor(const ScanCommand &Command, const std::string &Architecture);

/// Those of -I and -iquote, in order.
std::vector<Path> includeFoldersOf(const ScanCommand &Command);

bool isRelocatable(const ScanCommand &Command);

/// Compiles Copy in place of Original, and still finds the headers that lie beside that.
ScanCommand commandForCopy(ScanCommand Command, const Path &Original, const Path &Copy);

} // namespace gpuopt
