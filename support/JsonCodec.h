/// Implements Json.h from each type's `fields`. It is slow to compile: include it only to
/// instantiate a document with GPUOPT_JSON_DOCUMENT.
#pragma once

#include "support/Error.h"
#include "support/Json.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

namespace gpuopt::codec {

using Json = nlohmann::ordered_json;

template <class T, template <class...> class Template> constexpr bool Is = false;
template <template <class...> class Template, class... Args>
constexpr bool Is<Template<Args...>, Template> = true;

template <class T> Json encode(const T &Value);
template <class T> void decode(const Json &From, T &Value);

struct Writer {
  Json Object = Json::object();

  template <class T> Writer &operator()(const char *Name, const T &Value) {
    if constexpr (Is<T, std::optional>) {
      if (Value)
        (*this)(Name, *Value);
    } else if constexpr (std::is_floating_point_v<T>) {
      if (std::isfinite(Value))
        Object[Name] = Value;
    } else if constexpr (std::is_same_v<T, std::string>) {
      if (!Value.empty())
        Object[Name] = Value;
    } else {
      Object[Name] = encode(Value);
    }
    return *this;
  }
};

struct Reader {
  const Json &Object;

  template <class T> Reader &operator()(const char *Name, T &Value) {
    auto Found = Object.find(Name);
    if (Found == Object.end() || Found->is_null())
      return *this;
    try {
      if constexpr (Is<T, std::optional>) {
        typename T::value_type Inner{};
        decode(*Found, Inner);
        Value = std::move(Inner);
      } else {
        decode(*Found, Value);
      }
    } catch (const std::exception &Cause) {
      throw Error(std::string(Name) + ": " + Cause.what());
    }
    return *this;
  }
};

template <class T> Json encode(const T &Value) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(nameOf(Value));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return Value;
  } else if constexpr (Is<T, std::variant>) {
    return std::visit(
        [](const auto &Choice) {
          Json Object = encode(Choice);
          Object["kind"] = Choice.Kind;
          return Object;
        },
        Value);
  } else if constexpr (Is<T, std::map>) {
    Json Object = Json::object();
    for (const auto &[Key, Element] : Value)
      Object[Key] = encode(Element);
    return Object;
  } else if constexpr (requires { Value.begin(); }) {
    Json Array = Json::array();
    for (const auto &Element : Value)
      Array.push_back(encode(Element));
    return Array;
  } else {
    Writer Fields;
    const_cast<T &>(Value).fields(Fields); // One `fields` serves both directions.
    return std::move(Fields.Object);
  }
}

inline void expect(bool Holds, const char *What) {
  if (!Holds)
    throw Error(std::string("expected ") + What);
}

template <class... Choices> void decodeChoice(const Json &From, std::variant<Choices...> &Value) {
  expect(From.is_object() && From.contains("kind"), "an object with a kind");
  const auto Kind = From["kind"].get<std::string>();
  if (!((Kind == Choices::Kind && (decode(From, Value.template emplace<Choices>()), true)) || ...))
    throw Error("unknown kind '" + Kind + "'");
}

template <class T> void decode(const Json &From, T &Value) {
  if constexpr (std::is_enum_v<T>) {
    const auto Names = namesOf(T{});
    const auto Name = From.get<std::string>();
    const auto Found = std::find(Names.begin(), Names.end(), Name);
    if (Found == Names.end())
      throw Error("unknown value '" + Name + "'");
    Value = static_cast<T>(Found - Names.begin());
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    expect(From.is_number_unsigned()
               ? std::in_range<T>(From.get<uint64_t>())
               : From.is_number_integer() && std::in_range<T>(From.get<int64_t>()),
           "a whole number in range");
    From.get_to(Value);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    From.get_to(Value);
  } else if constexpr (Is<T, std::variant>) {
    decodeChoice(From, Value);
  } else if constexpr (Is<T, std::map>) {
    expect(From.is_object(), "an object");
    for (const auto &Entry : From.items())
      decode(Entry.value(), Value[Entry.key()]);
  } else if constexpr (requires { Value.begin(); }) {
    expect(From.is_array(), "an array");
    if constexpr (Is<T, std::vector>)
      Value.resize(From.size());
    expect(From.size() == Value.size(), "an array of another length");
    for (size_t I = 0; I < Value.size(); ++I)
      decode(From[I], Value[I]);
  } else {
    expect(From.is_object(), "an object");
    Reader Fields{From};
    Value.fields(Fields);
  }
}

} // namespace gpuopt::codec

namespace gpuopt {

template <class T> std::string toJson(const T &Value, JsonStyle Style) {
  return codec::encode(Value).dump(Style == JsonStyle::Indented ? 2 : -1, ' ', false,
                                   codec::Json::error_handler_t::replace);
}

template <class T> T fromJson(std::string_view Text, std::string_view Origin) {
  try {
    expectShallow(Text, 128);
    T Value{};
    codec::decode(codec::Json::parse(Text), Value);
    return Value;
  } catch (const std::exception &Cause) {
    throw Error(std::string(Origin) + " is damaged: " + Cause.what());
  }
}

} // namespace gpuopt

#define GPUOPT_JSON_DOCUMENT(...)                                                                  \
  template std::string toJson<__VA_ARGS__>(const __VA_ARGS__ &, JsonStyle);                        \
  template __VA_ARGS__ fromJson<__VA_ARGS__>(std::string_view, std::string_view)
