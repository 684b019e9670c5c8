#include "clang_plugin/transforms/kit/launch/LaunchPlan.h"

#include "analyzers/Relaunch.h"

namespace gpuopt::transform {
namespace {

bool readsGrid(const LaunchTerm &Term) {
  return Term.Kind == LaunchTerm::Grid || llvm::any_of(Term.Operands, readsGrid);
}

bool isAdded(const ArgumentChange &Each, const std::vector<KernelArgument> &Arguments) {
  return std::ranges::count(Arguments, Each.Offset, &KernelArgument::Offset) == 0;
}

bool isShape(const VarDecl &Variable) { return Variable.getType()->isRecordType(); }

class Planner {
public:
  Planner(const std::vector<WrittenLaunch> &Launches, const LaunchChange &Change, Reach Back)
      : Launches(Launches), Host(Launches.front().Host), Change(Change), Back(Back) {
    for (const WrittenLaunch &Launch : Launches)
      for (const Setting &Each : settingsOf(Change, Launch.Arguments))
        Slots.push_back({&Launch, Each, Launch.valueOf(Each.Old), Launch.homeOf(Each.Old)});
  }

  LaunchPlan plan() {
    findPrivateVariables();
    for (Slot &Each : Slots) {
      descend(Each);
      if (!Each.Launch->formulaOf(Each.Asked.New).isSameAs(Each.Launch->valueOf(Each.Asked.Old)))
        Changing.insert(Each.At);
    }
    for (Slot &Each : Slots)
      decide(Each);
    // One edit may serve several slots, and must not have spoilt any.
    for (const Slot &Each : Slots)
      if (!afterEdit(Plan.Values.contains(Each.At) ? Plan.Values.at(Each.At) : Each.Written)
               .isSameAs(Each.Wanted))
        throw Refusal("its launches share a value, and would need different ones");
    for (const WrittenLaunch &Launch : Launches)
      addArguments(Launch);
    return std::move(Plan);
  }

private:
  struct Slot {
    const WrittenLaunch *Launch;
    Setting Asked;
    Formula Written; ///< At its home.
    Home At;
    const VarDecl *Owner = nullptr; ///< Null if its home is the launch.
    Formula Wanted;                 ///< In terms that the edit leaves alone.
  };

  void collectNames(const Formula &Whole, std::set<const Expr *> &Mentions,
                    std::set<const VarDecl *> &Variables, bool All) const {
    if (Whole.Variable) {
      Mentions.insert(&bare(*Whole.Node));
      Variables.insert(Whole.Variable);
    }
    if (Whole.Definition && (All || !Whole.Variable || Plan.Private.contains(Whole.Variable)))
      collectNames(*Whole.Definition, Mentions, Variables, All);
    for (const Formula &Part : llvm::concat<const Formula>(Whole.Operands, Whole.Padding))
      collectNames(Part, Mentions, Variables, All);
  }

  void findPrivateVariables() {
    std::set<const Expr *> Mentions;
    for (const Slot &Each : Slots)
      collectNames(Each.Written, Mentions, Plan.Private, true);
    std::erase_if(Plan.Private, [&](const VarDecl *Each) {
      return Host.hasHiddenMentions(*Each) || !isPure(*Each->getInit()) ||
             Each->getLocation().isMacroID() ||
             (isShape(*Each) && partsOfShape(*Each->getInit()).empty());
    });
    for (size_t Dropped = 1; Dropped > 0;) {
      std::set<const VarDecl *> Reached;
      Mentions.clear();
      for (const Slot &Each : Slots)
        collectNames(Each.Written, Mentions, Reached, false);
      Dropped = std::erase_if(Plan.Private, [&](const VarDecl *Each) {
        return !llvm::all_of(Host.mentionsOf(*Each),
                             [&](const Expr *Mention) { return Mentions.contains(Mention); });
      });
    }
  }

  void descend(Slot &Each) const {
    while (Back != Reach::Launch && Each.Written.Kind == Formula::Leaf &&
           Plan.Private.contains(Each.Written.Variable) &&
           (Back == Reach::Numbers || isShape(*Each.Written.Variable))) {
      Each.Owner = Each.Written.Variable;
      Each.At = Each.Written.Defined;
      Each.Written = Formula(*Each.Written.Definition);
    }
  }

