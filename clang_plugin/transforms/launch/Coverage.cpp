#include "clang_plugin/transforms/launch/Coverage.h"

#include "clang_plugin/frontend/SourceFacts.h"
#include "clang_plugin/transforms/kit/launch/WrittenLaunch.h"

namespace gpuopt::transform {
namespace {

/// The limit on the grid's index that Negative < 0 sets, if it sets one.
std::optional<Polynomial> limitFrom(const KernelCode &Kernel, const Polynomial &Negative,
                                    unsigned Axis) {
  if (Polynomial Limit = gridIndex(Axis) - Negative; termOf(Kernel, Limit))
    return Limit;
  // As for the row of a warp: index / 32 < rows.
  for (const auto &[Factors, Coefficient] : Negative.terms()) {
    const Expr *Node = Factors.size() == 1 && Coefficient == 1 ? Factors[0].Node : nullptr;
    const auto *Both = Node ? dyn_cast<BinaryOperator>(Node) : nullptr;
    if (!Both || (Both->getOpcode() != BO_Div && Both->getOpcode() != BO_Shr) ||
        polynomialOf(Kernel, *Both->getLHS()) != gridIndex(Axis))
      continue;
    const int64_t Right = polynomialOf(Kernel, *Both->getRHS()).constant().value_or(0);
    Polynomial Limit = (Polynomial(Factors[0]) - Negative) *
                       (Both->getOpcode() == BO_Div ? Right : int64_t{1} << (Right & 31));
    if (Right > 0 && termOf(Kernel, Limit))
      return Limit;
  }
  return std::nullopt;
}

/// The largest value of Bound, if the source fixes it at every launch.
std::optional<int64_t> largestValueOf(const KernelCode &Kernel, const Polynomial &Bound) {
  std::optional<int64_t> Largest;
  for (const LaunchSite &Site : Kernel.launches()) {
    Polynomial Value = Bound;
    for (const auto &[Factors, Coefficient] : Bound.terms())
      for (const Symbol &Each : Factors)
        if (const KernelArgument *Given = argumentFor(Kernel, Each);
            Given && Site.Values.contains(Given->Name))
          Value = Value.with(Each, static_cast<int64_t>(Site.Values.at(Given->Name)));
    if (!Value.constant())
      return std::nullopt;
    Largest = std::max(Largest, Value.constant());
  }
  return Largest;
}

/// What the launch's grid is sized for along Axis, if it is a rounded-up quotient by its block.
std::optional<Formula> extentOf(const WrittenLaunch &Launch, unsigned Axis) {
  Formula Blocks = Launch.valueOf(term::grid(Axis));
  while (Blocks.Kind == Formula::Leaf && Blocks.Definition)
    Blocks = Formula(*Blocks.Definition);
  const Formula Size = Launch.valueOf(term::block(Axis)).expanded();
  if (Blocks.Kind == Formula::DivideUp && Blocks.Operands[1].expanded().isSameAs(Size))
    return Blocks.Operands[0];
  return std::nullopt;
}

/// True if a macro or a named constant has a part in it, whose value an edit must not write out.
bool hasNamedConstant(const Formula &Whole) {
  return Whole.hasLeaf([](const Formula &Leaf) {
    return Leaf.Constant ||
           (Leaf.Definition && (!Leaf.Variable || hasNamedConstant(*Leaf.Definition)));
  });
}

} // namespace

OwnLaunches::OwnLaunches(const KernelCode &Kernel) {
  const Survey &Code = Kernel.survey();
  std::vector<const FunctionDecl *> Instances;
  llvm::copy_if(Code.Kernels, std::back_inserter(Instances), [&](const FunctionDecl *Each) {
    return &patternOf(*Each) == &patternOf(Kernel.function());
  });
  Functions = launchersOf(Code, Instances);
  std::set<std::string> Files;
  for (const LaunchingFunction &Each : Functions)
    Files.insert(locate(Code.sources(), Each.Launches.front()->getBeginLoc()).File);
  AreAll = Kernel.unseenLaunch().empty() &&
           llvm::all_of(Kernel.launches(),
                        [&](const LaunchSite &Site) { return Files.contains(Site.Where.File); });
}

const KernelArgument *argumentFor(const KernelCode &Kernel, const Symbol &Factor) {
  if (Factor.IsLoaded || Factor.Register ||
      (Factor.Variable && (!llvm::is_contained(Kernel.function().parameters(), Factor.Variable) ||
                           Kernel.isChanged(*Factor.Variable))))
    return nullptr;
  const auto *Member = dyn_cast_or_null<MemberExpr>(Factor.Node);
  if (!Factor.Variable && !Member)
    return nullptr;
  // The symbol of a struct's member starts with its path, also where a method reads it.
  const StringRef Name =
      Factor.Variable ? Factor.Variable->getName() : StringRef(Factor.Name).split('(').first;
  const auto Found = std::ranges::find(Kernel.arguments(), Name, &KernelArgument::Name);
  return Found != Kernel.arguments().end() && Found->Kind == KernelArgument::Integer &&
                 Found->Bytes >= sizeof(int)
             ? &*Found
             : nullptr;
}

std::optional<LaunchTerm> termOf(const KernelCode &Kernel, const Polynomial &Value) {
  std::vector<LaunchTerm> Added, Subtracted;
  for (const auto &[Factors, Coefficient] : llvm::reverse(Value.terms())) {
    LaunchTerm Product = term::number(std::abs(Coefficient));
    for (const Symbol &Each : Factors) {
      const KernelArgument *Given = argumentFor(Kernel, Each);
      if (!Given && (!Each.Register || Each.Register->Kind < Builtin::BlockDim))
        return std::nullopt;
      Product = term::times(Product, Given ? term::argument(Given->Offset, Given->Bytes)
                                     : Each.Register->Kind == Builtin::BlockDim
                                         ? term::block(Each.Register->Axis)
                                         : term::grid(Each.Register->Axis));
    }
    (Coefficient > 0 ? Added : Subtracted).push_back(Product);
  }
  LaunchTerm Sum = Added.empty() ? term::number(0) : Added.front();
  for (const LaunchTerm &Each : llvm::drop_begin(Added, !Added.empty()))
    Sum = term::binary(LaunchTerm::Add, Sum, Each);
  for (const LaunchTerm &Each : Subtracted)
    Sum = term::binary(LaunchTerm::Subtract, Sum, Each);
  return Sum;
}

std::optional<int64_t> observedValueOf(const KernelCode &Kernel, const LaunchTerm &Term) {
  if (!Kernel.seen())
    return std::nullopt;
  try {
    return evaluate(Term, {Kernel.seen()->Launch, Kernel.seen()->Arguments});
  } catch (const Error &) {
    return std::nullopt; // The launch was recorded without its arguments.
  }
}

std::optional<Polynomial> guardAlong(const ThreadUse &Threads, unsigned Axis) {
  const KernelCode &Kernel = Threads.Kernel;
  llvm::SetVector<const Stmt *> Work(Threads.Done.Opaque.begin(), Threads.Done.Opaque.end());
  for (const MemoryAccess &Each : Threads.Done.Accesses) {
    const Stmt *Written = Each.Via ? Each.Via : Each.Node;
    const bool IsCommonLoad =
        !Each.writes() && !Each.Via && !Threads.Flow.of(*Written).has({Builtin::ThreadIdx, Axis});
    if (Each.At.In != MemorySpace::Local && !IsCommonLoad)
      Work.insert(Written);
  }
  // For each piece of work, the limits that hold there.
  std::vector<std::vector<Polynomial>> Limits;
  for (const Stmt *Each : Work) {
    std::vector<Polynomial> &Own = Limits.emplace_back();
    for (const Polynomial &Negative : negativesAt(Kernel, *Each))
      if (const std::optional<Polynomial> Limit = limitFrom(Kernel, Negative, Axis))
        Own.push_back(*Limit);
  }
  for (const std::vector<Polynomial> &Candidates : Limits)
    for (const Polynomial &Bound : Candidates) {
      const auto IsWithin = [&](const Polynomial &Limit) {
        return (Bound - Limit).constant().value_or(-1) >= 0;
      };
      if (llvm::all_of(Limits, [&](const auto &Own) { return llvm::any_of(Own, IsWithin); }))
        return Bound;
    }
  return std::nullopt;
}

Covering coveringOf(const KernelCode &Kernel, const Polynomial &Bound, unsigned Axis) {
  const std::optional<LaunchTerm> Needed = termOf(Kernel, Bound);
  if (!Needed)
    return {};
  const std::optional<int64_t> Largest = largestValueOf(Kernel, Bound);
  const OwnLaunches Own(Kernel);
  std::vector<std::optional<LaunchTerm>> Extents;
  bool IsWritten = Own.AreAll;
  for (const LaunchingFunction &Where : Own.Functions)
    for (const CUDAKernelCallExpr *Call : Where.Launches) {
      const WrittenLaunch Launch(Where.Host, *Call, Kernel.arguments());
      const std::optional<Formula> Extent = extentOf(Launch, Axis);
      const Polynomial Reach =
          Extent.value_or(Launch.formulaOf(threadsAlong(Axis))).expanded().polynomial();
      const int64_t Spare =
          (Reach - Launch.formulaOf(*Needed).expanded().polynomial()).constant().value_or(-1);
      const bool IsEnough = Largest && Reach.constant() >= Largest;
      IsWritten &= Spare >= 0 || IsEnough;
      // An argument that is the whole extent is written as the launch passes it.
      const bool IsArgument = Spare == 0 && Needed->Kind == LaunchTerm::Argument;
      Extents.push_back(!Extent || (!IsArgument && hasNamedConstant(*Extent)) ? std::nullopt
                        : Spare >= 0 ? termOf(Kernel, Bound + Spare)
                                     : termOf(Kernel, Reach));
    }
  const auto IsFixedAbove = [&](const LaunchSite &Site) {
    return Site.Grid && Site.Block && int64_t{(*Site.Grid)[Axis]} * (*Site.Block)[Axis] >= Largest;
  };
  const std::optional<int64_t> Seen = observedValueOf(Kernel, *Needed);
  return {.IsProved = IsWritten || (Largest && llvm::all_of(Kernel.launches(), IsFixedAbove)),
          .WasSeen = Seen && Seen <= observedValueOf(Kernel, threadsAlong(Axis)),
          .Extent = IsWritten && !Extents.empty() && llvm::all_equal(Extents) ? Extents.front()
                                                                              : std::nullopt};
}

std::string coveringAssumed(unsigned Axis) {
  return fmt::format("every launch has enough threads along {} to reach the kernel's bounds check",
                     "xyz"[Axis]);
}

std::optional<LaunchTerm> blocksToCover(const ThreadUse &Threads, unsigned Axis, unsigned Size,
                                        Draft &Edit) {
  LaunchTerm Plain = term::divideUp(threadsAlong(Axis), term::number(Size));
  // A kernel that reads the grid's width needs it to stay exactly as it is.
  const std::optional<Polynomial> Bound =
      Threads.Axes[Axis].ReadsGridDim ? std::nullopt : guardAlong(Threads, Axis);
  const Covering Old = Bound ? coveringOf(Threads.Kernel, *Bound, Axis) : Covering{};
  if (Old.Extent)
    return term::divideUp(*Old.Extent, term::number(Size));
  if (Old.IsProved || alwaysDivides(Threads.Kernel, Axis, Size))
    return Plain;
  if (!Old.WasSeen)
    return std::nullopt;
  Edit.assume(coveringAssumed(Axis));
  return Plain;
}

bool alwaysDivides(const KernelCode &Kernel, unsigned Axis, unsigned Size) {
  return Size == 1 || llvm::all_of(Kernel.launches(), [&](const LaunchSite &Site) {
           return Site.Block &&
                  uint64_t{(*Site.Block)[Axis]} * (Site.Grid ? (*Site.Grid)[Axis] : 1) % Size == 0;
         });
}

LaunchTerm threadsAlong(unsigned Axis) { return term::times(term::grid(Axis), term::block(Axis)); }

} // namespace gpuopt::transform
