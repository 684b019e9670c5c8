/// Has the compiler fill a table that each thread filled for itself, from constants alone.
#include "clang_plugin/transforms/arrays/LocalArrays.h"
#include "clang_plugin/transforms/merging/Text.h"

namespace gpuopt::transform {
namespace {

using namespace merging;

/// The statements that fill one local array.
class Filling {
public:
  Filling(const KernelCode &Kernel, const VarDecl &Table) : Kernel(Kernel), Table(Table) {
    const DeclStmt &Declared = *Kernel.declarationOf(Table);
    const std::vector<const Stmt *> Block = statementsOf(*Kernel.parentOf(Declared));
    const auto Writes = [&](const Stmt *Each) {
      return effectsOf(Kernel, *Each).Written.contains(&Table);
    };
    auto First = llvm::find_if(Block, Writes);
    // The declaration itself counts as a write in `int table[4], *next = table;`.
    if (!isa<CompoundStmt>(Kernel.parentOf(Declared)) || First == Block.end() ||
        *First == &Declared)
      return;
    const auto End = llvm::find_if(llvm::reverse(Block), Writes).base();
    while (First[-1] != &Declared && isa<DeclStmt>(First[-1]) &&
           isOnlyUsedIn(*First[-1], std::vector(First, End)))
      --First;
    Statements.assign(First, End);
  }

  /// True if they compute the same in every thread of every launch, in ways that a compiler can.
  bool isConstant() {
    const auto Before = [&](const DeclRefExpr *Mention) {
      return Kernel.lineOf(*Mention) < Kernel.lineOf(*Statements.front());
    };
    return !Statements.empty() && llvm::none_of(Kernel.mentionsOf(Table), Before) &&
           llvm::all_of(Statements, [&](const Stmt *Each) {
             const Effects Done = effectsOf(Kernel, *Each);
             return Done.Builtins.empty() && Done.Returns.empty() && Done.Jumps.empty() &&
                    !Done.cooperates() && isOnlyUsedIn(*Each, Statements) && canCompile(*Each) &&
                    llvm::all_of(variablesIn(*Each), [&](auto *Used) { return canName(*Used); });
           });
  }

  void write(Draft &Edit) const {
    const Survey &Code = Kernel.survey();
    const DeclStmt &Declared = *Kernel.declarationOf(Table);
    const FunctionDecl &Owner = *Kernel.functionOf(Declared);
    if (!Code.Context.getLangOpts().CPlusPlus17)
      throw Refusal("only C++17 and later can run its loops while compiling");
    if (!Declared.isSingleDecl() || Owner.isConstexprSpecified())
      throw Refusal("the declaration of " + Table.getNameAsString() + " cannot be static");
    for (const FunctionDecl *Each : Helpers)
      markConstexpr(*Each, Edit);

    const std::string Name = Table.getNameAsString();
    std::string Type = Edit.freshName(Owner, Name + " table");
    const std::string Filled = Edit.freshName(Owner, "filled " + Name);
    const std::string Result = Edit.freshName(Owner, "table");
    Type[0] = llvm::toUpper(Type[0]);
    // A constant expression may not declare a variable without a value.
    Copy Text(Kernel);
    std::string Counters;
    for (const VarDecl *Each : Borrowed)
      Counters += fmt::format("{} {} = 0;\n", typeTextOf(Code, *Each), Each->getNameAsString());
    for (const Stmt *Part : Statements)
      for (const VarDecl *Each : declaredIn(*Part))
        if (!Each->hasInit())
          Text.replace(spanOf(Code, Each->getLocation()), Each->getNameAsString() + " = 0");

    const Span Member = statementSpanOf(Code, Declared);
    Edit.replace(Member.start(), "struct " + Type + " {\n");
    Edit.replace(withComments(Code, Member).end(), "\n};");
    const Span Old = withComments(Code, statementSpanOf(Code, *Statements.front()))
                         .through(withComments(Code, statementSpanOf(Code, *Statements.back())));
    Edit.replace(Old, fmt::format("// It is the same in every thread, so the compiler fills it.\n"
                                  "static constexpr {0} {1} = [] {{\n{0} {2}{{}};\n"
                                  "auto &{3} = {2}.{3};\n{4}{5}\nreturn {2};\n}}();\n"
                                  "const auto &{3} = {1}.{3};",
                                  Type, Filled, Result, Name, Counters, Text.text(Old)));
  }

private:
  bool isOnlyUsedIn(const Stmt &Declaring, ArrayRef<const Stmt *> Code) const {
    return llvm::all_of(declaredIn(Declaring), [&](const VarDecl *Each) {
      return llvm::all_of(Kernel.mentionsOf(*Each), [&](const DeclRefExpr *Mention) {
        return llvm::any_of(Code, [&](const Stmt *Part) { return contains(*Part, *Mention); });
      });
    });
  }

