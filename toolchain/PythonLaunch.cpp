#include "toolchain/PythonLaunch.h"

#include "toolchain/Translation.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpuopt {
namespace {

/// A whole number, written in Python.
struct Value {
  enum Level : uint8_t { Any, Sum, Product, Atom };
  std::string Text;
  Level Binds = Atom;
  std::optional<int64_t> Number;

  static Value of(int64_t Number) {
    return {std::to_string(Number), Number < 0 ? Any : Atom, Number};
  }
  static Value of(const PythonExpression &Written) {
    const std::optional<unsigned> Number = parseNumber(Written.Text);
    return Number ? of(*Number) : Value{Written.Text, Written.IsSimple ? Atom : Any};
  }
  std::string operand(Level Least) const { return Binds >= Least ? Text : "(" + Text + ")"; }
};

Value infix(const Value &Left, const char *Sign, const Value &Right, Value::Level Binds) {
  return {fmt::format("{} {} {}", Left.operand(Binds), Sign,
                      Right.operand(static_cast<Value::Level>(Binds + 1))),
          Binds};
}

Value combine(LaunchTerm::Form Kind, const Value &Left, const Value &Right) {
  const bool AreKnown = Left.Number && Right.Number;
  const int64_t First = Left.Number.value_or(0), Second = Right.Number.value_or(0);
  switch (Kind) {
  case LaunchTerm::Add:
    return AreKnown            ? Value::of(First + Second)
           : Right.Number == 0 ? Left
           : Left.Number == 0  ? Right
                               : infix(Left, "+", Right, Value::Sum);
  case LaunchTerm::Subtract:
    return AreKnown            ? Value::of(First - Second)
           : Right.Number == 0 ? Left
                               : infix(Left, "-", Right, Value::Sum);
  case LaunchTerm::Multiply:
    return AreKnown            ? Value::of(First * Second)
           : Right.Number == 1 ? Left
           : Left.Number == 1  ? Right
                               : infix(Left, "*", Right, Value::Product);
  case LaunchTerm::Divide:
    return AreKnown && Second > 0 ? Value::of(First / Second)
           : Right.Number == 1    ? Left
                                  : infix(Left, "//", Right, Value::Product);
  case LaunchTerm::DivideUp:
    return combine(
        LaunchTerm::Divide,
        combine(LaunchTerm::Add, Left, combine(LaunchTerm::Subtract, Right, Value::of(1))), Right);
  default:
    const bool IsLeast = Kind == LaunchTerm::Min;
    if (AreKnown)
      return Value::of(IsLeast ? std::min(First, Second) : std::max(First, Second));
    return {fmt::format("{}({}, {})", IsLeast ? "min" : "max", Left.Text, Right.Text)};
  }
}

using Sizes = std::array<Value, 3>;

Sizes sizesOf(const PythonTuple &Written) {
  Sizes All{Value::of(1), Value::of(1), Value::of(1)};
  for (size_t Axis = 0; Axis < std::min(All.size(), Written.Items.size()); ++Axis)
    All[Axis] = Value::of(Written.Items[Axis]);
  return All;
}

std::string tupleOf(const std::vector<std::string> &Items) {
  return fmt::format("({}{})", fmt::join(Items, ", "), Items.size() == 1 ? "," : "");
}

class Rewriter {
public:
  Rewriter(const PythonCall &Call, const KernelSource &Kernel)
      : Call(Call), Kernel(Kernel), Now{sizesOf(Call.Grid), sizesOf(Call.Block),
                                        Call.Shared ? Value::of(*Call.Shared) : Value::of(0)},
        Before(Now) {}

  void apply(const LaunchChange &Change) {
    Launch Next = Now;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Next.Grid[Axis] = valueOf(Change.Grid[Axis]);
      Next.Block[Axis] = valueOf(Change.Block[Axis]);
    }
    Next.Shared = valueOf(Change.SharedBytes);
    for (const ArgumentChange &Each : Change.Arguments)
      Next.Arguments[Each.Offset] = valueOf(Each.Value);
    Now = std::move(Next);
  }

  std::vector<HostChange> finish() {
    writeSizes(Call.Grid, Before.Grid, Now.Grid);
    writeSizes(Call.Block, Before.Block, Now.Block);
    writeArguments();
    if (Now.Shared.Text != Before.Shared.Text && Call.Shared)
      replace(*Call.Shared, Now.Shared.Text);
    else if (Now.Shared.Text != Before.Shared.Text)
      replace({Call.LastEnd, Call.LastEnd}, ", shared_mem=" + Now.Shared.Text);
    return Made;
  }

private:
  struct Launch {
    Sizes Grid, Block;
    Value Shared;
    std::map<unsigned, Value> Arguments; ///< Those that have changed, by their offset.
  };

