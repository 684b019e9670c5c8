/// Reads the polynomials and addresses of Polynomial.h off the syntax tree.
#include "clang_plugin/frontend/Members.h"
#include "clang_plugin/transforms/kit/Lambdas.h"
#include "clang_plugin/transforms/kit/Polynomial.h"

#include <llvm/Support/SaveAndRestore.h>

namespace gpuopt::transform {
namespace {

/// Each use of a variable reads its value again, so a long chain of them must be cut off.
constexpr unsigned MostSteps = 2000;
constexpr unsigned MostDepth = 64;
constexpr size_t MostTerms = 64;

/// The expression of a function that only returns one.
const Expr *resultOf(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  const auto *Body = Callee ? dyn_cast_or_null<CompoundStmt>(Callee->getBody()) : nullptr;
  const auto *Return = Body ? dyn_cast_or_null<ReturnStmt>(Body->body_front()) : nullptr;
  return Return ? Return->getRetValue() : nullptr;
}

MemorySpace spaceOf(const VarDecl &Variable) {
  if (Variable.hasAttr<CUDASharedAttr>())
    return MemorySpace::Shared;
  if (Variable.hasAttr<CUDAConstantAttr>())
    return MemorySpace::Constant;
  return Variable.isLocalVarDeclOrParm() && !Variable.isStaticLocal() ? MemorySpace::Local
                                                                      : MemorySpace::Global;
}

Address moved(Address From, const std::optional<Polynomial> &Bytes) {
  From.OffsetBytes =
      From.OffsetBytes && Bytes ? std::optional(*From.OffsetBytes + *Bytes) : std::nullopt;
  return From;
}

class Reader {
public:
  explicit Reader(const KernelCode &Kernel) : Kernel(Kernel) {}

  Polynomial valueOf(const Expr &Value, const CallFrame *Frame) {
    if (const std::optional<int64_t> Constant = constantOf(Value, Kernel.context()))
      return *Constant;
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    const Expr &Node = *Value.IgnoreParens();
    if (isExhausted())
      return unique(Node);
    if (const auto *Cast = dyn_cast<CastExpr>(&Node); Cast && keepsValue(*Cast))
      return valueOf(*Cast->getSubExpr(), Frame);
    if (const auto *Whole = dyn_cast<FullExpr>(&Node))
      return valueOf(*Whole->getSubExpr(), Frame);
    if (const auto *List = dyn_cast<InitListExpr>(&Node); List && List->getNumInits() == 1)
      return valueOf(*List->getInit(0), Frame);
    if (isa<PseudoObjectExpr>(Node))
      if (const std::optional<Builtin> Register = builtinOf(Node))
        return named(Symbol::of(*Register), Node);
    if (isa<DeclRefExpr>(Node) && variableOf(Node))
      return variable(*variableOf(Node), Node, Frame);
    const Polynomial Result = operation(Node, Frame);
    return Result.terms().size() <= MostTerms ? Result : unique(Node);
  }

  Address addressOf(const Expr &Place, const CallFrame *Frame) {
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    const Expr &Node = *Place.IgnoreParens();
    if (isExhausted())
      return {};
    if (const auto *Cast = dyn_cast<CastExpr>(&Node))
      return addressOf(*Cast->getSubExpr(), Frame);
    if (const auto *Whole = dyn_cast<FullExpr>(&Node))
      return addressOf(*Whole->getSubExpr(), Frame);
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&Node))
      return moved(targetOf(*Element->getBase(), Frame),
                   valueOf(*Element->getIdx(), Frame) * bytesOf(Element->getType()));
    if (const auto *One = dyn_cast<UnaryOperator>(&Node); One && One->getOpcode() == UO_Deref)
      return targetOf(*One->getSubExpr(), Frame);
    if (const auto *Member = dyn_cast<MemberExpr>(&Node))
      return member(*Member, Frame);
    if (const Expr *View = viewIndexedBy(Node))
      return element(cast<CallExpr>(Node), *View, Frame);
    if (const auto *Call = dyn_cast<CallExpr>(&Node); Call && Call->isGLValue()) {
      const CallFrame Inner = frameOf(*Call, Frame);
      const Address Result = resultOf(*Call) ? addressOf(*resultOf(*Call), &Inner) : Address{};
      return !Result.Root && picksOwnValue(*Call, Inner) ? Address{.In = MemorySpace::Local}
                                                         : Result;
    }
    if (isa<MaterializeTemporaryExpr, StringLiteral, PredefinedExpr>(Node) || Node.isPRValue())
      return {.In = MemorySpace::Local};
    const VarDecl *Variable = isa<DeclRefExpr>(Node) ? variableOf(Node) : nullptr;
    if (!Variable)
      return {};
    if (!Variable->getType()->isReferenceType())
      return {Variable, Variable->getNameAsString(), spaceOf(*Variable), Polynomial()};
    if (const auto [Given, Outer] = argumentFor(*Variable, Frame); Given)
      return addressOf(*Given, Outer);
    const Expr *Sole = Kernel.soleValueOf(*Variable);
    return Sole ? held(addressOf(*Sole, Frame), *Sole)
                : Address{Variable, Variable->getNameAsString()};
  }

