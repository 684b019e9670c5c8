#include "clang_plugin/transforms/merging/Interleave.h"

#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/merging/Copies.h"
#include "clang_plugin/transforms/merging/Phases.h"

namespace gpuopt::transform::merging {
namespace {

class Interleaver {
public:
  Interleaver(const KernelCode &Kernel, Draft &Edit, const Plan &Planned, const Items &Merged)
      : Kernel(Kernel), Edit(Edit), Planned(Planned), Merged(Merged),
        Own(Kernel, Edit, Merged, Planned.Varying) {}

  Savings Saved;

  std::string write() {
    std::vector<Step> Steps = Planned.Steps;
    Own.addCopiesOfParameters(Steps);
    group(Steps);
    Interleaving Whole{Kernel,        Edit, Merged, Planned.Varying, Own.chooseArrays(Steps),
                       Own.spelling()};
    for (const Stmt *Return : effectsOf(Kernel, Kernel.body()).Returns)
      Whole.Text.replace(*Return, "continue");
    const std::string Text = print(Whole, Steps, {}, "return");
    Saved.Preloads = Whole.Preloads;
    Saved.SharedLoads = Whole.SharedLoads;
    Saved.Atomics = Whole.SharedAtomics;
    return Text;
  }

private:
  /// An array with a flag for each item that goes on, and whether any does.
  struct Flags {
    std::string Each, Any;
    bool SkipSurplus = false;

    std::string declaration(const Items &Merged) const {
      return fmt::format("bool {}[{}] = {{}}, {} = false;\n", Each, Merged.Count, Any);
    }
    Step raising(const Items &Merged) const {
      return {.Kind = Step::MadeUp,
              .How = Step::PerItem,
              .Text = fmt::format("{}[{}] = {} = true;", Each, Merged.Item, Any)};
    }
  };

  /// What a block's statements inherit from those before and round them.
  struct Scope {
    std::vector<Step> Indices; ///< The recomputed steps.
    std::string Mask;
    bool MaskSkipsSurplus = false;

    void adopt(const Flags &Set) {
      Mask = Set.Each;
      MaskSkipsSurplus = Set.SkipSurplus;
    }
  };

  /// True if Each changes what other items may read.
  static bool stores(const Step &Each) {
    return llvm::any_of(Each.Does.Accesses, [](const MemoryAccess &Access) {
      return Access.writes() && Access.At.In == MemorySpace::Global;
    });
  }

  Flags newFlags(const std::string &Word) const {
    return {Edit.freshName(Kernel.function(), Word),
            Edit.freshName(Kernel.function(), "any " + Word), MayHaveStored};
  }

  /// Gathers the steps that lie between shared ones into runs. The condition of a masked branch
  /// ends the run before it.
  void group(std::vector<Step> &Steps) const {
    std::vector<Step> Grouped;
    Step Run{.Kind = Step::Run};
    const auto Close = [&] {
      if (!Run.Body.empty())
        Grouped.push_back(std::exchange(Run, {.Kind = Step::Run}));
    };
    for (Step &Each : Steps) {
      if (Each.How == Step::Opened && Each.IsStaggered)
        addCounter(Each);
      if (Each.How == Step::Opened && Each.IsMasked) {
        Step Test = footprintOf(Kernel, *Each.branch().getCond());
        Test.Kind = Step::Branch;
        Test.How = Step::PerItem;
        Test.Code = Each.Code;
        Test.IsMasked = true;
        Run.Body.push_back(std::move(Test));
      }
      if (Each.How == Step::Opened) {
        group(Each.Body);
        group(Each.Else);
      }
      const bool Joins =
          Each.How == Step::PerItem || (Each.How == Step::Recomputed && !Run.Body.empty());
      if (!Joins && Each.How != Step::Hoisted)
        Close();
      (Joins ? Run.Body : Grouped).push_back(std::move(Each));
    }
    Close();
    Steps = std::move(Grouped);
  }

