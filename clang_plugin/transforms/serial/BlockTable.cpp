#include "clang_plugin/transforms/serial/BlockTable.h"

#include "clang_plugin/transforms/serial/CostlyMath.h"
#include "clang_plugin/transforms/serial/LoopTurn.h"

namespace gpuopt::transform::serial {
namespace {

/// Of all tables together. As floats, that leaves room for a multiprocessor's full set of blocks.
constexpr int64_t MostEntries = 2048;
/// With fewer, a value that is computed once saves less than its barrier costs.
constexpr uint64_t LeastThreadsForOneValue = 128;

/// The loops whose counters a value depends on, outermost first.
using Axes = std::vector<const ForStmt *>;

/// Reads which values a block could compute at the kernel's start.
class Uniformity {
public:
  explicit Uniformity(const KernelCode &Kernel) : Kernel(Kernel) {}

  bool collect(const Stmt &Value, Axes &Into) const {
    const auto *Node = dyn_cast<Expr>(&Value);
    if (!Node || isRisky(Kernel, Value) || isa<LambdaExpr, StmtExpr>(Value) ||
        (isa<BinaryOperator>(Node) && cast<BinaryOperator>(Node)->isAssignmentOp()))
      return false;
    if (const std::optional<Builtin> Register = builtinOf(*Node))
      return Register->Kind != Builtin::ThreadIdx;
    if (const auto *Mention = dyn_cast<DeclRefExpr>(Node); Mention && variableOf(*Mention))
      return collectVariable(*Mention, Into);
    return llvm::all_of(partsOf(Value), [&](const Stmt *Part) { return collect(*Part, Into); });
  }

  /// As it can be written at the kernel's start.
  std::string textOf(const Expr &Value) const {
    return textWithDefinitions(Kernel, Value, Copy(Kernel), [&](const DeclRefExpr &Mention) {
      return variableOf(Mention) ? Kernel.soleValueOf(*variableOf(Mention)) : nullptr;
    });
  }

  std::string operandOf(const Expr &Value) const {
    const bool Binds =
        !isa<BinaryOperator, ConditionalOperator, UnaryOperator>(Value.IgnoreImplicit());
    return Binds ? textOf(Value) : "(" + textOf(Value) + ")";
  }

private:
  bool collectVariable(const DeclRefExpr &Mention, Axes &Into) const {
    const VarDecl &Variable = *variableOf(Mention);
    if (!Kernel.declarationOf(Variable))
      return !Kernel.isChanged(Variable);
    if (const Expr *Sole = Kernel.soleValueOf(Variable))
      return Variable.getType()->isScalarType() && !isa<InitListExpr>(Sole) &&
             !mentions(*Sole, Variable) && collect(*Sole, Into);
    for (const Stmt *Loop : Kernel.loopsAround(Mention)) {
      const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop);
      if (!Counted || Counted->Counter != &Variable)
        continue;
      if (!llvm::is_contained(Into, Counted->Loop))
        Into.push_back(Counted->Loop);
      Axes Outer;
      return contains(*Counted->Loop->getBody(), Mention) && Counted->stride(Kernel) == 1 &&
             (Counted->Test == BO_LT || Counted->Test == BO_LE) &&
             collect(*Counted->Start, Outer) && collect(*Counted->Bound, Outer) && Outer.empty();
    }
    return false;
  }

  const KernelCode &Kernel;
};

class TableWriter {
public:
  TableWriter(const KernelCode &Kernel, const Axes &Loops, int64_t Entries, Draft &Edit)
      : Kernel(Kernel), Same(Kernel), Edit(Edit), Entries(Entries) {
    for (const ForStmt *Each : Loops)
      Heads.push_back(countedLoopOf(Kernel, *Each).value());
  }

