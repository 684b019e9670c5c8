#include "support/KernelNames.h"

#include "support/Error.h"

#include <regex>

namespace gpuopt {

bool isNamed(const std::string &Name, const std::string &Wanted) {
  constexpr std::string_view Prefix = "regex:";
  const std::string Plain = Name.substr(0, Name.find('<'));
  if (!Wanted.starts_with(Prefix))
    return Wanted.empty() || Wanted == Name || ("::" + Plain).ends_with("::" + Wanted);
  try {
    return std::regex_search(Name, std::regex(Wanted.substr(Prefix.size())));
  } catch (const std::regex_error &Cause) {
    throw Error(std::string("-k has a bad pattern: ") + Cause.what());
  }
}

} // namespace gpuopt
