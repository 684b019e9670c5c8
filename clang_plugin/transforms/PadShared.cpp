/// Gives a __shared__ array a layout whose lanes meet in fewer banks: see
/// docs/transforms/pad-shared.md.
#include "clang_plugin/frontend/SourceFacts.h"
#include "clang_plugin/transforms/arrays/ArrayText.h"
#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/kit/Purity.h"
#include "clang_plugin/transforms/math/NestedEdit.h"

namespace gpuopt::transform {
namespace {

constexpr const char *Skewed =
    R"(// Leaves a gap after each run of elements, so that lanes a run apart use different banks.
$ inline unsigned @(unsigned index, unsigned run, unsigned gap) {
return index + index / run * gap;
})";

constexpr const char *Split =
    R"(// Stores groups of elements member by member, so that neighbouring lanes use different banks.
$ inline unsigned @(unsigned index, unsigned width, unsigned size) {
return index % width * ((size + width - 1) / width) + index / width;
})";

struct Layout {
  std::string Parameters;
  uint64_t AddedBytes = 0;
  std::function<void(Draft &)> Write;
};

/// The least and the greatest value of Index, if constants, the block and counted loops decide
/// them. Conditions are not heeded.
std::optional<std::pair<int64_t, int64_t>> rangeOf(const KernelCode &Kernel, const Expr &Index) {
  std::map<Symbol, std::pair<int64_t, int64_t>> Ranges;
  for (const LaunchSite &Site : Kernel.launches())
    for (unsigned Axis = 0; Site.Block && Axis < 3; ++Axis) {
      int64_t &Last = Ranges[Symbol::of({Builtin::ThreadIdx, Axis})].second;
      Last = std::max<int64_t>(Last, (*Site.Block)[Axis] - 1);
    }
  for (const Stmt *Each : Kernel.loopsAround(Index))
    if (const std::optional<CountedLoop> Loop = countedLoopOf(Kernel, *Each))
      if (const auto First = polynomialOf(Kernel, *Loop->Start).constant();
          First && Loop->constantTurns(Kernel))
        Ranges[Symbol::of(*Loop->Counter)] =
            std::minmax({*First, *First + (*Loop->constantTurns(Kernel) - 1) *
                                              *Loop->stride(Kernel).constant()});
  std::pair<int64_t, int64_t> Sum;
  const Polynomial Value = polynomialOf(Kernel, Index);
  for (const auto &[Factors, Times] : Value.terms()) {
    if (Factors.size() > 1 || (Factors.size() == 1 && !Ranges.contains(Factors[0])))
      return std::nullopt;
    const auto [Low, High] =
        Factors.empty() ? std::pair<int64_t, int64_t>(1, 1) : Ranges[Factors[0]];
    Sum.first += std::min(Low * Times, High * Times);
    Sum.second += std::max(Low * Times, High * Times);
  }
  return Sum;
}

bool isConditional(const KernelCode &Kernel, const Stmt &Part) {
  for (const Stmt *Above = &Part; Above; Above = Kernel.parentOf(*Above))
    if (const auto *Both = dyn_cast<BinaryOperator>(Above);
        isa<IfStmt, ConditionalOperator, WhileStmt>(Above) || (Both && Both->isLogicalOp()))
      return true;
  return !Kernel.all<ReturnStmt>().empty();
}

/// The layouts of one array.
class SharedArray {
public:
  SharedArray(const KernelCode &Kernel, const VarDecl &Array)
      : Kernel(Kernel), Code(Kernel.survey()), Array(Array), Name(Array.getNameAsString()),
        Element(Code.Context.getBaseElementType(Array.getType())) {
    for (QualType Type = Array.getType();
         const ConstantArrayType *Level = Code.Context.getAsConstantArrayType(Type);
         Type = Level->getElementType())
      Lengths.push_back(Level->getSExtSize());
  }

