#include "clang_plugin/transforms/kit/Proposer.h"

#include "clang_plugin/frontend/Callables.h"
#include "clang_plugin/frontend/Launches.h"
#include "clang_plugin/frontend/Members.h"
#include "clang_plugin/frontend/SourceFacts.h"
#include "clang_plugin/transforms/kit/Lambdas.h"
#include "clang_plugin/transforms/kit/Launches.h"
#include "clang_plugin/transforms/kit/Layout.h"
#include "clang_plugin/transforms/kit/WrittenIndices.h"
#include "model/Assumptions.h"
#include "support/Symbols.h"
#include "toolchain/Patch.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include <deque>

namespace gpuopt::transform {

#define GPUOPT_TRANSFORM(Function, ...) void Function(const KernelCode &Kernel, Offers &Out);
#include "model/Transforms.def"

struct Proposer::File {
  Survey Code;
  SourceFacts Read;
  std::vector<HandedKernel> Handed;
  LaunchReader Launches;
};

namespace {

struct Transform {
  void (*Offer)(const KernelCode &, Offers &);
  std::string_view Name;
  std::vector<Fault> Mends;
};

std::vector<Transform> allTransforms() {
  using enum Fault;
  return {
#define GPUOPT_TRANSFORM(Function, Name, ...) {Function, Name, {__VA_ARGS__}},
#include "model/Transforms.def"
  };
}

bool haveSamePlace(const FunctionDecl &One, const FunctionDecl &Other) {
  const auto SourcesOf = [](const FunctionDecl &Each) -> const SourceManager & {
    return Each.getASTContext().getSourceManager();
  };
  const SourceLocation First = SourcesOf(One).getExpansionLoc(patternOf(One).getLocation());
  const SourceLocation Second = SourcesOf(Other).getExpansionLoc(patternOf(Other).getLocation());
  // A file's name is costly to make.
  return SourcesOf(One).getFileOffset(First) == SourcesOf(Other).getFileOffset(Second) &&
         locate(SourcesOf(One), First).File == locate(SourcesOf(Other), Second).File;
}

/// True if both are instances of one text, or one only declares the other in another file.
bool isSameKernel(const FunctionDecl &Kernel, const FunctionDecl &Other) {
  if (patternOf(Other).hasBody())
    return haveSamePlace(Kernel, Other);
  return Kernel.isExternallyVisible() && Kernel.getNumParams() == Other.getNumParams() &&
         Kernel.getQualifiedNameAsString() == Other.getQualifiedNameAsString();
}

/// True if Change lies in one of the functions that Kernel reaches.
bool liesIn(const KernelCode &Kernel, const Replacement &Change) {
  const SourceManager &Sources = Kernel.survey().sources();
  return llvm::any_of(Kernel.functions(), [&](const FunctionDecl *Each) {
    const CharSourceRange Text = Sources.getExpansionRange(patternOf(*Each).getSourceRange());
    return Sources.getFileOffset(Text.getBegin()) < Change.Offset &&
           Change.Offset <= Sources.getFileOffset(Text.getEnd()) &&
           locate(Sources, Text.getBegin()).File == Change.Start.File;
  });
}

/// True if Made only changes code of Own that Other does not run, as the lambda that one instance
/// of a generic kernel was given. It may add helpers too.
bool leavesAlone(const Proposal &Made, const KernelCode &Own, const KernelCode &Other) {
  const auto IsOwn = [&](const Replacement &Change) { return liesIn(Own, Change); };
  return !Made.Relaunch && llvm::any_of(Made.Replacements, IsOwn) &&
         llvm::all_of(Made.Replacements, [&](const Replacement &Change) {
           return !liesIn(Other, Change) && (IsOwn(Change) || Change.Length == 0);
         });
}

/// Every user of one kernel's text.
class Users {
public:
  Users(const std::vector<Proposer::File> &Files, const TransformRequest &Request,
        const std::string &Unread)
      : Files(Files), Unread(Unread), Context{.Request = &Request} {
    const SourceFacts &Own = Files.at(0).Read;
    const auto Found = std::ranges::find(Own.Kernels, portableName(Request.Symbol),
                                         [](auto &Each) { return portableName(Each.Symbol); });
    if (Found == Own.Kernels.end())
      throw Error("the source has no kernel " + displayName(Request.Symbol));
    const FunctionDecl &Kernel = *Own.Functions[Found - Own.Kernels.begin()];
    Context.Arguments = Found->Arguments;
    Instances.emplace_back(Files[0].Code, Kernel, Context);
    for (const Proposer::File &Each : Files)
      addFile(Each, Kernel);
    if (!Unread.empty())
      Context.UnseenLaunch = Unread + " may launch it, and cannot be read";
    else if (Context.Launches.empty() && Context.UnseenLaunch.empty())
      Context.UnseenLaunch = "no launch of it was found in the project's sources";
  }

