#include "clang_plugin/transforms/packing/Neighbours.h"

#include "clang_plugin/transforms/merging/Guards.h"
#include "clang_plugin/transforms/merging/Steps.h"
#include "clang_plugin/transforms/packing/Helpers.h"

namespace gpuopt::transform::packing {
namespace {

constexpr int64_t MostStructBytes = 64;

class Joiner {
public:
  Joiner(const KernelCode &Kernel, const Effects &Whole, Draft &Edit)
      : Kernel(Kernel), Whole(Whole), Edit(Edit) {}

  std::vector<std::string> join() {
    for (const MemoryAccess &Access : Whole.Accesses)
      if (const std::optional<Element> Each = elementOf(Kernel, Access);
          Each && Each->Place == Access.Node && !isWidened(Kernel, Whole, *Each))
        Elements.push_back(*Each);
    for (const Element &Each : Elements) {
      if (!Kernel.concerns(*Each.Place) || Done.contains(Each.Access))
        continue;
      const bool IsJoined = Each.Access->Type->isRecordType()
                                ? widenStruct(Each)
                                : widenRun(Each, WidestBytes) || widenRun(Each, WidestBytes / 2);
      if (IsJoined && !llvm::is_contained(Buffers, Each.buffer()))
        Buffers.push_back(Each.buffer());
    }
    return std::move(Buffers);
  }

private:
  /// A place whose text has another access in it could not be replaced together with that one.
  bool isPlain(const Element &Each) const {
    return effectsOf(Kernel, *Each.Place).Accesses.size() == 1 &&
           !Each.Place->HasSideEffects(Kernel.context(), false) &&
           llvm::none_of(Elements, [&](const Element &Other) {
             return Other.Place != Each.Place && contains(*Other.Place, *Each.Place);
           });
  }

  bool widenStruct(const Element &Each) {
    const int64_t Width = Each.Bytes % WidestBytes == 0 ? WidestBytes : WidestBytes / 2;
    const std::optional<std::string> Type = typeNameOf(Kernel, Each.Access->Type);
    if (!Type || Each.Bytes % Width != 0 || Each.Bytes > MostStructBytes || !isPlain(Each) ||
        Kernel.context().getTypeAlignInChars(Each.Access->Type).getQuantity() >= Width ||
        !Each.Access->Type->getAsCXXRecordDecl()->hasSimpleCopyAssignment() ||
        !looksAligned(Kernel, Each, Each.OffsetBytes, Width))
      return false;
    const Survey &Source = Kernel.survey();
    const Stmt *User = userOf(Kernel, *Each.Place);
    const auto *Assignment = dyn_cast<CXXOperatorCallExpr>(User);
    if (Assignment && Assignment->getOperator() != OO_Equal)
      return false;
    const std::string Address = "&" + textOf(Source, *Each.Place);
    if (Each.Access->Kind == MemoryAccess::Load && (Assignment || isa<CXXConstructExpr>(User))) {
      Edit.replace(*Each.Place,
                   fmt::format("{}<{}>({})", needLoadWide(Kernel, Edit), *Type, Address));
      return true;
    }
    if (Each.Access->Kind != MemoryAccess::Store || !Assignment ||
        !Assignment->getOperatorLoc().isFileID() ||
        Kernel.statementOf(*Assignment).getSourceRange() != Assignment->getSourceRange())
      return false;
    Edit.replace(spanOf(Source, Each.Place->getSourceRange())
                     .through(spanOf(Source, Assignment->getOperatorLoc())),
                 fmt::format("{}<{}>({},", needStoreWide(Kernel, Edit), *Type, Address));
    Edit.insertAfter(*Assignment, ")");
    return true;
  }

  /// The position of its statement in Block, if it runs whenever that statement does.
  std::optional<size_t> positionIn(const CompoundStmt &Block, const Element &Each) const {
    const Stmt &Statement = Kernel.statementOf(*Each.Place);
    if (Kernel.parentOf(Statement) != &Block || !isa<Expr, DeclStmt>(Statement))
      return std::nullopt;
    const Expr *Outermost = Each.Place;
    while (isa<Expr>(Kernel.parentOf(*Outermost)))
      Outermost = cast<Expr>(Kernel.parentOf(*Outermost));
    const auto Conditions = conditionsWithin(Kernel, *Each.Place, *Outermost);
    if (!Conditions || !Conditions->empty())
      return std::nullopt;
    return llvm::find(Block.body(), &Statement) - Block.body_begin();
  }

