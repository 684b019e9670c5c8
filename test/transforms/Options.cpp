#include "test/transforms/Options.h"

#include "support/Json.h"
#include "support/Paths.h"
#include "toolchain/Words.h"

#include <algorithm>

namespace gpuopt::test {

static std::pair<std::string, std::string> splitAt(const std::string &Text, char Mark) {
  const size_t At = Text.find(Mark);
  return {Text.substr(0, At), At == std::string::npos ? "" : Text.substr(At + 1)};
}

static Size sizeOf(const std::string &Text) {
  const auto [N, M] = splitAt(Text, 'x');
  return {std::stoi(N), M.empty() ? 1 : std::stoi(M)};
}

static Lead leadOf(const std::string &Text) {
  const auto [Name, Rest] = splitAt(Text, ':');
  const auto Names = namesOf(Fault{});
  const auto *Found = std::ranges::find(Names, Name);
  if (Found == Names.end())
    throw Error("there is no fault " + Name);
  Lead Made{.Kind = static_cast<Fault>(Found - Names.begin())};
  for (const std::string &Part : splitList(Rest)) {
    if (const auto [Key, Value] = splitAt(Part, '='); !Value.empty())
      Made.Figures[Key] = std::stoll(Value);
    else if (!Key.empty())
      Made.Places.push_back({.Line = static_cast<unsigned>(std::stoul(Key))});
  }
  return Made;
}

static void setOption(Options &Into, const std::string &Name, const std::string &Value) {
  if (Name == "-t") {
    Into.Transform = Value;
  } else if (Name == "--then") {
    Into.Then.push_back(Value);
  } else if (Name == "-k") {
    Into.Kernels.push_back(Value);
  } else if (Name == "-p") {
    Into.Parameters = Value;
  } else if (Name == "--lead") {
    Into.Leads.push_back(leadOf(Value));
  } else if (Name == "--param") {
    Into.Constants[splitAt(Value, '=').first] = splitList(splitAt(Value, '=').second);
  } else if (Name == "--seen") {
    Into.Seen = fromJson<TransformRequest>("{\"seen\":" + readFile(Value) + "}", Value).Seen;
  } else if (Name == "--bound") {
    Into.Bound = Value;
  } else if (Name == "--other") {
    Into.Others.push_back(realPath(Value));
  } else if (Name == "--write") {
    Into.Write = realPath(Value);
  } else if (Name == "--against") {
    Into.Against = realPath(Value);
  } else if (Name == "--observe") {
    Into.ObservedSize = sizeOf(Value);
  } else if (Name == "--sizes") {
    Into.Sizes.clear();
    std::ranges::transform(splitList(Value), std::back_inserter(Into.Sizes), sizeOf);
  } else {
    throw Error("there is no option " + Name);
  }
}

Options readOptions(const std::vector<std::string> &Words) {
  Options Read;
  auto Word = Words.begin();
  for (; Word != Words.end() && *Word != "--"; ++Word) {
    if (*Word == "--run")
      Read.Runs = Read.IsLight = true;
    else if (*Word == "--light")
      Read.IsLight = true;
    else if (*Word == "--unseen")
      Read.IsUnseen = true;
    else if (*Word == "--no-diff")
      Read.ShowsDiffs = false;
    else if (!Word->starts_with('-'))
      Read.File = realPath(*Word);
    else if (const std::string &Name = *Word; ++Word != Words.end())
      setOption(Read, Name, *Word);
    else
      throw Error(Name + " needs a value");
  }
  if (Word != Words.end())
    Read.Flags.assign(Word + 1, Words.end());
  if (Read.File.empty())
    throw Error("name a file. test/transforms/TryTransform.cpp lists the options.");
  for (Lead &Each : Read.Leads)
    for (Location &Place : Each.Places)
      Place.File = Read.File;
  return Read;
}

} // namespace gpuopt::test
