#include "clang_plugin/transforms/kit/WrittenIndices.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace gpuopt::transform {
namespace {

struct Word {
  StringRef Text;
  bool FollowsSpace = false;
};
using Phrase = std::vector<Word>;

/// From Offset to the first token for which IsPast holds, without comments.
Phrase wordsFrom(const Survey &Code, FileID File, unsigned Offset,
                 llvm::function_ref<bool(const Token &, unsigned)> IsPast) {
  const SourceManager &Sources = Code.sources();
  const StringRef Text = Sources.getBufferData(File);
  Lexer Raw(Sources.getLocForStartOfFile(File), Code.Context.getLangOpts(), Text.begin(),
            Text.begin() + Offset, Text.end());
  Phrase All;
  for (Token Next; Raw.LexFromRawLexer(Next), !Next.is(tok::eof);) {
    const unsigned At = Sources.getFileOffset(Next.getLocation());
    if (!All.empty() && IsPast(Next, At))
      break;
    // A token at the start of a continued line begins with the backslash.
    All.push_back({Text.substr(At, Next.getLength()).ltrim("\\\r\n"),
                   Next.hasLeadingSpace() || Next.isAtStartOfLine()});
  }
  return All;
}

Phrase wordsIn(const Survey &Code, const Span &Bytes) {
  return wordsFrom(Code, Bytes.File, Bytes.Begin,
                   [&](const Token &, unsigned At) { return At >= Bytes.End; });
}

std::string onOneLine(llvm::ArrayRef<Word> Words) {
  std::string Text;
  for (const Word &Each : Words)
    Text.append(Each.FollowsSpace && !Text.empty() ? " " : "").append(Each.Text);
  return Text;
}

bool has(llvm::ArrayRef<Word> Words, StringRef Text) {
  return llvm::any_of(Words, [&](const Word &Each) { return Each.Text == Text; });
}

/// Takes a list in parentheses off the front of Words, and splits it as the preprocessor does.
std::vector<Phrase> takeList(llvm::ArrayRef<Word> &Words) {
  std::vector<Phrase> Items(1);
  for (int Depth = 0; !Words.empty();) {
    const Word &Next = Words.consume_front();
    if (Next.Text == ")" && --Depth == 0)
      break;
    if (Next.Text == "," && Depth == 1)
      Items.emplace_back();
    else if (Next.Text != "(" || ++Depth > 1)
      Items.back().push_back(Next);
  }
  return Items;
}

/// What follows `#define` in the directive that holds Place.
Phrase definitionAround(const Survey &Code, SourceLocation Place) {
  const auto [File, Offset] = Code.sources().getDecomposedLoc(Place);
  StringRef Before = Code.sources().getBufferData(File).take_front(Offset);
  size_t Start = Before.rfind('\n') + 1;
  while (Start > 0 && (Before = Before.take_front(Start - 1)).rtrim('\r').ends_with("\\"))
    Start = Before.rfind('\n') + 1;
  const Phrase Line = wordsFrom(Code, File, Start,
                                [](const Token &Next, unsigned) { return Next.isAtStartOfLine(); });
  return Line.size() > 3 && Line[1].Text == "define" ? Phrase(Line.begin() + 2, Line.end())
                                                     : Phrase{};
}

/// One step of expansion, so that the macros which it mentions keep their names.
std::optional<std::string> expansionOf(const Phrase &Definition, const Phrase &Use) {
  if (Definition.empty() || Definition[0].Text != Use[0].Text)
    return std::nullopt;
  llvm::ArrayRef<Word> Body = llvm::ArrayRef(Definition).drop_front();
  llvm::ArrayRef<Word> Given = llvm::ArrayRef(Use).drop_front();
  if (has(Body, "#") || has(Body, "##") || has(Body, "...") || has(Body, Use[0].Text))
    return std::nullopt;
  std::map<StringRef, Phrase> Values;
  if (Body[0].Text == "(" && !Body[0].FollowsSpace)
    for (const auto &[Name, Value] : llvm::zip(takeList(Body), takeList(Given)))
      Values[Name.empty() ? "" : Name[0].Text] = Value;
  std::string Text;
  for (const Word &Each : Body) {
    const auto Value = Values.find(Each.Text);
    Text += Each.FollowsSpace && !Text.empty() ? " " : "";
    Text += Value == Values.end() ? Each.Text.str() : onOneLine(Value->second);
  }
  return Given.empty() ? std::optional(Text) : std::nullopt;
}

bool isOnlyOfIndices(const Expr &Value) {
  bool HasIndex = false;
  const bool IsPlain = llvm::all_of(allIn<Expr>(Value), [&](const Expr *Part) {
    HasIndex |= isa<PseudoObjectExpr>(Part);
    return isa<PseudoObjectExpr>(Part)
               ? builtinOf(*Part).has_value()
               : isa<IntegerLiteral, ParenExpr, CastExpr, BinaryOperator>(Part);
  });
  return IsPlain && HasIndex;
}

/// What a helper without parameters returns, if that is all it does.
const Expr *indexGivenBy(const CallExpr &Call) {
  const FunctionDecl *Helper = Call.getDirectCallee();
  if (!Helper || !Helper->hasBody() || !Helper->param_empty() ||
      Helper->isTemplateInstantiation() ||
      !isa<DeclRefExpr>(Call.getCallee()->IgnoreParenImpCasts()) ||
      !Helper->getReturnType()->isIntegerType())
    return nullptr;
  const std::vector<const Stmt *> Body = statementsOf(*Helper->getBody());
  const auto *Return = Body.size() == 1 ? dyn_cast<ReturnStmt>(Body[0]) : nullptr;
  return Return && isOnlyOfIndices(*Return->getRetValue()) ? Return->getRetValue() : nullptr;
}

/// True if Call is all that follows the `=` in the declaration of a variable of its own type.
bool initialisesItsLike(const KernelCode &Kernel, const CallExpr &Call) {
  const auto *Declaration = dyn_cast_or_null<DeclStmt>(Kernel.parentOf(Call));
  return Declaration && llvm::any_of(declaredIn(*Declaration), [&](const VarDecl *Each) {
           return Each->getInit() == &Call && Each->getInitStyle() == VarDecl::CInit &&
                  !Each->getType()->getContainedAutoType() &&
                  !Each->getType()->getAs<SubstTemplateTypeParmType>();
         });
}

std::optional<std::string> valueOf(const KernelCode &Kernel, const CallExpr &Call) {
  const Survey &Code = Kernel.survey();
  const Expr *Value = indexGivenBy(Call);
  const std::optional<Span> Bytes = Value ? findSpan(Code, Value->getSourceRange()) : std::nullopt;
  const std::optional<Span> Whole =
      Bytes ? findSpan(Code, Call.getDirectCallee()->getBody()->getSourceRange()) : std::nullopt;
  if (!Bytes || !Whole || has(wordsIn(Code, *Whole), "#"))
    return std::nullopt;
  const Phrase Words = wordsIn(Code, *Bytes);
  std::vector<const VarDecl *> Own = declaredIn(Kernel.body());
  llvm::append_range(Own, Kernel.function().parameters());
  // A variable may be called x, but must not hide a name of the helper's.
  for (size_t At = 0; At < Words.size(); ++At)
    if ((At == 0 || Words[At - 1].Text != ".") &&
        llvm::any_of(Own, [&](const VarDecl *Each) { return Each->getName() == Words[At].Text; }))
      return std::nullopt;
  std::string Text = onOneLine(Words);
  if (initialisesItsLike(Kernel, Call))
    return Text;
  const bool IsOperand = !isa_and_nonnull<DeclStmt>(Code.userOf(Call));
  if (Kernel.context().hasSameType(Value->IgnoreImpCasts()->getType(), Call.getType()))
    return IsOperand && isa<BinaryOperator>(Value->IgnoreImpCasts()) ? "(" + Text + ")" : Text;
  const std::string Type = Call.getType().getAsString(Kernel.context().getPrintingPolicy());
  return fmt::format("{}({})", Type == "int" ? Type : "static_cast<" + Type + ">", Text);
}

} // namespace

