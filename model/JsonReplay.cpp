#include "model/Replay.h"
#include "support/JsonCodec.h"

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(Capsule);
GPUOPT_JSON_DOCUMENT(ReplayRequest);
GPUOPT_JSON_DOCUMENT(ReplayAnswer);
} // namespace gpuopt
