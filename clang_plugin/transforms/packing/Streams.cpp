#include "clang_plugin/transforms/packing/Streams.h"

#include "clang_plugin/transforms/merging/Steps.h"

namespace gpuopt::transform::packing {
namespace {

const Stmt &writtenAs(const MemoryAccess &Access) {
  return Access.Via ? *Access.Via : *Access.Node;
}

class Sorter {
public:
  Sorter(const KernelCode &Kernel, const Strip &Code, const std::vector<MemoryAccess> &Accesses,
         int64_t Count, std::vector<std::string> &Assumed)
      : Kernel(Kernel), Code(Code), Accesses(Accesses), Count(Count), Assumed(Assumed) {}

  std::vector<Stream> sort() {
    const std::vector<Element> Stepping = steppingElements(Kernel, Code, Accesses);
    for (const Element &Each : Stepping) {
      const auto Same = llvm::find_if(All, [&](const Stream &Known) {
        return Each.distanceFrom(Known.Uses[0]) == 0 &&
               Kernel.context().hasSameUnqualifiedType(Each.Access->Type,
                                                       Known.Uses[0].Access->Type);
      });
      (Same == All.end() ? All.emplace_back() : *Same).Uses.push_back(Each);
    }
    std::erase_if(All, [&](Stream &Each) { return !isAligned(Each.Uses[0]) || !settle(Each); });
    for (const Element &Each : Stepping)
      if (!streamOf(*Each.Access))
        placeBeside(Each);
    // With several items a thread, lanes are that far apart in each access that stays narrow.
    const size_t Narrow = llvm::count_if(Accesses, [&](const MemoryAccess &Each) {
      return Each.At.In == MemorySpace::Global && !streamOf(Each) &&
             Code.varies(Kernel, writtenAs(Each));
    });
    const bool StoresNarrow = llvm::any_of(Stepping, [&](const Element &Each) {
      return Each.Access->writes() && !streamOf(*Each.Access);
    });
    if (Code.Kind != Strip::OwnLoop && (2 * Narrow > All.size() || StoresNarrow))
      return {};
    if (!All.empty())
      requireOrderIsFree();
    return std::move(All);
  }

private:
  bool isAligned(const Element &Each) const {
    if (Code.IsRagged)
      return true;
    Polynomial Offset = Each.OffsetBytes;
    if (Code.Kind == Strip::Threads)
      Offset = Offset.with(Code.Steps, 0).with(Symbol::of({Builtin::BlockIdx, 0}), 0);
    else
      Offset = Offset.with(
          Code.Steps, Code.Kind == Strip::OwnLoop ? polynomialOf(Kernel, *Code.Loop->Start) : 0);
    return looksAligned(Kernel, Each, Offset, std::min(Each.Bytes * Count, WidestBytes));
  }

  Stream *streamOf(const MemoryAccess &Access) {
    const auto Found = llvm::find_if(All, [&](const Stream &Each) {
      return llvm::any_of(Each.Uses, [&](const Element &Use) { return Use.Access == &Access; }) ||
             llvm::any_of(Each.Beside, [&](auto &Use) { return Use.first.Access == &Access; });
    });
    return Found == All.end() ? nullptr : &*Found;
  }

  /// True if every way through Statements has one of Places.
  bool alwaysHas(const std::vector<const Stmt *> &Statements,
                 const std::vector<const Expr *> &Places) const {
    const auto Has = [&](const Expr *Whole) {
      return Whole && llvm::any_of(Places, [&](const Expr *Place) {
               const auto Conditions = conditionsWithin(Kernel, *Place, *Whole);
               return Conditions && Conditions->empty();
             });
    };
    for (const Stmt *Each : Statements) {
      const auto *If = dyn_cast<IfStmt>(Each);
      if (Has(dyn_cast<Expr>(Each)) ||
          (isa<DeclStmt>(Each) &&
           llvm::any_of(declaredIn(*Each), [&](auto *One) { return Has(One->getInit()); })) ||
          (isa<CompoundStmt>(Each) && alwaysHas(statementsOf(*Each), Places)) ||
          (If && (Has(If->getCond()) || (If->getElse() && alwaysHas({If->getThen()}, Places) &&
                                         alwaysHas({If->getElse()}, Places)))))
        return true;
      if (const Effects Does = effectsOf(Kernel, *Each);
          !Does.Returns.empty() || !Does.Jumps.empty())
        return false;
    }
    return false;
  }

