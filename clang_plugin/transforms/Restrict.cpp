/// Declares a kernel's pointer parameters __restrict__: see docs/transforms/restrict.md.
#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Aliases.h"
#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/math/NestedEdit.h"

#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

struct Pointer {
  const ParmVarDecl *Input = nullptr;
  bool IsRead = false, IsWritten = false, IsVolatile = false;

  std::string name() const { return Input->getNameAsString(); }
};

void requireApartInSource(const KernelCode &Kernel, const Pointer &Written, const Pointer &Other) {
  if (const std::optional<unsigned> Line = lineThatAliases(Kernel, Written.Input, Other.Input))
    throw Refusal(fmt::format("the launch on line {} passes one buffer as both {} and {}", *Line,
                              Written.name(), Other.name()));
}

void requireApartInRun(const KernelCode &Kernel, const Pointer &Written, const Pointer &Other) {
  const auto ValueOf = [&](const Pointer &Each) -> int64_t {
    const auto Given = std::ranges::find(Kernel.arguments(), Each.name(), &KernelArgument::Name);
    if (Given == Kernel.arguments().end() ||
        Given->Offset + Given->Bytes > Kernel.seen()->Arguments.size())
      return 0;
    return evaluate(term::argument(Given->Offset, Given->Bytes),
                    {.Arguments = Kernel.seen()->Arguments});
  };
  if (Kernel.seen() && ValueOf(Written) != 0 && ValueOf(Written) == ValueOf(Other))
    throw Refusal(Written.name() + " and " + Other.name() + " were the same buffer in the run");
}

void declareRestricted(const Survey &Code, const ParmVarDecl &Input, Draft &Edit) {
  const std::string Name = Input.getNameAsString();
  if (const auto Array = Input.getTypeSourceInfo()->getTypeLoc().getAsAdjusted<ArrayTypeLoc>())
    return Edit.replace(spanOf(Code, {Input.getLocation(), Array.getRBracketLoc()}),
                        Array.getElementLoc().getType()->isArrayType()
                            ? "(*__restrict__ " + Name + ")"
                            : "*__restrict__ " + Name);
  if (!Input.getType()->isPointerType())
    throw Refusal(Name + " is not declared as a pointer");
  if (Input.getLocation().isMacroID())
    throw Refusal(Name + " is declared by a macro");
  Edit.replace(spanOf(Code, Input.getLocation()).start(), "__restrict__ ");
}

std::vector<Pointer> pointersOf(const KernelCode &Kernel, const Effects &Done) {
  std::vector<Pointer> All;
  for (const ParmVarDecl *Input : Kernel.function().parameters()) {
    if (!Input->getType()->isObjectPointerType() || !Input->getIdentifier())
      continue;
    Pointer &Each = All.emplace_back(Input);
    for (const MemoryAccess &Access : Done.Accesses)
      if (Access.At.In == MemorySpace::Global && (Access.At.Root == Input || !Access.At.Root)) {
        Each.IsRead |= Access.Kind != MemoryAccess::Store;
        Each.IsWritten |= Access.writes() && !Input->getType()->getPointeeType().isConstQualified();
        Each.IsVolatile |= Access.isVolatile();
      }
  }
  return All;
}

/// True if the compiler could move a load across a store, or keep a value, once it knows more.
bool mayGain(const KernelCode &Kernel, const Effects &Done) {
  bool Stored = false;
  for (const MemoryAccess &Each : Done.Accesses) {
    if (Each.At.In != MemorySpace::Global)
      continue;
    if ((Stored && Each.Kind != MemoryAccess::Store) ||
        (Each.writes() && !Kernel.loopsAround(Each.Via ? *Each.Via : *Each.Node).empty()))
      return true;
    Stored |= Each.writes();
  }
  return false;
}

} // namespace

void restrictPointers(const KernelCode &Kernel, Offers &Out) {
  const Effects Done = effectsOf(Kernel, Kernel.body());
  const std::vector<Pointer> All = pointersOf(Kernel, Done);
  // __restrict__ also lets a compiler keep a value across a barrier, so a buffer through which
  // threads may talk to each other goes without.
  const bool Synchronises =
      !Done.Barriers.empty() || !Done.WarpOperations.empty() || !Done.Opaque.empty();
  std::vector<Pointer> Chosen;
  llvm::copy_if(All, std::back_inserter(Chosen), [&](const Pointer &Each) {
    return !Each.Input->getType().isRestrictQualified() && !Each.IsVolatile &&
           (Each.IsRead || Each.IsWritten) && !(Synchronises && Each.IsRead && Each.IsWritten);
  });
  if (Chosen.empty() && Kernel.lead())
    throw Refusal("compilers heed __restrict__ only on a kernel's own pointer parameters");
  if (Chosen.empty() || All.size() < 2)
    return;
  Out.add("", [&](Draft &Edit) {
    for (const Pointer &Written : All)
      for (const Pointer &Other : All)
        if (Written.IsWritten && &Written != &Other && (Other.IsRead || Other.IsWritten)) {
          requireApartInSource(Kernel, Written, Other);
          requireApartInRun(Kernel, Written, Other);
        }
    const FunctionDecl &Written = patternOf(Kernel.function());
    std::vector<std::string> Names;
    for (const Pointer &Each : Chosen) {
      const auto Own = llvm::find_if(Written.parameters(), [&](const ParmVarDecl *Input) {
        return Input->getLocation() == Each.Input->getLocation();
      });
      if (Own == Written.param_end())
        throw Refusal(Each.name() + " is not declared as a pointer");
      declareRestricted(Kernel.survey(), **Own, Edit);
      Names.push_back(Each.name());
    }
    Edit.advise("declare " + listedOnce(Names) + " __restrict__");
    Edit.assume(listedOnce(Names) + (Names.size() == 1 ? " never overlaps" : " never overlap") +
                " another buffer where either is written");
    // Without a repeated access, it only lets loads take the read-only path.
    Edit.promise(Kernel.lead() ? 1.5 : mayGain(Kernel, Done) ? 1.15 : 1.02);
  });
}

} // namespace gpuopt::transform
