#include "clang_plugin/transforms/kit/KernelCode.h"

#include "analyzers/Relaunch.h"
#include "clang_plugin/frontend/Members.h"
#include "clang_plugin/frontend/SourceFacts.h"
#include "clang_plugin/transforms/kit/Lambdas.h"

#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

bool reaches(const FunctionDecl &From, const FunctionDecl &Pattern, const SourceManager &Sources,
             llvm::DenseSet<const FunctionDecl *> &Visited) {
  bool Found = &patternOf(From) == &Pattern;
  if (Found || !Visited.insert(&From).second)
    return Found;
  for (const Stmt *Code : codeOf(From))
    forEachIn(*Code, [&](const Stmt &Node) {
      for (const FunctionDecl *Callee : calledBy(Node))
        Found = Found || reaches(*Callee, Pattern, Sources, Visited);
    });
  return Found;
}

std::optional<int64_t> arithmetic(BinaryOperatorKind Kind, int64_t Left, int64_t Right) {
  const auto Wrapped = [](uint64_t Bits) { return static_cast<int64_t>(Bits); };
  switch (Kind) {
  case BO_Add:
    return Wrapped(static_cast<uint64_t>(Left) + Right);
  case BO_Sub:
    return Wrapped(static_cast<uint64_t>(Left) - Right);
  case BO_Mul:
    return Wrapped(static_cast<uint64_t>(Left) * Right);
  case BO_Div:
    return Right > 0 ? std::optional(Left / Right) : std::nullopt;
  case BO_Rem:
    return Right > 0 ? std::optional(Left % Right) : std::nullopt;
  case BO_Shl:
    return Wrapped(static_cast<uint64_t>(Left) << (Right & 63));
  case BO_Shr:
    return Left >> (Right & 63);
  default:
    return std::nullopt;
  }
}

} // namespace

KernelCode::KernelCode(const Survey &Code, const FunctionDecl &Kernel, const KernelContext &Context)
    : Code(Code), Shared(Context) {
  add(Kernel);
}

/// A library's function is followed but not listed, since it may call the user's lambda.
void KernelCode::add(const FunctionDecl &Function) {
  llvm::SetVector<const FunctionDecl *> Reached;
  Reached.insert(&Function);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const FunctionDecl &Each = *Reached[Next];
    const bool IsOwn = !Code.sources().isInSystemHeader(Each.getLocation()) && !Each.isImplicit();
    if (Next == 0 || (IsOwn && Each.hasBody()))
      Functions.push_back(&Each);
    for (const Stmt *Part : codeOf(Each)) {
      if (IsOwn)
        add(*Part, nullptr, Each);
      forEachIn(*Part, [&](const Stmt &Node) { Reached.insert_range(calledBy(Node)); });
    }
  }
}

void KernelCode::add(const Stmt &Node, const Stmt *Parent, const FunctionDecl &Owner) {
  if (!Owners.try_emplace(&Node, &Owner).second)
    return;
  Parents[&Node] = Parent;
  Nodes.push_back(&Node);
  if (const auto *Mention = dyn_cast<DeclRefExpr>(&Node))
    if (const auto *Variable = dyn_cast<VarDecl>(Mention->getDecl()))
      Mentions[Variable].push_back(Mention);
  if (const auto *Group = dyn_cast<DeclStmt>(&Node))
    for (const Decl *Declared : Group->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Declared))
        Declarations[Variable] = Group;
  const auto *Lambda = dyn_cast<LambdaExpr>(&Node);
  for (const Stmt *Part : partsOf(Node))
    add(*Part, &Node, Lambda && isa<CompoundStmt>(Part) ? *Lambda->getCallOperator() : Owner);
}

bool KernelCode::isShared(const FunctionDecl &Helper) const {
  if (&Helper == &function())
    return false;
  const auto *Method = dyn_cast<CXXMethodDecl>(&Helper);
  if (Helper.hasAttr<CUDAHostAttr>() && !(Method && Method->getParent()->isLambda()) &&
      !isCalledByLibrary(*this, Helper))
    return true;
  // A library's other kernels are not listed, but the bodies that they run are.
  const auto IsOtherCaller = [&](const Survey::Node &Each) {
    const auto *Call = dyn_cast<CallExpr>(Each.Code);
    return Call && Call->getDirectCallee() &&
           &patternOf(*Call->getDirectCallee()) == &patternOf(Helper) &&
           llvm::none_of(Functions,
                         [&](auto *Own) { return &patternOf(*Own) == &patternOf(*Each.In); });
  };
  if (isLibraryCode(function()))
    return llvm::any_of(Code.DeviceCode, IsOtherCaller);
  llvm::DenseSet<const FunctionDecl *> Visited;
  return llvm::any_of(Code.Kernels, [&](const FunctionDecl *Other) {
    return &patternOf(*Other) != &patternOf(function()) &&
           reaches(*Other, patternOf(Helper), Code.sources(), Visited);
  });
}

