#include "cli/manual/Manual.h"
#include "support/Subprocess.h"

#include <fmt/format.h>

namespace gpuopt::manual {

static std::string joined(const std::vector<std::string> &Words, std::string_view Between = " ") {
  return fmt::to_string(fmt::join(Words, Between));
}

static std::string escaped(std::string_view Text, std::string_view Special) {
  std::string Out;
  for (const char Letter : Text) {
    if (Special.find(Letter) != std::string_view::npos)
      Out += '\\';
    Out += Letter == '\n' ? ' ' : Letter;
  }
  return Out;
}

static std::string bashAction(const Option &Each) {
  if (!Each.Choices.empty())
    return "_gpuopt_offer -W " + shellWord(joined(Each.Choices));
  return Each.Completes == Offer::Files     ? "_gpuopt_offer -f"
         : Each.Completes == Offer::Folders ? "_gpuopt_offer -d"
                                            : ":";
}

/// Cases for the word "COMMAND,PREVIOUS,CURRENT".
static std::string bashCases(const Command &Each) {
  std::string Out;
  std::vector<std::string> All;
  for (const Option &Named : Each.Options)
    for (const std::string &Name : Named.Names) {
      All.push_back(Name);
      if (!Named.Value.empty())
        Out += fmt::format("    {},{},*) {} ;;\n", Each.Name, Name, bashAction(Named));
    }
  Out += fmt::format("    {},*,-*) _gpuopt_offer -W {} ;;\n", Each.Name, shellWord(joined(All)));
  if (!Each.Positionals.empty())
    Out += fmt::format("    {},*) {} ;;\n", Each.Name, bashAction(Each.Positionals.back()));
  return Out;
}

std::string bashCompletion(const Command &Program) {
  std::vector<std::string> First;
  std::string Cases;
  for (const Command &Each : Program.Subcommands) {
    First.push_back(Each.Name);
    Cases += bashCases(Each);
  }
  for (const Option &Each : Program.Options)
    First.push_back(Each.Names.back());
  return fmt::format(R"(_gpuopt_offer() {{
    [[ $1 == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}}

_gpuopt() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
    COMPREPLY=()
    # Bash makes three words of --name=value.
    [[ $current == = ]] && current=
    [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
    if ((COMP_CWORD == 1)); then
        _gpuopt_offer -W {}
        return
    fi
    if [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *" -- "* ]]; then
        _gpuopt_offer -f
        return
    fi
    case ${{COMP_WORDS[1]}},$previous,$current in
{}    esac
}}

complete -F _gpuopt gpuopt
)",
                     shellWord(joined(First)), Cases);
}

static std::string zshValue(const Option &Each) {
  const std::string Action = !Each.Choices.empty()              ? "(" + joined(Each.Choices) + ")"
                             : Each.Completes == Offer::Files   ? "_files"
                             : Each.Completes == Offer::Folders ? "_files -/"
                                                                : " ";
  return ":" + escaped(Each.Value, ":") + ":" + Action;
}

static std::string zshOptions(const Command &Each) {
  std::string Out;
  for (const Option &Named : Each.Options)
    for (const std::string &Name : Named.Names) {
      const bool Takes = !Named.Value.empty();
      Out += " \\\n        " +
             shellWord(fmt::format("{}{}{}[{}]{}", Named.Repeats ? "*" : "", Name,
                                   !Takes ? "" : (Name.starts_with("--") ? "=" : "+"),
                                   escaped(Named.Help, "\\[]:"), Takes ? zshValue(Named) : ""));
    }
  for (const Option &Argument : Each.Positionals)
    Out += " \\\n        " + shellWord((Argument.Repeats ? "*" : "") + zshValue(Argument));
  return Out;
}

std::string zshCompletion(const Command &Program) {
  std::string Commands, Cases;
  for (const Command &Each : Program.Subcommands) {
    Commands += "\n        " + shellWord(Each.Name + ":" + Each.Help);
    Cases += fmt::format("    {}) _arguments -S{} ;;\n", Each.Name, zshOptions(Each));
  }
  return fmt::format(R"(#compdef gpuopt

_gpuopt() {{
    local context state state_descr line
    local -A opt_args
    local -a subcommands=({})
    _arguments{} ': :->first' '*:: :->rest' && return
    if [[ $state == first ]]; then
        _describe command subcommands
        return
    fi
    case $words[1] in
{}    esac
}}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _gpuopt "$@"
else
    compdef _gpuopt gpuopt
fi
)",
                     Commands, zshOptions(Program), Cases);
}

static std::string fishWord(std::string_view Text) { return "'" + escaped(Text, "\\'") + "'"; }

static std::string fishLine(const std::string &Condition, const Option &Each) {
  std::string Out = "complete -c gpuopt -n " + fishWord(Condition);
  for (const std::string &Name : Each.Names)
    Out += Name.starts_with("--") ? " -l " + Name.substr(2) : " -s " + Name.substr(1);
  if (!Each.Names.empty())
    Out += " -d " + fishWord(Each.Help) + (Each.Value.empty() ? "" : " -r");
  if (!Each.Choices.empty())
    return Out + " -f -a " + fishWord(joined(Each.Choices)) + "\n";
  return Out + (Each.Completes == Offer::Files     ? " -F\n"
                : Each.Completes == Offer::Folders ? " -f -a '(__fish_complete_directories)'\n"
                                                   : " -f\n");
}

std::string fishCompletion(const Command &Program) {
  std::string Out = R"(function __gpuopt_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end

complete -c gpuopt -f
)";
  for (const Option &Each : Program.Options)
    Out += fishLine("__gpuopt_in", Each);
  for (const Command &Each : Program.Subcommands) {
    Out += fmt::format("complete -c gpuopt -n __gpuopt_in -a {} -d {}\n", Each.Name,
                       fishWord(Each.Help));
    for (const auto *List : {&Each.Options, &Each.Positionals})
      for (const Option &Argument : *List)
        Out += fishLine("__gpuopt_in " + Each.Name, Argument);
  }
  return Out;
}

} // namespace gpuopt::manual
