#include "model/Evidence.h"
#include "support/JsonCodec.h"

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(Facts);
GPUOPT_JSON_DOCUMENT(std::vector<Facts>);
GPUOPT_JSON_DOCUMENT(Dossier);
} // namespace gpuopt
