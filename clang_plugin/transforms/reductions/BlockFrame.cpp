#include "clang_plugin/transforms/reductions/BlockFrame.h"

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/Launches.h"

namespace gpuopt::transform {
namespace {

/// Enough blocks of the usual sizes to fill the largest cards about once.
constexpr unsigned MostBlocks = 1024;
constexpr Builtin BlockIndex{Builtin::BlockIdx, 0}, BlockCount{Builtin::GridDim, 0};

/// The body's statements, from the first that may return.
llvm::ArrayRef<Stmt *> returningPartOf(const KernelCode &Kernel) {
  return llvm::ArrayRef(Kernel.body().body_begin(), Kernel.body().body_end())
      .drop_while([&](const Stmt *Each) { return effectsOf(Kernel, *Each).Returns.empty(); });
}

} // namespace

BlockFrame::BlockFrame(const KernelCode &Kernel, Draft &Edit, bool Strides)
    : Kernel(Kernel), Edit(Edit), Text(Kernel) {
  const Effects Done = effectsOf(Kernel, Kernel.body());
  if (!Done.Returns.empty() && (!Done.Barriers.empty() || !Done.WarpOperations.empty()))
    throw Refusal("threads that return early would have to stay, while the others synchronise");
  if (!Strides)
    return;
  LaunchChange Change;
  Change.Grid[0] = term::binary(LaunchTerm::Min, term::grid(0), term::number(MostBlocks));
  const std::string Count = newParameter(Kernel, Edit, Change, "block count", term::grid(0));
  const std::string Block = Edit.freshName(Kernel.function(), "block");
  Edit.relaunch(Change);
  Text.replace(BlockIndex, Block);
  LoopHead = fmt::format("for (unsigned {0} = blockIdx.x; {0} < unsigned({1}); {0} += gridDim.x)",
                         Block, Count);
}

bool BlockFrame::mayStride(const KernelCode &Kernel) {
  const Effects Done = effectsOf(Kernel, Kernel.body());
  return !Done.cooperates() && !Done.Builtins.contains(BlockCount) &&
         Done.Builtins.contains(BlockIndex) && !Done.HiddenBuiltins.contains(BlockIndex) &&
         llvm::none_of(Kernel.function().parameters(),
                       [&](const VarDecl *Each) { return Kernel.isChanged(*Each); }) &&
         (!Kernel.seen() || Kernel.seen()->Launch.Grid[0] >= 2 * MostBlocks);
}

bool BlockFrame::holdsAtEnd(const KernelCode &Kernel, const Expr &Value, bool Strides) {
  const llvm::ArrayRef<Stmt *> Wrapped = returningPartOf(Kernel);
  const auto Holds = [&](const DeclRefExpr *Mention) {
    const VarDecl *Variable = variableOf(*Mention);
    if (!Variable || (!Variable->isLocalVarDeclOrParm()))
      return true;
    const DeclStmt *Declared = Kernel.declarationOf(*Variable);
    return !Kernel.isChanged(*Variable) &&
           (!Declared || (!Strides && Kernel.parentOf(*Declared) == &Kernel.body() &&
                          !llvm::is_contained(Wrapped, Declared)));
  };
  return Kernel.functionOf(Value) == &Kernel.function() &&
         !Value.HasSideEffects(Kernel.context(), /*IncludePossibleEffects=*/false) &&
         !(Strides && effectsOf(Kernel, Value).Builtins.contains(BlockIndex)) &&
         llvm::all_of(allIn<DeclRefExpr>(Value), Holds);
}

void BlockFrame::replace(const Span &Bytes, const std::string &New) {
  Text.replace(Bytes, New);
  Changes[Bytes] = New;
}

void BlockFrame::finish(const std::string &Prologue, const std::string &Epilogue) {
  const Survey &Code = Kernel.survey();
  const CompoundStmt &Body = Kernel.body();
  const std::vector<const ReturnStmt *> Returns = effectsOf(Kernel, Body).Returns;
  const bool Continues = !LoopHead.empty() && llvm::all_of(Returns, [&](const ReturnStmt *Each) {
    return Kernel.loopsAround(*Each).empty() && !Each->getRetValue();
  });
  if (Continues)
    for (const ReturnStmt *Each : Returns)
      Text.replace(*Each, "continue");
  const auto From = [&](const Stmt &First) {
    return withComments(
        Code, statementSpanOf(Code, First).through(statementSpanOf(Code, *Body.body_back())));
  };
  Edit.addBefore(Kernel, *Body.body_front(), Prologue);
  std::optional<Span> Wrapped;
  std::string Wrapping;
  if (!Returns.empty() && !Continues) {
    Wrapped = From(*returningPartOf(Kernel).front());
    Wrapping = "// A return leaves only this lambda, so that all threads reach the end.\n[&] {\n" +
               Text.text(*Wrapped) + "\n}();";
    Text.replace(*Wrapped, Wrapping);
  }
  if (!LoopHead.empty()) {
    Wrapped = From(*Body.body_front());
    Wrapping = LoopHead + " {\n" + Text.text(*Wrapped) + "\n}";
  }
  if (Wrapped)
    Edit.replace(*Wrapped, Wrapping);
  for (const auto &[Bytes, New] : Changes)
    if (!Wrapped || !Wrapped->holds(Bytes))
      Edit.replace(Bytes, New);
  Edit.addAfter(Kernel, *Body.body_back(), Epilogue);
}

} // namespace gpuopt::transform
