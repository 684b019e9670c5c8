#include "cli/estimate/LaunchPlan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

namespace gpuopt {
namespace {

std::optional<Dim3> parseShape(const char *Option, const std::string &Text) {
  if (Text.empty())
    return std::nullopt;
  Dim3 Shape{1, 1, 1};
  const char *At = Text.c_str();
  for (uint32_t &Size : Shape) {
    const auto [Next, Failure] = std::from_chars(At, Text.c_str() + Text.size(), Size);
    if (Failure != std::errc{} || Size == 0 || (*Next != 'x' && *Next != '\0'))
      break;
    if (*Next == '\0')
      return Shape;
    At = Next + 1;
  }
  throw Error(fmt::format("{} takes a shape such as 256, 32x8 or 8x8x4, not '{}'", Option, Text));
}

std::pair<std::string, double> parseValue(const std::string &Text) {
  const size_t Equals = Text.find('=');
  const char *End = Text.c_str() + Text.size();
  double Value = 0;
  if (Equals != std::string::npos && Equals > 0)
    if (const auto [Next, Failure] = std::from_chars(Text.c_str() + Equals + 1, End, Value);
        Failure == std::errc{} && Next == End && std::isfinite(Value))
      return {Text.substr(0, Equals), Value};
  throw Error("--arg takes a name and a number, such as n=8192, not '" + Text + "'");
}

double threadsOf(const LaunchSite &Site) {
  return Site.Grid && Site.Block ? 1.0 * volume(*Site.Grid) * volume(*Site.Block) : 0;
}

void checkShape(const LaunchShape &Shape) {
  const auto Fits = [](const Dim3 &Size, const Dim3 &Most) {
    return std::ranges::equal(Size, Most, [](auto Each, auto Limit) { return Each - 1 < Limit; });
  };
  if (!Fits(Shape.Grid, {INT32_MAX, UINT16_MAX, UINT16_MAX}) ||
      !Fits(Shape.Block, {1024, 1024, 64}) || volume(Shape.Block) > 1024)
    throw Error(fmt::format("no GPU launches {} blocks of {} threads", toString(Shape.Grid),
                            toString(Shape.Block)));
}

} // namespace

GivenLaunch::GivenLaunch(const EstimateArguments &Arguments)
    : Parts{.Grid = parseShape("--grid", Arguments.Grid),
            .Block = parseShape("--block", Arguments.Block),
            .SharedBytes = Arguments.SharedBytes} {
  for (const std::string &Text : Arguments.Values) {
    const auto [Name, Value] = parseValue(Text);
    Parts.Values[Name] = Value;
  }
}

LaunchPlan::LaunchPlan(const KernelSource &Source, const GivenLaunch &Given) : Source(Source) {
  if (!Source.Launches.empty())
    Site = *std::ranges::max_element(Source.Launches, {}, threadsOf);
  Site.Grid = Given.Parts.Grid ? Given.Parts.Grid : Site.Grid;
  Site.Block = Given.Parts.Block ? Given.Parts.Block : Site.Block;
  Site.SharedBytes = Given.Parts.SharedBytes ? Given.Parts.SharedBytes : Site.SharedBytes;
  Input.Shape = {Site.Grid.value_or(Dim3{1, 1, 1}), Site.Block.value_or(Dim3{1, 1, 1}),
                 static_cast<uint32_t>(std::min<double>(Site.SharedBytes.value_or(0), INT32_MAX))};
  checkShape(Input.Shape);
  for (size_t Index = 0; Index < Source.Arguments.size(); ++Index) {
    const KernelArgument &Each = Source.Arguments[Index];
    if (const auto Value = Given.Parts.Values.find(Each.Name); Value != Given.Parts.Values.end())
      Site.Values[Each.Name] = Value->second;
    pack(Each, Index);
  }
}

ArgumentValue valueFor(const KernelArgument &Number, double Value) {
  ArgumentValue Packed{Number.Offset, std::min<unsigned>(Number.Bytes, sizeof(uint64_t))};
  if (Number.Kind == KernelArgument::Real) {
    Packed.Bits = Number.Bytes == 4 ? std::bit_cast<uint32_t>(static_cast<float>(Value))
                                    : std::bit_cast<uint64_t>(Value);
  } else if (Number.Kind == KernelArgument::Integer) {
    const double Limit = std::exp2(std::min(8 * Number.Bytes, 63U));
    if (Value != std::trunc(Value) || Value >= Limit || Value < -Limit / 2)
      throw Error(fmt::format("{} is an integer of {} bytes, and cannot be {}", Number.Name,
                              Number.Bytes, Value));
    Packed.Bits = static_cast<int64_t>(Value);
  }
  return Packed;
}

/// A number that is not known is 1, until requireAllFor tells whether it matters.
void LaunchPlan::pack(const KernelArgument &Each, size_t Index) {
  const auto Known = Site.Values.find(Each.Name);
  ArgumentValue Packed = valueFor(Each, Known == Site.Values.end() ? 1 : Known->second);
  if (Each.Kind == KernelArgument::Pointer)
    Packed.Bits = sim::addressOfBuffer(Index);
  Input.Arguments.resize(std::max<size_t>(Input.Arguments.size(), Each.Offset + Each.Bytes));
  changeArguments(Input.Arguments, {Packed});
}

void LaunchPlan::requireAllFor(const sim::Program &Kernel, const Facts &Known) const {
  std::string Options =
      std::string(Site.Grid ? "" : " --grid SHAPE") + (Site.Block ? "" : " --block SHAPE");
  if (!Site.SharedBytes && std::ranges::any_of(Known.Buffers, [](const Buffer &Each) {
        return Each.In == Space::Shared && !Each.Bytes;
      }))
    Options += " --shared BYTES";
  for (const KernelArgument &Each : Source.Arguments)
    if (isNumber(Each) && !Site.Values.contains(Each.Name) &&
        ((Kernel.Branching | Kernel.Addressing) & sim::fromArgument(Each.Offset)) != 0)
      Options += " --arg " + Each.Name + "=NUMBER";
  if (!Options.empty())
    throw Error((Source.Launches.empty() ? "this file has no <<<...>>> launch of it. Give"
                                         : "parts of its launch are not constant. Give") +
                Options);
}

void LaunchPlan::describeBuffers(const sim::Program &Kernel, const Facts &Known) {
  for (const Access &At : Known.Accesses) {
    if (!At.Target)
      continue;
    const Buffer &Into = Known.Buffers.at(*At.Target);
    const auto Pointer =
        std::ranges::find(Source.Arguments, Into.ArgumentOffset, &KernelArgument::Offset);
    const auto Variable = std::ranges::find(Kernel.Variables, Into.Symbol, &sim::Variable::Symbol);
    if (Pointer == Source.Arguments.end() && Variable == Kernel.Variables.end())
      continue;
    const sim::Word Index = Pointer == Source.Arguments.end() ? sim::bufferAt(Variable->Address)
                                                              : Pointer - Source.Arguments.begin();
    // Floats are often copied as integers, so one access as a float decides.
    auto &[Type, Bytes] = Input.Holds.try_emplace(Index, At.Type, At.Bytes).first->second;
    Type = Type == ValueType::Integer ? At.Type : Type;
    Bytes = std::min(Bytes, At.Bytes);
  }
}

Note LaunchPlan::origin() const {
  std::string Text = Source.Launches.empty()
                         ? "modelled for the launch that the options give"
                         : fmt::format("modelled for the launch on line {}", Site.Where.Line);
  if (Source.Launches.size() > 1)
    Text += ", the largest in the file";
  const char *Mark = ", with ";
  for (const auto &[Name, Value] : Site.Values)
    Text += fmt::format("{}{}={:.10g}", std::exchange(Mark, ", "), Name, Value);
  return {"launch", Text};
}

} // namespace gpuopt
