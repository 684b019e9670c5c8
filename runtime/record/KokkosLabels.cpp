#include "runtime/record/KokkosLabels.h"

#include "runtime/record/Guest.h"

#include <vector>

namespace gpuopt::record {

/// Never destroyed: the program's destructors may still launch kernels.
static std::vector<std::string> &openLabels() {
  thread_local auto *const Labels = new std::vector<std::string>(1);
  return *Labels;
}

const std::string &currentLabel() { return openLabels().back(); }

/// A kernel's number is its depth, so that its end needs no table.
void openLabel(const char *Label, uint64_t *Number) {
  contained([&] {
    *Number = openLabels().size();
    openLabels().emplace_back(Label);
  });
}

void closeLabel(uint64_t Number) {
  contained([&] {
    if (Number > 0 && Number < openLabels().size())
      openLabels().resize(Number);
  });
}

} // namespace gpuopt::record
