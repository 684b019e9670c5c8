#include "engine/tune/Applying.h"

#include "engine/tune/Joining.h"
#include "support/Interrupt.h"
#include "support/Layers.h"
#include "support/Symbols.h"
#include "toolchain/Patch.h"
#include "toolchain/SourceWriter.h"

#include <fmt/core.h>

namespace gpuopt {
namespace {

/// Two runs of one program differ by about this much.
constexpr double Noise = 0.01;

/// The kernels that one edit changes.
using Group = std::vector<KernelReport *>;

std::string stemOf(const std::string &Name) { return Name.substr(0, Name.find('<')); }

/// An edit may change a template's arguments, so its instances are counted together.
double timeOfInstances(const Group &Kernels, const KernelTimes &Times) {
  double TotalUs = 0;
  for (const auto &[Name, OwnUs] : Times)
    if (std::ranges::count(Kernels, stemOf(Name),
                           [](auto *Each) { return stemOf(displayName(Each->Symbol)); }) > 0)
      TotalUs += OwnUs;
  return TotalUs;
}

/// Absent if the kernels cannot be told from others in both runs.
std::optional<double> gainOf(const Group &Kernels, const KernelTimes &Before,
                             const KernelTimes &After) {
  double BeforeUs = 0;
  double AfterUs = 0;
  for (const KernelReport *Each : Kernels) {
    const std::string Name = displayName(Each->Symbol);
    if (Before.contains(Name) && After.contains(Name)) {
      BeforeUs += Before.at(Name);
      AfterUs += After.at(Name);
    } else if (!layerOf(Each->Symbol)) { // A library's kernels are all instances of a few.
      BeforeUs = timeOfInstances(Kernels, Before);
      AfterUs = timeOfInstances(Kernels, After);
      break;
    }
  }
  return AfterUs > 0 ? std::optional(BeforeUs / AfterUs) : std::nullopt;
}

double totalOf(const KernelTimes &Times) {
  double TotalUs = 0;
  for (const auto &[Name, OwnUs] : Times)
    TotalUs += OwnUs;
  return TotalUs;
}

class Applier {
public:
  Applier(Analysis &Results, UserProgram &Program) : Results(Results), Program(Program) {
    std::map<std::string, size_t> ByEdit;
    for (KernelReport &Each : Results.Kernels)
      if (Each.Tuning) {
        const auto [Entry, IsNew] = ByEdit.try_emplace(Each.Tuning->Edit->Diff, Groups.size());
        (IsNew ? Groups.emplace_back() : Groups[Entry->second]).push_back(&Each);
      }
  }

  /// Puts the edits of Wanted, and no others, in the sources.
  void write(const std::vector<Group> &Wanted) {
    std::vector<ChangedFile> Undoing = Written;
    for (ChangedFile &Each : Undoing)
      std::swap(Each.Before, Each.After);
    writeChanges(Undoing);
    Written.clear();
    SourceEdit Whole;
    for (const Group &Each : Wanted)
      merge(Whole, *Each.front()->Tuning->Edit);
    std::vector<ChangedFile> Changes = changesOf(Whole);
    writeChanges(Changes);
    Written = std::move(Changes);
  }

  void verify() {
    const KernelTimes Before = Program.time();
    KernelTimes After;
    std::string Failure = tryOut(Groups, After);
    if (!Failure.empty()) {
      blame(Failure);
      if (Failure = tryOut(Groups, After); !Failure.empty())
        throw Error("the edits were taken back, since " + Failure);
    }
    while (withdrawSlower(Before, After))
      if (Failure = tryOut(Groups, After); !Failure.empty())
        throw Error("the edits were taken back, since " + Failure);
    for (const Group &Kernels : Groups)
      for (KernelReport *Each : Kernels)
        Each->Tuning->Achieved = gainOf({Each}, Before, After);
    std::vector<const KernelReport *> All;
    for (const KernelReport &Each : Results.Kernels)
      All.push_back(&Each);
    Results.Program->Tuning = tuningOfProgram(All, Results.Program->KernelUs);
    if (std::optional<SourceEdit> &Edit = Results.Program->Tuning->Edit)
      Edit->Diff = unifiedDiff(Written, folderFor(Written), 1);
    if (!Groups.empty())
      Results.Program->Tuning->Achieved = totalOf(Before) / totalOf(After);
  }

  std::vector<Group> Groups; ///< Those that have not been withdrawn.
  std::vector<ChangedFile> Written;

private:
  /// Returns what failed, or nothing.
  std::string tryOut(const std::vector<Group> &Wanted, KernelTimes &Times) {
    write(Wanted);
    std::string Failure = Program.rebuildAndTest();
    try {
      if (Failure.empty() && !Wanted.empty())
        Times = Program.time();
    } catch (const Error &Cause) {
      Failure = Cause.what();
    }
    if (wasInterrupted())
      throw Error("it was interrupted, and the edits were taken back. Build the program again.");
    return Failure;
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): callers pass the element that it erases.
  void withdraw(Group Kernels, const std::string &Why) {
    for (KernelReport *Each : Kernels)
      Each->Tuning->Withdrawn = Why;
    std::erase(Groups, Kernels);
  }

  /// Adds the edits one at a time, the hottest kernel's first.
  void blame(const std::string &FailureOfAll) {
    KernelTimes Unused;
    if (const std::string Failure = tryOut({}, Unused); !Failure.empty())
      throw Error("nothing was changed, since " + Failure + " even without the edits");
    std::vector<Group> Good;
    const std::vector<Group> All = Groups;
    for (const Group &Each : All) {
      Good.push_back(Each);
      const std::string Failure = Good == All ? FailureOfAll : tryOut(Good, Unused);
      if (Failure.empty())
        continue;
      Good.pop_back();
      withdraw(Each, "with it, " + Failure);
    }
  }

  bool withdrawSlower(const KernelTimes &Before, const KernelTimes &After) {
    const auto LossOf = [&](const Group &Each) {
      return 1 / gainOf(Each, Before, After).value_or(1);
    };
    const size_t Count = Groups.size();
    for (const Group &Each : std::vector(Groups))
      if (LossOf(Each) > 1)
        withdraw(Each, fmt::format("in the program it took {:.2f} times as long", LossOf(Each)));
    // An edit can also slow the kernels after it, by what it leaves in the caches.
    if (Count == Groups.size() && Count > 0 && totalOf(After) > (1 + Noise) * totalOf(Before))
      withdraw(
          std::ranges::max(Groups, {}, LossOf),
          fmt::format("the program took {:.2f} times as long", totalOf(After) / totalOf(Before)));
    return Groups.size() < Count;
  }

  Analysis &Results;
  UserProgram &Program;
};

} // namespace

std::vector<ChangedFile> applyTuning(Analysis &Results, UserProgram &Program) {
  const GracefulInterrupt TakesBack;
  Applier Sources(Results, Program);
  try {
    if (Program.canRebuild())
      Sources.verify();
    else
      Sources.write(Sources.Groups);
  } catch (const Error &) {
    Sources.write({});
    throw;
  }
  return Sources.Written;
}

} // namespace gpuopt
