#include "clang_plugin/transforms/kit/Spelling.h"

#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace gpuopt::transform {
namespace {

StringRef contentOf(const Survey &Code, const Span &Bytes) {
  return Code.sources().getBufferData(Bytes.File);
}

size_t lineStartIn(StringRef Text, size_t Offset) {
  return Text.take_front(Offset).rfind('\n') + 1;
}

/// Where the #if starts, if Text ends with one that holds only a `#pragma unroll`.
size_t conditionalPragmaStart(StringRef Text) {
  const auto [Rest, Pragma] = Text.rsplit('\n').first.rsplit('\n');
  const StringRef Test = Rest.rsplit('\n').second.ltrim();
  return Pragma.contains("pragma unroll") && Test.starts_with("#if") ? Test.data() - Text.data()
                                                                     : StringRef::npos;
}

/// The statement that ends Outer.
const Stmt &lastOf(const Stmt &Outer) {
  const auto *If = dyn_cast<IfStmt>(&Outer);
  if (If)
    return lastOf(If->getElse() ? *If->getElse() : *If->getThen());
  const bool Wraps = isa<AttributedStmt, LabelStmt, SwitchCase, SwitchStmt>(Outer) ||
                     (isLoop(Outer) && !isa<DoStmt>(Outer));
  return Wraps ? lastOf(*partsOf(Outer).back()) : Outer;
}

} // namespace

std::optional<Span> findSpan(const Survey &Code, SourceRange Tokens) {
  const SourceManager &Sources = Code.sources();
  const CharSourceRange Bytes = Lexer::makeFileCharRange(CharSourceRange::getTokenRange(Tokens),
                                                         Sources, Code.Context.getLangOpts());
  if (Bytes.isInvalid() || Sources.isInSystemHeader(Bytes.getBegin()))
    return std::nullopt;
  const auto [File, Begin] = Sources.getDecomposedLoc(Bytes.getBegin());
  if (!Sources.getFileEntryRefForID(File))
    return std::nullopt;
  return Span{File, Begin, Sources.getFileOffset(Bytes.getEnd())};
}

Span spanOf(const Survey &Code, SourceRange Tokens) {
  if (const std::optional<Span> Bytes = findSpan(Code, Tokens))
    return *Bytes;
  const SourceLocation Inside = Tokens.getBegin().isMacroID() ? Tokens.getBegin() : Tokens.getEnd();
  const std::optional<Span> Macro =
      Inside.isMacroID() ? findSpan(Code, Code.sources().getExpansionLoc(Inside)) : std::nullopt;
  throw Refusal(Macro ? "it would change the definition of the macro " + textOf(Code, *Macro)
                      : "the code is not in one of the project's own files");
}

Span statementSpanOf(const Survey &Code, const Stmt &Statement) {
  const SourceManager &Sources = Code.sources();
  const auto *Marked = dyn_cast<AttributedStmt>(&Statement);
  Span Bytes = spanOf(Code, (Marked ? *Marked->getSubStmt() : Statement).getSourceRange());
  if (Marked) {
    const SourceLocation Mark = Sources.getExpansionLoc(Marked->getBeginLoc());
    if (Sources.getFileID(Mark) == Bytes.File)
      Bytes.Begin = std::min(Bytes.Begin, Sources.getFileOffset(Mark));
  }
  if (isa<CompoundStmt, DeclStmt, NullStmt>(lastOf(Statement)))
    return Bytes;
  Token Next;
  if (!Lexer::getRawToken(Sources.getComposedLoc(Bytes.File, Bytes.End), Next, Sources,
                          Code.Context.getLangOpts(), /*IgnoreWhiteSpace=*/true))
    while (Next.is(tok::comment) &&
           !Lexer::getRawToken(Next.getEndLoc(), Next, Sources, Code.Context.getLangOpts(), true)) {
    }
  if (Next.is(tok::semi))
    Bytes.End = Sources.getFileOffset(Next.getEndLoc());
  return Bytes;
}

Span withComments(const Survey &Code, Span Bytes) {
  const StringRef Text = contentOf(Code, Bytes);
  const StringRef Rest = Text.slice(Bytes.End, Text.find_first_of("\r\n", Bytes.End)).rtrim();
  if (Rest.ltrim().starts_with("//") ||
      (Rest.ltrim().starts_with("/*") && Rest.find("*/") + 2 == Rest.size()))
    Bytes.End += Rest.size();
  for (size_t Line = lineStartIn(Text, Bytes.Begin);
       Line > 0 && Text.slice(Line, Bytes.Begin).trim().empty();
       Line = lineStartIn(Text, Bytes.Begin)) {
    const StringRef Before = Text.take_front(Line - 1);
    const StringRef Above = Before.drop_front(lineStartIn(Text, Line - 1)).trim();
    size_t Start = Above.data() - Text.data();
    if (Above.starts_with("#endif"))
      Start = conditionalPragmaStart(Before);
    else if (!Above.starts_with("//"))
      Start = Above.ends_with("*/") ? Before.rfind("/*") : StringRef::npos;
    if (Start == StringRef::npos || !Text.slice(lineStartIn(Text, Start), Start).trim().empty())
      break;
    Bytes.Begin = Start;
  }
  return Bytes;
}

