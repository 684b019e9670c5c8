/// Takes a thread's arrays out of local memory: see docs/transforms/rehome-arrays.md.
#include "clang_plugin/transforms/arrays/ArrayText.h"
#include "clang_plugin/transforms/arrays/LocalArrays.h"
#include "clang_plugin/transforms/kit/Purity.h"
#include "clang_plugin/transforms/math/MathSites.h"
#include "clang_plugin/transforms/math/NestedEdit.h"

namespace gpuopt::transform {
namespace {

/// Beyond this many elements, a chain of comparisons costs more than the memory access.
constexpr int64_t LongestChain = 32;

constexpr const char *ElementAt =
    R"(// Reads array[index] with constant subscripts only, so that the array can stay in registers.
template <class T, int N> $ inline T @(const T (&array)[N], int index) {
T found = array[0];
#pragma unroll
for (int i = 1; i < N; ++i) {
const T element = array[i];
found = i == index ? element : found;
}
return found;
})";

constexpr const char *SetElement =
    R"(// Sets array[index] with constant subscripts only, so that the array can stay in registers.
template <class T, int N, class V> $ inline void @(T (&array)[N], int index, V value) {
#pragma unroll
for (int i = 0; i < N; ++i) array[i] = i == index ? T(value) : T(array[i]);
})";

constexpr const char *AddToElement =
    R"(// Adds to array[index] with constant subscripts only, so that the array can stay in registers.
template <class T, int N, class V> $ inline void @(T (&array)[N], int index, V value) {
#pragma unroll
for (int i = 0; i < N; ++i) array[i] = i == index ? T(array[i] + value) : T(array[i]);
})";

std::string namesOf(const std::vector<LocalArray> &Arrays) {
  std::vector<std::string> Names;
  for (const LocalArray &Each : Arrays)
    Names.push_back(Each.Variable->getNameAsString());
  return listedOnce(Names);
}

bool isTable(const KernelCode &Kernel, const VarDecl &Array) {
  // Clang takes the address of a __shared__ variable for a constant, but each block has its own.
  const auto IsShared = [](const DeclRefExpr *Mention) {
    return Mention->getDecl()->hasAttr<CUDASharedAttr>();
  };
  return Array.hasInit() && Array.getInit()->isConstantInitializer(Kernel.context(), false) &&
         llvm::none_of(allIn<DeclRefExpr>(*Array.getInit()), IsShared) &&
         Kernel.context().getBaseElementType(Array.getType()).isTrivialType(Kernel.context()) &&
         !Kernel.isChanged(Array);
}

void makeStatic(const KernelCode &Kernel, const std::vector<LocalArray> &Tables, Draft &Edit) {
  for (const LocalArray &Each : Tables) {
    const DeclStmt &Declared = *Kernel.declarationOf(*Each.Variable);
    if (!Declared.isSingleDecl() || Kernel.functionOf(Declared)->isConstexprSpecified())
      throw Refusal("the declaration of " + Each.Variable->getNameAsString() + " cannot be static");
    // Ahead of an array of pointers, const would apply to what they point at.
    const QualType Type = Each.Variable->getType();
    const bool AddsConst = !Type.isConstant(Kernel.context()) &&
                           !Kernel.context().getBaseElementType(Type)->isPointerType();
    Edit.insertBefore(Declared, AddsConst ? "static const " : "static ");
  }
  Edit.advise("declare " + namesOf(Tables) + " static, so that no thread fills its own copy");
  Edit.promise(1.5);
}

/// Rewrites the uses whose index comes from data as calls that compare it with each element's.
class Selector {
public:
  Selector(const KernelCode &Kernel, Draft &Edit) : Kernel(Kernel), Edit(Kernel, Edit) {}

  void write(const std::vector<LocalArray> &Arrays) {
    std::vector<std::pair<Span, const ArraySubscriptExpr *>> InnerFirst;
    for (const LocalArray &Each : Arrays) {
      assumeNoSkippedUse(Kernel.survey(), *Each.Variable, Edit.draft());
      for (const ElementUse &Use : elementUsesOf(Kernel, *Each.Variable))
        if (isSteeredByData(Kernel, *Use.Indices[0]))
          InnerFirst.emplace_back(spanOf(Kernel.survey(), actionOn(*Use.Whole).getSourceRange()),
                                  Use.Whole);
    }
    std::ranges::stable_sort(InnerFirst, {},
                             [](const auto &Each) { return Each.first.End - Each.first.Begin; });
    for (const auto &[Bytes, Element] : InnerFirst)
      Edit.replace(actionOn(*Element), callFor(*Element));
    Edit.finish();
  }

private:
  /// The assignment or increment that changes Element, or else Element itself.
  const Expr &actionOn(const ArraySubscriptExpr &Element) const {
    if (Kernel.useOf(Element) == Use::Read)
      return Element;
    const Stmt *Action = Kernel.parentOf(Element);
    if (!isa<BinaryOperator, UnaryOperator>(Action) || &Kernel.statementOf(Element) != Action)
      throw Refusal(fmt::format("line {} changes an element inside a larger expression",
                                Kernel.lineOf(Element)));
    return *cast<Expr>(Action);
  }

