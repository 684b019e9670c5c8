// try-transform [OPTION]... FILE [-- FLAGS]
//
// Prints what the transforms offer for each kernel of FILE. FLAGS are as for nvcc.
//
//   -t TRANSFORM       only this one
//   -k KERNEL          only this one; may be repeated
//   -p TEXT            only the proposals whose parameters hold TEXT
//   --then TRANSFORM   tries this one on the output of each; may be repeated
//   --lead FAULT[:LINE,FIGURE=N,...]   as `run` asks; without one, as `tune` does
//   --param NAME=A,B   as for `tune`
//   --seen FILE        an Observed, as JSON
//   --other FILE       another source that may launch the kernels
//   --write FOLDER     saves each proposal's files in FOLDER/1, FOLDER/2 and so on
//   --no-diff          leaves the diffs out
//   --light            reads FILE with include/simulated_cuda.h in place of CUDA's headers
//
// --run implies --light. It compiles each edit, and runs it beside the original in the simulator.
// FILE launches its kernels from host functions that start a line as `void runAnything(int n, int
// m)`, and get their memory from `buffer<T>(count)`, `buffer<T>(count, low, high)` and
// `zeros<T>(count)`. Each launch must be what the proposal's LaunchChange says, stay inside its
// memory, and leave every buffer as the original does, within the proposal's class. If one does
// not, the exit status is 1.
//
//   --sizes NxM,...    the values of n and m; by default 70x45,1x1,33x7,5x130,64x64
//   --observe NxM      transforms see the launches of this size, which are not simulated, and so
//                      may be large; by default the first size
//   --bound NAME       and this bound
//   --unseen           they see no launch
//   --against FILE     compares with this hand-made edit, as exact and with the same launches
//
// The output, in which lines that do not apply are left out:
//
//   kernel NAME
//     offer TRANSFORM PARAMETERS [+ TRANSFORM PARAMETERS]: CLASS, promise 1.5
//       advice: TEXT
//       assumes: TEXT
//       launch: grid (TERM, TERM, TERM) block (TERM, TERM, TERM) shared TERM NAME=TERM
//       observed launch: <<<4x2, 32x8, 0>>>
//       written: FOLDER/1
//       run: passed
//   DIFF
//     refusal TRANSFORM PARAMETERS: REASON
#include "test/transforms/Comparison.h"
#include "toolchain/Patch.h"

#include <fmt/core.h>

using namespace gpuopt;
using namespace gpuopt::test;

static std::string describe(const LaunchTerm &Term) {
  switch (Term.Kind) {
  case LaunchTerm::Number:
    return std::to_string(Term.Value);
  case LaunchTerm::Grid:
  case LaunchTerm::Block:
    return fmt::format("{}.{}", nameOf(Term.Kind), "xyz"[Term.Value]);
  case LaunchTerm::SharedBytes:
    return "shared";
  case LaunchTerm::Argument:
    return fmt::format("argument@{}", Term.Value);
  default:
    return fmt::format("{}({}, {})", nameOf(Term.Kind), describe(Term.Operands.at(0)),
                       describe(Term.Operands.at(1)));
  }
}

static std::string describe(const LaunchChange &Change) {
  const auto Triple = [](const std::array<LaunchTerm, 3> &Terms) {
    return fmt::format("({}, {}, {})", describe(Terms[0]), describe(Terms[1]), describe(Terms[2]));
  };
  std::string Text = fmt::format("grid {} block {} shared {}", Triple(Change.Grid),
                                 Triple(Change.Block), describe(Change.SharedBytes));
  for (const ArgumentChange &Each : Change.Arguments)
    Text += fmt::format(" {}={}", Each.Name, describe(Each.Value));
  return Text;
}

static std::string titleOf(const Attempt &Made) {
  std::string Title;
  for (const Proposal &Step : Made.Steps)
    Title += (Title.empty() ? "" : " + ") + Step.Transform +
             (Step.Parameters.empty() ? "" : " " + Step.Parameters);
  return Title;
}

