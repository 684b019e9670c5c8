#include "clang_plugin/transforms/kit/Lambdas.h"

#include "analyzers/Relaunch.h"
#include "clang_plugin/frontend/Callables.h"
#include "clang_plugin/frontend/Closures.h"
#include "clang_plugin/frontend/Members.h"
#include "clang_plugin/frontend/SourceFacts.h"
#include "clang_plugin/transforms/kit/Spelling.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace gpuopt::transform {
namespace {

bool holdsPointerTo(QualType Whole, QualType Element, const ASTContext &Context) {
  if (Whole->isPointerType())
    return Context.hasSameUnqualifiedType(Whole->getPointeeType(), Element);
  const CXXRecordDecl *Record = Whole->getAsCXXRecordDecl();
  const auto Holds = [&](QualType Part) { return holdsPointerTo(Part, Element, Context); };
  return Record && Record->hasDefinition() &&
         (llvm::any_of(Record->fields(), [&](auto *Field) { return Holds(Field->getType()); }) ||
          llvm::any_of(Record->bases(), [&](auto &Base) { return Holds(Base.getType()); }));
}

/// The names in Text, without those of members and scopes.
std::vector<std::string> namesIn(const std::string &Text, const LangOptions &Language) {
  Lexer Raw(SourceLocation(), Language, Text.data(), Text.data(), Text.data() + Text.size());
  std::vector<std::string> Names;
  Token Next;
  bool IsQualified = false;
  for (bool Ended = false; !Ended;
       IsQualified = Next.isOneOf(tok::period, tok::arrow, tok::coloncolon)) {
    Ended = Raw.LexFromRawLexer(Next);
    if (Next.is(tok::raw_identifier) && !IsQualified)
      Names.push_back(Next.getRawIdentifier().str());
  }
  return Names;
}

/// The indices of Old's captures, in the order that they have if the lambda's body is Text.
std::vector<size_t> orderIn(const std::string &Text, const Closure &Old, const Survey &Code) {
  // A word may be a macro that names several.
  std::map<std::string, std::vector<size_t>> Meanings;
  std::vector<size_t> Order, Last;
  for (const auto &[Index, Each] : llvm::enumerate(Old.Captures)) {
    if (Each.Mentions.empty())
      (Meanings.empty() ? Order : Last).push_back(Index);
    for (const SourceLocation Place : Each.Mentions)
      Meanings[textOf(Code, spanOf(Code, Code.sources().getFileLoc(Place)))].push_back(Index);
  }
  for (const std::string &Name : namesIn(Text, Code.Context.getLangOpts()))
    for (const size_t Index : Meanings[Name])
      if (!llvm::is_contained(Order, Index))
        Order.push_back(Index);
  llvm::append_range(Order, Last);
  return Order;
}

std::string editedTextOf(const Survey &Code, const Span &Body, const Proposal &Made) {
  const std::string File =
      normalPath(Code.sources(), Code.sources().getFileEntryRefForID(Body.File)->getName());
  std::string Text = textOf(Code, Body);
  for (const Replacement &Each : llvm::reverse(Made.Replacements))
    if (Each.Start.File == File && Each.Offset >= Body.Begin &&
        Each.Offset + Each.Length <= Body.End)
      Text.replace(Each.Offset - Body.Begin, Each.Length, Each.Text);
  return Text;
}

void addMove(uint64_t From, uint64_t To, uint64_t Bytes, std::vector<ArgumentChange> &Into) {
  for (uint64_t Done = 0; From != To && Done < Bytes;) {
    const auto Piece = static_cast<unsigned>(std::min<uint64_t>(Bytes - Done, 8));
    Into.push_back({.Offset = static_cast<unsigned>(To + Done),
                    .Bytes = Piece,
                    .Value = term::argument(From + Done, Piece)});
    Done += Piece;
  }
}

} // namespace

