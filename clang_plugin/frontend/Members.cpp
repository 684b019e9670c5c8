#include "clang_plugin/frontend/Members.h"

#include "clang_plugin/frontend/SourceFacts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

#include <map>

using namespace clang;

namespace gpuopt {
namespace {

/// A longer array holds data, not a view's extents.
constexpr uint64_t MostElements = 8;

/// A view may also point to the library's own record of the allocation.
bool pointsToData(QualType Type) {
  const CXXRecordDecl *Target = Type->getPointeeCXXRecordDecl();
  return Type->isPointerType() && (!Target || !isLibraryCode(*Target) ||
                                   (Target->hasDefinition() && !Target->isPolymorphic()));
}

class Splitter {
public:
  explicit Splitter(const ParmVarDecl &Input)
      : Context(Input.getASTContext()), OfLibrarysKernel(isLibraryCode(Input)) {}

  /// Inner is the last name on the way through a library's private members, if there are any.
  void add(const Member &Part, const std::optional<std::string> &Inner) {
    const CXXRecordDecl *Record = Part.Type->getAsCXXRecordDecl();
    const ConstantArrayType *Array = Context.getAsConstantArrayType(Part.Type);
    if (Record && Record->isCompleteDefinition() && !Record->isInvalidDecl()) {
      if (OfLibrarysKernel && Part.Name.empty() && !isLibraryCode(*Record))
        addParts(*Record, Part, std::nullopt);
      else
        addParts(*Record, Part, Inner);
    } else if (Array && Inner && Array->getZExtSize() <= MostElements) {
      const QualType Element = Array->getElementType();
      for (uint64_t Index = 0; Index < Array->getZExtSize(); ++Index)
        add(within(Part, Element, Index * Context.getTypeSize(Element) / 8, nullptr),
            *Inner + "[" + std::to_string(Index) + "]");
    } else {
      Member &Leaf = Found.emplace_back(Part);
      if (Inner && (Part.Name.empty() || !pointsToData(Part.Type)))
        Leaf.Name += (Part.Name.empty() ? "" : ".") + *Inner;
      if (const unsigned Count = ++Namesakes[Leaf.Name]; Count > 1)
        Leaf.Name += "." + std::to_string(Count);
    }
  }

  std::vector<Member> Found;

private:
  static Member within(Member Whole, QualType Type, uint64_t Offset, const FieldDecl *Field) {
    Whole.Type = Type;
    Whole.Offset += Offset;
    Whole.Path.push_back(Field);
    return Whole;
  }

  void addParts(const CXXRecordDecl &Record, const Member &Whole,
                const std::optional<std::string> &Inner) {
    const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Record);
    for (const CXXBaseSpecifier &Base : Record.bases())
      if (!Base.isVirtual())
        add(within(Whole, Base.getType(),
                   Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl()).getQuantity(),
                   nullptr),
            Inner);
    for (const FieldDecl *Field : Record.fields()) {
      if (Field->isBitField())
        continue;
      Member Part = within(Whole, Field->getType(), Context.getFieldOffset(Field) / 8, Field);
      const bool IsHidden = Field->getAccess() != AS_public || Field->getName().starts_with("__");
      if (Inner || (isLibraryCode(Record) && IsHidden)) {
        StringRef Name = Field->getName().trim('_');
        Name.consume_front("m_");
        add(Part, Name.empty() ? Inner.value_or("member") : Name.str());
      } else {
        Part.Name = StringRef(memberName(Whole.Name, *Field)).ltrim('.');
        add(Part, std::nullopt);
      }
    }
  }

  const ASTContext &Context;
  bool OfLibrarysKernel;
  std::map<std::string, unsigned> Namesakes;
};

} // namespace

bool isLibraryCode(const Decl &Declared) {
  return Declared.getASTContext().getSourceManager().isInSystemHeader(Declared.getLocation());
}

std::vector<Member> membersOf(const ParmVarDecl &Input) {
  Splitter Parts(Input);
  if (isLibraryCode(Input))
    Parts.add({.Type = Input.getType()}, Input.getNameAsString());
  else
    Parts.add({Input.getNameAsString(), Input.getType()}, std::nullopt);
  std::ranges::stable_sort(Parts.Found, {}, &Member::Offset);
  return std::move(Parts.Found);
}

} // namespace gpuopt
