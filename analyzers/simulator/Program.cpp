#include "analyzers/simulator/Program.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

namespace gpuopt::sim {
namespace {

using Text = std::string_view;
constexpr size_t None = Text::npos;
constexpr size_t MostSteps = 200'000;
constexpr unsigned MostCallDepth = 8;
constexpr const char *Incomplete = "its PTX has a statement that lacks an operand or a modifier";

std::vector<Text> split(Text Whole, Text Marks) {
  std::vector<Text> Parts;
  for (size_t At = 0; (At = Whole.find_first_not_of(Marks, At)) != None; At += Parts.back().size())
    Parts.push_back(Whole.substr(At, Whole.find_first_of(Marks, At) - At));
  return Parts;
}

/// Each operand's words: one, or those of a vector, a pair, a list or an address.
std::vector<std::vector<Text>> operandsOf(Text Whole) {
  std::vector<std::vector<Text>> Operands;
  size_t Start = 0;
  int Depth = 0;
  for (size_t At = 0; At < Whole.size(); ++At) {
    Depth += (Text("{([").find(Whole[At]) != None) - (Text("})]").find(Whole[At]) != None);
    if (Depth != 0 || (Whole[At] != ',' && Whole[At] != ';'))
      continue;
    if (auto Words = split(Whole.substr(Start, At - Start), " \t\r\n{}()[],|+!"); !Words.empty())
      Operands.push_back(std::move(Words));
    Start = At + 1;
  }
  return Operands;
}

std::optional<Word> literalOf(Text Token) {
  const bool Negative = Token.starts_with('-');
  Token.remove_prefix(Negative);
  const bool Hex = Token.size() > 2 && Token[0] == '0' && Text("xXfFdD").find(Token[1]) != None;
  Word Value = 0;
  if (std::from_chars(Token.data() + (Hex ? 2 : 0), Token.data() + Token.size(), Value,
                      Hex ? 16 : 10)
          .ec != std::errc{})
    return std::nullopt;
  return Negative ? -Value : Value;
}

std::optional<Type> typeOf(Text Part) {
  if (Part == "pred")
    return Type{'u', 1};
  if (Part.ends_with("f16x2"))
    return Type{'x', 32};
  if (Part == "bf16")
    return Type{'h', 16};
  if (Part.size() < 2 || Text("bsuf").find(Part[0]) == None)
    return std::nullopt;
  const Word Bits = literalOf(Part.substr(1)).value_or(0);
  return Bits >= 8 ? std::optional(Type{Part[0], static_cast<unsigned>(std::min<Word>(Bits, 64))})
                   : std::nullopt;
}

/// Such as ".shared .align 4 .b8 tile[4096]".
struct Declaration {
  explicit Declaration(Text Whole) {
    const size_t Equals = std::min(Whole.find('='), Whole.size());
    const std::vector<Text> Words = split(Whole.substr(0, Equals), " \t\r\n[];,()");
    Word Element = 1;
    for (size_t At = 0; At < Words.size(); ++At) {
      if (Words[At] == ".align" && At + 1 < Words.size())
        Alignment = std::max<Word>(literalOf(Words[++At]).value_or(1), 1);
      else if (Words[At][0] == '.' && typeOf(Words[At].substr(1)))
        Bytes = Element = std::max(typeOf(Words[At].substr(1))->Bits / 8, 1U);
      else if (Words[At][0] == '.')
        Keywords.emplace(Words[At]);
      else if (Name.empty())
        Name = Words[At];
      else
        Bytes *= literalOf(Words[At]).value_or(1);
    }
    // On a pointer parameter, the alignment is that of what it points to.
    Alignment = Keywords.contains(".ptr") ? Element : std::max(Alignment, Element);
    for (const Text Value : split(Whole.substr(Equals), " \t\r\n={},;"))
      for (Word Byte = 0, All = literalOf(Value).value_or(0); Byte < Element; ++Byte)
        Initial.push_back(All >> (8 * Byte));
  }

