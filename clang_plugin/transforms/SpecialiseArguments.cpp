/// Gives a kernel a fast path for the values that its integer arguments had in every launch.
#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/serial/FastPath.h"
#include "clang_plugin/transforms/serial/Pragmas.h"

namespace gpuopt::transform {
namespace {
using namespace serial;

/// Up to this, a bound is a setting such as a radius or an order. Above, it is the problem's size.
constexpr int64_t LargestSetting = 256;
/// A kernel that uses this share of DRAM's bandwidth gains nothing from fewer instructions.
constexpr double AtARoof = 0.85;

bool isBlockSize(const Usual &Fixed) { return Fixed.Name.starts_with("blockDim."); }

/// Absent unless it had one value in every launch.
std::optional<int64_t> steadyValueOf(const KernelCode &Kernel, const std::string &Name,
                                     const Expr &Mention) {
  const Observed &Seen = *Kernel.seen();
  if (const std::optional<Builtin> Size = builtinOf(Mention)) {
    const unsigned Threads = Seen.Launch.Block[Size->Axis];
    const auto Agrees = [&](const LaunchShape &Each) { return Each.Block[Size->Axis] == Threads; };
    return llvm::all_of(Seen.Shapes, Agrees) ? std::optional<int64_t>(Threads) : std::nullopt;
  }
  const auto Given = std::ranges::find(Kernel.arguments(), Name, &KernelArgument::Name);
  if (Given == Kernel.arguments().end() || Given->Kind != KernelArgument::Integer ||
      !llvm::is_contained(Seen.SteadyArguments, Name) || Given->Bytes > sizeof(int64_t) ||
      Given->Offset + Given->Bytes > Seen.Arguments.size())
    return std::nullopt;
  const int64_t Signed =
      evaluate(term::argument(Given->Offset, Given->Bytes), {.Arguments = Seen.Arguments});
  if (Signed < 0 && !Mention.getType()->isSignedIntegerOrEnumerationType())
    return std::nullopt;
  return Signed;
}

/// True if the kernel itself may read every member on the way.
bool isPublic(const Expr &Mention) {
  return llvm::all_of(allIn<MemberExpr>(Mention), [](const MemberExpr *Each) {
    return Each->getMemberDecl()->getAccess() == AS_public;
  });
}

/// In the order in which the code first reads them.
std::vector<Usual> steadySteerersOf(const KernelCode &Kernel, const Steering &Uses) {
  std::vector<Usual> Found;
  for (const Expr *Mention : Kernel.all<Expr>()) {
    const std::string Name =
        isa<DeclRefExpr, MemberExpr, PseudoObjectExpr>(Mention) ? Uses.pathOf(*Mention) : "";
    if (!Uses.roles().contains(Name) || std::ranges::count(Found, Name, &Usual::Name) > 0 ||
        !isPublic(*Mention))
      continue;
    if (const std::optional<int64_t> Value = steadyValueOf(Kernel, Name, *Mention))
      Found.push_back({Name, Mention->getType(), *Value});
  }
  return Found;
}

/// The loops that the values give constant bounds, and that must go for a local array's indices to
/// be constants.
std::vector<const ForStmt *> loopsOverLocalArrays(const KernelCode &Kernel, const Steering &Uses,
                                                  const std::vector<Usual> &Fixed) {
  std::set<std::string> Known;
  for (const Usual &Each : Fixed)
    Known.insert(Each.Name);
  std::vector<const ForStmt *> Loops;
  for (const ForStmt *Loop : Kernel.all<ForStmt>()) {
    const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop);
    if (!Counted || !Uses.followsFrom(*Counted->Start, Known) ||
        !Uses.followsFrom(*Counted->Bound, Known) || !canTakePragma(Kernel, *Loop))
      continue;
    if (llvm::any_of(effectsOf(Kernel, *Loop).Accesses, [&](const MemoryAccess &Each) {
          return Each.At.In == MemorySpace::Local && Each.At.OffsetBytes &&
                 Each.At.OffsetBytes->uses(Symbol::of(*Counted->Counter));
        }))
      Loops.push_back(Loop);
  }
  return Loops;
}

double promiseOf(const Observed &Seen, const Steering &Uses, const std::vector<Usual> &Fixed) {
  double Gain = 1.03;
  for (const Usual &Each : Fixed) {
    const Roles &Does = Uses.roles().at(Each.Name);
    if (Does.Divides)
      Gain = std::max(Gain, Seen.Bound == "issue" || Seen.Bound == "int" ? 1.6 : 1.15);
    if (Does.BoundsLoop && Each.Value <= LargestSetting)
      Gain = std::max(Gain, Seen.Uses.LocalBytes > 0 ? 1.8 : 1.2);
  }
  return Gain;
}

} // namespace

void specialiseArguments(const KernelCode &Kernel, Offers &Out) {
  const Observed *Seen = Kernel.seen();
  if (!Seen || hasFastPath(Kernel) || (Seen->fillsDram(AtARoof) && Seen->Uses.LocalBytes == 0))
    return;
  const Steering Uses(Kernel);
  const std::vector<Usual> All = steadySteerersOf(Kernel, Uses);
  std::vector<Usual> Settings;
  std::vector<Usual> Sizes;
  for (const Usual &Each : All) {
    const Roles &Does = Uses.roles().at(Each.Name);
    const bool IsBlock = isBlockSize(Each);
    if (Does.Divides || (!IsBlock && std::abs(Each.Value) <= LargestSetting))
      Settings.push_back(Each);
    if (!IsBlock || Does.Divides || Does.BoundsLoop)
      Sizes.push_back(Each);
  }
  const auto Matters = [&](const Usual &Each) {
    const Roles &Does = Uses.roles().at(Each.Name);
    return Does.BoundsLoop || Does.Divides || Does.PicksBranch;
  };
  if (llvm::none_of(Sizes, Matters)) {
    if (Kernel.lead() && Kernel.lead()->Kind == Fault::SteadyArgument)
      throw Refusal("the arguments that steer its loops and branches differ between launches");
    return;
  }

  const auto Offer = [&](const std::string &Parameters, const std::vector<Usual> &Fixed,
                         const std::vector<const ForStmt *> &Unrolled, double Share) {
    Out.add(Parameters, [&](Draft &Edit) {
      const std::vector<Usual> Used = writeFastPath(Kernel, Uses, Fixed, Edit);
      for (const ForStmt *Loop : Unrolled)
        addUnrollPragma(Kernel, Edit, *Loop);
      std::vector<std::string> Values;
      for (const Usual &Each : Used)
        Values.push_back(Each.Name + " is " + Each.valueText(Kernel.context()));
      Edit.advise(fmt::format("add a fast path for when {}, as in every launch seen{}",
                              llvm::join(Values, ", "),
                              Unrolled.empty() ? "" : ", and unroll the loops over local arrays"));
      if (llvm::any_of(Used, [](const Usual &Each) {
            return Each.Value > LargestSetting && !isBlockSize(Each);
          }))
        Edit.tieToThisSize();
      Edit.promise(1 + Share * (promiseOf(*Seen, Uses, Used) - 1));
    });
  };
  if (llvm::any_of(Settings, Matters)) {
    Offer("fix=settings", Settings, {}, 1);
    if (const auto Loops = loopsOverLocalArrays(Kernel, Uses, Settings);
        !Loops.empty() && Seen->Uses.LocalBytes > 0)
      Offer("fix=settings unroll=yes", Settings, Loops, 0.9);
  }
  if (Sizes.size() > Settings.size())
    Offer("fix=sizes", Sizes, {}, 0.6);
}

} // namespace gpuopt::transform
