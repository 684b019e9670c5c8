#include "clang_plugin/transforms/kit/Draft.h"

#include "clang_plugin/frontend/SourceFacts.h"
#include "model/Assumptions.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace gpuopt::transform {
namespace {

bool hasWord(StringRef Text, StringRef Word) {
  const auto IsLetter = [&](size_t At) {
    return At < Text.size() && (llvm::isAlnum(Text[At]) || Text[At] == '_');
  };
  for (size_t At = Text.find(Word); At != StringRef::npos; At = Text.find(Word, At + 1))
    if (!IsLetter(At - 1) && !IsLetter(At + Word.size()))
      return true;
  return false;
}

/// Also in code that this build skips, but not in a comment or a string.
bool hasIdentifier(const Survey &Code, FileID File, StringRef Name) {
  Lexer Raw(File, Code.sources().getBufferOrFake(File), Code.sources(), Code.Context.getLangOpts());
  Token Next;
  for (bool Ended = false; !Ended;) {
    Ended = Raw.LexFromRawLexer(Next);
    if (Next.is(tok::raw_identifier) && Next.getRawIdentifier() == Name)
      return true;
  }
  return false;
}

std::string withoutBlanks(std::string Text) {
  std::erase_if(Text, llvm::isSpace);
  return Text;
}

std::string replaceAll(StringRef Text, char Mark, StringRef With) {
  return llvm::join(llvm::split(Text, Mark), With);
}

/// Renames each name that Text declares and that the project has made a macro, as N often is.
std::string withoutMacroNames(const Survey &Code, StringRef Text) {
  const auto IsLetter = [](char Each) { return llvm::isAlnum(Each) || Each == '_'; };
  const auto IsMacro = [&](StringRef Word) {
    return Code.Context.Idents.get(Word).hadMacroDefinition();
  };
  std::set<std::string> Own;
  for (const StringRef Type : {"typename ", "class ", "int ", "unsigned ", "T ", "T *"})
    for (size_t At = Text.find(Type); At != StringRef::npos; At = Text.find(Type, At + 1))
      if (const StringRef Word = Text.drop_front(At + Type.size()).take_while(IsLetter);
          !Word.empty() && !Word.starts_with("_") && IsMacro(Word))
        Own.insert(Word.str());
  std::string Result;
  while (!Text.empty()) {
    const StringRef Word = IsLetter(Text[0]) ? Text.take_while(IsLetter) : Text.take_front();
    std::string Name = Word.str();
    while (Own.contains(Word.str()) && IsMacro(Name))
      Name += "_";
    Result += Name;
    Text = Text.drop_front(Word.size());
  }
  return Result;
}

/// True if more of its variables are named like_this than likeThis.
bool prefersUnderscores(const FunctionDecl &Scope) {
  std::vector<const VarDecl *> Variables =
      Scope.hasBody() ? declaredIn(*Scope.getBody()) : std::vector<const VarDecl *>{};
  llvm::append_range(Variables, Scope.parameters());
  int Balance = 0;
  for (const VarDecl *Each : Variables)
    if (const StringRef Name = Each->getName(); !Name.empty() && llvm::isLower(Name[0]))
      Balance += Name.contains('_') ? 1 : -llvm::any_of(Name, llvm::isUpper);
  return Balance > 0;
}

bool isDeviceCode(const Decl &Declared) {
  if (const FunctionDecl *Function = Declared.getAsFunction())
    return Function->hasAttr<CUDAGlobalAttr>() || Function->hasAttr<CUDADeviceAttr>();
  const auto *Template = dyn_cast<ClassTemplateDecl>(&Declared);
  const auto *Scope = dyn_cast<DeclContext>(Template ? Template->getTemplatedDecl() : &Declared);
  return Scope && llvm::any_of(Scope->decls(), [](const Decl *Inner) {
           return !Inner->isImplicit() && isDeviceCode(*Inner);
         });
}

/// The start of the outermost #if that is open at Offset and is no include guard, or else Offset.
size_t outsideConditionals(StringRef Text, size_t Offset) {
  std::vector<size_t> Open;
  for (size_t Line = 0; Line < Offset; Line = std::min(Text.find('\n', Line), Text.size()) + 1) {
    StringRef Rest = Text.slice(Line, Text.find('\n', Line)).ltrim();
    if (!Rest.consume_front("#"))
      continue;
    if (Rest.ltrim().starts_with("if"))
      Open.push_back(Line);
    else if (Rest.ltrim().starts_with("endif") && !Open.empty())
      Open.pop_back();
    else if (Rest.ltrim().starts_with("define") || Rest.ltrim().starts_with("include"))
      std::ranges::fill(Open, Offset);
  }
  return Open.empty() ? Offset : std::ranges::min(Open);
}

/// A loop's pragma may stand alone under an #if. Nothing may come between that and the loop.
Span withConditionalPragma(const Survey &Code, Span Loop) {
  const StringRef Text = Code.sources().getBufferData(Loop.File);
  bool MetPragma = Text.substr(Loop.Begin).starts_with("#");
  for (size_t End = Text.take_front(Loop.Begin).rfind('\n'); End != StringRef::npos;
       End = Text.take_front(End).rfind('\n')) {
    const size_t Start = Text.take_front(End).rfind('\n') + 1;
    const std::string Line = withoutBlanks(Text.slice(Start, End).str());
    if (Line.starts_with("#if") && MetPragma)
      return {Loop.File, static_cast<unsigned>(Text.find('#', Start)), Loop.End};
    MetPragma |= Line.starts_with("#pragma");
    if (!Line.starts_with("#pragma") && !Line.starts_with("#e"))
      break;
  }
  return Loop;
}

} // namespace

