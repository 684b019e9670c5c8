#include "clang_plugin/transforms/launch/BlockLimits.h"

#include "clang_plugin/transforms/kit/Loops.h"

namespace gpuopt::transform {
namespace {

bool isDynamic(const MemoryAccess &Each) {
  return Each.At.In == MemorySpace::Shared && Each.At.Root && Each.At.Root->hasExternalStorage();
}

bool followsThread(const Polynomial &Value) {
  return llvm::any_of(llvm::seq(3U), [&](unsigned Axis) {
    return Value.uses(Symbol::of({Builtin::ThreadIdx, Axis}));
  });
}

/// The argument that Value is, and nothing more.
const KernelArgument *soleArgumentIn(const KernelCode &Kernel, const Polynomial &Value) {
  if (Value.terms().size() != 1)
    return nullptr;
  const auto &[Factors, Coefficient] = *Value.terms().begin();
  return Factors.size() == 1 && Coefficient == 1 ? argumentFor(Kernel, Factors[0]) : nullptr;
}

/// In the kernel's own arguments, also in a helper that the kernel calls in one place.
Polynomial inKernelsTerms(const KernelCode &Kernel, const Expr &Value) {
  std::vector<const CallExpr *> Calls = Kernel.all<CallExpr>();
  std::erase_if(Calls, [&](const CallExpr *Each) {
    return frameOf(*Each, nullptr).Callee != Kernel.functionOf(Value);
  });
  if (Calls.size() != 1 || Kernel.functionOf(*Calls[0]) != &Kernel.function())
    return polynomialOf(Kernel, Value);
  const CallFrame Frame = frameOf(*Calls[0], nullptr);
  return polynomialOf(Kernel, Value, &Frame);
}

/// The threads that share an item, as 6 in `threadIdx.x / 6`.
std::set<int64_t> groupsAlong(const ThreadUse &Threads, unsigned Axis) {
  std::set<int64_t> Groups;
  for (const IndexUse &Each : Threads.Uses)
    if (const auto *Both = dyn_cast_or_null<BinaryOperator>(Threads.Kernel.parentOf(*Each.Node));
        Both && Both->getOpcode() == BO_Div && Both->getLHS() == Each.Node &&
        Each.Value == Polynomial(Symbol::of({Builtin::ThreadIdx, Axis})))
      if (const auto Group =
              inKernelsTerms(Threads.Kernel, *Both->getRHS()).observedValue(Threads.Kernel))
        Groups.insert(*Group);
  return Groups;
}

[[noreturn]] void refuseAt(const KernelCode &Kernel, const Stmt &Code, std::string_view Why) {
  throw Refusal(fmt::format("line {} {}", Kernel.lineOf(Code), Why));
}

} // namespace

std::vector<TiedArgument> argumentsTiedTo(const ThreadUse &Threads, unsigned Axis) {
  const KernelCode &Kernel = Threads.Kernel;
  std::vector<TiedArgument> Tied;
  if (!Kernel.seen() || !Threads.Axes[Axis].ReadsThread)
    return Tied;
  const int64_t Size = Kernel.seen()->Launch.Block[Axis];
  const auto ValueOf = [&](const KernelArgument *Given) {
    return Given ? observedValueOf(Kernel, term::argument(Given->Offset, Given->Bytes)).value_or(0)
                 : 0;
  };
  const auto Add = [&](const TiedArgument &Each) {
    if (std::ranges::count(Tied, Each.Which, &TiedArgument::Which) == 0)
      Tied.push_back(Each);
  };
  const Symbol Thread = Symbol::of({Builtin::ThreadIdx, Axis});
  for (const IndexUse &Each : Threads.Uses) {
    const Polynomial Stride = inKernelsTerms(Kernel, *Each.Node)
                                  .strideOf(Symbol::of({Builtin::BlockIdx, Axis}))
                                  .value_or(0);
    if (Stride.terms().size() != 1 || !Each.Value.uses(Thread) || hasFactor(Each.Value, Thread))
      continue;
    // An item's number may be multiplied by its length.
    for (const Symbol &Factor : Stride.terms().begin()->first)
      if (const KernelArgument *Given = argumentFor(Kernel, Factor);
          ValueOf(Given) > 0 && Size % ValueOf(Given) == 0 &&
          groupsAlong(Threads, Axis).contains(Size / ValueOf(Given)))
        Add({Given, TiedArgument::Items, true});
  }
  for (const ForStmt *Loop : Kernel.all<ForStmt>()) {
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop);
    if (!Counted)
      continue;
    const Symbol Counter = Symbol::of(*Counted->Counter);
    const auto MeetsThread = [&](const Polynomial &Stride) {
      return llvm::any_of(Threads.Uses, [&](const IndexUse &Each) {
        return hasFactor(Each.Value, Thread) && (Each.Value.strideOf(Counter) == Stride ||
                                                 (Stride == 1 && Each.Node == Counted->Start));
      });
    };
    if (const KernelArgument *Step = soleArgumentIn(Kernel, Counted->stride(Kernel));
        ValueOf(Step) == Size && MeetsThread(1))
      Add({Step, TiedArgument::Threads, llvm::any_of(Threads.Uses, [&](const IndexUse &Each) {
             return Each.Value.strideOf(Symbol::of({Builtin::BlockIdx, Axis})) ==
                    Counted->stride(Kernel);
           })});
    if (const KernelArgument *Bound =
            soleArgumentIn(Kernel, inKernelsTerms(Kernel, *Counted->Bound));
        Bound && MeetsThread(Polynomial(Symbol::of({Builtin::BlockDim, Axis}))))
      Add({Bound, TiedArgument::Turns});
  }
  return Tied;
}

