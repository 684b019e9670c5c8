#include "toolchain/ShadowTree.h"

#include "support/Paths.h"
#include "toolchain/Request.h"

namespace gpuopt {
namespace fs = std::filesystem;

/// A folder with more, such as a cluster's /home, is only passed through on the way to a project.
constexpr size_t MostLinks = 5000;

ShadowTree::ShadowTree(Path TheRoot, const Drafts &Texts) : Root(std::move(TheRoot)) {
  for (const auto &[File, Text] : Texts) {
    mirror(File.parent_path());
    fs::remove(shadowOf(File));
    writeFile(shadowOf(File), Text);
  }
}

ShadowTree::~ShadowTree() {
  std::error_code Ignored;
  fs::remove_all(Root, Ignored);
}

void ShadowTree::mirror(const Path &Folder) {
  if (!Mirrored.insert(Folder).second)
    return;
  if (Folder.has_relative_path())
    mirror(Folder.parent_path());
  const Path Shadow = Folder.has_relative_path() ? shadowOf(Folder) : Root;
  if (fs::is_symlink(Shadow))
    fs::remove(Shadow);
  makeFolders(Shadow);
  std::error_code Ignored;
  size_t Links = 0;
  for (fs::directory_iterator Entry(Folder, Ignored);
       Entry != fs::directory_iterator() && ++Links <= MostLinks; Entry.increment(Ignored)) {
    // A link of the project's own may lead to an edited file, so it leads to that one's shadow.
    const Path Target = Entry->is_symlink(Ignored) ? shadowOf(realPath(*Entry)) : Entry->path();
    fs::create_symlink(Target, Shadow / Entry->path().filename(), Ignored);
  }
}

ScanCommand ShadowTree::redirect(ScanCommand Command) {
  const Path Source = (Command.Directory / Command.File).lexically_normal();
  mirror(realPath(Source.parent_path()));
  Command.File = shadowOf(realPath(Source.parent_path())) / Source.filename();
  std::vector<std::string> First;
  for (const Path &Folder : includeFoldersOf(Command))
    First.push_back("-I" + shadowOf(realPath(Folder)).string());
  Command.OwnOptions.insert(Command.OwnOptions.begin(), First.begin(), First.end());
  return Command;
}

} // namespace gpuopt
