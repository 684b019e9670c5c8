#include "support/Layers.h"

#include "support/Symbols.h"

#include <algorithm>
#include <regex>

namespace gpuopt {

static std::optional<Layer> layerNamed(std::string_view Name) {
  if (Name.starts_with("Kokkos::"))
    return Layer::Kokkos;
  if (Name.starts_with("RAJA::") || Name.starts_with("camp::"))
    return Layer::Raja;
  if (Name.starts_with("thrust::") || Name.starts_with("cub::"))
    return Layer::Thrust;
  return std::nullopt;
}

std::optional<Layer> layerOf(std::string_view Symbol) { return layerNamed(displayName(Symbol)); }

std::vector<std::string> callablesIn(std::string_view Symbol) {
  static const std::regex Qualified(R"((::)?\b([A-Za-z_]\w*::)*([A-Za-z_]\w*))");
  static const std::regex Foreign("(::|std::|cuda::|__).*|lambda|anonymous|namespace|const|void|"
                                  "bool|true|false|char|short|int|long|(un)?signed|float|double");
  const std::string Name = displayName(Symbol);
  std::vector<std::string> Found;
  for (std::sregex_iterator Each(Name.begin() + std::min(Name.find('<'), Name.size()), Name.end(),
                                 Qualified);
       Each != std::sregex_iterator(); ++Each)
    if (!layerNamed(Each->str()) && !std::regex_match(Each->str(), Foreign) &&
        std::ranges::count(Found, Each->str(3)) == 0)
      Found.push_back(Each->str(3));
  return Found;
}

} // namespace gpuopt
