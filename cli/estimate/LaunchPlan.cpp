#include "cli/estimate/LaunchPlan.h"

#include "analyzers/Evaluator.h"
#include "support/Subprocess.h"
#include "support/Symbols.h"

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

std::pair<std::string, std::vector<double>> parseValues(const std::string &Text) {
  const size_t Equals = Text.find('=');
  const char *End = Text.c_str() + Text.size();
  std::vector<double> Values;
  if (Equals != std::string::npos && Equals > 0)
    for (const char *At = Text.c_str() + Equals; Values.empty() || *At == ',';) {
      const auto [Next, Failure] = std::from_chars(At + 1, End, Values.emplace_back());
      if (Failure != std::errc{} || !std::isfinite(Values.back()))
        break;
      if (Next == End)
        return {Text.substr(0, Equals), Values};
      At = Next;
    }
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

bool isAmong(const sim::Sources &Inputs, const KernelArgument &Each) {
  sim::Sources Own;
  for (unsigned Byte = 0; Byte < Each.Bytes; ++Byte)
    Own |= sim::fromArgument(Each.Offset + Byte);
  return (Inputs & Own).any();
}

/// True if a branch, an address or a divisor depends on it.
bool steers(const sim::Program &Kernel, const KernelArgument &Each) {
  return isAmong(Kernel.Branching | Kernel.Addressing, Each);
}

double numberIn(const std::vector<uint8_t> &Arguments, const KernelArgument &Number) {
  const int64_t Bits = Scenario{.Arguments = Arguments}.argument(Number.Offset, 8 * Number.Bytes);
  if (Number.Kind == KernelArgument::Integer)
    return static_cast<double>(Bits);
  return Number.Bytes == 4 ? std::bit_cast<float>(static_cast<uint32_t>(Bits))
                           : std::bit_cast<double>(Bits);
}

} // namespace

GivenLaunch::GivenLaunch(const EstimateArguments &Arguments)
    : Parts{.Grid = parseShape("--grid", Arguments.Grid),
            .Block = parseShape("--block", Arguments.Block),
            .SharedBytes = Arguments.SharedBytes} {
  for (const std::string &Text : Arguments.Values) {
    const auto [Name, Numbers] = parseValues(Text);
    Values[Name] = Numbers;
  }
  if (Arguments.Run)
    Recorded = launchesIn(*Arguments.Run);
}

LaunchSite GivenLaunch::withNumbers() const {
  LaunchSite Site = Parts;
  for (const auto &[Name, Numbers] : Values) {
    if (Numbers.size() > 1)
      throw Error("--arg takes one number for " + Name);
    Site.Values[Name] = Numbers.front();
  }
  return Site;
}

LaunchPlan::LaunchPlan(const KernelSource &Source, const GivenLaunch &Given)
    : Source(Source), HasRun(!Given.Recorded.empty()) {
  if (!Source.Launches.empty())
    Site = *std::ranges::max_element(Source.Launches, {}, threadsOf);
  if (const auto Found = Given.Recorded.find(portableName(Source.Symbol));
      Found != Given.Recorded.end())
    follow(Found->second);
  Site.Grid = Given.Parts.Grid ? Given.Parts.Grid : Site.Grid;
  Site.Block = Given.Parts.Block ? Given.Parts.Block : Site.Block;
  Site.SharedBytes = Given.Parts.SharedBytes ? Given.Parts.SharedBytes : Site.SharedBytes;
  Input.Shape = {Site.Grid.value_or(Dim3{1, 1, 1}), Site.Block.value_or(Dim3{1, 1, 1}),
                 static_cast<uint32_t>(std::min<double>(Site.SharedBytes.value_or(0), INT32_MAX))};
  checkShape(Input.Shape);
  for (size_t Index = 0; Index < Source.Arguments.size(); ++Index) {
    const KernelArgument &Each = Source.Arguments[Index];
    if (const auto Value = Given.Values.find(Each.Name); Value != Given.Values.end())
      packGiven(Each, Index, Value->second);
    // Recorded bytes stay as they are, but for pointers, which get a buffer unless they are null.
    else if (!Recorded || Recorded->Arguments.empty() ||
             (Each.Kind == KernelArgument::Pointer &&
              Scenario{.Arguments = Recorded->Arguments}.argument(Each.Offset, 64) != 0))
      pack(Each, Index);
  }
}

