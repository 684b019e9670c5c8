#include "report/KernelFixes.h"
#include "report/UserText.h"
#include "report/Views.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuopt {
namespace {

/// One line, with the header that goes with it. An unknown value is an empty cell.
struct Record {
  std::string Header, Cells;

  Record &operator()(std::string_view Name, std::string_view Text) {
    // A spreadsheet's cell holds 32767 characters, and a control character is shown as eight.
    constexpr size_t MaxBytes = 4000;
    return add(Name, csvCell(abbreviate(Text, MaxBytes)));
  }

  template <class T> Record &operator()(std::string_view Name, const std::optional<T> &Value) {
    if constexpr (std::is_enum_v<T>)
      return (*this)(Name, Value ? nameOf(*Value) : "");
    else if constexpr (std::is_same_v<T, std::string>)
      return (*this)(Name, Value.value_or(""));
    else if constexpr (std::is_same_v<T, Dim3>)
      return (*this)(Name, Value ? toString(*Value) : "");
    else
      return add(Name, Value && std::isfinite(*Value) ? fmt::format("{}", *Value) : "");
  }

  Record &add(std::string_view Name, const std::string &Cell) {
    Cells += (Header.empty() ? "" : ",") + Cell;
    Header += (Header.empty() ? "" : ",") + std::string(Name);
    return *this;
  }
};

/// A member of a part that may be absent.
template <class Holder, class Part, class T> auto of(const Holder &Whole, T Part::*Member) {
  using Maybe = decltype(std::optional{std::declval<T>()});
  return Whole ? Maybe((*Whole).*Member) : Maybe();
}

const RooflineLevel *levelOf(const KernelReport &Kernel, std::string_view Level) {
  if (!Kernel.Roof)
    return nullptr;
  const auto Found = std::ranges::find(Kernel.Roof->Levels, Level, &RooflineLevel::Level);
  return Found == Kernel.Roof->Levels.end() ? nullptr : &*Found;
}

Record recordOf(const KernelReport &Kernel, const Finding *First) {
  Record Line;
  Line("name", Kernel.Name)("symbol", Kernel.Symbol)("file", Kernel.File)("line", Kernel.Line);
  Line("launches", Kernel.Launches)("time_us", Kernel.TimeUs)("time_basis", Kernel.TimeFrom);
  Line("time_noise", Kernel.TimeNoise)("total_us", Kernel.TotalUs)("share", Kernel.Share);
  Line("imbalance", Kernel.Imbalance);
  Line("grid", of(Kernel.Launch, &LaunchShape::Grid));
  Line("block", of(Kernel.Launch, &LaunchShape::Block));
  Line("registers", of(Kernel.Uses, &Resources::Registers));
  Line("static_shared_bytes", of(Kernel.Uses, &Resources::StaticSharedBytes));
  Line("dynamic_shared_bytes", of(Kernel.Launch, &LaunchShape::DynamicSharedBytes));
  Line("local_bytes", of(Kernel.Uses, &Resources::LocalBytes));
  const std::optional<Counts> &Work = Kernel.Operations;
  Line("fp16", of(Work, &Counts::Fp16))("fp32", of(Work, &Counts::Fp32));
  Line("fp64", of(Work, &Counts::Fp64))("tensor", of(Work, &Counts::Tensor));
  Line("int", of(Work, &Counts::Int))("counts_basis", of(Work, &Counts::From));
  Line("bound", of(Kernel.Roof, &Roofline::Bound));
  Line("utilisation", of(Kernel.Roof, &Roofline::Utilisation));
  Line("operations", of(Kernel.Roof, &Roofline::Operations));
  Line("gop_s", of(Kernel.Roof, &Roofline::GopsPerSecond));
  for (const std::string Level : {"l1", "l2", "dram"}) {
    const RooflineLevel *Traffic = levelOf(Kernel, Level);
    Line(Level + "_bytes", of(Traffic, &RooflineLevel::Bytes));
    Line(Level + "_intensity", of(Traffic, &RooflineLevel::Intensity));
    Line(Level + "_basis", of(Traffic, &RooflineLevel::From));
  }
  Line("findings", std::optional(Kernel.Findings.size()));
  const std::optional<Speedup> Gain = of(First, &Finding::Gain);
  Line("rule", of(First, &Finding::Rule))("advice", of(First, &Finding::Advice));
  Line("speedup", of(Gain, &Speedup::Value))("speedup_low", of(Gain, &Speedup::Low));
  Line("speedup_high", of(Gain, &Speedup::High))("speedup_basis", of(Gain, &Speedup::From));
  Line("assumes", of(Gain, &Speedup::Assumes));
  Line("program_speedup", of(First, &Finding::ProgramSpeedup));
  Line("combined_speedup", of(of(Kernel.Combined, &CombinedFix::Gain), &Speedup::Value));
  Line("verdict", Kernel.Verdict);
  return Line;
}

/// The best of its findings and its launch. Several steps together have a column of their own.
std::optional<KernelFix> bestSingleFixOf(KernelReport &Kernel) {
  Kernel.Combined.reset();
  if (Kernel.Tuning && Kernel.Tuning->Withdrawn.empty())
    Kernel.Tuning.reset();
  return bestFixOf(Kernel);
}

} // namespace

std::string csvReport(const Analysis &Results) {
  std::string Text = recordOf({}, nullptr).Header + "\r\n";
  for (const KernelReport &Kernel : Results.Kernels) {
    KernelReport Copy = Kernel;
    const std::optional<KernelFix> Best = bestSingleFixOf(Copy);
    Text += recordOf(Kernel, Best ? Best->Found.get() : nullptr).Cells + "\r\n";
  }
  return Text;
}

} // namespace gpuopt
