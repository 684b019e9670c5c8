/// Keeps in a variable an element that each turn of a loop uses, or that one turn leaves for the
/// next.
#include "clang_plugin/transforms/kit/Lambdas.h"
#include "clang_plugin/transforms/serial/LoopTurn.h"
#include "clang_plugin/transforms/serial/Pragmas.h"

#include <list>

namespace gpuopt::transform {
namespace {
using namespace serial;

/// The accesses of a loop that go to one element, and are to go to a variable.
struct Element {
  std::vector<const MemoryAccess *> Uses;
  const MemoryAccess *Model = nullptr; ///< Its address can be written before the loop.
  /// The loops that must have a turn for Model to happen. Empty if it has been stored before.
  std::vector<const Stmt *> Needs;
  /// For a recurrence: the store that the next turn's Uses read.
  const MemoryAccess *Producer = nullptr;

  bool isStored() const { return llvm::any_of(Uses, std::mem_fn(&MemoryAccess::writes)); }
};

/// The counter's first value, as an operand of the counter's type.
std::string startTextOf(const LoopTurn &Turn, const CountedLoop &Counted) {
  const KernelCode &Kernel = Turn.kernel();
  const Expr &Start = *Counted.Start->IgnoreImplicit();
  const std::string Text = Turn.standaloneTextOf(Start, Copy(Kernel));
  if (!Kernel.context().hasSameUnqualifiedType(Start.getType(), Counted.Counter->getType()) &&
      constantOf(Start, Kernel.context()).value_or(-1) < 0)
    return fmt::format("static_cast<{}>({})", typeTextOf(Kernel.survey(), *Counted.Counter), Text);
  return isa<BinaryOperator, ConditionalOperator>(Start) ? "(" + Text + ")" : Text;
}

class Promotion {
public:
  Promotion(const KernelCode &Kernel, const Overlaps &Memory, const Stmt &Loop)
      : Kernel(Kernel), Turn(Kernel, Memory, Loop), Accesses(Turn.effects().Accesses) {
    const Effects &Done = Turn.effects();
    if (!Done.Barriers.empty() || !Done.WarpOperations.empty() || !Done.Opaque.empty())
      return;
    for (const MemoryAccess &Each : Accesses) {
      Assumptions Needed = Assumed;
      if (!isPlain(Each) || isTaken(Each))
        continue;
      std::optional<Element> Found = fixedElementOf(Each, Needed);
      if (!Found)
        Found = recurrenceOf(Each, Needed = Assumed);
      if (Found && isUndisturbed(*Found, Needed) &&
          (Found->Needs.empty() || Needs.empty() || Found->Needs == Needs)) {
        Needs = Found->Needs.empty() ? Needs : Found->Needs;
        Elements.push_back(std::move(*Found));
        Assumed = std::move(Needed);
      }
    }
  }

  const Stmt &loop() const { return Turn.loop(); }
  bool savesStores() const { return llvm::any_of(Elements, std::mem_fn(&Element::isStored)); }
  /// The compiler itself lifts a load out of a loop if nothing can overlap it.
  bool isWorthwhile() const { return savesStores() || !Assumed.empty(); }

  /// Returns the elements' texts.
  std::vector<std::string> write(Draft &Edit) const {
    Copy Loop(Kernel);
    std::vector<std::string> Places;
    std::string Loads;
    std::string Stores;
    const std::string Test = guardText();
    const BinaryOperator *Setup = Test.empty() ? settingAbove() : nullptr;
    for (const Element &Each : Elements) {
      const Expr &Node = *Each.Model->Node;
      const std::string Name =
          Edit.freshName(*Kernel.functionOf(loop()),
                         bufferNameOf(*Each.Model) + (Each.Producer ? " previous" : " value"));
      const std::string Type = valueTypeTextOf(Kernel, Node);
      const std::string Place = placeText(Each);
      Places.push_back(textOf(Kernel.survey(), Node));
      if (Setup && Each.isStored() && !Setup->getBeginLoc().isMacroID() &&
          areWrittenAlike(Kernel, *Setup->getLHS(), Node) && Elements.size() == 1)
        Edit.replace(*Setup->getLHS(), Type + " " + Name);
      else
        Loads += fmt::format("{}{} {} = {};\n", Each.isStored() || Each.Producer ? "" : "const ",
                             Type, Name, Place);
      if (Each.isStored())
        Stores += fmt::format("\n{} = {};", Place, Name);
      for (const MemoryAccess *Use : Each.Uses)
        Loop.replace(*Use->Node, Name);
      if (Each.Producer)
        Loop.replace(
            spanOf(Kernel.survey(), Turn.momentOf(*Each.Producer).getSourceRange()).start(),
            Name + " = ");
    }
    const std::string Why = "// Held in registers, to save a trip to memory in each turn.\n";
    if (Loads.empty())
      Edit.insertBefore(*Setup, Why);
    const std::string Text =
        (Loads.empty() ? "" : Why + Loads) + Loop.statement(Turn.statement()) + Stores;
    Edit.replaceStatement(Kernel, loop(),
                          Test.empty() ? Text : fmt::format("if ({}) {{\n{}\n}}", Test, Text));
    Assumed.stateIn(Edit);
    return Places;
  }

private:
  bool isPlain(const MemoryAccess &Access) const {
    const Overlaps &Memory = Turn.memory();
    return !Access.Via && Access.Node->isGLValue() &&
           (!isa<CallExpr>(Access.Node) || viewIndexedBy(*Access.Node)) && !Access.isVolatile() &&
           Access.Type.isTriviallyCopyableType(Kernel.context()) &&
           Kernel.context().getTypeSize(Access.Type) <= 128 &&
           findSpan(Kernel.survey(), Access.Node->getSourceRange()) &&
           (Memory.liesIn(Access, MemorySpace::Global) ||
            Memory.liesIn(Access, MemorySpace::Shared));
  }

