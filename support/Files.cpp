#include "support/Files.h"

#include "support/Error.h"
#include "support/Interrupt.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <tuple>

namespace gpuopt {

[[noreturn]] static void fail(std::string_view Action, const Path &File, int Code) {
  throw Error("cannot " + std::string(Action) + " " + File.string() + ": " +
              std::generic_category().message(Code));
}

std::string readFile(const Path &File) {
  const int Descriptor = open(File.c_str(), O_RDONLY | O_CLOEXEC);
  if (Descriptor < 0)
    fail("read", File, errno);
  struct stat Status{};
  std::string Content(fstat(Descriptor, &Status) == 0 ? Status.st_size + 1 : 1, '\0');
  size_t Size = 0;
  ssize_t Got = 0;
  while ((Got = read(Descriptor, Content.data() + Size, Content.size() - Size)) != 0) {
    if (Got < 0 && errno != EINTR)
      break;
    Size += std::max<ssize_t>(Got, 0);
    if (Size == Content.size())
      Content.resize(2 * Size + 4096);
  }
  const int Code = errno;
  close(Descriptor);
  if (Got < 0)
    fail("read", File, Code);
  Content.resize(Size);
  return Content;
}

/// Writes all of Content and closes Descriptor. Returns errno, or 0.
static int writeAndClose(int Descriptor, std::string_view Content) {
  int Code = 0;
  while (!Content.empty() && Code == 0) {
    const ssize_t Put = write(Descriptor, Content.data(), Content.size());
    if (Put >= 0)
      Content.remove_prefix(Put);
    else if (errno != EINTR)
      Code = errno;
  }
  return close(Descriptor) != 0 && Code == 0 ? errno : Code;
}

void writeFile(const Path &File, std::string_view Content) {
  // Renaming would replace a device, a pipe or a link, where the user means to write through it.
  struct stat Status{};
  const bool Exists = lstat(File.c_str(), &Status) == 0;
  const bool InPlace = Exists && !S_ISREG(Status.st_mode);
  const Path Draft = InPlace ? File : File.parent_path() / (".draft-" + std::to_string(gettid()));
  const int Descriptor = open(Draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (Descriptor < 0)
    fail("write", File, errno);
  // A file system without modes refuses this, and loses nothing.
  if (Exists && !InPlace)
    std::ignore = fchmod(Descriptor, Status.st_mode & 0777);
  int Code = writeAndClose(Descriptor, Content);
  if (Code == 0 && !InPlace && rename(Draft.c_str(), File.c_str()) != 0)
    Code = errno;
  if (Code == 0)
    return;
  if (!InPlace)
    unlink(Draft.c_str());
  fail("write", File, Code);
}

void makeFolders(const Path &Folder) {
  std::error_code Code;
  std::filesystem::create_directories(Folder, Code);
  if (Code)
    fail("create", Folder, Code.value());
}

void makePrivateFolder(const Path &Folder) {
  if (Folder.has_parent_path())
    makeFolders(Folder.parent_path());
  if (mkdir(Folder.c_str(), 0700) != 0 && errno != EEXIST)
    fail("create", Folder, errno);
  struct stat Status{};
  if (lstat(Folder.c_str(), &Status) != 0 || !S_ISDIR(Status.st_mode) || Status.st_uid != geteuid())
    throw Error(Folder.string() + " is not a folder of your own");
  if ((Status.st_mode & 077) != 0 && chmod(Folder.c_str(), 0700) != 0)
    fail("protect", Folder, errno);
}

Path temporaryRoot() {
  std::error_code Code;
  const Path Root = std::filesystem::temp_directory_path(Code);
  return Code ? "/tmp" : Root;
}

TemporaryFolder::TemporaryFolder() {
  std::string Name = temporaryRoot() / "gpuopt-XXXXXX";
  if (!mkdtemp(Name.data()))
    fail("create", Name, errno);
  Folder = Name;
  cleanup::addFolder(Folder);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code Ignored;
  std::filesystem::remove_all(Folder, Ignored);
  cleanup::forgetFolder(Folder);
}

} // namespace gpuopt
