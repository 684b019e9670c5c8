#include "clang_plugin/frontend/Launches.h"

#include "clang_plugin/frontend/Members.h"
#include "clang_plugin/frontend/SourceFacts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

using namespace clang;

namespace gpuopt {
namespace {

/// Bounds the work on one launch, since each use of a variable evaluates it again.
constexpr unsigned MostSteps = 2000;
constexpr unsigned MostDepth = 64;
constexpr size_t MostLaunches = 8;

/// A number, the fields of a struct, or neither if it is not known.
struct Constant {
  std::optional<double> Number;
  std::vector<Constant> Fields;
};

/// Who calls what, and which variables are only ever read.
struct Uses : ConstDynamicRecursiveASTVisitor {
  explicit Uses(const SourceManager &Sources) : Sources(Sources) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(const Decl *Declared) override {
    const auto *Function = dyn_cast_or_null<FunctionDecl>(Declared);
    return !Declared || Sources.isInSystemHeader(Declared->getLocation()) ||
           (Function && Function->isDependentContext()) ||
           ConstDynamicRecursiveASTVisitor::TraverseDecl(Declared);
  }

  bool TraverseLambdaCapture(const LambdaExpr *Lambda, const LambdaCapture *Capture,
                             const clang::Expr *Init) override {
    return !Lambda->isInitCapture(Capture) ||
           ConstDynamicRecursiveASTVisitor::TraverseLambdaCapture(Lambda, Capture, Init);
  }

  /// Only a list's semantic form shows that its values are read.
  bool TraverseInitListExpr(const InitListExpr *List) override {
    for (const clang::Expr *Part :
         (List->isSemanticForm() ? List : List->getSemanticForm())->inits())
      TraverseStmt(Part);
    return true;
  }

  bool VisitCallExpr(const CallExpr *Call) override {
    if (const FunctionDecl *Callee = Call->getDirectCallee())
      Calls[Callee->getCanonicalDecl()].push_back(Call);
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr *Use) override {
    if (!Reads.contains(Use))
      Changed.insert(Use->getDecl());
    return true;
  }

  bool VisitImplicitCastExpr(const ImplicitCastExpr *Cast) override {
    if (!onlyReads(*Cast))
      return true;
    const clang::Expr *Read = Cast->getSubExpr()->IgnoreParens();
    while (const auto *Member = dyn_cast<MemberExpr>(Read))
      Read = Member->getBase()->IgnoreParens();
    Reads.insert(Read);
    return true;
  }

  const SourceManager &Sources;
  llvm::DenseMap<const Decl *, std::vector<const CallExpr *>> Calls;
  llvm::DenseSet<const clang::Expr *> Reads;
  llvm::DenseSet<const Decl *> Changed;
};

std::optional<double> arithmetic(BinaryOperatorKind Kind, double Left, double Right) {
  switch (Kind) {
  case BO_Add:
    return Left + Right;
  case BO_Sub:
    return Left - Right;
  case BO_Mul:
    return Left * Right;
  case BO_Div:
    return Left / Right;
  case BO_Rem:
    return std::fmod(Left, Right);
  case BO_Shl:
    return Left * std::exp2(Right);
  case BO_Shr:
    return std::floor(Left / std::exp2(Right));
  case BO_LT:
    return Left < Right;
  case BO_GT:
    return Left > Right;
  case BO_LE:
    return Left <= Right;
  case BO_GE:
    return Left >= Right;
  case BO_EQ:
    return Left == Right;
  case BO_NE:
    return Left != Right;
  default:
    return std::nullopt;
  }
}

/// Evaluates what C++ does not call constant, but what can have only one value.
class ConstantFolder {
public:
  ConstantFolder(const ASTContext &Context, const Uses &Seen) : Context(Context), Seen(Seen) {}

