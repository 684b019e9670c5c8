#include "clang_plugin/transforms/split/Writer.h"

#include "clang_plugin/transforms/reductions/Collectives.h"
#include "clang_plugin/transforms/split/Staging.h"

namespace gpuopt::transform {
namespace {

/// Each of Lines ends with a line break.
std::string onlyIf(const std::string &Condition, const std::string &Lines) {
  if (llvm::count(Lines, '\n') > 1)
    return fmt::format("if ({}) {{\n{}}}\n", Condition, Lines);
  return Lines.empty() ? "" : fmt::format("if ({})\n{}", Condition, Lines);
}

class Writer {
public:
  Writer(const KernelCode &Kernel, const TeamShape &Shape, Draft &Edit)
      : Kernel(Kernel), Code(Kernel.survey()), Edit(Edit), Crew(Kernel, Edit, Shape), Text(Kernel) {
    for (const auto &[Bytes, New] : Crew.Indices)
      Text.replace(Bytes, New);
  }

  void write(const SplitPlan &Plan) {
    const std::string Subject = Crew.Shape.Kind == TeamShape::Lanes
                                    ? "A group of neighbouring lanes shares"
                                : Crew.Shape.Kind == TeamShape::Block ? "A whole block shares"
                                                                      : "The block's rows share";
    Edit.addBefore(Kernel, *workOf(Kernel).front(),
                   fmt::format("// {} the loops of each item, in place of one thread.\n{}", Subject,
                               Crew.declarations()));
    for (const auto &[Index, Step] : llvm::enumerate(Plan.Steps)) {
      if (Step.Kind == TeamStep::Leader)
        leaveToLeader(Step);
      else if (Step.Kind == TeamStep::Tail)
        Edit.addBefore(Kernel, *Step.Code.front(),
                       fmt::format("{}if ({} != 0)\nreturn;\n{}", wait(Step.WaitsBefore),
                                   Crew.Member, std::exchange(LeadersUpdates, "")));
      else if (Step.Kind == TeamStep::Turns)
        deal(Step, Plan.Steps[Index + 1], leaderGoesOn(Plan, Index + 1));
    }
    for (const auto &[Bytes, New] : Crew.Indices)
      if (llvm::none_of(Copied, [&](const Span &Outer) { return Outer.holds(Bytes); }))
        Edit.replace(Bytes, New);
  }

private:
  /// True if the first member has more to do alone, right after that step.
  bool leaderGoesOn(const SplitPlan &Plan, size_t Index) const {
    const TeamStep *Next = Index + 1 < Plan.Steps.size() ? &Plan.Steps[Index + 1] : nullptr;
    return Next && (Next->Kind == TeamStep::Leader || Next->Kind == TeamStep::Tail) &&
           followsDirectly(Kernel, *Next, Plan.Steps[Index]) && !Plan.Steps[Index].WaitsAfter;
  }

  /// Text is to be made with the kernel's new indices in it.
  void replace(const Span &Bytes, const std::string &New) {
    Edit.replace(Bytes, New);
    Copied.push_back(Bytes);
  }

  std::string operand(const Expr &Value) const {
    const std::string Plain = Text.text(Value);
    return StringRef(Plain).contains(' ') || operandTextOf(Code, Value) != textOf(Code, Value)
               ? "(" + Plain + ")"
               : Plain;
  }

  std::string wait(bool IsNeeded) const {
    if (!IsNeeded)
      return "";
    if (Crew.Shape.Kind != TeamShape::Lanes)
      return "__syncthreads();\n";
    return fmt::format("__syncwarp({});\n",
                       Crew.Shape.Members == WarpLanes ? "" : laneMaskText(Crew.Size));
  }

  std::string combined(FoldKind Kind, const std::string &Value) {
    if (Crew.Shape.Kind == TeamShape::Lanes)
      return fmt::format("{}<{}>({})", needLaneFold(Kernel, Edit, Kind), Crew.Size, Value);
    if (Crew.Shape.Kind == TeamShape::Block)
      return fmt::format("{}({})", needBlockFold(Kernel, Edit, Kind), Value);
    return fmt::format("{}<{}, {}>({})", needColumnFold(Kernel, Edit, Kind), Crew.Shape.Columns,
                       Crew.Size, Value);
  }

  void leaveToLeader(const TeamStep &Step) {
    const Stmt &First = *Step.Code.front();
    const Span Bytes = statementSpanOf(Code, First)
                           .through(withComments(Code, statementSpanOf(Code, *Step.Code.back())));
    std::string New = Text.text(Bytes);
    if (Step.Code.size() > 1 || !isa<Expr, CompoundStmt>(First) || !LeadersUpdates.empty())
      New = "{\n" + std::exchange(LeadersUpdates, "") + New + "\n}";
    New = fmt::format("{}if ({} == 0)\n{}\n{}", wait(Step.WaitsBefore), Crew.Member, New,
                      wait(Step.WaitsAfter));
    New = StringRef(New).trim().str();
    replace(Bytes, isa<CompoundStmt>(Kernel.parentOf(First)) ? New : "{\n" + New + "\n}");
  }

