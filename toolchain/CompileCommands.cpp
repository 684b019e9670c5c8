#include "toolchain/CompileCommands.h"

#include "model/Basics.h"
#include "toolchain/Words.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace gpuopt {
namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int MaxDepth = 16;
constexpr std::string_view Remedy =
    "Make one with `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, with "
    "Meson, or with `make NVCC=\"gpuopt cc nvcc\"`";

static std::string textOf(const Json &Value, std::string_view Name) {
  if (!Value.is_string() || Value.get_ref<const std::string &>().find('\0') != std::string::npos)
    throw Error(fmt::format("\"{}\" must hold text", Name));
  return Value.get<std::string>();
}

static std::string requiredText(const Json &Entry, const char *Name) {
  std::string Text = Entry.contains(Name) ? textOf(Entry[Name], Name) : "";
  if (Text.empty())
    throw Error(fmt::format("it has no \"{}\"", Name));
  return Text;
}

static Words argumentsOf(const Json &Entry) {
  if (!Entry.contains("arguments"))
    return splitWords(requiredText(Entry, "command"), Quoting::Shell);
  if (!Entry["arguments"].is_array())
    throw Error("\"arguments\" must be an array");
  Words Arguments;
  for (const Json &Argument : Entry["arguments"])
    Arguments.push_back(textOf(Argument, "arguments"));
  return Arguments;
}

static CompileCommand commandOf(const Json &Entry, const Path &DatabaseFolder) {
  const Path Directory = absoluteIn(DatabaseFolder, requiredText(Entry, "directory"));
  CompileCommand Command{Directory, absoluteIn(Directory, requiredText(Entry, "file")),
                         argumentsOf(Entry)};
  if (Command.Arguments.empty())
    throw Error("its command is empty");
  return Command;
}

std::vector<CompileCommand> parseCompileCommands(std::string_view Text, const Path &File) {
  using Event = Json::parse_event_t;
  if (Text.find_first_not_of(" \t\r\n") == std::string_view::npos)
    return {};
  const Path Folder = fs::absolute(File).parent_path();
  std::vector<CompileCommand> Commands;
  // Each entry is dropped from the tree once it is read, so a large database is never held twice.
  const auto Take = [&](int Depth, Event Step, const Json &Value) {
    if (Depth > MaxDepth)
      throw Error(fmt::format("it is nested more than {} deep", MaxDepth));
    if (Depth == 0 && Step != Event::array_start && Step != Event::array_end)
      throw Error("a compilation database is an array of entries");
    if (Depth != 1 || Step == Event::object_start)
      return true;
    if (Step != Event::object_end)
      throw Error("it is not an object");
    Commands.push_back(commandOf(Value, Folder));
    return false;
  };
  try {
    std::ignore = Json::parse(Text, Take);
  } catch (const std::exception &Cause) {
    // The parser quotes its last token, which can be the rest of the file.
    throw Error(fmt::format("{} is damaged at entry {}: {:.300}", File.string(),
                            Commands.size() + 1, Cause.what()));
  }
  return Commands;
}

std::vector<CompileCommand> readCompileCommands(const Path &BuildFolderOrFile) {
  std::error_code Failure;
  const Path File = fs::is_directory(BuildFolderOrFile, Failure)
                        ? BuildFolderOrFile / "compile_commands.json"
                        : BuildFolderOrFile;
  if (fs::status(File, Failure).type() == fs::file_type::not_found)
    throw Error(fmt::format("there is no compilation database at {}. {}", File.string(), Remedy));

  std::vector<CompileCommand> Commands =
      parseCompileCommands(readTextFile(File, MaxDatabaseMebibytes), File);
  if (Commands.empty())
    throw Error(fmt::format("{} is empty. {} after `make clean`", File.string(), Remedy));
  return Commands;
}

} // namespace gpuopt
