/// What each PTX instruction computes. Approximate forms give the exact result.
#include "analyzers/simulator/Program.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace gpuopt::sim {
namespace {

using Signed = int64_t;
using Table = std::map<std::string_view, Operation>;

template <class Function> void eachLane(LaneMask Active, Function Do) {
  for (; Active != 0; Active &= Active - 1)
    Do(std::countr_zero(Active));
}

/// Compute takes the step, two operands widened by the step's type, and two as they are.
template <auto Compute> void onWords(const Step &At, Lanes *File, LaneMask Active) {
  const Type As = At.As;
  const Type Result = At.Result;
  const Lanes &A = File[At.In[0]], &B = File[At.In[1]], &C = File[At.In[2]], &D = File[At.In[3]];
  Lanes &Out = File[At.Out[0]];
  eachLane(Active, [&](unsigned Lane) {
    Out[Lane] = Result.cut(Compute(At, As.widened(A[Lane]), As.widened(B[Lane]), C[Lane], D[Lane]));
  });
}

double realOf(Word Bits, Type As) {
  if (As.Bits == 64)
    return std::bit_cast<double>(Bits);
  if (As.Class == 'h' || As.Bits == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(As.Class == 'h' ? Bits << 16 : Bits));
  const int Exponent = static_cast<int>(Bits >> 10 & 31);
  const double Special = (Bits & 1023) == 0 ? INFINITY : NAN;
  const double Size = Exponent == 31 ? Special
                                     : std::ldexp((Bits & 1023) + (Exponent > 0 ? 1024 : 0),
                                                  std::max(Exponent, 1) - 25);
  return (Bits & 0x8000) != 0 ? -Size : Size;
}

/// Halves are cut, not rounded.
Word bitsOf(double Value, Type As) {
  if (As.Bits == 64)
    return std::bit_cast<Word>(Value);
  const Word Single = std::bit_cast<uint32_t>(static_cast<float>(Value));
  if (As.Class == 'h' || As.Bits == 32)
    return As.Class == 'h' ? Single >> 16 : Single;
  const Signed Size = static_cast<Signed>((Single & 0x7fffffff) >> 13) - (112 << 10);
  return (Single >> 16 & 0x8000) | std::clamp<Signed>(Size, 0, 0x7c00);
}

enum Modifier : unsigned { Down = 1, Up = 2, Nearest = 4, Whole = 8, Saturates = 16, Clamps = 32 };

template <auto Compute> void onReals(const Step &At, Lanes *File, LaneMask Active) {
  const Type As = At.As;
  const Lanes &A = File[At.In[0]], &B = File[At.In[1]], &C = File[At.In[2]];
  Lanes &Out = File[At.Out[0]];
  eachLane(Active, [&](unsigned Lane) {
    double Value = Compute(realOf(A[Lane], As), realOf(B[Lane], As), realOf(C[Lane], As));
    if ((At.Mode & Saturates) != 0)
      Value = std::clamp(Value, 0.0, 1.0);
    // libdevice splits a float into its parts by rounding down.
    if ((At.Mode & Down) != 0 && As.Bits == 32 && static_cast<float>(Value) > Value)
      Value = std::nextafter(static_cast<float>(Value), -INFINITY);
    Out[Lane] = bitsOf(Value, As);
  });
}

/// The integer of type To that is nearest to Value.
Word saturated(__int128_t Value, Type To) {
  const bool IsSigned = To.Class == 's';
  const __int128_t Limit = __int128_t{1} << (To.Bits - IsSigned);
  return static_cast<Word>(std::clamp(Value, IsSigned ? -Limit : 0, Limit - 1));
}

/// Value has been widened.
__int128_t integerOf(Word Value, Type As) {
  return As.Class == 's' ? __int128_t{static_cast<Signed>(Value)} : __int128_t{Value};
}

Word convert(const Step &At, Word Value) {
  if (!At.As.isFloat() && !At.Result.isFloat())
    return (At.Mode & Saturates) != 0 ? saturated(integerOf(Value, At.As), At.Result)
                                      : At.Result.widened(Value);
  double Real = At.As.isFloat()      ? realOf(Value, At.As)
                : At.As.Class == 's' ? static_cast<double>(static_cast<Signed>(Value))
                                     : static_cast<double>(Value);
  if ((At.Mode & Whole) != 0)
    Real = (At.Mode & Down) != 0      ? std::floor(Real)
           : (At.Mode & Up) != 0      ? std::ceil(Real)
           : (At.Mode & Nearest) != 0 ? std::nearbyint(Real)
                                      : std::trunc(Real);
  if (At.Result.isFloat())
    return bitsOf((At.Mode & Saturates) != 0 ? std::clamp(Real, 0.0, 1.0) : Real, At.Result);
  return std::isnan(Real)
             ? 0
             : saturated(static_cast<__int128_t>(std::clamp(Real, -0x1p64, 0x1p64)), At.Result);
}

void convertAll(const Step &At, Lanes *File, LaneMask Active) {
  eachLane(Active, [&](unsigned Lane) {
    File[At.Out[0]][Lane] = convert(At, At.As.widened(File[At.In[0]][Lane]));
  });
}

bool isLess(const Step &At, Word A, Word B) {
  return At.As.Class == 's' ? static_cast<Signed>(A) < static_cast<Signed>(B) : A < B;
}

enum Outcome : unsigned {
  Less = 1,
  Equal = 2,
  Greater = 4,
  Unordered = 8,
  AndThird = 16,
  OrThird = 32
};

void compare(const Step &At, Lanes *File, LaneMask Active) {
  eachLane(Active, [&](unsigned Lane) {
    const Word A = At.As.widened(File[At.In[0]][Lane]);
    const Word B = At.As.widened(File[At.In[1]][Lane]);
    Outcome Is = A == B ? Equal : isLess(At, A, B) ? Less : Greater;
    if (At.As.isFloat()) {
      const double X = realOf(A, At.As);
      const double Y = realOf(B, At.As);
      Is = X < Y ? Less : X == Y ? Equal : X > Y ? Greater : Unordered;
    } else {
      File[At.Out[1]][Lane] = Type{'s', At.As.Bits}.widened(A - B);
    }
    const bool Third = (File[At.In[2]][Lane] & 1) != 0;
    File[At.Out[0]][Lane] = ((At.Mode & Is) != 0 && (Third || (At.Mode & AndThird) == 0)) ||
                            (Third && (At.Mode & OrThird) != 0);
  });
}

unsigned outcomesOf(const PtxInstruction &Text) {
  static const std::map<std::string_view, unsigned> Tests{{"lt", Less},
                                                          {"lo", Less},
                                                          {"le", Less | Equal},
                                                          {"ls", Less | Equal},
                                                          {"eq", Equal},
                                                          {"ne", Less | Greater},
                                                          {"gt", Greater},
                                                          {"hi", Greater},
                                                          {"ge", Greater | Equal},
                                                          {"hs", Greater | Equal},
                                                          {"nu", Less | Equal | Greater},
                                                          {"na", Unordered}};
  const std::string_view Test = Text.Parts.at(1);
  const auto Found = Tests.find(Test.substr(0, 2));
  return (Found == Tests.end() ? 0 : Found->second) | (Test.ends_with('u') ? Unordered : 0U) |
         (Text.has("and") ? AndThird : 0U) | (Text.has("or") ? OrThird : 0U);
}

/// Packs Mode operands into one, or unpacks one into several.
void regroup(const Step &At, Lanes *File, LaneMask Active) {
  const Type From{'b', At.As.Bits / At.Mode};
  const Type To{'b', static_cast<unsigned>(At.As.Bits / At.Out.size())};
  eachLane(Active, [&](unsigned Lane) {
    Word All = 0;
    for (unsigned Part = 0; Part < At.Mode; ++Part)
      All |= From.cut(File[At.In[Part]][Lane]) << (Part * From.Bits);
    for (unsigned Part = 0; Part < At.Out.size(); ++Part)
      File[At.Out[Part]][Lane] = To.cut(All >> (Part * To.Bits));
  });
}

void shuffle(const Step &At, Lanes *File, LaneMask Active) {
  const Lanes Values = File[At.In[0]];
  eachLane(Active, [&](int Lane) {
    const int By = static_cast<int>(File[At.In[1]][Lane] & 31);
    const int Segment = static_cast<int>(File[At.In[2]][Lane] >> 8 & 31);
    const int Limit = (Lane & Segment) | (static_cast<int>(File[At.In[2]][Lane] & 31) & ~Segment);
    const int From = At.Mode == 'u'   ? Lane - By
                     : At.Mode == 'd' ? Lane + By
                     : At.Mode == 'b' ? Lane ^ By
                                      : (Lane & Segment) | (By & ~Segment);
    const bool Inside = At.Mode == 'u' ? From >= Limit : From <= Limit;
    File[At.Out.back()][Lane] = Inside;
    File[At.Out[0]][Lane] = Values[Inside ? From : Lane];
  });
}

/// Gives each lane what Compute makes of all the active lanes' first operands.
template <auto Compute> void acrossLanes(const Step &At, Lanes *File, LaneMask Active) {
  const Lanes Values = File[At.In[0]];
  eachLane(Active, [&](unsigned Lane) {
    LaneMask Same = 0;
    eachLane(Active, [&](unsigned Other) {
      Same |= LaneMask{At.As.cut(Values[Other]) == At.As.cut(Values[Lane])} << Other;
    });
    File[At.Out.back()][Lane] = Same == Active;
    File[At.Out[0]][Lane] = Compute(Same, (Values[Lane] & 1) != 0 ? Same : Active & ~Same, Active);
  });
}

enum Reduction : uint8_t { Sum, Least, Most };

void reduce(const Step &At, Lanes *File, LaneMask Active) {
  const Lanes Values = File[At.In[0]];
  const Lanes Members = File[At.In[1]];
  eachLane(Active, [&](unsigned Lane) {
    Word All = At.As.widened(Values[Lane]);
    eachLane(Active & Members[Lane] & ~(1U << Lane), [&](unsigned Other) {
      const Word Next = At.As.widened(Values[Other]);
      All = At.Mode == Sum ? All + Next : isLess(At, All, Next) == (At.Mode == Least) ? All : Next;
    });
    File[At.Out[0]][Lane] = At.As.cut(All);
  });
}

Word divide(const Step &At, Word A, Word B) {
  if (B == 0 || (At.As.Class == 's' && B == ~Word{0}))
    return B == 0 ? ~Word{0} : -A;
  return At.As.Class == 's' ? static_cast<Signed>(A) / static_cast<Signed>(B) : A / B;
}

Word highProduct(const Step &At, Word A, Word B) {
  const __uint128_t Product = At.As.Class == 's'
                                  ? __int128_t{static_cast<Signed>(A)} * static_cast<Signed>(B)
                                  : __uint128_t{A} * B;
  return Product >> At.As.Bits;
}

Word product24(const Step &At, Word A, Word B) {
  const Type Low{At.As.Class, 24};
  return Low.widened(A) * Low.widened(B);
}

Word funnelled(const Step &At, Word Shift) {
  return (At.Mode & Clamps) != 0 ? std::min<Word>(Shift & UINT32_MAX, 32) : Shift & 31;
}

Word permute(Word Both, Word Choices) {
  Word Result = 0;
  for (unsigned Byte = 0; Byte < 4; ++Byte, Choices >>= 4) {
    const Word Value = Both >> (8 * (Choices & 7)) & 255;
    Result |= ((Choices & 8) != 0 ? (Value >> 7) * 255 : Value) << (8 * Byte);
  }
  return Result;
}

Word reversed(Word Value, unsigned Bits) {
  Word Result = 0;
  for (unsigned Bit = 0; Bit < Bits; ++Bit)
    Result = Result << 1 | (Value >> Bit & 1);
  return Result;
}

Word lowBits(Word Count) { return (Count & 255) > 63 ? ~Word{0} : (Word{1} << (Count & 255)) - 1; }
bool isBeyondWord(Word Shift) { return (Shift & UINT32_MAX) > 63; }
Word amount(Word Shift) { return std::min<Word>(Shift & UINT32_MAX, 63); }

// NOLINTBEGIN(cppcoreguidelines-macro-usage): only a macro lets a table hold bare expressions.
#define WORDS(Expression)                                                                          \
  onWords<[]([[maybe_unused]] const Step &At, [[maybe_unused]] Word A, [[maybe_unused]] Word B,    \
             [[maybe_unused]] Word C, [[maybe_unused]] Word D) -> Word { return Expression; }>
#define REALS(Expression)                                                                          \
  onReals<[](double A, [[maybe_unused]] double B, [[maybe_unused]] double C) { return Expression; }>
#define ACROSS(Expression)                                                                         \
  acrossLanes<[]([[maybe_unused]] LaneMask Same, [[maybe_unused]] LaneMask True,                   \
                 [[maybe_unused]] LaneMask Active) -> Word { return Expression; }>
// NOLINTEND(cppcoreguidelines-macro-usage)

const Table &onAnyType() {
  static const Table All{{"mov", WORDS(A)},
                         {"exch", WORDS(B)},
                         {"selp", WORDS((C & 1) != 0 ? A : B)},
                         {"cvta", WORDS(A + At.Offset)},
                         {"isspacep", WORDS(A >> 56 == At.Offset >> 56)},
                         {"cvt", convertAll},
                         {"setp", compare},
                         {"shfl", shuffle},
                         {"redux", reduce},
                         {"activemask", ACROSS(Active)},
                         {"vote.ballot", ACROSS(True)},
                         {"vote.any", ACROSS(True != 0)},
                         {"vote.all", ACROSS(True == Active)},
                         {"vote.uni", ACROSS(Same == Active)},
                         {"match.any", ACROSS(Same)},
                         {"match.all", ACROSS(Same == Active ? Active : 0)}};
  return All;
}

const Table &onIntegers() {
  static const Table All{
      {"add", WORDS(A + B)},
      {"sub", WORDS(A - B)},
      {"mul", WORDS(A * B)},
      {"add.sat", WORDS(saturated(integerOf(A + B, At.As), At.As))},
      {"sub.sat", WORDS(saturated(integerOf(A - B, At.As), At.As))},
      {"mul24", WORDS(product24(At, A, B))},
      {"mul24.hi", WORDS(product24(At, A, B) >> 16)},
      {"mad", WORDS(A * B + C)},
      {"mul.hi", WORDS(highProduct(At, A, B))},
      {"mad.hi", WORDS(highProduct(At, A, B) + C)},
      {"div", WORDS(divide(At, A, B))},
      {"rem", WORDS(A - divide(At, A, B) * B)},
      {"min", WORDS(isLess(At, A, B) ? A : B)},
      {"max", WORDS(isLess(At, A, B) ? B : A)},
      {"abs", WORDS(isLess(At, A, 0) ? -A : A)},
      {"neg", WORDS(-A)},
      {"and", WORDS(A & B)},
      {"or", WORDS(A | B)},
      {"xor", WORDS(A ^ B)},
      {"not", WORDS(~A)},
      {"shl", WORDS(isBeyondWord(B) ? 0 : A << amount(B))},
      {"shr", WORDS(At.As.Class == 's' ? static_cast<Signed>(A) >> amount(B)
                    : isBeyondWord(B)  ? 0
                                       : A >> amount(B))},
      {"shf.l", WORDS((B << 32 | A) << funnelled(At, C) >> 32)},
      {"shf.r", WORDS((B << 32 | A) >> funnelled(At, C))},
      {"bfe",
       WORDS((Type{At.As.Class, std::clamp<unsigned>(C & 255, 1, 64)}.widened(A >> amount(B))))},
      {"bfi", WORDS((B & ~(lowBits(D) << amount(C))) | (A & lowBits(D)) << amount(C))},
      {"prmt", WORDS(permute(B << 32 | A, C))},
      {"popc", WORDS(std::popcount(A))},
      {"clz", WORDS(At.As.Bits - std::bit_width(A))},
      {"bfind", WORDS(std::bit_width(A) - 1)},
      {"bfind.shiftamt", WORDS(A == 0 ? ~Word{0} : At.As.Bits - std::bit_width(A))},
      {"brev", WORDS(reversed(A, At.As.Bits))},
      {"inc", WORDS(A >= B ? 0 : A + 1)},
      {"dec", WORDS(A == 0 || A > B ? B : A - 1)},
      {"cas", WORDS(A == B ? C : A)}};
  return All;
}

const Table &onFloats() {
  static const Table All{{"add", REALS(A + B)},
                         {"sub", REALS(A - B)},
                         {"mul", REALS(A * B)},
                         {"fma", REALS(std::fma(A, B, C))},
                         {"mad", REALS(std::fma(A, B, C))},
                         {"div", REALS(A / B)},
                         {"min", REALS(std::fmin(A, B))},
                         {"max", REALS(std::fmax(A, B))},
                         {"abs", REALS(std::abs(A))},
                         {"neg", REALS(-A)},
                         {"copysign", REALS(std::copysign(B, A))},
                         {"rcp", REALS(1 / A)},
                         {"sqrt", REALS(std::sqrt(A))},
                         {"rsqrt", REALS(1 / std::sqrt(A))},
                         {"sin", REALS(std::sin(A))},
                         {"cos", REALS(std::cos(A))},
                         {"lg2", REALS(std::log2(A))},
                         {"ex2", REALS(std::exp2(A))},
                         {"tanh", REALS(std::tanh(A))}};
  return All;
}

unsigned modifiersOf(const PtxInstruction &Text) {
  static const std::map<std::string_view, unsigned> Named{
      {"rm", Down},   {"rmi", Down | Whole}, {"rpi", Up | Whole}, {"rni", Nearest | Whole},
      {"rzi", Whole}, {"sat", Saturates},    {"clamp", Clamps}};
  unsigned All = 0;
  for (const std::string_view Part : Text.Parts)
    if (const auto Found = Named.find(Part); Found != Named.end())
      All |= Found->second;
  return All;
}

Operation operationOf(const Step &Each) {
  const PtxInstruction &Text = Each.Text;
  for (const Table *Known : {&onAnyType(), Each.As.isFloat() ? &onFloats() : &onIntegers()}) {
    for (const std::string_view Part : Text.Parts)
      if (const auto Found = Known->find(Each.Kind == Step::Atomic
                                             ? std::string(Part)
                                             : std::string(Text.name()) + "." + std::string(Part));
          Found != Known->end())
        return Found->second;
    if (const auto Found = Known->find(Text.name()); Found != Known->end())
      return Found->second;
  }
  return nullptr;
}

} // namespace

