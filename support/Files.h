/// Whole-file reads and writes. Each throws Error with the path and the system's reason.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gpuopt {

using Path = std::filesystem::path;

std::string readFile(const Path &File);

/// A reader, or a kill at any moment, finds either the old content or the new.
void writeFile(const Path &File, std::string_view Content);

void makeFolders(const Path &Folder);

/// Makes Folder with mode 0700, and refuses one that belongs to another user.
void makePrivateFolder(const Path &Folder);

/// A private folder under $TMPDIR that is removed with this object.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  const Path &path() const { return Folder; }

private:
  Path Folder;
};

/// $TMPDIR if that is a folder, else /tmp.
Path temporaryRoot();

} // namespace gpuopt