  /// True if only the items' data decides whether Part runs. A test of an index or of an argument
  /// may be a bounds or null check, without which the element must not be loaded.
  bool dependsOnDataAlone(const Stmt &Part) const {
    const auto IsData = [&](const Expr &Test) {
      return llvm::all_of(clausesOf(Test, true), [&](const Clause &Outer) {
        return llvm::all_of(clausesOf(*Outer.Test, false), [&](const Clause &Each) {
          return Code.varies(Kernel, *Each.Test) && !Code.canSpellAhead(Kernel, *Each.Test);
        });
      });
    };
    for (const Stmt *Inner = &Part; !llvm::is_contained(Code.Work, Inner);
         Inner = Kernel.parentOf(*Inner)) {
      const Stmt &Outer = *Kernel.parentOf(*Inner);
      const auto *If = dyn_cast<IfStmt>(&Outer);
      const auto *Choice = dyn_cast<ConditionalOperator>(&Outer);
      const auto *Both = dyn_cast<BinaryOperator>(&Outer);
      const Expr *Test = If                            ? If->getCond()
                         : Choice                      ? Choice->getCond()
                         : Both && Both->isLogicalOp() ? Both->getLHS()
                                                       : nullptr;
      if (isLoop(Outer) || isa<SwitchStmt, LambdaExpr>(Outer) ||
          (Test && Test != Inner && !IsData(*Test)))
        return false;
    }
    return true;
  }

  /// Decides how it is loaded and stored. Returns false if a whole pack could reach elements that
  /// the kernel skips because they do not exist.
  bool settle(Stream &Each) {
    std::vector<const Expr *> Places, Stores;
    for (const Element &Use : Each.Uses) {
      Places.push_back(Use.Access->Node);
      if (Use.Access->writes())
        Stores.push_back(Use.Access->Node);
    }
    Each.IsStored = !Stores.empty();
    const auto First = llvm::find_if(Code.Work, [&](const Stmt *Statement) {
      return llvm::any_of(Places, [&](const Expr *Place) { return contains(*Statement, *Place); });
    });
    Each.IsLoaded =
        !alwaysHas({Code.Work.begin(), First + 1}, Stores) ||
        llvm::any_of(Each.Uses, [&](const Element &Use) {
          return Use.Access->Kind != MemoryAccess::Store && contains(**First, *Use.Place);
        });
    if (alwaysHas(Code.Work, Each.IsStored ? Stores : Places))
      return true;
    const std::string Name = textOf(Kernel.survey(), *Each.Uses[0].Place);
    if (!alwaysHas(Code.Work, Places)) {
      const auto IsFree = [&](const Stmt *Part) { return dependsOnDataAlone(*Part); };
      if (!llvm::all_of(Places, IsFree) || llvm::any_of(Code.Work, [&](const Stmt *Statement) {
            const Effects Does = effectsOf(Kernel, *Statement);
            return !llvm::all_of(Does.Returns, IsFree) || !llvm::all_of(Does.Jumps, IsFree);
          }))
        return false;
      Assumed.push_back(Name + " exists also where the data has the kernel skip it");
    }
    // An element that the item leaves alone is written back as it was.
    if (Each.IsStored)
      Assumed.push_back("nothing else writes " + Name + " meanwhile");
    return true;
  }

  /// The distance is written into the edit, so it must be written in the source too, and not come
  /// from a constant that may change.
  void placeBeside(const Element &Each) {
    for (Stream &Near : All) {
      const int64_t Distance = Each.distanceFrom(Near.Uses[0]).value_or(0) / Each.Bytes;
      const bool IsWritten = llvm::any_of(allIn<IntegerLiteral>(*Each.Place), [&](auto *Number) {
        return Number->getLocation().isFileID() && Number->getValue() == std::abs(Distance);
      });
      if (Distance != 0 && std::abs(Distance) < Count && IsWritten && !Near.IsStored &&
          !Each.Access->writes() && Each.distanceFrom(Near.Uses[0]) == Distance * Each.Bytes &&
          Kernel.context().hasSameUnqualifiedType(Each.Access->Type, Near.Uses[0].Access->Type)) {
        Near.Beside.emplace_back(Each, Distance);
        return;
      }
    }
  }