  Constant valueOf(const clang::Expr *Node) {
    if (!Node || Node->isValueDependent() || ++Steps > MostSteps || Depth > MostDepth)
      return {};
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    Constant Value = fold(*Node->IgnoreParens());
    if (!Value.Number || !Node->getType()->isIntegerType())
      return Value;
    // What overflows its type, or is too large for a double to hold exactly, stays unknown.
    const bool Signed = Node->getType()->isSignedIntegerOrEnumerationType();
    const double Limit = std::exp2(std::min(Context.getIntWidth(Node->getType()) - Signed, 53U));
    const double Whole = std::trunc(*Value.Number);
    return Whole < Limit && Whole >= (Signed ? -Limit : 0) ? Constant{Whole} : Constant{};
  }

private:
  Constant fold(const clang::Expr &Node) {
    if (clang::Expr::EvalResult Result;
        Node.getType()->isArithmeticType() && Node.EvaluateAsRValue(Result, Context)) {
      if (Result.Val.isInt())
        return {Result.Val.getInt().roundToDouble(Result.Val.getInt().isSigned())};
      if (Result.Val.isFloat() && Context.getTypeSize(Node.getType()) <= 64)
        return {Result.Val.getFloat().convertToDouble()};
    }
    if (const clang::Expr *Inner = Node.IgnoreImplicit(); Inner != &Node && !isa<CastExpr>(Node))
      return valueOf(Inner);
    if (const auto *Cast = dyn_cast<CastExpr>(&Node))
      return valueOf(Cast->getSubExpr());
    if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(&Node))
      return valueOf(Default->getExpr());
    if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(&Node))
      return valueOf(Default->getExpr());
    if (const auto *Use = dyn_cast<DeclRefExpr>(&Node))
      return variable(dyn_cast<VarDecl>(Use->getDecl()));
    if (const auto *Member = dyn_cast<MemberExpr>(&Node)) {
      const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
      return Field ? fieldOf(valueOf(Member->getBase()), *Field) : Constant{};
    }
    if (const auto *List = dyn_cast<InitListExpr>(&Node))
      return list(*List);
    if (const auto *Made = dyn_cast<CXXConstructExpr>(&Node))
      return constructed(*Made);
    if (const auto *Call = dyn_cast<CallExpr>(&Node))
      return called(*Call);
    return operation(Node);
  }

