/// Asks only for the shared memory that a kernel can reach, so that more blocks are resident.
#include "analyzers/Occupancy.h"
#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/launch/Coverage.h"
#include "clang_plugin/transforms/launch/Residency.h"

#include <clang/AST/TypeLoc.h>

namespace gpuopt::transform {
namespace {

constexpr unsigned MostNestedIndices = 8;

/// The largest value that a thread's index or a loop's counter has at Place.
std::optional<Polynomial> largestValueOf(const KernelCode &Kernel, const Symbol &Index,
                                         const Stmt &Place) {
  if (Index.Register && Index.Register->Kind == Builtin::ThreadIdx)
    return Polynomial(Symbol::of({Builtin::BlockDim, Index.Register->Axis})) - 1;
  for (const Stmt *Loop : Kernel.loopsAround(Place))
    if (const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop);
        Counted && Counted->Counter == Index.Variable &&
        contains(*Counted->Loop->getBody(), Place)) {
      if (Counted->CountsDown)
        return polynomialOf(Kernel, *Counted->Start);
      if (Counted->Test == BO_LT || Counted->Test == BO_LE)
        return polynomialOf(Kernel, *Counted->Bound) - (Counted->Test == BO_LT);
    }
  return std::nullopt;
}

/// Where an access ends at the latest, in terms of the launch. Indices are taken not to be
/// negative.
Polynomial endOf(const KernelCode &Kernel, const MemoryAccess &Access) {
  std::optional<Polynomial> End = Access.At.OffsetBytes;
  for (unsigned Turn = 0; End && Turn < MostNestedIndices; ++Turn) {
    if (termOf(Kernel, *End))
      return *End + Kernel.context().getTypeSizeInChars(Access.Type).getQuantity();
    std::optional<Symbol> Index;
    for (const auto &[Factors, Coefficient] : End->terms())
      for (const Symbol &Each : Factors)
        Index = termOf(Kernel, Polynomial(Each)) ? Index : Each;
    const std::optional<Polynomial> Stride = End->strideOf(*Index);
    const std::optional<Polynomial> Largest = largestValueOf(Kernel, *Index, *Access.Node);
    const bool Rises =
        Stride && llvm::all_of(Stride->terms(), [](auto &Term) { return Term.second > 0; });
    const bool FallsFromZero = Stride && Stride->constant().value_or(0) < 0 && Index->Register;
    End = Rises && Largest ? std::optional(End->with(*Index, *Largest))
          : FallsFromZero  ? std::optional(End->with(*Index, 0))
                           : std::nullopt;
  }
  throw Refusal(fmt::format("the source does not show how far line {} reaches into {}",
                            Kernel.lineOf(*Access.Node), Access.At.Name));
}

/// The ends of Accesses, without those that another is sure to pass.
std::vector<Polynomial> furthestEndsOf(const KernelCode &Kernel,
                                       const std::vector<MemoryAccess> &Accesses) {
  const auto Passes = [](const Polynomial &One, const Polynomial &Other) {
    return (One - Other).constant().value_or(-1) >= 0;
  };
  std::vector<Polynomial> Ends;
  for (const MemoryAccess &Each : Accesses) {
    const Polynomial End = endOf(Kernel, Each);
    if (llvm::any_of(Ends, [&](const Polynomial &Known) { return Passes(Known, End); }))
      continue;
    std::erase_if(Ends, [&](const Polynomial &Known) { return Passes(End, Known); });
    Ends.push_back(End);
  }
  return Ends;
}

/// Returns whether that lets more blocks be resident.
bool promiseFor(const KernelCode &Kernel, int64_t SavedBytes, Draft &Edit) {
  Observed Lighter = *Kernel.seen();
  Lighter.Launch.DynamicSharedBytes += Lighter.Uses.StaticSharedBytes;
  Lighter.Uses.StaticSharedBytes = 0;
  LaunchShape Shape = Lighter.Launch;
  Shape.DynamicSharedBytes -= std::clamp<int64_t>(SavedBytes, 0, Shape.DynamicSharedBytes);
  const double Gain = gainFromResidency(Lighter, Shape);
  Edit.promise(Gain);
  return Gain > 1;
}

void shrinkDynamic(const KernelCode &Kernel, const std::vector<MemoryAccess> &Accesses,
                   Draft &Edit) {
  const int64_t Element = Kernel.context().getTypeSizeInChars(Accesses.front().Type).getQuantity();
  std::optional<LaunchTerm> Bytes;
  for (const Polynomial &End : furthestEndsOf(Kernel, Accesses)) {
    const LaunchTerm Own =
        End.over(Element) ? term::times(*termOf(Kernel, *End.over(Element)), term::number(Element))
                          : *termOf(Kernel, End);
    Bytes = Bytes ? term::binary(LaunchTerm::Max, *Bytes, Own) : Own;
  }
  const int64_t Asked = Kernel.seen()->Launch.DynamicSharedBytes;
  const int64_t Needed = observedValueOf(Kernel, *Bytes).value_or(Asked);
  if (Needed <= 0 || !promiseFor(Kernel, Asked - Needed, Edit))
    return;
  Edit.advise(
      fmt::format("ask only for the shared memory that the kernel reaches: {} bytes here, not {}",
                  Needed, Asked));
  Edit.relaunch({.SharedBytes = *Bytes});
}

void shrinkArray(const KernelCode &Kernel, const std::vector<MemoryAccess> &Accesses, Draft &Edit) {
  const VarDecl &Array = *Accesses.front().At.Root;
  const auto Written =
      Array.getTypeSourceInfo()->getTypeLoc().getAsAdjusted<ConstantArrayTypeLoc>();
  const std::optional<Dim3> Block = Kernel.fixedBlock();
  const bool IsMeasured = llvm::any_of(Kernel.all<UnaryExprOrTypeTraitExpr>(), [&](auto *Each) {
    return !Each->isArgumentType() && mentions(*Each->getArgumentExpr(), Array);
  });
  if (!Written || !Block || IsMeasured || Array.getParentFunctionOrMethod() != &Kernel.function())
    return;
  int64_t Needed = 0;
  for (Polynomial End : furthestEndsOf(Kernel, Accesses)) {
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      End = End.with(Symbol::of({Builtin::BlockDim, Axis}), (*Block)[Axis]);
    if (!End.constant())
      throw Refusal("how much it needs of " + Array.getNameAsString() +
                    " depends on its arguments");
    Needed = std::max(Needed, *End.constant());
  }
  const ASTContext &Context = Kernel.context();
  const int64_t Row = Context.getTypeSizeInChars(Written.getElementLoc().getType()).getQuantity();
  const int64_t Rows = llvm::divideCeil(Needed, Row);
  if (!promiseFor(Kernel, Context.getTypeSizeInChars(Array.getType()).getQuantity() - Rows * Row,
                  Edit))
    return;
  Edit.replace(*Written.getSizeExpr(), std::to_string(Rows));
  Edit.advise(fmt::format("declare {} with the {} elements that blocks of {} threads reach",
                          Array.getNameAsString(), Rows, toString(*Block)));
}

} // namespace

void shrinkShared(const KernelCode &Kernel, Offers &Out) {
  if (!Kernel.seen() ||
      occupancyOf(Kernel.seen()->Gpu, Kernel.seen()->Uses, Kernel.seen()->Launch).Cause !=
          Occupancy::Limit::SharedMemory)
    return;
  const Effects Done = effectsOf(Kernel, Kernel.body());
  // All extern arrays are the same memory, which has no name here.
  std::map<std::string, std::vector<MemoryAccess>> ByArray;
  for (const MemoryAccess &Each : Done.Accesses) {
    if (!Each.At.Root || !Done.Opaque.empty())
      throw Refusal("it has accesses that cannot be followed, which may reach shared memory");
    if (Each.At.In == MemorySpace::Shared)
      ByArray[Each.At.Root->hasExternalStorage() ? "" : Each.At.Name].push_back(Each);
  }
  for (const auto &[Name, Accesses] : ByArray)
    Out.add("array=" + Accesses.front().At.Name, [&](Draft &Edit) {
      Name.empty() ? shrinkDynamic(Kernel, Accesses, Edit) : shrinkArray(Kernel, Accesses, Edit);
    });
}

} // namespace gpuopt::transform
