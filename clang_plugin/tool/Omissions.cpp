#include "clang_plugin/tool/Omissions.h"

#include "clang_plugin/facts/Unread.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

using namespace clang;

namespace gpuopt {
namespace {

/// Compat.h defines it.
constexpr const char *Mark = "__gpuopt_unread";

struct TextRange {
  FileID File;
  size_t Begin = 0, End = 0;
};

/// Finds the text to leave out for one place.
class StatementFinder {
public:
  StatementFinder(const ASTContext &Tree, SourceLocation Place)
      : Tree(Tree), Sources(Tree.getSourceManager()) {
    std::tie(File, Offset) = Sources.getDecomposedExpansionLoc(Place);
  }

  std::optional<TextRange> find(bool Whole) const {
    const Stmt *Body = bodyIn(*Tree.getTranslationUnitDecl());
    const CompoundStmt *Block = Body ? blockIn(*Body, Whole) : nullptr;
    if (!Block)
      return std::nullopt;
    TextRange Gap{File, rangeOf(Block->getLBracLoc()).End, rangeOf(Block->getRBracLoc()).Begin};
    // A statement with an error is often not in the tree, but its neighbours are.
    for (const Stmt *Child : Block->body()) {
      const TextRange Own = rangeOf(Child->getSourceRange());
      if (Whole || Own.File != File)
        continue;
      if (Own.End <= Offset)
        Gap.Begin = std::max(Gap.Begin, Own.End);
      else if (Own.Begin > Offset)
        Gap.End = std::min(Gap.End, Own.Begin);
    }
    return Gap;
  }

private:
  TextRange rangeOf(SourceRange Range) const {
    if (Range.isInvalid())
      return {};
    const CharSourceRange Written = Sources.getExpansionRange(Range);
    const auto [First, Begin] = Sources.getDecomposedLoc(Written.getBegin());
    const auto [Last, End] = Sources.getDecomposedLoc(Written.getEnd());
    if (First != Last)
      return {};
    return {First, Begin,
            End + Lexer::MeasureTokenLength(Written.getEnd(), Sources, Tree.getLangOpts())};
  }

  bool holdsPlace(const Stmt &Code) const {
    if (Code.getBeginLoc().isInvalid() ||
        Sources.getFileID(Sources.getExpansionLoc(Code.getBeginLoc())) != File)
      return false;
    const TextRange Own = rangeOf(Code.getSourceRange());
    return Own.Begin <= Offset && Offset < Own.End;
  }

  const Stmt *bodyIn(const Decl &Declared) const {
    if (const auto *Template = dyn_cast<TemplateDecl>(&Declared))
      return Template->getTemplatedDecl() ? bodyIn(*Template->getTemplatedDecl()) : nullptr;
    if (const auto *Friend = dyn_cast<FriendDecl>(&Declared))
      return Friend->getFriendDecl() ? bodyIn(*Friend->getFriendDecl()) : nullptr;
    if (const auto *Function = dyn_cast<FunctionDecl>(&Declared))
      return Function->getBody() && holdsPlace(*Function->getBody()) ? Function->getBody()
                                                                     : nullptr;
    if (const auto *Scope = dyn_cast<DeclContext>(&Declared))
      for (const Decl *Member : Scope->decls())
        if (const Stmt *Found = bodyIn(*Member))
          return Found;
    return nullptr;
  }

  /// The innermost or the outermost block round the place whose braces no macro wrote.
  const CompoundStmt *blockIn(const Stmt &Code, bool Outermost) const {
    const auto *Block = dyn_cast<CompoundStmt>(&Code);
    if (Block && (Block->getLBracLoc().isMacroID() || Block->getRBracLoc().isMacroID()))
      Block = nullptr;
    if (Block && Outermost)
      return Block;
    for (const Stmt *Child : Code.children())
      if (const CompoundStmt *Inner =
              Child && holdsPlace(*Child) ? blockIn(*Child, Outermost) : nullptr)
        return Inner;
    return Block;
  }