  /// True if one item may do Later after Earlier. Threads have no order among each other, and the
  /// turns of a loop do.
  bool mayFollow(const MemoryAccess &Later, const MemoryAccess &Earlier) const {
    if (Code.Kind != Strip::Threads || Earlier.Via || !Kernel.loopsAround(*Earlier.Node).empty())
      return true;
    const Stmt &Statement = Kernel.statementOf(*Earlier.Node);
    if (isa<CallExpr>(Earlier.Node) || Later.writes())
      return true;
    if (contains(Statement, writtenAs(Later)))
      return !contains(*Kernel.parentOf(*Earlier.Node), writtenAs(Later));
    return &Later > &Earlier; // Accesses are listed in the order of their statements.
  }

  void requireOrderIsFree() {
    for (const MemoryAccess &Write : Accesses)
      for (const MemoryAccess &Other : Accesses) {
        const Stream *Written = streamOf(Write);
        const Stream *Reached = streamOf(Other);
        // Two accesses that stay narrow keep their order, except in a shared loop, whose turns go
        // to other threads.
        if (!Write.writes() || Write.At.In != MemorySpace::Global ||
            (Written && Written == Reached) ||
            (!Written && !Reached && Code.Kind != Strip::SharedLoop) ||
            (Write.Kind == MemoryAccess::Atomic && Other.Kind == MemoryAccess::Atomic) ||
            !mayFollow(Other, Write))
          continue;
        if (!canAssumeApart(Kernel, Write.At, Other.At, Assumed))
          throw Refusal(fmt::format("line {} may reach what line {} writes",
                                    Kernel.lineOf(writtenAs(Other)),
                                    Kernel.lineOf(writtenAs(Write))));
      }
  }

  const KernelCode &Kernel;
  const Strip &Code;
  const std::vector<MemoryAccess> &Accesses;
  const int64_t Count;
  std::vector<std::string> &Assumed;
  std::vector<Stream> All;
};

} // namespace

std::vector<MemoryAccess> accessesOf(const KernelCode &Kernel, const Strip &Code) {
  std::vector<MemoryAccess> All;
  for (const Stmt *Each : Code.Work)
    llvm::append_range(All, effectsOf(Kernel, *Each).Accesses);
  return All;
}

std::vector<Element> steppingElements(const KernelCode &Kernel, const Strip &Code,
                                      const std::vector<MemoryAccess> &Accesses) {
  std::vector<Element> All;
  for (const MemoryAccess &Access : Accesses) {
    const std::optional<Element> Each = elementOf(Kernel, Access);
    if (!Each || Each->Bytes >= WidestBytes || !llvm::isPowerOf2_64(Each->Bytes) ||
        Each->OffsetBytes.strideOf(Code.Steps) != Polynomial(Each->Bytes) ||
        !typeNameOf(Kernel, Access.Type))
      continue;
    const Step Place = footprintOf(Kernel, *Each->Place);
    if (llvm::all_of(Place.Does.Accesses, [&](auto &Part) { return Part.Node == Each->Place; }) &&
        Place.Does.WarpOperations.empty() && llvm::all_of(Place.Uses, [&](const VarDecl *Used) {
          return !Code.Changed.contains(Used) || Code.Derived.contains(Used);
        }))
      All.push_back(*Each);
  }
  return All;
}

std::vector<Stream> streamsOf(const KernelCode &Kernel, const Strip &Code,
                              const std::vector<MemoryAccess> &Accesses, int64_t Count,
                              std::vector<std::string> &Assumed) {
  return Sorter(Kernel, Code, Accesses, Count, Assumed).sort();
}

} // namespace gpuopt::transform::packing
