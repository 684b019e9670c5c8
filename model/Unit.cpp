#include "model/Unit.h"

#include "support/JsonCodec.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace gpuopt {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::array<char, 8> Magic{'G', 'P', 'U', 'O', 'P', 'T', 'U', 'N'};

struct Prefix {
  std::array<char, 8> Mark = Magic;
  uint64_t Format = UnitFormat;
  uint64_t HeaderBytes = 0;
  uint64_t BitcodeBytes = 0;
};

/// Returns the header's text and the bitcode.
std::pair<std::string_view, std::string_view> split(std::string_view Bytes,
                                                    std::string_view Origin) {
  Prefix Sizes{.Mark = {}};
  if (Bytes.size() >= sizeof Sizes)
    std::memcpy(&Sizes, Bytes.data(), sizeof Sizes);
  if (Sizes.Mark != Magic)
    throw Error(fmt::format("{} is not a gpuopt unit", Origin));
  if (Sizes.Format > UnitFormat)
    throw Error(fmt::format("{} has format {}, and this gpuopt reads up to {}. Update gpuopt.",
                            Origin, Sizes.Format, UnitFormat));
  Bytes.remove_prefix(sizeof Sizes);
  if (Sizes.HeaderBytes > Bytes.size() || Sizes.BitcodeBytes != Bytes.size() - Sizes.HeaderBytes)
    throw Error(fmt::format("{} is damaged: its length is wrong", Origin));
  return {Bytes.substr(0, Sizes.HeaderBytes), Bytes.substr(Sizes.HeaderBytes)};
}

} // namespace

std::string packUnit(const Unit &Contents) {
  const std::string Header = toJson(Contents.Header);
  const Prefix Sizes{.HeaderBytes = Header.size(), .BitcodeBytes = Contents.Bitcode.size()};
  return std::string(reinterpret_cast<const char *>(&Sizes), sizeof Sizes) + Header +
         Contents.Bitcode;
}

UnitHeader unpackUnitHeader(std::string_view Bytes, std::string_view Origin) {
  return fromJson<UnitHeader>(split(Bytes, Origin).first, Origin);
}

Unit unpackUnit(std::string_view Bytes, std::string_view Origin) {
  return {unpackUnitHeader(Bytes, Origin), std::string(split(Bytes, Origin).second)};
}

} // namespace gpuopt
