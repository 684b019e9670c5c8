/// Collects Clang's fix-it hints for one place, and turns them into bytes of the user's files.
#pragma once

#include "clang_plugin/frontend/Survey.h"
#include "model/Unit.h"

#include <set>

namespace gpuopt {

/// The bytes that spell Tokens. Invalid if they are only a part of a macro's definition, or lie in
/// a system header.
clang::CharSourceRange spellingOf(const Survey &Code, clang::SourceRange Tokens);
/// Empty if spellingOf is invalid.
std::string textOf(const Survey &Code, clang::SourceRange Tokens);

/// What the fix-its of one unit come to.
struct FixItSet {
  std::set<FixIt> FixIts; ///< The instances of a template share most of theirs.
  std::map<std::string, std::string> FileHashes;
};

/// A change that cannot be spelled becomes the fix-it's Obstacle.
class Draft {
public:
  Draft(const Survey &Code, FixItSet &Into, FixIt Start)
      : Made(std::move(Start)), Code(Code), Into(Into) {}

  void add(const clang::FixItHint &Hint);
  void replace(clang::SourceRange Tokens, llvm::StringRef Text);
  void insertBefore(clang::SourceRange Tokens, llvm::StringRef Text);
  void insertAfter(clang::SourceRange Tokens, llvm::StringRef Text);
  /// As spellingOf, and refuses if that is invalid.
  clang::CharSourceRange require(clang::SourceRange Tokens);
  /// The first reason is the one that stays.
  void refuse(const std::string &Reason);
  /// Adds the fix-it to the set.
  void finish();

  FixIt Made;

private:
  const Survey &Code;
  FixItSet &Into;
};

} // namespace gpuopt