  bool isAffected(const Formula &Leaf) const {
    return Changing.contains(Leaf.Defined) ||
           (Leaf.Definition &&
            Leaf.Definition->hasLeaf([&](const Formula &Inner) { return isAffected(Inner); }));
  }

  /// The old value of Whole, without the names whose meaning the edit changes. An axis that is not
  /// written is one.
  Formula beforeEdit(const Formula &Whole) const {
    return Whole.with([&](const Formula &Leaf) {
      const bool IsUnwritten =
          Leaf.Definition && Leaf.Definition->is(1) && Leaf.Variable && isShape(*Leaf.Variable);
      return isAffected(Leaf) || IsUnwritten ? std::optional(beforeEdit(*Leaf.Definition))
                                             : std::nullopt;
    });
  }

  /// What the text of Whole will mean, in the same terms.
  Formula afterEdit(const Formula &Whole) const {
    return beforeEdit(Whole.with([&](const Formula &Leaf) -> std::optional<Formula> {
      if (Plan.Values.contains(Leaf.Defined))
        return afterEdit(Plan.Values.at(Leaf.Defined));
      return isAffected(Leaf) ? std::optional(afterEdit(*Leaf.Definition)) : std::nullopt;
    }));
  }

  bool isWritable(const Formula &Leaf, const WrittenLaunch &Launch, const Expr &Place,
                  bool IsAtLaunch) const {
    const auto Spelling = Launch.spellingOf(Launch.Call.getConfig()->getArg(0)->getSourceRange());
    const bool IsInMacro = IsAtLaunch && Spelling && Spelling->second;
    return !Leaf.Text.empty() && Leaf.IsInMacro == IsInMacro &&
           (Leaf.Node ? Host.holdsAt(*Leaf.Node, Place) : IsAtLaunch);
  }

  /// Whole, in words that mean the same at Place. Absent if there are none.
  std::optional<Formula> movedTo(const Formula &Whole, const WrittenLaunch &Launch,
                                 const Expr &Place, bool IsAtLaunch) const {
    bool Fails = false;
    const Formula Moved = Whole.with([&](const Formula &Leaf) -> std::optional<Formula> {
      if (isWritable(Leaf, Launch, Place, IsAtLaunch))
        return std::nullopt;
      const std::optional<Formula> Inner =
          Leaf.Variable ? movedTo(beforeEdit(*Leaf.Definition), Launch, Place, IsAtLaunch)
                        : std::nullopt;
      Fails |= !Inner;
      return Inner;
    });
    return Fails ? std::nullopt : std::optional(Moved);
  }

  /// A new grid that is given by arguments or numbers reads best as the old one with a new divisor.
  std::vector<Formula> waysToWrite(const Slot &Each) const {
    if (Each.Asked.New == Each.Asked.Old)
      return {beforeEdit(Each.Written)};
    const WrittenLaunch &Launch = *Each.Launch;
    const Formula Plain = beforeEdit(Launch.formulaOf(Each.Asked.New));
    std::vector<Formula> Ways;
    if (Each.Asked.Old.Kind == LaunchTerm::Grid && !readsGrid(Each.Asked.New)) {
      const unsigned Own = Each.Asked.Old.Value;
      for (unsigned Turn = 0; Turn < 3; ++Turn) {
        Formula Old = Launch.valueOf(term::grid((Own + Turn) % 3));
        while (Old.Kind == Formula::Leaf && Old.Variable)
          Old = Formula(*Old.Definition);
        if (Old.Kind != Formula::DivideUp)
          continue;
        const Formula Recut = beforeEdit(Old.over(Launch.formulaOf(Change.Block[Own])));
        if (Recut.expanded().isSameAs(Plain.expanded()))
          Ways.push_back(Recut);
      }
    }
    Ways.push_back(Plain);
    return Ways;
  }

