/// Where the threads that stand in for one old thread lie, and the launch that gives them.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform {

struct TeamShape {
  enum Form : uint8_t {
    Lanes,  ///< Neighbouring lanes of one warp.
    Block,  ///< A whole block.
    Column, ///< The threads of a block that share threadIdx.x.
  };
  Form Kind;
  unsigned Members;
  unsigned Columns = 0; ///< The block's width, for the last form.
};

/// The most threads that a block of this kernel can have.
unsigned mostThreadsOf(const KernelCode &Kernel);
/// True if it tells threads apart along y or z.
bool usesRows(const KernelCode &Kernel);

/// Launches a team for each old thread, and gives the kernel its old indices back.
class Team {
public:
  Team(const KernelCode &Kernel, Draft &Edit, TeamShape Shape);

  const TeamShape Shape;
  const std::string Size;   ///< The name of the constant that counts the members.
  const std::string Member; ///< The name of a thread's place in its team.
  /// The new text of each expression that reads an index or a size along x.
  std::map<Span, std::string> Indices;

  /// For the top of the kernel.
  std::string declarations() const { return Declarations; }

private:
  void chooseLaunch();
  void rewriteIndices(const Stmt &Code);
  std::optional<std::string> wholeIndexText(const Expr &Value);
  std::string oldBuiltin(Builtin Register);
  std::string oldThreads();
  std::string oldBlockSize();
  std::string item(const std::string &BlockIndex = "blockIdx.x") const;

  const KernelCode &Kernel;
  Draft &Edit;
  LaunchChange Change;
  unsigned TeamsInBlock = 1; ///< Along x.
  bool IsExact = true;       ///< No team is left over at the end of the grid.
  std::string Declarations, ThreadsName, BlockSizeName;
  std::map<Builtin, std::string> OldBuiltins;
};

} // namespace gpuopt::transform
