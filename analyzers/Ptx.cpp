#include "analyzers/Ptx.h"

#include <algorithm>
#include <charconv>

namespace gpuopt {
namespace {

constexpr std::string_view Blank = " \t\r\n";
constexpr size_t None = std::string_view::npos;

std::string_view trimmed(std::string_view Text) {
  Text.remove_prefix(std::min(Text.find_first_not_of(Blank), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Blank) + 1);
}

std::string_view take(std::string_view &Text, size_t Count) {
  const std::string_view Front = Text.substr(0, Count);
  Text.remove_prefix(Front.size());
  return Front;
}

/// Words is a list with a space on both sides of each.
bool isAmong(std::string_view Word, std::string_view Words) {
  return Words.find(" " + std::string(Word) + " ") != None;
}

unsigned numberAfter(std::string_view Text, char Mark) {
  unsigned Number = 0;
  if (const size_t At = Text.find(Mark); At != None)
    std::from_chars(Text.data() + At + 1, Text.data() + Text.size(), Number);
  return Number;
}

/// The size of a type such as "f32" or "bf16x2", or 0 if Part is not one.
unsigned bytesOfType(std::string_view Part) {
  if (Part.starts_with("bf16"))
    Part.remove_prefix(1);
  if (Part.empty() || std::string_view("bsuf").find(Part[0]) == None)
    return 0;
  return numberAfter(Part, Part[0]) / 8 * std::max(numberAfter(Part, 'x'), 1U);
}

/// One lane's share of a matrix product with a shape such as "m16n8k16".
double tensorOperations(const PtxInstruction &Step) {
  for (const std::string_view Part : Step.Parts)
    if (const double Products =
            1.0 * numberAfter(Part, 'm') * numberAfter(Part, 'n') * numberAfter(Part, 'k');
        Products > 0) {
      // Four warps do a wgmma together. Volta's half-precision m8n8k4 does four products at once.
      const bool Quadruple = Part == "m8n8k4" && !Step.has("f64");
      return 2 * Products * (Quadruple ? 4 : 1) /
             (Step.name() == "wgmma" ? 4 * WarpSize : WarpSize);
    }
  return 0;
}

OperationMix tensorMix(const PtxInstruction &Step) {
  const auto Takes = [&](std::string_view Types) {
    return std::ranges::any_of(Step.Parts, [&](auto Part) { return isAmong(Part, Types); });
  };
  OperationMix Mix{.Tensor = tensorOperations(Step)};
  if (Takes(" f64 "))
    Mix.TensorFp64 = Mix.Tensor;
  else if (Takes(" tf32 "))
    Mix.TensorTf32 = Mix.Tensor;
  else if (Takes(" s8 u8 e4m3 e5m2 e3m2 e2m3 kind::f8f6f4 kind::mxf8f6f4 "))
    Mix.Tensor8Bit = Mix.Tensor;
  else if (Takes(" s4 u4 e2m1 "))
    Mix.Tensor4Bit = Mix.Tensor;
  return Mix;
}

/// One special operation, and the multiplies and adds with which ptxas 13.0 refines its result on
/// the usual path, as its disassembly shows. Hardware counters count those too.
OperationMix specialOperations(const PtxInstruction &Step) {
  const std::string_view Name = Step.name();
  const std::string_view Type = Step.Parts.back();
  const bool Exact = !Step.has("approx") && !Step.has("full");
  OperationMix Mix{.Special = Type.ends_with("x2") ? 2.0 : 1.0};
  if (Exact && Type == "f64")
    Mix.Fp64 = Name == "div" ? 15 : Name == "sqrt" ? 13 : 10;
  else if (Exact)
    Mix.Fp32 = Name == "div" ? 10 : Name == "sqrt" ? 6 : 5;
  else if (Type == "f32" && isAmong(Name, " div sin cos "))
    Mix.Fp32 = 1;
  return Mix;
}

} // namespace

std::string withoutComments(std::string_view Ptx) {
  std::string Code;
  while (!Ptx.empty()) {
    Code += take(Ptx, Ptx.find_first_of("/\""));
    if (Ptx.starts_with("//"))
      take(Ptx, Ptx.find('\n'));
    else if (Ptx.starts_with("/*"))
      take(Ptx, std::min(Ptx.find("*/", 2), None - 2) + 2);
    else
      Code += take(Ptx,
                   Ptx.starts_with('"') ? std::min(Ptx.find_first_of("\"\n", 1), None - 1) + 1 : 1);
  }
  return Code;
}

std::optional<Statement> nextStatement(std::string_view &Body) {
  take(Body, Body.find_first_not_of(Blank));
  if (Body.empty())
    return std::nullopt;
  if (Body[0] == '{' || Body[0] == '}')
    return Statement{Body[0] == '{' ? Statement::Open : Statement::Close, take(Body, 1)};
  if (Body.starts_with(".loc") && Body.find_first_of(Blank) == 4)
    return Statement{Statement::Directive, take(Body, Body.find('\n'))};
  const size_t AfterName = Body.find_first_not_of(Blank, Body.find_first_of(" \t\r\n.:;"));
  if (AfterName != None && Body[AfterName] == ':')
    return Statement{Statement::Label, take(Body, AfterName + 1)};
  return Statement{Body[0] == '.' ? Statement::Directive : Statement::Instruction,
                   take(Body, std::min(Body.find(';'), None - 1) + 1)};
}

PtxInstruction::PtxInstruction(std::string_view Text) {
  if (Text.starts_with('@'))
    Predicate = take(Text, Text.find_first_of(Blank)).substr(1);
  Text = trimmed(Text);
  for (std::string_view Name = take(Text, Text.find_first_of(" \t\r\n;{["));
       Parts.empty() || !Name.empty(); take(Name, 1))
    Parts.push_back(take(Name, Name.find('.')));
  Operands = Text;
}

bool PtxInstruction::has(std::string_view Part) const {
  return std::ranges::any_of(
      Parts, [&](std::string_view Own) { return Own.substr(0, Own.find(':')) == Part; });
}

bool PtxInstruction::endsStretch() const { return isAmong(name(), " bra brx ret exit "); }

std::optional<OperationMix> PtxInstruction::operations() const {
  const std::string_view Type = Parts.back();
  const bool IsFloat = bytesOfType(Type) > 0 && (Type.starts_with('f') || Type.starts_with("bf"));
  if (name() == "mma" || has("mma") || has("mma_async"))
    return tensorMix(*this);
  if (IsFloat && isAmong(name(), " add sub mul fma mad ")) {
    const double Count = (isAmong(name(), " fma mad ") ? 2 : 1) * (Type.ends_with("x2") ? 2 : 1);
    if (Type.starts_with("f32"))
      return OperationMix{.Fp32 = Count};
    return Type == "f64" ? OperationMix{.Fp64 = Count} : OperationMix{.Fp16 = Count};
  }
  if (IsFloat && isAmong(name(), " div rcp sqrt rsqrt sin cos lg2 ex2 tanh "))
    return specialOperations(*this);
  // These share the slow units that do roots and transcendentals.
  if (name() == "cvt" && has("f64"))
    return OperationMix{.Special = 1};
  if (isAmong(name(), " add sub mul mul24 div rem min max abs neg and or xor not shl shr shf lop3 "
                      "bfe bfi bfind brev popc clz prmt addc subc bmsk szext cnot "))
    return OperationMix{.Int = IsFloat || Type == "pred" ? 0.0 : 1.0};
  if (isAmong(name(), " mad mad24 madc sad dp2a dp4a "))
    return OperationMix{.Int = name() == "dp4a" ? 8.0 : name() == "dp2a" ? 4.0 : 2.0};
  const bool MovesUnseenData = (name() == "cp" && has("bulk")) || (name() == "wmma" && !has("mma"));
  if (!MovesUnseenData &&
      isAmong(name(), " ld ldu st atom red cp mov cvt cvta set setp selp slct testp copysign bra "
                      "brx call ret exit trap bar barrier mbarrier membar fence shfl vote match "
                      "redux activemask elect isspacep mapa prefetch prefetchu nanosleep wgmma "
                      "setmaxnreg griddepcontrol createpolicy getctarank stacksave stackrestore "
                      "alloca movmatrix "))
    return OperationMix{};
  return std::nullopt;
}

unsigned PtxInstruction::weight() const {
  if (isAmong(name(), " mov cvta ") || has("param"))
    return 0;
  // ptxas expands these into Newton iterations, with a slow path that is not counted here.
  if (isAmong(name(), " div rem rcp sqrt ") && !has("approx") && !has("full"))
    return (Parts.back().starts_with('f') ? 8 : 20) * (Parts.back().ends_with("64") ? 2 : 1);
  return 1;
}

std::vector<PtxInstruction::Memory> PtxInstruction::accesses() const {
  std::string_view Rest = Operands;
  const auto Next = [&](AccessKind Kind, Space In, unsigned Bytes) {
    take(Rest, std::min(Rest.find('['), None - 1) + 1);
    std::string_view Address = take(Rest, Rest.find(']'));
    const std::string_view Base = trimmed(take(Address, Address.find('+')));
    return Memory{Kind, In, Bytes, Base, Address.empty() ? "0" : trimmed(Address.substr(1))};
  };
  if (name() == "cp" && has("global") && !has("bulk")) {
    Memory To = Next(AccessKind::Store, Space::Shared, 0);
    Memory From = Next(AccessKind::Load, Space::Global, 0);
    take(Rest, Rest.find_first_of("0123456789"));
    std::from_chars(Rest.data(), Rest.data() + Rest.size(), From.Bytes);
    To.Bytes = From.Bytes = std::clamp(From.Bytes, 4U, 16U);
    return {To, From};
  }
  if (!isAmong(name(), " ld ldu st atom red ") || has("param") || has("const") || has("async") ||
      has("bulk"))
    return {};
  unsigned Bytes = 1;
  unsigned Elements = 1;
  for (const std::string_view Part : Parts) {
    Bytes = std::max(Bytes, bytesOfType(Part));
    Elements = std::max(Elements, Part.starts_with('v') ? numberAfter(Part, 'v') : 0);
  }
  const AccessKind Kind = name() == "st"             ? AccessKind::Store
                          : name().starts_with("ld") ? AccessKind::Load
                                                     : AccessKind::Atomic;
  const Space In = has("global")   ? Space::Global
                   : has("shared") ? Space::Shared
                   : has("local")  ? Space::Local
                                   : Space::Unknown;
  return {Next(Kind, In, Bytes * Elements)};
}

} // namespace gpuopt
