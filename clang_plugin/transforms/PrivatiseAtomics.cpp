/// Gives each block its own copy, in shared memory, of a table that atomics update.
#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/reductions/Atomics.h"
#include "clang_plugin/transforms/reductions/BlockFrame.h"

namespace gpuopt::transform {
namespace {

constexpr int64_t MostCopyBytes = 32 << 10;
/// The entries of a copy, where nothing shows the table's size.
constexpr int64_t UnknownBins = 1024;
/// A table that is larger than its copy by more than this mostly misses it.
constexpr int64_t MostExcess = 4;

struct Entry {
  AtomicUpdate Update;
  const Expr *Base = nullptr;
  const Expr *Index = nullptr;
};

/// The updates of one buffer.
struct Table {
  std::vector<Entry> Entries;
  int64_t Bins = 0;
};

/// Reads `&base[index]` and `base + index`.
std::optional<Entry> entryOf(const AtomicUpdate &Update) {
  const Expr &Pointer = bare(Update.pointer());
  const auto *Taken = dyn_cast<UnaryOperator>(&Pointer);
  if (const auto *Element = Taken && Taken->getOpcode() == UO_AddrOf
                                ? dyn_cast<ArraySubscriptExpr>(&bare(*Taken->getSubExpr()))
                                : nullptr)
    return Entry{Update, Element->getBase(), Element->getIdx()};
  const auto *Sum = dyn_cast<BinaryOperator>(&Pointer);
  if (Sum && Sum->getOpcode() == BO_Add && Sum->getLHS()->getType()->isPointerType())
    return Entry{Update, Sum->getLHS(), Sum->getRHS()};
  return std::nullopt;
}

/// How many values Index can take, if its type or its last operation says so.
std::optional<int64_t> rangeOf(const KernelCode &Kernel, const Expr &Index) {
  const Expr &Node = bare(Index);
  if (Kernel.context().getTypeSize(Node.getType()) == 8)
    return 256;
  if (const VarDecl *Variable = variableOf(Node); Variable && Kernel.soleValueOf(*Variable))
    return rangeOf(Kernel, *Kernel.soleValueOf(*Variable));
  const auto *Both = dyn_cast<BinaryOperator>(&Node);
  if (!Both || (Both->getOpcode() != BO_Rem && Both->getOpcode() != BO_And))
    return std::nullopt;
  const std::optional<int64_t> Limit = Kernel.observedValueOf(*Both->getRHS());
  return Limit > 0 ? std::optional(*Limit + (Both->getOpcode() == BO_And)) : std::nullopt;
}

int64_t likelyBinsOf(const KernelCode &Kernel, const Entry &First) {
  const int64_t Bytes = Kernel.context().getTypeSizeInChars(First.Update.type()).getQuantity();
  if (Kernel.lead() && Kernel.concerns(*First.Update.Call) &&
      Kernel.lead()->Figures.contains("bins"))
    return Kernel.lead()->Figures.at("bins");
  if (const std::optional<int64_t> Range = rangeOf(Kernel, *First.Index))
    return *Range;
  if (const auto *Array = Kernel.context().getAsConstantArrayType(bare(*First.Base).getType()))
    return Array->getSExtSize();
  const Observed *Seen = Kernel.seen();
  if (!Seen || !Seen->BufferBytes.contains(First.Update.At.Name))
    return UnknownBins;
  // A table that a rule found hot may lie at the start of a large allocation.
  const int64_t Room = static_cast<int64_t>(Seen->BufferBytes.at(First.Update.At.Name)) / Bytes;
  return Kernel.lead() && Room * Bytes > MostCopyBytes * MostExcess ? UnknownBins : Room;
}

/// True if each thread has an element of its own, or all have the same.
bool isRegular(const KernelCode &Kernel, const Dependence &Flow, const Expr &Index) {
  const Polynomial Place = polynomialOf(Kernel, Index);
  return Flow.of(Index).isUniformInBlock() ||
         Place.strideOf(Symbol::of({Builtin::ThreadIdx, 0})).value_or(0) != 0;
}

std::vector<Table> tablesOf(const KernelCode &Kernel, bool Strides) {
  std::vector<Table> Tables;
  const std::vector<AtomicUpdate> Updates = atomicUpdatesOf(Kernel);
  if (Updates.empty())
    return Tables;
  const Dependence Flow(Kernel);
  for (const AtomicUpdate &Each : Updates) {
    const std::optional<Entry> Next = entryOf(Each);
    // An earlier edit has left an update of the copy beside this one.
    const auto IsFallback = [&](const AtomicUpdate &Other) {
      const auto *Choice = dyn_cast<IfStmt>(Kernel.parentOf(*Other.Call));
      return Other.At.In == MemorySpace::Shared && Choice && Choice->getElse() == Each.Call;
    };
    if (!Next || Each.At.In != MemorySpace::Global || isRegular(Kernel, Flow, *Next->Index) ||
        effectsOf(Kernel, *Each.Call).uses(MemorySpace::Shared) ||
        llvm::any_of(Updates, IsFallback) || !Flow.of(*Next->Base).isUniformInBlock() ||
        !BlockFrame::holdsAtEnd(Kernel, *Next->Base, Strides) ||
        !isOnlyUpdatedIn(Kernel, Kernel.body(), Each))
      continue;
    const auto Same = llvm::find_if(Tables, [&](const Table &Known) {
      return isSameValue(Kernel, *Known.Entries[0].Base, *Next->Base) &&
             Known.Entries[0].Update.function() == Each.function();
    });
    (Same == Tables.end() ? Tables.emplace_back() : *Same).Entries.push_back(*Next);
  }
  const Observed *Seen = Kernel.seen();
  const int64_t Taken = Seen ? Seen->Uses.StaticSharedBytes + Seen->Launch.DynamicSharedBytes : 0;
  for (Table &Each : Tables) {
    const int64_t Fits =
        std::min(MostCopyBytes, int64_t{MostSharedBytes} - Taken) / std::ssize(Tables) /
        Kernel.context().getTypeSizeInChars(Each.Entries[0].Update.type()).getQuantity();
    const int64_t Likely = likelyBinsOf(Kernel, Each.Entries[0]);
    Each.Bins = Likely <= Fits * MostExcess ? std::min(Likely, Fits) : 0;
  }
  std::erase_if(Tables, [](const Table &Each) { return Each.Bins < 2; });
  return Tables;
}

/// Shared memory adds integers in one step, but reals in a loop. So ones are counted as integers.
bool countsOnes(const KernelCode &Kernel, const Table &Counts) {
  return llvm::all_of(Counts.Entries, [&](const Entry &Each) {
    llvm::APFloat Value(0.0);
    return Each.Update.type()->isRealFloatingType() &&
           Each.Update.operand().EvaluateAsFloat(Value, Kernel.context()) &&
           Value.isExactlyValue(1.0);
  });
}

void privatise(const KernelCode &Kernel, const std::vector<Table> &Tables, bool Strides,
               Draft &Edit) {
  const Survey &Code = Kernel.survey();
  const auto Fresh = [&](const std::string &Words) {
    return Edit.freshName(Kernel.function(), Words);
  };
  BlockFrame Frame(Kernel, Edit, Strides);
  const std::string Thread = Fresh("thread"), Threads = Fresh("threads"), Bin = Fresh("slot");
  std::string Prologue = fmt::format(
      "// The block updates its own copy of the first entries, and hands it in at the end.\n"
      "const unsigned {} = blockDim.x * blockDim.y * blockDim.z;\n"
      "const unsigned {} = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n",
      Threads, Thread);
  std::string Epilogue = "__syncthreads();\n";
  for (const Table &Each : Tables) {
    const Entry &First = Each.Entries.front();
    const AtomicUpdate &Update = First.Update;
    const bool Counts = countsOnes(Kernel, Each);
    const std::string Type = valueTypeText(Kernel, *First.Base);
    const std::string Base = operandTextOf(Code, *First.Base);
    const std::string Own = Fresh("block " + Update.At.Root->getNameAsString());
    const std::string Size = Fresh("private slots");
    const std::string Identity = identityText(Kernel, Edit, Update.Kind, Update.type());
    const std::string Loop =
        fmt::format("for (unsigned {0} = {1}; {0} < {2}; {0} += {3})", Bin, Thread, Size, Threads);
    Prologue += fmt::format("constexpr unsigned {0} = {1};\n__shared__ {2} {3}[{0}];\n"
                            "{4}\n{3}[{5}] = {6};\n",
                            Size, Each.Bins, Counts ? "unsigned" : Type, Own, Loop, Bin, Identity);
    const std::string Kept = fmt::format("{}[{}]", Own, Bin);
    Epilogue += fmt::format("{}\nif ({} != {})\n{}(&{}[{}], {});\n", Loop, Kept, Identity,
                            Update.Kind == FoldKind::Sum ? "atomicAdd" : Update.function(), Base,
                            Bin, Counts ? fmt::format("static_cast<{}>({})", Type, Kept) : Kept);
    for (const Entry &One : Each.Entries) {
      const std::string Operand = Frame.textOf(One.Update.operand());
      const std::string Text = fmt::format(
          "const size_t {0} = {1};\nif ({0} < {2})\n{3}(&{4}, {5});\nelse\n{3}(&{6}[{0}], {7});",
          Bin, Frame.textOf(*One.Index), Size, Update.function(), Kept, Counts ? "1u" : Operand,
          Base, Operand);
      const auto *Block = dyn_cast<CompoundStmt>(Kernel.parentOf(*One.Update.Call));
      const bool HasScope =
          Block && Block != &Kernel.body() && Block->body_back() == One.Update.Call;
      Frame.replace(statementSpanOf(Code, *One.Update.Call),
                    HasScope ? Text : "{\n" + Text + "\n}");
    }
    noteDeferral(Kernel, Kernel.body(), Update, Edit);
  }
  Frame.finish(Prologue + "__syncthreads();\n", Epilogue);
}

} // namespace

void privatiseAtomics(const KernelCode &Kernel, Offers &Out) {
  for (const bool Strides : {false, true}) {
    const std::vector<Table> Tables = tablesOf(Kernel, Strides);
    if (Tables.empty() || (Strides && !BlockFrame::mayStride(Kernel)))
      continue;
    Out.add(Strides ? "stride" : "", [&](Draft &Edit) {
      privatise(Kernel, Tables, Strides, Edit);
      std::vector<std::string> Copies;
      for (const Table &Each : Tables)
        Copies.push_back(
            fmt::format("the first {} entries of {}", Each.Bins, Each.Entries[0].Update.At.Name));
      Edit.advise(fmt::format("give each block a copy of {} in shared memory{}",
                              llvm::join(Copies, " and "),
                              Strides ? ", and let fewer blocks stride over the grid" : ""));
      Edit.promise(Strides || !BlockFrame::mayStride(Kernel) ? 5 : 1.5);
    });
  }
}

} // namespace gpuopt::transform
