#include "clang_plugin/transforms/arrays/LocalArrays.h"

#include "clang_plugin/transforms/arrays/ArrayText.h"
#include "clang_plugin/transforms/kit/Purity.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/MapVector.h>

namespace gpuopt::transform {
namespace {

/// The compiler unrolls a loop of a constant length up to about this by itself.
constexpr int64_t LongestUnrolled = 64;
/// A thread has 255 registers of four bytes.
constexpr uint64_t RegisterBytes = 1020;

std::vector<CountedLoop> countedLoopsAround(const KernelCode &Kernel, const Stmt &Part) {
  std::vector<CountedLoop> Loops;
  for (const Stmt *Each : Kernel.loopsAround(Part))
    if (const std::optional<CountedLoop> Loop = countedLoopOf(Kernel, *Each))
      Loops.push_back(*Loop);
  return Loops;
}

/// True if Value is a constant in each turn of Loops.
bool followsFrom(const KernelCode &Kernel, const Polynomial &Value,
                 llvm::ArrayRef<CountedLoop> Loops) {
  // A name that ends in ")" is a composite symbol, whose own operands are listed beside it.
  const auto IsCounter = [&](const std::string &Name) {
    for (size_t Index = 0; Index < Loops.size(); ++Index)
      if (const CountedLoop &Loop = Loops[Index]; Symbol::of(*Loop.Counter).Name == Name)
        return Loop.stride(Kernel).constant() &&
               followsFrom(Kernel, polynomialOf(Kernel, *Loop.Start), Loops.drop_front(Index + 1));
    return false;
  };
  for (const auto &[Factors, Times] : Value.terms())
    for (const Symbol &Each : Factors)
      if (Each.IsLoaded ||
          (Each.Inside.empty() ? !IsCounter(Each.Name)
                               : !llvm::all_of(Each.Inside, [&](const std::string &Name) {
                                   return Name.ends_with(")") || IsCounter(Name);
                                 })))
        return false;
  return true;
}

const LoopHintAttr *pragmaOf(const KernelCode &Kernel, const CountedLoop &Loop) {
  const auto *Marked = dyn_cast_or_null<AttributedStmt>(Kernel.parentOf(*Loop.Loop));
  return Marked ? dyn_cast<LoopHintAttr>(Marked->getAttrs()[0]) : nullptr;
}

bool asksForUnrolling(const LoopHintAttr *Pragma) {
  return Pragma && Pragma->getOption() == LoopHintAttr::Unroll &&
         Pragma->getState() != LoopHintAttr::Disable;
}

bool hasConstantBound(const KernelCode &Kernel, const CountedLoop &Loop) {
  // A helper's parameter is often a constant at each call.
  const bool IsHelpers = Kernel.functionOf(*Loop.Loop) != &Kernel.function() &&
                         isa_and_nonnull<ParmVarDecl>(variableOf(*Loop.Bound));
  if (IsHelpers)
    return llvm::all_of(Kernel.all<CallExpr>(), [&](const CallExpr *Call) {
      const CallFrame Frame = frameOf(*Call, nullptr);
      return Frame.Callee != Kernel.functionOf(*Loop.Loop) ||
             polynomialOf(Kernel, *Loop.Bound, &Frame).constant();
    });
  return followsFrom(Kernel, polynomialOf(Kernel, *Loop.Bound),
                     countedLoopsAround(Kernel, *Loop.Loop));
}

bool staysRolled(const KernelCode &Kernel, const CountedLoop &Loop) {
  const LoopHintAttr *Pragma = pragmaOf(Kernel, Loop);
  return !hasConstantBound(Kernel, Loop) ||
         (!asksForUnrolling(Pragma) && (Pragma || Loop.constantTurns(Kernel) > LongestUnrolled));
}

void addPragma(const KernelCode &Kernel, const CountedLoop &Loop, Draft &Edit) {
  const Survey &Code = Kernel.survey();
  const LoopHintAttr *Pragma = pragmaOf(Kernel, Loop);
  if (asksForUnrolling(Pragma))
    return;
  const Span Start = spanOf(Code, Loop.Loop->getSourceRange()).start();
  const StringRef Text = Code.sources().getBufferData(Start.File);
  const unsigned At =
      Pragma ? Code.sources().getFileOffset(Code.sources().getExpansionLoc(Pragma->getLocation()))
             : Start.Begin;
  const unsigned Line = Text.take_front(At).rfind('\n') + 1;
  if (!Pragma) {
    const bool StartsLine = Text.slice(Line, At).trim().empty();
    return Edit.replace(Start, StartsLine ? "#pragma unroll\n" : "\n#pragma unroll\n");
  }
  const StringRef Directive =
      Text.slice(Line, Text.find('\n', At)).split("//").first.split("/*").first.trim();
  if (!Directive.starts_with('#') || Directive.ends_with('\\'))
    throw Refusal("the loop's pragma comes from a macro");
  const unsigned Begin = Directive.data() - Text.data();
  Edit.replace(Span{Start.File, Begin, Begin + static_cast<unsigned>(Directive.size())},
               "#pragma unroll");
}

/// True if each turn of the loop makes the access.
bool isInEachTurn(const KernelCode &Kernel, const CountedLoop &Loop, const Expr &Access) {
  for (const Stmt *Above = Kernel.parentOf(Access); Above != Loop.Loop;
       Above = Kernel.parentOf(*Above))
    if (const auto *Both = dyn_cast<BinaryOperator>(Above);
        !isa<Expr, DeclStmt, CompoundStmt>(Above) || isa<ConditionalOperator, LambdaExpr>(Above) ||
        (Both && Both->isLogicalOp()))
      return false;
  return effectsOf(Kernel, *Loop.Loop->getBody()).Jumps.empty();
}

/// A bound for a loop's counter that follows from the size of an array that it indexes.
struct Limit {
  int64_t Value = INT64_MAX;
  std::string Text;
  bool IsProved = false;
};

Limit limitFrom(const KernelCode &Kernel, const CountedLoop &Loop, const MemoryAccess &Access) {
  const VarDecl &Array = *Access.At.Root;
  const Symbol Counter = Symbol::of(*Loop.Counter);
  const int64_t Stride =
      Access.At.OffsetBytes->strideOf(Counter).value_or(0).constant().value_or(0);
  if (Stride <= 0 || !contains(*Loop.Loop, *Access.Node) ||
      Kernel.functionOf(*Loop.Loop) != Kernel.functionOf(*Kernel.declarationOf(Array)))
    return {};
  const std::vector<Dimension> Sizes = dimensionsOf(Kernel.survey(), Array);
  std::vector<const Expr *> Indices;
  for (const auto *Element = dyn_cast<ArraySubscriptExpr>(Access.Node); Element;
       Element = dyn_cast<ArraySubscriptExpr>(&bare(*Element->getBase())))
    Indices.insert(Indices.begin(), Element->getIdx());
  for (const auto &[Index, Size] : llvm::zip(Indices, Sizes))
    if (variableOf(*Index) == Loop.Counter && Size.Size && mentions(*Access.Node, Array))
      return {Size.Length, operandTextOf(Kernel.survey(), *Size.Size),
              isInEachTurn(Kernel, Loop, *Access.Node)};
  const auto Constant = Access.At.OffsetBytes->terms().find({});
  const int64_t First = Constant == Access.At.OffsetBytes->terms().end() ? 0 : Constant->second;
  const int64_t Value = llvm::divideCeilSigned(
      static_cast<int64_t>(bytesOf(Kernel, Array.getType())) - First, Stride);
  return {Value, std::to_string(Value)};
}

void addBound(const KernelCode &Kernel, const CountedLoop &Loop, const Limit &Most, Draft &Edit) {
  const Survey &Code = Kernel.survey();
  const unsigned Line = Kernel.lineOf(*Loop.Loop);
  const std::string Counter = Loop.Counter->getNameAsString();
  if (Most.Text.empty() || (Loop.Test != BO_LT && Loop.Test != BO_LE) || Loop.CountsDown ||
      hasSideEffect(Kernel, *Loop.Bound))
    throw Refusal(fmt::format("the loop on line {} needs a constant bound first", Line));
  Edit.replace(*Loop.Loop->getCond(), Counter + " < " + Most.Text);
  const std::vector<const Stmt *> Body = statementsOf(*Loop.Loop->getBody());
  Edit.addBefore(Kernel, *Body.front(),
                 fmt::format("if ({} {} {}) break;", Counter, Loop.Test == BO_LT ? ">=" : ">",
                             textOf(Code, *Loop.Bound)));
  if (!Most.IsProved)
    Edit.assume(fmt::format("{} stays below {} in the loop on line {}", Counter, Most.Text, Line));
}

} // namespace

bool isSteeredByData(const KernelCode &Kernel, const Expr &Index) {
  return !followsFrom(Kernel, polynomialOf(Kernel, Index), countedLoopsAround(Kernel, Index));
}

std::vector<LocalArray> indexedArraysOf(const KernelCode &Kernel) {
  llvm::MapVector<const VarDecl *, LocalArray> Found;
  std::set<const VarDecl *> Concerned;
  for (const MemoryAccess &Access : effectsOf(Kernel, Kernel.body()).Accesses) {
    const VarDecl *Array = Access.At.Root;
    if (Access.At.In != MemorySpace::Local || !Array || !Array->getType()->isConstantArrayType() ||
        !Kernel.declarationOf(*Array))
      continue;
    LocalArray &Entry = Found.try_emplace(Array, Array).first->second;
    if (Kernel.concerns(*Access.Node) || Kernel.concerns(*Kernel.declarationOf(*Array)))
      Concerned.insert(Array);
    std::vector<CountedLoop> Loops = countedLoopsAround(Kernel, *Access.Node);
    if (Access.Via)
      llvm::append_range(Loops, countedLoopsAround(Kernel, *Access.Via));
    if (!Access.At.OffsetBytes || !followsFrom(Kernel, *Access.At.OffsetBytes, Loops)) {
      Entry.ByData = true;
      continue;
    }
    for (const CountedLoop &Loop : Loops)
      if (Access.At.OffsetBytes->uses(Symbol::of(*Loop.Counter)) && staysRolled(Kernel, Loop))
        Entry.Loops.emplace_back(Loop, Access);
  }
  std::vector<LocalArray> Arrays;
  for (auto &[Array, Entry] : Found)
    if (Concerned.contains(Array) && (Entry.ByData || !Entry.Loops.empty()))
      Arrays.push_back(std::move(Entry));
  return Arrays;
}

bool unrollLoopsOver(const KernelCode &Kernel, const std::vector<LocalArray> &Arrays, Draft &Edit) {
  llvm::MapVector<const ForStmt *, std::pair<CountedLoop, Limit>> Loops;
  for (const LocalArray &Array : Arrays) {
    if (bytesOf(Kernel, Array.Variable->getType()) > RegisterBytes)
      throw Refusal(Array.Variable->getNameAsString() + " is larger than a thread's registers");
    for (const auto &[Loop, Access] : Array.Loops) {
      Limit &Best = Loops.try_emplace(Loop.Loop, Loop, Limit()).first->second.second;
      const Limit Next = hasConstantBound(Kernel, Loop) ? Limit() : limitFrom(Kernel, Loop, Access);
      // A guess must be the widest, so that it holds wherever any of the accesses is valid.
      if (!Next.Text.empty() &&
          (Best.Text.empty() || (!Best.IsProved && (Next.IsProved || Next.Value > Best.Value))))
        Best = Next;
    }
  }
  bool AddedBound = false;
  for (const auto &[Loop, Most] : llvm::make_second_range(Loops)) {
    addPragma(Kernel, Loop, Edit);
    if (hasConstantBound(Kernel, Loop))
      continue;
    addBound(Kernel, Loop, Most, Edit);
    AddedBound = true;
  }
  return AddedBound;
}

} // namespace gpuopt::transform