Span insideOf(const Survey &Code, const CompoundStmt &Block) {
  return spanOf(Code, Block.getLBracLoc()).end().through(spanOf(Code, Block.getRBracLoc()).start());
}

std::string textOf(const Survey &Code, const Span &Bytes) {
  return contentOf(Code, Bytes).slice(Bytes.Begin, Bytes.End).str();
}

std::string operandTextOf(const Survey &Code, const Expr &Value) {
  const Expr *Written = Value.IgnoreImplicit();
  const bool Binds =
      !isa<BinaryOperator, AbstractConditionalOperator>(Written) &&
      !(isa<CXXOperatorCallExpr>(Written) && cast<CXXOperatorCallExpr>(Written)->isInfixBinaryOp());
  return Binds ? textOf(Code, Value) : "(" + textOf(Code, Value) + ")";
}

std::string typeTextOf(const Survey &Code, const VarDecl &Variable) {
  const TypeSourceInfo *Written = Variable.getTypeSourceInfo();
  const QualType Type = Variable.getType().getNonReferenceType().getUnqualifiedType();
  if (Written && !Variable.getType()->getContainedAutoType() && !Type->isPointerType() &&
      !Type->isArrayType()) {
    TypeLoc Place = Written->getTypeLoc().getUnqualifiedLoc();
    if (const auto Reference = Place.getAs<ReferenceTypeLoc>())
      Place = Reference.getPointeeLoc().getUnqualifiedLoc();
    if (const std::optional<Span> Bytes = findSpan(Code, Place.getSourceRange());
        Bytes && !StringRef(textOf(Code, *Bytes)).contains("const "))
      return textOf(Code, *Bytes);
  }
  PrintingPolicy Policy = Code.Context.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  const std::string Name = Type.getAsString(Policy);
  if (StringRef(Name).contains("(") || Type->isArrayType())
    throw Refusal("the type of " + Variable.getNameAsString() + " cannot be written out");
  return Name;
}

void Copy::change(SourceRange Tokens, std::string Text) {
  if (const std::optional<Span> Bytes = findSpan(Kernel.survey(), Tokens))
    Changes[*Bytes] = std::move(Text);
  else
    Unspelled.push_back(Tokens);
}

Copy &Copy::replace(const Span &Bytes, std::string Text) {
  Changes[Bytes] = std::move(Text);
  return *this;
}

Copy &Copy::replace(const Stmt &Part, std::string Text) {
  change(Part.getSourceRange(), std::move(Text));
  return *this;
}

Copy &Copy::rename(const VarDecl &Variable, const std::string &Text, bool AtDeclaration) {
  for (const DeclRefExpr *Mention : Kernel.mentionsOf(Variable)) {
    // An implicit capture lies at the lambda's & or =, which stays.
    const std::optional<Span> Bytes = findSpan(Kernel.survey(), Mention->getSourceRange());
    if (!Bytes || !llvm::is_contained({"&", "=", "["}, textOf(Kernel.survey(), *Bytes)))
      change(Mention->getSourceRange(), Text);
  }
  if (AtDeclaration)
    change(Variable.getLocation(), Text);
  return *this;
}

Copy &Copy::replace(Builtin Register, const std::string &Text) {
  for (const PseudoObjectExpr *Mention : Kernel.all<PseudoObjectExpr>())
    if (builtinOf(*Mention) == Register)
      change(Mention->getSourceRange(), Text);
  return *this;
}

std::string Copy::text(const Span &Bytes) const {
  const Survey &Code = Kernel.survey();
  std::vector<std::pair<Span, std::string>> Within;
  llvm::copy_if(Changes, std::back_inserter(Within),
                [&](const auto &Change) { return Bytes.holds(Change.first); });
  // An insertion comes first, and then the outermost of those that start at one byte.
  std::ranges::sort(Within, {}, [](const auto &Change) {
    const Span &Place = Change.first;
    return std::tuple(Place.Begin, Place.Begin != Place.End, ~Place.End);
  });
  for (const SourceRange Tokens : Unspelled) {
    const std::optional<Span> Macro =
        findSpan(Code, Code.sources().getExpansionRange(Tokens).getAsRange());
    if (Macro && Bytes.holds(*Macro) &&
        llvm::none_of(Within, [&](const auto &Change) { return Change.first.holds(*Macro); }))
      spanOf(Code, Tokens); // Throws the refusal that names the macro.
  }
  std::string Text;
  unsigned Done = Bytes.Begin;
  for (const auto &[Place, New] : Within)
    if (Place.Begin >= Done) {
      Text += textOf(Code, Span{Bytes.File, Done, Place.Begin}) + New;
      Done = Place.End;
    }
  return Text + textOf(Code, Span{Bytes.File, Done, Bytes.End});
}

std::string Copy::text(const Expr &Value) const {
  return text(spanOf(Kernel.survey(), Value.getSourceRange()));
}

std::string Copy::statement(const Stmt &Statement) const {
  return text(statementSpanOf(Kernel.survey(), Statement));
}

} // namespace gpuopt::transform
