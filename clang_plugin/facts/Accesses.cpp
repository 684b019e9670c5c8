#include "clang_plugin/facts/FactsOf.h"
#include "clang_plugin/facts/Instructions.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace gpuopt {
namespace {

constexpr unsigned WidestBytes = 16;

/// CUDA's half types are structs of integers, so only the code that made a value tells its type.
ValueType typeOf(const Value &Moved, unsigned Depth = 0) {
  const Type *Scalar = Moved.getType()->getScalarType();
  if (Scalar->isFloatingPointTy())
    return Scalar->isDoubleTy()  ? ValueType::Double
           : Scalar->isFloatTy() ? ValueType::Float
           : Scalar->isHalfTy()  ? ValueType::Half
                                 : ValueType::BFloat;
  if (const StringRef Assembly = assemblyOf(Moved); Assembly.contains("f16"))
    return Assembly.contains("bf16") ? ValueType::BFloat : ValueType::Half;
  if (Depth < 4 && isa<BitCastInst, PHINode, InsertElementInst, ZExtInst, TruncInst>(Moved))
    for (const Value *Input : cast<User>(Moved).operands())
      if (const ValueType Found = typeOf(*Input, Depth + 1); Found != ValueType::Integer)
        return Found;
  return ValueType::Integer;
}

bool isReducible(const Instruction &Step) {
  if (const StringRef Text = assemblyOf(Step); !Text.empty())
    return Step.use_empty() &&
           any_of(std::array{".add.", ".max.", ".min.", ".and.", ".or.", ".xor."},
                  [&](StringRef Name) { return Text.contains(Name); });
  const auto *Atomic = dyn_cast<AtomicRMWInst>(&Step);
  return Atomic && Atomic->use_empty() &&
         is_contained({AtomicRMWInst::Add, AtomicRMWInst::FAdd, AtomicRMWInst::Max,
                       AtomicRMWInst::Min, AtomicRMWInst::UMax, AtomicRMWInst::UMin,
                       AtomicRMWInst::And, AtomicRMWInst::Or, AtomicRMWInst::Xor},
                      Atomic->getOperation());
}

bool isOfLibrary(const FlatKernel &Kernel, const Instruction &Step, const Value &Address) {
  const auto *Indexing = dyn_cast<Instruction>(&Address);
  return Step.getDebugLoc() && !Kernel.isUsersOwn(Step) && Indexing &&
         !Kernel.isUsersOwn(*Indexing);
}

/// The members of a float4 are separate accesses here, and one in the machine code.
class Merger {
public:
  void add(Instruction &Step, Value *Address, const DataLayout &Layout,
           std::vector<Access> &Accesses) {
    Access &Latest = Accesses.back();
    if (Latest.Kind == AccessKind::Atomic || Latest.Volatile)
      return;
    int64_t Offset = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Address, Offset, Layout);
    const auto Key = std::tuple(Step.getParent(), Base, Latest.Kind);
    if (const auto Found = Leaders.find(Key); Found != Leaders.end()) {
      const Leader &First = Found->second;
      if (const int64_t End = Offset + Latest.Bytes - First.Offset;
          Offset > First.Offset && End <= First.AlignedBytes) {
        Latest.Merged = true;
        Accesses[First.Index].Bytes =
            std::max<unsigned>(Accesses[First.Index].Bytes, PowerOf2Ceil(End));
        return;
      }
    }
    Leaders[Key] = {Accesses.size() - 1, Offset,
                    std::min<int64_t>(getLoadStoreAlignment(&Step).value(), WidestBytes)};
  }

private:
  struct Leader {
    size_t Index;
    int64_t Offset;
    int64_t AlignedBytes;
  };
  std::map<std::tuple<const BasicBlock *, const Value *, AccessKind>, Leader> Leaders;
};

} // namespace

void addAccesses(const FlatKernel &Kernel, Describer &Describe, Facts &Into) {
  Merger Merge;
  for (Instruction &Step : instructions(Kernel.function())) {
    const bool InAssembly = !assemblyOf(Step).empty();
    const std::optional<MemoryOperation> Operation =
        InAssembly ? assemblyOperationOf(Step) : memoryOperationOf(Step);
    if (!Operation || Kernel.slotOf(Step))
      continue;
    Value *Root = rootOf(*Operation->Address);
    Access At{Describe.siteOf(Step)};
    At.Kind = Operation->Kind;
    At.In = spaceOf(Root);
    At.Target = Root ? std::optional(Describe.bufferOf(*Root)) : std::nullopt;
    At.Address = Describe.exprOf(*Operation->Address, Step.getParent());
    At.Bytes = std::clamp<unsigned>(Kernel.layout().getTypeStoreSize(Operation->Moved), 1,
                                    2 * WidestBytes);
    At.Type =
        typeOf(At.Kind == AccessKind::Load ? Step : *Step.getOperand(isa<StoreInst>(Step) ? 0 : 1));
    At.Volatile =
        Step.isVolatile() || (At.Kind != AccessKind::Atomic && (Step.isAtomic() || InAssembly));
    At.Reducible = isReducible(Step);
    At.OfLibrary = isOfLibrary(Kernel, Step, *Operation->Address->get());
    Into.Accesses.push_back(std::move(At));
    Merge.add(Step, *Operation->Address, Kernel.layout(), Into.Accesses);
  }
}

} // namespace gpuopt