static void save(const std::vector<ChangedFile> &Changes, const Path &Folder) {
  makeFolders(Folder);
  for (const ChangedFile &Each : Changes)
    writeFile(Folder / Each.File.filename(), Each.After);
  fmt::print("    written: {}\n", Folder.string());
}

static void printOffer(const Attempt &Made, const std::optional<Observed> &Seen) {
  fmt::print("  offer {}: {}, promise {:.3g}\n", titleOf(Made), nameOf(Made.fixClass()),
             Made.Steps.back().Promise);
  for (const Proposal &Step : Made.Steps) {
    fmt::print("    advice: {}\n", Step.Advice);
    if (!Step.Assumes.empty())
      fmt::print("    assumes: {}\n", Step.Assumes);
    if (Step.Relaunch)
      fmt::print("    launch: {}\n", describe(*Step.Relaunch));
  }
  if (Seen && !Made.launchChanges().empty())
    fmt::print("    observed launch: {}\n",
               describe(relaunched({Seen->Launch, Seen->Arguments}, Made.launchChanges()).Shape));
}

/// Returns whether all passed.
static bool print(const std::vector<KernelAttempts> &All, const Options &Asked) {
  bool Passed = true;
  unsigned Saved = 0;
  for (const KernelAttempts &Kernel : All) {
    fmt::print("kernel {}\n", Kernel.Name);
    for (const Attempt &Made : Kernel.Attempts) {
      if (Made.isRefused()) {
        fmt::print("  refusal {}: {}\n", titleOf(Made), Made.Steps.back().Refusal);
        continue;
      }
      printOffer(Made, Kernel.Seen);
      const std::vector<ChangedFile> Changes = changesOf(Made.Edit);
      if (Asked.Write)
        save(Changes, *Asked.Write / std::to_string(++Saved));
      if (Asked.Runs)
        fmt::print("    run: {}\n", Made.Outcome);
      if (Asked.ShowsDiffs)
        fmt::print("{}", unifiedDiff(Changes, Asked.File.parent_path(), 2));
      if (Made.Failed)
        fmt::print(stderr, "{}, {}: {}\n", Kernel.Name, titleOf(Made), Made.Outcome);
      Passed &= !Made.Failed;
    }
  }
  return Passed;
}

static std::vector<KernelAttempts> handMade(const Options &Asked,
                                            const std::map<std::string, Launches> &Seen) {
  const std::string Original = readFile(Asked.File);
  const SourceEdit Edit{replacementsBetween(Asked.File, Original, readFile(Asked.Against.value())),
                        {{Asked.File, hashOf(Original)}}};
  std::vector<KernelAttempts> All;
  for (const auto &[Name, Launched] : Seen)
    All.push_back({.Name = Name, .Attempts = {{Name, {{.Transform = "by-hand"}}, Edit}}});
  return All;
}

int main(int Count, char **Words) try {
  const Options Asked = readOptions({Words + 1, Words + Count});
  if (!Asked.Runs)
    return print(attemptsOf(Asked, {}), Asked) ? 0 : 1;
  Comparison Simulator(Asked);
  const auto Seen = Asked.IsUnseen ? std::map<std::string, Launches>{} : Simulator.observe();
  std::vector<KernelAttempts> All = Asked.Against ? handMade(Asked, Seen) : attemptsOf(Asked, Seen);
  std::vector<Attempt *> Edits;
  for (KernelAttempts &Kernel : All)
    for (Attempt &Made : Kernel.Attempts)
      if (!Made.isRefused())
        Edits.push_back(&Made);
  Simulator.judge(Edits);
  return print(All, Asked) ? 0 : 1;
} catch (const std::exception &Cause) {
  fmt::print(stderr, "try-transform: {}\n", Cause.what());
  return 2;
}
