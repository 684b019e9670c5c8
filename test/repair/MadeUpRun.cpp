// made-up-run DIR FILE KERNEL [--database]
//
// Writes the recording of a program that launched KERNEL once, as FILE does with constants. It
// holds FILE's unit as the plugin would leave it, or else names the database in the working folder.
#include "cli/RunFolder.h"
#include "model/Recording.h"
#include "model/RunLayout.h"
#include "support/Json.h"
#include "toolchain/UnitFinder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

using namespace gpuopt;

static Capsule capsuleOf(const KernelSource &Kernel) {
  const LaunchSite &Site = Kernel.Launches.at(0);
  Capsule Input{.Symbol = Kernel.Symbol,
                .Module = "data",
                .Ordinal = 1,
                .Launch = {Site.Grid.value(), Site.Block.value()}};
  for (const KernelArgument &Each : Kernel.Arguments) {
    uint64_t Value = Site.Values.contains(Each.Name) ? Site.Values.at(Each.Name) : 0;
    if (Each.Kind == KernelArgument::Pointer)
      Value = Input.Regions.emplace_back((Input.Regions.size() + 1) << 32, 16, "data").Address;
    Input.Arguments.resize(Each.Offset + Each.Bytes);
    std::memcpy(&Input.Arguments[Each.Offset], &Value, std::min<size_t>(Each.Bytes, sizeof Value));
  }
  return Input;
}

static void writeProcess(const Path &Folder, const Capsule &Input) {
  using namespace layout;
  const Path Home = Folder / Capsules / "1";
  makeFolders(Home);
  writeFile(Home / CapsuleFile, toJson(Input));
  writeFile(Home / "data", std::string(16, '\0'));
  writeFile(Folder / HeaderFile, R"({"format":1,"session":"made-up","command":["app"]})");
  const Device Gpu{.Name = "Stand-in",
                   .Capability = 90,
                   .Multiprocessors = 132,
                   .ThreadsPerMultiprocessor = 2048,
                   .BlocksPerMultiprocessor = 32,
                   .RegistersPerMultiprocessor = 65536,
                   .SharedBytesPerMultiprocessor = 233472};
  writeFile(Folder / JournalFile, journalLine(DeviceEntry{0, Gpu}) +
                                      journalLine(KernelEntry{0, Input.Symbol}) +
                                      journalLine(SelectedEntry{}) +
                                      journalLine(CapsuleEntry{0, 1, hashOf(toJson(Input))}));
  const auto [Grid, Block, SharedBytes] = Input.Launch;
  Event Launch{.StartNs = 1000, .EndNs = 151'000, .Correlation = 1, .GridX = Grid[0]};
  std::tie(Launch.GridY, Launch.GridZ) = std::tie(Grid[1], Grid[2]);
  std::tie(Launch.BlockX, Launch.BlockY, Launch.BlockZ) = std::tie(Block[0], Block[1], Block[2]);
  Launch.Check = checksumOf(Launch);
  writeFile(Folder / TimelineFile, {reinterpret_cast<const char *>(&Launch), sizeof Launch});
}

int main(int Count, char **Words) try {
  const std::vector<std::string> Given(Words + 1, Words + Count);
  Compiler Tools;
  const std::string Unit =
      readFile(Tools
                   .scan({.Directory = ".",
                          .Flags = {"-O3", "-std=c++17"},
                          .Build = {.Source = Given.at(1), .Architecture = "sm_90"}})
                   .get());
  const UnitHeader Header = unpackUnitHeader(Unit, "the unit");
  const auto Kernel = std::ranges::find(Header.Kernels, Given.at(2), [](const KernelSource &Each) {
    return identifierOf(Each.Symbol);
  });
  if (Kernel == Header.Kernels.end())
    throw Error("there is no kernel " + Given[2]);
  const Path Folder = Path(Given[0]) / layout::Processes / "made-up";
  writeProcess(Folder, capsuleOf(*Kernel));
  if (Given.back() == "--database") {
    RunFolder(Given[0]).storeBuild(".");
  } else {
    makeFolders(Folder / layout::Units);
    writeFile(Folder / layout::Units / (hashOf(Unit) + ".unit"), Unit);
  }
  return 0;
} catch (const std::exception &Cause) {
  fmt::print(stderr, "{}\n", Cause.what());
  return 1;
}
