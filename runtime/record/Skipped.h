/// Why a launch gets no capsule.
#pragma once

#include "model/Basics.h"

namespace gpuopt::record {

struct Skipped : Error {
  Skipped(const char *Code, const std::string &Message) : Error(Message), Code(Code) {}

  const char *Code; ///< That of the Note.
};

/// The capsule does not fit, and would get further with so many bytes more.
struct NoRoom : Skipped {
  NoRoom(const char *Code, const std::string &Message, uint64_t LackingBytes)
      : Skipped(Code, Message), LackingBytes(LackingBytes) {}

  uint64_t LackingBytes;
};

constexpr const char *OverBudgetCode = "over-budget";
constexpr const char *TooManyBuffersCode = "too-many-buffers";
constexpr const char *DiskFullCode = "disk-full";

/// A stream capture soon ends, so a launch that is skipped for one is not counted as a failure.
constexpr const char *StreamCaptureCode = "stream-capture";

} // namespace gpuopt::record
