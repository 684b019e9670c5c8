/// Replaces a warp's prefix sum in shared memory by shuffles.
#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/merging/Text.h"
#include "clang_plugin/transforms/reductions/Collectives.h"
#include "clang_plugin/transforms/reductions/Lockstep.h"

namespace gpuopt::transform {
namespace {

using namespace merging;

constexpr const char *FromBelow =
    R"(// The value of the lane that is offset below, or zero where its group of lanes has none.
template <typename T> __device__ T @(T value, unsigned offset, unsigned lanes) {
const T other = __shfl_up_sync(0xffffffffu, value, offset, lanes);
return threadIdx.x % lanes >= offset ? other : T(0);
})";

const BinaryOperator *asOperation(const Stmt *Code, BinaryOperatorKind Kind) {
  const auto *Both = dyn_cast<BinaryOperator>(isa<Expr>(Code) ? &bare(*cast<Expr>(Code)) : Code);
  return Both && Both->getOpcode() == Kind ? Both : nullptr;
}

/// Code that lets each lane read below its own element, with zeros ahead of a warp's elements:
/// `scratch[place] = 0; place += lanes; scratch[place] = value;`, and then only `scratch[place]`
/// and reads of `scratch[place - offset]`.
struct PaddedScan {
  std::array<const BinaryOperator *, 3> Opening{};
  const VarDecl *Scratch = nullptr, *Place = nullptr;
  std::vector<const ArraySubscriptExpr *> Own;
  std::vector<std::pair<const ArraySubscriptExpr *, const Expr *>> Below; ///< With the offset.

  const Expr &lanes() const { return *Opening[1]->getRHS(); }
};

class ScanFinder {
public:
  ScanFinder(const KernelCode &Kernel, const Dim3 &Block)
      : Kernel(Kernel), Threads(Kernel, Block), Flow(Kernel) {}

  std::optional<PaddedScan> scanAt(ArrayRef<Stmt *> Rest) const {
    PaddedScan Scan{{asOperation(Rest[0], BO_Assign), asOperation(Rest[1], BO_AddAssign),
                     asOperation(Rest[2], BO_Assign)}};
    if (llvm::is_contained(Scan.Opening, nullptr))
      return std::nullopt;
    const auto *Padding = dyn_cast<ArraySubscriptExpr>(Scan.Opening[0]->getLHS());
    Scan.Scratch = Padding ? variableOf(*Padding->getBase()) : nullptr;
    Scan.Place = variableOf(*Scan.Opening[1]->getLHS());
    if (!Scan.Scratch || !Scan.Place || variableOf(*Padding->getIdx()) != Scan.Place ||
        constantOf(bare(*Scan.Opening[0]->getRHS()), Kernel.context()) != 0 ||
        !canShuffle(Padding->getType()) || !readUses(Scan) || !isPadded(Scan) ||
        !isForWholeWarps(*Rest[0]) || !llvm::all_of(Scan.Below, [&](auto &Each) {
          return isForWholeWarps(*Each.first) && Flow.of(*Each.second).isUniformInBlock();
        }))
      return std::nullopt;
    return Scan;
  }

private:
  /// False if the scratch or the place is used in any other way.
  bool readUses(PaddedScan &Scan) const {
    for (const DeclRefExpr *Mention : llvm::drop_begin(Kernel.mentionsOf(*Scan.Scratch))) {
      const auto *Element = dyn_cast<ArraySubscriptExpr>(userOf(Kernel, *Mention));
      const BinaryOperator *Difference = Element ? asOperation(Element->getIdx(), BO_Sub) : nullptr;
      if (!Element || Kernel.useOf(*Element) == Use::Escape ||
          !contains(*Kernel.parentOf(*Scan.Opening[0]), *Element))
        return false;
      if (variableOf(*Element->getIdx()) == Scan.Place)
        Scan.Own.push_back(Element);
      else if (Difference && variableOf(*Difference->getLHS()) == Scan.Place &&
               Kernel.useOf(*Element) == Use::Read)
        Scan.Below.emplace_back(Element, Difference->getRHS());
      else
        return false;
    }
    return !Scan.Below.empty() && !Scan.Own.empty() && Scan.Own[0] == Scan.Opening[2]->getLHS() &&
           Kernel.mentionsOf(*Scan.Place).size() == 2 + Scan.Own.size() + Scan.Below.size();
  }

