#include "clang_plugin/transforms/tiling/Coordinates.h"

#include "clang_plugin/transforms/launch/Coverage.h"

namespace gpuopt::transform::tiling {
namespace {

Polynomial builtin(Builtin::Form Kind, unsigned Axis) {
  return Polynomial(Symbol::of({Kind, Axis}));
}

/// A value that numbers all threads of the launch along one axis.
struct GlobalIndex {
  unsigned GridAxis, ThreadAxis;
  Symbol Walk;
  LaunchTerm Width; ///< Of a block.
};

/// How many values `threadIdx.x / n` or `threadIdx.x % n` takes in a block of so many Threads.
std::optional<int64_t> rangeOfDigit(const KernelCode &Kernel, const Symbol &Digit,
                                    int64_t Threads) {
  const auto *Both = dyn_cast_or_null<BinaryOperator>(Digit.Node);
  if (!Both || (Both->getOpcode() != BO_Div && Both->getOpcode() != BO_Rem) ||
      polynomialOf(Kernel, *Both->getLHS()) != builtin(Builtin::ThreadIdx, 0))
    return std::nullopt;
  const int64_t Base = constantOf(*Both->getRHS(), Kernel.context()).value_or(0);
  if (Base <= 0 || Threads % Base != 0)
    return std::nullopt;
  return Both->getOpcode() == BO_Rem ? Base : Threads / Base;
}

std::optional<GlobalIndex> globalIndexOf(const KernelCode &Kernel, const Polynomial &Value) {
  const std::optional<Dim3> Block = Kernel.fixedBlock();
  for (unsigned Axis = 0; Axis < 3 && Value.terms().size() == 2; ++Axis) {
    const Symbol Outer = Symbol::of({Builtin::BlockIdx, Axis});
    const std::optional<Polynomial> Width = Value.strideOf(Outer);
    const Polynomial Rest = Value.with(Outer, 0);
    if (!Width || Rest.terms().size() != 1 || Rest.terms().begin()->first.size() != 1 ||
        Rest.terms().begin()->second != 1)
      continue;
    const Symbol &Inner = Rest.terms().begin()->first[0];
    if (Inner.Register && Inner.Register->Kind == Builtin::ThreadIdx) {
      const unsigned Own = Inner.Register->Axis;
      if (*Width == builtin(Builtin::BlockDim, Own) || (Block && *Width == (*Block)[Own]))
        return GlobalIndex{Axis, Own, Inner, term::block(Own)};
    } else if (const auto Range = Block ? rangeOfDigit(Kernel, Inner, (*Block)[0]) : std::nullopt;
               Range && *Width == *Range) {
      return GlobalIndex{Axis, 0, Inner, term::number(*Range)};
    }
  }
  return std::nullopt;
}

/// Just past the counter's last value, and at least one, as the host can compute it.
LaunchTerm extentOf(const KernelCode &Kernel, const CountedLoop &Loop) {
  const Polynomial End = polynomialOf(Kernel, *Loop.Bound) + (Loop.Test == BO_LE ? 1 : 0);
  std::optional<LaunchTerm> Sum;
  for (const auto &[Factors, Coefficient] : llvm::reverse(End.terms())) {
    LaunchTerm Product = term::number(Sum ? std::abs(Coefficient) : Coefficient);
    for (const Symbol &Each : Factors) {
      const KernelArgument *Given = Each.Node ? Kernel.argumentOf(*Each.Node) : nullptr;
      if (!Given || Given->Kind != KernelArgument::Integer)
        throw Refusal(fmt::format("the host cannot know the bound of the loop on line {}",
                                  Kernel.lineOf(*Loop.Loop)));
      Product = term::times(Product, term::argument(Given->Offset, Given->Bytes));
    }
    Sum =
        Sum ? term::binary(Coefficient > 0 ? LaunchTerm::Add : LaunchTerm::Subtract, *Sum, Product)
            : Product;
  }
  return term::binary(LaunchTerm::Max, Sum.value_or(term::number(0)), term::number(1));
}

std::optional<int64_t> likelyValueOf(const KernelCode &Kernel, const LaunchTerm &Term) {
  LaunchInput Launch;
  if (Kernel.seen())
    Launch = {Kernel.seen()->Launch, Kernel.seen()->Arguments};
  else if (const auto &All = Kernel.launches(); !All.empty() && All[0].Grid && All[0].Block)
    Launch.Shape = {*All[0].Grid, *All[0].Block};
  else
    return std::nullopt;
  try {
    return evaluate(Term, Launch);
  } catch (const Error &) {
    return std::nullopt;
  }
}

/// Throws Refusal if a turn of Loop may read what an earlier one left in a variable.
void requireNothingCarried(const KernelCode &Kernel, const CountedLoop &Loop) {
  const Stmt &Body = *Loop.Loop->getBody();
  for (const VarDecl *Each : effectsOf(Kernel, Body).Written) {
    const DeclStmt *Declared = Kernel.declarationOf(*Each);
    if (!Declared || Kernel.functionOf(*Declared) != &Kernel.function() ||
        contains(Body, *Declared) || isOnlyACounter(Kernel, *Each))
      continue;
    const std::vector<const Stmt *> All = statementsOf(Body);
    const auto First = llvm::find_if(All, [&](const Stmt *One) { return mentions(*One, *Each); });
    const auto *Setting = First == All.end() ? nullptr : dyn_cast<BinaryOperator>(*First);
    if (!Setting || Setting->getOpcode() != BO_Assign || variableOf(*Setting->getLHS()) != Each ||
        mentions(*Setting->getRHS(), *Each))
      throw Refusal(fmt::format("the loop on line {} carries {} from turn to turn",
                                Kernel.lineOf(*Loop.Loop), Each->getNameAsString()));
  }
}

/// Set if the kernel's guards keep out all threads past the old launch along Axis. It is then an
/// extent that is large enough.
std::optional<LaunchTerm> guardedExtentOf(const KernelCode &Kernel, const Coordinate &Axis) {
  if (Axis.Places.empty() || polynomialOf(Kernel, *Axis.Places[0]) != gridIndex(Axis.GridAxis))
    return std::nullopt;
  const std::optional<Polynomial> Bound = guardAlong(ThreadUse(Kernel), Axis.GridAxis);
  const Covering Reach = Bound ? coveringOf(Kernel, *Bound, Axis.GridAxis) : Covering{};
  if (!Reach.IsProved)
    return std::nullopt;
  // A number would take the place of the host's named sizes.
  return Reach.Extent && Reach.Extent->Kind != LaunchTerm::Number ? *Reach.Extent : Axis.Extent;
}

bool isGlobal(const MemoryAccess &Access) { return Access.At.In == MemorySpace::Global; }

} // namespace

Coordinates::Coordinates(const KernelCode &Kernel, Outline &Flat, const Stmt *Target)
    : Known(Kernel), Kernel(Kernel) {
  const Effects Whole = effectsOf(Kernel, Kernel.body());
  if (Whole.cooperates())
    throw Refusal("its threads already work together, or it has code that cannot be followed");
  if (!allIn<LambdaExpr>(Kernel.body()).empty())
    throw Refusal("it defines a lambda");
  readLoops(Flat);
  if (Axes.empty() || Axes.size() > 2)
    throw Refusal("its work is not numbered by one or two global thread indices");
  if (llvm::count_if(Axes, [](auto &Each) { return !Each.Counter && !Each.Walk.Register; }) == 1)
    throw Refusal("several of its threads have the same index");

  const auto Stores = [&](const Coordinate &Axis) {
    return llvm::count_if(Whole.Accesses, [&](const MemoryAccess &Each) {
      return Each.writes() && isGlobal(Each) && isContiguous(Kernel, Each, Axis.Walk);
    });
  };
  std::ranges::sort(Axes, {}, [&](auto &Each) { return std::pair(-Stores(Each), Each.GridAxis); });
  if (Axes.size() == 1 && !Axes[0].Counter && Axes[0].GridAxis == 0 && !Layer)
    takeApart();
  for (const auto &[Index, Each] : llvm::enumerate(Axes)) {
    Each.ObservedExtent = likelyValueOf(Kernel, Each.Extent);
    for (const Expr *Place : Each.Places)
      Known.give(*Place, variationAlong(Index));
    if (Each.Counter)
      Known.give(*Each.Counter, variationAlong(Index));
  }
  for (const Expr *Place : Layer ? Layer->Places : std::vector<const Expr *>{})
    Known.give(*Place, 0);
  for (const Expr *Place : Number ? Number->Places : std::vector<const Expr *>{})
    Known.give(*Place, WithColumn | WithRow);
  dropLayout(Flat, Target);
  bool IsGuarded = false;
  for (const Step &Each : Flat.Before) {
    IsGuarded |= Each.Kind == Step::Guard;
    Known.learn(Each, !IsGuarded);
  }

  // Threads that differ along an axis that the code ignores would repeat each other's atomics.
  if (llvm::is_contained(llvm::map_range(Whole.Accesses, std::mem_fn(&MemoryAccess::Kind)),
                         MemoryAccess::Atomic))
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      if (!ThreadAxes.contains(Axis) && Kernel.fixedBlock().value_or(Dim3{})[Axis] != 1)
        Assumptions.push_back(fmt::format("its blocks have one thread along {}", "xyz"[Axis]));
}

void Coordinates::takeApart() {
  constexpr int64_t FewestColumns = 16;
  const std::optional<Digits> Read = digitsOf(Kernel, polynomialOf(Kernel, *Axes[0].Places[0]));
  const auto ReadsGrid = [](Builtin Each) { return Each.Axis > 0; };
  if (!Read || Read->Columns.observedValue(Kernel).value_or(FewestColumns) < FewestColumns ||
      llvm::any_of(effectsOf(Kernel, Kernel.body()).Builtins, ReadsGrid))
    return;
  Parts = *Read;
  Number = Axes[0];
  std::erase_if(Number->Places, [&](const Expr *Each) { return Parts.covers(*Each); });
  llvm::append_range(Copied, Parts.Divisors);
  const auto SizeOf = [&](const Polynomial &Size) {
    return term::binary(LaunchTerm::Max, termOf(Kernel, Size).value(), term::number(1));
  };
  const auto WalkOf = [&](unsigned Axis) {
    const Polynomial Digit = polynomialOf(Kernel, *Parts.Places[Axis][0]);
    return Digit.terms().size() == 1 && Digit.terms().begin()->first.size() == 1
               ? Digit.terms().begin()->first[0]
               : Symbol{.Name = "digit"};
  };
  // The highest digit has no limit but the old launch's, and only x has room for that.
  const LaunchTerm Highest =
      term::divideUp(Number->Extent, SizeOf(Parts.Columns * Parts.Rows.value_or(1)));
  Axes = {{1, Parts.Places[0], nullptr, WalkOf(0), SizeOf(Parts.Columns)},
          {Parts.Rows ? 2U : 0U, Parts.Places[1], nullptr, WalkOf(1),
           Parts.Rows ? SizeOf(*Parts.Rows) : Highest}};
  if (Parts.Rows) {
    Layer = Coordinate{.GridAxis = 0, .Extent = Highest};
    llvm::append_range(Layer->Places, llvm::make_first_range(Parts.LayerPlaces));
  }
}

bool Coordinates::walks(const MemoryAccess &Access, unsigned Axis) const {
  return isContiguous(Kernel, Access, Axes[Axis].Walk) ||
         (Number && Axis == 0 && isContiguous(Kernel, Access, Number->Walk));
}

Coordinate *Coordinates::along(unsigned GridAxis) {
  const auto Found = std::ranges::find(Axes, GridAxis, &Coordinate::GridAxis);
  return Found != Axes.end() ? &*Found : Layer && Layer->GridAxis == GridAxis ? &*Layer : nullptr;
}

void Coordinates::readLoops(Outline &Flat) {
  std::vector<size_t> Others;
  for (const auto &[Index, Each] : llvm::enumerate(Flat.Before)) {
    if (Each.Kind != Step::Loop)
      continue;
    const CountedLoop Loop = countedLoopOf(Kernel, *Each.Code).value();
    if (Loop.Test != BO_LT && Loop.Test != BO_LE)
      throw Refusal(
          fmt::format("the loop on line {} does not count up", Kernel.lineOf(*Each.Code)));
    requireNothingCarried(Kernel, Loop);
    const std::optional<GlobalIndex> Start =
        globalIndexOf(Kernel, polynomialOf(Kernel, *Loop.Start));
    if (!Start || along(Start->GridAxis) ||
        Loop.stride(Kernel) != builtin(Builtin::GridDim, Start->GridAxis) *
                                   builtin(Builtin::BlockDim, Start->ThreadAxis)) {
      Others.push_back(Index);
      continue;
    }
    for (const Step &Earlier : llvm::ArrayRef(Flat.Before).take_front(Index))
      if (Earlier.Kind == Step::Run)
        throw Refusal("it has work to do ahead of its grid-stride loop");
    ThreadAxes.insert(Start->ThreadAxis);
    Copied.push_back(Loop.Bound);
    Axes.push_back(
        {Start->GridAxis, {}, Loop.Counter, Symbol::of(*Loop.Counter), extentOf(Kernel, Loop)});
  }
  findPlaces(Kernel.body());
  if (Others.size() > 1 || (Others.size() == 1 && Axes.size() != 1))
    throw Refusal("the loop lies in another one");
  if (!Others.empty())
    liftLoop(Flat, Others[0]);
}

void Coordinates::findPlaces(const Stmt &Code) {
  const auto *Value = dyn_cast<Expr>(&Code);
  const std::optional<GlobalIndex> Index =
      Value && isa<BinaryOperator, CallExpr>(Code) && Value->getType()->isIntegerType()
          ? globalIndexOf(Kernel, polynomialOf(Kernel, *Value))
          : std::nullopt;
  if (!Index || Value->HasSideEffects(Kernel.context(), false)) {
    for (const Stmt *Part : partsOf(Code))
      findPlaces(*Part);
    return;
  }
  const bool IsTaken =
      llvm::is_contained(llvm::map_range(Axes, std::mem_fn(&Coordinate::Walk)), Index->Walk);
  if (!along(Index->GridAxis) && !IsTaken) {
    const Coordinate New{.GridAxis = Index->GridAxis,
                         .Walk = Index->Walk,
                         .Extent = term::times(term::grid(Index->GridAxis), Index->Width)};
    (Index->GridAxis == 2 ? Layer.emplace() : Axes.emplace_back()) = New;
    ThreadAxes.insert(Index->ThreadAxis);
  }
  if (Coordinate *Own = along(Index->GridAxis); Own && Own->Walk == Index->Walk)
    Own->Places.push_back(Value);
}

void Coordinates::liftLoop(Outline &Flat, size_t Index) {
  const CountedLoop Loop = countedLoopOf(Kernel, *Flat.Before[Index].Code).value();
  const Polynomial Start = polynomialOf(Kernel, *Loop.Start);
  const bool IsNeverNegative = llvm::all_of(Start.terms(), [](const auto &Term) {
    return Term.second > 0 &&
           llvm::all_of(Term.first, [](auto &Each) { return Each.Register.has_value(); });
  });
  if (Loop.stride(Kernel) != 1 || !IsNeverNegative)
    throw Refusal("the loop lies in another one, which does not count up from zero or above");
  requireIndependentTurns(Loop);
  for (const Step &Earlier : llvm::ArrayRef(Flat.Before).take_front(Index)) {
    if (Earlier.Kind == Step::Loop)
      continue;
    const Effects Done = effectsOf(Kernel, *Earlier.Code);
    if (llvm::none_of(Done.Accesses, [](auto &Each) { return Each.writes() && isGlobal(Each); }))
      continue;
    if (Earlier.Kind != Step::Run || Earlier.Value || !Done.Written.empty())
      throw Refusal(
          fmt::format("line {} changes both memory and a variable", Kernel.lineOf(*Earlier.Code)));
    RunOnce.insert(Earlier.Code);
  }
  if (Start != 0)
    Flat.Before.insert(Flat.Before.begin() + Index + 1, {Step::Guard, Loop.Start, Loop.Counter});
  const unsigned Free = Axes[0].GridAxis == 0 ? 1 : 0;
  Axes.push_back({Free, {}, Loop.Counter, Symbol::of(*Loop.Counter), extentOf(Kernel, Loop)});
  LiftedCounter = Loop.Counter;
  Copied.push_back(Loop.Bound);
}

void Coordinates::requireIndependentTurns(const CountedLoop &Loop) {
  const std::string Counter = Loop.Counter->getNameAsString();
  const Symbol Walk = Symbol::of(*Loop.Counter);
  const std::vector<MemoryAccess> All = effectsOf(Kernel, Kernel.body()).Accesses;
  const auto IsInLoop = [&](const MemoryAccess &Each) {
    return contains(*Loop.Loop, Each.Via ? *Each.Via : *Each.Node);
  };
  for (const MemoryAccess &Each : All) {
    // An earlier loop most likely prepares the very elements that this one goes on with.
    const bool IsLoneStore = Each.writes() && !Each.Via && Kernel.loopsAround(*Each.Node).empty();
    if (!isGlobal(Each) || !Known.isWritten(Each.At) || IsLoneStore)
      continue;
    const std::optional<Polynomial> &Offset = Each.At.OffsetBytes;
    const bool IsOwn =
        IsInLoop(Each) && Offset && Offset->strideOf(Walk).value_or(0) != 0 &&
        llvm::any_of(All, [&](const MemoryAccess &Other) {
          return Other.writes() && Other.At.Name == Each.At.Name && Other.At.OffsetBytes == Offset;
        });
    if (!IsOwn)
      throw Refusal(fmt::format("the turns of the loop over {} may depend on each other through {}",
                                Counter, Each.At.Root ? Each.At.Name : "memory"));
    Assumptions.push_back(
        fmt::format("no two values of {} write the same element of {}", Counter, Each.At.Name));
  }
}

void Coordinates::dropLayout(Outline &Flat, const Stmt *Target) const {
  Variables Dropped;
  const auto IsLayout = [&](Builtin Each) {
    return Each.Kind == Builtin::ThreadIdx || Each.Kind == Builtin::BlockDim ||
           (Layer && Layer->GridAxis == Each.Axis) ||
           llvm::is_contained(llvm::map_range(Axes, std::mem_fn(&Coordinate::GridAxis)), Each.Axis);
  };
  const auto ReadsLayout = [&](const Stmt &Code) {
    bool Reads = false;
    Known.forEachOwn(Code, [&](const Stmt &Part) {
      if (const auto *Mention = dyn_cast<DeclRefExpr>(&Part))
        Reads |= Dropped.contains(variableOf(*Mention));
      if (isa<PseudoObjectExpr, DeclRefExpr, CallExpr, CXXConstructExpr>(Part)) {
        const Effects Done = effectsOf(Kernel, Part);
        Reads |= llvm::any_of(isa<PseudoObjectExpr>(Part) ? Done.Builtins : Done.HiddenBuiltins,
                              IsLayout);
      }
    });
    return Reads;
  };
  const auto Reject = [&](const Stmt &Code) {
    throw Refusal(fmt::format("line {} depends on the thread's place in its block or grid",
                              Kernel.lineOf(Code)));
  };
  for (Steps *List : {&Flat.Before, &Flat.After})
    std::erase_if(*List, [&](const Step &Each) {
      const Stmt *Code = Each.Kind == Step::Declare ? Each.Value : Each.Code;
      if (Each.Kind == Step::Run && Each.Value && ReadsLayout(*Each.Value))
        Reject(*Each.Value);
      if (Each.Kind == Step::Loop || !Code || !ReadsLayout(*Code))
        return false;
      if (Each.Kind != Step::Declare || Each.Value->HasSideEffects(Kernel.context(), false))
        Reject(*Code);
      return Dropped.insert(Each.Variable).second;
    });
  if (Target && ReadsLayout(*Target))
    Reject(*Target);
}

Limits Coordinates::relaunch(Draft &Edit, std::array<unsigned, 2> Threads,
                             std::array<unsigned, 2> Covered) const {
  constexpr uint64_t MostBlocksAlongY = 65535;
  if (const auto *Bounds = Kernel.function().getAttr<CUDALaunchBoundsAttr>();
      Bounds && constantOf(*Bounds->getMaxThreads(), Kernel.context()) < Threads[0] * Threads[1])
    throw Refusal("its __launch_bounds__ allow too few threads");
  LaunchChange Change{
      .Block = {term::number(Threads[0]), term::number(Threads[1]), term::number(1)}};
  if (Layer)
    Change.Grid[Layer->GridAxis] = Layer->Extent;
  Limits Below;
  for (unsigned GridAxis = 0; GridAxis < 3; ++GridAxis)
    for (const auto &[Index, Each] : llvm::enumerate(Axes)) {
      if (Each.GridAxis != GridAxis)
        continue;
      const std::optional<LaunchTerm> Guarded = guardedExtentOf(Kernel, Each);
      Change.Grid[GridAxis] =
          term::divideUp(Guarded.value_or(Each.Extent), term::number(Covered[Index]));
      if (Number && GridAxis > 0) {
        Below.OfAxes[Index] = sizeTextOf(Kernel, Index == 0 ? Parts.Columns : Parts.Rows.value());
        Edit.assume(fmt::format("{} is at most {}", Below.OfAxes[Index],
                                MostBlocksAlongY * std::ranges::min(Covered)));
      } else if (!Number && !Each.Counter && !Guarded) {
        Below.OfAxes[Index] = newParameter(Kernel, Edit, Change,
                                           std::string("extent ") + "xyz"[GridAxis], Each.Extent);
      }
    }
  if (Number && !guardedExtentOf(Kernel, *Number))
    Below.OfNumber = newParameter(Kernel, Edit, Change, "extent", Number->Extent);
  Edit.relaunch(Change);
  for (const std::string &Each : Assumptions)
    Edit.assume(Each);
  return Below;
}

std::string Coordinates::numberText(const std::array<std::string, 2> &Texts) const {
  return fmt::format("({}{}) * {} + {}",
                     Parts.Rows ? "blockIdx.x * " + sizeTextOf(Kernel, *Parts.Rows) + " + " : "",
                     Texts[1], sizeTextOf(Kernel, Parts.Columns), Texts[0]);
}

std::vector<std::string> Coordinates::testsOf(const Limits &Below,
                                              const std::array<std::string, 2> &Texts) const {
  std::vector<std::string> Tests;
  for (const auto &[Text, Limit] : llvm::zip(Texts, Below.OfAxes))
    if (!Limit.empty())
      Tests.push_back(Text + " < " + Limit);
  if (!Below.OfNumber.empty())
    Tests.push_back(numberText(Texts) + " < " + Below.OfNumber);
  return Tests;
}

std::string Coordinates::assertions() const {
  std::set<std::string> Lines;
  const std::function<void(const Stmt &)> Add = [&](const Stmt &Part) {
    const auto *Size = dyn_cast<Expr>(&Part);
    const std::optional<int64_t> Value = Size ? constantOf(*Size, Kernel.context()) : std::nullopt;
    const VarDecl *Variable = Size ? variableOf(*Size) : nullptr;
    if (const Expr *Sole = Variable ? Kernel.soleValueOf(*Variable) : nullptr;
        Sole && Kernel.declarationOf(*Variable)) {
      Add(*Sole);
    } else if (!Value) {
      for (const Stmt *Inner : partsOf(Part))
        Add(*Inner);
    } else if (findSpan(Kernel.survey(), Size->getSourceRange()) &&
               llvm::any_of(textOf(Kernel.survey(), *Size), llvm::isAlpha)) {
      Lines.insert(fmt::format("static_assert({} == {}, \"The launch is sized for this.\");\n",
                               operandTextOf(Kernel.survey(), *Size), *Value));
    }
  };
  for (const Expr *Each : Copied)
    Add(*Each);
  return llvm::join(Lines, "");
}

void Coordinates::substitute(Copy &Text, const std::array<std::string, 2> &Texts) const {
  const auto Put = [&](const Expr &Place, const std::string &Value) {
    const Stmt *Above = Kernel.parentOf(Place);
    while (isa<ParenExpr, ImplicitCastExpr>(Above))
      Above = Kernel.parentOf(*Above);
    const auto *Setting = dyn_cast<BinaryOperator>(Above);
    const bool IsWhole = isa<DeclStmt>(Above) || (Setting && Setting->getOpcode() == BO_Assign);
    Text.replace(
        Place,
        IsWhole ? Value : fmt::format("static_cast<{}>({})", Place.getType().getAsString(), Value));
  };
  for (const auto &[Each, Value] : llvm::zip(Axes, Texts))
    for (const Expr *Place : Each.Places)
      Put(*Place, Value);
  if (Number) {
    for (const Expr *Place : Number->Places)
      Put(*Place, numberText(Texts));
    for (const auto &[Place, Size] : Parts.LayerPlaces)
      Put(*Place, Size == 1 ? "blockIdx.x" : "blockIdx.x / " + sizeTextOf(Kernel, Size));
  } else if (Layer) {
    for (const Expr *Place : Layer->Places)
      Put(*Place, Builtin{Builtin::BlockIdx, Layer->GridAxis}.spelling());
  }
}

} // namespace gpuopt::transform::tiling
