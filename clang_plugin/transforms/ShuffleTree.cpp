/// Replaces a reduction in shared memory by shuffles.
#include "clang_plugin/transforms/reductions/Collectives.h"
#include "clang_plugin/transforms/reductions/Trees.h"

namespace gpuopt::transform {
namespace {

/// Puts a variable in the place of each array. Returns their names.
std::map<const VarDecl *, std::string> replaceArrays(const KernelCode &Kernel,
                                                     const SharedTrees &Trees, Draft &Edit) {
  std::map<const VarDecl *, std::string> Names;
  const std::vector<const DeclStmt *> Unused = Trees.unusedDeclarations(Kernel);
  for (const TreeElement &Each : Trees.Elements) {
    const auto [Name, IsFirst] = Names.try_emplace(Each.Array);
    std::string Type;
    if (IsFirst) {
      Name->second = Edit.freshName(*Kernel.functionOf(*Each.Node), "partial");
      Type = valueTypeText(Kernel, *Each.Node) + " ";
      const DeclStmt &Declared = *Kernel.declarationOf(*Each.Array);
      const Stmt &First = Kernel.statementOf(*Each.Node);
      const auto *Setting = dyn_cast<BinaryOperator>(&First);
      if (!Setting || Setting->getOpcode() != BO_Assign || Setting->getLHS() != Each.Node ||
          Kernel.parentOf(First) != Kernel.parentOf(Declared))
        Edit.addBefore(Kernel, Declared, std::exchange(Type, "") + Name->second + ";");
    }
    if (llvm::none_of(Unused, [&](const Stmt *Gone) { return contains(*Gone, *Each.Node); }))
      Edit.replace(*Each.Node, Type + Name->second);
  }
  for (const DeclStmt *Each : Unused)
    Edit.removeStatement(Kernel, *Each);
  return Names;
}

} // namespace

void shuffleTree(const KernelCode &Kernel, Offers &Out) {
  const SharedTrees Trees = sharedTreesOf(Kernel);
  if (Trees.All.empty())
    return;
  Out.add("", [&](Draft &Edit) {
    const Survey &Code = Kernel.survey();
    const std::map<const VarDecl *, std::string> Names = replaceArrays(Kernel, Trees, Edit);
    llvm::SetVector<StringRef> Arrays;
    for (const SharedTree &Tree : Trees.All) {
      std::string Text;
      for (const auto &[Array, Kind] : Tree.Arrays) {
        Text +=
            fmt::format("{0} = {1}({0});\n", Names.at(Array), needBlockFold(Kernel, Edit, Kind));
        Arrays.insert(Array->getName());
      }
      for (const auto &[Variable, Array] : Tree.Copies)
        Text += fmt::format("{} = {};\n", Variable->getNameAsString(), Names.at(Array));
      Text.pop_back();
      Edit.replace(withComments(Code, statementSpanOf(Code, *Tree.Code.front())
                                          .through(statementSpanOf(Code, *Tree.Code.back()))),
                   Text);
    }
    Trees.noteReplacement(Edit);
    Edit.advise(fmt::format("reduce with shuffles, in place of the tree in {}",
                            llvm::join(Arrays, " and ")));
    Edit.promise(1.4);
  });
}

} // namespace gpuopt::transform