  bool isTaken(const MemoryAccess &Access) const {
    return llvm::any_of(
        Elements, [&](const Element &Each) { return llvm::is_contained(Each.Uses, &Access); });
  }

  bool hasFixedAddress(const MemoryAccess &Access, Assumptions &Needed) const {
    if (isa<DeclRefExpr>(Access.Node))
      return !contains(loop(), *Access.Node) || !Kernel.declarationOf(*variableOf(*Access.Node)) ||
             !contains(loop(), *Kernel.declarationOf(*variableOf(*Access.Node)));
    return llvm::all_of(partsOf(*Access.Node),
                        [&](const Stmt *Part) { return Turn.isInvariant(*Part, Needed); });
  }

  /// Second's address less First's, if that is a constant.
  static std::optional<int64_t> distanceOf(const MemoryAccess &First, const MemoryAccess &Second) {
    if (First.At.Name != Second.At.Name || !First.At.OffsetBytes || !Second.At.OffsetBytes)
      return std::nullopt;
    return (*Second.At.OffsetBytes - *First.At.OffsetBytes).constant();
  }

  std::vector<const MemoryAccess *> usesLike(const MemoryAccess &Model) const {
    std::vector<const MemoryAccess *> Uses;
    for (const MemoryAccess &Each : Accesses)
      if (isPlain(Each) && Kernel.context().hasSameUnqualifiedType(Each.Type, Model.Type) &&
          (distanceOf(Model, Each) == 0 || areWrittenAlike(Kernel, *Model.Node, *Each.Node)))
        Uses.push_back(&Each);
    return Uses;
  }

  /// True if the loop's test for its first turn can be written before the outer loop.
  bool canBeTested(const Stmt &Loop, Assumptions &Needed) const {
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, Loop);
    if (!Counted)
      return &Loop == &loop() && isa<WhileStmt>(Loop) &&
             !Turn.condition()->HasSideEffects(Kernel.context());
    // Skipping the loop also skips the setting of a counter that is declared outside it.
    const auto IsInItsLoop = [&](const DeclRefExpr *Mention) {
      return llvm::any_of(Kernel.loopsAround(*Mention), [&](const Stmt *Around) {
        const std::optional<CountedLoop> Other = countedLoopOf(Kernel, *Around);
        return Other && Other->Counter == Counted->Counter &&
               !mentions(*Other->Start, *Other->Counter);
      });
    };
    const bool IsOuter = &Loop == &loop();
    return llvm::all_of(Kernel.mentionsOf(*Counted->Counter), IsInItsLoop) &&
           Turn.isInvariant(*Counted->Start, Needed) && Turn.isInvariant(*Counted->Bound, Needed) &&
           (IsOuter || isOnlyStatement(Loop));
  }

  /// True if the outer loop does nothing when Inner has no turn.
  bool isOnlyStatement(const Stmt &Inner) const {
    const Stmt &Outer = *Kernel.loopsAround(Inner).front();
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, Outer);
    return Counted && llvm::all_of(statementsOf(*Counted->Loop->getBody()), [&](const Stmt *Each) {
             const auto HasEffects = [&](const VarDecl *Variable) {
               return Variable->hasInit() && Variable->getInit()->HasSideEffects(Kernel.context());
             };
             return &withoutPragma(*Each) == &Inner ||
                    (isa<DeclStmt>(Each) && llvm::none_of(declaredIn(*Each), HasEffects));
           });
  }

