#include "clang_plugin/counted/Instrumenter.h"

#include "analyzers/Census.h"
#include "analyzers/Operations.h"
#include "analyzers/Ptx.h"
#include "model/Cluster.h"
#include "model/Probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

namespace gpuopt {
namespace embedded {
extern const std::string_view HooksPtx;
} // namespace embedded

namespace {

constexpr std::string_view Prologue = R"(
.reg .b32 %gpuopt_slot, %gpuopt_lanes, %gpuopt_word;
.reg .b64 %gpuopt_tallies, %gpuopt_wide;
.reg .pred %gpuopt_sampled, %gpuopt_leads;
call.uni (%gpuopt_slot), gpuoptSlot, ();
call.uni (%gpuopt_tallies), gpuoptTallies, (%gpuopt_slot);
setp.ne.u64 %gpuopt_sampled, %gpuopt_tallies, 0;
)";

/// The first active lane adds one warp, and its lanes, to the tally at offsets {0} and {1}.
constexpr std::string_view TallyHook = R"(activemask.b32 %gpuopt_lanes;
mov.u32 %gpuopt_word, %lanemask_lt;
and.b32 %gpuopt_word, %gpuopt_word, %gpuopt_lanes;
setp.eq.and.u32 %gpuopt_leads, %gpuopt_word, 0, %gpuopt_sampled;
popc.b32 %gpuopt_word, %gpuopt_lanes;
cvt.u64.u32 %gpuopt_wide, %gpuopt_word;
@%gpuopt_leads red.global.add.u64 [%gpuopt_tallies+{0}], 1;
@%gpuopt_leads red.global.add.u64 [%gpuopt_tallies+{1}], %gpuopt_wide;
)";

class FunctionInstrumenter {
public:
  FunctionInstrumenter(std::string &Out, ProbeLegend &Legend) : Out(Out), Legend(Legend) {}

  /// Takes one function's body, from its opening brace, off the front of Rest.
  void run(std::string_view &Rest) {
    int Depth = 0;
    while (const std::optional<Statement> Next = nextStatement(Rest)) {
      if (Next->Kind == Statement::Directive && Next->Text.starts_with(".loc\t")) {
        readLine(Next->Text);
        continue;
      }
      if (Next->Kind == Statement::Instruction)
        hook(PtxInstruction(Next->Text));
      else if (Next->Kind == Statement::Label)
        StretchEnded |= !Next->Text.starts_with("$L__tmp") && !Next->Text.starts_with("prototype");
      else if (Next->Text.starts_with(".reg"))
        readDeclaration(Next->Text);
      Out.append(Next->Text).push_back('\n');
      if (Next->Kind == Statement::Open && Depth++ == 0)
        Out += Prologue;
      if (Next->Kind == Statement::Close && --Depth == 0)
        return;
    }
    throw Error("the twin's PTX ends inside a function");
  }

private:
  void readLine(std::string_view Directive) {
    std::istringstream Words{std::string(Directive.substr(4))};
    unsigned File = 0;
    unsigned Line = 0;
    unsigned Column = 0;
    Words >> File >> Line >> Column;
    Site = Column == SiteColumn && Line > 0 ? std::optional(Line - 1) : std::nullopt;
  }

  /// Inline assembly may hold a shared address in a 32-bit register of its own.
  void readDeclaration(std::string_view Directive) {
    if (Directive.find("32") < Directive.find_first_of("%,<;"))
      NarrowRegisters.append(Directive).push_back(' ');
  }

  bool isNarrow(std::string_view Register) const {
    if (Register.starts_with("%r"))
      return !Register.starts_with("%rd");
    for (const char After : {',', ';'})
      if (NarrowRegisters.find(" " + std::string(Register) + After) != std::string::npos)
        return true;
    return false;
  }

  void hook(const PtxInstruction &Step) {
    if (std::exchange(StretchEnded, Step.endsStretch())) {
      const size_t Offset = Legend.Stretches.size() * sizeof(probe::Tally);
      Out += fmt::format(TallyHook, Offset + offsetof(probe::Tally, Warps),
                         Offset + offsetof(probe::Tally, Lanes));
      Legend.Stretches.emplace_back();
    }
    if (!hookBulkCopy(Step))
      tally(Step, Legend.Stretches.back());
    for (const PtxInstruction::Memory &Access : Step.accesses()) {
      if (Access.In != Space::Local)
        callHook(Step, Access);
      Legend.Accesses.push_back({Site, static_cast<unsigned>(Legend.Stretches.size() - 1),
                                 Access.Kind, Access.In, Access.Bytes});
    }
  }

  /// The last operand, if it is a number or a register that has only ever been given one.
  std::optional<uint64_t> lastNumberIn(const PtxInstruction &Step) const {
    std::string_view Last = Step.Operands.substr(0, Step.Operands.find(';'));
    Last.remove_prefix(Last.find_last_of(", \t") + 1);
    const auto Known = Numbers.find(Last);
    return Known == Numbers.end() ? wholeNumber(std::string(Last)) : Known->second;
  }

