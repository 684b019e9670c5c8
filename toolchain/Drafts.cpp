#include "toolchain/Drafts.h"

#include "support/Paths.h"
#include "toolchain/Patch.h"

namespace gpuopt {

static std::string textIn(const Drafts &Texts, const Path &File) {
  const auto Found = Texts.find(File);
  return Found == Texts.end() ? readFile(File) : Found->second;
}

Drafts withEdit(Drafts Base, const std::vector<Replacement> &Changes,
                const std::map<std::string, std::string> &FileHashes) {
  std::map<std::string, std::vector<Replacement>> ByFile;
  for (const Replacement &Each : Changes)
    ByFile[Each.Start.File].push_back(Each);
  for (const auto &[Name, Own] : ByFile) {
    const Path File = realPath(Name);
    const std::string Before = textIn(Base, File);
    if (const auto Hash = FileHashes.find(Name);
        Hash == FileHashes.end() || Hash->second != hashOf(Before))
      throw Error(File.string() + " has changed since it was compiled");
    Base[File] = withReplacements(Before, Own);
  }
  return Base;
}

std::string fingerprintOf(const Drafts &Texts) {
  std::string All;
  for (const auto &[File, Text] : Texts)
    All += '\n' + File.string() + hashOf(Text);
  return All;
}

SourceEdit editTo(const Drafts &Texts) {
  SourceEdit Edit;
  for (const auto &[File, After] : Texts)
    if (const std::string Before = readFile(File); Before != After) {
      Edit.FileHashes[File] = hashOf(Before);
      std::ranges::move(replacementsBetween(File, Before, After),
                        std::back_inserter(Edit.Replacements));
    }
  addDiff(Edit);
  return Edit;
}

std::string diffBetween(const Drafts &Before, const Drafts &After) {
  std::vector<ChangedFile> Changes;
  for (const auto &[File, Text] : After)
    if (std::string Old = textIn(Before, File); Old != Text)
      Changes.push_back({File, std::move(Old), Text});
  return unifiedDiff(Changes, folderFor(Changes), 1);
}

std::string riskOf(FixClass Class, const std::string &Assumes) {
  constexpr std::array Risks{"", "it changes the rounding", "it makes the results less exact"};
  const std::string Risk = Risks.at(static_cast<size_t>(Class));
  return Assumes.empty() ? Risk : Risk + (Risk.empty() ? "" : "; ") + "it assumes that " + Assumes;
}

SourceEdit editOf(const Proposal &Made, const std::string &Source) {
  SourceEdit Edit{.Replacements = Made.Replacements,
                  .FileHashes = Made.FileHashes,
                  .Risk = riskOf(Made.Class, Made.Assumes),
                  .Source = Source,
                  .Class = Made.Class};
  if (Made.Relaunch)
    Edit.LaunchChanges = {{*Made.Relaunch}};
  addDiff(Edit);
  return Edit;
}

} // namespace gpuopt
