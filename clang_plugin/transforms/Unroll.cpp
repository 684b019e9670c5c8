/// Asks the compiler to unroll loops further than it would by itself.
#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/launch/BoundsText.h"
#include "clang_plugin/transforms/serial/Pragmas.h"

namespace gpuopt::transform {
namespace {
using namespace serial;

/// Sizes are in nodes of the syntax tree, about four to an instruction. A larger loop than this
/// outgrows the instruction cache.
constexpr double MostNodes = 16000;
/// Below this, compilers unroll a constant loop unasked.
constexpr double FewNodes = 600;
/// A library's function, or a division, stands for many instructions.
constexpr double NodesOfACall = 40;

class Sizes {
public:
  explicit Sizes(const KernelCode &Kernel) : Kernel(Kernel) {}

  /// With each loop of constant turns in it unrolled.
  double of(const Stmt &Code, unsigned Depth = 0) const {
    double Nodes = 1;
    for (const Stmt *Part : partsOf(Code))
      Nodes += of(*Part, Depth);
    for (const FunctionDecl *Callee : calledBy(Code))
      Nodes += Depth < 3 && llvm::is_contained(Kernel.functions(), Callee) && Callee->hasBody()
                   ? of(*Callee->getBody(), Depth + 1)
                   : NodesOfACall;
    const std::optional<CountedLoop> Counted =
        isa<ForStmt>(Code) ? countedLoopOf(Kernel, Code) : std::nullopt;
    return Nodes * static_cast<double>(Counted ? Counted->constantTurns(Kernel).value_or(1) : 1);
  }

private:
  const KernelCode &Kernel;
};

bool hasInnerLoop(const ForStmt &Loop, llvm::function_ref<bool(const Stmt &)> Matches) {
  return llvm::any_of(allIn<Stmt>(*Loop.getBody()),
                      [&](const Stmt *Each) { return isLoop(*Each) && Matches(*Each); });
}

std::string linesOf(const KernelCode &Kernel, const std::vector<const ForStmt *> &Loops) {
  std::vector<std::string> Lines;
  for (const ForStmt *Each : Loops)
    Lines.push_back(std::to_string(Kernel.lineOf(*Each)));
  return (Loops.size() == 1 ? "loop on line " : "loops on lines ") + llvm::join(Lines, ", ");
}

} // namespace

void unroll(const KernelCode &Kernel, Offers &Out) {
  const Observed *Seen = Kernel.seen();
  if (Seen && Seen->fillsDram(0.8))
    return;
  const Sizes Size(Kernel);
  const auto IsConstant = [&](const Stmt &Loop) {
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, Loop);
    return Counted && Counted->constantTurns(Kernel);
  };
  const auto StaysALoop = [&](const Stmt &Loop) {
    return !IsConstant(Loop) || (Size.of(Loop) > FewNodes && !unrollPragmaOf(Kernel, Loop));
  };
  std::vector<const ForStmt *> Whole;
  std::map<unsigned, std::vector<const ForStmt *>> ByFactor;
  for (const ForStmt *Loop : Kernel.all<ForStmt>()) {
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop);
    if (!Counted || !Kernel.concerns(*Loop) || !StaysALoop(*Loop) || !canTakePragma(Kernel, *Loop))
      continue;
    if (IsConstant(*Loop) && Size.of(*Loop) <= MostNodes &&
        !hasInnerLoop(*Loop, std::not_fn(IsConstant))) {
      Whole.push_back(Loop);
    } else if (!hasInnerLoop(*Loop, StaysALoop)) {
      // nvcc unrolls a small loop four times, and a large one not at all.
      const double Nodes = Size.of(*Loop->getBody());
      for (const unsigned Factor : Nodes < FewNodes / 4 ? std::array{8U, 16U} : std::array{2U, 4U})
        if (Factor * Nodes <= MostNodes / 4 &&
            Counted->observedTurns(Kernel).value_or(Factor) >= Factor)
          ByFactor[Factor].push_back(Loop);
    }
  }
  const double Gain = Seen && Seen->isNearNoRoof() ? 1.12 : 1.05;
  if (!Whole.empty())
    Out.add("factor=all", [&](Draft &Edit) {
      for (const ForStmt *Each : Whole)
        addUnrollPragma(Kernel, Edit, *Each);
      keepLaunchable(Kernel, Edit);
      Edit.advise("unroll the " + linesOf(Kernel, Whole) + " wholly");
      Edit.promise(Seen ? Gain + 0.05 : Gain);
    });
  // Only a run can tell whether a factor helps.
  for (const auto &[Factor, Loops] : ByFactor)
    if (Seen)
      Out.add(fmt::format("factor={}", Factor), [&](Draft &Edit) {
        for (const ForStmt *Each : Loops)
          addUnrollPragma(Kernel, Edit, *Each, std::to_string(Factor));
        keepLaunchable(Kernel, Edit);
        Edit.advise(fmt::format("unroll the {} {} times", linesOf(Kernel, Loops), Factor));
        Edit.promise(Gain);
      });
}

} // namespace gpuopt::transform
