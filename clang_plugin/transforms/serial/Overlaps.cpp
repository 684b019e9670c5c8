#include "clang_plugin/transforms/serial/Overlaps.h"

#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Aliases.h"

namespace gpuopt::transform::serial {

void Assumptions::addApart(const std::string &Written, const std::string &Other) {
  if (!Apart.contains(Other) || !Apart[Other].contains(Written))
    Apart[Written].insert(Other);
}

void Assumptions::add(const Assumptions &More) {
  for (const auto &[Written, Rest] : More.Apart)
    for (const std::string &Other : Rest)
      addApart(Written, Other);
  Others.insert(More.Others.begin(), More.Others.end());
}

void Assumptions::stateIn(Draft &Edit) const {
  for (const auto &[Written, Rest] : Apart)
    Edit.assume(Written + " never overlaps " + llvm::join(Rest, " or "));
  for (const std::string &Each : Others)
    Edit.assume(Each);
}

Overlaps::Overlaps(const KernelCode &Kernel)
    : Kernel(Kernel), Whole(effectsOf(Kernel, Kernel.body())) {
  for (const MemoryAccess &Each : Whole.Accesses)
    Origins.emplace(Each.Node, Each.At);
}

std::vector<Address> Overlaps::originsOf(const MemoryAccess &Access) const {
  const bool IsGiven = isa_and_nonnull<ParmVarDecl>(Access.At.Root) &&
                       !llvm::is_contained(Kernel.function().parameters(), Access.At.Root);
  if (!IsGiven)
    return {Access.At};
  std::vector<Address> Found;
  for (const auto &[Node, At] : llvm::make_range(Origins.equal_range(Access.Node)))
    Found.push_back(At);
  // The kernel's own effects leave out what reaches a scalar of the caller.
  if (Found.empty())
    Found.push_back({Access.At.Root, Access.At.Name, MemorySpace::Local});
  return Found;
}

bool Overlaps::liesIn(const MemoryAccess &Access, MemorySpace Space) const {
  return llvm::all_of(originsOf(Access),
                      [&](const Address &Each) { return Each.Root && Each.In == Space; });
}

bool areOneBuffer(const KernelCode &Kernel, const Address &First, const Address &Second) {
  const auto PointerOf = [&](const Address &Place) -> std::optional<int64_t> {
    const auto Given = std::ranges::find(Kernel.arguments(), Place.Name, &KernelArgument::Name);
    if (!Kernel.seen() || Given == Kernel.arguments().end() ||
        Given->Offset + Given->Bytes > Kernel.seen()->Arguments.size())
      return std::nullopt;
    return evaluate(term::argument(Given->Offset, Given->Bytes),
                    {.Arguments = Kernel.seen()->Arguments});
  };
  return First.Name == Second.Name || lineThatAliases(Kernel, First.Root, Second.Root) ||
         (PointerOf(First).value_or(0) != 0 && PointerOf(First) == PointerOf(Second));
}

bool Overlaps::areApart(const MemoryAccess &Write, const MemoryAccess &Other,
                        Assumptions &Needed) const {
  if (!Write.At.Root || !Other.At.Root)
    return false;
  // A helper's parameter counts as global memory until its callers are known.
  const bool IsOwnArray = Write.At.In == MemorySpace::Local || Other.At.In == MemorySpace::Local;
  if ((IsOwnArray || Write.At.In == Other.At.In) && !mayAlias(Write.At, Other.At))
    return true;
  // What other kernels pass to a helper is neither known nor checked.
  const FunctionDecl *Owner = Kernel.functionOf(Other.Via ? *Other.Via : *Other.Node);
  if (!Owner || Kernel.isShared(*Owner))
    return false;
  Assumptions Added;
  for (const Address &First : originsOf(Write))
    for (const Address &Second : originsOf(Other)) {
      if (!mayAlias(First, Second))
        continue;
      if (!First.Root || !Second.Root || First.In != MemorySpace::Global ||
          areOneBuffer(Kernel, First, Second))
        return false;
      Added.addApart(First.Name, Second.Name);
    }
  Needed.add(Added);
  return true;
}

bool Overlaps::isReadOnly(const MemoryAccess &Access, Assumptions &Needed) const {
  return llvm::all_of(Whole.Accesses, [&](const MemoryAccess &Each) {
    return !Each.writes() || areApart(Each, Access, Needed);
  });
}

} // namespace gpuopt::transform::serial