  void dealTurns(const CountedLoop &Head) {
    const auto Steps = [&](const std::string &Count) {
      return Head.Step && Head.stride(Kernel).constant() != (Head.CountsDown ? -1 : 1)
                 ? Count + " * " + operand(*Head.Step)
                 : Count;
    };
    const char Sign = Head.CountsDown ? '-' : '+';
    const auto *Sum = dyn_cast<BinaryOperator>(Head.Start->IgnoreImplicit());
    const bool StartsAtZero = !Head.CountsDown && textOf(Code, *Head.Start) == "0";
    const std::string Start =
        isa<ParenExpr>(Head.Start->IgnoreImplicit()) || (Sum && Sum->isAdditiveOp())
            ? Text.text(*Head.Start)
            : operand(*Head.Start);
    if (isa<InitListExpr>(Head.Start))
      throw Refusal("a loop's counter is initialised with braces");
    replace(spanOf(Code, Head.Start->getSourceRange()),
            StartsAtZero ? Steps(Crew.Member)
                         : fmt::format("{} {} {}", Start, Sign, Steps(Crew.Member)));
    replace(spanOf(Code, Head.Loop->getInc()->getSourceRange()),
            fmt::format("{} {}= {}", Head.Counter->getNameAsString(), Sign, Steps(Crew.Size)));
  }

  /// Puts the loops over an array's elements round the statement that Write gives for one.
  std::string forEachElement(const Accumulator &Sum,
                             llvm::function_ref<std::string(const std::string &)> Write) {
    std::string Loops;
    std::string Element = Sum.Name;
    size_t Depth = 0;
    for (const ConstantArrayType *Array = Kernel.context().getAsConstantArrayType(Sum.Type); Array;
         Array = Kernel.context().getAsConstantArrayType(Array->getElementType()), ++Depth) {
      if (Depth == Subscripts.size())
        Subscripts.push_back(Edit.freshName(Kernel.function(), "e"));
      Loops += fmt::format("for (unsigned {0} = 0; {0} < sizeof({1}) / sizeof({1}[0]); ++{0})\n",
                           Subscripts[Depth], Element);
      Element += "[" + Subscripts[Depth] + "]";
    }
    return Loops + Write(Element) + "\n";
  }

  /// An extreme whose place is recorded too. Of equal values, the one that the loop kept must win.
  void combineChoice(const CountedLoop &Head, const Accumulator &Best, std::string &Before,
                     std::string &After) {
    const Selection &Choice = *Best.Choice;
    const FoldKind Order = Choice.KeepsFirst ? FoldKind::Min : FoldKind::Max;
    const std::string Overall = Edit.freshName(Kernel.function(), "overall");
    const std::string Lost =
        fmt::format("{} {} {}", Best.Name, Best.Kind == FoldKind::Max ? '<' : '>', Overall);
    const auto AmongWinners = [&](const std::string &Key, QualType Type) {
      return combined(
          Order, fmt::format("{} ? {} : {}", Lost, identityText(Kernel, Edit, Order, Type), Key));
    };
    After += fmt::format("const auto {} = {};\n", Overall, combined(Best.Kind, Best.Name));
    const BinaryOperator &First = *Choice.Companions.front();
    if (Choice.KeepsFirst && Choice.Companions.size() == 1 &&
        variableOf(*First.getRHS()) == Head.Counter && First.getType()->isIntegerType() &&
        Kernel.context().hasSameUnqualifiedType(First.getType(), Head.Counter->getType())) {
      const std::string Name = textOf(Code, *First.getLHS());
      After += fmt::format("{} = {};\n", Name, AmongWinners(Name, First.getType()));
    } else {
      // A member that never took a value keeps the turn that loses every tie.
      const QualType Wide = Kernel.context().LongLongTy;
      const std::string Turn = Edit.freshName(Kernel.function(), "best turn");
      const std::string Last = Edit.freshName(Kernel.function(), "winning turn");
      const std::string Winner = Edit.freshName(Kernel.function(), "winner");
      Before += fmt::format("long long {} = {};\n", Turn, identityText(Kernel, Edit, Order, Wide));
      Edit.addAfter(Kernel, *Choice.Setting,
                    fmt::format("{} = {};", Turn, Head.Counter->getNameAsString()));
      After += fmt::format("const long long {} = {};\nconst int {} = {};\n", Last,
                           AmongWinners(Turn, Wide), Winner,
                           combined(FoldKind::Min, fmt::format("{} == {} ? {} : {}", Turn, Last,
                                                               Crew.Member, Crew.Size)));
      for (const BinaryOperator *Each : Choice.Companions) {
        const std::string Name = textOf(Code, *Each->getLHS());
        After += fmt::format(
            "{} = {};\n", Name,
            combined(FoldKind::Sum, fmt::format("{} == {} ? {} : 0", Crew.Member, Winner, Name)));
      }
    }
    After += fmt::format("{} = {};\n", Best.Name, Overall);
  }

