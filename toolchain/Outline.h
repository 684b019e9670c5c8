/// A source's tokens and outermost declarations, found without a compiler or a preprocessor.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuopt {

/// Of a name or a number.
bool isLetter(char Each);

/// Words, directives, literals and single signs, without comments.
std::vector<std::string_view> tokensOf(std::string_view Text);

using Declaration = std::vector<std::string_view>;

/// Those outside all functions and classes, without directives.
std::vector<Declaration> declarationsIn(const std::vector<std::string_view> &Tokens);

/// Puts spaces in Copy where Part stands in Text, and keeps the lines.
void blank(std::string &Copy, std::string_view Text, std::string_view Part);

} // namespace gpuopt