  std::vector<Proposal> run(const Transform &Each, const Lead *Focus) {
    Context.Focus = Focus;
    std::vector<Offers::Offer> Own = offersOf(Each, Instances.front());
    for (const KernelCode &Other : llvm::drop_begin(Instances))
      requireAgreement(Own, Each, Other);
    std::vector<Proposal> All;
    for (Offers::Offer &One : Own) {
      try {
        if (One.Made.Refusal.empty())
          complete(One);
      } catch (const Error &Cause) {
        One.Made = {.Parameters = One.Made.Parameters, .Refusal = Cause.what()};
      }
      One.Made.Transform = Each.Name;
      if (!One.Made.Refusal.empty() || !One.Made.Replacements.empty())
        All.push_back(std::move(One.Made));
    }
    return All;
  }

private:
  void addFile(const Proposer::File &Each, const FunctionDecl &Kernel) {
    const Survey &Code = Each.Code;
    std::vector<const FunctionDecl *> &Own = Declarations.emplace_back();
    if (isLibraryCode(Kernel))
      return addOtherBodies(Each, Kernel);
    for (const FunctionDecl *Other : Code.Kernels)
      if (isSameKernel(Kernel, *Other)) {
        Own.push_back(Other);
        if (Other != &Kernel)
          Instances.emplace_back(Code, *Other, Context);
      } else if (&Each != &Files.front()) {
        Strangers.emplace_back(Code, *Other, Context);
      }
    for (const DeclRefExpr *Mention : Code.KernelUses) {
      const auto *Other = dyn_cast<FunctionDecl>(Mention->getDecl());
      if (!Other || !isSameKernel(Kernel, *Other))
        continue;
      if (llvm::none_of(Own, [&](auto *Known) { return declaresSameEntity(Known, Other); }))
        Own.push_back(Other);
      if (llvm::none_of(Code.Launches,
                        [&](const CUDAKernelCallExpr *Launch) {
                          return contains(*Launch->getCallee(), *Mention);
                        }) &&
          !onlyConfigures(Code, *Mention))
        Context.UnseenLaunch = fmt::format("line {} takes its address",
                                           locate(Code.sources(), Mention->getLocation()).Line);
      if (const std::optional<unsigned> Line =
              Code.skippedMentionInFile(Mention->getLocation(), Kernel.getName()))
        Context.UnseenLaunch = fmt::format("line {} may launch it, under an #if", *Line);
    }
    std::vector<KernelSource> Launched(Own.size());
    Each.Launches.read(Own, Launched);
    for (const KernelSource &Source : Launched)
      llvm::append_range(Context.Launches, Source.Launches);
  }

  /// The library's kernels that run other instances of the same lambda or functor.
  void addOtherBodies(const Proposer::File &Each, const FunctionDecl &Kernel) {
    Context.UnseenLaunch = "a library launches it";
    const FunctionDecl *Own =
        std::ranges::find(Files[0].Handed, &Kernel, &HandedKernel::Kernel)->Body;
    llvm::DenseSet<const FunctionDecl *> Met{Own};
    for (const HandedKernel &Other : Each.Handed)
      if (haveSamePlace(*Other.Body, *Own) && Met.insert(Other.Body).second)
        Instances.emplace_back(Each.Code, *Other.Kernel, Context);
  }

  /// True if the mention only names the kernel to one of CUDA's functions for its attributes.
  static bool onlyConfigures(const Survey &Code, const DeclRefExpr &Mention) {
    const std::optional<Span> Bytes = findSpan(Code, Mention.getSourceRange());
    const StringRef Before =
        Bytes ? Code.sources().getBufferData(Bytes->File).take_front(Bytes->Begin) : "";
    const StringRef Statement = Before.drop_front(Before.find_last_of(";{}") + 1);
    return Statement.contains("cudaFuncSet") || Statement.contains("cudaFuncGetAttributes") ||
           Statement.contains("cudaOccupancy");
  }

  static std::vector<Offers::Offer> offersOf(const Transform &Each, const KernelCode &Kernel) {
    Offers Out(Kernel);
    try {
      Each.Offer(Kernel, Out);
    } catch (const std::exception &Cause) {
      Out.All.push_back({{.Refusal = Cause.what()}});
    }
    return std::move(Out.All);
  }

