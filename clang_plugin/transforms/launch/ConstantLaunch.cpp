#include "clang_plugin/transforms/launch/ConstantLaunch.h"

#include "clang_plugin/transforms/kit/launch/LaunchPlan.h"

namespace gpuopt::transform {
namespace {

class Follower {
public:
  Follower(const WrittenLaunch &Launch, const std::vector<ConstantDefinition> &Changed,
           std::optional<int64_t> Value)
      : Launch(Launch), Code(Launch.Host.survey()), Changed(Changed), Value(Value) {
    for (const KernelArgument &Each : Launch.Arguments)
      if (Each.Kind == KernelArgument::Integer && !Each.Name.empty() &&
          !StringRef(Each.Name).contains('.'))
        Integers.push_back(&Each);
  }

  /// With Relative, a grid is given by the old one, which is exact only where it gets coarser.
  ConstantEffect follow(bool Relative) const {
    ConstantEffect Effect;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Effect.Change.Block[Axis] = required(termFor(term::block(Axis)));
      const std::optional<LaunchTerm> Exact = termFor(term::grid(Axis));
      const std::optional<LaunchTerm> Scaled = scaledGrid(Axis, Effect);
      Effect.Change.Grid[Axis] = required((Relative && Scaled) || !Exact ? Scaled : Exact);
    }
    Effect.Change.SharedBytes = required(termFor(term::sharedBytes()));
    for (const KernelArgument *Each : Integers)
      if (const LaunchTerm New = required(termFor(termOf(*Each))); New != termOf(*Each))
        Effect.Change.Arguments.push_back({Each->Name, Each->Offset, Each->Bytes, New});
    return Effect;
  }

private:
  static LaunchTerm termOf(const KernelArgument &Given) {
    return term::argument(Given.Offset, Given.Bytes);
  }

  LaunchTerm required(const std::optional<LaunchTerm> &Term) const {
    if (!Term)
      throw Refusal("its launch depends on " + Changed.front().Name +
                    " in a way that cannot be followed");
    return *Term;
  }

  bool isInvolved(const Expr &Part) const {
    return llvm::any_of(Changed, [&](const auto &Each) { return involves(Code, Part, Each); });
  }

  /// Expanded, with the new value. Absent if that gets lost in something that is not taken apart.
  std::optional<Formula> anew(const Formula &Old) const {
    if (Old.Node && !isInvolved(*Old.Node))
      return Old.expanded();
    if (Old.Node &&
        llvm::any_of(Changed, [&](auto &Each) { return isValueOf(Code, *Old.Node, Each); }))
      return Value ? std::optional(Formula::number(*Value)) : std::nullopt;
    if (Old.Definition)
      return anew(*Old.Definition);
    if (const VarDecl *Global = Old.Node ? variableOf(*Old.Node) : nullptr; Global && Old.Constant)
      return anew(formulaOf(Launch.Host, *Global->getAnyInitializer()));
    if (Old.Operands.empty())
      return Old.Kind == Formula::Number ? std::optional(Old) : std::nullopt;
    const std::optional<Formula> Left = anew(Old.Operands[0]);
    const std::optional<Formula> Right = anew(Old.Operands[1]);
    return Left && Right ? std::optional(Formula::of(Old.Kind, *Left, *Right)) : std::nullopt;
  }

  std::optional<LaunchTerm> inArguments(const Formula &Whole) const {
    if (Whole.Kind == Formula::Number)
      return term::number(Whole.Value);
    for (const KernelArgument *Each : Integers)
      if (Launch.valueOf(termOf(*Each)).expanded().isSameAs(Whole))
        return termOf(*Each);
    if (Whole.Operands.empty())
      return std::nullopt;
    const std::optional<LaunchTerm> Left = inArguments(Whole.Operands[0]);
    const std::optional<LaunchTerm> Right = inArguments(Whole.Operands[1]);
    return Left && Right ? std::optional(term::binary(operationOf(Whole.Kind), *Left, *Right))
                         : std::nullopt;
  }

  std::optional<LaunchTerm> termFor(const LaunchTerm &Part) const {
    const Formula Old = Launch.valueOf(Part);
    const std::optional<Formula> New = anew(Old);
    if (!New)
      return std::nullopt;
    return New->isSameAs(Old.expanded()) ? Part : inArguments(*New);
  }

  std::optional<LaunchTerm> scaledGrid(unsigned Axis, ConstantEffect &Effect) const {
    Formula Old = Launch.valueOf(term::grid(Axis));
    while (Old.Kind == Formula::Leaf && Old.Definition)
      Old = Formula(*Old.Definition);
    if (Old.Kind != Formula::Divide && Old.Kind != Formula::DivideUp)
      return std::nullopt;
    const Formula From = Old.Operands[1].expanded();
    const std::optional<Formula> To = anew(Old.Operands[1]);
    const std::optional<Formula> Extent = anew(Old.Operands[0]);
    if (From.Kind != Formula::Number || !To || To->Kind != Formula::Number || To->is(From.Value) ||
        !Extent || !Extent->isSameAs(Old.Operands[0].expanded()))
      return std::nullopt;
    const bool StaysWhole =
        Extent->Kind == Formula::Number && To->Value > 0 && Extent->Value % To->Value == 0;
    Effect.HasCoarserGrid[Axis] = To->Value > From.Value && !StaysWhole;
    Effect.RoundsDown |= Effect.HasCoarserGrid[Axis] && Old.Kind == Formula::Divide;
    return term::binary(operationOf(Old.Kind),
                        term::times(term::grid(Axis), term::number(From.Value)),
                        term::number(To->Value));
  }

  const WrittenLaunch &Launch;
  const Survey &Code;
  const std::vector<ConstantDefinition> &Changed;
  std::optional<int64_t> Value;
  std::vector<const KernelArgument *> Integers;
};

} // namespace

ConstantEffect effectOf(const KernelCode &Kernel, const OwnLaunches &Own,
                        const std::vector<ConstantDefinition> &Changed,
                        std::optional<int64_t> Value) {
  for (const bool Relative : {false, true}) {
    std::vector<ConstantEffect> All;
    for (const LaunchingFunction &Where : Own.Functions)
      for (const CUDAKernelCallExpr *Call : Where.Launches)
        All.push_back(Follower(WrittenLaunch(Where.Host, *Call, Kernel.arguments()), Changed, Value)
                          .follow(Relative));
    if (All.empty())
      throw Refusal("it is launched in another file than the one that defines it");
    if (llvm::all_of(All, [&](const ConstantEffect &Each) { return Each.Change == All[0].Change; }))
      return All[0];
  }
  throw Refusal("its launches depend on " + Changed.front().Name + " in different ways");
}

} // namespace gpuopt::transform
