#include "clang_plugin/transforms/kit/Effects.h"

#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Lambdas.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

namespace gpuopt::transform {
namespace {

constexpr unsigned MostCallDepth = 16;
/// Helpers are followed anew at each call, which could take very long in a large kernel.
constexpr unsigned MostNodes = 200'000;

bool hasAny(StringRef Text, std::initializer_list<StringRef> Parts) {
  return llvm::any_of(Parts, [&](StringRef Part) { return Text.contains(Part); });
}

bool isAtomic(StringRef Name) { return Name.starts_with("atomic") && !Name.contains("fence"); }
bool isLoadFunction(StringRef Name) {
  return llvm::is_contained({"__ldg", "__ldca", "__ldcg", "__ldcs", "__ldlu", "__ldcv"}, Name);
}
bool isStoreFunction(StringRef Name) {
  return llvm::is_contained({"__stcg", "__stcs", "__stwb", "__stwt"}, Name);
}

/// The built-in variables that a name or some assembly reads, as "%tid.x" or "sreg_tid_x".
std::set<Builtin> registersIn(StringRef Text) {
  constexpr std::array Names{"tid", "ctaid", "ntid", "nctaid"};
  std::set<Builtin> Found;
  for (const auto &[Kind, Name] : llvm::enumerate(Names))
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      if (Text.contains(std::string("%") + Name + "." + "xyz"[Axis]) ||
          Text.contains(std::string("sreg_") + Name + "_" + "xyz"[Axis]))
        Found.insert({static_cast<Builtin::Form>(Kind), Axis});
  return Found;
}

class Collector {
public:
  Collector(const KernelCode &Kernel, const Stmt &Piece) : Kernel(Kernel), Piece(Piece) {}

  Effects Found;

  void walk(const Stmt &Node) {
    if (++Nodes > MostNodes)
      return note(Found.Opaque, Node);
    inspect(Node);
    // A lambda's body runs where it is called.
    for (const Stmt *Part : partsOf(Node))
      if (!isa<LambdaExpr>(Node) || !isa<CompoundStmt>(Part))
        walk(*Part);
    for (const FunctionDecl *Callee : calledBy(Node))
      call(Node, *Callee);
  }

private:
  void note(std::vector<const Stmt *> &Into, const Stmt &Node) const {
    if (const Stmt *Written = Via ? Via : &Node; !llvm::is_contained(Into, Written))
      Into.push_back(Written);
  }

  void read(const std::set<Builtin> &Registers, bool IsHidden) {
    Found.Builtins.insert(Registers.begin(), Registers.end());
    if (IsHidden)
      Found.HiddenBuiltins.insert(Registers.begin(), Registers.end());
  }

  void inspect(const Stmt &Node) {
    if (const auto *Value = dyn_cast<PseudoObjectExpr>(&Node); Value && builtinOf(*Value))
      read({*builtinOf(*Value)}, Via || InDefault.contains(&Node));
    else if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(Node))
      forEachIn(Node, [&](const Stmt &Part) { InDefault.insert(&Part); });
    else if (const auto *Assembly = dyn_cast<GCCAsmStmt>(&Node))
      assembly(*Assembly);
    else if (const auto *Call = dyn_cast<CallExpr>(&Node);
             isa<GotoStmt, CXXNewExpr, CXXDeleteExpr>(Node) || (Call && !Call->getDirectCallee()))
      note(Found.Opaque, Node);
    else if (const auto *Return = dyn_cast<ReturnStmt>(&Node); Return && !Via)
      Found.Returns.push_back(Return);
    else if (isa<BreakStmt, ContinueStmt>(Node) && !Via && leavesPiece(Node))
      Found.Jumps.push_back(&Node);
    else if (const auto *Value = dyn_cast<Expr>(&Node); Value && Value->isGLValue())
      place(*Value);
  }

  bool leavesPiece(const Stmt &Jump) const {
    for (const Stmt *Outer = &Jump; Outer && Outer != &Piece;) {
      Outer = Kernel.parentOf(*Outer);
      if (Outer && (isLoop(*Outer) || (isa<SwitchStmt>(Outer) && isa<BreakStmt>(Jump))))
        return false;
    }
    return true;
  }

  void assembly(const GCCAsmStmt &Code) {
    const std::string Text = Code.getAsmString();
    read(registersIn(Text), true);
    if (hasAny(Text, {"shfl", "vote", "%lane", "%warpid", "match.", "redux", "mma", "activemask",
                      "bar.warp", "ldmatrix"}))
      note(Found.WarpOperations, Code);
    else if (hasAny(Text, {"bar.", "barrier"}))
      note(Found.Barriers, Code);
    else if (hasAny(Text, {"[", "%smid", "clock", "timer", "membar", "fence", "cp.async", "trap",
                           "exit", "bra", "addc", "subc", "madc", ".cc"}))
      note(Found.Opaque, Code);
  }

