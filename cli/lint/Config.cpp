#include "cli/lint/Config.h"

#include "cli/lint/Budgets.h"
#include "cli/lint/Names.h"
#include "report/UserText.h"
#include "support/Paths.h"
#include "toolchain/Words.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

namespace gpuopt {
namespace {

constexpr int64_t ConfigFormat = 1;
constexpr size_t MaxMebibytes = 1;
/// toml++ limits the nesting of values to 256, but not that of dotted keys.
constexpr ptrdiff_t MaxDotsInLine = 2000;
constexpr const char *ConfigName = "gpuopt.toml";

/// Turns the tree of one file into sections. Line follows it, for the sake of errors.
struct Reader {
  std::vector<Config::Section> Sections;
  unsigned Line = 1;

  void expect(bool Holds, const toml::node &Node, std::string_view What) {
    Line = Node.source().begin.line;
    if (!Holds)
      throw Error(fmt::format("expected {}", What));
  }

  const toml::table &tableOf(const toml::node &Node, std::string_view Kind, const Words &Keys) {
    expect(Node.is_table(), Node, "a table");
    for (const auto &[Key, Value] : *Node.as_table()) {
      Line = Key.source().begin.line;
      requireKnown(Kind, Key.str(), Keys);
    }
    return *Node.as_table();
  }

  Words patternsOf(const toml::node &Node) {
    constexpr std::string_view Wanted = R"(a list of patterns, such as ["vendor", "tests/*.cu"])";
    expect(Node.is_array(), Node, Wanted);
    Words Patterns;
    for (const toml::node &Item : *Node.as_array()) {
      std::string Pattern = Item.value_or(std::string());
      expect(!Pattern.empty(), Item, Wanted);
      // As in .gitignore: a bare name matches in any folder, and a leading slash at the top only.
      if (Pattern.find('/') >= Pattern.size() - 1 && Pattern != ".")
        Pattern.insert(0, "**/");
      Patterns.push_back(Path(Pattern).relative_path());
    }
    return Patterns;
  }

  std::optional<Severity> severityOf(const toml::node &Node) {
    const Words Names{"off", "warning", "error", "default"};
    expect(Node.is_string(), Node, R"("error", "warning", "off" or "default")");
    const std::string &Name = Node.as_string()->get();
    requireKnown("severity", Name, Names);
    if (Name == "default")
      return std::nullopt;
    return static_cast<Severity>(std::ranges::find(Names, Name) - Names.begin());
  }

  Policy changesIn(const toml::table &Table) {
    Policy Changes;
    if (const toml::node *Rules = Table.get("rules")) {
      Words Names = gateRuleNames();
      Names.emplace_back("all");
      for (const auto &[Rule, Level] : tableOf(*Rules, "rule", Names))
        Changes.Levels[std::string(Rule.str())] = severityOf(Level);
    }
    if (const toml::node *Budgets = Table.get("budgets")) {
      Words Keys;
      std::ranges::transform(BudgetKinds, std::back_inserter(Keys), &BudgetKind::Key);
      for (const auto &[Key, Limit] : tableOf(*Budgets, "budget", Keys)) {
        const int64_t Number = Limit.value_exact<int64_t>().value_or(-1);
        expect(0 <= Number && Number <= INT32_MAX, Limit, "a whole number, zero or more");
        Changes.Budgets[std::string(Key.str())] = Number;
      }
    }
    return Changes;
  }

  void read(const toml::table &Root) {
    // Before the keys: a newer format may have others.
    if (const toml::node *Version = Root.get("version"))
      expect(Version->value_exact<int64_t>() == ConfigFormat, *Version,
             fmt::format("version = {}. A later format needs a later gpuopt", ConfigFormat));
    tableOf(Root, "key", {"version", "exclude", "rules", "budgets", "override"});
    Sections.push_back({{"**"}, changesIn(Root)});
    if (const toml::node *Excluded = Root.get("exclude"))
      Sections.push_back({patternsOf(*Excluded), {.Excluded = true}});
    const toml::node *Overrides = Root.get("override");
    if (!Overrides)
      return;
    expect(Overrides->is_array(), *Overrides, "[[override]], with two brackets");
    for (const toml::node &Each : *Overrides->as_array()) {
      const toml::table &Table = tableOf(Each, "key", {"paths", "rules", "budgets"});
      expect(Table.contains("paths"), Each, "paths in this override");
      Sections.push_back({patternsOf(*Table.get("paths")), changesIn(Table)});
    }
  }
};

} // namespace

Severity Policy::severityOf(const Finding &Found) const {
  if (Excluded)
    return Severity::Off;
  const Severity Usual = Found.Certain ? Severity::Error : Severity::Warning;
  const auto Set = Levels.find(Levels.contains(Found.Rule) ? Found.Rule : "all");
  return Set == Levels.end() ? Usual : Set->second.value_or(Usual);
}

Config::Config(std::string_view Text, const std::string &Origin) {
  for (const std::string_view Line : linesOf(Text))
    if (std::ranges::count(Line, '.') > MaxDotsInLine)
      throw Error(fmt::format("{}: a line may have at most {} dots", Origin, MaxDotsInLine));
  Reader Tree;
  try {
    Tree.read(toml::parse(Text));
  } catch (const toml::parse_error &Cause) {
    throw Error(fmt::format("{}:{}: {}", Origin, Cause.source().begin.line, Cause.description()));
  } catch (const Error &Cause) {
    throw Error(fmt::format("{}:{}: {}", Origin, Tree.Line, Cause.what()));
  }
  Sections = std::move(Tree.Sections);
}

Policy Config::policyFor(const Path &File) const {
  Policy Result;
  for (const auto &[Paths, Changes] : Sections) {
    if (std::ranges::none_of(Paths, [&](const auto &Each) { return matchesPattern(Each, File); }))
      continue;
    Result.Excluded |= Changes.Excluded;
    if (Changes.Levels.contains("all"))
      Result.Levels.clear();
    for (const auto &[Rule, Level] : Changes.Levels)
      Result.Levels[Rule] = Level;
    for (const auto &[Key, Limit] : Changes.Budgets)
      Result.Budgets[Key] = Limit;
  }
  return Result;
}

Configs::Configs(const std::optional<Path> &File) {
  if (File)
    load(Chosen.emplace(realPath(*File)));
}

const Config &Configs::load(const Path &File) {
  if (const auto Known = Loaded.find(File); Known != Loaded.end())
    return Known->second;
  return Loaded.try_emplace(File, readTextFile(File, MaxMebibytes), File.string()).first->second;
}

std::optional<Path> Configs::fileFor(const Path &Source) const {
  if (Chosen)
    return Chosen;
  // A file outside the project, such as a generated one, follows the working folder's config.
  for (const Path &Start : {Source, realPath(ConfigName)})
    if (const std::optional<Path> Folder = nearestFolderWith(Start, ConfigName))
      return *Folder / ConfigName;
  return std::nullopt;
}

Policy Configs::policyFor(const Path &Source) {
  const std::optional<Path> File = fileFor(Source);
  return File ? load(*File).policyFor(Source.lexically_relative(File->parent_path())) : Policy();
}

} // namespace gpuopt
