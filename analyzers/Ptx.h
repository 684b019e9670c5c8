/// Reads the statements of a PTX function, and says what an instruction does.
#pragma once

#include "model/Twin.h"

#include <string_view>

namespace gpuopt {

/// Marks line info that carries a site: its line is the site's number plus one.
constexpr unsigned SiteColumn = 4095;

struct Statement {
  enum Form : uint8_t { Open, Close, Label, Directive, Instruction };
  Form Kind;
  std::string_view Text;
};

/// Takes the next statement off the front of Body, which must have no comments.
std::optional<Statement> nextStatement(std::string_view &Body);

std::string withoutComments(std::string_view Ptx);

struct PtxInstruction {
  explicit PtxInstruction(std::string_view Text);

  std::string_view Predicate;          ///< As "%p1" or "!%p1". Empty if it always runs.
  std::vector<std::string_view> Parts; ///< Of its name: "ld", "global", "v4", "f32".
  std::string_view Operands;

  std::string_view name() const { return Parts.front(); }
  /// "shared" also finds "shared::cta".
  bool has(std::string_view Part) const;
  bool endsStretch() const;

  /// Absent if we do not know what it does.
  std::optional<OperationMix> operations() const;
  /// Roughly how many machine instructions it becomes.
  unsigned weight() const;

  struct Memory {
    AccessKind Kind;
    Space In;
    unsigned Bytes;
    std::string_view Base; ///< A register or a variable.
    std::string_view Offset;
  };
  /// Its accesses to global, shared and local memory. An asynchronous copy has two.
  std::vector<Memory> accesses() const;
};

} // namespace gpuopt
