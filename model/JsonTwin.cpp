#include "model/KeptLaunch.h"
#include "model/Scan.h"
#include "model/Twin.h"
#include "support/JsonCodec.h"

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(TwinRecipe);
GPUOPT_JSON_DOCUMENT(BuiltTwin);
GPUOPT_JSON_DOCUMENT(ScanRequest);
GPUOPT_JSON_DOCUMENT(KeptLaunch);
} // namespace gpuopt
