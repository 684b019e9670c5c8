#include "clang_plugin/transforms/split/Carried.h"

#include "clang_plugin/transforms/reductions/Collectives.h"
#include "clang_plugin/transforms/reductions/Liveness.h"

namespace gpuopt::transform {
namespace {

/// Each element of an array is combined on its own, which must stay cheap beside the loop.
constexpr uint64_t MostElements = 128;
constexpr unsigned MostCallDepth = 8;

/// One use of a variable or of a part of it, in the loop or in a helper that is given it.
struct Touch {
  std::string Name; ///< It ends at the first array.
  QualType Type;
  bool IsInArray = false;
  bool IsPointer = false; ///< Place is a pointer to the part.
  unsigned Depth = 0;
  const Expr *Place = nullptr;
  bool Writes = false;
};

/// Follows At outward, through members, subscripts and calls, to what is done with it.
void follow(const KernelCode &Kernel, const Expr &At, Touch Now, std::vector<Touch> &Into) {
  const auto *Above = dyn_cast_or_null<Expr>(Kernel.parentOf(At));
  const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Above);
  const auto *Member = dyn_cast_or_null<MemberExpr>(Above);
  const auto *Element = dyn_cast_or_null<ArraySubscriptExpr>(Above);
  const auto *One = dyn_cast_or_null<UnaryOperator>(Above);
  const auto *Both = dyn_cast_or_null<BinaryOperator>(Above);
  const auto Onward = [&](bool IsPointer) {
    Now.IsPointer = IsPointer;
    follow(Kernel, *Above, Now, Into);
  };
  if (isa_and_nonnull<ParenExpr>(Above) ||
      (Cast && (Cast->getCastKind() == CK_NoOp ||
                (Cast->getCastKind() == CK_LValueToRValue && Now.IsPointer))))
    return Onward(Now.IsPointer);
  if (Cast && Cast->getCastKind() == CK_ArrayToPointerDecay) {
    Now.IsInArray = true;
    return Onward(true);
  }
  if (Member && isa<FieldDecl>(Member->getMemberDecl()) && !Now.IsInArray &&
      !cast<FieldDecl>(Member->getMemberDecl())->getParent()->isUnion()) {
    if (!Member->getMemberDecl()->getName().empty())
      Now.Name += "." + Member->getMemberDecl()->getNameAsString();
    Now.Type = Member->getType();
    return Onward(false);
  }
  if (Now.IsPointer && (Element || (One && One->getOpcode() == UO_Deref)))
    return Onward(false);
  if (Now.IsPointer ? Both && Both->isAdditiveOp() && Both->getType()->isPointerType()
                    : One && One->getOpcode() == UO_AddrOf)
    return Onward(true);
  if (const auto *Call = dyn_cast_or_null<CallExpr>(Above); Call && Now.Depth < MostCallDepth) {
    const CallFrame Frame = frameOf(*Call, nullptr);
    const size_t Index = llvm::find(Frame.Arguments, &At) - Frame.Arguments.begin();
    if (llvm::is_contained(Kernel.functions(), Frame.Callee) &&
        Index < std::min<size_t>(Frame.Arguments.size(), Frame.Callee->getNumParams())) {
      ++Now.Depth;
      for (const DeclRefExpr *Mention : Kernel.mentionsOf(*Frame.Callee->getParamDecl(Index)))
        follow(Kernel, *Mention, Now, Into);
      return;
    }
  }
  Now.Place = &bare(At);
  Now.Writes = Now.IsPointer ? !At.getType()->getPointeeType().isConstQualified()
                             : Kernel.useOf(At) != Use::Read && Kernel.useOf(At) != Use::None;
  Into.push_back(std::move(Now));
}

std::vector<Touch> touchesOf(const KernelCode &Kernel, const Stmt &Code, const VarDecl &Variable) {
  std::vector<Touch> All;
  for (const DeclRefExpr *Mention : allIn<DeclRefExpr>(Code))
    if (Mention->getDecl() == &Variable)
      follow(Kernel, *Mention, {Variable.getNameAsString(), Variable.getType()}, All);
  return All;
}

bool overlap(const std::string &First, const std::string &Second) {
  return (First + ".").starts_with(Second + ".") || (Second + ".").starts_with(First + ".");
}

bool canCombine(const ASTContext &Context, QualType Type) {
  const ConstantArrayType *Array = Context.getAsConstantArrayType(Type);
  return canShuffle(Context.getBaseElementType(Type)) && !Type.isVolatileQualified() &&
         (!Array || Context.getConstantArrayElementCount(Array) <= MostElements);
}

/// Absent unless every write is a fold, and nothing else looks at what is written.
std::optional<std::vector<Accumulator>> asAccumulators(const KernelCode &Kernel,
                                                       const CountedLoop &Head,
                                                       const VarDecl &Variable,
                                                       const std::vector<Touch> &All) {
  std::vector<Accumulator> Found;
  std::set<const Expr *> Own;
  for (const Touch &Each : All) {
    if (!Each.Writes)
      continue;
    const std::optional<Fold> Step = Each.IsPointer ? std::nullopt : foldInto(Kernel, *Each.Place);
    // A loop that gives each element of an array one turn gains nothing by being split.
    if (!Step || !canCombine(Kernel.context(), Each.Type) ||
        (Each.IsInArray && addressOf(Kernel, *Each.Place)
                                   .OffsetBytes.value_or(0)
                                   .strideOf(Symbol::of(*Head.Counter))
                                   .value_or(0) != 0))
      return std::nullopt;
    Own.insert(Step->Own.begin(), Step->Own.end());
    const bool Records = Step->Choice && !Step->Choice->Companions.empty();
    if (Records && (Each.IsInArray || Each.Depth > 0 || Head.CountsDown))
      return std::nullopt;
    const auto Same = std::ranges::find(Found, Each.Name, &Accumulator::Name);
    if (Same == Found.end())
      Found.push_back(
          {&Variable, Each.Name, Each.Type, Step->Kind, Records ? Step->Choice : std::nullopt});
    else if (Same->Kind != Step->Kind || Same->Choice || Records)
      return std::nullopt;
  }
  for (const Touch &Each : All)
    for (const Accumulator &Sum : Found)
      if (overlap(Each.Name, Sum.Name) && !Own.contains(Each.Place))
        return std::nullopt;
  return Found;
}

bool isZero(const Expr &Value, const ASTContext &Context) {
  const Expr &Node = *bare(Value).IgnoreParenCasts();
  if (const auto *Real = dyn_cast<FloatingLiteral>(&Node))
    return Real->getValue().isZero();
  const auto IsZero = [&](const Expr *Part) { return isZero(*Part, Context); };
  if (const auto *List = dyn_cast<InitListExpr>(&Node))
    return llvm::all_of(List->inits(), IsZero) &&
           (!List->hasArrayFiller() || IsZero(List->getArrayFiller()));
  return isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(Node) || constantOf(Node, Context) == 0;
}

} // namespace