  /// Reserves its bytes at the end of a space, and gives its offset.
  Word placeAfter(Word &End) const {
    const Word Offset = (End + Alignment - 1) / Alignment * Alignment;
    End = Offset + Bytes;
    return Offset;
  }

  std::string Name;
  std::set<std::string> Keywords;
  Word Alignment = 1, Bytes = 1;
  std::vector<uint8_t> Initial;
};

struct Function {
  std::vector<Declaration> Parameters;
  Text Body;
};

/// One inlined copy of a function.
struct Scope {
  std::string Prefix;
  std::map<std::string, std::string, std::less<>> Passed; ///< The caller's name for a parameter.
  unsigned Depth = 0;
  std::optional<SiteId> Site;
  std::vector<Text> Cases; ///< The labels of the latest branch table.
};

class Decoder {
public:
  explicit Decoder(Program &Out) : Out(Out) {
    Out.Initial.resize(FixedRegisters);
    for (const auto &[Name, First] : {std::pair{"%tid.", ThreadX},
                                      {"%ntid.", BlockSizeX},
                                      {"%ctaid.", BlockX},
                                      {"%nctaid.", GridSizeX}})
      for (unsigned Axis = 0; Axis < 3; ++Axis)
        Common[std::string(Name) + "xyz"[Axis]] = First + Axis;
    Common.insert({{"%laneid", LaneId},
                   {"%lanemask_lt", LanesBelow},
                   {"%lanemask_gt", LanesAbove},
                   {"%warpid", WarpId},
                   {"WARP_SZ", fresh(WarpSize)}});
  }

  void decode(Text Module) {
    const Function Kernel = readModule(Module);
    Word End = 0;
    for (const Declaration &Each : Kernel.Parameters) {
      const Word Offset = Each.placeAfter(End);
      Common[Each.Name] = fresh(Offset);
      ArgumentAt[Common[Each.Name]] = Offset;
    }
    inlineBody(Kernel, {.Prefix = "0:"});
    Out.Steps.push_back({.Kind = Step::Exit});
    for (const auto &[Index, Label] : Jumps) {
      if (!Labels.contains(Label))
        throw Error("its PTX branches to a label that is not there");
      Out.Steps[Index].Target = Labels[Label];
    }
    for (const Reg Dynamic : DynamicShared)
      Out.Initial[Dynamic] = Out.StaticSharedBytes = (Out.StaticSharedBytes + 15) / 16 * 16;
  }

private:
  Function readModule(Text Rest) {
    std::optional<Function> Kernel;
    std::string Heading;
    while (!Rest.empty() && !Rest.starts_with("\t.section")) {
      if (Rest.starts_with("{\n")) {
        const bool IsKernel = Heading.find(".entry ") != None;
        const size_t Open = std::min(Heading.rfind('('), Heading.size());
        const std::vector<Text> Before = split(Text(Heading).substr(0, Open), " \t\r\n)");
        Function &Made = IsKernel ? Kernel.emplace()
                                  : Functions[std::string(Before.empty() ? "" : Before.back())];
        for (const Text Each :
             split(Text(Heading).substr(Open, Heading.find(')', Open) - Open), ",("))
          if (Each.find(".param") != None)
            Made.Parameters.emplace_back(Each);
        Made.Body = takeBody(Rest);
        Heading.clear();
        continue;
      }
      const Text Line = Rest.substr(0, std::min(Rest.find('\n'), Rest.size() - 1) + 1);
      Rest.remove_prefix(Line.size());
      if (Line.find(';') == None) {
        Heading += Line;
      } else {
        declare(Declaration(Line));
        Heading.clear();
      }
    }
    if (!Kernel)
      throw Error("its PTX has no kernel");
    return *Kernel;
  }

  static Text takeBody(Text &Rest) {
    const Text Whole = Rest;
    int Depth = 0;
    while (const std::optional<Statement> Next = nextStatement(Rest)) {
      Depth += (Next->Kind == Statement::Open) - (Next->Kind == Statement::Close);
      if (Depth == 0)
        break;
    }
    return Whole.substr(0, Whole.size() - Rest.size());
  }