bool chooseOperation(Step &Into) {
  const PtxInstruction &Text = Into.Text;
  const std::string_view Name = Text.name();
  Into.Run = Into.Out.empty() && Into.Kind != Step::Atomic ? nullptr : operationOf(Into);
  Into.Mode = modifiersOf(Text);
  if (Text.has("wide"))
    Into.Result.Bits = std::min(2 * Into.Result.Bits, 64U);
  if (Name == "setp") {
    Into.Mode = outcomesOf(Text);
  } else if (Name == "shfl") {
    Into.Mode = static_cast<unsigned char>(Text.Parts.at(Text.Parts.size() - 2).at(0));
  } else if (Name == "redux") {
    Into.Mode = Text.has("add") ? Sum : Text.has("min") ? Least : Most;
  } else if (Name == "mov" && Into.In.size() * Into.Out.size() > 1) {
    Into.Run = regroup;
    Into.Mode = Into.In.size();
  } else if (Name == "cvta" || Name == "isspacep") {
    const Word Base = Text.has("shared")  ? SharedWindow
                      : Text.has("local") ? LocalWindow
                      : Text.has("param") ? ArgumentWindow
                                          : Word{0};
    Into.Offset = Text.has("to") ? -Base : Base;
  }
  // These only order what one warp, run by itself, already does in order.
  return Into.Run != nullptr || Name == "bar" || Name == "membar" || Name == "fence" ||
         (Name == "cp" && !Text.has("global"));
}

} // namespace gpuopt::sim