std::vector<Accumulator> accumulatorsOf(const KernelCode &Kernel, const CountedLoop &Head,
                                        std::set<std::string> &Assumptions) {
  const ForStmt &Loop = *Head.Loop;
  const Stmt &Body = *Loop.getBody();
  const auto Refuse = [&](std::string_view Why, const VarDecl &Variable) {
    throw Refusal(fmt::format(fmt::runtime(Why), Variable.getNameAsString(), Kernel.lineOf(Loop)));
  };
  if (!Head.DeclaresCounter && isLiveAfter(Kernel, Loop, *Head.Counter))
    Refuse("{} is used after the loop at line {}", *Head.Counter);
  std::vector<Accumulator> Found;
  std::vector<const VarDecl *> Others;
  for (const VarDecl *Each : outerVariablesChangedBy(Kernel, Body)) {
    if (hasAlias(Kernel, *Each))
      Refuse("the loop at line {1} may change {0} through a pointer or a reference", *Each);
    if (const auto Parts = asAccumulators(Kernel, Head, *Each, touchesOf(Kernel, Body, *Each)))
      llvm::append_range(Found, *Parts);
    else
      Others.push_back(Each);
  }
  for (const Accumulator &Each : Found)
    for (const BinaryOperator *Setting :
         Each.Choice ? Each.Choice->Companions : std::vector<const BinaryOperator *>{}) {
      const VarDecl *Record = variableOf(*Setting->getLHS());
      if (!Record || !canShuffle(Record->getType()) || !llvm::is_contained(Others, Record) ||
          touchesOf(Kernel, Body, *Record).size() != 1)
        Refuse("the loop at line {1} does more than note where {0} was found", *Each.Variable);
      std::erase(Others, Record);
    }
  for (const VarDecl *Each : Others) {
    // An array that inner loops fill is not followed element by element.
    const bool IsScratch = Each->getType()->isArrayType() && !Each->hasInit() &&
                           llvm::all_of(Kernel.mentionsOf(*Each), [&](const Stmt *Mention) {
                             return contains(Body, *Mention);
                           });
    if (!readsBeforeSetting(Kernel, Body, *Each)) {
      if (isLiveAfter(Kernel, Loop, *Each))
        Refuse("{} keeps the value of the last turn of the loop at line {}", *Each);
    } else if (IsScratch) {
      Assumptions.insert(fmt::format("each turn of the loop at line {} fills {} before reading it",
                                     Kernel.lineOf(Loop), Each->getNameAsString()));
    } else {
      Refuse("each turn of the loop at line {1} needs {0} from the turn before", *Each);
    }
  }
  return Found;
}

bool isZeroAt(const KernelCode &Kernel, const Stmt &Loop, const VarDecl &Variable) {
  const Stmt *Inner = &Loop;
  for (const Stmt *Outer = nullptr; (Outer = Kernel.parentOf(*Inner)); Inner = Outer) {
    if (!isa<CompoundStmt, IfStmt, AttributedStmt>(Outer))
      return false;
    const std::vector<const Stmt *> All = partsOf(*Outer);
    for (const Stmt *Earlier :
         llvm::reverse(llvm::make_range(All.begin(), llvm::find(All, Inner)))) {
      const auto *Setting = dyn_cast<BinaryOperator>(Earlier);
      if (Earlier == Kernel.declarationOf(Variable))
        return Variable.hasInit() && isZero(*Variable.getInit(), Kernel.context());
      if (mentions(*Earlier, Variable))
        return isa<CompoundStmt>(Outer) && Setting && Setting->getOpcode() == BO_Assign &&
               variableOf(*Setting->getLHS()) == &Variable &&
               isZero(*Setting->getRHS(), Kernel.context());
    }
  }
  return false;
}

} // namespace gpuopt::transform