  /// Only the outermost lvalue of a chain such as a[i].x counts.
  bool isOutermost(const Expr &Place) const {
    const Stmt *Above = Kernel.parentOf(Place);
    while (isa_and_nonnull<ParenExpr>(Above))
      Above = Kernel.parentOf(*Above);
    const auto *Member = dyn_cast_or_null<MemberExpr>(Above);
    return !Place.getType()->isArrayType() && !Place.getType()->isFunctionType() &&
           !(Member && isa<FieldDecl>(Member->getMemberDecl()));
  }

  void place(const Expr &Place) {
    const VarDecl *Variable = isa<DeclRefExpr>(Place) ? variableOf(Place) : nullptr;
    if (const CXXRecordDecl *Type = Variable ? Variable->getType()->getAsCXXRecordDecl() : nullptr)
      for (unsigned Kind = 0; Kind < 4; ++Kind)
        for (unsigned Axis = 0; Axis < 3; ++Axis)
          if (const Builtin Each{static_cast<Builtin::Form>(Kind), Axis};
              Type->getName().starts_with("__cuda_builtin_") &&
              Each.spelling().starts_with(Variable->getName()))
            read({Each}, true);
    if (InLibrary)
      return;
    const Use How = Kernel.useOf(Place);
    if (Variable && How != Use::None && How != Use::Write)
      Found.Read.insert(Variable);
    if (Variable && How != Use::None && How != Use::Read)
      Found.Written.insert(Variable);
    const auto *One = dyn_cast<UnaryOperator>(&Place);
    if (!(Variable || isa<ArraySubscriptExpr, MemberExpr, CallExpr>(Place) ||
          (One && One->getOpcode() == UO_Deref)) ||
        !isOutermost(Place) || How == Use::None || How == Use::Escape ||
        (Variable && Variable->isUsableInConstantExpressions(Kernel.context())))
      return;
    add(How == Use::Read    ? MemoryAccess::Load
        : How == Use::Write ? MemoryAccess::Store
                            : MemoryAccess::Update,
        Place, addressOf(Kernel, Place, Frame), Place.getType());
  }

  void add(MemoryAccess::Form Kind, const Expr &Node, Address At, QualType Type) {
    // A named constant that a helper takes by reference is no memory.
    if (Kind == MemoryAccess::Load && At.Root && At.Root->getType()->isArithmeticType() &&
        At.Root->isUsableInConstantExpressions(Kernel.context()))
      return;
    if (At.In == MemorySpace::Local && At.Root) {
      (Kind == MemoryAccess::Load ? Found.Read : Found.Written).insert(At.Root);
      if (!At.Root->getType()->isArrayType() && At.OffsetBytes && At.OffsetBytes->constant())
        return;
    }
    if (At.Root || At.In != MemorySpace::Local)
      Found.Accesses.push_back({Kind, &Node, Via, std::move(At), Type});
  }

  /// A library's function is taken to reach all that it is given.
  void passToLibrary(const Expr &Call, StringRef Name, const CallFrame &Given) {
    std::vector<const Expr *> All = Given.Arguments;
    const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call);
    if (Given.Object && !(Operator && Operator->isAssignmentOp()))
      All.push_back(Given.Object);
    for (const Expr *Each : All) {
      const bool IsPointer = Each->getType()->isPointerType();
      if (!IsPointer && !(Each->isGLValue() && Kernel.useOf(*Each) == Use::Escape))
        continue;
      Address At = IsPointer ? targetOf(Kernel, *Each, Frame) : addressOf(Kernel, *Each, Frame);
      const QualType Type = IsPointer ? Each->getType()->getPointeeType() : Each->getType();
      const MemoryAccess::Form Kind = isAtomic(Name)            ? MemoryAccess::Atomic
                                      : isStoreFunction(Name)   ? MemoryAccess::Store
                                      : Type.isConstQualified() ? MemoryAccess::Load
                                                                : MemoryAccess::Update;
      if (IsPointer && At.In != MemorySpace::Local && !isAtomic(Name) && !isLoadFunction(Name) &&
          !isStoreFunction(Name))
        At.OffsetBytes.reset();
      add(Kind, Call, std::move(At), Type);
    }
  }

  void builtinFunction(const Stmt &Node, StringRef Name, bool IsLibrarys) {
    read(registersIn(Name), true);
    if (hasAny(Name, {"shfl", "vote", "bar_warp", "match_", "redux", "activemask", "laneid",
                      "lanemask", "warpid", "mma_"}))
      note(Found.WarpOperations, Node);
    else if (hasAny(Name, {"syncthreads", "nvvm_bar"}))
      note(Found.Barriers, Node);
    else if (!IsLibrarys || hasAny(Name, {"membar", "fence", "printf", "clock", "malloc", "smid",
                                          "trap", "cp_async", "nanosleep", "cudaLaunch"}))
      note(Found.Opaque, Node);
  }

