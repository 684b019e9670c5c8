#include "report/Phrases.h"

#include "report/Quantities.h"
#include "report/UserText.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace gpuopt {

std::string join(const std::vector<std::string> &Parts, std::string_view Separator) {
  std::string Joined;
  for (const std::string &Part : Parts) {
    if (!Joined.empty() && !Part.empty())
      Joined += Separator;
    Joined += Part;
  }
  return Joined;
}

std::string ifAny(uint64_t Bytes, std::string_view What) {
  return Bytes > 0 ? fmt::format("{} {}", formatCapacity(Bytes), What) : "";
}

std::vector<Row> withoutEmpty(std::vector<Row> Rows) {
  std::erase_if(Rows, [](const Row &Fact) { return Fact.Text.empty(); });
  return Rows;
}

std::string shortName(const KernelReport &Kernel, size_t MaxBytes) {
  return abbreviate(Kernel.Name.empty() ? Kernel.Symbol : Kernel.Name, MaxBytes);
}

std::string roofName(std::string_view Key) {
  static const std::map<std::string_view, std::string_view> Names{{"l1", "L1"},
                                                                  {"l2", "L2"},
                                                                  {"dram", "DRAM"},
                                                                  {"fp16", "FP16"},
                                                                  {"fp32", "FP32"},
                                                                  {"fp64", "FP64"},
                                                                  {"int", "integer"},
                                                                  {"issue", "instruction issue"},
                                                                  {"special", "special functions"}};
  const auto Known = Names.find(Key);
  return std::string(Known == Names.end() ? Key : Known->second);
}

std::string describe(const Location &Where) {
  if (Where.File.empty() || Where.Line == 0)
    return Where.File;
  if (Where.Column == 0)
    return fmt::format("{}:{}", Where.File, Where.Line);
  return fmt::format("{}:{}:{}", Where.File, Where.Line, Where.Column);
}

Location locationOf(const KernelReport &Kernel) { return {Kernel.File, Kernel.Line.value_or(0)}; }

std::string describe(Outputs Agreement) {
  switch (Agreement) {
  case Outputs::Identical:
    return "outputs identical";
  case Outputs::Close:
    return "outputs close";
  case Outputs::NotComparable:
    return "outputs not comparable";
  case Outputs::Different:
    break;
  }
  return "outputs differ";
}

std::string describeEvidence(const Speedup &Gain) {
  const bool IsExact = Gain.Agreement == Outputs::Identical;
  return join({fmt::format("{} to {}", formatRatio(Gain.Low), formatRatio(Gain.High)),
               std::string(nameOf(Gain.From)), Gain.Agreement ? describe(*Gain.Agreement) : "",
               IsExact ? "" : ifKnown(Gain.MaxError, formatNumber, "largest error {}")});
}

std::string describe(const Speedup &Gain) {
  return join(
      {fmt::format("{} ({})", formatRatio(Gain.Value), describeEvidence(Gain)), Gain.Assumes},
      "; assumes ");
}

std::string describe(const Alternative &Tried) {
  return join({Tried.Advice, Tried.Gain ? describe(*Tried.Gain) : "", Tried.Failure}, ": ");
}

std::string describeStallReason(const std::string &Reason) {
  static const std::map<std::string_view, std::string_view> Meanings{
      {"long_scoreboard", "waiting for global or local memory"},
      {"short_scoreboard", "waiting for shared memory or a special unit"},
      {"mio_throttle", "waiting in the queue for shared memory and special units"},
      {"lg_throttle", "waiting in the queue for global and local memory"},
      {"tex_throttle", "waiting in the queue for textures"},
      {"math_pipe_throttle", "waiting for a busy arithmetic unit"},
      {"barrier", "waiting for the block's other warps"},
      {"membar", "waiting at a memory fence"},
      {"drain", "finishing its stores before it exits"},
      {"wait", "waiting for the instruction before"},
      {"no_instructions", "waiting for instructions to be fetched"},
      {"imc_miss", "waiting for a constant"},
      {"branch_resolving", "waiting for a branch's target"},
      {"dispatch_stall", "waiting to be dispatched"},
      {"sleeping", "asleep"},
      {"selected", "running, not waiting"},
      {"not_selected", "ready, but another warp ran"}};
  const auto Known = Meanings.find(Reason);
  return Known == Meanings.end() ? Reason : std::string(Known->second);
}

