#include "clang_plugin/transforms/math/MathSites.h"

#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

bool isLibrarys(const FunctionDecl &Function) {
  return Function.getASTContext().getSourceManager().isInSystemHeader(Function.getLocation());
}

/// The one of Names that Call calls, in either precision.
std::string libraryNameOf(const CallExpr &Call, std::initializer_list<StringRef> Names) {
  const std::string Called = calleeName(Call);
  for (const StringRef Name : Names)
    if ((Called == Name || Called == Name.str() + "f") && isLibrarys(*Call.getDirectCallee()))
      return Name.str();
  return "";
}

bool cutsToWhole(const Stmt &Taker) {
  if (const auto *Cast = dyn_cast<CastExpr>(&Taker))
    return Cast->getCastKind() == CK_FloatingToIntegral;
  if (const auto *Update = dyn_cast<CompoundAssignOperator>(&Taker))
    return Update->getType()->isIntegerType();
  const auto *Call = dyn_cast<CallExpr>(&Taker);
  return Call && (!libraryNameOf(*Call, {"floor", "ceil", "trunc", "modf", "fmod"}).empty() ||
                  StringRef(calleeName(*Call)).starts_with("__float2int"));
}

} // namespace

Precision precisionOf(QualType Type) {
  return Type->isSpecificBuiltinType(BuiltinType::Float)    ? Precision::Float
         : Type->isSpecificBuiltinType(BuiltinType::Double) ? Precision::Double
                                                            : Precision::Other;
}

AllInstances::AllInstances(const KernelCode &Kernel) : Code(Kernel.survey()) {
  llvm::DenseSet<SourceLocation> Places;
  for (const FunctionDecl *Each : Kernel.functions())
    Places.insert(patternOf(*Each).getLocation());
  const FunctionDecl *Last = nullptr;
  bool IsReached = false;
  for (const Survey::Node &Each : Code.DeviceCode) {
    if (std::exchange(Last, Each.In) != Each.In)
      IsReached = Places.contains(patternOf(*Each.In).getLocation());
    if (!IsReached)
      continue;
    Nodes.push_back(Each);
    if (const auto *Use = dyn_cast<DeclRefExpr>(Each.Code); Use && isa<VarDecl>(Use->getDecl()))
      Mentions[Use->getDecl()].push_back(Each);
    if (const auto *Call = dyn_cast<CallExpr>(Each.Code); Call && Call->getDirectCallee())
      Mentions[Call->getDirectCallee()->getCanonicalDecl()].push_back(Each);
  }
}

/// The expressions into which Value goes next, through variables, arguments and results too.
std::vector<Survey::Node> AllInstances::takersOf(const Survey::Node &Value) const {
  std::vector<Survey::Node> Takers;
  const auto Follow = [&](const Decl *Holder) {
    if (const auto Found = Mentions.find(Holder); Found != Mentions.end())
      llvm::append_range(Takers, Found->second);
  };
  const Stmt *Above = Code.Parents.lookup(Value.Code);
  if (const auto *Own = dyn_cast<BinaryOperator>(Value.Code); Own && Own->isAssignmentOp())
    Follow(variableOf(*Own->getLHS()));
  if (const auto *Group = dyn_cast_or_null<DeclStmt>(Above)) {
    for (const VarDecl *Each : declaredIn(*Group))
      if (Each->getInit() == Value.Code)
        Follow(Each);
  } else if (isa_and_nonnull<ReturnStmt>(Above)) {
    Follow(Value.In->getCanonicalDecl());
  } else if (const auto *Call = dyn_cast_or_null<CallExpr>(Above);
             Call && Call->getDirectCallee() && !isLibrarys(*Call->getDirectCallee())) {
    const FunctionDecl *Callee = Call->getDirectCallee()->getDefinition();
    for (unsigned Index = 0; Callee && Index < Callee->getNumParams(); ++Index)
      if (Call->getArg(Call->getNumArgs() - Callee->getNumParams() + Index) == Value.Code)
        Follow(Callee->getParamDecl(Index));
  } else if (const auto *Taker = dyn_cast_or_null<Expr>(Above);
             Taker && (Taker->getType()->isRealFloatingType() || cutsToWhole(*Taker))) {
    Takers.push_back({Taker, Value.In});
  }
  return Takers;
}

bool AllInstances::isCutToWhole(const Survey::Node &Value) const {
  std::vector<Survey::Node> Waiting{Value};
  std::set<Survey::Node> Visited{Value};
  while (!Waiting.empty()) {
    const Survey::Node Next = Waiting.back();
    Waiting.pop_back();
    if (cutsToWhole(*Next.Code))
      return true;
    for (const Survey::Node &Taker : takersOf(Next))
      if (Visited.insert(Taker).second)
        Waiting.push_back(Taker);
  }
  return false;
}

std::string operationOf(const Stmt &Node) {
  if (const auto *Both = dyn_cast<BinaryOperator>(&Node))
    return (Both->getOpcode() == BO_Div || Both->getOpcode() == BO_DivAssign) &&
                   Both->getRHS()->getType()->isRealFloatingType()
               ? "/"
               : "";
  const auto *Call = dyn_cast<CallExpr>(&Node);
  return Call && Call->getNumArgs() > 0
             ? libraryNameOf(*Call, {"sin", "cos", "sincos", "tan", "exp", "exp10", "log", "log2",
                                     "log10", "pow", "sqrt"})
             : "";
}

const Expr &operandOf(const Stmt &Operation, unsigned Index) {
  if (const auto *Call = dyn_cast<CallExpr>(&Operation))
    return *Call->getArg(Index);
  const auto &Both = cast<BinaryOperator>(Operation);
  return Index == 0 ? *Both.getLHS() : *Both.getRHS();
}

