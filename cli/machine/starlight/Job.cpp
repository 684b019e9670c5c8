#include "cli/machine/starlight/Job.h"

#include "cli/Terminal.h"
#include "cli/machine/makefile/Script.h"
#include "report/UserText.h"
#include "toolchain/Invocation.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <sstream>

namespace gpuopt::compat {
namespace {
namespace fs = std::filesystem;
using make::trimmed;

constexpr size_t MaxMebibytes = 1;
/// A file's name may have 255 bytes, and the results' names add to the kernel's.
constexpr size_t MaxKernelBytes = 230;

std::string lowered(std::string_view Text) {
  std::string Lower(Text);
  for (char &Letter : Lower)
    Letter = Letter >= 'A' && Letter <= 'Z' ? Letter - 'A' + 'a' : Letter;
  return Lower;
}

std::string shown(std::string_view Text) { return "'" + printable(abbreviate(Text, 100)) + "'"; }

std::map<std::string, std::string> entriesOf(const Path &File) {
  constexpr std::array Keys{"json_usage", "json_path", "kernel", "app", "flags"};
  std::string Text = readTextFile(File, MaxMebibytes);
  if (Text.find('\n') == std::string::npos)
    std::ranges::replace(Text, '\r', '\n');
  std::map<std::string, std::string> Entries;
  std::istringstream Lines(Text);
  unsigned Number = 0;
  for (std::string Raw; std::getline(Lines, Raw);) {
    const std::string Where = fmt::format("{}:{}", File.string(), ++Number);
    const std::string_view Line = trimmed(Raw);
    const size_t Colon = Line.find(':');
    const std::string Key = lowered(trimmed(Line.substr(0, Colon)));
    // Starlight skips the first line, whatever it holds.
    const bool IsKey = Colon != std::string_view::npos && std::ranges::count(Keys, Key) > 0;
    if (Line.empty() || Line.starts_with('#') || (Number == 1 && !IsKey))
      continue;
    if (!IsKey)
      throw Error(fmt::format("{}: {} starts with none of kernel:, app:, flags:, json_usage: and "
                              "json_path:",
                              Where, shown(Line)));
    if (!Entries.emplace(Key, trimmed(Line.substr(Colon + 1))).second)
      throw Error(fmt::format("{}: {}: is given twice. Keep one", Where, Key));
  }
  return Entries;
}

/// Starlight looks in the working folder, and a shell on PATH.
Path programFor(const std::string &Name) {
  if (const Path Here = Path(Name).has_parent_path() ? Path(Name) : Path(".") / Name;
      findProgram(Here))
    return Here;
  if (std::error_code Ignored; fs::exists(Name, Ignored))
    throw Error(fmt::format("{} is not a program that may be run", printable(Name)));
  if (const std::optional<Path> Found = findProgram(Name))
    return *Found;
  throw Error(fmt::format("the program {} does not exist. Build it, or give its path from {}",
                          printable(Name), fs::current_path().string()));
}

} // namespace

std::string bare(std::string_view Text) {
  Text = trimmed(Text);
  const bool Quoted =
      Text.size() >= 2 && Text.front() == Text.back() && (Text[0] == '"' || Text[0] == '\'');
  return std::string(Quoted ? Text.substr(1, Text.size() - 2) : Text);
}

std::optional<bool> yesOrNo(std::string_view Answer) {
  const std::string Word = lowered(bare(Answer));
  if (Word == "yes" || Word == "y")
    return true;
  return Word == "no" || Word == "n" ? std::optional(false) : std::nullopt;
}

Answers readBatch(const Path &File) {
  std::map<std::string, std::string> Entries = entriesOf(File);
  const auto Required = [&](const char *Key) {
    if (bare(Entries[Key]).empty())
      throw Error(
          fmt::format("{} gives no {}. Add a line such as {}:NAME", File.string(), Key, Key));
    return bare(Entries[Key]);
  };
  const std::string &Usage = Entries["json_usage"];
  const std::optional<bool> UsesJson =
      Usage.empty() ? std::optional(!Entries["json_path"].empty()) : yesOrNo(Usage);
  if (!UsesJson)
    throw Error(fmt::format("{}: json_usage is {}. Write yes or no", File.string(), shown(Usage)));
  return {*UsesJson ? Required("json_path") : "", Required("kernel"), Required("app"),
          Entries["flags"]};
}

Ceilings readCeilings(const Path &File) {
  using Field = std::optional<double> Ceilings::*;
  static const std::map<std::string, Field> Fields{{"l1_bw", &Ceilings::L1},
                                                   {"l2_bw", &Ceilings::L2},
                                                   {"gmem_bw", &Ceilings::Dram},
                                                   {"half_peak", &Ceilings::Fp16},
                                                   {"fp_single_peak", &Ceilings::Fp32},
                                                   {"fp_double_peak", &Ceilings::Fp64},
                                                   {"int_peak", &Ceilings::Int}};
  constexpr const char *Names =
      "L1_BW, L2_BW, GMEM_BW, HALF_PEAK, FP_SINGLE_PEAK, FP_DOUBLE_PEAK and INT_PEAK";
  nlohmann::json Document;
  try {
    Document = nlohmann::json::parse(readTextFile(File, MaxMebibytes));
  } catch (const nlohmann::json::exception &Cause) {
    throw Error(fmt::format("{} is not JSON: {:.300}", File.string(), Cause.what()));
  }
  Ceilings Given;
  unsigned Known = 0;
  for (const auto &[Key, Value] : Document.items()) {
    const auto Found = Fields.find(lowered(Key));
    if (Found == Fields.end()) {
      if (Document.is_object())
        print(stderr, fmt::format("gpuopt: {}: {} is not a ceiling, and is left out\n",
                                  File.string(), shown(Key)));
      continue;
    }
    if (!Value.is_number() || !(Value.get<double>() >= 1e-3 && Value.get<double>() <= 1e9))
      throw Error(fmt::format("{}: {} must be a number from 0.001 to 1e9, in GB/s or GFLOP/s",
                              File.string(), Key));
    Given.*Found->second = Value.get<double>();
    ++Known;
  }
  if (Known == 0)
    throw Error(fmt::format("{} gives none of {}", File.string(), Names));
  return Given;
}

Job jobFor(const Answers &Said) {
  const std::string &Kernel = Said.Kernel;
  if (Kernel.empty() || Kernel == "." || Kernel == ".." || Kernel.size() > MaxKernelBytes ||
      Kernel.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    throw Error(fmt::format("the kernel's name {} cannot name a folder. Give the function's name "
                            "alone, in at most {} bytes",
                            shown(Kernel), MaxKernelBytes));
  if (Said.Program.empty())
    throw Error("no program was given");
  Job Asked{Kernel};
  try {
    Asked.Command = splitWords(Said.Flags, Quoting::Shell);
  } catch (const Error &Cause) {
    throw Error(fmt::format("in the flags {}, {}", shown(Said.Flags), Cause.what()));
  }
  Asked.Command.insert(Asked.Command.begin(), programFor(Said.Program));
  if (!Said.CeilingsFile.empty())
    Asked.Given = readCeilings(Said.CeilingsFile);
  return Asked;
}

} // namespace gpuopt::compat