  static bool isLaunchedHere(const KernelCode &Kernel) {
    return llvm::any_of(Kernel.survey().Launches, [&](const CUDAKernelCallExpr *Launch) {
      return declaresSameEntity(Launch->getDirectCallee(), &Kernel.function());
    });
  }

  /// One instance's change is written into the launches of all.
  static bool haveSameShape(const Proposal &One, const Proposal &Other) {
    const LaunchChange First = One.Relaunch.value_or(LaunchChange());
    const LaunchChange Second = Other.Relaunch.value_or(LaunchChange());
    return First.Grid == Second.Grid && First.Block == Second.Block;
  }

  void requireAgreement(std::vector<Offers::Offer> &Own, const Transform &Each,
                        const KernelCode &Instance) const {
    const auto IsSettled = [&](const Offers::Offer &One) {
      return !One.Made.Refusal.empty() || (One.Made.Replacements.empty() && !One.Made.Relaunch) ||
             leavesAlone(One.Made, Instances.front(), Instance);
    };
    if (llvm::all_of(Own, IsSettled))
      return;
    const std::vector<Offers::Offer> Others = offersOf(Each, Instance);
    const bool AreLaunched = isLaunchedHere(Instance);
    for (Offers::Offer &One : Own) {
      Proposal &Made = One.Made;
      if (IsSettled(One))
        continue;
      const auto Same = llvm::find_if(Others, [&](const Offers::Offer &Other) {
        return Other.Made.Parameters == Made.Parameters ||
               (Other.Made.Parameters.empty() && !Other.Made.Refusal.empty());
      });
      if (Same != Others.end() && Same->Made.Replacements == Made.Replacements &&
          Same->Made.Refusal.empty() &&
          (!AreLaunched || !One.NeedsLaunchesWritten || haveSameShape(Made, Same->Made))) {
        Made.Class = std::max(Made.Class, Same->Made.Class);
        addAssumptions(Made.Assumes, Same->Made.Assumes);
        continue;
      }
      const bool SaysWhy = Same != Others.end() && !Same->Made.Refusal.empty();
      Made = {.Parameters = Made.Parameters,
              .Refusal = SaysWhy ? "in another use of the same text, " + Same->Made.Refusal
                                 : "another instance of its template, or another file that "
                                   "includes it, would need a different edit"};
    }
  }

  std::string_view contentOf(const std::string &Name) const {
    for (const Proposer::File &Each : Files) {
      const SourceManager &Sources = Each.Code.sources();
      if (OptionalFileEntryRef Entry = Sources.getFileManager().getOptionalFileRef(Name))
        if (const FileID Read = Sources.translateFile(*Entry); Read.isValid())
          return Sources.getBufferData(Read);
    }
    throw Error("cannot find " + Name + " again");
  }

  /// A transform sees only its own file, and a helper in a header may serve the kernels of others.
  void heedOtherFiles(Proposal &Made) const {
    const auto Stranger = llvm::find_if(Strangers, [&](const KernelCode &Other) {
      return llvm::any_of(Made.Replacements, [&](auto &Change) { return liesIn(Other, Change); });
    });
    if (Stranger != Strangers.end()) {
      const std::string Name = Stranger->function().getNameAsString();
      if (Made.Relaunch)
        throw Refusal("it changes code that " + Name + " runs too, in another file");
      addAssumptions(Made.Assumes,
                     "it also suits " + Name + ", which runs the same code in another file");
    }
    const FunctionDecl &Kernel = Instances.front().function();
    if (!Unread.empty() && (Kernel.isTemplateInstantiation() ||
                            !Files[0].Code.sources().isInMainFile(Kernel.getLocation())))
      addAssumptions(Made.Assumes, "it also suits " + Unread + ", which cannot be read");
  }

