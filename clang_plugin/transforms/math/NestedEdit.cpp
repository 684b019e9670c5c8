#include "clang_plugin/transforms/math/NestedEdit.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

namespace gpuopt::transform {

std::string NestedEdit::argument(const Expr &Value) const {
  const Expr *Inner = Value.IgnoreImplicit();
  for (const ParenExpr *Round = nullptr;
       (Round = dyn_cast<ParenExpr>(Inner)) && Round->getLParen().isFileID();
       Inner = Round->getSubExpr()->IgnoreImplicit())
    if (const auto *Both = dyn_cast<BinaryOperator>(Round->getSubExpr()); Both && Both->isCommaOp())
      break;
  return text(*Inner);
}

std::string NestedEdit::operand(const Expr &Value) const {
  const Survey &Code = Kernel.survey();
  return operandTextOf(Code, Value) == textOf(Code, Value) ? text(Value) : "(" + text(Value) + ")";
}

void NestedEdit::replace(const Stmt &Part, std::string New) {
  const Span Bytes = spanOf(Kernel.survey(), Part.getSourceRange());
  std::erase_if(Changes, [&](const auto &Inner) { return Bytes.holds(Inner.first); });
  Text.replace(Bytes, New);
  Changes[Bytes] = std::move(New);
}

void NestedEdit::replaceByProduct(const Expr &Part, const std::string &New) {
  const Survey &Code = Kernel.survey();
  const Stmt *Above = Code.Parents.lookup(&Part);
  while (isa_and_nonnull<ImplicitCastExpr>(Above))
    Above = Code.Parents.lookup(Above);
  const auto *Both = dyn_cast_or_null<BinaryOperator>(Above);
  const auto *Call = dyn_cast_or_null<CallExpr>(Above);
  const bool StandsFree =
      isa_and_nonnull<ParenExpr, DeclStmt, ReturnStmt, ConditionalOperator, InitListExpr>(Above) ||
      (Both && !Both->isMultiplicativeOp()) || (Call && !isa<CXXOperatorCallExpr>(Call));
  replace(Part, StandsFree && Part.getBeginLoc().isFileID() ? New : "(" + New + ")");
}

std::string NestedEdit::needHelper(const FunctionDecl &User, bool OnHostToo,
                                   const std::string &Name, const std::string &Definition) {
  const Survey &Code = Kernel.survey();
  const SourceManager &Sources = Code.sources();
  // A header that hides __host__ in a macro may also be read by a compiler that does not know it.
  if (const auto *Host = User.getAttr<CUDAHostAttr>();
      Host && !Host->isImplicit() && !Sources.isInMainFile(User.getLocation()) &&
      textOf(Code, spanOf(Code, Sources.getExpansionLoc(Host->getLocation()))) != "__host__")
    throw Refusal(User.getNameAsString() + " may also be compiled as plain C++");
  const KernelContext NoLaunches{.Request = &Kernel.request()};
  return Edit.needHelper(
      KernelCode(Code, User, NoLaunches), Name,
      llvm::join(llvm::split(Definition, '$'), OnHostToo ? "__host__ __device__" : "__device__"));
}

bool NestedEdit::attempt(llvm::function_ref<bool()> Write) {
  try {
    return Write();
  } catch (const Refusal &Cause) {
    if (FirstRefusal.empty())
      FirstRefusal = Cause.what();
    return false;
  }
}

void NestedEdit::finish() {
  if (Changes.empty() && !FirstRefusal.empty())
    throw Refusal(FirstRefusal);
  for (const auto &[Bytes, New] : Changes)
    Edit.replace(Bytes, New);
}

std::string listedOnce(const std::vector<std::string> &Items) {
  std::vector<std::string> Distinct;
  for (const std::string &Each : Items)
    if (!llvm::is_contained(Distinct, Each))
      Distinct.push_back(Each);
  return Distinct.size() < 2
             ? llvm::join(Distinct, "")
             : llvm::join(llvm::drop_end(Distinct), ", ") + " and " + Distinct.back();
}

} // namespace gpuopt::transform
