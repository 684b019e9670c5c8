#include "model/InPlace.h"
#include "support/JsonCodec.h"

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(InPlaceMeasurement);
} // namespace gpuopt