  void declare(const Declaration &Each) {
    const auto &Says = Each.Keywords;
    if (Common.contains(Each.Name))
      return;
    if (Says.contains(".shared") && Says.contains(".extern")) {
      DynamicShared.push_back(Common[Each.Name] = fresh(0));
    } else if (Says.contains(".shared") || Says.contains(".local")) {
      Common[Each.Name] =
          fresh(Each.placeAfter(Says.contains(".local") ? Out.LocalBytes : Out.StaticSharedBytes));
    } else if (Says.contains(".global") || Says.contains(".const")) {
      const Word Address = addressOfBuffer(FirstVariable + Out.Variables.size());
      Out.Variables.push_back({Each.Name, Address, Each.Bytes, Each.Initial});
      Common[Each.Name] = fresh(Address);
    }
  }

  Reg fresh(Word Value) {
    Out.Initial.push_back(Value);
    return Out.Initial.size() - 1;
  }

  Reg registerOf(Text Token, const Scope &In) {
    if (const auto Known = Common.find(Token); Known != Common.end())
      return Known->second;
    const std::optional<Word> Literal = literalOf(Token);
    const std::string Name = (Literal ? "" : In.Prefix) + std::string(Token);
    return Common.contains(Name) ? Common[Name] : Common[Name] = fresh(Literal.value_or(0));
  }

  void inlineBody(const Function &Callee, Scope In) {
    Text Rest = Callee.Body;
    while (const std::optional<Statement> Next = nextStatement(Rest)) {
      if (Out.Steps.size() > MostSteps)
        throw Error("it has more than 200,000 instructions");
      if (Next->Kind == Statement::Instruction) {
        instruction(PtxInstruction(Next->Text), In);
      } else if (Next->Kind == Statement::Label) {
        Labels[In.Prefix + std::string(split(Next->Text, " \t:").at(0))] = Out.Steps.size();
      } else if (const auto Words = split(Next->Text, " \t\r\n,;");
                 Words.at(0) == ".branchtargets") {
        In.Cases.assign(Words.begin() + 1, Words.end());
      } else if (Words[0] != ".loc") {
        declare(Declaration(Next->Text));
      } else if (Words.size() > 3 && In.Depth == 0) {
        const Word Line = literalOf(Words[2]).value_or(0);
        In.Site = literalOf(Words[3]) == SiteColumn && Line > 0 ? std::optional<SiteId>(Line - 1)
                                                                : std::nullopt;
      }
    }
    Labels[In.Prefix + "return"] = Out.Steps.size();
  }

  void call(std::vector<std::vector<Text>> Operands, bool Returns, const Scope &In) {
    Scope Inner{std::to_string(++Calls) + ":", {}, In.Depth + 1, In.Site};
    if (Returns) {
      Inner.Passed["func_retval0"] = In.Prefix + std::string(Operands.at(0)[0]);
      Operands.erase(Operands.begin());
    }
    const auto Callee = Functions.find(Operands.at(0)[0]);
    if (Callee == Functions.end() || Inner.Depth > MostCallDepth) {
      compute({.Text = PtxInstruction("call")});
      return;
    }
    const std::vector<Declaration> &Parameters = Callee->second.Parameters;
    for (size_t At = 0; Operands.size() > 1 && At < std::min(Parameters.size(), Operands[1].size());
         ++At)
      Inner.Passed[Parameters[At].Name] = In.Prefix + std::string(Operands[1][At]);
    inlineBody(Callee->second, Inner);
  }

  /// A call's parameters become registers, one for each offset.
  void pass(Step Made, const std::vector<Text> &Address, Word Offset, const Scope &In) {
    const auto Outer = In.Passed.find(Address[0]);
    const std::string Name =
        Outer == In.Passed.end() ? In.Prefix + std::string(Address[0]) : Outer->second;
    const bool Loads = Made.Text.name() == "ld";
    const std::vector<Reg> Values =
        Loads ? Made.Out : std::vector(Made.In.begin() + 1, Made.In.end());
    Made.Text = PtxInstruction("mov");
    for (const Reg Value : Values) {
      const Reg Slot = registerOf("&" + Name + "+" + std::to_string(Offset), {});
      Made.Out = {Loads ? Value : Slot};
      Made.In = {Loads ? Slot : Value};
      compute(Made);
      Offset += Made.As.Bits / 8;
    }
  }