  /// The loops whose having a turn is all that Access needs to happen.
  std::optional<std::vector<const Stmt *>> loopsNeededBy(const MemoryAccess &Access,
                                                         Assumptions &Needed) const {
    std::vector<const Stmt *> Loops{&loop()};
    for (const Guard &Each : Turn.guardsOf(*Access.Node))
      Loops.push_back(Each.Control);
    if (Turn.followsAJump(Turn.momentOf(Access)) ||
        !llvm::all_of(Loops, [](const Stmt *Each) { return isa<ForStmt, WhileStmt>(Each); }))
      return std::nullopt;
    std::erase_if(Loops, [&](const Stmt *Each) {
      const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Each);
      return Counted && Counted->constantTurns(Kernel) > 0;
    });
    if (!llvm::all_of(Loops, [&](const Stmt *Each) { return canBeTested(*Each, Needed); }))
      return std::nullopt;
    return Loops;
  }

  /// True if the thread has stored the element since the last barrier. Then it exists, and no
  /// other thread may touch it.
  bool isOwned(const MemoryAccess &Model) const {
    const auto *Block = dyn_cast_or_null<CompoundStmt>(Kernel.parentOf(Turn.statement()));
    if (!Block)
      return false;
    for (const auto *Above = llvm::find(Block->body(), &Turn.statement());
         Above != Block->body_begin();) {
      const Stmt &Earlier = **--Above;
      const Effects Done = effectsOf(Kernel, Earlier);
      const auto MovesIt = [&](const VarDecl *Each) {
        return Each->hasLocalStorage() && mentions(*Model.Node, *Each);
      };
      if (!Done.Barriers.empty() || !Done.WarpOperations.empty() || !Done.Opaque.empty() ||
          llvm::any_of(Done.Written, MovesIt) || isa<SwitchCase, LabelStmt>(Earlier))
        return false;
      if (const auto *Setting = dyn_cast<BinaryOperator>(&Earlier);
          Setting && Setting->isAssignmentOp() &&
          areWrittenAlike(Kernel, *Setting->getLHS(), *Model.Node))
        return llvm::none_of(allIn<DeclRefExpr>(*Model.Node),
                             [&](auto *Mention) { return Turn.definitionOf(*Mention); });
    }
    return false;
  }

  std::optional<Element> fixedElementOf(const MemoryAccess &Model, Assumptions &Needed) const {
    if (!hasFixedAddress(Model, Needed) || (Turn.start() && contains(*Turn.start(), *Model.Node)))
      return std::nullopt;
    Element Found{usesLike(Model), &Model};
    // An element is stored only if the original stored it, since another thread may read it.
    if (Found.isStored() && (!Model.writes() || !Turn.effects().Returns.empty()))
      return std::nullopt;
    if (isOwned(Model))
      return Found;
    const std::optional<std::vector<const Stmt *>> Loops = loopsNeededBy(Model, Needed);
    if (!Loops)
      return std::nullopt;
    Found.Needs = *Loops;
    return Found;
  }

  std::optional<Element> recurrenceOf(const MemoryAccess &Load, Assumptions &Needed) const {
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, loop());
    if (!Counted || Load.writes() || !Load.At.OffsetBytes || !contains(Turn.body(), *Load.Node) ||
        !Turn.guardsOf(*Load.Node).empty() || !Turn.isInvariant(*Counted->Start, Needed))
      return std::nullopt;
    const Symbol Counter = Symbol::of(*Counted->Counter);
    const std::optional<Polynomial> Stride = Load.At.OffsetBytes->strideOf(Counter);
    const auto Store = llvm::find_if(Accesses, [&](const MemoryAccess &Each) {
      return Each.writes() && Each.At.Name == Load.At.Name;
    });
    if (!Stride || *Stride == 0 || Store == Accesses.end() || !isPlain(*Store) ||
        !Store->At.OffsetBytes ||
        !Kernel.context().hasSameUnqualifiedType(Store->Type, Load.Type) ||
        *Store->At.OffsetBytes - *Load.At.OffsetBytes != *Stride * Counted->stride(Kernel) ||
        !movesOnlyWith(*Load.Node, *Counted->Counter, Needed))
      return std::nullopt;
    const auto *Setting = dyn_cast<BinaryOperator>(&Turn.momentOf(*Store));
    Element Found{.Uses = usesLike(Load), .Model = &Load, .Producer = &*Store};
    const std::optional<std::vector<const Stmt *>> Loops = loopsNeededBy(Load, Needed);
    if (!Loops || !Setting || !llvm::is_contained(statementsOf(Turn.body()), Setting) ||
        Turn.followsAJump(*Setting) || Found.isStored() ||
        !llvm::all_of(Found.Uses, [&](auto *Use) { return Turn.precedes(*Use->Node, *Setting); }))
      return std::nullopt;
    Found.Needs = *Loops;
    return Found;
  }

  bool movesOnlyWith(const Stmt &Place, const VarDecl &Counter, Assumptions &Needed) const {
    return llvm::all_of(partsOf(Place), [&](const Stmt *Part) {
      const auto *Mention = dyn_cast<DeclRefExpr>(Part);
      if (const Expr *Definition = Mention ? Turn.definitionOf(*Mention) : nullptr)
        return Turn.isPure(*Definition, Needed) && movesOnlyWith(*Definition, Counter, Needed);
      if (Mention)
        return Mention->getDecl() == &Counter || Turn.isInvariant(*Mention, Needed);
      return Turn.isPure(*Part, Needed) && movesOnlyWith(*Part, Counter, Needed);
    });
  }

  /// True if no other access of the loop can write the element, or miss a store that is put off.
  bool isUndisturbed(const Element &Kept, Assumptions &Needed) const {
    const MemoryAccess &Model = *Kept.Model;
    return llvm::all_of(Accesses, [&](const MemoryAccess &Other) {
      if (llvm::is_contained(Kept.Uses, &Other) || &Other == Kept.Producer ||
          (!Other.writes() && !Kept.isStored()))
        return true;
      const std::optional<int64_t> Distance = distanceOf(Model, Other);
      if (Distance && !Kept.Producer)
        return *Distance >= bytesOf(Model) || -*Distance >= bytesOf(Other);
      return Other.writes() ? Turn.memory().areApart(Other, Model, Needed)
                            : Turn.memory().areApart(Model, Other, Needed);
    });
  }

  int64_t bytesOf(const MemoryAccess &Access) const {
    return Access.Type->isIncompleteType()
               ? INT64_MAX
               : Kernel.context().getTypeSizeInChars(Access.Type).getQuantity();
  }

  /// As it is written before the loop.
  std::string placeText(const Element &Kept) const {
    Copy First(Kernel);
    if (Kept.Producer) {
      const CountedLoop Counted = countedLoopOf(Kernel, loop()).value();
      First.rename(*Counted.Counter, startTextOf(Turn, Counted));
    }
    return Turn.standaloneTextOf(*Kept.Model->Node, First);
  }

  std::string guardText() const {
    std::vector<std::string> Tests;
    for (const Stmt *Each : Needs) {
      const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Each);
      const std::string Test =
          Counted ? fmt::format("{} {} {}", Turn.standaloneTextOf(*Counted->Bound, Copy(Kernel)),
                                BinaryOperator::getOpcodeStr(
                                    BinaryOperator::reverseComparisonOp(Counted->Test))
                                    .str(),
                                startTextOf(Turn, *Counted))
                  : "(" + textOf(Kernel.survey(), *Turn.condition()) + ")";
      if (!llvm::is_contained(Tests, Test))
        Tests.push_back(Test);
    }
    return llvm::join(Tests, " && ");
  }

  /// The assignment right above the loop, if there is one.
  const BinaryOperator *settingAbove() const {
    const auto *Block = dyn_cast_or_null<CompoundStmt>(Kernel.parentOf(Turn.statement()));
    if (!Block || Block->body_front() == &Turn.statement())
      return nullptr;
    const auto *Setting =
        dyn_cast<BinaryOperator>(llvm::find(Block->body(), &Turn.statement())[-1]);
    return Setting && Setting->getOpcode() == BO_Assign ? Setting : nullptr;
  }

  const KernelCode &Kernel;
  const LoopTurn Turn;
  const std::vector<MemoryAccess> &Accesses;
  std::vector<Element> Elements;
  std::vector<const Stmt *> Needs; ///< Those of all Elements that need any.
  Assumptions Assumed;
};

} // namespace