  /// The simplest first.
  std::vector<Layout> layoutsFor(std::map<std::string, int64_t> Figures) const {
    const uint64_t Bytes = bytesOf(Kernel, Array.getType());
    const int64_t Pad = Figures["pad_elements"];
    const int64_t Width = Figures["split_width"];
    const int64_t Run = Figures["skew_run"];
    const int64_t Gap = Figures["skew_gap"];
    const bool IsFlat = Lengths.size() == 1 && Element->isScalarType();
    std::vector<Layout> All;
    const auto Add = [&](const std::string &How, uint64_t Added, const auto &Write) {
      All.push_back({fmt::format("array={} {}", Name, How), Added, Write});
    };
    if (Lengths.size() > 1 && Pad > 0)
      Add(fmt::format("pad={}", Pad), Bytes / Lengths.back() * Pad,
          [*this, Pad](Draft &Edit) { pad(Edit, Pad); });
    if (Lengths.size() == 2 && Width > 0)
      Add("transposed", 0, [*this](Draft &Edit) { transpose(Edit); });
    if (IsFlat && Width > 0)
      Add(fmt::format("split={}", Width), Width * bytesOf(Kernel, Element),
          [*this, Width](Draft &Edit) { split(Edit, Width); });
    if (Lengths.size() < 2)
      if (const VarDecl *Slice = sliceVariable())
        Add("interleaved", 0, [*this, Slice](Draft &Edit) { interleave(Edit, *Slice); });
    if (IsFlat && Run > 0)
      Add(fmt::format("skew={}/{}", Gap, Run), Bytes / Run * Gap,
          [*this, Run, Gap](Draft &Edit) { skew(Edit, Run, Gap); });
    return All;
  }

  /// True if lanes along x walk down a column of rows that start in the same banks.
  bool isReadDownColumns() const {
    constexpr uint64_t HalfOfBanks = 64;
    return Lengths.size() > 1 && Lengths.back() * bytesOf(Kernel, Element) % HalfOfBanks == 0 &&
           llvm::any_of(Kernel.all<ArraySubscriptExpr>(), [&](const ArraySubscriptExpr *Row) {
             return Row->getType()->isArrayType() && addressOf(Kernel, *Row).Root == &Array &&
                    polynomialOf(Kernel, *Row->getIdx())
                            .strideOf(Symbol::of({Builtin::ThreadIdx, 0}))
                            .value_or(0) != Polynomial(0);
           });
  }

private:
  /// The language forbids a subscript beyond its row, but programs that use one do work.
  void requireWithinRows(Draft &Edit) const {
    for (const ElementUse &Use : elementUsesOf(Kernel, Array)) {
      const auto Range = rangeOf(Kernel, *Use.Indices.back());
      const bool InFirstRow = llvm::all_of(llvm::drop_end(Use.Indices), [&](const Expr *Index) {
        return constantOf(*Index, Code.Context) == 0;
      });
      const unsigned Line = Kernel.lineOf(*Use.Whole);
      if (Range ? Range->first >= 0 && Range->second < Lengths.back() : !InFirstRow)
        continue;
      if (Range && !isConditional(Kernel, *Use.Whole))
        throw Refusal(fmt::format("line {} reaches past the end of a row of {}", Line, Name));
      Edit.assume(fmt::format("line {} reaches no further than the end of a row", Line));
    }
  }

  void pad(Draft &Edit, int64_t Elements) const {
    const Dimension Last = dimensionsOf(Code, Array).back();
    requireWithinRows(Edit);
    const auto *Both = dyn_cast<BinaryOperator>(Last.Size->IgnoreImplicit());
    const std::string Size = Both && (Both->isAdditiveOp() || Both->isMultiplicativeOp())
                                 ? textOf(Code, *Last.Size)
                                 : operandTextOf(Code, *Last.Size);
    Edit.replace(Last.Inside, fmt::format("{} + {}", Size, Elements));
    Edit.advise(fmt::format("pad each row of {} from {} to {} elements", Name, Last.Length,
                            Last.Length + Elements));
  }

  void transpose(Draft &Into) const {
    const std::vector<Dimension> Sizes = dimensionsOf(Code, Array);
    requireWithinRows(Into);
    Into.replace(Sizes[0].Inside, textOf(Code, Sizes[1].Inside));
    Into.replace(Sizes[1].Inside, textOf(Code, Sizes[0].Inside));
    rewriteUses(Into, Array, [&](NestedEdit &Edit, const ElementUse &Use) {
      if (llvm::any_of(Use.Indices, [&](auto *Index) { return hasSideEffect(Kernel, *Index); }))
        throw Refusal("a subscript of " + Name + " has a side effect");
      return fmt::format("{}[{}][{}]", Name, Edit.text(*Use.Indices[1]),
                         Edit.text(*Use.Indices[0]));
    });
    Into.advise("exchange the two dimensions of " + Name);
  }

