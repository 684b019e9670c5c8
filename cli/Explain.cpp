#include "cli/Commands.h"
#include "cli/Pages.h"
#include "cli/Terminal.h"
#include "rules/Rules.h"

#include <fmt/core.h>

namespace gpuopt {

static std::string listOfRules() {
  std::string List;
  for (const Rule &Each : allRules())
    List += fmt::format("{:20}{}\n", Each.Name, Each.Summary);
  return List;
}

int explain(const std::string &Name) {
  if (Name.empty()) {
    print(stdout, listOfRules());
    return 0;
  }
  // A compile-time warning names its rule with a prefix.
  const std::string Bare = Name.starts_with("gpuopt-") ? Name.substr(7) : Name;
  const std::optional<std::string_view> Page = pageOf(Bare);
  if (!Page)
    throw Error(fmt::format("there is no rule or transform '{}'. These are the rules:\n{}", Name,
                            listOfRules()));
  print(stdout, *Page);
  return 0;
}

} // namespace gpuopt