  /// Its place in the call. Absent for a new parameter.
  std::optional<size_t> positionOf(unsigned Offset) const {
    const auto Old = std::ranges::find(Kernel.Arguments, Offset, &KernelArgument::Offset);
    if (Old == Kernel.Arguments.end())
      return std::nullopt;
    const auto Own = std::ranges::find(Kernel.Parameters, Old->Name, &Parameter::Name);
    if (Own == Kernel.Parameters.end() || Own->Index >= Call.Arguments.Items.size())
      throw Error("the new launch needs " + Old->Name + ", which Python does not pass by itself");
    return Own->Index;
  }

  Value valueOf(const LaunchTerm &Term) const {
    switch (Term.Kind) {
    case LaunchTerm::Number:
      return Value::of(Term.Value);
    case LaunchTerm::Grid:
      return Now.Grid.at(Term.Value);
    case LaunchTerm::Block:
      return Now.Block.at(Term.Value);
    case LaunchTerm::SharedBytes:
      return Now.Shared;
    case LaunchTerm::Argument: {
      if (const auto Changed = Now.Arguments.find(Term.Value); Changed != Now.Arguments.end())
        return Changed->second;
      const std::optional<size_t> Position = positionOf(Term.Value);
      if (!Position)
        throw Error("the new launch needs an argument that the kernel does not have");
      // Arithmetic on one of NumPy's narrow integers would overflow.
      const PythonExpression &Given = Call.Arguments.Items[*Position];
      const Value Plain = Value::of(Given);
      return Given.Cast.empty() && !Plain.Number ? Value{"int(" + Given.Text + ")"} : Plain;
    }
    default:
      return combine(Term.Kind, valueOf(Term.Operands.at(0)), valueOf(Term.Operands.at(1)));
    }
  }

  void replace(const PythonExpression &Old, std::string Text) {
    Made.push_back({Call.File, Old.Begin, Old.End, std::move(Text)});
  }

  void writeSizes(const PythonTuple &Written, const Sizes &Old, const Sizes &New) {
    if (std::ranges::equal(Old, New, {}, &Value::Text, &Value::Text))
      return;
    std::vector<std::string> Items{New[0].Text, New[1].Text, New[2].Text};
    while (Items.size() > 1 && Items.back() == "1")
      Items.pop_back();
    replace(Written.Whole, tupleOf(Items));
  }

  /// CuPy passes a plain integer as 64 bits, of which an `int` parameter takes the low ones.
  std::string asInt(const Value &Number) const {
    for (const PythonExpression &Each : Call.Arguments.Items)
      if (Each.Cast.ends_with("int32") && !Each.Cast.ends_with("uint32"))
        return Each.Cast + "(" + Number.Text + ")";
    return Number.Text;
  }

  void writeArguments() {
    const PythonTuple &Old = Call.Arguments;
    std::vector<std::string> Items;
    for (const PythonExpression &Each : Old.Items)
      Items.push_back(Each.Text);
    std::string Added;
    for (const auto &[Offset, Number] : Now.Arguments) {
      const std::optional<size_t> Position = positionOf(Offset);
      if (!Position) {
        Added += ", " + Items.emplace_back(asInt(Number));
        continue;
      }
      const PythonExpression &Given = Old.Items[*Position];
      Items[*Position] = Given.Cast.empty() ? Number.Text : Given.Cast + "(" + Number.Text + ")";
      if (Old.IsWritten)
        replace(Given, Items[*Position]);
    }
    if (!Now.Arguments.empty() && (!Old.IsWritten || Old.Items.empty()))
      replace(Old.Whole, tupleOf(Items));
    else if (!Added.empty())
      replace({Old.Items.back().End, Old.Items.back().End}, Added);
  }

  const PythonCall &Call;
  const KernelSource &Kernel;
  Launch Now;
  const Launch Before;
  std::vector<HostChange> Made;
};

} // namespace

std::vector<HostChange> rewriteCall(const PythonCall &Call, const KernelSource &Kernel,
                                    const std::vector<LaunchChange> &Changes) {
  Rewriter Text(Call, Kernel);
  for (const LaunchChange &Each : Changes)
    Text.apply(Each);
  return Text.finish();
}

} // namespace gpuopt
