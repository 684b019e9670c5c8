#include "clang_plugin/transforms/reductions/Collectives.h"

#include "clang_plugin/transforms/kit/Polynomial.h"

#include <clang/AST/TypeLoc.h>

namespace gpuopt::transform {
namespace {

struct Wording {
  const char *Suffix;
  const char *Noun;
  const char *Statement;
  const char *Identity;
};

const Wording &wordingOf(FoldKind Kind) {
  static constexpr std::array<Wording, 7> All{{{"Sum", "sum", "{0} += {1};", "0"},
                                               {"Product", "product", "{0} *= {1};", "1"},
                                               {"Max", "maximum", "{0} = max({0}, {1});", nullptr},
                                               {"Min", "minimum", "{0} = min({0}, {1});", nullptr},
                                               {"Or", "bitwise or", "{0} |= {1};", "0"},
                                               {"And", "bitwise and", "{0} &= {1};", "~0"},
                                               {"Xor", "exclusive or", "{0} ^= {1};", "0"}}};
  return All[static_cast<size_t>(Kind)];
}

/// The type that a pointer or an array was declared to hold.
std::optional<Span> elementTypeSpanOf(const KernelCode &Kernel, const VarDecl &Buffer,
                                      QualType Element) {
  if (!Buffer.getTypeSourceInfo())
    return std::nullopt;
  TypeLoc Place = Buffer.getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
  while (Place.getAs<PointerTypeLoc>() || Place.getAs<ArrayTypeLoc>())
    Place = Place.getNextTypeLoc().getUnqualifiedLoc();
  if (!Kernel.context().hasSameUnqualifiedType(Place.getType(), Element) ||
      Place.getType()->getContainedAutoType())
    return std::nullopt;
  return findSpan(Kernel.survey(), Place.getSourceRange());
}

} // namespace

std::string nounOf(FoldKind Kind) { return wordingOf(Kind).Noun; }

std::string foldText(FoldKind Kind, const std::string &Into, const std::string &Value) {
  return fmt::format(fmt::runtime(wordingOf(Kind).Statement), Into, Value);
}

std::string identityText(const KernelCode &Kernel, Draft &Edit, FoldKind Kind, QualType Type) {
  if (const char *Fixed = wordingOf(Kind).Identity)
    return Fixed;
  const bool IsLowest = Kind == FoldKind::Max;
  if (Type->isRealFloatingType()) {
    Edit.needInclude(Kernel, "<cmath>");
    return IsLowest ? "-INFINITY" : "INFINITY";
  }
  if (Type->isUnsignedIntegerType() && IsLowest)
    return "0";
  Edit.needInclude(Kernel, "<climits>");
  constexpr std::array Names{"CHAR", "SHRT", "INT", "LLONG"};
  const unsigned Rank = llvm::Log2_64(Kernel.context().getTypeSizeInChars(Type).getQuantity());
  const char *Sign = Type->isUnsignedIntegerType() ? "U" : Rank == 0 ? "S" : "";
  return fmt::format("{}{}_{}", Sign, Names.at(Rank), IsLowest ? "MIN" : "MAX");
}

bool canShuffle(QualType Type) {
  const auto *Plain = Type->getAs<BuiltinType>();
  return Plain &&
         (Plain->getKind() == BuiltinType::Float || Plain->getKind() == BuiltinType::Double ||
          (Plain->isInteger() && Plain->getKind() != BuiltinType::Int128 &&
           Plain->getKind() != BuiltinType::UInt128));
}

std::string valueTypeText(const KernelCode &Kernel, const Expr &Value) {
  const QualType Type =
      Value.getType()->isPointerType() ? Value.getType()->getPointeeType() : Value.getType();
  const std::vector<const DeclRefExpr *> Named = allIn<DeclRefExpr>(Value);
  if (const VarDecl *Buffer = Named.empty() ? nullptr : variableOf(*Named.front()))
    if (const std::optional<Span> Bytes = elementTypeSpanOf(Kernel, *Buffer, Type);
        Bytes && !StringRef(textOf(Kernel.survey(), *Bytes)).contains("volatile"))
      return textOf(Kernel.survey(), *Bytes);
  return Type.getCanonicalType().getUnqualifiedType().getAsString(
      Kernel.context().getPrintingPolicy());
}

std::string laneMaskText(const std::string &Lanes) {
  return fmt::format("(0xffffffffu >> (32 - {0})) << (threadIdx.x % 32 / {0} * {0})", Lanes);
}

std::string needLaneFold(const KernelCode &Kernel, Draft &Edit, FoldKind Kind) {
  return Edit.needHelper(
      Kernel, std::string("lane") + wordingOf(Kind).Suffix,
      fmt::format(R"(// The {} over each group of Lanes neighbouring lanes. All of them get it.
template <int Lanes, typename T> __device__ T @(T value) {{
  const unsigned mask = {};
  for (int offset = Lanes / 2; offset > 0; offset /= 2)
    {}
  return value;
}})",
                  nounOf(Kind), laneMaskText("Lanes"),
                  foldText(Kind, "value", "__shfl_xor_sync(mask, value, offset)")));
}

std::string needColumnFold(const KernelCode &Kernel, Draft &Edit, FoldKind Kind) {
  return Edit.needHelper(
      Kernel, std::string("column") + wordingOf(Kind).Suffix,
      fmt::format(R"(// The {} over each column of the block's threads. All its rows get it.
template <int Columns, int Rows, typename T> __device__ T @(T value) {{
  __shared__ T ofRow[Rows][Columns];
  __syncthreads(); // An earlier call may still be reading.
  ofRow[threadIdx.y][threadIdx.x] = value;
  __syncthreads();
  value = ofRow[0][threadIdx.x];
  for (int row = 1; row < Rows; ++row)
    {}
  return value;
}})",
                  nounOf(Kind), foldText(Kind, "value", "ofRow[row][threadIdx.x]")));
}

std::string needBlockFold(const KernelCode &Kernel, Draft &Edit, FoldKind Kind) {
  return Edit.needHelper(
      Kernel, std::string("block") + wordingOf(Kind).Suffix,
      fmt::format(R"(// The {} over the block. All its threads must call this, and all get it.
template <typename T> __device__ T @(T value) {{
  __shared__ T ofWarp[32];
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  for (unsigned offset = 16; offset > 0; offset /= 2) {{
    const T other = __shfl_down_sync(0xffffffffu, value, offset);
    if (thread + offset < threads)
      {}
  }}
  __syncthreads(); // An earlier call may still be reading.
  if (thread % 32 == 0)
    ofWarp[thread / 32] = value;
  __syncthreads();
  value = ofWarp[0];
  for (unsigned warp = 1; warp * 32 < threads; ++warp)
    {}
  return value;
}})",
                  nounOf(Kind), foldText(Kind, "value", "other"),
                  foldText(Kind, "value", "ofWarp[warp]")));
}

} // namespace gpuopt::transform
