#include "test/transforms/Attempts.h"

#include "analyzers/simulator/Cards.h"
#include "clang_plugin/tool/Rewriter.h"
#include "support/Symbols.h"
#include "toolchain/Flags.h"
#include "toolchain/Patch.h"
#include "toolchain/Request.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpuopt::test {
namespace {

ScanRequest requestOf(const Options &Asked, const Path &File) {
  if (Asked.IsLight)
    return {.Directory = File.parent_path(),
            .Flags = lightFlags(Asked.Flags),
            .Build = {.Source = File, .Compiler = "clang", .Architecture = "sm_90"}};
  const ScanCommand Command = commandFromFlags(File, Asked.Flags);
  return requestFor(Command, newestArchitecture(Command));
}

Rewriter read(const Options &Asked, const std::map<std::string, std::string> &Drafts) {
  std::vector<ScanRequest> Others;
  for (const Path &File : Asked.Others)
    Others.emplace_back(requestOf(Asked, File)).Drafts = Drafts;
  ScanRequest Source = requestOf(Asked, Asked.File);
  Source.Drafts = Drafts;
  return {scan(Source, ScanScope::UsersKernels), Others};
}

Observed observedOf(const KernelSource &Kernel, const Launches &All, const Options &Asked) {
  const LaunchRecord &First = All.front();
  Observed Seen{.Launch = First.Shape,
                .Arguments = First.Arguments,
                .Gpu = sim::cardNamed("h100").device(),
                .Uses = {.Registers = 32},
                .TimeUs = 100,
                .Bound = Asked.Bound};
  for (const LaunchRecord &Each : All)
    if (std::ranges::count(Seen.Shapes, Each.Shape) == 0)
      Seen.Shapes.push_back(Each.Shape);
  for (const KernelArgument &Argument : Kernel.Arguments) {
    const uint8_t *Value = &First.Arguments.at(Argument.Offset);
    if (std::ranges::all_of(All, [&](const LaunchRecord &Each) {
          return std::memcmp(&Each.Arguments[Argument.Offset], Value, Argument.Bytes) == 0;
        }))
      Seen.SteadyArguments.push_back(Argument.Name);
    if (Argument.Kind != KernelArgument::Pointer)
      continue;
    uint64_t Address = 0;
    std::memcpy(&Address, Value, sizeof Address);
    for (const Allocation &Each : First.Buffers)
      if (Address - Each.Address < Each.Bytes)
        Seen.BufferBytes[Argument.Name] = Each.Address + Each.Bytes - Address;
  }
  return Seen;
}

/// What Next makes of the files on disk, if it was made for the text that Earlier gives.
SourceEdit composed(const SourceEdit &Earlier, const Proposal &Next) {
  std::map<std::string, std::string> Texts;
  for (const ChangedFile &Each : changesOf(Earlier))
    Texts[Each.File] = Each.After;
  std::map<std::string, std::vector<Replacement>> ByFile;
  for (const Replacement &Each : Next.Replacements)
    ByFile[Each.Start.File].push_back(Each);
  for (const auto &[File, Changes] : ByFile)
    Texts[File] = withReplacements(Texts.contains(File) ? Texts[File] : readFile(File), Changes);
  SourceEdit Whole;
  for (const auto &[File, Text] : Texts) {
    const std::string Original = readFile(File);
    Whole.FileHashes[File] = hashOf(Original);
    for (const Replacement &Each : replacementsBetween(File, Original, Text))
      Whole.Replacements.push_back(Each);
  }
  return Whole;
}

std::vector<Attempt> continued(const Attempt &Parent, const std::string &Transform,
                               std::optional<Observed> Seen, const Options &Asked) {
  const TemporaryFolder Scratch;
  std::map<std::string, std::string> Drafts;
  for (const ChangedFile &Each : changesOf(Parent.Edit)) {
    const Path Draft = Scratch.path() / std::to_string(Drafts.size());
    writeFile(Draft, Each.After);
    Drafts[Each.File] = Draft;
  }
  Rewriter Edited = read(Asked, Drafts);
  const std::vector<KernelSource> &Kernels = Edited.unit().Header.Kernels;
  const auto Kernel = std::ranges::find_if(Kernels, [&](const KernelSource &Each) {
    return Each.Name == Parent.Kernel || displayName(Each.Symbol) == Parent.Kernel;
  });
  if (Kernel == Kernels.end())
    throw Error(Parent.Kernel + " is gone after " + Parent.Steps.back().Transform);
  if (Seen) {
    const LaunchInput Now = relaunched({Seen->Launch, Seen->Arguments}, Parent.launchChanges());
    Seen->Shapes = {Seen->Launch = Now.Shape};
    Seen->Arguments = Now.Arguments;
  }
  std::vector<Attempt> Children;
  for (const Proposal &Next :
       Edited.propose({.Symbol = Kernel->Symbol, .Seen = Seen, .Everything = true}, Transform)) {
    Attempt &Child = Children.emplace_back(Parent);
    Child.Steps.push_back(Next);
    Child.Edit = composed(Parent.Edit, Next);
  }
  return Children;
}

bool isAskedFor(const std::string &Name, const Options &Asked) {
  return Asked.Kernels.empty() || std::ranges::any_of(Asked.Kernels, [&](const std::string &Each) {
           return Name == Each || Name.starts_with(Each + "<") || Name.ends_with("::" + Each);
         });
}

} // namespace

FixClass Attempt::fixClass() const { return std::ranges::max(Steps, {}, &Proposal::Class).Class; }

std::vector<LaunchChange> Attempt::launchChanges() const {
  std::vector<LaunchChange> Changes;
  for (const Proposal &Each : Steps)
    if (Each.Relaunch)
      Changes.push_back(*Each.Relaunch);
  return Changes;
}

std::vector<KernelAttempts> attemptsOf(const Options &Asked,
                                       const std::map<std::string, Launches> &Seen) {
  Rewriter Original = read(Asked, {});
  std::vector<KernelSource> Kernels = Original.unit().Header.Kernels;
  std::ranges::stable_sort(Kernels, {}, &KernelSource::Where);
  // The simulator knows a kernel by its symbol, not by its lambda's place.
  for (KernelSource &Kernel : Kernels)
    if (Asked.Runs)
      Kernel.Name = displayName(Kernel.Symbol);
  std::vector<KernelAttempts> All;
  for (const KernelSource &Kernel : Kernels) {
    if (!isAskedFor(Kernel.Name, Asked))
      continue;
    KernelAttempts &Own = All.emplace_back(Kernel.Name, Asked.Seen);
    if (const auto Launched = Seen.find(Kernel.Name); Launched != Seen.end() && !Own.Seen)
      Own.Seen = observedOf(Kernel, Launched->second, Asked);
    const TransformRequest Request{.Symbol = Kernel.Symbol,
                                   .Seen = Own.Seen,
                                   .Leads = Asked.Leads,
                                   .Everything = Asked.Leads.empty(),
                                   .Constants = Asked.Constants};
    for (const Proposal &Each : Original.propose(Request, Asked.Transform))
      if (Each.Parameters.find(Asked.Parameters) != std::string::npos || Each.Parameters.empty())
        Own.Attempts.push_back({Kernel.Name, {Each}, {Each.Replacements, Each.FileHashes}});
    for (const std::string &Transform : Asked.Then)
      for (const Attempt &Parent : std::exchange(Own.Attempts, {}))
        if (!Parent.isRefused())
          std::ranges::move(continued(Parent, Transform, Own.Seen, Asked),
                            std::back_inserter(Own.Attempts));
  }
  return All;
}

} // namespace gpuopt::test
