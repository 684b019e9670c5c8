/// What ptxas makes of each PTX instruction. The figures are from bench/microbench/h200.txt.
#include "analyzers/simulator/Program.h"

#include <algorithm>
#include <map>

namespace gpuopt::sim {
namespace {

constexpr float PlainLatency = 4.5;

Cost plain(Pipe On, float Count = 1, float Latency = PlainLatency) {
  Cost Takes{.LatencyCycles = Count > 0 ? Latency : 0};
  Takes.Uses[On] = Takes.Uses[Issue] = Count;
  return Takes;
}

/// A sequence of Count instructions, Main of them on one pipe and Special on the slow unit.
Cost sequence(float Count, Pipe On, float Main, float Special, float Latency,
              bool Branches = false) {
  Cost Takes{.LatencyCycles = Latency, .Branches = Branches};
  Takes.Uses[Issue] = Count;
  Takes.Uses[On] = Main;
  Takes.Uses[Slow] = Special;
  return Takes;
}

bool isAmong(std::string_view Name, std::initializer_list<std::string_view> Names) {
  return std::ranges::count(Names, Name) > 0;
}

Cost ofDouble(const Step &Each) {
  const std::string_view Name = Each.Text.name();
  if (Each.Text.has("approx"))
    return Each.Text.has("ftz") ? sequence(2, Fp64, 0, 1, 20) : sequence(14, Fp64, 6, 1, 70, true);
  if (Name == "div")
    return sequence(26, Fp64, 9, 1, 125, true);
  if (Name == "rcp")
    return sequence(16, Fp64, 5, 1, 72, true);
  return Name == "sqrt" ? sequence(28, Fp64, 9, 1, 92, true) : plain(Fp64, 1, 8.5);
}

Cost ofFloat(const Step &Each) {
  const PtxInstruction &Text = Each.Text;
  const std::string_view Name = Text.name();
  // These become a modifier of the instruction that uses them.
  if (isAmong(Name, {"neg", "abs"}))
    return {};
  if (Each.As.Bits == 64)
    return ofDouble(Each);
  if (isAmong(Name, {"add", "sub", "mul", "fma", "mad"}))
    return plain(Fp32);
  if (isAmong(Name, {"sin", "cos", "tanh"}))
    return sequence(2, Fp32, 1, 1, 23);
  if (Text.has("approx") || Text.has("full")) {
    // Without ftz, the operand is tested and scaled, and the result scaled back.
    const float Scaling = (Text.has("ftz") ? 0.0F : 3.0F) + (Text.has("full") ? 2.0F : 0.0F);
    const float Others = Scaling + (Name == "div" ? 1.0F : 0.0F);
    return sequence(1 + Others, Fp32, Others, 1, Scaling > 0 ? 40 : 19);
  }
  if (Name == "div")
    return sequence(12, Fp32, 5, 2.15F, 58, true);
  if (isAmong(Name, {"rcp", "sqrt"}))
    return sequence(12, Fp32, 4, 1, Name == "rcp" ? 77 : 56, true);
  return plain(Logic);
}

Cost ofConversion(const Step &Each) {
  if (!Each.As.isFloat() && !Each.Result.isFloat())
    return plain(Logic, Each.As.Class == 's' || Each.As.Bits < 32 ? 0.5F : 0.0F);
  const bool Rounds =
      Each.As.isFloat() && !Each.Text.has("sat") && Each.As.Bits == Each.Result.Bits;
  if (Each.As.Bits == 64 || Each.Result.Bits == 64 || !Each.Result.isFloat() || Rounds ||
      (!Each.As.isFloat() && Each.As.Bits < 32))
    return plain(Slow, 1, 19);
  return plain(Each.Text.has("sat") ? Fp32 : Logic);
}

/// Most of a division is the divisor's reciprocal, which ptxas computes once for a loop.
Cost ofDivision(const Step &Each, bool Prepared) {
  if (Each.As.Bits == 64)
    return sequence(80, Logic, 45, 3, 400, true);
  if (Each.As.Class == 's')
    return Prepared ? sequence(12, Logic, 8.5, 0, 69) : sequence(25, Logic, 16, 3, 137);
  return Prepared ? sequence(8, Logic, 6.3F, 0, 60) : sequence(19, Logic, 12, 3, 127);
}

Cost ofInteger(const Step &Each, bool AddsProduct) {
  const std::string_view Name = Each.Text.name();
  const float Words = Each.As.Bits == 64 ? 2 : 1;
  // A wide product and the pointer that it is added to are one instruction.
  if (Name == "mul" && Each.Text.has("wide"))
    return {};
  if (AddsProduct)
    return plain(Multiply);
  if (isAmong(Name, {"mul", "mad", "mul24"}))
    return plain(Multiply, Each.Text.has("hi") ? 2 * Words * Words : Words * Words);
  if (isAmong(Name, {"popc", "clz", "bfind", "brev"}))
    return plain(Slow, Words, 19);
  // Additions and left shifts run on either integer pipe, and often merge with one another.
  if (isAmong(Name, {"add", "sub", "shl"})) {
    const float Count = Name == "shl" ? 0.5F : Words;
    return sequence(Count, Logic, Count / 2, 0, Count * PlainLatency);
  }
  return plain(Logic, Each.As.Bits == 1 ? 0.5F : Words);
}

Cost costOf(const Step &Each, bool Prepared, bool AddsProduct) {
  const std::string_view Name = Each.Text.name();
  if (Each.Kind == Step::Barrier)
    return sequence(1, Exchange, 2, 0, 15);
  if (Each.Kind == Step::LoadArgument || Name == "cvta" ||
      (Each.Kind == Step::Branch && !Each.Guard))
    return {};
  if (Each.Kind != Step::Compute)
    return plain(Issue, 1, Each.Kind == Step::Branch ? 10 : 0);
  if (Name == "mov") {
    const Reg From = Each.In[0];
    const bool IsId =
        (From >= ThreadX && From < BlockSizeX) || (From >= BlockX && From < GridSizeX);
    return IsId ? plain(Issue, 1, 25) : Cost{};
  }
  if (isAmong(Name, {"shfl", "redux", "match"}))
    return plain(Exchange, 1, 26);
  if (Name == "cvt")
    return ofConversion(Each);
  if (Name == "selp")
    return plain(Logic, Each.As.Bits == 64 ? 2 : 1);
  if (Each.As.isFloat())
    return ofFloat(Each);
  return isAmong(Name, {"div", "rem"}) ? ofDivision(Each, Prepared) : ofInteger(Each, AddsProduct);
}

} // namespace

void priceSteps(Program &Kernel) {
  std::set<Reg> Products;
  std::set<Reg> Computed;
  for (const Step &Each : Kernel.Steps) {
    if (Each.Text.name() == "mul" && Each.Text.has("wide"))
      Products.insert(Each.Out.at(0));
    if (Each.Kind != Step::Compute || Each.Text.name() != "mov" || Computed.contains(Each.In[0]))
      Computed.insert(Each.Out.begin(), Each.Out.end());
  }
  for (unsigned Index = 0; Index < Kernel.Runs.size(); ++Index) {
    const Loop *Innermost = nullptr;
    for (const Loop &Around : Kernel.Loops)
      if (Around.Runs.contains(Index) &&
          (!Innermost || Around.Runs.size() < Innermost->Runs.size()))
        Innermost = &Around;
    std::set<Reg> Divisors;
    for (unsigned At = Kernel.Runs[Index].First; At < Kernel.Runs[Index].End; ++At) {
      Step &Each = Kernel.Steps[At];
      const bool Prepared =
          isAmong(Each.Text.name(), {"div", "rem"}) &&
          (!Divisors.insert(Each.In[1]).second ||
           (Innermost && !std::ranges::binary_search(Innermost->Written, Each.In[1])));
      const bool AddsProduct = Each.Text.name() == "add" &&
                               (Products.contains(Each.In[0]) || Products.contains(Each.In[1]));
      Each.Takes = costOf(Each, Prepared, AddsProduct);
      // A constant at a fixed address is an operand of the instruction that uses it.
      if (Each.Memory == Space::Constant)
        Each.Takes = plain(Constant, Computed.contains(Each.In[0]) ? 1 : 0);
    }
  }
}

} // namespace gpuopt::sim
