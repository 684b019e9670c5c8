#include "cli/lint/FileChecker.h"

#include "model/Transform.h"
#include "report/UserText.h"
#include "support/Installation.h"
#include "support/Json.h"
#include "support/Paths.h"
#include "toolchain/Request.h"

#include <fmt/core.h>

namespace gpuopt {

constexpr uintmax_t MaxSourceMebibytes = 64;

static std::string runScanner(const char *Verb, const ScanCommand &Command,
                              const std::string &Request, Seconds Limit) {
  std::error_code Failure;
  const uintmax_t Bytes = std::filesystem::file_size(Command.File, Failure);
  if (Failure)
    throw Error(Failure == std::errc::not_supported ? "it is not a regular file"
                                                    : Failure.message());
  if (Bytes > MaxSourceMebibytes << 20)
    throw Error(fmt::format("it is larger than the limit of {} MiB", MaxSourceMebibytes));
  const TemporaryFolder Scratch;
  const Path RequestFile = Scratch.path() / "request.json";
  writeFile(RequestFile, Request);
  return Subprocess({compilerPath(), Verb, RequestFile}).finish(Limit);
}

static ScanRequest requestOf(const ScanCommand &Command, const DraftFiles &Drafts = {}) {
  ScanRequest Request = requestFor(Command, newestArchitecture(Command));
  Request.Drafts = Drafts;
  return Request;
}

std::vector<KernelReport> checkFile(const ScanCommand &Command, Seconds Limit,
                                    const std::vector<ScanCommand> &Others,
                                    const DraftFiles &Drafts) {
  TransformRequest Files{requestOf(Command, Drafts)};
  for (const ScanCommand &Each : Others)
    Files.Others.push_back(requestOf(Each, Drafts));
  Analysis Checked =
      fromJson<Analysis>(runScanner("lint", Command, toJson(Files), Limit), "the scanner's answer");
  std::map<std::string, std::string> RealPaths;
  const auto Resolve = [&](std::string &File) {
    const auto [Known, IsNew] = RealPaths.try_emplace(File);
    if (IsNew)
      Known->second = realPath(File.empty() ? Command.File : Path(File));
    File = Known->second;
  };
  for (KernelReport &Kernel : Checked.Kernels) {
    Resolve(Kernel.File);
    for (Finding &Found : Kernel.Findings) {
      Resolve(Found.Where.File);
      for (Location &Other : Found.Related)
        Resolve(Other.File);
    }
  }
  return std::move(Checked.Kernels);
}

std::set<Path> filesReadBy(const ScanCommand &Command, Seconds Limit) {
  const std::string Names = runScanner("includes", Command, toJson(requestOf(Command)), Limit);
  std::set<Path> Files;
  for (const std::string_view Name : linesOf(Names))
    Files.insert(realPath(Name));
  return Files;
}

} // namespace gpuopt