void requireAnySize(const ThreadUse &Threads, unsigned Axis,
                    const std::vector<TiedArgument> &Tied) {
  const KernelCode &Kernel = Threads.Kernel;
  const Builtin Thread{Builtin::ThreadIdx, Axis};
  const Builtin Size{Builtin::BlockDim, Axis};
  if (!Threads.Axes[Axis].ReadsBlockDim && Tied.empty())
    throw Refusal("it never reads " + Size.spelling() + ", so it is written for one size of block");
  const auto FollowsSize = [&](const Stmt &Code) {
    const Sources From = Threads.Flow.of(Code);
    return From.has(Size) || llvm::any_of(From.Variables, [&](const VarDecl *Each) {
             return llvm::any_of(Tied, [&](const TiedArgument &One) {
               return Each->getName() == StringRef(One.Which->Name).split('.').first;
             });
           });
  };
  for (const BinaryOperator *Test : Kernel.all<BinaryOperator>()) {
    if (!Test->isRelationalOp() || !Test->getLHS()->getType()->isIntegerType())
      continue;
    const Polynomial Excess =
        polynomialOf(Kernel, *Test->getLHS()) - polynomialOf(Kernel, *Test->getRHS());
    const std::optional<int64_t> Limit = Excess.with(Symbol::of(Thread), 0).constant();
    if (hasFactor(Excess, Thread) && !FollowsSize(*Test) &&
        !(Limit && std::abs(*Limit) <= WarpSize))
      refuseAt(Kernel, *Test, "compares " + Thread.spelling() + " with a size of its own");
  }
  for (const ForStmt *Loop : Kernel.all<ForStmt>())
    if (const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop);
        Counted && Counted->Step && hasFactor(polynomialOf(Kernel, *Counted->Start), Thread) &&
        !FollowsSize(*Counted->Step) && !FollowsSize(*Counted->Bound))
      refuseAt(Kernel, *Loop, "steps by a size of its own, not by " + Size.spelling());
  for (const MemoryAccess &Each : Threads.Done.Accesses)
    if (Each.At.In == MemorySpace::Global && Each.At.OffsetBytes &&
        hasFactor(*Each.At.OffsetBytes, Thread) && !FollowsSize(*Each.Node) &&
        !Threads.Flow.controlOf(*Each.Node).has(Thread))
      refuseAt(Kernel, *Each.Node, "gives each thread of a block one element");
  // A library's collective is built for one size, unless it is told how many threads take part.
  for (const CallExpr *Call : Kernel.all<CallExpr>())
    if (Threads.HasHiddenReads &&
        !llvm::is_contained(Kernel.functions(), frameOf(*Call, nullptr).Callee) &&
        llvm::none_of(Call->arguments(), [&](const Expr *Given) {
          return Given->getType()->isIntegerType() &&
                 polynomialOf(Kernel, *Given).uses(Symbol::of(Size));
        }))
      if (const Effects Inside = effectsOf(Kernel, *Call); !Inside.Barriers.empty() &&
                                                           Inside.uses(MemorySpace::Shared) &&
                                                           !Inside.HiddenBuiltins.empty())
        refuseAt(Kernel, *Call, "calls a library that is built for one size of block");
}

