#include "clang_plugin/tool/Repairs.h"

#include "support/Files.h"

#include <optional>
#include <set>

namespace gpuopt {

/// An offset, and what to put before it.
using Insertion = std::pair<size_t, std::string_view>;

static std::optional<Insertion> insertionFor(const Refusal &Refused, std::string_view Text) {
  const auto Before = [&](std::string_view Sought, std::string_view Added) {
    const size_t Start = Text.rfind(Sought, Refused.Offset);
    return Start == std::string_view::npos ? std::nullopt : std::optional(Insertion(Start, Added));
  };
  if (Refused.What == Refusal::SharedConstructor)
    return Before("__shared__", "extern ");
  if (Refused.What == Refusal::LonePercent)
    return Before("%", "%");
  // An operand reads "r"(value) or "=r"(value).
  const std::string_view Next = Text.substr(std::min(Refused.Offset, Text.size()), 6);
  if (Next.starts_with('"') && Next.find("\"(", 1) != std::string_view::npos)
    return Insertion(Refused.Offset, ",");
  return std::nullopt;
}

static std::string realNameOf(const std::string &File) {
  return std::filesystem::weakly_canonical(File);
}

RepairedFiles::RepairedFiles(const std::map<std::string, std::string> &Drafts) {
  for (const auto &[File, Draft] : Drafts)
    Texts[realNameOf(File)] = readFile(Draft);
}

/// Where each line starts, and where the last ends.
static std::vector<size_t> lineStartsOf(std::string_view Text) {
  std::vector<size_t> Starts{0};
  while (Starts.back() < Text.size())
    Starts.push_back(std::min(Text.find('\n', Starts.back()), Text.size() - 1) + 1);
  return Starts;
}

static void moveFixIts(const std::string &File, std::string_view Repaired, std::string_view Real,
                       std::vector<FixIt> &All) {
  const std::vector<size_t> From = lineStartsOf(Repaired);
  const std::vector<size_t> To = lineStartsOf(Real);
  for (FixIt &Change : All)
    for (Replacement &Each : Change.Replacements) {
      if (Each.Start.File != File)
        continue;
      const size_t First = Each.Start.Line - 1;
      if (Each.EndLine >= std::min(From.size(), To.size()) ||
          From[Each.EndLine] - From[First] != To[Each.EndLine] - To[First])
        Change.Obstacle = "Clang can read its line only with a change";
      else
        Each.Offset -= From[First] - To[First];
    }
}

void RepairedFiles::translateFixIts(UnitHeader &Header) const {
  for (auto &[File, Hash] : Header.FileHashes)
    if (const auto Repaired = Texts.find(realNameOf(File)); Repaired != Texts.end()) {
      const std::string Real = readFile(File);
      Hash = hashOf(Real);
      moveFixIts(File, Repaired->second, Real, Header.FixIts);
    }
}

void RepairedFiles::translate(Proposal &Edit) const {
  for (Replacement &Each : Edit.Replacements) {
    const auto Real = Unrepaired.find(realNameOf(Each.Start.File));
    if (Real == Unrepaired.end())
      continue;
    const std::vector<size_t> From = lineStartsOf(Texts.at(Real->first));
    const std::vector<size_t> To = lineStartsOf(Real->second);
    const size_t First = Each.Start.Line - 1;
    const size_t End = Each.EndLine - (Each.EndColumn == 1);
    if (End >= std::min(From.size(), To.size()) || From[End] - From[First] != To[End] - To[First]) {
      Edit = {Edit.Transform, Edit.Parameters, Edit.Leads,
              "Clang can read one of its lines only with a change"};
      return;
    }
    Each.Offset -= From[First] - To[First];
    Edit.FileHashes[Each.Start.File] = hashOf(Real->second);
  }
}

bool RepairedFiles::repair(const std::vector<Refusal> &Refusals) {
  std::map<std::string, std::set<Insertion, std::greater<>>> Planned;
  for (const Refusal &Each : Refusals) {
    const std::string File = realNameOf(Each.File);
    if (!Texts.contains(File))
      Texts[File] = readFile(File);
    if (const std::optional<Insertion> Repair = insertionFor(Each, Texts[File]))
      Planned[File].insert(*Repair);
    HasExternShared |= Each.What == Refusal::SharedConstructor;
  }
  for (const auto &[File, LastFirst] : Planned) {
    Unrepaired.try_emplace(File, Texts[File]);
    for (const auto &[Offset, Added] : LastFirst)
      Texts[File].insert(Offset, Added);
  }
  return !Planned.empty();
}

} // namespace gpuopt