  /// Starts the body of a staggered loop with each item's own counter and test. Their text is
  /// written with the loop's head.
  void addCounter(Step &Loop) const {
    const CountedLoop Counted = *countedLoopOf(Kernel, *Loop.Code);
    Step Counter{.Kind = Step::MadeUp,
                 .How = Step::Recomputed,
                 .Uses = footprintOf(Kernel, *Counted.Start).Uses,
                 .Sets = {Counted.Counter}};
    Counter.Uses.insert(Counted.Counter);
    const Step Test{
        .Kind = Step::MadeUp, .How = Step::PerItem, .Uses = {Counted.Counter}, .Leaves = true};
    Loop.Body.insert(Loop.Body.begin(), {Counter, Test});
  }

  /// The first item has the lowest counter, so the loop goes on for as long as that item does.
  std::string staggeredHead(const Interleaving &Whole, Step &Loop) const {
    const CountedLoop Counted = *countedLoopOf(Kernel, *Loop.Code);
    const std::string Name = Counted.Counter->getNameAsString();
    const std::string Type = typeNameOf(Kernel, Counted.Counter->getType())
                                 .value_or(typeTextOf(Kernel.survey(), *Counted.Counter));
    const std::string Start = Edit.freshName(Kernel.function(), wordsFor("first", Name));
    const std::string Offset = Edit.freshName(Kernel.function(), "offset");
    Copy First = Merged.spellingOfFirst();
    inlineVariables(Kernel, First, *Counted.Start, Planned.Varying);
    const Expr &Begin = *Counted.Start->IgnoreImplicit();
    const auto *Sum = dyn_cast<BinaryOperator>(&Begin);
    const bool Binds = !Sum || Sum->isAdditiveOp() || Sum->isMultiplicativeOp();
    const std::string Bound = Whole.Text.text(*Counted.Bound);
    Loop.Body[0].Text = fmt::format(fmt::runtime(Binds ? "{}{} = {} + {};" : "{}{} = ({}) + {};"),
                                    Counted.DeclaresCounter ? "const " + Type + " " : "", Name,
                                    Whole.Text.text(Begin), Offset);
    llvm::find_if(Loop.Body, [](const Step &Each) { return Each.Kind == Step::Run; })
        ->Body[0]
        .Text =
        fmt::format("if ({} {} {}) continue;", Name, Counted.Test == BO_LT ? ">=" : ">", Bound);
    return fmt::format("const {0} {1} = {2};\nfor ({0} {3} = 0; {1} + {3} {4} {5}; {3} += {6})",
                       Type, Start, First.text(Begin), Offset,
                       BinaryOperator::getOpcodeStr(Counted.Test).str(), Bound,
                       Whole.Text.text(*Counted.Step));
  }

  std::string opened(Interleaving &Whole, Step &Each, Scope Inside, const std::string &Exit,
                     const Flags &Entering) {
    if (Each.Kind == Step::Block)
      return "{\n" + print(Whole, Each.Body, Inside, Exit) + "}";
    if (Each.Kind == Step::Loop) {
      ++Saved.Loops;
      MayHaveStored |= stores(Each);
      const Stmt &Loop = withoutPragma(*Each.Code);
      const SourceLocation End = isa<ForStmt>(Loop) ? cast<ForStmt>(Loop).getRParenLoc()
                                                    : cast<WhileStmt>(Loop).getRParenLoc();
      const Span Bytes = statementSpanOf(Kernel.survey(), *Each.Code);
      const std::string Head = Each.IsStaggered
                                   ? staggeredHead(Whole, Each)
                                   : Whole.Text.text(Bytes.through(spanOf(Kernel.survey(), End)));
      return Head + " {\n" + print(Whole, Each.Body, Inside, "continue") + "}";
    }
    if (Each.IsMasked)
      Inside.adopt(Entering);
    std::string Text = fmt::format(
        "if ({}) {{\n", Each.IsMasked ? Entering.Any : Whole.Text.text(*Each.branch().getCond()));
    Text += print(Whole, Each.Body, Inside, Exit) + "}";
    return Each.Else.empty() ? Text
                             : Text + " else {\n" + print(Whole, Each.Else, Inside, Exit) + "}";
  }