  Address targetOf(const Expr &Pointer, const CallFrame *Frame) {
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    const Expr &Node = *Pointer.IgnoreParens();
    if (isExhausted())
      return {};
    if (const auto *Cast = dyn_cast<CastExpr>(&Node)) {
      if (Cast->getCastKind() == CK_ArrayToPointerDecay)
        return addressOf(*Cast->getSubExpr(), Frame);
      return Cast->getCastKind() == CK_IntegralToPointer ? Address{}
                                                         : targetOf(*Cast->getSubExpr(), Frame);
    }
    if (const auto *One = dyn_cast<UnaryOperator>(&Node); One && One->getOpcode() != UO_Deref)
      return One->getOpcode() == UO_AddrOf ? addressOf(*One->getSubExpr(), Frame)
                                           : moved(targetOf(*One->getSubExpr(), Frame), {});
    if (const auto *Both = dyn_cast<BinaryOperator>(&Node); Both && Both->isAdditiveOp()) {
      const bool OnLeft = Both->getLHS()->getType()->isPointerType();
      return moved(targetOf(OnLeft ? *Both->getLHS() : *Both->getRHS(), Frame),
                   valueOf(OnLeft ? *Both->getRHS() : *Both->getLHS(), Frame) *
                       (bytesOf(Both->getType()->getPointeeType()) *
                        (Both->getOpcode() == BO_Add ? 1 : -1)));
    }
    if (isa<CXXThisExpr>(Node) && Frame && Frame->Object)
      return Frame->Object->getType()->isPointerType() ? targetOf(*Frame->Object, Frame->Caller)
                                                       : addressOf(*Frame->Object, Frame->Caller);
    if (const auto *Call = dyn_cast<CallExpr>(&Node); Call && resultOf(*Call)) {
      const CallFrame Inner = frameOf(*Call, Frame);
      return targetOf(*resultOf(*Call), &Inner);
    }
    if (isa<DeclRefExpr>(Node) && variableOf(Node))
      return pointee(*variableOf(Node), Frame);
    return Node.isGLValue() ? storedAt(addressOf(Node, Frame)) : Address{};
  }

private:
  bool isExhausted() { return ++Steps > MostSteps || Depth > MostDepth; }

  /// True for a call such as std::max(a, 0.0f), whose result is one of the thread's own numbers.
  bool picksOwnValue(const CallExpr &Call, const CallFrame &Given) {
    const QualType Type = Call.getType();
    const auto IsOwn = [&](const Expr *Each) {
      const Address From = addressOf(*Each, Given.Caller);
      return Kernel.context().hasSameUnqualifiedType(Each->getType(), Type) &&
             (From.In == MemorySpace::Local ||
              (From.Root && From.Root->isUsableInConstantExpressions(Kernel.context())));
    };
    return Type.isConstQualified() && Type->isArithmeticType() && !Given.Object &&
           Given.Arguments.size() > 1 && llvm::all_of(Given.Arguments, IsOwn);
  }

  int64_t bytesOf(QualType Type) const {
    return Type->isIncompleteType() || Type->isDependentType()
               ? 1
               : Kernel.context().getTypeSizeInChars(Type).getQuantity();
  }

  /// Code keeps an index in an int only where it fits. A narrower type is meant to wrap.
  bool keepsValue(const CastExpr &Cast) const {
    const QualType From = Cast.getSubExpr()->getType();
    const QualType To = Cast.getType();
    return From->isIntegralOrEnumerationType() && To->isIntegralOrEnumerationType() &&
           (bytesOf(To) >= 4 || Kernel.context().hasSameUnqualifiedType(From, To));
  }

  static Polynomial named(Symbol Factor, const Expr &Node) {
    Factor.Node = &Node;
    return Polynomial(Factor);
  }

  Polynomial unique(const Expr &Node) const {
    return named({.Name = "?" + std::to_string(Node.getID(Kernel.context())), .IsLoaded = true},
                 Node);
  }

