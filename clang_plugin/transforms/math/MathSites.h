/// The divisions and calls of the math library in a kernel's text, with all that is compiled from
/// each.
#pragma once

#include "clang_plugin/transforms/kit/Spelling.h"

namespace gpuopt::transform {

enum class Precision : uint8_t { Float, Double, Other };
Precision precisionOf(QualType Type);

/// The statements and expressions of the kernel's functions, in every instance of their templates.
/// An edit that is chosen from these comes out the same whichever instance it is made for.
class AllInstances {
public:
  explicit AllInstances(const KernelCode &Kernel);

  const std::vector<Survey::Node> &nodes() const { return Nodes; }
  /// True if Value ends up cut to a whole number, as in `int side = sqrtf(points)`. A result that
  /// is just short of the exact one then loses one.
  bool isCutToWhole(const Survey::Node &Value) const;

private:
  std::vector<Survey::Node> takersOf(const Survey::Node &Value) const;

  const Survey &Code;
  std::vector<Survey::Node> Nodes;
  std::map<const Decl *, std::vector<Survey::Node>> Mentions; ///< For a function, its calls.
};

/// One division or call as it is written.
struct MathSite {
  /// "/", or the function's name for double, as "sin" for sinf.
  std::string Operation;
  Span Bytes;
  /// One for each instance of a template, and for each use of a macro's argument.
  std::vector<Survey::Node> Uses;
  /// The use that stands for the text: one in float if there is any.
  Survey::Node Chief;

  const Expr &node() const { return *cast<Expr>(Chief.Code); }
  const Expr &operand(unsigned Index) const;
  bool isDivision() const { return Operation == "/"; }
  bool isAlways(Precision Wanted) const;
  bool isEver(Precision Wanted) const;
  /// Null if that instance does not compile it.
  const Expr *useIn(const KernelCode &Kernel) const;
};

/// Inner ones come first. Constants and the definitions of macros are left out. If the lead points
/// into a macro's definition, InMacro gets that place.
std::vector<MathSite> mathSitesOf(const KernelCode &Kernel, const AllInstances &Code,
                                  std::optional<SourceRange> *InMacro = nullptr);

/// As MathSite::Operation. Empty for anything else.
std::string operationOf(const Stmt &Node);
/// Of a division or a call.
const Expr &operandOf(const Stmt &Operation, unsigned Index);
/// In which a division or a call computes.
Precision precisionOf(const Stmt &Operation);
std::optional<double> realConstantOf(const Expr &Value, const ASTContext &Context);

/// A name by which the code knows a floating type, as T or real. Another build or instance may
/// give it another meaning.
struct RealName {
  std::string Spelling;
  Precision Means;
};
/// That of the first variable in Value that has one.
std::optional<RealName> realNameIn(const Survey &Code, const Stmt &Value);

/// True if the host's compiler sees Function too.
bool runsOnHost(const FunctionDecl &Function);
bool isInLoop(const Survey &Code, const Stmt &Part);
/// True if a run showed that the kernel waits for DRAM, so that cheaper arithmetic gains nothing.
bool fillsMemoryBus(const KernelCode &Kernel);

} // namespace gpuopt::transform
