#include "cli/analysis/NvccTrial.h"

#include "cli/analysis/Advice.h"
#include "cli/database/OwnCompiler.h"
#include "model/Patch.h"
#include "model/Symbols.h"
#include "runtime/record/Cubin.h"

namespace gpuopt {
namespace {

constexpr Seconds CompileLimit{120};

BuiltTwin compile(const KernelOrigin &Origin, const SourceEdit &Edit, const LaunchShape &Recorded,
                  const Path &Folder) {
  const std::vector<ChangedFile> Changes = changesOf(Edit);
  ScanCommand Command = Origin.Command.value();
  const Path Source = Command.Directory / Command.File;
  if (Changes.size() != 1 || !std::filesystem::equivalent(Changes[0].File, Source))
    throw Error("nvcc cannot be made to read a copy in place of a header");
  makeFolders(Folder);
  Command.File = Folder / Source.filename();
  Command.OwnOptions.insert(Command.OwnOptions.begin(), "-I" + Source.parent_path().string());
  writeFile(Command.File, Changes[0].After);
  const Path Cubin = Folder / "edited.cubin";
  compileToCubin(Command, Origin.Header->Architecture, Cubin, CompileLimit);
  const record::CubinSymbols Symbols = record::readCubinSymbols(readFile(Cubin));
  const auto Kernel =
      std::ranges::find(Symbols.Kernels, portableName(Origin.Source.Symbol), portableName);
  if (Kernel == Symbols.Kernels.end())
    throw Error("the edited file has lost the kernel");
  return {.Image = {Cubin, *Kernel, Edit.Launch.value_or(Recorded)},
          .Variables = Symbols.Variables};
}

void retime(const Laboratory &Lab, const BuiltTwin &Edited, Speedup &Gain) {
  const Trial Result = Lab.race(Edited, nullptr);
  if (Result.Verdict == Outputs::Different)
    return;
  Speedup Timed = widened(speedupFromPairs(Result.AgainstUs, Result.TwinUs), Fix{}.Latitude);
  Timed.Agreement = Result.Verdict;
  Timed.MaxError = Result.Verdict == Outputs::Close ? Result.MaxError : std::nullopt;
  Timed.Assumes = Gain.Assumes;
  Timed.Compiler = "nvcc";
  Gain = std::move(Timed);
}

/// What was ranked by the twins' gains is ranked again.
void settle(KernelReport &Report) {
  for (Finding &Found : Report.Findings)
    if (Found.Gain)
      Found.Worthwhile = isWorthwhile(*Found.Gain);
  std::ranges::stable_sort(Report.Findings, std::greater{},
                           [](const Finding &Each) { return timeSavedBy(Each.Gain); });
  if (Report.BestLaunch && !isWorthwhile(*Report.BestLaunch->Gain))
    Report.BestLaunch.reset();
  if (Report.Combined &&
      timeSavedBy(Report.Findings.at(0).Gain) >= timeSavedBy(Report.Combined->Gain))
    Report.Combined.reset();
}

} // namespace

void timeEditsWithNvcc(const Laboratory &Lab, const KernelOrigin &Origin, KernelReport &Report) {
  if (!Origin.Command || Origin.Command->Compiler != "nvcc" ||
      std::ranges::count(Origin.Command->Flags, "-fgpu-rdc") > 0)
    return;
  std::vector<std::pair<Speedup *, std::future<BuiltTwin>>> Jobs;
  const auto Start = [&](auto &Offer) {
    if (Offer.Gain && isWorthwhile(*Offer.Gain) && Offer.Gain->Agreement && Offer.Edit)
      Jobs.emplace_back(&*Offer.Gain,
                        std::async(std::launch::async, compile, Origin, *Offer.Edit,
                                   Report.Launch.value(), Lab.kit().Tools.freshPath()));
  };
  for (Finding &Found : Report.Findings) {
    Start(Found);
    std::ranges::for_each(Found.Alternatives, Start);
  }
  if (Report.BestLaunch)
    Start(*Report.BestLaunch);
  for (auto &[Gain, Job] : Jobs) {
    Lab.kit().Status.step("timing an edit as nvcc compiles it");
    try {
      retime(Lab, Job.get(), *Gain);
    } catch (const std::exception &) { // The twin was timed, and its gain stands.
    }
  }
  settle(Report);
}

} // namespace gpuopt