  static Polynomial composite(const std::string &Head, const std::vector<Polynomial> &Operands,
                              const Expr &Node, bool IsLoaded) {
    Symbol Made{.Name = Head + "(", .IsLoaded = IsLoaded};
    for (const Polynomial &Operand : Operands) {
      Made.Name += Operand.key() + ",";
      for (const auto &[Factors, Coefficient] : Operand.terms())
        for (const Symbol &Each : Factors) {
          Made.Inside.insert(Each.Name);
          Made.Inside.insert(Each.Inside.begin(), Each.Inside.end());
          Made.IsLoaded |= Each.IsLoaded;
        }
    }
    Made.Name += ")";
    return named(std::move(Made), Node);
  }

  static std::pair<const Expr *, const CallFrame *> argumentFor(const VarDecl &Variable,
                                                                const CallFrame *Frame) {
    const auto *Input = dyn_cast<ParmVarDecl>(&Variable);
    for (; Input && Frame; Frame = Frame->Caller)
      if (Frame->Callee && llvm::is_contained(Frame->Callee->parameters(), Input) &&
          Input->getFunctionScopeIndex() < Frame->Arguments.size())
        return {Frame->Arguments[Input->getFunctionScopeIndex()], Frame->Caller};
    return {};
  }

  /// True if Value, which was computed once, would be the same wherever its variable is in scope.
  /// So each variable in it is fixed, or changes only in the head of a loop round it.
  bool staysTrue(const Expr &Value) const {
    const std::vector<const Stmt *> Loops = Kernel.loopsAround(Value);
    const auto IsInAHead = [&](const Stmt &Change) {
      return llvm::any_of(Loops, [&](const Stmt *Loop) {
        const auto *For = dyn_cast<ForStmt>(Loop);
        return For && !contains(*For->getBody(), Change) && contains(*For, Change);
      });
    };
    const auto IsElsewhere = [&](const Stmt &Change) {
      return !Loops.empty() && !contains(*Loops.back(), Change);
    };
    return llvm::all_of(allIn<DeclRefExpr>(Value), [&](const DeclRefExpr *Mention) {
      const auto *Variable = dyn_cast<VarDecl>(Mention->getDecl());
      if (!Variable || !Variable->getType()->isScalarType() || !Kernel.isChanged(*Variable) ||
          Kernel.soleValueOf(*Variable))
        return true;
      const bool IsCounter = llvm::any_of(Kernel.mentionsOf(*Variable), [&](const Expr *Each) {
        return Kernel.useOf(*Each) != Use::Read && IsInAHead(*Each);
      });
      return IsCounter && llvm::all_of(Kernel.mentionsOf(*Variable), [&](const Expr *Each) {
               return Kernel.useOf(*Each) == Use::Read || IsInAHead(*Each) || IsElsewhere(*Each);
             });
    });
  }

  Address held(const Address &Place, const Expr &Value) const {
    return staysTrue(Value) ? Place : moved(Place, {});
  }

  Polynomial variable(const VarDecl &Variable, const Expr &Node, const CallFrame *Frame) {
    if (const auto [Given, Outer] = argumentFor(Variable, Frame);
        Given && !Kernel.isChanged(Variable))
      return valueOf(*Given, Outer);
    if (const Expr *Sole = Kernel.soleValueOf(Variable); Sole && staysTrue(*Sole))
      return valueOf(*Sole, Frame);
    Symbol Factor = Symbol::of(Variable);
    Factor.IsLoaded =
        spaceOf(Variable) == MemorySpace::Shared || spaceOf(Variable) == MemorySpace::Global;
    return named(Factor, Node);
  }

  Polynomial operation(const Expr &Node, const CallFrame *Frame) {
    if (const auto *One = dyn_cast<UnaryOperator>(&Node); One && One->getOpcode() == UO_Minus)
      return valueOf(*One->getSubExpr(), Frame) * -1;
    const auto *Both = dyn_cast<BinaryOperator>(&Node);
    if (Both && !Both->isAssignmentOp()) {
      const Polynomial Left = valueOf(*Both->getLHS(), Frame);
      const Polynomial Right = valueOf(*Both->getRHS(), Frame);
      const int64_t Shift = Right.constant().value_or(-1);
      if (Both->getType()->isIntegerType() && Both->getLHS()->getType()->isIntegerType()) {
        if (Both->isAdditiveOp())
          return Both->getOpcode() == BO_Add ? Left + Right : Left - Right;
        if (Both->getOpcode() == BO_Mul)
          return Left * Right;
        if (Both->getOpcode() == BO_Shl && Shift >= 0 && Shift < 62)
          return Left * (int64_t{1} << Shift);
      }
      return composite(Both->getOpcodeStr().str(), {Left, Right}, Node, false);
    }
    if (const auto *Call = dyn_cast<CallExpr>(&Node))
      return called(*Call, Frame);
    if (Node.isGLValue() && !isa<ConditionalOperator>(Node) && !Both) {
      const Address From = addressOf(Node, Frame);
      if (!From.Root || !From.OffsetBytes)
        return unique(Node);
      const bool IsFixed = From.In == MemorySpace::Constant ||
                           (From.In == MemorySpace::Local && !Kernel.isChanged(*From.Root));
      return composite(From.Name, {Polynomial(Symbol::of(*From.Root)), *From.OffsetBytes}, Node,
                       !IsFixed);
    }
    return other(Node, Frame);
  }

