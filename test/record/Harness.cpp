#include "test/record/Harness.h"

#include "support/Installation.h"
#include "support/Subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

namespace gpuopt {
namespace fs = std::filesystem;

/// The build folder, or an unpacked bundle.
static Path prefix() { return environmentVariable("GPUOPT_PREFIX").value_or(GPUOPT_BINARY_DIR); }

Path builtFile(const Path &Name) { return prefix() / "test/record" / Name; }

Recording::Recording() {
  makeFolders(recorder().parent_path());
  fs::copy_file(prefix() / "lib/gpuopt/libgpuopt-record.so", recorder());
  makeFolders(home() / "bin");
  writeFile(home() / "bin/gpuopt",
            "#!/bin/sh\necho \"started: $* ${CUDA_INJECTION64_PATH-uninjected}\"\nexit 1\n");
  fs::permissions(home() / "bin/gpuopt", fs::perms::owner_all);
}

Ended Recording::execute(const std::vector<std::string> &Command,
                         const std::vector<std::string> &Settings) const {
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_addchdir_np(&Actions, home().c_str());
  posix_spawn_file_actions_addopen(&Actions, 1, "stdout", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&Actions, 2, "stderr", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t Child = -1;
  const int Code = posix_spawn(&Child, Command[0].c_str(), &Actions, nullptr,
                               pointersTo(Command).data(), pointersTo(Settings).data());
  posix_spawn_file_actions_destroy(&Actions);
  int Status = 0;
  if (Code != 0 || waitpid(Child, &Status, 0) != Child)
    throw Error("cannot run " + Command[0]);
  return {WIFSIGNALED(Status) ? 128 + WTERMSIG(Status) : WEXITSTATUS(Status),
          readFile(home() / "stdout"), readFile(home() / "stderr")};
}

Ended Recording::play(const std::string &Scene, std::vector<std::string> Settings,
                      bool RegistersUnit) const {
  Settings.push_back("LD_LIBRARY_PATH=" + builtFile("standin/lib").string());
  Settings.push_back("CUDA_HOME=" + builtFile("standin").string());
  return execute({builtFile("standin-program"), RegistersUnit ? recorder() : "-", Scene}, Settings);
}

ProcessRecord Recording::record(const std::string &Scene, std::vector<std::string> Settings) const {
  Settings.emplace_back("GPUOPT=record");
  const Ended Result = play(Scene, Settings);
  EXPECT_EQ(Result.Status, 3);
  EXPECT_EQ(Result.Out, "done\n");
  EXPECT_EQ(Result.Err, "");
  return onlyProcess();
}

ProcessRecord Recording::onlyProcess() const {
  const std::vector<Path> Folders = processFolders(runFolder());
  EXPECT_EQ(Folders.size(), 1U);
  return readProcess(Folders.at(0));
}

const KernelRecord &kernelOf(const ProcessRecord &Process, std::string_view Part) {
  auto Has = [&](const KernelRecord &Kernel) { return Kernel.Symbol.find(Part) != Part.npos; };
  if (std::ranges::count_if(Process.Kernels, Has) != 1)
    throw Error("there is not exactly one kernel " + std::string(Part));
  return *std::ranges::find_if(Process.Kernels, Has);
}

std::vector<std::string> codesOf(const std::vector<Note> &Notes) {
  std::vector<std::string> Codes;
  for (const Note &Each : Notes)
    Codes.push_back(Each.Code);
  return Codes;
}

std::vector<uint64_t> capturedOrdinals(const KernelRecord &Kernel) {
  std::vector<uint64_t> Ordinals;
  for (const StoredCapsule &Stored : Kernel.Capsules)
    Ordinals.push_back(Stored.Contents.Ordinal);
  return Ordinals;
}

std::multimap<uint64_t, std::string> buffersOf(const StoredCapsule &Stored) {
  std::multimap<uint64_t, std::string> Buffers;
  for (const Region &Memory : Stored.Contents.Regions)
    if (Memory.Symbol.empty())
      Buffers.emplace(Memory.Bytes, readFile(Stored.Folder / Memory.File));
  return Buffers;
}

std::map<std::string, std::string> variablesOf(const StoredCapsule &Stored) {
  std::map<std::string, std::string> Variables;
  for (const Region &Memory : Stored.Contents.Regions)
    if (!Memory.Symbol.empty())
      Variables[Memory.Symbol] = readFile(Stored.Folder / Memory.File);
  return Variables;
}

} // namespace gpuopt