void Draft::replace(const Span &Bytes, std::string Text) {
  for (const auto &[Other, Written] : Changes) {
    // A macro that uses its argument twice, or a helper that is reached twice, gives one change.
    // Only an inserted single character, such as a bracket, may be meant twice.
    if (Other == Bytes && Written == Text && (Bytes.Begin != Bytes.End || Text.size() > 1))
      return;
    if (Other.File == Bytes.File && Other.Begin < Bytes.End && Bytes.Begin < Other.End)
      throw Refusal("two of its changes overlap");
  }
  Changes.emplace_back(Bytes, std::move(Text));
}

void Draft::replace(const Stmt &Part, std::string Text) {
  replace(spanOf(Code, Part.getSourceRange()), std::move(Text));
}

void Draft::insertBefore(const Stmt &Part, std::string Text) {
  replace(spanOf(Code, Part.getSourceRange()).start(), std::move(Text));
}

void Draft::insertAfter(const Stmt &Part, std::string Text) {
  replace(spanOf(Code, Part.getSourceRange()).end(), std::move(Text));
}

static const Stmt &withPragma(const KernelCode &Kernel, const Stmt &Statement LLVM_LIFETIME_BOUND) {
  const Stmt *Above = Kernel.parentOf(Statement);
  return isa_and_nonnull<AttributedStmt>(Above) ? *Above : Statement;
}

void Draft::wrapUnlessInBlock(const KernelCode &Kernel, const Stmt &Statement) {
  const Stmt &Whole = withPragma(Kernel, Statement);
  const Span Bytes = withComments(Code, statementSpanOf(Code, Whole));
  if (!isa_and_nonnull<CompoundStmt>(Kernel.parentOf(Whole)) && !llvm::is_contained(Wrapped, Bytes))
    Wrapped.push_back(Bytes);
}

void Draft::replaceStatement(const KernelCode &Kernel, const Stmt &Statement,
                             const std::string &Text) {
  const Stmt &Whole = withPragma(Kernel, Statement);
  const bool IsOneBlock = isa<CompoundStmt>(Statement) && StringRef(Text).trim().starts_with("{");
  if (!IsOneBlock && (llvm::count(Text, ';') != 1 || !isa<Expr>(Statement)))
    wrapUnlessInBlock(Kernel, Statement);
  replace(statementSpanOf(Code, Whole), StringRef(Text).trim().str());
}

void Draft::addBefore(const KernelCode &Kernel, const Stmt &Statement, const std::string &Text) {
  wrapUnlessInBlock(Kernel, Statement);
  const Span Whole = statementSpanOf(Code, withPragma(Kernel, Statement));
  const Span Bytes = withComments(Code, withConditionalPragma(Code, Whole));
  replace(Bytes.start(), StringRef(Text).ends_with("\n") ? Text : Text + "\n");
}

void Draft::addAfter(const KernelCode &Kernel, const Stmt &Statement, const std::string &Text) {
  wrapUnlessInBlock(Kernel, Statement);
  const Span Bytes = withComments(Code, statementSpanOf(Code, withPragma(Kernel, Statement)));
  replace(Bytes.end(), "\n" + StringRef(Text).rtrim().str());
}

