/// JSON for the stored types. Json*.cpp instantiate these for each type that is a whole document.
#pragma once

#include "support/Files.h"

#include <string>
#include <string_view>

namespace gpuopt {

enum class JsonStyle : uint8_t { OneLine, Indented };

/// Leaves out empty optionals and empty strings.
template <class T> std::string toJson(const T &Value, JsonStyle Style = JsonStyle::OneLine);

/// A missing field keeps its default and an unknown one is ignored. Throws Error, naming Origin.
template <class T> T fromJson(std::string_view Text, std::string_view Origin);

/// Throws Error for deeper nesting. The library copies an object's members by recursion, so a deep
/// one would exhaust the stack.
void expectShallow(std::string_view Text, int MaxDepth);

template <class T> T readJson(const Path &File) {
  return fromJson<T>(readFile(File), File.string());
}

template <class T> void writeJson(const Path &File, const T &Value) {
  writeFile(File, toJson(Value) + "\n");
}

} // namespace gpuopt
