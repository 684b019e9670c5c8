#include "model/Transform.h"
#include "support/JsonCodec.h"

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(TransformRequest);
GPUOPT_JSON_DOCUMENT(std::vector<Proposal>);
} // namespace gpuopt