  void call(const Stmt &Node, const FunctionDecl &Callee) {
    const std::string Name = Callee.getIdentifier() ? Callee.getName().str() : "";
    const bool IsLibrarys = Callee.getBuiltinID() != 0 || Callee.isImplicit() ||
                            Kernel.survey().sources().isInSystemHeader(Callee.getLocation());
    CallFrame Inner{.Callee = &Callee, .Caller = Frame};
    if (const auto *Call = dyn_cast<CallExpr>(&Node))
      Inner = frameOf(*Call, Frame);
    else if (const auto *Made = dyn_cast<CXXConstructExpr>(&Node))
      Inner.Arguments.assign(Made->getArgs(), Made->getArgs() + Made->getNumArgs());
    if (Callee.isTrivial() || (!InLibrary && viewIndexedBy(Node)))
      return;
    if (IsLibrarys && !InLibrary && isa<Expr>(Node))
      passToLibrary(cast<Expr>(Node), Name, Inner);
    if (isAtomic(Name) && IsLibrarys)
      return;
    if ((isLoadFunction(Name) || isStoreFunction(Name)) && IsLibrarys)
      return;
    const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
    if (Depth == MostCallDepth || (Method && Method->isVirtual()) || isa<CUDAKernelCallExpr>(Node))
      return note(Found.Opaque, Node);
    if (!Callee.hasBody())
      return builtinFunction(Node, Name, IsLibrarys);
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    const llvm::SaveAndRestore Through(Via, Via ? Via : &Node);
    const llvm::SaveAndRestore Library(InLibrary, IsLibrarys);
    const llvm::SaveAndRestore<const CallFrame *> Bound(Frame, &Inner);
    for (const Stmt *Code : codeOf(Callee))
      walk(*Code);
  }

  const KernelCode &Kernel;
  const Stmt &Piece;
  const Stmt *Via = nullptr;
  const CallFrame *Frame = nullptr;
  llvm::DenseSet<const Stmt *> InDefault;
  bool InLibrary = false;
  unsigned Depth = 0;
  unsigned Nodes = 0;
};

bool isRestricted(const Address &Place) {
  return Place.Root->getType().isRestrictQualified() && Place.Name == Place.Root->getName();
}

/// An array or variable itself, not what a pointer or a view leads to.
bool isObject(const Address &Place) {
  const bool IsViewed = Place.In == MemorySpace::Global && Place.Root->hasLocalStorage();
  return !IsViewed && Place.Name == Place.Root->getName() &&
         !Place.Root->getType()->isPointerType() && !Place.Root->getType()->isReferenceType();
}

} // namespace

bool Effects::uses(MemorySpace In) const {
  return llvm::any_of(Accesses, [&](const MemoryAccess &Each) { return Each.At.In == In; });
}

bool Effects::cooperates() const {
  return !Barriers.empty() || !WarpOperations.empty() || !Opaque.empty() ||
         uses(MemorySpace::Shared) ||
         llvm::any_of(Accesses, std::mem_fn(&MemoryAccess::isVolatile));
}

Effects effectsOf(const KernelCode &Kernel, const Stmt &Piece) {
  Collector Walker(Kernel, Piece);
  Walker.walk(Piece);
  return std::move(Walker.Found);
}

bool mayAlias(const Address &First, const Address &Second) {
  if (!First.Root || !Second.Root)
    return true;
  if (First.In != Second.In)
    return false;
  if (First.Root == Second.Root)
    return true;
  // All of a kernel's extern __shared__ arrays start at one address.
  if (isObject(First) && isObject(Second))
    return First.Root->hasExternalStorage() && Second.Root->hasExternalStorage();
  return !isRestricted(First) && !isRestricted(Second);
}

bool wereDisjoint(const KernelCode &Kernel, const Address &First, const Address &Second) {
  const auto ExtentOf = [&](const Address &Place) -> std::optional<std::pair<uint64_t, uint64_t>> {
    const auto Given = std::ranges::find(Kernel.arguments(), Place.Name, &KernelArgument::Name);
    const auto Bytes = Kernel.seen()->BufferBytes.find(Place.Name);
    if (Given == Kernel.arguments().end() || Bytes == Kernel.seen()->BufferBytes.end())
      return std::nullopt;
    const uint64_t Start = evaluate(term::argument(Given->Offset, Given->Bytes),
                                    {.Arguments = Kernel.seen()->Arguments});
    return std::pair(Start, Start + Bytes->second);
  };
  if (!Kernel.seen() || !First.Root || !Second.Root)
    return false;
  const auto One = ExtentOf(First);
  const auto Other = ExtentOf(Second);
  return One && Other && (One->second <= Other->first || Other->second <= One->first);
}

} // namespace gpuopt::transform
