/// Drops a shared tile that only copies global memory, and barriers that order nothing.
#include "clang_plugin/transforms/serial/LoopTurn.h"

namespace gpuopt::transform {
namespace {
using namespace serial;

bool isBlockBarrier(const Stmt &Code) {
  const auto *Call = dyn_cast<CallExpr>(&Code);
  return Call && calleeName(*Call) == "__syncthreads";
}

/// Finds the barriers in a kernel's outermost block that no two threads' accesses need.
class Barriers {
public:
  /// Dropped are statements that the same edit removes. Accesses to Tile will be to read-only data.
  Barriers(const KernelCode &Kernel, const Overlaps &Memory,
           const std::vector<const Stmt *> &Dropped = {}, const VarDecl *Tile = nullptr)
      : Kernel(Kernel), Memory(Memory) {
    if (!Memory.ofKernel().Opaque.empty())
      return;
    std::vector<std::vector<MemoryAccess>> Stretches(1);
    std::vector<const Stmt *> All;
    for (const Stmt *Each : Kernel.body().body()) {
      if (isBlockBarrier(*Each)) {
        All.push_back(Each);
        Stretches.emplace_back();
      } else if (!llvm::is_contained(Dropped, Each)) {
        llvm::copy_if(effectsOf(Kernel, *Each).Accesses, std::back_inserter(Stretches.back()),
                      [&](const MemoryAccess &Access) {
                        return Access.At.In != MemorySpace::Local &&
                               (!Tile || Access.At.Root != Tile);
                      });
      }
    }
    for (const auto &[Index, Barrier] : llvm::enumerate(All))
      if (Assumptions Needed; areIndependent(Stretches[Index], Stretches[Index + 1], Needed) &&
                              findSpan(Kernel.survey(), Barrier->getSourceRange())) {
        Idle.push_back(Barrier);
        Assumed.add(Needed);
        llvm::append_range(Stretches[Index + 1], Stretches[Index]);
      }
  }

  std::vector<const Stmt *> Idle;
  Assumptions Assumed;

private:
  bool areIndependent(const std::vector<MemoryAccess> &Before,
                      const std::vector<MemoryAccess> &After, Assumptions &Needed) const {
    for (const MemoryAccess &First : Before)
      for (const MemoryAccess &Second : After)
        if ((First.writes() || Second.writes()) && !isThreadsOwn(First, Second) &&
            !(First.writes() ? Memory.areApart(First, Second, Needed)
                             : Memory.areApart(Second, First, Needed)))
          return false;
    return true;
  }

  /// True if both reach one element, which is another in each thread of the block.
  bool isThreadsOwn(const MemoryAccess &First, const MemoryAccess &Second) const {
    const std::optional<Dim3> Block = Kernel.fixedBlock();
    if (!Block || First.At.Name != Second.At.Name || !First.At.OffsetBytes ||
        First.At.OffsetBytes != Second.At.OffsetBytes || First.Type->isIncompleteType() ||
        !Kernel.context().hasSameUnqualifiedType(First.Type, Second.Type))
      return false;
    Polynomial Rest = *First.At.OffsetBytes;
    std::vector<std::pair<int64_t, int64_t>> Steps;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Rest = Rest.with(Symbol::of({Builtin::BlockDim, Axis}), (*Block)[Axis]);
      const std::optional<Polynomial> Stride =
          Rest.strideOf(Symbol::of({Builtin::ThreadIdx, Axis}));
      if ((*Block)[Axis] > 1)
        Steps.emplace_back(Stride ? Stride->constant().value_or(0) : 0, (*Block)[Axis]);
    }
    for (const auto &[Factors, Coefficient] : Rest.terms())
      for (const Symbol &Each : Factors)
        if (!Each.Register && !(Each.Variable && !Kernel.isChanged(*Each.Variable) &&
                                llvm::is_contained(Kernel.function().parameters(), Each.Variable)))
          return false;
    std::ranges::sort(Steps);
    int64_t Covered = Kernel.context().getTypeSizeInChars(First.Type).getQuantity();
    for (const auto &[Stride, Threads] : Steps) {
      if (Stride < Covered)
        return false;
      Covered += Stride * (Threads - 1);
    }
    return true;
  }