Precision precisionOf(const Stmt &Operation) {
  if (operationOf(Operation).empty())
    return Precision::Other;
  if (isa<BinaryOperator>(Operation))
    return precisionOf(operandOf(Operation, 1).getType());
  const QualType Result = cast<Expr>(Operation).getType();
  return precisionOf(Result->isVoidType() ? operandOf(Operation, 0).getType() : Result);
}

std::optional<double> realConstantOf(const Expr &Value, const ASTContext &Context) {
  if (const std::optional<int64_t> Whole = constantOf(Value, Context))
    return static_cast<double>(*Whole);
  llvm::APFloat Real(0.0);
  if (Value.isValueDependent() || precisionOf(Value.getType()) == Precision::Other ||
      !Value.EvaluateAsFloat(Real, Context))
    return std::nullopt;
  return Real.convertToDouble();
}

const Expr &MathSite::operand(unsigned Index) const { return operandOf(node(), Index); }

bool MathSite::isAlways(Precision Wanted) const {
  return llvm::all_of(Uses, [&](const auto &Use) { return precisionOf(*Use.Code) == Wanted; });
}

bool MathSite::isEver(Precision Wanted) const {
  return llvm::any_of(Uses, [&](const auto &Use) { return precisionOf(*Use.Code) == Wanted; });
}

const Expr *MathSite::useIn(const KernelCode &Kernel) const {
  const auto Own =
      llvm::find_if(Uses, [&](const auto &Use) { return Kernel.functionOf(*Use.Code); });
  return Own == Uses.end() ? nullptr : cast<Expr>(Own->Code);
}

std::vector<MathSite> mathSitesOf(const KernelCode &Kernel, const AllInstances &Code,
                                  std::optional<SourceRange> *InMacro) {
  std::map<Span, MathSite> BySpan;
  for (const Survey::Node &Each : Code.nodes()) {
    const auto *Both = dyn_cast<BinaryOperator>(Each.Code);
    if (!isa<CallExpr>(Each.Code) &&
        !(Both && (Both->getOpcode() == BO_Div || Both->getOpcode() == BO_DivAssign)))
      continue;
    const std::string Operation = operationOf(*Each.Code);
    const std::optional<Span> Bytes = findSpan(Kernel.survey(), Each.Code->getSourceRange());
    if (!Bytes) {
      if (InMacro && !Operation.empty() && Kernel.concerns(*Each.Code))
        *InMacro = Each.Code->getSourceRange();
      continue;
    }
    MathSite &Site = BySpan[*Bytes];
    Site.Uses.push_back(Each);
    if (!Operation.empty() && !realConstantOf(*cast<Expr>(Each.Code), Kernel.context()) &&
        (Site.Operation.empty() || precisionOf(*Each.Code) < precisionOf(Site.node())))
      std::tie(Site.Operation, Site.Bytes, Site.Chief) = std::tie(Operation, *Bytes, Each);
  }
  std::vector<MathSite> Sites;
  for (auto &[Bytes, Site] : BySpan)
    if (!Site.Operation.empty() && !patternOf(*Site.Chief.In).isConstexprSpecified())
      Sites.push_back(std::move(Site));
  std::ranges::sort(Sites, {}, [](const MathSite &Site) {
    return std::tuple(Site.Bytes.File.getHashValue(), Site.Bytes.End, ~Site.Bytes.Begin);
  });
  return Sites;
}

std::optional<RealName> realNameIn(const Survey &Code, const Stmt &Value) {
  for (const DeclRefExpr *Mention : allIn<DeclRefExpr>(Value)) {
    const auto *Variable = dyn_cast<VarDecl>(Mention->getDecl());
    if (!Variable || !Variable->isLocalVarDeclOrParm() || !Variable->getTypeSourceInfo())
      continue;
    TypeLoc Leaf = Variable->getTypeSourceInfo()->getTypeLoc();
    while (Leaf.getNextTypeLoc())
      Leaf = Leaf.getNextTypeLoc();
    const std::optional<Span> Bytes = findSpan(Code, Leaf.getSourceRange());
    const std::string Name = Bytes ? textOf(Code, *Bytes) : "float";
    if (const Precision Means = precisionOf(Leaf.getType());
        Means != Precision::Other && !llvm::is_contained({"float", "double", "auto"}, Name))
      return RealName{Name, Means};
  }
  return std::nullopt;
}

bool runsOnHost(const FunctionDecl &Function) {
  if (const auto *Host = Function.getAttr<CUDAHostAttr>(); Host && !Host->isImplicit())
    return true;
  if (const auto *Device = Function.getAttr<CUDADeviceAttr>();
      (Device && !Device->isImplicit()) || Function.hasAttr<CUDAGlobalAttr>())
    return false;
  // A lambda without attributes runs where the function round it does.
  const auto *Outer = dyn_cast_or_null<FunctionDecl>(Function.getParentFunctionOrMethod());
  return !Outer || runsOnHost(*Outer);
}

bool isInLoop(const Survey &Code, const Stmt &Part) {
  const Stmt *Above = &Part;
  while (Above && !isLoop(*Above))
    Above = Code.Parents.lookup(Above);
  return Above != nullptr;
}

bool fillsMemoryBus(const KernelCode &Kernel) {
  constexpr double NearlyFull = 0.85;
  const Observed *Seen = Kernel.seen();
  return Seen && Seen->fillsDram(NearlyFull);
}

} // namespace gpuopt::transform