  /// Gives each a variable for the member's own turns. Returns the first member's updates.
  std::string keepInRegisters(const ParallelLoop &Loop, std::string &Before, std::string &After) {
    std::string Updates;
    for (const StoredAccumulator &Sum : Loop.Stored) {
      const std::string Name = Edit.freshName(Kernel.function(), "partial");
      const std::string Identity = identityText(Kernel, Edit, Sum.Kind, Sum.Access.Type);
      Before +=
          fmt::format("{} {} = {};\n", valueTypeText(Kernel, *Sum.Access.Node), Name, Identity);
      After += fmt::format("{} = {};\n", Name, combined(Sum.Kind, Name));
      if (Sum.IsConditional)
        Updates += fmt::format("if ({} != {})\n", Name, Identity);
      Updates += foldText(Sum.Kind, Text.text(*Sum.Access.Node), Name) + "\n";
      for (const Expr *Mention : Sum.Mentions)
        replace(spanOf(Code, Mention->getSourceRange()), Name);
    }
    return Updates;
  }

  void deal(const TeamStep &Turns, const TeamStep &Totals, bool LeaderGoesOn) {
    const ParallelLoop &Loop = *Turns.Loop;
    dealTurns(Loop.Head);
    std::string Before = wait(Turns.WaitsBefore);
    std::string After;
    std::string Resets;
    for (const Accumulator &Sum : Loop.Accumulators) {
      if (Sum.Choice) {
        combineChoice(Loop.Head, Sum, Before, After);
        continue;
      }
      // The first value must count once, unless taking it twice changes nothing.
      if (Sum.Kind == FoldKind::Product ||
          ((Sum.Kind == FoldKind::Sum || Sum.Kind == FoldKind::Xor) &&
           !isZeroAt(Kernel, *Loop.Head.Loop, *Sum.Variable)))
        Resets += forEachElement(Sum, [&](const std::string &Element) {
          return fmt::format("{} = {};", Element, identityText(Kernel, Edit, Sum.Kind, Sum.Type));
        });
      After += forEachElement(Sum, [&](const std::string &Element) {
        return fmt::format("{} = {};", Element, combined(Sum.Kind, Element));
      });
    }
    Before += onlyIf(Crew.Member + " != 0", Resets);
    const std::string Updates = keepInRegisters(Loop, Before, After);
    After += wait(Turns.WaitsAfter || Totals.WaitsBefore);
    if (LeaderGoesOn)
      LeadersUpdates = Updates;
    else
      After += onlyIf(Crew.Member + " == 0", Updates) + wait(Totals.WaitsAfter);
    if (!Before.empty())
      Edit.addBefore(Kernel, *Loop.Head.Loop, Before);
    if (!After.empty())
      Edit.addAfter(Kernel, *Loop.Head.Loop, After);
  }

  const KernelCode &Kernel;
  const Survey &Code;
  Draft &Edit;
  Team Crew;
  Copy Text;
  std::vector<Span> Copied;
  std::vector<std::string> Subscripts;
  std::string LeadersUpdates; ///< Left for the next step to write.
};

bool reordersReals(const KernelCode &Kernel, const ParallelLoop &Loop) {
  const auto IsReal = [&](QualType Type) {
    return !Kernel.context().getBaseElementType(Type)->isIntegerType();
  };
  return llvm::any_of(Loop.Accumulators, [&](auto &Each) { return IsReal(Each.Type); }) ||
         llvm::any_of(Loop.Stored, [&](auto &Each) { return IsReal(Each.Access.Type); }) ||
         llvm::any_of(Loop.Accesses, [&](const MemoryAccess &Each) {
           return Each.Kind == MemoryAccess::Atomic && IsReal(Each.Type);
         });
}

} // namespace

void writeSplit(const KernelCode &Kernel, const SplitPlan &Plan, const TeamShape &Shape,
                Draft &Edit) {
  Writer(Kernel, Shape, Edit).write(Plan);
  for (const std::string &Each : Plan.Assumptions)
    Edit.assume(Each);
  if (llvm::any_of(Plan.loops(), [&](auto *Loop) { return reordersReals(Kernel, *Loop); }))
    Edit.loosen(FixClass::Rounding);
}

} // namespace gpuopt::transform
