#include "toolchain/LeanSource.h"

#include "support/Paths.h"
#include "support/Symbols.h"
#include "toolchain/IncludeGraph.h"
#include "toolchain/Outline.h"
#include "toolchain/Translation.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {
namespace {

constexpr auto None = std::string_view::npos;

/// Small headers, for what device code commonly takes from the large ones.
constexpr std::pair<std::string_view, std::string_view> Substitutes[] = {
    {"Half", "c10/util/Half.h"},
    {"BFloat16", "c10/util/BFloat16.h"},
    {"c10::complex", "c10/util/complex.h"},
    {"TensorAccessor", "ATen/core/TensorAccessor.h"},
    {"acc_type", "ATen/AccumulateType.h"},
    {"opmath_type", "ATen/OpMathType.h"},
    {"C10_", "c10/macros/Macros.h"},
    {"CUDA_KERNEL_ASSERT", "c10/macros/Macros.h"},
    {"half", "cuda_fp16.h"},
    {"bfloat16", "cuda_bf16.h"},
    {"", "algorithm"},
    {"", "cassert"},
    {"", "cfloat"},
    {"", "cstdint"},
    {"", "cstdio"},
    {"", "limits"},
    {"vector", "vector"}};

bool includesHostHeader(std::string_view Line) {
  constexpr std::string_view Large[] = {"torch/",    "ATen/",     "c10/cuda/",
                                        "c10/core/", "pybind11/", "Python.h"};
  constexpr std::string_view Small[] = {"torch/headeronly/",        "ATen/cuda/Atomic.cuh",
                                        "ATen/AccumulateType.h",    "ATen/OpMathType.h",
                                        "ATen/core/TensorAccessor", "c10/cuda/CUDAMathCompat.h"};
  const size_t Start = Line.find_first_not_of(" \t");
  if (Start == None || Line[Start] != '#' || Line.find("include") == None)
    return false;
  const std::string_view Name = Line.substr(Line.find_first_of("<\"") + 1);
  return startsWithOneOf(Name, Large) && !startsWithOneOf(Name, Small);
}

bool isForDevice(const Declaration &Code) {
  constexpr std::string_view Marks[] = {"__global__", "__device__", "__constant__",
                                        "C10_HOST_DEVICE", "C10_DEVICE"};
  // An alias is kept unless it is of a tensor, since kernels take at::Half and accessors by one.
  const bool IsAlias =
      std::ranges::count(Code, "using") + std::ranges::count(Code, "typedef") > 0 &&
      std::ranges::count(Code, "{") + std::ranges::count(Code, "Tensor") == 0;
  return IsAlias || std::ranges::any_of(Code, [&](auto Word) { return isOneOf(Word, Marks); });
}

} // namespace

std::string withoutHostCode(std::string_view Text) {
  constexpr std::string_view Macros[] = {"PYBIND11_", "TORCH_", "AT_", "C10_CUDA_"};
  std::set<std::string_view> Gone{"torch", "at", "c10", "py", "pybind11", "Tensor", "<<<"};
  std::string Lean(Text);
  const auto Blank = [&](std::string_view Part) { blank(Lean, Text, Part); };
  const std::vector<std::string_view> Tokens = tokensOf(Text);
  for (const std::string_view Token : Tokens)
    if (includesHostHeader(Token))
      Blank(Token);
  for (const Declaration &Code : declarationsIn(Tokens)) {
    if (isForDevice(Code) || std::ranges::none_of(Code, [&](std::string_view Word) {
          return Gone.contains(Word) || startsWithOneOf(Word, Macros);
        }))
      continue;
    std::ranges::for_each(Code, Blank);
    // Its callers go too.
    if (const auto Opening = std::ranges::find(Code, "(");
        Opening != Code.begin() && Opening != Code.end() && isLetter(Opening[-1][0]))
      Gone.insert(Opening[-1]);
  }
  return Lean;
}

bool isOfPyTorch(const ScanCommand &Command) {
  return std::ranges::any_of(Command.Flags, [](const std::string &Flag) {
    return Flag.starts_with("-DTORCH_") || Flag.find("torch/include") != None;
  });
}

std::optional<Drafts> leanTexts(const ScanCommand &Command, const Drafts &Texts,
                                const std::string &Symbol) {
  if (Command.Compiler != "nvcc" || !isOfPyTorch(Command))
    return std::nullopt;
  Drafts Lean = Texts;
  const Path Main = realPath(Command.Directory / Command.File);
  std::string Name = displayName(Symbol);
  constexpr std::string_view Unnamed = "(anonymous namespace)::";
  for (size_t At = 0; (At = Name.find(Unnamed)) != None;)
    Name.erase(At, Unnamed.size());
  std::string AllKept = Name;
  bool HasHostHeader = false;
  for (const Path &File : IncludeGraph().readBy(Command)) {
    const std::string Text = Texts.contains(File) ? Texts.at(File) : readFile(File);
    HasHostHeader |= std::ranges::any_of(linesOf(Text), includesHostHeader);
    const std::string Kept = withoutHostCode(Text);
    AllKept += Kept;
    if (Kept != Text || File == Main)
      Lean[File] = fmt::format("#line 1 \"{}\"\n{}", File.string(), Kept);
  }
  if (!HasHostHeader)
    return std::nullopt;
  std::string Start;
  for (const auto &[Word, Header] : Substitutes)
    if (AllKept.find(Word) != None)
      Start += fmt::format("#include <{}>\n", Header);
  Start += "namespace c10 {}\nnamespace at { using namespace c10; }\n"
           "namespace torch { using namespace at; }\n";
  // Its launches are gone, and nothing else makes an instance of a template.
  const bool IsAlwaysMade =
      Name.find('<') == None && !Symbol.starts_with("_ZL") && Symbol.find("_GLOBAL__N") == None;
  Lean[Main] = Start + Lean[Main] +
               (IsAlwaysMade ? "" : fmt::format("\nvoid *gpuopt_kernel = (void *){};\n", Name));
  return Lean;
}

} // namespace gpuopt
