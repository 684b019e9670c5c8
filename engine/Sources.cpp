#include "engine/Sources.h"

#include "analyzers/LineCosts.h"
#include "support/Files.h"

#include <algorithm>
#include <fstream>

namespace gpuopt {
namespace {

/// Generated code can have lines of megabytes.
constexpr size_t LongestQuote = 400;

class Quoter {
public:
  /// Empty if there is no such file or line.
  std::string operator()(const std::string &File, unsigned Line) {
    auto [Entry, IsNew] = Files.try_emplace(File);
    std::vector<std::string> &Lines = Entry->second;
    if (std::error_code Ignored; IsNew && std::filesystem::is_regular_file(File, Ignored)) {
      std::ifstream Source(File);
      for (std::string Text; std::getline(Source, Text);)
        Lines.push_back(Text.substr(0, std::min(Text.find('\r'), LongestQuote)));
    }
    return Line - 1 < Lines.size() ? Lines[Line - 1] : "";
  }

private:
  std::map<std::string, std::vector<std::string>> Files;
};

/// Adds the kernel's first line and its findings' lines to those with a cost, and fills short gaps
/// between them, so that they read as code.
void addContext(KernelReport &Kernel) {
  constexpr unsigned LongestGap = 8;
  if (Kernel.Line)
    costOfLine(Kernel.Source, Kernel.File, *Kernel.Line);
  for (const Finding &Found : Kernel.Findings)
    if (Found.Where.Line > 0)
      costOfLine(Kernel.Source, Found.Where.File, Found.Where.Line);
  std::vector<SourceCost> Lines;
  for (SourceCost &Next : Kernel.Source) {
    if (!Lines.empty() && Lines.back().File == Next.File &&
        Next.Line - Lines.back().Line <= LongestGap + 1)
      while (Lines.back().Line + 1 < Next.Line)
        Lines.push_back({Next.File, Lines.back().Line + 1});
    Lines.push_back(std::move(Next));
  }
  Kernel.Source = std::move(Lines);
}

void quoteLines(KernelReport &Kernel, Quoter &Quote) {
  // A kernel from an earlier analysis keeps the text that it was measured with.
  if (Kernel.Source.empty() ||
      std::ranges::any_of(Kernel.Source, [](const SourceCost &Line) { return !Line.Text.empty(); }))
    return;
  addContext(Kernel);
  for (SourceCost &Line : Kernel.Source)
    Line.Text = Quote(Line.File, Line.Line);
}

} // namespace

void quoteSources(Analysis &Results) {
  std::error_code Ignored;
  const std::string Here = std::filesystem::current_path(Ignored) / "";
  const auto Shorten = [&](std::string &File) {
    if (Here.size() > 1 && File.starts_with(Here))
      File.erase(0, Here.size());
  };
  Quoter Quote;
  for (KernelReport &Kernel : Results.Kernels) {
    quoteLines(Kernel, Quote);
    Shorten(Kernel.File);
    for (SourceCost &Line : Kernel.Source)
      Shorten(Line.File);
    for (Stall &Line : Kernel.Stalls)
      Shorten(Line.File);
    for (Finding &Found : Kernel.Findings) {
      if (Found.SourceLine.empty())
        Found.SourceLine = Quote(Found.Where.File, Found.Where.Line);
      Shorten(Found.Where.File);
      if (Found.Stalled)
        Shorten(Found.Stalled->File);
      for (Location &Other : Found.Related)
        Shorten(Other.File);
    }
  }
}

} // namespace gpuopt
