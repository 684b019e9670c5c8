/// Gives another value to a macro or constant, such as BLOCK_SIZE, that a kernel and its launch
/// share, or that the user asked to have tuned.

#include "clang_plugin/transforms/launch/BlockLimits.h"
#include "clang_plugin/transforms/launch/ConstantLaunch.h"
#include "clang_plugin/transforms/launch/Residency.h"
#include "support/Files.h"

#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

/// The user's own values are tried before any guess of ours.
constexpr double AskedFor = 100;

/// With the parentheses that the old value has.
std::string valueLike(const Survey &Code, const ConstantDefinition &Old, const std::string &New) {
  return textOf(Code, Old.Value).starts_with("(") ? "(" + New + ")" : New;
}

void tryAskedValues(const KernelCode &Kernel, const OwnLaunches &Own, const Constants &Known,
                    const std::string &Name, const std::vector<std::string> &Values, Offers &Out) {
  const Survey &Code = Kernel.survey();
  std::vector<ConstantDefinition> Used = Known.named(Name);
  const bool IsDefined = !Used.empty();
  std::erase_if(Used, [&](const ConstantDefinition &Each) {
    const ConstantUsers Users = Known.usersOf(Each);
    return !Users.KernelCode && !Users.OwnLaunch;
  });
  if (Used.empty())
    return Out.add(Name, [&](Draft &) {
      throw Refusal(IsDefined ? "neither the kernel nor its launch uses " + Name
                              : "the project's sources define no macro or constant " + Name);
    });
  for (const std::string &Value : Values) {
    const auto HasIt = [&](const ConstantDefinition &Each) {
      return textOf(Code, Each.Value) == valueLike(Code, Each, Value);
    };
    if (!llvm::all_of(Used, HasIt))
      Out.add(Name + "=" + Value, [&](Draft &Edit) {
        int64_t Number = 0;
        const bool IsNumber = !StringRef(Value).getAsInteger(0, Number);
        for (const ConstantDefinition &Each : Used)
          Edit.replace(Each.Value, valueLike(Code, Each, Value));
        Edit.relaunchAsEdited(
            effectOf(Kernel, Own, Used, IsNumber ? std::optional(Number) : std::nullopt).Change);
        Edit.loosen(ThreadUse(Kernel).mayReorderSums() ? FixClass::Rounding : FixClass::Exact);
        Edit.assume(fmt::format("the program is right with {} = {}", Name, Value));
        Edit.advise(fmt::format("set {} to {}", Name, Value));
        Edit.promise(AskedFor);
      });
  }
}

/// A constant that sizes the kernel's block, and that the kernel's text uses too.
class BlockConstant {
public:
  BlockConstant(const ThreadUse &Threads, const OwnLaunches &Own,
                const ConstantDefinition &Constant, ConstantUsers Users)
      : Threads(Threads), Kernel(Threads.Kernel), Code(Kernel.survey()), Own(Own),
        Constant(Constant), Users(std::move(Users)) {}

  void offer(int64_t Old, Offers &Out) const {
    for (const int64_t New : {Old / 2, Old * 2, Old / 4, Old * 4, Old / 8})
      if (New > 0 && std::max(New, Old) % std::min(New, Old) == 0)
        Out.add(fmt::format("{}={}", Constant.Name, New), [&](Draft &Edit) { write(New, Edit); });
  }

private:
  void requireNoOtherUser() const {
    if (Users.OtherLine)
      throw Refusal(fmt::format("line {} uses {} for more than this kernel and its launch",
                                *Users.OtherLine, Constant.Name));
    if (!Own.AreAll)
      throw Refusal("not all its launches are in the file that defines it");
    if (Constant.Scope || Constant.Whole.File == Code.sources().getMainFileID())
      return;
    for (const ScanRequest &Other : Kernel.request().Others)
      if (StringRef(readFile(Path(Other.Directory) / Other.Build.Source)).contains(Constant.Name))
        throw Refusal(Other.Build.Source + " uses " + Constant.Name + " too");
  }