const Stmt &KernelCode::statementOf(const Stmt &Part) const {
  const Stmt *Inner = &Part;
  for (const Stmt *Outer = nullptr; (Outer = parentOf(*Inner)); Inner = Outer) {
    const auto *If = dyn_cast<IfStmt>(Outer);
    const auto *For = dyn_cast<ForStmt>(Outer);
    const auto *While = dyn_cast<WhileStmt>(Outer);
    const auto *Do = dyn_cast<DoStmt>(Outer);
    const auto *Range = dyn_cast<CXXForRangeStmt>(Outer);
    const auto *Case = dyn_cast<SwitchCase>(Outer);
    if (isa<CompoundStmt, LabelStmt>(Outer) ||
        (If && (Inner == If->getThen() || Inner == If->getElse())) ||
        (For && Inner == For->getBody()) || (While && Inner == While->getBody()) ||
        (Do && Inner == Do->getBody()) || (Range && Inner == Range->getBody()) ||
        (Case && Inner == Case->getSubStmt()))
      break;
  }
  return *Inner;
}

std::vector<const Stmt *> KernelCode::loopsAround(const Stmt &Part) const {
  std::vector<const Stmt *> Loops;
  for (const Stmt *Outer = parentOf(Part); Outer && !isa<LambdaExpr>(Outer);
       Outer = parentOf(*Outer))
    if (isLoop(*Outer))
      Loops.push_back(Outer);
  return Loops;
}

Use KernelCode::useOf(const Expr &Place) const {
  const Stmt *Above = parentOf(Place);
  if (!Above || &statementOf(Place) == &Place)
    return Use::None;
  if (const auto *Cast = dyn_cast<CastExpr>(Above)) {
    if (Cast->getCastKind() == CK_ToVoid)
      return Use::None;
    if (Cast->getCastKind() == CK_ArrayToPointerDecay) {
      const auto *Element = dyn_cast_or_null<ArraySubscriptExpr>(parentOf(*Cast));
      return Element ? useOf(*Element) : Use::Escape;
    }
    return Cast->isGLValue() ? useOf(*Cast) : Use::Read;
  }
  const auto *Member = dyn_cast<MemberExpr>(Above);
  if (isa<ParenExpr, ConditionalOperator, ExprWithCleanups>(Above) ||
      (Member && isa<FieldDecl>(Member->getMemberDecl())))
    return useOf(*cast<Expr>(Above));
  if (const auto *Both = dyn_cast<BinaryOperator>(Above);
      Both && Both->isAssignmentOp() && Both->getLHS() == &Place)
    return Both->isCompoundAssignmentOp() ? Use::Update : Use::Write;
  if (const auto *One = dyn_cast<UnaryOperator>(Above); One && One->isIncrementDecrementOp())
    return Use::Update;
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(Above);
      Call && Call->isAssignmentOp() && Call->getArg(0) == &Place)
    return Call->getOperator() == OO_Equal ? Use::Write : Use::Update;
  // A capture by reference does nothing. The lambda's body has the uses.
  if (isa<LambdaExpr>(Above))
    return Use::None;
  const bool TakesAddress = isa<UnaryOperator>(Above);
  return Place.getType().isConstQualified() && !TakesAddress ? Use::Read : Use::Escape;
}

const std::vector<const DeclRefExpr *> &KernelCode::mentionsOf(const VarDecl &Variable) const {
  static const std::vector<const DeclRefExpr *> NoMentions;
  const auto Found = Mentions.find(&Variable);
  return Found == Mentions.end() ? NoMentions : Found->second;
}

bool KernelCode::isChanged(const VarDecl &Variable) const {
  const auto Changes = [&](const DeclRefExpr *Mention) {
    return useOf(*Mention) != Use::Read && useOf(*Mention) != Use::None;
  };
  const auto [Entry, IsNew] = Changed.try_emplace(&Variable);
  if (IsNew)
    Entry->second =
        !Variable.getType().isConstQualified() && llvm::any_of(mentionsOf(Variable), Changes);
  return Entry->second;
}

const Expr *KernelCode::soleValueOf(const VarDecl &Variable) const {
  const auto [Entry, IsNew] = SoleValues.try_emplace(&Variable);
  if (IsNew)
    Entry->second = findSoleValueOf(Variable);
  return Entry->second;
}

