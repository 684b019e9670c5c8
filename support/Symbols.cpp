#include "support/Symbols.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace gpuopt {

std::string_view withoutFileSuffix(std::string_view Symbol) {
  return Symbol.substr(0, std::min(Symbol.rfind("__intern__"), Symbol.rfind("__static__")));
}

std::string portableName(std::string_view Symbol) {
  std::string Mangled(withoutFileSuffix(Symbol));
  // In relocatable device code, nvcc puts __nv_static_LENGTH_FILE_ before a static name.
  if (constexpr std::string_view Prefix = "__nv_static_"; Mangled.starts_with(Prefix)) {
    char *End = nullptr;
    const size_t Length = std::strtoul(Mangled.c_str() + Prefix.size(), &End, 10);
    Mangled.erase(0, End - Mangled.c_str() + Length + 2);
  }
  if (!Mangled.starts_with("_Z"))
    return Mangled;
  const std::unique_ptr<char, decltype(&std::free)> Text(
      abi::__cxa_demangle(Mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  std::string Name = Text ? Text.get() : Mangled;
  // It also wraps other static names in a namespace _INTERNAL_HASH.
  for (size_t Start = 0; Text && (Start = Name.find("_INTERNAL_")) != std::string::npos;) {
    const size_t End = Name.find("::", Start);
    if (End == std::string::npos)
      break;
    Name.erase(Start, End + 2 - Start);
  }
  return Name;
}

std::string displayName(std::string_view Symbol) {
  std::string Name = portableName(Symbol);
  if (!Name.ends_with(')'))
    return Name;
  size_t Open = Name.size();
  for (int Depth = 0; Open-- > 0;) {
    Depth += (Name[Open] == ')') - (Name[Open] == '(');
    if (Depth == 0)
      break;
  }
  // Only a template's name has a return type, and a kernel's is void.
  Name = Name.substr(0, Open);
  return Name.starts_with("void ") ? Name.substr(5) : Name;
}

} // namespace gpuopt
