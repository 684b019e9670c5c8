#include "model/Replay.h"

#include "model/Files.h"

#include <cstring>

namespace gpuopt {

void changeArguments(std::vector<uint8_t> &Packed, const std::vector<ArgumentValue> &Changes) {
  for (const ArgumentValue &Each : Changes) {
    if (Each.Bytes > sizeof Each.Bits || uint64_t{Each.Offset} + Each.Bytes > Packed.size())
      throw Error("the launch has no argument at byte " + std::to_string(Each.Offset));
    std::memcpy(Packed.data() + Each.Offset, &Each.Bits, Each.Bytes);
  }
}

} // namespace gpuopt
