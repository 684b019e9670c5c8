/// The project's macros and constants: where they are defined, and who uses them.
#pragma once

#include "clang_plugin/transforms/launch/Coverage.h"

namespace gpuopt::transform {

struct ConstantDefinition {
  std::string Name;
  Span Value;
  Span Whole;                        ///< The directive, or the declaration without its semicolon.
  std::optional<Span> Scope;         ///< Of a local variable.
  const VarDecl *Variable = nullptr; ///< Null for a macro.
};

/// Who depends on a constant, directly or through others that are defined from it.
struct ConstantUsers {
  bool KernelCode = false; ///< The kernel's own text, or its template's arguments.
  bool OwnLaunch = false;
  bool OtherKernels = false;
  /// A line that is neither device code nor a launch, or that serves this kernel and others.
  std::optional<unsigned> OtherLine;
  std::vector<Span> OwnMentions; ///< Those that matter to this kernel alone.
};

class Constants {
public:
  Constants(const KernelCode &Kernel, const OwnLaunches &Own);

  std::vector<ConstantDefinition> named(const std::string &Name) const;
  /// The one whose whole value is this literal.
  const ConstantDefinition *definedAs(const IntegerLiteral &Literal) const;
  ConstantUsers usersOf(const ConstantDefinition &Constant) const;

private:
  enum class Owner : uint8_t { Kernel, Launch, OtherKernel, Shared, Nobody };
  struct Walker;

  void readFile(FileID File);
  void addUsers(const ConstantDefinition &Constant, std::set<Span> &Open,
                ConstantUsers &Into) const;

  const Survey &Code;
  std::vector<ConstantDefinition> Definitions; ///< Of all macros, and all variables of the host.
  std::vector<std::pair<Span, Owner>> Regions;
  std::multimap<std::string, Span> Mentions;
};

/// True if Value is computed from Constant, also through variables.
bool involves(const Survey &Code, const Stmt &Value, const ConstantDefinition &Constant);
/// True if Value is just that constant.
bool isValueOf(const Survey &Code, const Expr &Value, const ConstantDefinition &Constant);
/// The integer literals that Value is computed from, also through variables.
std::vector<const IntegerLiteral *> literalsIn(const Stmt &Value);

} // namespace gpuopt::transform
