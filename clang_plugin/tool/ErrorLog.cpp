#include "clang_plugin/tool/ErrorLog.h"

#include <clang/AST/DeclCXX.h>
#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Regex.h>

using namespace clang;

namespace gpuopt {
namespace {

/// The text round one place in a file.
class Spot {
public:
  Spot(const SourceManager &Sources, SourceLocation Place) {
    const auto [Id, At] = Sources.getDecomposedSpellingLoc(Place);
    if (const OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(Id)) {
      File = Entry->getName();
      Text = Sources.getBufferData(Id);
      Offset = At;
    }
  }

  std::vector<Repair> replace(size_t At, size_t Length, std::string New) const {
    if (File.empty() || At == StringRef::npos)
      return {};
    return {{File, At, Length, std::move(New)}};
  }
  std::vector<Repair> insert(std::string New) const { return replace(Offset, 0, std::move(New)); }
  std::vector<Repair> insertBeforeLast(StringRef Sought, std::string New) const {
    return replace(std::string_view(Text).rfind(Sought, Offset), 0, std::move(New));
  }
  StringRef rest() const { return Text.substr(Offset); }

  std::string File;
  StringRef Text;
  size_t Offset = 0;
};

/// An operand reads "r"(value) or "=r"(value).
std::vector<Repair> separateOperands(const Spot &Here) {
  const StringRef Next = Here.rest().take_front(6);
  return Next.starts_with('"') && Next.drop_front().contains("\"(") ? Here.insert(",")
                                                                    : std::vector<Repair>{};
}

/// nvcc pastes a "C" operand's string into the assembly. pasteAssemblyStrings does that for an "X".
std::vector<Repair> acceptStringOperand(const Spot &Here) {
  return Here.rest().starts_with("\"C\"") ? Here.replace(Here.Offset + 1, 1, "X")
                                          : std::vector<Repair>{};
}

/// Some editors write a launch as `kernel << <1, 32 >> > (x)`. No character changes its column
/// but the brackets, so edits of the line still fit the file.
std::vector<Repair> closeUpLaunches(const Spot &Here) {
  static const llvm::Regex Opening("[[:alnum:]_>)][[:space:]]*(<[ \t]*<[ \t]*<)");
  static const llvm::Regex Closing("(>[ \t]*>[ \t]*>)[[:space:]]*\\(");
  std::vector<Repair> All;
  StringRef Rest = Here.Text;
  for (SmallVector<StringRef, 2> Open, Close; Opening.match(Rest, &Open);) {
    const size_t Start = Open[1].data() - Here.Text.data();
    Rest = Here.Text.substr(Start + Open[1].size());
    if (Here.Text.take_front(Start).rtrim().ends_with("operator") || !Closing.match(Rest, &Close))
      continue;
    if (const size_t Length = Open[1].size(); Length > 3)
      All.push_back({Here.File, Start, Length, "<<<" + std::string(Length - 3, ' ')});
    if (const size_t Length = Close[1].size(); Length > 3)
      All.push_back({Here.File, static_cast<size_t>(Close[1].data() - Here.Text.data()), Length,
                     std::string(Length - 3, ' ') + ">>>"});
  }
  return All;
}

QualType typeArgument(const Diagnostic &Info, unsigned Index) {
  return Index < Info.getNumArgs() && Info.getArgKind(Index) == DiagnosticsEngine::ak_qualtype
             ? QualType::getFromOpaquePtr(reinterpret_cast<void *>(Info.getRawArg(Index)))
             : QualType();
}

/// nvcc takes `h = {}` for a copy of a new value, though other operators fit as well. The class
/// gets one that fits better, so that the user's own line stays as it is.
std::vector<Repair> allowEmptyAssignment(const Spot &Here, const Diagnostic &Info) {
  const QualType Left = typeArgument(Info, 1);
  const CXXRecordDecl *Class = Left.isNull() ? nullptr : Left->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() ||
      !llvm::Regex("^=[[:space:]]*\\{[[:space:]]*}").match(Here.rest().take_front(40)))
    return {};
  const std::string Name = Class->getName().str();
  return Spot(Info.getSourceManager(), Class->getDefinition()->getBraceRange().getEnd())
      .insert("public: __host__ __device__ " + Name +
              " &operator=(decltype(nullptr)) { return *this = " + Name + "(); } ");
}

/// Clang takes the bracket of `r.get<2>()` for a comparison, where the type of r is not yet known.
std::vector<Repair> addTemplateKeyword(const Spot &Here) {
  const bool IsTemplate = llvm::Regex("^[[:alnum:]_]+ *<").match(Here.rest().take_front(200));
  return IsTemplate && !Here.Text.take_front(Here.Offset).ends_with("template ")
             ? Here.insert("template ")
             : std::vector<Repair>{};
}

std::vector<Repair> repairsFor(const Diagnostic &Info) {
  const Spot Here(Info.getSourceManager(), Info.getLocation());
  switch (Info.getID()) {
  case diag::err_shared_var_init:
    // nvcc never runs the constructor, as of a cuda::barrier. See defineSharedVariables.
    return Here.insertBeforeLast("__shared__", "extern __attribute__((weak)) ");
  case diag::err_asm_invalid_escape: // "%laneid", for "%%laneid".
    return Here.insertBeforeLast("%", "%");
  case diag::err_asm_invalid_input_constraint:
    return acceptStringOperand(Here);
  case diag::err_expected:
    return separateOperands(Here);
  case diag::err_expected_expression:
    return Here.rest().starts_with('<') || Here.rest().starts_with('>') ? closeUpLaunches(Here)
                                                                        : std::vector<Repair>{};
  case diag::err_ovl_ambiguous_oper_binary:
    return allowEmptyAssignment(Here, Info);
  case diag::err_bound_member_function:
  case diag::err_template_kw_missing:
  case diag::err_missing_dependent_template_keyword:
    return addTemplateKeyword(Here);
  case diag::err_typename_missing:
  case diag::err_typename_missing_template:
    return Here.insert("typename ");
  default:
    return {};
  }
}

bool showsInstantiation(unsigned Id) {
  return Id == diag::note_function_template_spec_here ||
         Id == diag::note_template_member_function_here ||
         Id == diag::note_template_class_instantiation_here;
}

std::string lineOf(const Diagnostic &Info) {
  const SourceManager &Sources = Info.getSourceManager();
  const PresumedLoc Place = Sources.getPresumedLoc(Info.getLocation());
  return Place.isValid() ? std::string(Place.getFilename()) + ":" + std::to_string(Place.getLine())
                         : "";
}

} // namespace

void ErrorLog::planRepairs(const Diagnostic &Info) {
  HasExternShared |=
      Info.getID() == diag::err_cuda_extern_shared || Info.getID() == diag::err_shared_var_init;
  std::ranges::move(repairsFor(Info), std::back_inserter(Repairs));
}

void ErrorLog::HandleDiagnostic(DiagnosticsEngine::Level Level, const Diagnostic &Info) {
  llvm::SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  MissesTextures |= Text.str().contains(TextureMark);
  const bool HasPlace = Info.getLocation().isValid() && Info.hasSourceManager();
  if (Level >= DiagnosticsEngine::Error) {
    Errors.push_back({.Message = Text.str().str()});
    if (HasPlace) {
      Errors.back().Where = lineOf(Info);
      Errors.back().Places.push_back(Info.getLocation());
      planRepairs(Info);
    }
  } else if (HasPlace && !Errors.empty() && showsInstantiation(Info.getID())) {
    Errors.back().Places.push_back(Info.getLocation());
  }
  // The first few say what is wrong. The rest are read only for the sake of the above.
  if (getNumErrors() < 3)
    TextDiagnosticPrinter::HandleDiagnostic(Level, Info);
}

} // namespace gpuopt
