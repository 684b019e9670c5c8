/// Launches more blocks of a kernel whose blocks draw their work from a counter.
#include "analyzers/Occupancy.h"
#include "clang_plugin/transforms/kit/Launches.h"
#include "clang_plugin/transforms/launch/Residency.h"
#include "clang_plugin/transforms/launch/ThreadUse.h"
#include "clang_plugin/transforms/reductions/Atomics.h"
#include "clang_plugin/transforms/reductions/BlockFrame.h"

namespace gpuopt::transform {
namespace {

/// True for `ticket = atomicAdd(counter, step)`, where every thread has the same counter and step.
bool drawsTicket(const ThreadUse &Threads, const CallExpr &Call) {
  const KernelCode &Kernel = Threads.Kernel;
  return calleeName(Call) == "atomicAdd" && Call.getType()->isIntegerType() &&
         !isWholeStatement(Kernel, Call) &&
         constantOf(*Call.getArg(1), Kernel.context()).value_or(0) > 0 &&
         targetOf(Kernel, *Call.getArg(0)).In == MemorySpace::Global &&
         Threads.Flow.of(*Call.getArg(0)).isUniformInLaunch() &&
         BlockFrame::holdsAtEnd(Kernel, *Call.getArg(0), false);
}

/// The condition of the `if` that lets one thread of a block draw, or nothing if all draw.
std::string drawerOf(const KernelCode &Kernel, const CallExpr &Call) {
  if (!isForOneThread(Kernel, {&Call, FoldKind::Sum}))
    return "";
  for (const Stmt *Outer = &Call; Outer; Outer = Kernel.parentOf(*Outer))
    if (const auto *If = dyn_cast<IfStmt>(Outer);
        If && letsOneThreadIn(Kernel, *If->getCond()) &&
        BlockFrame::holdsAtEnd(Kernel, *If->getCond(), false))
      return textOf(Kernel.survey(), *If->getCond());
  throw Refusal(fmt::format("it is not clear which thread draws at line {}", Kernel.lineOf(Call)));
}

void addWorkers(const ThreadUse &Threads, const CallExpr &Draw, uint64_t Blocks, Draft &Edit) {
  const KernelCode &Kernel = Threads.Kernel;
  if (!Threads.Done.Returns.empty())
    throw Refusal("it returns early, so that an added block could not hand its last ticket back");
  LaunchChange Change;
  Change.Grid[0] = term::binary(LaunchTerm::Max, term::grid(0), term::number(Blocks));
  const std::string Asked = newParameter(Kernel, Edit, Change, "blocks asked for", term::grid(0));
  Edit.relaunch(std::move(Change));
  const std::string Drawer = drawerOf(Kernel, Draw);
  const Survey &Code = Kernel.survey();
  Edit.addAfter(Kernel, *Kernel.body().body_back(),
                fmt::format("// Further blocks fill the card. They hand back the ticket that found "
                            "no work,\n// so that the counter ends as it would without them.\n"
                            "if (blockIdx.x >= unsigned({}){})\natomicSub({}, {});",
                            Asked, Drawer.empty() ? "" : " && (" + Drawer + ")",
                            textOf(Code, *Draw.getArg(0)), textOf(Code, *Draw.getArg(1))));
  Edit.assume("the kernel is written for any number of blocks");
  Edit.loosen(Threads.mayReorderSums() ? FixClass::Rounding : FixClass::Exact);
}

} // namespace

void moreWorkers(const KernelCode &Kernel, Offers &Out) {
  const Observed *Seen = Kernel.seen();
  if (!Seen || isAtTheRoof(Kernel) || volume(Seen->Launch.Grid) != Seen->Launch.Grid[0])
    return;
  const ThreadUse Threads(Kernel);
  if (llvm::any_of(Threads.Axes,
                   [](const AxisUse &Along) { return Along.ReadsBlock || Along.ReadsGridDim; }))
    return;
  const std::vector<const CallExpr *> Calls = allIn<CallExpr>(Kernel.body());
  const auto Draw = llvm::find_if(Calls, [&](const CallExpr *Each) {
    return !Kernel.loopsAround(*Each).empty() && drawsTicket(Threads, *Each) &&
           Kernel.context().getTypeSize(Each->getType()) == 32;
  });
  if (Draw == Calls.end())
    return;
  const uint64_t Room =
      uint64_t{occupancyOf(Seen->Gpu, Seen->Uses, Seen->Launch).Blocks} * Seen->Gpu.Multiprocessors;
  for (const uint64_t Blocks : {Room / 4, Room, Room / 16})
    if (Blocks >= 2 * Seen->Launch.Grid[0])
      Out.add(fmt::format("grid={}", Blocks), [&](Draft &Edit) {
        addWorkers(Threads, **Draw, Blocks, Edit);
        LaunchShape Shape = Seen->Launch;
        Shape.Grid[0] = Blocks;
        Edit.advise(
            fmt::format("launch {} blocks instead of {}: they draw their work from a counter",
                        Blocks, Seen->Launch.Grid[0]));
        Edit.promise(gainFromResidency(*Seen, Shape));
      });
}

} // namespace gpuopt::transform
