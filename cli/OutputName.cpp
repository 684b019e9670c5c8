#include "cli/OutputName.h"

#include "model/Basics.h"
#include "model/Cluster.h"
#include "support/Installation.h"

#include <unistd.h>

namespace gpuopt {

std::string expandOutputName(std::string_view Pattern) {
  std::string Name;
  for (std::string_view Rest = Pattern; !Rest.empty();) {
    size_t Used = 2;
    if (!Rest.starts_with('%')) {
      Name += Rest.substr(0, Used = 1);
    } else if (Rest.starts_with("%%")) {
      Name += '%';
    } else if (Rest.starts_with("%h")) {
      Name += hostName();
    } else if (Rest.starts_with("%p")) {
      Name += std::to_string(getpid());
    } else if (Rest.starts_with("%q{") && Rest.find('}') != Rest.npos) {
      Used = Rest.find('}') + 1;
      const std::string Variable(Rest.substr(3, Used - 4));
      const std::optional<std::string> Value = environmentVariable(Variable.c_str());
      if (!Value)
        throw Error("-o uses the variable " + Variable + ", which is not set");
      Name += *Value;
    } else {
      throw Error("-o " + std::string(Pattern) +
                  " has an unknown macro. Use %h, %p, %q{VAR} or %%.");
    }
    Rest.remove_prefix(Used);
  }
  return Name;
}

} // namespace gpuopt