void writeIndicesOut(const KernelCode &Kernel, Offers &Out) {
  const Survey &Code = Kernel.survey();
  const SourceManager &Sources = Code.sources();
  std::map<Span, std::string> Texts;
  const auto Add = [&](const Span &Bytes, const std::optional<std::string> &Text) {
    if (Text && textOf(Code, Bytes).find('\n') == std::string::npos &&
        llvm::none_of(Texts, [&](auto &Other) { return Other.first.holds(Bytes); }))
      Texts[Bytes] = *Text;
  };
  for (const PseudoObjectExpr *Read : allIn<PseudoObjectExpr>(Kernel.body()))
    if (const SourceLocation Place = Read->getBeginLoc();
        builtinOf(*Read) && Sources.isMacroBodyExpansion(Place) &&
        Sources.getImmediateExpansionRange(Place).getBegin().isFileID())
      if (const auto Use = findSpan(Code, Sources.getExpansionRange(Place).getAsRange()))
        Add(*Use, expansionOf(definitionAround(Code, Sources.getSpellingLoc(Place)),
                              wordsIn(Code, *Use)));
  for (const CallExpr *Call : allIn<CallExpr>(Kernel.body()))
    if (const std::optional<Span> Use = findSpan(Code, Call->getSourceRange());
        Use && Call->getBeginLoc().isFileID())
      Add(*Use, valueOf(Kernel, *Call));
  if (!Texts.empty())
    Out.add("", [&](Draft &Edit) {
      for (const auto &[Bytes, Text] : Texts)
        Edit.replace(Bytes, Text);
    });
}

} // namespace gpuopt::transform