void LaunchPlan::follow(const RecordedLaunch &Launch) {
  Recorded = &Launch;
  // The values of another launch in the source need not be this one's.
  if (Source.Launches.size() > 1)
    Site.Values.clear();
  Site.Grid = Launch.Shape.Grid;
  Site.Block = Launch.Shape.Block;
  Site.SharedBytes = Launch.Shape.DynamicSharedBytes;
  Input.Arguments = Launch.Arguments;
  if (Launch.Arguments.empty())
    return;
  for (const KernelArgument &Each : Source.Arguments) {
    if (Each.Offset + Each.Bytes > Launch.Arguments.size())
      throw Error("its parameters have changed since the run was recorded");
    if (isNumber(Each))
      Site.Values[Each.Name] = numberIn(Launch.Arguments, Each);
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

void LaunchPlan::packGiven(const KernelArgument &Each, size_t Index,
                           const std::vector<double> &Numbers) {
  if (Each.Kind == KernelArgument::Other)
    return packArray(Each, Numbers);
  if (Numbers.size() > 1)
    throw Error(Each.Name + " is no array, and takes one number");
  Site.Values[Each.Name] = Numbers.front();
  pack(Each, Index);
}

void LaunchPlan::packArray(const KernelArgument &Array, const std::vector<double> &Integers) {
  const unsigned Bytes = Array.Bytes / Integers.size();
  if (Bytes * Integers.size() != Array.Bytes || !std::has_single_bit(Bytes) ||
      Bytes > sizeof(int64_t))
    throw Error(fmt::format("{} has {} bytes, which {} integers do not fill", Array.Name,
                            Array.Bytes, Integers.size()));
  for (unsigned Index = 0; Index < Integers.size(); ++Index) {
    const KernelArgument Element{fmt::format("{}[{}]", Array.Name, Index), KernelArgument::Integer,
                                 Array.Offset + Index * Bytes, Bytes};
    Site.Values[Element.Name] = Integers[Index];
    changeArguments(Input.Arguments, {valueFor(Element, Integers[Index])});
  }
}

bool LaunchPlan::isUnknownArray(const KernelArgument &Each) const {
  return Each.Kind == KernelArgument::Other && (!Recorded || Recorded->Arguments.empty()) &&
         !Site.Values.contains(Each.Name + "[0]");
}

void LaunchPlan::requireAllFor(const sim::Program &Kernel, const Facts &Known) const {
  std::string Options =
      std::string(Site.Grid ? "" : " --grid SHAPE") + (Site.Block ? "" : " --block SHAPE");
  if (!Site.SharedBytes && std::ranges::any_of(Known.Buffers, [](const Buffer &Each) {
        return Each.In == Space::Shared && !Each.Bytes;
      }))
    Options += " --shared BYTES";
  for (const KernelArgument &Each : Source.Arguments)
    if (isNumber(Each) && !Site.Values.contains(Each.Name) && steers(Kernel, Each))
      Options += " --arg " + shellWord(Each.Name) + "=NUMBER";
    else if (isUnknownArray(Each) && isAmong(Kernel.Addressing, Each))
      Options += " --arg " + shellWord(Each.Name) + "=INTEGER,INTEGER,...";
  if (Options.empty())
    return;
  const char *Cause = Recorded ? "the run kept no capsule of it. Record it with --keep, or give"
                      : HasRun ? "the run did not launch it. Give"
                      : Source.Launches.empty() ? "this file has no <<<...>>> launch of it. Give"
                                                : "parts of its launch are not constant. Give";
  throw Error(Cause + Options);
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

std::vector<std::string> LaunchPlan::steadyArguments() const {
  std::vector<std::string> Names;
  for (const auto &[Name, Value] : Site.Values) {
    const auto Agrees = [&](const LaunchSite &Each) {
      return Each.Values.contains(Name) && Each.Values.at(Name) == Value;
    };
    if (!Source.Launches.empty() && std::ranges::all_of(Source.Launches, Agrees))
      Names.push_back(Name);
  }
  return Names;
}

Note LaunchPlan::origin(const sim::Program &Kernel) const {
  std::string Text = Recorded ? "modelled for a launch of the recorded run"
                     : Source.Launches.empty()
                         ? "modelled for the launch that the options give"
                         : fmt::format("modelled for the launch on line {}", Site.Where.Line);
  if (!Recorded && Source.Launches.size() > 1)
    Text += ", the largest in the file";
  const char *Mark = ", with ";
  for (const auto &[Name, Value] : Site.Values)
    Text += fmt::format("{}{}={:.10g}", std::exchange(Mark, ", "), Name, Value);
  for (const KernelArgument &Each : Source.Arguments)
    if (isUnknownArray(Each) && steers(Kernel, Each))
      Text +=
          fmt::format(". {} is taken to hold zeros, where --from would give its values", Each.Name);
  return {"launch", Text};
}

} // namespace gpuopt