  void access(Step Made, const std::vector<std::vector<Text>> &Operands, const Scope &In) {
    const Text Name = Made.Text.name();
    const std::vector<Text> &Address = Operands.at(Name == "st" || Name == "red" ? 0 : 1);
    if (Made.In.size() < Address.size())
      throw Error(Incomplete);
    Made.Offset = Address.size() > 1 ? literalOf(Address[1]).value_or(0) : 0;
    if (Address.size() > 1)
      Made.In.erase(Made.In.begin() + 1);
    if (Made.Text.has("param") &&
        (In.Depth > 0 || Name == "st" || Address[0].starts_with("retval")))
      return pass(Made, Address, Made.Offset, In);
    Made.Kind = Made.Text.has("param")   ? Step::LoadArgument
                : Name == "st"           ? Step::Store
                : Name.starts_with("ld") ? Step::Load
                                         : Step::Atomic;
    Made.Bytes =
        Made.As.Bits / 8 *
        (Made.Kind == Step::Store ? Made.In.size() - 1 : std::max<size_t>(Made.Out.size(), 1));
    if (Made.Kind == Step::LoadArgument) {
      if (const auto Known = ArgumentAt.find(Made.In[0]); Known != ArgumentAt.end()) {
        Made.Offset += Known->second;
        Made.In[0] = Zero;
      }
    } else {
      Made.Memory = Made.Text.has("const") ? Space::Constant : Made.Text.accesses().at(0).In;
      Made.ReadOnly = Made.Text.has("nc") || Made.Memory == Space::Constant;
      Made.Target = Out.Accesses++;
    }
    Made.Unknown = Made.Kind == Step::Atomic && !chooseOperation(Made);
    Out.Steps.push_back(std::move(Made));
  }

  void compute(Step Made) {
    Made.Unknown = !chooseOperation(Made);
    if (Made.Text.name() == "setp" && !Made.As.isFloat())
      Made.Out = {Made.Out.at(0), fresh(0)};
    if (Made.Text.name() == "mov" && Made.In.size() == 1 && ArgumentAt.contains(Made.In[0]))
      ArgumentAt[Made.Out.at(0)] = ArgumentAt[Made.In[0]];
    Made.In.resize(std::max<size_t>(Made.In.size(), 4), Zero);
    Out.Steps.push_back(std::move(Made));
  }

  /// Becomes a test and a branch for each case.
  void branchByTable(Reg Index, const Scope &In) {
    for (size_t Case = 0; Case < In.Cases.size(); ++Case) {
      const Reg Holds = fresh(0);
      compute({.Out = {Holds},
               .In = {Index, fresh(Case)},
               .Site = In.Site,
               .Text = PtxInstruction("setp.eq.b32")});
      Jumps.emplace_back(Out.Steps.size(), In.Prefix + std::string(In.Cases[Case]));
      Out.Steps.push_back(
          {.Kind = Step::Branch, .Guard = Holds, .Site = In.Site, .Text = PtxInstruction("bra")});
    }
  }

  /// An asynchronous copy becomes a load and a store.
  void copy(const PtxInstruction &Read, const Scope &In) {
    const std::vector<PtxInstruction::Memory> Both = Read.accesses();
    const auto StepFor = [&](Step::Form Kind, const PtxInstruction::Memory &Part) {
      return Step{.Kind = Kind,
                  .In = {registerOf(Part.Base, In)},
                  .Memory = Part.In,
                  .Offset = literalOf(Part.Offset).value_or(0),
                  .Bytes = Part.Bytes,
                  .ReadOnly = true,
                  .Target = Out.Accesses++,
                  .Site = In.Site,
                  .Text = Read};
    };
    Step Load = StepFor(Step::Load, Both[1]);
    Step Store = StepFor(Step::Store, Both[0]);
    while (Load.Out.size() * 4 < Load.Bytes)
      Store.In.push_back(Load.Out.emplace_back(fresh(0)));
    Out.Steps.insert(Out.Steps.end(), {Load, Store});
  }

