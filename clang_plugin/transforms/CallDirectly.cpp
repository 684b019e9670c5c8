/// Tests for the likely targets of a virtual or indirect call, and calls them by name, so that the
/// compiler can inline them.
#include "clang_plugin/transforms/kit/Draft.h"

#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

/// Each costs a test, and an inlined copy of its code.
constexpr size_t MostTargets = 4;

/// Device code has no typeid. In the C++ ABI that CUDA uses, the table's address comes first.
constexpr const char *TypeTest = R"(
// True if the object is a T and no subclass of it: then both start with the same table of virtual
// functions. Device code has no typeid.
template <class T, class Base> __device__ __forceinline__ bool @(const Base *object) {
T probe;
const void *own, *other;
memcpy(&own, static_cast<const void *>(static_cast<const Base *>(&probe)), sizeof own);
memcpy(&other, static_cast<const void *>(object), sizeof other);
return own == other;
})";

bool doesNothing(const CXXRecordDecl &Class);

bool doesNothing(const CXXMethodDecl *Special) {
  if (!Special || Special->isDeleted() || Special->getAccess() == AS_private)
    return false;
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Special->getBody());
  return Special->isDefaulted() ||
         (Body && Body->body_empty() && Special->hasAttr<CUDADeviceAttr>());
}

/// True if an object can be made and dropped with no effect.
bool doesNothing(const CXXRecordDecl &Class) {
  const auto Maker =
      llvm::find_if(Class.ctors(), std::mem_fn(&CXXConstructorDecl::isDefaultConstructor));
  const auto PartIsIdle = [](QualType Type) {
    const CXXRecordDecl *Part = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    return !Part || doesNothing(*Part);
  };
  return Class.hasDefaultConstructor() && (Maker == Class.ctor_end() || doesNothing(*Maker)) &&
         (!Class.hasUserDeclaredDestructor() || doesNothing(Class.getDestructor())) &&
         Class.getNumVBases() == 0 &&
         llvm::all_of(Class.bases(), [&](auto &Base) { return PartIsIdle(Base.getType()); }) &&
         llvm::all_of(Class.fields(), [&](auto *Field) { return PartIsIdle(Field->getType()); });
}

class Targets {
public:
  explicit Targets(const KernelCode &Kernel) : Kernel(Kernel), Code(Kernel.survey()) {
    // An object whose functions a kernel may call has been made in device code.
    for (const Survey::Node &Each : Code.DeviceCode) {
      const auto *Made = dyn_cast<CXXConstructExpr>(Each.Code);
      if (Made && Made->getConstructionKind() == CXXConstructionKind::Complete &&
          Made->getConstructor()->getParent()->isPolymorphic())
        Classes.insert(Made->getConstructor()->getParent());
      if (const auto *Call = dyn_cast_or_null<CallExpr>(Code.userOf(*Each.Code));
          !Call || &bare(*Call->getCallee()) != Each.Code)
        addFunction(*Each.Code);
    }
    for (const Decl *Each : Kernel.context().getTranslationUnitDecl()->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Each); Variable && Variable->hasInit())
        forEachIn(*Variable->getInit(), [&](const Stmt &Part) { addFunction(Part); });
  }

  /// Changes the calls in Function, and in those that it now calls by name.
  void rewrite(const FunctionDecl &Function, Draft &Edit) {
    if (!Function.hasBody() || !Visited.insert(&Function).second ||
        Code.sources().isInSystemHeader(Function.getLocation()))
      return;
    std::vector<const CallExpr *> Changed;
    for (const CallExpr *Call : allIn<CallExpr>(*Function.getBody())) {
      if (llvm::any_of(Changed, [&](auto *Outer) { return contains(*Outer, *Call); }))
        continue;
      const std::vector<Choice> Choices = choicesFor(*Call, Function, Edit);
      std::string Text;
      for (const Choice &Each : Choices) {
        Text += fmt::format("{} ? {}{}\n: ", Each.Test, Each.Callee, argumentsOf(*Call));
        Names.insert(Each.Target->getQualifiedNameAsString());
        rewrite(*Each.Target, Edit);
      }
      if (!Choices.empty()) {
        const bool StandsAlone = isa_and_nonnull<CompoundStmt>(Code.userOf(*Call));
        Text += textOf(Code, *Call);
        Edit.replace(*Call, StandsAlone ? Text : "(" + Text + ")");
        Changed.push_back(Call);
      } else if (const FunctionDecl *Callee = Call->getDirectCallee()) {
        rewrite(Callee->getDefinition() ? *Callee->getDefinition() : *Callee, Edit);
      }
    }
  }

  std::set<std::string> Names; ///< Of the functions that are now called by name.
  std::string Obstacle;        ///< Why some call was left as it is.