  /// The one value that each call gives it, if it is a parameter.
  std::optional<int64_t> valueAtEachCall(const Expr &Value) const {
    const FunctionDecl *Owner = Kernel.functionOf(Value);
    std::set<std::optional<int64_t>> Values;
    for (const CallExpr *Call : Kernel.all<CallExpr>())
      if (const CallFrame Frame = frameOf(*Call, nullptr); Frame.Callee == Owner)
        Values.insert(polynomialOf(Kernel, Value, &Frame).constant());
    return Values.size() == 1 ? *Values.begin() : polynomialOf(Kernel, Value).constant();
  }

  /// True if the place starts at `2 * thread - thread % lanes`.
  bool isPadded(const PaddedScan &Scan) const {
    const int64_t Lanes = valueAtEachCall(Scan.lanes()).value_or(0);
    if (Lanes > WarpLanes || !llvm::isPowerOf2_64(Lanes) || !Scan.Place->hasInit() ||
        Kernel.parentOf(*Kernel.declarationOf(*Scan.Place)) != Kernel.parentOf(*Scan.Opening[0]))
      return false;
    const Polynomial Thread(Symbol::of({Builtin::ThreadIdx, 0}));
    const Polynomial Lane = Thread * 2 - polynomialOf(Kernel, *Scan.Place->getInit());
    if (Lane.terms().size() != 1 || Lane.terms().begin()->second != 1 ||
        Lane.terms().begin()->first.size() != 1)
      return false;
    const auto *Both = dyn_cast_or_null<BinaryOperator>(Lane.terms().begin()->first[0].Node);
    return Both && (Both->getOpcode() == BO_And || Both->getOpcode() == BO_Rem) &&
           polynomialOf(Kernel, *Both->getLHS()) == Thread &&
           valueAtEachCall(*Both->getRHS()) == Lanes - (Both->getOpcode() == BO_And);
  }

  /// True if a warp's lanes all come to Code or all skip it, through every call on the way.
  bool isForWholeWarps(const Stmt &Code, unsigned Depth = 0) const {
    for (const Stmt *Inner = &Code, *Outer = nullptr; (Outer = Kernel.parentOf(*Inner));
         Inner = Outer) {
      const auto *If = dyn_cast<IfStmt>(Outer);
      if (!Flow.controlOf(*Inner, Outer).isUniformInBlock() &&
          !(If && agreesInEachWarp(*If->getCond())))
        return false;
    }
    const FunctionDecl *Owner = Kernel.functionOf(Code);
    const auto IsBypass = [&](const ReturnStmt *Each) {
      return Kernel.functionOf(*Each) == Owner && !Flow.controlOf(*Each).isUniformInBlock();
    };
    return Depth < 8 && llvm::none_of(Kernel.all<ReturnStmt>(), IsBypass) &&
           llvm::all_of(
               Kernel.all<CallExpr>(),
               [&](const CallExpr *Call) {
                 return frameOf(*Call, nullptr).Callee != Owner ||
                        isForWholeWarps(*Call, Depth + 1);
               });
  }

  bool agreesInEachWarp(const Expr &Condition) const {
    const std::optional<Lockstep::Numbers> Holds = Threads.numbersOf(Condition);
    return Holds && llvm::all_of(llvm::seq(Holds->size()), [&](size_t Thread) {
             return (*Holds)[Thread] == (*Holds)[Thread - Thread % WarpLanes];
           });
  }

