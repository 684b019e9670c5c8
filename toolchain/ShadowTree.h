/// A view of the file system in which some files have other texts, for a compiler that can only
/// read from disk. Folders on the way to those files are mirrored, and all else is linked.
#pragma once

#include "toolchain/Drafts.h"
#include "toolchain/Translate.h"

#include <set>

namespace gpuopt {

class ShadowTree {
public:
  /// Root must not exist yet. It is removed with this object.
  ShadowTree(Path Root, const Drafts &Texts);
  ShadowTree(const ShadowTree &) = delete;
  ShadowTree &operator=(const ShadowTree &) = delete;
  ~ShadowTree();

  /// Makes a real folder of Folder's shadow, so that `..` from there stays in the shadow.
  void mirror(const Path &Folder);
  /// The same command, reading from the shadow.
  ScanCommand redirect(ScanCommand Command);

private:
  Path shadowOf(const Path &File) const { return Root / File.relative_path(); }

  Path Root;
  std::set<Path> Mirrored;
};

} // namespace gpuopt
