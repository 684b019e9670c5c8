#include "toolchain/LoneKernel.h"

#include "toolchain/IncludeGraph.h"
#include "toolchain/Outline.h"
#include "toolchain/UnitFinder.h"

#include <algorithm>

namespace gpuopt {

EmptiedText withoutOtherKernels(std::string_view Text, std::string_view Kept) {
  EmptiedText Made{std::string(Text)};
  const std::vector<std::string_view> Tokens = tokensOf(Text);
  for (const Declaration &Code : declarationsIn(Tokens)) {
    const auto Opening = std::ranges::find(Code, "{");
    if (Opening == Code.end() || std::find(Code.begin(), Opening, "__global__") == Opening)
      continue;
    if (std::find(Code.begin(), Opening, Kept) != Opening) {
      Made.DefinesKept = true;
      continue;
    }
    // Braces on both sides of an #else hide where it ends.
    if (std::ranges::count(Code, "{") != std::ranges::count(Code, "}"))
      continue;
    const auto Closing = std::find(Code.rbegin(), Code.rend(), "}");
    const auto Start = [](std::string_view Token) { return Token.begin(); };
    // Other directives may matter to the code that follows.
    for (auto Inside = std::ranges::upper_bound(Tokens, Opening->begin(), {}, Start);
         Inside != Tokens.end() && Inside->begin() < Closing->begin(); ++Inside)
      if (!Inside->starts_with('#') || Inside->find("pragma unroll") != std::string_view::npos)
        blank(Made.Text, Text, *Inside);
  }
  return Made;
}

std::optional<Drafts> textsOfLoneKernel(const ScanCommand &Command, const Drafts &Texts,
                                        const std::string &Symbol) {
  const std::string Name = identifierOf(Symbol);
  Drafts Lone = Texts;
  bool IsFound = Symbol.empty();
  for (const Path &File : IncludeGraph().readBy(Command)) {
    const std::string Text = Texts.contains(File) ? Texts.at(File) : readFile(File);
    EmptiedText Emptied = withoutOtherKernels(Text, Name);
    IsFound |= Emptied.DefinesKept;
    if (Emptied.Text != Text)
      Lone[File] = std::move(Emptied.Text);
  }
  return IsFound && Lone != Texts ? std::optional(std::move(Lone)) : std::nullopt;
}

} // namespace gpuopt