  std::string callFor(const ArraySubscriptExpr &Element) {
    const FunctionDecl &Owner = *Kernel.functionOf(Element);
    const std::string Place =
        Edit.text(*Element.getBase()) + ", " + Edit.argument(*Element.getIdx());
    const auto Call = [&](const char *Name, const char *Definition, const std::string &Value) {
      return fmt::format("{}({}{})", Edit.needHelper(Owner, runsOnHost(Owner), Name, Definition),
                         Place, Value.empty() ? "" : ", " + Value);
    };
    const Expr &Action = actionOn(Element);
    if (&Action == &Element)
      return Call("elementAt", ElementAt, "");
    if (const auto *Step = dyn_cast<UnaryOperator>(&Action))
      return Call("addToElement", AddToElement, Step->isIncrementOp() ? "1" : "-1");
    const auto &Setting = cast<BinaryOperator>(Action);
    if (Setting.getOpcode() != BO_AddAssign && hasSideEffect(Kernel, *Element.getIdx()) &&
        Setting.isCompoundAssignmentOp())
      throw Refusal(fmt::format("the index on line {} has a side effect", Kernel.lineOf(Element)));
    // The compiler may fuse a product with the sum in one version and not in the other.
    if (Setting.isCompoundAssignmentOp() && Element.getType()->isRealFloatingType())
      Edit.draft().loosen(FixClass::Rounding);
    const std::string Value = Edit.argument(*Setting.getRHS());
    if (Setting.getOpcode() == BO_Assign)
      return Call("setElement", SetElement, Value);
    if (Setting.getOpcode() == BO_AddAssign)
      return Call("addToElement", AddToElement, Value);
    return Call("setElement", SetElement,
                fmt::format("{} {} {}", Call("elementAt", ElementAt, ""),
                            Setting.getOpcodeStr().drop_back().str(),
                            Edit.operand(*Setting.getRHS())));
  }

  const KernelCode &Kernel;
  NestedEdit Edit;
};

/// The most threads that a block of the kernel can have, if the source says.
std::optional<uint64_t> mostThreadsOf(const KernelCode &Kernel) {
  if (const std::optional<Dim3> Block = Kernel.fixedBlock())
    return volume(*Block);
  const auto *Bounds = Kernel.function().getAttr<CUDALaunchBoundsAttr>();
  return Bounds ? constantOf(*Bounds->getMaxThreads(), Kernel.context()) : std::nullopt;
}

/// The statements that give Array's column the values of its initialiser, which must be zeros.
std::string clearingOf(const KernelCode &Kernel, const VarDecl &Array, const Dimension &Size,
                       const std::string &Thread, Draft &Edit) {
  const auto *List = dyn_cast<InitListExpr>(&bare(*Array.getInit()));
  if (!List || !Size.Size || !llvm::all_of(List->inits(), [&](const Expr *Value) {
        return realConstantOf(*Value, Kernel.context()) == 0;
      }))
    throw Refusal(Array.getNameAsString() + " has an initialiser that is not all zeros");
  return fmt::format("\nfor (int {0} = 0; {0} < {1}; ++{0}) {2}[{0}][{3}] = 0;",
                     Edit.freshName(*Kernel.functionOf(*List), "element"),
                     operandTextOf(Kernel.survey(), *Size.Size), Array.getNameAsString(), Thread);
}

