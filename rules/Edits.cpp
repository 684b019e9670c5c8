#include "rules/Edits.h"

#include "rules/LaunchShapes.h"
#include "support/Symbols.h"
#include "toolchain/Patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gpuopt {
namespace {

/// What a kernel may declare without asking for dynamic shared memory.
constexpr uint64_t MostSharedBytes = 48 << 10;

/// Each `add` makes the change of one rewrite, and returns false if that is no local one.
class Editor {
public:
  explicit Editor(const EditedKernel &Kernel)
      : Kernel(Kernel), Known(Kernel.Known), View(Known, Dim3{1, 1, 1}) {}

  bool add(const auto & /*Restructuring*/) { return false; }

  bool add(const ComputeInFloat &Narrow) {
    for (const PromotedMath &Math : Known.Promotions)
      if (std::ranges::count(Narrow.Operations, Math.Operations.at(0)) > 0)
        take(select(FixIt::Narrow, [&](const FixIt &Each) { return Each.Where == Math.Where; }));
    addRisk("it changes the rounding");
    return true;
  }

  bool add(const UseFastMath &Fast) {
    // Roots come last, since a division may have taken its root with it.
    for (const bool Roots : {false, true})
      for (const ExactMath &Math : Known.Maths) {
        if ((Math.Name == "sqrtf") != Roots || std::ranges::count(Fast.Operations, Math.Id) == 0)
          continue;
        const std::string &Subject = Math.Name == "/" ? Math.FastName : Math.Name;
        for (const FixIt *Each : select(FixIt::Approximate, [&](const FixIt &One) {
               return One.Where == Math.Where && One.Subject == Subject;
             }))
          if (!Roots || !clashes(*Each))
            take({Each});
      }
    addRisk("it makes the results less exact");
    return true;
  }

  bool add(const AssumeDisjoint &Disjoint) {
    if (!Disjoint.Restrict)
      return false;
    for (const SiteId Id : Disjoint.Accesses) {
      const std::string &Name = bufferAt(Id).Name;
      const auto Input = std::ranges::find(Known.Source.Parameters, Name, &Parameter::Name);
      if (Input == Known.Source.Parameters.end())
        throw Error(Name + " is not a named parameter");
      take(ofKernel(FixIt::Restrict, Input->Index));
    }
    addRisk("it assumes that the pointers never alias");
    return true;
  }

  bool add(const Relayout &Layout) {
    const Buffer &Array = bufferAt(Layout.Access);
    if (Layout.How != Relayout::Change::Pad || Array.In != Space::Shared || !Array.RowBytes)
      return false;
    const FixIts Found = select(FixIt::Pad, [&](const FixIt &Each) {
      return Each.Subject == withoutFileSuffix(Array.Symbol);
    });
    if (Found[0]->RowBytes != Layout.RowBytes || Layout.UnitBytes % Found[0]->ElementBytes != 0)
      throw Error("the rows to pad are not the last dimension of " + Array.Name);
    uint64_t Bytes = Array.Bytes.value_or(0) / Layout.RowBytes * Layout.UnitBytes;
    for (const Buffer &Each : Known.Buffers)
      Bytes += Each.In == Space::Shared ? Each.Bytes.value_or(0) : 0;
    if (Bytes > MostSharedBytes)
      throw Error("the kernel would declare more than 48 KiB of shared memory");
    take(Found, std::to_string(Layout.UnitBytes / Found[0]->ElementBytes));
    return true;
  }

  bool add(const RehomeArrays &Rehome) {
    if (Rehome.How != RehomeArrays::Way::Unroll)
      return false;
    std::set<std::optional<unsigned>> Arrays;
    for (const SiteId Id : Rehome.Accesses)
      Arrays.insert(View.accessAt(Id)->Target);
    for (const Access &At : Known.Accesses)
      for (const unsigned Loop : View.loopsAround(At))
        if (Arrays.contains(At.Target) && dependsOn(Known, At.Address, Op::Recurrence, Loop))
          unroll(At, Loop);
    return true;
  }

  bool add(const BoundLaunch &Bounds) {
    const bool KeepsThreads = Known.MaxThreads == Bounds.MaxThreads;
    if (Bounds.MaxThreads == 0)
      return false;
    const std::string Blocks = Bounds.MinBlocks > 0 ? fmt::format(", {}", Bounds.MinBlocks) : "";
    if (KeepsThreads) {
      take(ofKernel(FixIt::BoundBlocks), Blocks);
      return true;
    }
    std::vector<Dim3> Shapes = Kernel.RecordedBlocks;
    for (const KernelSource *Each : instances())
      for (const LaunchSite &Site : Each->Launches)
        Shapes.push_back(Site.Block.value_or(Dim3{}));
    for (const Dim3 &Block : Shapes)
      if (volume(Block) > Bounds.MaxThreads)
        throw Error("the kernel is also launched with blocks of " + toString(Block));
    take(ofKernel(FixIt::Bound), std::to_string(Bounds.MaxThreads) + Blocks);
    addRisk(fmt::format("a launch with more than {} threads in a block fails", Bounds.MaxThreads));
    return true;
  }