  /// True if the accesses of Run can all move to one end of the statements that have them.
  bool canGather(const std::vector<const Element *> &Run, ArrayRef<Stmt *> Statements,
                 std::vector<std::string> &Assumed) const {
    const Element &Lowest = *Run.front();
    Variables Index;
    for (const Element *Each : Run)
      Index.merge(variablesIn(*Each->Place));
    const Variables Own = variablesIn(*Lowest.Place);
    for (const Stmt *Statement : Statements) {
      const Step Between = footprintOf(Kernel, *Statement);
      const auto Changes = [&](const VarDecl *Set) { return Index.contains(Set); };
      const auto IsOwn = [&](const VarDecl *Declared) { return Own.contains(Declared); };
      if (Between.exits() || !Between.Does.Barriers.empty() ||
          !Between.Does.WarpOperations.empty() || !Between.Does.Opaque.empty() ||
          llvm::any_of(Between.Sets, Changes) || llvm::any_of(declaredIn(*Statement), IsOwn))
        return false;
      for (const MemoryAccess &Other : Between.Does.Accesses) {
        const bool IsInRun =
            llvm::any_of(Run, [&](auto *Each) { return Each->Place == Other.Node; });
        // An assignment in the last statement stores after that statement's loads.
        const bool IsAfterLoads = !Lowest.Access->writes() && !Other.Via &&
                                  Statement == Statements.back() &&
                                  Kernel.parentOf(*Other.Node) == Statement;
        if (!IsInRun && !IsAfterLoads && (Other.writes() || Lowest.Access->writes()) &&
            !canAssumeApart(Kernel, Lowest.Access->At, Other.At, Assumed))
          return false;
      }
    }
    return true;
  }

  /// Joins the loads, or the stores, of the Width bytes that start at Lowest.
  bool widenRun(const Element &Lowest, int64_t Width) {
    const auto *Block = dyn_cast<CompoundStmt>(Kernel.parentOf(Kernel.statementOf(*Lowest.Place)));
    const std::optional<std::string> Type = typeNameOf(Kernel, Lowest.Access->Type);
    if (!Block || !Type || Lowest.Access->Kind == MemoryAccess::Update || Lowest.Bytes >= Width ||
        !positionIn(*Block, Lowest) || !isPlain(Lowest) ||
        !looksAligned(Kernel, Lowest, Lowest.OffsetBytes, Width))
      return false;
    std::vector<const Element *> Run{&Lowest};
    std::set<int64_t> Covered{0};
    std::set<size_t> Positions{*positionIn(*Block, Lowest)};
    for (const Element &Each : Elements) {
      const int64_t Distance = Each.distanceFrom(Lowest).value_or(-1);
      if (&Each == &Lowest || Distance < 0 || Distance >= Width || Distance % Lowest.Bytes != 0 ||
          Each.Access->Kind != Lowest.Access->Kind || Done.contains(Each.Access) ||
          !Kernel.context().hasSameUnqualifiedType(Each.Access->Type, Lowest.Access->Type) ||
          !positionIn(*Block, Each) || !isPlain(Each))
        continue;
      Run.push_back(&Each);
      Covered.insert(Distance);
      Positions.insert(*positionIn(*Block, Each));
    }
    const ArrayRef<Stmt *> Statements(Block->body_begin() + *Positions.begin(),
                                      Block->body_begin() + *Positions.rbegin() + 1);
    std::vector<std::string> Assumed;
    if (std::ssize(Covered) * Lowest.Bytes != Width || !canGather(Run, Statements, Assumed))
      return false;
    for (const std::string &What : Assumed)
      Edit.assume(What);
    const std::string Pack =
        fmt::format("{}<{}, {}>", needPack(Kernel, Edit), *Type, Covered.size());
    const std::string Name = Edit.freshName(Kernel.function(), wordsFor("packed", Lowest.buffer()));
    const std::string Address = "&" + textOf(Kernel.survey(), *Lowest.Place);
    if (Lowest.Access->writes()) {
      Edit.addBefore(Kernel, *Statements.front(), Pack + " " + Name + ";");
      Edit.addAfter(Kernel, *Statements.back(),
                    fmt::format("{}({}, {});", needStoreWide(Kernel, Edit), Address, Name));
    } else {
      Edit.addBefore(Kernel, *Statements.front(),
                     fmt::format("const auto {} = {}<{}>({});", Name, needLoadWide(Kernel, Edit),
                                 Pack, Address));
    }
    for (const Element *Each : Run) {
      Edit.replace(*Each->Place,
                   fmt::format("{}.items[{}]", Name, *Each->distanceFrom(Lowest) / Lowest.Bytes));
      Done.insert(Each->Access);
    }
    return true;
  }

  const KernelCode &Kernel;
  const Effects &Whole;
  Draft &Edit;
  std::vector<Element> Elements;
  std::set<const MemoryAccess *> Done;
  std::vector<std::string> Buffers;
};

} // namespace

std::vector<std::string> widenNeighbours(const KernelCode &Kernel, const Effects &Whole,
                                         Draft &Edit) {
  return Joiner(Kernel, Whole, Edit).join();
}

} // namespace gpuopt::transform::packing
