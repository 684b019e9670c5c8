/// Merges atomic updates of one address: those of a thread's loop, of a warp, or of a block.
#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/reductions/Atomics.h"
#include "clang_plugin/transforms/reductions/BlockFrame.h"

namespace gpuopt::transform {
namespace {

struct Site {
  AtomicUpdate Update;
  const Stmt *Loop = nullptr; ///< The outermost in which its address stays the same.
  bool IsShared = false;      ///< Lanes of a warp are likely to have the same address.
  bool IsUniform = false;     ///< All threads of a block have, in every turn.
};

const Stmt *outermostSteadyLoop(const KernelCode &Kernel, const AtomicUpdate &Update) {
  const Effects Pointer = effectsOf(Kernel, Update.pointer());
  if (Update.pointer().HasSideEffects(Kernel.context(), /*IncludePossibleEffects=*/false))
    return nullptr;
  const Stmt *Found = nullptr;
  for (const Stmt *Loop : Kernel.loopsAround(*Update.Call)) {
    const Effects Done = effectsOf(Kernel, *Loop);
    const std::vector<const VarDecl *> Inner = declaredIn(*Loop);
    const auto Changes = [&](const VarDecl *Each) {
      return Each->hasLocalStorage() &&
             (Done.Written.contains(Each) || llvm::is_contained(Inner, Each));
    };
    const auto IsOverwritten = [&](const MemoryAccess &Load) {
      return llvm::any_of(Done.Accesses, [&](const MemoryAccess &Each) {
        return Each.writes() && (!Each.At.Root || Each.At.Name == Load.At.Name);
      });
    };
    if (!Done.Returns.empty() || !Done.Barriers.empty() || llvm::any_of(Pointer.Read, Changes) ||
        llvm::any_of(Pointer.Accesses, IsOverwritten) || !isOnlyUpdatedIn(Kernel, *Loop, Update))
      break;
    Found = Loop;
  }
  return Found;
}

std::vector<Site> sitesOf(const KernelCode &Kernel) {
  std::vector<Site> Sites;
  const std::vector<AtomicUpdate> Updates = atomicUpdatesOf(Kernel);
  if (Updates.empty())
    return Sites;
  const Dependence Flow(Kernel);
  for (const AtomicUpdate &Each : Updates) {
    const Sources From = Flow.of(Each.pointer());
    const bool IsContended = !isForOneThread(Kernel, Each);
    const bool Moves = llvm::any_of(From.Variables, [&](const VarDecl *Variable) {
      return Variable->hasLocalStorage() && Kernel.isChanged(*Variable);
    });
    Sites.push_back(
        {Each, outermostSteadyLoop(Kernel, Each),
         IsContended && (From.isUniformAlong(0) || (Kernel.lead() && Kernel.concerns(*Each.Call))),
         IsContended && From.isUniformInBlock() && !Moves &&
             Kernel.functionOf(*Each.Call) == &Kernel.function()});
  }
  return Sites;
}

/// A helper with the atomic's own parameters, which is right for any lanes that call it together.
std::string needWarpAtomic(const KernelCode &Kernel, Draft &Edit, const Site &Hot) {
  const std::string Function = Hot.Update.function();
  const FoldKind Kind = Hot.Update.Kind;
  return Edit.needHelper(
      Kernel, Function + (Hot.IsUniform ? "PerWarp" : "PerAddress"),
      fmt::format(R"(// One {0} for all the lanes that are here{1}.
template <typename T, typename Operand> __device__ void @(T *address, Operand operand) {{
  const unsigned peers = {2};
  const int lane = (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
  const T own = operand;
  T total = own;
  if (peers == 0xffffffffu) {{
    for (int offset = 16; offset > 0; offset /= 2)
      {3}
  }} else {{
    for (unsigned rest = peers & (peers - 1); rest != 0; rest &= rest - 1)
      {4}
  }}
  if (lane == __ffs(peers) - 1)
    {0}(address, total);
}})",
                  Function, Hot.IsUniform ? ", which must have one address" : " with one address",
                  Hot.IsUniform ? "__activemask()"
                                : "__match_any_sync(__activemask(), "
                                  "reinterpret_cast<unsigned long long>(address))",
                  foldText(Kind, "total", "__shfl_down_sync(peers, total, offset)"),
                  foldText(Kind, "total", "__shfl_sync(peers, own, __ffs(rest) - 1)")));
}

/// A variable that collects a thread's operands.
struct Collector {
  std::string Name, Identity, Declaration;

