#include "toolchain/UnitFinder.h"

#include "support/Layers.h"
#include "support/Symbols.h"
#include "toolchain/Request.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

namespace gpuopt {
namespace {

std::string contentOrNothing(const std::optional<Path> &File) {
  try {
    return File ? readFile(*File) : "";
  } catch (const Error &) {
    return "";
  }
}

} // namespace

std::string identifierOf(const std::string &Symbol) {
  std::string Name = displayName(Symbol);
  Name = Name.substr(0, Name.find('<'));
  return Name.substr(Name.find_last_of(": ") + 1);
}

std::vector<ScanCommand> cudaCommandsIn(const Path &Build, const Words &MoreFlags) {
  std::vector<ScanCommand> Commands;
  std::set<std::tuple<Path, Words, Words>> Seen;
  for (CompileCommand &Entry : readCompileCommands(Build)) {
    Words &All = Entry.Arguments;
    All.insert(std::ranges::find(All, "&&"), MoreFlags.begin(), MoreFlags.end());
    // Several targets often compile one file in the same way.
    if (std::optional<ScanCommand> Command = translate(Entry);
        Command && Seen.emplace(Command->File, Command->Flags, Command->Architectures).second)
      Commands.push_back(std::move(*Command));
  }
  if (Commands.empty())
    throw Error("the compilation database in " + Build.string() +
                " has no command that compiles CUDA. CMake's old FindCUDA leaves them out: set "
                "CUDA_NVCC_EXECUTABLE to gpuopt-nvcc.");
  return Commands;
}

UnitFinder::UnitFinder(const std::vector<Path> &Embedded, const std::optional<Path> &Build,
                       Compiler &Tools, HeadStart *Early)
    : Tools(Tools), Early(Early), HasDatabase(Build.has_value()) {
  std::set<Path> Seen;
  for (const Path &File : Embedded)
    if (Seen.insert(File.filename()).second)
      add(File, std::nullopt);
  if (Build)
    for (ScanCommand &Command : cudaCommandsIn(*Build))
      Unscanned.push_back({std::move(Command)});
}

void UnitFinder::add(const Path &File, const std::optional<ScanCommand> &Command) {
  try {
    const std::string Bytes = readFile(File);
    KnownUnit Known{File, std::make_shared<UnitHeader>(unpackUnitHeader(Bytes, File.string())),
                    Command};
    if (!Command && hashOf(Bytes) != File.stem())
      layout::throwDamaged(File, "it fails its checksum");
    for (size_t Index = 0; Index < Known.Header->Kernels.size(); ++Index)
      Known.ByName.emplace(portableName(Known.Header->Kernels[Index].Symbol), Index);
    Units.push_back(std::move(Known));
  } catch (const Error &Cause) {
    Problems.push_back({"damaged-unit", Cause.what()});
  }
}

std::vector<std::list<UnitFinder::Unread>::iterator> UnitFinder::startScans(const std::string &Word,
                                                                            unsigned Capability) {
  std::vector<std::list<Unread>::iterator> Chosen;
  for (auto Each = Unscanned.begin(); Each != Unscanned.end(); ++Each) {
    const ScanCommand &Command = Each->Command;
    if (!Each->Text)
      Each->Text = contentOrNothing(Command.File);
    if (Each->Text->find(Word) == std::string::npos)
      continue;
    if (!Each->Scanning.valid()) {
      const ScanRequest Request = requestFor(Command, architectureFor(Command, Capability));
      Each->Scanning = inBackground([this, Request] {
        const std::optional<Path> Foreseen = Early ? Early->scan(Request) : std::nullopt;
        return Foreseen ? *Foreseen : Tools.scan(Request).get();
      });
    }
    Chosen.push_back(Each);
  }
  return Chosen;
}

void UnitFinder::scanSome(const std::string &Word, unsigned Capability) {
  for (const auto &Each : startScans(Word, Capability)) {
    try {
      add(Each->Scanning.get(), Each->Command);
    } catch (const Error &Cause) {
      Problems.push_back({"scan-failed", "Clang cannot read " + Each->Command.File.string() + ": " +
                                             Cause.what()});
      std::ranges::copy(Each->Command.Notes, std::back_inserter(Problems));
      Unreadable[Each->Command.File] = *Each->Text;
    }
    Unscanned.erase(Each);
  }
}

std::vector<KernelOrigin> UnitFinder::matches(const KernelRecord &Kernel) const {
  const std::string Name = portableName(Kernel.Symbol);
  // The newest architecture of each source file that the card can run.
  std::map<std::string, const KnownUnit *> BySource;
  for (const KnownUnit &Each : Units) {
    const unsigned Capability = capabilityOf(Each.Header->Architecture);
    if (!Each.ByName.contains(Name) || Capability > Kernel.Gpu.Capability)
      continue;
    const KnownUnit *&Best = BySource[Each.Header->Source];
    if (!Best || Capability > capabilityOf(Best->Header->Architecture))
      Best = &Each;
  }
  // A cubin names the kernels that were compiled with this one and, with line info, their file.
  const std::string Cubin = BySource.size() > 1 ? contentOrNothing(Kernel.Module) : "";
  const auto Has = [&](const std::string &Text) {
    return Cubin.find(Text + '\0') != std::string::npos;
  };
  std::multimap<double, KernelOrigin, std::greater<>> Ranked;
  for (const auto &[Source, Known] : BySource) {
    const std::vector<KernelSource> &Kernels = Known->Header->Kernels;
    const double Companions =
        std::ranges::count_if(Kernels, [&](auto &Other) { return Has(Other.Symbol); });
    Ranked.emplace(Has(Path(Source).filename()) + Has(Path(Source).parent_path()) +
                       Companions / Kernels.size(),
                   KernelOrigin{Known->File, Kernels[Known->ByName.find(Name)->second],
                                Known->Header, Known->Command});
  }
  std::vector<KernelOrigin> Found;
  for (auto &[Score, Origin] : Ranked)
    Found.push_back(std::move(Origin));
  return Found;
}

Path UnitFinder::linked(const KernelOrigin &Origin, unsigned Capability) {
  const auto [Entry, IsNew] = Linked.try_emplace(Origin.UnitFile, Origin.UnitFile);
  if (!IsNew)
    return Entry->second;
  const Path Output = Tools.freshPath();
  std::vector<Path> Others;
  // Each round may find that what it has linked needs more.
  for (auto Missing = Tools.link(Origin.UnitFile, {}, Output); !Missing.empty();) {
    for (const std::string &Symbol : Missing)
      scanSome(identifierOf(Symbol), Capability);
    const size_t Before = std::exchange(Others, {}).size();
    for (const KnownUnit &Each : Units)
      if (Each.File != Origin.UnitFile && Each.Header->Architecture == Origin.Header->Architecture)
        Others.push_back(Each.File);
    if (Others.size() == Before)
      break;
    Missing = Tools.link(Origin.UnitFile, Others, Output);
    Entry->second = Output;
  }
  return Entry->second;
}

/// What the kernel's file is likely to mention, the likeliest first. A generic kernel lies in a
/// header, so that its file has only the functor, or the function round the lambda, that it runs.
static std::vector<std::string> cluesTo(const std::string &Symbol) {
  std::vector<std::string> Words = callablesIn(Symbol);
  if (!layerOf(Symbol))
    Words.insert(Words.begin(), identifierOf(Symbol));
  Words.emplace_back();
  return Words;
}

bool UnitFinder::isScanning() const {
  static constexpr std::chrono::milliseconds ShortWait{200};
  return std::ranges::any_of(Unscanned, [](const Unread &Each) {
    return Each.Scanning.valid() && Each.Scanning.wait_for(ShortWait) != std::future_status::ready;
  });
}

bool UnitFinder::scanAhead(const KernelRecord &Kernel) {
  for (const std::string &Word : cluesTo(Kernel.Symbol))
    if (!Word.empty() && !startScans(Word, Kernel.Gpu.Capability).empty())
      return true;
  return Unscanned.empty() || !matches(Kernel).empty();
}

std::vector<KernelOrigin> UnitFinder::find(const KernelRecord &Kernel, std::vector<Note> &Notes) {
  // Scanning takes a second a file, so the files that mention the kernel go first.
  for (const std::string &Word : cluesTo(Kernel.Symbol)) {
    scanSome(Word, Kernel.Gpu.Capability);
    std::vector<KernelOrigin> Found = matches(Kernel);
    for (KernelOrigin &Origin : Found) {
      try {
        Origin.UnitFile = linked(Origin, Kernel.Gpu.Capability);
      } catch (const Error &Cause) {
        Notes.push_back({"not-linked", Cause.what()});
      }
    }
    if (!Found.empty())
      return Found;
  }
  const auto Unread = std::ranges::find_if(Unreadable, [&](const auto &File) {
    return File.second.find(identifierOf(Kernel.Symbol)) != std::string::npos;
  });
  Notes.push_back({"no-source", Unread != Unreadable.end()
                                    ? "Clang cannot read " + Unread->first.filename().string() +
                                          ", which names it. `gpuopt lint` shows why"
                                : HasDatabase
                                    ? "no command in the compilation database makes this kernel. "
                                      "If it is yours, record a whole build"
                                    : "this kernel was built without -fplugin=gpuopt. For an "
                                      "nvcc build, give its compilation database with -p."});
  std::ranges::copy(std::exchange(Problems, {}), std::back_inserter(Notes));
  return {};
}

} // namespace gpuopt