  const ASTContext &Tree;
  const SourceManager &Sources;
  FileID File;
  size_t Offset = 0;
};

/// A library's template serves other callers too, so the user's own statement goes first.
std::optional<TextRange> rangeFor(const ASTContext &Tree, const CompileError &Cause, bool Whole) {
  for (const bool InLibrary : {false, true})
    for (const SourceLocation Place : Cause.Places)
      if (Tree.getSourceManager().isInSystemHeader(Place) == InLibrary)
        if (const std::optional<TextRange> Found = StatementFinder(Tree, Place).find(Whole))
          return Found;
  return std::nullopt;
}

/// Keeps the line ends, and the directives but for pragmas, which would lack their loops.
std::string blanked(StringRef Text) {
  std::string Left;
  bool Keeps = false;
  for (bool IsFirst = true; !Text.empty(); IsFirst = false) {
    const StringRef Line = Text.take_front(std::min(Text.find('\n'), Text.size() - 1) + 1);
    Text = Text.drop_front(Line.size());
    if (StringRef Start = Line.ltrim(); !IsFirst && Start.consume_front("#"))
      Keeps |= !Start.ltrim().starts_with("pragma");
    Left += Keeps ? Line : Line.ends_with('\n') ? "\n" : "";
    Keeps &= Line.rtrim().ends_with('\\');
  }
  return Left;
}

std::string describe(const CompileError &Cause) {
  return "Clang cannot read " + Cause.Where + ": " + Cause.Message;
}

} // namespace

std::vector<Repair> Omissions::plan(const ASTContext &Tree, const std::vector<CompileError> &Errors,
                                    bool Whole) {
  const SourceManager &Sources = Tree.getSourceManager();
  std::vector<Repair> Repairs;
  for (const CompileError &Cause : Errors) {
    if (Cause.Places.empty()) // As the one that says that there are too many.
      continue;
    const std::optional<TextRange> Gap = rangeFor(Tree, Cause, Whole);
    const OptionalFileEntryRef Entry = Gap ? Sources.getFileEntryRefForID(Gap->File) : std::nullopt;
    if (!Entry || Gap->Begin > Gap->End)
      return {};
    const StringRef Text = Sources.getBufferData(Gap->File).slice(Gap->Begin, Gap->End);
    if (!UnreadLaunch && (Text.contains("<<<") || Text.contains("Launch")))
      UnreadLaunch = describe(Cause);
    Repairs.push_back(
        {Entry->getName().str(), Gap->Begin, Text.size(),
         std::string("; ") + Mark + "(" + std::to_string(Causes.size()) + "); " + blanked(Text)});
    Causes.push_back({Cause.Message, Cause.Where});
  }
  return Repairs;
}

std::set<std::string> Omissions::markKernels(llvm::Module &Code) const {
  llvm::Function *Marker = Code.getFunction(Mark);
  if (!Marker)
    return {};
  std::vector<std::pair<llvm::User *, size_t>> Pending;
  for (llvm::User *Each : Marker->users())
    if (auto *Call = dyn_cast<llvm::CallBase>(Each))
      Pending.emplace_back(Call, cast<llvm::ConstantInt>(Call->getArgOperand(0))->getZExtValue());
  std::set<std::string> Symbols;
  // It goes through constants too, since a function may be called through a table.
  for (llvm::DenseSet<llvm::User *> Seen; !Pending.empty();) {
    auto [Reached, Cause] = Pending.back();
    Pending.pop_back();
    if (auto *Step = dyn_cast<llvm::Instruction>(Reached))
      Reached = Step->getFunction();
    if (!Seen.insert(Reached).second)
      continue;
    for (llvm::User *Next : Reached->users())
      Pending.emplace_back(Next, Cause);
    if (auto *Kernel = dyn_cast<llvm::Function>(Reached);
        Kernel && Kernel->getCallingConv() == llvm::CallingConv::PTX_Kernel) {
      Kernel->addFnAttr(UnreadAttribute, describe(Causes.at(Cause)));
      Symbols.emplace(Kernel->getName());
    }
  }
  return Symbols;
}

} // namespace gpuopt