  bool add(const SwapAxes &Swap) {
    const bool CutsGrid = Swap.Of == SwapAxes::Scope::Indices;
    const FixIts Found = ofKernel(CutsGrid ? FixIt::SwapIndices : FixIt::SwapThreads, Swap.Axis);
    take(Found);
    if (Kernel.Timed)
      Made.Launch = launchAfter(Swap, *Kernel.Timed);
    else if (!Found[0]->Risk.empty() && !Found[0]->Partial)
      throw Error("the kernel may depend on the shape of its blocks, and only a run can tell");
    if (CutsGrid && !everyLaunchKeepsItsThreads(Swap))
      addRisk("the new grid is rounded up to whole blocks, so other sizes may need bounds checks, "
              "and its y and z must stay below 65536");
    if (!CutsGrid && Swap.Axis == 2)
      addRisk("a block may have at most 64 threads along z");
    if (Known.UsesWarpPrimitives || Known.HidesAccesses ||
        std::ranges::count(Known.Accesses, AccessKind::Atomic, &Access::Kind) > 0)
      addRisk("it changes which threads share a warp, and the order of their updates");
    return true;
  }

  /// Absent if the source is as the fix wants it already.
  std::optional<SourceEdit> finish() {
    // The calls that two divisions in a row become open at one place.
    std::ranges::stable_sort(Made.Replacements, {}, [](const Replacement &Each) {
      return std::tie(Each.Start.File, Each.Offset, Each.Length);
    });
    std::vector<Replacement> Joined;
    for (const Replacement &Each : Made.Replacements) {
      Made.FileHashes[Each.Start.File] = Kernel.Unit.FileHashes.at(Each.Start.File);
      const bool Clashes = !Joined.empty() && clash(Joined.back(), Each);
      if (!Joined.empty() && Joined.back().Start == Each.Start && Each.Length == 0)
        Joined.back().Text += Each.Text;
      else if (Clashes)
        throw Error("two of its changes overlap");
      else if (Joined.empty() || Joined.back() != Each)
        Joined.push_back(Each);
    }
    Made.Replacements = std::move(Joined);
    Made.Source = Kernel.Unit.Source;
    return Made.Replacements.empty() ? std::nullopt : std::optional(std::move(Made));
  }

private:
  using FixIts = std::vector<const FixIt *>;

  FixIts select(FixIt::Purpose Kind, const std::function<bool(const FixIt &)> &Matches) const {
    FixIts Found;
    for (const FixIt &Each : Kernel.Unit.FixIts)
      if (Each.Kind == Kind && Matches(Each))
        Found.push_back(&Each);
    if (Found.empty())
      throw Error(Kernel.Unit.FixIts.empty()
                      ? "the program was built with an older gpuopt"
                      : "a part of it is not written out in the project's own code");
    return Found;
  }

  FixIts ofKernel(FixIt::Purpose Kind, unsigned Index = 0) const {
    const KernelSource &Source = Known.Source;
    return select(Kind, [&](const FixIt &Each) {
      return Each.Index == Index && Each.Where.File == Source.Where.File &&
             Each.Where.Line == Source.Where.Line &&
             Source.Name.find(Each.Subject) != std::string::npos;
    });
  }

  /// The kernel and the other instances of its template, which any edit changes too.
  std::vector<const KernelSource *> instances() const {
    std::vector<const KernelSource *> All;
    for (const KernelSource &Each : Kernel.Unit.Kernels)
      if (Each.Where == Known.Source.Where)
        All.push_back(&Each);
    return All;
  }

  const Buffer &bufferAt(SiteId Id) const {
    return Known.Buffers.at(View.accessAt(Id)->Target.value());
  }

  void addRisk(const std::string &Risk) { merge(Made, {.Risk = Risk}); }

  bool clashes(const FixIt &Change) const {
    return std::ranges::any_of(Change.Replacements, [&](const Replacement &New) {
      return std::ranges::any_of(Made.Replacements, [&](auto &Old) { return clash(Old, New); });
    });
  }

  void take(const FixIts &Changes, const std::optional<std::string> &Numbers = std::nullopt) {
    for (const FixIt *Each : Changes) {
      if (!Each->Obstacle.empty())
        throw Error(Each->Obstacle);
      merge(Made, {.Risk = Each->Risk, .Partial = Each->Partial});
      // A helper that is inlined twice has two sites for one place.
      if (!Taken.insert(Each->Replacements).second)
        continue;
      for (Replacement Part : Each->Replacements) {
        if (const size_t Mark = Part.Text.rfind("{}"); Numbers && Mark != std::string::npos)
          Part.Text.replace(Mark, 2, *Numbers);
        Made.Replacements.push_back(std::move(Part));
      }
    }
  }