  /// Writes its launches, and lays it out.
  void complete(Offers::Offer &One) const {
    Proposal &Made = One.Made;
    heedOtherFiles(Made);
    Made.OnlyLaunch =
        Made.Replacements.empty() && Made.Relaunch && Made.Relaunch->Arguments.empty();
    if (One.NeedsLaunchesWritten && !Context.UnseenLaunch.empty())
      throw Refusal("all its launches would have to change, and " + Context.UnseenLaunch);
    if (isLibraryCode(Instances.front().function()))
      requireOneThreadsWork(Instances.front(), Made);
    const std::vector<ArgumentChange> Moves = capturesMovedBy(Instances.front(), Made);
    if (!Moves.empty() && Made.Relaunch && !Made.Relaunch->Arguments.empty())
      throw Refusal("it would change both the kernel's parameters and its lambda's captures");
    // This throws if a recorded launch would pass a limit.
    if (const std::optional<Observed> &Seen = Context.Request->Seen; Seen && Made.Relaunch)
      relaunched({Seen->Launch, Seen->Arguments}, {&*Made.Relaunch, 1});
    SourceEdit Whole{Made.Replacements, Made.FileHashes};
    for (const auto &[Each, Own] : llvm::zip(Files, Declarations)) {
      if (!One.NeedsLaunchesWritten || Own.empty())
        continue;
      Draft Edit(Each.Code);
      writeLaunches(Each.Code, Own, Context.Arguments, *Made.Relaunch, Edit);
      const Proposal Written = Edit.finish();
      if (!merge(Whole, {Written.Replacements, Written.FileHashes}))
        throw Refusal("its launches would need different edits in one place");
      addAssumptions(Made.Assumes, Written.Assumes);
    }
    if (!Moves.empty())
      (Made.Relaunch ? *Made.Relaunch : Made.Relaunch.emplace()).Arguments = Moves;
    std::map<std::string, std::vector<Replacement>> ByFile;
    for (const Replacement &Each : Whole.Replacements)
      ByFile[Each.Start.File].push_back(Each);
    Made.FileHashes = std::move(Whole.FileHashes);
    Made.Replacements.clear();
    for (const auto &[Name, Changes] : ByFile)
      llvm::append_range(Made.Replacements, layOut(Changes, contentOf(Name)));
  }

  const std::vector<Proposer::File> &Files;
  const std::string &Unread;
  KernelContext Context;
  std::deque<KernelCode> Instances; ///< The one that was asked for comes first.
  std::deque<KernelCode> Strangers; ///< The other kernels of the other files.
  std::vector<std::vector<const FunctionDecl *>> Declarations; ///< For each file.
};

void addOnce(std::vector<Proposal> &Into, Proposal Next, std::optional<unsigned> LeadIndex) {
  const auto Same = llvm::find_if(Into, [&](const Proposal &Each) {
    return Each.Replacements == Next.Replacements && Each.Refusal == Next.Refusal &&
           (Next.Refusal.empty() || Each.Transform == Next.Transform);
  });
  Proposal &Kept = Same == Into.end() ? Into.emplace_back(std::move(Next)) : *Same;
  if (LeadIndex && !llvm::is_contained(Kept.Leads, *LeadIndex))
    Kept.Leads.push_back(*LeadIndex);
}

} // namespace

Proposer::Proposer(const std::vector<ASTContext *> &Trees) {
  llvm::CrashRecoveryContext::Enable();
  Files.reserve(Trees.size());
  for (ASTContext *Tree : Trees)
    Files.push_back({Survey(*Tree), Files.empty() ? readSourceFacts(*Tree) : SourceFacts{},
                     handedKernelsIn(*Tree), LaunchReader(*Tree)});
}

Proposer::~Proposer() = default;

Proposal Proposer::writeIndicesOut(const TransformRequest &Request) const {
  Users Text(Files, Request, Unread);
  std::vector<Proposal> Made;
  llvm::CrashRecoveryContext().RunSafely(
      [&] { Made = Text.run({transform::writeIndicesOut}, nullptr); });
  return Made.empty() ? Proposal{} : Made[0];
}

std::vector<Proposal> Proposer::propose(const TransformRequest &Request,
                                        std::string_view Only) const {
  Users Text(Files, Request, Unread);
  std::vector<Proposal> All;
  const auto Add = [&](const Transform &Each, const Lead *Focus, std::optional<unsigned> Index) {
    // One transform's fault must not cost the edits of the others.
    std::vector<Proposal> Own;
    if (!llvm::CrashRecoveryContext().RunSafely([&] { Own = Text.run(Each, Focus); }))
      Own = {{.Transform = std::string(Each.Name),
              .Refusal = "the transform crashed on this code. Please report it"}};
    for (Proposal &Made : Own)
      if (Made.Class <= Request.Allow)
        addOnce(All, std::move(Made), Index);
  };
  for (const Transform &Each : allTransforms()) {
    if (!Only.empty() && Each.Name != Only)
      continue;
    for (const auto &[Index, Focus] : llvm::enumerate(Request.Leads))
      if (llvm::is_contained(Each.Mends, Focus.Kind))
        Add(Each, &Focus, Index);
    if (Request.Everything)
      Add(Each, nullptr, std::nullopt);
  }
  return All;
}

} // namespace gpuopt::transform