private:
  struct Choice {
    const FunctionDecl *Target;
    std::string Test, Callee;
  };

  void addFunction(const Stmt &Node) {
    const auto *Mention = dyn_cast<DeclRefExpr>(&Node);
    const auto *Function = Mention ? dyn_cast<FunctionDecl>(Mention->getDecl()) : nullptr;
    if (Function && Function->getDefinition() && Function->hasAttr<CUDADeviceAttr>() &&
        !isa<CXXMethodDecl>(Function) && !Function->isTemplateInstantiation())
      Functions.insert(Function->getDefinition());
  }

  bool isKnownAt(SourceLocation Declared, const CallExpr &Call) const {
    return Code.sources().isBeforeInTranslationUnit(Declared, Call.getBeginLoc());
  }

  std::string argumentsOf(const CallExpr &Call) const {
    return textOf(Code, spanOf(Code, Call.getCallee()->getSourceRange())
                            .end()
                            .through(spanOf(Code, Call.getRParenLoc())));
  }

  /// True if it is what an earlier edit falls back on.
  bool isFallback(const CallExpr &Call) const {
    const auto *Choice = dyn_cast_or_null<ConditionalOperator>(Code.userOf(Call));
    return Choice && &bare(*Choice->getFalseExpr()) == &Call &&
           isa<CallExpr>(bare(*Choice->getTrueExpr()));
  }

  std::vector<Choice> choicesFor(const CallExpr &Call, const FunctionDecl &Caller, Draft &Edit) {
    const auto *Member = dyn_cast<MemberExpr>(&bare(*Call.getCallee()));
    const auto *Method = Member ? dyn_cast<CXXMethodDecl>(Member->getMemberDecl()) : nullptr;
    const bool IsVirtual = Method && Method->isVirtual() && !Member->hasQualifier() &&
                           !isa<CXXDestructorDecl>(Method) &&
                           !Method->getDevirtualizedMethod(Member->getBase(), false);
    if ((!IsVirtual && (Call.getDirectCallee() || Call.getStmtClass() != Stmt::CallExprClass)) ||
        isFallback(Call))
      return {};
    const Expr &Chooser = IsVirtual ? *Member->getBase() : *Call.getCallee();
    if (!findSpan(Code, Chooser.getSourceRange()) || Call.getRParenLoc().isMacroID() ||
        Chooser.HasSideEffects(Kernel.context()) || (IsVirtual && Member->isImplicitAccess())) {
      Obstacle = "the object or pointer of the call cannot be written twice";
      return {};
    }
    std::vector<Choice> Found =
        IsVirtual ? overridersOf(Call, *Member, Caller, Edit) : pointeesOf(Call);
    if (!Found.empty() && Found.size() <= MostTargets)
      return Found;
    Obstacle = !Found.empty() ? "the call has too many possible targets"
               : IsVirtual    ? "no class that it may reach is defined before the call, with a "
                                "default constructor that does nothing"
                              : "no function that it may reach is declared before the call";
    return {};
  }

  std::vector<Choice> overridersOf(const CallExpr &Call, const MemberExpr &Member,
                                   const FunctionDecl &Caller, Draft &Edit) {
    const auto &Method = *cast<CXXMethodDecl>(Member.getMemberDecl());
    const Expr &Object = *Member.getBase()->IgnoreImpCasts();
    const QualType Static =
        Member.isArrow() ? Object.getType()->getPointeeType() : Object.getType();
    const CXXRecordDecl *Base = Static->getAsCXXRecordDecl();
    const std::string Pointer =
        Member.isArrow() ? textOf(Code, *Object.IgnoreParens()) : "&" + operandTextOf(Code, Object);
    std::vector<Choice> Found;
    for (const CXXRecordDecl *Class : Classes) {
      const CXXMethodDecl *Target = Method.getCorrespondingMethodInClass(Class);
      const auto HasDefault = [](const Expr *Each) { return Each->isDefaultArgument(); };
      // A function that called itself by name could not be inlined.
      if (!Target || !Target->getDefinition() || Target->getDefinition() == &Caller ||
          (Class != Base && !Class->isDerivedFrom(Base)) || Target->getAccess() != AS_public ||
          Class->getTemplateInstantiationPattern() || Class->isLocalClass() ||
          !isKnownAt(Class->getEndLoc(), Call) || !doesNothing(*Class) ||
          llvm::any_of(Call.arguments(), HasDefault))
        continue;
      const std::string Name = Class->getQualifiedNameAsString();
      Found.push_back({Target->getDefinition(),
                       fmt::format("{}<{}>({})", typeTestFor(Caller, Edit), Name, Pointer),
                       fmt::format("static_cast<{0}{1} *>({2})->{1}::{3}",
                                   Static.isConstQualified() ? "const " : "", Name, Pointer,
                                   Method.getNameAsString())});
    }
    return Found;
  }

  /// Declares it in the caller's own file, which may be a header that the kernel's includes.
  std::string typeTestFor(const FunctionDecl &Caller, Draft &Edit) const {
    const KernelContext None{.Request = &Kernel.request()};
    return Edit.needHelper(KernelCode(Code, Caller, None), "isExactly", TypeTest);
  }

  std::vector<Choice> pointeesOf(const CallExpr &Call) const {
    const Expr *Pointer = &bare(*Call.getCallee());
    if (const auto *One = dyn_cast<UnaryOperator>(Pointer);
        One && One->getOpcode() == UO_Deref && One->getType()->isFunctionType())
      Pointer = &bare(*One->getSubExpr());
    std::vector<Choice> Found;
    for (const FunctionDecl *Each : Functions)
      if (Pointer->getType()->isFunctionPointerType() &&
          Kernel.context().hasSameType(Each->getType(), Pointer->getType()->getPointeeType()) &&
          isKnownAt(Each->getFirstDecl()->getLocation(), Call))
        Found.push_back({Each,
                         operandTextOf(Code, *Pointer) + " == " + Each->getQualifiedNameAsString(),
                         Each->getQualifiedNameAsString()});
    return Found;
  }

  const KernelCode &Kernel;
  const Survey &Code;
  llvm::SetVector<const CXXRecordDecl *> Classes;
  llvm::SetVector<const FunctionDecl *> Functions; ///< Those whose address is taken.
  std::set<const FunctionDecl *> Visited;
};

} // namespace

void callDirectly(const KernelCode &Kernel, Offers &Out) {
  if (llvm::none_of(Kernel.all<CallExpr>(), [](const CallExpr *Call) {
        const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Call->getDirectCallee());
        return !Call->getDirectCallee() || (Method && Method->isVirtual());
      }))
    return;
  Out.add("", [&](Draft &Edit) {
    Targets Likely(Kernel);
    Likely.rewrite(Kernel.function(), Edit);
    if (Likely.Names.empty() && !Likely.Obstacle.empty())
      throw Refusal(Likely.Obstacle);
    Edit.advise("test for " + llvm::join(Likely.Names, " and ") +
                ", and call by name, so that the code can be inlined");
    Edit.promise(1.8);
  });
}

} // namespace gpuopt::transform