  /// Writes nothing for a block that no card has, or that is less than a warp.
  void write(int64_t New, Draft &Edit) const {
    requireNoOtherUser();
    const ConstantEffect Effect = effectOf(Kernel, Own, {Constant}, New);
    const Observed &Seen = *Kernel.seen();
    const LaunchTerm Size = term::times(term::times(Effect.Change.Block[0], Effect.Change.Block[1]),
                                        Effect.Change.Block[2]);
    const int64_t Count = observedValueOf(Kernel, Size).value_or(0);
    if (Count < WarpSize || Count > MostThreadsInBlock)
      return;
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      if (Effect.HasCoarserGrid[Axis] && (Effect.RoundsDown || !testsItsPlace(Threads, Axis)))
        throw Refusal(
            fmt::format("its sizes would have to be multiples of a larger {}", Constant.Name));
    const std::string Value = valueLike(Code, Constant, std::to_string(New));
    if (Users.OtherKernels) {
      Edit.advise(fmt::format("give the kernel its own {} of {} in place of {}", split(Value, Edit),
                              New, Constant.Name));
    } else {
      Edit.replace(Constant.Value, Value);
      Edit.advise(fmt::format("set {} to {}", Constant.Name, New));
    }
    Edit.assume(fmt::format("the kernel is written for other values of {} too", Constant.Name));
    Edit.loosen(Threads.mayReorderSums() ? FixClass::Rounding : FixClass::Exact);
    const LaunchShape Shape = relaunched({Seen.Launch, Seen.Arguments}, {&Effect.Change, 1}).Shape;
    // Threads that share one item wait for each other less if they are fewer.
    const bool SharesItem = Shape.Grid == Seen.Launch.Grid && !Threads.Done.Barriers.empty() &&
                            volume(Shape.Grid) >= 16 * Seen.Gpu.Multiprocessors;
    Edit.promise(SharesItem && volume(Shape.Block) < volume(Seen.Launch.Block)
                     ? 1.5
                     : std::max(gainFromResidency(Seen, Shape), 1.08));
    Edit.relaunchAsEdited(Effect.Change);
  }

  /// Leaves the old constant to the other kernels. Returns the new one's name.
  std::string split(const std::string &Value, Draft &Edit) const {
    const std::string Owner = Kernel.function().getNameAsString();
    const bool IsCapital = StringRef(Constant.Name).upper() == Constant.Name;
    const std::string Name = Edit.freshName(
        Own.Functions.front().Host.function(),
        IsCapital ? StringRef(Owner).upper() + "_" + Constant.Name : Owner + " " + Constant.Name);
    const StringRef Text = Code.sources().getBufferData(Constant.Whole.File);
    const size_t Line = Text.take_front(Constant.Whole.Begin).rfind('\n') + 1;
    const StringRef Head = Text.slice(Line, Constant.Value.Begin);
    const auto [Rest, Below] = Text.drop_front(Constant.Value.End).split('\n');
    if (Head.find_first_of(",;{}") != StringRef::npos || Head.count(Constant.Name) != 1 ||
        (Constant.Variable && !Rest.ltrim().starts_with(";")) || Below.ltrim().starts_with("#e"))
      throw Refusal("other kernels use " + Constant.Name +
                    " too, and its definition cannot be copied");
    const auto [Before, After] = Head.split(Constant.Name);
    const auto Next = static_cast<unsigned>(Below.data() - Text.data());
    Edit.replace(Span{Constant.Whole.File, Next, Next},
                 (Before + Name + After + Value + (Constant.Variable ? ";\n" : "\n")).str());
    for (const Span &Each : Users.OwnMentions)
      Edit.replace(Each, Name);
    return Name;
  }

  const ThreadUse &Threads;
  const KernelCode &Kernel;
  const Survey &Code;
  const OwnLaunches &Own;
  const ConstantDefinition &Constant;
  ConstantUsers Users;
};

} // namespace

void sharedConstant(const KernelCode &Kernel, Offers &Out) {
  const auto &Asked = Kernel.request().Constants;
  if (Asked.empty() && (!Kernel.seen() || isAtTheRoof(Kernel)))
    return;
  const OwnLaunches Own(Kernel);
  const Constants Known(Kernel, Own);
  for (const auto &[Name, Values] : Asked)
    tryAskedValues(Kernel, Own, Known, Name, Values, Out);
  if (!Kernel.seen() || Own.Functions.empty())
    return;
  const ThreadUse Threads(Kernel);
  std::set<const ConstantDefinition *> Tried;
  for (const IntegerLiteral *Each :
       literalsIn(*Own.Functions[0].Launches[0]->getConfig()->getArg(1))) {
    const ConstantDefinition *Constant = Known.definedAs(*Each);
    if (!Constant || Asked.contains(Constant->Name) || !Tried.insert(Constant).second)
      continue;
    // One that only the launch uses is block-shape's to change.
    if (ConstantUsers Users = Known.usersOf(*Constant); Users.KernelCode)
      BlockConstant(Threads, Own, *Constant, std::move(Users))
          .offer(Each->getValue().getSExtValue(), Out);
  }
}

} // namespace gpuopt::transform