  void unroll(const Access &At, unsigned Loop) {
    const auto IsBoundedBy = [&](Op Kind) {
      return !Known.Loops[Loop].Turns && std::ranges::any_of(At.Guards, [&](ExprId Guard) {
        return dependsOn(Known, Guard, Op::Recurrence, Loop) && dependsOn(Known, Guard, Kind);
      });
    };
    const Location &Test = Known.Loops[Loop].Where;
    if (IsBoundedBy(Op::Argument) || IsBoundedBy(Op::Opaque))
      throw Error(fmt::format("the loop on line {} needs a constant bound first", Test.Line));
    // The site is the loop's keyword or a part of its test.
    take({select(FixIt::Unroll, [&](const FixIt &Each) {
            return Each.Where.File == Test.File && Each.Where.Line == Test.Line &&
                   Each.Where.Column <= Test.Column;
          }).back()});
  }

  bool everyLaunchKeepsItsThreads(const SwapAxes &Swap) const {
    const auto Keeps = [&](const LaunchSite &Site) {
      if (!Site.Grid || !Site.Block)
        return false;
      const Dim3 Grid = launchAfter(Swap, {*Site.Grid, *Site.Block}).Grid;
      return volume(Grid) == volume(*Site.Grid) && Grid[Swap.Axis] <= UINT16_MAX;
    };
    return std::ranges::all_of(instances(), [&](const KernelSource *Each) {
      return std::ranges::all_of(Each->Launches, Keeps);
    });
  }

  const EditedKernel &Kernel;
  const Facts &Known;
  KernelView View;
  SourceEdit Made;
  std::set<std::vector<Replacement>> Taken;
};

} // namespace

std::optional<SourceEdit> editFor(const EditedKernel &Kernel, const Fix &Change) {
  Editor Draft(Kernel);
  for (const Rewrite &Each : Change.Rewrites)
    if (!std::visit([&](const auto &One) { return Draft.add(One); }, Each))
      return std::nullopt;
  std::optional<SourceEdit> Made = Draft.finish();
  if (Made)
    addDiff(*Made);
  return Made;
}

namespace {

class Annotator {
public:
  Annotator(const EditedKernel &Kernel, KernelReport &Report) : Kernel(Kernel), Report(Report) {}

  void annotate(Finding &Found, const std::vector<Fix> &Fixes) {
    for (const Fix &Change : Fixes) {
      const auto Other = std::ranges::find(Found.Alternatives, Change.Advice, &Alternative::Advice);
      if (Other != Found.Alternatives.end()) {
        if (Other->Gain)
          Other->Edit = attempt(Change, Found.Where);
      } else if (Change.Advice == Found.Advice) {
        if (Found.Gain || !Change.Doubtful)
          Found.Edit = attempt(Change, Found.Where);
      } else if (!Kernel.Timed && !Found.Edit && !Change.Doubtful && Found.Alternatives.empty()) {
        if (std::optional<SourceEdit> Edit = attempt(Change, Found.Where))
          Found.Alternatives.push_back({.Advice = Change.Advice, .Edit = std::move(Edit)});
      }
    }
  }

  std::optional<SourceEdit> attempt(const Fix &Change, const Location &Where) {
    try {
      return editFor(Kernel, Change);
    } catch (const std::exception &Cause) {
      const Note Why{NoEditCode, fmt::format("the fix for line {} has to be made by hand: {}",
                                             Where.Line, Cause.what())};
      if (std::ranges::count(Report.Notes, Why) == 0)
        Report.Notes.push_back(Why);
      return std::nullopt;
    }
  }

private:
  const EditedKernel &Kernel;
  KernelReport &Report;
};

} // namespace

void addEdits(const EditedKernel &Kernel, const std::vector<Diagnosis> &Diagnoses,
              KernelReport &Report) {
  Annotator Edits(Kernel, Report);
  for (const Diagnosis &Each : Diagnoses) {
    for (Finding &Found : Report.Findings)
      if (Found.Rule == Each.Found.Rule && Found.Where == Each.Found.Where &&
          Found.Message == Each.Found.Message)
        Edits.annotate(Found, Each.Fixes);
    for (const Fix &Change : Each.Fixes)
      if (Report.BestLaunch && Report.BestLaunch->Advice == Change.Advice)
        Report.BestLaunch->Edit = Edits.attempt(Change, Kernel.Known.Source.Where);
  }
}

} // namespace gpuopt
