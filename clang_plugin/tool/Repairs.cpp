#include "clang_plugin/tool/Repairs.h"

#include "support/Files.h"

#include <algorithm>
#include <ranges>

namespace gpuopt {

static std::string realNameOf(const std::string &File) {
  return std::filesystem::weakly_canonical(File);
}

RepairedFiles::RepairedFiles(const std::map<std::string, std::string> &Drafts,
                             const EditedTexts &Edited) {
  for (const auto &[File, Draft] : Drafts)
    Texts[realNameOf(File)] = readFile(Draft);
  for (const auto &[File, Text] : Edited)
    Texts[realNameOf(File)] = Text;
}

std::string RepairedFiles::originalOf(const std::string &File) const {
  for (const auto *Known : {&Unrepaired, &Texts})
    if (const auto Found = Known->find(realNameOf(File)); Found != Known->end())
      return Found->second;
  return readFile(File);
}

/// Where each line starts, and where the last ends.
static std::vector<size_t> lineStartsOf(std::string_view Text) {
  std::vector<size_t> Starts{0};
  while (Starts.back() < Text.size())
    Starts.push_back(std::min(Text.find('\n', Starts.back()), Text.size() - 1) + 1);
  return Starts;
}

static std::string withoutBlanks(std::string_view Text) {
  std::string Dense(Text);
  std::erase_if(Dense, [](char Letter) { return Letter == ' ' || Letter == '\t'; });
  return Dense;
}

/// Moves a replacement from the repaired text to the real one. False if a repair did more to one of
/// its lines than to move blanks.
static bool moveToReal(Replacement &Change, std::string_view Repaired, std::string_view Real) {
  const std::vector<size_t> From = lineStartsOf(Repaired);
  const std::vector<size_t> To = lineStartsOf(Real);
  const size_t First = Change.Start.Line - 1;
  const size_t End = std::max<size_t>(Change.EndLine - (Change.EndColumn == 1), First);
  if (End >= std::min(From.size(), To.size()))
    return false;
  const std::string_view Read = Repaired.substr(From[First], From[End] - From[First]);
  const std::string_view Written = Real.substr(To[First], To[End] - To[First]);
  if (Read.size() != Written.size() || withoutBlanks(Read) != withoutBlanks(Written))
    return false;
  Change.Offset -= From[First] - To[First];
  return true;
}

void RepairedFiles::restoreHashes(UnitHeader &Header) const {
  for (auto &[File, Hash] : Header.FileHashes)
    if (Texts.contains(realNameOf(File)))
      Hash = hashOf(readFile(File));
}

void RepairedFiles::translate(Proposal &Edit) const {
  for (Replacement &Each : Edit.Replacements) {
    const auto Real = Unrepaired.find(realNameOf(Each.Start.File));
    if (Real == Unrepaired.end())
      continue;
    if (!moveToReal(Each, Texts.at(Real->first), Real->second)) {
      Edit = {Edit.Transform, Edit.Parameters, Edit.Leads,
              "Clang can read one of its lines only with a change"};
      return;
    }
    Edit.FileHashes[Each.Start.File] = hashOf(Real->second);
  }
}

bool RepairedFiles::repair(std::vector<Repair> Repairs) {
  std::ranges::stable_sort(Repairs, {}, &Repair::Offset);
  std::map<std::string, std::vector<Repair>> ByFile;
  for (Repair &Each : Repairs) {
    std::vector<Repair> &Chosen = ByFile[realNameOf(Each.File)];
    if (Chosen.empty() ||
        Each.Offset >= Chosen.back().Offset + std::max<size_t>(Chosen.back().Length, 1))
      Chosen.push_back(std::move(Each));
  }
  for (const auto &[File, Chosen] : ByFile) {
    if (!Texts.contains(File))
      Texts[File] = readFile(File);
    Unrepaired.try_emplace(File, Texts[File]);
    for (const auto &Each : std::views::reverse(Chosen))
      Texts[File].replace(Each.Offset, Each.Length, Each.Text);
  }
  return !ByFile.empty();
}

} // namespace gpuopt