  Collector(const KernelCode &Kernel, Draft &Edit, const AtomicUpdate &Update)
      : Name(Edit.freshName(Kernel.function(), "pending")),
        Identity(identityText(Kernel, Edit, Update.Kind, Update.type())),
        Declaration(fmt::format("{} {} = {};\n", valueTypeText(Kernel, Update.pointer()), Name,
                                Identity)) {}

  /// What takes the place of the atomic's call.
  std::string take(const KernelCode &Kernel, const AtomicUpdate &Update,
                   std::string Operand) const {
    const QualType Given = bare(Update.operand()).getType();
    const bool Converts = Update.Kind == FoldKind::Sum
                              ? Given->isIntegerType() || !Update.type()->isIntegerType()
                              : Kernel.context().hasSameUnqualifiedType(Given, Update.type());
    if (!Converts)
      Operand =
          fmt::format("static_cast<{}>({})", valueTypeText(Kernel, Update.pointer()), Operand);
    std::string Statement = foldText(Update.Kind, Name, Operand);
    Statement.pop_back();
    return Statement;
  }
};

void mergeLocally(const KernelCode &Kernel, const std::vector<Site> &Sites, bool InWarps,
                  Draft &Edit) {
  const Survey &Code = Kernel.survey();
  for (const Site &Each : Sites) {
    const AtomicUpdate &Update = Each.Update;
    const bool Shuffles = InWarps && Each.IsShared;
    const std::string Function = Shuffles ? needWarpAtomic(Kernel, Edit, Each) : Update.function();
    if (Each.Loop) {
      const Collector Own(Kernel, Edit, Update);
      Edit.addBefore(Kernel, *Each.Loop,
                     "// Collects the loop's updates for one atomic operation.\n" +
                         Own.Declaration);
      Edit.replace(*Update.Call, Own.take(Kernel, Update, textOf(Code, Update.operand())));
      // An address that the loop did not use may not be valid.
      Edit.addAfter(Kernel, *Each.Loop,
                    fmt::format("if ({0} != {1})\n{2}({3}, {0});", Own.Name, Own.Identity, Function,
                                textOf(Code, Update.pointer())));
      noteDeferral(Kernel, *Each.Loop, Update, Edit);
    } else if (Shuffles) {
      Edit.replace(*Update.Call->getCallee(), Function);
      Edit.loosen(Update.type()->isIntegerType() ? FixClass::Exact : FixClass::Rounding);
    }
  }
}

/// Those that can wait until the block's end.
std::vector<AtomicUpdate> deferrable(const KernelCode &Kernel, const std::vector<Site> &Sites,
                                     bool Strides) {
  std::vector<AtomicUpdate> Found;
  for (const Site &Each : Sites)
    if (Each.IsUniform && Each.Update.At.In == MemorySpace::Global &&
        BlockFrame::holdsAtEnd(Kernel, Each.Update.pointer(), Strides) &&
        isOnlyUpdatedIn(Kernel, Kernel.body(), Each.Update))
      Found.push_back(Each.Update);
  return Found;
}

void mergeInBlock(const KernelCode &Kernel, const std::vector<AtomicUpdate> &Updates, bool Strides,
                  Draft &Edit) {
  const Survey &Code = Kernel.survey();
  BlockFrame Frame(Kernel, Edit, Strides);
  std::string Prologue = "// Each thread collects its updates, and the block makes them at once.\n";
  std::string Totals, Flushes;
  std::map<std::string, Collector> ByCall;
  for (const AtomicUpdate &Each : Updates) {
    const std::string Call = fmt::format("{}({}", Each.function(), textOf(Code, Each.pointer()));
    const auto [Place, IsNew] = ByCall.try_emplace(Call, Kernel, Edit, Each);
    const Collector &Own = Place->second;
    Frame.replace(spanOf(Code, Each.Call->getSourceRange()),
                  Own.take(Kernel, Each, Frame.textOf(Each.operand())));
    noteDeferral(Kernel, Kernel.body(), Each, Edit);
    if (!IsNew)
      continue;
    Prologue += Own.Declaration;
    Totals += fmt::format("{0} = {1}({0});\n", Own.Name, needBlockFold(Kernel, Edit, Each.Kind));
    Flushes += fmt::format("if ({0} != {1})\n{2}, {0});\n", Own.Name, Own.Identity, Call);
  }
  Frame.finish(Prologue, fmt::format("{}if (threadIdx.x + threadIdx.y + threadIdx.z == 0) {{\n{}}}",
                                     Totals, Flushes));
}

} // namespace

void reduceAtomics(const KernelCode &Kernel, Offers &Out) {
  const std::vector<Site> Sites = sitesOf(Kernel);
  const auto Lines = [&](const auto &IsTaken) {
    llvm::SetVector<unsigned> Numbers;
    for (const Site &Each : Sites)
      if (IsTaken(Each))
        Numbers.insert(Kernel.lineOf(*Each.Update.Call));
    return fmt::format(
        "line{} {}", Numbers.size() > 1 ? "s" : "",
        llvm::join(llvm::map_range(Numbers, [](unsigned Line) { return std::to_string(Line); }),
                   ", "));
  };
  // The compiler itself merges a warp's integer updates of one address.
  const bool IsReal = llvm::any_of(Sites, [](const Site &Each) {
    return Each.IsShared && !Each.Update.type()->isIntegerType();
  });
  const bool IsUniform = llvm::any_of(Sites, std::mem_fn(&Site::IsUniform));
  const double WarpGain = !IsUniform ? 1.3 : IsReal ? 8 : 1.2;
  if (llvm::any_of(Sites, std::mem_fn(&Site::Loop)))
    Out.add("thread", [&](Draft &Edit) {
      mergeLocally(Kernel, Sites, false, Edit);
      Edit.advise("collect the atomic updates at " + Lines(std::mem_fn(&Site::Loop)) +
                  " in a variable, and make one after the loop");
      Edit.promise(2);
    });
  if (llvm::any_of(Sites, std::mem_fn(&Site::IsShared)))
    Out.add("warp", [&](Draft &Edit) {
      mergeLocally(Kernel, Sites, true, Edit);
      Edit.advise("merge each warp's atomic updates at " + Lines(std::mem_fn(&Site::IsShared)) +
                  " into one for each address");
      Edit.promise(WarpGain);
    });
  for (const bool Strides : {false, true}) {
    const std::vector<AtomicUpdate> Updates = deferrable(Kernel, Sites, Strides);
    if (Updates.empty() || (Strides && !BlockFrame::mayStride(Kernel)))
      continue;
    Out.add(Strides ? "block stride" : "block", [&](Draft &Edit) {
      mergeInBlock(Kernel, Updates, Strides, Edit);
      Edit.advise("merge each block's atomic updates at " + Lines([&](const Site &Each) {
                    return std::ranges::count(Updates, Each.Update.Call, &AtomicUpdate::Call) > 0;
                  }) +
                  " into one" + (Strides ? ", and let fewer blocks stride over the grid" : ""));
      Edit.promise(WarpGain * (Strides ? 3 : 1.5));
    });
  }
}

} // namespace gpuopt::transform
