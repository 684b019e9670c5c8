#include "clang_plugin/transforms/kit/Launches.h"

#include "clang_plugin/transforms/kit/launch/LaunchText.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

#include <deque>

namespace gpuopt::transform {
namespace {

constexpr int64_t MostBlocksAlongYOrZ = 65535;
constexpr int64_t MostThreads = 1024;

/// For expanded formulas.
bool isAtMost(const Formula &Value, const Formula &Limit) {
  if (Value.Kind == Formula::Number && Limit.Kind == Formula::Number)
    return Value.Value <= Limit.Value;
  if (Value.is(1) || Value.isSameAs(Limit))
    return true;
  if (Value.Kind == Formula::Min)
    return isAtMost(Value.Operands[0], Limit) || isAtMost(Value.Operands[1], Limit);
  if (Value.Kind != Formula::Divide && Value.Kind != Formula::DivideUp)
    return false;
  return isAtMost(Value.Operands[0], Limit) ||
         (Value.Kind == Limit.Kind && Value.Operands[0].isSameAs(Limit.Operands[0]) &&
          isAtMost(Limit.Operands[1], Value.Operands[1]));
}

/// A launch that was within CUDA's limits must stay so.
void checkLimits(const WrittenLaunch &Launch, const LaunchChange &Change, Draft &Edit) {
  const auto ValueOf = [&](const LaunchTerm &Term) { return Launch.formulaOf(Term).expanded(); };
  for (unsigned Axis = 1; Axis < 3; ++Axis) {
    const Formula Blocks = ValueOf(Change.Grid[Axis]);
    if (isAtMost(Blocks, Formula::number(MostBlocksAlongYOrZ)) ||
        isAtMost(Blocks, ValueOf(term::grid(1))) || isAtMost(Blocks, ValueOf(term::grid(2))))
      continue;
    const std::string Excess =
        fmt::format("more than {} blocks along {}", MostBlocksAlongYOrZ, "xyz"[Axis]);
    if (Blocks.Kind == Formula::Number)
      throw Refusal("a launch would have " + Excess);
    Edit.assume("no launch comes to " + Excess);
  }
  const auto Threads = [&](const LaunchChange &Of) {
    return ValueOf(term::times(term::times(Of.Block[0], Of.Block[1]), Of.Block[2]));
  };
  const auto Shrinks = [&](unsigned Axis) {
    return isAtMost(ValueOf(Change.Block[Axis]), ValueOf(term::block(Axis)));
  };
  if (isAtMost(Threads(Change), Formula::number(MostThreads)) ||
      isAtMost(Threads(Change), Threads({})) || (Shrinks(0) && Shrinks(1) && Shrinks(2)))
    return;
  const std::string Excess = fmt::format("more than {} threads in a block", MostThreads);
  if (Threads(Change).Kind == Formula::Number)
    throw Refusal("a launch would have " + Excess);
  Edit.assume("no launch comes to " + Excess);
}

void addParameters(const Survey &Code, const FunctionDecl &Instance,
                   const std::vector<ArgumentChange> &Added, Draft &Edit) {
  if (Instance.getTemplateSpecializationKind() > TSK_ImplicitInstantiation)
    throw Refusal("it would need a new parameter, and is instantiated or specialised explicitly");
  std::string Text;
  for (const ArgumentChange &Each : Added)
    Text += ", int " + Each.Name;
  const FunctionTemplateDecl *Template = Instance.getPrimaryTemplate();
  for (const FunctionDecl *Each : (Template ? *Template->getTemplatedDecl() : Instance).redecls()) {
    const FunctionTypeLoc Type = Each->getFunctionTypeLoc();
    const ParmVarDecl *Last = Each->param_empty() ? nullptr : Each->parameters().back();
    if (!Type || (Last && (Last->hasDefaultArg() || Last->isParameterPack())))
      throw Refusal("it would need a new parameter, and none can follow its last one");
    const Span Closing = spanOf(Code, Type.getRParenLoc()).start();
    const std::optional<Span> Name =
        Last && Last->getIdentifier() ? findSpan(Code, Last->getEndLoc()) : std::nullopt;
    if (Last)
      Edit.replace(Name ? Name->end() : Closing, Text);
    else
      Edit.replace(spanOf(Code, Type.getLParenLoc()).end().through(Closing), Text.substr(2));
  }
}

/// A template, an overload or a macro can make one launch's text start several kernels.
void requireOwnText(const Survey &Code, const std::vector<LaunchingFunction> &Launchers) {
  std::set<const CUDAKernelCallExpr *> Own;
  std::set<SourceLocation> Places;
  const auto PlaceOf = [&](const CUDAKernelCallExpr &Call) {
    return Code.sources().getSpellingLoc(Call.getBeginLoc());
  };
  for (const LaunchingFunction &Each : Launchers)
    for (const CUDAKernelCallExpr *Call : Each.Launches) {
      Own.insert(Call);
      Places.insert(PlaceOf(*Call));
    }
  for (const CUDAKernelCallExpr *Call : Code.Launches)
    if (!Own.contains(Call) && Places.contains(PlaceOf(*Call)))
      throw Refusal(fmt::format("the launch on line {} also starts another kernel",
                                Code.sources().getSpellingLineNumber(PlaceOf(*Call))));
}

/// Instances are those of one function's template, which share their text.
LaunchText tidiestText(const std::vector<const LaunchingFunction *> &Instances,
                       const std::vector<KernelArgument> &Arguments, const LaunchChange &Change) {
  const auto TextFor = [&](Reach Back) {
    LaunchText All;
    std::map<SourceLocation, const LaunchText *> ByLaunch;
    std::deque<LaunchText> Texts;
    for (const LaunchingFunction *Each : Instances) {
      const LaunchText &Own = Texts.emplace_back(rewriteLaunches(*Each, Arguments, Change, Back));
      bool Agrees = llvm::all_of(Own.Changes, [&](const auto &One) {
        return All.Changes.insert(One).first->second == One.second;
      });
      // Under `if constexpr`, instances have different launches.
      const LaunchText &Earlier =
          *ByLaunch.try_emplace(Each->Launches.front()->getBeginLoc(), &Own).first->second;
      Agrees &= Earlier == Own;
      if (!Agrees)
        throw Refusal("the instances of the function that launches it would need different edits");
      All.NeedsAlgorithm |= Own.NeedsAlgorithm;
    }
    return All;
  };
  for (const Reach Back : {Reach::Numbers, Reach::Shapes})
    try {
      return TextFor(Back);
    } catch (const Refusal &) {
      continue;
    }
  return TextFor(Reach::Launch);
}

void includeAlgorithm(const Survey &Code, FileID File, Draft &Edit) {
  const StringRef Text = Code.sources().getBufferData(File);
  if (Text.contains("<algorithm>"))
    return;
  const size_t First = Text.find("\n#include") + 1;
  const StringRef Above = Text.take_front(First);
  const unsigned At = Above.count("#if") > Above.count("#ifndef") ? 0 : First;
  Edit.replace(Span{File, At, At}, "#include <algorithm>\n");
}

} // namespace

std::string newParameter(const KernelCode &Kernel, Draft &Edit, LaunchChange &Change,
                         std::string_view Words, LaunchTerm Value) {
  unsigned End = 0;
  for (const ParmVarDecl *Each : Kernel.function().parameters())
    End = llvm::alignTo(End, Kernel.context().getTypeAlignInChars(Each->getType()).getQuantity()) +
          Kernel.context().getTypeSizeInChars(Each->getType()).getQuantity();
  for (const ArgumentChange &Each : Change.Arguments)
    End = std::max(End, Each.Offset + Each.Bytes);
  const std::string Name = Edit.freshName(Kernel.function(), Words);
  Change.Arguments.push_back({Name, static_cast<unsigned>(llvm::alignTo(End, sizeof(int))),
                              sizeof(int), std::move(Value)});
  return Name;
}

void writeLaunches(const Survey &Code, const std::vector<const FunctionDecl *> &Instances,
                   const std::vector<KernelArgument> &Arguments, const LaunchChange &Change,
                   Draft &Edit) {
  const std::vector<ArgumentChange> Added = addedBy(Change, Arguments);
  for (const FunctionDecl *Each : Instances) {
    if (Each->hasAttr<CUDAClusterDimsAttr>() && Change.Grid != LaunchChange().Grid)
      throw Refusal("its grid has to be a multiple of its __cluster_dims__");
    if (!Added.empty())
      addParameters(Code, *Each, Added, Edit);
  }
  const std::vector<LaunchingFunction> Launchers = launchersOf(Code, Instances);
  requireOwnText(Code, Launchers);
  llvm::MapVector<const FunctionDecl *, std::vector<const LaunchingFunction *>> ByText;
  for (const LaunchingFunction &Each : Launchers) {
    ByText[&patternOf(Each.Host.function())].push_back(&Each);
    for (const CUDAKernelCallExpr *Call : Each.Launches)
      checkLimits(WrittenLaunch(Each.Host, *Call, Arguments), Change, Edit);
  }
  for (const auto &[Pattern, Same] : ByText) {
    const LaunchText Written = tidiestText(Same, Arguments, Change);
    for (const auto &[Bytes, Text] : Written.Changes) {
      Edit.replace(Bytes, Text);
      if (Written.NeedsAlgorithm)
        includeAlgorithm(Code, Bytes.File, Edit);
    }
  }
}

} // namespace gpuopt::transform
