#include "toolchain/SourceWriter.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <list>

namespace gpuopt {
namespace {

void check(bool Succeeded, const Path &File) {
  if (!Succeeded)
    throw Error("cannot write " + File.string() + ": " + std::generic_category().message(errno));
}

/// A file's next content, which is removed again unless it takes the file's place.
class Successor {
public:
  Successor(const Path &File, size_t Number)
      : File(File), Draft(File.parent_path() /
                          (".gpuopt-" + std::to_string(getpid()) + "-" + std::to_string(Number))) {}
  Successor(const Successor &) = delete;
  Successor &operator=(const Successor &) = delete;
  ~Successor() { unlink(Draft.c_str()); }

  void write(std::string_view Text) {
    check(stat(File.c_str(), &Old) == 0, File);
    if ((Old.st_mode & 0222) == 0 || access(File.c_str(), W_OK) != 0)
      throw Error(File.string() + " is read-only. Make it writable, or use --diff.");
    writeFile(Draft, Text);
    // Only root may give a file away, and only a member to a group.
    if (chown(Draft.c_str(), Old.st_uid, Old.st_gid) != 0)
      std::ignore = chown(Draft.c_str(), -1, Old.st_gid);
    const int Descriptor = open(Draft.c_str(), O_RDONLY | O_CLOEXEC);
    const bool IsOnDisk =
        Descriptor >= 0 && fchmod(Descriptor, Old.st_mode & 07777) == 0 && fsync(Descriptor) == 0;
    close(Descriptor);
    check(IsOnDisk, File);
  }

  void replace() const {
    if (Old.st_nlink > 1)
      overwrite();
    else
      check(rename(Draft.c_str(), File.c_str()) == 0, File);
  }

private:
  /// A renamed file would leave the other hard links with the old text.
  void overwrite() const {
    const std::string Text = readFile(Draft);
    const int Descriptor = open(File.c_str(), O_WRONLY | O_CLOEXEC);
    // The room is taken first, so that a full disk leaves the old text.
    const bool IsOnDisk = Descriptor >= 0 &&
                          (errno = posix_fallocate(Descriptor, 0, std::ssize(Text))) == 0 &&
                          pwrite(Descriptor, Text.data(), Text.size(), 0) == std::ssize(Text) &&
                          ftruncate(Descriptor, std::ssize(Text)) == 0 && fsync(Descriptor) == 0;
    close(Descriptor);
    check(IsOnDisk, File);
  }

  struct stat Old{};
  Path File;
  Path Draft;
};

} // namespace

void writeChanges(const std::vector<ChangedFile> &Changes) {
  std::list<Successor> Drafts;
  for (const ChangedFile &Each : Changes)
    Drafts.emplace_back(Each.File, Drafts.size()).write(Each.After);
  for (const ChangedFile &Each : Changes)
    if (readFile(Each.File) != Each.Before)
      throw Error(Each.File.string() + " changed while its edit was being checked. Try again.");
  for (const Successor &Each : Drafts)
    Each.replace();
}

} // namespace gpuopt