  Constant operation(const clang::Expr &Node) {
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&Node))
      if (const std::optional<double> Holds = valueOf(Choice->getCond()).Number)
        return valueOf(*Holds != 0 ? Choice->getTrueExpr() : Choice->getFalseExpr());
    if (const auto *Sign = dyn_cast<UnaryOperator>(&Node); Sign && Sign->getOpcode() == UO_Minus)
      if (const std::optional<double> Value = valueOf(Sign->getSubExpr()).Number)
        return {-*Value};
    if (const auto *Both = dyn_cast<BinaryOperator>(&Node))
      if (const std::optional<double> Left = valueOf(Both->getLHS()).Number)
        if (const std::optional<double> Right = valueOf(Both->getRHS()).Number)
          return {arithmetic(Both->getOpcode(), *Left, *Right)};
    return {};
  }

  Constant list(const InitListExpr &List) {
    if (List.getNumInits() == 1 && (List.getType()->isScalarType() || List.isTransparent()))
      return valueOf(List.getInit(0));
    Constant Whole;
    const CXXRecordDecl *Record = List.getType()->getAsCXXRecordDecl();
    if (Record && !Record->isUnion())
      for (const clang::Expr *Part : List.inits().drop_front(Record->getNumBases()))
        Whole.Fields.push_back(valueOf(Part));
    return Whole;
  }

  Constant variable(const VarDecl *Variable) {
    if (!Variable)
      return {};
    const bool Fixed = Variable->getType().getNonReferenceType().isConstQualified();
    if (!Fixed && (Seen.Changed.contains(Variable) || !Variable->isLocalVarDeclOrParm()))
      return {};
    if (const auto Given = Bound.find(Variable); Given != Bound.end())
      return Given->second;
    const auto *Input = dyn_cast<ParmVarDecl>(Variable);
    if (!Input)
      return valueOf(Variable->getInit());
    // A host function that is called once has the values of that call.
    const auto Calls =
        Seen.Calls.find(Decl::castFromDeclContext(Input->getDeclContext())->getCanonicalDecl());
    if (Calls == Seen.Calls.end() || Calls->second.size() != 1)
      return {};
    const CallExpr &Call = *Calls->second[0];
    const unsigned Index = Input->getFunctionScopeIndex();
    return !isa<CXXOperatorCallExpr>(Call) && Index < Call.getNumArgs()
               ? valueOf(Call.getArg(Index))
               : Constant{};
  }

  void bind(const FunctionDecl &Function, llvm::ArrayRef<const clang::Expr *> Given) {
    std::vector<Constant> Values;
    for (const clang::Expr *Each : Given)
      Values.push_back(valueOf(Each));
    for (const auto &[Input, Value] : llvm::zip(Function.parameters(), Values))
      Bound[Input] = Value;
  }

  Constant constructed(const CXXConstructExpr &Made) {
    if (Made.getConstructor()->isCopyOrMoveConstructor())
      return valueOf(Made.getArg(0));
    const auto *Maker = cast_or_null<CXXConstructorDecl>(Made.getConstructor()->getDefinition());
    if (!Maker || !Maker->hasTrivialBody())
      return {};
    bind(*Maker, {Made.getArgs(), Made.getNumArgs()});
    Constant Whole;
    for (const CXXCtorInitializer *Part : Maker->inits())
      if (const FieldDecl *Field = Part->getMember()) {
        Whole.Fields.resize(std::max<size_t>(Whole.Fields.size(), Field->getFieldIndex() + 1));
        Whole.Fields[Field->getFieldIndex()] = valueOf(Part->getInit());
      }
    return Whole;
  }

  /// Follows min, max, and functions that only return an expression, such as a rounded-up quotient.
  Constant called(const CallExpr &Call) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    if (!Callee || !Callee->getIdentifier() || isa<CXXMethodDecl>(Callee))
      return {};
    if (Call.getNumArgs() == 2 && (Callee->getName() == "min" || Callee->getName() == "max") &&
        Seen.Sources.isInSystemHeader(Callee->getLocation())) {
      const std::optional<double> Left = valueOf(Call.getArg(0)).Number;
      const std::optional<double> Right = valueOf(Call.getArg(1)).Number;
      if (!Left || !Right)
        return {};
      return {Callee->getName() == "min" ? std::min(*Left, *Right) : std::max(*Left, *Right)};
    }
    const auto *Body = dyn_cast_or_null<CompoundStmt>(Callee->getBody(Callee));
    const auto *Return = Body ? dyn_cast_or_null<ReturnStmt>(Body->body_front()) : nullptr;
    if (!Return)
      return {};
    bind(*Callee, {Call.getArgs(), Call.getNumArgs()});
    return valueOf(Return->getRetValue());
  }

public:
  static Constant fieldOf(const Constant &Whole, const FieldDecl &Field) {
    return Field.getFieldIndex() < Whole.Fields.size() ? Whole.Fields[Field.getFieldIndex()]
                                                       : Constant{};
  }

private:
  const ASTContext &Context;
  const Uses &Seen;
  llvm::DenseMap<const VarDecl *, Constant> Bound;
  unsigned Steps = 0;
  unsigned Depth = 0;
};

std::optional<Dim3> shapeOf(const Constant &Value) {
  Dim3 Shape;
  for (size_t Axis = 0; Axis < Shape.size(); ++Axis) {
    if (Value.Fields.size() != Shape.size() || !Value.Fields[Axis].Number)
      return std::nullopt;
    Shape[Axis] = static_cast<uint32_t>(*Value.Fields[Axis].Number);
  }
  return Shape;
}

