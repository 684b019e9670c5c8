/// Declares `manual` and `completion`, which describe all the other subcommands.
#include "cli/CommandLine.h"
#include "cli/Terminal.h"
#include "cli/manual/Manual.h"

namespace gpuopt {
namespace {

/// CLI11 describes a value as its type and then its checks, as in "TEXT:{text,json}".
void describeValue(const CLI::Option &Source, manual::Option &Into) {
  const std::string Whole = Source.get_type_name();
  const std::string Type = Whole.substr(0, Whole.find(':'));
  Into.Value = Source.nonpositional() ? Type : Source.get_single_name();
  std::ranges::transform(Into.Value, Into.Value.begin(), toupper);
  if (const size_t Open = Whole.find(":{"); Open != std::string::npos) {
    std::istringstream List(Whole.substr(Open + 2, Whole.find('}', Open) - Open - 2));
    for (std::string Choice; std::getline(List, Choice, ',');)
      Into.Choices.push_back(Choice);
  }
  if (std::set<std::string>{"BUILD", "DIR", "FOLDER", "FOLDERS"}.contains(Into.Value))
    Into.Completes = manual::Offer::Folders;
  else if (Type == "TEXT" || Type.starts_with("FILE") || Type == "PATH")
    Into.Completes = manual::Offer::Files;
  Into.Default = Source.get_default_str();
  Into.Repeats = Source.get_items_expected_max() > 1;
}

manual::Command describe(const CLI::App &App) {
  manual::Command Command{App.get_name(), App.get_description(), App.get_footer()};
  for (const CLI::Option *Source : App.get_options()) {
    if (Source->get_group().empty()) // Hidden from --help too.
      continue;
    manual::Option Each{.Help = Source->get_description(),
                        .Variable = Source->get_envname(),
                        .Required = Source->get_required()};
    for (const std::string &Name : Source->get_snames())
      Each.Names.push_back("-" + Name);
    for (const std::string &Name : Source->get_lnames())
      Each.Names.push_back("--" + Name);
    if (Source->get_items_expected_max() > 0)
      describeValue(*Source, Each);
    (Each.Names.empty() ? Command.Positionals : Command.Options).push_back(std::move(Each));
  }
  for (const CLI::App *Inner : App.get_subcommands({}))
    if (!Inner->get_group().empty())
      Command.Subcommands.push_back(describe(*Inner));
  return Command;
}

} // namespace

void addManualCommands(CLI::App &App) {
  App.add_subcommand("manual", "Print the man page")->callback([&App] {
    print(stdout, manual::manPage(describe(App)));
  });
  static const std::map<std::string, std::string (*)(const manual::Command &)> Writers{
      {"bash", manual::bashCompletion},
      {"fish", manual::fishCompletion},
      {"zsh", manual::zshCompletion}};
  const auto Shell = std::make_shared<std::string>();
  App.add_subcommand("completion", "Print the script with which a shell completes gpuopt's words")
      ->callback([&App, Shell] { print(stdout, Writers.at(*Shell)(describe(App))); })
      ->add_option("shell", *Shell, "The shell to write it for")
      ->required()
      ->check(CLI::IsMember({"bash", "fish", "zsh"}));
}

} // namespace gpuopt
