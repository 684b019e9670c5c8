#include "cli/repair/Comparison.h"
#include "cli/repair/Verification.h"
#include "support/JsonCodec.h"

namespace gpuopt {
template std::string toJson<Comparison>(const Comparison &, JsonStyle);
template std::string toJson<Verification>(const Verification &, JsonStyle);
} // namespace gpuopt