bool isCalledByLibrary(const KernelCode &Kernel, const FunctionDecl &Function) {
  return isLibraryCode(Kernel.function()) && Function.getOverloadedOperator() == OO_Call &&
         !isLibraryCode(Function) &&
         llvm::none_of(Kernel.all<CXXOperatorCallExpr>(), [&](const CallExpr *Call) {
           return declaresSameEntity(Call->getDirectCallee(), &Function);
         });
}

const Expr *viewIndexedBy(const Stmt &Node) {
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(&Node);
  const auto *Method = Call ? dyn_cast_or_null<CXXMethodDecl>(Call->getDirectCallee()) : nullptr;
  if (!Method || !llvm::is_contained({OO_Call, OO_Subscript}, Call->getOperator()) ||
      !Call->isLValue() || !Method->isConst() || !isLibraryCode(*Method) ||
      !llvm::all_of(llvm::drop_begin(Call->arguments()),
                    [](const Expr *Index) { return Index->getType()->isIntegerType(); }))
    return nullptr;
  const Expr &View = bare(*Call->getArg(0));
  // What a library's iterator gives may be computed, or be the same element for two indices.
  const bool IsView = Call->getOperator() == OO_Call || !Method->getParent()->getIdentifier() ||
                      !Method->getParent()->getName().contains_insensitive("iterator");
  return IsView && holdsPointerTo(View.getType(), Call->getType(), Method->getASTContext())
             ? &View
             : nullptr;
}

void requireOneThreadsWork(const KernelCode &Kernel, const Proposal &Made) {
  const bool RunsOnHost = llvm::any_of(Kernel.functions(), [&](const FunctionDecl *Each) {
    return isCalledByLibrary(Kernel, *Each) && Each->hasAttr<CUDAHostAttr>();
  });
  for (const Replacement &Each : Made.Replacements) {
    const std::vector<std::string> Names = namesIn(Each.Text, Kernel.context().getLangOpts());
    for (const StringRef Name : Names) {
      if (llvm::is_contained({"threadIdx", "blockIdx", "blockDim", "gridDim", "__shared__"},
                             Name) ||
          Name.starts_with("__sync") || Name.ends_with("_sync"))
        throw Refusal("it needs the threads of a block, which the library arranges");
      if (RunsOnHost && Name == "__device__" && !llvm::is_contained(Names, "__host__"))
        throw Refusal("it needs a helper for the device, and the host may run this code too");
    }
  }
}

std::vector<ArgumentChange> capturesMovedBy(const KernelCode &Kernel, const Proposal &Made) {
  const Survey &Code = Kernel.survey();
  std::vector<ArgumentChange> Moves;
  // What lies after a closure follows its end.
  uint64_t From = 0, To = 0;
  for (const auto &[Offset, Lambda] : closuresGivenTo(Kernel.function())) {
    const std::optional<Span> Body =
        findSpan(Code, Lambda->getLambdaCallOperator()->getBody()->getSourceRange());
    const std::string Edited = Body ? editedTextOf(Code, *Body, Made) : "";
    if (!Kernel.seen() || !Body || Offset < From || Edited == textOf(Code, *Body))
      continue;
    const Closure Old = closureOf(*Lambda);
    const std::vector<size_t> Order = orderIn(Edited, Old, Code);
    if (Order == orderIn(textOf(Code, *Body), Old, Code))
      continue;
    Closure New;
    for (const size_t Index : Order)
      New.Captures.push_back(Old.Captures[Index]);
    New.layOut();
    addMove(From, To, Offset - From, Moves);
    To += Offset - From;
    for (const auto &[Index, Each] : llvm::zip(Order, New.Captures))
      addMove(Offset + Old.Captures[Index].Offset, To + Each.Offset, Each.Bytes, Moves);
    From = Offset + Old.Bytes;
    To += New.Bytes;
  }
  if (From != To)
    addMove(From, To, std::max<uint64_t>(Kernel.seen()->Arguments.size(), From) - From, Moves);
  // The worker wants as many bytes as the kernel takes, with the padding at a closure's end.
  if (To > From)
    Moves.insert(Moves.begin(), {.Offset = static_cast<unsigned>(To - 1), .Bytes = 1});
  return Moves;
}

} // namespace gpuopt::transform
