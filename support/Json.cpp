#include "support/Json.h"

#include "support/Error.h"

namespace gpuopt {

void expectShallow(std::string_view Text, int MaxDepth) {
  bool InString = false;
  int Depth = 0;
  for (size_t At = 0; At < Text.size() && Depth >= 0; ++At) {
    const char Letter = Text[At];
    At += Letter == '\\';
    InString ^= Letter == '"';
    if (!InString)
      Depth += (Letter == '[' || Letter == '{') - (Letter == ']' || Letter == '}');
    if (Depth > MaxDepth)
      throw Error("it is nested more than " + std::to_string(MaxDepth) + " deep");
  }
}

} // namespace gpuopt