void Draft::removeStatement(const KernelCode &Kernel, const Stmt &Statement) {
  const Stmt &Whole = withPragma(Kernel, Statement);
  Span Bytes = statementSpanOf(Code, Whole);
  if (!isa_and_nonnull<CompoundStmt>(Kernel.parentOf(Whole)))
    return replace(Bytes, "{}");
  const StringRef Text = Code.sources().getBufferData(Bytes.File);
  const size_t Line = Text.take_front(Bytes.Begin).rfind('\n') + 1;
  const size_t Next = std::min(Text.find('\n', Bytes.End), Text.size() - 1) + 1;
  const Span Lines{Bytes.File, static_cast<unsigned>(Line), static_cast<unsigned>(Next)};
  const bool IsTouched =
      llvm::any_of(Changes, [&](const auto &Change) { return Lines.holds(Change.first); });
  if (!IsTouched && Text.slice(Line, Bytes.Begin).trim().empty() &&
      Text.slice(Bytes.End, Next).trim().empty())
    Bytes = Lines;
  replace(Bytes, "");
}

std::string Draft::freshName(const FunctionDecl &Scope, std::string_view Words) {
  const bool Underscores = prefersUnderscores(patternOf(Scope));
  std::string Base;
  for (const StringRef Word : llvm::split(Words, ' '))
    Base += Base.empty() || Word.empty() ? Word.str()
            : Underscores                ? "_" + Word.str()
                                         : llvm::toUpper(Word[0]) + Word.drop_front().str();
  const SourceManager &Sources = Code.sources();
  const std::optional<Span> Whole =
      findSpan(Code, Sources.getExpansionRange(patternOf(Scope).getSourceRange()).getAsRange());
  const std::string Written = Whole ? textOf(Code, *Whole) : "";
  std::string Text;
  for (const std::string_view Line : linesOf(Written))
    Text += StringRef(Line).split("//").first.str() + "\n";
  if (Scope.hasBody())
    for (const DeclRefExpr *Mention : allIn<DeclRefExpr>(*Scope.getBody()))
      Text += Mention->getDecl()->getNameAsString() + "\n";
  for (unsigned Number = 1;; ++Number) {
    const std::string Name = Number == 1 ? Base : Base + std::to_string(Number);
    const IdentifierInfo &Known = Code.Context.Idents.get(Name);
    if (!Known.hadMacroDefinition() && Known.getTokenID() == tok::identifier &&
        !hasWord(Text, Name) && Names.insert(Name).second)
      return Name;
  }
}

/// Where helpers go: ahead of the file's first device code. That is the same place for every kernel
/// of the file, so that their edits can share a helper.
Span Draft::preambleEnd(const KernelCode &Kernel) const {
  const SourceManager &Sources = Code.sources();
  const FunctionDecl *Earliest = &patternOf(Kernel.function());
  for (const FunctionDecl *Each : Kernel.functions())
    if (Sources.isInSystemHeader(Earliest->getLocation()))
      Earliest = &patternOf(*Each);
  const auto StartOf = [&](const Decl &Declared) {
    SourceLocation Start = Sources.getExpansionLoc(Declared.getBeginLoc());
    for (const Attr *Each : Declared.attrs())
      if (!Each->isImplicit() && !Each->isInherited() && Each->getLocation().isValid())
        Start = std::min(Start, Sources.getExpansionLoc(Each->getLocation()));
    return Start;
  };
  const Span Own = spanOf(Code, Sources.getExpansionLoc(Earliest->getLocation()));
  std::optional<Span> First;
  std::optional<Span> Around;
  for (const Decl *Each : Code.Context.getTranslationUnitDecl()->decls()) {
    const SourceLocation Start = StartOf(*Each);
    if (Start.isInvalid() || Sources.getFileID(Start) != Own.File ||
        Sources.getFileOffset(Start) > Own.Begin)
      continue;
    Around = spanOf(Code, Start).start();
    if (!First && isDeviceCode(*Each))
      First = Around;
  }
  if (!Around)
    throw Refusal("its file is included inside a declaration, so a helper has no place in it");
  const StringRef Text = Sources.getBufferData(Own.File);
  const unsigned At = outsideConditionals(Text, withComments(Code, First.value_or(*Around)).Begin);
  return {Own.File, At, At};
}