void keepInRegisters(const KernelCode &Kernel, Offers &Out) {
  const Overlaps Memory(Kernel);
  std::list<Promotion> Chosen;
  for (const Stmt *Loop : editableLoopsOf(Kernel)) {
    if (hasHiddenPragma(Kernel, *Loop) ||
        llvm::any_of(Chosen, [&](const Promotion &Outer) { return contains(Outer.loop(), *Loop); }))
      continue;
    if (!Chosen.emplace_back(Kernel, Memory, *Loop).isWorthwhile())
      Chosen.pop_back();
  }
  if (Chosen.empty() && Kernel.lead())
    throw Refusal("no loop uses one element in every turn that nothing else in it may touch");
  if (Chosen.empty())
    return;
  Out.add("", [&](Draft &Edit) {
    std::vector<std::string> Places;
    for (const Promotion &Each : Chosen)
      llvm::append_range(Places, Each.write(Edit));
    const bool Stores = llvm::any_of(Chosen, std::mem_fn(&Promotion::savesStores));
    Edit.advise(fmt::format("keep {} in {} during the loop{}", llvm::join(Places, ", "),
                            Places.size() == 1 ? "a variable" : "variables",
                            Stores ? ", and store once after it" : ""));
    Edit.promise(Stores ? 2.5 : 1.3);
  });
}

} // namespace gpuopt::transform
