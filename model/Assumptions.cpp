#include "model/Assumptions.h"

namespace gpuopt {

void addAssumptions(std::string &Into, std::string_view More) {
  const std::string Separator = "; ";
  const auto Enclosed = [&](const std::string &Text) { return Separator + Text + Separator; };
  for (size_t Start = 0; Start < More.size();) {
    const std::string One(More.substr(Start, More.find(Separator, Start) - Start));
    if (!One.empty() && Enclosed(Into).find(Enclosed(One)) == std::string::npos)
      Into += (Into.empty() ? "" : Separator) + One;
    Start += One.size() + Separator.size();
  }
}

} // namespace gpuopt
