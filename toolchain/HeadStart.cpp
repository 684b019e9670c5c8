#include "toolchain/HeadStart.h"

#include "support/Json.h"
#include "toolchain/LeanSource.h"
#include "toolchain/Request.h"
#include "toolchain/Words.h"

#include <fmt/ranges.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace gpuopt {

/// The program comes first on the cores that it uses.
constexpr int Niceness = 10;

static bool definesAKernel(const ScanCommand &Command) {
  try {
    return readFile(Command.File).find("__global__") != std::string::npos;
  } catch (const Error &) {
    return false;
  }
}

static std::string keyOf(const ScanCommand &Command, const std::string &Architecture) {
  Words All{Command.Directory, Command.Program, Command.File, Architecture,
            virtualArchitecture(Command, Architecture)};
  std::ranges::copy(Command.OwnOptions, std::back_inserter(All));
  return fmt::to_string(fmt::join(All, "\n"));
}

HeadStart::HeadStart(const std::vector<ScanCommand> &Commands, unsigned Cores) {
  std::vector<ScanCommand> Chosen;
  for (const ScanCommand &Each : Commands) {
    if (definesAKernel(Each))
      Chosen.push_back(Each);
    if (Chosen.size() > Cores / 4)
      return;
  }
  // On Linux a priority belongs to one thread, and passes to the threads and children that it
  // starts.
  std::async(std::launch::async, [&] {
    setpriority(PRIO_PROCESS, gettid(), Niceness);
    for (const ScanCommand &Each : Chosen) {
      const ScanRequest Request = requestFor(Each, newestArchitecture(Each));
      Units.start(toJson(Request), [this, Request] { return Tools.scan(Request).get(); });
    }
    if (Chosen.size() == 1)
      startOnLoneFile(Chosen[0]);
  }).get();
}

void HeadStart::startOnLoneFile(const ScanCommand &Command) {
  const std::string Architecture = newestArchitecture(Command);
  const ScanRequest Request = requestFor(Command, Architecture);
  Parsed.start(toJson(Request), [this, Request] {
    return std::make_unique<ParsedSource>(Request, std::vector<ScanRequest>{}, Tools);
  });
  if (Command.Compiler != "nvcc" || isOfPyTorch(Command))
    return;
  const ScanCommand Own = withLineInfo(Command);
  Cubins.start(keyOf(Own, Architecture), [this, Own, Architecture] {
    const Path Cubin = Tools.freshPath().concat(".cubin");
    return std::pair(Cubin, timeCompiling(Own, Architecture, Cubin));
  });
}

std::optional<Path> HeadStart::scan(const ScanRequest &Request) {
  return Units.claim(toJson(Request));
}

std::unique_ptr<ParsedSource> HeadStart::parse(const ScanRequest &Source,
                                               const std::vector<ScanRequest> &Others) {
  std::unique_ptr<ParsedSource> Read =
      Others.empty() ? Parsed.claim(toJson(Source)).value_or(nullptr) : nullptr;
  try {
    if (Read)
      Read->propose({});
  } catch (const Error &) { // Its process has ended since.
    Read.reset();
  }
  return Read;
}

std::optional<Seconds> HeadStart::compile(const ScanCommand &Command,
                                          const std::string &Architecture, const Path &Cubin) {
  const auto Made = Cubins.claim(keyOf(Command, Architecture));
  if (!Made)
    return std::nullopt;
  writeFile(Cubin, readFile(Made->first));
  return Made->second;
}

} // namespace gpuopt