std::string Draft::needHelper(const KernelCode &Kernel, const std::string &Name, std::string Text) {
  Text = withoutMacroNames(Code, Text);
  const Span Place = preambleEnd(Kernel);
  const SourceManager &Sources = Code.sources();
  // Two headers may each get the same helper, and one file may include both.
  const bool IsHeader = Place.File != Sources.getMainFileID();
  const std::string Content = withoutBlanks(Sources.getBufferData(Place.File).str());
  for (unsigned Number = 1;; ++Number) {
    const std::string Chosen = Number == 1 ? Name : Name + std::to_string(Number);
    const std::string Definition = StringRef(replaceAll(Text, '@', Chosen)).trim().str();
    if (Declared.contains(Chosen) || StringRef(Content).contains(withoutBlanks(Definition)))
      return Chosen;
    IdentifierInfo &Known = Code.Context.Idents.get(Chosen);
    if (Known.hadMacroDefinition() || hasIdentifier(Code, Place.File, Chosen) ||
        !Code.Context.getTranslationUnitDecl()->lookup(&Known).empty())
      continue;
    Declared.insert(Chosen);
    const std::string Guard = llvm::StringRef(Chosen).upper() + "_DEFINED";
    replace(Place, IsHeader
                       ? fmt::format("#ifndef {0}\n#define {0}\n{1}\n#endif\n\n", Guard, Definition)
                       : Definition + "\n\n");
    return Chosen;
  }
}

void Draft::needInclude(const KernelCode &Kernel, const std::string &Header) {
  const Span Place = preambleEnd(Kernel);
  const StringRef Before = Code.sources().getBufferData(Place.File).take_front(Place.Begin);
  if (StringRef(withoutBlanks(Before.str())).contains("#include" + Header) ||
      !Declared.insert(Header).second)
    return;
  const size_t Last = Before.rfind("#include <");
  const unsigned After = Last == StringRef::npos ? 0 : Before.find('\n', Last) + 1;
  if (After > 0 && outsideConditionals(Before, After) == After)
    replace(Span{Place.File, After, After}, "#include " + Header + "\n");
  else
    Changes.insert(Changes.begin(), {Place, "#include " + Header + "\n\n"});
}

void Draft::assume(const std::string &What) { addAssumptions(Made.Assumes, What); }

void Draft::relaunchAsEdited(LaunchChange Change) {
  Made.Relaunch = std::move(Change);
  LaunchesWritten = true;
}

Proposal Draft::finish() const {
  std::vector<std::pair<Span, std::string>> All;
  for (const Span &Each : Wrapped)
    All.emplace_back(Each.start(), "{\n");
  llvm::append_range(All, Changes);
  for (const Span &Each : Wrapped)
    All.emplace_back(Each.end(), "\n}");
  std::ranges::stable_sort(All, {}, [](const auto &Change) { return Change.first; });

  const SourceManager &Sources = Code.sources();
  Proposal Result = Made;
  for (const auto &[Bytes, Text] : All) {
    const std::string File =
        normalPath(Sources, Sources.getFileEntryRefForID(Bytes.File)->getName());
    if (!Result.FileHashes.contains(File))
      Result.FileHashes[File] = hashOf(Sources.getBufferData(Bytes.File));
    Replacement *Last = Result.Replacements.empty() ? nullptr : &Result.Replacements.back();
    if (Last && Last->Start.File == File && Last->Offset + Last->Length == Bytes.Begin &&
        (Last->Length == 0 || Bytes.Begin == Bytes.End)) {
      Last->Text += Text;
      Last->Length += Bytes.End - Bytes.Begin;
    } else {
      Result.Replacements.push_back({.Start = {File},
                                     .Offset = Bytes.Begin,
                                     .Length = Bytes.End - Bytes.Begin,
                                     .Text = Text});
    }
  }
  return Result;
}

void Offers::add(const std::string &Parameters, llvm::function_ref<void(Draft &)> Write) {
  Offer Next;
  try {
    Draft Edit(Kernel.survey());
    Write(Edit);
    Next = {Edit.finish(), Edit.needsLaunchesWritten()};
  } catch (const Error &Cause) {
    Next.Made.Refusal = Cause.what();
  }
  Next.Made.Parameters = Parameters;
  All.push_back(std::move(Next));
}

} // namespace gpuopt::transform