  /// The copy engine's addresses are not in the code. Its bytes are: a load announces them to its
  /// barrier, and a store that has no tensor map names them. Returns whether Step is accounted for.
  bool hookBulkCopy(const PtxInstruction &Step) {
    if (Step.name() == "mov") {
      std::string_view Target = Step.Operands.substr(0, Step.Operands.find(','));
      Target.remove_prefix(Target.find_last_of(" \t") + 1);
      if (const auto [Entry, IsNew] = Numbers.try_emplace(Target, lastNumberIn(Step)); !IsNew)
        Entry->second.reset();
    }
    const bool IsCopy = Step.name() == "cp" && Step.has("bulk") && Step.has("global");
    if (IsCopy && Step.has("mbarrier"))
      return true;
    if (!Step.has("expect_tx") && !(IsCopy && Step.has("bulk_group") && !Step.has("tensor")))
      return false;
    const std::optional<uint64_t> Bytes = lastNumberIn(Step);
    if (Bytes > WidestLaneBytes && Step.Predicate.empty())
      Legend.Accesses.push_back({Site, static_cast<unsigned>(Legend.Stretches.size() - 1),
                                 IsCopy ? AccessKind::Store : AccessKind::Load, Space::Global,
                                 static_cast<unsigned>(*Bytes)});
    else if (std::ranges::count(Legend.Uncounted, "cp") == 0)
      Legend.Uncounted.emplace_back("cp");
    return true;
  }

  void tally(const PtxInstruction &Step, Stretch &Into) {
    const std::optional<OperationMix> Work = Step.operations();
    if (!Work && std::ranges::count(Legend.Uncounted, Step.name()) == 0)
      Legend.Uncounted.emplace_back(Step.name());
    for (const auto &[Kind, Total] : OperationKinds)
      Into.Operations.*Kind += Work.value_or(OperationMix{}).*Kind;
    Into.Instructions += Step.weight();
    if (!Site || Step.weight() == 0)
      return;
    const auto Share = std::ranges::find(Into.Sites, *Site, &SiteShare::Id);
    (Share == Into.Sites.end() ? Into.Sites.emplace_back(*Site) : *Share).Instructions +=
        Step.weight();
  }

  void callHook(const PtxInstruction &Step, const PtxInstruction::Memory &Access) {
    const unsigned Flags = (Access.In == Space::Global ? probe::Global : 0U) |
                           (Access.In == Space::Shared ? probe::Shared : 0U) |
                           (Access.Kind != AccessKind::Store ? probe::Reads : 0U) |
                           (Access.Kind != AccessKind::Load ? probe::Writes : 0U);
    Out +=
        fmt::format("{} %gpuopt_wide, {};\nadd.s64 %gpuopt_wide, %gpuopt_wide, {};\n",
                    isNarrow(Access.Base) ? "cvt.u64.u32" : "mov.u64", Access.Base, Access.Offset);
    if (!Step.Predicate.empty())
      Out += fmt::format("@{} ", Step.Predicate);
    Out += fmt::format("call gpuoptAccess, (%gpuopt_wide, {}, {}, %gpuopt_slot);\n",
                       Legend.Accesses.size(), Flags);
  }

  std::string &Out;
  ProbeLegend &Legend;
  std::optional<SiteId> Site;
  bool StretchEnded = true;
  std::string NarrowRegisters;
  std::map<std::string_view, std::optional<uint64_t>> Numbers; ///< By register.
};

/// The offset of the line after a module's header.
size_t afterHeader(std::string_view Ptx) { return Ptx.find('\n', Ptx.find(".address_size")) + 1; }

} // namespace

std::string instrument(std::string_view Ptx, ProbeLegend &Legend) {
  const std::string Code = withoutComments(Ptx);
  std::string Out = Code.substr(0, afterHeader(Code));
  // A unit built with -g says so in its target, and then ptxas wants line info for the hooks.
  if (const size_t Debug = Out.find(", debug"); Debug != std::string::npos)
    Out.erase(Debug, std::string_view(", debug").size());
  Out += embedded::HooksPtx.substr(afterHeader(embedded::HooksPtx));

  // Stretch 0 has to be the kernel's entry, wherever the kernel is in the file.
  std::vector<std::string> Pieces(1);
  std::vector<std::pair<size_t, std::string_view>> Bodies;
  std::string_view Rest = std::string_view(Code).substr(afterHeader(Code));
  while (!Rest.empty() && !Rest.substr(0, Rest.find('\n')).starts_with("\t.section")) {
    if (!Rest.starts_with("{\n")) {
      const std::string_view Line = Rest.substr(0, std::min(Rest.find('\n'), Rest.size() - 1) + 1);
      Pieces.back() += Line;
      Rest.remove_prefix(Line.size());
      continue;
    }
    const bool IsKernel = Pieces.back().find(".entry ") != std::string::npos;
    Bodies.emplace(IsKernel ? Bodies.begin() : Bodies.end(), Pieces.size() - 1, Rest);
    Pieces.emplace_back();
    int Depth = 0;
    while (const std::optional<Statement> Next = nextStatement(Rest)) {
      Depth += (Next->Kind == Statement::Open) - (Next->Kind == Statement::Close);
      if (Depth == 0)
        break;
    }
  }
  for (auto &[Piece, Body] : Bodies)
    FunctionInstrumenter(Pieces[Piece], Legend).run(Body);
  for (const std::string &Piece : Pieces)
    Out += Piece;
  return Out;
}

} // namespace gpuopt
