#include "toolchain/HeadStart.h"

#include "support/Json.h"
#include "toolchain/Request.h"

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

HeadStart::HeadStart(const std::vector<ScanCommand> &Commands) {
  std::vector<ScanRequest> Requests;
  for (const ScanCommand &Each : Commands) {
    if (definesAKernel(Each))
      Requests.push_back(requestFor(Each, newestArchitecture(Each)));
    if (Requests.size() > Compiler::cores() / 4)
      return;
  }
  // On Linux a priority belongs to one thread, and passes to the threads and children that it
  // starts.
  std::async(std::launch::async, [&] {
    setpriority(PRIO_PROCESS, gettid(), Niceness);
    for (const ScanRequest &Each : Requests)
      ByRequest[toJson(Each)] = Tools.scan(Each);
  }).get();
}

std::future<Path> HeadStart::scan(const ScanRequest &Request, Compiler &Otherwise) {
  auto Foreseen = ByRequest.extract(toJson(Request));
  if (!Foreseen)
    return Otherwise.scan(Request);
  return std::async(std::launch::async,
                    [&Otherwise, Request, Job = std::move(Foreseen.mapped())]() mutable {
                      try {
                        return Job.get();
                      } catch (const Error &) { // Ctrl-C for the program reaches the scanner too.
                        return Otherwise.scan(Request).get();
                      }
                    });
}

} // namespace gpuopt
