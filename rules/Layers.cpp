#include "rules/Layers.h"

#include "support/Layers.h"
#include "support/Symbols.h"

#include <algorithm>

namespace gpuopt {
namespace {

/// For a fault whose usual remedy is in the launch, or in how threads work together.
struct Remedy {
  std::vector<Fault> Faults;
  std::array<const char *, 3> ByLayer; ///< Null if the layer gives its user no say in that.
};

const Remedy *remedyFor(std::optional<Fault> Cause) {
  using enum Fault;
  static const std::vector<Remedy> Table{
      {{OwnChunk, Interleaved},
       {"let the index that the policy runs over be the View's contiguous one: the first under "
        "Kokkos::LayoutLeft, the default on a GPU. Or give each row to a team, with a TeamPolicy "
        "and a TeamThreadRange along the row",
        "let the index that forall runs over have stride one, with RAJA::make_permuted_layout. Or "
        "map the inner loop to threads, with RAJA::launch and RAJA::cuda_thread_x_loop",
        "store the data so that neighbouring indices use neighbouring elements: transposed, or as "
        "one vector for each member behind a zip_iterator. Rows can be summed by "
        "thrust::reduce_by_key"}},
      {{WrongAxis, ThinBlock},
       {"let the policy's order match the View's layout: Kokkos::Iterate::Left with LayoutLeft, "
        "and a tile that is long in that index",
        "map the loop whose index has stride one to RAJA::cuda_thread_x", nullptr}},
      {{HotAtomic},
       {"sum with Kokkos::parallel_reduce or, into several places, with a ScatterView",
        "sum with RAJA::ReduceSum or, into several places, with RAJA::MultiReduceSum",
        "sum with thrust::transform_reduce or, into several places, with thrust::reduce_by_key"}},
      {{FewBlocks, FewThreads},
       {"give Kokkos more to run at once: take the inner loop into an MDRangePolicy, or share it "
        "among a team with a TeamThreadRange",
        "give RAJA more to run at once: map the inner loop to threads too, with RAJA::launch",
        "give Thrust more to run at once: one call of the functor for each element, not each row"}},
      {{LowOccupancy, Spill},
       {"try Kokkos::LaunchBounds in the policy, or another team or tile size",
        "try another block size, or RAJA::cuda_exec_explicit with a number of blocks", nullptr}},
      {{UnsharedReuse},
       {"load what a team shares into its scratch memory, with set_scratch_size on a TeamPolicy",
        "load what a team shares into a RAJA_TEAM_SHARED array, under RAJA::launch", nullptr}},
      {{UntriedLaunch, LittleWork, NarrowAccess, Synchronising}, {}}};
  const auto Found = std::ranges::find_if(
      Table, [&](const Remedy &Each) { return std::ranges::count(Each.Faults, Cause) > 0; });
  return Found == Table.end() ? nullptr : &*Found;
}

bool isAboutTheLaunch(std::optional<Fault> Cause) {
  return Cause == Fault::FewBlocks || Cause == Fault::FewThreads || Cause == Fault::LowOccupancy ||
         Cause == Fault::Spill;
}

bool rearrangesBuffer(const Fix &Change) {
  return std::ranges::any_of(Change.Rewrites, [](const Rewrite &Each) {
    return std::holds_alternative<Relayout>(Each) && std::get<Relayout>(Each).Address;
  });
}

/// Returns whether the user can do something about it.
bool reword(Diagnosis &One, Layer Library, const Location &Body) {
  // What the library's own code does has the body's line, and no column.
  std::erase(One.Found.Related, Body);
  if (One.Found.Where == Body && !isAboutTheLaunch(One.Cause))
    return false;
  const Remedy *Own = remedyFor(One.Cause);
  if (!Own)
    return true;
  const char *Advice = Own->ByLayer.at(static_cast<size_t>(Library));
  if (!Advice)
    return false;
  One.Found.Advice = Advice;
  std::erase_if(One.Fixes, std::not_fn(rearrangesBuffer));
  // Only the layout is timed, so the advice beside that gain ends with its first sentence.
  for (Fix &Each : One.Fixes)
    Each.Advice = One.Found.Advice.substr(0, One.Found.Advice.find(". "));
  return true;
}

} // namespace

bool hasLanesAlongY(const Facts &Known, const Dim3 &Block) {
  return Block[0] == 1 && Block[1] > 1 && layerOf(Known.Source.Symbol);
}

Facts withLanesAlongX(Facts Known, const Dim3 &Block) {
  for (Expr &Node : Known.Exprs)
    if ((Node.Kind == Op::ThreadIdx || Node.Kind == Op::BlockDim) && Node.Value < 2)
      Node.Value = 1 - Node.Value;
  Known.Source.Blocks = {{Block[1], Block[0], Block[2]}};
  return Known;
}

Evidence withLanesAlongX(Evidence Measured) {
  std::swap(Measured.Input.Launch.Block[0], Measured.Input.Launch.Block[1]);
  return Measured;
}

std::vector<Dim3> blocksOfLayer(const Facts &Known) {
  if (layerOf(Known.Source.Symbol) != Layer::Kokkos ||
      displayName(Known.Source.Symbol).find("MDRangePolicy") != std::string::npos)
    return {};
  // A ThreadVectorRange runs along x, and is written for a vector as long as a warp.
  const bool HasVectors = std::ranges::any_of(Known.Accesses, [&](const Access &At) {
    return At.Where != Known.Source.Where && dependsOn(Known, At.Address, Op::ThreadIdx, 0);
  });
  return {HasVectors ? Dim3{WarpSize, 4, 1} : Dim3{1, 128, 1}};
}

void fitToLayer(const Facts &Known, std::vector<Diagnosis> &All) {
  if (const std::optional<Layer> Library = layerOf(Known.Source.Symbol))
    std::erase_if(All, [&](Diagnosis &One) { return !reword(One, *Library, Known.Source.Where); });
}

} // namespace gpuopt