  /// If the grid was divided by the block's name, it still is.
  Formula withBlockNamed(const Formula &Whole, const Slot &Each) const {
    if (Whole.Kind != Formula::DivideUp || Each.Written.Kind != Formula::DivideUp)
      return Whole;
    const Formula &Name = Each.Written.Operands[1];
    const Formula Size = afterEdit(Name);
    const Formula &Divisor = Whole.Operands[1];
    if (Name.Kind != Formula::Leaf || Size.Kind != Formula::Number ||
        Divisor.Kind != Formula::Number || Size.Value <= 0 || Divisor.Value % Size.Value != 0)
      return Whole;
    return Whole.over(
        Formula::of(Formula::Multiply, Name, Formula::number(Divisor.Value / Size.Value)));
  }

  void decide(Slot &Each) {
    const Formula Current =
        afterEdit(Plan.Values.contains(Each.At) ? Plan.Values.at(Each.At) : Each.Written);
    for (const Formula &Way : waysToWrite(Each)) {
      Each.Wanted = Way;
      if (Current.isSameAs(Way))
        return;
      const std::optional<Formula> Moved = movedTo(Way, *Each.Launch, *Each.At.Whole, !Each.Owner);
      if (!Moved)
        continue;
      const bool OnlyRestores = !Changing.contains(Each.At) && Back == Reach::Numbers;
      const bool LosesConstness =
          Each.Owner && Each.Owner->isConstexpr() &&
          Moved->hasLeaf([](const Formula &Leaf) { return !Leaf.Constant; });
      if (OnlyRestores || LosesConstness)
        break;
      Each.Wanted = beforeEdit(*Moved);
      if (!Current.isSameAs(Each.Wanted))
        Plan.Values[Each.At] = withBlockNamed(*Moved, Each);
      return;
    }
    throw Refusal("the new launch cannot be written in the words of the old one");
  }

  void addArguments(const WrittenLaunch &Launch) {
    std::vector<Formula> &Added = Plan.AddedArguments.emplace_back();
    for (const ArgumentChange &Each : addedBy(Change, Launch.Arguments)) {
      const Formula Value = Launch.formulaOf(Each.Value);
      // The name of the old grid is better than its formula written out a second time.
      const bool Repeats = Value.hasLeaf([&](const Formula &Leaf) {
        return isAffected(Leaf) && !beforeEdit(Leaf).Operands.empty();
      });
      const std::optional<Formula> Moved =
          movedTo(beforeEdit(Value), Launch, *Launch.Call.getConfig(), true);
      if (Repeats || !Moved)
        throw Refusal("its launch has no words for the new argument " + Each.Name);
      Added.push_back(*Moved);
    }
  }

  const std::vector<WrittenLaunch> &Launches;
  const HostCode &Host;
  const LaunchChange &Change;
  Reach Back;
  std::vector<Slot> Slots;
  std::set<Home> Changing;
  LaunchPlan Plan;
};

} // namespace

std::vector<Setting> settingsOf(const LaunchChange &Change,
                                const std::vector<KernelArgument> &Arguments) {
  std::vector<Setting> All;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    All.push_back({term::block(Axis), Change.Block[Axis]});
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    All.push_back({term::grid(Axis), Change.Grid[Axis]});
  All.push_back({term::sharedBytes(), Change.SharedBytes});
  for (const ArgumentChange &Each : Change.Arguments)
    if (!isAdded(Each, Arguments))
      All.push_back({term::argument(Each.Offset, Each.Bytes), Each.Value});
  return All;
}

std::vector<ArgumentChange> addedBy(const LaunchChange &Change,
                                    const std::vector<KernelArgument> &Arguments) {
  std::vector<ArgumentChange> Added;
  llvm::copy_if(Change.Arguments, std::back_inserter(Added),
                [&](const ArgumentChange &Each) { return isAdded(Each, Arguments); });
  return Added;
}

LaunchPlan planLaunches(const std::vector<WrittenLaunch> &Launches, const LaunchChange &Change,
                        Reach Back) {
  return Planner(Launches, Change, Back).plan();
}

} // namespace gpuopt::transform