std::string describe(const Stall &Waiting) {
  const std::string Words = describeStallReason(Waiting.Reason);
  return fmt::format("{} of the samples, most often {}{}", formatPercent(Waiting.Share), Words,
                     Words == Waiting.Reason ? "" : " (" + Waiting.Reason + ")");
}

std::string briefGain(const Speedup &Gain) {
  return formatRatio(Gain.Value) + (Gain.From == Basis::Timed ? "" : " (modelled)");
}

std::string describePart(const KernelFix &Whole, const Finding &Part) {
  if (Part.Advice == Whole.Found->Advice)
    return "";
  const bool IsShown = Part.Rule == Whole.Found->Rule && Part.Message == Whole.Found->Message;
  return join({fmt::format("{} at {}", Part.Rule, describe(Part.Where)),
               IsShown ? "" : Part.Message,
               Part.Gain ? "its fix alone gains " + briefGain(*Part.Gain) : ""},
              ": ");
}

static std::string whyNoEdit(const KernelFix &Fix) {
  const Finding &Found = *Fix.Found;
  const bool HasEdit =
      Found.Edit || std::ranges::any_of(Found.Alternatives, [](auto &Each) { return !!Each.Edit; });
  return Found.NoEdit.empty() && Fix.pays() && !HasEdit
             ? "this run wrote none, so the fix has to be made by hand"
             : Found.NoEdit;
}

std::vector<Row> findingRows(const RankedFinding &Entry) {
  constexpr size_t MostOthers = 12;
  const Finding &Found = *Entry.Found;
  std::vector<std::string> Lines, Others;
  for (const Location &Other : Found.Related)
    Lines.push_back(describe(Other));
  for (const KernelFix &Each :
       std::span(Entry.Others).first(std::min(Entry.Others.size(), MostOthers))) {
    const Finding &Own = *Each.Found;
    const bool IsElsewhere =
        Own.Where.File != Found.Where.File || Own.Where.Line != Found.Where.Line;
    Others.push_back(
        join({Each.Name + (IsElsewhere && !Each.IsTuned ? " at " + describe(Own.Where) : ""),
              Own.Gain       ? briefGain(*Own.Gain)
              : Entry.pays() ? "not timed"
                             : ""},
             ": "));
  }
  if (Entry.Others.size() > MostOthers)
    Others.push_back(
        fmt::format("and {} more, which report.json lists", Entry.Others.size() - MostOthers));
  return withoutEmpty({{"failed", Found.Failure},
                       {"no edit", whyNoEdit(Entry)},
                       {"stalls", Found.Stalled ? describe(*Found.Stalled) : ""},
                       {"also mends", join(Lines)},
                       {"also in", join(Others, "\n")}});
}

std::vector<std::string> diffLines(const SourceEdit &Edit, size_t MostLines) {
  const std::vector<std::string_view> All = linesOf(Edit.Diff);
  std::vector<std::string> Lines(All.begin(), All.begin() + std::min(All.size(), MostLines));
  if (All.size() > MostLines)
    Lines.push_back(fmt::format("@@ and {} @@",
                                formatCount(All.size() - MostLines, "more line", "more lines")));
  return Lines;
}

DiffLine kindOfDiffLine(std::string_view Line) {
  if (Line.starts_with("--- ") || Line.starts_with("+++ ") || Line.starts_with("@@"))
    return DiffLine::Heading;
  return Line.starts_with('-')   ? DiffLine::Removed
         : Line.starts_with('+') ? DiffLine::Added
                                 : DiffLine::Context;
}

