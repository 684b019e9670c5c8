/// Merges neighbouring loads of shared memory, as ptxas does where it can tell their alignment.
#include "analyzers/simulator/Program.h"

#include <algorithm>
#include <bit>

namespace gpuopt::sim {
namespace {

constexpr unsigned WidestBytes = 16;
/// Enough for the widest access.
constexpr unsigned MostZeros = 4;

unsigned zerosOfResult(const Step &Each, const Program &Kernel,
                       const std::vector<unsigned> &Zeros) {
  if (Each.Kind != Step::Compute || Each.As.isFloat() || Each.Out.size() != 1 ||
      Each.Text.has("hi"))
    return 0;
  const std::string_view Name = Each.Text.name();
  const unsigned A = Zeros[Each.In[0]];
  const unsigned B = Zeros[Each.In[1]];
  if (Name == "mov" || Name == "cvt" || Name == "cvta")
    return A;
  if (Name == "add" || Name == "sub" || Name == "or" || Name == "xor" || Name == "selp")
    return std::min(A, B);
  if (Name == "mul" || Name == "mad")
    return std::min(A + B, Zeros[Each.In[2]]);
  if (Name == "shl")
    return A + Kernel.Initial[Each.In[1]] % 64;
  return Name == "and" ? std::max(A, B) : 0;
}

/// How many low bits of each register are always zero.
std::vector<unsigned> lowZerosOf(const Program &Kernel) {
  std::vector<unsigned> Zeros;
  Zeros.reserve(Kernel.Initial.size());
  for (const Word Value : Kernel.Initial)
    Zeros.push_back(std::min<unsigned>(std::countr_zero(Value), MostZeros));
  std::fill(Zeros.begin() + ThreadX, Zeros.begin() + FixedRegisters, 0);
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (const Step &Each : Kernel.Steps)
      for (const Reg Result : Each.Out)
        if (const unsigned Now = zerosOfResult(Each, Kernel, Zeros); Now < Zeros[Result]) {
          Zeros[Result] = Now;
          Changed = true;
        }
  }
  return Zeros;
}

bool isPlainLoad(const Step &Each) {
  return Each.Kind == Step::Load && Each.Memory == Space::Shared && !Each.Guard &&
         Each.As.Bits >= 32 && !Each.Text.has("volatile");
}

/// The later load of the bytes at Offset from First's base, if it can move up to First.
Step *neighbourOf(Step &First, Step *End, Word Offset) {
  for (Step *Next = &First; Next != End; ++Next) {
    if (isPlainLoad(*Next) && Next->In == First.In && Next->Offset == Offset &&
        Next->As.Bits == First.As.Bits) {
      const bool InUse = std::any_of(&First, Next, [&](const Step &Between) {
        return std::ranges::find_first_of(Between.In, Next->Out) != Between.In.end() ||
               std::ranges::find_first_of(Between.Out, Next->Out) != Between.Out.end();
      });
      return InUse ? nullptr : Next;
    }
    if (Next->Kind == Step::Store || Next->Kind == Step::Atomic ||
        std::ranges::count(Next->Out, First.In[0]) > 0)
      break;
  }
  return nullptr;
}

void mergeInto(Step &First, Step *End, unsigned Bytes) {
  std::vector<Step *> Others;
  Word Reached = First.Offset + First.Bytes;
  while (Reached < First.Offset + Bytes) {
    Others.push_back(neighbourOf(First, End, Reached));
    if (!Others.back())
      return;
    Reached += Others.back()->Bytes;
  }
  if (Reached != First.Offset + Bytes)
    return;
  First.Bytes = Bytes;
  for (Step *Other : Others) {
    First.Out.insert(First.Out.end(), Other->Out.begin(), Other->Out.end());
    *Other = {.In = {Zero, Zero, Zero, Zero}};
  }
}

} // namespace

void mergeLoads(Program &Kernel) {
  const std::vector<unsigned> Zeros = lowZerosOf(Kernel);
  for (const Run &Code : Kernel.Runs)
    for (unsigned At = Code.First; At < Code.End; ++At)
      for (unsigned Bytes = WidestBytes;
           isPlainLoad(Kernel.Steps[At]) && Bytes > Kernel.Steps[At].Bytes; Bytes /= 2)
        if (Step &First = Kernel.Steps[At];
            First.Offset % Bytes == 0 && 1U << Zeros[First.In[0]] >= Bytes)
          mergeInto(First, Kernel.Steps.data() + Code.End, Bytes);
}

} // namespace gpuopt::sim
