// The documents of this folder are together, because the codec is slow to compile.
#include "cli/machine/doctor/Checkup.h"
#include "cli/machine/monitor/Reading.h"
#include "support/JsonCodec.h"

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(checkup::Checkup);
GPUOPT_JSON_DOCUMENT(checkup::Survey);
GPUOPT_JSON_DOCUMENT(monitoring::Reading);
} // namespace gpuopt
