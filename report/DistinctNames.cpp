#include "report/DistinctNames.h"

#include "report/Phrases.h"
#include "report/UserText.h"

#include <set>

namespace gpuopt {
namespace {

using Names = std::vector<std::string_view>;
constexpr std::string_view LeftOut = "...";
/// Bounds the recursion. What lies deeper is shown whole.
constexpr unsigned MostDepth = 32;

/// Head<Arguments>Tail.
struct TemplateName {
  std::string_view Head, Tail;
  Names Arguments;
};

TemplateName split(std::string_view Name) {
  const size_t Open = Name.find('<');
  TemplateName Parts{Name.substr(0, Open)};
  int Depth = 0;
  for (size_t At = Open, Start = Open + 1; At < Name.size(); ++At) {
    Depth += std::string_view("<({[").find(Name[At]) != Name.npos;
    Depth -= std::string_view(">)}]").find(Name[At]) != Name.npos;
    if (Depth == 0 || (Depth == 1 && Name[At] == ',')) {
      std::string_view Argument = Name.substr(Start, At - Start);
      Argument.remove_prefix(Argument.starts_with(' '));
      Parts.Arguments.push_back(Argument.substr(0, Argument.find_last_not_of(' ') + 1));
      Start = At + 1;
    }
    if (Depth == 0) {
      Parts.Tail = Name.substr(At + 1);
      return Parts;
    }
  }
  return {Name};
}

std::string_view unqualified(std::string_view Head) {
  const size_t Last = Head.rfind("::");
  return Last == Head.npos || Head.find_first_of("({") != Head.npos ? Head : Head.substr(Last + 2);
}

/// Each of All, without the template arguments that it shares with those of the same template.
std::vector<std::string> differences(const Names &All, unsigned Depth) {
  std::vector<TemplateName> Parts;
  std::map<std::pair<std::string_view, size_t>, std::vector<size_t>> ByTemplate;
  std::map<std::string_view, std::set<std::string_view>> Namesakes;
  for (const std::string_view Name : All) {
    const TemplateName &Own =
        Parts.emplace_back(Depth < MostDepth ? split(Name) : TemplateName{Name});
    ByTemplate[{Own.Head, Own.Arguments.size()}].push_back(Parts.size() - 1);
    Namesakes[unqualified(Own.Head)].insert(Own.Head);
  }
  std::vector<std::string> Shown(All.size());
  for (const auto &[Template, Members] : ByTemplate) {
    const auto [Head, Count] = Template;
    std::vector<std::vector<std::string>> Kept(Members.size());
    for (size_t Position = 0; Position < Count; ++Position) {
      Names Column;
      for (const size_t Member : Members)
        Column.push_back(Parts[Member].Arguments[Position]);
      const bool Differs = std::ranges::count(Column, Column[0]) < std::ssize(Column);
      const auto Own = Differs ? differences(Column, Depth + 1) : std::vector<std::string>{};
      for (size_t I = 0; I < Members.size(); ++I)
        if (Differs || Kept[I].empty() || Kept[I].back() != LeftOut)
          Kept[I].emplace_back(Differs ? Own[I] : LeftOut);
    }
    for (size_t I = 0; I < Members.size(); ++I)
      Shown[Members[I]] =
          fmt::format("{}{}{}", Namesakes[unqualified(Head)].size() == 1 ? unqualified(Head) : Head,
                      Count > 0 ? "<" + join(Kept[I]) + ">" : "", Parts[Members[I]].Tail);
  }
  return Shown;
}

/// "main::lambda#2" for "main::{lambda(int)#2}".
std::string withoutParameters(std::string_view Name) {
  const size_t Start = Name.rfind("{lambda("), Number = Name.rfind(")#");
  if (Start == Name.npos || Number == Name.npos || Number < Start || !Name.ends_with('}'))
    return std::string(Name);
  return fmt::format("{}lambda{}", Name.substr(0, Start),
                     Name.substr(Number + 1, Name.size() - Number - 2));
}

/// Only the innermost parts, as in "smooth<...8, 7>". The template's own name gives way first.
std::string flattened(std::string_view Name, size_t MaxBytes) {
  const TemplateName Parts = split(Name);
  std::vector<std::string> Leaves;
  for (Names Waiting(Parts.Arguments.rbegin(), Parts.Arguments.rend()); !Waiting.empty();) {
    const std::string_view Next = Waiting.back();
    Waiting.pop_back();
    const Names Inner = split(Next).Arguments;
    if (Inner.empty() ? Next != LeftOut : Inner == Names{LeftOut})
      Leaves.push_back(withoutParameters(split(Next).Head));
    else
      Waiting.insert(Waiting.end(), Inner.rbegin(), Inner.rend());
  }
  if (Leaves.empty())
    return std::string(Name);
  const std::string Arguments = "<..." + join(Leaves) + ">";
  return abbreviate(Parts.Head,
                    std::max(MaxBytes / 3, MaxBytes - std::min(MaxBytes, Arguments.size()))) +
         Arguments;
}

} // namespace

std::vector<std::string> distinctNames(const Analysis &Results, size_t MaxBytes) {
  Names Whole;
  for (const KernelReport &Kernel : Results.Kernels)
    Whole.emplace_back(Kernel.Name.empty() ? Kernel.Symbol : Kernel.Name);
  std::vector<std::string> Shown = differences(Whole, 0);
  std::map<std::string, unsigned> Uses;
  for (size_t I = 0; I < Shown.size(); ++I) {
    constexpr size_t LongestToFlatten = 4096;
    std::string &Name = Shown[I];
    if (Whole[I].size() <= MaxBytes)
      Name = Whole[I];
    if (Name.size() > MaxBytes && Name.size() <= LongestToFlatten)
      Name = flattened(Name, MaxBytes);
    Name = abbreviate(Name, MaxBytes);
    if (const unsigned Number = ++Uses[Name]; Number > 1)
      Name += fmt::format(" #{}", Number);
  }
  return Shown;
}

} // namespace gpuopt
