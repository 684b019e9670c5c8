/// Says why hardware counters cannot be read, and what would help on this kind of system.
#pragma once

#include "runtime/replay/Failure.h"
#include "support/Files.h"

namespace gpuopt::replay {

enum class SystemKind : uint8_t { BareMetal, Container, Wsl };

/// Root is the root of the file system.
SystemKind systemKindAt(const Path &Root);

/// "no-counter-permission" if CUPTI refused for want of privileges, else "no-counters".
Failure counterFailure(bool Refused, std::string_view Cause, SystemKind System);

} // namespace gpuopt::replay