  void skew(Draft &Into, int64_t Run, int64_t Gap) const {
    const Dimension Size = dimensionsOf(Code, Array)[0];
    Into.replace(Size.Inside,
                 fmt::format("{} * {} / {}", operandTextOf(Code, *Size.Size), Run + Gap, Run));
    reindex(Into, "skewedIndex", Skewed, fmt::format("{}, {}", Run, Gap));
    Into.advise(fmt::format("enlarge {}, and index it as [i + i / {} * {}]", Name, Run, Gap));
  }

  void split(Draft &Into, int64_t Width) const {
    const Dimension Size = dimensionsOf(Code, Array)[0];
    const std::string Length = textOf(Code, *Size.Size);
    if (!isa<IntegerLiteral>(Size.Size) || Size.Size->getBeginLoc().isMacroID() ||
        Size.Length % Width != 0)
      Into.replace(Size.Inside, fmt::format("({} + {}) / {} * {}", operandTextOf(Code, *Size.Size),
                                            Width - 1, Width, Width));
    reindex(Into, "splitIndex", Split, fmt::format("{}, {}", Width, Length));
    Into.advise(fmt::format("split {0} into {1} parts, so that element [i * {1} + k] becomes "
                            "[k * {2} + i]",
                            Name, Width, llvm::divideCeil(Size.Length, Width)));
  }

  void reindex(Draft &Into, const std::string &Helper, const char *Definition,
               const std::string &Arguments) const {
    rewriteUses(Into, Array, [&](NestedEdit &Edit, const ElementUse &Use) {
      const std::string Called =
          Edit.needHelper(*Kernel.functionOf(*Use.Whole), false, Helper, Definition);
      if (const auto *Call = dyn_cast<CallExpr>(&bare(*Use.Indices[0]));
          Call && calleeName(*Call) == Called)
        throw Refusal(Name + " is indexed in that way already");
      return fmt::format("{}[{}({}, {})]", Name, Called, Edit.argument(*Use.Indices[0]), Arguments);
    });
  }

  void rewriteUses(Draft &Into, const VarDecl &Used,
                   llvm::function_ref<std::string(NestedEdit &, const ElementUse &)> Write) const {
    NestedEdit Edit(Kernel, Into);
    const std::vector<ElementUse> Uses = elementUsesOf(Kernel, Used);
    for (const ElementUse &Use : llvm::reverse(Uses))
      Edit.replace(*Use.Whole, Write(Edit, Use));
    Edit.finish();
  }

  /// The pointer of `mine = array + threadIdx.x * length`, if that is the array's only use.
  const VarDecl *sliceVariable() const {
    const std::vector<const DeclRefExpr *> &Mentions = Kernel.mentionsOf(Array);
    if (Mentions.size() != 1)
      return nullptr;
    for (const VarDecl *Each : declaredIn(Kernel.statementOf(*Mentions[0])))
      if (Each->getType()->isPointerType() && Kernel.soleValueOf(*Each) &&
          contains(*Each->getInit(), *Mentions[0]) &&
          Code.Context.hasSameUnqualifiedType(Each->getType()->getPointeeType(), Element))
        return Each;
    return nullptr;
  }

  void interleave(Draft &Into, const VarDecl &Slice) const {
    const Symbol Thread = Symbol::of({Builtin::ThreadIdx, 0});
    const std::optional<Polynomial> Start = targetOf(Kernel, *Slice.getInit()).OffsetBytes;
    if (!Start || !Start->strideOf(Thread) ||
        *Start != *Start->strideOf(Thread) * Polynomial(Thread))
      throw Refusal(Slice.getNameAsString() + " is not one of equal slices, one for each thread");
    Into.replace(*Slice.getInit(), Name + " + threadIdx.x");
    rewriteUses(Into, Slice, [&](NestedEdit &Edit, const ElementUse &Use) {
      return constantOf(*Use.Indices[0], Code.Context) == 0
                 ? Edit.text(*Use.Whole)
                 : fmt::format("{}[{} * blockDim.x]", Slice.getNameAsString(),
                               Edit.operand(*Use.Indices[0]));
    });
    Into.assume(fmt::format("each thread stays in its own slice of {0}, and {0} has a slice for "
                            "every thread of a block",
                            Name));
    Into.advise(fmt::format("interleave the threads' slices of {}: element j of each lies at "
                            "[j * blockDim.x + threadIdx.x]",
                            Name));
  }