/// A kernel's parameters taken apart into numbers and pointers, with the values that are known.
struct Flattened {
  std::vector<KernelArgument> Arguments;
  std::map<std::string, double> Values;

  void add(const ASTContext &Context, const Member &Part, uint64_t Start, Constant Value) {
    for (const FieldDecl *Field : Part.Path)
      Value = Field ? ConstantFolder::fieldOf(Value, *Field) : Constant{};
    const QualType Type = Part.Type;
    const KernelArgument::Form Kind =
        Type->isPointerType() || Type->isReferenceType() ? KernelArgument::Pointer
        : Type->isIntegralOrEnumerationType()            ? KernelArgument::Integer
        : Type->isRealFloatingType()                     ? KernelArgument::Real
                                                         : KernelArgument::Other;
    Arguments.push_back({Part.Name, Kind, static_cast<unsigned>(Start + Part.Offset),
                         static_cast<unsigned>(Context.getTypeSize(Type) / 8)});
    if (Value.Number && std::isfinite(*Value.Number) && Kind != KernelArgument::Pointer)
      Values[Part.Name] = *Value.Number;
  }
};

Flattened flatten(const ASTContext &Context, const Uses &Seen, const FunctionDecl &Kernel,
                  const CallExpr *Launch) {
  Flattened Flat;
  uint64_t Offset = 0;
  for (const auto &[Index, Input] : llvm::enumerate(Kernel.parameters())) {
    const QualType Type = Input->getType();
    const bool Given = Launch && Index < Launch->getNumArgs();
    Offset = llvm::alignTo(Offset, Context.getTypeAlign(Type) / 8);
    const Constant Value =
        Given ? ConstantFolder(Context, Seen).valueOf(Launch->getArg(Index)) : Constant{};
    for (const Member &Part : membersOf(*Input))
      Flat.add(Context, Part, Offset, Value);
    Offset += Context.getTypeSize(Type) / 8;
  }
  return Flat;
}

} // namespace

struct LaunchReader::Index {
  Uses Seen;
};

LaunchReader::LaunchReader(ASTContext &Context)
    : Context(Context), File(std::make_shared<Index>(Uses(Context.getSourceManager()))) {
  File->Seen.TraverseDecl(Context.getTranslationUnitDecl());
}

void LaunchReader::read(const std::vector<const FunctionDecl *> &Kernels,
                        std::vector<KernelSource> &Into) const {
  Uses &Seen = File->Seen;
  for (const auto &[Kernel, Source] : llvm::zip(Kernels, Into)) {
    Source.Arguments = flatten(Context, Seen, *Kernel, nullptr).Arguments;
    for (const CallExpr *Call : Seen.Calls.lookup(Kernel->getCanonicalDecl())) {
      const auto *Launch = dyn_cast<CUDAKernelCallExpr>(Call);
      if (!Launch || Launch->getConfig()->getNumArgs() < 3)
        continue;
      if (Source.Launches.size() == MostLaunches) {
        // One that is not known stands for the rest.
        Source.Launches.push_back({locate(Context.getSourceManager(), Launch->getBeginLoc())});
        break;
      }
      const auto Setting = [&](unsigned Index) {
        return ConstantFolder(Context, Seen).valueOf(Launch->getConfig()->getArg(Index));
      };
      Source.Launches.push_back({locate(Context.getSourceManager(), Launch->getBeginLoc()),
                                 shapeOf(Setting(0)), shapeOf(Setting(1)), Setting(2).Number,
                                 flatten(Context, Seen, *Kernel, Launch).Values});
    }
  }
}

bool onlyReads(const ImplicitCastExpr &Cast) {
  return Cast.getCastKind() == CK_LValueToRValue ||
         (Cast.getCastKind() == CK_NoOp && Cast.getType().isConstQualified());
}

} // namespace gpuopt