  void write(const std::vector<const CallExpr *> &Calls) {
    const std::string Size = Heads.empty() ? "" : fresh("table size");
    const std::string Entry = Heads.empty() ? "" : fresh("entry");
    Columns = Heads.size() == 2 ? fresh("table columns") : "";
    std::string Tables;
    std::string Fills;
    for (const CallExpr *Call : Calls) {
      const std::string Name =
          fresh(costlyFunctionOf(Kernel, *Call) + (Heads.empty() ? " of block" : " table"));
      const auto At = [&](const std::string &Index) {
        return Heads.empty() ? Name : Name + "[" + Index + "]";
      };
      Tables += fmt::format("__shared__ {} {};\n", valueTypeTextOf(Kernel, *Call), At(Size));
      Fills += fmt::format("{} = {};\n", At(Entry), Same.textOf(*Call));
      Edit.replace(*Call, Heads.empty()
                              ? Name
                              : fmt::format("({} < {}\n? {} : {})", indexText(), Size,
                                            At(indexText()), textOf(Kernel.survey(), *Call)));
    }
    const auto [Thread, Threads] = threadTexts();
    const std::string Text =
        Heads.empty()
            ? fmt::format("{}if ({} == 0) {{\n{}}}\n", Tables, Thread, Fills)
            : fmt::format(
                  "constexpr int {0} = {1};\n{2}{3}for (int {4} = {5}; {4} < {0}{6}; {4} += "
                  "{7}) {{\n{8}{9}}}\n",
                  Size, std::bit_ceil<uint64_t>(Entries), Tables, columnsText(), Entry, Thread,
                  Columns.empty() ? "" : " && " + Columns + " > 0", Threads, countersText(Entry),
                  Fills);
    Edit.addBefore(Kernel, *Kernel.body().body_front(),
                   "// Every thread needs the same values, so the block computes each once.\n" +
                       Text + "__syncthreads();\n\n");
  }

private:
  std::string fresh(const std::string &Words) { return Edit.freshName(Kernel.function(), Words); }

  bool startsAtZero(const CountedLoop &Head) const {
    return isa<IntegerLiteral>(bare(*Head.Start)) && !Head.Start->getBeginLoc().isMacroID() &&
           constantOf(*Head.Start, Kernel.context()) == 0;
  }

  std::string lessStart(const std::string &Value, const CountedLoop &Head) const {
    return startsAtZero(Head) ? Value : Value + " - " + Same.operandOf(*Head.Start);
  }

  std::string indexText() const {
    const std::string First = lessStart(Heads[0].Counter->getNameAsString(), Heads[0]);
    return Heads.size() == 1
               ? First
               : fmt::format("{} * {} + {}", startsAtZero(Heads[0]) ? First : "(" + First + ")",
                             Columns, lessStart(Heads[1].Counter->getNameAsString(), Heads[1]));
  }

  std::string columnsText() const {
    return Columns.empty() ? ""
                           : fmt::format("const int {} = {}{};\n", Columns,
                                         lessStart(Same.operandOf(*Heads[1].Bound), Heads[1]),
                                         Heads[1].Test == BO_LE ? " + 1" : "");
  }

  /// Declares the counters as they are in the turn that an entry is for.
  std::string countersText(const std::string &Entry) const {
    std::string Text;
    for (const auto &[Index, Head] : llvm::enumerate(Heads)) {
      const std::string Turn = Columns.empty() ? Entry : Entry + (Index ? " % " : " / ") + Columns;
      Text += fmt::format("const {} {} = {}{};\n", typeTextOf(Kernel.survey(), *Head.Counter),
                          Head.Counter->getNameAsString(),
                          startsAtZero(Head) ? ""
                                             : (isa<UnaryOperator>(bare(*Head.Start))
                                                    ? Same.textOf(*Head.Start)
                                                    : Same.operandOf(*Head.Start)) +
                                                   " + ",
                          Turn);
    }
    return Text;
  }