  Polynomial called(const CallExpr &Call, const CallFrame *Frame) {
    const std::string Name = calleeName(Call);
    if ((Name == "__mul24" || Name == "__umul24") && Call.getNumArgs() == 2)
      return valueOf(*Call.getArg(0), Frame) * valueOf(*Call.getArg(1), Frame);
    const CallFrame Inner = frameOf(Call, Frame);
    if (resultOf(Call) && Kernel.functionOf(*resultOf(Call)))
      return valueOf(*resultOf(Call), &Inner);
    std::vector<Polynomial> Operands;
    for (const Expr *Each : Call.arguments())
      Operands.push_back(valueOf(*Each, Frame));
    const bool IsPure = Name == "min" || Name == "max" || Name == "abs";
    if (!IsPure)
      Operands.push_back(unique(Call));
    return composite(Name, Operands, Call, !IsPure);
  }

  Polynomial other(const Expr &Node, const CallFrame *Frame) {
    std::vector<Polynomial> Operands;
    for (const Stmt *Part : partsOf(Node))
      if (const auto *Value = dyn_cast<Expr>(Part))
        Operands.push_back(valueOf(*Value, Frame));
    if (Operands.empty() || Node.HasSideEffects(Kernel.context(), false))
      Operands.push_back(unique(Node));
    const auto *One = dyn_cast<UnaryOperator>(&Node);
    return composite(One ? UnaryOperator::getOpcodeStr(One->getOpcode()).str()
                         : Node.getStmtClassName() + Node.getType().getAsString(),
                     Operands, Node, false);
  }

  /// The functor that a library's kernel is given counts as its argument, wherever it lies there.
  bool isOfLibrarysFunctor(const MemberExpr &Member) const {
    const FunctionDecl *Owner = Kernel.functionOf(Member);
    if (!Owner || !isLibraryCode(Kernel.function()) || Kernel.function().param_empty())
      return false;
    const auto *Method = dyn_cast<CXXMethodDecl>(Owner);
    return Method && Method->isConst() && isCalledByLibrary(Kernel, *Method);
  }

  /// A view's strides are its own, so only equal indices are known to give one element.
  Address element(const CallExpr &Call, const Expr &View, const CallFrame *Frame) {
    const Address Holder = addressOf(View, Frame);
    const bool IsGiven = Holder.Root && Holder.In == MemorySpace::Local && Holder.OffsetBytes &&
                         Holder.OffsetBytes->constant() && !Kernel.declarationOf(*Holder.Root) &&
                         !Kernel.isChanged(*Holder.Root);
    const bool IsCaptured = !isa_and_nonnull<ParmVarDecl>(Holder.Root) ||
                            !Holder.Root->getDeclContext()->Equals(Kernel.functionOf(Call)) ||
                            Kernel.functionOf(Call) == &Kernel.function();
    if (!IsGiven || !Kernel.functionOf(Call) || !IsCaptured)
      return {};
    Polynomial Offset;
    for (unsigned Index = 1; Index < Call.getNumArgs(); ++Index)
      Offset = Offset + valueOf(*Call.getArg(Index), Frame) *
                            named({.Name = Holder.Name + ".stride" + std::to_string(Index)}, View);
    return {Holder.Root, Holder.Name, MemorySpace::Global, Offset};
  }

  Address member(const MemberExpr &Member, const CallFrame *Frame) {
    const auto *Field = dyn_cast<FieldDecl>(Member.getMemberDecl());
    if (!Field || Field->getType()->isReferenceType())
      return {};
    if (isa<CXXThisExpr>(bare(*Member.getBase())) && isOfLibrarysFunctor(Member))
      return {Kernel.function().getParamDecl(0), Field->getNameAsString(), MemorySpace::Local,
              Polynomial(Kernel.context().getFieldOffset(Field) / 8)};
    Address Whole =
        Member.isArrow() ? targetOf(*Member.getBase(), Frame) : addressOf(*Member.getBase(), Frame);
    if (Whole.In == MemorySpace::Local)
      Whole.Name += "." + Field->getNameAsString();
    return moved(Whole, Polynomial(Kernel.context().getFieldOffset(Field) / 8));
  }

