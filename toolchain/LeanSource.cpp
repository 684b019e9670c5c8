#include "toolchain/LeanSource.h"

#include "support/Paths.h"
#include "support/Symbols.h"
#include "toolchain/IncludeGraph.h"
#include "toolchain/Translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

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

bool isLetter(char Each) { return std::isalnum(static_cast<unsigned char>(Each)) || Each == '_'; }

/// Words, directives, literals and single signs, without comments.
std::vector<std::string_view> tokensOf(std::string_view Text) {
  std::vector<std::string_view> Tokens;
  for (size_t At = 0, End = 0; At < Text.size(); At = End) {
    const std::string_view Rest = Text.substr(At);
    const auto Past = [&](std::string_view Last) {
      return std::min(Text.find(Last, At + 2), Text.size() - Last.size()) + Last.size();
    };
    End = At + 1;
    if (Rest.starts_with("//") || Rest.starts_with("/*")) {
      End = Past(Rest[1] == '/' ? "\n" : "*/");
      continue;
    }
    if (Rest[0] == '#' || Rest[0] == '"' || Rest[0] == '\'') {
      const char Closing = Rest[0] == '#' ? '\n' : Rest[0];
      while (End < Text.size() && Text[End] != Closing && Text[End] != '\n')
        End += Text.substr(End).starts_with("\\\r\n") ? 3 : Text[End] == '\\' ? 2 : 1;
      End += Rest[0] != '#';
    } else if (isLetter(Rest[0])) {
      const bool IsNumber = std::isdigit(static_cast<unsigned char>(Rest[0])) != 0;
      while (End < Text.size() && (isLetter(Text[End]) || (IsNumber && Text[End] == '\'')))
        ++End;
    } else if (Rest.starts_with("<<<")) {
      End += 2;
    }
    if (std::isspace(static_cast<unsigned char>(Rest[0])) == 0)
      Tokens.push_back(Text.substr(At, End - At));
  }
  return Tokens;
}

using Declaration = std::vector<std::string_view>;

/// Those outside all functions and classes, without directives.
std::vector<Declaration> declarationsIn(const std::vector<std::string_view> &Tokens) {
  std::vector<Declaration> All(1);
  int Depth = 0;
  for (size_t Index = 0; Index < Tokens.size(); ++Index) {
    const std::string_view Token = Tokens[Index];
    Declaration &Open = All.back();
    if (Token.starts_with('#'))
      continue;
    const bool OpensScope = Token == "{" && !Open.empty() &&
                            (std::ranges::count(Open, "namespace") > 0 || Open.back() == "\"C\"");
    if (Depth == 0 && (OpensScope || Token == "}")) {
      Open.clear();
      continue;
    }
    Open.push_back(Token);
    Depth += (Token == "{" || Token == "(") - (Token == "}" || Token == ")");
    const bool GoesOn = Index + 1 < Tokens.size() && Tokens[Index + 1] == ";";
    if (Depth == 0 && (Token == ";" || (Token == "}" && !GoesOn)))
      All.emplace_back();
  }
  return All;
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
  const auto Blank = [&](std::string_view Part) {
    const auto Start = Lean.begin() + (Part.data() - Text.data());
    std::replace_if(Start, Start + Part.size(), [](char Each) { return Each != '\n'; }, ' ');
  };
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

std::optional<Drafts> leanTexts(const ScanCommand &Command, const Drafts &Texts,
                                const std::string &Symbol) {
  const auto IsOfPyTorch = [](const std::string &Flag) {
    return Flag.starts_with("-DTORCH_") || Flag.find("torch/include") != None;
  };
  if (Command.Compiler != "nvcc" || std::ranges::none_of(Command.Flags, IsOfPyTorch))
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