  const KernelCode &Kernel;
  const Lockstep Threads;
  const Dependence Flow;
};

/// Removes the declarations that only the old places needed.
void removeIndex(const KernelCode &Kernel, const VarDecl &Index, Draft &Edit) {
  const DeclStmt *Declared = Kernel.declarationOf(Index);
  if (!Declared || !Declared->isSingleDecl() || !Index.hasInit() ||
      !isPure(Kernel, *Index.getInit()))
    return;
  Edit.removeStatement(Kernel, *Declared);
  for (const VarDecl *Used : variablesIn(*Declared))
    if (llvm::all_of(Kernel.mentionsOf(*Used),
                     [&](const DeclRefExpr *Mention) { return contains(*Declared, *Mention); }))
      removeIndex(Kernel, *Used, Edit);
}

void replaceScan(const KernelCode &Kernel, const PaddedScan &Scan, Draft &Edit) {
  const Survey &Code = Kernel.survey();
  const FunctionDecl &Owner = *Kernel.functionOf(*Scan.Opening[0]);
  if (Kernel.isShared(Owner))
    throw Refusal("other kernels call " + Owner.getNameAsString() + " too");
  const std::string Helper = Edit.needHelper(Kernel, "fromLaneBelow", FromBelow);
  const std::string Sum = Edit.freshName(Owner, "scanned");
  const std::string Type =
      Scan.Own[0]->getType().getUnqualifiedType().getAsString(Kernel.context().getPrintingPolicy());
  for (const ArraySubscriptExpr *Each : Scan.Own)
    Edit.replace(*Each, Each == Scan.Own[0] ? Type + " " + Sum : Sum);
  for (const auto &[Element, Offset] : Scan.Below)
    Edit.replace(*Element, fmt::format("{}({}, {}, {})", Helper, Sum, textOf(Code, *Offset),
                                       textOf(Code, Scan.lanes())));
  Edit.removeStatement(Kernel, *Scan.Opening[0]);
  Edit.removeStatement(Kernel, *Scan.Opening[1]);
  removeIndex(Kernel, *Scan.Place, Edit);
  if (isa<ParmVarDecl>(Scan.Scratch))
    Edit.assume("nothing reads what " + Owner.getNameAsString() + " leaves in " +
                Scan.Scratch->getNameAsString());
  else if (const DeclStmt *Declared = Kernel.declarationOf(*Scan.Scratch);
           Declared && Declared->isSingleDecl())
    Edit.removeStatement(Kernel, *Declared);
}

} // namespace

void shuffleScan(const KernelCode &Kernel, Offers &Out) {
  const std::optional<Dim3> Block =
      Kernel.seen() ? Kernel.seen()->Launch.Block : Kernel.fixedBlock();
  if (!Block || (*Block)[0] != volume(*Block) || (*Block)[0] % WarpLanes != 0 ||
      !effectsOf(Kernel, Kernel.body()).uses(MemorySpace::Shared))
    return;
  const ScanFinder Finder(Kernel, *Block);
  std::vector<PaddedScan> All;
  for (const CompoundStmt *Each : Kernel.all<CompoundStmt>())
    for (ArrayRef<Stmt *> Rest(Each->body_begin(), Each->body_end()); Rest.size() > 3;
         Rest = Rest.drop_front())
      if (std::optional<PaddedScan> Scan = Finder.scanAt(Rest))
        All.push_back(std::move(*Scan));
  if (All.empty())
    return;
  Out.add("", [&](Draft &Edit) {
    for (const PaddedScan &Each : All)
      replaceScan(Kernel, Each, Edit);
    if (!Kernel.fixedBlock())
      Edit.assume("every launch has blocks of one row of whole warps");
    Edit.advise("make each warp's prefix sum with shuffles, in place of " +
                All.front().Scratch->getNameAsString());
    Edit.promise(1.5);
  });
}

} // namespace gpuopt::transform
