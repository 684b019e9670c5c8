/// The wording for one kernel's time, costs and roofline, which the views share.
#pragma once

#include "report/Phrases.h"

namespace gpuopt {

struct CostlyLine {
  std::string Place; ///< "heat.cu:18".
  std::string Code;  ///< Empty if the source was not at hand.
  double Share = 0;
  std::string Cost; ///< "68% of the samples, waiting for global or local memory".
};

/// The few lines with most samples or, where there are no samples, most instructions.
std::vector<CostlyLine> costliestLines(const KernelReport &Kernel);

/// "366 us (+/-0.4%)" or "366 us (modelled)", with the mean if that is another.
std::string describeLaunchTime(const KernelReport &Kernel);

/// "88% of the DRAM roof" or "12% of its nearest roof". Empty if that is unknown.
std::string describeUse(const Roofline &Roof);
std::string describe(const Roofline &Roof);
std::string describe(const RooflineLevel &Traffic);

std::vector<Row> kernelRows(const KernelReport &Kernel);

} // namespace gpuopt