  /// A counter from outside will do, if the statements neither get a value from it nor leave one.
  bool canName(const VarDecl &Variable) {
    const DeclStmt *Declared = Kernel.declarationOf(Variable);
    if (&Variable == &Table || Variable.isUsableInConstantExpressions(Kernel.context()) ||
        (Declared &&
         llvm::any_of(Statements, [&](auto *Each) { return contains(*Each, *Declared); })))
      return true;
    if (!Declared || !Variable.hasLocalStorage() || !Variable.getType()->isArithmeticType() ||
        !isOnlyCounter(Kernel, Variable))
      return false;
    Borrowed.insert(&Variable);
    return true;
  }

  /// Notes the helpers that it calls.
  bool canCompile(const Stmt &Code, bool InHelper = false) {
    const auto IsPlain = [&](const VarDecl *Each) {
      return Each->hasLocalStorage() &&
             (Each->hasInit() || (!InHelper && Each->getType()->isArithmeticType()));
    };
    const auto IsKnown = [&](const VarDecl *Each) {
      return Each->hasLocalStorage() || Each->isUsableInConstantExpressions(Kernel.context());
    };
    return llvm::all_of(declaredIn(Code), IsPlain) && llvm::all_of(variablesIn(Code), IsKnown) &&
           llvm::all_of(allIn<Stmt>(Code), [&](const Stmt *Part) {
             const auto *Cast = dyn_cast<CastExpr>(Part);
             return !(Cast && Cast->getCastKind() == CK_BitCast) &&
                    !(isa<CXXThisExpr>(Part) && !InHelper) &&
                    llvm::all_of(calledBy(*Part), [&](const FunctionDecl *Callee) {
                      return Callee->isConstexpr() ||
                             (llvm::is_contained(Kernel.functions(), Callee) &&
                              (!Helpers.insert(Callee) || canCompile(*Callee->getBody(), true)));
                    });
           });
  }

  void markConstexpr(const FunctionDecl &Helper, Draft &Edit) const {
    const FunctionDecl &Written = patternOf(Helper);
    if (Written.getPreviousDecl() || Written.getMostRecentDecl() != &Written ||
        isa<CXXMethodDecl>(Written))
      throw Refusal(Helper.getNameAsString() +
                    " would have to be constexpr wherever it is declared");
    Edit.replace(spanOf(Kernel.survey(), Written.getTypeSpecStartLoc()).start(), "constexpr ");
  }

  const KernelCode &Kernel;
  const VarDecl &Table;
  std::vector<const Stmt *> Statements;
  llvm::SetVector<const VarDecl *> Borrowed;
  llvm::SetVector<const FunctionDecl *> Helpers;
};

} // namespace

void constantTable(const KernelCode &Kernel, Offers &Out) {
  for (const LocalArray &Each : indexedArraysOf(Kernel)) {
    const VarDecl &Table = *Each.Variable;
    if (!Each.ByData || Table.hasInit() ||
        !Kernel.context().getBaseElementType(Table.getType())->isArithmeticType())
      continue;
    if (Filling Code(Kernel, Table); Code.isConstant())
      Out.add("table=" + Table.getNameAsString(), [&](Draft &Edit) {
        Code.write(Edit);
        Edit.advise("have the compiler fill " + Table.getNameAsString() +
                    ", so that no thread fills its own copy");
        // Every thread stored the whole table, which in a large launch goes out to DRAM.
        const int64_t Bytes = Kernel.context().getTypeSizeInChars(Table.getType()).getQuantity();
        Edit.promise(std::min(1.3 + static_cast<double>(Bytes) / 64, 10.0));
      });
  }
}

} // namespace gpuopt::transform
