/// What the files that declare subcommands share. CLI11 is slow to compile, so only they use it.
#pragma once

#include <CLI/CLI.hpp>

#include <cmath>
#include <filesystem>
#include <set>

namespace gpuopt {

inline CLI::Validator notNegative() {
  return {[](const std::string &Text) {
            char *End = nullptr;
            const double Value = std::strtod(Text.c_str(), &End);
            const bool Fits = !Text.empty() && *End == 0 && std::isfinite(Value) && Value >= 0;
            return Fits ? std::string() : "'" + Text + "' is not a number of 0 or more";
          },
          "NONNEGATIVE"};
}

/// For a file to write. Where its name has been forgotten, the first input takes its place.
inline CLI::Validator notASource() {
  return {[](const std::string &Name) {
            const std::set<std::string> Endings{".cu",  ".cuh", ".c",  ".cc", ".cpp",
                                                ".cxx", ".h",   ".hh", ".hpp"};
            return Endings.contains(std::filesystem::path(Name).extension())
                       ? Name + " is named like a source file, and would be overwritten. Give the "
                                "option a file of its own"
                       : std::string();
          },
          ""};
}

/// Makes a subcommand whose options are read into its own Arguments.
template <class Arguments>
std::pair<CLI::App &, Arguments &> subcommand(CLI::App &App, const char *Name, const char *Help,
                                              int &Status, int (*Run)(const Arguments &)) {
  const auto Read = std::make_shared<Arguments>();
  CLI::App &Command = *App.add_subcommand(Name, Help);
  Command.callback([Read, Run, &Status] { Status = Run(*Read); });
  return {Command, *Read};
}

/// The same, with the words after "--" read into Arguments::Flags.
template <class Arguments>
std::pair<CLI::App &, Arguments &> subcommandWithFlags(CLI::App &App, const char *Name,
                                                       const char *Help, int &Status,
                                                       int (*Run)(const Arguments &)) {
  const auto Read = std::make_shared<Arguments>();
  CLI::App &Command = *App.add_subcommand(Name, Help);
  // CLI11 hands what follows "--" back to the parent, which must keep it whole.
  Command.preparse_callback([&App](size_t) { App.prefix_command(); });
  Command.callback([&App, Read, Run, &Status] {
    Read->Flags = App.remaining();
    Status = Run(*Read);
  });
  return {Command, *Read};
}

/// Shortens Count by the words of the program that `run` is to start.
void addRunCommands(CLI::App &App, int &Status, int &Count, char **Words);
void addLint(CLI::App &App, int &Status);
void addEstimate(CLI::App &App, int &Status);
void addMachineCommands(CLI::App &App, int &Status);
void addRepairCommands(CLI::App &App, int &Status);
void addManualCommands(CLI::App &App);

} // namespace gpuopt
