#include "cli/lint/Baseline.h"

#include "cli/lint/Names.h"
#include "support/Json.h"
#include "support/Paths.h"
#include "toolchain/Words.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace gpuopt {
using Json = nlohmann::json;

constexpr int BaselineFormat = 1;
constexpr size_t MaxMebibytes = 64;
constexpr int MaxDepth = 16;

/// As it reads after a trip through JSON, which holds only UTF-8.
static std::string storable(const std::string &Text) {
  return Json::parse(Json(Text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string codeOf(std::string_view SourceLine) {
  if (SourceLine.starts_with("\xEF\xBB\xBF"))
    SourceLine.remove_prefix(3);
  std::string Code(SourceLine.substr(0, SourceLine.find("//")));
  std::erase_if(Code, [](char Letter) { return Letter == ' ' || Letter == '\t'; });
  return storable(Code);
}

/// The file's names within the project, the best first. A checkout may have lost its .git, as in
/// an archive, so all are tried.
static Words namesOf(const Path &File, const Path &BaselineFolder) {
  Words Names;
  for (const Path &Root :
       {nearestFolderWith(File, ".git").value_or(BaselineFolder), BaselineFolder, realPath(".")})
    if (const std::optional<Path> Inner = pathWithin(Root, File))
      Names.push_back(storable(*Inner));
  Names.push_back(storable(File.lexically_relative(BaselineFolder)));
  return Names;
}

/// Without template arguments.
static std::string kernelOf(const GradedFinding &Each, const GateResult &Gate) {
  const std::string &Name = Gate.Checked.Kernels[Each.Kernel].Name;
  return storable(Name.substr(0, Name.find('<')));
}

void addFingerprints(GateResult &Gate) {
  const Path Here = realPath(".");
  std::map<std::string, unsigned> Seen;
  for (GradedFinding &Each : Gate.Findings) {
    const Finding &Found = Each.Found;
    const std::string Hash = hashOf(fmt::format(
        "{}\n{}\n{}", Found.Rule, namesOf(Found.Where.File, Here)[0], codeOf(Found.SourceLine)));
    Each.Fingerprint = fmt::format("{}:{}", Hash, ++Seen[Hash]);
  }
}

void writeBaseline(const Path &File, const GateResult &Gate) {
  const Path Folder = realPath(File).parent_path();
  // Sorted, and one to a line, so that the file merges well.
  std::multiset<std::string> Lines;
  for (const GradedFinding &Each : Gate.Findings)
    Lines.insert(nlohmann::ordered_json{{"file", namesOf(Each.Found.Where.File, Folder)[0]},
                                        {"kernel", kernelOf(Each, Gate)},
                                        {"rule", Each.Found.Rule},
                                        {"code", codeOf(Each.Found.SourceLine)}}
                     .dump());
  std::string List;
  for (const std::string &Line : Lines)
    List += (List.empty() ? "\n  " : ",\n  ") + Line;
  writeFile(File, fmt::format("{{\"version\": {}, \"findings\": [{}\n]}}\n", BaselineFormat, List));
}

static void requireKeys(const Json &Object, const Words &Keys) {
  if (!Object.is_object())
    throw Error(fmt::format("expected an object with \"{}\"", Keys.front()));
  for (const auto &Item : Object.items())
    requireKnown("key", Item.key(), Keys);
  for (const std::string &Name : Keys)
    if (!Object.contains(Name))
      throw Error(fmt::format("\"{}\" is missing", Name));
}

static Json parseBaseline(const std::string &Text) {
  expectShallow(Text, MaxDepth);
  Json Root = Json::parse(Text);
  if (Root.contains("version") && Root["version"] != BaselineFormat)
    throw Error(fmt::format("its version is {}, and this gpuopt reads version {}",
                            Root["version"].dump(), BaselineFormat));
  requireKeys(Root, {"version", "findings"});
  if (!Root["findings"].is_array())
    throw Error("\"findings\" must be an array");
  return Root;
}

AcceptedFindings::AcceptedFindings(const Path &File) : Folder(realPath(File).parent_path()) {
  try {
    const Json Root = parseBaseline(readTextFile(File, MaxMebibytes));
    const Words Rules = gateRuleNames();
    for (const Json &Entry : Root["findings"]) {
      requireKeys(Entry, {"file", "kernel", "rule", "code"});
      const Key Accepted{Entry["rule"], Entry["file"], Entry["code"]};
      requireKnown("rule", Accepted.Rule, Rules);
      Entries.emplace(Accepted, Entry["kernel"]);
    }
  } catch (const std::exception &Cause) {
    throw Error(
        fmt::format("the baseline {} cannot be used: {:.300}\nMake one with --write-baseline.",
                    File.string(), Cause.what()));
  }
}

void AcceptedFindings::removeFrom(GateResult &Gate) const {
  std::multimap<Key, std::string> Unused = Entries;
  const auto Accepts = [&](const GradedFinding &Each, bool InSameKernel) {
    const std::string Kernel = kernelOf(Each, Gate);
    for (const std::string &Name : namesOf(Each.Found.Where.File, Folder)) {
      const auto [First, Last] =
          Unused.equal_range({Each.Found.Rule, Name, codeOf(Each.Found.SourceLine)});
      const auto Match = std::find_if(
          First, Last, [&](const auto &Entry) { return !InSameKernel || Entry.second == Kernel; });
      if (Match != Last) {
        Unused.erase(Match);
        return true;
      }
    }
    return false;
  };
  // The kernel only tells equal lines apart: renaming it makes no finding new.
  for (const bool InSameKernel : {true, false})
    Gate.InBaseline += std::erase_if(
        Gate.Findings, [&](const GradedFinding &Each) { return Accepts(Each, InSameKernel); });
}

} // namespace gpuopt