  const KernelCode &Kernel;
  const Survey &Code;
  const VarDecl &Array;
  std::string Name;
  QualType Element;
  std::vector<int64_t> Lengths;
};

/// The shared array whose access lies nearest to the lead's own place, on its line.
const VarDecl *arrayOf(const KernelCode &Kernel, const Lead &Found) {
  const VarDecl *Nearest = nullptr;
  int Distance = INT_MAX;
  for (const ArraySubscriptExpr *Element : Kernel.all<ArraySubscriptExpr>()) {
    // The line info puts a store at its operator.
    const auto *Store = dyn_cast_or_null<BinaryOperator>(Kernel.parentOf(*Element));
    const Location Place =
        locate(Kernel.survey().sources(), Store ? Store->getExprLoc() : Element->getBeginLoc());
    if (Found.Places.empty() || Place.File != Found.Places.back().File ||
        Place.Line != Found.Places.back().Line)
      continue;
    const int Away = std::abs(static_cast<int>(Place.Column - Found.Places.back().Column));
    if (const Address At = addressOf(Kernel, *Element);
        At.In == MemorySpace::Shared && At.Root->getType()->isArrayType() && Away < Distance)
      std::tie(Nearest, Distance) = std::pair(At.Root, Away);
  }
  return Nearest;
}

/// Without a run, the edits of all findings are made together, so their sum must fit.
uint64_t bytesForEarlierLeads(const KernelCode &Kernel) {
  uint64_t Bytes = 0;
  for (const Lead &Each : Kernel.request().Leads) {
    if (&Each == Kernel.lead() || Kernel.seen())
      break;
    uint64_t Most = 0;
    if (const VarDecl *Array = Each.Kind == Fault::BankConflict ? arrayOf(Kernel, Each) : nullptr)
      for (const Layout &Other : SharedArray(Kernel, *Array).layoutsFor(Each.Figures))
        Most = std::max(Most, Other.AddedBytes);
    Bytes += Most;
  }
  return Bytes;
}

void offer(const KernelCode &Kernel, const VarDecl &Array, const std::vector<Layout> &Layouts,
           Offers &Out) {
  for (const Layout &Each : Layouts)
    Out.add(Each.Parameters, [&](Draft &Edit) {
      Each.Write(Edit);
      assumeNoSkippedUse(Kernel.survey(), Array, Edit);
      Edit.promise(!Kernel.lead() ? 1.1 : &Each == &Layouts.front() ? 1.5 : 1.2);
      if (Each.AddedBytes == 0)
        return;
      requireSharedRoom(Kernel, Each.AddedBytes + bytesForEarlierLeads(Kernel), Edit);
      if (const auto *Owner = dyn_cast<FunctionDecl>(Array.getDeclContext());
          !Owner || Kernel.isShared(*Owner))
        Edit.assume("other kernels that use " + Array.getNameAsString() +
                    " have shared memory to spare");
    });
}

} // namespace

void padShared(const KernelCode &Kernel, Offers &Out) {
  if (!Kernel.lead()) {
    for (const VarDecl *Each : sharedVariablesOf(Kernel))
      if (const SharedArray Array(Kernel, *Each); Array.isReadDownColumns())
        offer(Kernel, *Each, Array.layoutsFor({{"pad_elements", 1}}), Out);
    return;
  }
  const VarDecl *Array = arrayOf(Kernel, *Kernel.lead());
  if (!Array)
    throw Refusal("the array is reached through a pointer or a class that hides its declaration");
  const std::vector<Layout> Layouts =
      SharedArray(Kernel, *Array).layoutsFor(Kernel.lead()->Figures);
  if (Layouts.empty())
    throw Refusal(Array->hasExternalStorage()
                      ? "the launch gives " + Array->getNameAsString() + " its size and its layout"
                      : "no padding or other order of " + Array->getNameAsString() + " helps");
  offer(Kernel, *Array, Layouts, Out);
}

} // namespace gpuopt::transform
