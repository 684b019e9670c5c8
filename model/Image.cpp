#include "model/Image.h"

#include <cstring>

namespace gpuopt {

/// CUDA's limit on a kernel's parameters.
constexpr uint64_t MostArgumentBytes = 32764;

void changeArguments(std::vector<uint8_t> &Packed, const std::vector<ArgumentValue> &Changes) {
  for (const ArgumentValue &Each : Changes) {
    const uint64_t End = uint64_t{Each.Offset} + Each.Bytes;
    if (Each.Bytes > sizeof Each.Bits || End > MostArgumentBytes)
      throw Error("the launch has no argument at byte " + std::to_string(Each.Offset));
    Packed.resize(std::max<uint64_t>(Packed.size(), End));
    std::memcpy(Packed.data() + Each.Offset, &Each.Bits, Each.Bytes);
  }
}

} // namespace gpuopt
