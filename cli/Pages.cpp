#include "cli/Pages.h"

#include <algorithm>

namespace gpuopt {
namespace embedded {
/// One page after another. Each starts with the heading "# NAME".
extern const std::string_view Pages;
} // namespace embedded

std::optional<std::string_view> pageOf(const std::string &Name) {
  const std::string Heading = "# " + Name + "\n";
  const size_t Start =
      embedded::Pages.starts_with(Heading) ? 0 : embedded::Pages.find("\n" + Heading);
  if (Start == std::string_view::npos)
    return std::nullopt;
  const std::string_view Rest = embedded::Pages.substr(Start + (Start > 0));
  return Rest.substr(0, std::min(Rest.find("\n# "), Rest.size() - 1) + 1);
}

} // namespace gpuopt