const Expr *KernelCode::findSoleValueOf(const VarDecl &Variable) const {
  if (isa<ParmVarDecl>(Variable) || !Variable.hasLocalStorage() || !declarationOf(Variable))
    return nullptr;
  if (Variable.hasInit())
    return Variable.getType()->isReferenceType() || !isChanged(Variable) ? Variable.getInit()
                                                                         : nullptr;
  const std::vector<const DeclRefExpr *> &All = mentionsOf(Variable);
  const auto *Setting = All.empty() ? nullptr : dyn_cast<BinaryOperator>(parentOf(*All[0]));
  if (!Setting || Setting->getOpcode() != BO_Assign || Setting->getLHS() != All[0] ||
      !isa<CompoundStmt>(parentOf(*Setting)))
    return nullptr;
  const auto Holds = [&](const Stmt *Outer, const Stmt *Inner) {
    while (Inner && Inner != Outer)
      Inner = parentOf(*Inner);
    return Inner != nullptr;
  };
  const bool OnlyReadAfter = llvm::all_of(llvm::drop_begin(All), [&](const DeclRefExpr *Mention) {
    return useOf(*Mention) == Use::Read && !Holds(Setting, Mention) &&
           Holds(parentOf(*Setting), Mention);
  });
  return OnlyReadAfter ? Setting->getRHS() : nullptr;
}

unsigned KernelCode::lineOf(const Stmt &Part) const {
  return Code.sources().getExpansionLineNumber(Part.getBeginLoc());
}

bool KernelCode::concerns(const Stmt &Part) const {
  if (!lead() || lead()->Places.empty())
    return true;
  const Location First = locate(Code.sources(), Part.getBeginLoc());
  const unsigned Last = Code.sources().getExpansionLineNumber(
      Code.sources().getExpansionRange(Part.getEndLoc()).getEnd());
  const Location Whole = locate(Code.sources(), patternOf(function()).getLocation());
  return llvm::any_of(lead()->Places, [&](const Location &Place) {
    const bool IsKernel = Place.File == Whole.File && Place.Line == Whole.Line && Place.Column == 0;
    return IsKernel || (Place.File == First.File && First.Line <= Place.Line && Place.Line <= Last);
  });
}

const KernelArgument *KernelCode::argumentOf(const Expr &Value) const {
  std::vector<const FieldDecl *> Path;
  const Expr *Base = &bare(Value);
  for (const MemberExpr *Member = nullptr; (Member = dyn_cast<MemberExpr>(Base));
       Base = &bare(*Member->getBase())) {
    if (Member->isArrow() || !isa<FieldDecl>(Member->getMemberDecl()))
      return nullptr;
    Path.push_back(cast<FieldDecl>(Member->getMemberDecl()));
  }
  const VarDecl *Variable = variableOf(*Base);
  if (!Variable || !llvm::is_contained(function().parameters(), Variable))
    return nullptr;
  std::string Name = Variable->getNameAsString();
  for (const FieldDecl *Field : llvm::reverse(Path))
    Name = memberName(Name, *Field);
  const auto Found = std::ranges::find(arguments(), Name, &KernelArgument::Name);
  return Found == arguments().end() ? nullptr : &*Found;
}

std::optional<int64_t> KernelCode::observedValueOf(const Expr &Value) const {
  if (const std::optional<int64_t> Constant = constantOf(Value, context()); Constant || !seen())
    return Constant;
  const Expr &Node = *bare(Value).IgnoreParenCasts();
  if (const std::optional<Builtin> Size = builtinOf(Node); Size && Size->Kind >= Builtin::BlockDim)
    return (Size->Kind == Builtin::BlockDim ? seen()->Launch.Block
                                            : seen()->Launch.Grid)[Size->Axis];
  if (const KernelArgument *Given = argumentOf(Node)) {
    if (Given->Kind != KernelArgument::Integer || Given->Bytes > sizeof(int64_t) ||
        Given->Offset + Given->Bytes > seen()->Arguments.size())
      return std::nullopt;
    const int64_t Signed =
        evaluate(term::argument(Given->Offset, Given->Bytes), {.Arguments = seen()->Arguments});
    return Node.getType()->isUnsignedIntegerType()
               ? Signed & llvm::maskTrailingOnes<uint64_t>(8 * Given->Bytes)
               : Signed;
  }
  if (const VarDecl *Variable = variableOf(Node)) {
    const Expr *Sole = soleValueOf(*Variable);
    return Sole && !mentions(*Sole, *Variable) ? observedValueOf(*Sole) : std::nullopt;
  }
  const auto *Both = dyn_cast<BinaryOperator>(&Node);
  const std::optional<int64_t> Left = Both ? observedValueOf(*Both->getLHS()) : std::nullopt;
  const std::optional<int64_t> Right = Left ? observedValueOf(*Both->getRHS()) : std::nullopt;
  return Right ? arithmetic(Both->getOpcode(), *Left, *Right) : std::nullopt;
}

std::optional<Dim3> KernelCode::fixedBlock() const {
  const auto Agrees = [&](const LaunchSite &Site) { return Site.Block == launches()[0].Block; };
  return unseenLaunch().empty() && !launches().empty() && llvm::all_of(launches(), Agrees)
             ? launches()[0].Block
             : std::nullopt;
}

} // namespace gpuopt::transform
