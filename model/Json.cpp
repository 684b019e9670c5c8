#include "model/Analysis.h"
#include "support/JsonCodec.h"

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(Analysis);
GPUOPT_JSON_DOCUMENT(Ceilings);
} // namespace gpuopt