void share(const KernelCode &Kernel, const std::vector<LocalArray> &Arrays, Draft &Edit) {
  const Survey &Code = Kernel.survey();
  const std::optional<uint64_t> Threads = mostThreadsOf(Kernel);
  if (!Threads)
    throw Refusal("the source does not fix the size of a block, on which the array's would depend");
  const std::string Count = Edit.freshName(Kernel.function(), "block threads");
  const std::string Thread = Edit.freshName(Kernel.function(), "column");
  // A block that the source does not fix may use all three axes.
  const Dim3 Block = Kernel.fixedBlock().value_or(Dim3{2, 2, 2});
  Edit.addBefore(
      Kernel, *Kernel.body().body_front(),
      fmt::format("// Each thread has a column of {} in shared memory, which is quicker than "
                  "local memory.\nconstexpr int {} = {}; // No block may be larger.\n"
                  "const int {} = {};\n",
                  namesOf(Arrays), Count, *Threads, Thread,
                  Block[2] > 1
                      ? "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x"
                  : Block[1] > 1 ? "threadIdx.y * blockDim.x + threadIdx.x"
                                 : "threadIdx.x"));
  uint64_t Bytes = 0;
  for (const LocalArray &Each : Arrays) {
    const VarDecl &Array = *Each.Variable;
    const DeclStmt &Declared = *Kernel.declarationOf(Array);
    const std::vector<Dimension> Sizes = dimensionsOf(Code, Array);
    if (!Declared.isSingleDecl() || (Array.hasInit() && Sizes.size() > 1))
      throw Refusal("the declaration of " + Array.getNameAsString() + " cannot become __shared__");
    const Span Start = spanOf(Code, Declared.getSourceRange()).start();
    Edit.replaceStatement(
        Kernel, Declared,
        fmt::format("__shared__ {}][{}];{}", textOf(Code, Start.through(Sizes.back().Inside)),
                    Count,
                    Array.hasInit() ? clearingOf(Kernel, Array, Sizes[0], Thread, Edit) : ""));
    for (const ElementUse &Use : elementUsesOf(Kernel, Array)) {
      if (Kernel.functionOf(*Use.Whole) != &Kernel.function())
        throw Refusal(Array.getNameAsString() + " is used in a helper or a lambda");
      Edit.insertAfter(*Use.Whole, "[" + Thread + "]");
    }
    assumeNoSkippedUse(Code, Array, Edit);
    Bytes += bytesOf(Kernel, Array.getType()) * *Threads;
  }
  requireSharedRoom(Kernel, Bytes, Edit);
  Edit.advise("move " + namesOf(Arrays) + " to shared memory, with a column for each thread");
  Edit.promise(1.6);
}

} // namespace

void rehomeArrays(const KernelCode &Kernel, Offers &Out) {
  if (!Kernel.lead() && Kernel.seen() && Kernel.seen()->Uses.LocalBytes == 0)
    return;
  const std::vector<LocalArray> All = indexedArraysOf(Kernel);
  const auto Offer = [&](const char *Way, const auto &Suits, const auto &Write) {
    std::vector<LocalArray> Chosen;
    llvm::copy_if(All, std::back_inserter(Chosen), Suits);
    if (!Chosen.empty())
      Out.add(fmt::format("way={}", Way), [&](Draft &Edit) { Write(Kernel, Chosen, Edit); });
  };
  const auto IsPlain = [&](const LocalArray &Each) {
    return !isTable(Kernel, *Each.Variable) &&
           Kernel.context().getBaseElementType(Each.Variable->getType())->isArithmeticType();
  };
  Offer(
      "static",
      [&](const LocalArray &Each) { return Each.ByData && isTable(Kernel, *Each.Variable); },
      makeStatic);
  Offer(
      "unroll", [](const LocalArray &Each) { return !Each.ByData; },
      [](const KernelCode &Kernel, const std::vector<LocalArray> &Arrays, Draft &Edit) {
        const bool Bounded = unrollLoopsOver(Kernel, Arrays, Edit);
        Edit.advise(fmt::format("{} the loops over {}",
                                Bounded ? "give constant bounds to, and unroll," : "unroll",
                                namesOf(Arrays)));
        Edit.promise(1.5);
      });
  // Whether the next two gain or lose depends on the data.
  if (!Kernel.seen()) {
    if (Out.All.empty() && Kernel.lead())
      throw Refusal("the index comes from data, so only a run can tell which place is quicker");
    return;
  }
  Offer(
      "select",
      [&](const LocalArray &Each) {
        const auto *Type = Kernel.context().getAsConstantArrayType(Each.Variable->getType());
        return Each.ByData && IsPlain(Each) && !Type->getElementType()->isArrayType() &&
               Type->getSExtSize() <= LongestChain;
      },
      [](const KernelCode &Kernel, const std::vector<LocalArray> &Arrays, Draft &Edit) {
        Selector(Kernel, Edit).write(Arrays);
        unrollLoopsOver(Kernel, Arrays, Edit);
        Edit.advise("keep " + namesOf(Arrays) +
                    " in registers, by comparing an index with that of each element");
        Edit.promise(1.4);
      });
  Offer("share", IsPlain, share);
}

} // namespace gpuopt::transform
