#include "toolchain/Outline.h"

#include <algorithm>
#include <cctype>

namespace gpuopt {

bool isLetter(char Each) { return std::isalnum(static_cast<unsigned char>(Each)) || Each == '_'; }

std::vector<std::string_view> tokensOf(std::string_view Text) {
  std::vector<std::string_view> Tokens;
  for (size_t At = 0, End = 0; At < Text.size(); At = End) {
    const std::string_view Rest = Text.substr(At);
    const auto Past = [&](std::string_view Last) {
      return std::min(Text.find(Last, At + 2), Text.size() - Last.size()) + Last.size();
    };
    End = At + 1;
    if (Rest.starts_with("//") || Rest.starts_with("/*")) {
      End = Past(Rest[1] == '/' ? "\n" : "*/");
      continue;
    }
    if (Rest[0] == '#' || Rest[0] == '"' || Rest[0] == '\'') {
      const char Closing = Rest[0] == '#' ? '\n' : Rest[0];
      while (End < Text.size() && Text[End] != Closing && Text[End] != '\n')
        End += Text.substr(End).starts_with("\\\r\n") ? 3 : Text[End] == '\\' ? 2 : 1;
      End += Rest[0] != '#';
    } else if (isLetter(Rest[0])) {
      const bool IsNumber = std::isdigit(static_cast<unsigned char>(Rest[0])) != 0;
      while (End < Text.size() && (isLetter(Text[End]) || (IsNumber && Text[End] == '\'')))
        ++End;
    } else if (Rest.starts_with("<<<")) {
      End += 2;
    }
    if (std::isspace(static_cast<unsigned char>(Rest[0])) == 0)
      Tokens.push_back(Text.substr(At, End - At));
  }
  return Tokens;
}

std::vector<Declaration> declarationsIn(const std::vector<std::string_view> &Tokens) {
  std::vector<Declaration> All(1);
  int Depth = 0;
  for (size_t Index = 0; Index < Tokens.size(); ++Index) {
    const std::string_view Token = Tokens[Index];
    Declaration &Open = All.back();
    if (Token.starts_with('#'))
      continue;
    const bool OpensScope = Token == "{" && !Open.empty() &&
                            (std::ranges::count(Open, "namespace") > 0 || Open.back() == "\"C\"");
    if (Depth == 0 && (OpensScope || Token == "}")) {
      Open.clear();
      continue;
    }
    Open.push_back(Token);
    Depth += (Token == "{" || Token == "(") - (Token == "}" || Token == ")");
    const bool GoesOn = Index + 1 < Tokens.size() && Tokens[Index + 1] == ";";
    if (Depth == 0 && (Token == ";" || (Token == "}" && !GoesOn)))
      All.emplace_back();
  }
  return All;
}

void blank(std::string &Copy, std::string_view Text, std::string_view Part) {
  const auto Start = Copy.begin() + (Part.data() - Text.data());
  std::replace_if(Start, Start + Part.size(), [](char Each) { return Each != '\n'; }, ' ');
}

} // namespace gpuopt
