#include "toolchain/Compiler.h"

#include "support/Installation.h"
#include "support/Json.h"
#include "support/Stop.h"
#include "support/Subprocess.h"

#include <sched.h>

#include <iterator>
#include <sstream>

namespace gpuopt {

constexpr Seconds JobLimit{300};

/// A cluster job may use fewer cores than the node has.
unsigned Compiler::cores() {
  cpu_set_t Allowed;
  return sched_getaffinity(0, sizeof Allowed, &Allowed) == 0 ? std::min(CPU_COUNT(&Allowed), 16)
                                                             : 2;
}

Compiler::Compiler() : Cores(cores()) {}

Compiler::Core::Core(Compiler &Pool) : Pool(Pool) {
  while (!Pool.Cores.try_acquire_for(std::chrono::milliseconds(20)))
    if (StopScope::token().stop_requested())
      throw Error("it was called off");
}

std::string Compiler::run(const char *Verb, const std::string &Request,
                          const std::optional<Path> &Output) {
  const Path RequestFile = freshPath();
  writeFile(RequestFile, Request);
  std::vector<std::string> Command{compilerPath(), Verb, RequestFile};
  if (Output)
    Command.push_back(*Output);
  const Core Held(*this);
  return Subprocess(Command).finish(JobLimit);
}

std::future<Facts> Compiler::facts(const TwinRecipe &Recipe) {
  return inBackground([this, Request = toJson(Recipe)] {
    return fromJson<Facts>(run("facts", Request, std::nullopt), "the kernel's facts");
  });
}

std::future<BuiltTwin> Compiler::build(const char *Verb, const TwinRecipe &Recipe) {
  return inBackground([this, Verb, Request = toJson(Recipe)] {
    return fromJson<BuiltTwin>(run(Verb, Request, freshPath()), "the twin's description");
  });
}

std::future<std::string> Compiler::includes(const ScanRequest &Request) {
  return inBackground(
      [this, Text = toJson(Request)] { return run("includes", Text, std::nullopt); });
}

std::vector<std::string> Compiler::link(const Path &Unit, const std::vector<Path> &Others,
                                        const Path &Output) {
  std::string Files = Unit;
  for (const Path &Other : Others)
    Files += '\n' + Other.string();
  std::istringstream Missing(run("link", Files, Output));
  return {std::istream_iterator<std::string>(Missing), {}};
}

std::future<Path> Compiler::scan(const ScanRequest &Request) {
  return inBackground([this, Text = toJson(Request)] {
    Path UnitFile = freshPath();
    run("scan", Text, UnitFile);
    return UnitFile;
  });
}

} // namespace gpuopt