  void instruction(const PtxInstruction &Read, const Scope &In) {
    const std::vector<std::vector<Text>> Operands = operandsOf(Read.Operands);
    const Text Name = Read.name();
    if (Name == "call")
      return call(Operands, Read.Operands.find('(') < Read.Operands.find(','), In);
    if (Name == "brx")
      return branchByTable(registerOf(Operands.at(0)[0], In), In);
    if (Name == "cp" && Read.accesses().size() == 2)
      return copy(Read, In);
    Step Made{.Site = In.Site, .Text = Read};
    if (!Read.Predicate.empty()) {
      Made.GuardNegated = Read.Predicate.starts_with('!');
      Made.Guard = registerOf(Read.Predicate.substr(Made.GuardNegated), In);
    }
    if (Name == "bra" || (Name == "ret" && In.Depth > 0))
      Jumps.emplace_back(Out.Steps.size(),
                         In.Prefix + std::string(Name == "bra" ? Operands.at(0)[0] : "return"));
    const bool Waits = (Name == "bar" || Name == "barrier") && !Read.has("warp");
    if (Read.endsStretch() || Name == "trap" || Waits) {
      Made.Kind = Waits                                              ? Step::Barrier
                  : Name == "bra" || (Name == "ret" && In.Depth > 0) ? Step::Branch
                                                                     : Step::Exit;
      if (Read.has("red")) {
        Made.Out = {registerOf(Operands.at(0)[0], In)};
        Made.In = {registerOf(Operands.back()[0], In)};
        Made.Unknown = Read.Operands.find('!') != None;
      }
      Out.Steps.push_back(std::move(Made));
      return;
    }
    bool Typed = false;
    for (const Text Part : Read.Parts)
      if (const std::optional<Type> Named = typeOf(Part)) {
        Made.As = *Named;
        if (!std::exchange(Typed, true))
          Made.Result = *Named;
      }
    const bool HasResult =
        Typed && Read.Operands.find_first_not_of(" \t") != Read.Operands.find('[');
    for (const std::vector<Text> &Operand : Operands)
      for (const Text Token : Operand)
        (HasResult && &Operand == Operands.data() ? Made.Out : Made.In)
            .push_back(registerOf(Token, In));
    const bool IsAccess =
        Name == "ld" || Name == "ldu" || Name == "st" || Name == "atom" || Name == "red";
    if (IsAccess && !Read.has("async") && !Read.has("bulk"))
      access(std::move(Made), Operands, In);
    else
      compute(std::move(Made));
  }

  Program &Out;
  std::map<std::string, Reg, std::less<>> Common;
  std::map<std::string, Function, std::less<>> Functions;
  std::map<std::string, unsigned> Labels;
  std::vector<std::pair<size_t, std::string>> Jumps;
  std::map<Reg, Word> ArgumentAt; ///< Registers that hold the address of a kernel's parameter.
  std::vector<Reg> DynamicShared;
  unsigned Calls = 0;
};

} // namespace

Program::Program(std::string_view Ptx) try : Code(withoutComments(Ptx)) {
  Decoder(*this).decode(Code);
  RegisterBits.assign(Initial.size(), 64);
  for (const Step &Each : Steps)
    for (const Reg Written : Each.Out)
      if (Each.Text.name() != "setp")
        RegisterBits[Written] = Each.Result.Bits;
  traceFlow(*this);
  mergeLoads(*this);
  priceSteps(*this);
} catch (const std::out_of_range &) {
  // Inline assembly reaches the PTX unchecked. An Error costs only this kernel's estimate.
  throw Error(Incomplete);
}

} // namespace gpuopt::sim
