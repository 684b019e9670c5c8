#include "runtime/record/LaunchFilter.h"

#include "model/Basics.h"
#include "runtime/record/KokkosLabels.h"

#include <algorithm>
#include <charconv>
#include <regex>

namespace gpuopt::record {

static bool consume(std::string_view &Text, std::string_view Prefix) {
  const bool Found = Text.starts_with(Prefix);
  if (Found)
    Text.remove_prefix(Prefix.size());
  return Found;
}

// A kernel is never a member, so its symbol starts with plain length-prefixed names. Reading just
// those also works for the symbols that are too long for a demangler.
std::string qualifiedNameOf(std::string_view Symbol) {
  std::string_view Rest = Symbol;
  if (!consume(Rest, "_Z"))
    return std::string(Symbol);
  const bool Nested = consume(Rest, "N");
  std::string Name;
  do {
    consume(Rest, "L"); // Internal linkage.
    size_t Length = 0;
    const auto [Stop, Failure] = std::from_chars(Rest.data(), Rest.data() + Rest.size(), Length);
    Rest.remove_prefix(Stop - Rest.data());
    if (Failure != std::errc() || Length > Rest.size())
      break;
    if (!Rest.starts_with("_GLOBAL__N"))
      Name.append(Name.empty() ? "" : "::").append(Rest.substr(0, Length));
    Rest.remove_prefix(Length);
  } while (Nested);
  return Name.empty() ? std::string(Symbol) : Name;
}

LaunchFilter::LaunchFilter(const Settings &Asked)
    : Included(Asked.InRanges.begin(), Asked.InRanges.end()),
      Excluded(Asked.OutsideRanges.begin(), Asked.OutsideRanges.end()), Skip(Asked.Skip),
      Count(Asked.Count) {
  if (!Asked.Kernel)
    return;
  std::string_view Pattern = *Asked.Kernel;
  if (consume(Pattern, "mangled:")) {
    InSymbol = Pattern;
    return;
  }
  if (!consume(Pattern, "regex:")) {
    MatchesName = [Wanted = *Asked.Kernel](const std::string &Name) { return Name == Wanted; };
    return;
  }
  try {
    MatchesName = [Wanted = std::regex(Pattern.begin(), Pattern.end())](const std::string &Name) {
      return std::regex_search(Name, Wanted);
    };
  } catch (const std::regex_error &Cause) {
    throw Error("the kernel filter '" + *Asked.Kernel + "' is malformed: " + Cause.what());
  }
}

bool LaunchFilter::matches(std::string_view Symbol) const {
  if (!MatchesName)
    return Symbol.find(InSymbol) != std::string_view::npos;
  const std::string Name = qualifiedNameOf(Symbol);
  return MatchesName(Name.substr(Name.rfind(':') + 1)) || MatchesName(Name) ||
         (!currentLabel().empty() && MatchesName(currentLabel()));
}

bool LaunchFilter::isInRange() const {
  return (Included.empty() || std::ranges::any_of(Included, &RangePattern::isOpen)) &&
         std::ranges::none_of(Excluded, &RangePattern::isOpen);
}

bool LaunchFilter::admitNext() {
  if (!isInRange())
    return false;
  ++Seen;
  return Seen > Skip && (!Count || Seen - Skip <= *Count);
}

} // namespace gpuopt::record
