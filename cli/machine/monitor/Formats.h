/// A reading as text. JSON is `toJson` of support/Json.h.
#pragma once

#include "cli/machine/monitor/Reading.h"

namespace gpuopt::monitoring {

std::string table(const Reading &Now);

std::string csvHeader();
std::string csvRows(const Reading &Now);

/// Prometheus's text format, with dcgm-exporter's names, units and labels.
std::string metrics(const Reading &Now, const std::string &Host);

} // namespace gpuopt::monitoring