  /// Where the pointer that lies at Holder leads.
  Address storedAt(const Address &Holder) const {
    if (!Holder.Root)
      return {};
    const bool IsArgument = llvm::is_contained(Kernel.function().parameters(), Holder.Root) &&
                            Holder.In == MemorySpace::Local;
    const bool IsOne = Holder.OffsetBytes && Holder.OffsetBytes->constant();
    if (Holder.In == MemorySpace::Local && !IsArgument)
      return {};
    const bool IsFixed = IsOne && (Holder.In == MemorySpace::Constant ||
                                   (IsArgument && !Kernel.isChanged(*Holder.Root)));
    const std::string Slot = IsOne ? std::to_string(*Holder.OffsetBytes->constant()) : "";
    return {Holder.Root, IsArgument && IsOne ? Holder.Name : Holder.Name + "[" + Slot + "]",
            MemorySpace::Global, IsFixed ? std::optional(Polynomial()) : std::nullopt};
  }

  Address pointee(const VarDecl &Pointer, const CallFrame *Frame) {
    if (const Expr *Sole = Kernel.soleValueOf(Pointer))
      return held(targetOf(*Sole, Frame), *Sole);
    if (!Open.insert(&Pointer).second)
      return {&Pointer};
    std::vector<Address> Origins;
    if (const auto [Given, Outer] = argumentFor(Pointer, Frame); Given)
      Origins.push_back(targetOf(*Given, Outer));
    else if (!Kernel.declarationOf(Pointer))
      Origins.push_back({&Pointer, Pointer.getNameAsString(), MemorySpace::Global, Polynomial()});
    else if (Pointer.hasInit())
      Origins.push_back(targetOf(*Pointer.getInit(), Frame));
    for (const DeclRefExpr *Mention : Kernel.mentionsOf(Pointer)) {
      const auto *Setting = dyn_cast_or_null<BinaryOperator>(Kernel.parentOf(*Mention));
      if (Kernel.useOf(*Mention) == Use::Write && Setting)
        Origins.push_back(targetOf(*Setting->getRHS(), Frame));
      else if (Kernel.useOf(*Mention) == Use::Escape || Kernel.useOf(*Mention) == Use::Write)
        Origins.emplace_back();
    }
    Open.erase(&Pointer);
    // One that is set from itself, as by `p = p + n`, stays in its buffer.
    std::erase_if(Origins,
                  [&](const Address &Each) { return Each.Root == &Pointer && Each.Name.empty(); });
    const auto Agrees = [&](const Address &Each) {
      return Each.Root == Origins[0].Root && Each.Name == Origins[0].Name;
    };
    if (Origins.empty() || !llvm::all_of(Origins, Agrees))
      return {};
    return Kernel.isChanged(Pointer) ? moved(Origins[0], {}) : Origins[0];
  }

  const KernelCode &Kernel;
  std::set<const VarDecl *> Open;
  unsigned Steps = 0;
  unsigned Depth = 0;
};

} // namespace

CallFrame frameOf(const CallExpr &Call, const CallFrame *Caller) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  CallFrame Frame{Callee && Callee->getDefinition() ? Callee->getDefinition() : Callee,
                  {Call.getArgs(), Call.getArgs() + Call.getNumArgs()},
                  nullptr,
                  Caller};
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call)) {
    Frame.Object = Member->getImplicitObjectArgument();
  } else if (isa<CXXOperatorCallExpr>(Call) && Method && Method->isInstance()) {
    Frame.Object = Frame.Arguments.front();
    Frame.Arguments.erase(Frame.Arguments.begin());
  }
  return Frame;
}

Polynomial polynomialOf(const KernelCode &Kernel, const Expr &Value, const CallFrame *Frame) {
  return Reader(Kernel).valueOf(Value, Frame);
}

Address addressOf(const KernelCode &Kernel, const Expr &Place, const CallFrame *Frame) {
  return Reader(Kernel).addressOf(Place, Frame);
}

Address targetOf(const KernelCode &Kernel, const Expr &Pointer, const CallFrame *Frame) {
  return Reader(Kernel).targetOf(Pointer, Frame);
}

} // namespace gpuopt::transform
