#include "support/Paths.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

namespace gpuopt {
namespace fs = std::filesystem;

Path realPath(const Path &File) {
  std::error_code Failed;
  const Path Whole = fs::absolute(File, Failed);
  const Path Real = fs::weakly_canonical(Whole, Failed);
  return Failed ? Whole.lexically_normal() : Real;
}

std::optional<Path> pathWithin(const Path &Folder, const Path &File) {
  Path Inner = File.lexically_relative(Folder);
  if (Inner.empty() || *Inner.begin() == "..")
    return std::nullopt;
  return Inner;
}

std::optional<Path> nearestFolderWith(const Path &File, const Path &Name) {
  std::error_code Ignored;
  for (Path Folder = File; Folder.has_relative_path();) {
    Folder = Folder.parent_path();
    if (fs::exists(Folder / Name, Ignored))
      return Folder;
  }
  return std::nullopt;
}

bool matchesPattern(const Path &Pattern, const Path &File) {
  const std::vector<Path> Names(File.begin(), File.end());
  // Element N says whether the pattern so far matches the first N names.
  std::vector<bool> Matched(Names.size() + 1);
  Matched[0] = true;
  for (const Path &Part : Pattern.lexically_normal()) {
    if (Part.empty() || Part == ".")
      continue;
    std::vector<bool> Next(Matched.size());
    Next[0] = Part == "**" && Matched[0];
    for (size_t N = 1; N < Next.size(); ++N)
      Next[N] = Part == "**"
                    ? Matched[N] || Next[N - 1]
                    : Matched[N - 1] && (Part == Names[N - 1] ||
                                         fnmatch(Part.c_str(), Names[N - 1].c_str(), 0) == 0);
    Matched = std::move(Next);
  }
  return std::ranges::count(Matched, true) > 0;
}

} // namespace gpuopt