Ink inkOfDiffLine(std::string_view Line) {
  constexpr std::array Inks{Ink::Faint, Ink::Plain, Ink::Removed, Ink::Added};
  return Inks.at(static_cast<size_t>(kindOfDiffLine(Line)));
}

void putSource(Terminal &Out, const Finding &Found) {
  if (Found.SourceLine.empty())
    return;
  const Excerpt Line = excerptOf(Found.SourceLine, Found.Where.Column);
  const std::string Number = Found.Where.Line > 0 ? fmt::format("{:>5}", Found.Where.Line) : "";
  Out.put(Number + " | ").put(Line.Before).put(Line.Token).put(Line.After).endLine();
  if (Line.Token.empty())
    return;
  Out.put(fmt::format("{:{}} | {:{}}", "", Number.size(), "", displayWidth(Line.Before)));
  Out.put(fmt::format("{:~<{}}", "^", displayWidth(Line.Token)), Ink::Gain).endLine();
}

static std::vector<Row> deviceRows(const Device &Gpu) {
  const unsigned Driver = Gpu.DriverVersion;
  const auto Bandwidth = [](double GBs) { return formatRate(GBs, "B"); };
  return {
      {"name", Gpu.Name},
      {"processor",
       join({Gpu.Capability > 0 ? fmt::format("sm_{}", Gpu.Capability) : "",
             Gpu.Multiprocessors > 0 ? fmt::format("{} multiprocessors", Gpu.Multiprocessors) : "",
             ifKnown(Gpu.ClockMHz, formatNumber, "{} MHz")})},
      {"memory", join({ifAny(Gpu.MemoryBytes, "of DRAM"),
                       ifKnown(Gpu.TheoreticalDramGBs, Bandwidth, "{} in theory"),
                       ifAny(Gpu.L2Bytes, "of L2")})},
      {"driver", Driver > 0 ? fmt::format("CUDA {}.{}", Driver / 1000, Driver % 1000 / 10) : ""}};
}

static std::vector<Row> ceilingRows(const Ceilings &Peaks, Basis From) {
  const auto Bytes = [](double GBs) { return formatRate(GBs, "B"); };
  const auto Operations = [](double Gops) { return formatRate(Gops, "op"); };
  const auto Timed = [&](const std::string &List) {
    return List.empty() ? "" : fmt::format("{} ({})", List, nameOf(From));
  };
  return {{"bandwidth",
           Timed(join({ifKnown(Peaks.L1, Bytes, "L1 {}"), ifKnown(Peaks.L2, Bytes, "L2 {}"),
                       ifKnown(Peaks.Dram, Bytes, "DRAM {}"),
                       ifKnown(Peaks.Copy, Bytes, "device copy {}")}))},
          {"arithmetic", Timed(join({ifKnown(Peaks.Tensor, Operations, "tensor {}"),
                                     ifKnown(Peaks.Fp16, Operations, "FP16 {}"),
                                     ifKnown(Peaks.Fp32, Operations, "FP32 {}"),
                                     ifKnown(Peaks.Fp64, Operations, "FP64 {}"),
                                     ifKnown(Peaks.Int, Operations, "integer {}")}))}};
}

std::vector<Row> cardRows(const Analysis &Results) {
  std::vector<Row> Rows = deviceRows(Results.Gpu.value_or(Device{}));
  const bool Estimated =
      std::ranges::count(Results.Kernels, Basis::Modelled, &KernelReport::TimeFrom) > 0;
  for (Row &Ceiling :
       ceilingRows(Results.Peaks.value_or(Ceilings{}), Estimated ? Basis::Modelled : Basis::Timed))
    Rows.push_back(std::move(Ceiling));
  return withoutEmpty(std::move(Rows));
}

} // namespace gpuopt