  const KernelCode &Kernel;
  const Overlaps &Memory;
};

/// A shared array that holds a stretch of a global one, element for element.
struct Staging {
  std::vector<const Stmt *> Fills; ///< Statements of the kernel's body that do nothing else.
  std::string Pointer;             ///< To the global element that the tile's first one copies.
  std::string Source;
  Assumptions Assumed;
};

bool isSameInBlock(const KernelCode &Kernel, const Polynomial &Value) {
  return llvm::all_of(Value.terms(), [&](const auto &Term) {
    return llvm::all_of(Term.first, [&](const Symbol &Each) {
      return Each.Register
                 ? Each.Register->Kind != Builtin::ThreadIdx
                 : isa_and_nonnull<ParmVarDecl>(Each.Variable) && !Kernel.isChanged(*Each.Variable);
    });
  });
}

/// Empty unless the two indices mean the same everywhere in the kernel's outermost block.
std::string pointerText(const KernelCode &Kernel, const ArraySubscriptExpr &To,
                        const ArraySubscriptExpr &From) {
  const Survey &Code = Kernel.survey();
  const auto IsLasting = [&](const Expr &Value) {
    return llvm::all_of(allIn<DeclRefExpr>(Value), [&](const DeclRefExpr *Mention) {
      const VarDecl *Variable = variableOf(*Mention);
      const DeclStmt *Declared = Variable ? Kernel.declarationOf(*Variable) : nullptr;
      return !Variable || (!Kernel.isChanged(*Variable) &&
                           (!Declared || Kernel.parentOf(*Declared) == &Kernel.body()));
    });
  };
  if (!IsLasting(*From.getBase()))
    return "";
  if (polynomialOf(Kernel, *To.getIdx()) == polynomialOf(Kernel, *From.getIdx()))
    return textOf(Code, *From.getBase());
  if (!IsLasting(*To.getIdx()) || !IsLasting(*From.getIdx()))
    return "";
  return fmt::format("{} + {} - {}", textOf(Code, *From.getBase()),
                     operandTextOf(Code, *From.getIdx()), operandTextOf(Code, *To.getIdx()));
}

/// True if removing Statement loses nothing but the filling of Tile.
bool onlyFills(const KernelCode &Kernel, const Stmt &Statement, const VarDecl &Tile) {
  const Effects Done = effectsOf(Kernel, Statement);
  const std::vector<const VarDecl *> Own = declaredIn(Statement);
  return Done.Barriers.empty() && Done.WarpOperations.empty() && Done.Opaque.empty() &&
         Done.Returns.empty() && !isa<DeclStmt>(Statement) &&
         llvm::all_of(Done.Written,
                      [&](auto *Each) { return Each == &Tile || llvm::is_contained(Own, Each); }) &&
         llvm::all_of(Done.Accesses,
                      [&](auto &Each) { return !Each.writes() || Each.At.Root == &Tile; });
}

std::optional<Staging> stagingOf(const KernelCode &Kernel, const Overlaps &Memory,
                                 const VarDecl &Tile) {
  Staging Found;
  std::optional<Address> Origin;
  const Stmt *FirstRead = nullptr;
  for (const Stmt *Statement : Kernel.body().body())
    for (const DeclRefExpr *Mention : allIn<DeclRefExpr>(*Statement)) {
      if (Mention->getDecl() != &Tile)
        continue;
      const auto *To = dyn_cast<ArraySubscriptExpr>(Kernel.parentOf(*Kernel.parentOf(*Mention)));
      if (To && Kernel.useOf(*To) == Use::Read) {
        FirstRead = FirstRead ? FirstRead : Statement;
        continue;
      }
      const auto *Setting = To ? dyn_cast<BinaryOperator>(Kernel.parentOf(*To)) : nullptr;
      const auto *From =
          Setting ? dyn_cast<ArraySubscriptExpr>(&bare(*Setting->getRHS())) : nullptr;
      if (!From || Setting->getOpcode() != BO_Assign || FirstRead ||
          !Kernel.context().hasSameUnqualifiedType(From->getType(), To->getType()) ||
          From->getType().isVolatileQualified() || !onlyFills(Kernel, *Statement, Tile))
        return std::nullopt;
      Address Start = addressOf(Kernel, *From);
      const Address Slot = addressOf(Kernel, *To);
      if (Start.In != MemorySpace::Global || !Start.OffsetBytes || !Slot.OffsetBytes ||
          !Memory.isReadOnly({.Node = From, .At = Start, .Type = From->getType()}, Found.Assumed))
        return std::nullopt;
      Start.OffsetBytes = *Start.OffsetBytes - *Slot.OffsetBytes;
      if (!isSameInBlock(Kernel, *Start.OffsetBytes) ||
          (Origin && (Origin->Name != Start.Name || Origin->OffsetBytes != Start.OffsetBytes)))
        return std::nullopt;
      Origin = Start;
      Found.Source = Start.Name;
      if (Found.Pointer.empty())
        Found.Pointer = pointerText(Kernel, *To, *From);
      if (!llvm::is_contained(Found.Fills, Statement))
        Found.Fills.push_back(Statement);
    }
  if (Found.Pointer.empty() || !FirstRead || llvm::is_contained(Found.Fills, FirstRead))
    return std::nullopt;
  return Found;
}

void offerToDrop(const KernelCode &Kernel, const Overlaps &Memory, const DeclStmt &Declaration,
                 Offers &Out) {
  const auto *Tile =
      Declaration.isSingleDecl() ? dyn_cast<VarDecl>(Declaration.getSingleDecl()) : nullptr;
  if (!Tile || !Tile->hasAttr<CUDASharedAttr>() || !Tile->getType()->isArrayType())
    return;
  const std::optional<Staging> Copied = stagingOf(Kernel, Memory, *Tile);
  if (!Copied)
    return;
  const std::string Name = Tile->getNameAsString();
  Out.add("tile=" + Name, [&](Draft &Edit) {
    const Barriers Left(Kernel, Memory, Copied->Fills, Tile);
    const auto &Element =
        *cast<Expr>(Kernel.parentOf(*Kernel.parentOf(*Kernel.mentionsOf(*Tile)[0])));
    Edit.removeStatement(Kernel, Declaration);
    for (const Stmt *Each : llvm::drop_end(Copied->Fills))
      Edit.removeStatement(Kernel, *Each);
    Edit.replaceStatement(
        Kernel, *Copied->Fills.back(),
        fmt::format("// Read in place: the L1 cache shares the data without a barrier.\n"
                    "const {} *{} = {};",
                    valueTypeTextOf(Kernel, Element), Name, Copied->Pointer));
    for (const Stmt *Each : Left.Idle)
      Edit.removeStatement(Kernel, *Each);
    Copied->Assumed.stateIn(Edit);
    Left.Assumed.stateIn(Edit);
    Edit.assume("each element of " + Name + " that is read has been filled");
    Edit.advise(fmt::format("read {} directly, without its copy in {}", Copied->Source, Name));
    Edit.promise(Left.Idle.empty() || !Kernel.seen() ? 1.03 : 1.2);
  });
}

void offerWarpBarriers(const KernelCode &Kernel, Offers &Out) {
  const std::optional<Dim3> Block = Kernel.fixedBlock();
  std::vector<const CallExpr *> Calls;
  llvm::copy_if(Kernel.all<CallExpr>(), std::back_inserter(Calls), [&](const CallExpr *Call) {
    return isBlockBarrier(*Call) && !Kernel.isShared(*Kernel.functionOf(*Call)) &&
           !Call->getBeginLoc().isMacroID();
  });
  if (!Block || volume(*Block) > WarpSize || Calls.empty())
    return;
  Out.add("barriers=warp", [&](Draft &Edit) {
    for (const CallExpr *Call : Calls)
      Edit.replace(*Call, "__syncwarp()");
    Edit.addBefore(Kernel, *Kernel.body().body_front(),
                   fmt::format("// Launch with at most {} threads a block: only a warp is "
                               "synchronised.",
                               WarpSize));
    Edit.advise(fmt::format("use __syncwarp for __syncthreads, since a block has only {} threads",
                            volume(*Block)));
    Edit.promise(Kernel.seen() ? 1.1 : 1.05);
  });
}

} // namespace

void dropShared(const KernelCode &Kernel, Offers &Out) {
  const Overlaps Memory(Kernel);
  if (Memory.ofKernel().Barriers.empty())
    return;
  for (const Stmt *Each : Kernel.body().body())
    if (const auto *Declaration = dyn_cast<DeclStmt>(Each))
      offerToDrop(Kernel, Memory, *Declaration, Out);
  if (const Barriers Found(Kernel, Memory); !Found.Idle.empty())
    Out.add("barriers=idle", [&](Draft &Edit) {
      std::vector<std::string> Lines;
      for (const Stmt *Each : Found.Idle) {
        Edit.removeStatement(Kernel, *Each);
        Lines.push_back(std::to_string(Kernel.lineOf(*Each)));
      }
      Found.Assumed.stateIn(Edit);
      Edit.advise(fmt::format("drop the barrier on line {}: no thread needs another's work there",
                              llvm::join(Lines, " and on line ")));
      Edit.promise(1.05);
    });
  offerWarpBarriers(Kernel, Out);
  if (Out.All.empty() && Kernel.lead())
    throw Refusal("each barrier may order the accesses of different threads");
}

} // namespace gpuopt::transform