  /// A thread's number and the block's size, along the axes that the kernel tells apart.
  std::pair<std::string, std::string> threadTexts() const {
    const std::set<Builtin> Used = effectsOf(Kernel, Kernel.body()).Builtins;
    if (Used.contains({Builtin::ThreadIdx, 2}))
      return {"(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x",
              "blockDim.x * blockDim.y * blockDim.z"};
    if (Used.contains({Builtin::ThreadIdx, 1}))
      return {"threadIdx.y * blockDim.x + threadIdx.x", "blockDim.x * blockDim.y"};
    return {"threadIdx.x", "blockDim.x"};
  }

  const KernelCode &Kernel;
  const Uniformity Same;
  Draft &Edit;
  const int64_t Entries;
  std::vector<CountedLoop> Heads;
  std::string Columns;
};

/// True if it is the fill of an earlier table, or what is computed when one is too small.
bool belongsToATable(const KernelCode &Kernel, const CallExpr &Call) {
  const Stmt *User = Kernel.parentOf(Call);
  const auto *Choice = dyn_cast<ConditionalOperator>(User);
  const auto *Setting = dyn_cast<BinaryOperator>(User);
  const Expr *Beside = Choice                                         ? Choice->getTrueExpr()
                       : Setting && Setting->getOpcode() == BO_Assign ? Setting->getLHS()
                                                                      : nullptr;
  return Beside && bare(*Beside).isGLValue() &&
         addressOf(Kernel, bare(*Beside)).In == MemorySpace::Shared;
}

} // namespace

void offerBlockTable(const KernelCode &Kernel, Offers &Out) {
  const Uniformity Same(Kernel);
  std::map<Axes, std::vector<const CallExpr *>> Groups;
  std::vector<const CallExpr *> Taken;
  for (const CallExpr *Call : allIn<CallExpr>(Kernel.body())) {
    Axes Loops;
    if (costlyFunctionOf(Kernel, *Call).empty() || Kernel.functionOf(*Call) != &Kernel.function() ||
        llvm::any_of(Taken, [&](auto *Outer) { return contains(*Outer, *Call); }) ||
        !Same.collect(*Call, Loops) || Loops.size() > 2 || !Kernel.concerns(*Call) ||
        !findSpan(Kernel.survey(), Call->getSourceRange()) || isOfConstants(Kernel, *Call))
      continue;
    Taken.push_back(Call);
    if (Loops.size() == 2 && contains(*Loops[1], *Loops[0]))
      std::swap(Loops[0], Loops[1]);
    if (!belongsToATable(Kernel, *Call))
      Groups[Loops].push_back(Call);
  }
  const Observed *Seen = Kernel.seen();
  for (const auto &[Loops, Calls] : Groups) {
    int64_t Entries = 1;
    std::vector<std::string> Counters;
    for (const ForStmt *Each : Loops) {
      const CountedLoop Head = countedLoopOf(Kernel, *Each).value();
      Entries *= std::min(Head.observedTurns(Kernel).value_or(0), MostEntries + 1);
      Counters.push_back(Head.Counter->getNameAsString());
    }
    if (Entries == 0 || Entries * std::ssize(Calls) > MostEntries ||
        (Loops.empty() && (!Seen || volume(Seen->Launch.Block) < LeastThreadsForOneValue ||
                           Seen->Bound == "dram" || Seen->Bound == "l2")))
      continue;
    Out.add(Loops.empty() ? "once=block" : "table=" + llvm::join(Counters, ","), [&](Draft &Edit) {
      TableWriter(Kernel, Loops, Entries, Edit).write(Calls);
      std::vector<std::string> Texts;
      for (const CallExpr *Call : Calls)
        Texts.push_back(textOf(Kernel.survey(), *Call));
      Edit.advise(fmt::format("compute {} once in each block{}, in shared memory",
                              llvm::join(Texts, ", "),
                              Loops.empty() ? "" : " for each " + llvm::join(Counters, " and ")));
      Edit.promise(Loops.empty() ? 1.1 : 1.8);
    });
  }
}

} // namespace gpuopt::transform::serial