  /// Exit is the statement by which all items together skip the rest of Steps.
  std::string print(Interleaving &Whole, std::vector<Step> &Steps, Scope Here,
                    const std::string &Exit) {
    std::string Text;
    Flags Entering;
    for (const auto &[At, Each] : llvm::enumerate(Steps)) {
      if (Each.How == Step::Recomputed) {
        Here.Indices.push_back(Each);
      } else if (Each.How == Step::Opened) {
        Text += Each.Above + opened(Whole, Each, Here, Exit, Entering) + Each.Beside + "\n";
      } else if (Each.Kind != Step::Run) {
        Saved.Barriers += Each.Does.Barriers.size();
        Text += Each.Above + Own.sharedText(Each) + Each.Beside + "\n";
      } else {
        const bool Enters = Each.Body.back().IsMasked;
        const bool Thins =
            llvm::any_of(Each.Body, std::mem_fn(&Step::exits)) && At + 1 + Enters < Steps.size();
        std::vector<Step> Run = Here.Indices;
        llvm::append_range(Run, Each.Body);
        Text += Own.declareArrays(Run);
        const Turnout Loading{Here.Mask, MayHaveStored && !Here.MaskSkipsSurplus};
        MayHaveStored |= llvm::any_of(Run, stores);
        const Turnout Finishing{Here.Mask, MayHaveStored && !Here.MaskSkipsSurplus};
        const Flags Staying = Thins ? newFlags("active") : Flags{};
        if (Thins) {
          Text += Staying.declaration(Merged);
          Run.insert(Run.end() - Enters, Staying.raising(Merged));
        }
        if (Enters) {
          Entering = newFlags("inside");
          Text += Entering.declaration(Merged);
          Run.back().Body = {Entering.raising(Merged)};
        }
        Text += writeRun(Whole, Run, Loading, Finishing);
        if (Thins) {
          Text += fmt::format("if (!{}) {};\n", Staying.Any, Exit);
          Here.adopt(Staying);
        }
        llvm::copy_if(Each.Body, std::back_inserter(Here.Indices),
                      [](const Step &Part) { return Part.How == Step::Recomputed; });
      }
    }
    return Text;
  }

  const KernelCode &Kernel;
  Draft &Edit;
  const Plan &Planned;
  const Items &Merged;
  Copies Own;
  /// Before the first store, a surplus block may harmlessly repeat the work of the last real one. A
  /// surplus thread never may, since another thread does that work, so for threads this starts set.
  bool MayHaveStored = Merged.Index.Kind == Builtin::ThreadIdx;
};

} // namespace

std::string Savings::description() const {
  std::vector<std::string> Shared;
  for (const auto &[Count, Noun] : {std::pair{SharedLoads, "loads"},
                                    {Loops, "loops"},
                                    {Barriers, "barriers"},
                                    {Atomics, "atomics"}})
    if (Count > 0)
      Shared.emplace_back(Noun);
  if (Shared.empty())
    return "so that their loads overlap";
  const std::string Final = Shared.back();
  Shared.pop_back();
  return "so that they share " + (Shared.empty() ? "" : llvm::join(Shared, ", ") + " and ") + Final;
}

Savings interleave(const KernelCode &Kernel, Draft &Edit, const Plan &Planned, Builtin Index,
                   unsigned Factor) {
  const Items Merged(Kernel, Edit, Index, Factor);
  Interleaver Writer(Kernel, Edit, Planned, Merged);
  const std::string Body = Writer.write();
  Edit.replace(insideOf(Kernel.survey(), Kernel.body()),
               "\n" + Merged.declaration(Writer.Saved.description()) + Body);
  return Writer.Saved;
}

} // namespace gpuopt::transform::merging