void requireRoomInShared(const ThreadUse &Threads, const Dim3 &Old, const Dim3 &New) {
  if (New[0] <= Old[0] && New[1] <= Old[1] && New[2] <= Old[2])
    return;
  const ASTContext &Context = Threads.Kernel.context();
  for (const MemoryAccess &Each : Threads.Done.Accesses) {
    if (Each.At.In != MemorySpace::Shared || isDynamic(Each) ||
        (Each.At.OffsetBytes && !followsThread(*Each.At.OffsetBytes)))
      continue;
    const auto Refuse = [&] {
      throw Refusal("its shared array " + Each.At.Name + " is sized for the present block");
    };
    if (!Each.At.OffsetBytes || !Each.At.Root)
      Refuse();
    Polynomial Last = *Each.At.OffsetBytes;
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      Last = Last.with(Symbol::of({Builtin::ThreadIdx, Axis}), New[Axis] - 1)
                 .with(Symbol::of({Builtin::BlockDim, Axis}), New[Axis]);
    const QualType Type = Each.At.Root->getType();
    const int64_t Bytes = Context.getTypeSizeInChars(Type).getQuantity();
    const ConstantArrayType *Array = Context.getAsConstantArrayType(Type);
    // An index such as threadIdx.x / 32 or threadIdx.x % 32 stays below 32.
    const bool IsPerWarp =
        Last == *Each.At.OffsetBytes && Array && Array->getZExtSize() == WarpSize;
    if (!Array || Array->getElementType()->isArrayType() ||
        (!IsPerWarp && Last.constant().value_or(Bytes) >= Bytes))
      Refuse();
  }
}

bool sharedBytesFollow(const ThreadUse &Threads, const Dim3 &Old, const Dim3 &New) {
  const Observed *Seen = Threads.Kernel.seen();
  return llvm::any_of(Threads.Done.Accesses, [&](const MemoryAccess &Each) {
    if (!isDynamic(Each))
      return false;
    const std::optional<Polynomial> &Offset = Each.At.OffsetBytes;
    if (volume(New) > volume(Old))
      return !Offset || followsThread(*Offset);
    // It may shrink only if it is exactly one slot for each thread, with no halo or table beside.
    const int64_t Slot =
        Offset ? Threads.strideAlong(*Offset, 0).value_or(0).constant().value_or(0) : 0;
    return Seen && Offset && followsThread(*Offset) &&
           Slot * volume(Old) == Seen->Launch.DynamicSharedBytes;
  });
}

bool testsItsPlace(const ThreadUse &Threads, unsigned Axis) {
  return llvm::any_of(Threads.Kernel.all<BinaryOperator>(), [&](const BinaryOperator *Test) {
    return Test->isRelationalOp() && Test->getLHS()->getType()->isIntegerType() &&
           (polynomialOf(Threads.Kernel, *Test->getLHS()) -
            polynomialOf(Threads.Kernel, *Test->getRHS()))
               .uses(Symbol::of({Builtin::BlockIdx, Axis}));
  });
}

} // namespace gpuopt::transform
